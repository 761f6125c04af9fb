package sandbox

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

type queryParameter struct {
	Name  string         `json:"name,omitzero"`
	Type  parameterType  `json:"parameterType"`
	Value parameterValue `json:"parameterValue"`
}

type parameterType struct {
	Kind    string         `json:"type"`
	Array   *parameterType `json:"arrayType,omitzero"`
	Members []struct {
		Name string        `json:"name"`
		Type parameterType `json:"type"`
	} `json:"structTypes,omitempty"`
}

type parameterValue struct {
	Scalar  jsontext.Value            `json:"value,omitempty"`
	Items   []parameterValue          `json:"arrayValues,omitempty"`
	Members map[string]parameterValue `json:"structValues,omitempty"`
}

func parseParameters(requested []queryParameter) ([]zetasql.Parameter, error) {
	var parameters []zetasql.Parameter
	for _, p := range requested {
		if p.Name == "" {
			return nil, newUnsupportedError("positional parameters")
		}
		t, err := p.Type.parseType()
		if err != nil {
			return nil, err
		}
		value, err := p.Value.parseValue(t)
		if err != nil {
			return nil, newInvalidError("Invalid value for query parameter %s: %v", p.Name, err)
		}
		parameters = append(parameters, zetasql.Parameter{Name: p.Name, Type: t, Value: value})
	}
	return parameters, nil
}

func (p *parameterType) parseType() (data.Type, error) {
	t := data.Type{Kind: data.ParseKind(p.Kind)}
	switch {
	case strings.EqualFold(p.Kind, string(data.Array)) && p.Array != nil:
		element, err := p.Array.parseType()
		return data.Type{Kind: data.Array, Elem: &element}, err
	case t.Kind == "":
		return t, newInvalidError("Invalid query parameter type: %s", p.Kind)
	case t.Kind == data.Range:
		return t, newUnsupportedError("RANGE parameters")
	}
	for _, m := range p.Members {
		member, err := m.Type.parseType()
		if err != nil {
			return t, err
		}
		t.Members = append(t.Members, data.Member{Name: m.Name, Type: member})
	}
	return t, nil
}

func (p parameterValue) parseValue(t data.Type) (data.Value, error) {
	var items []data.Value
	var firstErr error
	add := func(item data.Value, err error) { items, firstErr = append(items, item), cmp.Or(firstErr, err) }
	switch {
	case t.Kind == data.Array:
		for _, item := range p.Items {
			add(item.parseValue(*t.Elem))
		}
	case t.Kind == data.Struct:
		for _, m := range t.Members {
			add(p.Members[m.Name].parseValue(m.Type))
		}
	case len(p.Scalar) == 0 || p.Scalar.Kind() == 'n':
		return data.Value{}, nil
	default:
		text := string(p.Scalar)
		if p.Scalar.Kind() == '"' {
			_ = json.Unmarshal(p.Scalar, &text)
		}
		return load.ParseValue(new(data.NewField(data.Member{Type: t})), text)
	}
	return data.List(items...), firstErr
}
