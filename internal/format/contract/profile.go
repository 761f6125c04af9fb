package contract

import (
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// ListColumnTypes returns the type that the contracts declare for each top-level key, by folded name. It is empty for a list.
func (r *Run) ListColumnTypes() map[string]schema.Type {
	types := map[string]schema.Type{}
	for _, root := range r.roots {
		for _, field := range root.record.Fields {
			types[schema.Fold(field.Name)] = field.BigQueryType
		}
	}
	return types
}

// AddTo adds each root type to the profile of the samples as one record. To locate a missing key, Review
// calls profileAgain, which reads the samples with other hints, and returns nil if that is not possible.
func (r *Run) AddTo(samples *profile.Node, profileAgain func(profile.PathHints) *profile.Node) {
	r.profileAgain = profileAgain
	// A profile must receive its values in reading order, which merging does not require.
	declared := profile.New(samples.Hints())
	for _, root := range r.roots {
		adoptAliases(&root.record, samples)
		(&fileschema.File{Columns: root.record.Fields}).AddTo(declared, root.file.Position())
		markFields(declared, root.record.Fields)
	}
	samples.Merge(declared)
}

func findChild(node *profile.Node, key string) *profile.Node {
	variants := node.FindCaseVariants(key)
	if index := slices.IndexFunc(variants, func(child *profile.Node) bool { return child.Name == key }); index >= 0 {
		return variants[index]
	}
	return nil
}

// adoptAliases renames the fields for which the samples use only the alias.
func adoptAliases(t *fileschema.Type, samples *profile.Node) {
	if t.Element != nil {
		for _, element := range samples.Elements {
			adoptAliases(t.Element, element)
		}
	}
	for i := range t.Fields {
		field := &t.Fields[i]
		if field.Alias != "" && findChild(samples, field.Name) == nil && findChild(samples, field.Alias) != nil {
			field.Name, field.Alias = field.Alias, field.Name
		}
		if child := findChild(samples, field.Name); child != nil {
			adoptAliases(&field.Type, child)
		}
	}
}

func markFields(record *profile.Node, fields []fileschema.Field) {
	for i := range fields {
		if child := findChild(record, fields[i].Name); child != nil {
			markType(child, &fields[i].Type)
		}
	}
}

// markType sets the ContractTypes of node and of the nodes below it.
func markType(node *profile.Node, t *fileschema.Type) {
	switch {
	case unwrapLists(t).Annotation == fileschema.DynamicKeys:
		node.ContractTypes |= value.InJSON
	case t.BigQueryType != "" && t.BigQueryType != schema.Record && t.Annotation != fileschema.AnyNumber:
		node.ContractTypes |= value.NewTypeSet(t.BigQueryType)
	}
	markFields(node, t.Fields)
	for _, element := range node.Elements {
		if t.Element != nil {
			markType(element, t.Element)
		}
	}
}

func unwrapLists(t *fileschema.Type) *fileschema.Type {
	for t.Element != nil {
		t = t.Element
	}
	return t
}

// NewList returns the type of an array. If only JSON can represent its elements, that is JSON as a whole.
func NewList(element fileschema.Type) fileschema.Type {
	if element.BigQueryType == schema.JSON {
		return fileschema.Type{BigQueryType: schema.JSON, Annotation: element.Annotation}
	}
	return fileschema.Type{Element: &element}
}
