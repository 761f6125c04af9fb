package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/routine"
)

// routineSetResource is the lifecycle of bqschema_routines and bqschema_utils, which differ in the origin of their sources.
type routineSetResource struct {
	data               *providerData
	runsTestsByDefault bool
}

func (r *routineSetResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.data = getProviderData(req.ProviderData)
}

func (r *routineSetResource) newDeployer(m *routineSetModel) routine.Deployer {
	return routine.Deployer{
		Service: r.data.clients.BigQuery, Ownership: &r.data.routineOwnership, Adopt: m.adoptExisting.ValueBool(),
		RunTests: m.runTests.ValueBool() || m.runTests.IsNull() && r.runsTestsByDefault,
	}
}

func (m *routineSetModel) compileSources(ctx context.Context, diags *diag.Diagnostics) routine.Set {
	desired, err := routine.Compile(getKnownStringMap(m.sql), m.buildOptions(ctx))
	addRoutineErrors(diags, "Invalid routine", err)
	return desired
}

func (r *routineSetResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	m := readRoutineSetModel(ctx, req.Plan, diags)
	ctx, cancel := withTimeout(ctx, "create", m.timeouts.Create, routineTimeout, diags)
	defer cancel()
	desired := m.compileSources(ctx, diags)
	if diags.HasError() {
		return
	}
	state, err := r.newDeployer(m).Create(ctx, desired)
	addRoutineErrors(diags, "Cannot deploy routines", err)
	if err != nil && len(state.Revisions) == 0 {
		return
	}
	resp.State.Raw = req.Plan.Raw
	if err != nil {
		setRootAttributes(ctx, &resp.State, map[string]attr.Value{"id": types.StringNull()}, diags)
	}
	saveRoutineState(ctx, &resp.State, state, diags)
	writePrivate(ctx, resp.Private, routinePrivateKey, routinePrivateState{PassedTests: state.PassedTests}, diags)
}

func (r *routineSetResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	m, prior := readRoutineSetModel(ctx, req.Plan, diags), readRoutineSetModel(ctx, req.State, diags).buildState()
	prior.PassedTests = readPrivate[routinePrivateState](ctx, req.Private, routinePrivateKey, diags).PassedTests
	ctx, cancel := withTimeout(ctx, "update", m.timeouts.Update, routineTimeout, diags)
	defer cancel()
	desired := m.compileSources(ctx, diags)
	if diags.HasError() {
		return
	}
	state, err := r.newDeployer(m).Deploy(ctx, prior, desired)
	addRoutineErrors(diags, "Cannot deploy routines", err)
	// After an error the arguments keep their prior values, so that the next plan is not empty.
	if err == nil {
		resp.State.Raw = req.Plan.Raw
	}
	saveRoutineState(ctx, &resp.State, state, diags)
	writePrivate(ctx, resp.Private, routinePrivateKey, routinePrivateState{PassedTests: state.PassedTests}, diags)
}

func (r *routineSetResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	m := readRoutineSetModel(ctx, req.State, diags)
	ctx, cancel := withTimeout(ctx, "read", m.timeouts.Read, routineTimeout, diags)
	defer cancel()
	if diags.HasError() || r.data.hasUnknownSettings {
		return
	}
	state, err := r.newDeployer(m).Refresh(ctx, m.buildState())
	addRoutineErrors(diags, "Cannot read routines", err)
	if err == nil {
		saveRoutineState(ctx, &resp.State, state, diags)
	}
}

func (r *routineSetResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	m := readRoutineSetModel(ctx, req.State, diags)
	// Terraform replaces a resource whose first apply failed. The replacement keeps the routines of that apply.
	var retainedIDs []routine.ID
	if m.id.IsNull() {
		retainedIDs = readPrivate[routinePrivateState](ctx, req.Private, routinePrivateKey, diags).PlannedIDs
	}
	ctx, cancel := withTimeout(ctx, "delete", m.timeouts.Delete, routineTimeout, diags)
	defer cancel()
	if diags.HasError() {
		return
	}
	remaining, err := r.newDeployer(m).Destroy(ctx, m.buildState(), retainedIDs)
	if err != nil {
		addRoutineErrors(diags, "Cannot drop routines", err)
		saveRoutineState(ctx, &resp.State, remaining, diags)
	}
}

// importRoutines imports the routines of a dataset whose names include accepts.
func (r *routineSetResource) importRoutines(ctx context.Context, include func(name string) bool,
	req resource.ImportStateRequest, resp *resource.ImportStateResponse,
) {
	diags := &resp.Diagnostics
	dataset, ok := routine.ParseDataset(req.ID)
	if !ok {
		diags.AddError("Invalid import id",
			fmt.Sprintf("Expected projects/PROJECT/datasets/DATASET, PROJECT/DATASET or DATASET, got %q.", req.ID))
		return
	}
	m := &routineSetModel{project: r.data.resolveProject(nullIfEmpty(dataset.Project), diags), datasetID: types.StringValue(dataset.ID)}
	if diags.HasError() {
		return
	}
	dataset.Project = m.project.ValueString()
	imported, err := r.newDeployer(m).Import(ctx, dataset, include)
	if err != nil {
		addRoutineErrors(diags, "Cannot import routines", err)
		return
	}
	setRootAttributes(ctx, &resp.State, map[string]attr.Value{
		"id": m.formatID(), "project": m.project, "dataset_id": m.datasetID, "adopt_existing": types.BoolValue(false),
	}, diags)
	saveRoutineState(ctx, &resp.State, imported, diags)
}
