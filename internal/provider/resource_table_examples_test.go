package provider

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/tfversion"
)

func TestTable_Example(t *testing.T) {
	t.Parallel()
	for file, versions := range map[string][]tfversion.TerraformVersionCheck{
		"import-by-string-id.tf": nil,
		"import-by-identity.tf":  {tfversion.SkipBelow(tfversion.Version1_12_0)},
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			b := newBackend(t)
			b.createTable("customers", `{"schema": {"fields": [{"name": "id", "type": "INT64", "mode": "REQUIRED"}]}}`)
			imported := strings.NewReplacer("acme-data", b.project, "raw", b.dataset).Replace(readExampleFile(b, "resources/bqschema_table/"+file))
			runCase(t, resource.TestCase{TerraformVersionChecks: versions, Steps: []resource.TestStep{{
				Config: withoutProtection(b.exampleConfig("resources/bqschema_table")) + imported,
				Check: asCheckFunc(func() {
					b.loadJSONLines("orders", readExampleFile(b, "resources/bqschema_table/samples/orders.jsonl"))
					expectEqual(t, []string{"2"}, b.runQuery("SELECT COUNT(*) FROM `$PROJECT`.$DATASET.orders"))
					expectEqual(t, "id REQUIRED INTEGER, email STRING", describeFields(b.getTable("customers").Schema.Fields))
				}),
			}}})
		})
	}
}

func TestTable_MoveFromGoogle(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	b.dataset = "shop"
	after := b.withGoogle(b.exampleConfig("move-from-google/after"))
	runSteps(t,
		resource.TestStep{
			Config: b.withGoogle(b.exampleConfig("move-from-google/before")),
			Check:  asCheckFunc(func() { b.loadJSONLines("orders", readExampleFile(b, "move-from-google/after/orders.jsonl")) }),
		},
		resource.TestStep{
			PreConfig: b.server.ClearRequests,
			Config:    after,
			ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
				plancheck.ExpectResourceAction("bqschema_table.orders", plancheck.ResourceActionNoop), plancheck.ExpectEmptyPlan(),
			}},
			Check: resource.ComposeTestCheckFunc(
				resource.TestCheckResourceAttr("bqschema_table.orders", "deletion_protection", "true"),
				resource.TestCheckResourceAttr("bqschema_table.orders", "columns.coupon", "STRING"),
				resource.TestCheckResourceAttr("bqschema_table.orders", "labels.%", "1"),
				asCheckFunc(func() {
					expectEqual(t, 0, b.server.Count("tables.insert", "tables.patch", "tables.update", "tables.delete", "jobs.insert"))
					expectEqual(t, []string{"2"}, b.runQuery("SELECT COUNT(*) FROM shop.orders"))
				}),
			),
		},
		resource.TestStep{Config: withoutProtection(after)},
	)
}

func TestTable_MoveRejectsView(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	view := b.withGoogle(b.formatConfig(`
		resource "google_bigquery_table" "t" {
		  dataset_id          = "$DATASET"
		  table_id            = "t"
		  deletion_protection = false
		  view {
		    query          = "SELECT 1 AS id"
		    use_legacy_sql = false
		  }
		}`))
	moved := b.withGoogle(declaredTableConfig(b, `{ name = "id", type = "INT64" }`)) +
		"moved {\n from = google_bigquery_table.t\n to = bqschema_table.t\n}"
	runSteps(t, resource.TestStep{Config: view}, planErrorStep(moved, "test-project.d.t is a view"), emptyPlanStep(view))
}
