package tabular

import (
	"bytes"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"unicode"
)

// rowRole is what the rows below a row show it to be.
type rowRole uint8

const (
	dataRow rowRole = iota
	// assumedHeader is text above text: a header by convention only.
	assumedHeader
	// provenHeader has names above typed columns.
	provenHeader
)

// findRole returns the role of rows[0].
func (c Classifier) findRole(rows []Row) rowRole {
	row, columns := &rows[0], c.categorizeColumns(rows)
	labelCount, valueCount := 0, 0
	for i, column := range columns {
		switch category := c.categorizeCell(row, i); {
		case category == Null:
		case column.isTyped() && category != column:
			labelCount++
		case category.isTyped() && column != Text:
			valueCount++
		}
	}
	switch {
	case hasKeyWithColon(row) && row.nonEmptyCount() > 1:
		return dataRow
	case labelCount > 2*valueCount, valueCount > 0 && c.hasNumericNames(rows):
		return provenHeader
	case valueCount > 0, hasRecurringCell(rows), c.resemblesNextRow(rows, columns):
		return dataRow
	}
	return assumedHeader
}

// categorizeColumns returns, for each cell of rows[0], the most frequent Category in the rows below it.
func (c Classifier) categorizeColumns(rows []Row) []Category {
	const maxRows = 12
	below := rows[1:]
	if len(below) > 2 {
		// The first may be a second header row.
		below = below[1:min(len(below), maxRows)]
	}
	columns := make([]Category, len(rows[0].Cells))
	for column := range columns {
		var counts [categoryCount]int
		for i := range below {
			if isNote := len(below[i].Cells) == 1 && len(columns) > 1; !isNote {
				counts[c.categorizeCell(&below[i], column)]++
			}
		}
		columns[column], counts[Null] = Null, 0
		for category := Address; category > Null; category-- {
			if counts[category] > counts[columns[column]] {
				columns[column] = category
			}
		}
	}
	return columns
}

func isYear(number int) bool { return 1900 <= number && number <= 2100 }

// hasNumericNames reports whether the numbers of rows[0] are years, or a sequence from 0 or 1,
// and those of the next rows are not.
func (c Classifier) hasNumericNames(rows []Row) bool {
	areYears, isSequence := c.describeNumbers(&rows[0])
	for i := 1; i < min(len(rows), 4); i++ {
		alsoYears, alsoSequence := c.describeNumbers(&rows[i])
		areYears, isSequence = areYears && !alsoYears, isSequence && !alsoSequence
	}
	return areYears || isSequence
}

func (c Classifier) describeNumbers(row *Row) (areYears, isSequence bool) {
	var numbers []int
	for column, cell := range row.Cells {
		if number, err := strconv.Atoi(string(cell.Text)); err == nil {
			numbers = append(numbers, number)
		} else if c.categorizeCell(row, column).isTyped() {
			return false, false
		}
	}
	if len(numbers) == 0 {
		return false, false
	}
	hasLabel := !c.categorizeCell(row, 0).isTyped()
	isSequence = numbers[0] == 0 && (len(numbers) >= 3 || hasLabel && len(numbers) == 2) || numbers[0] == 1 && hasLabel && len(numbers) >= 3
	for i, number := range numbers {
		isSequence = isSequence && number == numbers[0]+i
	}
	return isYear(slices.Min(numbers)) && isYear(slices.Max(numbers)), isSequence
}

// mayBeRecordWithYear reports whether each cell of rows[0] has the Category of its column, and its numbers are one distinct year.
// That does not prove a header, since an amount such as 2000 is also a year.
func (c Classifier) mayBeRecordWithYear(rows []Row) bool {
	row, years := &rows[0], map[string]bool{}
	for i, column := range c.categorizeColumns(rows) {
		if c.categorizeCell(row, i) != column {
			return false
		}
		if column == Number {
			years[string(row.getText(i))] = true
		}
	}
	areYears, _ := c.describeNumbers(row)
	return areYears && len(years) == 1
}

// hasRecurringCell reports whether a cell of rows[0] occurs again in its column, other than in a copy of the row.
func hasRecurringCell(rows []Row) bool {
	for column, cell := range rows[0].Cells {
		recurs := func(other Row) bool {
			return bytes.Equal(other.getText(column), cell.Text) && !other.hasSameCells(&rows[0])
		}
		if isNonEmpty(cell) && slices.ContainsFunc(rows[1:], recurs) {
			return true
		}
	}
	return false
}

// resemblesNextRow reports whether rows[0] has text in the pattern of the cell below it, or a null above a typed column.
func (c Classifier) resemblesNextRow(rows []Row, columns []Category) bool {
	row, next := &rows[0], &rows[min(1, len(rows)-1)]
	// Programs leave the columns of an index, which come first, unnamed.
	isAfterIndex, mayBeRecord := false, row.nonEmptyCount() > 1 && !hasIdentifierNames(rows)
	for i, cell := range row.Cells {
		switch category := c.categorizeCell(row, i); {
		case category == Text && len(rows) == 1 && findTextPattern(cell.Text) >= serialNumber,
			category == Text && len(rows) > 1 && haveSamePattern(cell.Text, next.getText(i)),
			category == Null && isAfterIndex && mayBeRecord && (c.categorizeCell(next, i).isTyped() || columns[i].isTyped()):
			return true
		}
		isAfterIndex = isAfterIndex || isNonEmpty(cell)
	}
	return false
}

// textPattern is a shape that untyped values have, and column names seldom do.
type textPattern uint8

const (
	noPattern textPattern = iota
	amountWithUnit
	streetAddress
	// serialNumber has many digits, as ids, phone numbers and IP addresses do.
	serialNumber
	jsonFragment
)

func isDigit(c byte) bool { return c-'0' <= 9 }

func findTextPattern(text []byte) textPattern {
	digitCount := 0
	for _, c := range text {
		if isDigit(c) {
			digitCount++
		}
	}
	_, addressErr := netip.ParseAddr(string(text))
	switch {
	case bytes.Contains(text, []byte(`":`)):
		return jsonFragment
	case HasUnit(text):
		return amountWithUnit
	case addressErr == nil, digitCount >= 8, digitCount >= 4 && 2*digitCount >= len(text):
		return serialNumber
	case digitCount > 0 && len(bytes.TrimLeft(text, "0123456789")) == len(text)-digitCount && bytes.Count(text, []byte(" ")) > 1:
		return streetAddress
	}
	return noPattern
}

// haveSamePattern reports whether two texts have the same textPattern or, as codes do, digits at the same indexes.
func haveSamePattern(a, b []byte) bool {
	if pattern := findTextPattern(a); pattern != noPattern {
		return pattern == findTextPattern(b)
	}
	digitCount := 0
	for i := range min(len(a), len(b)) {
		if isDigit(a[i]) != isDigit(b[i]) {
			return false
		}
		if isDigit(a[i]) {
			digitCount++
		}
	}
	return digitCount > 1 && len(a) == len(b)
}

// HasUnit reports whether text is an amount with a unit, such as $5, 5 €, 5% or 5 kg.
func HasUnit(text []byte) bool {
	const maxLength, maxUnitLength = 24, 3
	if len(text) > maxLength {
		return false
	}
	amount := bytes.TrimFunc(text, func(r rune) bool { return r == '%' || unicode.Is(unicode.Sc, r) })
	space := bytes.LastIndexByte(text, ' ')
	if len(amount) == len(text) && space > 0 && len(text)-space-1 <= maxUnitLength && text[space+1] > '9' {
		amount = text[:space]
	}
	return len(amount) < len(text) && bytes.ContainsAny(amount, "0123456789") && len(bytes.Trim(amount, "0123456789.,-' \u00a0")) == 0
}

// namingStyle ranks how much the cells of a row resemble identifiers.
type namingStyle uint8

const (
	freeText namingStyle = iota
	// lowerCaseWords are single words such as city.
	lowerCaseWords
	// compoundIdentifiers include a name such as first_name or firstName.
	compoundIdentifiers
)

var (
	lowerCaseWordPattern = regexp.MustCompile(`^[a-z][a-z0-9]*$`)
	compoundPattern      = regexp.MustCompile(`^(?:[a-z]+[A-Z]|[A-Za-z]*_)\w*$`)
	wordPattern          = regexp.MustCompile(`^[A-Za-z]\w*$`)
)

func (r *Row) findNamingStyle() namingStyle {
	hasCompound, hasCapitalizedWord := false, false
	for _, cell := range r.Cells {
		switch {
		case !isNonEmpty(cell), lowerCaseWordPattern.Match(cell.Text):
		case compoundPattern.Match(cell.Text):
			hasCompound = true
		case wordPattern.Match(cell.Text):
			hasCapitalizedWord = true
		default:
			return freeText
		}
	}
	switch {
	case hasCompound:
		return compoundIdentifiers
	case hasCapitalizedWord:
		return freeText
	}
	return lowerCaseWords
}

// hasIdentifierNames reports whether the cells of rows[0] are identifiers in a style that the next row does not have.
func hasIdentifierNames(rows []Row) bool {
	return len(rows) > 1 && rows[0].findNamingStyle() > rows[1].findNamingStyle()
}
