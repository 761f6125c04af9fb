package selectsql

import (
	"fmt"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// operand is SQL for one JSON value, which may be absent.
//
// Parsing a STRING column rounds and normalizes numbers, and the functions that read JSON text directly replace escaped
// surrogate pairs with U+FFFD. So a value in such a column is addressed twice: by a path into the text for its digits,
// and as parsed JSON for everything else.
type operand struct {
	// json has the type JSON. It is NULL if the value is absent.
	json string
	// document has the type STRING, and path is the value's JSONPath in it. Both are empty for a JSON column.
	document, path string
}

// formatPathStep returns the JSONPath step for key. BigQuery documents no escapes in paths, so some keys have none.
func formatPathStep(key string) (step string, ok bool) {
	return `."` + key + `"`, key != "" && !strings.ContainsAny(key, `"\`)
}

func (o operand) selectKey(key string) operand {
	step, hasPath := formatPathStep(key)
	subscript := "[" + sqltext.QuoteString(key) + "]"
	switch {
	case o.document == "":
		return operand{json: o.json + subscript}
	case hasPath:
		return operand{o.json + subscript, o.document, o.path + step}
	}
	return operand{o.json + subscript, "TO_JSON_STRING(" + o.exactJSON() + subscript + ")", "$"}
}

func (o operand) selectIndex(index int) operand {
	subscript := fmt.Sprintf("[%d]", index)
	if o.document != "" {
		o.path += subscript
	}
	o.json += subscript
	return o
}

// coalesceOperands returns the first of alternatives that is present.
func coalesceOperands(alternatives []operand) operand {
	if len(alternatives) == 1 {
		return alternatives[0]
	}
	values, texts := make([]string, len(alternatives)), make([]string, len(alternatives))
	for i, alternative := range alternatives {
		values[i], texts[i] = alternative.json, "NULLIF("+alternative.jsonText()+", 'null')"
	}
	first := operand{json: "COALESCE(" + strings.Join(values, ", ") + ")"}
	if alternatives[0].document != "" {
		first.document, first.path = "COALESCE("+strings.Join(texts, ", ")+")", "$"
	}
	return first
}

func (o operand) applyToText(function string) string {
	if o.document == "" {
		return function + "(" + o.json + ")"
	}
	return function + "(" + o.document + ", " + sqltext.QuoteString(o.path) + ")"
}

// stringText is the content of a string, or the normalized literal of a number or boolean. It is NULL for anything else.
func (o operand) stringText() string { return "JSON_VALUE(" + o.json + ")" }

// scalarText is stringText with numbers as they are written.
func (o operand) scalarText() string {
	if o.document == "" {
		return o.stringText()
	}
	return fmt.Sprintf("IF(JSON_TYPE(%s) = 'number', %s, %s)", o.json, o.applyToText("JSON_VALUE"), o.stringText())
}

// elements is an array of JSON values or texts. It is NULL unless the value is an array.
func (o operand) elements() string { return o.applyToText("JSON_QUERY_ARRAY") }

// jsonText is the value serialized as JSON.
func (o operand) jsonText() string {
	switch {
	case o.document == "":
		return "TO_JSON_STRING(" + o.json + ")"
	case o.path == "$":
		return o.document
	}
	return o.applyToText("JSON_QUERY")
}

// exactJSON is json, or NULL if that has rounded a number.
func (o operand) exactJSON() string {
	if o.document == "" {
		return o.json
	}
	return formatIf("SAFE.PARSE_JSON("+o.jsonText()+") IS NOT NULL", o.json)
}

// jsonType is the result of JSON_TYPE, with 'null' for an absent value.
func (o operand) jsonType() string { return "IFNULL(JSON_TYPE(" + o.json + "), 'null')" }

func (o operand) hasType(jsonType string) string { return o.jsonType() + " = '" + jsonType + "'" }

// binding is the FROM items that iterate over JSON values.
type binding struct {
	fromItems string
	element   operand
	offset    string
}

func (o operand) unnestElements(alias string) binding {
	return o.unnestValues(o.elements(), alias, func(offset string) string { return o.json + "[" + offset + "]" })
}

// unnestValues iterates over values, an array of the type of o.elements(). For texts, selectParsed returns the JSON at an offset.
func (o operand) unnestValues(values, alias string, selectParsed func(offset string) string) binding {
	offset := alias + "_offset"
	if o.document == "" {
		return binding{fmt.Sprintf("UNNEST(%s) AS %s WITH OFFSET AS %s", values, alias, offset), operand{json: alias}, offset}
	}
	element := operand{json: alias, document: alias + "_text", path: "$"}
	fromItems := fmt.Sprintf("UNNEST(%s) AS %s WITH OFFSET AS %s, UNNEST([%s]) AS %s",
		values, element.document, offset, selectParsed(offset), alias)
	return binding{fromItems, element, offset}
}
