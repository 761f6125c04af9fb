package provider

import (
	"context"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/routine"
)

// modifyPlan plans the deployment of sql, without a request. A change of project or dataset is an update,
// because Terraform does not allow a planned replacement to become a no-op when an unknown value turns out unchanged.
func (r *routineSetResource) modifyPlan(ctx context.Context, sql types.Map, req resource.ModifyPlanRequest,
	resp *resource.ModifyPlanResponse,
) {
	diags, isCreate := &resp.Diagnostics, req.State.Raw.IsNull()
	planned, prior := readRoutineSetModel(ctx, req.Plan, diags), readRoutineSetModel(ctx, req.State, diags)
	diags.Append(req.Config.GetAttribute(ctx, path.Root("project"), &planned.project)...)
	if planned.project.IsNull() && !isCreate && !hasValue(r.data.project) {
		planned.project = prior.project
	}
	planned.project = r.data.resolveProject(planned.project, diags)
	if diags.HasError() {
		return
	}
	unknown := types.MapUnknown(types.StringType)
	outputs := map[string]attr.Value{
		"id": planned.formatID(), "project": planned.project, "sql": sql, "routines": unknown, "revisions": unknown,
	}
	defer setRootAttributes(ctx, &resp.Plan, outputs, diags)
	if !isFullyKnown(ctx, sql) {
		return
	}
	sources, options, priorState := getKnownStringMap(sql), planned.buildOptions(ctx), prior.buildState()
	if !isCreate && maps.EqualFunc(priorState.Sources, sources, isEqualExceptLineEndings) {
		outputs["sql"] = prior.sql
	}
	desired, err := routine.Compile(sources, options)
	addRoutineErrors(diags, "Invalid routine", err)
	if err != nil || options.HasUnknownValues {
		return
	}
	plan, err := routine.NewPlan(priorState, desired)
	addRoutineErrors(diags, "Invalid routine", err)
	addRoutineWarnings(diags, plan)
	revisions := map[string]attr.Value{}
	for key, revision := range plan.Revisions {
		revisions[key] = types.StringValue(revision)
		if revision == "" {
			revisions[key] = types.StringUnknown()
		}
	}
	outputs["routines"], outputs["revisions"] = newStringMapValue(plan.Routines), types.MapValueMust(types.StringType, revisions)
	if isCreate {
		writePrivate(ctx, resp.Private, routinePrivateKey, routinePrivateState{PlannedIDs: desired.IDs()}, diags)
	}
}

// addRoutineWarnings names a routine in each summary, because Terraform folds warnings whose summaries are equal.
func addRoutineWarnings(diags *diag.Diagnostics, plan routine.Plan) {
	if len(plan.Released) > 0 {
		diags.AddWarning(fmt.Sprintf("Imported routines such as %s leave the state", plan.Released[0]),
			fmt.Sprintf("The configuration does not define %s. They are neither modified nor dropped.", plan.Released))
	}
}

// isEqualExceptLineEndings keeps the plan empty on a checkout with other line endings.
func isEqualExceptLineEndings(a, b string) bool {
	return a == b || routine.Normalize(a) == routine.Normalize(b)
}
