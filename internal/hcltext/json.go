package hcltext

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// FromJSON writes JSON as an HCL expression with its keys in the same order, each
// object in an array on a line of its own. Indenting is left to hclwrite.Format.
func FromJSON(text []byte) (string, error) {
	var out strings.Builder
	err := writeValue(&out, jsontext.NewDecoder(bytes.NewReader(text)))
	return out.String(), err
}

func writeValue(out *strings.Builder, in *jsontext.Decoder) error {
	token, err := in.ReadToken()
	switch {
	case err != nil:
		return err
	case token.Kind() == '"':
		out.WriteString(Quote(token.String()))
		return nil
	case token.Kind() == '{':
		return writeList(out, in, "{ ", ", ", " }", writeMember)
	case token.Kind() != '[':
		out.WriteString(token.String())
		return nil
	case in.PeekKind() == '{':
		return writeList(out, in, "[\n", ",\n", ",\n]", writeValue)
	}
	return writeList(out, in, "[", ", ", "]", writeValue)
}

type writeFunc func(*strings.Builder, *jsontext.Decoder) error

func writeList(out *strings.Builder, in *jsontext.Decoder, open, between, end string, writeItem writeFunc) error {
	out.WriteString(open)
	for separator := ""; in.PeekKind() != '}' && in.PeekKind() != ']'; separator = between {
		out.WriteString(separator)
		if err := writeItem(out, in); err != nil {
			return err
		}
	}
	out.WriteString(end)
	_, err := in.ReadToken()
	return err
}

func writeMember(out *strings.Builder, in *jsontext.Decoder) error {
	token, err := in.ReadToken()
	if err != nil {
		return err
	}
	key := token.String()
	if !hclsyntax.ValidIdentifier(key) || key == "for" {
		key = Quote(key)
	}
	out.WriteString(key + " = ")
	return writeValue(out, in)
}
