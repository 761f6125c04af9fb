package provider

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/function"
)

type toDDLFunction struct{}

func newToDDLFunction() function.Function { return toDDLFunction{} }

func (toDDLFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "to_ddl"
}

func (toDDLFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Write a schema as a CREATE TABLE statement",
		MarkdownDescription: "Returns the GoogleSQL `CREATE TABLE` statement for a schema, with its modes, parameters, " +
			"descriptions, defaults, collations and rounding modes. Every name is quoted.",
		Parameters: []function.Parameter{
			function.StringParameter{Name: "table", MarkdownDescription: "The table, as `dataset.table` or `project.dataset.table`."},
			function.StringParameter{Name: "schema", MarkdownDescription: "The schema, in JSON or YAML."},
		},
		Return: function.StringReturn{},
	}
}

func (toDDLFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var table, text string
	if resp.Error = req.Arguments.Get(ctx, &table, &text); resp.Error != nil {
		return
	}
	// No id contains a backtick, so these are the caller's own quoting.
	table = strings.ReplaceAll(table, "`", "")
	if slices.Contains(strings.Split(table, "."), "") {
		resp.Error = function.NewArgumentFuncError(0, "a part of the name is empty: write it as dataset.table or project.dataset.table")
		return
	}
	columns, err := parseSchemaArgument(1, "the second argument", text)
	switch {
	case err != nil:
		resp.Error = err
	case len(columns) == 0:
		resp.Error = function.NewArgumentFuncError(1, "the schema has no columns, and CREATE TABLE needs at least one")
	default:
		resp.Error = resp.Result.Set(ctx, columns.CreateTable(table))
	}
}
