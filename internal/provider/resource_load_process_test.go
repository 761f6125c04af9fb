//go:build unix

package provider

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	bigquery "google.golang.org/api/bigquery/v2"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

// These tests run the built provider, so that they can kill it and see all that it writes.
func TestLoad_Process(t *testing.T) {
	t.Parallel()
	cliConfig := buildProvider(t)
	for name, test := range map[string]func(*testing.T, workspace, loadFixture){
		"killed": testKilledLoad, "no value leaks": testLoadLeaksNoValue, "plans": testLoadPlans, "recreated table": testLoadIntoRecreatedTable,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t, cliConfig)
			test(t, w, newLoadFixture(w.b, ""))
		})
	}
}

// newApplyCommand prepares an apply whose processes form a group of their own.
func (w workspace) newApplyCommand(env ...string) *exec.Cmd {
	command := w.newCommand("apply", "-auto-approve")
	command.Env = append(command.Env, env...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return command
}

func testKilledLoad(t *testing.T, w workspace, f loadFixture) {
	f.createTable("t", idTable)
	killOnceLoaded := func(ids string) {
		f.server.Inject(sandbox.Fault{Method: "jobs.insert", AfterEffect: true, Delay: time.Hour})
		initialRowCount, apply := f.getTable("t").NumRows, w.newApplyCommand()
		f.must(apply.Start())
		exited := make(chan error, 1)
		go func() { exited <- apply.Wait() }()
		for rowCount := f.getTable("t").NumRows; rowCount == initialRowCount; rowCount = f.getTable("t").NumRows {
			select {
			case err := <-exited:
				t.Fatalf("the apply ended before it was killed: %v", err)
			case <-time.After(20 * time.Millisecond):
			}
		}
		f.must(syscall.Kill(-apply.Process.Pid, syscall.SIGKILL))
		<-exited
		expectEqual(t, ids, f.readIDs())
	}

	w.writeFile("main.tf", f.buildLoadConfig())
	f.writeFiles("b.jsonl", formatIDRecords(1), "c.jsonl", formatIDRecords(2))
	killOnceLoaded("1 2")
	w.runTerraform("apply", "-auto-approve")

	// The job of the killed apply still runs, and the next apply has other files.
	w.writeFile("main.tf", f.buildLoadConfig(writeAppend))
	f.server.Configure(func(s *sandbox.Settings) { s.UnfinishedPolls = 3 })
	f.writeFiles("d.jsonl", formatIDRecords(3), "e.jsonl", formatIDRecords(4))
	killOnceLoaded("1 2 3 4")
	f.removeFile("d.jsonl")
	f.writeFiles("a.jsonl", formatIDRecords(5))
	w.runTerraform("apply", "-auto-approve")
	expectEqual(t, "1 2 3 4 5", f.readIDs())
	w.runTerraform("plan", "-detailed-exitcode")

	f.must(os.RemoveAll(f.directory))
	w.runTerraform("destroy", "-auto-approve")
	expectEqual(t, "1 2 3 4 5", f.readIDs())
}

func testLoadPlans(t *testing.T, w workspace, f loadFixture) {
	expectPhrases := func(run terraformRun, phrases ...string) {
		t.Helper()
		if !matchError(phrases...).MatchString(run.output) {
			t.Errorf("expected %q in:\n%s", phrases, run.output)
		}
	}
	f.createTable("t", idTable)
	f.writeFiles("a.jsonl", formatIDRecords(1), "b.jsonl", formatIDRecords(2))
	w.writeFile("main.tf", f.buildLoadConfig(writeTruncate))
	expectPhrases(w.runTerraform("plan"), "Replacing all rows of", "Files to load: 2 (2 new", "a.jsonl", "b.jsonl")
	w.runTerraform("apply", "-auto-approve")

	f.removeFile("a.jsonl")
	f.writeFiles("b.jsonl", formatIDRecords(3))
	expectPhrases(w.runTerraform("plan"), "Replacing all rows of", "Files to load: 1 (0 new, 1 changed, 1 removed)", "- ", "a.jsonl", "~ ",
		"b.jsonl")
	w.writeFile("main.tf", f.buildLoadConfig(writeTruncate, "time_zone = terraform_data.zone.output")+`
		resource "terraform_data" "zone" { input = "UTC" }`)
	expectPhrases(w.runTerraform("plan"), "This load may replace all rows")

	w.writeFile("main.tf", f.buildLoadConfig(writeAppend))
	f.writeFiles("b.jsonl", formatIDRecords(2), "c.jsonl", formatIDRecords(4), "renamed.jsonl", formatIDRecords(1))
	expectPhrases(w.runTerraform("plan"), "Loading into", "Files to load: 1.", "c.jsonl", "Files to skip: 1.", "renamed.jsonl")
	f.writeFiles("b.jsonl", formatIDRecords(3))
	w.expectFailure([]string{"plan"}, "b.jsonl has changed", "terraform destroy -refresh=false")
	w.runTerraform("destroy", "-auto-approve", "-refresh=false")
	expectEqual(t, "1 2", f.readIDs())
}

// expectFailure runs a Terraform command that must fail with the phrases.
func (w workspace) expectFailure(args []string, phrases ...string) {
	w.b.t.Helper()
	output, err := w.newCommand(args...).CombinedOutput()
	if err == nil || !matchError(phrases...).Match(output) {
		w.b.t.Fatalf("%v: expected %q in:\n%s", err, phrases, output)
	}
}

func testLoadIntoRecreatedTable(t *testing.T, w workspace, f loadFixture) {
	f.createTable("t", idTable)
	f.writeFiles("a.jsonl", formatIDRecords(1))
	w.writeFile("main.tf", f.buildLoadConfig(writeAppend))
	w.runTerraform("apply", "-auto-approve")
	f.must(f.api.Tables.Delete(f.project, f.dataset, "t").Do())
	f.createTable("t", idTable)
	f.loadJSONLines("t", formatIDRecords(1))

	statement := fmt.Sprintf("recreated_table = { creation_time = %d, contains_loaded_rows = true }", f.getTable("t").CreationTime)
	replace := []string{"apply", "-auto-approve", "-replace=bqschema_load.t"}
	w.expectFailure([]string{"plan"}, "was created again", statement)
	w.expectFailure(replace, "was created again")
	w.writeFile("main.tf", f.buildLoadConfig(writeAppend, statement))
	w.expectFailure(replace, "Apply without -replace")
	w.runTerraform("apply", "-auto-approve")
	w.runTerraform(replace...)
	expectEqual(t, "1", f.readIDs())
}

func testLoadLeaksNoValue(t *testing.T, w workspace, f loadFixture) {
	const marker = "kumquat"
	withColumn := func(kind string) string {
		return `{"schema": {"fields": [{"name": "id", "type": "INTEGER"},
		  {"name": "user", "type": "RECORD", "fields": [{"name": "code", "type": "` + kind + `"}]}]}}`
	}
	f.createTable("t", withColumn("STRING"))
	f.writeFiles("a.jsonl", `{"id": 1}`, "b.jsonl", formatIDRecords(2)+`{"user": {"code": "`+marker+` Field: `+marker+`"}}`)
	w.writeFile("main.tf", f.buildLoadConfig())
	// Only a table that changes after the files were checked makes BigQuery reject a value.
	f.server.Inject(sandbox.Fault{Method: "jobs.insert", Before: func() {
		f.must(f.api.Tables.Delete(f.project, f.dataset, "t").Do())
		f.createTable("t", withColumn("DATE"))
	}})
	logs := []string{"TF_LOG=trace", "TF_LOG_PATH=" + filepath.Join(w.dir, "trace.log")}
	for _, expected := range [][]string{
		{"BigQuery rejected load job", "a value is not valid for its column's type", `b.jsonl, in the row at byte 10, column "user.code"`,
			"bq show -j"},
		{`b.jsonl:2: column "user.code": it is DATE, but the files need STRING`},
	} {
		output, _ := w.newApplyCommand(logs...).CombinedOutput()
		w.writeFile(fmt.Sprint(len(expected), ".out"), string(output))
		if !matchError(expected...).Match(output) {
			t.Errorf("expected %q in:\n%s", expected, output)
		}
	}

	var rejected *bigquery.Job
	for _, request := range f.server.Requests("jobs.get") {
		if job, err := f.api.Jobs.Get(f.project, filepath.Base(request.Path)).Do(); err == nil && job.Status.ErrorResult != nil {
			rejected = job
		}
	}
	if rejected == nil || !strings.Contains(rejected.Status.Errors[1].Message, marker) {
		t.Fatal("the job's own error should have quoted the value")
	}
	written := os.DirFS(w.dir)
	names, _ := fs.Glob(written, "*")
	for _, name := range names {
		if content, _ := fs.ReadFile(written, name); strings.Contains(string(content), marker) {
			t.Errorf("%s contains the value", name)
		}
	}
}
