package selectsql

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// buildDuplicateKeyCheck returns the condition that parsing the text of o has dropped no duplicate key, by counting the strings in both.
func buildDuplicateKeyCheck(o operand) string {
	countStrings := func(text string) string {
		return "ARRAY_LENGTH(REGEXP_EXTRACT_ALL(" + text + `, r'"(?:[^"\\]|\\.)*"'))`
	}
	return countStrings(o.document) + " = " + countStrings("TO_JSON_STRING("+o.json+")")
}

// buildRescuedValue returns the record as JSON, without its excluded keys. Text that JSON cannot represent exactly becomes a JSON string.
func (g *generator) buildRescuedValue(root *format.Column, record operand, overrides decide.Overrides) (string, error) {
	rescued, err := g.redactRecord(root, record)
	pattern := buildWildcardPattern(overrides)
	if pattern == "" {
		return rescued, err
	}
	// A key that no sample had may match a wildcard, and SQL cannot remove keys by pattern.
	return fmt.Sprintf("(SELECT IF(REGEXP_CONTAINS(TO_JSON_STRING(redacted), %s), %s, redacted) FROM UNNEST([%s]) AS redacted)",
		sqltext.QuoteString(pattern), `JSON '"withheld: it may contain an excluded key"'`, rescued), err
}

var (
	wildcardPattern    = regexp.MustCompile(`\*+`)
	punctuationPattern = regexp.MustCompile(`[^*\pL\pN]`)
)

// buildWildcardPattern returns a regular expression that matches at least the JSON texts which contain a key that a
// wildcard override excludes, or "" if there is no such override. Punctuation may be escaped, or replaced in a column name.
func buildWildcardPattern(overrides decide.Overrides) string {
	var alternatives []string
	for _, path := range slices.Sorted(maps.Keys(overrides)) {
		if overrides[path].Exclude && strings.Contains(path, "*") {
			key := punctuationPattern.ReplaceAllString(path[strings.LastIndexByte(path, '.')+1:], "*")
			alternatives = append(alternatives, "(?i)"+wildcardPattern.ReplaceAllString(key, ".*"))
		}
	}
	return strings.Join(alternatives, "|")
}

func (g *generator) redactRecord(root *format.Column, record operand) (string, error) {
	switch {
	case hasExcludedKeys(root):
		// Nothing can be removed from a record that is not an object, so its content is withheld.
		redacted, err := g.redactElement(root, record.json)
		return fmt.Sprintf(`IF(%s, %s, JSON '"not a JSON object"')`, record.hasType("object"), redacted), err
	case record.document == "":
		return record.json, nil
	}
	return fmt.Sprintf("IFNULL(%s, TO_JSON(%s))", formatIf(buildDuplicateKeyCheck(record), record.exactJSON()), record.document), nil
}

func hasExcludedKeys(c *format.Column) bool {
	return len(c.ExcludedKeys) > 0 || slices.ContainsFunc(c.Columns, hasExcludedKeys)
}

// redactColumn removes the excluded keys below c from json, which is inside levelCount more arrays than an element of c.
func (g *generator) redactColumn(c *format.Column, json string, levelCount int) (string, error) {
	unwrapped, err := g.redactElement(c, json)
	if levelCount == 0 || err != nil {
		return unwrapped, err
	}
	array := operand{json: json}
	level := array.unnestElements(g.newAlias())
	redacted, err := g.redactColumn(c, level.element.json, levelCount-1)
	return fmt.Sprintf("IF(%s, TO_JSON(ARRAY(SELECT %s FROM %s ORDER BY %s)), %s)",
		array.hasType("array"), redacted, level.fromItems, level.offset, unwrapped), err
}

func (g *generator) redactElement(record *format.Column, json string) (string, error) {
	if record.Reshape == format.Wrapper {
		return g.redactColumn(record.Columns[0], json, countArrayLevels(record.Columns[0]))
	}
	object := operand{json: json}
	redacted, keysWithoutPath := removeKeys(json, slices.Sorted(slices.Values(record.ExcludedKeys)))
	for i, field := range record.Columns {
		if !hasExcludedKeys(field) {
			continue
		}
		for _, key := range listKeys(field) {
			member := object.selectKey(key)
			step, hasPath := formatPathStep(key)
			if record.Reshape == format.Tuple {
				member, step, hasPath = object.selectIndex(i), fmt.Sprintf("[%d]", i), true
			}
			if !hasPath {
				keysWithoutPath = append(keysWithoutPath, key)
			}
			redactedMember, err := g.redactColumn(field, member.json, countArrayLevels(field))
			if err != nil {
				return "", err
			}
			redacted = fmt.Sprintf("JSON_SET(%s, %s, %s)", redacted, sqltext.QuoteString("$"+step), redactedMember)
		}
	}
	if len(keysWithoutPath) > 0 {
		return "", fmt.Errorf("excluded values under the key %q cannot be removed from %s, because no JSONPath addresses that key",
			keysWithoutPath[0], RescuedColumn)
	}
	return fmt.Sprintf("IF(%s, %s, %s)", object.hasType(getJSONType(record)), redacted, json), nil
}
