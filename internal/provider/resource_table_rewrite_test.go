package provider

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	bigquery "google.golang.org/api/bigquery/v2"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

const allowRewrite = "allow_rewrite = true"

// parseColumns returns the schema JSON of columns that are written as in a STRUCT type.
func parseColumns(t testing.TB, columns string) string {
	t.Helper()
	record, err := schema.ParseType("STRUCT<" + columns + ">")
	if err != nil {
		t.Fatal(err)
	}
	return record.Fields.JSON()
}

// typedTableConfig configures table t from columns that are written as in a STRUCT type.
func typedTableConfig(b *backend, columns string, arguments ...string) string {
	return declaredTableConfig(b, strings.Trim(parseColumns(b.t, columns), "[]"), append(arguments, unprotected)...)
}

// listTableKinds returns the names of the dataset's tables, with only the kind of an auxiliary table.
func listTableKinds(b *backend) (names []string) {
	page, err := b.api.Tables.List(b.project, b.dataset).Do()
	b.must(err)
	for _, entry := range page.Tables {
		names = append(names, regexp.MustCompile(`^bqschema_([a-z]+)_.*`).ReplaceAllString(entry.TableReference.TableId, "$1"))
	}
	return slices.Sorted(slices.Values(names))
}

func checkTableKinds(b *backend, expected ...string) resource.TestCheckFunc {
	return asCheckFunc(func() { expectEqual(b.t, expected, listTableKinds(b)) })
}

func TestTableRewrite_ConvertsColumns(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		from, rows, to, arguments string
		columns, selectList       string
		expected                  []string
	}{
		"scalar types": {
			from: "a INT64, b STRING, c BYTES, d STRING, e STRING, f TIMESTAMP, g INT64, w INT64",
			rows: `{"a": 7, "b": "12", "c": "aGk=", "d": "hi", "e": "2024-01-31 12:00:00+00", "f": "2024-01-31T12:00:00Z", "g": 1, "w": 1}` +
				"\n{}",
			to:         "a STRING, b INT64, c STRING, d BYTES, e TIMESTAMP, f DATETIME, g JSON, w NUMERIC, added DATE",
			columns:    "a STRING, b INTEGER, c STRING, d BYTES, e TIMESTAMP, f DATETIME, g JSON, w NUMERIC, added DATE",
			selectList: "a, b, c, d, UNIX_SECONDS(e), CAST(f AS STRING), g, w",
			expected:   []string{"7,12,hi,aGk=,1706702400,2024-01-31 12:00:00,1,1", "<nil>,<nil>,<nil>,<nil>,<nil>,<nil>,<nil>,<nil>"},
		},
		"records, arrays and JSON": {
			from: "j JSON, s STRING, r STRUCT<x INT64>, one INT64, many ARRAY<INT64>, items ARRAY<STRUCT<qty INT64>>",
			rows: `{"j": {"x": 1}, "s": "{\"x\":2}", "r": {"x": 3}, "one": 4, "many": [5], "items": [{"qty": 9}, {}, {"qty": 8}]}`,
			to:   "j STRUCT<x INT64>, s STRUCT<x INT64>, r JSON, one ARRAY<INT64>, many INT64, items ARRAY<STRUCT<qty STRING>>",
			columns: "j RECORD<x INTEGER>, s RECORD<x INTEGER>, r JSON, one REPEATED INTEGER, many INTEGER, " +
				"items REPEATED RECORD<qty STRING>",
			selectList: "j.x AS jx, s.x, r, one[0], many, TO_JSON_STRING(items)",
			expected:   []string{`1,2,{"x":3},4,5,[{"qty":"9"},{"qty":null},{"qty":"8"}]`},
		},
		"nested drop and rename": {
			from: "u STRUCT<old STRING, fax STRING>, items ARRAY<STRUCT<qty INT64, gone BOOL>>, extra INT64",
			rows: `{"u": {"old": "a", "fax": "b"}, "items": [{"qty": 1, "gone": true}], "extra": 1}` + "\n{}",
			to:   "person STRUCT<name STRING>, items ARRAY<STRUCT<total INT64>>",
			arguments: `drop_columns = ["u.fax", "items.gone", "extra"]` + "\n" +
				`rename_columns = { u = "person", "u.old" = "name", "items.qty" = "items.total" }`,
			columns: "person RECORD<name STRING>, items REPEATED RECORD<total INTEGER>", selectList: "TO_JSON_STRING(STRUCT(person, items))",
			expected: []string{`{"person":null,"items":[]}`, `{"person":{"name":"a"},"items":[{"total":1}]}`},
		},
		"nested drop and rename in a RECORD that becomes JSON or STRING": {
			from: "u STRUCT<old STRING, fax STRING>, items ARRAY<STRUCT<qty INT64, gone BOOL>>, s STRUCT<n STRUCT<a INT64, b INT64>>",
			rows: `{"u": {"old": "a", "fax": "b"}, "items": [{"qty": 2, "gone": true}, {"qty": 1}], "s": {"n": {"a": 1, "b": 2}}}` + "\n{}",
			to:   "person JSON, items JSON, s STRING",
			arguments: `drop_columns = ["u.fax", "items.gone", "s.n.b"]` + "\n" +
				`rename_columns = { u = "person", "u.old" = "name" }`,
			columns: "person JSON, items JSON, s STRING", selectList: "person, items, s",
			expected: []string{`<nil>,[],<nil>`, `{"name":"a"},[{"qty":2},{"qty":1}],{"n":{"a":1}}`},
		},
		"expressions for a RECORD match fields by name": {
			from: "r STRUCT<x STRING, y STRING>, items ARRAY<STRUCT<a INT64, b INT64>>, cleared STRING",
			rows: `{"r": {"x": "X", "y": "Y"}, "items": [{"a": 3, "b": 4}, {"a": 1, "b": 2}], "cleared": "c"}` + "\n{}",
			to:   "r STRUCT<y STRING, x STRING, z NUMERIC>, items ARRAY<STRUCT<b INT64, a INT64, c INT64>>, cleared STRUCT<n INT64>",
			arguments: `rewrite_expressions = {
			  r       = "IF(old_value IS NULL, NULL, STRUCT(old_value.y, old_value.x, 1 AS z))"
			  items   = "ARRAY(SELECT AS STRUCT b, a, a + b AS c FROM UNNEST(old_value) WITH OFFSET AS i ORDER BY i)"
			  cleared = "NULL"
			}`,
			columns: "r RECORD<x STRING, y STRING, z NUMERIC>, items REPEATED RECORD<a INTEGER, b INTEGER, c INTEGER>, " +
				"cleared RECORD<n INTEGER>",
			selectList: "TO_JSON_STRING(STRUCT(r, items, cleared))",
			expected: []string{
				`{"r":null,"items":[],"cleared":null}`,
				`{"r":{"x":"X","y":"Y","z":1},"items":[{"a":3,"b":4,"c":7},{"a":1,"b":2,"c":3}],"cleared":null}`,
			},
		},
		"expressions": {
			from: "n STRING, items ARRAY<STRUCT<price FLOAT64>>", rows: `{"n": "none", "items": [{"price": 1.5}]}` + "\n" + `{"n": "07"}`,
			to: "n INT64, items ARRAY<STRUCT<price INT64>>, raw STRING",
			arguments: `rewrite_expressions = {
			  n = "SAFE_CAST(old_value AS INT64)", "items.price" = "CAST(old_value * 100 AS INT64)", raw = "n"
			}`,
			columns: "n INTEGER, items REPEATED RECORD<price INTEGER>, raw STRING", selectList: "n, items[SAFE_OFFSET(0)].price, raw",
			expected: []string{"7,<nil>,07", "<nil>,150,none"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBackend(t)
			runSteps(t,
				createWithRowsStep(b, typedTableConfig(b, test.from), test.rows),
				resource.TestStep{Config: typedTableConfig(b, test.to, allowRewrite, test.arguments), Check: resource.ComposeTestCheckFunc(
					checkTableContents(b, test.columns, len(test.expected)), checkQueryResult(b, test.selectList, test.expected...),
					checkTableKinds(b, "snapshot", "t"),
					resource.TestMatchResourceAttr(tableAddress, "snapshot_id", regexp.MustCompile(`\.bqschema_snapshot_t_\d{8}_\d{6}_\d{3}$`)),
				)},
			)
		})
	}
}

func TestTableRewrite_FollowsSamples(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	first := `{"id": 1, "repository": {"license": null}, "topic": "a"}`
	second := `{"id": "A-1", "repository": {"license": {"key": "mit"}}, "topic": ["b", "c"]}`
	runSteps(t,
		createWithRowsStep(b, sampledTableConfig(t, b, first, unprotected), first),
		planErrorStep(sampledTableConfig(t, b, second, unprotected), "Options: 1. Let the provider rewrite", "allow_rewrite = true"),
		resource.TestStep{Config: sampledTableConfig(t, b, second, unprotected, allowRewrite), Check: resource.ComposeTestCheckFunc(
			asCheckFunc(func() { b.loadJSONLines("t", second) }),
			checkTableContents(b, "id STRING, repository RECORD<license RECORD<key STRING>>, topic REPEATED STRING", 2),
			checkQueryResult(b, `id, repository.license.key, ARRAY_TO_STRING(topic, "+")`, "1,<nil>,a", "A-1,mit,b+c"),
		)},
	)
}

func TestTableRewrite_RequiresTheTimeZoneOfTheSamples(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	const sample, inParis = `{"at": "2024-01-01T10:00:00"}`, `time_zone = "Europe/Paris"`
	config := func(columnType, zone string, arguments ...string) string {
		options := "{\n" + zone + "\noverrides = { at = { type = \"" + columnType + "\" } }\nfiles"
		return strings.NewReplacer("{ files", options, `"] }`, "\"]\n}").
			Replace(sampledTableConfig(t, b, sample, append(arguments, unprotected, allowRewrite)...))
	}
	const toTimestamp = `rewrite_expressions = { "at" = "TIMESTAMP(old_value, \"Europe/Paris\")" }`
	const toDateTime = `rewrite_expressions = { "at" = "DATETIME(old_value, \"Europe/Paris\")" }`
	checkTime := func(expected string) resource.TestCheckFunc {
		return checkQueryResult(b, "CAST(`at` AS STRING)", expected)
	}
	runSteps(t,
		createWithRowsStep(b, config("DATETIME", ""), sample),
		planErrorStep(config("TIMESTAMP", inParis), "needs a time zone", toTimestamp),
		resource.TestStep{Config: config("TIMESTAMP", inParis, toTimestamp), Check: checkTime("2024-01-01 09:00:00+00")},
		planErrorStep(config("DATETIME", ""), "needs a time zone", toDateTime),
		resource.TestStep{Config: config("DATETIME", "", toDateTime), Check: checkTime("2024-01-01 10:00:00")},
	)
}

func TestTableRewrite_LossStopsApplyBeforeAnyChange(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	config := func(columnType, mode string) string {
		return declaredTableConfig(b, `{ name = "code", type = "`+columnType+`", mode = "`+mode+`" }`, unprotected, allowRewrite)
	}
	var etag string
	runSteps(t,
		createWithRowsStep(b, config("STRING", "NULLABLE"), `{"code": "007"}`+"\n"+`{"code": "secret"}`+"\n"+`{"code": "1"}`),
		resource.TestStep{
			PreConfig: func() { etag = b.getTable("t").Etag },
			Config:    config("INT64", "NULLABLE"), ExpectError: matchError("code: 2 stored values do not convert to INTEGER",
				"rewrite_expressions"),
		},
		resource.TestStep{
			PreConfig: func() {
				expectEqual(t, etag, b.getTable("t").Etag)
				expectEqual(t, []string{"t"}, listTableKinds(b))
			},
			Config: config("STRING", "REQUIRED"), Check: checkTableContents(b, "code REQUIRED STRING", 3),
		},
	)
}

func TestTableRewrite_ChangesPartitioningAndKeys(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	const key = `table_constraints = { primary_key = { columns = ["id"] } }`
	checkRows := checkQueryResult(b, "id, CAST(day AS DATE)", "1,2024-01-31", "2,2024-03-01")
	newStep := func(columns, expected string, arguments ...string) resource.TestStep {
		name, value, _ := strings.Cut(expected, "=")
		return resource.TestStep{
			Config: typedTableConfig(b, columns, append(arguments, allowRewrite, key, `clustering = ["id"]`)...),
			Check: resource.ComposeTestCheckFunc(checkRows, checkTableSettings(b, map[string]string{
				name: value, "clustering": `{"fields":["id"]}`, "tableConstraints": `{"primaryKey":{"columns":["id"]}}`,
			})),
		}
	}
	runSteps(t,
		createWithRowsStep(b, typedTableConfig(b, "id INT64, day STRING", key, `clustering = ["id"]`),
			`{"id": 1, "day": "2024-01-31"}`+"\n"+`{"id": 2, "day": "2024-03-01"}`),
		newStep("id INT64, day DATE", `rangePartitioning={"field":"id","range":{"end":"10","interval":"2"}}`,
			`range_partitioning = { field = "id", range = { start = 0, end = 10, interval = 2 } }`),
		newStep("id INT64, day DATE", `timePartitioning={"field":"day","type":"MONTH"}`, `time_partitioning = { field = "day", type = "MONTH" }`),
		newStep("id STRING, day TIMESTAMP", `timePartitioning={"field":"day","type":"MONTH"}`,
			`time_partitioning = { field = "day", type = "MONTH" }`),
		newStep("id STRING, day TIMESTAMP", "timePartitioning="),
	)
}

func TestAssumption_SnapshotAfterDropColumn(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	const drop = `drop_columns = ["fax"]`
	runSteps(t,
		resource.TestStep{
			Config: typedTableConfig(b, "n INT64, fax STRING"), Check: asCheckFunc(func() { b.loadJSONLines("t", `{"n": 1, "fax": "x"}`) }),
		},
		resource.TestStep{Config: typedTableConfig(b, "n INT64", drop)},
		resource.TestStep{Config: typedTableConfig(b, "n STRING", drop, allowRewrite), Check: checkTableContents(b, "n STRING", 1)},
	)
}

func TestAssumption_SnapshotKeepsIngestionTime(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	checkTimes := func(column, expected string) resource.TestCheckFunc {
		return asCheckFunc(func() {
			sql := fmt.Sprintf("SELECT CAST(%s AS DATE) FROM `$PROJECT`.$DATASET.t WHERE %[1]s > '2000-01-01'", column)
			expectEqual(t, []string{expected}, b.runQuery(sql))
		})
	}
	const filter = "require_partition_filter = true"
	runSteps(t,
		resource.TestStep{Config: typedTableConfig(b, "n INT64", "time_partitioning = {}", filter), Check: asCheckFunc(func() {
			b.runQuery("INSERT INTO `$PROJECT`.$DATASET.t (_PARTITIONTIME, n) VALUES (TIMESTAMP '2020-02-03', 1)")
		})},
		resource.TestStep{
			Config: typedTableConfig(b, "n STRING", "time_partitioning = {}", filter, allowRewrite), Check: checkTimes("_PARTITIONTIME",
				"2020-02-03"),
		},
		resource.TestStep{
			Config: typedTableConfig(b, "n STRING", `time_partitioning = { type = "MONTH" }`, filter, allowRewrite),
			Check:  checkTimes("_PARTITIONTIME", "2020-02-01"),
		},
		resource.TestStep{
			Config: typedTableConfig(b, "n STRING, ingested TIMESTAMP", `time_partitioning = { field = "ingested" }`, filter, allowRewrite,
				`rewrite_expressions = { ingested = "_PARTITIONTIME" }`),
			Check: checkTimes("ingested", "2020-02-01"),
		},
	)
}

// rewriteFixture is a table with one row, and the configuration that rewrites it.
type rewriteFixture struct {
	*tableDriver
	config tableConfig
}

func newRewriteFixture(t *testing.T, swapsByRename bool) rewriteFixture {
	t.Helper()
	f := rewriteFixture{tableDriver: newTableDriver(newSandbox(t))}
	f.applyAndVerify(tableConfig{Schema: parseColumns(t, "id INT64, day DATE")})
	f.b.loadJSONLines("t", `{"id": 1, "day": "2024-01-31"}`)
	f.config = tableConfig{Schema: parseColumns(t, "id STRING, day DATE"), AllowRewrite: true}
	if swapsByRename {
		f.config.TimePartitioning = []byte(`{"field": "day"}`)
	}
	return f
}

func (f rewriteFixture) planAndApply() error {
	plan, err := f.plan(f.b.t.Context(), f.config)
	if err != nil {
		return err
	}
	return f.apply(f.b.t.Context(), plan)
}

func (f rewriteFixture) patchTable(body string) {
	_, err := f.b.server.Do(http.MethodPatch, "projects/test-project/datasets/d/tables/t", body)
	f.b.must(err)
}

func (f rewriteFixture) getSnapshotID() (id string) {
	f.b.must(f.decodeAttributes(f.stored.value)["snapshot_id"].As(&id))
	return id
}

func forEachSwap(t *testing.T, test func(t *testing.T, f rewriteFixture, swapRequest sandbox.Fault)) {
	t.Helper()
	for name, swapRequest := range map[string]sandbox.Fault{
		"copy": {Method: "jobs.insert", Contains: "bqschema_swap"}, "rename": {Method: "jobs.insert", Contains: "RENAME TO"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newRewriteFixture(t, name == "rename"), swapRequest)
		})
	}
}

func TestTableRewrite_KeepsProperties(t *testing.T) {
	t.Parallel()
	forEachSwap(t, func(t *testing.T, f rewriteFixture, _ sandbox.Fault) {
		b := f.b
		b.must(b.api.Tables.Delete(b.project, b.dataset, "t").Do())
		b.createTable("t", `{"description": "Orders", "friendlyName": "All", "labels": {"team": "data"}, "resourceTags": {"1/env": "prod"},
			"expirationTime": "4102444800000", "clustering": {"fields": ["day"]}, "tableConstraints": {"primaryKey": {"columns": ["day"]}},
			"defaultRoundingMode": "ROUND_HALF_EVEN", "encryptionConfiguration": {"kmsKeyName": "projects/p/locations/us/keyRings/r/cryptoKeys/k"},
			"schema": {"fields": [{"name": "day", "type": "DATE"},
			  {"name": "id", "type": "INT64", "description": "Key", "defaultValueExpression": "0",
			   "policyTags": {"names": ["`+testPolicyTag+`"]}}]}}`)
		b.loadJSONLines("t", `{"id": 1, "day": "2024-01-31"}`)
		path := "projects/test-project/datasets/d/tables/t"
		bindings := []*bigquery.Binding{{Role: "roles/bigquery.dataViewer", Members: []string{"user:a@example.com"}}}
		_, err := b.api.Tables.SetIamPolicy(path, &bigquery.SetIamPolicyRequest{Policy: &bigquery.Policy{Bindings: bindings}}).Do()
		b.must(err)
		_, err = b.api.Datasets.Patch(b.project, b.dataset,
			&bigquery.Dataset{DefaultTableExpirationMs: 86_400_000, DefaultCollation: "und:ci"}).Do()
		b.must(err)
		describe := func() string {
			live := b.getTable("t")
			text, err := (&bigquery.Table{
				Description: live.Description, FriendlyName: live.FriendlyName, ResourceTags: live.ResourceTags, ExpirationTime: live.ExpirationTime,
				Clustering: live.Clustering, TableConstraints: live.TableConstraints, EncryptionConfiguration: live.EncryptionConfiguration,
				DefaultRoundingMode: live.DefaultRoundingMode, DefaultCollation: live.DefaultCollation,
			}).MarshalJSON()
			b.must(err)
			return fmt.Sprint(string(text), live.Labels["team"], live.Schema.Fields[1].Description, listTaggedColumns("", live.Schema.Fields))
		}
		before := describe()
		b.server.Configure(func(settings *sandbox.Settings) { settings.RequireResultKey = true })
		f.applyAndVerify(f.config)

		expectEqual(t, before, describe())
		expectEqual(t, `"0"`, b.getTable("t").Schema.Fields[1].DefaultValueExpression)
		policy, err := b.api.Tables.GetIamPolicy(path, &bigquery.GetIamPolicyRequest{}).Do()
		b.must(err)
		expectEqual(t, bindings, policy.Bindings)
		snapshot := b.getTable(strings.TrimPrefix(f.getSnapshotID(), "test-project.d."))
		expectEqual(t, 30, (snapshot.ExpirationTime-snapshot.CreationTime+time.Hour.Milliseconds())/(24*time.Hour).Milliseconds())
		expectEqual(t, b.getTable("t").EncryptionConfiguration, snapshot.EncryptionConfiguration)
		expectEqual(t, true, f.decodeAttributes(f.stored.value)["effective_labels"].Equal(
			tftypes.NewValue(tftypes.Map{ElementType: tftypes.String}, map[string]tftypes.Value{"team": tftypes.NewValue(tftypes.String, "data")})))
	})
}

func TestTableRewrite_KeepsDataPolicies(t *testing.T) {
	t.Parallel()
	f := newRewriteFixture(t, false)
	f.patchTable(`{"schema": {"fields": [
		{"name": "id", "type": "INTEGER", "dataPolicies": [{"name": "projects/p/locations/us/dataPolicies/m"}]},
		{"name": "day", "type": "DATE"}]}}`)
	f.applyAndVerify(f.config)
	for _, name := range []string{"t", strings.TrimPrefix(f.getSnapshotID(), "test-project.d.")} {
		expectEqual(t, 1, len(f.b.getTable(name).Schema.Fields[0].DataPolicies))
	}
}

func TestTableRewrite_Rejections(t *testing.T) {
	t.Parallel()
	for phrase, prepare := range map[string]func(f *rewriteFixture){
		"streaming buffer cannot be rewritten": func(f *rewriteFixture) {
			f.b.server.Configure(func(settings *sandbox.Settings) { settings.StreamingBuffer = true })
			insertStreamingRow(f.b, "id")
		},
		"row access policies cannot be rewritten": func(f *rewriteFixture) {
			f.b.must(f.b.server.AddRowAccessPolicy("test-project", "d", "t", "all", "TRUE", sandbox.Principal))
		},
		"change data capture cannot be rewritten": func(f *rewriteFixture) {
			f.patchTable(`{"tableConstraints": {"primaryKey": {"columns": ["day"]}}}`)
			f.b.must(f.b.server.StartChangeDataCapture("test-project", "d", "t"))
		},
		"a column was dropped": func(f *rewriteFixture) {
			f.b.server.Configure(func(settings *sandbox.Settings) { settings.RejectCopyAfterDropColumn = true })
			f.b.runQuery("ALTER TABLE d.t ADD COLUMN fax STRING")
			f.b.runQuery("ALTER TABLE d.t DROP COLUMN fax")
		},
		// BigQuery denies a masked reader the snapshot.
		"creating snapshot": func(f *rewriteFixture) {
			f.b.editTable("t", func(live *bigquery.Table) { setPolicyTag(live.Schema.Fields[0], testPolicyTag) })
			f.b.server.Configure(func(settings *sandbox.Settings) { settings.MaskedReader = true })
		},
		"cannot read every stored value": func(f *rewriteFixture) {
			f.b.editTable("t", func(live *bigquery.Table) { setPolicyTag(live.Schema.Fields[0], testPolicyTag) })
			f.b.server.Inject(sandbox.Fault{Method: "tables.insert", Contains: "bqschema_staging", Before: func() {
				f.b.server.Configure(func(settings *sandbox.Settings) { settings.MaskedReader = true })
			}})
		},
		"A new REQUIRED column has no value": func(f *rewriteFixture) {
			f.config.Schema = `[{"name": "more", "type": "INT64", "mode": "REQUIRED"}]`
		},
		"check rewrite_expressions": func(f *rewriteFixture) { f.config.Expressions = map[string]string{"id": "missing_column"} },
		"can quote a stored value": func(f *rewriteFixture) {
			f.config.Expressions = map[string]string{"id": "CAST(CAST(CAST(day AS STRING) AS INT64) AS STRING)"}
		},
	} {
		t.Run(phrase, func(t *testing.T) {
			t.Parallel()
			f := newRewriteFixture(t, false)
			prepare(&f)
			message := fmt.Sprint(f.planAndApply())
			expectMatch(t, message, phrase)
			expectEqual(t, false, strings.Contains(message, "2024-01-31"))
			expectEqual(t, "id INTEGER, day DATE", describeFields(f.b.getTable("t").Schema.Fields))
			expectEqual(t, []string{"t"}, listTableKinds(f.b))
			expectEqual(t, 0, len(f.b.getTable("t").Labels))
		})
	}
}

func insertStreamingRow(b *backend, column string) {
	rows := []*bigquery.TableDataInsertAllRequestRows{{Json: map[string]bigquery.JsonValue{column: 2}}}
	_, err := b.api.Tabledata.InsertAll(b.project, b.dataset, "t", &bigquery.TableDataInsertAllRequest{Rows: rows}).Do()
	b.must(err)
}

func TestTableRewrite_DatasetDefaults(t *testing.T) {
	t.Parallel()
	f := newRewriteFixture(t, true)
	f.applyAndVerify(f.config)
	b := f.b
	_, err := b.api.Datasets.Patch(b.project, b.dataset, &bigquery.Dataset{DefaultPartitionExpirationMs: 86_400_000}).Do()
	b.must(err)
	f.config.Schema = parseColumns(t, "id INT64, day DATE")
	expectMatch(t, fmt.Sprint(f.planAndApply()), "The snapshot would lose partitions", "snapshot_dataset_id")

	_, err = b.api.Datasets.Insert(b.project, &bigquery.Dataset{DatasetReference: &bigquery.DatasetReference{DatasetId: "backup"}}).Do()
	b.must(err)
	f.config.SnapshotDataset = "backup"
	f.applyAndVerify(f.config)
	expectMatch(t, f.getSnapshotID(), "test-project.backup.bqschema_snapshot_d_t_")
	expectEqual(t, []string{"1"}, b.runQuery("SELECT id FROM d.t"))
	expectEqual(t, []string{"1"}, b.runQuery("SELECT id FROM `"+f.getSnapshotID()+"`"))
}

func TestTableRewrite_IgnoresDatasetRoundingMode(t *testing.T) {
	t.Parallel()
	f := newRewriteFixture(t, false)
	f.applyAndVerify(tableConfig{Schema: parseColumns(t, "price NUMERIC")})
	_, err := f.b.api.Datasets.Patch(f.b.project, f.b.dataset, &bigquery.Dataset{DefaultRoundingMode: "ROUND_HALF_EVEN"}).Do()
	f.b.must(err)
	f.applyAndVerify(f.config)
	expectEqual(t, "ROUND_HALF_AWAY_FROM_ZERO", f.b.getTable("t").Schema.Fields[2].RoundingMode)
}

func TestTableRewrite_WriteBeforeSwapLeavesTableUnchanged(t *testing.T) {
	t.Parallel()
	forEachSwap(t, func(t *testing.T, f rewriteFixture, _ sandbox.Fault) {
		f.b.server.Inject(sandbox.Fault{Contains: "INSERT INTO", Before: func() { f.b.loadJSONLines("t", `{"id": 2}`) }})
		expectMatch(t, fmt.Sprint(f.planAndApply()), "The table changed during the rewrite")
		f.b.must(checkTableContents(f.b, "id INTEGER, day DATE", 2)(nil))
		expectEqual(t, []string{"t"}, listTableKinds(f.b))
		f.applyAndVerify(f.config)
		f.b.must(checkTableContents(f.b, "id STRING, day DATE", 2)(nil))
	})
}

func TestTableRewrite_WriteInLastGapIsPreservedAndReported(t *testing.T) {
	t.Parallel()
	forEachSwap(t, func(t *testing.T, f rewriteFixture, swapRequest sandbox.Fault) {
		swapRequest.Before = func() { f.b.loadJSONLines("t", `{"id": 2}`) }
		f.b.server.Inject(swapRequest)
		message := fmt.Sprint(f.planAndApply())
		expectMatch(t, message, "A concurrent write is missing")
		replaced := regexp.MustCompile(`bqschema_replaced_\w+`).FindString(message)
		expectEqual(t, []string{"1", "2"}, f.b.runQuery("SELECT id FROM d."+replaced+" ORDER BY id"))
		expectEqual(t, 0, f.b.getTable(replaced).ExpirationTime)
		f.expectEmptyPlan(f.config)
		expectMatch(t, strings.Join(f.refreshWarnings, "\n"), "A concurrent write is missing", replaced)
		f.b.must(f.b.api.Tables.Delete(f.b.project, f.b.dataset, replaced).Do())
		f.expectEmptyPlan(f.config)
		expectEqual(t, nil, f.refreshWarnings)
	})
}

func TestTableRewrite_PolicyTagInLastGapIsReported(t *testing.T) {
	t.Parallel()
	forEachSwap(t, func(t *testing.T, f rewriteFixture, swapRequest sandbox.Fault) {
		swapRequest.Before = func() {
			f.b.editTable("t", func(live *bigquery.Table) { setPolicyTag(live.Schema.Fields[0], testPolicyTag) })
		}
		f.b.server.Inject(swapRequest)
		expectMatch(t, fmt.Sprint(f.planAndApply()), "A concurrent write is missing")
	})
}

func TestTableRewrite_LostStateNeverCreatesEmptyTable(t *testing.T) {
	t.Parallel()
	f := newRewriteFixture(t, true)
	f.b.server.Inject(sandbox.Fault{Contains: "RENAME TO", Skip: 1, Status: http.StatusForbidden, Reason: "accessDenied",
		Times: sandbox.Always})
	expectMatch(t, fmt.Sprint(f.planAndApply()), "could not rewrite the table")
	expectEqual(t, []string{"journal", "replaced", "snapshot", "staging"}, listTableKinds(f.b))
	f.b.server.ClearFaults()

	f.tableDriver = newTableDriver(f.b)
	expectMatch(t, fmt.Sprint(f.planAndApply()), "The table exists already")
	f.b.must(checkTableContents(f.b, "id INTEGER, day DATE", 1)(nil))
	expectEqual(t, []string{"t"}, listTableKinds(f.b))
}

func TestTableRewrite_TableCreatedBetweenRenamesIsReported(t *testing.T) {
	t.Parallel()
	f := newRewriteFixture(t, true)
	f.b.server.Inject(sandbox.Fault{Contains: "RENAME TO", Skip: 1, Status: http.StatusForbidden, Reason: "accessDenied",
		Times: sandbox.Always})
	// A killed apply saves no state.
	stored := f.stored
	expectMatch(t, fmt.Sprint(f.planAndApply()), "could not rewrite the table")
	f.stored = stored
	f.b.server.ClearFaults()

	original := tableConfig{Schema: parseColumns(t, "id INT64, day DATE")}
	f.b.createTable("t", `{"schema": {"fields": `+original.Schema+`}}`)
	f.config = original
	expectMatch(t, fmt.Sprint(f.planAndApply()), "another writer created the table", "bqschema_replaced_t_")
}

func TestTableRewrite_RevertedConfigurationCleansUp(t *testing.T) {
	t.Parallel()
	forEachSwap(t, func(t *testing.T, f rewriteFixture, _ sandbox.Fault) {
		plan, err := f.plan(t.Context(), f.config)
		f.b.must(err)
		ctx, kill := context.WithCancel(t.Context())
		f.b.server.Inject(sandbox.Fault{Contains: "INSERT INTO", Before: kill})
		stored := f.stored
		_ = f.apply(ctx, plan)
		f.stored = stored
		expectEqual(t, []string{"journal", "snapshot", "staging", "t"}, listTableKinds(f.b))
		f.applyAndVerify(tableConfig{Schema: parseColumns(t, "id INT64, day DATE")})
		expectEqual(t, []string{"t"}, listTableKinds(f.b))
	})
}

func TestTableRewrite_SplitsInsertByPartitions(t *testing.T) {
	t.Parallel()
	f := newRewriteFixture(t, true)
	f.b.runQuery("INSERT INTO d.t (id, day) SELECT n, DATE_ADD(DATE '2000-01-01', INTERVAL n DAY) FROM UNNEST(GENERATE_ARRAY(1, 4100)) AS n " +
		"UNION ALL SELECT 0, NULL")
	f.b.server.ClearRequests()
	f.applyAndVerify(f.config)
	inserts := slices.DeleteFunc(f.b.server.Requests("jobs.insert"),
		func(r sandbox.Request) bool { return !strings.HasPrefix(r.SQL, "INSERT") })
	expectEqual(t, 2, len(inserts))
	expectEqual(t, 4102, f.b.getTable("t").NumRows)
}

func TestTableRewrite_MaximumBytesBilledLimitsTheTotal(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	config := func(mebibytes int, columns string) string {
		b.settings = fmt.Sprint("maximum_bytes_billed = ", mebibytes<<20)
		return typedTableConfig(b, columns, allowRewrite)
	}
	// Each query bills the minimum of 10 MiB.
	runSteps(t,
		createWithRowsStep(b, config(25, "n INT64"), `{"n": 1}`),
		resource.TestStep{Config: config(25, "n STRING"), ExpectError: matchError("The rewrite exceeds maximum_bytes_billed")},
		resource.TestStep{Config: config(30, "n STRING"), Check: checkTableKinds(b, "snapshot", "t")},
	)
}

func TestTableRewrite_PlanNamesDependents(t *testing.T) {
	t.Parallel()
	f := newRewriteFixture(t, false)
	f.b.createTable("totals", `{"materializedView": {"query": "SELECT COUNT(*) AS n FROM d.t"}}`)
	f.b.must(f.b.server.AddIndex("test-project", "d", "t", sandbox.SearchIndex, "words"))
	plan, err := f.plan(t.Context(), f.config)
	f.b.must(err)
	expectMatch(t, strings.Join(plan.warnings, "\n"), "The table will be rewritten: test-project.d.t", "id: INTEGER -> STRING",
		"rows: 1, bytes: 16", "30 days", "bqschema_snapshot_t_<time>", "Pause all writers",
		"created again: totals", "1 search or vector indexes")
}

func TestTableRewrite_LoadsOnlyNewFiles(t *testing.T) {
	t.Parallel()
	for name, partitioning := range map[string]string{"copy": "", "rename": "time_partitioning = {}"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newSandbox(t)
			first, second := writeSample(t, "a.jsonl", `{"id": 1}`), writeSample(t, "b.jsonl", `{"id": "A-2"}`)
			config := func(files string, arguments ...string) string {
				return b.formatConfig(`
					data "bqschema_inferred" "t" { files = [%s] }
					resource "bqschema_table" "t" {
					  dataset_id = "$DATASET"
					  table_id   = "t"
					  shape      = data.bqschema_inferred.t.shape
					  %s
					}
					resource "bqschema_load" "t" {
					  dataset_id        = bqschema_table.t.dataset_id
					  table_id          = bqschema_table.t.table_id
					  files             = [%[1]s]
					  write_disposition = "WRITE_APPEND"
					}`, files, strings.Join(append(arguments, unprotected), "\n"))
			}
			rewrite := config(first+", "+second, allowRewrite, partitioning)
			runSteps(t,
				resource.TestStep{Config: config(first)},
				// The table is left without its name, or without its lineage label.
				resource.TestStep{
					PreConfig: func() {
						denial := sandbox.Fault{Status: http.StatusForbidden, Reason: "accessDenied", Times: sandbox.Always}
						if name == "copy" {
							denial.Method, denial.Contains = "tables.patch", "bqschema_lineage"
						} else {
							denial.Contains, denial.Skip = "RENAME TO", 1
						}
						b.server.Inject(denial)
					},
					Config: rewrite, ExpectError: matchError("could not rewrite the table"),
				},
				resource.TestStep{PreConfig: func() { b.server.ClearFaults() }, Config: rewrite, Check: checkQueryResult(b, "id", "1", "A-2")},
			)
		})
	}
}

func TestTableRewrite_GuideRestoresSnapshot(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile(tableGuidePath)
	if err != nil {
		t.Fatal(err)
	}
	statements := regexp.MustCompile("(?m)^(?:DROP TABLE|CREATE OR REPLACE TABLE) .*").FindAllString(string(guide), -1)
	forEachSwap(t, func(t *testing.T, f rewriteFixture, _ sandbox.Fault) {
		f.applyAndVerify(f.config)
		names := strings.NewReplacer("acme-data.raw.orders", "test-project.d.t", "SNAPSHOT_ID", f.getSnapshotID())
		for _, statement := range statements {
			if f.config.TimePartitioning != nil || !strings.HasPrefix(statement, "DROP") {
				f.b.runQuery(names.Replace(statement))
			}
		}
		f.b.must(checkTableContents(f.b, "id INTEGER, day DATE", 1)(nil))
		f.applyAndVerify(tableConfig{Schema: parseColumns(t, "id INT64, day DATE")})
	})
}
