package provider

import (
	"context"
	"maps"
	"slices"

	dataschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/load"
)

// listReadingAttributes returns the inference arguments except those that only choose types, which the table has already.
func listReadingAttributes() map[string]dataschema.Attribute {
	attributes := inferenceAttributes()
	maps.DeleteFunc(attributes, func(name string, _ dataschema.Attribute) bool {
		return slices.Contains(load.TypeSelectionOptions, name) || slices.Contains(load.ContractOptions, name)
	})
	return attributes
}

// decodeReadingOptions decodes reading_options, or else the single arguments. While any is unknown, it returns none.
func decodeReadingOptions(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) (options infer.Options) {
	var encoded types.String
	diags.Append(config.GetAttribute(ctx, path.Root("reading_options"), &encoded)...)
	if hasValue(encoded) {
		options, err := load.ParseReadingOptions(encoded.ValueString())
		if err != nil {
			diags.AddAttributeError(path.Root("reading_options"), "Invalid reading options",
				"Set reading_options to the output of that name of a bqschema_inferred: "+err.Error())
		}
		return options
	}
	var configured map[string]tftypes.Value
	if err := config.Raw.As(&configured); err != nil {
		diags.AddError("Cannot read the configuration", err.Error())
		return options
	}
	inferenceSchema, values := dataschema.Schema{Attributes: inferenceAttributes()}, map[string]tftypes.Value{}
	for name, attribute := range inferenceSchema.Attributes {
		value, isArgument := configured[name]
		if !isArgument {
			value = tftypes.NewValue(attribute.GetType().TerraformType(ctx), nil)
		}
		values[name] = value
	}
	config = tfsdk.Config{Schema: inferenceSchema, Raw: tftypes.NewValue(inferenceSchema.Type().TerraformType(ctx), values)}
	if !config.Raw.IsFullyKnown() {
		return options
	}
	var arguments inferenceArguments
	diags.Append(config.Get(ctx, &arguments)...)
	return arguments.buildOptions(diags)
}
