package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

type diffSchemasFunction struct{}

func newDiffSchemasFunction() function.Function { return diffSchemasFunction{} }

// schemaChangeModel is a schema.ChangeReport.
type schemaChangeModel struct {
	Path     string            `tfsdk:"path"`
	Kind     schema.ChangeKind `tfsdk:"kind"`
	Impact   schema.Impact     `tfsdk:"impact"`
	From     *string           `tfsdk:"from"`
	To       *string           `tfsdk:"to"`
	Property *string           `tfsdk:"property"`
	Requires []string          `tfsdk:"requires"`
	Message  string            `tfsdk:"message"`
}

func (diffSchemasFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "diff_schemas"
}

func (diffSchemasFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "List the changes between two schemas",
		MarkdownDescription: "Lists the changes from one BigQuery schema to another, by column path, with the impact of each " +
			"on a table that contains rows. It ignores column order, letter case and type aliases.",
		Parameters: []function.Parameter{
			function.StringParameter{Name: "from", MarkdownDescription: "The current schema, in JSON or YAML."},
			function.StringParameter{Name: "to", MarkdownDescription: "The proposed schema, in JSON or YAML."},
		},
		Return: function.ListReturn{ElementType: types.ObjectType{AttrTypes: map[string]attr.Type{
			"path": types.StringType, "kind": types.StringType, "impact": types.StringType, "from": types.StringType,
			"to": types.StringType, "property": types.StringType, "message": types.StringType,
			"requires": types.ListType{ElemType: types.StringType},
		}}},
	}
}

func (diffSchemasFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var fromText, toText string
	if resp.Error = req.Arguments.Get(ctx, &fromText, &toText); resp.Error != nil {
		return
	}
	from, fromErr := parseSchemaArgument(0, "the first argument", fromText)
	to, toErr := parseSchemaArgument(1, "the second argument", toText)
	if resp.Error = function.ConcatFuncErrors(fromErr, toErr); resp.Error != nil {
		return
	}
	changes := []schemaChangeModel{}
	for _, change := range schema.Diff(from, to) {
		changes = append(changes, schemaChangeModel(change.Report()))
	}
	resp.Error = resp.Result.Set(ctx, changes)
}
