package evolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

const (
	rewriteRemedy = "Let the provider rewrite the table, after a snapshot and a check of every stored value:\n\n  allow_rewrite = true"

	recreateRemedy = "If the rows can be deleted: revert this change and apply deletion_protection = false; " +
		"then run `terraform taint` on the table and make the change again."
)

// requireRewrite records a change that BigQuery cannot make in place, with the error for a plan without AllowRewrite.
func (p *planner) requireRewrite(argument table.Setting, summary, cause string, remedies ...string) {
	detail := cause + formatOptions(append([]string{rewriteRemedy}, remedies...))
	p.rewriteCauses = append(p.rewriteCauses, Finding{argument, summary, detail})
}

func formatOptions(remedies []string) string {
	var text strings.Builder
	text.WriteString(" Options:")
	for i, remedy := range remedies {
		fmt.Fprintf(&text, "\n\n%d. %s", i+1, remedy)
	}
	return text.String()
}

func formatOverride(path, attribute, value string) string {
	return "overrides = { " + hcltext.FormatOverride(path, attribute+" = "+hcltext.Quote(value)) + " }"
}

// rejectRewrite turns the causes of a rewrite into errors.
func (p *planner) rejectRewrite() {
	p.Errors = append(p.Errors, p.rewriteCauses[:min(len(p.rewriteCauses), maxListedColumns)]...)
	if more := len(p.rewriteCauses) - maxListedColumns; more > 0 {
		p.addError(ColumnsArgument, "More columns cannot change in place", "%d more changes require allow_rewrite = true.", more)
	}
}

// checkBreakingChanges records, once per column, each change that BigQuery cannot make in place.
func (p *planner) checkBreakingChanges(changes []schema.Change) {
	for _, change := range slices.CompactFunc(changes, func(a, b schema.Change) bool { return a.Path == b.Path }) {
		switch {
		case change.Kind == schema.Added:
			p.requireRewrite(ColumnsArgument, "A new column cannot be REQUIRED", fmt.Sprintf(
				"Column %q is new and %s, so the table's rows need a value for it, from its default or from rewrite_expressions.",
				change.Path, change.To.Summary()), "Make it NULLABLE.")
		case change.Kind == schema.PropertyChanged:
			p.requireRewrite(ColumnsArgument, "A column cannot change in place",
				fmt.Sprintf("BigQuery cannot change the %s of column %q in place.", change.Property, change.Path),
				"Omit it from the schema to keep the live value.")
		case change.Kind == schema.ModeChanged && change.From.Mode == schema.Nullable && change.To.Mode == schema.Required:
			p.requireRewrite(ColumnsArgument, "A column cannot become REQUIRED",
				fmt.Sprintf("Column %q is NULLABLE in the table, and BigQuery cannot make it %s in place.", change.Path, change.To.Summary()),
				"Leave it NULLABLE.")
		default:
			p.checkTypeChange(change)
		}
	}
}

func (p *planner) checkTypeChange(change schema.Change) {
	const summary = "A column cannot change in place"
	// Report the type of the samples, not the common type of the stored values and the samples.
	desired, _ := findColumn(p.desired.Columns, change.Path)
	formatCause := func(source string) string {
		return fmt.Sprintf("Column %q is %s in the table, and %s %s.", change.Path, change.From.Summary(), source, desired.Summary())
	}
	const notInPlace = " BigQuery cannot make that change in place."
	switch statistics := desired.Statistics; {
	case statistics == nil:
		p.requireRewrite(ColumnsArgument, summary, formatCause("the schema specifies")+notInPlace,
			fmt.Sprintf("Declare it as %s again.", change.From.Summary()), recreateRemedy)
	case statistics.Origin == schema.FromOverride:
		p.requireRewrite(ColumnsArgument, summary, formatCause("an override specifies")+notInPlace, "Remove the override.", recreateRemedy)
	case statistics.AmbiguousSetting != "" && desired.Type == schema.String:
		// A missing reading option is no reason to convert the stored values, even with AllowRewrite.
		p.addError(ColumnsArgument, "The samples of a column are ambiguous", "%s%s",
			formatCause("its sample values have more than one reading, so they are"), formatOptions([]string{
				fmt.Sprintf("Set %s in bqschema_inferred, and in any bqschema_load of these files.", statistics.AmbiguousSetting),
				"To convert the column to STRING, set allow_rewrite = true and:\n\n  " + formatOverride(change.Path, "type", "STRING"),
			}))
	default:
		p.requireRewrite(ColumnsArgument, summary, formatCause("the samples need")+notInPlace,
			"If the samples are wrong, correct them. This finds the first record of another type:\n\n  "+formatOverride(change.Path, "type",
				string(change.From.Type)),
			"Put the new values in a separate column, which inherits any policy tag:\n\n  "+
				formatOverride(change.Path, "name", change.From.Name+"_"+strings.ToLower(string(desired.Type))),
			recreateRemedy)
	}
}
