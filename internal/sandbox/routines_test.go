package sandbox_test

import (
	"testing"

	"cloud.google.com/go/bigquery"
)

const routines = "projects/p/datasets/d/routines"

func TestRoutines_CreateCallAndDrop(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField)
	f.insertRows("t", `{"id":1}`, `{"id":2}`)
	for _, sql := range []string{
		"CREATE FUNCTION d.plus(a ANY TYPE, b ANY TYPE) AS (a + b -- d.nothing()\n)",
		"CREATE OR REPLACE FUNCTION `p.d.twice`(x INTEGER) RETURNS FLOAT64 AS ((SELECT `p`.d.plus(x, x))) OPTIONS (description = 'Doubles');",
		"CREATE FUNCTION d.inverse(x INT64) AS (1 / x)",
		"CREATE AGGREGATE FUNCTION d.total(x FLOAT64, base INT64 NOT AGGREGATE) AS (SUM(x) + base)",
		"CREATE TABLE FUNCTION d.above(low INT64) AS (SELECT id FROM d.t WHERE id > low) UNION ALL (SELECT 9)",
		"CREATE TABLE FUNCTION d.ids(input TABLE<id INT64>) RETURNS TABLE<id INT64> AS (SELECT id FROM input)",
		"CREATE FUNCTION d.js(x STRING) RETURNS STRING DETERMINISTIC LANGUAGE js AS r'''return x'''",
		"CREATE FUNCTION d.host(x STRING) AS (NET.HOST(d.js(x)))",
		"CREATE PROCEDURE d.run(OUT x INT64) BEGIN SET x = d.plus(1, 2); END",
		"CREATE PROCEDURE d.again() OPTIONS (strict_mode = FALSE) BEGIN CALL d.again(); END",
	} {
		f.checkStatement(sql, "")
	}
	f.checkQuery("SELECT d.twice(2), d.plus(1.5, 1), SAFE.d.inverse(0)", "[4 2.5 <nil>]")
	f.checkQuery("SELECT d.total(d.twice(id), 100) FROM d.above(1)", "[122]")
	f.checkQuery("SELECT SUM(id) FROM d.ids((SELECT * FROM d.t))", "[3]")
	f.checkProperty(routines+"/twice", "definitionBody", "\"(SELECT `p`.d.plus(x, x))\"")
	f.checkProperty(routines+"/twice", "arguments", `[{"name":"x","dataType":{"typeKind":"INT64"}}]`)
	f.checkProperty(routines+"/above", "definitionBody", `"(SELECT id FROM d.t WHERE id > low) UNION ALL (SELECT 9)"`)
	f.checkProperty(routines+"/run", "definitionBody", `"BEGIN SET x = d.plus(1, 2); END"`)
	f.checkProperty(routines+"/js", "language", `"JAVASCRIPT"`)

	f.checkStatement("DROP FUNCTION d.run", "of type PROCEDURE")
	f.checkStatement("DROP PROCEDURE d.run; DROP TABLE FUNCTION d.above; DROP FUNCTION IF EXISTS d.nothing; DROP FUNCTION d.plus", "")
	f.checkStatement("SELECT d.twice(1)", "Function not found: `p`.d.plus")
}

func TestRoutines_InvalidDefinitions(t *testing.T) {
	f := newFixture(t)
	f.checkStatement("CREATE FUNCTION d.one() AS (1)", "")
	f.checkStatement("CREATE FUNCTION d.two() AS (d.one() + 1)", "")
	for sql, expectedError := range map[string]string{
		"CREATE FUNCTION d.f(x INT64) AS (\n  d.one() + y)":  "Unrecognized name: y at [2:13]",
		"CREATE FUNCTION d.f(x ANY TYPE) AS (\nd.absent(x))": "Function not found: d.absent at [2:1]",
		"CREATE FUNCTION d.f() RETURNS DATE AS (1)":          "Function declared to return DATE",
		"CREATE FUNCTION d.f() AS (d.ONE())":                 "Function not found",
		"CREATE FUNCTION d.f() AS (1) OPTIONS (x = 1)":       "Unknown option",
		"CREATE FUNCTION d.one() AS (2)":                     "Already Exists",
		"CREATE FUNCTION IF NOT EXISTS d.one() AS (2)":       "",
		"CREATE OR REPLACE FUNCTION d.one() AS (d.two())":    "Recursive",
		"CREATE FUNCTION f() AS (1)":                         "must be qualified",
		"CREATE PROCEDURE d.f() BEGIN CALL d.absent(); END":  "Procedure not found",
	} {
		f.checkStatement(sql, expectedError)
	}
	f.checkQuery("SELECT d.two()", "[2]")
}

func TestRoutines_RESTMethods(t *testing.T) {
	f := newFixture(t)
	f.checkStatement("CREATE FUNCTION d.one() AS (1)", "")
	routine := f.client.Dataset("d").Routine("f")
	requested := &bigquery.RoutineMetadata{
		Type: "SCALAR_FUNCTION", Body: "x + d.one()",
		Arguments: []*bigquery.RoutineArgument{{Name: "x", DataType: &bigquery.StandardSQLDataType{TypeKind: "INT64"}}},
	}
	checkError(t, routine.Create(t.Context(), requested), "require explicit project IDs: d.one at [1:5]")
	requested.Body = "x + p.d.one()"
	checkError(t, routine.Create(t.Context(), requested), "")
	checkStatus(t, routine.Create(t.Context(), requested), 409, "duplicate")
	f.checkQuery("SELECT d.f(1)", "[2]")

	before, err := routine.Metadata(t.Context())
	checkError(t, err, "")
	change := &bigquery.RoutineMetadataToUpdate{Type: "SCALAR_FUNCTION", Body: "7"}
	if after, err := routine.Update(t.Context(), change, before.ETag); err != nil || !after.LastModifiedTime.After(before.LastModifiedTime) {
		t.Errorf("%+v, %v", after, err)
	}
	_, err = routine.Update(t.Context(), change, before.ETag)
	checkStatus(t, err, 412, "conditionNotMet")
	f.checkProperty(routines+"?readMask=definitionBody", "routines", `[{"definitionBody":"7"},{"definitionBody":"1"}]`)
	f.checkProperty(routines+"?maxResults=1", "nextPageToken", `"one"`)
	checkError(t, routine.Delete(t.Context()), "")
	checkStatus(t, routine.Delete(t.Context()), 404, "notFound")

	for _, body := range []string{"BEGIN SELECT 1; END", "SELECT 1; SELECT 2;"} {
		checkError(t, routine.Create(t.Context(), &bigquery.RoutineMetadata{Type: "PROCEDURE", Body: body}), "")
		checkError(t, routine.Delete(t.Context()), "")
	}
}
