package provider

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
)

func TestContractExample(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	runSteps(t, resource.TestStep{
		Config: withoutProtection(b.exampleConfig("contract")),
		Check: asCheckFunc(func() {
			fields := b.getTable("invoices").Schema.Fields
			expectEqual(t, "id INTEGER, issued_on DATE, paid_at TIMESTAMP, total NUMERIC, "+
				"billing_address RECORD<city STRING, postal_code STRING>, labels JSON", describeFields(fields))
			expectEqual(t, "Where the invoice is sent", fields[4].Description)
			expectEqual(t, []string{"2,169.95"}, b.runQuery("SELECT COUNT(*), SUM(total) FROM `$PROJECT`.$DATASET.invoices"))
		}),
	})
}

func TestContract_EditChangesTableAndNoLoad(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	files, imports := t.TempDir(), t.TempDir()
	writeContract := func(fields string) {
		text := `syntax = "proto3"; import "money.proto"; message Other {} message Order { int64 id = 1; Money total = 2; ` + fields + "}"
		b.must(os.WriteFile(filepath.Join(files, "order.proto"), []byte(text), 0o600))
	}
	writeContract("")
	b.must(os.WriteFile(filepath.Join(imports, "money.proto"), []byte(`syntax = "proto3"; message Money { uint64 cents = 1; }`), 0o600))
	b.must(os.WriteFile(filepath.Join(files, "orders.jsonl"), []byte(`{"id": "7", "total": {"cents": "18446744073709551615"}}`), 0o600))
	config := b.formatConfig(`
		data "bqschema_inferred" "orders" {
		  files        = [%q]
		  root_type    = "Order"
		  import_paths = [%q]
		}
		resource "bqschema_table" "orders" {
		  dataset_id          = "$DATASET"
		  table_id            = "orders"
		  shape               = data.bqschema_inferred.orders.shape
		  deletion_protection = false
		}
		resource "bqschema_load" "orders" {
		  dataset_id        = "$DATASET"
		  table_id          = bqschema_table.orders.table_id
		  write_disposition = "WRITE_APPEND"
		  files             = data.bqschema_inferred.orders.files
		  reading_options   = data.bqschema_inferred.orders.reading_options
		}`, filepath.ToSlash(files), filepath.ToSlash(imports))
	runSteps(t,
		resource.TestStep{Config: config, Check: resource.TestCheckResourceAttr("bqschema_load.orders", "file_count", "1")},
		resource.TestStep{
			PreConfig: func() { writeContract("bool is_paid = 3;") },
			Config:    config,
			ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
				plancheck.ExpectResourceAction("bqschema_load.orders", plancheck.ResourceActionNoop),
			}},
			Check: asCheckFunc(func() {
				expectEqual(t, []string{"7,18446744073709551615,true"}, b.runQuery("SELECT id, total.cents, isPaid IS NULL FROM $DATASET.orders"))
			}),
		},
	)
}

func TestContract_FunctionAndYAMLSchema(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	imported := writeSample(t, "user.json", `{"properties": {"id": {"type": "string"}}}`)
	runSteps(t,
		resource.TestStep{
			Config:      b.formatConfig(`output "o" { value = provider::bqschema::infer(jsonencode({ "$ref" = %s })) }`, imported),
			ExpectError: matchError("a function reads no file"),
		},
		resource.TestStep{
			Config: b.formatConfig(`
				resource "bqschema_table" "yaml" {
				  dataset_id          = "$DATASET"
				  table_id            = "yaml"
				  schema              = yamlencode({ fields = [{ name = "id", type = "INT64" }] })
				  deletion_protection = false
				}
				output "schema" {
				  value = provider::bqschema::infer("message A {} message B { optional uint64 n = 1; }", {
				    root_type   = "B"
				    base_schema = "- {name: id, type: DATE}"
				  })
				}`),
			Check: resource.ComposeAggregateTestCheckFunc(
				resource.TestCheckResourceAttr("bqschema_table.yaml", "columns.id", "INTEGER"),
				resource.TestCheckOutput("schema", `[{"name":"id","type":"DATE","mode":"NULLABLE"},{"name":"n","type":"NUMERIC","mode":"NULLABLE"}]`),
			),
		},
	)
}
