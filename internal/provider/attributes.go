package provider

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
)

func optionalStringAttribute(description string) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, MarkdownDescription: description}
}

// optionalEnumAttribute lists choices in both the validator and the description.
func optionalEnumAttribute(description string, choices []string) schema.StringAttribute {
	attribute := optionalStringAttribute(description + " One of `" + strings.Join(choices, "`, `") + "`.")
	attribute.Validators = []validator.String{stringvalidator.OneOfCaseInsensitive(choices...)}
	return attribute
}

func computedStringAttribute(description string) schema.StringAttribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: description}
}

func computedInt64Attribute(description string) schema.Int64Attribute {
	return schema.Int64Attribute{Computed: true, MarkdownDescription: description}
}

func computedBoolAttribute(description string) schema.BoolAttribute {
	return schema.BoolAttribute{Computed: true, MarkdownDescription: description}
}
