package parquet

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// node is an element of the footer's schema, which lists its tree depth first.
type node struct {
	*format.SchemaElement
	children []*node
	// A value is present at this node if its definition level is at least definitionLevel,
	// and continues a list at this node if its repetition level equals repetitionLevel.
	definitionLevel, repetitionLevel int
	// The leaf columns below are firstLeaf up to endLeaf.
	firstLeaf, endLeaf int
}

func (n *node) hasRepetition(repetition format.FieldRepetitionType) bool {
	return n.RepetitionType.V == repetition
}

func (n *node) isLeaf() bool { return n.Type.Valid && len(n.children) == 0 }

// isCollection reports whether n has one of the annotations, and the single repeated child that it requires.
func (n *node) isCollection(logical bool, converted ...deprecated.ConvertedType) bool {
	annotated := logical || n.ConvertedType.Valid && slices.Contains(converted, n.ConvertedType.V)
	return annotated && len(n.children) == 1 && n.children[0].hasRepetition(format.Repeated)
}

// column is a type and the function that writes its next value.
type column struct {
	fileschema.Type
	write func(*assembler)
}

type columnBuilder struct {
	footer              *footer
	isTextColumn        fileschema.IsTextColumn
	isLongitudeLatitude map[string]bool

	unread    []format.SchemaElement
	leafCount int
}

// buildRootColumn converts the footer's schema to the record type of a row.
func buildRootColumn(metadata *footer, isTextColumn fileschema.IsTextColumn) (column, error) {
	if len(metadata.Schema) > fileschema.MaxTypes {
		return column{}, fileschema.ErrTooLarge
	}
	b := &columnBuilder{footer: metadata, isTextColumn: isTextColumn, isLongitudeLatitude: metadata.parseGeoColumns(), unread: metadata.Schema}
	root, err := b.readNode(nil, 0)
	if err != nil {
		return column{}, err
	}
	if len(b.unread) > 0 || root.isLeaf() ||
		slices.ContainsFunc(metadata.RowGroups, func(group rowGroup) bool { return len(group.Columns) != b.leafCount }) {
		return column{}, errCorruptFooter
	}
	return b.buildRecord(root, nil, nil)
}

func (b *columnBuilder) readNode(parent *node, depth int) (*node, error) {
	if len(b.unread) == 0 {
		return nil, errCorruptFooter
	}
	if depth > fileschema.MaxDepth {
		return nil, fileschema.ErrTooLarge
	}
	n := &node{SchemaElement: &b.unread[0], firstLeaf: b.leafCount}
	b.unread = b.unread[1:]
	if parent != nil {
		n.definitionLevel, n.repetitionLevel = parent.definitionLevel, parent.repetitionLevel
		if !n.hasRepetition(format.Required) {
			n.definitionLevel++
		}
		if n.hasRepetition(format.Repeated) {
			n.repetitionLevel++
		}
	}
	for range n.NumChildren.V {
		child, err := b.readNode(n, depth+1)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	if n.isLeaf() {
		b.leafCount++
	}
	n.endLeaf = b.leafCount
	return n, nil
}

// buildField returns the column for n with its repetition.
func (b *columnBuilder) buildField(n *node, path []string) (column, error) {
	value, err := b.buildValue(n, path)
	switch {
	case err != nil || n.hasRepetition(format.Required):
		return value, err
	case n.hasRepetition(format.Repeated):
		return newListColumn(n, value), nil
	}
	write := value.write
	value.Nullability, value.write = fileschema.MayHaveNulls, func(a *assembler) {
		if a.checkPresent(n) {
			write(a)
		} else {
			a.WriteToken(jsontext.Null)
		}
	}
	for leaf := n.firstLeaf; leaf < n.endLeaf && value.Nullability == fileschema.MayHaveNulls; leaf++ {
		value.Nullability = b.footer.getNullability(leaf, n.definitionLevel-1)
	}
	return value, nil
}

// buildValue returns the column for one value of n, regardless of its repetition.
func (b *columnBuilder) buildValue(n *node, path []string) (column, error) {
	_, isList := n.LogicalType.Value.(*format.ListType)
	_, isMap := n.LogicalType.Value.(*format.MapType)
	switch {
	case n.isLeaf():
		return b.buildLeaf(n, path)
	case n.isCollection(isList, deprecated.List):
		return b.buildList(n, path)
	case n.isCollection(isMap, deprecated.Map, deprecated.MapKeyValue) && !n.children[0].isLeaf():
		entry, err := b.buildRecord(n.children[0], path, []string{"key", "value"})
		entries := newListColumn(n.children[0], entry)
		entries.Annotation = fileschema.Map
		return entries, err
	}
	record, err := b.buildRecord(n, path, nil)
	if _, isVariant := n.LogicalType.Value.(*format.VariantType); isVariant {
		record.Annotation = fileschema.UndocumentedType
	}
	return record, err
}

// buildList follows the specification's rules for distinguishing the standard layout, where the
// repeated group only wraps the element, from the legacy layouts, where it is the element.
func (b *columnBuilder) buildList(n *node, path []string) (column, error) {
	repeated := n.children[0]
	if len(repeated.children) != 1 || repeated.children[0].hasRepetition(format.Repeated) ||
		repeated.Name == "array" || repeated.Name == n.Name+"_tuple" {
		return b.buildField(repeated, path)
	}
	element, err := b.buildField(repeated.children[0], path)
	return newListColumn(repeated, element), err
}

func newListColumn(repeated *node, element column) column {
	return column{Type: fileschema.Type{Element: &element.Type}, write: func(a *assembler) {
		a.WriteToken(jsontext.BeginArray)
		for more := a.checkPresent(repeated); more; more = a.continuesList(repeated) {
			element.write(a)
		}
		a.WriteToken(jsontext.EndArray)
	}}
}

// buildRecord returns a record with the children of n as its fields. Names replaces the names of the first children.
func (b *columnBuilder) buildRecord(n *node, path, names []string) (column, error) {
	fields := make([]fileschema.Field, len(n.children))
	writes := make([]func(*assembler), len(n.children))
	for i, child := range n.children {
		name := child.Name
		if i < len(names) {
			name = names[i]
		}
		field, err := b.buildField(child, append(slices.Clip(path), name))
		if err != nil {
			return column{}, err
		}
		fields[i], writes[i] = fileschema.Field{Name: name, Type: field.Type}, field.write
	}
	return column{Type: fileschema.Type{BigQueryType: schema.Record, Fields: fields}, write: func(a *assembler) {
		a.WriteToken(jsontext.BeginObject)
		for i, write := range writes {
			a.WriteToken(jsontext.String(fields[i].Name))
			write(a)
		}
		a.WriteToken(jsontext.EndObject)
	}}, nil
}
