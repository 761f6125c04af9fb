package sandbox

import (
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

// filterColumns are the columns by which a query can prune partitions.
func (t *table) filterColumns() []string {
	switch {
	case !t.isIngestionTimePartitioned():
		return []string{t.partitionColumn()}
	case t.TimePartitioning.Type == "DAY":
		return []string{"_PARTITIONTIME", "_PARTITIONDATE"}
	default:
		return []string{"_PARTITIONTIME"}
	}
}

func (t *table) addPseudoColumns(contents *zetasql.Table) {
	kinds := []data.Kind{data.Timestamp, data.Date}
	for i, name := range t.filterColumns() {
		contents.Pseudo = append(contents.Pseudo, data.Member{Name: name, Type: data.Type{Kind: kinds[i]}})
	}
	contents.Rows = make([]data.Row, len(t.rows))
	width := len(contents.Columns)
	for i, row := range t.rows {
		extended := make(data.Row, width+len(kinds))
		copy(extended, row)
		if !t.ingestions[i].buffered {
			start, _ := t.TimePartitioning.findBounds(t.ingestions[i].time)
			extended[width], extended[width+1] = data.TimeValue(data.Timestamp, start), data.TimeValue(data.Date, start)
		}
		contents.Rows[i] = extended
	}
}

// hasPartitionFilter reports whether a WHERE clause satisfies requirePartitionFilter.
func hasPartitionFilter(root *zetasql.Node, t *table) bool {
	for where := range root.Find("WhereClause") {
		if t.isPrunedBy(where.Child("expression")) {
			return true
		}
	}
	return false
}

func (t *table) isPrunedBy(condition *zetasql.Node) bool {
	switch condition.Kind {
	case "AndExpr":
		return slices.ContainsFunc(condition.Children, t.isPrunedBy)
	case "OrExpr":
		return !slices.ContainsFunc(condition.Children, func(n *zetasql.Node) bool { return !t.isPrunedBy(n) })
	case "BinaryExpression", "BetweenExpression", "InExpression":
		varying := slices.DeleteFunc(slices.Clone(condition.Children), t.isConstant)
		return len(varying) == 1 && t.isPartitionKey(varying[0]) && condition.Attr("op") != "LIKE"
	default:
		return false
	}
}

func (t *table) isConstant(n *zetasql.Node) bool {
	for range n.Find("Query") {
		return false
	}
	for path := range n.Find("PathExpression") {
		names := path.Path()
		if name := names[len(names)-1]; path.Role != "function" && path.Role != "type_name" &&
			(t.findColumn(name) >= 0 || t.findColumn(names[0]) >= 0 || hasName(t.filterColumns(), name)) {
			return false
		}
	}
	return true
}

// isPartitionKey accepts the bare column, and the date functions of it that prune.
func (t *table) isPartitionKey(n *zetasql.Node) bool {
	switch n.Kind {
	case "PathExpression":
		return hasName(t.filterColumns(), n.Path()[len(n.Path())-1])
	case "ExtractExpression":
		return hasName([]string{"DATE", "YEAR"}, strings.Join(n.Child("lhs_expr").Path(), ".")) && t.isPartitionKey(n.Child("rhs_expr"))
	case "FunctionCall":
		functions := strings.Fields(`DATE DATE_ADD DATE_SUB DATE_DIFF DATE_TRUNC DATETIME_DIFF DATETIME_TRUNC
			TIMESTAMP_ADD TIMESTAMP_SUB TIMESTAMP_DIFF TIMESTAMP_TRUNC`)
		return hasName(functions, n.Child("function").Path()[0]) && slices.ContainsFunc(n.All("arguments"), t.isPartitionKey)
	default:
		return false
	}
}
