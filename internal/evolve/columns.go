package evolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// maxListedColumns limits the number of columns that a finding lists.
const maxListedColumns = 20

// columnChange is the difference between the live columns and the desired ones.
type columnChange struct {
	edits       Edits
	expressions map[string]string
	// renamed are the live columns after the renames, and kept after the drops too.
	renamed, kept, target schema.Schema
	// differences lead from kept to target.
	differences []schema.Change
}

func (p *planner) compareColumns() (change columnChange) {
	change.edits = p.resolveEdits()
	change.renamed = Edits{Rename: change.edits.Rename}.applyToColumns("", p.live.Columns)
	change.kept = change.edits.applyToColumns("", p.live.Columns)
	desired := p.desired.Columns
	if len(listDistinctPolicies(change.renamed...)) > 0 {
		desired = desired.Clone()
		p.protectNewColumns("", desired, change.renamed, p.desired.PriorShape)
	}
	change.target = schema.Extend(change.kept, desired)
	change.differences = schema.Diff(change.kept, change.target)
	if slices.ContainsFunc(change.differences, isChangeToJSON) || len(p.desired.RetainedColumns) > 0 {
		change.target = schema.Extend(adoptSampleStructure(change.kept, desired), desired)
		restoreProperties(change.target, p.renameRetainedColumns())
		change.differences = schema.Diff(change.kept, change.target)
	}
	change.expressions = p.resolveExpressions(change)
	if len(change.differences)+len(change.edits.Drop)+len(change.edits.Rename) == 0 {
		return columnChange{}
	}
	p.Target.Columns, p.ColumnsChanged = removeEmptyPolicyTags(change.target), true
	if len(change.target) == 0 {
		p.addError(DropArgument, "No column would be left", "BigQuery cannot drop a table's last column.")
	}
	p.checkBreakingChanges(filterByImpact(change.differences, schema.Breaking))
	p.checkDefaultTypes(change.kept)
	p.checkRelaxedColumns(change.differences)
	p.warnOfPropertyChanges(change.differences)
	return change
}

func isChangeToJSON(change schema.Change) bool {
	return change.Kind == schema.TypeChanged && change.To.Type == schema.JSON
}

// adoptSampleStructure returns live with each column made an array, a single value or a RECORD where its samples are.
// schema.Extend alone would make such a column JSON, although it typically contains only NULL or single elements.
func adoptSampleStructure(live, desired schema.Schema) schema.Schema {
	adopted, desiredIndex := slices.Clone(live), desired.Index()
	for i := range adopted {
		column := &adopted[i]
		sample := desiredIndex.Find(column.Name)
		if sample == nil || sample.Statistics == nil {
			continue
		}
		if !column.CanRepresent(*sample) && sample.Type != schema.JSON && (column.Type != schema.Record || sample.Type == schema.Record) {
			if column.IsRepeated() != sample.IsRepeated() {
				column.Mode = sample.Mode
			}
			if sample.Type == schema.Record {
				column.Type, column.Parameters = schema.Record, schema.Parameters{}
			}
		}
		column.Fields = adoptSampleStructure(column.Fields, sample.Fields)
	}
	return adopted
}

// planInPlace sets the steps that change the table without a rewrite.
func (p *planner) planInPlace(change columnChange) {
	liveNames := change.edits.mapLiveNames()
	if widenings := filterByImpact(change.differences, schema.NeedsDDL); len(widenings) > 0 {
		p.Steps = append(p.Steps, p.planAlterType(widenings, change.kept, liveNames))
	}
	if len(change.edits.Rename) > 0 {
		p.Steps = append(p.Steps, Rename{change.edits.Rename})
	}
	patch, hasDeferredDefaults := Patch{Settings: p.ChangedSettings}, false
	if len(filterByImpact(change.differences, schema.InPlace)) > 0 || slices.ContainsFunc(change.differences, isNestedWidening) {
		patch.Columns, hasDeferredDefaults = buildPatchColumns(change.renamed, change.target)
		p.AdditiveColumns = buildAdditivePatch(p.live.Columns, change.target, liveNames, change.differences)
	}
	if count := patch.Columns.Count(); count > schema.MaxColumns && len(p.rewriteCauses) == 0 {
		p.addError(ColumnsArgument, "Too many columns", "Including its existing columns, the table would have %d, and BigQuery allows %d. "+
			"Make a wide record JSON, exclude columns, or first apply drop_columns on its own.", count, schema.MaxColumns)
	}
	if patch.Columns != nil || len(patch.Settings) > 0 {
		p.Steps = append(p.Steps, patch)
	}
	if hasDeferredDefaults {
		withDefaults, _ := buildPatchColumns(schema.Extend(change.renamed, change.target), change.target)
		p.Steps = append(p.Steps, Patch{Columns: withDefaults})
	}
	if len(change.edits.Drop) > 0 {
		p.Steps = append(p.Steps, Drop{change.edits.Drop})
	}
}

func (p *planner) warnOfEdits(edits Edits) {
	if len(edits.Rename) > 0 {
		p.addWarning(RenameArgument, "Columns will be renamed", "  %s;\n\n%s", Rename{edits.Rename}.SQL(p.desired.ID), dependentsNote)
	}
	if len(edits.Drop) > 0 {
		p.addWarning(DropArgument, "Columns will be dropped, with their values", "  %s;\n\n%s", Drop{edits.Drop}.SQL(p.desired.ID),
			dependentsNote)
	}
}

// warnOfPropertyChanges lists the changes that the `columns` attribute of a plan does not show. It lists every policy change.
func (p *planner) warnOfPropertyChanges(changes []schema.Change) {
	var policyLines, otherLines []string
	for _, change := range changes {
		switch {
		case change.Property == "policyTags":
			policyLines = append(policyLines, fmt.Sprintf("  %s: policy tags %q -> %q", change.Path, change.From.PolicyTags, change.To.PolicyTags))
		case isPolicyChange(change):
			policyLines = append(policyLines, "  "+change.String())
		case change.Property == "defaultValueExpression":
			otherLines = append(otherLines, fmt.Sprintf("  %s: default %q -> %q", change.Path, change.From.Default, change.To.Default))
		case change.Kind == schema.PropertyChanged:
			otherLines = append(otherLines, "  "+change.String())
		}
	}
	if lines := slices.Concat(policyLines, truncateLines(otherLines)); len(lines) > 0 {
		p.addWarning(ColumnsArgument, "Column properties will change", "%s", strings.Join(lines, "\n"))
	}
}

func truncateLines(lines []string) []string {
	if more := len(lines) - maxListedColumns; more > 0 {
		return append(lines[:maxListedColumns], fmt.Sprintf("  and %d more", more))
	}
	return lines
}

// isNestedWidening reports whether change restates a STRUCT, whose descriptions a patch then has to restore.
func isNestedWidening(change schema.Change) bool {
	return change.Impact == schema.NeedsDDL && strings.Contains(change.Path, ".")
}

// checkRelaxedColumns reports the REQUIRED columns that become NULLABLE.
func (p *planner) checkRelaxedColumns(changes []schema.Change) {
	var paths []string
	for _, change := range changes {
		switch {
		case change.Kind != schema.ModeChanged || change.Impact != schema.InPlace:
		case p.live.Constraints.ContainsColumn(change.Path):
			p.requireRewrite(ColumnsArgument, "A key column cannot become NULLABLE",
				fmt.Sprintf("Column %q is REQUIRED and in a primary or foreign key, and BigQuery cannot relax it in place.", change.Path),
				"Give it a value in every sample record, or declare it REQUIRED.", "First apply table_constraints without it.")
		default:
			paths = append(paths, "  "+change.Path)
		}
	}
	if len(paths) > 0 {
		p.addWarning(ColumnsArgument, "REQUIRED columns will become NULLABLE",
			"A sample record has no value for these columns, or the schema does not declare them REQUIRED:\n\n%s\n\n"+
				"Only a rewrite can make them REQUIRED again. To find the record, set the override mode = \"REQUIRED\".",
			strings.Join(truncateLines(paths), "\n"))
	}
}

func filterByImpact(changes []schema.Change, impact schema.Impact) []schema.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c schema.Change) bool { return c.Impact != impact })
}

// removeEmptyPolicyTags returns columns as BigQuery reports them after their policy tags are cleared.
func removeEmptyPolicyTags(columns schema.Schema) schema.Schema {
	columns = columns.Clone()
	for _, field := range columns.All() {
		if len(field.PolicyTags) == 0 {
			field.PolicyTags = nil
		}
	}
	return columns
}

// checkDefaultTypes warns of the new columns whose type was chosen without a sample value.
func (p *planner) checkDefaultTypes(live schema.Schema) {
	lines := appendDefaultTypeOverrides(nil, "", live, p.desired.Columns)
	if len(lines) == 0 {
		return
	}
	if more := len(lines) - maxListedColumns; more > 0 {
		lines = append(lines[:maxListedColumns], fmt.Sprintf("    # and %d more: see the findings of bqschema_inferred", more))
	}
	p.addWarning(ColumnsArgument, "New columns without evidence",
		"The samples contain only nulls or empty values for these columns of %s, so they get default types, and most later type "+
			"changes require a rewrite. Add a sample with values for them, or set their types in bqschema_inferred:\n\n  overrides = {\n%s\n  }",
		p.desired.ID.Table, strings.Join(lines, "\n"))
}

func appendDefaultTypeOverrides(lines []string, parent string, live, desired schema.Schema) []string {
	inLive := live.Index()
	for _, field := range desired {
		switch old := inLive.Find(field.Name); {
		case len(field.Fields) > 0 && old == nil:
			lines = appendDefaultTypeOverrides(lines, schema.Path(parent, field.Name), nil, field.Fields)
		case len(field.Fields) > 0 && old.Type == schema.Record:
			lines = appendDefaultTypeOverrides(lines, schema.Path(parent, field.Name), old.Fields, field.Fields)
		case old == nil && field.HasDefaultType():
			lines = append(lines, fmt.Sprintf("    %q = { type = %q }", schema.Path(parent, field.Name), field.Type))
		}
	}
	return lines
}
