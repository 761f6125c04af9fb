package evolve

import (
	"cmp"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// buildPatchColumns returns the field list that changes live to target. It has every live column at its index,
// including those still to be dropped. It omits unchanged policy tags, which keeps them and requires no
// permission on them, and the defaults of new columns, which BigQuery accepts only in a second patch.
func buildPatchColumns(live, target schema.Schema) (patch schema.Schema, hasDeferredDefaults bool) {
	inLive, inTarget := live.Index(), target.Index()
	patch = slices.Clone(live)
	for _, field := range target {
		if inLive.Find(field.Name) == nil {
			patch = append(patch, field)
		}
	}
	for i := range patch {
		field := &patch[i]
		var old schema.Field
		if i < len(live) {
			old = live[i]
		}
		if next := inTarget.Find(field.Name); next != nil {
			*field = *next
		}
		if slices.Equal(field.PolicyTags, old.PolicyTags) {
			field.PolicyTags = nil
		}
		if i >= len(live) && field.Default != "" {
			field.Default, hasDeferredDefaults = "", true
		}
		if len(field.Fields) > 0 {
			var hasNestedDefaults bool
			field.Fields, hasNestedDefaults = buildPatchColumns(old.Fields, field.Fields)
			hasDeferredDefaults = hasDeferredDefaults || hasNestedDefaults
		}
	}
	return patch, hasDeferredDefaults
}

// buildAdditivePatch returns the field list that adds the new columns of target and changes nothing else, or nil.
func buildAdditivePatch(live, target schema.Schema, liveNames map[string]string, changes []schema.Change) schema.Schema {
	if !slices.ContainsFunc(changes, func(change schema.Change) bool { return change.Kind == schema.Added }) {
		return nil
	}
	target = slices.Clone(target)
	for i := range target {
		target[i].Name = cmp.Or(liveNames[target[i].Name], target[i].Name)
	}
	patch, _ := buildPatchColumns(live, appendNewColumns(live, target))
	return patch
}

func appendNewColumns(live, target schema.Schema) schema.Schema {
	columns := slices.Clone(live)
	index := columns.Index()
	var added schema.Schema
	for _, field := range target {
		if existing := index.Find(field.Name); existing != nil {
			existing.Fields = appendNewColumns(existing.Fields, field.Fields)
		} else {
			added = append(added, field)
		}
	}
	return append(columns, added...)
}

// FindRestatedColumns returns the recorded form, under its live name, of each RECORD that lost the descriptions or
// rounding modes of its fields while one of them was widened. That is the state between an AlterType step and its Patch.
func FindRestatedColumns(recorded, live schema.Schema) (columns schema.Schema) {
	isLoss := func(change schema.Change) bool {
		return change.Property == "description" && change.To.Description == "" || change.Property == "roundingMode" &&
			change.To.RoundingMode == ""
	}
	// A rename keeps the index of a column, and a drop comes after the patch.
	for i, column := range recorded[:min(len(recorded), len(live))] {
		changes := schema.Diff(column.Fields, live[i].Fields)
		if len(filterByImpact(changes, schema.NeedsDDL)) > 0 && len(filterByImpact(changes, schema.Breaking)) == 0 &&
			slices.ContainsFunc(changes, isLoss) {
			column.Name = live[i].Name
			columns = append(columns, column)
		}
	}
	return columns
}

// renameRetainedColumns returns RetainedColumns under their new names, whether or not the Rename step has run.
func (p *planner) renameRetainedColumns() schema.Schema {
	columns := slices.Clone(p.desired.RetainedColumns)
	index := columns.Index()
	for oldName, name := range p.desired.Edits.omitApplied(p.desired.AppliedEdits).Rename {
		if column := index.Find(oldName); column != nil {
			column.Name = name
		}
	}
	return columns
}

// restoreProperties copies descriptions and rounding modes from retained to the columns that lack them.
func restoreProperties(columns, retained schema.Schema) {
	if len(retained) == 0 {
		return
	}
	index := retained.Index()
	for i := range columns {
		field := &columns[i]
		if source := index.Find(field.Name); source != nil {
			field.Description = cmp.Or(field.Description, source.Description)
			if field.Type.IsDecimal() {
				field.RoundingMode = cmp.Or(field.RoundingMode, source.RoundingMode)
			}
			field.Fields = slices.Clone(field.Fields)
			restoreProperties(field.Fields, source.Fields)
		}
	}
}
