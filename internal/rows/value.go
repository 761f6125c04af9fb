package rows

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// appendScalarText appends a scalar whose REST encoding is wire. Integers and decimals
// are not parsed, so they cannot be rounded.
func appendScalarText(out []byte, field *schema.Field, wire []byte) ([]byte, error) {
	switch field.Type {
	case schema.Timestamp:
		return appendTimestamp(out, wire)
	case schema.Range:
		if field.RangeElement == schema.Timestamp {
			return appendTimestampRange(out, wire)
		}
	case schema.JSON:
		return appendCompactJSON(out, wire)
	case schema.Float:
		number, err := strconv.ParseFloat(string(wire), 64)
		return appendFloat(out, number), err
	default:
	}
	return append(out, wire...), nil
}

// appendCompactJSON writes one line, regardless of whitespace. Numbers and escapes are unchanged.
func appendCompactJSON[Text string | []byte](out []byte, text Text) ([]byte, error) {
	return jsontext.AppendFormat(out, text, jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true))
}

// appendTimestamp formats Unix microseconds in RFC 3339. Picoseconds are already in that format.
func appendTimestamp(out, wire []byte) ([]byte, error) {
	if bytes.HasSuffix(wire, []byte("Z")) {
		return append(out, wire...), nil
	}
	micros, err := strconv.ParseInt(string(wire), 10, 64)
	return appendUnixMicros(out, micros), err
}

func appendTimestampRange(out, wire []byte) ([]byte, error) {
	start, end, _ := bytes.Cut(bytes.Trim(wire, "[)"), []byte(", "))
	appendBound := func(out, bound []byte) ([]byte, error) {
		if string(bound) == "UNBOUNDED" || string(bound) == "NULL" {
			return append(out, "UNBOUNDED"...), nil
		}
		return appendTimestamp(out, bound)
	}
	out, startErr := appendBound(append(out, '['), start)
	out, endErr := appendBound(append(out, ", "...), end)
	return append(out, ')'), errors.Join(startErr, endErr)
}

// formatNonFinite returns NaN, Infinity or -Infinity, as a load job accepts them, or "" for a finite float.
func formatNonFinite(text []byte) string {
	switch digits := bytes.TrimLeft(text, "+-"); {
	case len(digits) == 0 || digits[0] <= '9':
		return ""
	case digits[0] == 'N' || digits[0] == 'n':
		return "NaN"
	case text[0] == '-':
		return "-Infinity"
	}
	return "Infinity"
}

// appendScalarJSON appends the text of a scalar as a JSON value.
func appendScalarJSON(out []byte, columnType schema.Type, text []byte) []byte {
	switch columnType {
	case schema.String:
	case schema.Float:
		if formatNonFinite(text) == "" {
			return append(out, text...)
		}
	case schema.Date, schema.Time, schema.DateTime, schema.Timestamp, schema.Bytes:
		return append(append(append(out, '"'), text...), '"')
	case schema.Interval:
		if quoted, ok := value.AppendISOInterval(append(out, '"'), text); ok {
			return append(quoted, '"')
		}
	default:
		if isTextJSON(columnType) {
			return append(out, text...)
		}
	}
	return appendQuoted(out, text)
}

// isTextJSON reports whether the text of every value of the type is valid JSON as it is.
func isTextJSON(t schema.Type) bool {
	return t == schema.Boolean || t == schema.Integer || t.IsDecimal() || t == schema.JSON
}

// omitsNull reports whether a NULL is written by omitting its key. In a JSON
// column null is a value, and a load job distinguishes the two in this way.
func omitsNull(field *schema.Field) bool { return field.Type == schema.JSON && !field.IsRepeated() }

// isPlainASCII marks the bytes that a JSON string contains without an escape or a UTF-8 check.
var isPlainASCII = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

func appendQuoted[Text string | []byte](out []byte, text Text) []byte {
	for i := range len(text) {
		if !isPlainASCII[text[i]] {
			out, _ = jsontext.AppendQuote(out, text) // fails only on invalid UTF-8, which a STRING cannot contain
			return out
		}
	}
	return append(append(append(out, '"'), text...), '"')
}
