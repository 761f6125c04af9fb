package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/function"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// parseSchemaArgument parses the schema JSON in the argument at index. Its error
// starts with label.
func parseSchemaArgument(index int64, label, text string) (schema.Schema, *function.FuncError) {
	parsed, err := schema.Parse(text)
	if err == nil {
		err = parsed.Validate()
	}
	if err != nil {
		return nil, function.NewArgumentFuncError(index, label+" is not a BigQuery schema: "+err.Error())
	}
	return parsed, nil
}
