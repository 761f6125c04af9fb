package sandbox_test

import (
	"testing"

	"cloud.google.com/go/bigquery"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

func TestInsert_CoercesAndValidates(t *testing.T) {
	f := newFixture(t)
	f.createTable("source", idField)
	f.insertRows("source", `{"id":1}`, `{"id":2}`)
	f.createTable("t", `{"name":"n","type":"NUMERIC","mode":"REQUIRED","precision":3,"scale":1},
		{"name":"day","type":"DATE","defaultValueExpression":"'2024-01-31'"},
		{"name":"r","type":"RECORD","mode":"REPEATED","fields":[{"name":"s","type":"STRING","mode":"REQUIRED","maxLength":2}]}`)
	for sql, expectedError := range map[string]string{
		"INSERT d.t (n) SELECT 'x'":                                 "cannot be inserted into column n",
		"INSERT d.t (n, missing) SELECT 1, 1":                       "missing is not present",
		"INSERT d.t (n) SELECT NULLIF(id, 2) FROM d.source":         "Required field n cannot be null",
		"INSERT d.t (day) VALUES (NULL)":                            "Required field n cannot be null",
		"INSERT d.t (n) VALUES (100)":                               "exceeds the type parameters",
		"INSERT d.t (n, r) VALUES (1, [STRUCT('abc')])":             "exceeds the type parameters",
		"INSERT d.t (n, r) SELECT 1, [STRUCT(STRING(NULL))]":        "Required field s cannot be null",
		"INSERT d.t (n, r) SELECT 1, [STRUCT('a' AS s), NULL]":      "Array cannot have a null element",
		"INSERT d.t (n, _PARTITIONTIME) SELECT 1, TIMESTAMP(NULL) ": "_PARTITIONTIME is not present",
	} {
		f.checkStatement(sql, expectedError)
	}
	f.checkRows("t")
	f.checkStatement("INSERT INTO `p.d.t` (r, n) WITH w AS (SELECT id FROM d.source) SELECT [STRUCT('a' AS x)], id FROM w WHERE id = 1;",
		"")
	f.checkStatement("INSERT d.t VALUES (NUMERIC '2.25', '2020-02-02', NULL), (3, NULL, [])", "")
	f.checkQuery("SELECT *, r IS NULL FROM d.t ORDER BY n",
		"[1/1 2024-01-31 [[a]] false]", "[23/10 2020-02-02 [] false]", "[3/1 <nil> [] false]")
}

func TestInsert_InScript(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField)
	f.checkStatement("INSERT INTO d.t (id) SELECT 1; BEGIN INSERT d.t (id) WITH w AS (SELECT 2) SELECT * FROM w; END", "")
	f.checkStatement("INSERT INTO d.t (id) SELECT 3", "")
	f.checkQuery("SELECT SUM(id) FROM d.t", "[6]")
}

func TestInsert_Partitions(t *testing.T) {
	f := newFixture(t)
	f.createTable("source", idField, dailyPartitioning)
	f.createTable("t", idField, dailyPartitioning)
	f.insertRows("source$20200101", `{"id":1}`)
	f.insertRows("source$20200102", `{"id":2}`, `{"id":3}`)
	const insert = "INSERT d.t (_PARTITIONTIME, id) SELECT _PARTITIONTIME, id FROM d.source AS t"
	f.Configure(func(s *sandbox.Settings) { s.MaxPartitionsPerJob = 1 })
	f.checkStatement(insert, "Too many partitions")
	f.checkStatement("INSERT d.t SELECT * FROM d.source", "Omitting INSERT target column list")
	f.checkStatement("INSERT d.t (_PARTITIONTIME, id) VALUES ('2020-01-01 12:00:00', 1)", "start of a partition")

	q := f.client.Query(insert + " WHERE id > 1")
	q.MaxBytesBilled = 1 << 20
	_, err := f.readQuery(q)
	checkStatus(t, err, 400, "bytesBilledLimitExceeded")
	f.checkStatement(insert+" WHERE id > 1", "")
	f.checkQuery("SELECT partition_id, total_rows FROM d.INFORMATION_SCHEMA.PARTITIONS WHERE table_name = 't'", "[20200102 2]")
	f.checkProperty(tables+"/source", "numPartitions", `"2"`)
	f.checkQuery("SELECT SUM(CAST(FARM_FINGERPRINT(TO_JSON_STRING(t)) AS BIGNUMERIC)) IS NOT NULL FROM d.t AS t", "[true]")
}

func TestQueryDestination(t *testing.T) {
	const described = `{"name":"id","type":"INTEGER","description":"text","policyTags":{"names":["tag"]}}`
	f := newFixture(t)
	f.createTable("t", described, idPrimaryKey)
	write := func(sql string, disposition bigquery.TableWriteDisposition, expectedError string) {
		t.Helper()
		q := f.client.Query(sql)
		q.Dst, q.WriteDisposition = f.getTable("t"), disposition
		_, err := f.readQuery(q)
		checkError(t, err, expectedError)
	}
	write("SELECT 1 AS id", "", "")
	write("SELECT 2 AS id", "", "Already Exists")
	write("SELECT 2 AS id", bigquery.WriteAppend, "")
	write("DROP TABLE d.t", bigquery.WriteAppend, "Cannot set destination table")
	f.checkRows("t", "[1]", "[2]")
	write("SELECT 'a' AS id", "WRITE_TRUNCATE_DATA", "has changed type")
	write("SELECT MAX(id) + 1 AS id FROM d.t", "WRITE_TRUNCATE_DATA", "")
	f.checkRows("t", "[3]")
	f.checkFields("t", described)

	checkError(t, f.AddRowAccessPolicy("p", "d", "t", "none", "FALSE"), "")
	write("SELECT 'a' AS id", bigquery.WriteTruncate, "")
	f.checkRows("t", "[a]")
	f.checkFields("t", `{"name":"id","type":"STRING","mode":"NULLABLE"}`)
	f.checkProperty(tables+"/t", "tableConstraints", "")
}
