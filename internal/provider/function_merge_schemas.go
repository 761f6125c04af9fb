package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

type mergeSchemasFunction struct{}

func newMergeSchemasFunction() function.Function { return mergeSchemasFunction{} }

func (mergeSchemasFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "merge_schemas"
}

func (mergeSchemasFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Merge several schemas into one",
		MarkdownDescription: "Returns schema JSON with every column of the given schemas, at every depth. Names match " +
			"ignoring case, and a column keeps the position, letter case and properties of the first schema that has it.",
		Parameters: []function.Parameter{
			function.ListParameter{Name: "schemas", ElementType: types.StringType, MarkdownDescription: "The JSON of each schema."},
		},
		Return: function.StringReturn{},
	}
}

func (mergeSchemasFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var texts []types.String
	if resp.Error = req.Arguments.Get(ctx, &texts); resp.Error != nil {
		return
	}
	schemas := make([]schema.Schema, len(texts))
	for i, text := range texts {
		if text.IsNull() {
			resp.Error = function.NewArgumentFuncError(0, fmt.Sprintf("element %d is null; compact() removes nulls from a list", i))
			return
		}
		schemas[i], resp.Error = parseSchemaArgument(0, fmt.Sprintf("element %d", i), text.ValueString())
		if resp.Error != nil {
			return
		}
	}
	merged := schema.Merge(schemas...)
	if err := merged.Validate(); err != nil {
		resp.Error = function.NewArgumentFuncError(0, "BigQuery would reject the merged schema: "+err.Error())
		return
	}
	resp.Error = resp.Result.Set(ctx, merged.JSON())
}
