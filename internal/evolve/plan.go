// Package evolve plans how a live table becomes the desired one without losing data: what changes,
// what is rejected, and which steps run in which order. It does no I/O.
package evolve

import (
	"fmt"
	"maps"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// Desired is what a configuration requires of a table.
type Desired struct {
	ID table.ID
	// Definition has the columns of a shape or of a declared schema. Only its Managed
	// settings apply, and a managed setting with the zero value is cleared.
	table.Definition
	Managed Managed
	// KeepColumns leaves the live columns unchanged, and defers the Edits.
	KeepColumns bool
	// ColumnsUnknown, which implies KeepColumns, skips the checks that need the desired columns.
	ColumnsUnknown bool
	// PartitioningUnknown skips the checks that need the desired partitioning.
	PartitioningUnknown bool
	// Edits are the configured entries, and AppliedEdits those that an earlier apply carried out.
	Edits, AppliedEdits Edits
	// AppliedEditsUnknown is set after an import, which cannot determine whether an entry of Edits was applied before.
	AppliedEditsUnknown bool
	// HasUnrecordedRewrite is set if the table was rewritten by an apply whose expressions AppliedEdits may lack.
	HasUnrecordedRewrite bool
	// PriorShape is the shape of the last apply, if there is one.
	PriorShape schema.Schema
	// RetainedColumns supplies the descriptions and rounding modes that an AlterType step removed.
	RetainedColumns schema.Schema
	// DeletionProtection rejects changes that make BigQuery delete rows.
	DeletionProtection bool
	// AllowRewrite permits a Rewrite for changes that BigQuery cannot make in place.
	AllowRewrite bool
}

// Plan is the difference between a live table and the desired one. Its Steps may run only if it has no Errors.
type Plan struct {
	// Target is the table after all Steps.
	Target          table.Definition
	ColumnsChanged  bool
	ChangedSettings []table.Setting
	Steps           []Step
	// AdditiveColumns is the field list of a patch that only adds the new columns, or nil if there are none.
	// It does not depend on the AlterType and Rename steps, so it can run when they fail.
	AdditiveColumns schema.Schema

	Errors, Warnings []Finding
}

// Finding is an error or a warning of a Plan.
type Finding struct {
	// Argument is a table.Setting, or one of the arguments below.
	Argument        table.Setting
	Summary, Detail string
}

// The arguments that findings name, other than settings.
const (
	ColumnsArgument     table.Setting = "columns"
	ExpressionsArgument table.Setting = "rewrite_expressions"
	RewriteArgument     table.Setting = "allow_rewrite"
	DropArgument        table.Setting = "drop_columns"
	RenameArgument      table.Setting = "rename_columns"
)

// PlanCreate plans a new table. The plan has no steps: Target is the table to insert.
func PlanCreate(desired Desired) Plan {
	desired.AppliedEdits = desired.Edits // a new table has no column that they could apply to
	p := planner{desired: desired}
	p.Target.Settings, p.ChangedSettings = desired.Managed.mergeSettings(table.Settings{}, desired.Settings)
	if !desired.KeepColumns && p.checkDesiredColumns() {
		p.Target.Columns, p.ColumnsChanged = removeEmptyPolicyTags(schema.Extend(nil, desired.Columns)), true
		p.checkDefaultTypes(nil)
		p.checkSettingColumns()
	}
	if desired.KeepColumns && !desired.ColumnsUnknown {
		p.addError(ColumnsArgument, "A new table needs columns",
			"Set shape or schema. A shape has no columns if bqschema_inferred matched no file, as allow_no_files permits: "+
				"a new table needs at least one sample file.")
	}
	p.checkLimits()
	return p.Plan
}

// PlanUpdate plans the changes to a live table.
func PlanUpdate(live table.Definition, desired Desired) Plan {
	p := planner{live: live, desired: desired}
	p.Target.Columns = live.Columns
	p.Target.Settings, p.ChangedSettings = desired.Managed.mergeSettings(live.Settings, desired.Settings)
	p.checkPartitioningChange()
	var change columnChange
	areColumnsValid := !desired.KeepColumns && p.checkDesiredColumns()
	if areColumnsValid {
		change = p.compareColumns()
	}
	p.planInPlace(change)
	switch {
	case len(p.rewriteCauses) == 0:
		p.warnOfEdits(change.edits)
	case desired.AllowRewrite:
		p.planRewrite(change)
	default:
		p.rejectRewrite()
	}
	if areColumnsValid || desired.KeepColumns && !desired.ColumnsUnknown {
		p.checkSettingColumns()
	}
	p.checkLimits()
	p.checkSettingChanges()
	return p.Plan
}

// FindRewrite returns the plan's Rewrite step, if it has one.
func (p Plan) FindRewrite() (step Rewrite, found bool) {
	if len(p.Steps) > 0 {
		step, found = p.Steps[0].(Rewrite)
	}
	return step, found
}

// MatchesCreatedTable reports whether live can be the result of this plan from PlanCreate,
// apart from the defaults that it inherits from its dataset.
func (p Plan) MatchesCreatedTable(live table.Definition) bool {
	_, differing := Managed{Settings: p.ChangedSettings}.mergeSettings(live.Settings, p.Target.Settings)
	return len(differing) == 0 && maps.Equal(live.Columns.Columns(), p.Target.Columns.Columns())
}

// ChangesSetting reports whether the plan changes setting.
func (p Plan) ChangesSetting(setting table.Setting) bool {
	return slices.Contains(p.ChangedSettings, setting)
}

type planner struct {
	Plan
	live    table.Definition
	desired Desired
	// rewriteCauses has an error for each change that BigQuery cannot make in place.
	rewriteCauses []Finding
}

func (p *planner) addError(argument table.Setting, summary, format string, args ...any) {
	p.Errors = append(p.Errors, Finding{argument, summary, fmt.Sprintf(format, args...)})
}

func (p *planner) addWarning(argument table.Setting, summary, format string, args ...any) {
	p.Warnings = append(p.Warnings, Finding{argument, summary, fmt.Sprintf(format, args...)})
}
