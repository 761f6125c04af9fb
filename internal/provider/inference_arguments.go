package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// inferenceArguments configure how samples are read and typed. Decode them only when all are known.
type inferenceArguments struct {
	Format           types.String  `tfsdk:"format"`
	RecordPath       types.String  `tfsdk:"record_path"`
	RootType         types.String  `tfsdk:"root_type"`
	ImportPaths      []string      `tfsdk:"import_paths"`
	Sheet            types.String  `tfsdk:"sheet"`
	CSV              types.Dynamic `tfsdk:"csv"`
	Encoding         types.String  `tfsdk:"encoding"`
	TimeZone         types.String  `tfsdk:"time_zone"`
	DecimalType      types.String  `tfsdk:"decimal_type"`
	ColumnNames      types.String  `tfsdk:"column_names"`
	NestedArrays     types.String  `tfsdk:"nested_arrays"`
	OnConflict       types.String  `tfsdk:"on_conflict"`
	AsIsOnly         types.Bool    `tfsdk:"as_is_only"`
	MaxBadRecords    types.Int64   `tfsdk:"max_bad_records"`
	HivePartitioning types.Bool    `tfsdk:"hive_partitioning"`
	BaseSchema       types.String  `tfsdk:"base_schema"`
	Overrides        types.Dynamic `tfsdk:"overrides"`
}

// buildOptions translates and checks the arguments.
func (a inferenceArguments) buildOptions(diags *diag.Diagnostics) infer.Options {
	options := infer.Options{
		ContractOptions: infer.ContractOptions{RootType: a.RootType.ValueString(), ImportPaths: a.ImportPaths},
		Format:          a.Format.ValueString(), RecordPath: a.RecordPath.ValueString(),
		Encoding: a.Encoding.ValueString(), Sheet: a.Sheet.ValueString(),
		Options: decide.Options{
			TimeZone: a.TimeZone.ValueString(), DecimalType: a.DecimalType.ValueString(), ColumnNames: a.ColumnNames.ValueString(),
			NestedArrays: a.NestedArrays.ValueString(), OnConflict: a.OnConflict.ValueString(), AsIsOnly: a.AsIsOnly.ValueBool(),
			MaxBadRecords: a.MaxBadRecords.ValueInt64(), HivePartitioning: a.HivePartitioning.ValueBoolPointer(),
		},
	}
	if err := addOverrides(&options.Overrides, a.Overrides); err != nil {
		diags.AddAttributeError(path.Root("overrides"), "Invalid override", err.Error())
	}
	if err := readCSVArgument(&options.CSV, a.CSV); err != nil {
		diags.AddAttributeError(path.Root("csv"), "Invalid CSV setting", err.Error())
	}
	if text := a.BaseSchema.ValueString(); text != "" {
		var err error
		if options.BaseSchema, err = schema.Parse(text); err != nil {
			diags.AddAttributeError(path.Root("base_schema"), "Invalid base schema", err.Error())
		}
	}
	if err := options.Check(); err != nil {
		diags.AddError("Invalid inference argument", err.Error())
	}
	return options
}

func addOverrides(overrides *decide.Overrides, argument types.Dynamic) error {
	text, err := marshalDynamic(argument)
	if err != nil {
		return err
	}
	return overrides.Add(text)
}
