package infer_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// formatBaseSchema is a base_schema with the one column a.
func formatBaseSchema(columnType string) string {
	return fmt.Sprintf(`base_schema = [{ name = "a", type = %q }]`, columnType)
}

const requiredColumn = `base_schema = [{ name = "a", type = "INTEGER", mode = "REQUIRED" }]`

const baseRecord = `base_schema = [{ name = "a", type = "RECORD", fields = [{ name = "x", type = "INTEGER" }] }]`

func TestBaseSchema(t *testing.T) {
	keepsType := func(columnType string, values ...string) ruleCase {
		return ruleCase{records: recordsWithValues(values...), arguments: formatBaseSchema(columnType), columns: "a " + columnType}
	}
	widensType := func(columnType, wider string, values ...string) ruleCase {
		return ruleCase{records: recordsWithValues(values...), arguments: formatBaseSchema(columnType), columns: "a " + wider,
			findings: fmt.Sprint("base_type_changed! a:", len(values))}
	}
	checkRules(t, map[string]ruleCase{
		"integers in FLOAT":  keepsType("FLOAT", "1"),
		"12.50 in NUMERIC":   keepsType("NUMERIC(4, 2)", "12.50"),
		"quoted numerals":    keepsType("INTEGER", `"12"`),
		"dates in STRING":    keepsType("STRING", `"2024-01-31"`, "1"),
		"nulls in any type":  keepsType("GEOGRAPHY", "null"),
		"any value in JSON":  keepsType("JSON", `{"x": 1}`, "[[1]]"),
		"[] in any REPEATED": {records: recordsWithValues("[]"), arguments: formatBaseSchema("ARRAY<DATE>"), columns: "a REPEATED DATE"},
		"{} in any RECORD":   {records: recordsWithValues("{}"), arguments: baseRecord, columns: "a RECORD, a.x INTEGER"},
		"no records at all":  {files: []string{""}, arguments: baseRecord, columns: "a RECORD, a.x INTEGER"},
		"no zone, with time_zone": {records: recordsWithValues(`"2024-01-31T10:00:00"`),
			arguments: formatBaseSchema("TIMESTAMP") + `, time_zone = "UTC"`, columns: "a TIMESTAMP"},
		"new columns come last": {records: `{"n": 1, "A": {"y": 1, "X": 1}}`, arguments: baseRecord,
			columns: "a RECORD, a.x INTEGER, a.y INTEGER, n INTEGER"},

		"a decimal in INTEGER":  widensType("INTEGER", "FLOAT", "1", "1.5"),
		"exceeds the scale":     widensType("NUMERIC(4, 2)", "NUMERIC", "1", "1.255"),
		"exceeds the length":    widensType("STRING(2)", "STRING", `"ab"`, `"abc"`),
		"text in DATE":          widensType("DATE", "STRING", `"s3cret"`),
		"no zone in TIMESTAMP":  widensType("TIMESTAMP", "STRING", `"2024-01-31T10:00:00"`),
		"an array in a scalar":  widensType("INTEGER", "JSON", "null", "[1]"),
		"an object in a scalar": widensType("STRING", "JSON", `{"x": 1}`),

		"description keeps the warning": {records: recordsWithValues("1.5"),
			arguments: formatBaseSchema("INTEGER") + ", " + formatOverrides(`a = { description = "x" }`),
			columns:   "a FLOAT", findings: "base_type_changed! a:1"},
		"type change fails under on_conflict": {records: recordsWithValues("1", "1.5"),
			arguments:    formatBaseSchema("INTEGER") + `, on_conflict = "fail"`,
			errorPhrases: []string{`a.json:2: column "a"`, "INTEGER", "FLOAT"}},
		"RECORD cannot change type": {records: recordsWithValues(`"s3cret"`), arguments: baseRecord,
			errorPhrases: []string{"a.json:1", "it is RECORD in the base schema"}},
		"RECORD rejects new data keys": {records: recordsWithValues(`{"x": 1, "s3cret@example.com": 1}`), arguments: baseRecord,
			errorPhrases: []string{"a.json:1", "keys look like data"}},
		"RECORD keeps its data keys": {records: recordsWithValues(`{"2024-01-31": 1, "n": 1}`),
			columns:   "a RECORD, a.2024-01-31 INTEGER, a.n INTEGER",
			arguments: `base_schema = [{ name = "a", type = "RECORD", fields = [{ name = "2024-01-31", type = "INTEGER" }] }]`},
		"override takes precedence": {records: recordsWithValues("1"),
			arguments: formatBaseSchema("INTEGER") + ", " + formatOverrides(`a = { type = "STRING" }`), columns: "a STRING"},
		"exclude drops no column": {records: recordsWithValues(`"x"`),
			arguments: formatBaseSchema("INTEGER") + ", " + formatOverrides(`a = { exclude = true }`),
			columns:   "a INTEGER", findings: "needs_conversion a", needsConversion: true},

		"REQUIRED without nulls": {records: recordsWithValues("1"),
			arguments: `base_schema = [{ name = "a", type = "INTEGER", mode = "REQUIRED" }]`, columns: "a REQUIRED INTEGER"},
		"null relaxes REQUIRED": {records: recordsWithValues("1", "null"),
			arguments: `base_schema = [{ name = "a", type = "INTEGER", mode = "REQUIRED" }]`,
			columns:   "a INTEGER", findings: "relaxed! a:2"},
		"missing key is located": {records: `{"a": 1} | {"A": 2} | {"b": 3}`, arguments: requiredColumn,
			columns: "a INTEGER, b INTEGER", findings: "case_variants a:2, relaxed! a:3"},
		"missing key fails under on_conflict": {records: `{"a": 1} | {}`, arguments: requiredColumn + `, on_conflict = "fail"`,
			errorPhrases: []string{`a.json:2: column "a"`, "REQUIRED"}},
		"description does not accept a missing key": {records: `{"a": 1} | {}`,
			arguments:    requiredColumn + `, on_conflict = "fail", ` + formatOverrides(`a = { description = "x" }`),
			errorPhrases: []string{"REQUIRED"}},
		"mode accepts a missing key": {records: `{"a": 1} | {}`,
			arguments: requiredColumn + `, on_conflict = "fail", ` + formatOverrides(`a = { mode = "NULLABLE" }`), columns: "a INTEGER"},
		"missing nested key fails under on_conflict": {records: recordsWithValues(`[{"x": 1}]`, `[{"x": 1}, {}]`),
			arguments: `on_conflict = "fail", base_schema = [{ name = "a", type = "RECORD", mode = "REPEATED", ` +
				`fields = [{ name = "x", type = "INTEGER", mode = "REQUIRED" }] }]`, errorPhrases: []string{`a.json:2: column "a.x"`}},
		"duplicate key in a JSON column fails": {records: recordsWithValues(`{"x": 1, "x": 2}`), arguments: formatBaseSchema("JSON"),
			errorPhrases: []string{"a.json:1", "duplicate key"}},
		"null parent keeps REQUIRED": {records: recordsWithValues("null"), columns: "a RECORD, a.x REQUIRED DATE",
			arguments: `base_schema = [{ name = "a", type = "RECORD", fields = [{ name = "x", type = "DATE", mode = "REQUIRED" }] }]`},
	})
}

func TestBaseSchema_DefaultValueSatisfiesRequired(t *testing.T) {
	options := parseArguments(t, `on_conflict = "fail"
		base_schema = [{ name = "a", type = "INTEGER", mode = "REQUIRED", defaultValueExpression = "1" }]`)
	result, err := inferWithAllWorkerCounts(t, newJSONFiles(`{"b": 1}`), options)
	if err != nil {
		t.Fatal(err)
	}
	if actual := formatColumns(result.Schema); actual != "a REQUIRED INTEGER, b INTEGER" {
		t.Errorf("got %s, expected a to stay REQUIRED", actual)
	}
}

func TestBaseSchema_KeepsProperties(t *testing.T) {
	const base = `[{"name":"b","type":"STRING","mode":"NULLABLE","description":"Kept","maxLength":"9",` +
		`"defaultValueExpression":"'x'","collation":"und:ci",` +
		`"policyTags":{"names":["pii"]},"futureProperty":{"n":1}},{"name":"A","type":"RECORD","mode":"REPEATED","description":"Too","fields":[` +
		`{"name":"x","type":"NUMERIC","mode":"NULLABLE","precision":"5","scale":"2","roundingMode":"ROUND_HALF_EVEN"}]}]`
	result, err := inferWithAllWorkerCounts(t, newJSONFiles(`{"a": [{"x": 1.5}], "b": "text"}`),
		parseArguments(t, `{"base_schema": `+base+`}`))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(base, result.Schema.JSON()); diff != "" {
		t.Error(diff)
	}
}

func TestShape_CompatibleTypes(t *testing.T) {
	const records = `{"integer": 1, "price": 12.50, "day": "2024-01-31", "local": "2024-01-31T10:00:00", ` +
		`"zip": "01067", "none": null, "list": [], "object": {}}`
	result, err := inferWithAllWorkerCounts(t, newJSONFiles(records), parseArguments(t, ""))
	if err != nil {
		t.Fatal(err)
	}
	shape, err := schema.ParseShape(result.Schema.Shape())
	if err != nil {
		t.Fatal(err)
	}
	others := []string{"INTEGER", "FLOAT", "NUMERIC(4, 1)", "NUMERIC(2, 1)", "STRING", "DATE", "TIMESTAMP", "JSON", "ARRAY<DATE>",
		"STRUCT<x INT64>"}
	for name, expected := range map[string][]string{
		"integer": {"INTEGER", "FLOAT", "NUMERIC(4, 1)", "NUMERIC(2, 1)", "STRING", "JSON"},
		"price":   {"FLOAT", "NUMERIC(4, 1)", "STRING", "JSON"},
		"day":     {"STRING", "DATE", "JSON"},
		"local":   {"STRING", "JSON"},
		"zip":     {"STRING", "JSON"},
		"none":    others,
		"list":    {"JSON", "ARRAY<DATE>"},
		"object":  {"JSON", "STRUCT<x INT64>"},
	} {
		actual := slices.DeleteFunc(slices.Clone(others), func(other string) bool {
			live, err := schema.ParseType(other)
			return err != nil || !live.CanRepresent(*shape.Index().Find(name))
		})
		if !slices.Equal(actual, expected) {
			t.Errorf("%s is mapped to %q, expected %q", name, actual, expected)
		}
	}
}

func TestShape_IndependentOfRecordCount(t *testing.T) {
	var shapes []string
	for _, count := range []int{2, 7} {
		result, err := inferWithAllWorkerCounts(t, newJSONFiles(repeatNumbered(count, `{"n": #, "s": "text§", "u": {"on": true}}`, "\n")),
			parseArguments(t, ""))
		if err != nil {
			t.Fatal(err)
		}
		shapes = append(shapes, result.Schema.Shape())
	}
	if diff := cmp.Diff(shapes[0], shapes[1]); diff != "" {
		t.Error(diff)
	}
}
