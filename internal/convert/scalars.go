package convert

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// maxSafeInteger is 2^53-1. BigQuery requires quotes around a larger INTEGER.
const maxSafeInteger = "9007199254740991"

// writeScalar writes a value of a scalar column, given as bare text.
//
// It checks every value, since inference has not read those of a format that declares its schema.
func (r *rewriter) writeScalar(c *column, text []byte) error {
	var ok bool
	switch c.typeSet {
	case value.InInteger:
		ok = r.writeInteger(text)
	case value.InFloat:
		ok = r.writeFloat(text)
	case value.InNumeric, value.InBigNumeric:
		ok = r.writeDecimal(c, text)
	case value.InBoolean:
		r.out, ok = append(r.out, text...), string(text) == "true" || string(text) == "false"
	case value.InDate, value.InTime, value.InDateTime, value.InTimestamp:
		ok = r.writeTemporal(c, text)
	default:
		var err error
		r.out, err = jsontext.AppendQuote(r.out, text)
		ok = err == nil && (c.typeSet != value.InString || c.MaxLength == 0 || c.Allows(schema.Size{Length: utf8.RuneCount(text)}))
	}
	if !ok {
		return c.newMismatchError()
	}
	return nil
}

func parseNumber(text []byte) (number value.Number, ok bool) {
	ok = len(text) > 0 && number.Parse(text) == len(text)
	return number, ok
}

func (r *rewriter) writeInteger(text []byte) bool {
	number, ok := parseNumber(text)
	switch {
	case !ok:
		return false
	case !number.IsDecimal && len(number.IntegerPart) < len(maxSafeInteger) && string(text) != "-0":
		r.out = append(r.out, text...)
		return true
	}
	if class, _ := number.Classify(); (class.LoadableTypes|class.ConvertibleTypes)&value.InInteger == 0 {
		return false
	}
	var buffer [len("-9223372036854775808")]byte
	plain := number.AppendPlain(buffer[:0])
	digits := bytes.TrimPrefix(plain, []byte("-"))
	if len(digits) > len(maxSafeInteger) || len(digits) == len(maxSafeInteger) && string(digits) > maxSafeInteger {
		r.out = appendInQuotes(r.out, plain)
	} else {
		r.out = append(r.out, plain...)
	}
	return true
}

func (r *rewriter) writeFloat(text []byte) bool {
	number, ok := parseNumber(text)
	if !ok {
		r.out = appendInQuotes(r.out, text)
		return len(text) > 0 && value.DetectTextTypes(text)&value.InFloat != 0
	}
	r.out = append(r.out, text...)
	if number.IsDecimal || len(number.IntegerPart) <= value.SafeDoubleDigits {
		return true
	}
	// A large double may be written without point or exponent.
	number.IsDecimal = true
	class, _ := number.Classify()
	return class.LoadableTypes&value.InFloat != 0
}

// writeDecimal always quotes, since most readers of JSON parse an unquoted number as a double.
func (r *rewriter) writeDecimal(c *column, text []byte) bool {
	number, ok := parseNumber(text)
	if !ok {
		return false
	}
	class, size := number.Classify()
	if class.LoadableTypes&c.typeSet == 0 || !c.Allows(size) {
		return false
	}
	if len(number.FractionPart) <= schema.NumericScale && !bytes.ContainsAny(text, "eE") {
		r.out = appendInQuotes(r.out, text)
	} else {
		r.out = append(number.AppendPlain(append(r.out, '"')), '"')
	}
	return true
}

func needsQuotesInJSON(text []byte) bool {
	number, isFinite := parseNumber(text)
	if !isFinite {
		return true
	}
	if len(text) <= value.SafeDoubleDigits && number.Exponent == 0 {
		return false
	}
	class, _ := number.Classify()
	return class.LoadableTypes&value.InJSON == 0
}

// appendInQuotes is for text that needs no escapes.
func appendInQuotes(out, text []byte) []byte {
	return append(append(append(out, '"'), text...), '"')
}
