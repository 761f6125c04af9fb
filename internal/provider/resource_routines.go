package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/routine"
)

var (
	_ resource.ResourceWithValidateConfig = (*routinesResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*routinesResource)(nil)
	_ resource.ResourceWithImportState    = (*routinesResource)(nil)
)

type routinesResource struct{ routineSetResource }

func newRoutinesResource() resource.Resource {
	return &routinesResource{routineSetResource{runsTestsByDefault: true}}
}

func (r *routinesResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_routines"
}

func (r *routinesResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = newRoutineSetSchema(ctx)
	resp.Schema.MarkdownDescription = "Deploys functions and procedures from their source files. Calls between them are qualified, " +
		"the tests in the files run before anything is written, and only the routines that changed are written, callees first. " +
		"See the [routines guide](../guides/routines.md)."
	newMapAttribute := func(description string, validators ...validator.Map) schema.MapAttribute {
		return schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: description, Validators: validators}
	}
	maps.Copy(resp.Schema.Attributes, map[string]schema.Attribute{
		"sql": schema.MapAttribute{
			Required: true, ElementType: types.StringType,
			MarkdownDescription: "A map from a label, usually the file path, to the contents of a `.sql` or Dataform `.sqlx` file: " +
				"`CREATE` statements for routines, and their tests. A routine that is no longer defined is dropped.",
			Validators: []validator.Map{mapvalidator.NoNullValues()},
		},
		"dataset_id": schema.StringAttribute{
			Optional: true, Validators: newDatasetIDValidators(),
			MarkdownDescription: "The dataset for all routines, regardless of the prefixes of their names. By default each routine " +
				"is deployed to the dataset in its name. Datasets must exist. A change moves the routines.",
		},
		"project_map": newMapAttribute("A map from project ids as written in the files to project ids as deployed. "+
			"It applies to definitions, calls and table references.", mapvalidator.NoNullValues()),
		"dataset_map": newMapAttribute("The same for dataset ids. A key or value may be `project.dataset`; "+
			"such a key takes precedence over the other entries of both maps.", mapvalidator.NoNullValues()),
		"descriptions": newMapAttribute("A map from a label in `sql` to the description of the routines that it defines. " +
			"It replaces a `description` option in the file. Null and empty values are ignored."),
		"run_tests": schema.BoolAttribute{
			Optional: true,
			MarkdownDescription: "Run the tests of changed routines and of their callers against the new definitions, " +
				"and write nothing if one fails. Defaults to true.",
		},
	})
}

func (r *routinesResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	sources := getKnownStringMap(getConfiguredSQL(ctx, req.Config, &resp.Diagnostics))
	addRoutineErrors(&resp.Diagnostics, "Invalid routine", routine.Validate(sources))
}

func (r *routinesResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if !req.Plan.Raw.IsNull() {
		r.modifyPlan(ctx, getConfiguredSQL(ctx, req.Config, &resp.Diagnostics), req, resp)
	}
}

func (r *routinesResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	r.importRoutines(ctx, func(string) bool { return true }, req, resp)
}

func getConfiguredSQL(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) (sql types.Map) {
	diags.Append(config.GetAttribute(ctx, path.Root("sql"), &sql)...)
	return sql
}
