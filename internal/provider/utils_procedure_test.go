package provider

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	bigquery "google.golang.org/api/bigquery/v2"
)

// callDiffQuerySchemas returns res as JSON.
func callDiffQuerySchemas(b *backend, queryA, queryB *string) (string, error) {
	cells, err := queryFirstColumn(b, fmt.Sprintf(`
		DECLARE res ARRAY<STRUCT<i INT64, differs BOOL, a_col STRING, a_data_type STRING, b_col STRING, b_data_type STRING>>;
		CALL utils.diff_query_schemas(%s, %s, res);
		SELECT TO_JSON_STRING(IF(res IS NULL, NULL, ARRAY_AGG(r ORDER BY i))) FROM UNNEST(res) AS r`,
		formatStringLiteral(queryA), formatStringLiteral(queryB)))
	if err != nil {
		return "", err
	}
	return cells[0].V.(string), nil
}

type comparedColumn struct {
	I       int
	Differs bool
	ACol    *string `json:"a_col"`
	AType   *string `json:"a_data_type"`
	BCol    *string `json:"b_col"`
	BType   *string `json:"b_data_type"`
}

func testDiffQuerySchemas(t *testing.T, b *backend) {
	_, err := b.api.Tables.Insert(b.project, b.dataset, &bigquery.Table{
		TableReference: &bigquery.TableReference{ProjectId: b.project, DatasetId: b.dataset, TableId: "orders"},
		Schema:         &bigquery.TableSchema{Fields: []*bigquery.TableFieldSchema{{Name: "id", Type: "INTEGER"}, {Name: "day", Type: "DATE"}}},
	}).Do()
	if err != nil {
		t.Fatal(err)
	}
	newEqualColumn := func(i int, name, dataType string) comparedColumn {
		return comparedColumn{i, false, &name, &dataType, &name, &dataType}
	}
	const nested = "SELECT [STRUCT(1 AS a, STRUCT(['x'] AS `b, c`, 2.5 AS d) AS e)] AS n, NUMERIC '1' AS m"
	const unusualNames = "SELECT 1 AS `a, b <c`, 2 AS `select`, 3 AS `größe`, 4 AS `it's\\t%s`, 5, STRUCT(6 AS f), 7 AS `select`"
	for _, test := range []struct {
		a, b     string
		expected []comparedColumn
	}{
		{"SELECT * FROM utils.orders", "SELECT 1 AS id, 'x' AS day, TRUE AS extra", []comparedColumn{
			newEqualColumn(1, "id", "INT64"),
			{2, true, new("day"), new("DATE"), new("day"), new("STRING")},
			{3, true, nil, nil, new("extra"), new("BOOL")},
		}},
		{"SELECT 1 AS a, 2 AS b", "SELECT 1 AS b", []comparedColumn{
			{1, true, new("a"), new("INT64"), new("b"), new("INT64")},
			{2, true, new("b"), new("INT64"), nil, nil},
		}},
		{nested, nested, []comparedColumn{
			newEqualColumn(1, "n", "ARRAY<STRUCT<a INT64, e STRUCT<`b, c` ARRAY<STRING>, d FLOAT64>>>"), newEqualColumn(2, "m", "NUMERIC"),
		}},
		{unusualNames, unusualNames, []comparedColumn{
			newEqualColumn(1, "a, b <c", "INT64"), newEqualColumn(2, "select", "INT64"),
			newEqualColumn(3, "größe", "INT64"), newEqualColumn(4, "it's\t%s", "INT64"),
			newEqualColumn(5, "", "INT64"), newEqualColumn(6, "", "STRUCT<f INT64>"), newEqualColumn(7, "select", "INT64"),
		}},
		{
			"WITH t AS (SELECT ';--' AS s) /* it's */ SELECT * FROM t ORDER BY s ; -- done\n", "SELECT '''; #''' AS s -- no semicolon",
			[]comparedColumn{newEqualColumn(1, "s", "STRING")},
		},
		// Running either query would raise an error.
		{"SELECT DIV(1, 0) AS n", "SELECT IF(TRUE, ERROR('ran'), 1) AS n", []comparedColumn{newEqualColumn(1, "n", "INT64")}},
	} {
		actual, err := callDiffQuerySchemas(b, &test.a, &test.b)
		if err != nil {
			t.Errorf("%s: %v", test.a, err)
		} else if diff := cmp.Diff(test.expected, decodeJSON[[]comparedColumn](t, actual)); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", test.a, diff)
		}
	}

	valid, invalid := new("SELECT 1"), new("SELECT missing")
	if actual, err := callDiffQuerySchemas(b, nil, valid); err != nil || actual != "null" {
		t.Errorf("NULL gives %s, error %v", actual, err)
	}
	if _, err := callDiffQuerySchemas(b, invalid, valid); !matchError("query_a is not", "name: missing").MatchString(fmt.Sprint(err)) {
		t.Errorf("an invalid first query gives the error %v", err)
	}
	script := new("SELECT 1; SELECT 2")
	if _, err := callDiffQuerySchemas(b, valid, script); !matchError("query_b is not", "Syntax error").MatchString(fmt.Sprint(err)) {
		t.Errorf("a script as second query gives the error %v", err)
	}
}
