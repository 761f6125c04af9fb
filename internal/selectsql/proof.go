package selectsql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// DocumentColumn is the only column of Scan.Subquery.
const DocumentColumn = "document"

// Scan describes the queries that select the documents which samples do not account for.
type Scan struct {
	// Subquery returns the documents in DocumentColumn, which is a STRING if IsString is set and otherwise JSON.
	Subquery string
	IsString bool
	// RowLimit is the LIMIT of each query.
	RowLimit int
	// MaxPredicateBytes is the length above which a predicate is split over several queries.
	MaxPredicateBytes int
}

// BuildQueries returns queries for the text and the number of occurrences of each distinct document that could change the
// columns or statistics of result. A nil result selects every document. A hash of the text orders the rows, so
// the same data gives the same rows.
func (s Scan) BuildQueries(result *infer.Result, options infer.Options) ([]string, error) {
	fromItems, record, err := unnestRecords(Source{Column: DocumentColumn, IsString: s.IsString}, options.RecordPath)
	if err != nil {
		return nil, err
	}
	conditions := []string{"FALSE"}
	if result != nil {
		p := prover{&generator{timeZone: result.Zone.String(), hasTimeZone: options.TimeZone != ""}, s.MaxPredicateBytes}
		root := &format.Column{Columns: result.Columns, ExcludedKeys: result.ExcludedKeys}
		conditions = append([]string{record.hasType("object")}, p.proveMembers(root, record)...)
		if s.IsString {
			conditions = append(conditions, buildDuplicateKeyCheck(record))
		}
	}
	text := operand{json: rowAlias + "." + DocumentColumn}.jsonText()
	if s.IsString {
		text = rowAlias + "." + DocumentColumn
	}
	var queries []string
	for _, predicate := range joinConditions(conditions, s.MaxPredicateBytes) {
		queries = append(queries, fmt.Sprintf("SELECT text, COUNT(*) AS row_count FROM (SELECT %s AS text FROM (%s) AS %s WHERE %s)\n"+
			"GROUP BY text ORDER BY FARM_FINGERPRINT(text), text LIMIT %d",
			text, s.Subquery, rowAlias, buildViolationCheck(strings.Join(fromItems[1:], ", "), predicate), s.RowLimit))
	}
	return queries, nil
}

// buildViolationCheck returns the condition that predicate is false or NULL for a row of fromItems.
func buildViolationCheck(fromItems, predicate string) string {
	return "EXISTS(SELECT 1 FROM " + fromItems + " WHERE (" + predicate + ") IS NOT TRUE)"
}

// joinConditions joins consecutive conditions with AND, into predicates of at most maxBytes or of one condition.
func joinConditions(conditions []string, maxBytes int) (predicates []string) {
	const separator = "\nAND "
	start, length := 0, 0
	for i, condition := range conditions {
		if length += len(condition) + len(separator); length > maxBytes && i > start {
			predicates = append(predicates, strings.Join(conditions[start:i], separator))
			start, length = i, len(condition)+len(separator)
		}
	}
	return append(predicates, strings.Join(conditions[start:], separator))
}

// prover writes conditions that are all true only if a value adds nothing to the profile of the samples, except to its counts.
// This is stricter than conversion.isLossless: a STRING column stores a number, but changes its statistics.
type prover struct {
	*generator
	maxPredicateBytes int
}

// restrictToType returns a condition that applies condition only to values of jsonType.
func restrictToType(o operand, jsonType, condition string) string {
	return "IF(" + o.hasType(jsonType) + ", " + condition + ", TRUE)"
}

func (p prover) proveMembers(record *format.Column, o operand) (conditions []string) {
	knownKeys := slices.Clone(record.ExcludedKeys)
	for _, field := range record.Columns {
		var presences []string
		for _, key := range slices.Sorted(slices.Values(field.Keys)) {
			member := o.selectKey(key)
			knownKeys, presences = append(knownKeys, key), append(presences, "IF("+member.json+" IS NULL, 0, 1)")
			conditions = append(conditions, p.proveValues(field, field.Node, member)...)
		}
		isAlwaysPresent := field.Node.Count(func(value.Class) bool { return true }) >= field.ParentCount
		switch presenceCount := strings.Join(presences, " + "); {
		case len(presences) > 0 && isAlwaysPresent:
			conditions = append(conditions, restrictToType(o, "object", presenceCount+" = 1"))
		case len(presences) > 1:
			conditions = append(conditions, presenceCount+" <= 1")
		}
	}
	slices.Sort(knownKeys)
	return append(conditions, restrictToType(o, "object", buildKeyCheck(o, knownKeys)))
}

// proveValues compares o with node, which is the profile of c or of the elements of its arrays. An absent value passes.
func (p prover) proveValues(c *format.Column, node *profile.Node, o operand) []string {
	jsonTypes := []string{"'absent'"}
	for _, count := range node.ClassCounts {
		jsonTypes = append(jsonTypes, "'"+getKindJSONType(count.Class.Kind)+"'")
	}
	slices.Sort(jsonTypes)
	conditions := []string{"IFNULL(JSON_TYPE(" + o.json + "), 'absent') IN (" + strings.Join(slices.Compact(jsonTypes), ", ") + ")"}
	if hasJSONType(node, "array") {
		conditions = append(conditions, p.proveArrays(c, node, o)...)
	}
	switch {
	case !hasJSONType(node, "object"):
	case c.Type == schema.Record:
		conditions = append(conditions, p.proveMembers(c, o)...)
	case len(node.Children) == 0 && !node.Collapsed:
		conditions = append(conditions, restrictToType(o, "object", buildKeyCheck(o, nil)))
	}
	return append(conditions, p.proveScalars(c, node, o)...)
}

func (p prover) proveArrays(c *format.Column, arrays *profile.Node, o operand) (conditions []string) {
	elements := arrays.MergeElements()
	switch {
	case c.Reshape == format.Wrapper:
		c = c.Columns[0]
	case c.Reshape == format.Tuple && len(arrays.Elements) > 0 && !hasJSONType(elements, "array"):
		for i, field := range c.Columns {
			conditions = append(conditions, p.proveValues(field, field.Node, o.selectIndex(i))...)
		}
		return append(conditions, restrictToType(o, "array", fmt.Sprintf("ARRAY_LENGTH(JSON_QUERY_ARRAY(%s)) = %d", o.json, len(c.Columns))))
	}
	level := o.unnestElements(p.newAlias())
	// Half of the limit leaves room for the FROM items of the enclosing arrays.
	for _, predicate := range joinConditions(p.proveValues(c, elements, level.element), p.maxPredicateBytes/2) {
		conditions = append(conditions, restrictToType(o, "array", "NOT "+buildViolationCheck(level.fromItems, predicate)))
	}
	return conditions
}

func hasJSONType(node *profile.Node, jsonType string) bool {
	return node.Count(func(class value.Class) bool { return getKindJSONType(class.Kind) == jsonType }) > 0
}

func getKindJSONType(kind value.Kind) string {
	switch kind {
	case value.Null:
		return "null"
	case value.Bool:
		return "boolean"
	case value.Integer, value.Decimal:
		return "number"
	case value.Object:
		return "object"
	case value.Array:
		return "array"
	default:
		return "string"
	}
}
