package avro

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/avro"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// datum is a value as the library decodes it. Its Go type follows from its schema.
type datum = any

// column is a type and the function that writes its values.
type column struct {
	fileschema.Type
	write func(*fileschema.Writer, datum)
}

// newTypedColumn returns a column whose values are decoded as T.
func newTypedColumn[T any](columnType fileschema.Type, write func(*fileschema.Writer, T)) column {
	return column{columnType, func(w *fileschema.Writer, value datum) {
		if typed, ok := value.(T); ok {
			write(w, typed)
		} else {
			w.Fail(fmt.Errorf("the Avro library returned a %T instead of a %T", value, typed))
		}
	}}
}

type columnBuilder struct {
	isTextColumn fileschema.IsTextColumn
	// named has the records, enums and fixeds defined so far, by full name.
	named map[string]*avro.SchemaNode
	// inProgress has the records that are being built, to which a field may refer back.
	inProgress map[string]*column
	typeCount  int
}

// position is where in the schema a type is used.
type position struct {
	path      []string
	namespace string
	depth     int
}

func (p position) enterField(name string) position {
	p.path = append(slices.Clip(p.path), name)
	return p
}

// buildRootColumn converts a file's schema to the record type of a row.
func buildRootColumn(root *avro.SchemaNode, isTextColumn fileschema.IsTextColumn) (column, error) {
	if root.Type != "record" {
		return column{}, errors.New("its Avro schema is not a record, so it has no columns")
	}
	b := &columnBuilder{isTextColumn: isTextColumn, named: map[string]*avro.SchemaNode{}, inProgress: map[string]*column{}}
	return b.buildColumn(root, position{})
}

// QualifyName returns the full name of a named type.
func QualifyName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func isNamed(node *avro.SchemaNode) bool {
	return node.Type == "record" || node.Type == "error" || node.Type == "enum" || node.Type == "fixed"
}

// resolveName records a definition, or follows a reference to one.
func (b *columnBuilder) resolveName(node *avro.SchemaNode, at position) *avro.SchemaNode {
	if isNamed(node) {
		b.named[QualifyName(node.Name, node.Namespace)] = node
		return node
	}
	if slices.Contains([]string{"null", "boolean", "int", "long", "float", "double", "bytes", "string"}, node.Type) ||
		node.Items != nil || node.Values != nil || node.Branches != nil {
		return node
	}
	for _, name := range []string{QualifyName(node.Type, at.namespace), strings.TrimPrefix(node.Type, ".")} {
		if definition, ok := b.named[name]; ok {
			return definition
		}
	}
	return node
}

func (b *columnBuilder) buildColumn(node *avro.SchemaNode, at position) (column, error) {
	// Each use of a named type counts, since a few definitions can expand exponentially.
	b.typeCount++
	at.depth++
	if at.depth > fileschema.MaxDepth || b.typeCount > fileschema.MaxTypes {
		return column{}, fileschema.ErrTooLarge
	}
	node = b.resolveName(node, at)
	switch node.Type {
	case "record", "error":
		return b.buildRecord(node, at)
	case "union":
		return b.buildUnion(node.Branches, at)
	case "array":
		element, err := b.buildColumn(node.Items, at)
		return newTypedColumn(fileschema.Type{Element: &element.Type}, func(w *fileschema.Writer, elements []datum) {
			w.WriteToken(jsontext.BeginArray)
			for _, value := range elements {
				element.write(w, value)
			}
			w.WriteToken(jsontext.EndArray)
		}), err
	case "map":
		value, err := b.buildColumn(node.Values, at.enterField("value"))
		return newMapColumn(value, strings.Join(at.enterField("key").path, ".")), err
	}
	leaf, err := b.buildLeaf(node, at.path)
	if err != nil {
		err = fmt.Errorf("column %q: %w", strings.Join(at.path, "."), err)
	}
	return leaf, err
}

func (b *columnBuilder) buildRecord(node *avro.SchemaNode, at position) (column, error) {
	name := QualifyName(node.Name, node.Namespace)
	if ancestor, ok := b.inProgress[name]; ok {
		write := func(w *fileschema.Writer, value datum) { ancestor.write(w, value) }
		return column{fileschema.Type{BigQueryType: schema.JSON, Annotation: fileschema.Recursive}, write}, nil
	}
	record := new(column)
	b.inProgress[name] = record
	defer delete(b.inProgress, name)

	at.namespace = name[:max(strings.LastIndexByte(name, '.'), 0)]
	fields, columns := make([]fileschema.Field, len(node.Fields)), make([]column, len(node.Fields))
	for i := range node.Fields {
		field := &node.Fields[i]
		var err error
		if columns[i], err = b.buildColumn(&field.Type, at.enterField(field.Name)); err != nil {
			return column{}, err
		}
		fields[i] = fileschema.Field{Name: field.Name, Doc: field.Doc, Type: columns[i].Type}
	}
	recordType := fileschema.Type{BigQueryType: schema.Record, Fields: fields}
	*record = newTypedColumn(recordType, func(w *fileschema.Writer, values map[string]datum) {
		w.WriteToken(jsontext.BeginObject)
		for i := range fields {
			w.WriteToken(jsontext.String(fields[i].Name))
			columns[i].write(w, values[fields[i].Name])
		}
		w.WriteToken(jsontext.EndObject)
	})
	return *record, nil
}

// newMapColumn returns a list of records of key and value, in the order of their keys.
func newMapColumn(value column, keyPath string) column {
	entry := fileschema.Type{BigQueryType: schema.Record, Fields: []fileschema.Field{
		{Name: "key", Type: fileschema.Type{BigQueryType: schema.String}}, {Name: "value", Type: value.Type},
	}}
	return newTypedColumn(fileschema.Type{Element: &entry, Annotation: fileschema.Map}, func(w *fileschema.Writer, entries map[string]datum) {
		w.WriteToken(jsontext.BeginArray)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			w.WriteToken(jsontext.BeginObject)
			w.WriteToken(jsontext.String("key"))
			w.WriteText(keyPath, key)
			w.WriteToken(jsontext.String("value"))
			value.write(w, entries[key])
			w.WriteToken(jsontext.EndObject)
		}
		w.WriteToken(jsontext.EndArray)
	})
}

// buildUnion returns the only non-null branch, or else a record with a field for each branch.
func (b *columnBuilder) buildUnion(branches []avro.SchemaNode, at position) (column, error) {
	union := fileschema.Type{BigQueryType: schema.Record, Annotation: fileschema.Union}
	var others []*avro.SchemaNode
	for i := range branches {
		if branches[i].Type == "null" {
			union.Nullability = fileschema.MayHaveNulls
		} else {
			others = append(others, &branches[i])
		}
	}
	if len(others) == 0 {
		return newNullColumn(), nil
	}
	writeByTag, isNameUsed := map[string]func(*fileschema.Writer, datum){}, map[string]bool{}
	for _, node := range others {
		node = b.resolveName(node, at)
		tag := node.Type
		if isNamed(node) {
			tag = QualifyName(node.Name, node.Namespace)
		}
		if len(others) == 1 {
			only, err := b.buildColumn(node, at)
			only.Nullability, writeByTag[tag] = union.Nullability, only.write
			return newUnionColumn(only.Type, writeByTag), err
		}
		name := tag[strings.LastIndexByte(tag, '.')+1:] + "_value"
		for isNameUsed[schema.Fold(name)] {
			name = strings.ReplaceAll(tag[:max(strings.LastIndexByte(tag, '.'), 0)], ".", "_") + "_" + name
		}
		isNameUsed[schema.Fold(name)] = true
		branch, err := b.buildColumn(node, at.enterField(name))
		if err != nil {
			return column{}, err
		}
		branch.Nullability = fileschema.MayHaveNulls
		union.Fields = append(union.Fields, fileschema.Field{Name: name, Type: branch.Type})
		writeByTag[tag] = func(w *fileschema.Writer, value datum) {
			w.WriteToken(jsontext.BeginObject)
			w.WriteToken(jsontext.String(name))
			branch.write(w, value)
			w.WriteToken(jsontext.EndObject)
		}
	}
	return newUnionColumn(union, writeByTag), nil
}

// newUnionColumn returns a column whose values are decoded as nil or as a map from the name of their branch.
func newUnionColumn(columnType fileschema.Type, writeByTag map[string]func(*fileschema.Writer, datum)) column {
	return column{columnType, func(w *fileschema.Writer, value datum) {
		if value == nil {
			w.WriteToken(jsontext.Null)
			return
		}
		branch, _ := value.(map[string]datum)
		for tag, inner := range branch {
			if write, known := writeByTag[tag]; known {
				write(w, inner)
				return
			}
		}
		w.Fail(errors.New("the Avro library returned a value that matches no branch of its union"))
	}}
}
