package hcltext_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
)

// Terraform keeps its strings in NFC, so that is what text reads back as.
func FuzzFormatOverride_RoundTrip(f *testing.F) {
	f.Add("user.id")
	f.Add("${a} %{b} $${c} \"\\\n\x00 e\u0301")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		override := hcltext.FormatOverride(text, "name = "+hcltext.Quote(text))
		var actual map[string]struct{ Name string }
		converted, err := hcltext.ObjectAsJSON([]byte(override))
		if err == nil {
			err = json.Unmarshal(converted, &actual)
		}
		expected := norm.NFC.String(text)
		if settings, found := actual[expected]; err != nil || !found || settings.Name != expected {
			t.Errorf("%s reads back as %s, %v", override, converted, err)
		}
	})
}

func FuzzFromJSON_RoundTrip(f *testing.F) {
	f.Add(`[{"name": "a", "for": [true, null], "a b": {"null": "${x}"}, "fields": [{}, []]}]`)
	f.Fuzz(func(t *testing.T, text string) {
		// Schemas write their numbers as strings, and HCL has a grammar of its own for them.
		value := jsontext.Value(text)
		if value.Canonicalize() != nil || !norm.NFC.IsNormal(value) || strings.ContainsAny(text, "0123456789") {
			return
		}
		written, err := hcltext.FromJSON(value)
		if err != nil {
			t.Fatal(err)
		}
		actual, err := hcltext.ObjectAsJSON([]byte("v = " + written))
		if err == nil {
			err = (*jsontext.Value)(&actual).Canonicalize()
		}
		if err != nil || string(actual) != `{"v":`+string(value)+"}" {
			t.Errorf("%s reads back as %s, %v", written, actual, err)
		}
	})
}

func FuzzObjectAsJSON(f *testing.F) {
	f.Add(`a = { type = "INT64", tuple = ["x", "y"] } # why`)
	f.Add(`{"a": {"exclude": true}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if converted, err := hcltext.ObjectAsJSON([]byte(text)); err == nil && !json.Valid(converted) {
			t.Errorf("%q gives %s", text, converted)
		}
	})
}

func TestObjectAsJSON_RejectsHugeNumbers(t *testing.T) {
	for _, text := range []string{"1:1E211111117", "1e-211111117 = {}", `a = { name = "${1e211111117}x" }`} {
		if _, err := hcltext.ObjectAsJSON([]byte(text)); err == nil || !strings.Contains(err.Error(), "out of range") {
			t.Errorf("%s: got %v", text, err)
		}
	}
	if actual, err := hcltext.ObjectAsJSON([]byte("2024 = {}")); string(actual) != `{"2024":{}}` {
		t.Errorf("got %s, %v", actual, err)
	}
}
