package rows_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

const readerStep = `{"stepType": "bigquery", "name": "Reader", "category": "reader", "parameter": {
  "datasource": "warehouse", "dataSet": "shop", "table": "orders", "column": ["id", "total"],
  "where": "url = 'http://x'", "partition": ["$bizdate"], "splitPk": "id"}}`

func TestParseJob_Variants(t *testing.T) {
	expected := rows.Request{
		ID: table.ID{Dataset: "shop", Table: "orders"}, Columns: []string{"id", "total"},
		Where: "url = 'http://x'", Partitions: []string{"$bizdate"}, SplitBy: "id",
	}
	editStep := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(readerStep) }
	for name, text := range map[string]string{
		"one step":      readerStep,
		"dataset":       editStep("dataSet", "dataset"),
		"comments":      editStep(`"id"}}`, `"id", /* key */ }} // end`),
		"one partition": editStep(`["$bizdate"]`, `"$bizdate"`),
		"blank entries": editStep(`["$bizdate"]`, `["", "$bizdate"]`),
		"with a writer": `{"type": "job", "version": "2.0", "steps": [
		  {"stepType": "bigquery", "category": "writer", "parameter": {"column": [{}]}}, ` + readerStep + `]}`,
	} {
		got, unused, err := rows.ParseJob([]byte(text), rows.Request{})
		if diff := cmp.Diff(expected, got); diff != "" || err != nil || len(unused) > 0 {
			t.Errorf("%s: unused %q, error %v, request (-expected +got):\n%s", name, unused, err, diff)
		}
	}
}

func TestParseJob_DefaultShardCount(t *testing.T) {
	job := []byte(`{"steps": [` + readerStep + `], "setting": {"speed": {"concurrent": "3"}}}`)
	for flagValue, expected := range map[int]int{0: 3, 5: 5} {
		if got, _, err := rows.ParseJob(job, rows.Request{ShardCount: flagValue}); err != nil || got.ShardCount != expected {
			t.Errorf("--shards %d: got %d, %v; expected %d", flagValue, got.ShardCount, err, expected)
		}
	}
}

func TestParseJob_Errors(t *testing.T) {
	editStep := func(from, to string) string { return strings.Replace(readerStep, from, to, 1) }
	for text, expected := range map[string]string{
		`{"stepType": "bigquery"}`:                          `is missing "column", "dataSet", "datasource", "table"`,
		editStep(`["id", "total"]`, `[]`):                   `is missing "column"`,
		editStep(`"bigquery"`, `"mysql"`):                   "found 0",
		editStep(`"reader"`, `"writer"`):                    "found 0",
		`{"steps":[` + readerStep + "," + readerStep + `]}`: "found 2",
		editStep(`"orders",`, `"orders"`):                   "line 2 is not valid JSON",
		editStep(`"orders"`, `7`):                           "/parameter/table has the wrong type",
		editStep(`"total"`, `7`):                            "/parameter/column",
		editStep(`"shop",`, `"shop", "dataset": "other",`):  "/parameter/dataset is a duplicate key",
		`[]`: "expected a JSON object",
		``:   "line 1 is not valid JSON",
	} {
		if _, _, err := rows.ParseJob([]byte(text), rows.Request{}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", text, err, expected)
		}
	}
}

func FuzzJob(f *testing.F) {
	f.Add([]byte(readerStep))
	f.Fuzz(func(t *testing.T, text []byte) {
		request, _, err := rows.ParseJob(text, rows.Request{})
		if err == nil && (request.Dataset == "" || request.Table == "" || len(request.Columns) == 0) {
			t.Fatalf("accepted an incomplete step: %+v", request)
		}
	})
}

func TestSetTable_Formats(t *testing.T) {
	for path, expected := range map[string]string{
		"d.t":                     "|d|t",
		"`p-1.d.t 2`":             "p-1|d|t 2",
		"p:d.t$20231107":          "p|d|t$20231107",
		"example.com:p.d.t":       "example.com:p|d|t",
		"`example.com:p`:`d`.`t`": "example.com:p|d|t",
	} {
		var r rows.Request
		if err := r.SetTable(path); err != nil || r.Project+"|"+r.Dataset+"|"+r.Table != expected {
			t.Errorf("%s: got %+v, %v; expected %s", path, r, err, expected)
		}
	}
	if err := new(rows.Request).SetTable("orders"); err == nil {
		t.Error("a table without its dataset was accepted")
	}
}
