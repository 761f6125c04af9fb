package provider

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// newTracedCommand is a Terraform command that logs all it can to standard error.
func (w workspace) newTracedCommand(args ...string) *exec.Cmd {
	command := exec.CommandContext(w.b.t.Context(), os.Getenv("TF_ACC_TERRAFORM_PATH"), args...)
	command.Dir = w.dir
	command.Env = append(os.Environ(), "TF_CLI_CONFIG_FILE="+w.cliConfig, "TF_CLI_ARGS=-no-color", "TF_LOG=trace", "TF_LOG_PATH=")
	return command
}

// These run the provider as a process of its own, for what the test framework
// cannot do: warnings, logs, signals and for_each.
func TestInferred_AsSubprocess(t *testing.T) {
	t.Parallel()
	cliConfig := buildProvider(t)
	t.Run("no value leaks, and one warning", func(t *testing.T) { checkNoValueLeaks(t, newWorkspace(t, cliConfig)) })
	t.Run("sample directory example", func(t *testing.T) { checkSampleDirectoryExample(t, newWorkspace(t, cliConfig)) })
	t.Run("progress and Ctrl-C", func(t *testing.T) { checkProgressAndInterrupt(t, newWorkspace(t, cliConfig)) })
}

func checkNoValueLeaks(t *testing.T, w workspace) {
	markers := []string{"s3cret", "867530986753", "1931-05"}
	w.writeFile("good.jsonl", `{"text": "s3cret", "n": 867530986753, "day": "1931-05-06", "mixed": 867530986753, "grid": [["s3cret"]], `+
		`"formatted": "1931-05-06T07:08:09-0700"}
{"text": "s3cret", s3cret}
{"mixed": "s3cret", "by_mail": {"s3cret@example.com": {"s3cret": 1}}, "by_day": {"1931-05-06": 1}, "by_id": {"867530986753": 1}}
{"odd": {"s3cret!": 1}, "twice": {"k": "s3cret", "k": 1}, "big": [0.86753098675309867530986, {}], "list": ["s3cret", null]}
`)
	w.writeFile("map.json", `{"s3cret@example.com": {"n": 1}}`)
	const validArguments = "files = [\"good.jsonl\"]\nmax_bad_records = 1\n"
	run := func(args ...string) string {
		var log strings.Builder
		command := w.newTracedCommand(args...)
		command.Stderr = &log
		output, _ := command.Output()
		state, _ := os.ReadFile(filepath.Join(w.dir, "terraform.tfstate"))
		for line := range strings.Lines(string(output) + log.String() + string(state)) {
			for _, marker := range markers {
				if strings.Contains(line, marker) {
					t.Errorf("terraform %s shows %s in: %s", args[0], marker, line)
				}
			}
		}
		return string(output) + log.String()
	}
	expect := func(output string, phrases ...string) {
		t.Helper()
		if !matchError(phrases...).MatchString(output) {
			t.Errorf("no %q in:\n%s", phrases, output[:min(len(output), 6000)])
		}
	}

	w.writeFile("main.tf", w.b.formatConfig("%s", inferredBlock("s", validArguments)+`
	  resource "bqschema_table" "t" {
	    dataset_id = "$DATASET"
	    table_id   = "t"
	    shape      = data.bqschema_inferred.s.shape
	  }
	  output "all" { value = data.bqschema_inferred.s }`))
	plan := run("plan", "-out=plan")
	expect(plan, "keys_are_data", "Warning: The samples need attention", "- Skipped under max_bad_records", "(good.jsonl:2)",
		"- twice: An object has a duplicate key", "- big: A JSON column would round", "tf_data_source_type=bqschema_inferred")
	expect(run("show", "-json", "plan"), `"by_mail":"JSON"`)
	expect(run("apply", "plan"), "Apply complete")

	w.writeFile("main.tf", requiredProviders+
		inferredBlock("broken", `files = ["good.jsonl"]`)+inferredBlock("map", `files = ["map.json"]`)+
		inferredBlock("conflict", validArguments+`on_conflict = "fail"`)+
		inferredBlock("contradicted", validArguments+
			`overrides = { text = { type = "DATE" }, day = { format = "%%d.%%m.%%Y" }, n = { type = "NUMERIC(2)" } }`)+
		inferredBlock("unmatched", validArguments+`overrides = { "by_mail.secret" = {} }`)+
		inferredBlock("base", validArguments+`base_schema = jsonencode([{ name = "by_mail", type = "RECORD",
		  fields = [{ name = "x", type = "DATE" }] }])`))
	w.b.must(os.Remove(filepath.Join(w.dir, "terraform.tfstate")))
	if errors := strings.Count(run("plan"), "\nError: Cannot infer a schema"); errors != 6 {
		t.Errorf("%d of 6 data sources failed", errors)
	}
}

func checkProgressAndInterrupt(t *testing.T, w workspace) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a named pipe and a signal")
	}
	// The pipe stays open and silent, so only the interrupt can end the read.
	name := filepath.Join(w.dir, "endless.jsonl")
	w.b.must(exec.CommandContext(t.Context(), "mkfifo", name).Run())
	pipe, err := os.OpenFile(name, os.O_RDWR, 0)
	w.b.must(err)
	defer pipe.Close()
	w.writeFile("main.tf", requiredProviders+inferredBlock("endless", `files = ["endless.jsonl"]`))

	command := w.newTracedCommand("plan")
	command.Env = append(command.Env, "TF_LOG=info")
	log, err := command.StderrPipe()
	w.b.must(err)
	w.b.must(command.Start())
	for lines := bufio.NewScanner(log); !strings.Contains(lines.Text(), "Reading samples: 0 MB"); {
		if !lines.Scan() {
			t.Fatal("the plan ended without a line of progress")
		}
	}
	w.b.must(command.Process.Signal(os.Interrupt))
	rest, _ := io.ReadAll(log)
	if err := command.Wait(); err == nil || !strings.Contains(string(rest), "Inference was interrupted") {
		t.Errorf("%v\n%s", err, rest)
	}
}
