package infer_test

import (
	"strings"
	"testing"
)

func formatOverrides(entries string) string { return "overrides = {" + entries + "}" }

func TestOverrideTypes(t *testing.T) {
	typed := func(name string) string { return formatOverrides(`a = { type = "` + name + `" }`) }
	checkRules(t, map[string]ruleCase{
		"type alias":            {records: recordsWithValues("1"), arguments: typed("float64"), columns: "a FLOAT"},
		"parameters":            {records: recordsWithValues("12.5", "99.99"), arguments: typed("DECIMAL(4, 2)"), columns: "a NUMERIC(4, 2)"},
		"element type":          {records: recordsWithValues("[1]"), arguments: typed("NUMERIC"), columns: "a REPEATED NUMERIC"},
		"ARRAY":                 {records: recordsWithValues("[1]"), arguments: typed("ARRAY<STRING>"), columns: "a REPEATED STRING"},
		"quoted numerals":       {records: recordsWithValues(`"12"`, "13"), arguments: typed("INTEGER"), columns: "a INTEGER"},
		"BYTES":                 {records: recordsWithValues(`"aGk="`), arguments: typed("BYTES"), columns: "a BYTES"},
		"GEOGRAPHY":             {records: recordsWithValues(`"POINT(1 2)"`), arguments: typed("GEOGRAPHY"), columns: "a GEOGRAPHY"},
		"JSON for a record":     {records: recordsWithValues(`{"x": 1}`), arguments: typed("JSON"), columns: "a JSON"},
		"REPEATED JSON":         {records: recordsWithValues(`[1, {"x": 1}]`), arguments: typed("ARRAY<JSON>"), columns: "a REPEATED JSON"},
		"TIMESTAMP for no zone": {records: recordsWithValues(`"2024-01-31T10:00:00"`), arguments: typed("TIMESTAMP"), columns: "a TIMESTAMP"},
		"TIMESTAMP for a date": {records: recordsWithValues(`"2024-01-31"`), arguments: typed("TIMESTAMP"), columns: "a TIMESTAMP",
			findings: "needs_conversion a:1", needsConversion: true},
		"INTEGER for 1.0": {records: recordsWithValues("1", "2.0"), arguments: typed("INTEGER"), columns: "a INTEGER",
			findings: "needs_conversion a:2", needsConversion: true},
		"STRING for objects": {records: recordsWithValues(`{"x": 1}`, "[1]"), arguments: typed("STRING"), columns: "a STRING",
			findings: "needs_conversion a:1", needsConversion: true},
		"RECORD renames keys": {records: recordsWithValues(`{"$ref": 1}`), arguments: typed("RECORD"),
			columns: "a RECORD, a._ref INTEGER", findings: "renamed a._ref:1", needsConversion: true},

		"declares absent columns": {records: recordsWithValues("1"),
			arguments: formatOverrides(`"u.born" = { type = "DATE" }, b = { type = "RANGE<DATE>" }`),
			columns:   "a INTEGER, b RANGE<DATE>, u RECORD, u.born DATE"},
		"declares inside {} and []": {records: `{"a": {}, "b": []}`,
			arguments: formatOverrides(`"a.x" = { type = "DATE" }, "b.x" = { type = "DATE" }`),
			columns:   "a RECORD, a.x DATE, b REPEATED RECORD, b.x DATE"},
		"declared names follow column_names": {records: recordsWithValues("1"), columns: "a INTEGER, ts TIMESTAMP, user_id INTEGER",
			arguments: `column_names = "snake_case", ` + formatOverrides(`userId = { type = "INTEGER" }, "@ts" = { type = "TIMESTAMP" }`)},

		"text as INTEGER": {records: recordsWithValues("1", `"s3cret"`), arguments: typed("INTEGER"),
			errorPhrases: []string{`a.json:2: column "a"`, "INTEGER"}},
		"leading zeros as INTEGER": {records: recordsWithValues(`"007"`), arguments: typed("INTEGER"), errorPhrases: []string{"a.json:1"}},
		"FLOAT would round": {records: recordsWithValues("1", "9007199254740993"), arguments: typed("FLOAT"),
			errorPhrases: []string{"a.json:2"}},
		"scale would round": {records: recordsWithValues("1.5", "1.255"), arguments: typed("NUMERIC(4, 2)"),
			errorPhrases: []string{"a.json:2", "value exceeds"}},
		"too long": {records: recordsWithValues(`"é"`, `"s3cret"`), arguments: typed("STRING(1)"),
			errorPhrases: []string{"a.json:2", "value exceeds"}},
		"too many digits": {records: recordsWithValues("12", "123"), arguments: typed("STRING(2)"),
			errorPhrases: []string{"a.json:2", "value exceeds"}},
		"out of range": {records: recordsWithValues(`"0001-01-01T00:00:00"`),
			arguments: typed("TIMESTAMP") + `, time_zone = "Asia/Tokyo"`, errorPhrases: []string{"a.json:1", "out of range"}},
		"a geometry": {records: recordsWithValues(`{"type": "Point", "coordinates": [1, 2]}`),
			arguments: typed("GEOGRAPHY"), columns: "a GEOGRAPHY", findings: "needs_conversion a:1", needsConversion: true},
		"Feature as GEOGRAPHY": {records: recordsWithValues(`{"type": "Feature", "geometry": {}}`), arguments: typed("GEOGRAPHY"),
			errorPhrases: []string{"a.json:1", "GeoJSON geometry"}},
		"a zone would be lost": {records: recordsWithValues(`"2024-01-31T10:00:00Z"`), arguments: typed("DATETIME"),
			errorPhrases: []string{"a.json:1"}},
		"an epoch needs units": {records: recordsWithValues("1700000000"), arguments: typed("TIMESTAMP"),
			errorPhrases: []string{"a.json:1", "epoch_seconds"}},
		"scalar as RECORD":       {records: recordsWithValues("null", "1"), arguments: typed("RECORD"), errorPhrases: []string{"a.json:2"}},
		"mixed shapes as RECORD": {records: recordsWithValues(`{"x": 1}`, "1"), arguments: typed("RECORD"), errorPhrases: []string{"a.json:2"}},
		"{} as RECORD":           {records: recordsWithValues("{}"), arguments: typed("RECORD"), errorPhrases: []string{"requires a field"}},
	})
}

func TestOverrideSettings(t *testing.T) {
	const tagged = `"policyTags":{"names":["pii"]}`
	checkRules(t, map[string]ruleCase{
		"name": {records: recordsWithValues(`{"x": 1}`),
			arguments: formatOverrides(`a = { name = "b" }, "b.x" = { type = "FLOAT" }`), columns: "b RECORD, b.x FLOAT",
			findings: "renamed b:1", needsConversion: true},
		"name collision": {records: `{"a": 1, "b": 2}`, arguments: formatOverrides(`a = { name = "B" }`),
			errorPhrases: []string{"would both get this name"}},
		"description": {records: recordsWithValues("1"), arguments: formatOverrides(`a = { description = "Count" }`),
			columns: "a INTEGER", messagePhrases: []string{`"description":"Count"`}},

		"REQUIRED": {records: recordsWithValues(`{"x": 1}`, "null"),
			arguments: formatOverrides(`"a.x" = { mode = "required" }`), columns: "a RECORD, a.x REQUIRED INTEGER"},
		"REQUIRED, but null": {records: recordsWithValues("1", "null"), arguments: formatOverrides(`a = { mode = "REQUIRED" }`),
			errorPhrases: []string{"a.json:2", "REQUIRED"}},
		"REQUIRED, but missing": {records: `{"a": 1} | {"A": 1} | {"b": 1}`, arguments: formatOverrides(`a = { mode = "REQUIRED" }`),
			errorPhrases: []string{"a.json:3", "REQUIRED"}},
		"REPEATED for nulls": {records: recordsWithValues("null"),
			arguments: formatOverrides(`a = { type = "DATE", mode = "REPEATED" }`), columns: "a REPEATED DATE"},
		"REPEATED, but scalar": {records: recordsWithValues("null", "1"), arguments: formatOverrides(`a = { mode = "REPEATED" }`),
			errorPhrases: []string{"a.json:2", "not an array"}},
		"NULLABLE, but array": {records: recordsWithValues("[1]"), arguments: formatOverrides(`a = { mode = "NULLABLE" }`),
			errorPhrases: []string{"a.json:1", "is an array"}},

		"format": {records: recordsWithValues(`"31.01.2024"`), arguments: formatOverrides(`a = { format = "DD.MM.YYYY" }`),
			columns: "a DATE", findings: "needs_conversion a:1", needsConversion: true},
		"format, epochs": {records: recordsWithValues("[1700000000123]"), arguments: formatOverrides(`a = { format = "epoch_millis" }`),
			columns: "a REPEATED TIMESTAMP", findings: "needs_conversion a:1", needsConversion: true},
		"format mismatch": {records: recordsWithValues(`"31.01.2024"`, `"30.02.2024"`),
			arguments: formatOverrides(`a = { format = "%d.%m.%Y" }`), errorPhrases: []string{"a.json:2", "format"}},

		"nested_arrays": {records: `{"a": [[1]], "b": [[1]]}`, arguments: formatOverrides(`a = { nested_arrays = "flatten" }`),
			columns: "a REPEATED INTEGER, b JSON", findings: "flattened a:1, nested_arrays b:1", needsConversion: true},
		"tuple": {records: recordsWithValues(`[1.5, "x"]`),
			arguments: formatOverrides(`a = { tuple = ["n", "s"] }, "a.n" = { type = "NUMERIC" }`),
			columns:   "a RECORD, a.n NUMERIC, a.s STRING", findings: "needs_conversion a:1", needsConversion: true},
		"nested tuples": {records: recordsWithValues(`[[[1.5, 2], [3, null]]]`),
			arguments: formatOverrides(`a = { tuple = ["lng", "lat"], nested_arrays = "flatten" }`),
			columns:   "a REPEATED RECORD, a.lng FLOAT, a.lat INTEGER", findings: "flattened a:1, needs_conversion a:1", needsConversion: true},
		"a short tuple": {records: recordsWithValues("[1, 2]", "[1]"), arguments: formatOverrides(`a = { tuple = ["x", "y"] }`),
			errorPhrases: []string{"a.json:2", "not an array of 2"}},
		"a long tuple": {records: recordsWithValues("[1, 2]", "[1, 2, 3]"), arguments: formatOverrides(`a = { tuple = ["x", "y"] }`),
			errorPhrases: []string{"a.json:2", "not an array of 2"}},

		"exclude": {records: `{"a": {"x": 1, "$y": 2}, "b": [[1]]}`,
			arguments: formatOverrides(`b = { exclude = true }, "a.$y" = { exclude = true }`),
			columns:   "a RECORD, a.x INTEGER", messagePhrases: []string{`"ignore_unknown_values":true`}},
		"exclude all fields": {records: recordsWithValues(`{"x": 1}`), arguments: formatOverrides(`"a.x" = { exclude = true }`),
			errorPhrases: []string{`"a" = { exclude = true }`}},
		"tags go to the leaves": {records: recordsWithValues(`{"x": {"y": 1}, "z": 1}`),
			arguments:      formatOverrides(`a = { policy_tags = ["pii"] }, "a.z" = { policy_tags = ["own"] }`),
			columns:        "a RECORD, a.x RECORD, a.x.y INTEGER, a.z INTEGER",
			messagePhrases: []string{`"name":"y","type":"INTEGER",` + tagged, `["own"]`}},
		"JSON would expose a tagged key": {records: `{"email": "x"} | {"a": [{"email": "s3cret"}, 1]}`,
			arguments:    formatOverrides(`"**.email" = { policy_tags = ["pii"] }`),
			errorPhrases: []string{`a.json:2: column "a"`, `"**.email" cannot protect`}},
		"JSON would expose an excluded key": {records: `{"ssn": 1, "a": {"s3cret@example.com": {"ssn": 1}}}`,
			arguments: formatOverrides(`"**.ssn" = { exclude = true }`), errorPhrases: []string{"cannot protect"}},
		"tagged JSON protects its keys": {records: `{"email": "x", "a": [[{"email": "x"}]]}`, columns: "email STRING, a JSON",
			findings:  "nested_arrays a:1",
			arguments: formatOverrides(`"**.email" = { policy_tags = ["pii"] }, a = { policy_tags = ["pii"] }`)},
		"explicit JSON accepts exposure": {records: `{"ssn": 1, "a": {"ssn": 1}}`,
			arguments: formatOverrides(`"**.ssn" = { exclude = true }, a = { type = "JSON" }`), columns: "a JSON"},
	})
}

func TestOverridePaths(t *testing.T) {
	const record = `{"id": 1, "user": {"id": 1, "org": {"id": 1}}}`
	columns := func(top, user, org string) string {
		return "id " + top + ", user RECORD, user.id " + user + ", user.org RECORD, user.org.id " + org
	}
	checkRules(t, map[string]ruleCase{
		"any case": {records: record, arguments: formatOverrides(`"USER.Id" = { type = "STRING" }`),
			columns: columns("INTEGER", "STRING", "INTEGER")},
		"one part": {records: record, arguments: formatOverrides(`"*.id" = { type = "STRING" }`),
			columns: columns("INTEGER", "STRING", "INTEGER")},
		"any parts": {records: record, arguments: formatOverrides(`"**.id" = { type = "STRING" }`),
			columns: columns("STRING", "STRING", "STRING")},
		"specific path takes precedence": {records: record,
			arguments: formatOverrides(`"**.id" = { type = "STRING" }, "user.id" = { type = "FLOAT" }`),
			columns:   columns("STRING", "FLOAT", "STRING")},
		"by key or by name": {records: `{"@a": 1, "@b": 1, "c.d": 1}`,
			arguments: formatOverrides(`"@a" = { type = "FLOAT" }, _b = { type = "FLOAT" }, "c.d" = { type = "FLOAT" }`),
			columns:   "_a FLOAT, _b FLOAT, c_d FLOAT", findings: "renamed _a:1, renamed _b:1, renamed c_d:1", needsConversion: true},
		"decomposed accent": {records: `{"cafe\u0301": 1}`, arguments: formatOverrides(`"café" = { type = "FLOAT" }`),
			columns: "cafe\u0301 FLOAT"},

		"misspelled": {records: record, arguments: formatOverrides(`"usr.org.id" = { description = "x" }`),
			errorPhrases: []string{`the nearest is "user.org.id"`, "give it a type"}},
		"a wildcard": {records: record, arguments: formatOverrides(`"**.idd" = { type = "DATE" }`),
			errorPhrases: []string{"matches no column", "remove the override"}},
		"jq syntax": {records: recordsWithValues(`[{"x": 1}]`), arguments: formatOverrides(`"a[].x" = { type = "FLOAT" }`),
			errorPhrases: []string{`the nearest is "a.x"`}},
		"inside JSON": {records: recordsWithValues(`{"x": 1, "$": 2}`), arguments: formatOverrides(`"a.x" = { type = "DATE" }`),
			errorPhrases: []string{`"a" is JSON`, "cannot be a column name"}},
		"inside a scalar": {records: record, arguments: formatOverrides(`"id.x" = { type = "DATE" }`),
			errorPhrases: []string{`"id" is INTEGER`}},
		"no data key hint": {records: recordsWithValues(`{"s3cret@example.com": 1}`), arguments: formatOverrides(`"b.secret" = {}`),
			errorPhrases: []string{`the nearest is "a"`}},
	})
}

func TestOverrides_GlobAndOptional(t *testing.T) {
	const (
		policy = `"**.*email*" = { policy_tags = ["pii"], optional = true }`
		tagged = `"type":"STRING","policyTags":{"names":["pii"]}`
	)
	checkRules(t, map[string]ruleCase{
		"glob matches at any depth and in any case": {
			records:   `{"Email": "x", "mail": "x", "user": [{"workEmailAddress": "x"}]}`,
			arguments: formatOverrides(policy), columns: "Email STRING, mail STRING, user REPEATED RECORD, user.workEmailAddress STRING",
			messagePhrases: []string{`"Email",` + tagged, `"workEmailAddress",` + tagged, `"mail","type":"STRING","samples"`},
		},
		"glob matches a key with a dot": {
			records: `{"user.email": "x"}`, arguments: formatOverrides(policy),
			columns: "user_email STRING", findings: "renamed user_email:1", needsConversion: true, messagePhrases: []string{tagged},
		},
		"glob is anchored": {
			records: `{"id": 1, "user_id": 1, "id_kind": 1, "a": {"b_id": 1}}`, arguments: formatOverrides(`"*_id" = { type = "STRING" }`),
			columns: "id INTEGER, user_id STRING, id_kind INTEGER, a RECORD, a.b_id INTEGER",
		},
		"other characters are literal": {
			records: `{"a+b": 1, "aab": 1}`, arguments: formatOverrides(`"a+*" = { exclude = true }`), columns: "aab INTEGER",
		},
		"literal precedes glob, which precedes *": {
			records:   `{"a_id": 1, "b_id": 1, "c": 1}`,
			arguments: formatOverrides(`"*" = { type = "FLOAT" }, "*_id" = { type = "STRING" }, a_id = { type = "INT64" }`),
			columns:   "a_id INTEGER, b_id STRING, c FLOAT",
		},
		"unmatched glob fails": {
			records: `{"id": 1}`, arguments: formatOverrides(`"*email*" = { exclude = true }`), errorPhrases: []string{"optional = true"},
		},
		"optional may match nothing": {records: `{"id": 1}`, arguments: formatOverrides(policy), columns: "id INTEGER"},
		"optional declares no column": {records: `{"id": 1}`, arguments: formatOverrides(`a = { type = "DATE", optional = true }`),
			columns: "id INTEGER"},
		"optional is still validated": {
			records: `{"a": 1}`, arguments: formatOverrides(`a = { type = "DATE", optional = true }`), errorPhrases: []string{"a.json:1"},
		},
		"optional does not expose a key in JSON": {
			records: recordsWithValues(`{"ssn": 1}`, "1"), arguments: formatOverrides(`"a.ssn" = { exclude = true, optional = true }`),
			errorPhrases: []string{"cannot protect"},
		},
		"glob does not declare a data key": {records: `{"s3cret@email.com": 1}`, arguments: formatOverrides(policy),
			errorPhrases: []string{"record_path"}},
	})
}

func TestCheck_InvalidArguments(t *testing.T) {
	for arguments, expected := range map[string]string{
		`decimal_type = "DOUBLE"`:                                     "use FLOAT, NUMERIC",
		`column_names = "camel"`:                                      "use flexible, classic, snake_case",
		`nested_arrays = "keep"`:                                      "use json, wrap, flatten",
		`on_conflict = "stop"`:                                        "use widen, fail",
		`format = "xml"`:                                              "use json, csv, parquet, avro",
		`time_zone = "Local"`:                                         "Europe/Paris",
		`time_zone = "Mars/Olympus"`:                                  "Europe/Paris",
		`encoding = "ansi"`:                                           "IANA name",
		`max_bad_records = -1`:                                        "negative",
		`base_schema = [{ name = "a", type = "RECORD" }]`:             "base_schema",
		formatOverrides(`a = { type = "TEXT" }`):                      `override "a"`,
		formatOverrides(`a = { type = "STRUCT<x INT64>" }`):           "an override of its own",
		formatOverrides(`a = { type = "NUMERIC(50, 2)" }`):            "precision",
		formatOverrides(`a = { mode = "OPTIONAL" }`):                  "NULLABLE, REQUIRED or REPEATED",
		formatOverrides(`a = { name = "a.b" }`):                       "cannot contain",
		formatOverrides(`a = { format = "%Q" }`):                      "unknown directive",
		formatOverrides(`a = { type = "DATE", format = "%F %T" }`):    "DATE cannot represent",
		formatOverrides(`a = { tuple = ["x", "X"] }`):                 "same name",
		formatOverrides(`a = { type = "FLOAT", tuple = ["x", "y"] }`): "makes the column a RECORD",
		formatOverrides(`"a.*" = { aliases = ["b"] }`):                "last part has no wildcard",
		formatOverrides(`a = { aliases = ["b*"] }`):                   "without wildcards",
	} {
		if err := parseArguments(t, arguments).Check(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", arguments, err, expected)
		}
	}
}
