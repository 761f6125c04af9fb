package provider

import (
	"context"
	"maps"
	"math/big"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// marshalDynamic encodes a known value as jsonencode does, but omits null
// attributes, which Terraform treats as unset.
func marshalDynamic(dynamic types.Dynamic) (jsontext.Value, error) {
	value, err := dynamic.ToTerraformValue(context.Background())
	if err != nil {
		return nil, err
	}
	return json.Marshal(value, json.WithMarshalers(json.MarshalToFunc(func(out *jsontext.Encoder, value tftypes.Value) error {
		var (
			text       string
			boolean    bool
			number     big.Float
			elements   []tftypes.Value
			attributes map[string]tftypes.Value
		)
		switch {
		case value.IsNull():
			return out.WriteToken(jsontext.Null)
		case value.As(&text) == nil:
			return out.WriteToken(jsontext.String(text))
		case value.As(&boolean) == nil:
			return out.WriteToken(jsontext.Bool(boolean))
		case value.As(&number) == nil:
			return out.WriteValue(number.Append(nil, 'f', -1))
		case value.As(&elements) == nil:
			return json.MarshalEncode(out, elements)
		}
		if err := value.As(&attributes); err != nil {
			return err
		}
		attributes = maps.Clone(attributes)
		maps.DeleteFunc(attributes, func(_ string, attribute tftypes.Value) bool { return attribute.IsNull() })
		return json.MarshalEncode(out, attributes)
	})), json.Deterministic(true))
}
