package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

type inferFunction struct{}

func newInferFunction() function.Function { return inferFunction{} }

// inferFunctionOptions are the arguments of bqschema_inferred, and the output to return.
type inferFunctionOptions struct {
	infer.Options
	// BaseSchema is JSON text here, as it is everywhere in Terraform.
	BaseSchema string `json:"base_schema"`
	Output     string `json:"output"`
}

func (inferFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "infer"
}

func (inferFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Infer a schema from sample text",
		MarkdownDescription: "Returns the BigQuery schema JSON for JSON or CSV text, or a contract, by the rules of `bqschema_inferred`. " +
			"It suits small samples that are already in the configuration.",
		Parameters: []function.Parameter{
			function.StringParameter{
				Name: "text", MarkdownDescription: "The text itself, not a path: JSON Lines, JSON documents, CSV, or a contract without imports.",
			},
		},
		// Null is rejected: given a bare null, OpenTofu would skip the call and leave the result unknown.
		VariadicParameter: function.DynamicParameter{
			Name: "options",
			MarkdownDescription: "Objects with arguments of `bqschema_inferred`, such as `overrides`. Where two set the same one, the " +
				"later takes precedence.",
		},
		Return: function.StringReturn{},
	}
}

func (inferFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var text string
	var objects []types.Dynamic
	if resp.Error = req.Arguments.Get(ctx, &text, &objects); resp.Error != nil {
		return
	}
	var options inferFunctionOptions
	for i, object := range objects {
		if err := options.mergeObject(object); err != nil {
			resp.Error = function.NewArgumentFuncError(int64(1+i), err.Error())
			return
		}
	}
	if err := options.validate(); err != nil {
		resp.Error = function.NewArgumentFuncError(1, err.Error())
		return
	}
	options.DisableImports = true
	open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	result, err := infer.Run(ctx, []source.File{{Name: "text", Size: int64(len(text)), Open: open}}, options.Options)
	switch {
	case err != nil:
		resp.Error = function.NewArgumentFuncError(0, err.Error())
	case options.Output == "shape":
		resp.Error = resp.Result.Set(ctx, result.Schema.Shape())
	default:
		resp.Error = resp.Result.Set(ctx, result.Schema.JSON())
	}
}

// mergeObject merges one object of options into o.
func (o *inferFunctionOptions) mergeObject(object types.Dynamic) error {
	text, err := marshalDynamic(object)
	if err == nil {
		err = json.Unmarshal(text, o, json.RejectUnknownMembers(true))
	}
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	name := strings.ReplaceAll(strings.TrimPrefix(string(mismatch.JSONPointer), "/"), "/", ".")
	switch {
	case name == "":
		return errors.New(`options are an object, such as { decimal_type = "NUMERIC" }`)
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("there is no option %s; the options are output and the arguments of bqschema_inferred that control how to read "+
			"and type samples", name)
	}
	return fmt.Errorf("%s has the wrong type: give it as in bqschema_inferred", name)
}

func (o *inferFunctionOptions) validate() (err error) {
	switch {
	case o.Encoding != "":
		return errors.New("encoding does not apply, because Terraform text is always UTF-8")
	case len(o.ImportPaths) > 0:
		return errors.New("import_paths does not apply, because a function reads no file: use the data source bqschema_inferred")
	case slices.ContainsFunc(infer.ListFormats(), func(f format.Traits) bool { return !f.IsText && strings.EqualFold(f.Name, o.Format) }):
		return fmt.Errorf("%s is not text: read it with the data source bqschema_inferred", o.Format)
	case o.BaseSchema != "":
		if o.Options.BaseSchema, err = schema.Parse(o.BaseSchema); err != nil {
			return fmt.Errorf("base_schema: %w", err)
		}
	}
	return errors.Join(o.Check(), decide.NormalizeChoice("output", &o.Output, []string{"schema", "shape"}))
}
