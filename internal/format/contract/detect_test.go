package contract_test

import (
	"maps"
	"strings"
	"testing"
)

func TestDetect(t *testing.T) {
	const (
		properties = `"properties": {"a": {"type": "integer"}}`
		fields     = `"fields": [{"name": "a", "type": "long"}]`
		asData     = "properties RECORD, properties.a RECORD, properties.a.type STRING"
		message    = "message M { int32 a = 1; }\n"
	)
	longText := strings.Repeat("Lorem ipsum. ", 400)
	cases := map[string]testCase{}
	for name, text := range map[string]string{
		"JSON Schema without $schema":      `{"type": "object", ` + properties + `}`,
		"JSON Schema with a BOM and CRLF":  "\uFEFF{\r\n" + properties + "\r\n}\r\n",
		"JSON Schema with a long preamble": `{"description": "` + longText + `", ` + properties + `}`,
		"JSON Schema with foreign keys":    `{"$schema": "http://json-schema.org/schema#", "self": {}, "a": 1, "b": 2, ` + properties + `}`,
		"JSON Schema in YAML":              "# Orders\n---\ndescription: " + longText + "\nproperties:\n  a: {type: integer}\n",
		"Avro":                             `{"doc": "` + longText + `", "type": "record", "name": "R", "owner": "x", ` + fields + `}`,
		"Avro with sorted keys":            `{` + fields + `, "name": "R", "type": "record"}`,
		"proto3":                           proto3 + message,
		"proto2 without syntax":            "message M { optional int32 a = 1; }",
		"proto with a long license":        "/* " + longText + " */\n// More.\n" + proto3 + message,
	} {
		cases[name] = testCase{files: fileSet{"input": text}, columns: "a INTEGER"}
	}
	for name, c := range map[string][2]string{
		"a type key":          {`{"type": "object", "id": 1}`, "type STRING, id INTEGER"},
		"a record type":       {`{"type": "record", "name": "x", "fields": ["a"]}`, "type STRING, name STRING, fields REPEATED STRING"},
		"a $schema key":       {`{"$schema": "https://json-schema.org/draft-07/schema", "n": 1}`, "_schema STRING, n INTEGER"},
		"another $schema":     {`{"$schema": "https://example.com/config.json", "title": "x"}`, "_schema STRING, title STRING"},
		"plain properties":    {`{"type": "object", "properties": {"color": "red"}}`, "type STRING, properties RECORD, properties.color STRING"},
		"GeoJSON":             {`{"type": "Feature", ` + properties + `}`, "type STRING, " + asData},
		"several schemas":     {"{" + properties + "}\n{" + properties + "}\n", asData},
		"a header of message": {"message,package\n1,2\n", "message INTEGER, package INTEGER"},
	} {
		data := testCase{files: fileSet{"input": c[0]}, columns: c[1]}
		if strings.Contains(c[0], "$schema") {
			data.findings = "renamed _schema"
		}
		cases["data with "+name] = data
	}
	const ambiguous = `{"owner": "x", ` + properties + `}`
	maps.Copy(cases, map[string]testCase{
		"ambiguous":             {files: fileSet{"a.json": ambiguous}, errorText: `set format = "json_schema". For data, set format = "json"`},
		"ambiguous as contract": {files: fileSet{"a.json": ambiguous}, options: `format = "json_schema"`, columns: "a INTEGER"},
		"ambiguous by its name": {files: fileSet{"a.schema.json": ambiguous}, columns: "a INTEGER"},
		"ambiguous as data": {
			files: fileSet{"a.json": ambiguous}, options: `format = "json"`,
			columns: "owner STRING, " + asData,
		},
		"a schema in JSON Lines": {files: fileSet{"a.jsonl": "{" + properties + "}\n"}, errorText: "either a contract or JSON data"},
		"an array of Avro schemas": {
			files: fileSet{"a.json": `[{"type": "record", "name": "R", ` + fields + `}]`}, errorText: `format = "avro_schema"`,
		},
		"a schema with a syntax error that data may have": {
			files: newObjectSchema(`"a": {"maximum": NaN}`), errorText: "c.json: invalid JSON",
		},
		"YAML data": {files: fileSet{"a.yaml": "name: " + secret}, errorText: "not a JSON Schema"},
		"the format of the samples does not apply to a contract": {
			files: fileSet{"c.proto": proto3 + message, "data.txt": "a\n1\n"}, options: `format = "csv"`, columns: "a INTEGER",
		},
	})
	checkCases(t, cases)
}
