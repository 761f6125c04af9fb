package temporal

import (
	"encoding/binary"
	"slices"
)

// Pattern matches valid dates and times that have the layout of one example, faster than parsing them.
// It rejects values whose validity depends on the calendar, such as a day after the 28th.
// The zero value matches nothing.
type Pattern struct {
	length  int
	windows []window
	names   []nameField
}

// window checks eight bytes. A byte is in range if neither subtracting its low bound
// nor then adding its headroom sets its top bit. Pairs of digits are checked in the same way.
type window struct {
	offset                      int
	low, headroom, digits       uint64
	pairLow, pairHeadroom, mask uint64
}

// nameField matches a three-letter name at an offset against a perfect hash table.
type nameField struct {
	offset int
	table  [64]uint32
}

const (
	wordSize = 8
	topBits  = 0x8080808080808080
)

// Matches reports whether text has the layout of the example and is valid.
func (p *Pattern) Matches(text []byte) bool {
	if len(text) != p.length || p.length == 0 {
		return false
	}
	var outOfRange uint64
	for i := range p.windows {
		w := &p.windows[i]
		values := binary.LittleEndian.Uint64(text[w.offset:]) - w.low
		// Each byte becomes itself plus ten times the one before it.
		pairs := (values & w.digits) * (10<<8 + 1) & w.mask
		outOfRange |= values | (values + w.headroom) | (pairs - w.pairLow) | (pairs + w.pairHeadroom)
	}
	for i := range p.names {
		if key := encodeName(text[p.names[i].offset:]); p.names[i].table[hashName(key)] != key {
			return false
		}
	}
	return outOfRange&topBits == 0
}

// Intersect returns a Pattern that matches what both do. They must have the same example.
func (p *Pattern) Intersect(other Pattern) Pattern {
	return Pattern{length: min(p.length, other.length), windows: slices.Concat(p.windows, other.windows),
		names: slices.Concat(p.names, other.names)}
}

func encodeName[Text string | []byte](name Text) uint32 {
	return uint32(name[2])<<16 | uint32(name[1])<<8 | uint32(name[0]) | 0x202020
}

func hashName(key uint32) uint32 { return key * 0x2C4A3B1D >> 26 }

// patternBuilder builds a Pattern. Each byte is a literal until its range is set.
type patternBuilder struct {
	bytes []byteRange
	// pairs limits two digits together, at the index of the second.
	pairs map[int]byteRange
	names []nameField
}

type byteRange struct{ low, high byte }

func newPatternBuilder(example []byte) *patternBuilder {
	b := &patternBuilder{bytes: make([]byteRange, len(example)), pairs: map[int]byteRange{}}
	for i, c := range example {
		b.bytes[i] = byteRange{c, c}
	}
	return b
}

func (b *patternBuilder) allowDigits(from, to int) {
	for i := from; i < to; i++ {
		b.bytes[i] = byteRange{'0', '9'}
	}
}

// allowField allows every valid value of the directive with the given letter.
func (b *patternBuilder) allowField(letter byte, index, width int) {
	var values byteRange
	switch letter {
	case 'Y':
		// No offset from UTC moves these centuries out of range.
		b.allowDigits(index, index+width)
		values, width = byteRange{10, 98}, 2
	case 'y':
		values = byteRange{0, 99}
	case 'm', 'I':
		values = byteRange{1, 12}
	case 'd':
		values = byteRange{1, 28}
	case 'H':
		values = byteRange{0, 23}
	case 'S':
		b.allowDigits(index+3, index+min(width, 3+maxFractionDigits))
		values, width = byteRange{0, 59}, 2
	case 'M':
		values = byteRange{0, 59}
	case 'b':
		b.allowNames(index, width, monthNames)
		return
	case 'a':
		b.allowNames(index, width, weekdayNames)
		return
	default:
		return
	}
	if width == 1 {
		b.bytes[index] = byteRange{'0' + values.low, '9'}
		return
	}
	b.allowDigits(index, index+2)
	b.pairs[index+1] = values
}

func (b *patternBuilder) allowNames(index, width int, names []string) {
	if width != len("jan") {
		return
	}
	field := nameField{offset: index}
	for _, name := range names {
		field.table[hashName(encodeName(name))] = encodeName(name)
	}
	for i := range width {
		b.bytes[index+i] = byteRange{'A', 'z'}
	}
	b.names = append(b.names, field)
}

func (b *patternBuilder) build() Pattern {
	if len(b.bytes) < wordSize {
		return Pattern{}
	}
	p := Pattern{length: len(b.bytes), names: b.names}
	for offset := 0; ; {
		p.windows = append(p.windows, b.buildWindow(offset))
		offset += wordSize
		if offset == p.length {
			return p
		}
		// Both digits of a pair must be in one window.
		if _, isSplit := b.pairs[offset]; isSplit {
			offset--
		}
		offset = min(offset, p.length-wordSize)
	}
}

func (b *patternBuilder) buildWindow(offset int) window {
	w := window{offset: offset}
	for i, values := range b.bytes[offset : offset+wordSize] {
		shift := 8 * i
		w.low |= uint64(values.low) << shift
		w.headroom |= uint64(0x7F-(values.high-values.low)) << shift
		if pair, ok := b.pairs[offset+i]; ok && i > 0 {
			w.digits |= 0x0F0F << (shift - 8)
			w.mask |= 0xFF << shift
			w.pairLow |= uint64(pair.low) << shift
			w.pairHeadroom |= uint64(0x7F-pair.high) << shift
		}
	}
	return w
}

// CanonicalPattern matches texts that have the Kind of example, which is neither NotCanonical nor DateTimeAtLimit.
func CanonicalPattern(example []byte) Pattern {
	b, index := newPatternBuilder(example), 0
	if example[2] != ':' {
		b.allowField('Y', 0, 4)
		b.allowField('m', 5, 2)
		b.allowField('d', 8, 2)
		index = len("2006-01-02T")
	}
	if index < len(example) {
		zone, fractionDigits, _ := scanTimeOfDay(example[index:])
		b.allowField('H', index, 2)
		b.allowField('M', index+3, 2)
		if fractionDigits >= 0 {
			b.allowField('S', index+6, 2)
			b.allowDigits(index+9, index+9+fractionDigits)
		}
		end := len(example)
		if len(zone) >= len("+00:00") {
			b.allowDigits(end-5, end-3)
			b.pairs[end-4] = byteRange{0, maxZoneHours - 1}
			b.allowField('M', end-2, 2)
		}
	}
	return b.build()
}

// Pattern matches texts that f parses. The example must be one.
func (f *Format) Pattern(example []byte) Pattern {
	if f.isEpoch {
		return Pattern{}
	}
	b, rest := newPatternBuilder(example), example
	for i, step := range f.steps {
		index := len(example) - len(rest)
		rest, _ = (&Format{steps: f.steps[i : i+1]}).parsePrefix(rest, new(DateTimeParts))
		if step&directive != 0 {
			b.allowField(byte(step), index, len(example)-len(rest)-index)
		}
	}
	return b.build()
}
