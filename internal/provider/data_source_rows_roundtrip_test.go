package provider

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/bqschema/terraform-provider-bqschema/internal/cli"
)

// exportTable writes a table with `bqschema read` to a file of the given name, and returns its path.
func (b *backend) exportTable(tableName, fileName string, flags ...string) string {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), fileName)
	var output strings.Builder
	args := []string{"read", b.dataset + "." + tableName, "--project", b.project, "--big-query-custom-endpoint", b.endpoint, "--out", path}
	if status := cli.Run(b.t.Context(), "test", append(args, flags...), cli.Streams{Out: &output, Err: &output}); status != 0 {
		b.t.Fatalf("bqschema read exited with status %d: %s", status, &output)
	}
	return path
}

func TestAssumption_ReadOutputLoadsIntoEqualTable(t *testing.T) {
	t.Parallel()
	const (
		intervalFields = `{"name": "i", "type": "INTERVAL"},
		  {"name": "r", "type": "RECORD", "fields": [{"name": "list", "type": "INTERVAL", "mode": "REPEATED"}]}`
		rangeFields = `{"name": "days", "type": "RANGE", "rangeElementType": {"type": "DATE"}},
		  {"name": "times", "type": "RANGE", "rangeElementType": {"type": "TIMESTAMP"}},
		  {"name": "i", "type": "INTERVAL"}, {"name": "s", "type": "STRING"}, {"name": "j", "type": "JSON"}, {"name": "n", "type": "NUMERIC"}`
		rangeCSV = `"[2024-01-01, UNBOUNDED)","[2024-01-01 00:00:00.5, 2025-01-01 00:00:00)",-1-2 3 -4:5:6.789,"a,""b""` + "\n" +
			`c","{""k"": [""v""]}",1.5` + "\n" + `"[UNBOUNDED, 2024-01-01)",,,"",,` + "\n" + ",,,,,2\n" + `,,,\N,null,` + "\n"
	)
	for name, test := range map[string]struct{ fields, format, content, fileName string }{
		"INTERVAL as JSON Lines": {intervalFields, "NEWLINE_DELIMITED_JSON", `{"i": "P-10000Y0M-3660000DT-87840000H0M0S"}
{"i": "P1Y2M-3DT4H5M6.000001S", "r": {"list": ["P0Y-1M0DT0H0M-0.5S"]}}`, "rows.jsonl"},
		"RANGE as JSON Lines": {rangeFields, "CSV", rangeCSV, "rows.jsonl"},
		"RANGE as CSV":        {rangeFields, "CSV", rangeCSV, "rows.csv"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBackend(t)
			for _, tableName := range []string{"original", "copied"} {
				b.createTable(tableName, `{"schema": {"fields": [`+test.fields+`]}}`)
			}
			b.loadContent("original", test.format, test.content)
			selectRows := func(tableName string) string {
				return strings.Join(b.runQuery("SELECT FORMAT('%T', t) AS text FROM `$PROJECT`.$DATASET."+tableName+" t ORDER BY text"), "\n")
			}
			runSteps(t, resource.TestStep{
				Config: b.formatConfig(loadCopiedTable, b.exportTable("original", test.fileName)),
				Check:  asCheckFunc(func() { expectEqual(t, selectRows("original"), selectRows("copied")) }),
			})
		})
	}
}

const loadCopiedTable = `resource "bqschema_load" "test" {
  dataset_id = "$DATASET"
  table_id   = "copied"
  files      = [%q]
}`

func TestLoad_RangeWithNestedColumnIsRejected(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createTable("copied", `{"schema": {"fields": [{"name": "days", "type": "RANGE", "rangeElementType": {"type": "DATE"}},
	  {"name": "tags", "type": "STRING", "mode": "REPEATED"}]}}`)
	path := filepath.Join(t.TempDir(), "rows.jsonl")
	b.must(os.WriteFile(path, []byte(`{"days": "[2024-01-01, UNBOUNDED)", "tags": ["a"]}`), 0o600))
	runSteps(t, resource.TestStep{
		Config:      b.formatConfig(loadCopiedTable, path),
		ExpectError: matchError(`RANGE column "days" only from CSV`, `column "tags"`),
	})
}
