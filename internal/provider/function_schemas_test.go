package provider

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
)

// buildOutputConfig is a configuration whose output "result" is the expression.
func buildOutputConfig(expression string) string {
	return requiredProviders + fmt.Sprintf("output \"result\" {\n  value = %s\n}\n", expression)
}

func expectStringList(texts ...string) knownvalue.Check {
	checks := make([]knownvalue.Check, len(texts))
	for i, text := range texts {
		checks[i] = knownvalue.StringExact(text)
	}
	return knownvalue.ListExact(checks)
}

// expectCallErrors plans each call and expects an error that contains its phrases.
func expectCallErrors(t *testing.T, calls map[string][]string) {
	t.Helper()
	var steps []resource.TestStep
	for call, phrases := range calls {
		steps = append(steps, resource.TestStep{
			Config: buildOutputConfig("provider::bqschema::" + call), PlanOnly: true, ExpectError: matchError(phrases...),
		})
	}
	runSteps(t, steps...)
}

func TestSchemaFunctions_Examples(t *testing.T) {
	example := func(name string) string { return readExampleBlocks(t, "functions/"+name, "") }
	runSteps(t, resource.TestStep{
		Config: requiredProviders + example("diff_schemas") + example("merge_schemas") + example("to_ddl"),
		ConfigStateChecks: []statecheck.StateCheck{
			statecheck.ExpectKnownOutputValue("changes",
				expectStringList("ddl: total: INTEGER -> NUMERIC", "in_place: tags: added as REPEATED STRING")),
			statecheck.ExpectKnownOutputValue("columns",
				expectStringList("id REQUIRED NUMERIC", "url NULLABLE STRING", "screen NULLABLE STRING")),
			statecheck.ExpectKnownOutputValue("ddl", knownvalue.StringExact("CREATE TABLE `shop.orders` (\n"+
				"  `id` INT64 NOT NULL,\n"+
				"  `unit price` NUMERIC(10, 2) OPTIONS (description = \"In euros\"),\n"+
				"  `items` ARRAY<STRUCT<`sku` STRING>>\n);\n")),
		},
	})
}

func TestSchemaFunctions_Results(t *testing.T) {
	runSteps(t, resource.TestStep{
		Config: requiredProviders + `
locals {
  one = jsonencode([{ name = "a", type = "INTEGER" }])
  alias = jsonencode([{ name = "A", type = "int64", mode = "nullable" }])
  two = jsonencode([{ name = "a", type = "INTEGER", description = "new" }, { name = "b", type = "DATE", mode = "REQUIRED" }])
}
resource "terraform_data" "later" { input = local.two }

output "changes"   { value = provider::bqschema::diff_schemas(local.one, terraform_data.later.output) }
output "equivalent" { value = provider::bqschema::diff_schemas(local.one, local.alias) }
output "merged"    { value = provider::bqschema::merge_schemas([local.one, terraform_data.later.output]) }
output "nothing"   { value = provider::bqschema::merge_schemas([]) }
output "quoted"    { value = provider::bqschema::to_ddl("` + "`example.com:p`.d.t" + `", local.one) }
`,
		ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
			plancheck.ExpectUnknownOutputValue("changes"),
			plancheck.ExpectUnknownOutputValue("merged"),
			plancheck.ExpectKnownOutputValue("equivalent", knownvalue.ListSizeExact(0)),
		}},
		ConfigStateChecks: []statecheck.StateCheck{
			statecheck.ExpectKnownOutputValue("changes", knownvalue.ListExact([]knownvalue.Check{
				knownvalue.ObjectPartial(map[string]knownvalue.Check{
					"kind": knownvalue.StringExact("property"), "property": knownvalue.StringExact("description"),
				}),
				knownvalue.ObjectExact(map[string]knownvalue.Check{
					"path": knownvalue.StringExact("b"), "kind": knownvalue.StringExact("added"), "impact": knownvalue.StringExact("breaking"),
					"from": knownvalue.Null(), "to": knownvalue.StringExact("REQUIRED DATE"), "property": knownvalue.Null(),
					"message":  knownvalue.StringExact("b: added as REQUIRED DATE"),
					"requires": expectStringList("allow_rewrite", "rewrite_expressions"),
				}),
			})),
			statecheck.ExpectKnownOutputValue("merged", knownvalue.StringExact(
				`[{"name":"a","type":"INTEGER","mode":"NULLABLE","description":"new"},{"name":"b","type":"DATE","mode":"NULLABLE"}]`)),
			statecheck.ExpectKnownOutputValue("nothing", knownvalue.StringExact("[]")),
			statecheck.ExpectKnownOutputValue("quoted", knownvalue.StringExact("CREATE TABLE `example.com:p.d.t` (\n  `a` INT64\n);\n")),
		},
	})
}

func TestSchemaFunctions_RejectInvalidArguments(t *testing.T) {
	expectCallErrors(t, map[string][]string{
		`diff_schemas("[]", "[{")`:    {`"to" parameter`, "not valid JSON at byte"},
		`diff_schemas(null, "[]")`:    {`"from" parameter`, "must not be null"},
		`merge_schemas(["[]", null])`: {"element 1 is null"},
		`merge_schemas(["[]", jsonencode([{ name = "a.b", type = "STRING" }])])`: {"element 1", `column "a.b"`, "cannot contain"},
		`to_ddl("d.", jsonencode([{ name = "a", type = "STRING" }]))`:            {`"table" parameter`, "a part of the name is empty"},
		`to_ddl("d.t", "[]")`: {`"schema" parameter`, "no columns"},
	})
}
