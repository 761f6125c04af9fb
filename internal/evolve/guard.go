package evolve

import (
	"fmt"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// FloatGuard lists the columns that become FLOAT, which can round their stored values.
type FloatGuard []GuardedColumn

// GuardedColumn is a column of a FloatGuard.
type GuardedColumn struct {
	// Path is the column's live path, and Type its live type.
	Path string
	Type schema.Type
}

// SQL returns a query with one row that has, for each column, the number of stored values that would change.
func (g FloatGuard) SQL(id table.ID, settings table.Settings) string {
	counts := make([]string, len(g))
	for i, column := range g {
		counts[i] = "COUNTIF(" + column.formatLossPredicate() + ")"
	}
	return "SELECT " + strings.Join(counts, ", ") + " FROM " + id.SQL() + " AS t WHERE " + settings.FormatAllPartitionsFilter("t")
}

// formatLossPredicate is true for a value that does not round-trip: an integer must be exact, and a decimal must print the same digits.
func (c GuardedColumn) formatLossPredicate() string {
	names := strings.Split(c.Path, ".")
	for i, name := range names {
		names[i] = sqltext.QuoteName(name)
	}
	value := "t." + strings.Join(names, ".")
	converted := "CAST(" + value + " AS FLOAT64)"
	if c.Type != schema.Integer {
		converted = "CAST(" + converted + " AS STRING)"
	}
	return "CAST(" + converted + " AS BIGNUMERIC) != " + value
}

// CheckCounts returns an error for each column whose count in the query's result is not zero.
func (g FloatGuard) CheckCounts(counts []int64) (findings []Finding) {
	for i, column := range g {
		if counts[i] > 0 {
			findings = append(findings, Finding{ColumnsArgument, "FLOAT would change stored values", fmt.Sprintf(
				"Column %q would have to become FLOAT, which cannot represent %d of its stored values exactly. Nothing was changed.\n\n"+
					"Give it an exact type, NUMERIC or BIGNUMERIC; for samples: overrides = { %[1]q = { type = \"BIGNUMERIC\" } }.",
				column.Path, counts[i])})
		}
	}
	return findings
}

// NewInconclusiveError returns the error for a guard whose query may not have read every stored value.
func (s AlterType) NewInconclusiveError(id table.ID, settings table.Settings) Finding {
	paths := make([]string, len(s.Guard))
	for i, column := range s.Guard {
		paths[i] = column.Path
	}
	return Finding{ColumnsArgument, "The stored values cannot be checked", fmt.Sprintf(
		"%s would have to become FLOAT, but a row access policy or data masking may hide values that this would change. "+
			"Nothing was changed.\n\nChoose an exact type, NUMERIC or BIGNUMERIC. Or have a principal with access to every value "+
			"run this query, and then the statement if all counts are 0:\n\n  %s;\n\n  %s;",
		strings.Join(paths, ", "), s.Guard.SQL(id, settings), s.SQL(id))}
}
