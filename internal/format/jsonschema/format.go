// Package jsonschema reads a JSON Schema (drafts 4 to 2020-12), or a schema of an OpenAPI document, as a contract.
// Either may be written in JSON or YAML.
package jsonschema

import (
	"context"
	"errors"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/contract"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
)

// Format implements format.Format.
type Format struct{ Options contract.Options }

// Traits implements format.Format.
func (Format) Traits() format.Traits { return contract.NewTraits("json_schema") }

// NewRun implements format.Format.
func (f Format) NewRun(settings format.Settings) format.Run {
	return contract.NewRun(settings, f.Options, compileFile)
}

var errNoColumns = errors.New("it is not a JSON Schema of an object with properties, so it has no columns. " +
	"Samples in YAML are not read, and a BigQuery schema belongs in base_schema")

// definitionPointers locate the named schemas of a document.
var definitionPointers = []string{"/components/schemas", "/$defs", "/definitions"}

func compileFile(ctx context.Context, file *contract.Source, rootType string, importer *contract.Importer) (fileschema.Type, error) {
	e := &evaluator{
		resolver:     resolver{importer: importer, documents: map[*contract.Source]*document{}, targets: map[*node]*node{}},
		activeDepths: map[*node]int{},
	}
	parsed, err := e.loadDocument(file)
	if err != nil {
		return fileschema.Type{}, err
	}
	if parsed.root.kind != '{' {
		return fileschema.Type{}, errNoColumns
	}
	root, notFound := selectSchema(parsed.root, rootType)
	if root == nil {
		return fileschema.Type{}, notFound
	}
	values := e.evaluateTarget(ctx, root, 0)
	if e.err != nil {
		return fileschema.Type{}, e.err
	}
	// As in a JSON file, the elements of a top-level array are the records.
	if values.listKinds()&^nullKind == arrayKind && values.elements != nil {
		values = values.elements
	}
	switch {
	case values.listKinds()&objectKind != 0 && len(values.properties) > 0:
		return values.buildRecord(), nil
	case rootType == "" && len(notFound.Candidates) > 0:
		return fileschema.Type{}, notFound
	}
	return fileschema.Type{}, errNoColumns
}

// selectSchema returns the schema that rootType names, or nil, and the names that select one.
func selectSchema(root *node, rootType string) (selected *node, notFound *contract.RootTypeError) {
	notFound = new(contract.RootTypeError)
	for _, pointer := range definitionPointers {
		for _, definition := range root.findPointer(pointer).listChildren() {
			notFound.Candidates = append(notFound.Candidates, definition.key)
			if definition.key == rootType && selected == nil {
				selected = definition
			}
		}
	}
	if pointer, isPointer := strings.CutPrefix(rootType, "#"); isPointer || rootType == "" {
		selected = root.findPointer(pointer)
	}
	return selected, notFound
}
