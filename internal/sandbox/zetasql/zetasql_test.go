package zetasql_test

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

func newType(kind data.Kind) data.Type { return data.Type{Kind: kind} }

func evaluateQuery(t *testing.T, q zetasql.Query) *zetasql.Result {
	t.Helper()
	result, err := zetasql.Evaluate(t.Context(), q)
	if err != nil {
		t.Fatalf("%s: %v", q.SQL, err)
	}
	return result
}

// Each value is compared with a literal inside ZetaSQL, so a mistake that
// encoding and decoding share cannot cancel out.
func TestEvaluate_EncodesAndDecodesValues(t *testing.T) {
	for _, c := range []struct {
		kind          data.Kind
		text, literal string
	}{
		{data.Int64, "-9223372036854775808", "-9223372036854775808"},
		{data.Bool, "false", "FALSE"},
		{data.Float64, "1e+300", "1e300"},
		{data.Float64, "-Infinity", "CAST('-inf' AS FLOAT64)"},
		{data.Numeric, "0", "NUMERIC '0'"},
		{data.Numeric, "-0.000000128", "NUMERIC '-0.000000128'"},
		{data.Numeric, "99999999999999999999999999999.999999999", "NUMERIC '99999999999999999999999999999.999999999'"},
		{data.BigNumeric, "-12345678901234567890123456789012345678.5", "BIGNUMERIC '-12345678901234567890123456789012345678.5'"},
		{data.String, "", "''"},
		{data.Bytes, "/wA=", `b'\xff\x00'`},
		{data.Date, "0001-01-01", "DATE '0001-01-01'"},
		{data.Time, "23:59:58.000001", "TIME '23:59:58.000001'"},
		{data.Datetime, "9999-12-31T23:59:59.999999", "DATETIME '9999-12-31 23:59:59.999999'"},
		{data.Timestamp, "1969-12-31T23:59:59.500000Z", "TIMESTAMP '1969-12-31 23:59:59.5'"},
		{data.Interval, "-1-2 3 -4:5:6.780", "INTERVAL '-1-2 3 -4:5:6.78' YEAR TO SECOND"},
	} {
		value := data.Scalar(c.text)
		actual := evaluateQuery(t, zetasql.Query{
			SQL:        "SELECT @v = " + c.literal + ", " + c.literal,
			Parameters: []zetasql.Parameter{{Name: "v", Type: newType(c.kind), Value: value}},
		})
		if diff := cmp.Diff([]data.Row{{data.Scalar("true"), value}}, actual.Rows); diff != "" {
			t.Errorf("%s: %s", c.literal, diff)
		}
	}
}

func TestEvaluate_NestedFunctionCalls(t *testing.T) {
	actual := evaluateQuery(t, zetasql.Query{
		SQL: "SELECT total(`d.twice`(n)) FROM t JOIN upto(2) USING (n)",
		Tables: []zetasql.Table{{
			Name:    "t",
			Columns: []data.Member{{Name: "n", Type: newType(data.Int64)}},
			Rows:    []data.Row{{data.Scalar("1")}, {data.Scalar("2")}, {data.Scalar("3")}, {}},
		}},
		Functions: []zetasql.Function{
			{Name: "plus", Arguments: []zetasql.Argument{{Name: "a"}, {Name: "b"}}, Body: "a + b"},
			{Name: "d.twice", Arguments: []zetasql.Argument{{Name: "x", Type: newType(data.Float64)}}, Body: "plus(x, x)"},
			{Name: "total", Kind: zetasql.AggregateFunction, Arguments: []zetasql.Argument{{Name: "x"}}, Body: "SUM(x)"},
			{
				Name: "upto", Kind: zetasql.TableFunction, Arguments: []zetasql.Argument{{Name: "last"}},
				Body: "SELECT n FROM UNNEST(GENERATE_ARRAY(1, last)) n",
			},
		},
	})
	if actual.Rows[0][0].Text != "6" || actual.Columns[0].Type.Kind != data.Float64 {
		t.Errorf("got %v", actual)
	}
}

func TestAnalyze_ErrorHasPosition(t *testing.T) {
	_, err := zetasql.Analyze(t.Context(), zetasql.Query{SQL: "SELECT\n  nope"})
	if _, ok := errors.AsType[*zetasql.Error](err); !ok || err.Error() != "Unrecognized name: nope at [2:3]" {
		t.Errorf("got %v", err)
	}
}

func TestParse(t *testing.T) {
	const sql = "DECLARE x INT64; CALL `a b`.c(x);"
	if _, err := zetasql.Parse(t.Context(), sql); err == nil {
		t.Error("Parse accepted two statements")
	}
	script, err := zetasql.ParseScript(t.Context(), sql)
	if err != nil {
		t.Fatal(err)
	}
	call := script.Children[1]
	if path := call.Child("procedure_name").Path(); !slices.Equal(path, []string{"a b", "c"}) || call.Text(sql) != "CALL `a b`.c(x)" {
		t.Errorf("path %q, text %s", path, strconv.Quote(call.Text(sql)))
	}
}
