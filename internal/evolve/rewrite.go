package evolve

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/cast"
	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// resolveExpressions returns the pending entries of rewrite_expressions whose column changes, by exact path.
// An entry for an unchanged column cannot apply: after an interruption, nothing would show whether it has.
func (p *planner) resolveExpressions(change columnChange) map[string]string {
	pending := p.desired.Edits.omitApplied(p.desired.AppliedEdits).Expressions
	if len(pending) == 0 {
		return nil
	}
	changedPaths := slices.Collect(maps.Keys(change.edits.mapLiveNames()))
	for _, path := range change.edits.Drop {
		changedPaths = append(changedPaths, change.edits.renameParents(path))
	}
	for _, difference := range change.differences {
		if difference.Kind != schema.PropertyChanged {
			changedPaths = append(changedPaths, difference.Path)
		}
	}
	resolved := map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(pending)) {
		column, exactPath := findColumn(change.target, path)
		liveColumn, _ := findColumn(p.live.Columns, path)
		isRelated := func(changed string) bool { return isWithinPath(changed, exactPath) || isWithinPath(exactPath, changed) }
		switch err := cast.ValidateExpression(pending[path]); {
		case err != nil:
			p.addError(ExpressionsArgument, "Invalid SQL expression", "The entry for %q is not valid: %s.", path, err)
		case column == nil:
			p.addError(ExpressionsArgument, "No such column", "The table will have no column %q. Use the column's path after any rename.", path)
		case hasAncestorEntry(pending, path):
			p.addError(ExpressionsArgument, "Overlapping expressions",
				"%q is within a RECORD that has its own entry, which computes all of its fields. Remove one of the two entries.", path)
		case !slices.ContainsFunc(changedPaths, isRelated):
			p.addWarning(ExpressionsArgument, fmt.Sprintf("Nothing to convert for %q", path),
				"Column %q keeps its name, type and mode, so its entry is not used. It counts as applied until its SQL changes.", path)
		case p.desired.HasUnrecordedRewrite && liveColumn != nil:
			p.addError(ExpressionsArgument, "The expression may have been applied already",
				"The table was rewritten by an apply that state does not record, so the entry for %q could convert its values twice. "+
					"First apply a configuration that keeps the column as %s: with the entry if that rewrite used it, "+
					"and otherwise with rewrite_expressions = {}. Then change the column.", path, liveColumn.Summary())
		default:
			resolved[exactPath] = pending[path]
			p.requireRewrite(ExpressionsArgument, "An expression requires a rewrite",
				fmt.Sprintf("rewrite_expressions has an entry for %q.", path), "Remove the entry.")
		}
	}
	return resolved
}

func hasAncestorEntry(expressions map[string]string, path string) bool {
	parent, _ := splitPath(schema.Fold(path))
	return slices.ContainsFunc(slices.Collect(maps.Keys(expressions)), func(key string) bool { return isWithinPath(parent, schema.Fold(key)) })
}

// protectComputedColumn gives column the policies of the values that its expression reads, unless the configuration states its own.
func (p *planner) protectComputedColumn(path string, column *schema.Field, read []schema.Field) {
	for i := range column.Fields {
		p.protectComputedColumn(schema.Path(path, column.Fields[i].Name), &column.Fields[i], read)
	}
	declared, _ := findColumn(p.desired.Columns, path)
	if column.Type != schema.Record && (declared == nil || declared.PolicyTags == nil) {
		sources := append(slices.Clip(read), *column)
		column.PolicyTags = nil
		p.inheritPolicies(path, column, sources)
	}
}

func isWithinPath(path, ancestor string) bool { return strings.HasPrefix(path+".", ancestor+".") }

// planRewrite replaces all steps with one Rewrite.
func (p *planner) planRewrite(change columnChange) {
	step := Rewrite{Mapping: cast.Mapping{
		SourceNames: change.edits.mapLiveNames(), Expressions: change.expressions, EditedFields: change.mapEditedFields(),
	}}
	if p.ColumnsChanged {
		target := change.target.Clone()
		p.convertProperties("", target, change.kept)
		for _, path := range slices.Sorted(maps.Keys(change.expressions)) {
			column, _ := findColumn(target, path)
			read := listReadPolicies(change.expressions[path], p.live.Columns)
			if old, _ := findColumn(change.renamed, path); old != nil && old.Type == schema.Record {
				read = append(read, listDistinctPolicies(*old)...) // old_value can move a value to another field
			}
			p.protectComputedColumn(path, column, read)
		}
		p.Target.Columns = removeEmptyPolicyTags(target)
		if err := target.Validate(); err != nil {
			p.addError(ColumnsArgument, "Invalid columns", "After the rewrite: %s", err)
		}
	}
	if labelCount := len(table.RemoveRewriteLabels(p.Target.Labels)); labelCount+len(table.RewriteLabels) > maxLabels {
		p.addError(table.Labels, "Too many labels for a rewrite",
			"The table has %d labels, a rewrite needs %d more, and BigQuery allows %d.", labelCount, len(table.RewriteLabels), maxLabels)
	}
	p.checkTimeZones(change)
	p.checkPartitionExpression(change)
	step.Changes = p.describeRewrite(change)
	p.Steps, p.AdditiveColumns = []Step{step}, nil
}

// mapEditedFields returns the remaining fields of each RECORD that has a nested drop or rename and becomes another type.
// An expression reads the stored value unedited.
func (c columnChange) mapEditedFields() map[string]schema.Schema {
	editedPaths := slices.Concat(c.edits.Drop, c.edits.listOldPaths())
	editedFields := map[string]schema.Schema{}
	for _, difference := range c.differences {
		_, hasExpression := c.expressions[difference.Path]
		if hasExpression || difference.Kind != schema.TypeChanged || difference.From.Type != schema.Record {
			continue
		}
		isNested := func(path string) bool {
			parent, _ := splitPath(c.edits.renameParents(path))
			return isWithinPath(parent, difference.Path)
		}
		if slices.ContainsFunc(editedPaths, isNested) {
			editedFields[difference.Path] = difference.From.Fields
		}
	}
	return editedFields
}

// checkPartitionExpression rejects an expression that can move the rows of a protected table into expired partitions.
func (p *planner) checkPartitionExpression(change columnChange) {
	_, path := findColumn(change.target, p.Target.TimePartitioning.Field)
	if _, hasExpression := change.expressions[path]; hasExpression && p.desired.DeletionProtection && p.Target.PartitionExpirationMs != 0 {
		p.addError(ExpressionsArgument, "The table is protected",
			"The entry for the partitioning column %q can move rows into partitions older than %s, which BigQuery deletes immediately. "+
				"To proceed, first apply expiration_ms = 0 or deletion_protection = false on its own.", path, table.PartitionExpiration)
	}
}

// checkTimeZones rejects a conversion in UTC of a column whose files are, or were, read in another time zone.
func (p *planner) checkTimeZones(change columnChange) {
	for _, difference := range change.differences {
		isComputed := func(path string) bool { return isWithinPath(difference.Path, path) }
		if difference.Kind != schema.TypeChanged || !cast.DependsOnTimeZone(difference.From.Type, difference.To.Type) ||
			slices.ContainsFunc(slices.Collect(maps.Keys(change.expressions)), isComputed) {
			continue
		}
		zone := cmp.Or(findTimeZone(p.desired.Columns, difference.Path), findTimeZone(p.desired.PriorShape, difference.Path))
		if zone != "" {
			p.addError(ExpressionsArgument, "The conversion needs a time zone",
				"Column %q changes from %s to %s, and its samples have the time_zone %s. State the zone of the stored values:\n\n"+
					"  rewrite_expressions = { %s = %s }", difference.Path, difference.From.Type, difference.To.Type, zone,
				hcltext.Quote(difference.Path), hcltext.Quote(cast.FormatZoneExpression(difference.To.Type, zone)))
		}
	}
}

func findTimeZone(shape schema.Schema, path string) string {
	if column, _ := findColumn(shape, path); column != nil && column.Statistics != nil {
		return column.Statistics.TimeZone
	}
	return ""
}

// describeRewrite returns a line for each change to stored values.
func (p *planner) describeRewrite(change columnChange) (lines []string) {
	for _, difference := range change.differences {
		if difference.Impact != schema.InPlace || difference.Kind == schema.ModeChanged {
			lines = append(lines, change.describeDifference(difference))
		}
	}
	lines = slices.Compact(lines)
	for _, path := range change.edits.listOldPaths() {
		lines = append(lines, path+": renamed to "+change.edits.Rename[path])
	}
	for _, path := range change.edits.Drop {
		lines = append(lines, path+": dropped, with its values")
	}
	for _, path := range slices.Sorted(maps.Keys(change.expressions)) {
		lines = append(lines, path+": computed by rewrite_expressions, without a check for lost values")
	}
	if !p.changesPartitioning() {
		return lines
	}
	lines = append(lines, p.live.DescribePartitioning()+" -> "+p.Target.DescribePartitioning())
	switch from, to := p.live.IsPartitionedByIngestionTime(), p.Target.IsPartitionedByIngestionTime(); {
	case from && to:
		lines = append(lines, "_PARTITIONTIME: truncated to the "+p.Target.TimePartitioning.Unit)
	case from:
		lines = append(lines, `_PARTITIONTIME: dropped; to keep it, declare a TIMESTAMP column with the expression "_PARTITIONTIME"`)
	case to:
		lines = append(lines, "_PARTITIONTIME: the time of the rewrite, for all stored rows")
	}
	return lines
}

// describeDifference adds how the stored values are read, where a conversion has two plausible meanings.
func (c columnChange) describeDifference(difference schema.Change) string {
	_, hasExpression := c.expressions[difference.Path]
	if hasExpression || difference.Kind != schema.TypeChanged && difference.Kind != schema.ModeChanged {
		return difference.String()
	}
	if interpretation := cast.DescribeInterpretation(*difference.From, *difference.To); interpretation != "" {
		return difference.String() + " (" + interpretation + ")"
	}
	return difference.String()
}

// convertProperties adapts the properties that retyped columns of target inherited from their columns in live.
func (p *planner) convertProperties(parent string, target, live schema.Schema) {
	liveIndex := live.Index()
	for i := range target {
		column := &target[i]
		path, old := schema.Path(parent, column.Name), liveIndex.Find(column.Name)
		if old == nil {
			continue
		}
		if column.Default != "" && column.Default == old.Default && !p.declaresDefault(path) {
			p.convertDefault(path, column, *old)
		}
		if column.Type != schema.String {
			column.Collation = ""
		}
		if !column.Type.IsDecimal() {
			column.RoundingMode = ""
		}
		switch {
		case column.Type == schema.Record && old.Type == schema.Record:
			p.convertProperties(path, column.Fields, old.Fields)
		case column.Type == schema.Record:
			column.PolicyTags, column.Other = nil, nil
			p.inheritPolicies(path, column, []schema.Field{*old})
		case old.Type == schema.Record:
			p.inheritPolicies(path, column, []schema.Field{*old})
		}
	}
}

func (p *planner) declaresDefault(path string) bool {
	column, _ := findColumn(p.desired.Columns, path)
	return column != nil && column.Default != ""
}
