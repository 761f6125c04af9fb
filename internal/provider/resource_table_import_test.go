package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfversion"
)

const existingTableResource = `{
	"description": "Created externally", "labels": {"team": "data", "cost": "42"}, "clustering": {"fields": ["id"]},
	"timePartitioning": {"type": "DAY", "field": "day"}, "tableConstraints": {"primaryKey": {"columns": ["id"]}},
	"schema": {"fields": [{"name": "id", "type": "INT64", "mode": "REQUIRED"}, {"name": "day", "type": "DATE"},
		{"name": "price", "type": "NUMERIC", "description": "Net"}]}}`

var expectNoChange = resource.ConfigPlanChecks{
	PreApply: []plancheck.PlanCheck{plancheck.ExpectResourceAction(tableAddress, plancheck.ResourceActionNoop)},
}

func importBlock(b *backend, argument string) string {
	return b.expand("\nimport {\n  to = bqschema_table.t\n  " + argument + "\n}")
}

func TestTable_ImportHasEmptyPlan(t *testing.T) {
	t.Parallel()
	const samples = `{"ID": 1, "day": "2024-01-31", "price": 9.5}`
	for name, test := range map[string]struct {
		id     string
		config func(*testing.T, *backend) string
	}{
		"full path, no settings": {"projects/$PROJECT/datasets/$DATASET/tables/t", func(t *testing.T, b *backend) string {
			return sampledTableConfig(t, b, samples)
		}},
		"short path, all settings": {"$PROJECT/$DATASET/t", func(t *testing.T, b *backend) string {
			return sampledTableConfig(t, b, samples, `description = "Created externally"`, `labels = { team = "data" }`, `clustering = ["id"]`,
				`time_partitioning = { field = "day" }`, `table_constraints = { primary_key = { columns = ["id"] } }`,
				"require_partition_filter = false", `friendly_name = ""`, "resource_tags = {}")
		}},
		"no project, declared": {"$DATASET/t", func(_ *testing.T, b *backend) string {
			return declaredTableConfig(b, `{ name = "price", type = "decimal" }, { name = "id", type = "int64", mode = "required" }`)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBackend(t)
			b.createTable("t", existingTableResource)
			b.loadJSONLines("t", samples)
			runSteps(t,
				resource.TestStep{Config: test.config(t, b) + importBlock(b, fmt.Sprintf("id = %q", test.id)), ConfigPlanChecks: expectNoChange},
				// What was never configured stays, also through later changes.
				resource.TestStep{Config: sampledTableConfig(t, b, `{"id": 1, "more": true}`, unprotected, `labels = { team = "data" }`)},
				resource.TestStep{Config: sampledTableConfig(t, b, `{"id": 1}`, unprotected), Check: resource.ComposeTestCheckFunc(
					checkTableContents(b, "id REQUIRED INTEGER, day DATE, price NUMERIC, more BOOLEAN", 1),
					checkTableSettings(b, map[string]string{"description": `"Created externally"`, "labels": `{"cost":"42"}`,
						"clustering": `{"fields":["id"]}`}),
				)},
			)
		})
	}
}

// After an import `labels` contains more than the configuration, and both plans of an apply must keep it so.
func TestTable_ImportWithUnknownDefaultLabels(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createTable("t", existingTableResource)
	table := func() string {
		return declaredTableConfig(b, `{ name = "id", type = "INT64", mode = "REQUIRED" }`, unprotected, `labels = { team = "data" }`)
	}
	imported := table() + importBlock(b, `id = "$DATASET/t"`)
	b.settings = "default_labels = terraform_data.labels.output"
	later := func(input string) string {
		return table() + "\nresource \"terraform_data\" \"labels\" {\n" + input + "\n}"
	}
	labelled := checkTableSettings(b, map[string]string{"labels": `{"cost":"42","run":"a","team":"data"}`})
	runSteps(t,
		resource.TestStep{Config: imported},
		resource.TestStep{Config: later(`input = { run = "a" }`), Check: labelled},
		resource.TestStep{Config: later("input = { run = \"a\" }\ntriggers_replace = 1"), Check: labelled},
	)
}

func TestTable_Identity(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createTable("t", existingTableResource)
	const id = `{ name = "id", type = "INT64", mode = "REQUIRED" }`
	identity := func(table string) []statecheck.StateCheck {
		return []statecheck.StateCheck{statecheck.ExpectIdentity(tableAddress, map[string]knownvalue.Check{
			"project": knownvalue.StringExact(b.project), "dataset_id": knownvalue.StringExact(b.dataset), "table_id": knownvalue.StringExact(table),
		})}
	}
	runCase(t, resource.TestCase{
		TerraformVersionChecks: []tfversion.TerraformVersionCheck{tfversion.SkipBelow(tfversion.Version1_12_0)},
		Steps: []resource.TestStep{
			{
				Config:           declaredTableConfig(b, id) + importBlock(b, `identity = { dataset_id = "$DATASET", table_id = "t" }`),
				ConfigPlanChecks: expectNoChange, ConfigStateChecks: identity("t"),
			},
			{Config: declaredTableConfig(b, id, unprotected), ConfigStateChecks: identity("t")},
			{Config: strings.Replace(declaredTableConfig(b, id, unprotected), `table_id   = "t"`, `table_id = "u"`, 1),
				ConfigStateChecks: identity("u")},
		},
	})
}

func TestTable_CreateNeverAdopts(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createTable("t", `{"schema": {"fields": [{"name": "id", "type": "INT64"}]}}`)
	b.loadJSONLines("t", `{"id": 1}`)
	runSteps(t, resource.TestStep{
		Config:      declaredTableConfig(b, `{ name = "id", type = "INT64" }`, unprotected),
		ExpectError: matchError("exists already", "import {", b.expand(`id = "projects/$PROJECT/datasets/$DATASET/tables/t"`)),
	})
	b.must(checkTableContents(b, "id INTEGER", 1)(nil))
}

func TestTable_ImportRejectsOtherTypes(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	b.createTable("v", `{"view": {"query": "SELECT 1 AS id"}}`)
	b.createTable("x", `{"schema": {"fields": [{"name": "id", "type": "INT64"}]},
		"externalDataConfiguration": {"sourceFormat": "CSV", "sourceUris": ["gs://bucket/x.csv"]}}`)
	config := declaredTableConfig(b, `{ name = "id", type = "INT64" }`)
	runSteps(t,
		planErrorStep(config+importBlock(b, `id = "d/v"`), "test-project.d.v is a view"),
		planErrorStep(config+importBlock(b, `id = "d/x"`), "test-project.d.x is an external table"),
		planErrorStep(config+importBlock(b, `id = "d/missing"`), "non-existent"),
		planErrorStep(config+importBlock(b, `id = "t"`), "PROJECT/DATASET/TABLE"),
	)
}
