package value

import (
	"bytes"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// ClassifyString classifies the content of a JSON string. Only a date or time
// has a Kind other than Text, but LoadableTypes has each type into which a load
// job reads it without loss. The caller must set the Length.
func ClassifyString(text []byte) (Class, schema.Size) {
	class, size := TextClass, schema.Size{}
	if len(text) == 0 {
		return Base64Class, size
	}
	if first := text[0]; first-'0' <= 9 || first == '-' {
		if temporal, ok := ClassifyTemporal(text); ok {
			return temporal, size
		}
		var number Number
		if number.Parse(text) == len(text) {
			var asNumber Class
			asNumber, size = number.Classify()
			class.LoadableTypes |= asNumber.LoadableTypes
			class.ConvertibleTypes = asNumber.ConvertibleTypes
		}
	}
	// A load job reads a RANGE only from CSV.
	types := DetectTextTypes(text)
	class.LoadableTypes |= types &^ InRange
	class.ConvertibleTypes |= types & InRange
	return class, size
}

// DetectTextTypes returns the types, other than numbers and times, whose JSON format the
// text has. The text must not be empty.
func DetectTextTypes(text []byte) (types TypeSet) {
	if IsBase64(text) {
		types = InBytes
	}
	switch text[0] {
	case 't', 'f':
		if string(text) == "true" || string(text) == "false" {
			types |= InBoolean
		}
	case 'N', 'I', '-':
		if string(text) == "NaN" || string(text) == "Infinity" || string(text) == "-Infinity" {
			types |= InFloat
		}
	case '[':
		if isRange(text) {
			types |= InRange
		}
	case 'P':
		if isInterval(text) {
			types |= InInterval
		}
	}
	if isGeography(text) {
		types |= InGeography
	}
	return types
}

const base64Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

// base64Values contains each character's value plus 64, and 0 for other bytes.
var base64Values = func() (values [256]byte) {
	for i := range len(base64Alphabet) {
		values[base64Alphabet[i]] = byte(i) + 64
	}
	return values
}()

// IsBase64 accepts only text that reads back the same once decoded and encoded.
func IsBase64(text []byte) bool {
	if len(text) == 0 || len(text)%4 != 0 {
		return len(text) == 0
	}
	for ; len(text) > 4; text = text[4:] {
		if base64Values[text[0]]&base64Values[text[1]]&base64Values[text[2]]&base64Values[text[3]] == 0 {
			return false
		}
	}
	a, b, c, d := base64Values[text[0]], base64Values[text[1]], base64Values[text[2]], base64Values[text[3]]
	switch {
	case text[3] != '=':
		return a&b&c&d != 0
	case text[2] != '=':
		return a&b&c != 0 && c&3 == 0
	}
	return a&b != 0 && b&15 == 0
}

func containsOnly(text []byte, characters string) bool {
	return len(bytes.TrimLeft(text, characters)) == 0
}

// isInterval checks for an ISO 8601 duration with both its P and its T.
func isInterval(text []byte) bool {
	days, timePart, found := bytes.Cut(text[1:], []byte("T"))
	return found && bytes.ContainsAny(text, "0123456789") &&
		containsOnly(days, "0123456789-YMWD") && containsOnly(timePart, "0123456789-.HMS")
}

func isRange(text []byte) bool {
	start, end, found := bytes.Cut(text[1:], []byte(", "))
	end, closed := bytes.CutSuffix(end, []byte(")"))
	isBound := func(bound []byte) bool {
		_, ok := ClassifyTemporal(bound)
		return ok || string(bound) == "UNBOUNDED" || string(bound) == "NULL"
	}
	return found && closed && isBound(start) && isBound(end)
}

var wktGeometryTypes = []string{
	"POINT", "LINESTRING", "POLYGON", "MULTIPOINT", "MULTILINESTRING", "MULTIPOLYGON", "GEOMETRYCOLLECTION",
}

// isGeography checks only the outer syntax of WKT, hexadecimal WKB and GeoJSON.
// BigQuery validates the geometry.
func isGeography(text []byte) bool {
	const shortestWKB = 42
	switch last := text[len(text)-1]; {
	case last == ')' || last == 'Y':
		geometryType, _, _ := strings.Cut(strings.TrimSuffix(string(text[:min(len(text), 32)]), " EMPTY"), "(")
		for _, known := range wktGeometryTypes {
			if strings.EqualFold(strings.TrimSpace(geometryType), known) {
				return true
			}
		}
	case last == '}':
		return text[0] == '{' && (bytes.Contains(text, []byte(`"coordinates"`)) || bytes.Contains(text, []byte(`"geometries"`)))
	case len(text) >= shortestWKB && (string(text[:3]) == "010" && string(text[4:8]) == "0000" || string(text[:9]) == "000000000"):
		return containsOnly(text, "0123456789abcdefABCDEF")
	}
	return false
}
