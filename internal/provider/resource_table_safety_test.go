package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	bigquery "google.golang.org/api/bigquery/v2"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

const testPolicyTag = "projects/p/locations/us/taxonomies/1/policyTags/2"

func setPolicyTag(field *bigquery.TableFieldSchema, tag string) {
	field.PolicyTags = &bigquery.TableFieldSchemaPolicyTags{Names: []string{tag}}
}

// listTaggedColumns returns the paths of the columns that have a policy tag.
func listTaggedColumns(prefix string, fields []*bigquery.TableFieldSchema) (paths []string) {
	for _, field := range fields {
		if field.PolicyTags != nil && len(field.PolicyTags.Names) > 0 {
			paths = append(paths, prefix+field.Name)
		}
		paths = append(paths, listTaggedColumns(prefix+field.Name+".", field.Fields)...)
	}
	return paths
}

func expectMatch(t testing.TB, text string, phrases ...string) {
	t.Helper()
	if !matchError(phrases...).MatchString(text) {
		t.Errorf("expected %q in:\n%s", phrases, text)
	}
}

func TestTable_WarningsNameEveryTable(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, buildProvider(t))
	writeTables := func(columns, drop string) {
		w.writeFile("main.tf", w.b.formatConfig(`
			resource "bqschema_table" "t" {
			  for_each     = toset(["a", "b", "c"])
			  dataset_id   = "$DATASET"
			  table_id     = each.key
			  schema       = jsonencode([%s])
			  drop_columns = [%s]
			}`, columns, drop))
	}
	writeTables(`{ name = "id", type = "INT64", mode = "REQUIRED" }, { name = "fax", type = "STRING" }`, "")
	w.runTerraform("apply", "-auto-approve")
	writeTables(`{ name = "id", type = "INT64" }`, `"fax"`)
	plan := w.runTerraform("plan").output
	for _, name := range []string{"a", "b", "c"} {
		expectMatch(t, plan, "Columns will be dropped, with their values: test-project.d."+name)
		expectMatch(t, plan, "REQUIRED columns will become NULLABLE: test-project.d."+name)
	}
}

func TestTable_SamplesRelaxRequiredColumnWithWarning(t *testing.T) {
	t.Parallel()
	d := newTableDriver(newSandbox(t))
	d.applyAndVerify(tableConfig{Schema: `[{"name": "id", "type": "INT64", "mode": "REQUIRED"},
		{"name": "n", "type": "INT64", "mode": "REQUIRED"}]`})
	plan, err := d.plan(t.Context(), tableConfig{Shape: d.inferShape(`{"id": 1, "n": 1}` + "\n" + `{"id": 2}`)})
	d.b.must(err)
	expectMatch(t, strings.Join(plan.warnings, "\n"), "will become NULLABLE", "REQUIRED: n Only a rewrite")
}

func TestTable_RenamedSampleKeyInheritsPolicyTag(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	const samples = `{"phone": 1, "user": {"name": "Ada", "email": "a", "iban": "b"}}`
	config := func(overrides string) string {
		return strings.Replace(sampledTableConfig(t, b, samples, unprotected), "{ files =", "{\noverrides = {"+overrides+"}\nfiles =", 1)
	}
	closeBlock := strings.NewReplacer(`"] }`, "\"]\n}").Replace
	checkTagged := func(paths ...string) resource.TestCheckFunc {
		return asCheckFunc(func() { expectEqual(t, paths, listTaggedColumns("", b.getTable("t").Schema.Fields)) })
	}
	runSteps(t,
		resource.TestStep{Config: closeBlock(config(""))},
		resource.TestStep{
			PreConfig: func() {
				b.editTable("t", func(live *bigquery.Table) {
					setPolicyTag(live.Schema.Fields[0], testPolicyTag)
					setPolicyTag(live.Schema.Fields[1].Fields[1], testPolicyTag)
					setPolicyTag(live.Schema.Fields[1].Fields[2], testPolicyTag+"0")
				})
			},
			Config: closeBlock(config(`phone = { name = "phone_string" }, user = { name = "person" }`)),
			Check:  checkTagged("phone", "user.email", "user.iban", "phone_string", "person.email", "person.iban"),
		},
		planErrorStep(closeBlock(config(`user = { name = "document", type = "JSON" }`)), `"document"`, "2 different policy tags"),
		// Only the shape in state connects phone_string with the key.
		resource.TestStep{
			PreConfig: func() { b.runQuery("ALTER TABLE d.t DROP COLUMN phone") },
			Config:    closeBlock(config(`phone = { name = "mobile" }`)),
			Check:     checkTagged("user.email", "user.iban", "phone_string", "person.email", "person.iban", "mobile"),
		},
	)
}

func TestTable_ImportDoesNotRepeatDrop(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createTable("t", `{"schema": {"fields": [{"name": "id", "type": "INT64"}, {"name": "fax", "type": "STRING"}]}}`)
	config := func(drop string) string {
		return declaredTableConfig(b, `{ name = "id", type = "INT64" }`, unprotected, "drop_columns = ["+drop+"]") + importBlock(b,
			`id = "$DATASET/t"`)
	}
	runSteps(t,
		planErrorStep(config(`"fax"`), "applied before the import", "drop_columns = []"),
		resource.TestStep{Config: config(""), Check: checkTableContents(b, "id INTEGER, fax STRING", 0)},
		resource.TestStep{Config: config(`"fax"`), Check: checkTableContents(b, "id INTEGER", 0)},
	)
}

func TestTable_AppliedEditsFreeTheirNames(t *testing.T) {
	t.Parallel()
	d := newTableDriver(newSandbox(t))
	d.applyAndVerify(tableConfig{Shape: d.inferShape(`{"old": 1, "fax": 1}`)})
	config := tableConfig{Shape: d.inferShape(`{"new": 1}`), Drop: []string{"fax"}, Rename: map[string]string{"old": "new"}}
	d.applyAndVerify(config)
	config.Shape = d.inferShape(`{"old": "a", "fax": true, "new": 1}`)
	d.applyAndVerify(config)
	expectEqual(t, "new INTEGER, old STRING, fax BOOLEAN", describeFields(d.b.getTable("t").Schema.Fields))
}

func TestTable_ImportWithPartlyUnknownLabels(t *testing.T) {
	t.Parallel()
	for _, team := range []string{"data", "web"} {
		t.Run(team, func(t *testing.T) {
			t.Parallel()
			b := newBackend(t)
			b.createTable("t", existingTableResource)
			config := declaredTableConfig(b, `{ name = "id", type = "INT64", mode = "REQUIRED" }`, unprotected,
				"labels = { team = terraform_data.team.output }") +
				importBlock(b, `id = "$DATASET/t"`) + fmt.Sprintf("\nresource \"terraform_data\" \"team\" { input = %q }", team)
			runSteps(t,
				resource.TestStep{Config: config, Check: checkTableSettings(b, map[string]string{"labels": `{"cost":"42","team":"` + team + `"}`})},
				resource.TestStep{Config: config, Check: resource.TestCheckResourceAttr(tableAddress, "labels.team", team)},
			)
		})
	}
}

func TestTable_PrimaryKeyRulesFailAtPlan(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	config := func(mode, key string) string {
		return declaredTableConfig(b, `{ name = "id", type = "INT64", mode = "`+mode+`" }, { name = "at", type = "TIME" }`,
			unprotected, `table_constraints = { primary_key = { columns = ["`+key+`"] } }`)
	}
	runSteps(t,
		planErrorStep(config("REQUIRED", "at"), `"at" is TIME`),
		resource.TestStep{Config: config("REQUIRED", "id")},
		planErrorStep(config("NULLABLE", "id"), "key column cannot become NULLABLE"),
	)
}

func TestTable_StreamingBufferDoesNotBlockNewColumns(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]tableConfig{
		"type change": {Schema: `[{"name": "n", "type": "NUMERIC"}, {"name": "more", "type": "DATE"}]`},
		"rename":      {Schema: `[{"name": "m", "type": "INT64"}, {"name": "more", "type": "DATE"}]`, Rename: map[string]string{"n": "m"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newTableDriver(newSandbox(t))
			d.applyAndVerify(tableConfig{Schema: `[{"name": "n", "type": "INT64"}]`})
			d.b.server.Configure(func(settings *sandbox.Settings) { settings.StreamingBuffer = true })
			insertStreamingRow(d.b, "n")
			plan, err := d.plan(t.Context(), config)
			d.b.must(err)
			expectMatch(t, strings.Join(plan.warnings, "\n"), "streaming buffer", "five hours")
			expectMatch(t, fmt.Sprint(d.apply(t.Context(), plan)), "stream")
			expectEqual(t, "n INTEGER, more DATE", describeFields(d.b.getTable("t").Schema.Fields))
		})
	}
}

func TestTable_InterruptedWideningRestoresDescriptions(t *testing.T) {
	t.Parallel()
	for request := range 5 {
		d := newTableDriver(newSandbox(t))
		d.applyAndVerify(tableConfig{Schema: parseColumns(t, "old STRUCT<n INT64>")})
		d.b.editTable("t", func(live *bigquery.Table) { live.Schema.Fields[0].Fields[0].Description = "Count" })
		config := tableConfig{Schema: parseColumns(t, "renamed STRUCT<n NUMERIC>"), Rename: map[string]string{"old": "renamed"}}
		plan, err := d.plan(t.Context(), config)
		d.b.must(err)
		d.applyUntilKilled(plan, request)
		d.b.must(d.refresh(t.Context()))
		d.applyAndVerify(config)
		expectEqual(t, "Count", d.b.getTable("t").Schema.Fields[0].Fields[0].Description)
	}
}
