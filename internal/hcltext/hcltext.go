// Package hcltext writes configuration for users to paste, and reads it back.
package hcltext

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Quote makes any text one HCL string, with no template in it.
func Quote(text string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
}

// FormatOverride returns one entry of overrides. The attributes are HCL, such as `type = "JSON"`.
func FormatOverride(path, attributes string) string {
	if attributes == "" {
		return Quote(path) + " = {}"
	}
	return Quote(path) + " = { " + attributes + " }"
}

// ObjectAsJSON turns an object in JSON or HCL into JSON. HCL may leave out the
// outer braces, so that the result of FormatOverride can be pasted.
func ObjectAsJSON(text []byte) ([]byte, error) {
	if jsontext.Value(text).IsValid() {
		return text, nil
	}
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		text = slices.Concat([]byte("{"), text, []byte("\n}"))
	}
	expression, diags := hclsyntax.ParseExpression(text, "text", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	if diags := hclsyntax.VisitAll(expression, checkNumberRange); diags.HasErrors() {
		return nil, diags
	}
	value, diags := expression.Value(nil)
	if diags.HasErrors() {
		return nil, diags
	}
	return ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
}

// checkNumberRange rejects a number such as 1e999999999, which would take hours to format.
func checkNumberRange(node hclsyntax.Node) hcl.Diagnostics {
	const maxBinaryExponent = 1024
	literal, ok := node.(*hclsyntax.LiteralValueExpr)
	if !ok || literal.Val.Type() != cty.Number {
		return nil
	}
	if exponent := literal.Val.AsBigFloat().MantExp(nil); max(exponent, -exponent) <= maxBinaryExponent {
		return nil
	}
	return hcl.Diagnostics{
		{Severity: hcl.DiagError, Summary: "The number is out of range", Detail: "Put it in quotes.", Subject: &literal.SrcRange},
	}
}
