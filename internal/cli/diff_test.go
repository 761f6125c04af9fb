package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/bqschema/terraform-provider-bqschema/internal/cli"
)

const diffBase = `[
  {"name": "id", "type": "INTEGER", "mode": "REQUIRED"},
  {"name": "user", "type": "RECORD", "fields": [{"name": "name", "type": "STRING"}]}
]`

// runDiff compares diffBase, in a file, with to, on standard input.
func runDiff(t *testing.T, to string, flags ...string) (status int, stdout, stderr string) {
	t.Helper()
	from := filepath.Join(t.TempDir(), "from.json")
	if err := os.WriteFile(from, []byte(diffBase), 0o600); err != nil {
		t.Fatal(err)
	}
	var out, errs strings.Builder
	status = cli.Run(t.Context(), "test", append([]string{"diff", from, "-"}, flags...),
		cli.Streams{In: strings.NewReader(to), Out: &out, Err: &errs})
	return status, out.String(), errs.String()
}

func TestDiff_TextOutput(t *testing.T) {
	status, actual, _ := runDiff(t, `[
	  {"name": "id", "type": "NUMERIC"},
	  {"name": "user", "type": "STRUCT", "fields": [{"name": "tags", "type": "STRING", "mode": "REPEATED"}]}
	]`)
	expected := `needs DDL  id: REQUIRED INTEGER -> NUMERIC
in place   id: REQUIRED INTEGER -> NUMERIC
breaking   user.name: removed, was STRING (requires allow_rewrite and drop_columns)
in place   user.tags: added as REPEATED STRING

2 in place, 1 needing DDL, 1 breaking.
`
	if diff := cmp.Diff(expected, actual); diff != "" || status != 2 {
		t.Errorf("status %d, output (-expected +actual):\n%s", status, diff)
	}
}

func TestDiff_JSONOutput(t *testing.T) {
	_, actual, _ := runDiff(t, `[{"name": "id", "type": "INT64", "mode": "REQUIRED"}]`, "--output", "json")
	expected := `[
  {
    "path": "user",
    "kind": "removed",
    "impact": "breaking",
    "from": "RECORD",
    "to": null,
    "property": null,
    "requires": [
      "drop_columns"
    ],
    "message": "user: removed, was RECORD"
  }
]
`
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
	if _, actual, _ := runDiff(t, diffBase, "--output", "json"); actual != "[]\n" {
		t.Errorf("without changes: %q", actual)
	}
}

func TestDiff_ListsRewriteArguments(t *testing.T) {
	for columnType, expected := range map[string]string{
		"STRING": "(requires allow_rewrite)\n", "TIMESTAMP": "(requires allow_rewrite and rewrite_expressions)\n",
	} {
		if _, out, _ := runDiff(t, strings.Replace(diffBase, "INTEGER", columnType, 1)); !strings.Contains(out, expected) {
			t.Errorf("expected %q in:\n%s", expected, out)
		}
	}
}

func TestDiff_ExitStatus(t *testing.T) {
	thresholds := []string{"any", "ddl", "breaking", "never"}
	for to, expected := range map[string][]int{
		diffBase: {0, 0, 0, 0},
		strings.Replace(diffBase, "REQUIRED", "NULLABLE", 1): {2, 0, 0, 0},
		strings.Replace(diffBase, "INTEGER", "NUMERIC", 1):   {2, 2, 0, 0},
		strings.Replace(diffBase, "INTEGER", "STRING", 1):    {2, 2, 2, 0},
	} {
		for i, threshold := range thresholds {
			if status, out, _ := runDiff(t, to, "--fail-on", threshold); status != expected[i] {
				t.Errorf("--fail-on %s: status %d, expected %d, for:\n%s", threshold, status, expected[i], out)
			}
		}
	}
}

func TestDiff_AcceptsEquivalentSchemaFormats(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(diffBase)
	if err != nil {
		t.Fatal(err)
	}
	for name, to := range map[string]string{
		"type aliases": `[{"name": "USER", "type": "struct", "mode": "nullable", "fields": [{"name": "Name", "type": "string"}]},
			{"name": "id", "type": "INT64", "mode": "required"}]`,
		"bq show":       `{"kind": "bigquery#table", "schema": {"fields": ` + diffBase + `}}`,
		"infer as JSON": `{"record_count": 3, "schema": ` + diffBase + `}`,
		"UTF-16":        utf16,
		"UTF-8 BOM":     "\uFEFF" + `{"schema": ` + diffBase + `}`,
	} {
		if status, out, errs := runDiff(t, to, "--fail-on", "any"); status != 0 || out != "No changes.\n" {
			t.Errorf("%s: status %d\n%s%s", name, status, out, errs)
		}
	}
}

func TestDiff_RejectsInvalidInput(t *testing.T) {
	for _, c := range []struct{ to, flag, expected string }{
		{"", "", "standard input is not a BigQuery schema"},
		{`{"id": "marker"}` + "\n" + `{"id": "marker"}`, "", "standard input is not a BigQuery schema"},
		{"id,name\n1,marker\n", "", "bqschema infer"},
		{`[{"name": "a", "type": "STRING"}, {"name": "A", "type": "STRING"}]`, "", "BigQuery ignores case"},
		{diffBase, "--fail-on=all", "any, ddl, breaking or never"},
		{diffBase, "--output=yaml", "text or json"},
	} {
		status, out, errs := runDiff(t, c.to, strings.Fields(c.flag)...)
		if status != 1 || out != "" || !strings.Contains(errs, c.expected) || strings.Contains(errs, "marker") {
			t.Errorf("expected %q: status %d\n%s%s", c.expected, status, out, errs)
		}
	}
}
