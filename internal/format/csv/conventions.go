package csv

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// ambiguity is the reason why numbers or dates cannot be given their type.
type ambiguity uint8

const (
	noAmbiguity ambiguity = iota
	// These are for cells that have several readings.
	unknownSeparator
	unknownDateOrder
	unknownCentury
	// These are for a column that contradicts its file or an option.
	otherSeparator
	otherDateOrder
	// These are for a column whose cells contradict each other.
	mixedSeparators
	mixedDateFormats
)

// formatEvidence is what one column shows about the conventions of its file.
type formatEvidence struct {
	// isMostlyTyped is false for a column of text, whose points and slashes prove nothing.
	isMostlyTyped bool
	// proof has, by decimal separator, the first number that is invalid with the other one.
	proof [2]profile.Position
	// isUndecided is set, by separator, if it occurs in a number that is valid with both.
	isUndecided [2]bool
	// mayBeCodes is set if every number may be a phone number or an IP address.
	mayBeCodes bool
	// dateFormats and dateConflict are the results of listDateFormats.
	dateFormats  []*temporal.Format
	dateConflict profile.Position
}

func collectFormatEvidence(column *columnProfile) formatEvidence {
	evidence := formatEvidence{mayBeCodes: true}
	for _, bucket := range column.classes {
		for separator, class := range bucket.Class.Classes {
			otherKind := bucket.Class.Classes[1-separator].Kind
			if class.Kind.IsNumber() && otherKind == value.Null {
				evidence.proof[separator] = profile.FindEarliest(evidence.proof[separator], bucket.First)
			}
			evidence.isUndecided[separator] = evidence.isUndecided[separator] || class.Kind == value.Decimal && otherKind == value.Integer
			evidence.mayBeCodes = evidence.mayBeCodes && (bucket.Class.Ambiguous || !class.Kind.IsNumber())
		}
	}
	typedCount := column.classes.Count(func(class lexicalClass) bool { return class.Kind > codeCell })
	evidence.isMostlyTyped = typedCount > int64(column.textCount) && !column.isPlainText()
	evidence.dateFormats, evidence.dateConflict = column.listDateFormats()
	return evidence
}

// noSeparator is the decimal separator of a file that has no evidence for one.
const noSeparator = -1

// conventions are the number and date formats of one file.
type conventions struct {
	*fileLayout
	columns []formatEvidence
	// separator is decimalPoint, decimalComma or noSeparator. It isDisputed if some column proves the other one.
	separator  int
	isDisputed bool
	// dateOrders caches detectDateOrder.
	dateOrders map[string]string
}

func detectConventions(layout *fileLayout, columns []columnProfile) *conventions {
	c := &conventions{fileLayout: layout, columns: make([]formatEvidence, len(columns)), separator: noSeparator,
		dateOrders: map[string]string{}}
	var votes [2]int
	for i := range columns {
		evidence := collectFormatEvidence(&columns[i])
		for separator, proof := range evidence.proof {
			votes[separator] += boolToInt(evidence.isMostlyTyped && !evidence.mayBeCodes && proof.IsSet() && !evidence.proof[1-separator].IsSet())
		}
		c.columns[i] = evidence
	}
	c.isDisputed = votes[decimalPoint] > 0 && votes[decimalComma] > 0
	switch {
	case layout.Options.DecimalSeparator != "":
		c.separator = strings.Index(decimalSeparators, layout.Options.DecimalSeparator)
	case votes[decimalComma] > votes[decimalPoint], c.isDisputed && votes[decimalComma] == votes[decimalPoint] && layout.Delimiter == ';':
		c.separator = decimalComma
	case votes[decimalPoint] > 0, layout.Delimiter == ',':
		c.separator = decimalPoint
	}
	return c
}

// chooseSeparator returns the decimal separator of a column. It isUnproven if neither an option nor the column's own cells give it.
func (c *conventions) chooseSeparator(column *formatEvidence) (separator int, isUnproven bool, _ ambiguity) {
	switch hasPoint, hasComma := column.proof[decimalPoint].IsSet(), column.proof[decimalComma].IsSet(); {
	case hasPoint && hasComma:
		return decimalPoint, false, mixedSeparators
	case hasPoint && c.separator == decimalComma:
		return decimalPoint, false, otherSeparator
	case hasComma && c.separator == decimalPoint:
		return decimalComma, false, otherSeparator
	case hasPoint || hasComma:
		return boolToInt(hasComma), false, noAmbiguity
	case c.Options.DecimalSeparator != "":
		return c.separator, false, noAmbiguity
	case c.separator == noSeparator || c.isDisputed,
		// Only the convention of comma-separated files makes a separator one of thousands.
		column.isUndecided[1-c.separator] && (c.separator != decimalPoint || c.Delimiter != ','):
		return decimalPoint, false, unknownSeparator
	}
	return c.separator, true, noAmbiguity
}

// chooseDateFormat returns the format of a column's formatted dates.
func (c *conventions) chooseDateFormat(column *formatEvidence) (*temporal.Format, ambiguity) {
	formats := column.dateFormats
	if len(formats) == 0 {
		return nil, mixedDateFormats
	}
	order := cmp.Or(c.Options.DateOrder, c.detectDateOrder(formats[0].DateShape()))
	index := slices.IndexFunc(formats, func(f *temporal.Format) bool { return f.FieldOrder() == "" || f.FieldOrder() == order })
	switch {
	case formats[0].HasTwoDigitYear() && c.Options.CenturyStart == 0:
		return nil, unknownCentury
	case index < 0 && c.Options.DateOrder != "":
		return nil, otherDateOrder
	case index < 0 && len(formats) > 1:
		return nil, unknownDateOrder
	}
	return formats[max(index, 0)].WithCenturyStart(c.Options.CenturyStart), noAmbiguity
}

// detectDateOrder returns the field order of the file's dates of one shape. It is empty if no column proves one, or if two disagree.
func (c *conventions) detectDateOrder(shape string) string {
	order, isCached := c.dateOrders[shape]
	if isCached {
		return order
	}
	var orders []string
	for _, column := range c.columns {
		if column.isMostlyTyped && len(column.dateFormats) == 1 && column.dateFormats[0].DateShape() == shape {
			orders = append(orders, column.dateFormats[0].FieldOrder())
		}
	}
	if len(slices.Compact(orders)) == 1 {
		order = orders[0]
	}
	c.dateOrders[shape] = order
	return order
}
