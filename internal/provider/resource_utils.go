package provider

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/routine"
)

var (
	_ resource.ResourceWithModifyPlan  = (*utilsResource)(nil)
	_ resource.ResourceWithImportState = (*utilsResource)(nil)
)

type utilsResource struct {
	routineSetResource
	library routine.Library
}

func newUtilsResource() resource.Resource {
	return &utilsResource{library: routine.LoadUtilityLibrary()}
}

func (r *utilsResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_utils"
}

func (r *utilsResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	names := r.library.Names()
	resp.Schema = newRoutineSetSchema(ctx)
	resp.Schema.MarkdownDescription = "Deploys the [utility library](../guides/utility-library.md), SQL routines for URLs, " +
		"maps, time intervals and comparing queries, into one dataset. It plans, repairs and drops routines as `bqschema_routines` does."
	resp.Schema.Attributes["dataset_id"] = schema.StringAttribute{
		Required: true, Validators: newDatasetIDValidators(),
		MarkdownDescription: "The dataset for the routines. It must exist. A change moves the routines.",
	}
	resp.Schema.Attributes["run_tests"] = schema.BoolAttribute{
		Optional:            true,
		MarkdownDescription: "Run the library's tests before the routines are written, and write nothing if one fails. Defaults to false.",
	}
	resp.Schema.Attributes["include"] = schema.SetAttribute{
		Optional: true, ElementType: types.StringType,
		MarkdownDescription: "The routines to deploy; the routines that they call are included. Defaults to all: `" +
			strings.Join(names, "`, `") + "`.",
		Validators: []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueStringsAre(stringvalidator.OneOf(names...))},
	}
	resp.Schema.Attributes["sql"] = schema.MapAttribute{
		Computed: true, ElementType: types.StringType,
		MarkdownDescription: "The source of each routine by name, with its tests if `run_tests` is true. " +
			"When a provider upgrade changes one, the plan shows the difference here.",
	}
}

func (r *utilsResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var include types.Set
	var runTests types.Bool
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("run_tests"), &runTests)...)
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("include"), &include)...)
	if runTests.IsUnknown() || include.IsUnknown() || slices.ContainsFunc(include.Elements(), attr.Value.IsUnknown) {
		r.modifyPlan(ctx, types.MapUnknown(types.StringType), req, resp)
		return
	}
	names := r.library.Names()
	if !include.IsNull() {
		resp.Diagnostics.Append(include.ElementsAs(ctx, &names, false)...)
	}
	sources, err := r.library.SelectSources(names, runTests.ValueBool())
	if err != nil {
		resp.Diagnostics.AddAttributeError(path.Root("include"), "Unknown routine", err.Error())
	}
	r.modifyPlan(ctx, newStringMapValue(sources), req, resp)
}

func (r *utilsResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	r.importRoutines(ctx, func(name string) bool { return r.library[name] != "" }, req, resp)
}
