package diag

import "github.com/bqschema/terraform-provider-bqschema/internal/hcltext"

// Remedy is one way to resolve a finding.
type Remedy struct {
	// Purpose is what Setting achieves or, without a Setting, an instruction.
	Purpose string
	Setting Setting
}

func (r Remedy) format(syntax Syntax) string {
	if r.Setting == (Setting{}) {
		return r.Purpose
	}
	return r.Purpose + ", " + syntax(r.Setting)
}

// Setting is a reading option or an entry of overrides.
type Setting struct {
	// Option is the name of an argument, such as "csv.footer_rows". It is empty for an override.
	Option string
	// OverridePath is the key of an override.
	OverridePath string
	// Value is HCL: the option's value, which is empty if the user must choose it, or the override's attributes.
	Value string
}

// Option returns the setting of a reading option to an HCL value, such as `"fail"` or `0`.
func Option(name, value string) Setting { return Setting{Option: name, Value: value} }

// Override returns an override with HCL attributes, such as `exclude = true`.
func Override(path, attributes string) Setting { return Setting{OverridePath: path, Value: attributes} }

// Syntax renders a setting as an instruction that starts with a lower-case verb.
type Syntax func(Setting) string

// HCL is the Syntax of a Terraform configuration.
func HCL(setting Setting) string {
	switch {
	case setting.Option == "":
		return "add the override " + hcltext.FormatOverride(setting.OverridePath, setting.Value)
	case setting.Value == "":
		return "set " + setting.Option
	}
	return "set " + setting.Option + " = " + setting.Value
}
