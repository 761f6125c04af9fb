package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/bqschema/terraform-provider-bqschema/internal/evolve"
	"github.com/bqschema/terraform-provider-bqschema/internal/migrate"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// The keys of a table's private state.
const (
	// ownershipKey has the migrate.Ownership of the last apply.
	ownershipKey = "managed"
	// rewritePendingKey is true while a rewrite may be unfinished.
	rewritePendingKey = "rewrite_pending"
	// unrecordedRewriteKey is true from a rewrite whose apply did not succeed, or precedes an import, until an apply succeeds.
	unrecordedRewriteKey = "unrecorded_rewrite"
	// retainedColumnsKey has the columns whose descriptions the next apply restores.
	retainedColumnsKey = "retained_columns"
	// appliedEditsKey has the applied evolve.Edits while state lists others that had to wait for columns.
	appliedEditsKey = "applied_edits"
	// creationTimeKey has the table's creation time as of the last refresh.
	creationTimeKey = "creation_time"
)

// newDesiredTable returns the desired table without columns, and the ownership to store after the apply.
// config determines which settings are managed, and planned their values, which differ under ignore_changes.
// Unknown settings stay unchanged until Terraform repeats the plan during apply.
func (r *tableResource) newDesiredTable(ctx context.Context, config, planned *tableModel, prior migrate.Ownership, diags *diag.Diagnostics,
) (evolve.Desired, migrate.Ownership) {
	var configured, unknown []table.Setting
	values := config.listSettingValues(ctx, diags)
	for _, setting := range table.AllSettings {
		if value := values[setting]; !isFullyKnown(ctx, value) {
			unknown = append(unknown, setting)
		} else if !value.IsNull() {
			configured = append(configured, setting)
		}
	}
	desired := evolve.Desired{ID: planned.tableID(), Edits: planned.decodeEdits(), KeepColumns: true,
		AllowRewrite: planned.AllowRewrite.ValueBool()}
	desired.Settings = planned.decodeSettings(ctx, diags)
	desired.Labels = getKnownStringMap(selectRecordedKeys(emptyMapIfNull(config.Labels), desired.Labels))
	desired.ResourceTags = getKnownStringMap(selectRecordedKeys(emptyMapIfNull(config.ResourceTags), desired.ResourceTags))
	ownership := migrate.Claim(&desired, configured, getKnownStringMap(r.data.defaultLabels), prior)

	if slices.Contains(unknown, table.PartitionByTime) || slices.Contains(unknown, table.PartitionByRange) {
		unknown = append(unknown, table.PartitionExpiration)
		desired.PartitioningUnknown = true
	}
	desired.Managed.Settings = slices.DeleteFunc(desired.Managed.Settings, func(s table.Setting) bool { return slices.Contains(unknown, s) })
	return desired, ownership
}

// setDesiredColumns adds the columns of model to desired, if it has any and they are known.
func setDesiredColumns(desired *evolve.Desired, model *tableModel, diags *diag.Diagnostics) {
	name, value, parse := model.getColumnsArgument()
	desired.ColumnsUnknown = value.IsUnknown()
	if !hasValue(value) {
		return
	}
	columns, err := parse(value.ValueString())
	if err != nil {
		diags.AddAttributeError(path.Root(name), "Invalid "+name, err.Error())
		return
	}
	desired.Columns, desired.KeepColumns = columns, name == "shape" && len(columns) == 0
}

// hasColumns reports whether the model has a schema, or a shape with at least one column.
func (m *tableModel) hasColumns(diags *diag.Diagnostics) bool {
	desired := evolve.Desired{KeepColumns: true}
	setDesiredColumns(&desired, m, diags)
	return !desired.KeepColumns
}

// setHistory adds what state records about earlier applies to desired.
func setHistory(ctx context.Context, desired *evolve.Desired, state *tableModel, private privateState, diags *diag.Diagnostics) {
	desired.AppliedEdits, desired.DeletionProtection = state.decodeEdits(), state.isProtected()
	if applied := readPrivate[*evolve.Edits](ctx, private, appliedEditsKey, diags); applied != nil {
		desired.AppliedEdits = *applied
	}
	desired.RetainedColumns = readPrivate[schema.Schema](ctx, private, retainedColumnsKey, diags)
	desired.AppliedEditsUnknown = readPrivate[*migrate.Ownership](ctx, private, ownershipKey, diags) == nil
	desired.HasUnrecordedRewrite = readPrivate[bool](ctx, private, unrecordedRewriteKey, diags)
	// Parsing the shape is expensive, and only renamed columns and time zones make it relevant.
	if shape := state.Shape.ValueString(); strings.Contains(shape, `"sources":`) || strings.Contains(shape, `"time_zone":`) {
		desired.PriorShape, _ = schema.ParseShape(shape)
	}
}

func (m *tableModel) decodeMigrationOptions(ctx context.Context, private privateState, diags *diag.Diagnostics) migrate.Options {
	days := cmp.Or(m.SnapshotRetentionDays.ValueInt64(), defaultSnapshotRetentionDays)
	return migrate.Options{
		SnapshotDataset: m.SnapshotDatasetID.ValueString(), SnapshotRetention: time.Duration(days) * 24 * time.Hour,
		IsRewritePending: readPrivate[bool](ctx, private, rewritePendingKey, diags),
	}
}

// setRewritePending removes the key rather than storing false, so that a refresh does not change the state of other tables.
func setRewritePending(ctx context.Context, private privateState, isPending bool, diags *diag.Diagnostics) {
	if isPending {
		writePrivate(ctx, private, rewritePendingKey, true, diags)
	} else {
		diags.Append(private.SetKey(ctx, rewritePendingKey, nil)...)
	}
}

// decodeRecordedTable returns the table as of the last refresh.
func (m *tableModel) decodeRecordedTable(ctx context.Context, diags *diag.Diagnostics) table.Definition {
	if m.EffectiveSchema.IsNull() {
		diags.AddError("The table has not been read yet", fmt.Sprintf("%s was moved here, and has to be refreshed once. "+
			"Plan without -refresh=false, and with the provider's settings known.", m.tableID()))
		return table.Definition{}
	}
	columns, err := schema.Parse(m.EffectiveSchema.ValueString())
	if err != nil {
		diags.AddAttributeError(path.Root("effective_schema"), "Cannot read state", err.Error())
	}
	recorded := table.Definition{Columns: columns, Settings: m.decodeSettings(ctx, diags)}
	recorded.Labels = getKnownStringMap(m.EffectiveLabels)
	return recorded
}
