package provider

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
	bigquery "google.golang.org/api/bigquery/v2"
)

const (
	tableAddress = "bqschema_table.t"
	// unprotected lets a test clean up.
	unprotected = "deletion_protection = false"
)

// sampledTableConfig configures table t from JSON Lines, with further arguments.
func sampledTableConfig(t *testing.T, b *backend, samples string, arguments ...string) string {
	t.Helper()
	return b.formatConfig(`
		data "bqschema_inferred" "t" { files = [%s] }
		resource "bqschema_table" "t" {
		  dataset_id = "$DATASET"
		  table_id   = "t"
		  shape      = data.bqschema_inferred.t.shape
		  %s
		}`, writeSample(t, "samples.jsonl", samples), strings.Join(arguments, "\n"))
}

// declaredTableConfig configures table t from columns in HCL, with further arguments.
func declaredTableConfig(b *backend, columns string, arguments ...string) string {
	return b.formatConfig(`
		resource "bqschema_table" "t" {
		  dataset_id = "$DATASET"
		  table_id   = "t"
		  schema     = jsonencode([%s])
		  %s
		}`, columns, strings.Join(arguments, "\n"))
}

// createWithRowsStep is a first step, after which table t contains the rows.
func createWithRowsStep(b *backend, config, rows string) resource.TestStep {
	return resource.TestStep{Config: config, Check: asCheckFunc(func() { b.loadJSONLines("t", rows) })}
}

// expectUpdateInPlace expects an update, and these entries of `columns` in its plan.
func expectUpdateInPlace(columns map[string]string) resource.ConfigPlanChecks {
	checks := []plancheck.PlanCheck{plancheck.ExpectResourceAction(tableAddress, plancheck.ResourceActionUpdate)}
	for path, summary := range columns {
		checks = append(checks, plancheck.ExpectKnownValue(tableAddress, tfjsonpath.New("columns").AtMapKey(path),
			knownvalue.StringExact(summary)))
	}
	return resource.ConfigPlanChecks{PreApply: checks}
}

func emptyPlanStep(config string) resource.TestStep {
	return resource.TestStep{Config: config, PlanOnly: true}
}

func planErrorStep(config string, phrases ...string) resource.TestStep {
	return resource.TestStep{Config: config, PlanOnly: true, ExpectError: matchError(phrases...)}
}

// describeFields writes live columns as "a INTEGER, s RECORD<b REPEATED STRING>".
func describeFields(fields []*bigquery.TableFieldSchema) string {
	var texts []string
	for _, field := range fields {
		text := field.Name + " " + strings.TrimPrefix(strings.TrimSpace(field.Mode+" "+field.Type), "NULLABLE ")
		if len(field.Fields) > 0 {
			text += "<" + describeFields(field.Fields) + ">"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ", ")
}

// checkTableContents checks the live columns of table t, and counts its rows.
func checkTableContents(b *backend, columns string, rows int) resource.TestCheckFunc {
	return asCheckFunc(func() {
		table := b.getTable("t")
		expectEqual(b.t, columns, describeFields(table.Schema.Fields))
		if table.RequirePartitionFilter {
			expectEqual(b.t, strconv.Itoa(rows), fmt.Sprint(table.NumRows))
		} else {
			expectEqual(b.t, []string{strconv.Itoa(rows)}, b.runQuery("SELECT COUNT(*) FROM `$PROJECT`.$DATASET.t"))
		}
	})
}

// checkQueryResult checks the values of a select list over table t, in any order.
func checkQueryResult(b *backend, selectList string, rows ...string) resource.TestCheckFunc {
	return asCheckFunc(func() {
		expectEqual(b.t, rows, slices.Sorted(slices.Values(b.runQuery("SELECT "+selectList+" FROM `$PROJECT`.$DATASET.t"))))
	})
}

func TestTable_AddsSampledColumns(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	first := `{"id": 1, "user": {"name": "Ada"}, "items": [{"sku": "a"}]}`
	grown := `{"note": "new", "id": 2, "user": {"home": {"city": "Oslo"}}, "items": [{"qty": 2}]}`
	all := "id INTEGER, user RECORD<name STRING, home RECORD<city STRING>>, items REPEATED RECORD<sku STRING, qty INTEGER>, note STRING"
	runSteps(t,
		createWithRowsStep(b, sampledTableConfig(t, b, first, unprotected), first),
		resource.TestStep{
			Config: sampledTableConfig(t, b, grown, unprotected),
			ConfigPlanChecks: expectUpdateInPlace(map[string]string{"note": "STRING", "user.home.city": "STRING", "items.qty": "INTEGER",
				"user.name": "STRING"}),
			Check: resource.ComposeTestCheckFunc(asCheckFunc(func() { b.loadJSONLines("t", grown) }), checkTableContents(b, all, 2)),
		},
		// Other samples, order and letter case; then most columns absent.
		emptyPlanStep(sampledTableConfig(t, b, `{"ITEMS": [{"Qty": 7, "SKU": "b"}], "Note": "x", "User": {"NAME": "Bo"}, "ID": 3}`, unprotected)),
		emptyPlanStep(sampledTableConfig(t, b, `{"id": 4}`, unprotected)),
	)
}

func TestTable_KeepsCompatibleTypes(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	columns := `{ name = "f", type = "FLOAT64" }, { name = "n", type = "NUMERIC" }, { name = "s", type = "STRING" },
		{ name = "any", type = "TIMESTAMP" }, { name = "list", type = "INT64", mode = "REPEATED" }, { name = "j", type = "JSON" },
		{ name = "r", type = "RECORD", fields = [{ name = "x", type = "BOOL" }] }, { name = "must", type = "STRING", mode = "REQUIRED" }`
	compatibleSample := `{"f": 3, "n": 12.50, "s": "2024-01-31", "any": null, "list": [], "j": {"a": [1]}, "r": {}, "must": "x"}`
	live := "f FLOAT, n NUMERIC, s STRING, any TIMESTAMP, list REPEATED INTEGER, j JSON, r RECORD<x BOOLEAN>, must "
	runSteps(t,
		createWithRowsStep(b, declaredTableConfig(b, columns, unprotected), compatibleSample),
		resource.TestStep{
			Config: sampledTableConfig(t, b, compatibleSample, unprotected), Check: checkTableContents(b, live+"REQUIRED STRING", 1),
		},
		emptyPlanStep(sampledTableConfig(t, b, `{"f": 1, "n": 2, "s": "12:00:00", "j": "text", "must": "y"}`, unprotected)),
		resource.TestStep{
			Config:           sampledTableConfig(t, b, `{"f": 1}`, unprotected),
			ConfigPlanChecks: expectUpdateInPlace(map[string]string{"must": "STRING"}),
			Check:            checkTableContents(b, live+"STRING", 1),
		},
	)
}

func TestTable_WidensInPlace(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	first := `{"big": 1, "ratio": 9007199254740992, "s": {"n": 5, "tags": ["a"]}}`
	runSteps(t,
		createWithRowsStep(b, sampledTableConfig(t, b, first, unprotected), first),
		resource.TestStep{
			PreConfig: func() {
				b.editTable("t", func(table *bigquery.Table) { table.Schema.Fields[2].Fields[1].Description = `it's "theirs"` })
			},
			Config:           sampledTableConfig(t, b, `{"big": 99999999999999999999, "ratio": 0.5, "s": {"n": 1.5}}`, unprotected),
			ConfigPlanChecks: expectUpdateInPlace(map[string]string{"big": "NUMERIC", "ratio": "FLOAT", "s.n": "FLOAT"}),
			Check: resource.ComposeTestCheckFunc(
				checkTableContents(b, "big NUMERIC, ratio FLOAT, s RECORD<n FLOAT, tags REPEATED STRING>", 1),
				checkQueryResult(b, "big, CAST(ratio AS INT64), CAST(s.n AS INT64), s.tags[0]", "1,9007199254740992,5,a"),
				asCheckFunc(func() { expectEqual(t, `it's "theirs"`, b.getTable("t").Schema.Fields[2].Fields[1].Description) }),
			),
		},
	)
}

func TestTable_FloatGuard(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	settings := []string{unprotected, `time_partitioning = { field = "day" }`, "require_partition_filter = true"}
	table := func(types ...any) string {
		return declaredTableConfig(b, fmt.Sprintf(`{ name = "day", type = "DATE" }, { name = "id", type = %q }, { name = "price", type = %q },
			{ name = "exact", type = %q }, %s`, types...), settings...)
	}
	const extra = `{ name = "extra", type = "STRING" }`
	runSteps(t,
		createWithRowsStep(b, table("INT64", "NUMERIC", "NUMERIC", ""),
			`{"day": "2024-01-31", "id": 1, "price": "0.1", "exact": "1"}`+"\n"+
				`{"id": "9007199254740993", "price": "19.99", "exact": "12345678901.123456789"}`),
		resource.TestStep{Config: table("FLOAT64", "NUMERIC", "NUMERIC", extra),
			ExpectError: matchError(`"id"`, "1 of its stored values", "Nothing was changed")},
		resource.TestStep{Config: table("INT64", "FLOAT64", "FLOAT64", extra), ExpectError: matchError(`"exact"`, "1 of its stored values")},
		resource.TestStep{Config: table("INT64", "FLOAT64", "NUMERIC", ""),
			Check: checkTableContents(b, "day DATE, id INTEGER, price FLOAT, exact NUMERIC", 2)},
	)
}

func TestTable_RejectsBreakingChanges(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	first := `{"id": 1, "day": "2024-01-31", "items": [{"qty": 1}]}`
	byDay := `time_partitioning = { field = "day", type = "DAY" }`
	runSteps(t,
		createWithRowsStep(b, sampledTableConfig(t, b, first, unprotected, byDay), first),
		planErrorStep(sampledTableConfig(t, b, `{"id": "A-1", "items": [{"qty": 0.5}]}`, unprotected, byDay),
			`"id" is INTEGER in the table, and the samples need STRING`, "1. Let the provider rewrite", `"items.qty" is INTEGER`),
		planErrorStep(sampledTableConfig(t, b, first, unprotected, `time_partitioning = { field = "day", type = "MONTH" }`),
			`partitioned by DAY of "day"`, `partitioned by MONTH of "day"`),
		planErrorStep(sampledTableConfig(t, b, first, unprotected), "would have to be not partitioned"),
		// A rename frees the name for a column of the new type.
		resource.TestStep{
			PreConfig: func() { b.runQuery("ALTER TABLE `$PROJECT`.$DATASET.t RENAME COLUMN `id` TO `id_old`") },
			Config:    sampledTableConfig(t, b, `{"id": "A-1"}`, unprotected, byDay),
			Check:     checkTableContents(b, "id_old INTEGER, day DATE, items REPEATED RECORD<qty INTEGER>, id STRING", 1),
		},
		// The last option that the error gives.
		resource.TestStep{
			Taint:  []string{tableAddress},
			Config: sampledTableConfig(t, b, `{"day": true}`, unprotected),
			Check:  checkTableContents(b, "day BOOLEAN", 0),
		},
	)
}

func TestAssumption_DroppedNameIsReusable(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	first := `{"id": 1, "it's old": "kept", "select": "lost"}`
	edits := []string{unprotected, `drop_columns = ["select"]`, `rename_columns = { "it's old" = "new name" }`}
	edited := sampledTableConfig(t, b, `{"id": 2, "new name": "x"}`, edits...)
	runSteps(t,
		createWithRowsStep(b, sampledTableConfig(t, b, first, unprotected), first),
		planErrorStep(sampledTableConfig(t, b, first, edits...), `"select"`, "still contain", `"it's old"`, "still contain"),
		planErrorStep(sampledTableConfig(t, b, `{"id": 2}`, unprotected, `rename_columns = { "select" = "id" }`), "the table has both"),
		resource.TestStep{
			Config:           edited,
			ConfigPlanChecks: expectUpdateInPlace(map[string]string{"new name": "STRING"}),
			Check: resource.ComposeTestCheckFunc(checkTableContents(b, "id INTEGER, new name STRING", 1),
				checkQueryResult(b, "`new name`", "kept")),
		},
		resource.TestStep{
			PreConfig: func() {
				b.editTable("t", func(table *bigquery.Table) {
					table.Schema.Fields = append(table.Schema.Fields, &bigquery.TableFieldSchema{Name: "select", Type: "BOOL"})
				})
			},
			Config: sampledTableConfig(t, b, `{"more": 1}`, edits...),
			Check:  checkTableContents(b, "id INTEGER, new name STRING, select BOOLEAN, more INTEGER", 1),
		},
	)
}

func TestTable_UnknownShapeIsCheckedAtApply(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	unknownConfig := func(samples string) string {
		return b.formatConfig(`
			resource "terraform_data" "late" { input = %s }
			data "bqschema_inferred" "t" { files = [terraform_data.late.output] }
			resource "bqschema_table" "t" {
			  dataset_id          = "$DATASET"
			  table_id            = "t"
			  shape               = data.bqschema_inferred.t.shape
			  deletion_protection = false
			  description         = substr("all${terraform_data.late.output}", 0, 3)
			  clustering          = [substr("id${terraform_data.late.output}", 0, 2)]
			  labels              = { team = substr("data${terraform_data.late.output}", 0, 4) }
			  time_partitioning   = { field = substr("day${terraform_data.late.output}", 0, 3) }
			}`, writeSample(t, "samples.jsonl", samples))
	}
	first := `{"id": 1, "day": "2024-01-31", "n": 1}`
	runSteps(t,
		createWithRowsStep(b, unknownConfig(first), first),
		resource.TestStep{Config: unknownConfig(`{"id": 2}`)},
		resource.TestStep{Config: unknownConfig(`{"n": "text", "more": 1}`), ExpectError: matchError(`"n" is INTEGER in the table`)},
		resource.TestStep{Config: unknownConfig(`{"other": true}`),
			Check: checkTableContents(b, "id INTEGER, day DATE, n INTEGER, other BOOLEAN", 1)},
	)
}

func TestTable_DeletionProtection(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	const columns, byDay = `{ name = "id", type = "INT64" }`, "time_partitioning = {}"
	config := declaredTableConfig(b, columns, byDay)
	runSteps(t,
		createWithRowsStep(b, config, `{"id": 1}`),
		planErrorStep(b.formatConfig(""), "This plan would destroy", "deletion_protection is on"),
		// Turning protection off in the same apply is not enough.
		planErrorStep(strings.Replace(declaredTableConfig(b, columns, byDay, unprotected), `table_id   = "t"`, `table_id = "u"`, 1),
			`Changing table_id from "t" to "u"`),
		planErrorStep(declaredTableConfig(b, columns, byDay, `project = "other-project"`), "Changing project"),
		planErrorStep(declaredTableConfig(b, columns, unprotected, "expiration_time = 4102444800000",
			"time_partitioning = { expiration_ms = 86400000 }"),
			"shortening expiration_time", "shortening time_partitioning.expiration_ms"),
		resource.TestStep{Config: declaredTableConfig(b, columns, byDay, unprotected), Check: checkTableContents(b, "id INTEGER", 1)},
		resource.TestStep{
			Config: strings.Replace(declaredTableConfig(b, columns, byDay, unprotected), `table_id   = "t"`, `table_id = "u"`, 1),
			Check: asCheckFunc(func() {
				tables, err := b.api.Tables.List(b.project, b.dataset).Do()
				b.must(err)
				if len(tables.Tables) != 1 || tables.Tables[0].TableReference.TableId != "u" {
					t.Errorf("after the replacement the dataset has %d tables", len(tables.Tables))
				}
			}),
		},
	)
}

func TestTable_DeletionProtectionBlocksReplace(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	config := func(trigger string, arguments ...string) string {
		arguments = append(arguments, "lifecycle { replace_triggered_by = [terraform_data.trigger] }")
		return declaredTableConfig(b, `{ name = "id", type = "INT64" }`, arguments...) +
			fmt.Sprintf("\nresource \"terraform_data\" \"trigger\" { input = %q }", trigger)
	}
	runSteps(t,
		createWithRowsStep(b, config("first"), `{"id": 1}`),
		resource.TestStep{Config: config("second"), ExpectError: matchError("This apply would destroy")},
		resource.TestStep{Config: declaredTableConfig(b, `{ name = "id", type = "INT64" }`, unprotected),
			Check: checkTableContents(b, "id INTEGER", 1)},
	)
}

func TestTable_ExternalDeletionPlansCreate(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	config := declaredTableConfig(b, `{ name = "id", type = "INT64" }`, unprotected)
	runSteps(t,
		resource.TestStep{Config: config},
		resource.TestStep{
			PreConfig: func() { b.must(b.api.Tables.Delete(b.project, b.dataset, "t").Do()) },
			Config:    config,
			ConfigPlanChecks: resource.ConfigPlanChecks{
				PreApply: []plancheck.PlanCheck{plancheck.ExpectResourceAction(tableAddress, plancheck.ResourceActionCreate)},
			},
			Check: checkTableContents(b, "id INTEGER", 0),
		},
	)
}

func TestTable_InvalidArgumentsFailAtPlan(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	const id = `{ name = "id", type = "FLOAT64" }`
	runSteps(t,
		planErrorStep(declaredTableConfig(b, id, `shape = "{}"`), "cannot be specified when"),
		planErrorStep(strings.Replace(declaredTableConfig(b, id), "schema     =", "shape =", 1), "not a shape"),
		planErrorStep(strings.Replace(declaredTableConfig(b, id), `table_id   = "t"`, `table_id = "raw.t"`, 1), `"raw.t" contains '.'`),
		planErrorStep(declaredTableConfig(b, id, `clustering = ["id"]`, `labels = { Team = "x" }`), `"id" is FLOAT`, `Label "Team"`),
		planErrorStep(declaredTableConfig(b, id+`, { name = "ID", type = "STRING" }`), "same name"),
		planErrorStep(declaredTableConfig(b,
			`for i in flatten([for a in range(101) : formatlist("c${a}_%d", range(100))]) : { name = i, type = "INT64" }`),
			"10100 columns", "allows 10000"),
		planErrorStep(declaredTableConfig(b, strings.Repeat(`{ name = "r", type = "RECORD", fields = [`, 15)+id+strings.Repeat("] }", 15)),
			"at most 15 parts"),
		planErrorStep(declaredTableConfig(b, `{ name = "a`+"`"+`", type = "INT64" }`), "a column name cannot contain"),
		planErrorStep(declaredTableConfig(b, id, `description = format("%16385s", "")`, `time_partitioning = { field = "id" }`),
			"at most 16384", "TIMESTAMP"),
	)
}

func TestTable_WideSchema(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	table := func(columns int) string {
		return declaredTableConfig(b, fmt.Sprintf(`for i in range(%d) : { name = "c${i}", type = "INT64" }`, columns), unprotected) + `
			output "count" { value = length(jsondecode(nonsensitive(bqschema_table.t.effective_schema))) }`
	}
	runSteps(t,
		resource.TestStep{Config: table(maxDiffedColumns + 1)},
		resource.TestStep{Config: table(maxDiffedColumns + 2), Check: resource.TestCheckOutput("count", strconv.Itoa(maxDiffedColumns+2))},
	)
}
