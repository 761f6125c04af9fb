package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/bigquery"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

const idField = `{"name":"id","type":"INTEGER"}`

func numberedFields(n int) string {
	fields := make([]string, n)
	for i := range fields {
		fields[i] = fmt.Sprintf(`{"name":"c%d","type":"STRING"}`, i)
	}
	return strings.Join(fields, ",")
}

func nestedFields(records int) string {
	return strings.Repeat(`{"name":"r","type":"RECORD","fields":[`, records) + idField + strings.Repeat("]}", records)
}

func TestCreateTable(t *testing.T) {
	f := newFixture(t)
	f.createTable("parent", idField, `"tableConstraints":{"primaryKey":{"columns":["id"]}}`)
	key := func(table, column string) string {
		return `"tableConstraints":{"foreignKeys":[{"referencedTable":{"projectId":"p","datasetId":"d","tableId":"` + table +
			`"},"columnReferences":[{"referencingColumn":"id","referencedColumn":"` + column + `"}]}]}`
	}
	for i, c := range []struct{ fields, property, expectedError string }{
		{fields: `{"name":"1 größe-%#","type":"string"}`},
		{fields: `{"name":"a.b","type":"STRING"}`, expectedError: "Invalid field name"},
		{fields: `{"name":"_partitionx","type":"STRING"}`, expectedError: "Invalid field name"},
		{fields: `{"name":"` + strings.Repeat("é", 300) + `","type":"STRING"}`},
		{fields: `{"name":"` + strings.Repeat("é", 301) + `","type":"STRING"}`, expectedError: "Invalid field name"},
		{`{"name":"r","type":"RECORD","fields":[` + idField + `,{"name":"ID","type":"DATE"}]}`, "", "Field r.ID already exists"},
		{fields: `{"name":"r","type":"RECORD"}`, expectedError: "has no schema"},
		{fields: `{"name":"r","type":"RANGE"}`, expectedError: "rangeElementType"},
		{fields: `{"name":"n","type":"NUMERIC","precision":38,"scale":9}`},
		{fields: `{"name":"n","type":"NUMERIC","precision":"31","scale":"1"}`, expectedError: "precision"},
		{fields: nestedFields(14)},
		{fields: nestedFields(15), expectedError: "too deeply nested"},
		{fields: numberedFields(10000)},
		{fields: numberedFields(9999) + "," + nestedFields(1), expectedError: "Too many total"},
		{idField, `"labels":{"Team":"x"}`, "Label key"},
		{idField, `"resourceTags":{"env":"x"}`, "namespaced"},
		{idField, `"clustering":{"fields":["missing"]}`, "cannot be found"},
		{`{"name":"x","type":"FLOAT"}`, `"clustering":{"fields":["x"]}`, "not supported for clustering"},
		{idField, `"timePartitioning":{}`, "Invalid value for type"},
		{`{"name":"x","type":"DATE"}`, `"timePartitioning":{"type":"HOUR","field":"x"}`, "can only be of type"},
		{idField, `"rangePartitioning":{"field":"id","range":{"start":"0","end":"10000","interval":"1"}}`, ""},
		{idField, `"rangePartitioning":{"field":"id","range":{"start":"0","end":"10001","interval":"1"}}`, "Too many partitions"},
		{idField, `"requirePartitionFilter":true`, "not partitioned"},
		{`{"name":"id","type":"GEOGRAPHY"}`, `"clustering":{"fields":["id"]}`, ""},
		{`{"name":"id","type":"GEOGRAPHY"}`, `"tableConstraints":{"primaryKey":{"columns":["id"]}}`, "not supported for primary key"},
		{`{"name":"id","type":"TIME"}`, key("parent", "id"), "not supported for foreign key"},
		{idField, key("parent", "id"), ""},
		{idField, key("parent", "other"), "must be the primary key"},
		{idField, key("missing", "id"), "Not found"},
	} {
		_, err := f.Do("POST", tables, tableJSON(fmt.Sprint("t", i), c.fields, strings.Fields(c.property)...))
		checkError(t, err, c.expectedError)
	}
	checkStatus(t, f.getTable("parent").Create(t.Context(), nil), 409, "duplicate")
	checkStatus(t, f.getTable("a/b").Create(t.Context(), nil), 400, "invalid")
	checkStatus(t, f.client.Dataset("d").Delete(t.Context()), 400, "resourceInUse")
}

func TestPatchSchema(t *testing.T) {
	const (
		required = `{"name":"id","type":"INTEGER","mode":"REQUIRED"}`
		tagged   = `{"name":"id","type":"INTEGER","policyTags":{"names":["tag"]}}`
		added    = `{"name":"b","type":"DATE"}`
	)
	record := func(fields string) string { return `{"name":"r","type":"RECORD","fields":[` + fields + `]}` }
	f := newFixture(t)
	for i, c := range []struct{ from, patch, expected, expectedError string }{
		{from: `{"name":"id","type":"int64","future":[1]}`, patch: ``, expected: `{"name":"id","type":"INTEGER","future":[1]}`},
		{from: idField, patch: added + "," + idField, expected: idField + "," + added},
		{from: record(idField), patch: record(added + "," + idField), expected: record(idField + "," + added)},
		{from: idField, patch: idField + "," + record(required), expected: idField + "," + record(required)},
		{from: idField, patch: `{"name":"id","type":"INT64","mode":"nullable"}`, expected: idField},
		{from: required, patch: idField, expected: `{"name":"id","type":"INTEGER","mode":"NULLABLE"}`},
		{from: tagged, patch: idField, expected: tagged},
		{from: tagged, patch: `{"name":"id","type":"INTEGER","policyTags":{}}`, expected: tagged},
		{from: tagged, patch: `{"name":"id","type":"INTEGER","policyTags":{"names":[]}}`, expected: idField},
		{from: `{"name":"id","type":"INTEGER","description":"x"}`, patch: idField, expected: idField},
		{from: idField, patch: added, expectedError: "Field id is missing in new schema"},
		{from: record(idField), patch: record(added), expectedError: "Field r.id is missing in new schema"},
		{from: idField, patch: required, expectedError: "changed mode from NULLABLE to REQUIRED"},
		{from: idField, patch: `{"name":"id","type":"NUMERIC"}`, expectedError: "changed type from INTEGER to NUMERIC"},
		{from: record(added), patch: record(added + "," + required), expectedError: "Cannot add required fields"},
		{from: idField, patch: idField + `,{"name":"b","type":"INTEGER","defaultValueExpression":"1"}`, expectedError: "default value"},
	} {
		name := fmt.Sprint("t", i)
		f.createTable(name, c.from)
		_, err := f.Do("PATCH", tables+"/"+name, `{"schema":{"fields":[`+c.patch+`]}}`)
		checkError(t, err, c.expectedError)
		if c.expectedError != "" {
			c.expected = c.from
		}
		f.checkFields(name, c.expected)
	}
}

func TestPatch_MergesPropertiesAndChecksETag(t *testing.T) {
	f := newFixture(t)
	f.createTable("my table", idField, `"labels":{"a":"1","b":"2"}`, `"future":{"x":1}`,
		`"timePartitioning":{"type":"DAY"}`, `"clustering":{"fields":["id"]}`)
	before, err := f.getTable("my table").Metadata(t.Context())
	checkError(t, err, "")
	change := bigquery.TableMetadataToUpdate{RequirePartitionFilter: true, Clustering: &bigquery.Clustering{}}
	change.DeleteLabel("a")
	change.SetLabel("c", "3")
	_, err = f.getTable("my table").Update(t.Context(), change, before.ETag)
	checkError(t, err, "")
	const path = tables + "/my%20table"
	f.checkProperty(path, "labels", `{"b":"2","c":"3"}`)
	f.checkProperty(path, "future", `{"x":1}`)
	f.checkProperty(path, "clustering", "")
	f.checkProperty(path, "timePartitioning", `{"type":"DAY","requirePartitionFilter":true}`)

	_, err = f.getTable("my table").Update(t.Context(), change, before.ETag)
	checkStatus(t, err, 412, "conditionNotMet")
	_, err = f.Do("PATCH", path, `{"timePartitioning":{"type":"HOUR"}}`)
	checkError(t, err, "Cannot change partitioning")
	f.mustDo("PUT", path, `{"timePartitioning":{"type":"DAY"}}`)
	f.checkProperty(path, "labels", "")
}

func TestTable_InheritsDatasetDefaults(t *testing.T) {
	f := newFixture(t)
	f.mustDo("PATCH", "projects/p/datasets/d", `{"defaultTableExpirationMs":"7200000","defaultPartitionExpirationMs":"86400000",
		"defaultCollation":"und:ci","defaultRoundingMode":"ROUND_HALF_EVEN","defaultEncryptionConfiguration":{"kmsKeyName":"k"}}`)
	f.createTable("daily", `{"name":"s","type":"STRING"},{"name":"n","type":"DECIMAL"}`, `"timePartitioning":{"type":"DAY"}`)
	f.checkFields("daily",
		`{"name":"s","type":"STRING","collation":"und:ci"},{"name":"n","type":"NUMERIC","roundingMode":"ROUND_HALF_EVEN"}`)
	f.checkProperty(tables+"/daily", "timePartitioning", `{"type":"DAY","expirationMs":"86400000"}`)
	f.checkProperty(tables+"/daily", "encryptionConfiguration", `{"kmsKeyName":"k"}`)
	f.checkProperty(tables+"/daily", "expirationTime", "")
	f.createTable("plain", numberedFields(1), `"defaultCollation":""`)
	f.checkFields("plain", numberedFields(1))
	plain, err := f.getTable("plain").Metadata(t.Context())
	if err != nil || plain.ExpirationTime.Sub(plain.CreationTime).Round(time.Hour) != 2*time.Hour {
		t.Errorf("got %+v, %v", plain, err)
	}
}

func TestPatch_ShorterExpirationRemovesPartitions(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", `{"name":"day","type":"DATE"}`, `"timePartitioning":{"type":"DAY","field":"day"}`)
	f.insertRows("t", `{"day":"2001-01-01"}`, `{"day":"2150-01-01"}`, `{}`)
	f.mustDo("PATCH", tables+"/t", `{"timePartitioning":{"expirationMs":"86400000"}}`)
	f.checkRows("t", "[2150-01-01]", "[<nil>]")
}

func TestInsertAll_RowsAreValidatedAndPaged(t *testing.T) {
	f := newFixture(t)
	f.createTable("t",
		idField+`,{"name":"r","type":"RECORD","mode":"REPEATED","fields":[{"name":"at","type":"TIMESTAMP"},{"name":"x","type":"FLOAT"}]}`)
	type row struct{ ID string }
	checkError(t, f.getTable("t").Inserter().Put(t.Context(), []row{{"1"}, {"x"}}), "2 row insertions failed")
	f.checkRows("t")
	once := &bigquery.StructSaver{InsertID: "a", Struct: row{"1"}, Schema: bigquery.Schema{{Name: "ID", Type: "STRING"}}}
	for range 2 {
		checkError(t, f.getTable("t").Inserter().Put(t.Context(), once), "")
	}
	f.insertRows("t", `{"id":2,"r":[{"at":"2024-01-31 12:00:00+01:00","x":1}]}`, `{}`)
	f.Configure(func(s *sandbox.Settings) { s.PageSize = 2 })
	f.checkRows("t", "[1 []]", "[2 [[2024-01-31 11:00:00 +0000 UTC 1]]]", "[<nil> []]")
	if pages := f.Count("tabledata.list"); pages != 3 {
		t.Errorf("%d pages, expected an empty one and two more", pages)
	}
	f.checkProperty(tables+"/t/data?selectedFields=r.at&startIndex=1&maxResults=1", "rows",
		`[{"f":[{"v":[{"v":{"f":[{"v":"1.7066988E9"}]}}]}]}]`)
}
