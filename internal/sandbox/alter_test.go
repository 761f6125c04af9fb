package sandbox_test

import (
	"fmt"
	"testing"
	"time"

	"cloud.google.com/go/bigquery"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

func TestSetDataType(t *testing.T) {
	const notAssignable = "is assignable to the new type"
	f := newFixture(t)
	f.createTable("t", idField)
	for i, c := range []struct{ from, to, expectedError string }{
		{"INT64", "NUMERIC", ""},
		{"INT64", "FLOAT64", ""},
		{"NUMERIC", "BIGNUMERIC", ""},
		{"NUMERIC(10,6)", "NUMERIC(12,8)", ""},
		{"STRING(5)", "STRING(7)", ""},
		{"STRING(5) COLLATE 'und:ci'", "STRING(7) COLLATE 'und:ci'", ""},
		{"STRUCT<a INT64, b ARRAY<DATE>>", "STRUCT<a NUMERIC, b ARRAY<DATE>>", ""},
		{"INT64", "FLOAT", "Type not found"},
		{"INT64", "STRING", notAssignable},
		{"BIGNUMERIC", "FLOAT64", notAssignable},
		{"DATE", "DATETIME", notAssignable},
		{"NUMERIC(10,6)", "NUMERIC(11,8)", notAssignable},
		{"STRING", "STRING(7)", notAssignable},
		{"INT64", "ARRAY<INT64>", notAssignable},
		{"ARRAY<INT64>", "ARRAY<NUMERIC>", notAssignable},
		{"ARRAY<STRUCT<a INT64>>", "ARRAY<STRUCT<a NUMERIC>>", notAssignable},
		{"STRUCT<a INT64>", "STRUCT<a INT64, b INT64>", notAssignable},
		{"STRUCT<a INT64>", "STRUCT<a INT64 NOT NULL>", "NOT NULL"},
		{"STRUCT<a INT64>", "STRUCT<a NUMERIC OPTIONS(description = 'x')>", "OPTIONS"},
		{"STRUCT<r STRUCT<a INT64 NOT NULL>>", "STRUCT<r STRUCT<a NUMERIC NOT NULL>>", "NOT NULL"},
	} {
		f.checkStatement(fmt.Sprintf("ALTER TABLE d.t ADD COLUMN c%d %s", i, c.from), "")
		f.checkStatement(fmt.Sprintf("ALTER TABLE d.t ALTER COLUMN c%d SET DATA TYPE %s", i, c.to), c.expectedError)
	}
}

func TestAlterTable_UpdatesStoredRows(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", `{"name":"dropped","type":"STRING"},{"name":"n","type":"INTEGER","mode":"REQUIRED","policyTags":{"names":["tag"]}}`)
	f.insertRows("t", `{"dropped":"x","n":9007199254740993}`)
	f.checkStatement("ALTER TABLE `p.d.t` DROP COLUMN dropped, ADD COLUMN dropped DATE, ALTER COLUMN N SET DATA TYPE FLOAT64", "")
	f.checkStatement("ALTER TABLE d.t RENAME COLUMN n TO `my n`", "")
	f.checkFields("t", `{"name":"my n","type":"FLOAT","mode":"REQUIRED","policyTags":{"names":["tag"]}},{"name":"dropped","type":"DATE"}`)
	f.checkRows("t", "[9.007199254740992e+15 <nil>]")
}

func TestAlterTable_RejectedStatementChangesNothing(t *testing.T) {
	const fields = idField + `,{"name":"day","type":"DATE"},{"name":"a","type":"STRING"},{"name":"b","type":"STRING"}`
	f := newFixture(t)
	f.createTable("t", fields, `"timePartitioning":{"type":"DAY","field":"day"}`, `"clustering":{"fields":["a"]}`,
		`"tableConstraints":{"primaryKey":{"columns":["id"]}}`)
	for action, expectedError := range map[string]string{
		"DROP COLUMN b, DROP COLUMN day":      "partitioning column",
		"RENAME COLUMN a TO z":                "clustering column",
		"DROP COLUMN id":                      "primary key column",
		"RENAME COLUMN b TO A":                "already exists",
		"RENAME COLUMN b TO `a.b`":            "Invalid field name",
		"RENAME COLUMN b TO z, DROP COLUMN z": "cannot be combined",
		"DROP COLUMN b.c":                     "Syntax error",
		"DROP COLUMN IF EXISTS z":             "",
		"ALTER COLUMN b DROP NOT NULL":        "NOT NULL constraint",
		"ADD COLUMN z INT64 NOT NULL":         "Cannot add required",
		"ADD COLUMN z INT64 DEFAULT 1":        "default value",
	} {
		f.checkStatement("ALTER TABLE d.t "+action, expectedError)
	}
	f.Inject(sandbox.Fault{Contains: "DROP COLUMN", FailJob: true, Reason: "jobBackendError"})
	f.checkStatement("ALTER TABLE d.t DROP COLUMN b", "jobBackendError")
	f.checkFields("t", fields)
}

func TestUpdateRateLimit(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField)
	f.Configure(func(s *sandbox.Settings) { s.UpdateWindow = time.Hour })
	for i := range 5 {
		f.checkStatement(fmt.Sprintf("ALTER TABLE d.t ADD COLUMN c%d DATE", i), "")
	}
	f.mustDo("DELETE", tables+"/t", "")
	f.createTable("t", idField)
	f.checkStatement("ALTER TABLE d.t ADD COLUMN c DATE", "jobRateLimitExceeded")
}

func TestDailyQuota(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField)
	f.Configure(func(s *sandbox.Settings) { s.UpdateWindow = time.Nanosecond })
	update := func() error {
		_, err := f.getTable("t").Update(t.Context(), bigquery.TableMetadataToUpdate{Description: "x"}, "")
		return err
	}
	for range 1500 {
		checkError(t, update(), "")
	}
	checkStatus(t, update(), 403, "quotaExceeded")
}

func TestSetDataType_NestedAttributes(t *testing.T) {
	const record = `{"name":"r","type":"RECORD","mode":"REQUIRED","description":"outer","fields":[{"name":"a",%s}]}`
	for keep, expected := range map[bool]string{
		false: `"type":"NUMERIC","mode":"NULLABLE"`,
		true:  `"type":"NUMERIC","mode":"REQUIRED","description":"inner"`,
	} {
		f := newFixture(t)
		f.Configure(func(s *sandbox.Settings) { s.KeepNestedAttributes = keep })
		f.createTable("t", fmt.Sprintf(record, `"type":"INTEGER","mode":"REQUIRED","description":"inner"`))
		f.checkStatement("ALTER TABLE d.t ALTER COLUMN r SET DATA TYPE STRUCT<a NUMERIC>", "")
		f.checkFields("t", fmt.Sprintf(record, expected))
	}
}

func TestKeyColumn_CannotBeRelaxed(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", `{"name":"id","type":"INTEGER","mode":"REQUIRED"}`, `"tableConstraints":{"primaryKey":{"columns":["id"]}}`)
	f.checkStatement("ALTER TABLE d.t ALTER COLUMN id DROP NOT NULL", "Key column id cannot be modified")
	_, err := f.Do("PATCH", tables+"/t", `{"tableConstraints":null,"schema":{"fields":[`+idField+`]}}`)
	checkError(t, err, "Key column id cannot be modified")
	f.mustDo("PATCH", tables+"/t", `{"tableConstraints":null}`)
	f.checkStatement("ALTER TABLE d.t ALTER COLUMN id DROP NOT NULL", "")
}

func TestStreamingBuffer_BlocksRenameAndTypeChange(t *testing.T) {
	f := newFixture(t)
	f.Configure(func(s *sandbox.Settings) { s.StreamingBuffer = true })
	f.createTable("t", idField)
	f.insertRows("t", `{"id":1}`)
	statements := []string{"ALTER TABLE d.t ALTER COLUMN id SET DATA TYPE NUMERIC", "ALTER TABLE d.t RENAME COLUMN id TO n"}
	for _, sql := range statements {
		f.checkStatement(sql, "streaming buffer")
	}
	f.checkStatement("ALTER TABLE d.t ADD COLUMN added DATE", "")
	checkError(t, f.FlushStreamingBuffer("p", "d", "t"), "")
	f.checkProperty(tables+"/t", "streamingBuffer", "")
	for _, sql := range statements {
		f.checkStatement(sql, "")
	}
}
