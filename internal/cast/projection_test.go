package cast_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bqschema/terraform-provider-bqschema/internal/cast"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// conversionCase converts column c. Types are written as in SQL, and values as a list of SQL literals.
type conversionCase struct {
	from, to, values string
	// expected is the converted values or, if a check fails, its path, count and the start of its reason.
	expected string
}

func parseColumn(t *testing.T, definition string) schema.Schema {
	t.Helper()
	record, err := schema.ParseType("STRUCT<c " + definition + ">")
	if err != nil {
		t.Fatal(err)
	}
	return record.Fields
}

func queryText(t *testing.T, sql string) string {
	t.Helper()
	result, err := zetasql.Evaluate(t.Context(), zetasql.Query{SQL: sql})
	if err != nil {
		t.Fatalf("%v\n%s", err, sql)
	}
	return result.Rows[0][0].Text
}

// formatRows returns a table with the given values in column c, and their order in column i.
func formatRows(column schema.Field, values string) string {
	columns := schema.Schema{column}.Clone()
	for _, field := range columns.All() {
		field.MaxLength, field.Precision, field.Scale = 0, 0, 0
	}
	var rows []string
	for i, literal := range strings.Split(values, " | ") {
		rows = append(rows, fmt.Sprintf("SELECT %d AS i, CAST(%s AS %s) AS c", i, literal, columns[0].SQLType()))
	}
	return "(" + strings.Join(rows, " UNION ALL ") + ") AS " + cast.RowAlias
}

// listFailures returns "path: count reason" for each check that does not count 0.
func listFailures(t *testing.T, projection cast.Projection, rows string) string {
	t.Helper()
	lines := []string{`""`}
	for _, check := range projection.Checks {
		lines = append(lines, fmt.Sprintf(`IF(%s = 0, "", FORMAT("%s: %%d %s; ", %[1]s))`, check.SQL, check.Path, check.Reason))
	}
	return queryText(t, "SELECT CONCAT("+strings.Join(lines, ", ")+") FROM "+rows+" LIMIT 1")
}

func (c conversionCase) runCase(t *testing.T, mapping cast.Mapping) {
	t.Run(c.from+" to "+c.to, func(t *testing.T) {
		t.Parallel()
		source, target := parseColumn(t, c.from), parseColumn(t, c.to)
		projection, rows := cast.NewProjection(source, target, mapping), formatRows(source[0], c.values)
		failures := listFailures(t, projection, rows)
		if strings.HasPrefix(c.expected, "c") || failures != "" {
			if !strings.HasPrefix(failures, c.expected) {
				t.Errorf("%s: the checks give %q, expected %q", c.values, failures, c.expected)
			}
			return
		}
		const format = `SELECT STRING_AGG(FORMAT("%%T %%s", %s, TO_JSON_STRING(%[1]s)), "\n" ORDER BY i) FROM %s`
		expected := queryText(t, fmt.Sprintf(format, "c", formatRows(target[0], c.expected)))
		if diff := cmp.Diff(expected, queryText(t, fmt.Sprintf(format, projection.Columns[0], rows))); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", c.values, diff)
		}
	})
}

func TestProjection_Scalars(t *testing.T) {
	for _, c := range []conversionCase{
		{"INT64", "STRING", "1 | -9223372036854775808 | NULL", "'1' | '-9223372036854775808' | NULL"},
		{"STRING", "INT64", "'1' | '-5' | NULL", "1 | -5 | NULL"},
		{"STRING", "INT64", "'1' | '007' | '0x1F' | ' 2' | '' | 'x'", "c: 5 do not convert"},
		{"STRING", "BOOL", "'true' | 'TRUE'", "c: 1 do not convert"},
		{"STRING", "NUMERIC", "'1.5' | '1.10' | '0.0000000001'", "c: 2 do not convert"},
		{"STRING", "FLOAT64", "'1.5' | '9007199254740993'", "c: 1 do not convert"},
		{"BYTES", "STRING", "b'abc' | b'' | NULL", "'abc' | '' | NULL"},
		{"BYTES", "STRING", `b'\xff'`, "c: 1 do not convert"},
		{"STRING", "BYTES", "'é'", `b'\xc3\xa9'`},
		{
			"STRING", "TIMESTAMP", "'2024-01-02T03:04:10Z' | '2024-01-02 03:04:10.500+00:00' | '0001-01-01 00:00:00.000 UTC'",
			"'2024-01-02 03:04:10Z' | '2024-01-02 03:04:10.5Z' | '0001-01-01 00:00:00Z'",
		},
		{"STRING", "TIMESTAMP", "'2024-01-02T03:04:05+02:00' | '2024-01-02 03:04:05'", "c: 2 do not convert"},
		{"STRING", "TIMESTAMP", "'2024-01-02T03:04:05.1234567Z' | '2024-01-02T03:04:60Z'", "c: 2 do not convert"},
		{"STRING", "DATETIME", "'2024-01-02T03:04:00' | '2024-01-02 03:04:00.10'", "'2024-01-02 03:04:00' | '2024-01-02 03:04:00.1'"},
		{"STRING", "DATE", "'2024-01-02' | '2024-1-2'", "c: 1 do not convert"},
		{"TIMESTAMP", "DATETIME", "'2024-01-02 03:04:05.000001+02' | NULL", "'2024-01-02 01:04:05.000001' | NULL"},
		{"TIMESTAMP", "DATE", "'2024-01-02 00:00:00Z' | '2024-01-02 00:00:01Z'", "c: 1 do not convert"},
		{"DATE", "TIMESTAMP", "'2024-01-02'", "'2024-01-02 00:00:00Z'"},
		{"INT64", "FLOAT64", "9007199254740992 | 9007199254740993 | 9223372036854775807", "c: 2 do not convert"},
		{"NUMERIC", "FLOAT64", "'0.1' | '12345678901234567.89'", "c: 1 do not convert"},
		{"FLOAT64", "BIGNUMERIC", "0.1 | 1e20", "'0.1' | '1e20'"},
		{"FLOAT64", "NUMERIC", "1e-10 | 'nan' | 1e40", "c: 3 do not convert"},
		{"FLOAT64", "INT64", "1.0 | 1.5", "c: 1 do not convert"},
		{"FLOAT64", "STRING", "0.1 | 'nan' | '-inf'", "'0.1' | 'nan' | '-inf'"},
		{"INT64", "BOOL", "0 | 1 | 2", "c: 1 do not convert"},
		{"NUMERIC", "NUMERIC(4, 2)", "'99.99' | '100' | '0.001'", "c: 2 exceed NUMERIC(4, 2)"},
		{"STRING", "STRING(2)", "'éé' | 'abc'", "c: 1 exceed STRING(2)"},
		{"INT64", "TIMESTAMP", "NULL | 1700000000", "c: 1 are not NULL"},
		{"INT64", "STRUCT<a DATE>", "NULL", "NULL"},
	} {
		c.runCase(t, cast.Mapping{})
	}
}

func TestProjection_ModesAndRecords(t *testing.T) {
	for _, c := range []conversionCase{
		{"INT64", "ARRAY<STRING>", "1 | NULL", "['1'] | ARRAY<STRING>[]"},
		{"ARRAY<INT64>", "INT64", "[1] | ARRAY<INT64>[]", "1 | NULL"},
		{"ARRAY<INT64>", "INT64", "[1] | [1, 2]", "c: 1 have more than one element"},
		{"ARRAY<INT64>", "INT64 NOT NULL", "[1] | ARRAY<INT64>[]", "c: 1 would be NULL"},
		{"INT64", "INT64 NOT NULL", "1 | NULL | NULL", "c: 2 would be NULL"},
		{"STRUCT<a INT64>", "STRUCT<a INT64 NOT NULL>", "NULL | STRUCT(1) | STRUCT(NULL)", "c.a: 1 would be NULL"},
		{"STRUCT<a INT64>", "STRUCT<a INT64, b INT64 NOT NULL>", "NULL | STRUCT(1)", "c.b: 1 would be NULL"},
		{"STRUCT<a INT64, b INT64>", "STRUCT<b INT64, a INT64>", "(1, 2)", "(2, 1)"},
		{"STRUCT<a INT64, b INT64>", "STRUCT<a STRING>", "NULL | (NULL, 2) | (1, 2)", "NULL | STRUCT(NULL) | STRUCT('1')"},
		{
			"ARRAY<STRUCT<a ARRAY<INT64>>>", "ARRAY<STRUCT<a ARRAY<STRING>, `b c` ARRAY<DATE>>>",
			"[STRUCT([3, 1, 2]), STRUCT(ARRAY<INT64>[])]", "[(['3', '1', '2'], ARRAY<DATE>[]), (ARRAY<STRING>[], ARRAY<DATE>[])]",
		},
		{
			"ARRAY<STRUCT<a ARRAY<STRING>>>", "ARRAY<STRUCT<a ARRAY<INT64>>>",
			"[STRUCT(['1', 'x']), STRUCT(['y'])] | [STRUCT(['z'])]", "c.a: 3 do not convert",
		},
	} {
		c.runCase(t, cast.Mapping{})
	}
}

func TestProjection_JSON(t *testing.T) {
	for _, c := range []conversionCase{
		{"STRING", "JSON", `'a' | '{"a":1}' | NULL`, `JSON '"a"' | JSON r'"{\"a\":1}"' | NULL`},
		{"INT64", "JSON", "9223372036854775807", "JSON '9223372036854775807'"},
		{"NUMERIC", "JSON", "'1.5' | '12345678901234567890.123'", `JSON '1.5' | JSON '"12345678901234567890.123"'`},
		{"ARRAY<STRUCT<a INT64, b BYTES>>", "JSON", "[(1, b'x'), (NULL, NULL)]", `JSON '[{"a":1,"b":"eA=="},{"a":null,"b":null}]'`},
		{"STRUCT<a DATE>", "STRING", "STRUCT(DATE '2024-01-02') | NULL", `'{"a":"2024-01-02"}' | NULL`},
		{"JSON", "STRING", `JSON '"a"' | JSON '{"a":1}' | JSON '1' | JSON 'null'`, `'a' | '{"a":1}' | '1' | NULL`},
		{"JSON", "STRING", `JSON '"1"' | JSON '"2"'`, "'1' | '2'"},
		{"JSON", "STRING", `JSON '"1"' | JSON '1'`, "c: 1 are JSON strings"},
		{"JSON", "INT64", `JSON '1' | JSON '1.5' | JSON 'true' | JSON '[1]' | JSON '"x"'`, "c: 4 do not convert"},
		{"JSON", "FLOAT64", "JSON '0.7999999999999999' | JSON '1e300' | JSON '9007199254740993'", "c: 1 do not convert"},
		{"JSON", "NUMERIC", "JSON '12.5' | JSON '1.0' | JSON '1e-10' | JSON '1e-300'", "c: 2 do not convert"},
		{"JSON", "ARRAY<INT64>", "JSON '[3, 1, 2]' | JSON '[]' | JSON '4'", "[3, 1, 2] | ARRAY<INT64>[] | [4]"},
		{"JSON", "ARRAY<INT64>", "JSON '[]' | NULL", "c: 1 are null beside empty arrays"},
		{"JSON", "ARRAY<INT64>", "JSON '[1]' | JSON '1'", "c: 1 are single values"},
		{"JSON", "ARRAY<INT64>", "JSON '[1, null]'", "c: 1 are null elements"},
		{
			"JSON", "STRUCT<a INT64, `b c` STRUCT<d BOOL>>",
			`JSON '{"b c": {"d": true}}' | JSON '{}' | JSON 'null'`, "(NULL, STRUCT(TRUE)) | (NULL, NULL) | NULL",
		},
		{"JSON", "STRUCT<a INT64>", `JSON '{"a": 1, "b": 2}' | JSON '{"A": 1}'`, "c: 2 have a key"},
		{"JSON", "STRUCT<a INT64>", "JSON '[]' | JSON '1'", "c: 2 are not JSON objects"},
		{"JSON", "STRUCT<a ARRAY<STRUCT<b INT64>>>", `JSON '{"a": [{"b": 1}, {"b": 1, "x": 1}]}'`, "c.a: 1 have a key"},
		{"STRING", "STRUCT<a INT64, b STRING>", `r'{"b": "x\"", "a": 1}' | NULL`, `(1, 'x"') | NULL`},
		{"STRING", "ARRAY<STRUCT<a INT64>>", `'[{"a": 2}, {"a": 1}]'`, "[STRUCT(2), STRUCT(1)]"},
		{"STRING", "STRUCT<a INT64>", `'' | '{"a":'`, "c: 2 are not valid JSON"},
		{"STRING", "STRUCT<a INT64>", `'{"a": 1, "a": 2}'`, "c: 1 have a duplicate key"},
	} {
		c.runCase(t, cast.Mapping{})
	}
}

func TestProjection_Mapping(t *testing.T) {
	conversionCase{"ARRAY<STRUCT<a INT64, b INT64>>", "ARRAY<STRUCT<x STRING, b INT64>>", "[(1, 2)]", "[('1', CAST(NULL AS INT64))]"}.
		runCase(t, cast.Mapping{SourceNames: map[string]string{"C.X": "a", "c.b": ""}})
	conversionCase{"INT64", "TIMESTAMP", "86400", "'1970-01-02 00:00:00Z'"}.
		runCase(t, cast.Mapping{Expressions: map[string]string{"c": "TIMESTAMP_SECONDS(c) -- comment"}})
	inArray := cast.Mapping{Expressions: map[string]string{"c.a": "SAFE_CAST(old_value AS NUMERIC)"}}
	conversionCase{"ARRAY<STRUCT<a STRING>>", "ARRAY<STRUCT<a NUMERIC>>",
		"[STRUCT('1.50'), STRUCT('x')]", "[STRUCT(NUMERIC '1.5'), STRUCT(NULL)]"}.runCase(t, inArray)
	conversionCase{"ARRAY<STRUCT<a STRING>>", "ARRAY<STRUCT<a NUMERIC(4, 1)>>", "[STRUCT('1.55')]", "c.a: 1 exceed"}.runCase(t, inArray)
}

// ZetaSQL's reference implementation does not evaluate GEOGRAPHY, so this test only analyzes the SQL.
func TestProjection_IsValidSQLForEveryPairOfTypes(t *testing.T) {
	var definitions []string
	for _, columnType := range schema.Types {
		definition := map[schema.Type]string{schema.Range: "<DATE> ", schema.Record: "<a INT64>"}[columnType]
		definitions = append(definitions, columnType.SQL()+definition, "ARRAY<"+columnType.SQL()+definition+">")
	}
	definitions = append(definitions, "RANGE<TIMESTAMP> ")
	for _, from := range definitions {
		source := parseColumn(t, from)
		var columns, checks []string
		for _, to := range definitions {
			target := parseColumn(t, to)
			projection := cast.NewProjection(source, target, cast.Mapping{})
			columns = append(columns, fmt.Sprintf("STRUCT<c %s>(%s)", target[0].SQLType(), projection.Columns[0]))
			for _, check := range projection.Checks {
				checks = append(checks, check.SQL)
			}
		}
		for _, list := range [][]string{columns, checks} {
			sql := "SELECT " + strings.Join(list, ",\n") + " FROM " + formatRows(source[0], "NULL")
			if _, err := zetasql.Analyze(t.Context(), zetasql.Query{SQL: sql}); err != nil {
				t.Errorf("from %s: %v", from, err)
			}
		}
	}
}

func TestValidateExpression(t *testing.T) {
	for expression, isValid := range map[string]bool{
		"CAST(a AS INT64) -- ;)": true, "';)'": true, "": false, "1; DROP TABLE t": false, "1), (2": false, "(1": false, "1 /*": false,
	} {
		if err := cast.ValidateExpression(expression); (err == nil) != isValid {
			t.Errorf("%q: got %v", expression, err)
		}
	}
}

func TestProjection_WideningPassesAllChecksInBothDirections(t *testing.T) {
	for from, values := range map[string]string{
		"BOOL": "TRUE | FALSE", "INT64": "0 | -9223372036854775808", "FLOAT64": "0.1 | 1e300 | 0.7999999999999999",
		"NUMERIC": "'-0.000000001' | '99999999999999999999999999999'", "BIGNUMERIC": "'1e-38' | '1e38'",
		"STRING": `'' | 'é\n"'`, "BYTES": `b'' | b'\xff'`, "DATE": "'0001-01-01' | '9999-12-31'", "TIME": "'00:00:00' | '23:59:59.999999'",
		"DATETIME": "'0001-01-01 00:00:00' | '9999-12-31 23:59:59.9'", "TIMESTAMP": "'0001-01-01 00:00:00Z' | '9999-12-31 23:59:59.999999Z'",
		"INTERVAL": "'1-2 3 4:5:6.7'", "RANGE<DATE> ": "'[2024-01-01, UNBOUNDED)'", "STRUCT<a INT64, b ARRAY<STRING>>": "(1, ['x'])",
	} {
		source := parseColumn(t, from)
		for _, to := range schema.Types {
			if to == source[0].Type || !source[0].Type.WidensTo(to) {
				continue
			}
			target, rows := parseColumn(t, to.SQL()), formatRows(source[0], values+" | NULL")
			forward := cast.NewProjection(source, target, cast.Mapping{})
			converted := "(SELECT " + forward.Columns[0] + " AS c FROM " + rows + ") AS " + cast.RowAlias
			failures := listFailures(t, forward, rows) + listFailures(t, cast.NewProjection(target, source, cast.Mapping{}), converted)
			if failures != "" {
				t.Errorf("%s to %s and back: %s", from, to, failures)
			}
		}
	}
}
