// Package value classifies single values by the column types that represent them unchanged, and parses and formats numbers.
package value

import (
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// Kind is the category of a value that determines its column's candidate types.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	// Integer is a number with neither point nor exponent.
	Integer
	// Decimal is a number with a point or an exponent.
	Decimal
	Text
	Date
	Time
	DateTime
	Timestamp
	// TooPrecise is a time with more fraction digits than BigQuery keeps.
	TooPrecise
	Object
	Array
)

// IsNumber reports whether k is Integer or Decimal.
func (k Kind) IsNumber() bool { return k == Integer || k == Decimal }

// IsTemporal reports whether k is a date or time.
func (k Kind) IsTemporal() bool { return Date <= k && k <= TooPrecise }

// TypeSet is a set of column types.
type TypeSet uint16

// The sets of one type, in the order of schema.Types.
const (
	InBoolean TypeSet = 1 << iota
	InInteger
	InFloat
	InNumeric
	InBigNumeric
	InString
	InBytes
	InDate
	InTime
	InDateTime
	InTimestamp
	InGeography
	InJSON
	InInterval
	InRange
	InRecord

	AllTypes = ^TypeSet(0)
)

// NewTypeSet returns the set that contains only t.
func NewTypeSet(t schema.Type) TypeSet { return 1 << slices.Index(schema.Types, t) }

// Has reports whether t is in the set.
func (s TypeSet) Has(t schema.Type) bool { return s&NewTypeSet(t) != 0 }

// List returns the types in the set.
func (s TypeSet) List() []schema.Type {
	var types []schema.Type
	for i, t := range schema.Types {
		if s&(1<<i) != 0 {
			types = append(types, t)
		}
	}
	return types
}

// Class is the properties of a value that inference uses, except its size.
type Class struct {
	Kind Kind
	// MatchesFormat is set when the value matches the date format of its column's override.
	MatchesFormat bool
	// IsAtRangeLimit is set on a time without a zone on BigQuery's first or last day, which a zone can move out of range.
	IsAtRangeLimit bool
	// LoadableTypes are the types into which a load job reads the value unchanged.
	LoadableTypes TypeSet
	// ConvertibleTypes are further types that represent it after conversion.
	ConvertibleTypes TypeSet
	// DeclaredTypes contains the type that a file's schema declares for the value, if any.
	DeclaredTypes TypeSet
}

// The classes of JSON values that need no further classification.
var (
	NullClass   = Class{Kind: Null, LoadableTypes: AllTypes}
	BoolClass   = Class{Kind: Bool, LoadableTypes: InBoolean | InString | InJSON}
	TextClass   = Class{Kind: Text, LoadableTypes: InString | InJSON}
	Base64Class = Class{Kind: Text, LoadableTypes: InString | InJSON | InBytes}
	ObjectClass = Class{Kind: Object, LoadableTypes: InRecord | InJSON, ConvertibleTypes: InString | InGeography}
	ArrayClass  = Class{Kind: Array, LoadableTypes: InJSON, ConvertibleTypes: InString}
)
