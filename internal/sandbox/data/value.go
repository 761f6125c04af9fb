// Package data is the sandbox's model of schemas, types and stored values.
package data

import "strings"

// Kind is a GoogleSQL type name.
type Kind string

// The kinds of value.
const (
	Bool       Kind = "BOOL"
	Int64      Kind = "INT64"
	Float64    Kind = "FLOAT64"
	Numeric    Kind = "NUMERIC"
	BigNumeric Kind = "BIGNUMERIC"
	String     Kind = "STRING"
	Bytes      Kind = "BYTES"
	Date       Kind = "DATE"
	Time       Kind = "TIME"
	Datetime   Kind = "DATETIME"
	Timestamp  Kind = "TIMESTAMP"
	Geography  Kind = "GEOGRAPHY"
	JSON       Kind = "JSON"
	Interval   Kind = "INTERVAL"
	Range      Kind = "RANGE"
	Struct     Kind = "STRUCT"
	Array      Kind = "ARRAY"
)

// Type is a GoogleSQL type.
type Type struct {
	Kind    Kind
	Elem    *Type    // of an ARRAY or a RANGE
	Members []Member // of a STRUCT
}

// Member is a named type: a struct field, a result column or an argument.
type Member struct {
	Name string
	Type Type
}

// String formats t in GoogleSQL syntax.
func (t Type) String() string {
	switch t.Kind {
	case Array, Range:
		return string(t.Kind) + "<" + t.Elem.String() + ">"
	case Struct:
		members := make([]string, len(t.Members))
		for i, m := range t.Members {
			members[i] = strings.TrimSpace(m.Name + " " + m.Type.String())
		}
		return "STRUCT<" + strings.Join(members, ", ") + ">"
	default:
		return string(t.Kind)
	}
}

// Value is a stored value. The zero Value is NULL.
//
// A scalar has one canonical form, so equal values have equal Text:
//
//	BOOL, INT64          true, -12
//	FLOAT64              shortest form that round-trips; NaN, Infinity, -Infinity
//	NUMERIC, BIGNUMERIC  12.5, without exponent or trailing zeros
//	BYTES                standard base64
//	DATE, TIME           2024-01-31, 12:00:00 or 12:00:00.500000
//	DATETIME, TIMESTAMP  2024-01-31T12:00:00, 2024-01-31T12:00:00.500000Z
//	INTERVAL             1-2 3 4:5:6.789
//	JSON                 compact, with sorted keys
//
// Items contains the elements of an array, the members of a struct, or the two
// bounds of a range.
type Value struct {
	Valid bool
	Text  string
	Items []Value
}

// Scalar returns the value whose canonical form is text.
func Scalar(text string) Value { return Value{Valid: true, Text: text} }

// List returns an array, a struct or a range.
func List(items ...Value) Value { return Value{Valid: true, Items: items} }

// Row contains one value for each column of a table.
type Row []Value

// At returns value i. A row that was written before a column was added is
// short, and reads as NULL there.
func (r Row) At(i int) Value {
	if i < len(r) {
		return r[i]
	}
	return Value{}
}
