package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/evolve"
	"github.com/bqschema/terraform-provider-bqschema/internal/migrate"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// ModifyPlan plans from the refreshed state. It sends requests only for a change that depends on the table's data.
func (r *tableResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	var config, state tableModel
	exists := !req.State.Raw.IsNull()
	if exists {
		diags.Append(req.State.Get(ctx, &state)...)
	}
	if req.Plan.Raw.IsNull() {
		if exists && !diags.HasError() {
			checkDeletionProtection(&state, "This plan would destroy", diags)
		}
		return
	}
	diags.Append(req.Config.Get(ctx, &config)...)
	if diags.HasError() || r.data == nil {
		return
	}

	planned := config
	planned.Project = r.data.resolveProject(config.Project, diags)
	if exists && config.Project.IsNull() && planned.Project.IsUnknown() {
		// Apply plans again with the provider's project known, and stops if it differs.
		planned.Project = state.Project
	}
	if config.DeletionProtection.IsNull() {
		planned.DeletionProtection = types.BoolValue(true)
	}
	if exists && !diags.HasError() {
		resp.RequiresReplace = listChangedIDArguments(&state, &planned, diags)
	}
	if diags.HasError() {
		return
	}
	if exists && len(resp.RequiresReplace) == 0 {
		r.planUpdate(ctx, &config, &state, &planned, req.Private, diags)
	} else {
		r.planCreate(ctx, &config, &planned, diags)
	}
	if !diags.HasError() {
		diags.Append(resp.Plan.Set(ctx, &planned)...)
	}
}

// listChangedIDArguments returns the arguments of the table's id that change, and checks deletion_protection.
func listChangedIDArguments(state, planned *tableModel, diags *diag.Diagnostics) (changed path.Paths) {
	var changes []string
	for _, part := range []struct {
		name     string
		from, to types.String
	}{
		{"project", state.Project, planned.Project},
		{"dataset_id", state.DatasetID, planned.DatasetID},
		{"table_id", state.TableID, planned.TableID},
	} {
		if !part.from.Equal(part.to) {
			to := part.to.String()
			if part.to.IsUnknown() {
				to = "a value that is not known until apply"
			}
			changed.Append(path.Root(part.name))
			changes = append(changes, fmt.Sprintf("%s from %s to %s", part.name, part.from, to))
		}
	}
	if len(changed) > 0 {
		checkDeletionProtection(state, "Changing "+strings.Join(changes, " and ")+" would destroy", diags)
	}
	return changed
}

func (r *tableResource) planCreate(ctx context.Context, config, planned *tableModel, diags *diag.Diagnostics) {
	desired, _ := r.newDesiredTable(ctx, config, planned, migrate.Ownership{}, diags)
	setDesiredColumns(&desired, config, diags)
	plan := evolve.PlanCreate(desired)
	reportPlan(plan, desired.ID, config, diags)

	planned.ID, planned.Location = types.StringUnknown(), types.StringUnknown()
	if !planned.Project.IsUnknown() && !planned.DatasetID.IsUnknown() && !planned.TableID.IsUnknown() {
		planned.ID = types.StringValue(planned.tableID().Path())
	}
	// The dataset's defaults determine the settings that are not configured.
	if config.ExpirationTime.IsNull() {
		planned.ExpirationTime = types.Int64Unknown()
	}
	if config.Encryption.IsNull() {
		planned.Encryption = types.ObjectUnknown(config.Encryption.AttributeTypes(ctx))
	}
	planned.TimePartitioning = completePartitioning(ctx, config.TimePartitioning, types.Int64Unknown(), diags)
	r.planOutputs(ctx, planned, desired, plan)
}

func (r *tableResource) planUpdate(ctx context.Context, config, state, planned *tableModel, private privateState, diags *diag.Diagnostics) {
	for name, value := range map[string]attr.Value{
		"drop_columns": config.DropColumns, "rename_columns": config.RenameColumns,
		"rewrite_expressions": config.RewriteExpressions, "allow_rewrite": config.AllowRewrite,
	} {
		if !isFullyKnown(ctx, value) {
			diags.AddAttributeError(path.Root(name), "Unknown "+name, name+" must be known at plan, so that the plan shows what it does.")
		}
	}
	live := state.decodeRecordedTable(ctx, diags)
	ownership := readPrivate[migrate.Ownership](ctx, private, ownershipKey, diags)
	desired, _ := r.newDesiredTable(ctx, config, planned, ownership, diags)
	setHistory(ctx, &desired, state, private, diags)
	if readPrivate[bool](ctx, private, rewritePendingKey, diags) {
		desired.HasUnrecordedRewrite = false // live predates the rewrite, so only the apply can check its expressions
	}
	setDesiredColumns(&desired, config, diags)
	if diags.HasError() {
		return
	}
	plan := evolve.PlanUpdate(live, desired)
	planned.SnapshotID = state.SnapshotID
	if r.inspectPlan(ctx, desired, &plan, planned, private, diags) {
		planned.SnapshotID = types.StringUnknown()
	}
	reportPlan(plan, desired.ID, config, diags)

	planned.ID, planned.Location, planned.EffectiveSchema = state.ID, state.Location, state.EffectiveSchema
	r.planOutputs(ctx, planned, desired, plan)

	if desired.ColumnsUnknown {
		// Whether the other argument keeps its recorded value depends on the configured one.
		planned.Shape, planned.Schema = planUnknownIfRecorded(config.Shape, state.Shape), planUnknownIfRecorded(config.Schema, state.Schema)
	} else {
		planned.Shape = planAttribute(ctx, plan.ColumnsChanged, config.Shape, state.Shape)
		planned.Schema = planAttribute(ctx, plan.ColumnsChanged, config.Schema, state.Schema)
	}
	planned.Labels = planLabels(ctx, config.Labels, state.Labels, live.Labels, ownership)
	planSettings(ctx, plan, config, state, planned, diags)
}

// inspectPlan adds the findings that depend on the table's data to plan, and reports whether the apply may rewrite the table.
func (r *tableResource) inspectPlan(ctx context.Context, desired evolve.Desired, plan *evolve.Plan, planned *tableModel,
	private privateState, diags *diag.Diagnostics,
) bool {
	ctx, cancel := withTimeout(ctx, "read", planned.Timeouts.Read, tableReadTimeout, diags)
	defer cancel()
	var client migrate.Client
	if !r.data.hasUnknownSettings && !planned.SnapshotDatasetID.IsUnknown() {
		client = r.data.clients.BigQuery
	}
	options := planned.decodeMigrationOptions(ctx, private, diags)
	if err := migrate.Inspect(ctx, client, desired, plan, options); err != nil {
		reportMigrationError("plan the change of", err, desired.ID, planned, diags)
	}
	_, isRewrite := plan.FindRewrite()
	mayRewrite := desired.AllowRewrite && (desired.ColumnsUnknown || desired.PartitioningUnknown)
	if mayRewrite && !isRewrite {
		diags.AddWarning(formatSummary("The table may be rewritten", desired.ID),
			"Its columns or partitioning are not known until apply, and allow_rewrite is set. Pause all writers until the apply has finished.")
	}
	if options.IsRewritePending {
		diags.AddWarning(formatSummary("A rewrite is unfinished", desired.ID),
			"Apply finishes it if the table has already been replaced, and otherwise undoes it first. "+
				"Until then, state and this plan show the table as it was before the rewrite.")
	}
	return isRewrite || mayRewrite || options.IsRewritePending
}

func planSettings(ctx context.Context, plan evolve.Plan, config, state, planned *tableModel, diags *diag.Diagnostics) {
	changes := plan.ChangesSetting
	planned.Description = planAttribute(ctx, changes(table.Description), config.Description, state.Description)
	planned.FriendlyName = planAttribute(ctx, changes(table.FriendlyName), config.FriendlyName, state.FriendlyName)
	planned.ResourceTags = planAttribute(ctx, changes(table.ResourceTags), config.ResourceTags, state.ResourceTags)
	planned.RangePartitioning = planAttribute(ctx, changes(table.PartitionByRange), config.RangePartitioning, state.RangePartitioning)
	planned.RequirePartitionFilter = planAttribute(ctx, changes(table.RequirePartitionFilter),
		config.RequirePartitionFilter, state.RequirePartitionFilter)
	planned.Clustering = planAttribute(ctx, changes(table.Clustering), config.Clustering, state.Clustering)
	planned.ExpirationTime = planAttribute(ctx, changes(table.ExpirationTime), config.ExpirationTime, state.ExpirationTime)
	planned.Encryption = planAttribute(ctx, changes(table.KMSKey), config.Encryption, state.Encryption)
	planned.Constraints = planAttribute(ctx, changes(table.TableConstraints), config.Constraints, state.Constraints)

	expiration := types.Int64Value(plan.Target.PartitionExpirationMs)
	if !isFullyKnown(ctx, config.TimePartitioning) {
		expiration = types.Int64Unknown()
	}
	planned.TimePartitioning = planAttribute(ctx, changes(table.PartitionByTime) || changes(table.PartitionExpiration),
		completePartitioning(ctx, config.TimePartitioning, expiration, diags), state.TimePartitioning)
}

// planAttribute keeps the prior value where the table does not change, so that an equivalent
// value, or other samples, give an empty plan. Terraform allows that unless the prior value is null.
func planAttribute[V attr.Value](ctx context.Context, changes bool, config, prior V) V {
	if changes || prior.IsNull() || !isFullyKnown(ctx, config) {
		return config
	}
	return prior
}

// planLabels keeps imported labels whatever the configured values are: those may be unknown at plan, and
// the plan that Terraform repeats during apply must have the same keys. effective_labels shows the change.
func planLabels(ctx context.Context, config, prior types.Map, live map[string]string, ownership migrate.Ownership) types.Map {
	if hasValue(config) && ownership.KeepsImportedLabels(slices.Collect(maps.Keys(config.Elements())), getKnownStringMap(prior)) {
		return prior
	}
	return planAttribute(ctx, ownership.ChangesOwnLabels(getKnownStringMap(config), live), config, prior)
}

func planUnknownIfRecorded(config, prior types.String) types.String {
	if config.IsNull() && !prior.IsNull() {
		return types.StringUnknown()
	}
	return config
}

// completePartitioning sets the attributes of time_partitioning that are not configured.
func completePartitioning(ctx context.Context, config types.Object, expiration types.Int64, diags *diag.Diagnostics) types.Object {
	if config.IsNull() || config.IsUnknown() {
		return config
	}
	time := decodeObject[timePartitioningModel](ctx, config, diags)
	time.Type = time.getUnit()
	if time.ExpirationMs.IsNull() {
		time.ExpirationMs = expiration
	}
	return encodeObject(ctx, config, true, time, diags)
}

func (r *tableResource) planOutputs(ctx context.Context, planned *tableModel, desired evolve.Desired, plan evolve.Plan) {
	if desired.ColumnsUnknown {
		planned.EffectiveSchema = types.StringUnknown()
	} else if plan.ColumnsChanged {
		planned.EffectiveSchema = newSchemaValue(plan.Target.Columns.JSON(), plan.Target.Columns)
	}
	planned.EffectiveLabels = newStringMapValue(plan.Target.Labels)
	if !isFullyKnown(ctx, planned.Labels) || !isFullyKnown(ctx, r.data.defaultLabels) {
		planned.EffectiveLabels = types.MapUnknown(types.StringType)
	}
}
