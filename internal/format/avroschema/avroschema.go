// Package avroschema reads an Avro schema (.avsc) as a contract. It has the columns of a container file with that schema.
package avroschema

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/avro"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	container "github.com/bqschema/terraform-provider-bqschema/internal/format/avro"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/contract"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
)

// Format implements format.Format.
type Format struct{ Options contract.Options }

// Traits implements format.Format.
func (Format) Traits() format.Traits { return contract.NewTraits("avro_schema") }

// NewRun implements format.Format.
func (f Format) NewRun(settings format.Settings) format.Run {
	return contract.NewRun(settings, f.Options, compileFile)
}

var (
	keywordKinds = map[string]jsontext.Kind{"type": '"', "name": '"', "namespace": '"', "doc": '"', "aliases": '[', "fields": '['}
	signature    = contract.Signature{
		IsKeyword: func(key string, kind jsontext.Kind) bool {
			return keywordKinds[key] == kind || strings.HasPrefix(key, "connect.")
		},
		Rate: rateMembers,
	}
)

// Detect implements format.Format.
func (Format) Detect(name string, head []byte) format.Confidence {
	if format.HasExtension(name, ".avsc") {
		return format.BySignature
	}
	elements, isArray := bytes.CutPrefix(bytes.TrimSpace(head), []byte("["))
	if !isArray {
		return signature.Detect(name, head)
	}
	// An array of named types is a union, or else a list of schemas as data.
	first, err := jsontext.NewDecoder(bytes.NewBuffer(elements)).ReadValue()
	if err != nil {
		first = elements
	}
	confidence := signature.Detect(name, first)
	if confidence == format.BySignature {
		return format.Ambiguous
	}
	return confidence
}

func rateMembers(members contract.Members, _ bool) format.Confidence {
	type field struct {
		Name string         `json:"name"`
		Type jsontext.Value `json:"type"`
	}
	var fields []field
	hasFields := members["fields"] != nil && json.Unmarshal(members["fields"], &fields) == nil && len(fields) > 0 &&
		!slices.ContainsFunc(fields, func(f field) bool { return f.Name == "" || f.Type == nil })
	switch isRecord := members.Text("type") == "record"; {
	case isRecord && hasFields:
		return format.BySignature
	case isRecord || hasFields && members["type"] == nil:
		return format.ByContent
	}
	return format.NoMatch
}

func compileFile(ctx context.Context, file *contract.Source, rootType string, importer *contract.Importer) (fileschema.Type, error) {
	p := parser{importer: importer, isImported: map[*contract.Source]bool{}}
	parsed, err := p.parseFile(ctx, file)
	if err != nil {
		return fileschema.Type{}, err
	}
	record, err := selectRecord(parsed.Root(), rootType)
	if err != nil {
		return fileschema.Type{}, err
	}
	// The record may use types that are defined outside it, which Schema inlines.
	standalone, err := record.Schema(container.AllowAnyName())
	if err != nil {
		return fileschema.Type{}, err
	}
	return container.DescribeRecord(standalone.Root())
}

// selectRecord returns the record that rootType names or, without it, the only one at the top level.
func selectRecord(root *avro.SchemaNode, rootType string) (*avro.SchemaNode, error) {
	var matches []*avro.SchemaNode
	notFound := new(contract.RootTypeError)
	var visitNode func(node *avro.SchemaNode, isTopLevel bool)
	visitNode = func(node *avro.SchemaNode, isTopLevel bool) {
		if node == nil {
			return
		}
		if node.Type == "record" {
			name := container.QualifyName(node.Name, node.Namespace)
			notFound.Candidates = append(notFound.Candidates, name)
			if rootType == "" && isTopLevel || contract.MatchesName(name, rootType) {
				matches = append(matches, node)
			}
		}
		for i := range node.Fields {
			visitNode(&node.Fields[i].Type, false)
		}
		for i := range node.Branches {
			visitNode(&node.Branches[i], isTopLevel)
		}
		visitNode(node.Items, isTopLevel)
		visitNode(node.Values, false)
	}
	visitNode(root, true)
	if len(matches) != 1 {
		return nil, notFound
	}
	return matches[0], nil
}

// parser resolves the names that a schema uses and another file defines.
type parser struct {
	cache      avro.SchemaCache
	importer   *contract.Importer
	isImported map[*contract.Source]bool
}

func (p *parser) parseFile(ctx context.Context, file *contract.Source) (*avro.Schema, error) {
	p.isImported[file] = true
	for {
		parsed, err := p.cache.Parse(string(file.Text), container.AllowAnyName())
		if err == nil {
			return parsed, nil
		}
		// The library has no error type for an undefined name.
		match := regexp.MustCompile(`unknown type "([^"]+)"`).FindStringSubmatch(err.Error())
		if match == nil {
			return nil, fmt.Errorf("it is not a valid Avro schema: %w", err)
		}
		definition, err := p.findDefinition(ctx, file, match[1])
		if err != nil {
			return nil, err
		}
		if _, err := p.parseFile(ctx, definition); err != nil {
			return nil, fmt.Errorf("%s: %w", definition.Name, err)
		}
	}
}

// findDefinition returns the contract of the inference, or the file named after the type, whose top-level type has that name.
func (p *parser) findDefinition(ctx context.Context, from *contract.Source, name string) (*contract.Source, error) {
	definesName := func(file *contract.Source) bool {
		var named struct {
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
		}
		return !p.isImported[file] && json.Unmarshal(file.Text, &named) == nil &&
			contract.MatchesName(container.QualifyName(named.Name, named.Namespace), name)
	}
	if file := p.importer.ImportMatching(definesName); file != nil {
		return file, nil
	}
	shortName := name[strings.LastIndexByte(name, '.')+1:]
	for _, baseName := range []string{name, strings.ReplaceAll(name, ".", "/"), shortName, strings.ToLower(shortName)} {
		if file, err := p.importer.Import(ctx, from, baseName+".avsc", definesName); file != nil || err != nil {
			return file, err
		}
	}
	return nil, fmt.Errorf("the type %q is not defined: %w", name, p.importer.NewNotFoundError(shortName+".avsc"))
}
