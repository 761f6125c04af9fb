package csv

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// fastPath describes the cells that add nothing to a column except their count.
// Nearly all cells of a large file do, and are never classified.
type fastPath struct {
	expects expectation
	// valueIndex and emptyIndex are the buckets that count values and empty cells, plus 1. They are 0 if there is none.
	valueIndex, emptyIndex int
	markers                []knownMarker

	numbers numberLimits
	// patterns match known dates and times, and attempts counts the examples that were tried.
	patterns []temporal.Pattern
	attempts int
}

// knownMarker is a marker that has a bucket at countIndex.
type knownMarker struct {
	word       string
	countIndex int
}

type expectation uint8

const (
	expectNulls expectation = iota
	expectTexts
	expectNumbers
	expectBooleans
	expectTemporals
)

func (c *columnProfile) buildFastPath(markers []string) (s fastPath) {
	isTooPrecise := false
	for i, bucket := range c.classes {
		cell := bucket.Class
		expects, kind := expectNulls, cell.Classes[decimalPoint].Kind
		switch {
		case cell.Kind == emptyCell:
			s.emptyIndex = i + 1
		case cell.Padded || cell.Ambiguous || cell.Quoted:
		case cell.Kind == markerCell:
			s.markers = append(s.markers, knownMarker{markers[cell.Marker], i})
		case c.isPlainText():
			if cell.Kind == textCell || cell.Kind == codeCell {
				expects = expectTexts
			}
		case c.hint.Format != nil:
		case kind == value.Bool:
			expects = expectBooleans
		case c.hint.needsEveryCell():
		case cell.Kind == separatedNumberCell || kind.IsNumber():
			expects = expectNumbers
		case kind.IsTemporal(), cell.Kind == formattedDateCell && c.dateFormats != temporal.NoFormats:
			expects = expectTemporals
		}
		// One seven-digit fraction in ten ends in a zero, and its class must not replace that of the other nine.
		if expects != expectNulls && (!isTooPrecise || expects != expectTemporals) {
			s.expects, s.valueIndex, isTooPrecise = expects, i+1, kind == value.TooPrecise
		}
	}
	if s.expects == expectNumbers {
		s.numbers = c.buildNumberLimits()
	}
	return s
}

// skipKnownCells counts the column's cells from bounds[i] on while the fast path covers them,
// and returns the index of the first that it does not.
func (s *scanner) skipKnownCells(c *columnProfile, b *batch, i int) int {
	from, known, r := i, &c.fastPath, &s.run
	r.data, r.bounds, r.step = b.Data[:len(b.Data)+blockSize], b.bounds, b.width
	r.known, r.classCounts, r.maxLength, r.emptyCount, r.markerCount = known, c.classes, c.length.Value, 0, 0
	r.quote = s.walker.layout.Quote
	if s.classifier.isTyped && known.expects != expectTexts {
		// With its quotes, a text cell does not match a number, a boolean or a date.
		r.quote = noQuote
	}
	switch known.expects {
	case expectTexts:
		i = r.skipTexts(i, &s.classifier.markers)
	case expectNumbers:
		i = r.skipNumbers(i)
	case expectBooleans:
		i = r.skipBooleans(i)
	case expectTemporals:
		i = r.skipTemporals(i, c)
	default:
		for i < len(r.bounds)-1 && r.skipNull(r.locateCell(i)) {
			i += r.step
		}
	}
	if i == from {
		return i
	}
	if valueCount := (i-from)/b.width - r.emptyCount - r.markerCount; valueCount > 0 {
		c.classes[known.valueIndex-1].Count += int64(valueCount)
	}
	if r.emptyCount > 0 {
		c.classes[known.emptyIndex-1].Count += int64(r.emptyCount)
	}
	return i
}

// columnRun is one column of a strict batch.
type columnRun struct {
	data   []byte
	bounds []int32
	step   int
	// pad is a space if one follows each delimiter, and otherwise a byte that no cell contains.
	quote, pad byte
	// customMarkers is nil unless markers are configured, which may resemble values, as -99 does.
	customMarkers *markerSet

	known                   *fastPath
	classCounts             profile.Histogram[lexicalClass]
	maxLength               int
	emptyCount, markerCount int
	scratch                 []byte
}

// locateCell returns the offsets of the cell at bounds[i], without its quotes.
func (r *columnRun) locateCell(i int) (start, end int) {
	start, end = int(r.bounds[i])+1, int(r.bounds[i+1])
	if end > start && r.data[end-1] == '\r' {
		end--
	}
	switch r.data[start] {
	case r.quote:
		return start + 1, end - 1
	case r.pad:
		return start + 1, end
	}
	return start, end
}

// skipNull counts a cell if it is empty or a marker, and its class already has a bucket.
func (r *columnRun) skipNull(start, end int) bool {
	if start == end && r.known.emptyIndex > 0 {
		r.emptyCount++
		return true
	}
	for _, marker := range r.known.markers {
		if string(r.data[start:end]) == marker.word && (marker.word != databaseNullMarker || r.data[end] != r.quote) {
			r.markerCount++
			r.classCounts[marker.countIndex].Count++
			return true
		}
	}
	return false
}

// mayBeValue rejects empty cells, cells above the known length, and custom markers.
func (r *columnRun) mayBeValue(start, end int) bool {
	return uint(end-start-1) < uint(r.maxLength) &&
		(r.customMarkers == nil || !r.customMarkers.mayContain(r.data[start], end-start) || r.customMarkers.findIndex(r.data[start:end]) < 0)
}

func (r *columnRun) skipTexts(i int, markers *markerSet) int {
	for ; i < len(r.bounds)-1; i += r.step {
		start, end := r.locateCell(i)
		if start == end || markers.mayContain(r.data[start], end-start) || mayEndSpace(r.data[end-1]) {
			if r.skipNull(start, end) {
				continue
			}
			if text := trimSpace(r.data[start:end]); len(text) == 0 || markers.findIndex(text) >= 0 {
				return i
			}
		}
		if end-start > r.maxLength && r.isLonger(r.data[start:end]) {
			return i
		}
	}
	return i
}

// isLonger reports whether text has more than maxLength characters. A doubled quote is one.
func (r *columnRun) isLonger(text []byte) bool {
	length, rest := len(text), text
	for ; len(rest) >= 8; rest = rest[8:] {
		length -= bits.OnesCount64(value.MarkContinuationBytes(binary.LittleEndian.Uint64(rest)))
	}
	for _, c := range rest {
		if !utf8.RuneStart(c) {
			length--
		}
	}
	return length > r.maxLength && length-bytes.Count(text, []byte{r.quote})/2 > r.maxLength
}

func (r *columnRun) skipBooleans(i int) int {
	for ; i < len(r.bounds)-1; i += r.step {
		start, end := r.locateCell(i)
		// Both words are equally likely, so one comparison without a branch matches either.
		length, word := end-start, binary.LittleEndian.Uint64(r.data[start:])|0x2020202020202020
		isBool := uint(length-len("true")) <= 1 && word<<((64-8*length)&63) == boolWords[length&1]
		if (!isBool || !r.mayBeValue(start, end)) && !r.skipNull(start, end) {
			return i
		}
	}
	return i
}

// boolWords are true and false in the top bytes of a word.
var boolWords = [2]uint64{('t' | 'r'<<8 | 'u'<<16 | 'e'<<24) << 32, ('f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32) << 24}

func (r *columnRun) skipTemporals(i int, c *columnProfile) int {
cells:
	for ; i < len(r.bounds)-1; i += r.step {
		start, end := r.locateCell(i)
		text := r.data[start:end]
		if r.mayBeValue(start, end) {
			for j := range r.known.patterns {
				if r.known.patterns[j].Matches(text) {
					continue cells
				}
			}
			if r.skipNull(start, end) {
				continue
			}
			if c.isKnownTemporal(text) {
				c.learnPattern(text)
				continue
			}
		}
		if !r.skipNull(start, end) {
			return i
		}
	}
	return i
}

func (c *columnProfile) isKnownTemporal(text []byte) bool {
	known := &c.classes[c.fastPath.valueIndex-1].Class
	class, isTyped := value.ClassifyTemporal(text)
	if known.Kind == typedCell {
		return isTyped && class.Kind == known.Classes[decimalPoint].Kind && !class.IsAtRangeLimit
	}
	return (!isTyped || class.Kind == value.TooPrecise) && mayBeFormattedDate(text) &&
		c.dateFormats.Narrow(text) == c.dateFormats && (known.NeedsConversion || !needsDateConversion(text))
}

// learnPattern builds a Pattern from a known date or time, once the column is long enough to
// amortize that. Field widths vary in 1/2/2024 9:30, so a column has several.
func (c *columnProfile) learnPattern(example []byte) {
	const minCellCount, maxPatterns, maxAttempts = 256, 8, 128
	s := &c.fastPath
	known := &c.classes[s.valueIndex-1]
	if known.Count < minCellCount || len(s.patterns) == maxPatterns || s.attempts == maxAttempts {
		return
	}
	s.attempts++
	var pattern temporal.Pattern
	if known.Class.Kind == typedCell {
		pattern = temporal.CanonicalPattern(example)
	} else if formats := c.dateFormats.Formats(); len(formats) > 0 {
		pattern = formats[0].Pattern(example)
		for _, other := range formats[1:] {
			pattern = pattern.Intersect(other.Pattern(example))
		}
	}
	if pattern.Matches(example) {
		s.patterns = append(s.patterns, pattern)
	}
}
