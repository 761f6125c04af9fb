package provider

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
)

var partitionedEvents = map[string][]byte{
	"events/dt=2031-01-01/region=eu%2Fwest/part-0.jsonl":                  []byte(`{"id": 1, "score": NaN}`),
	"events/dt=2031-01-02/region=__HIVE_DEFAULT_PARTITION__/part-0.jsonl": []byte(`{"id": 2, "score": 0.5}`),
}

func TestHivePartitions_LoadIntoPartitionedTable(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	b.serveLake(partitionedEvents)
	runSteps(t, resource.TestStep{
		Config: b.formatConfig(`
			data "bqschema_inferred" "t" { files = ["gs://acme-lake/events"] }
			resource "bqschema_table" "t" {
			  dataset_id          = "$DATASET"
			  table_id            = "t"
			  shape               = data.bqschema_inferred.t.shape
			  time_partitioning   = { field = "dt" }
			  deletion_protection = false
			}
			resource "bqschema_load" "t" {
			  dataset_id = "$DATASET"
			  table_id   = bqschema_table.t.table_id
			  files      = data.bqschema_inferred.t.files
			}`),
		Check: asCheckFunc(func() {
			expectEqual(t, "id INTEGER, score FLOAT, dt DATE, region STRING", describeFields(b.getTable("t").Schema.Fields))
			expectEqual(t, []string{"1,true,2031-01-01,eu/west", "2,false,2031-01-02,none"},
				b.runQuery("SELECT id, IS_NAN(score), dt, IFNULL(region, 'none') FROM $DATASET.t ORDER BY id"))
		}),
	})
}

func TestHivePartitions_ExternalTableExample(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	b.serveLake(map[string][]byte{"events/dt=2031-01-01/region=eu/part-0.jsonl": []byte(`{"id": 1}`)})
	const table = `resource "google_bigquery_table" "events" {`
	runSteps(t, resource.TestStep{
		Config: strings.Replace(b.withGoogle(b.exampleConfig("hive-external-table")), table, table+"\n  deletion_protection = false", 1),
		Check: asCheckFunc(func() {
			external := b.getTable("events").ExternalDataConfiguration
			expectEqual(t, "CUSTOM", external.HivePartitioningOptions.Mode)
			expectEqual(t, "gs://acme-lake/events/{dt:DATE}/{region:STRING}", external.HivePartitioningOptions.SourceUriPrefix)
			expectEqual(t, "id INTEGER", describeFields(external.Schema.Fields))
		}),
	})
}
