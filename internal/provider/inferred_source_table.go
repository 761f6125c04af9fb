package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/objectvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/app"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
)

type sourceTableModel struct {
	rowFilters
	Column types.String `tfsdk:"column"`
}

func newSourceTableAttribute() schema.Attribute {
	return schema.SingleNestedAttribute{
		Optional: true,
		MarkdownDescription: "Instead of `files`: a column of raw JSON in a BigQuery table, filtered and sampled by BigQuery. " +
			"Every plan runs the query. As rows have no order, the inferred columns are sorted by name.",
		Validators: []validator.Object{objectvalidator.ExactlyOneOf(path.MatchRoot("files"))},
		Attributes: withRowFilters(map[string]schema.Attribute{
			"column": schema.StringAttribute{
				Required: true, Validators: []validator.String{stringvalidator.LengthAtLeast(1)},
				MarkdownDescription: "The name or dotted path of a JSON or STRING column. Each value is a record, an array of " +
					"records, or an envelope for `record_path`. NULL and blank values are skipped.",
			},
		}),
	}
}

func (m *sourceTableModel) validateArguments(options infer.Options, diags *diag.Diagnostics) {
	addReadError(diags, path.Root("source_table"), m.newRequest().Check())
	if err := options.CheckForDocuments(); err != nil && !diags.HasError() {
		diags.AddError("Invalid inference argument", err.Error())
	}
}

func (d *providerData) inferFromTable(
	ctx context.Context, table *sourceTableModel, usesScans bool, options infer.Options, diags *diag.Diagnostics,
) *app.Inference {
	request := table.newRequest()
	request.Project, request.DocumentColumn = d.resolveProject(table.Project, diags).ValueString(), table.Column.ValueString()
	table.validateArguments(options, diags)
	if diags.HasError() {
		return nil
	}
	if usesScans {
		result, err := app.ScanEngine{Client: d.clients.BigQuery}.InferFromTable(ctx, request, options)
		addInferError(diags, err)
		return result
	}
	reader, err := d.openRows(ctx, request)
	addReadError(diags, path.Root("source_table"), err)
	if err != nil {
		return nil
	}
	result, err := app.InferFromTable(ctx, reader, options)
	addInferError(diags, err)
	return result
}
