package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
)

// isFullyKnown reports whether a value contains no unknown value, at any depth.
func isFullyKnown(ctx context.Context, value attr.Value) bool {
	if value.IsNull() {
		return true
	}
	raw, err := value.ToTerraformValue(ctx)
	return err == nil && raw.IsFullyKnown()
}

func nullIfEmpty(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}

// getKnownStrings reads the elements of a list or set, without the null and unknown ones.
func getKnownStrings(collection interface{ Elements() []attr.Value }) []string {
	var texts []string
	for _, element := range collection.Elements() {
		if text, ok := element.(types.String); ok && hasValue(text) {
			texts = append(texts, text.ValueString())
		}
	}
	return texts
}

// getKnownStringMap reads a map, without its null and unknown elements.
func getKnownStringMap(value types.Map) map[string]string {
	texts := map[string]string{}
	for key, element := range value.Elements() {
		if text, ok := element.(types.String); ok && hasValue(text) {
			texts[key] = text.ValueString()
		}
	}
	return texts
}

// newStringMapValue is never null. It avoids the reflection of types.MapValueFrom, which is slow for a large map.
func newStringMapValue(texts map[string]string) types.Map {
	elements := make(map[string]attr.Value, len(texts))
	for key, text := range texts {
		elements[key] = types.StringValue(text)
	}
	return types.MapValueMust(types.StringType, elements)
}

func hasValue(value attr.Value) bool { return !value.IsNull() && !value.IsUnknown() }

// decodeObject decodes an object. Null and unknown attributes become zero values unless their field in T can represent them.
func decodeObject[T any](ctx context.Context, object types.Object, diags *diag.Diagnostics) (model T) {
	if hasValue(object) {
		diags.Append(object.As(ctx, &model, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true, UnhandledUnknownAsEmpty: true})...)
	}
	return model
}

// encodeObject encodes model, or null unless isPresent, with the type of prototype.
func encodeObject[T any](ctx context.Context, prototype types.Object, isPresent bool, model T, diags *diag.Diagnostics) types.Object {
	if !isPresent {
		return types.ObjectNull(prototype.AttributeTypes(ctx))
	}
	object, objectDiags := types.ObjectValueFrom(ctx, prototype.AttributeTypes(ctx), model)
	diags.Append(objectDiags...)
	return object
}

func emptyMapIfNull(value types.Map) types.Map {
	if value.IsNull() {
		return newStringMapValue(nil)
	}
	return value
}
