package contract_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

func TestJSONSchema_Types(t *testing.T) {
	checkCases(t, map[string]testCase{
		"scalars": {
			files: newObjectSchema(`"b": {"type": "boolean"}, "i": {"type": ["integer", "null"]}, "n": {"type": "number"},
				"s": {"type": "string", "description": " Some text. "}, "e": {"enum": ["a", null]}, "k": {"const": 1}, "never": false`),
			columns: "b BOOLEAN, i INTEGER, n FLOAT, s STRING [Some text.], e STRING, k INTEGER",
		},
		"string formats": {
			files: newObjectSchema(`"d": {"type": "string", "format": "date"}, "ts": {"type": "string", "format": "date-time"},
				"t": {"type": "string", "format": "time"}, "u": {"type": "string", "format": "uuid"},
				"b": {"type": "string", "contentEncoding": "base64"}, "i": {"type": "string", "format": "int64"},
				"m": {"type": "string", "format": "decimal"}`),
			columns: "d DATE, ts TIMESTAMP, t STRING, u STRING, b BYTES, i INTEGER, m NUMERIC",
		},
		"exact numbers": {
			files: newObjectSchema(`"cents": {"type": "number", "multipleOf": 0.01}, "tiny": {"type": "number", "multipleOf": "1e-12"},
				"u": {"type": "integer", "format": "uint64"}, "i": {"type": "integer", "maximum": 9223372036854775807},
				"big": {"type": "integer", "minimum": -1e30}, "either": {"anyOf": [{"type": "integer"}, {"type": "integer", "format": "uint64"}]}`),
			columns: "cents NUMERIC, tiny BIGNUMERIC, u NUMERIC, i INTEGER, big BIGNUMERIC, either NUMERIC",
		},
		"decimal_type applies to a number without a format": {
			files:   newObjectSchema(`"n": {"type": "number"}, "d": {"type": "number", "format": "double"}`),
			options: `decimal_type = "NUMERIC"`, columns: "n NUMERIC, d FLOAT",
		},
		"overrides": {
			files: newObjectSchema(`"n": {"type": "number", "description": "a"}, "s": {"type": "string", "maxLength": 3},
				"m": {"properties": {"k": {"type": "string"}}, "additionalProperties": {"type": "string"}}`),
			options: `overrides = { n = { type = "NUMERIC(12, 2)", description = "b" }, s = { type = "STRING(3)" }, m = { type = "RECORD" } }`,
			columns: "n NUMERIC(12, 2) [b], s STRING(3), m RECORD, m.k STRING",
		},
		"arrays": {
			files: newObjectSchema(`"a": {"type": "array", "items": {"properties": {"x": {"type": "integer"}}, "description": "A row"}},
				"nulls": {"type": "array", "items": {"type": ["string", "null"]}}, "nested": {"items": {"items": {"type": "integer"}}},
				"pair": {"type": "array", "prefixItems": [{"type": "integer"}, {"type": "number"}], "items": false},
				"open": {"type": "array", "items": [{"type": "integer"}]}`),
			columns:  "a REPEATED RECORD [A row], a.x INTEGER, nulls JSON, nested JSON, pair REPEATED FLOAT, open JSON",
			findings: "null_elements nulls, nested_arrays nested, contract_json open",
		},
		"maps and unconstrained values": {
			files: newObjectSchema(`"m": {"type": "object", "additionalProperties": {"type": "integer"}}, "o": {"type": "object"}, "v": {},
				"p": {"properties": {"a": {"type": "string"}}, "patternProperties": {"^x": {}}}`),
			columns: "m JSON, o JSON, v JSON, p JSON", findings: "contract_json m, contract_json o, contract_json v, contract_json p",
		},
		"alternatives": {
			files: newObjectSchema(`"n": {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]},
				"r": {"oneOf": [{"properties": {"a": {"type": "integer"}}}, {"properties": {"a": {"type": "number"}, "b": {"type": "boolean"}}}]},
				"s": {"type": ["integer", "string"]}, "j": {"oneOf": [{"type": "string"}, {"properties": {"a": {}}}]},
				"f": {"type": "string", "anyOf": [{"format": "date"}, {"format": "date-time"}]}`),
			columns: "n DATE, r RECORD, r.a FLOAT, r.b BOOLEAN, s STRING, j JSON, f STRING", findings: "contract_json j",
		},
		"allOf narrows and adds": {
			files: newObjectSchema(`"r": {"allOf": [{"properties": {"a": {"type": "number"}, "d": {"type": "string"}}},
				{"properties": {"a": {"type": "integer"}, "d": {"format": "date"}, "b": {"type": "string"}}}]}`),
			columns: "r RECORD, r.a INTEGER, r.d DATE, r.b STRING",
		},
		"one alternative adds and does not narrow": {
			files: newObjectSchema(`"r": {"properties": {"d": {"type": "string"}}, "if": {"required": ["d"]},
				"then": {"properties": {"d": {"format": "date"}, "b": {"type": "boolean"}}}, "oneOf": [{"required": ["d"]}, {"required": ["x"]}]}`),
			columns: "r RECORD, r.d STRING, r.x JSON, r.b BOOLEAN", findings: "contract_json r.x",
		},
		"recursion": {
			files:   newObjectSchema(`"id": {"type": "integer"}, "parent": {"$ref": "#"}, "children": {"items": {"$dynamicRef": "#node"}}`),
			columns: "id INTEGER, parent JSON, children JSON", findings: "contract_json parent, contract_json children",
		},
		"a top-level array has the records": {
			files: fileSet{"c.json": `{"type": "array", "items": {"properties": {"a": {"type": "integer"}}}}`}, columns: "a INTEGER",
		},
		"not an object": {
			files: fileSet{"c.json": `{"$schema": "http://json-schema.org/schema#", "type": "string"}`}, errorText: "it has no columns",
		},
		"unknown type": {files: newObjectSchema(`"a": {"type": "text"}`), errorText: "c.json#/properties/a/type: the type must be"},
	})
}

const openAPI = `openapi: 3.0.3
info: {title: Pets, version: "1"}
paths:
  /pets:
    get:
      responses:
        200: {content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Cat"}}}}}
components:
  schemas:
    Pet:
      properties:
        name: &name {type: string, nullable: true}
      oneOf: [{$ref: "#/components/schemas/Cat"}, {$ref: "#/components/schemas/Dog"}]
    Cat:
      allOf: [{$ref: "#/components/schemas/Pet"}, {properties: {on: {type: boolean}}}]
    Dog:
      properties:
        owner: {<<: *name, description: Its owner}
`

func TestJSONSchema_References(t *testing.T) {
	const user = `{"$id": "https://example.com/schemas/user", "properties": {"id": {"type": "integer"}}}`
	withReference := func(reference string) fileSet { return newObjectSchema(`"u": {"$ref": "` + reference + `"}`) }
	checkCases(t, map[string]testCase{
		"OpenAPI by name": {
			files: fileSet{"api.yaml": openAPI}, options: `root_type = "Pet"`, columns: "name STRING, on BOOLEAN, owner STRING [Its owner]",
		},
		"OpenAPI by pointer": {
			files: fileSet{"api.yaml": openAPI}, options: `root_type = "#/paths/~1pets/get/responses/200/content/application~1json/schema"`,
			columns: "name STRING, owner STRING [Its owner], on BOOLEAN",
		},
		"OpenAPI without root_type": {files: fileSet{"api.yaml": openAPI}, errorText: "Pet, Cat, Dog. To select one, set root_type"},
		"unknown root_type":         {files: fileSet{"api.yaml": openAPI}, options: `root_type = "Fish"`, errorText: "are Pet, Cat, Dog"},
		"root_type without a contract": {
			files: fileSet{"a.json": `{"a": 1}`}, options: `root_type = "Pet"`, errorText: "none of the files is one",
		},
		"anchors, draft 4 ids and escapes": {
			files: fileSet{"c.json": `{"properties": {"a": {"$ref": "#day"}, "b": {"$ref": "#flag"}, "c": {"$ref": "#/definitions/a%20b~1c"},
				"d": {"$ref": "inner.json"}}, "definitions": {"x": {"$anchor": "day", "type": "string", "format": "date", "description": "A day"},
				"y": {"id": "#flag", "type": "boolean"}, "a b/c": {"type": "integer"},
				"z": {"$id": "inner.json", "$ref": "#/$defs/n", "$defs": {"n": {"type": "number"}}}}}`},
			columns: "a DATE [A day], b BOOLEAN, c INTEGER, d FLOAT",
		},
		"an $id that is not a URL, and a path from an ancestor": {
			files: fileSet{
				"star/created.json": `{"$id": "star$created", "properties": {"u": {"$ref": "common/user.json"}}}`,
				"common/user.json":  `{"$id": "common/user.json", "properties": {"plan": {"$ref": "plan.yaml#/$defs/plan"}}}`,
				"common/plan.yaml":  "$defs:\n  plan: {type: string}",
			},
			entries: []string{"star/created.json"}, columns: "u RECORD, u.plan STRING",
		},
		"an imported file is not a record": {files: withReference("user.json").withFile("user.json", user), columns: "u RECORD, u.id INTEGER"},
		"independent files are merged": {
			files: newObjectSchema(`"id": {"type": "number"}, "a": {"type": "string"}`).withFile("user.json", user), columns: "id FLOAT, a STRING",
		},
		"files that refer to each other": {
			files: withReference("d.json").withFile("d.json", `{"properties": {"c": {"$ref": "c.json"}}}`), errorText: "refer to each other",
		},
		"a local copy of a URL": {
			files:   withReference("https://example.com/schemas/user").withFile("vendor/user.json", user),
			entries: []string{"c.json"}, options: `import_paths = ["vendor"]`, columns: "u RECORD, u.id INTEGER",
		},
		"a URL is not fetched, nor matched by its file name alone": {
			files:   withReference("https://example.org/user.json").withFile("user.json", user),
			entries: []string{"c.json"}, errorText: `"https://example.org/user.json" is a URL, which is never fetched`,
		},
		"missing file":        {files: withReference("absent-user.json"), errorText: "add its directory to import_paths"},
		"missing definition":  {files: withReference("#/$defs/x"), errorText: `c.json#/properties/u: the $ref "#/$defs/x" points to nothing`},
		"missing import path": {files: withReference("#"), options: `import_paths = ["nowhere"]`, errorText: "not a local directory"},
		"an import that is not a schema": {
			files: withReference("notes.txt").withFile("notes.txt", "a: "+secret+": b"), entries: []string{"c.json"}, errorText: "not valid YAML",
		},
	})
}

func TestJSONSchema_Limits(t *testing.T) {
	withChain := func(count int, definition string) fileSet {
		return fileSet{"c.yaml": "$ref: '#/$defs/0'\n$defs:\n" + formatChain(count, "  %[1]d: "+definition) + fmt.Sprintf("  %d: {}", count)}
	}
	const next = "{$ref: '#/$defs/%[2]d'}"
	checkCases(t, map[string]testCase{
		"exponential properties": {files: withChain(40, "{properties: {a: "+next+", b: "+next+"}}"), errorText: "more than 100000 schemas"},
		"exponential allOf":      {files: withChain(40, "{allOf: ["+next+", "+next+"]}"), errorText: "more than 100000 schemas"},
		"deep references":        {files: withChain(600, next), errorText: "more than 500 deep"},
		"quadratic alternatives": {
			files: fileSet{"c.yaml": "oneOf:\n" + formatChain(3000, "- properties: {a%d: {}, b%d: {}}")}, errorText: "more than 2000000 properties",
		},
		"a long enum, referenced often": {
			files: withChain(30, "{allOf: ["+next+", "+next+"], enum: ["+strings.Repeat("a,", 1000)+"]}"), errorText: "and enum values",
		},
		"deep properties without a type": {
			files:     fileSet{"c.json": strings.Repeat(`{"properties": {"a": `, 3000) + "{}" + strings.Repeat("}}", 3000)},
			errorText: "more than 500 deep",
		},
		"file size": {files: newObjectSchema(`"a": {"title": "` + strings.Repeat("x", 32<<20) + `"}`), errorText: "limit of 32 MiB"},
	})
}

func TestJSONSchema_ObjectsReferToEachOther(t *testing.T) {
	var objects []source.File
	for _, object := range [][2]string{
		{"gs://lake/common/id.json", `{"$schema": "http://json-schema.org/schema#", "type": "integer"}`},
		{"gs://lake/orders/order.json", `{"properties": {"a": {"$ref": "../common/id.json"}, "b": {"$ref": "common/id.json"}}}`},
	} {
		objects = append(objects, newMemoryFile(object[0], object[1]))
	}
	result, err := infer.Run(t.Context(), objects, infer.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if actual := formatColumns(result); actual != "a INTEGER, b INTEGER" {
		t.Error(actual)
	}
}
