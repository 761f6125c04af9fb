package provider

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/evolve"
	"github.com/bqschema/terraform-provider-bqschema/internal/migrate"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

const (
	tableWriteTimeout   = 20 * time.Minute
	tableRewriteTimeout = 12 * time.Hour
	tableReadTimeout    = 5 * time.Minute
)

var (
	_ resource.ResourceWithConfigure   = (*tableResource)(nil)
	_ resource.ResourceWithModifyPlan  = (*tableResource)(nil)
	_ resource.ResourceWithIdentity    = (*tableResource)(nil)
	_ resource.ResourceWithImportState = (*tableResource)(nil)
	_ resource.ResourceWithMoveState   = (*tableResource)(nil)
)

type tableResource struct {
	data *providerData
}

func newTableResource() resource.Resource { return &tableResource{} }

func (r *tableResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = tableTypeName
}

func (r *tableResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.data = getProviderData(req.ProviderData)
}

func (r *tableResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	var config, planned tableModel
	diags.Append(req.Config.Get(ctx, &config)...)
	diags.Append(req.Plan.Get(ctx, &planned)...)
	if diags.HasError() {
		return
	}
	ctx, cancel := withTimeout(ctx, "create", planned.Timeouts.Create, tableWriteTimeout, diags)
	defer cancel()

	desired, ownership := r.newDesiredTable(ctx, &config, &planned, migrate.Ownership{}, diags)
	setDesiredColumns(&desired, &planned, diags)
	if diags.HasError() {
		return
	}
	live, err := migrate.Create(ctx, r.data.clients.BigQuery, desired)
	id := desired.ID
	switch {
	case live == nil && errors.Is(err, bq.ErrConflict):
		diags.AddError(formatSummary("The table exists already", id), fmt.Sprintf("%s was not changed. To manage it, import it, with the "+
			"address of this resource after \"to\":\n\n  import {\n    to = bqschema_table.NAME\n    id = %q\n  }", id, id.Path()))
		return
	case live == nil:
		reportMigrationError("create", err, id, &config, diags)
		return
	case err != nil:
		// An error would taint the table, whereas the next plan finds the remaining change.
		diags.AddWarning(formatSummary("The new table has its dataset's default expiration", id), err.Error()+"\n\nApply again to remove it.")
	}

	planned.Location = types.StringValue(live.Location)
	live.TimePartitioning = desired.TimePartitioning // in the letter case of the plan
	for setting, value := range planned.listSettingValues(ctx, diags) {
		if value.IsUnknown() {
			planned.setSetting(ctx, setting, live.Settings, diags)
		}
	}
	diags.Append(resp.State.Set(ctx, &planned)...)
	diags.Append(resp.Identity.Set(ctx, planned.tableIdentity)...)
	writePrivate(ctx, resp.Private, ownershipKey, ownership, diags)
	writePrivate(ctx, resp.Private, creationTimeKey, live.CreationTime, diags)
}

func (r *tableResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	var state tableModel
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() {
		return
	}
	diags.Append(resp.Identity.Set(ctx, state.tableIdentity)...)
	isImporting := state.EffectiveSchema.IsNull()
	if r.data.hasUnknownSettings && !isImporting {
		return
	}
	ctx, cancel := withTimeout(ctx, "read", state.Timeouts.Read, tableReadTimeout, diags)
	defer cancel()

	id := state.tableID()
	recordedTable := migrate.Recorded{
		Schema: strings.TrimSpace(state.EffectiveSchema.ValueString()), Snapshot: state.SnapshotID.ValueString(),
		CreationTime: readPrivate[int64](ctx, req.Private, creationTimeKey, diags),
	}
	status, err := migrate.Refresh(ctx, r.data.clients.BigQuery, id, recordedTable, state.decodeMigrationOptions(ctx, req.Private, diags))
	switch {
	case errors.Is(err, bq.ErrNotFound):
		resp.State.RemoveResource(ctx)
		return
	case err != nil:
		diags.AddError("Cannot read table "+id.String(), err.Error())
		return
	case status.Live == nil && isImporting:
		diags.AddError("Cannot read table "+id.String(), "An interrupted rewrite has renamed the table. "+
			"Apply once without the import: that renames the table back, and then fails because it exists.")
		return
	}
	reportPlan(evolve.Plan{Warnings: status.Warnings}, id, &state, diags)
	setRewritePending(ctx, resp.Private, status.IsRewritePending, diags)
	if status.HasUnrecordedRewrite {
		writePrivate(ctx, resp.Private, unrecordedRewriteKey, true, diags)
	}
	if status.IsRewritePending && !isImporting {
		return
	}

	if len(status.RetainedColumns) > 0 {
		writePrivate(ctx, resp.Private, retainedColumnsKey, status.RetainedColumns, diags)
	}
	live := status.Live
	writePrivate(ctx, resp.Private, creationTimeKey, live.CreationTime, diags)
	recorded, drifted := state, evolve.ListDriftedSettings(live.Settings, state.decodeSettings(ctx, diags))
	if isImporting {
		// No attribute stays null, because a plan can keep only a non-null prior value in place of an equivalent configured one.
		drifted = table.AllSettings
		state.Shape, state.Schema = types.StringValue(live.Columns.Shape()), types.StringValue(live.Columns.JSON())
	}
	if slices.Contains(drifted, table.Labels) && !state.Labels.IsNull() {
		labels := getKnownStringMap(state.Labels)
		readPrivate[migrate.Ownership](ctx, req.Private, ownershipKey, diags).RemoveImportedLabels(labels)
		state.Labels = newStringMapValue(labels)
	}
	for _, setting := range drifted {
		state.setSetting(ctx, setting, live.Settings, diags)
	}
	state.EffectiveSchema = newSchemaValue(status.Schema, live.Columns)
	if !state.Schema.IsNull() {
		state.Schema = newSchemaValue(state.Schema.ValueString(), live.Columns)
	}
	state.ID, state.Location = types.StringValue(id.Path()), types.StringValue(live.Location)
	state.EffectiveLabels = newStringMapValue(live.Labels)
	state.SnapshotID = nullIfEmpty(status.Snapshot)
	// Encoding is most of the cost of a refresh, and resp contains the recorded state already.
	if !reflect.DeepEqual(state, recorded) {
		diags.Append(resp.State.Set(ctx, &state)...)
	}
}

// Update merges with the current table, and records the planned values.
// External changes since the plan appear at the next refresh.
func (r *tableResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	var config, planned, state tableModel
	diags.Append(req.Config.Get(ctx, &config)...)
	diags.Append(req.Plan.Get(ctx, &planned)...)
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() {
		return
	}
	// An unknown snapshot_id is how the plan announced a rewrite.
	mayRewrite, timeout := planned.SnapshotID.IsUnknown(), tableWriteTimeout
	if mayRewrite {
		timeout = tableRewriteTimeout
	}
	ctx, cancel := withTimeout(ctx, "update", planned.Timeouts.Update, timeout, diags)
	defer cancel()

	// Under ignore_changes the plan keeps labels and tags that the configuration no longer has.
	plannedLabels := getKnownStringMap(planned.EffectiveLabels)
	prior := readPrivate[migrate.Ownership](ctx, req.Private, ownershipKey, diags)
	prior = prior.Release(plannedLabels, getKnownStringMap(planned.ResourceTags))
	// planned.Labels can still have the imported values: see planLabels.
	planned.Labels = selectRecordedKeys(emptyMapIfNull(planned.Labels), plannedLabels)
	desired, ownership := r.newDesiredTable(ctx, &config, &planned, prior, diags)
	setHistory(ctx, &desired, &state, req.Private, diags)
	desired.AllowRewrite = desired.AllowRewrite && mayRewrite
	// Columns change only if the plan showed a change.
	if !planned.EffectiveSchema.Equal(state.EffectiveSchema) {
		setDesiredColumns(&desired, &planned, diags)
	}
	options := planned.decodeMigrationOptions(ctx, req.Private, diags)
	if diags.HasError() {
		return
	}

	progress, err := migrate.Update(ctx, r.data.clients.BigQuery, desired, options)
	setRewritePending(ctx, resp.Private, err != nil && mayRewrite, diags)
	if err == nil || progress.SettingsApplied {
		writePrivate(ctx, resp.Private, ownershipKey, ownership, diags)
	}
	if progress.Rewrite != nil {
		state.SnapshotID = types.StringValue(progress.Rewrite.Snapshot.String())
		defer reportPlan(evolve.Plan{Errors: progress.Rewrite.Errors}, desired.ID, &config, diags)
	}
	if err != nil {
		reportMigrationError("update", fmt.Errorf("%w\n\nThe next apply continues with the remaining steps", err), desired.ID, &config, diags)
		if progress.Rewrite != nil {
			writePrivate(ctx, resp.Private, unrecordedRewriteKey, true, diags)
		}
		if progress.ColumnsRenamed {
			state.RenameColumns = planned.RenameColumns
		}
		diags.Append(resp.State.Set(ctx, &state)...)
		return
	}
	if hasEdits := !reflect.DeepEqual(desired.Edits, desired.AppliedEdits); hasEdits && !config.hasColumns(diags) {
		writePrivate(ctx, resp.Private, appliedEditsKey, desired.AppliedEdits, diags)
	} else {
		diags.Append(resp.Private.SetKey(ctx, appliedEditsKey, nil)...)
	}
	diags.Append(resp.Private.SetKey(ctx, retainedColumnsKey, nil)...)
	diags.Append(resp.Private.SetKey(ctx, unrecordedRewriteKey, nil)...)
	resp.State.Raw = req.Plan.Raw
	if mayRewrite {
		diags.Append(resp.State.SetAttribute(ctx, path.Root("snapshot_id"), state.SnapshotID)...)
	}
	diags.Append(resp.Identity.Set(ctx, planned.tableIdentity)...)
}

func (r *tableResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	var state tableModel
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() {
		return
	}
	// A plan made with -replace, or for a tainted table, has not been checked yet.
	checkDeletionProtection(&state, "This apply would destroy", diags)
	if diags.HasError() {
		return
	}
	ctx, cancel := withTimeout(ctx, "delete", state.Timeouts.Delete, tableWriteTimeout, diags)
	defer cancel()
	options := state.decodeMigrationOptions(ctx, req.Private, diags)
	if err := migrate.Delete(ctx, r.data.clients.BigQuery, state.tableID(), options); err != nil {
		diags.AddError("Cannot delete table "+state.tableID().String(), err.Error())
	}
}
