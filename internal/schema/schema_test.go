package schema_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// parseColumns reads "a INT64, b STRING" as a declared schema.
func parseColumns(t *testing.T, members string) schema.Schema {
	t.Helper()
	record, err := schema.ParseType("STRUCT<" + members + ">")
	if err != nil {
		t.Fatal(err)
	}
	return record.Fields
}

func TestParse_NormalizesTypesAndKeepsUnknownProperties(t *testing.T) {
	parsed, err := schema.Parse(`{"fields": [
		{"name": "a", "type": "int64", "dataPolicies": [{"name": "p"}], "timestampPrecision": "12"},
		{"name": "b", "type": "DECIMAL", "mode": "required", "precision": 10, "scale": "2"},
		{"name": "c", "type": "ARRAY<STRUCT<d STRING(5), e RANGE<DATE>>>"},
		{"name": "f", "type": "BOOL", "policyTags": {"names": []}, "description": null}]}`)
	if err != nil {
		t.Fatal(err)
	}
	expected := `[{"name":"a","type":"INTEGER","mode":"NULLABLE","dataPolicies":[{"name":"p"}],"timestampPrecision":"12"},` +
		`{"name":"b","type":"NUMERIC","mode":"REQUIRED","precision":"10","scale":"2"},` +
		`{"name":"c","type":"RECORD","mode":"REPEATED","fields":[` +
		`{"name":"d","type":"STRING","mode":"NULLABLE","maxLength":"5"},` +
		`{"name":"e","type":"RANGE","mode":"NULLABLE","rangeElementType":{"type":"DATE"}}]},` +
		`{"name":"f","type":"BOOLEAN","mode":"NULLABLE","policyTags":{"names":[]}}]`
	if diff := cmp.Diff(expected, parsed.JSON()); diff != "" {
		t.Error(diff)
	}
}

func TestJSON_EscapesNonNFCText(t *testing.T) {
	text := schema.Schema{{Name: "cafe\u0301", Type: schema.String, Mode: schema.Nullable}}.JSON()
	if !strings.Contains(text, `"cafe\u0301"`) {
		t.Errorf("the combining accent is not escaped in %s", text)
	}
}

func TestValidate_ReportsColumnAndCause(t *testing.T) {
	for members, expected := range map[string]string{
		"`a.b` INT64":          `cannot contain '.'`,
		"_partition_x INT64":   "reserves",
		"a INT64, A STRING":    "ignores case",
		"a STRUCT":             "at least one field",
		"a STRUCT<b INT64(3)>": `column "a.b"`,
		"a NUMERIC(40, 2)":     "precision",
		"a RANGE<INT64>":       "element type",
		"a " + strings.Repeat("STRUCT<a ", 15) + "INT64" + strings.Repeat(">", 15): "at most 15 parts",
	} {
		if err := parseColumns(t, members).Validate(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", members, err, expected)
		}
	}
	if err := parseColumns(t, "`größe #1` BIGNUMERIC(76, 38), `2nd` INTERVAL").Validate(); err != nil {
		t.Error(err)
	}
}

func TestDiff_Impact(t *testing.T) {
	for _, c := range []struct {
		from, to string
		expected schema.Impact
	}{
		{"a INT64", "A INTEGER, b STRING", schema.InPlace},
		{"a INT64 NOT NULL", "a INT64", schema.InPlace},
		{"a INT64", "a NUMERIC", schema.NeedsDDL},
		{"a STRUCT<b NUMERIC>", "a STRUCT<b FLOAT64>", schema.NeedsDDL},
		{"a STRING(5)", "a STRING(7)", schema.NeedsDDL},
		{"a NUMERIC(10, 6)", "a NUMERIC(12, 8)", schema.NeedsDDL},
		{"a NUMERIC(10, 6)", "a NUMERIC(11, 8)", schema.Breaking},
		{"a STRING", "a STRING(7)", schema.Breaking},
		{"a INT64", "a STRING", schema.Breaking},
		{"a BIGNUMERIC", "a FLOAT64", schema.Breaking},
		{"a ARRAY<STRUCT<b INT64>>", "a ARRAY<STRUCT<b NUMERIC>>", schema.Breaking},
		{"a INT64", "a ARRAY<INT64>", schema.Breaking},
		{"a INT64", "a INT64, b INT64 NOT NULL", schema.Breaking},
		{"a INT64, b INT64", "a INT64", schema.Breaking},
	} {
		changes := schema.Diff(parseColumns(t, c.from), parseColumns(t, c.to))
		if len(changes) != 1 || changes[0].Impact != c.expected {
			t.Errorf("%s -> %s: got %+v, expected one %s change", c.from, c.to, changes, c.expected)
		}
	}
}

func TestExtend_KeepsCompatibleType(t *testing.T) {
	values := func(compatible ...schema.Type) schema.ColumnStatistics {
		return schema.ColumnStatistics{Evidence: schema.HasValues, CompatibleTypes: compatible}
	}
	cents := values(schema.Numeric, schema.BigNumeric)
	cents.Digits, cents.Scale = 2, 2
	for _, c := range []struct {
		live, sampled string
		statistics    schema.ColumnStatistics
		expected      string
	}{
		{"FLOAT64", "INT64", values(schema.Float), "FLOAT"},
		{"NUMERIC(4, 2)", "FLOAT64", cents, "NUMERIC(4, 2)"},
		{"NUMERIC(4, 1)", "FLOAT64", cents, "NUMERIC"},
		{"INT64", "FLOAT64", values(), "FLOAT"},
		{"FLOAT64", "NUMERIC", values(schema.String), "STRING"},
		{"INT64 NOT NULL", "INT64", schema.ColumnStatistics{Evidence: schema.HasValues, IsNeverNull: true}, "REQUIRED INTEGER"},
		{"INT64 NOT NULL", "INT64", values(), "INTEGER"},
		{"ARRAY<DATE>", "STRING", schema.ColumnStatistics{Evidence: schema.NoValues}, "REPEATED DATE"},
		{"ARRAY<DATE>", "ARRAY<STRING>", schema.ColumnStatistics{Evidence: schema.NoValues, IsArray: true}, "REPEATED DATE"},
		{"STRUCT<b INT64>", "JSON", schema.ColumnStatistics{Evidence: schema.OnlyEmptyObjects}, "RECORD"},
		{"STRUCT<b INT64>", "STRING", values(schema.JSON), "JSON"},
		{"FLOAT64", "INT64", schema.ColumnStatistics{Evidence: schema.HasValues, Origin: schema.FromOverride}, "INTEGER"},
	} {
		shape := parseColumns(t, "a "+c.sampled)
		shape[0].Statistics = &c.statistics
		stored, err := schema.ParseShape(shape.Shape())
		if err != nil {
			t.Fatal(err)
		}
		if actual := schema.Extend(parseColumns(t, "A "+c.live), stored).Columns()["A"]; actual != c.expected {
			t.Errorf("%s with %s samples %+v: got %q, expected %q", c.live, c.sampled, c.statistics, actual, c.expected)
		}
	}
}

func TestMerge(t *testing.T) {
	merged := schema.Merge(
		parseColumns(t, "a INT64 NOT NULL, b DATE, c STRUCT<d INT64>, e INT64, only INT64 NOT NULL"),
		parseColumns(t, "A NUMERIC NOT NULL, b BOOL, c STRUCT<f BOOL>, e ARRAY<INT64>"))
	expected := map[string]string{
		"a": "REQUIRED NUMERIC", "b": "STRING", "c": "RECORD", "c.d": "INTEGER", "c.f": "BOOLEAN", "e": "JSON", "only": "INTEGER",
	}
	if diff := cmp.Diff(expected, merged.Columns()); diff != "" {
		t.Error(diff)
	}
}
