package cli_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/bqschema/terraform-provider-bqschema/internal/cli"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

const inferRecords = `{"id": 1, "user": {"name": "s3cret", "tags": ["a"]}, "size": 1}
{"id": 2, "user": {"name": null}, "size": "s3cret"}
{"id": 3, "size": 2}
`

// inferText runs the command on standard input.
func inferText(t *testing.T, text string, flags ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	status = cli.Run(t.Context(), "test", append([]string{"infer", "-"}, flags...),
		cli.Streams{In: strings.NewReader(text), Out: &out, Err: &errs})
	if strings.Contains(out.String()+errs.String(), "s3cret") {
		t.Errorf("a sample value shows in:\n%s%s", &out, &errs)
	}
	return status, out.String(), errs.String()
}

// inferSchema is the schema that inferText prints, on one line.
func inferSchema(t *testing.T, text string, flags ...string) string {
	t.Helper()
	_, stdout, stderr := inferText(t, text, flags...)
	inferred, err := schema.Parse(stdout)
	if err != nil {
		t.Fatalf("%q: %v\n%s", flags, err, stderr)
	}
	return inferred.JSON()
}

func TestInfer_TextOutputs(t *testing.T) {
	const note = `It is an integer (INTEGER) at standard input:1 and text (STRING) at standard input:2, so the column is STRING. ` +
		`To fail at such conflicts, pass --on-conflict fail. (standard input:2)` + "\n"
	const finding = "note [mixed_types] size: " + note
	for form, expected := range map[string][2]string{
		"tree": {`COLUMN   TYPE             FILLED
id       INTEGER            100%
user     RECORD              66%
├─ name  STRING              50%
└─ tags  REPEATED STRING     50%
size     STRING             100%
   note [mixed_types] ` + note + `
5 columns from 3 records in 1 file. They load without conversion.
`, ""},
		"ddl": {"CREATE TABLE `acme.raw.2024 events` (\n  `id` INT64,\n  `user` STRUCT<`name` STRING, `tags` ARRAY<STRING>>,\n  `size` " +
			"STRING\n);\n", finding},
		"hcl": {`resource "bqschema_table" "_2024_events" {
  project    = "acme"
  dataset_id = "raw"
  table_id   = "2024 events"

  schema = jsonencode([
    { name = "id", type = "INTEGER", mode = "NULLABLE" },
    { name = "user", type = "RECORD", mode = "NULLABLE", fields = [
      { name = "name", type = "STRING", mode = "NULLABLE" },
      { name = "tags", type = "STRING", mode = "REPEATED" },
    ] },
    { name = "size", type = "STRING", mode = "NULLABLE" },
  ])
}
`, finding},
	} {
		status, stdout, stderr := inferText(t, inferRecords, "--output", form, "--table", "acme.raw.2024 events")
		if diff := cmp.Diff(expected, [2]string{stdout, stderr}); diff != "" || status != 0 {
			t.Errorf("%s: status %d (-expected +actual):\n%s", form, status, diff)
		}
	}
}

func TestInfer_JSONOutput(t *testing.T) {
	_, stdout, _ := inferText(t, inferRecords, "--output", "json", "--time-zone", "UTC")
	var report struct {
		Schema   schema.Schema
		Shape    string
		Columns  map[string]string
		Findings []struct {
			Code, Path, File string
			Line             int
		}
		LoadOptions map[string]string `json:"load_options"`
		LoadsAsIs   bool              `json:"loads_as_is"`
		RecordCount int               `json:"record_count"`
		FileCount   int               `json:"file_count"`
	}
	if err := json.Unmarshal([]byte(stdout), &report, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatal(err)
	}
	_, shape, _ := inferText(t, inferRecords, "--output", "shape")
	finding := report.Findings[0]
	if diff := cmp.Diff([]any{
		inferSchema(t, inferRecords), shape,
		map[string]string{"id": "INTEGER", "user": "RECORD", "user.name": "STRING", "user.tags": "REPEATED STRING", "size": "STRING"},
		"mixed_types", "size", "standard input", 2, map[string]string{"source_format": "NEWLINE_DELIMITED_JSON", "time_zone": "UTC"}, true, 3,
		1,
	}, []any{
		report.Schema.JSON(), report.Shape + "\n", report.Columns,
		finding.Code, finding.Path, finding.File, finding.Line, report.LoadOptions, report.LoadsAsIs, report.RecordCount, report.FileCount,
	}); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
	if _, stdout, _ := inferText(t, `{"a": 1}`, "--output", "json"); !strings.Contains(stdout, `"findings": []`) {
		t.Errorf("no findings should be an empty list:\n%s", stdout)
	}
}

func TestInfer_FlagsSetOptions(t *testing.T) {
	directory := t.TempDir()
	writeFile := func(name, content string) string {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(directory, name)
	}
	const a = `[{"name":"a","type":`
	for _, c := range []struct {
		text, expected string
		flags          []string
	}{
		{`{"r": [{"a": 1}]}`, a + `"INTEGER"`, []string{"--record-path", "r", "--format", "JSON"}},
		{"{\"a\": \"\xe9\"}", a + `"STRING"`, []string{"--encoding", "windows-1252"}},
		{`{"a": "2024-01-31 10:00:00"}`, a + `"TIMESTAMP"`, []string{"--time-zone", "Europe/Paris"}},
		{`{"a": 0.5}`, a + `"NUMERIC"`, []string{"--decimal-type", "numeric"}},
		{`{"A!": 1}`, a + `"INTEGER"`, []string{"--column-names", "snake_case"}},
		{`{"a": [[1]]}`, a + `"RECORD"`, []string{"--nested-arrays", "wrap"}},
		{`{"a": [[1]]}`, a + `"JSON"`, []string{"--nested-arrays", "wrap", "--as-is-only"}},
		{"{\"a\": 1}\n?", a + `"INTEGER"`, []string{"--max-bad-records", "1"}},
		{`{"a": 1}`, a + `"FLOAT"`, []string{"--base-schema", a + `"FLOAT64"}]`}},
		{`{"a": 1}`, a + `"FLOAT"`, []string{"--base-schema", writeFile("bq-show.json", `{"schema": {"fields": `+a+`"FLOAT"}]}}`)}},
		{`{"a": 1}`, a + `"FLOAT"`, []string{"--overrides", `{"a": {"type": "FLOAT"}}`}},
		{`{"a": 1}`, a + `"FLOAT"`, []string{"--overrides", writeFile("overrides.hcl", "# Ours\n\"a\" = {\n  type = \"FLOAT\"\n}\n")}},
		{`{"a": 1}`, a + `"FLOAT","mode":"REQUIRED"`,
			[]string{"--overrides", `a = { type = "FLOAT" }`, "--overrides", `a = { mode = "REQUIRED" }`}},
	} {
		if actual := inferSchema(t, c.text, c.flags...); !strings.HasPrefix(actual, c.expected) {
			t.Errorf("%q: got %s, expected %s", c.flags, actual, c.expected)
		}
	}
}

func TestInfer_ErrorWritesNoOutput(t *testing.T) {
	for expected, flags := range map[string][]string{
		`column "size": it is an integer`:       {"--on-conflict", "fail"},
		"use ddl, hcl, json, schema, shape":     {"--output", "yaml"},
		"--output sql needs --source-table":     {"--output", "sql"},
		"write DATASET.TABLE":                   {"--output", "hcl", "--table", "events"},
		"policy tags, which DDL cannot state":   {"--output", "ddl", "--overrides", `id = { policy_tags = ["pii"] }`},
		`there is no setting "policy_tag"`:      {"--overrides", `id = { policy_tag = ["pii"] }`},
		"policy_tags must be a list of strings": {"--overrides", `id = { policy_tags = "pii" }`},
		`write its settings as an object`:       {"--overrides", `id = "STRING"`},
		"settings by column path":               {"--overrides", `["id"]`},
		"--overrides: open missing.hcl":         {"--overrides", "missing.hcl"},
		"--base-schema: not valid JSON at byte": {"--base-schema", `[{"name"`},
		"missing.json matches no file":          {"missing.json"},
	} {
		if status, stdout, stderr := inferText(t, inferRecords, flags...); status != 1 || stdout != "" || !strings.Contains(stderr, expected) {
			t.Errorf("%q: status %d, output %q and %q, expected %q", flags, status, stdout, stderr, expected)
		}
	}
}

func TestInfer_EscapesHCL(t *testing.T) {
	const override = `{"for": {"description": "${path.module} %{ if true } \" \\ \n EOT"}}`
	const table = `"${x}`
	for _, record := range []string{`{"for": 1, "${var.x}": 1, "%": {"a = b # c": 1}}`, `{"for": 1, "cafe\u0301": 1}`} {
		_, stdout, stderr := inferText(t, record, "--overrides", override, "--output", "hcl", "--table", "d."+table)
		file, diags := hclsyntax.ParseConfig([]byte(stdout), "main.tf", hcl.InitialPos)
		if diags.HasErrors() {
			t.Fatal(diags, stdout, stderr)
		}
		attribute := func(name string) string {
			value, diags := file.Body.(*hclsyntax.Body).Blocks[0].Body.Attributes[name].Expr.Value(
				&hcl.EvalContext{Functions: map[string]function.Function{"jsonencode": stdlib.JSONEncodeFunc}})
			if diags.HasErrors() {
				t.Fatal(diags, stdout)
			}
			return value.AsString()
		}
		declared, err := schema.Parse(attribute("schema"))
		if expected := inferSchema(t, record, "--overrides", override); err != nil || declared.JSON() != expected ||
			attribute("table_id") != table {
			t.Errorf("%v: expected %s of\n%s", err, expected, stdout)
		}
	}
}

func TestInfer_EscapesDDL(t *testing.T) {
	_, actual, _ := inferText(t, `{"a' INT64> #": 1}`, "--output", "ddl", "--table", "d.t`; --", "--overrides",
		`"*" = { description = "\"); --\n" }`)
	if expected := "CREATE TABLE `d.t\\`; --` (\n  `a' INT64> #` INT64 OPTIONS (description = \"\\\"); --\\n\")\n);\n"; actual != expected {
		t.Errorf("got %s", actual)
	}
}

func TestInfer_EscapesControlCharacters(t *testing.T) {
	name := filepath.Join(t.TempDir(), "\x1b[2J\u202e.json")
	if err := os.WriteFile(name, []byte(`{"\u001b]0;x\u0007\u009b": null}`), 0o600); err != nil {
		t.Skip(err)
	}
	for _, flags := range [][]string{{name, "--output", "tree"}, {name}, {name, "--record-path", "x"}} {
		_, stdout, stderr := inferText(t, "", flags...)
		if shown := stdout + stderr; strings.ContainsAny(shown, "\x1b\a\u009b\u202e") || !strings.Contains(shown, `\x1b[2J\u202e.json`) {
			t.Errorf("%q shows %q", flags, shown)
		}
	}
}

func TestInfer_ShowsProgressUntilInterrupted(t *testing.T) {
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Skip(err)
	}
	defer screen.Close()
	// The input stays open and silent, so only the interrupt can end the run.
	input, writer := io.Pipe()
	defer writer.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var stdout strings.Builder
	status := make(chan int, 1)
	go func() {
		defer terminal.Close()
		status <- cli.Run(ctx, "test", []string{"infer", "-"},
			cli.Streams{In: io.MultiReader(strings.NewReader(inferRecords), input), Out: &stdout, Err: terminal})
	}()
	var shown []byte
	for buffer := make([]byte, 256); err == nil; {
		var n int
		n, err = screen.Read(buffer)
		shown = append(shown, buffer[:n]...)
		if bytes.Contains(shown, []byte("reading")) {
			interrupt()
		}
	}
	if actual := <-status; actual != 130 || stdout.Len() > 0 || !bytes.HasSuffix(shown, []byte("\rbqschema: interrupted\r\n")) {
		t.Errorf("status %d, output %q, on the terminal %q", actual, &stdout, shown)
	}
}
