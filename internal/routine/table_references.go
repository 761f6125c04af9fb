package routine

import (
	"slices"
	"strings"
)

// fromTerminators end a FROM clause.
var fromTerminators = []string{"WHERE", "GROUP", "HAVING", "QUALIFY", "WINDOW", "ORDER", "LIMIT", "UNION", "INTERSECT", "EXCEPT", ";"}

// fromItemFollowers may follow a FROM item that has no alias.
var fromItemFollowers = slices.Concat(fromTerminators,
	[]string{"JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "ON", "USING", "FOR", "WITH", "TABLESAMPLE", "PIVOT", "UNPIVOT"})

// queryScope is one SELECT, or one level of parentheses. It distinguishes
// dataset.table in a FROM clause from alias.array_column, which has the same form.
type queryScope struct {
	parent         *queryScope
	isInParentFrom bool
	isExtract      bool // EXTRACT(part FROM value)
	isInFrom       bool
	isMerge        bool
	// aliasEnds maps each lower-case range variable to the token index after its FROM item.
	aliasEnds map[string]int
}

// hasAlias reports whether a range variable is visible to the FROM item at index i.
func (q *queryScope) hasAlias(name string, i int) bool {
	for isInFrom := true; q != nil; q, isInFrom = q.parent, q.isInParentFrom {
		if end, exists := q.aliasEnds[strings.ToLower(name)]; exists && (end <= i || !isInFrom) {
			return true
		}
	}
	return false
}

// addAlias records the range variable of the FROM item whose path ends at index end.
func (q *queryScope) addAlias(t tokens, parts []string, end int) {
	var alias string
	if t.hasSequence(end, "(") {
		end = t.skipParentheses(end)
	} else if len(parts) > 0 {
		alias = parts[len(parts)-1]
	}
	if next := t.skipSequence(end, "AS"); t.getToken(next).IsName() && !t.isOneOf(next, fromItemFollowers...) {
		alias = t[next].Name()
	}
	if q.aliasEnds == nil {
		q.aliasEnds = map[string]int{}
	}
	q.aliasEnds[strings.ToLower(alias)] = end
}

// consumeToken returns the scope of the token after index i, and reports whether that token starts a FROM item.
func (q *queryScope) consumeToken(t tokens, i int, isFromItem bool) (*queryScope, bool) {
	switch {
	case t.isOneOf(i, "(", "["):
		// A FROM item in parentheses is a join or a subquery.
		child := &queryScope{parent: q, isInParentFrom: q.isInFrom, isExtract: t.hasSequence(i-1, "EXTRACT")}
		child.isInFrom = isFromItem && !t.isOneOf(i+1, "SELECT", "WITH", "FROM")
		return child, child.isInFrom
	case t.isOneOf(i, ")", "]") && q.parent != nil:
		return q.parent, false
	case t.isKeyword(i, "SELECT", ";"):
		return &queryScope{parent: q.parent, isInParentFrom: q.isInParentFrom}, false
	case t.isKeyword(i, "FROM") && !q.isExtract && !t.hasSequence(i-1, "DISTINCT"), t.isKeyword(i, "JOIN"):
		q.isInFrom = true
		return q, true
	case t.isKeyword(i, fromTerminators...), t.hasSequence(i, "|", ">"):
		q.isInFrom = false
	case t.isKeyword(i, "MERGE"):
		q.isMerge = true
	}
	return q, q.isInFrom && t[i].Is(",") || q.isMerge && t.isKeyword(i, "USING")
}

// findTables returns the qualified names, from index start on, of the tables and other objects that are read or written.
func (t tokens) findTables(start int) []reference {
	type candidate struct {
		scope      *queryScope // nil outside a FROM clause
		parts      []string
		first, end int
	}
	var candidates []candidate
	scope, isFromItem, lastEnd := &queryScope{}, false, -1
	for i := start; i < len(t); i++ {
		isObject := t.isNameDefinition(i) || t.isKeyword(i-1, "UPDATE", "DELETE", "MERGE", "MODEL", "CLONE", "COPY") ||
			i-1 == lastEnd && t.hasSequence(i-1, "LIKE")
		if isFromItem || isObject {
			parts, end := t.parseDashedPath(i)
			if len(parts) > 0 {
				lastEnd = end
			}
			switch {
			case len(parts) < 2:
			case !isFromItem:
				candidates = append(candidates, candidate{nil, parts, i, end})
			case !t.hasSequence(end, "("):
				candidates = append(candidates, candidate{scope, parts, i, end})
			}
			if isFromItem {
				scope.addAlias(t, parts, end)
			}
		}
		scope, isFromItem = scope.consumeToken(t, i, isFromItem)
	}
	// A subquery in a select list can use an alias that is declared after it, so aliases are checked last.
	var tables []reference
	for _, c := range candidates {
		if !c.scope.hasAlias(t[c.first].Name(), c.first) {
			tables = append(tables, reference{span: t.getSpan(c.first, c.end), kind: tableName, written: newTableID(c.parts)})
		}
	}
	return tables
}

// newTableID is newID for a name that may end in INFORMATION_SCHEMA.VIEW.
func newTableID(parts []string) ID {
	if i := len(parts) - 2; strings.EqualFold(parts[i], "INFORMATION_SCHEMA") {
		parts = append(parts[:i:i], parts[i]+"."+parts[i+1])
	}
	return newID(parts)
}
