package provider

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
)

func TestInferredCSV(t *testing.T) {
	t.Parallel()
	export := writeSample(t, "export.csv", "Orders\r\n\r\nid;day;note;n\r\n007;31.12.2024;\"a\nb\";NA\r\n8;01.02.2024;c;3\r\n9;02.02.2024\r\n")
	ambiguous := writeSample(t, "open.txt", "a:b:c\nday:price:note\n:EUR:\n01/02/24:1.234:\"x\n# checked\n03/04/24:none:y\n")
	runSteps(t, resource.TestStep{
		Config: requiredProviders + `resource "terraform_data" "order" { input = "DMY" }` + "\n" +
			inferredBlock("detected", `files = [%s]`, export) + inferredBlock("configured", `
			  files = [%s]
			  csv = {
			    delimiter = ":", quote = "", header_row = 2, null_markers = ["none"]
			    header_row_count = 2, comment_prefix = "#", century_start = 1930
			    decimal_separator = ",", date_order = terraform_data.order.output
			  }`, ambiguous),
		ConfigStateChecks: []statecheck.StateCheck{
			expectInferredOutput("detected", "columns",
				exactColumns(map[string]string{"id": "STRING", "day": "DATE", "note": "STRING", "n": "INTEGER"})),
			expectInferredOutput("detected", "load_options", knownvalue.ObjectPartial(map[string]knownvalue.Check{
				"source_format": knownvalue.StringExact("CSV"), "field_delimiter": knownvalue.StringExact(";"), "quote": knownvalue.Null(),
				"skip_leading_rows": knownvalue.Int64Exact(3), "source_column_match": knownvalue.StringExact("NAME"),
				"allow_quoted_newlines": knownvalue.Bool(true), "allow_jagged_rows": knownvalue.Bool(true),
				"date_format":  knownvalue.StringExact("DD.MM.YYYY"),
				"null_markers": knownvalue.ListExact([]knownvalue.Check{knownvalue.StringExact(""), knownvalue.StringExact("NA")}),
			})),
			expectInferredOutput("detected", "loads_as_is", knownvalue.Bool(true)),
			expectInferredOutput("detected", "record_count", knownvalue.Int64Exact(3)),
			expectInferredOutput("configured", "columns", exactColumns(map[string]string{"day": "DATE", "price": "INTEGER", "note": "STRING"})),
			expectInferredOutput("configured", "load_options", knownvalue.ObjectPartial(map[string]knownvalue.Check{
				"quote": knownvalue.StringExact(""),
			})),
			expectInferredOutput("configured", "record_count", knownvalue.Int64Exact(2)),
			expectInferredOutput("configured", "loads_as_is", knownvalue.Bool(false)),
		},
	})
}

func TestInferredCSV_InvalidInput(t *testing.T) {
	t.Parallel()
	file := writeSample(t, "cut.csv", "id,note\n1,a\n2,\"b\n")
	step := func(arguments string, phrases ...string) resource.TestStep {
		return resource.TestStep{
			Config: requiredProviders + inferredBlock("this", "files = [%s]\n%s", file, arguments), ExpectError: matchError(phrases...),
		}
	}
	runSteps(t,
		step("", "cut.csv:3", "not closed"),
		step(`csv = { delimter = ";" }`, `no setting "delimter"`),
		step(`csv = { null_markers = "NA" }`, "must be a list of strings"),
		step(`csv = { date_order = "DYM" }`, "csv.date_order", "DMY, MDY, YMD"),
	)
}
