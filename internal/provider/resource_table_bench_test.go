package provider

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// generateWideSample gives records of that many columns, and their schema.
func generateWideSample(table, columns, records int) (sample, schema string) {
	kinds := [][2]string{{"%d", "INTEGER"}, {`"text %d"`, "STRING"}, {"%d.5", "FLOAT"}, {`"2024-01-31T12:00:00.%06dZ"`, "TIMESTAMP"}}
	members, fields := make([]string, columns), make([]string, columns)
	var lines strings.Builder
	for record := range records {
		for i := range columns {
			name, kind := fmt.Sprintf("t%d_column_%d", table, i), kinds[(table+i)%len(kinds)]
			members[i] = fmt.Sprintf("%q: "+kind[0], name, record*i%100_000)
			fields[i] = fmt.Sprintf(`{"name": %q, "type": %q, "mode": "NULLABLE"}`, name, kind[1])
		}
		lines.WriteString("{" + strings.Join(members, ", ") + "}\n")
	}
	return lines.String(), "[" + strings.Join(fields, ", ") + "]"
}

const sampledTables = `
data "bqschema_inferred" "t" {
  for_each = fileset(".", "*.jsonl")
  files    = [each.key]
}
locals {
  shapes = { for name, inferred in data.bqschema_inferred.t : name => inferred.shape }
}
resource "bqschema_table" "t" {
  for_each   = local.shapes
  dataset_id = "$DATASET"
  table_id   = trimsuffix(each.key, ".jsonl")
  shape      = each.value
}`

const declaredTables = `
resource "bqschema_table" "t" {
  for_each   = fileset(".", "*.json")
  dataset_id = "$DATASET"
  table_id   = trimsuffix(each.key, ".json")
  schema     = file(each.key)
}`

// BenchmarkTablePlanWidth shows whether a plan's time per column stays constant up to BigQuery's limit.
func BenchmarkTablePlanWidth(b *testing.B) {
	cliConfig := buildProvider(b)
	for _, table := range []struct {
		from, config string
		columns      int
	}{
		{"samples", sampledTables, 1_000}, {"samples", sampledTables, 10_000},
		{"schema", declaredTables, 1_000}, {"schema", declaredTables, 10_000},
	} {
		w, columns := newWorkspace(b, cliConfig), table.columns
		w.writeFile("main.tf", w.b.formatConfig("%s", table.config))
		plan := func(name string, columnCount int) {
			sample, schema := generateWideSample(0, columnCount, 10)
			w.writeFile("t.jsonl", sample)
			w.writeFile("t.json", schema)
			b.Run(fmt.Sprintf("%s/%s/%d", table.from, name, columns), func(b *testing.B) {
				var cpu time.Duration
				for b.Loop() {
					cpu += w.runTerraform("plan").cpu
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*columns), "µs/column")
				b.ReportMetric(float64(cpu.Microseconds())/float64(b.N*columns), "cpu-µs/column")
			})
		}
		plan("new", columns-1)
		w.runTerraform("apply", "-auto-approve")
		plan("unchanged", columns-1)
		plan("one_more", columns)
	}
}

// BenchmarkTablePlanBesideGoogle plans 200 tables of 200 columns in turn from
// samples here, and from ready-made schemas with hashicorp/google.
func BenchmarkTablePlanBesideGoogle(b *testing.B) {
	const tables, columns, records = 200, 200, 20
	cliConfig := buildProvider(b)
	bqschema, google := newWorkspace(b, cliConfig), newWorkspace(b, cliConfig)
	googleTables := strings.Replace(declaredTables, "bqschema_table", "google_bigquery_table", 1)
	bqschema.writeFile("main.tf", bqschema.b.formatConfig(sampledTables))
	google.writeFile("main.tf", google.b.withGoogle("terraform {\n  required_providers {\n  }\n}")+google.b.expand(googleTables))
	for i := range tables {
		sample, schema := generateWideSample(i, columns, records)
		bqschema.writeFile(fmt.Sprint("t", i, ".jsonl"), sample)
		google.writeFile(fmt.Sprint("t", i, ".json"), schema)
	}
	compare := func(name, summary string) {
		b.Run(name, func(b *testing.B) {
			var bqschemaRun, googleRun terraformRun
			plan := func(w workspace, total *terraformRun) {
				run := w.runTerraform("plan")
				if !strings.Contains(run.output, summary) {
					b.Fatalf("the plan does not contain %q", summary)
				}
				total.wall, total.cpu = total.wall+run.wall, total.cpu+run.cpu
			}
			for b.Loop() {
				plan(bqschema, &bqschemaRun)
				plan(google, &googleRun)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(bqschemaRun.wall.Seconds()/float64(b.N), "bqschema-s")
			b.ReportMetric(googleRun.wall.Seconds()/float64(b.N), "google-s")
			b.ReportMetric(bqschemaRun.wall.Seconds()/googleRun.wall.Seconds(), "ratio")
			b.ReportMetric(bqschemaRun.cpu.Seconds()/googleRun.cpu.Seconds(), "cpu-ratio")
		})
	}
	compare("new", fmt.Sprint(tables, " to add"))
	bqschema.runTerraform("apply", "-auto-approve")
	google.runTerraform("apply", "-auto-approve")
	compare("unchanged", "No changes.")
}
