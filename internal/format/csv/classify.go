package csv

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/tabular"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// cellKind is the lexical kind of a cell, which does not depend on its file's conventions.
type cellKind uint8

// The kinds of cell.
const (
	emptyCell cellKind = iota
	// blankCell contains only spaces.
	blankCell
	// markerCell is a word that may denote NULL.
	markerCell
	textCell
	// codeCell is digits that are not a quantity, as a leading zero or plus sign shows.
	codeCell
	// typedCell has the same value in every file.
	typedCell
	// separatedNumberCell is a number with a point or a comma in it.
	separatedNumberCell
	// formattedDateCell is a date or time that a load job reads only with a format option.
	formattedDateCell
)

// The decimal separators, as indexes.
const (
	decimalPoint = iota
	decimalComma
)

// decimalSeparators has the character of decimalPoint and of decimalComma.
const decimalSeparators = ".,"

// lexicalClass is what inference records about a cell, except its size.
type lexicalClass struct {
	Kind cellKind
	// Marker is an index into fileLayout.Markers.
	Marker uint8
	// Quoted is set for a databaseNullMarker in quotes.
	Quoted bool
	// Padded is set for spaces around a cell that is not text.
	Padded bool
	// Ambiguous is set for a number that may also be an IP address or a phone number.
	Ambiguous bool
	// IsStoredAsText is set for text of typed CSV that would otherwise have a type.
	IsStoredAsText bool
	// HasUnit is set for text that is an amount with its unit.
	HasUnit bool
	// NeedsConversion is set for a formatted date with a part that a load job's format does not read.
	NeedsConversion bool
	// Classes is indexed by decimal separator. The two differ only for a separatedNumberCell,
	// which has the zero Class for a separator with which it is not a number.
	Classes [2]value.Class
}

// textClass is the class of a cell that only a STRING column accepts.
var textClass = value.Class{Kind: value.Text, LoadableTypes: value.InString}

var textCellClass = newCellClass(textCell, textClass)

func newCellClass(kind cellKind, class value.Class) lexicalClass {
	return lexicalClass{Kind: kind, Classes: [2]value.Class{class, class}}
}

// requireConversion returns class for a value that a load job reads unchanged only as a STRING.
func requireConversion(class value.Class) value.Class {
	class.LoadableTypes, class.ConvertibleTypes = value.InString, (class.LoadableTypes|class.ConvertibleTypes)&^value.InString
	return class
}

// typeHint is a column's configured type. Types that are never inferred from text are recognized only under a hint.
type typeHint struct {
	Type   schema.Type
	Format *temporal.Format
}

// needsEveryCell reports whether a cell that is otherwise text may be valid under the hint.
func (h typeHint) needsEveryCell() bool {
	const fromText = value.InBoolean | value.InBytes | value.InGeography | value.InJSON | value.InRange | value.InInterval
	return h.Format != nil || h.Type != "" && fromText.Has(h.Type)
}

// classifyCell returns the class of text under the hint, and whether the hint applies to it.
func (h typeHint) classifyCell(text []byte) (class value.Class, ok bool) {
	class = textClass
	if h.Format != nil {
		_, class.MatchesFormat = h.Format.Parse(text)
		return class, class.MatchesFormat
	}
	hinted := value.NewTypeSet(h.Type)
	switch h.Type {
	case schema.Boolean:
		// true and false are inferred without a hint.
		_, ok = parseBool(text)
		ok = ok && !isBool(text)
	case schema.JSON:
		ok = jsontext.Value(text).IsValid()
	case schema.Interval:
		ok = value.IsCanonicalInterval(text)
		if ok {
			break
		}
		// A load job accepts ISO 8601 only in JSON.
		class.ConvertibleTypes = value.DetectTextTypes(text) & hinted
		return class, class.ConvertibleTypes != 0
	default:
		ok = value.DetectTextTypes(text)&hinted != 0
	}
	class.LoadableTypes |= hinted
	return class, ok
}

func isBool(text []byte) bool {
	return len(text) == 4 && bytes.EqualFold(text, []byte("true")) || len(text) == 5 && bytes.EqualFold(text, []byte("false"))
}

// parseBool accepts what a load job reads as a BOOLEAN.
func parseBool(text []byte) (value, ok bool) {
	for i, word := range [...]string{"true", "false", "1", "0", "yes", "no", "y", "n", "t", "f"} {
		if len(text) == len(word) && bytes.EqualFold(text, []byte(word)) {
			return i%2 == 0, true
		}
	}
	return false, false
}

// mayEndSpace reports whether a byte may be the last of a space, no-break ones included.
func mayEndSpace(c byte) bool { return c <= ' ' || c == 0xA0 }

func trimSpace(text []byte) []byte {
	if n := len(text); n > 0 && (text[0] <= ' ' || text[0] == 0xC2 || mayEndSpace(text[n-1])) {
		return bytes.Trim(text, " \t\u00a0")
	}
	return text
}

// classifier computes the lexicalClass of cells.
type classifier struct {
	markers markerSet
	// isTyped is set if quoted cells are stored as text.
	isTyped bool
	// sizes are those of the last number, by decimal separator.
	sizes   [2]schema.Size
	scratch []byte
}

// classifyCell classifies a cell whose quotes have been removed. A date is matched against
// candidates first. If isPlainText is set, every cell that is not null is text.
func (c *classifier) classifyCell(
	cell []byte, hint typeHint, candidates temporal.FormatSet, isPlainText bool,
) (lexical lexicalClass, formats temporal.FormatSet) {
	c.sizes, formats = [2]schema.Size{}, candidates
	text := trimSpace(cell)
	if len(text) == 0 {
		if len(cell) > 0 {
			lexical.Kind = blankCell
		}
		return lexical, formats
	}
	if marker := c.markers.findIndex(text); marker >= 0 && (!hint.needsEveryCell() || !c.markers.isValue(marker, hint.Type)) {
		return lexicalClass{Kind: markerCell, Marker: uint8(marker), Padded: len(text) < len(cell)}, formats
	}
	if isPlainText {
		return textCellClass, formats
	}
	var ok bool
	if hint.needsEveryCell() {
		var class value.Class
		class, ok = hint.classifyCell(text)
		lexical = newCellClass(typedCell, class)
	}
	if !ok {
		lexical, ok = c.classifyTyped(text)
	}
	if !ok {
		lexical, formats = classifyFormattedDate(text, candidates)
	}
	lexical.HasUnit = lexical.Kind == textCell && tabular.HasUnit(text)
	lexical.Padded = len(text) < len(cell) && lexical.Kind > codeCell
	return lexical, formats
}

// classifyStoredText classifies a text cell of typed CSV. It stays text unless the hint requests another
// type and the cell has only one reading: the decimal separator of whoever typed it is unknown.
func (c *classifier) classifyStoredText(
	cell []byte, hint typeHint, candidates temporal.FormatSet, isPlainText bool,
) (lexicalClass, temporal.FormatSet) {
	isHinted := hint.Format != nil || hint.Type != "" && hint.Type != schema.String
	class, formats := c.classifyCell(cell, hint, candidates, isPlainText)
	if class.Kind > codeCell && (!isHinted || class.Kind == separatedNumberCell && class.Classes[decimalComma].Kind != value.Null) {
		class, formats = c.classifyCell(cell, hint, candidates, true)
		class.IsStoredAsText = true
	}
	return class, formats
}

func (c *classifier) classifyTyped(text []byte) (lexicalClass, bool) {
	if isBool(text) {
		return newCellClass(typedCell, value.Class{Kind: value.Bool, LoadableTypes: value.InBoolean | value.InString}), true
	}
	if class, ok := value.ClassifyTemporal(text); ok {
		if class.Kind == value.TooPrecise && (temporal.FormatSet{}).Narrow(text) != temporal.NoFormats {
			// The digits after the sixth are zeros, as SQL Server and Oracle write them.
			return lexicalClass{}, false
		}
		class.LoadableTypes &^= value.InJSON
		return newCellClass(typedCell, class), true
	}
	return c.classifyNumber(text)
}

func classifyFormattedDate(text []byte, candidates temporal.FormatSet) (lexicalClass, temporal.FormatSet) {
	if !mayBeFormattedDate(text) {
		return textCellClass, candidates
	}
	formats := candidates.Narrow(text)
	if formats != candidates && candidates != (temporal.FormatSet{}) || formats == temporal.NoFormats {
		formats = temporal.FormatSet{}.Narrow(text)
		if formats == temporal.NoFormats {
			return textCellClass, candidates
		}
	}
	return lexicalClass{Kind: formattedDateCell, NeedsConversion: needsDateConversion(text)}, formats
}

// mayBeFormattedDate rejects most text quickly, and what is seldom a date or time:
// 1.2.10 is a version, and 3:45 a duration or a score.
func mayBeFormattedDate(text []byte) bool {
	n := len(text)
	switch {
	case n < temporal.MinLength || n > temporal.MaxLength || text[0] >= utf8.RuneSelf:
		return false
	case text[n-1]-'0' > 9:
		return bytes.IndexByte(text, ':') >= 0 || n > 8 && text[8] == 'T' || text[0]-'0' <= 9 && text[n-1] == 'M'
	case n < len("01.02.24") && bytes.IndexByte(text, '/') < 0:
		return text[2] == ':' || n == len("9:30:00") && text[1] == ':'
	}
	if leading := countDigits(text); leading > 0 {
		return leading <= len("2024") || leading == len("20241231") && n > leading && text[leading] == 'T'
	}
	return bytes.IndexByte(text, ' ') >= 0
}

// needsDateConversion reports whether text has a fraction of a second, a non-ASCII space, or an unabbreviated name.
func needsDateConversion(text []byte) bool {
	letterCount, isInTime := 0, false
	for _, c := range text {
		letterCount++
		if (c|0x20)-'a' >= 26 {
			letterCount = 0
		}
		isInTime = isInTime || c == ':'
		if letterCount > 3 || c >= utf8.RuneSelf || isInTime && (c == '.' || c == ',') {
			return true
		}
	}
	return false
}
