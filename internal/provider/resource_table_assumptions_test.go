package provider

import (
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	bigquery "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/googleapi"
)

// These tests check what the product assumes and BigQuery does not
// document. The sandbox shares these assumptions: only `make testacc` confirms them.

func TestAssumption_SamplesLoadUnconverted(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		samples, columns, selectList string
		rows                         []string
	}{
		"numbers and booleans into STRING": {
			`{"v": "text"} {"v": 12} {"v": 1.10} {"v": 1e3} {"v": true}`,
			"v STRING", "v", []string{"1.10", "12", "1e3", "text", "true"},
		},
		"T in a DATETIME": {
			`{"v": "2024-01-31T12:30:45.123456"}`, "v DATETIME", "CAST(v AS STRING)", []string{"2024-01-31 12:30:45.123456"},
		},
		"nested arrays into JSON": {
			`{"v": [[1, 2], [], ["a", null]]}`, "v JSON", "TO_JSON_STRING(v)", []string{`[[1,2],[],["a",null]]`},
		},
		"flexible names and {} in a RECORD": {
			`{"v": {"unit price%": 1}} {"v": {}}`, "v RECORD<unit price% INTEGER>", "IFNULL(v.`unit price%`, 0)", []string{"0", "1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, lines := newBackend(t), strings.ReplaceAll(test.samples, `} {"v"`, "}\n{\"v\"")
			runSteps(t, resource.TestStep{Config: sampledTableConfig(t, b, lines, unprotected), Check: resource.ComposeTestCheckFunc(
				resource.TestCheckResourceAttr("data.bqschema_inferred.t", "loads_as_is", "true"),
				asCheckFunc(func() { b.loadJSONLines("t", lines) }),
				checkTableContents(b, test.columns, len(test.rows)),
				checkQueryResult(b, test.selectList, test.rows...),
			)})
		})
	}
}

func TestAssumption_NestedFieldsRelaxAndWiden(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	const description = "`a` \"b\" 'c' \\ ); DROP\nTABLE t"
	record := func(number, mode string) string {
		return declaredTableConfig(b, `{ name = "it's s", type = "RECORD", description = "Outer", fields = [
			{ name = "n >", type = "`+number+`" }, { name = "from", type = "STRING" },
				{ name = "may", type = "STRING", mode = "`+mode+`" }] }`, unprotected)
	}
	runSteps(t,
		createWithRowsStep(b, record("INT64", "REQUIRED"), `{"it's s": {"n >": 5, "from": "a", "may": "b"}}`),
		resource.TestStep{
			PreConfig: func() {
				b.editTable("t", func(table *bigquery.Table) { table.Schema.Fields[0].Fields[1].Description = description })
			},
			Config: record("FLOAT64", "NULLABLE"),
			Check: resource.ComposeTestCheckFunc(checkTableContents(b, "it's s RECORD<n > FLOAT, from STRING, may STRING>", 1), asCheckFunc(func() {
				outer := b.getTable("t").Schema.Fields[0]
				expectEqual(t, "Outer "+description, outer.Description+" "+outer.Fields[1].Description)
			})),
		},
	)
}

// getExternalResource returns the name of a Google Cloud resource that the tests cannot create.
// On a real project it comes from an environment variable, without which the test is skipped.
func getExternalResource(t *testing.T, variable, sandboxName string) string {
	t.Helper()
	if realProject() == "" {
		return sandboxName
	}
	name := os.Getenv(variable)
	if name == "" {
		t.Skip(variable + " is not set")
	}
	return name
}

func TestAssumption_PatchKeepsDataPolicies(t *testing.T) {
	t.Parallel()
	policy := getExternalResource(t, "BQSCHEMA_TEST_DATA_POLICY", "projects/p/locations/us/dataPolicies/mask")
	b := newBackend(t)
	runSteps(t,
		resource.TestStep{Config: declaredTableConfig(b, `{ name = "a", type = "STRING" }`, unprotected)},
		resource.TestStep{
			PreConfig: func() {
				b.editTable("t", func(live *bigquery.Table) {
					live.Schema.Fields[0].DataPolicies = []*bigquery.DataPolicyOption{{Name: policy}}
				})
			},
			Config: declaredTableConfig(b, `{ name = "b", type = "STRING" }`, unprotected),
			Check:  asCheckFunc(func() { expectEqual(t, 1, len(b.getTable("t").Schema.Fields[0].DataPolicies)) }),
		},
	)
}

func TestAssumption_PatchReplacesKMSKey(t *testing.T) {
	t.Parallel()
	const keyRing = "projects/p/locations/us/keyRings/r/cryptoKeys/"
	keys := strings.Split(getExternalResource(t, "BQSCHEMA_TEST_KMS_KEYS", keyRing+"one,"+keyRing+"two"), ",")
	b := newBackend(t)
	var steps []resource.TestStep
	for _, key := range keys {
		steps = append(steps, resource.TestStep{
			Config: declaredTableConfig(b, `{ name = "a", type = "STRING" }`, unprotected,
				`encryption_configuration = { kms_key_name = "`+key+`" }`),
			Check: asCheckFunc(func() {
				expectEqual(t, true, strings.HasPrefix(b.getTable("t").EncryptionConfiguration.KmsKeyName, key))
			}),
		})
	}
	runSteps(t, steps...)
}

func TestAssumption_PatchSetsAndRemovesResourceTags(t *testing.T) {
	t.Parallel()
	key, value, _ := strings.Cut(getExternalResource(t, "BQSCHEMA_TEST_RESOURCE_TAG", "1/env=test"), "=")
	b := newBackend(t)
	const columns = `{ name = "a", type = "STRING" }`
	runSteps(t,
		resource.TestStep{Config: declaredTableConfig(b, columns, unprotected)},
		resource.TestStep{
			Config: declaredTableConfig(b, columns, unprotected, `resource_tags = { "`+key+`" = "`+value+`" }`),
			Check:  asCheckFunc(func() { expectEqual(t, value, b.getTable("t").ResourceTags[key]) }),
		},
		resource.TestStep{Config: declaredTableConfig(b, columns, unprotected),
			Check: checkTableSettings(b, map[string]string{"resourceTags": ""})},
	)
}

func TestAssumption_FloatGuardReadsEveryPartition(t *testing.T) {
	t.Parallel()
	for name, partitioning := range map[string]string{
		"ingestion time": "time_partitioning = {}",
		"ranges":         `range_partitioning = { field = "id", range = { start = 0, end = 10, interval = 5 } }`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBackend(t)
			table := func(number string) string {
				return declaredTableConfig(b, `{ name = "id", type = "INT64" }, { name = "n", type = "`+number+`" }`, unprotected, partitioning,
					"require_partition_filter = true")
			}
			const inexact = `"n": "9007199254740993"}` + "\n"
			runSteps(t,
				createWithRowsStep(b, table("INT64"), `{"id": 1, `+inexact+`{"id": -99, `+inexact+`{`+inexact+`{"n": 1}`),
				resource.TestStep{Config: table("FLOAT64"), ExpectError: matchError("3 of its stored values")},
			)
		})
	}
}

func TestAssumption_WritesChangeLastModifiedTime(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createTable("t", `{"schema": {"fields": [{"name": "n", "type": "INT64"}]}}`)
	created := b.getTable("t").LastModifiedTime
	b.loadJSONLines("t", `{"n": 1}`)
	loaded := b.getTable("t").LastModifiedTime
	b.runQuery("INSERT INTO `$PROJECT`.$DATASET.t (n) VALUES (2)")
	if inserted := b.getTable("t"); created >= loaded || loaded >= inserted.LastModifiedTime || inserted.NumRows != 2 {
		t.Errorf("lastModifiedTime was %d, %d and %d, and numRows is %d", created, loaded, inserted.LastModifiedTime, inserted.NumRows)
	}
}

// The rewrite fails, or reports a concurrent write, unless time travel gives the old columns and rows.
func TestAssumption_TimeTravelReachesPastACopy(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	runSteps(t,
		createWithRowsStep(b, typedTableConfig(b, "n INT64"), `{"n": 1}`),
		resource.TestStep{Config: typedTableConfig(b, "n STRING", allowRewrite), Check: checkTableKinds(b, "snapshot", "t")},
	)
}

func TestAssumption_RenameKeepsLabelsAndCreationTime(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createTable("old", `{"labels": {"team": "data"}, "schema": {"fields": [{"name": "n", "type": "INT64"}]}}`)
	before := b.getTable("old")
	b.runQuery("ALTER TABLE `$PROJECT`.$DATASET.old RENAME TO t")
	expectEqual(t, before.Labels, b.getTable("t").Labels)
	expectEqual(t, before.CreationTime, b.getTable("t").CreationTime)
}

func TestAssumption_StaleETagReturns412(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createTable("t", `{"schema": {"fields": [{"name": "a", "type": "STRING"}]}}`)
	patch := b.api.Tables.Patch(b.project, b.dataset, "t", &bigquery.Table{Description: "ours"})
	patch.Header().Set("If-Match", b.getTable("t").Etag)
	b.runQuery("ALTER TABLE `$PROJECT`.$DATASET.t ADD COLUMN b STRING")
	_, err := patch.Do()
	if apiErr, ok := errors.AsType[*googleapi.Error](err); !ok || apiErr.Code != http.StatusPreconditionFailed {
		t.Errorf("got %v", err)
	}
}
