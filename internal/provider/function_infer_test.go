package provider

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
)

func TestInferFunctionExample(t *testing.T) {
	runSteps(t, resource.TestStep{
		Config: requiredProviders + readExampleBlocks(t, "functions/infer", ""),
		ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectKnownOutputValue("columns",
			expectStringList("id REQUIRED INTEGER", "placed NULLABLE TIMESTAMP", "total NULLABLE NUMERIC", "coupons REPEATED STRING"))}},
	})
}

func TestInferFunctionOptions(t *testing.T) {
	file := writeSample(t, "a.json", `{"data": [{"n": 1.5, "p": [1, 2]}, 7]}`)
	column := func(name, definition string) knownvalue.Check {
		return knownvalue.StringExact(`[{"name":"` + name + `",` + definition + `}]`)
	}
	runSteps(t, resource.TestStep{
		Config: requiredProviders + `
resource "terraform_data" "later" { input = "FLOAT" }

data "bqschema_inferred" "same" {
  files           = [` + file + `]
  record_path     = "data"
  max_bad_records = 1
  overrides       = { p = { tuple = ["x", "y"] } }
}

output "bare"   { value = provider::bqschema::infer("{\"a\": 1}") }
output "layers" {
  value = provider::bqschema::infer("{\"aB\": 1.5}",
    { column_names = "snake_case", decimal_type = "FLOAT" }, {}, { decimal_type = "NUMERIC", column_names = null })
}
output "base" {
  value = provider::bqschema::infer("{\"a\": 1}", { base_schema = jsonencode([{ name = "A", type = "NUMERIC" }]), as_is_only = true })
}
output "csv"    { value = provider::bqschema::infer("a\n1.234\n", { csv = { decimal_separator = "," } }) }
output "later"  { value = provider::bqschema::infer("{\"a\": 1}", { overrides = { a = { type = terraform_data.later.output } } }) }
output "agrees" {
  value = data.bqschema_inferred.same.shape == provider::bqschema::infer(file(` + file + `), {
    record_path = "data", max_bad_records = 1, overrides = { p = { tuple = ["x", "y"] } }, output = "shape"
  })
}
`,
		ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectUnknownOutputValue("later")}},
		ConfigStateChecks: []statecheck.StateCheck{
			statecheck.ExpectKnownOutputValue("bare", column("a", `"type":"INTEGER","mode":"NULLABLE"`)),
			statecheck.ExpectKnownOutputValue("layers", column("a_b", `"type":"NUMERIC","mode":"NULLABLE"`)),
			statecheck.ExpectKnownOutputValue("base", column("A", `"type":"NUMERIC","mode":"NULLABLE"`)),
			statecheck.ExpectKnownOutputValue("csv", column("a", `"type":"INTEGER","mode":"NULLABLE"`)),
			statecheck.ExpectKnownOutputValue("later", column("a", `"type":"FLOAT","mode":"NULLABLE"`)),
			statecheck.ExpectKnownOutputValue("agrees", knownvalue.Bool(true)),
		},
	})
}

func TestInferFunction_InvalidArguments(t *testing.T) {
	expectCallErrors(t, map[string][]string{
		`infer("{}\n{\"a\": }")`:      {`"text" parameter`, "text:2"},
		`infer("")`:                   {"nothing to infer from"},
		`infer("{}", null)`:           {"must not be null"},
		`infer("{}", "json")`:         {"options are an object"},
		`infer("{}", { files = [] })`: {"there is no option files"},
		`infer("{}", {}, { overrides = { a = { typ = "x" } } })`: {"there is no option overrides.a.typ"},
		`infer("{}", { as_is_only = [] })`:                       {"as_is_only has the wrong type"},
		`infer("{}", { format = "parquet" })`:                    {"parquet is not text"},
		`infer("{}", { output = "tree" })`:                       {"use schema, shape"},
	})
}
