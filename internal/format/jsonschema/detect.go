package jsonschema

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/contract"
)

// keywordKinds has the top-level keywords of JSON Schema and OpenAPI, with the jsontext.Kinds of their values.
var keywordKinds = map[string]string{
	"id": `"`, "title": `"`, "description": `"`, "type": `"[`, "required": "[", "default": "{[", "examples": "[", "example": "{[",
	"properties": "{", "patternProperties": "{", "additionalProperties": "{tf", "unevaluatedProperties": "{tf", "propertyNames": "{",
	"minProperties": "0", "maxProperties": "0", "dependencies": "{", "dependentRequired": "{", "dependentSchemas": "{",
	"items": "{", "minItems": "0", "maxItems": "0", "uniqueItems": "tf", "definitions": "{", "discriminator": `{"`,
	"allOf": "[", "anyOf": "[", "oneOf": "[", "not": "{", "if": "{", "then": "{", "else": "{", "nullable": "tf", "deprecated": "tf",
	"openapi": `"`, "swagger": `"`, "info": "{", "servers": "[", "paths": "{", "components": "{",
	"basePath": `"`, "consumes": "[", "produces": "[", "host": `"`,
}

var signature = contract.Signature{IsKeyword: isKeyword, Rate: rateMembers}

func isKeyword(key string, kind jsontext.Kind) bool {
	return strings.IndexByte(keywordKinds[key], byte(kind)) >= 0 || strings.HasPrefix(key, "x-") || strings.HasPrefix(key, "$") && kind != '['
}

// Detect implements format.Format.
func (Format) Detect(name string, head []byte) format.Confidence {
	if jsontext.Value(head).Kind() != '{' {
		return detectYAML(name, head)
	}
	confidence := signature.Detect(name, head)
	if confidence == format.Ambiguous && strings.Contains(path.Base(name), ".schema.") {
		return format.BySignature
	}
	return confidence
}

func rateMembers(members contract.Members, hasForeignKeys bool) format.Confidence {
	// Self-describing schemas name their own meta-schema, under a path that has "jsonschema".
	hasDialect := strings.Contains(strings.ReplaceAll(members.Text("$schema"), "-", ""), "jsonschema")
	hasAPIVersion := members.Text("openapi") != "" || members.Text("swagger") != ""
	switch hasSubschemas := hasSubschemas(members, 0); {
	case hasAPIVersion && (members["paths"] != nil || members["components"] != nil || hasSubschemas),
		hasDialect && (hasSubschemas || members["properties"].Kind() == '{'),
		(hasDialect || hasSubschemas) && !hasForeignKeys:
		return format.BySignature
	case hasSubschemas:
		return format.Ambiguous
	case hasDialect, hasAPIVersion, members.Text("type") == "object":
		return format.ByContent
	}
	return format.NoMatch
}

// maxDetectionDepth limits the levels of subschemas that detection parses. Keywords that nest so deep are evidence enough.
const maxDetectionDepth = 4

// decodeMembers returns nil unless text is an object.
func decodeMembers(text jsontext.Value) (members contract.Members) {
	if text.Kind() != '{' || json.Unmarshal(text, &members) != nil {
		return nil
	}
	return members
}

// hasSubschemas reports whether a keyword that contains schemas has a value that looks like them.
func hasSubschemas(members contract.Members, depth int) bool {
	if _, isTypeName := kindsByTypeName[members.Text("type")]; !isTypeName && members["type"].Kind() == '"' {
		return false
	}
	components := decodeMembers(members["components"])
	for _, text := range []jsontext.Value{members["properties"], members["definitions"], members["$defs"], components["schemas"]} {
		if text != nil && areSchemas(slices.Collect(maps.Values(decodeMembers(text))), depth) {
			return true
		}
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		if members[keyword] == nil {
			continue
		}
		var list []jsontext.Value
		if json.Unmarshal(members[keyword], &list) == nil && areSchemas(list, depth) {
			return true
		}
	}
	return strings.ContainsAny(members.Text("$ref"), "#./") ||
		members["type"] != nil && (isSchema(members["items"], depth) || isSchema(members["additionalProperties"], depth))
}

func areSchemas(values []jsontext.Value, depth int) bool {
	isData := func(value jsontext.Value) bool { return !slices.Contains([]jsontext.Kind{'{', 't', 'f'}, value.Kind()) }
	return !slices.ContainsFunc(values, isData) && slices.ContainsFunc(values, func(text jsontext.Value) bool { return isSchema(text, depth) })
}

func isSchema(text jsontext.Value, depth int) bool {
	members := decodeMembers(text)
	_, isTypeName := kindsByTypeName[members.Text("type")]
	return isTypeName || members["type"].Kind() == '[' || members["enum"].Kind() == '[' || members.Text("$ref") != "" ||
		members != nil && (depth == maxDetectionDepth || hasSubschemas(members, depth+1))
}

// yamlMarkers start the lines that a schema in YAML has and delimited text does not.
var yamlMarkers = []string{"$schema: ", "$id: ", "openapi: ", "swagger: ", "type: object", "properties:\n", "$defs:\n", "definitions:\n"}

func detectYAML(name string, head []byte) format.Confidence {
	// Comments or a description may precede the first marker.
	const maxPreambleSize = 8 << 10
	if format.HasExtension(name, ".yaml", ".yml") {
		return format.ByExtension
	}
	for line := range bytes.Lines(head) {
		text := strings.TrimRight(string(line), " \r\n") + "\n"
		key, _, hasKey := strings.Cut(text, ":")
		switch {
		case slices.ContainsFunc(yamlMarkers, func(marker string) bool { return strings.HasPrefix(text, marker) }):
			return format.ByContent
		case !strings.ContainsAny(text[:1], "#- \n") && (!hasKey || keywordKinds[key] == "") && bytes.HasSuffix(line, []byte("\n")):
			return format.NoMatch
		}
	}
	if len(head) < maxPreambleSize && jsontext.Value(head).Kind() != '[' {
		return format.Incomplete
	}
	return format.NoMatch
}
