package provider

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
)

func TestQuickStartExample(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	runSteps(t, resource.TestStep{
		Config: withoutProtection(b.exampleConfig("quickstart")),
		Check: resource.ComposeAggregateTestCheckFunc(
			resource.TestCheckResourceAttr("bqschema_table.events", "columns.order.total", "NUMERIC"),
			resource.TestCheckResourceAttr("bqschema_table.events", "columns.visits_by_day", "JSON"),
			asCheckFunc(func() {
				b.loadJSONLines("events", readExampleFile(b, "quickstart/samples/events.jsonl"))
				expectEqual(t, []string{"5,72.5"}, b.runQuery("SELECT COUNT(*), SUM(`order`.total) FROM `$PROJECT`.$DATASET.events"))
			}),
		),
	})
}

func TestInferredExample(t *testing.T) {
	t.Parallel()
	runSteps(t, resource.TestStep{
		Config: requiredProviders + readExampleBlocks(t, "data-sources/bqschema_inferred", ""),
		ConfigStateChecks: []statecheck.StateCheck{
			statecheck.ExpectKnownOutputValue("loads_as_is", knownvalue.Bool(false)),
			statecheck.ExpectKnownOutputValue("columns", exactColumns(map[string]string{
				"id": "REQUIRED INTEGER", "placed": "DATE", "shipped_at": "TIMESTAMP", "delivery": "RECORD", "delivery.price": "NUMERIC(12, 2)",
				"items": "REPEATED RECORD", "items.sku": "STRING", "items.price": "NUMERIC(12, 2)",
			})),
		},
	})
}

func checkSampleDirectoryExample(t *testing.T, w workspace) {
	w.writeFile("main.tf", w.b.exampleConfig("directory-of-samples"))
	w.runTerraform("apply", "-auto-approve")
	w.runTerraform("plan", "-detailed-exitcode")
	expectEqual(t, "id INTEGER, name STRING, joined DATE", describeFields(w.b.getTable("customers").Schema.Fields))
	expectEqual(t, "id INTEGER, customer_id INTEGER, total NUMERIC, coupon STRING", describeFields(w.b.getTable("orders").Schema.Fields))
}

func TestInferred_GoogleTableExampleKeepsColumns(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	// Without the protection, only base_schema prevents a sample from replacing the table.
	const table = `resource "google_bigquery_table" "events" {`
	example := strings.Replace(b.withGoogle(b.exampleConfig("google-bigquery-table")), table, table+"\n  deletion_protection = false", 1)
	withSample := func(record string) string {
		name := filepath.Join(t.TempDir(), "later.jsonl")
		b.must(os.WriteFile(name, []byte(record), 0o600))
		return regexp.MustCompile(`files = .*`).ReplaceAllLiteralString(example, `files = ["`+filepath.ToSlash(name)+`"]`)
	}
	later := withSample(`{"amount": 3, "user": {"age": 36}, "ID": 2, "source": "web"}`)
	runSteps(t,
		resource.TestStep{Config: example,
			Check: asCheckFunc(func() { b.loadJSONLines("events", readExampleFile(b, "google-bigquery-table/samples/events.jsonl")) })},
		resource.TestStep{Config: withSample(`{"id": 0.5}`),
			ExpectError: matchError(`later.jsonl:1: column "id"`, "it is INTEGER in the base schema")},
		resource.TestStep{
			Config: later,
			ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
				plancheck.ExpectResourceAction("google_bigquery_table.events", plancheck.ResourceActionUpdate),
			}},
			Check: asCheckFunc(func() {
				expectEqual(t, "id INTEGER, at TIMESTAMP, amount FLOAT, user RECORD<name STRING, age INTEGER>, coupon STRING, source STRING",
					describeFields(b.getTable("events").Schema.Fields))
				expectEqual(t, []string{"Ada,SPRING"}, b.runQuery("SELECT user.name, coupon FROM $DATASET.events"))
			}),
		},
		resource.TestStep{Config: example, PlanOnly: true},
	)
}
