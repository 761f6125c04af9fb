package provider

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

const tableGuidePath = "../doctemplates/guides/table-evolution.md.tmpl"

var updateTableGuide = flag.Bool("update-table-guide", false, "write the current plan output into the table evolution guide")

// trimPlanOutput removes the lines that Terraform prints before and after every plan.
func trimPlanOutput(output string) string {
	start := regexp.MustCompile(`(?m)^(  # bqschema_table|Error: )`).FindStringIndex(output)
	if start == nil {
		return output
	}
	plan, _, _ := strings.Cut(output[start[0]:], "─────")
	return strings.TrimRight(plan, "\n")
}

func TestTablePlan_LineCount(t *testing.T) {
	t.Parallel()
	const columnCount = 200
	for name, config := range map[string]string{"shape": sampledTables, "schema": declaredTables} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t, buildProvider(t))
			checkPlan := func(columnCount, maxLineCount int) {
				t.Helper()
				sample, columns := generateWideSample(0, columnCount, 2)
				w.writeFile("t.jsonl", sample)
				w.writeFile("t.json", strings.ReplaceAll(columns, "INTEGER", "INT64"))
				plan := trimPlanOutput(w.runTerraform("plan", "-out=plan").output)
				if lineCount := strings.Count(plan, "\n") + 1; lineCount > maxLineCount || len(plan) > 80*maxLineCount {
					t.Errorf("the plan has %d lines, expected at most %d:\n%s", lineCount, maxLineCount, plan)
				}
				w.runTerraform("apply", "plan")
			}
			w.writeFile("main.tf", w.b.formatConfig("%s", config))
			checkPlan(columnCount, columnCount+40)
			checkPlan(columnCount+1, 20)

			address := `bqschema_table.t["t.json"]`
			if name == "shape" {
				address = `bqschema_table.t["t.jsonl"]`
			}
			w.runTerraform("state", "rm", address)
			w.writeFile("import.tf", "import {\n to = "+address+"\n id = \"d/t\"\n}")
			checkPlan(columnCount+1, columnCount+40)
			checkPlan(columnCount+2, 20)
		})
	}
}

func TestTablePlan_GeneratedConfigurationHasEmptyPlan(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, buildProvider(t))
	w.b.createTable("t", existingTableResource)
	w.writeFile("main.tf", w.b.formatConfig("")+importBlock(w.b, `id = "d/t"`+"\nprovider = bqschema"))
	expectMatch(t, w.runTerraform("plan", "-generate-config-out=generated.tf").output, "1 to import, 0 to add, 0 to change")
}

// TestTablePlan_GuideShowsActualOutput compares each text block of the guide with the plan that it describes.
func TestTablePlan_GuideShowsActualOutput(t *testing.T) {
	t.Parallel()
	if os.Getenv("TF_ACC_PROVIDER_HOST") != "" {
		t.Skip("the guide shows the output of Terraform, not of OpenTofu")
	}
	w := newWorkspace(t, buildProvider(t))
	b := w.b
	b.project, b.dataset = "acme-data", "raw"
	_, err := b.server.Do("POST", "projects/acme-data/datasets", `{"datasetReference": {"datasetId": "raw"}}`)
	b.must(err)
	writeConfig := func(sample string, arguments ...string) {
		w.writeFile("orders.jsonl", sample)
		w.writeFile("provider.tf", b.formatConfig(""))
		w.writeFile("main.tf", fmt.Sprintf(`data "bqschema_inferred" "orders" { files = ["orders.jsonl"] }

resource "bqschema_table" "orders" {
  dataset_id = "raw"
  table_id   = "orders"
  shape      = data.bqschema_inferred.orders.shape
%s}
`, strings.Join(arguments, "")))
	}
	const first = `{"id": 1, "total": 12, "fax": "x", "customer": {"name": "Ada"}}`
	writeConfig(first)
	w.runTerraform("apply", "-auto-approve")
	b.loadJSONLines("orders", first)

	var plans []string
	for _, change := range [][]string{
		{`{"id": 1, "total": 12.5, "customer": {"name": "Ada", "city": "Oslo"}}`},
		{`{"id": 1}`, "\n  drop_columns = [\"fax\"]\n"},
		{`{"id": "A-1"}`},
		{`{"id": "A-1"}`, "\n  allow_rewrite = true\n"},
	} {
		writeConfig(change[0], change[1:]...)
		output, _ := w.newCommand("plan").CombinedOutput()
		plans = append(plans, "```text\n"+trimPlanOutput(string(output))+"\n```")
	}
	guide, err := os.ReadFile(tableGuidePath)
	b.must(err)
	blockPattern := regexp.MustCompile("(?s)```text\n.*?\n```")
	if *updateTableGuide {
		index := -1
		guide = blockPattern.ReplaceAllFunc(guide, func([]byte) []byte { index++; return []byte(plans[index]) })
		b.must(os.WriteFile(tableGuidePath, guide, 0o600))
	}
	// Versions of Terraform differ in alignment and line wrapping.
	expectEqual(t, strings.Fields(strings.Join(blockPattern.FindAllString(string(guide), -1), " ")), strings.Fields(strings.Join(plans, " ")))
}

func TestTablePlan_EffectiveSchemaIsAnInput(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	runSteps(t, resource.TestStep{
		Config: typedTableConfig(b, "id INT64") + b.expand(`
			resource "bqschema_table" "copy" {
			  dataset_id          = "$DATASET"
			  table_id            = "copy"
			  schema              = bqschema_table.t.effective_schema
			  deletion_protection = false
			}`),
		Check: resource.TestCheckResourceAttr("bqschema_table.copy", "columns.id", "INTEGER"),
	})
}

func TestTablePlan_AmbiguousDatesNameTheSetting(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	config := func(rows, csv string) string {
		return b.formatConfig(`
			data "bqschema_inferred" "t" {
			  files = [%s]
			  csv   = { %s }
			}
			resource "bqschema_table" "t" {
			  dataset_id          = "$DATASET"
			  table_id            = "t"
			  shape               = data.bqschema_inferred.t.shape
			  allow_rewrite       = true
			  deletion_protection = false
			}`, writeSample(t, "a.csv", "id,day\n"+rows), csv)
	}
	runSteps(t,
		resource.TestStep{Config: config("1,31/03/2026\n", ""), Check: checkTableContents(b, "id INTEGER, day DATE", 0)},
		planErrorStep(config("2,01/04/2026\n", ""), "Options: 1. Set csv.date_order"),
		emptyPlanStep(config("2,01/04/2026\n", `date_order = "DMY"`)),
	)
}

func TestTablePlan_ShapeWithoutColumnsDefersEdits(t *testing.T) {
	t.Parallel()
	d := newTableDriver(newSandbox(t))
	config := tableConfig{Shape: schema.Schema{}.Shape(), Drop: []string{"fax"}, Description: "Orders"}
	_, err := d.plan(t.Context(), config)
	expectMatch(t, fmt.Sprint(err), "A new table needs columns", "allow_no_files")

	d.applyAndVerify(tableConfig{Schema: `[{"name": "id", "type": "INT64", "mode": "REQUIRED"}, {"name": "fax", "type": "STRING"}]`})
	d.applyAndVerify(config)
	d.b.must(checkTableContents(d.b, "id REQUIRED INTEGER, fax STRING", 0)(nil))
	expectEqual(t, "Orders", d.b.getTable("t").Description)
	config.Shape = d.inferShape(`{"id": 1}`)
	d.applyAndVerify(config)
	d.b.must(checkTableContents(d.b, "id REQUIRED INTEGER", 0)(nil))
}
