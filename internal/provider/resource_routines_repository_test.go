package provider

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/config"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
)

// createDataset adds a dataset to the sandbox of b, and returns a backend for it.
func (b *backend) createDataset(project, dataset string) *backend {
	other := *b
	other.project, other.dataset = project, dataset
	b.must(b.server.CreateDataset(project, dataset))
	return &other
}

func TestRoutines_TestsGateDeployment(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	watcher := watchRoutines(t, b)
	passing := sqlFiles{
		"base.sql": "CREATE FUNCTION base(x INT64) AS (x) OPTIONS (description = 'Base.');\n#xfail\nSELECT 1 / base(0)",
		"caller.sql": "CREATE PROCEDURE caller(OUT n INT64) BEGIN SET n = base(1); END;\n" +
			"DECLARE n INT64;\nCALL caller(n);\nASSERT n = 1 AS 'n differs'",
	}
	failing := passing.withChanges(sqlFiles{"base.sql": "CREATE FUNCTION base(x INT64) AS (x * 2)"})
	testError := matchError("caller.sql, line 4: test failed:", "n differs")
	runSteps(t,
		resource.TestStep{Config: failing.formatConfig(b), ExpectError: testError},
		resource.TestStep{
			PreConfig: func() { watcher.checkChanges("") }, Config: passing.formatConfig(b), Check: watcher.expectChanges("+base +caller"),
		},
		resource.TestStep{Config: failing.formatConfig(b), ExpectError: testError},
		resource.TestStep{
			Config:           passing.withChanges(sqlFiles{"base.sql": passing["base.sql"] + ";\nASSERT base(NULL) IS NULL"}).formatConfig(b),
			ConfigPlanChecks: newPreApplyChecks(plannedWrites{}), Check: watcher.expectChanges(""),
		},
		resource.TestStep{Config: failing.formatConfig(b, "run_tests = false"), Check: watcher.expectChanges("~base")},
		// The failure must not record run_tests = true, or the next plan would be empty.
		resource.TestStep{Config: failing.formatConfig(b), ExpectError: testError},
		resource.TestStep{Config: failing.formatConfig(b), PlanOnly: true, ExpectNonEmptyPlan: true},
	)
}

func TestRoutines_PassedTestsAreNotRepeated(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	files := sqlFiles{"f.sql": "CREATE FUNCTION f() AS (1); ASSERT f() > 0", "g.sql": "CREATE FUNCTION g() AS (1); ASSERT g() > 0"}
	changed := files.withChanges(sqlFiles{"g.sql": strings.Replace(files["g.sql"], "(1)", "(2)", 1)})
	expectJobCount := func(expected int) resource.TestCheckFunc {
		return asCheckFunc(func() { expectEqual(t, expected, b.server.Count("jobs.insert", "jobs.query")) })
	}
	runSteps(t,
		resource.TestStep{Config: files.formatConfig(b), Check: expectJobCount(4)},
		resource.TestStep{Config: changed.formatConfig(b), Check: expectJobCount(6)},
		resource.TestStep{
			Config: changed.formatConfig(b), ConfigPlanChecks: newPreApplyChecks(plancheck.ExpectEmptyPlan()), Check: expectJobCount(6),
		},
	)
}

func TestRoutines_ImportWithoutDatasetID(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	watcher := watchRoutines(t, b)
	watcher.runExternalDDL("CREATE FUNCTION $DATASET.f() AS (1) OPTIONS (description = 'One.')")
	runSteps(t, resource.TestStep{
		Config: b.formatConfig(`
			import {
			  to = bqschema_routines.this
			  id = "$DATASET"
			}
			resource "bqschema_routines" "this" {
			  sql          = { a = "CREATE FUNCTION lib.f() AS (1); CREATE FUNCTION lib.g() AS (f())" }
			  descriptions = { a = "One." }
			  dataset_map  = { lib = "$DATASET" }
			}`),
		ConfigPlanChecks: newPreApplyChecks(plannedWrites{"lib.g"}),
		Check: resource.ComposeTestCheckFunc(watcher.expectChanges("+g"),
			resource.TestCheckResourceAttr(routinesAddress, "routines.lib.f", b.expand("`$PROJECT.$DATASET.f`"))),
	})
}

func TestRoutines_WarningsAreShownForEveryInstance(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, buildProvider(t))
	for _, dataset := range []string{"d0", "d1", "d2"} {
		w.b.createDataset(w.b.project, dataset).runQuery("CREATE FUNCTION $DATASET.unlisted() AS (1)")
	}
	w.writeFile("main.tf", w.b.formatConfig(`
		import {
		  for_each = toset(["d0", "d1", "d2"])
		  to       = bqschema_routines.this[each.key]
		  id       = each.key
		}
		resource "bqschema_routines" "this" {
		  for_each   = toset(["d0", "d1", "d2"])
		  dataset_id = each.key
		  sql        = { p = "CREATE PROCEDURE lib.p() BEGIN SELECT 1; END" }
		}`))
	output := w.runTerraform("plan").output
	if strings.Count(output, "Warning: Imported routines") != 3 {
		t.Errorf("expected three warnings:\n%s", output)
	}
}

// deployBothEnvironments applies an example with two values of its variable, each in its own state, and then runs check.
func deployBothEnvironments(t *testing.T, b *backend, directory, variable, dev, prod string, check func()) {
	newStep := func(value string, check func()) resource.TestStep {
		return resource.TestStep{
			Config: b.exampleConfig(directory), ConfigVariables: config.Variables{variable: config.StringVariable(value)}, Check: asCheckFunc(check),
		}
	}
	runSteps(t, newStep(dev, func() { runSteps(t, newStep(prod, check)) }))
}

func TestRoutines_DatasetsExample(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	for project, net := range map[string]string{"acme-dev": "100", "acme-prod": "1000"} {
		b.createDataset(project, "assert")
		b.createDataset(project, "money")
		sales := b.createDataset(project, "sales")
		sales.createTable("orders", `{"schema": {"fields": [{"name": "net", "type": "NUMERIC"}, {"name": "country", "type": "STRING"}]}}`)
		sales.loadJSONLines("orders", `{"net": `+net+`, "country": "DE"}`)
	}
	deployBothEnvironments(t, b, "routines-datasets", "project", "acme-dev", "acme-prod", func() {
		expectRows(t, b, "SELECT * FROM `acme-dev.sales.revenue`(0)", "DE,119")
		expectRows(t, b, "SELECT * FROM `acme-prod.sales.revenue`(0)", "DE,1190")
		gross, err := b.api.Routines.Get("acme-dev", "money", "gross").Do()
		b.must(err)
		expectEqual(t, "Value added tax by the customer's country.", gross.Description)
		expectEqual(t, "ROUND(net * (1 + `acme-dev.money.vat_rate`(country)), 2)", gross.DefinitionBody)
	})
}

func TestRoutines_DataformExample(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	for _, dataset := range []string{"text", "contact", "text_dev", "contact_dev"} {
		b.createDataset(b.project, dataset)
	}
	deployBothEnvironments(t, b, "routines-dataform", "dataset_suffix", "_dev", "", func() {
		const query = "SELECT contact.phone_number('01', '4'), contact_dev.phone_number('01', '4')"
		expectRows(t, b, query, "+41,+41")
		b.runQuery("CREATE OR REPLACE FUNCTION text_dev.digits(text STRING) AS ('dev')")
		expectRows(t, b, query, "+41,+4dev")
		b.runQuery(`CREATE OR REPLACE FUNCTION text_dev.digits(text STRING) AS (REGEXP_REPLACE(text, r'\D', ''))`)
	})
}
