package provider

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/terraform-plugin-framework/diag"
)

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// readPrivate decodes what writePrivate stored under key, or returns the zero value if key is absent.
func readPrivate[T any](ctx context.Context, private privateState, key string, diags *diag.Diagnostics) (value T) {
	text, keyDiags := private.GetKey(ctx, key)
	diags.Append(keyDiags...)
	if text == nil {
		return value
	}
	if err := json.Unmarshal(text, &value); err != nil {
		diags.AddError("Cannot read private state", err.Error())
	}
	return value
}

func writePrivate[T any](ctx context.Context, private privateState, key string, value T, diags *diag.Diagnostics) {
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		diags.AddError("Cannot write private state", err.Error())
	}
	diags.Append(private.SetKey(ctx, key, text)...)
}
