package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
)

const (
	defaultMaxRows     = 1000
	defaultRowsTimeout = 20 * time.Minute
	// maxRowsMiB keeps the rows well below the 256 MiB limit of one plugin message.
	maxRowsMiB = 64
)

var (
	_ datasource.DataSourceWithConfigure      = (*rowsDataSource)(nil)
	_ datasource.DataSourceWithValidateConfig = (*rowsDataSource)(nil)
)

type rowsDataSource struct {
	data *providerData
}

type rowsModel struct {
	rowFilters
	Columns  types.List     `tfsdk:"columns"`
	MaxRows  types.Int64    `tfsdk:"max_rows"`
	Timeouts timeouts.Value `tfsdk:"timeouts"`

	Rows          types.List  `tfsdk:"rows"`
	RowCount      types.Int64 `tfsdk:"row_count"`
	ResultColumns types.List  `tfsdk:"result_columns"`
}

type resultColumnModel struct {
	Name  string     `tfsdk:"name"`
	Type  string     `tfsdk:"type"`
	Class rows.Class `tfsdk:"class"`
}

var rowType = types.MapType{ElemType: types.StringType}

func newRowsDataSource() datasource.DataSource { return &rowsDataSource{} }

func (d *rowsDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_rows"
}

func (d *rowsDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.data = getProviderData(req.ProviderData)
}

func (d *rowsDataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	timeoutsBlock, _ := timeouts.BlockWithOpts(ctx, timeouts.Opts{ReadDescription: fmt.Sprintf(
		"The maximum duration of the query and the download, such as `30s` or `1h`. Defaults to `%.0fm`.", defaultRowsTimeout.Minutes(),
	)}).(schema.SingleNestedBlock)
	timeoutsBlock.MarkdownDescription = timeoutsDescription
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads rows from a table or view, such as a lookup table. Every plan runs a query, and the rows are " +
			"stored in state. For large results, use `bqschema read`.",
		Attributes: withRowFilters(map[string]schema.Attribute{
			"columns": schema.ListAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Names of columns, or dotted paths to fields of records; never SQL. Defaults to all columns, as does `*`.",
				Validators:          []validator.List{listvalidator.SizeAtLeast(1), listvalidator.NoNullValues()},
			},
			"max_rows": schema.Int64Attribute{
				Optional: true,
				MarkdownDescription: fmt.Sprintf("More rows than this are an error; to read a subset, end `where` with `LIMIT`. "+
					"Defaults to %d. Rows of more than %d MiB in total are an error too.", defaultMaxRows, maxRowsMiB),
				Validators: []validator.Int64{int64validator.AtLeast(1)},
			},
			"rows": schema.ListAttribute{
				Computed: true, Sensitive: true, ElementType: rowType,
				MarkdownDescription: "One map per row, from column name to value. Each value is a string that keeps every digit, or null; " +
					"STRUCT, ARRAY and JSON values are JSON text. Rows are sorted by their columns, unless `where` has an `ORDER BY`.",
			},
			"row_count": computedInt64Attribute("The number of rows."),
			"result_columns": schema.ListNestedAttribute{
				Computed: true, MarkdownDescription: "The columns of `rows`, in order.",
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"name":  computedStringAttribute("The column's key in each row."),
					"type":  computedStringAttribute("Its type in GoogleSQL, such as `INT64` or `ARRAY<STRING>`."),
					"class": computedStringAttribute("`Bool`, `Long`, `BigDecimal`, `String`, `Bytes` or `Date`."),
				}},
			},
		}),
		Blocks: map[string]schema.Block{"timeouts": timeoutsBlock},
	}
}

func (d *rowsDataSource) ValidateConfig(
	ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse,
) {
	var config rowsModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if !resp.Diagnostics.HasError() {
		addReadError(&resp.Diagnostics, path.Empty(), config.newRequest().Check())
	}
}

func (d *rowsDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model rowsModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	request := model.newRequest()
	request.Project = d.data.resolveProject(model.Project, &resp.Diagnostics).ValueString()
	request.Columns = getKnownStrings(model.Columns)
	request.MaxRows = cmp.Or(model.MaxRows.ValueInt64(), defaultMaxRows)
	ctx, cancel := withTimeout(ctx, "read", model.Timeouts.Read, defaultRowsTimeout, &resp.Diagnostics)
	defer cancel()
	if resp.Diagnostics.HasError() {
		return
	}

	var collected []rows.Row
	reader, err := d.data.openRows(ctx, request)
	if err == nil {
		collected, err = reader.CollectRows(ctx, maxRowsMiB<<20)
	}
	switch {
	case errors.Is(err, rows.ErrTooManyRows):
		resp.Diagnostics.AddAttributeError(path.Root("max_rows"), "Too many rows", fmt.Sprintf(
			"The result has more than %d rows. Restrict where or end it with a LIMIT, or raise max_rows.", request.MaxRows))
	case errors.Is(err, rows.ErrTooLarge):
		resp.Diagnostics.AddError("Rows too large", fmt.Sprintf(
			"The rows exceed the limit of %d MiB for Terraform state. Read fewer rows or columns, or use `bqschema read`.", maxRowsMiB))
	case err != nil:
		addReadError(&resp.Diagnostics, path.Empty(), err)
	default:
		columns := make([]resultColumnModel, len(reader.Columns))
		for i, column := range reader.Columns {
			columns[i] = resultColumnModel{column.Name(), column.Type(), column.Class()}
		}
		resultColumns, diags := types.ListValueFrom(ctx, model.ResultColumns.ElementType(ctx), columns)
		model.ResultColumns = resultColumns
		model.Rows, model.RowCount = newRowsValue(reader.Columns, collected), types.Int64Value(int64(len(collected)))
		resp.Diagnostics.Append(diags...)
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

// newRowsValue represents every value as a string: a Terraform number cannot be NaN.
func newRowsValue(columns []rows.Column, collected []rows.Row) types.List {
	list := make([]attr.Value, len(collected))
	for i, row := range collected {
		values := make(map[string]attr.Value, len(columns))
		for j, column := range columns {
			values[column.Name()] = types.StringPointerValue(row[j])
		}
		list[i] = types.MapValueMust(types.StringType, values)
	}
	return types.ListValueMust(rowType, list)
}
