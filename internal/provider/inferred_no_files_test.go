package provider

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
)

func TestInferred_AllowNoFilesAfterLoad(t *testing.T) {
	t.Parallel()
	b, directory := newBackend(t), filepath.ToSlash(t.TempDir())
	path := filepath.Join(directory, "a.jsonl")
	writeFile := func(content string) func() { return func() { b.must(os.WriteFile(path, []byte(content), 0o600)) } }
	config := func(allowNoFiles bool) string {
		return b.formatConfig(`
			data "bqschema_inferred" "t" {
			  files          = [%q]
			  allow_no_files = %t
			  overrides      = { id = { mode = "REQUIRED", description = "The key" } }
			}
			resource "bqschema_table" "t" {
			  dataset_id          = "$DATASET"
			  table_id            = "t"
			  shape               = data.bqschema_inferred.t.shape
			  clustering          = ["id"]
			  deletion_protection = false
			}
			resource "bqschema_load" "t" {
			  dataset_id        = "$DATASET"
			  table_id          = bqschema_table.t.table_id
			  files             = data.bqschema_inferred.t.files
			  write_disposition = "WRITE_APPEND"
			}`, directory+"/*.jsonl", allowNoFiles)
	}
	checkTable := func(columns, rowCount string) resource.TestCheckFunc {
		return asCheckFunc(func() {
			fields := b.getTable("t").Schema.Fields
			expectEqual(t, columns, describeFields(fields))
			expectEqual(t, "The key", fields[0].Description)
			expectEqual(t, []string{rowCount}, b.runQuery("SELECT COUNT(*) FROM $DATASET.t"))
		})
	}
	const address, columns = "data.bqschema_inferred.t", "id REQUIRED INTEGER, name STRING"
	runSteps(t,
		resource.TestStep{Config: config(true), ExpectError: matchError("allow_no_files")},
		resource.TestStep{PreConfig: writeFile(`{"id": 1, "name": "x"}`), Config: config(true), Check: checkTable(columns, "1")},
		resource.TestStep{PreConfig: func() { b.must(os.Remove(path)) }, Config: config(false), ExpectError: matchError("matches no file")},
		resource.TestStep{Config: config(true), Check: resource.ComposeAggregateTestCheckFunc(
			checkTable(columns, "1"),
			resource.TestCheckResourceAttr(address, "file_count", "0"),
			resource.TestCheckNoResourceAttr(address, "schema"),
		)},
		resource.TestStep{
			PreConfig: func() {
				path = filepath.Join(directory, "b.jsonl")
				writeFile(`{"id": 2, "new": true}`)()
			},
			Config: config(true), Check: checkTable(columns+", new BOOLEAN", "2"),
		},
	)
}
