package provider

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/routine"
)

const (
	routineTimeout    = 20 * time.Minute
	routinePrivateKey = "routines"
)

// routinePrivateState is the private state of bqschema_routines and bqschema_utils.
type routinePrivateState struct {
	PassedTests []string `json:"passed_tests,omitempty"`
	// PlannedIDs is set only in a plan to create. In a replacement Terraform also passes that
	// private state to Delete, which has no other way to distinguish a replacement from a destroy.
	PlannedIDs []routine.ID `json:"planned_ids,omitempty"`
}

// newRoutineSetSchema returns the attributes that are identical in bqschema_routines and bqschema_utils.
func newRoutineSetSchema(ctx context.Context) schema.Schema {
	describeTimeout := func(operation string) string {
		return fmt.Sprintf("The timeout for %s, such as `30s` or `1h`. Defaults to `%.0fm`.", operation, routineTimeout.Minutes())
	}
	return schema.Schema{
		Attributes: map[string]schema.Attribute{
			"project": schema.StringAttribute{
				Optional: true, Computed: true,
				MarkdownDescription: "The project of the routines, which also runs their jobs. Defaults to the provider's.",
				Validators:          []validator.String{stringvalidator.LengthAtLeast(1)},
			},
			"adopt_existing": schema.BoolAttribute{
				Optional: true, Computed: true, Default: booldefault.StaticBool(false),
				MarkdownDescription: "Take ownership of an existing routine whose name is to be deployed, and overwrite it " +
					"if it differs. Defaults to false, which makes that an error. Routines with other names are never modified.",
			},
			"id": schema.StringAttribute{
				Computed:            true,
				MarkdownDescription: "`projects/{project}/datasets/{dataset_id}`, or `projects/{project}` without `dataset_id`.",
			},
			"routines": schema.MapAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "A map from each routine's name to its quoted, qualified name as deployed, for use in SQL. " +
					"Without `dataset_id` the key is `dataset.name` as written in the file.",
			},
			"revisions": schema.MapAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "A map from the same keys to an opaque record of what was deployed. In a plan, " +
					"the routines that will be written are those whose revision is `(known after apply)`.",
			},
		},
		Blocks: map[string]schema.Block{
			"timeouts": newTimeoutsBlock(ctx, timeouts.Opts{
				Create: true, CreateDescription: describeTimeout("the first deployment, including its tests"),
				Read: true, ReadDescription: describeTimeout("a refresh"),
				Update: true, UpdateDescription: describeTimeout("a later deployment, including its tests"),
				Delete: true, DeleteDescription: describeTimeout("dropping the routines"),
			}),
		},
	}
}

func newDatasetIDValidators() []validator.String {
	return []validator.String{
		stringvalidator.RegexMatches(regexp.MustCompile(`^\w+$`), "must be a dataset id without its project: letters, digits and underscores"),
	}
}

type routineSetModel struct {
	// id is null in the state after a failed first apply.
	id, project, datasetID               types.String
	adoptExisting, runTests              types.Bool
	projectMap, datasetMap, descriptions types.Map
	sql, routines, revisions             types.Map
	timeouts                             timeouts.Value
}

// readRoutineSetModel reads the attributes that the schema of data has. A tagged struct cannot serve two schemas.
func readRoutineSetModel[T tfsdk.Plan | tfsdk.State](ctx context.Context, data T, diags *diag.Diagnostics) *routineSetModel {
	state, m := tfsdk.State(data), &routineSetModel{}
	if state.Raw.IsNull() {
		return m
	}
	for name, value := range map[string]attr.Value{
		"id": &m.id, "project": &m.project, "dataset_id": &m.datasetID, "adopt_existing": &m.adoptExisting, "run_tests": &m.runTests,
		"project_map": &m.projectMap, "dataset_map": &m.datasetMap, "descriptions": &m.descriptions,
		"sql": &m.sql, "routines": &m.routines, "revisions": &m.revisions,
	} {
		if state.Schema.GetAttributes()[name] != nil {
			diags.Append(state.GetAttribute(ctx, path.Root(name), value)...)
		}
	}
	diags.Append(state.GetAttribute(ctx, path.Root("timeouts"), &m.timeouts)...)
	return m
}

type attributeSetter interface {
	SetAttribute(ctx context.Context, path path.Path, value any) diag.Diagnostics
}

func setRootAttributes(ctx context.Context, target attributeSetter, values map[string]attr.Value, diags *diag.Diagnostics) {
	for name, value := range values {
		diags.Append(target.SetAttribute(ctx, path.Root(name), value)...)
	}
}

func (m *routineSetModel) formatID() types.String {
	if m.project.IsUnknown() || m.datasetID.IsUnknown() {
		return types.StringUnknown()
	}
	id := "projects/" + m.project.ValueString()
	if !m.datasetID.IsNull() {
		id += "/datasets/" + m.datasetID.ValueString()
	}
	return types.StringValue(id)
}

func (m *routineSetModel) buildOptions(ctx context.Context) routine.Options {
	options := routine.Options{
		Project: m.project.ValueString(), Dataset: m.datasetID.ValueString(), ProjectMap: getKnownStringMap(m.projectMap),
		DatasetMap: getKnownStringMap(m.datasetMap), Descriptions: getKnownStringMap(m.descriptions),
	}
	for _, value := range []attr.Value{m.project, m.datasetID, m.projectMap, m.datasetMap, m.descriptions} {
		options.HasUnknownValues = options.HasUnknownValues || !isFullyKnown(ctx, value)
	}
	if m.datasetID.IsUnknown() {
		options.Dataset = "unknown"
	}
	return options
}

func (m *routineSetModel) buildState() routine.State {
	return routine.State{Sources: getKnownStringMap(m.sql), Routines: getKnownStringMap(m.routines), Revisions: getKnownStringMap(m.revisions)}
}

func saveRoutineState(ctx context.Context, target *tfsdk.State, state routine.State, diags *diag.Diagnostics) {
	setRootAttributes(ctx, target, map[string]attr.Value{
		"sql": newStringMapValue(state.Sources), "routines": newStringMapValue(state.Routines), "revisions": newStringMapValue(state.Revisions),
	}, diags)
}

// addRoutineErrors adds a diagnostic for each error that err joins.
func addRoutineErrors(diags *diag.Diagnostics, summary string, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			addRoutineErrors(diags, summary, part)
		}
	} else if sourceErr, ok := errors.AsType[*routine.SourceError](err); ok {
		diags.AddAttributeError(path.Root("sql").AtMapKey(sourceErr.Label), summary, err.Error())
	} else if err != nil {
		diags.AddError(summary, err.Error())
	}
}
