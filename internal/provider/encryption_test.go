package provider

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

func TestProvider_QueryResultsUseCustomerManagedKey(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	b.server.Configure(func(s *sandbox.Settings) { s.RequireResultKey = true })
	buildConfig := func(columnType string) string {
		return b.formatConfig(`resource "bqschema_table" "t" {
		  dataset_id          = "$DATASET"
		  table_id            = "t"
		  schema              = jsonencode([{ name = "id", type = %q }])
		  deletion_protection = false
		  encryption_configuration = { kms_key_name = "projects/p/locations/us/keyRings/r/cryptoKeys/k" }
		}
		data "bqschema_rows" "test" {
		  dataset_id = "$DATASET"
		  table_id   = "t"
		  depends_on = [bqschema_table.t]
		}`, columnType)
	}
	runSteps(t,
		resource.TestStep{Config: buildConfig("INT64"), ConfigStateChecks: expectIDSequence(0)},
		// The change to FLOAT64 runs a check query and a DDL statement; only the query may have a key.
		resource.TestStep{
			PreConfig: func() { b.loadJSONLines("t", `{"id": 1}`) },
			Config:    buildConfig("FLOAT64"),
			Check:     resource.TestCheckResourceAttr(rowsAddress, "result_columns.0.type", "FLOAT64"),
		},
	)
}
