package cli_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/bqschema/terraform-provider-bqschema/internal/cli"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

const checkSchema = `[
  {"name": "id", "type": "INTEGER", "mode": "REQUIRED"}, {"name": "count", "type": "INTEGER"}, {"name": "day", "type": "DATE"},
  {"name": "user", "type": "RECORD", "fields": [{"name": "name", "type": "STRING", "maxLength": "3"}]}
]`

// enterCheckDirectory makes a directory with schema.json and one more file the working directory.
func enterCheckDirectory(t *testing.T, name, content string) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"schema.json": checkSchema, name: content} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func runCheck(t *testing.T, stdin string, args ...string) (status int, output string) {
	var out strings.Builder
	status = cli.Run(t.Context(), "test", append([]string{"check"}, args...), cli.Streams{In: strings.NewReader(stdin), Out: &out, Err: &out})
	return status, out.String()
}

// summarizeCheck returns the kind, path and line of each entry of the JSON output, and checks the exit status.
func summarizeCheck(t *testing.T, args ...string) (summaries []string) {
	t.Helper()
	type entry struct {
		Kind string         `json:"kind"`
		Path string         `json:"path"`
		Line jsontext.Value `json:"line"`
	}
	var report struct {
		Loads    bool    `json:"loads"`
		Problems []entry `json:"problems"`
		Changes  []entry `json:"changes"`
	}
	status, output := runCheck(t, "", append(args, "--output", "json")...)
	if err := json.Unmarshal([]byte(output), &report); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if report.Loads != (len(report.Problems) == 0) || status != map[bool]int{true: 0, false: 2}[report.Loads] {
		t.Errorf("status %d for %s", status, output)
	}
	for _, entry := range append(report.Problems, report.Changes...) {
		summaries = append(summaries, entry.Kind+" "+entry.Path+" "+entry.Line.String())
	}
	return summaries
}

func encodeCheckParquet(t *testing.T, id *int64, count float64) string {
	type row struct {
		ID    *int64  `parquet:"id,optional"`
		Count float64 `parquet:"count"`
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, []row{{id, count}}); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestCheck_ReportsEveryColumn(t *testing.T) {
	const drifted = `{"id": 1}` + "\n" + `{"count": 1.5}` + "\n" + `{"id": 3, "user": {"name": "kumquat", "age": 3}}`
	cases := map[string]struct {
		name, content, allow string
		expected             []string
	}{
		"matching": {name: "a.csv", content: "ID,day\n1,2031-01-01\n"},
		"drifted": {name: "a.jsonl", content: drifted, expected: []string{
			"missing_value id 2", "type_mismatch count 2", "type_mismatch user.name 3", "unknown_column user.age 3",
		}},
		"additive": {name: "a.jsonl", content: drifted, allow: "additive", expected: []string{
			"missing_value id 2", "type_mismatch count 2", "type_mismatch user.name 3", "add_column user.age 3",
		}},
		"in place": {name: "a.jsonl", content: drifted, allow: "in-place", expected: []string{
			"alter_column id 2", "alter_column count 2", "alter_column user.name 3", "add_column user.age 3",
		}},
		"breaking": {name: "a.csv", content: "id,day\n1,soon\n", allow: "in-place", expected: []string{"type_mismatch day 2"}},
		"scalar for a record": {name: "a.jsonl", content: `{"id": 1, "user": 5, "extra": 1}`, expected: []string{
			"type_mismatch user 1", "unknown_column extra 1",
		}},
		"totals row":     {name: "a.csv", content: "id,count\n1,2\n2,3\nTotal,5\n", expected: []string{"ambiguous_records  4"}},
		"Parquet values": {name: "a.parquet", content: encodeCheckParquet(t, new(int64(1)), 2)},
		"invalid Parquet values": {name: "a.parquet", content: encodeCheckParquet(t, nil, 2.5), expected: []string{
			"missing_value id 0", "type_mismatch count 0",
		}},
	}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			enterCheckDirectory(t, test.name, test.content)
			args := []string{test.name, "--schema", "schema.json"}
			if test.allow != "" {
				args = append(args, "--allow", test.allow)
			}
			if diff := cmp.Diff(test.expected, summarizeCheck(t, args...)); diff != "" {
				t.Errorf("(-expected +actual):\n%s", diff)
			}
			if _, output := runCheck(t, "", args...); strings.Contains(output, "kumquat") || strings.Contains(output, "soon") {
				t.Errorf("the output contains a value: %s", output)
			}
		})
	}
}

func TestCheck_LiveTable(t *testing.T) {
	server := sandbox.ForTest(t, "p", "d")
	_, err := server.Do(http.MethodPost, "projects/p/datasets/d/tables", `{"tableConstraints": {"primaryKey": {"columns": ["id"]}},
		"tableReference": {"projectId": "p", "datasetId": "d", "tableId": "t"}, "schema": {"fields": `+checkSchema+`}}`)
	if err != nil {
		t.Fatal(err)
	}
	connection := []string{"--project", "p", "--access-token", "token", "--big-query-custom-endpoint", server.Endpoint()}
	status, output := runCheck(t, `{"id": 1, "day": "31.01.2031"}`,
		append(connection, "-", "--table", "d.t", "--overrides", `day = { format = "%d.%m.%Y" }, absent = { exclude = true }`)...)
	if status != 0 || output != "Can load 1 file into d.t.\n" {
		t.Errorf("status %d, output %s", status, output)
	}
	// bqschema_table cannot relax a key column.
	status, output = runCheck(t, `{"count": 1}`, append(connection, "-", "--table", "d.t", "--allow", "in-place")...)
	if status != 2 || !strings.Contains(output, "error [rejected_change]") {
		t.Errorf("status %d, output %s", status, output)
	}
	if len(server.Requests()) != server.Count("tables.get") {
		t.Errorf("expected only tables.get, got %v", server.Requests())
	}
}

func TestCheck_MarkdownKeepsNamesAsText(t *testing.T) {
	enterCheckDirectory(t, "`@all|.jsonl", `{"id": 1, "<b>a|b": 1}`)
	_, output := runCheck(t, "", "`@all|.jsonl", "--schema", "schema.json", "--output", "markdown")
	if expected := "| `<b>a\\|b` | `` `@all\\|.jsonl:1 `` | The table has no such column"; !strings.Contains(output, expected) {
		t.Errorf("expected %q in:\n%s", expected, output)
	}
}

func TestCheck_InvalidUsage(t *testing.T) {
	enterCheckDirectory(t, "a.jsonl", `{"id": `)
	for expected, args := range map[string]string{
		"[table schema] is required": "a.jsonl",
		"--allow is none":            "a.jsonl --schema schema.json --allow all",
		"--output is text":           "a.jsonl --schema schema.json --output yaml",
		"unknown flag":               "a.jsonl --schema schema.json --on-conflict fail",
		"standard input":             "- --schema -",
		"a.jsonl:1":                  "a.jsonl --schema schema.json",
	} {
		if status, output := runCheck(t, "", strings.Fields(args)...); status != 1 || !strings.Contains(output, expected) {
			t.Errorf("%s: status %d, expected %q in %s", args, status, expected, output)
		}
	}
}

func TestCheck_CIExample(t *testing.T) {
	guide, err := os.ReadFile(filepath.Join("..", "doctemplates", "guides", "loading.md.tmpl"))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join("..", "..", "examples", "ci-check"))
	workflow, err := os.ReadFile("workflow.yml")
	if err != nil {
		t.Fatal(err)
	}
	args := strings.Fields(string(regexp.MustCompile(`run: bqschema check (.*) >>`).FindSubmatch(workflow)[1]))
	status, output := runCheck(t, "", args...)
	if status != 0 || !strings.Contains(string(guide), output) {
		t.Errorf("status %d, and the guide must show the output:\n%s", status, output)
	}
	status, output = runCheck(t, "", "exports", "--schema", "orders.schema.json")
	if status != 2 || !strings.Contains(string(guide), output) {
		t.Errorf("status %d, and the guide must show the output:\n%s", status, output)
	}
}
