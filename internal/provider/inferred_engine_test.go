package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
)

func TestInferred_BigQueryEngine(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	var lines strings.Builder
	for id := range 3000 {
		fmt.Fprintf(&lines, "{\"id\": %d}\n", id)
	}
	b.serveLake(map[string][]byte{
		"events/a.jsonl": []byte(lines.String()),
		"events/b.jsonl": []byte("{\"id\": 1.5}\r\n\r\n{\"id\": 2, \"coupon\": \"a,\\\"b\"}"),
	})
	b.createTable("raw", `{"timePartitioning": {"type": "DAY", "field": "day"}, "requirePartitionFilter": true,
	  "schema": {"fields": [{"name": "day", "type": "DATE"}, {"name": "payload", "type": "JSON"}]}}`)
	b.loadJSONLines("raw", `{"day": "2031-01-01", "payload": {"total": 1}}
		{"day": "2031-01-01", "payload": {"skipped": 1}}
		{"day": "2030-01-01", "payload": {"old": 1}}`)
	runSteps(t, resource.TestStep{
		Config: b.formatConfig(`
			data "bqschema_inferred" "files" {
			  engine = "bigquery"
			  files  = ["gs://acme-lake/events"]
			}
			data "bqschema_inferred" "table" {
			  engine = "bigquery"
			  source_table = {
			    dataset_id = "$DATASET", table_id = "raw", column = "payload", partitions = ["20310101"], where = "payload.skipped IS NULL"
			  }
			}
			resource "bqschema_table" "files" {
			  dataset_id          = "$DATASET"
			  table_id            = "from_files"
			  shape               = data.bqschema_inferred.files.shape
			  deletion_protection = false
			}
			resource "bqschema_table" "table" {
			  dataset_id          = "$DATASET"
			  table_id            = "from_table"
			  shape               = data.bqschema_inferred.table.shape
			  deletion_protection = false
			}`),
		Check: resource.ComposeTestCheckFunc(
			resource.TestCheckResourceAttr("data.bqschema_inferred.files", "scan_count", "2"),
			resource.TestCheckResourceAttr("data.bqschema_inferred.files", "bytes_billed", "20971520"),
			resource.TestCheckResourceAttr("data.bqschema_inferred.files", "file_count", "2"),
			resource.TestCheckNoResourceAttr("data.bqschema_inferred.files", "record_count"),
			resource.TestCheckResourceAttrSet("data.bqschema_inferred.table", "select_sql"),
			asCheckFunc(func() {
				expectEqual(t, "coupon STRING, id FLOAT", describeFields(b.getTable("from_files").Schema.Fields))
				expectEqual(t, "total INTEGER", describeFields(b.getTable("from_table").Schema.Fields))
			})),
	})
}
