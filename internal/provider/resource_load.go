package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/load"
)

const (
	loadTimeout = time.Hour
	// loadStateKey is the key of the load.State in private state.
	loadStateKey = "loaded"
)

var (
	_ resource.ResourceWithConfigure      = (*loadResource)(nil)
	_ resource.ResourceWithValidateConfig = (*loadResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*loadResource)(nil)
)

type loadResource struct {
	data *providerData
}

// loadModel is the resource's own arguments. decodeReadingOptions decodes those that it shares with bqschema_inferred.
type loadModel struct {
	tableIdentity
	Files              types.List
	Disposition        types.String
	OnDuplicateContent types.String
	RecreatedTable     types.Object
	Timeouts           timeouts.Value
}

type recreatedTableModel struct {
	CreationTime       int64 `tfsdk:"creation_time"`
	ContainsLoadedRows bool  `tfsdk:"contains_loaded_rows"`
}

// attributeSource is a plan, a state or a configuration.
type attributeSource interface {
	GetAttribute(ctx context.Context, path path.Path, target any) diag.Diagnostics
}

func decodeLoadModel(ctx context.Context, source attributeSource, diags *diag.Diagnostics) (m loadModel) {
	diags.Append(source.GetAttribute(ctx, path.Root("project"), &m.Project)...)
	diags.Append(source.GetAttribute(ctx, path.Root("dataset_id"), &m.DatasetID)...)
	diags.Append(source.GetAttribute(ctx, path.Root("table_id"), &m.TableID)...)
	diags.Append(source.GetAttribute(ctx, path.Root("files"), &m.Files)...)
	diags.Append(source.GetAttribute(ctx, path.Root("write_disposition"), &m.Disposition)...)
	diags.Append(source.GetAttribute(ctx, path.Root("on_duplicate_content"), &m.OnDuplicateContent)...)
	diags.Append(source.GetAttribute(ctx, path.Root("recreated_table"), &m.RecreatedTable)...)
	diags.Append(source.GetAttribute(ctx, path.Root("timeouts"), &m.Timeouts)...)
	return m
}

func (m loadModel) getDisposition() bq.Disposition {
	return load.Dispositions[m.Disposition.ValueString()]
}

// priorLoad is what Terraform has stored. It is empty before the first apply.
type priorLoad struct {
	loadModel
	state load.State
}

func decodePriorLoad(ctx context.Context, state tfsdk.State, private privateState, diags *diag.Diagnostics) priorLoad {
	if state.Raw.IsNull() {
		return priorLoad{}
	}
	return priorLoad{decodeLoadModel(ctx, state, diags), readPrivate[load.State](ctx, private, loadStateKey, diags)}
}

func storeLoadState(ctx context.Context, loaded load.State, state *tfsdk.State, private privateState, diags *diag.Diagnostics) {
	writePrivate(ctx, private, loadStateKey, loaded, diags)
	diags.Append(state.SetAttribute(ctx, path.Root("file_count"), len(loaded.Files))...)
	diags.Append(state.SetAttribute(ctx, path.Root("row_count"), loaded.RowCount)...)
}

func newLoadResource() resource.Resource { return &loadResource{} }

func (r *loadResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_load"
}

func (r *loadResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.data = getProviderData(req.ProviderData)
}

func (r *loadResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	decodeReadingOptions(ctx, req.Config, &resp.Diagnostics)
}

// buildRequest finds and hashes the files of a configuration that is fully known.
func (r *loadResource) buildRequest(
	ctx context.Context, planned loadModel, config tfsdk.Config, prior priorLoad, diags *diag.Diagnostics,
) (request load.Request, err error) {
	request = load.Request{
		Table: planned.tableID(), Disposition: planned.getDisposition(), PriorDisposition: prior.getDisposition(),
		Entries: getKnownStrings(planned.Files), Options: decodeReadingOptions(ctx, config, diags),
		OnDuplicateContent: strings.ToLower(planned.OnDuplicateContent.ValueString()),
		RecreatedTable:     load.RecreatedTable(decodeObject[recreatedTableModel](ctx, planned.RecreatedTable, diags)),
	}
	var optionalEntries []string
	if prior.state.AllowsMissingFiles(request) {
		optionalEntries = getKnownStrings(prior.Files)
	}
	request.Files, err = r.data.findFiles(ctx, request.Entries, optionalEntries...)
	if err == nil {
		err = request.OmitContracts(ctx, prior.state)
	}
	if err != nil {
		return request, err
	}
	return request, load.HashFiles(ctx, request.Files)
}

// ModifyPlan lists the files in a warning. A planned value that named them would fail the apply if a file arrived in between.
func (r *loadResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	if req.Plan.Raw.IsNull() || r.data == nil {
		return
	}
	planned := decodeLoadModel(ctx, req.Plan, diags)
	planned.Project = r.data.resolveProject(decodeLoadModel(ctx, req.Config, diags).Project, diags)
	diags.Append(resp.Plan.SetAttribute(ctx, path.Root("project"), planned.Project)...)
	prior := decodePriorLoad(ctx, req.State, req.Private, diags)
	if diags.HasError() {
		return
	}
	if !req.Config.Raw.IsFullyKnown() || planned.Project.IsUnknown() || r.data.hasUnknownSettings {
		planUnknownLoad(ctx, planned, resp)
		return
	}
	request, err := r.buildRequest(ctx, planned, req.Config, prior, diags)
	if err != nil {
		diags.AddAttributeWarning(path.Root("files"), "Cannot read the files for "+request.Table.String()+" yet",
			err.Error()+"\n\nThe load fails unless the apply creates them first.")
		planUnknownLoad(ctx, planned, resp)
		return
	}
	isCovered := prior.state.Covers(request)
	if !isCovered || !resp.Plan.Raw.Equal(req.State.Raw) {
		planUnknownCounts(ctx, resp)
	}
	if !isCovered {
		r.previewLoad(ctx, planned, request, req, resp)
	}
}

func (r *loadResource) previewLoad(
	ctx context.Context, planned loadModel, request load.Request, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	diags, tableName := &resp.Diagnostics, request.Table.String()
	ctx, cancel := withTimeout(ctx, "read", planned.Timeouts.Read, tableReadTimeout, diags)
	defer cancel()
	// For a replacement, Terraform passes no state but still the private state.
	state := readPrivate[load.State](ctx, req.Private, loadStateKey, diags)
	text, err := r.data.loader.Preview(ctx, r.data.clients.BigQuery, request, state, req.State.Raw.IsNull())
	_, isCertainToFail := errors.AsType[*load.PolicyError](err)
	switch {
	case isCertainToFail:
		diags.AddError("Cannot load into "+tableName, err.Error()+"\n\nTo destroy despite this error, run terraform destroy -refresh=false.")
	case err != nil:
		diags.AddWarning("Cannot list the files to load into "+tableName, err.Error()+"\n\nThe apply tries again.")
		planUnknownLoad(ctx, planned, resp)
	case text == "":
	case request.Disposition == bq.WriteTruncateData:
		diags.AddWarning("Replacing all rows of "+tableName, text)
	default:
		diags.AddWarning("Loading into "+tableName+" from "+request.Entries[0], text)
	}
}

// planUnknownLoad plans a load whose effect only the apply can determine.
func planUnknownLoad(ctx context.Context, planned loadModel, resp *resource.ModifyPlanResponse) {
	planUnknownCounts(ctx, resp)
	if planned.getDisposition() != bq.WriteTruncateData {
		return
	}
	tableName := "its table"
	if hasValue(planned.DatasetID) && hasValue(planned.TableID) {
		tableName = planned.DatasetID.ValueString() + "." + planned.TableID.ValueString()
	}
	resp.Diagnostics.AddWarning("This load may replace all rows of "+tableName,
		"It does unless the table, the files and the reading options are those of the last apply, and some of them are not known yet.")
}

func planUnknownCounts(ctx context.Context, resp *resource.ModifyPlanResponse) {
	resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("file_count"), types.Int64Unknown())...)
	resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("row_count"), types.Int64Unknown())...)
}

func (r *loadResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	planned := decodeLoadModel(ctx, req.Plan, diags)
	runContext, cancel := withTimeout(ctx, "create", planned.Timeouts.Create, loadTimeout, diags)
	defer cancel()
	state := r.runLoad(runContext, planned, req.Config, priorLoad{}, diags)
	if !diags.HasError() {
		resp.State.Raw = req.Plan.Raw
		storeLoadState(ctx, state, &resp.State, resp.Private, diags)
	}
}

func (r *loadResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	planned := decodeLoadModel(ctx, req.Plan, diags)
	runContext, cancel := withTimeout(ctx, "update", planned.Timeouts.Update, loadTimeout, diags)
	defer cancel()
	state := r.runLoad(runContext, planned, req.Config, decodePriorLoad(ctx, req.State, req.Private, diags), diags)
	if !diags.HasError() {
		resp.State.Raw = req.Plan.Raw
		storeLoadState(ctx, state, &resp.State, resp.Private, diags)
	}
}

func (r *loadResource) runLoad(
	ctx context.Context, planned loadModel, config tfsdk.Config, prior priorLoad, diags *diag.Diagnostics,
) load.State {
	request, err := r.buildRequest(ctx, planned, config, prior, diags)
	if err != nil {
		diags.AddAttributeError(path.Root("files"), "Cannot read the files", err.Error())
	}
	if diags.HasError() {
		return prior.state
	}
	request.Options.Progress = newProgressLogger(ctx)
	outcome, err := r.data.loader.Run(ctx, r.data.clients.BigQuery, request, prior.state)
	if err != nil {
		if ctx.Err() != nil {
			err = fmt.Errorf("%w. A job that has started continues; the next apply waits for it and loads only the rest", context.Cause(ctx))
		}
		diags.AddError("Cannot load into "+request.Table.String(), err.Error())
		return prior.state
	}
	addFindingsWarning(outcome.Findings, diags)
	if len(outcome.Skipped) > 0 {
		diags.AddWarning("Skipped files for "+request.Table.String(),
			"The table has the rows of these files from another file or an earlier apply."+load.FormatSkippedFiles(outcome.Skipped))
	}
	return outcome.State
}

// Read discards the list of loaded files once their table is deleted, so that they are planned again.
func (r *loadResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	prior := decodePriorLoad(ctx, req.State, req.Private, diags)
	if diags.HasError() || r.data.hasUnknownSettings {
		return
	}
	ctx, cancel := withTimeout(ctx, "read", prior.Timeouts.Read, tableReadTimeout, diags)
	defer cancel()
	switch state, err := r.data.loader.Refresh(ctx, r.data.clients.BigQuery, prior.tableID(), prior.getDisposition(), prior.state); {
	case errors.Is(err, bq.ErrNotFound):
		resp.State.RemoveResource(ctx)
	case err != nil:
		diags.AddError("Cannot read table "+prior.tableID().String(), err.Error())
	default:
		storeLoadState(ctx, state, &resp.State, resp.Private, diags)
	}
}

// Delete leaves the rows in the table.
func (r *loadResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
