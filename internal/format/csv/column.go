package csv

import (
	"slices"
	"unicode/utf8"

	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
)

// numberSize is the maximum size of a column's numbers.
type numberSize struct{ digits, scale profile.Maximum }

func (s *numberSize) merge(other numberSize) {
	s.digits.Merge(other.digits)
	s.scale.Merge(other.scale)
}

// narrowing is a formatted date that excluded some date formats.
type narrowing struct {
	formats  temporal.FormatSet
	position profile.Position
}

// columnProfile is the profile of one column of one file, before the file's conventions are known.
type columnProfile struct {
	// classes counts a number that adds no information under an earlier number's class. The total of all numbers is
	// exact, as is the first cell that rules out a type. Once isPlainText is true, every value is counted as text.
	classes profile.Histogram[lexicalClass]
	// sizes is indexed by decimal separator.
	sizes [2]numberSize
	// length is that of the longest cell, in characters.
	length profile.Maximum

	hint        typeHint
	dateFormats temporal.FormatSet
	narrowings  []narrowing
	// textCount is exact until isPlainText is true.
	textCount int
	fastPath  fastPath
}

// listDateFormats returns the formats that all formatted dates match or, if there is none, the cell that excluded the last.
func (c *columnProfile) listDateFormats() (formats []*temporal.Format, conflict profile.Position) {
	slices.SortFunc(c.narrowings, func(a, b narrowing) int { return a.position.Compare(b.position) })
	var common temporal.FormatSet
	for _, step := range c.narrowings {
		common = common.Intersect(step.formats)
		if common == temporal.NoFormats {
			return nil, step.position
		}
	}
	return common.Formats(), conflict
}

// isPlainText reports whether the column has so much text that further cells are not classified.
func (c *columnProfile) isPlainText() bool { return c.textCount > profile.MaxClassifiedTexts }

// addCell classifies and counts a cell, whose quotes have been removed.
func (c *columnProfile) addCell(classifier *classifier, text []byte, quoted bool, at profile.LazyPosition) {
	var class lexicalClass
	var formats temporal.FormatSet
	if quoted && classifier.isTyped {
		class, formats = classifier.classifyStoredText(text, c.hint, c.dateFormats, c.isPlainText())
	} else {
		class, formats = classifier.classifyCell(text, c.hint, c.dateFormats, c.isPlainText())
	}
	class.Quoted = quoted && class.Kind == markerCell && classifier.markers.list[class.Marker] == databaseNullMarker
	hasChanged := c.addCount(class, 1, at)
	if class.Kind == textCell || class.Kind == codeCell {
		c.textCount++
		hasChanged = hasChanged || c.textCount == profile.MaxClassifiedTexts+1
	}
	if formats != c.dateFormats && c.dateFormats.Intersect(formats) != c.dateFormats {
		c.dateFormats, c.narrowings, hasChanged = c.dateFormats.Intersect(formats), append(c.narrowings, narrowing{formats, at.Resolve()}), true
	}
	for i, size := range classifier.sizes {
		if known := &c.sizes[i]; size.Digits > known.digits.Value || size.Scale > known.scale.Value {
			known.digits.Update(size.Digits, at)
			known.scale.Update(size.Scale, at)
			hasChanged = true
		}
	}
	if len(text) > c.length.Value {
		c.length.Update(utf8.RuneCount(text), at)
	}
	if hasChanged {
		c.fastPath = c.buildFastPath(classifier.markers.list)
	}
}

// addCount reports whether the class is new.
func (c *columnProfile) addCount(class lexicalClass, count int64, at profile.LazyPosition) bool {
	return c.classes.Add(class, count, at).Count == count
}

func (c *columnProfile) merge(other *columnProfile) {
	c.classes.Merge(other.classes...)
	for i := range c.sizes {
		c.sizes[i].merge(other.sizes[i])
	}
	c.length.Merge(other.length)
	c.narrowings, c.textCount = append(c.narrowings, other.narrowings...), c.textCount+other.textCount
}
