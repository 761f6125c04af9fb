// Package fileschema is the common code of the formats that declare their columns, such as
// Parquet and Avro. Their columns are known without reading a record.
package fileschema

import (
	"fmt"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// Limits on a file's own schema. Both far exceed BigQuery's limits, which inference
// meets by making the columns that are too wide or too deep JSON.
const (
	MaxDepth = 500
	MaxTypes = 100_000
)

// ErrTooLarge is the error for a schema that exceeds MaxDepth or MaxTypes.
var ErrTooLarge = fmt.Errorf("its schema has more than %d columns or nests more than %d deep", MaxTypes, MaxDepth)

// File is the content of a footer or header.
type File struct {
	Columns []Field
	// RecordCount is -1 if the format does not store it.
	RecordCount int64
	// UnloadableCodec names a compression codec in the file that a load job does not read.
	UnloadableCodec string
	// LoadsDateTimeAsUTC is set if a load job reads a time without a zone into a TIMESTAMP column as UTC.
	LoadsDateTimeAsUTC bool
}

// Field is a named column.
type Field struct {
	Name, Doc string
	// Alias is another key that a contract allows instead of Name.
	Alias string
	Type
}

// Type describes the values of a column, or the elements of a list.
type Type struct {
	// BigQueryType is the equivalent column type. It is empty for a list, and for a column that is declared to be always null.
	BigQueryType schema.Type
	// Digits before the point and Scale after it bound an exact number.
	Digits, Scale int
	// HasMeasuredDigits is set when Digits comes from statistics of the values, not from their type.
	HasMeasuredDigits bool
	// MaxLength bounds the characters of text, unless it is 0.
	MaxLength   int
	Nullability Nullability
	Annotation  Annotation

	Fields []Field
	// Element is set for a list. A map is a list of records of key and value.
	Element *Type
}

// Nullability is what a file declares or shows about null values.
type Nullability uint8

// The values of Nullability.
const (
	NotNullable Nullability = iota
	// HasNoNulls is a type that allows null, in a file that is known to contain none.
	HasNoNulls
	MayHaveNulls
	HasNulls
)

// Annotation is a property of a type that BigQueryType does not express, and that affects a load job.
type Annotation uint8

// The annotations.
const (
	NoAnnotation Annotation = iota
	Decimal
	Enum
	Map
	// UnannotatedBytes may be text.
	UnannotatedBytes
	// Unsigned numbers are not known to stay below 2^63.
	Unsigned
	// Nanoseconds times may have more digits than their BigQueryType keeps.
	Nanoseconds
	// Int96 timestamps count nanoseconds too, but a load job reads them.
	Int96
	// Int96Micros timestamps are from a writer that has only microseconds.
	Int96Micros
	// TooPrecise times are known to have more.
	TooPrecise
	// OutOfRange times are known to include one outside the years 1 to 9999.
	OutOfRange
	// LocalMillis is a Parquet timestamp without a zone, in milliseconds.
	LocalMillis
	// Union is a record with one field for each branch of an Avro union.
	Union
	// Recursive is a record's reference to its own type.
	Recursive
	// UndocumentedType is a logical type that load jobs are not documented to read.
	UndocumentedType

	// AnyNumber is a contract's number without a precision, for which decimal_type and the samples choose the type.
	AnyNumber
	// MixedScalars is a STRING for which a contract also allows numbers or booleans.
	MixedScalars
	// OpenRecord is a record in which a contract permits other keys.
	OpenRecord
	// DynamicKeys is an object for which a contract describes values under keys that it does not list.
	DynamicKeys
)

// NewInteger returns a 64-bit integer type with at most the given number of digits.
func NewInteger(digits int) Type { return Type{BigQueryType: schema.Integer, Digits: digits} }

// NewDecimal returns an exact number type, with the first BigQueryType that can represent it.
func NewDecimal(precision, scale int) (Type, error) {
	const maxPrecision = 1000 // as in PostgreSQL
	if scale < 0 || precision < 1 || max(precision, scale) > maxPrecision {
		return Type{}, fmt.Errorf("DECIMAL(%d, %d) is not a valid type", precision, scale)
	}
	decimal := Type{BigQueryType: schema.String, Digits: max(precision-scale, 0), Scale: scale, Annotation: Decimal}
	switch {
	case decimal.Digits <= schema.NumericDigits && scale <= schema.NumericScale:
		decimal.BigQueryType = schema.Numeric
	case decimal.Digits <= schema.BigNumericDigits && scale <= schema.BigNumericScale:
		decimal.BigQueryType = schema.BigNumeric
	}
	return decimal, nil
}

// IsTextColumn reports whether the bytes of a column are to be written as text.
// The path has the file's names for the column and its ancestors.
type IsTextColumn func(path []string) bool
