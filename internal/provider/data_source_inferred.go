package provider

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/bqschema/terraform-provider-bqschema/internal/app"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/load"
)

var (
	_ datasource.DataSourceWithConfigure      = (*inferredDataSource)(nil)
	_ datasource.DataSourceWithValidateConfig = (*inferredDataSource)(nil)
)

type inferredDataSource struct {
	data *providerData
}

func newInferredDataSource() datasource.DataSource { return new(inferredDataSource) }

func (*inferredDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = inferredTypeName
}

func (*inferredDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = newInferredSchema()
}

func (d *inferredDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.data = getProviderData(req.ProviderData)
}

func (*inferredDataSource) ValidateConfig(
	ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse,
) {
	// Unknown values count as unset. Read checks again.
	config := req.Config
	config.Raw = nullUnknownAttributes(config.Raw)
	var model inferredModel
	resp.Diagnostics.Append(config.Get(ctx, &model)...)
	if !resp.Diagnostics.HasError() {
		options := model.buildOptions(&resp.Diagnostics)
		if model.SourceTable != nil {
			model.SourceTable.validateArguments(options, &resp.Diagnostics)
		}
	}
}

// nullUnknownAttributes makes null each attribute of an object that is not fully known.
func nullUnknownAttributes(object tftypes.Value) tftypes.Value {
	known, _ := tftypes.Transform(object, func(at *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
		if len(at.Steps()) == 1 && !value.IsFullyKnown() {
			return tftypes.NewValue(value.Type(), nil), nil
		}
		return value, nil
	})
	return known
}

func (d *inferredDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model inferredModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	options := model.buildOptions(&resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	model.ReadingOptions = types.StringValue(load.FormatReadingOptions(options))
	options.Progress = newProgressLogger(ctx)
	var result *app.Inference
	usesScans := strings.EqualFold(model.Engine.ValueString(), app.BigQueryEngine)
	if model.SourceTable != nil {
		result = d.data.inferFromTable(ctx, model.SourceTable, usesScans, options, &resp.Diagnostics)
	} else {
		result = d.data.inferFromFiles(ctx, model.Files, model.AllowNoFiles.ValueBool(), usesScans, options, &resp.Diagnostics)
	}
	if resp.Diagnostics.HasError() {
		return
	}
	addFindingsWarning(result.Findings, &resp.Diagnostics)
	model.setResult(result)
	resp.Diagnostics.Append(resp.State.Set(ctx, &model)...)
}

func (d *providerData) inferFromFiles(
	ctx context.Context, entries []string, allowNoFiles, usesScans bool, options infer.Options, diags *diag.Diagnostics,
) *app.Inference {
	var optional []string
	if allowNoFiles {
		optional = entries
	}
	files, err := d.findFiles(ctx, entries, optional...)
	if err != nil {
		diags.AddAttributeError(path.Root("files"), "Samples not found", err.Error())
		return nil
	}
	inferFromFiles := app.InferFromFiles
	if usesScans {
		inferFromFiles = app.ScanEngine{Client: d.clients.BigQuery}.InferFromFiles
	}
	result, err := inferFromFiles(ctx, files, options)
	addInferError(diags, err)
	return result
}

func addInferError(diags *diag.Diagnostics, err error) {
	if errors.Is(err, context.Canceled) {
		diags.AddError("Inference was interrupted", "The samples were not read completely.")
	} else if err != nil {
		diags.AddError("Cannot infer a schema", err.Error())
	}
}
