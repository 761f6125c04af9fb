package provider

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/migrate"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

func (r *tableResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	diags := &resp.Diagnostics
	var id table.ID
	var err error
	if req.ID == "" && req.Identity != nil {
		var identity tableIdentity
		diags.Append(req.Identity.Get(ctx, &identity)...)
		id = identity.tableID()
		err = errors.Join(table.CheckDatasetID(id.Dataset), table.CheckTableID(id.Table))
	} else {
		id, err = table.ParseID(req.ID)
	}
	if id.Project == "" {
		id.Project = r.data.project.ValueString()
	}
	if err == nil && id.Project == "" {
		err = errors.New("the provider has no known project: name the table's, as in PROJECT/DATASET/TABLE")
	}
	if err != nil {
		diags.AddError("Cannot import the table", err.Error())
		return
	}
	initializeImportedState(ctx, id, true, &resp.State, resp.Identity, diags)
}

func (r *tableResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: moveGoogleTable}}
}

func moveGoogleTable(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	// The provider's address does not identify it: OpenTofu sends its local name, which the user chooses.
	if req.SourceTypeName != "google_bigquery_table" {
		return
	}
	source := struct {
		Project            string `json:"project"`
		DatasetID          string `json:"dataset_id"`
		TableID            string `json:"table_id"`
		Type               string `json:"type"`
		DeletionProtection *bool  `json:"deletion_protection"`
		// Labels are those of the configuration, without the ones that hashicorp/google adds.
		Labels map[string]string `json:"labels"`
	}{}
	err := json.Unmarshal(req.SourceRawState.JSON, &source)
	id := table.ID{Project: source.Project, Dataset: source.DatasetID, Table: source.TableID}
	if err == nil {
		err = table.CheckType(id, source.Type)
	}
	if err != nil {
		resp.Diagnostics.AddError("Cannot move the table", err.Error())
		return
	}
	isProtected := source.DeletionProtection == nil || *source.DeletionProtection
	initializeImportedState(ctx, id, isProtected, &resp.TargetState, resp.TargetIdentity, &resp.Diagnostics)
	resp.Diagnostics.Append(resp.TargetState.SetAttribute(ctx, path.Root("labels"), newStringMapValue(source.Labels))...)
	// Unlike an imported table, a moved one cannot have drop_columns entries that were applied before.
	writePrivate(ctx, resp.TargetPrivate, ownershipKey, migrate.Ownership{}, &resp.Diagnostics)
}

// initializeImportedState records the attributes from which Read derives all others.
func initializeImportedState(ctx context.Context, id table.ID, isProtected bool, state *tfsdk.State, identity *tfsdk.ResourceIdentity,
	diags *diag.Diagnostics,
) {
	name := newTableIdentity(id)
	diags.Append(state.SetAttribute(ctx, path.Root("project"), name.Project)...)
	diags.Append(state.SetAttribute(ctx, path.Root("dataset_id"), name.DatasetID)...)
	diags.Append(state.SetAttribute(ctx, path.Root("table_id"), name.TableID)...)
	diags.Append(state.SetAttribute(ctx, path.Root("deletion_protection"), types.BoolValue(isProtected))...)
	diags.Append(identity.Set(ctx, name)...)
}
