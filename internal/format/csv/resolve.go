package csv

import (
	"cmp"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// resolvedClass is a lexicalClass under the conventions of its file.
type resolvedClass struct {
	kind      cellKind
	value     value.Class
	ambiguity ambiguity
	// marker is the word of a markerCell, which isAlwaysNull if it is NULL even in a STRING column.
	marker                                                         string
	isAlwaysNull, isPlaceholder, isPadded, hasUnit, isStoredAsText bool
	// hasUnprovenComma is set for a number such as 1,234 whose column does not prove what the comma separates.
	hasUnprovenComma bool
	// loadFormat is the SQL format of a formatted date, if a load job can read the cell with one.
	loadFormat string
}

func (c resolvedClass) isValue() bool     { return c.kind > markerCell }
func (c resolvedClass) isText() bool      { return c.kind == textCell || c.kind == codeCell }
func (c resolvedClass) isAmbiguous() bool { return c.ambiguity != noAmbiguity }

// category returns value.Integer for any number and value.Date for any date or time, even an ambiguous one.
func (c resolvedClass) category() value.Kind {
	switch {
	case c.kind == separatedNumberCell || c.value.Kind.IsNumber():
		return value.Integer
	case c.kind == formattedDateCell || c.value.Kind.IsTemporal():
		return value.Date
	}
	return c.value.Kind
}

// parseOptions are the formats of one column of one file.
type parseOptions struct {
	// Separator is decimalPoint or decimalComma.
	Separator int
	// DateFormat is that of the formatted dates, or nil.
	DateFormat *temporal.Format
}

// columnResolver applies the conventions of a file to one of its columns.
type columnResolver struct {
	parseOptions
	layout                         *fileLayout
	evidence                       *formatEvidence
	isSeparatorUnproven            bool
	numberAmbiguity, dateAmbiguity ambiguity
}

func (c *conventions) newColumnResolver(index int) *columnResolver {
	r := &columnResolver{layout: c.fileLayout, evidence: &c.columns[index]}
	r.Separator, r.isSeparatorUnproven, r.numberAmbiguity = c.chooseSeparator(r.evidence)
	r.DateFormat, r.dateAmbiguity = c.chooseDateFormat(r.evidence)
	return r
}

var formattedDateClasses = map[schema.Type]value.Class{
	schema.Date:      {Kind: value.Date, ConvertibleTypes: value.InDate | value.InDateTime | value.InTimestamp},
	schema.Time:      {Kind: value.Time, ConvertibleTypes: value.InTime},
	schema.DateTime:  {Kind: value.DateTime, ConvertibleTypes: value.InDateTime},
	schema.Timestamp: {Kind: value.Timestamp, ConvertibleTypes: value.InTimestamp},
}

// resolveBucket returns the meaning of a bucket's cells. For an ambiguous one, First is the cell that shows the cause.
func (r *columnResolver) resolveBucket(bucket profile.Bucket[lexicalClass]) profile.Bucket[resolvedClass] {
	cell, first, proof := bucket.Class, bucket.First, r.evidence.proof
	class := resolvedClass{
		kind: cell.Kind, value: cell.Classes[r.Separator], isPadded: cell.Padded, hasUnit: cell.HasUnit,
		isStoredAsText: cell.IsStoredAsText,
	}
	switch {
	case cell.Kind == markerCell && r.layout.isPlaceholder(int(cell.Marker)), cell.Ambiguous && r.evidence.mayBeCodes:
		class = resolvedClass{kind: textCell, value: textClass, isPlaceholder: cell.Kind == markerCell}
	case cell.Kind == markerCell:
		class.marker, class.isAlwaysNull = r.layout.Markers[cell.Marker], r.layout.isAlwaysNull(int(cell.Marker), cell.Quoted)
	case cell.Kind == separatedNumberCell && r.numberAmbiguity == otherSeparator:
		// The column itself is unambiguous, so an override can give it a numeric type.
		class.value, class.ambiguity = requireConversion(class.value), otherSeparator
		class.value.Kind, first = value.Text, profile.FindEarliest(proof[decimalPoint], proof[decimalComma])
	case cell.Kind == separatedNumberCell && r.numberAmbiguity != noAmbiguity:
		class.value, class.ambiguity = textClass, r.numberAmbiguity
		if r.numberAmbiguity == mixedSeparators {
			first = slices.MaxFunc(proof[:], profile.Position.Compare)
		}
	case cell.Kind == separatedNumberCell:
		class.hasUnprovenComma = r.isSeparatorUnproven && cell.Classes[decimalComma].Kind == value.Decimal
	case cell.Kind == formattedDateCell && r.dateAmbiguity != noAmbiguity:
		class.value, class.ambiguity, first = textClass, r.dateAmbiguity, cmp.Or(r.evidence.dateConflict, first)
	case cell.Kind == formattedDateCell:
		class.value = requireConversion(formattedDateClasses[r.DateFormat.Type()])
		if !cell.NeedsConversion && !cell.Padded {
			class.loadFormat = r.DateFormat.SQLFormat()
		}
	}
	if class.isPadded && class.isValue() {
		class.value = requireConversion(class.value)
	}
	return profile.Bucket[resolvedClass]{Class: class, Count: bucket.Count, First: first}
}
