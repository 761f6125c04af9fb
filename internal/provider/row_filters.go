package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// rowFilters are the arguments that select rows, in bqschema_rows and in source_table.
type rowFilters struct {
	Project            types.String  `tfsdk:"project"`
	Dataset            types.String  `tfsdk:"dataset_id"`
	Table              types.String  `tfsdk:"table_id"`
	Where              types.String  `tfsdk:"where"`
	Partitions         types.List    `tfsdk:"partitions"`
	SamplePercent      types.Float64 `tfsdk:"sample_percent"`
	SplitBy            types.String  `tfsdk:"split_by"`
	Shards             types.Int64   `tfsdk:"shards"`
	MaximumBytesBilled types.Int64   `tfsdk:"maximum_bytes_billed"`
}

// withRowFilters adds the attributes of rowFilters to others.
func withRowFilters(others map[string]schema.Attribute) map[string]schema.Attribute {
	notEmpty := []validator.String{stringvalidator.LengthAtLeast(1)}
	attributes := map[string]schema.Attribute{
		"dataset_id": schema.StringAttribute{Required: true, Validators: notEmpty, MarkdownDescription: "The dataset of the table."},
		"table_id":   schema.StringAttribute{Required: true, Validators: notEmpty, MarkdownDescription: "The table or view to read."},
		"project": schema.StringAttribute{
			Optional: true, Validators: notEmpty,
			MarkdownDescription: "The project of the table. Defaults to the provider's, which runs the query and pays for it.",
		},
		"where": schema.StringAttribute{
			Optional: true,
			MarkdownDescription: "A GoogleSQL condition on the rows. It may end in, or be only, `ORDER BY ...` and `LIMIT n`, " +
				"which apply to the entire read. A second statement is an error.",
		},
		"partitions": schema.ListAttribute{
			Optional: true, ElementType: types.StringType,
			MarkdownDescription: "The partitions to read, each an id such as `20231107` or a predicate such as " +
				"`_PARTITIONTIME = '2023-11-07'`. A row that matches several is returned once. " +
				"If unset or empty, the entire table is read.",
			Validators: []validator.List{listvalidator.NoNullValues()},
		},
		"sample_percent": schema.Float64Attribute{
			Optional: true,
			MarkdownDescription: "Read a random sample of about this percentage of the table, above 0 and at most 100. BigQuery selects " +
				"storage blocks and bills only those, so a small table may be returned in full. " +
				"A view, or a table with row access policies, is sampled by row and billed in full.",
		},
		"split_by": schema.StringAttribute{
			Optional: true,
			MarkdownDescription: "If no read session can be opened, the column whose hash splits the read into concurrent queries " +
				"on one snapshot, each billed as a full read. Has no effect when `partitions` is set.",
		},
		"shards": schema.Int64Attribute{
			Optional: true,
			MarkdownDescription: fmt.Sprintf("The maximum number of concurrent streams, or of shards for `split_by`. "+
				"From 1 to %d; defaults to %d.", rows.MaxShardCount, rows.DefaultShardCount),
			Validators: []validator.Int64{int64validator.Between(1, rows.MaxShardCount)},
		},
		"maximum_bytes_billed": schema.Int64Attribute{
			Optional:            true,
			MarkdownDescription: "The maximum bytes billed for this read, across all shards. Defaults to the provider's setting.",
			Validators:          []validator.Int64{int64validator.AtLeast(1)},
		},
	}
	maps.Copy(attributes, others)
	return attributes
}

// newRequest omits unknown values, so it also serves for validation.
func (f rowFilters) newRequest() rows.Request {
	request := rows.Request{
		ID:                 table.ID{Dataset: f.Dataset.ValueString(), Table: f.Table.ValueString()},
		Where:              f.Where.ValueString(),
		Partitions:         getKnownStrings(f.Partitions),
		SplitBy:            f.SplitBy.ValueString(),
		ShardCount:         int(f.Shards.ValueInt64()),
		MaximumBytesBilled: f.MaximumBytesBilled.ValueInt64(),
	}
	if !f.SamplePercent.IsUnknown() {
		request.SamplePercent = f.SamplePercent.ValueFloat64Pointer()
	}
	return request
}

// openRows runs the queries of request, and logs the reader's note.
func (d *providerData) openRows(ctx context.Context, request rows.Request) (*rows.Reader, error) {
	reader, err := rows.Open(ctx, d.clients.BigQuery, request)
	if err == nil && reader.Note != "" {
		tflog.Info(ctx, reader.Note)
	}
	return reader, err
}

// addReadError adds err, with the path of its argument under parent if it has one.
func addReadError(diags *diag.Diagnostics, parent path.Path, err error) {
	if argumentErr, ok := errors.AsType[*rows.ArgumentError](err); ok {
		diags.AddAttributeError(parent.AtName(argumentErr.Argument), "Invalid "+argumentErr.Argument, argumentErr.Err.Error())
	} else if err != nil {
		diags.AddError("Cannot read rows", err.Error())
	}
}
