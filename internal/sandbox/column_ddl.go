package sandbox

import (
	"cmp"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

// parseScalarKind parses a scalar type name of GoogleSQL, in which FLOAT and RECORD are not valid.
func (s *source) parseScalarKind(path *zetasql.Node) (data.Kind, error) {
	name := strings.Join(path.Path(), ".")
	if hasName(strings.Fields(zetasql.IntegerAliases), name) {
		return data.Int64, nil
	}
	kind := data.ParseKind(name)
	if kind == "" || kind == data.Struct || kind == data.Range || strings.EqualFold(name, "FLOAT") {
		return "", s.errorAt(path.Start, "Type not found: "+name)
	}
	return kind, nil
}

// parseColumnSchema converts a DDL column schema to a field.
func (e *execution) parseColumnSchema(name string, schema *zetasql.Node) (f data.Field, err error) {
	switch schema.Kind {
	case "ArrayColumnSchema":
		if f, err = e.parseColumnSchema(name, schema.Child("element_schema")); err == nil && f.Mode == data.Repeated {
			err = e.newSource().errorAt(schema.Start, "Arrays of arrays are not supported")
		}
		f.Mode = data.Repeated
	case "RangeColumnSchema":
		f, err = e.parseColumnSchema(name, schema.Child("element_schema"))
		f.Type, f.RangeElement.Type = string(data.Range), f.Type
	case "StructColumnSchema":
		f.Type = data.Struct.LegacyName()
		for _, member := range schema.All("struct_fields") {
			child, childErr := e.parseColumnSchema(member.Child("name").Name(), member.Child("schema"))
			f.Fields, err = append(f.Fields, child), cmp.Or(err, childErr)
		}
	default:
		f, err = e.parseScalarSchema(schema)
	}
	f.Name, f.Default = name, schema.Child("default_expression").Text(e.config.SQL)
	if schema.Child("attributes") != nil && f.Mode != data.Repeated {
		f.Mode = data.Required
	}
	if collation := schema.Child("collate", "collation_name"); collation != nil {
		f.Collation = new(collation.Attr("string_value"))
	}
	return f, cmp.Or(err, e.applyColumnOptions(&f, schema))
}

func (e *execution) parseScalarSchema(schema *zetasql.Node) (data.Field, error) {
	kind, err := e.newSource().parseScalarKind(schema.Child("type_name"))
	f := data.Field{Type: kind.LegacyName()}
	targets := []*data.Int{&f.Precision, &f.Scale}
	if kind == data.String || kind == data.Bytes {
		targets = []*data.Int{&f.MaxLength}
	}
	for i, parameter := range schema.Child("type_parameters").All("parameters") {
		if i >= len(targets) || targets[i].UnmarshalJSON([]byte(parameter.Attr("image"))) != nil {
			return f, e.newSource().errorAt(parameter.Start, "Invalid type parameter for "+string(kind))
		}
	}
	return f, err
}

func (e *execution) applyColumnOptions(f *data.Field, owner *zetasql.Node) error {
	for _, option := range owner.Child("options_list").All("options_entries") {
		switch name, value := option.Child("name").Name(), option.Child("value").Attr("string_value"); strings.ToLower(name) {
		case "description":
			f.Description = value
		case "rounding_mode":
			f.RoundingMode = value
		default:
			return e.newSource().errorAt(option.Start, "Unknown option: "+name)
		}
	}
	return nil
}
