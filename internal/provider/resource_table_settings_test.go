package provider

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	bigquery "google.golang.org/api/bigquery/v2"
)

// checkTableSettings checks members of table t's resource, each given as JSON. An absent one is "".
func checkTableSettings(b *backend, expected map[string]string) resource.TestCheckFunc {
	return asCheckFunc(func() {
		text, err := b.getTable("t").MarshalJSON()
		b.must(err)
		var members map[string]json.RawMessage
		b.must(json.Unmarshal(text, &members))
		actual := map[string]string{}
		for name := range expected {
			actual[name], expected[name] = string(members[name]), b.expand(expected[name])
		}
		expectEqual(b.t, expected, actual)
	})
}

func TestAssumption_PatchClearsSettings(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createTable("users", `{"schema": {"fields": [{"name": "id", "type": "INTEGER"}]},
		"tableConstraints": {"primaryKey": {"columns": ["id"]}}}`)
	const columns = `{ name = "id", type = "INT64" }, { name = "user_id", type = "INT64" }, { name = "at", type = "TIMESTAMP" }`
	b.settings = `default_labels = { env = "test", team = "default" }`
	full := declaredTableConfig(b, columns, unprotected, `
		description              = "First"
		friendly_name            = "Events"
		labels                   = { team = "data", tier = "gold" }
		time_partitioning        = { field = "at", type = "HOUR", expiration_ms = 86400000 }
		require_partition_filter = true
		clustering               = ["user_id", "id"]
		expiration_time          = 4102444800000
		table_constraints = {
		  primary_key = { columns = ["id"] }
		  foreign_keys = [{
		    referenced_table  = { project_id = "$PROJECT", dataset_id = "$DATASET", table_id = "users" }
		    column_references = [{ referencing_column = "user_id", referenced_column = "id" }]
		  }]
		}`)
	changed := declaredTableConfig(b, columns, unprotected, `
		description       = "Second"
		labels            = { team = "web" }
		time_partitioning = { field = "AT", type = "HOUR", expiration_ms = 172800000 }
		clustering        = ["id"]
		table_constraints = { primary_key = { columns = ["id", "user_id"] } }`)
	b.settings = ""
	runSteps(t,
		resource.TestStep{Config: full, Check: resource.ComposeTestCheckFunc(
			checkTableSettings(b, map[string]string{
				"description": `"First"`, "friendlyName": `"Events"`, "labels": `{"env":"test","team":"data","tier":"gold"}`,
				"requirePartitionFilter": "true", "clustering": `{"fields":["user_id","id"]}`, "expirationTime": `"4102444800000"`,
			}),
			asCheckFunc(func() {
				b.loadJSONLines("t", `{"id": 1}`)
				expectEqual(t, "users", b.getTable("t").TableConstraints.ForeignKeys[0].ReferencedTable.TableId)
			}),
			resource.TestCheckResourceAttr(tableAddress, "location", "US"),
		)},
		emptyPlanStep(strings.Replace(full, `["user_id", "id"]`, `["USER_ID", "Id"]`, 1)),
		resource.TestStep{Config: changed, ConfigPlanChecks: expectUpdateInPlace(nil), Check: checkTableSettings(b, map[string]string{
			"description": `"Second"`, "friendlyName": "", "labels": `{"env":"test","team":"web"}`, "requirePartitionFilter": "",
			"timePartitioning": `{"expirationMs":"172800000","field":"at","type":"HOUR"}`, "clustering": `{"fields":["id"]}`,
			"expirationTime": "", "tableConstraints": `{"primaryKey":{"columns":["id","user_id"]}}`,
		})},
		resource.TestStep{
			Config: declaredTableConfig(b, columns, unprotected, `time_partitioning = { field = "at", type = "HOUR" }`),
			Check: resource.ComposeTestCheckFunc(checkTableContents(b, "id INTEGER, user_id INTEGER, at TIMESTAMP", 1),
				checkTableSettings(b, map[string]string{
					"description": "", "labels": "", "timePartitioning": `{"field":"at","type":"HOUR"}`, "clustering": "", "tableConstraints": "",
				})),
		},
	)
}

func TestAssumption_PatchKeepsColumnProperties(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	config := func(samples string) string {
		return sampledTableConfig(t, b, samples, unprotected, `description = "Ours"`, `labels = { team = "data" }`,
			`range_partitioning = { field = "id", range = { start = 0, end = 100, interval = 10 } }`)
	}
	first := `{"id": 1, "name": "Ada"}`
	runSteps(t,
		createWithRowsStep(b, config(first), first),
		resource.TestStep{
			PreConfig: func() {
				b.editTable("t", func(table *bigquery.Table) {
					table.FriendlyName, table.Labels["cost"] = "Theirs", "42"
					table.Clustering = &bigquery.Clustering{Fields: []string{"name"}}
					table.Schema.Fields[1].Description, table.Schema.Fields[1].DefaultValueExpression = "Given name", `"none"`
					table.Schema.Fields = append(table.Schema.Fields, &bigquery.TableFieldSchema{Name: "theirs", Type: "DATE"})
				})
			},
			Config: config(first), PlanOnly: true,
		},
		resource.TestStep{
			PreConfig: func() {
				b.editTable("t", func(table *bigquery.Table) { table.Description, table.Labels["team"] = "Drifted", "other" })
			},
			Config: config(`{"id": 1, "name": "Ada", "age": 36}`),
			Check: resource.ComposeTestCheckFunc(
				checkTableContents(b, "id INTEGER, name STRING, theirs DATE, age INTEGER", 1),
				checkTableSettings(b, map[string]string{
					"description": `"Ours"`, "friendlyName": `"Theirs"`, "labels": `{"cost":"42","team":"data"}`, "clustering": `{"fields":["name"]}`,
					"rangePartitioning": `{"field":"id","range":{"end":"100","interval":"10"}}`,
				}),
				asCheckFunc(func() {
					name := b.getTable("t").Schema.Fields[1]
					expectEqual(t, `Given name "none"`, name.Description+" "+name.DefaultValueExpression)
				}),
			),
		},
	)
}

func TestTable_IgnoreChanges(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	const ignore = "lifecycle { ignore_changes = [schema, description, labels] }"
	runSteps(t,
		resource.TestStep{Config: declaredTableConfig(b, `{ name = "a", type = "INT64" }`, unprotected, ignore, `description = "First"`,
			`labels = { a = "1" }`)},
		resource.TestStep{
			Config: declaredTableConfig(b, `{ name = "b", type = "INT64" }`, unprotected, ignore, `description = "Second"`, `labels = { b = "2" }`,
				`friendly_name = "New"`),
			Check: resource.ComposeTestCheckFunc(checkTableContents(b, "a INTEGER", 0),
				checkTableSettings(b, map[string]string{"description": `"First"`, "labels": `{"a":"1"}`, "friendlyName": `"New"`})),
		},
	)
}

func TestTable_AllTypesAndDefaults(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	columns := `{ name = "a", type = "bool" }, { name = "b", type = "BYTES", maxLength = 8 },
		{ name = "c", type = "DECIMAL", precision = 10, scale = 2 },
		{ name = "d", type = "BIGNUMERIC" }, { name = "e", type = "TIME" }, { name = "f", type = "DATETIME" }, { name = "g", type = "GEOGRAPHY" },
		{ name = "h", type = "INTERVAL" }, { name = "i", type = "RANGE", rangeElementType = { type = "DATE" } },
		{ name = "j", type = "STRING", collation = "und:ci", maxLength = "5" }`
	wider := strings.NewReplacer("precision = 10", "precision = 12", `"5"`, `"9"`).Replace(columns)
	runSteps(t,
		createWithRowsStep(b, declaredTableConfig(b, columns, unprotected), `{"a": true, "c": "1.25"}`),
		resource.TestStep{
			Config:           declaredTableConfig(b, wider+`, { name = "k", type = "INT64", defaultValueExpression = "7" }`, unprotected),
			ConfigPlanChecks: expectUpdateInPlace(map[string]string{"c": "NUMERIC(12, 2)", "j": "STRING(9)", "i": "RANGE<DATE>"}),
			Check: resource.ComposeTestCheckFunc(checkQueryResult(b, "c", "1.25"), asCheckFunc(func() {
				fields := b.getTable("t").Schema.Fields
				expectEqual(t, "und:ci 7", fields[9].Collation+" "+fields[10].DefaultValueExpression)
			})),
		},
	)
}

func TestTable_DatasetDefaults(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	_, err := b.api.Datasets.Patch(b.project, b.dataset, &bigquery.Dataset{
		DefaultTableExpirationMs: 86_400_000, DefaultPartitionExpirationMs: 172_800_000, DefaultCollation: "und:ci",
	}).Do()
	b.must(err)
	var tables strings.Builder
	for name, setting := range map[string]string{
		"plain": "", "lasting": "expiration_time = 0",
		"partitioned": "time_partitioning = {}", "kept": "time_partitioning = { expiration_ms = 0 }",
	} {
		fmt.Fprintf(&tables, `
			resource "bqschema_table" %q {
			  dataset_id          = "$DATASET"
			  table_id            = %[1]q
			  schema              = jsonencode([{ name = "s", type = "STRING" }])
			  deletion_protection = false
			  %s
			}`, name, setting)
	}
	runSteps(t, resource.TestStep{
		Config: b.formatConfig("%s", &tables),
		Check: resource.ComposeTestCheckFunc(
			resource.TestCheckResourceAttr("bqschema_table.partitioned", "time_partitioning.expiration_ms", "172800000"),
			resource.TestMatchResourceAttr("bqschema_table.plain", "expiration_time", regexp.MustCompile(`^\d{13}$`)),
			asCheckFunc(func() {
				expectEqual(t, 0, b.getTable("lasting").ExpirationTime)
				expectEqual(t, 0, b.getTable("kept").TimePartitioning.ExpirationMs)
			}),
		),
	})
}

func TestTable_KeepsPoliciesTagsAndKeys(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	const (
		path   = "projects/test-project/datasets/d/tables/t"
		key    = `encryption_configuration = { kms_key_name = "projects/p/locations/us/keyRings/r/cryptoKeys/`
		tagged = `"policyTags":{"names":["projects/p/locations/us/taxonomies/1/policyTags/2"]}`
		masked = `"dataPolicies":[{"name":"projects/p/locations/us/dataPolicies/mask"}]`
	)
	checkPolicies := asCheckFunc(func() {
		text, err := b.getTable("t").Schema.MarshalJSON()
		b.must(err)
		if !strings.Contains(string(text), tagged) || !strings.Contains(string(text), masked) {
			t.Errorf("a policy is missing from %s", text)
		}
	})
	first := `{"email": "a@example.com", "phone": "x"}`
	runSteps(t,
		createWithRowsStep(b, sampledTableConfig(t, b, first, unprotected, key+`one" }`, `resource_tags = { "1/env" = "test", "1/old" = "x" }`),
			first),
		planErrorStep(sampledTableConfig(t, b, first, unprotected), "adds or removes one only by copying"),
		resource.TestStep{
			PreConfig: func() {
				_, err := b.server.Do(http.MethodPatch, path, `{"resourceTags": {"1/theirs": "y"}, "schema": {"fields": [
					{"name": "email", "type": "STRING", `+tagged+`}, {"name": "phone", "type": "STRING", `+masked+`}]}}`)
				b.must(err)
			},
			Config: sampledTableConfig(t, b, `{"age": 1}`, unprotected, key+`two" }`, `resource_tags = { "1/env" = "prod" }`),
			Check: resource.ComposeTestCheckFunc(
				checkTableContents(b, "email STRING, phone STRING, age INTEGER", 1),
				checkTableSettings(b, map[string]string{
					"resourceTags":            `{"1/env":"prod","1/theirs":"y"}`,
					"encryptionConfiguration": `{"kmsKeyName":"projects/p/locations/us/keyRings/r/cryptoKeys/two"}`,
				}),
				checkPolicies,
			),
		},
		// As exported and generated schemas write a property that is not set.
		resource.TestStep{
			Config: declaredTableConfig(b, `{ name = "email", type = "STRING", policyTags = {} },
				{ name = "phone", type = "STRING", dataPolicies = null }`,
				unprotected, key+`two" }`, `resource_tags = { "1/env" = "prod" }`),
			Check: checkPolicies,
		},
	)
}

func TestTable_UnknownProviderSettings(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	config := func(run, columns string) string {
		return requiredProviders + `
			resource "terraform_data" "settings" { input = { run = "` + run + `", project = "test-project", endpoint = "` + b.endpoint + `" } }
			provider "bqschema" {
			  project                   = terraform_data.settings.output.project
			  big_query_custom_endpoint = terraform_data.settings.output.endpoint
			  default_labels            = { run = terraform_data.settings.output.run }
			}
			resource "bqschema_table" "t" {
			  dataset_id          = "d"
			  table_id            = "t"
			  schema              = jsonencode([` + columns + `])
			  deletion_protection = false
			}`
	}
	runSteps(t,
		createWithRowsStep(b, config("first", `{ name = "a", type = "INT64" }`), `{"a": 1}`),
		resource.TestStep{
			Config: config("second", `{ name = "b", type = "INT64" }`),
			Check: resource.ComposeTestCheckFunc(checkTableContents(b, "a INTEGER, b INTEGER", 1),
				checkTableSettings(b, map[string]string{"labels": `{"run":"second"}`})),
		},
	)
}
