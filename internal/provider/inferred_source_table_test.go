package provider

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
)

func TestInferred_SourceTable(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createTable("raw", `{"timePartitioning": {"type": "DAY", "field": "day"}, "schema": {"fields": [
	  {"name": "day", "type": "DATE"},
	  {"name": "message", "type": "RECORD", "fields": [{"name": "body", "type": "JSON"}, {"name": "size", "type": "INTEGER"}]}]}}`)
	b.loadJSONLines("raw", `{"day": "2023-11-06", "message": {"body": {"old": true}}}
{"day": "2023-11-07", "message": {"body": {"id": 9007199254740993, "at": "2023-11-07T10:00:00Z"}}}
{"day": "2023-11-07", "message": {"body": {"tags": ["a"]}}}
{"day": "2023-11-07"}
`)
	const address = "data.bqschema_inferred.raw"
	config := func(tableArguments, otherArguments string) string {
		return b.formatConfig(`
		  resource "terraform_data" "day" { input = "20231107" }
		  data "bqschema_inferred" "raw" {
		    source_table = { dataset_id = "$DATASET", table_id = "raw", %s }
		    %s
		  }`, tableArguments, otherArguments)
	}
	runSteps(t,
		resource.TestStep{Config: config(`column = "message.body"`, `files = ["a.json"]`),
			ExpectError: matchError("Invalid Attribute Combination")},
		resource.TestStep{Config: b.formatConfig(`data "bqschema_inferred" "raw" {}`), ExpectError: matchError("files")},
		resource.TestStep{Config: config(`column = "message.body", where = "(true"`, ""),
			ExpectError: matchError("Invalid where", "never closed")},
		resource.TestStep{Config: config(`column = "message.size"`, ""),
			ExpectError: matchError("Invalid column", `"message.size" is INTEGER`)},
		resource.TestStep{
			Config: config(`column = "message.body", partitions = [terraform_data.day.output]`, ""),
			Check: resource.ComposeAggregateTestCheckFunc(
				resource.TestCheckResourceAttr(address, "record_count", "2"),
				resource.TestCheckResourceAttr(address, "columns.%", "3"),
				resource.TestCheckResourceAttr(address, "columns.id", "INTEGER"),
				resource.TestCheckResourceAttr(address, "columns.at", "TIMESTAMP"),
				resource.TestCheckResourceAttr(address, "columns.tags", "REPEATED STRING"),
			),
		},
	)
}
