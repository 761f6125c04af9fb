package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	bigquery "google.golang.org/api/bigquery/v2"
)

func TestAssumption_ShardsReadStreamedRowsWithEveryKeyType(t *testing.T) {
	t.Parallel()
	const rowCount = 3
	keys := []struct{ field, value string }{
		{`"type": "BOOL"`, "true"}, {`"type": "FLOAT64"`, "0.5"}, {`"type": "NUMERIC"`, "1.5"}, {`"type": "BIGNUMERIC"`, "1.5"},
		{`"type": "STRING"`, "a"}, {`"type": "BYTES"`, "YQ=="}, {`"type": "DATE"`, "2024-01-31"}, {`"type": "TIME"`, "12:00:00"},
		{`"type": "DATETIME"`, "2024-01-31 12:00:00"}, {`"type": "TIMESTAMP"`, "2024-01-31 12:00:00"}, {`"type": "JSON"`, "[1]"},
		{`"type": "GEOGRAPHY"`, "POINT(1 2)"}, {`"type": "INTERVAL"`, "1-2 3 4:5:6"},
	}
	fields := []string{`{"name": "list", "type": "INT64", "mode": "REPEATED"}`}
	record := map[string]bigquery.JsonValue{"list": []int{1}}
	// The sandbox's ZetaSQL does not implement TO_JSON_STRING for RANGE.
	if realProject() != "" {
		fields = append(fields, `{"name": "days", "type": "RANGE", "rangeElementType": {"type": "DATE"}}`)
		record["days"] = map[string]string{"start": "2024-01-01", "end": "2024-02-01"}
	}
	for i, key := range keys {
		fields = append(fields, fmt.Sprintf(`{"name": "k%d", %s}`, i, key.field))
		record[fmt.Sprint("k", i)] = key.value
	}
	b := newBackend(t)
	// A RECORD key makes TO_JSON_STRING encode every type in one read.
	b.createTable("streamed", `{"schema": {"fields": [{"name": "id", "type": "INT64"},
	  {"name": "key", "type": "RECORD", "fields": [`+strings.Join(fields, ",")+`]}]}}`)
	var insert bigquery.TableDataInsertAllRequest
	for id := 1; id <= rowCount; id++ {
		insert.Rows = append(insert.Rows, &bigquery.TableDataInsertAllRequestRows{Json: map[string]bigquery.JsonValue{"id": id, "key": record}})
	}
	response, err := b.api.Tabledata.InsertAll(b.project, b.dataset, "streamed", &insert).Do()
	b.must(err)
	if len(response.InsertErrors) > 0 {
		t.Fatalf("streaming failed: %+v", response.InsertErrors[0].Errors[0])
	}
	runSteps(t, resource.TestStep{
		Config:            b.rowsConfig("streamed", "columns = [\"id\"]\nsplit_by = \"key\"\nshards = 2"),
		ConfigStateChecks: expectIDSequence(rowCount),
	})
}

func TestAssumption_TableSampleIsRejectedBeforeItReadsRows(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createNumberedTable(3)
	policy := &bigquery.RowAccessPolicy{
		RowAccessPolicyReference: &bigquery.RowAccessPolicyReference{
			ProjectId: b.project, DatasetId: b.dataset, TableId: "numbered", PolicyId: "p",
		},
		FilterPredicate: "id < 3",
		Grantees:        []string{"allAuthenticatedUsers"},
	}
	_, err := b.api.RowAccessPolicies.Insert(b.project, b.dataset, "numbered", policy).Do()
	b.must(err)
	runSteps(t, resource.TestStep{Config: b.rowsConfig("numbered", "sample_percent = 99.9999999"), ConfigStateChecks: expectIDSequence(2)})
}

func TestAssumption_ReadSessionMatchesREST(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createTable("typed", `{"schema": {"fields": [{"name": "id", "type": "INT64"}, {"name": "unit price", "type": "NUMERIC", "precision": "6",
	  "scale": "2"}, {"name": "big", "type": "BIGNUMERIC"}, {"name": "ratio", "type": "FLOAT64"}, {"name": "bytes", "type": "BYTES"},
	  {"name": "day", "type": "DATE"}, {"name": "clock", "type": "TIME"}, {"name": "local", "type": "DATETIME"},
	  {"name": "instant", "type": "TIMESTAMP"}, {"name": "document", "type": "JSON"}, {"name": "point", "type": "GEOGRAPHY"},
	  {"name": "items", "type": "RECORD", "mode": "REPEATED", "fields": [{"name": "flag", "type": "BOOL"}]}]}}`)
	b.loadJSONLines("typed", `{"id": 1, "unit price": "12.50", "big": "1.25", "ratio": 1e20, "bytes": "YQ==", "day": "1969-12-31", `+
		`"clock": "01:02:03.5", "local": "2024-01-31 01:02:03.25", "instant": "2024-01-31 01:02:03.125", "document": {"a": [1]}, `+
		`"point": "POINT(1 2)", "items": [{"flag": true}]}`+"\n"+`{"id": 2}`+"\n"+`{"id": 3}`)
	runSteps(t, resource.TestStep{
		Config: b.formatConfig(`
data "bqschema_rows" "session" {
  dataset_id = "$DATASET"
  table_id   = "typed"
  where      = "id < 3"
}
data "bqschema_rows" "rest" {
  dataset_id = "$DATASET"
  table_id   = "typed"
  where      = "id < 3 ORDER BY id"
}
output "equal"     { value = nonsensitive(data.bqschema_rows.session.rows == data.bqschema_rows.rest.rows) }
output "row_count" { value = data.bqschema_rows.session.row_count }
`),
		Check: resource.ComposeTestCheckFunc(resource.TestCheckOutput("equal", "true"), resource.TestCheckOutput("row_count", "2")),
	})
	if b.server != nil && b.server.Count("storage.readRows") == 0 {
		t.Error("no rows were read through a session")
	}
}
