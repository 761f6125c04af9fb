package infer_test

import (
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// recordsWithValues returns one record for each value, under the key a.
func recordsWithValues(values ...string) string {
	return `{"a": ` + strings.Join(values, `} | {"a": `) + `}`
}

func TestNumbers(t *testing.T) {
	exact := func(columns string, values ...string) ruleCase {
		return ruleCase{records: recordsWithValues(values...), columns: columns, findings: "exact_number a:1"}
	}
	asText := func(values ...string) ruleCase {
		return ruleCase{records: recordsWithValues(values...), columns: "a STRING", findings: "needs_conversion a:1, exact_number a:1",
			needsConversion: true}
	}
	checkRules(t, map[string]ruleCase{
		"limits of int64": {records: recordsWithValues("9223372036854775807", "-9223372036854775808", "0", "-0"),
			columns: "a INTEGER"},
		"above int64":            exact("a NUMERIC", "9223372036854775808"),
		"below int64":            exact("a NUMERIC", "-9223372036854775809"),
		"29 digits":              exact("a NUMERIC", strings.Repeat("9", 29)),
		"30 digits":              exact("a BIGNUMERIC", strings.Repeat("9", 30)),
		"40 digits":              asText(strings.Repeat("9", 40)),
		"a point or an exponent": {records: `{"a": 1.0, "b": 1e3, "c": -2.5E-7}`, columns: "a FLOAT, b FLOAT, c FLOAT"},
		"integer and decimal":    {records: recordsWithValues("1", "2.5", "9007199254740992"), columns: "a FLOAT"},
		"above 2^53 and decimal": exact("a NUMERIC", "9007199254740993", "0.5"),
		"printed doubles": {records: recordsWithValues("0.30000000000000004", "0.10000000000000001",
			"1.7976931348623157e308", "5e-324"), columns: "a FLOAT"},
		"more digits than a double": exact("a NUMERIC", "12345678901234567.89"),
		"scale 10 and not a double": exact("a BIGNUMERIC", "1234567890.0123456789"),
		"above every range":         asText("1e400"),
		"below every range":         asText("1e-400"),
		"no common number type":     asText("12345678901234567.89", "1e300"),
		"decimal_type": {records: `{"a": 12.50, "n": 1}`, arguments: `decimal_type = "numeric"`,
			columns: "a NUMERIC, n INTEGER"},
		"decimal_type exceeds NUMERIC": {records: recordsWithValues("0.5", "0.0123456789"), arguments: `decimal_type = "NUMERIC"`,
			columns: "a BIGNUMERIC", findings: "exact_number a:2"},
		"decimal_type exceeds BIGNUMERIC": {records: recordsWithValues("1e300"), arguments: `decimal_type = "NUMERIC"`,
			columns: "a FLOAT", findings: "exact_number a:1"},
	})
}

func TestTextAndTimes(t *testing.T) {
	checkRules(t, map[string]ruleCase{
		"quoted values stay text": {records: `{"a": "007", "b": "1.10", "c": "true", "d": "12", "e": "", "f": "20240131"}`,
			columns: "a STRING, b STRING, c STRING, d STRING, e STRING, f STRING"},
		"booleans": {records: recordsWithValues("true", "false", "null"), columns: "a BOOLEAN"},
		"dates":    {records: recordsWithValues(`"2024-02-29"`, `"0001-01-01"`, `"9999-12-31"`, `"2024\u002d01-01"`), columns: "a DATE"},
		"times":    {records: recordsWithValues(`"00:00:00"`, `"23:59:59.999999"`), columns: "a TIME"},
		"no zone":  {records: recordsWithValues(`"2024-01-31T10:00:00"`, `"2024-01-31 10:00:00.5"`), columns: "a DATETIME"},
		"zones": {records: recordsWithValues(`"2024-01-31T10:00:00Z"`, `"2024-01-31 10:00:00 UTC"`, `"2024/01/31 10:00 -05:00"`,
			`"2024-01-31T10:00:00.123456+14:00"`), columns: "a TIMESTAMP"},
		"not in the calendar": {
			records: `{"a": "2023-02-29", "b": "2024-13-01", "c": "24:00:00", "d": "2016-12-31T23:59:60Z", "e": "0000-01-01"}`,
			columns: "a STRING, b STRING, c STRING, d STRING, e STRING"},
		"before the year 1": {records: recordsWithValues(`"0001-01-01T00:00:00Z"`, `"0001-01-01T00:00:00+01:00"`),
			columns: "a STRING", findings: "near_miss a:2"},
		"one invalid date": {records: recordsWithValues(`"2024-01-31"`, `"2024-02-01"`, `"s3cret"`), columns: "a STRING",
			findings: "near_miss a:3"},
		"a date among texts": {records: recordsWithValues(`"x"`, `"2024-02-01"`, `"y"`), columns: "a STRING"},
		"seven digits": {records: recordsWithValues(`"2024-01-31T10:00:00Z"`, `"2024-01-31T10:00:00.1234567Z"`),
			columns: "a STRING", findings: "too_precise a:2"},
		"a mix of times": {records: recordsWithValues(`"2024-01-31"`, `"2024-01-31T10:00:00Z"`), columns: "a STRING",
			findings: "mixed_times a:2"},
		"with and without a zone": {records: recordsWithValues(`"2024-01-31T10:00:00"`, `"2024-01-31T10:00:00Z"`),
			columns: "a STRING", findings: "mixed_times a:2"},
		"time_zone unifies times": {records: recordsWithValues(`"2024-01-31T10:00:00"`, `"2024-01-31T10:00:00Z"`),
			arguments: `time_zone = "Asia/Tokyo"`, columns: "a TIMESTAMP", messagePhrases: []string{`"time_zone":"Asia/Tokyo"`}},
		"time_zone and a placeholder": {records: recordsWithValues(`"2024-01-31T10:00:00"`, `"0001-01-01T00:00:00"`),
			arguments: `time_zone = "Europe/Paris"`, columns: "a DATETIME", findings: "near_miss! a:2"},
		"placeholder in UTC": {records: recordsWithValues(`"9999-12-31T23:59:59"`), arguments: `time_zone = "UTC"`,
			columns: "a TIMESTAMP"},
		"time_zone ignores DATE and TIME": {records: `{"a": "2024-01-31", "b": "10:00:00"}`, arguments: `time_zone = "UTC"`,
			columns: "a DATE, b TIME"},
		"other date format": {records: recordsWithValues(`"Wed Oct 10 20:19:24 +0000 2018"`), columns: "a STRING",
			findings:       "date_spelling a:1",
			messagePhrases: []string{`"a" = { type = "TIMESTAMP", format = "%a %b %d %H:%M:%S %z %Y" }`}},
		"an offset without a colon": {records: recordsWithValues(`"2024-01-31T10:00:00-0700"`), columns: "a STRING",
			findings: "date_spelling a:1"},
		"ambiguous date format": {records: recordsWithValues(`"01/02/2024"`), columns: "a STRING", findings: "date_spelling a:1",
			messagePhrases: []string{"%d/%m/%Y", "%m/%d/%Y", "check which"}},
		"different scalars": {records: recordsWithValues("1", "true", `"s3cret"`, "2.50"), columns: "a STRING",
			findings: "mixed_types a:2"},
		"number and quoted number": {records: recordsWithValues("1", `"2"`), columns: "a STRING", findings: "mixed_types a:2"},
	})
}

func TestObjectsAndArrays(t *testing.T) {
	deep := func(levels int) string { return strings.Repeat(`{"n": `, levels) + "1" + strings.Repeat("}", levels) }
	chain := func(leaf string) (list string) {
		for depth := 1; depth < schema.MaxDepth; depth++ {
			list += strings.Repeat("n.", depth-1) + "n RECORD, "
		}
		return list + strings.Repeat("n.", 14) + "n " + leaf
	}
	checkRules(t, map[string]ruleCase{
		"order of first appearance": {files: []string{`{"z": 1}` + "\n" + `{"m": {"y": 1}, "a": 1}`, `{"b": 1, "m": {"x": 1}}`},
			columns: "z INTEGER, m RECORD, m.y INTEGER, m.x INTEGER, a INTEGER, b INTEGER"},
		"the last record counts": {records: strings.Repeat(`{"a": 1} | `, 2000) + `{"a": 0.5, "b": true}`, columns: "a FLOAT, b BOOLEAN"},
		"every element counts": {records: recordsWithValues(`[{"x": 1}, {"x": 1.5, "y": [true]}]`, "[]"),
			columns: "a REPEATED RECORD, a.x FLOAT, a.y REPEATED BOOLEAN"},
		"null for an array":     {records: recordsWithValues("null", "[]", "[1]"), columns: "a REPEATED INTEGER"},
		"{} and fields":         {records: recordsWithValues("{}", `{"x": 1}`, "null"), columns: "a RECORD, a.x INTEGER"},
		"mixed scalar elements": {records: recordsWithValues(`[1, "x"]`), columns: "a REPEATED STRING", findings: "mixed_types a:1"},
		"only null, only []": {records: `{"a": null, "b": []}`, columns: "a STRING, b REPEATED STRING",
			findings: "no_evidence a:1, no_evidence b:1"},

		"object and scalar": {records: recordsWithValues(`{"x": 1}`, `"s3cret"`), columns: "a JSON",
			findings: "mixed_shapes a:2", messagePhrases: []string{"a.json:1", "a.json:2"}},
		"array and scalar":        {records: recordsWithValues("1", "[1]"), columns: "a JSON", findings: "mixed_shapes a:2"},
		"array and object":        {records: recordsWithValues(`[{"x": 1}]`, `{"x": 1}`), columns: "a JSON", findings: "mixed_shapes a:2"},
		"elements of mixed shape": {records: recordsWithValues(`[1, {"x": 1}]`), columns: "a JSON", findings: "mixed_shapes a:1"},
		"null elements":           {records: recordsWithValues("[1]", "[1, null]"), columns: "a JSON", findings: "null_elements a:2"},
		"arrays of arrays":        {records: recordsWithValues("[[1, 2], []]"), columns: "a JSON", findings: "nested_arrays a:1"},
		"only {}": {records: `{"a": {}, "b": [{}]}`, columns: "a JSON, b JSON",
			findings: "empty_object a:1, empty_object b:1"},
		"the smallest column": {records: recordsWithValues(`[{"x": 1, "y": {"z": 1}}, {"y": {"z": [1]}}]`, "[]"),
			columns: "a REPEATED RECORD, a.x INTEGER, a.y RECORD, a.y.z JSON", findings: "mixed_shapes a.y.z:1"},
		"a scalar at the 15th part":  {records: deep(15), columns: chain("INTEGER")},
		"an object at the 15th part": {records: deep(16), columns: chain("JSON"), findings: "too_deep " + strings.Repeat("n.", 14) + "n:1"},
		"500 levels":                 {records: deep(500), columns: chain("JSON"), findings: "too_deep " + strings.Repeat("n.", 14) + "n:1"},

		"JSON represents uint64": {records: recordsWithValues("[[18446744073709551615, 0.1]]"), columns: "a JSON",
			findings: "nested_arrays a:1"},
		"JSON would round": {records: recordsWithValues("{}", `[18446744073709551616]`), columns: "a JSON",
			findings: "mixed_shapes a:2, json_rounds! a:2", needsConversion: true},
		"JSON would round a nested number": {records: recordsWithValues(`{"$": {"y": [0.12345678901234567890]}}`), columns: "a JSON",
			findings: "illegal_keys a:1, json_rounds! a:1", needsConversion: true},

		"wrap": {records: recordsWithValues(`[[[1], [2.5]], []]`), arguments: `nested_arrays = "wrap"`, needsConversion: true,
			columns: "a REPEATED RECORD, a.value REPEATED RECORD, a.value.value REPEATED FLOAT", findings: "needs_conversion a:1"},
		"wrap objects": {records: recordsWithValues(`[[{"x": 1}]]`), arguments: `nested_arrays = "wrap"`, needsConversion: true,
			columns: "a REPEATED RECORD, a.value REPEATED RECORD, a.value.x INTEGER", findings: "needs_conversion a:1"},
		"wrap too deep": {records: recordsWithValues(strings.Repeat("[", 16) + "1" + strings.Repeat("]", 16)),
			arguments: `nested_arrays = "wrap"`, columns: "a JSON", findings: "too_deep a:1"},
		"flatten": {records: recordsWithValues(`[[1], [2]]`), arguments: `nested_arrays = "flatten"`, columns: "a REPEATED INTEGER",
			findings: "flattened! a:1", needsConversion: true},
		"as_is_only": {records: recordsWithValues(`[[1], [2]]`), arguments: `nested_arrays = "flatten", as_is_only = true`,
			columns: "a JSON", findings: "nested_arrays a:1"},
	})
}

func TestOnConflictFail(t *testing.T) {
	fail := func(records string, phrases ...string) ruleCase {
		return ruleCase{records: records, arguments: `on_conflict = "fail"`, errorPhrases: phrases}
	}
	checkRules(t, map[string]ruleCase{
		"scalars": fail(recordsWithValues("1", "2", `"s3cret"`), `column "a"`, "(INTEGER) at a.json:1", "(STRING) at a.json:3",
			`"a" = { type = "STRING" }`),
		"shapes": fail(recordsWithValues(`{"x": 1}`, "[1]"), "(RECORD) at a.json:1", "(REPEATED) at a.json:2",
			`"a" = { type = "JSON" }`),
		"times":           fail(recordsWithValues(`"2024-01-31"`, `"10:00:00"`), "(DATE) at a.json:1", "(TIME) at a.json:2"),
		"date and text":   fail(recordsWithValues(`"2024-01-31"`, `"s3cret"`), "(DATE) at a.json:1", "(STRING) at a.json:2"),
		"several columns": fail(`{"a": 1, "b": [{"c": 1}]} | {"a": true, "b": [{"c": "x"}]}`, `column "a"`, `column "b.c"`),
		"across files": {files: []string{`{"a": 1}`, "\n" + `{"a": true}`}, arguments: `on_conflict = "fail"`,
			errorPhrases: []string{"a.json:1", "b.json:2"}},
		"wider numbers and nulls do not conflict": {records: recordsWithValues("1", "2.5", "null"), arguments: `on_conflict = "fail"`,
			columns: "a FLOAT"},
		"override accepts a conflict": {records: recordsWithValues("1", `"x"`),
			arguments: `on_conflict = "fail", overrides = { a = { type = "STRING" } }`, columns: "a STRING"},
	})
}

func TestColumnLimit(t *testing.T) {
	object := func(keys int) string { return "{" + repeatNumbered(keys, `"§": 1`, ",") + "}" }
	fields := func(parent string, keys int) string { return repeatNumbered(keys, parent+"§ INTEGER", ", ") }
	wide := `{"a": ` + object(3000) + `, "b": ` + object(6000) + `, "c": ` + object(1500) + `}`
	a, b, c := "a RECORD, "+fields("a.", 3000), "b RECORD, "+fields("b.", 6000), "c RECORD, "+fields("c.", 1500)
	checkRules(t, map[string]ruleCase{
		"at the limit":               {records: recordsWithValues(object(9999)), columns: "a RECORD, " + fields("a.", 9999)},
		"widest record becomes JSON": {records: wide, columns: a + ", b JSON, " + c, findings: "too_many_columns b:1"},
		"explicit RECORD is kept": {records: wide, arguments: `overrides = { b = { type = "RECORD" } }`,
			columns: "a JSON, " + b + ", " + c, messagePhrases: []string{"3000 fields"}, findings: "too_many_columns a:1"},
		"policy tags are kept": {records: wide, arguments: `overrides = { b = { policy_tags = ["pii"] } }`, findings: "too_many_columns b:1",
			columns: a + ", b JSON, " + c, messagePhrases: []string{`"type":"JSON","policyTags":{"names":["pii"]}`}},
		"exceeded at one path": {records: recordsWithValues(object(10_001)), columns: "a JSON", findings: "keys_are_data a:1"},
		"exceeded at the root": {records: object(10_001), errorPhrases: []string{"a.json:1", "10000 columns", `record_path = "*"`}},
	})
}
