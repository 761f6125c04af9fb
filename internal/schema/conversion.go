package schema

import (
	"slices"
	"strings"
)

// Conversion is the way in which a column that contains data changes from one type to another.
type Conversion string

// The conversions, least intrusive first.
const (
	// ConversionSame needs no change.
	ConversionSame Conversion = "same"
	// ConversionInPlace is an ALTER COLUMN SET DATA TYPE that preserves every value.
	ConversionInPlace Conversion = "in place"
	// ConversionGuarded is an ALTER COLUMN SET DATA TYPE that can round, so a query checks the stored values first.
	ConversionGuarded Conversion = "guarded"
	// ConversionRewrite copies the table through a query, after a check of the stored values.
	ConversionRewrite Conversion = "rewrite"
	// ConversionNone has no meaning for a value: the column must contain only NULL, or the user supplies the SQL.
	ConversionNone Conversion = "none"
)

// conversionMatrix has a row for each source type, with a cell for each target type in the order of Types.
//
//	=  same        i  in place    g  guarded    .  none
//	R  rewrite, where the target type can represent every value of the source type
//	r  rewrite, where it can represent only some
var conversionMatrix = map[Type][]string{
	//                        BOO INT FLO NUM BIG STR BYT DAT TIM DTM TSP GEO JSO ITV RAN REC
	Boolean:    strings.Fields("=   R   R   R   R   R   .   .   .   .   .   .   R   .   .   ."),
	Integer:    strings.Fields("r   =   g   i   i   R   .   .   .   .   .   .   R   .   .   ."),
	Float:      strings.Fields("r   r   =   r   r   R   .   .   .   .   .   .   R   .   .   ."),
	Numeric:    strings.Fields("r   r   g   =   i   R   .   .   .   .   .   .   R   .   .   ."),
	BigNumeric: strings.Fields("r   r   r   r   =   R   .   .   .   .   .   .   R   .   .   ."),
	String:     strings.Fields("r   r   r   r   r   =   R   r   r   r   r   r   R   r   r   r"),
	Bytes:      strings.Fields(".   .   .   .   .   r   =   .   .   .   .   .   R   .   .   ."),
	Date:       strings.Fields(".   .   .   .   .   R   .   =   .   R   R   .   R   .   .   ."),
	Time:       strings.Fields(".   .   .   .   .   R   .   .   =   .   .   .   R   .   .   ."),
	DateTime:   strings.Fields(".   .   .   .   .   R   .   r   .   =   R   .   R   .   .   ."),
	Timestamp:  strings.Fields(".   .   .   .   .   R   .   r   .   r   =   .   R   .   .   ."),
	Geography:  strings.Fields(".   .   .   .   .   R   .   .   .   .   .   =   R   .   .   ."),
	JSON:       strings.Fields("r   r   r   r   r   r   r   r   r   r   r   r   =   r   r   r"),
	Interval:   strings.Fields(".   .   .   .   .   R   .   .   .   .   .   .   R   =   .   ."),
	Range:      strings.Fields(".   .   .   .   .   R   .   .   .   .   .   .   R   .   =   ."),
	Record:     strings.Fields(".   .   .   .   .   R   .   .   .   .   .   .   R   .   .   ="),
}

var cellConversions = map[string]Conversion{
	"=": ConversionSame, "i": ConversionInPlace, "g": ConversionGuarded, "R": ConversionRewrite, "r": ConversionRewrite, ".": ConversionNone,
}

func (t Type) matrixCell(target Type) string { return conversionMatrix[t][slices.Index(Types, target)] }

// ConversionTo returns the cell of the conversion matrix for t and target.
func (t Type) ConversionTo(target Type) Conversion { return cellConversions[t.matrixCell(target)] }

// WidensTo reports whether target can represent every value of t.
func (t Type) WidensTo(target Type) bool { return strings.ContainsAny(t.matrixCell(target), "=iR") }

// IsNumber reports whether t is INTEGER, FLOAT, NUMERIC or BIGNUMERIC.
func (t Type) IsNumber() bool { return t == Integer || t == Float || t.IsDecimal() }

// IsDecimal reports whether t is NUMERIC or BIGNUMERIC.
func (t Type) IsDecimal() bool { return t == Numeric || t == BigNumeric }

// IsTemporal reports whether t is DATE, TIME, DATETIME or TIMESTAMP.
func (t Type) IsTemporal() bool { return t == Date || t == Time || t == DateTime || t == Timestamp }

// IsAlter reports whether ALTER COLUMN SET DATA TYPE performs the conversion.
func (c Conversion) IsAlter() bool { return c == ConversionInPlace || c == ConversionGuarded }

// listAlterTargets returns the types that SET DATA TYPE converts t to, exact types first.
func (t Type) listAlterTargets() (targets []Type) {
	for _, conversion := range []Conversion{ConversionInPlace, ConversionGuarded} {
		for _, target := range Types {
			if t.ConversionTo(target) == conversion {
				targets = append(targets, target)
			}
		}
	}
	return targets
}

// Join returns the type of a column that receives the values of both a and b, whose parameters may differ.
func Join(a, b Type) Type {
	switch {
	case a == b && a != Range, b.ConversionTo(a).IsAlter():
		return a
	case a.ConversionTo(b).IsAlter():
		return b
	case a == Record, a == JSON, b == Record, b == JSON:
		return JSON
	}
	return String
}

// ConversionTo is Type.ConversionTo with the parameters of both columns. It ignores their modes and fields.
func (f Field) ConversionTo(target Field) Conversion {
	conversion := f.Type.ConversionTo(target.Type)
	if conversion == ConversionSame && f.Parameters != target.Parameters {
		conversion = ConversionInPlace
	}
	if conversion.IsAlter() && !f.isWithin(target.Parameters) {
		return ConversionRewrite
	}
	return conversion
}

// isWithin reports whether the parameters allow every value that the column can contain.
func (f Field) isWithin(parameters Parameters) bool {
	switch {
	case f.Type == Range:
		return f.Parameters == parameters
	case parameters == Parameters{}:
		return true
	case f.Type == Integer:
		return parameters.Allows(Size{Digits: int64Digits})
	}
	return f.Parameters != Parameters{} && parameters.Allows(f.maxSize())
}

// Size is what the parameters of a column limit about a value.
type Size struct {
	// Digits and Scale count the digits before and after the decimal point, without leading or trailing zeros.
	Digits, Scale int
	// Length is in characters for STRING, and in bytes for BYTES.
	Length int
}

// Max returns the smallest Size that is at least s and other.
func (s Size) Max(other Size) Size {
	return Size{max(s.Digits, other.Digits), max(s.Scale, other.Scale), max(s.Length, other.Length)}
}

func (p Parameters) maxSize() Size {
	return Size{Digits: int(p.Precision - p.Scale), Scale: int(p.Scale), Length: int(p.MaxLength)}
}

// Allows reports whether a value of the given size is within the precision, scale and maximum length.
func (p Parameters) Allows(size Size) bool {
	limit := p.maxSize()
	if p.Precision != 0 {
		return size.Digits <= limit.Digits && size.Scale <= limit.Scale
	}
	return p.MaxLength == 0 || size.Length <= limit.Length
}
