package selectsql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// generator writes the SQL of columns.
type generator struct {
	timeZone    string
	hasTimeZone bool
	aliasCount  int
}

// conversion is the SQL that reads one JSON value as a column.
type conversion struct {
	// value has the column's type. An incompatible value is NULL in it, or is omitted from an array.
	value string
	// isLossless is a BOOL that is never NULL. It is true only if value contains all of the JSON value, unchanged.
	isLossless string
}

func (g *generator) newAlias() string {
	g.aliasCount++
	return fmt.Sprint("_element", g.aliasCount)
}

// convertColumn applies the mode of c.
func (g *generator) convertColumn(c *format.Column, o operand) conversion {
	var converted conversion
	if c.IsRepeated() {
		converted = g.convertArray(c, o)
	} else {
		converted = g.convertElement(c, o)
	}
	switch {
	case c.Mode != schema.Required:
		converted.isLossless = "(" + o.hasType("null") + " OR " + converted.isLossless + ")"
	case c.Default != "":
		converted.isLossless = "(" + o.json + " IS NULL OR " + converted.isLossless + ")"
	}
	return converted
}

// convertElement reads one value of the type of c. Null is incompatible, except in a JSON column.
func (g *generator) convertElement(c *format.Column, o operand) conversion {
	if c.Type != schema.Record {
		converted := g.convertScalar(c, o)
		return conversion{converted, "(" + converted + ") IS NOT NULL"}
	}
	fields, jsonType := make([]conversion, len(c.Columns)), getJSONType(c)
	var conditions []string
	switch c.Reshape {
	case format.Wrapper:
		fields[0] = g.convertColumn(c.Columns[0], o)
	case format.Tuple:
		for i, field := range c.Columns {
			fields[i] = g.convertColumn(field, o.selectIndex(i))
		}
		conditions = append(conditions, fmt.Sprintf("IFNULL(ARRAY_LENGTH(JSON_QUERY_ARRAY(%s)), 0) = %d", o.json, len(c.Columns)))
	default:
		fields, conditions = g.convertMembers(c, o)
	}
	items := make([]string, len(fields))
	for i, field := range fields {
		items[i] = field.value + " AS " + sqltext.QuoteName(c.Columns[i].Name)
		conditions = append(conditions, field.isLossless)
	}
	return conversion{
		value:      formatIf(o.hasType(jsonType), "STRUCT("+strings.Join(items, ", ")+")"),
		isLossless: "(" + o.hasType(jsonType) + " AND " + strings.Join(conditions, " AND ") + ")",
	}
}

// getJSONType returns the JSON type of the values of a RECORD column.
func getJSONType(record *format.Column) string {
	if record.Reshape != 0 {
		return "array"
	}
	return "object"
}

// listKeys returns the keys of c. A column that the samples lack is expected under its own name.
func listKeys(c *format.Column) []string {
	if len(c.Keys) == 0 {
		return []string{c.Name}
	}
	// Their order of first appearance would change with the order of the rows.
	return slices.Sorted(slices.Values(c.Keys))
}

// convertMembers returns a conversion for each field of record, and the conditions on the keys of the object o.
func (g *generator) convertMembers(record *format.Column, o operand) (fields []conversion, conditions []string) {
	knownKeys := slices.Sorted(slices.Values(record.ExcludedKeys))
	for _, field := range record.Columns {
		var alternatives []operand
		var presences []string
		for _, key := range listKeys(field) {
			member := o.selectKey(key)
			if slices.Contains(record.ExcludedKeys, key) {
				// The column is in base_schema, but its key is excluded.
				member = operand{json: "CAST(NULL AS JSON)"}
			}
			alternatives, presences = append(alternatives, member), append(presences, "IF("+member.json+" IS NULL, 0, 1)")
			knownKeys = append(knownKeys, key)
		}
		if len(alternatives) > 1 {
			conditions = append(conditions, strings.Join(presences, " + ")+" <= 1")
		}
		fields = append(fields, g.convertColumn(field, coalesceOperands(alternatives)))
	}
	slices.Sort(knownKeys)
	return fields, append(conditions, buildKeyCheck(o, slices.Compact(knownKeys)))
}

// buildKeyCheck returns the condition that the object o has no other keys than knownKeys.
func buildKeyCheck(o operand, knownKeys []string) string {
	rest, keysWithoutPath := removeKeys(o.json, knownKeys)
	if len(keysWithoutPath) == 0 {
		return "TO_JSON_STRING(" + rest + ") = '{}'"
	}
	// Any other key would make the text longer than the known members, each with a colon and a comma or brace.
	memberLengths := make([]string, len(keysWithoutPath))
	for i, key := range keysWithoutPath {
		member := o.selectKey(key).json
		memberLengths[i] = fmt.Sprintf("IF(%s IS NULL, 0, LENGTH(TO_JSON_STRING(TO_JSON(%s))) + LENGTH(TO_JSON_STRING(%s)) + 2)",
			member, sqltext.QuoteString(key), member)
	}
	return fmt.Sprintf("LENGTH(TO_JSON_STRING(%s)) = GREATEST(2, 1 + %s)", rest, strings.Join(memberLengths, " + "))
}

// removeKeys returns object without those of keys that a JSONPath can address, and the other keys.
func removeKeys(object string, keys []string) (rest string, keysWithoutPath []string) {
	arguments := []string{object}
	for _, key := range keys {
		if step, hasPath := formatPathStep(key); hasPath {
			arguments = append(arguments, sqltext.QuoteString("$"+step))
		} else {
			keysWithoutPath = append(keysWithoutPath, key)
		}
	}
	if len(arguments) == 1 {
		return object, keysWithoutPath
	}
	return "JSON_REMOVE(" + strings.Join(arguments, ", ") + ")", keysWithoutPath
}

// convertArray reads the elements in order, through all levels of a flattened column.
func (g *generator) convertArray(c *format.Column, o operand) conversion {
	levels := []operand{o}
	var fromItems, offsets []string
	for i := range countArrayLevels(c) {
		level := levels[i].unnestElements(g.newAlias())
		levels, fromItems, offsets = append(levels, level.element), append(fromItems, level.fromItems), append(offsets, level.offset)
	}
	innermost := levels[len(levels)-1]
	element := g.convertElement(c, innermost)
	isPresent, isLossless := "("+element.value+") IS NOT NULL", element.isLossless
	switch c.Type {
	case schema.Record:
		isPresent = innermost.hasType(getJSONType(c))
	case schema.JSON:
		isLossless = "(NOT " + innermost.hasType("null") + " AND " + isLossless + ")"
		isPresent = isLossless
	}
	for i, items := range slices.Backward(fromItems) {
		isLossless = fmt.Sprintf("(%s AND NOT EXISTS(SELECT 1 FROM %s WHERE NOT (%s)))", levels[i].hasType("array"), items, isLossless)
	}
	return conversion{
		value: fmt.Sprintf("ARRAY(SELECT %s FROM %s WHERE %s ORDER BY %s)",
			element.value, strings.Join(fromItems, ", "), isPresent, strings.Join(offsets, ", ")),
		isLossless: isLossless,
	}
}

// countArrayLevels returns the number of arrays around each element of c in the samples.
func countArrayLevels(c *format.Column) (count int) {
	switch {
	case !c.IsRepeated():
		return 0
	case !c.Flatten:
		return 1
	}
	for node := c.Node; node.Count(func(class value.Class) bool { return class.Kind == value.Array }) > 0; node = node.MergeElements() {
		count++
	}
	if c.Reshape == format.Tuple {
		count--
	}
	return count
}
