package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
)

func inferredBlock(name, arguments string, args ...any) string {
	return fmt.Sprintf("data \"bqschema_inferred\" %q {\n%s\n}\n", name, fmt.Sprintf(arguments, args...))
}

func expectInferredOutput(name, output string, expected knownvalue.Check) statecheck.StateCheck {
	return statecheck.ExpectKnownValue("data.bqschema_inferred."+name, tfjsonpath.New(output), expected)
}

func exactColumns(columns map[string]string) knownvalue.Check {
	checks := map[string]knownvalue.Check{}
	for path, summary := range columns {
		checks[path] = knownvalue.StringExact(summary)
	}
	return knownvalue.MapExact(checks)
}

func TestInferred_Outputs(t *testing.T) {
	t.Parallel()
	first, second := writeSample(t, "a.jsonl", `{"n": 1, "tags": ["x"]}`), writeSample(t, "b.jsonl", "{\"n\": 2}\n{\"n\": true}")
	runSteps(t, resource.TestStep{
		Config: requiredProviders + inferredBlock("plain", `files = [%s, %s]`, second, first),
		ConfigStateChecks: []statecheck.StateCheck{
			expectInferredOutput("plain", "schema",
				knownvalue.StringExact(`[{"name":"n","type":"STRING","mode":"NULLABLE"},{"name":"tags","type":"STRING","mode":"REPEATED"}]`)),
			expectInferredOutput("plain", "shape", knownvalue.StringRegexp(matchError(`{"version":1,`, `"name":"tags"`, `"seen":"values"`))),
			expectInferredOutput("plain", "columns", exactColumns(map[string]string{"n": "STRING", "tags": "REPEATED STRING"})),
			expectInferredOutput("plain", "findings", knownvalue.ListExact([]knownvalue.Check{knownvalue.ObjectExact(map[string]knownvalue.Check{
				"code": knownvalue.StringExact("mixed_types"), "path": knownvalue.StringExact("n"), "needs_action": knownvalue.Bool(false),
				"message": knownvalue.StringRegexp(matchError("a.jsonl:1", "b.jsonl:2", "on_conflict")),
				"file":    knownvalue.StringExact(second[1 : len(second)-1]), "line": knownvalue.Int64Exact(2),
			})})),
			expectInferredOutput("plain", "load_options", knownvalue.ObjectPartial(map[string]knownvalue.Check{
				"source_format": knownvalue.StringExact("NEWLINE_DELIMITED_JSON"), "encoding": knownvalue.Null(),
				"max_bad_records": knownvalue.Null(),
			})),
			expectInferredOutput("plain", "loads_as_is", knownvalue.Bool(true)),
			expectInferredOutput("plain", "record_count", knownvalue.Int64Exact(3)),
			expectInferredOutput("plain", "file_count", knownvalue.Int64Exact(2)),
		},
	})
}

func TestInferred_Arguments(t *testing.T) {
	t.Parallel()
	envelope := writeSample(t, "page.txt",
		"{\"rows\": [7, {\"wallTime\": \"2024-01-31 10:00:00\", \"caf\xe9\": 0.5, \"grid\": [[1]], \"n\": 1}]}")
	lines := writeSample(t, "a.jsonl", `{"a": 1, "day": "31.01.2024", "grid": [[1]], "point": [1.5, 2.5], "drop": 1, "cafe\u0301": 1}`)
	runSteps(t, resource.TestStep{
		Config: requiredProviders + inferredBlock("all", `
		  files           = [%s]
		  format          = "json"
		  record_path     = "rows"
		  encoding        = "ISO-8859-1"
		  time_zone       = "Europe/Paris"
		  decimal_type    = "NUMERIC"
		  column_names    = "snake_case"
		  nested_arrays   = "flatten"
		  on_conflict     = "fail"
		  max_bad_records = 3
		  base_schema     = jsonencode([{ name = "n", type = "FLOAT64" }])`, envelope) + inferredBlock("overridden", `
		  files         = [%s]
		  nested_arrays = "wrap"
		  as_is_only    = true
		  overrides = {
		    a      = { type = "NUMERIC", name = "b", mode = "REQUIRED", description = "B", policy_tags = ["pii"], format = null }
		    day    = { format = "DD.MM.YYYY" }
		    point  = { tuple = ["x", "y"], nested_arrays = "json" }
		    drop   = { exclude = true }
		    "café" = { name = "cafe" }
		    unused = null
		  }`, lines) + inferredBlock("typed", "files = [%s]\noverrides = var.overrides", lines) + `
		  variable "overrides" {
		    type    = map(object({ type = optional(string), tuple = optional(list(string)) }))
		    default = { a = { type = "FLOAT" }, point = { tuple = ["x", "y"] } }
		  }`,
		Check: resource.ComposeAggregateTestCheckFunc(
			resource.TestCheckResourceAttr("data.bqschema_inferred.typed", "columns.a", "FLOAT"),
			resource.TestCheckResourceAttr("data.bqschema_inferred.typed", "columns.point.y", "FLOAT"),
		),
		ConfigStateChecks: []statecheck.StateCheck{
			expectInferredOutput("all", "columns",
				exactColumns(map[string]string{"n": "FLOAT", "wall_time": "TIMESTAMP", "cafe": "NUMERIC", "grid": "REPEATED INTEGER"})),
			expectInferredOutput("all", "loads_as_is", knownvalue.Bool(false)),
			expectInferredOutput("all", "load_options", knownvalue.ObjectPartial(map[string]knownvalue.Check{
				"encoding": knownvalue.StringExact("ISO-8859-1"), "time_zone": knownvalue.StringExact("Europe/Paris"),
				"max_bad_records": knownvalue.Int64Exact(1),
			})),
			expectInferredOutput("overridden", "columns", exactColumns(map[string]string{
				"b": "REQUIRED NUMERIC", "day": "DATE", "grid": "JSON", "point": "RECORD", "point.x": "FLOAT", "point.y": "FLOAT",
				"cafe": "INTEGER",
			})),
			expectInferredOutput("overridden", "schema", knownvalue.StringRegexp(matchError(`"description":"B","policyTags":{"names":["pii"]}`))),
		},
	})
}

func TestInferred_DefersUnknownArguments(t *testing.T) {
	t.Parallel()
	sample := writeSample(t, "a.jsonl", `{"a": 1, "b": 0.5}`)
	var config strings.Builder
	fmt.Fprintf(&config, requiredProviders+`
	  resource "terraform_data" "later" { input = { file = %s, type = "NUMERIC", overrides = { a = { type = "STRING" } } } }
	  locals { later = terraform_data.later.output }
	`, sample)
	var unknown []plancheck.PlanCheck
	var known []statecheck.StateCheck
	for name, c := range map[string]struct{ arguments, a, b string }{
		"list":      {`files = split(",", local.later.file)`, "INTEGER", "FLOAT"},
		"element":   {`files = [local.later.file]`, "INTEGER", "FLOAT"},
		"choice":    {"files = [" + sample + "]\ndecimal_type = local.later.type", "INTEGER", "NUMERIC"},
		"overrides": {"files = [" + sample + "]\noverrides = local.later.overrides", "STRING", "FLOAT"},
		"setting":   {"files = [" + sample + "]\noverrides = { a = { type = local.later.type } }", "NUMERIC", "FLOAT"},
	} {
		config.WriteString(inferredBlock(name, "%s", c.arguments))
		unknown = append(unknown, plancheck.ExpectUnknownValue("data.bqschema_inferred."+name, tfjsonpath.New("shape")))
		known = append(known, expectInferredOutput(name, "columns", exactColumns(map[string]string{"a": c.a, "b": c.b})))
	}
	runSteps(t, resource.TestStep{Config: config.String(), ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: unknown},
		ConfigStateChecks: known})
}

func TestInferred_FailsAtPlan(t *testing.T) {
	t.Parallel()
	files := "files = [" + writeSample(t, "a.jsonl", "{\"email\": 1}\n{\"email\": \"x\"}") + "]\n"
	expectError := func(arguments string, phrases ...string) resource.TestStep {
		config := requiredProviders + `resource "terraform_data" "later" {}` + "\n" + inferredBlock("bad", "%s", arguments)
		return resource.TestStep{Config: config, PlanOnly: true, ExpectError: matchError(phrases...)}
	}
	runSteps(t,
		expectError(files+`overrides = { email = { description = "x", policy_tag = ["pii"] } }`, "Invalid override",
			`no setting "policy_tag"`, "policy_tags"),
		expectError("files = [terraform_data.later.id]\n"+`overrides = { email = { typ = "STRING" } }`, `no setting "typ"`),
		expectError(files+`overrides = { emial = { description = "x" } }`, `the nearest is "email"`),
		expectError(files+`on_conflict = "fail"`, "(INTEGER) at", "a.jsonl:1", "(STRING) at", "a.jsonl:2"),
		expectError(files+`base_schema = "{"`, "Invalid base schema"),
		expectError(`files = ["missing/*.json"]`, "Samples not found", "missing/*.json matches no file"),
	)
}
