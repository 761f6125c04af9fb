package profile

import "cmp"

// Position is a location in the samples. The zero value is unset.
type Position struct {
	// File is an index into the sorted list of files.
	File int
	// Line counts from 1. It is -1 in a format that has no lines.
	Line int64
	// Offset orders the positions of one file.
	Offset int64
}

// IsSet reports whether p refers to a location.
func (p Position) IsSet() bool { return p.Line != 0 }

// Compare orders positions as the samples are read, with unset positions last.
func (p Position) Compare(other Position) int {
	switch {
	case p.IsSet() == other.IsSet():
	case p.IsSet():
		return -1
	default:
		return 1
	}
	return cmp.Or(cmp.Compare(p.File, other.File), cmp.Compare(p.Offset, other.Offset))
}

// FindEarliest returns the position that is read first.
func FindEarliest(a, b Position) Position {
	if b.Compare(a) < 0 {
		return b
	}
	return a
}

// Locator converts an index to a Position. That requires counting lines, so it is
// deferred until a value turns out to be the first of its class.
type Locator interface {
	Locate(index int) Position
}

// Locate implements Locator by adding index to the offset of p.
func (p Position) Locate(index int) Position {
	p.Offset += int64(index)
	return p
}

// LazyPosition is a position that has not been computed yet.
type LazyPosition struct {
	Locator Locator
	Index   int
}

// Resolve computes the position.
func (l LazyPosition) Resolve() Position { return l.Locator.Locate(l.Index) }

// SetOnce sets p unless it is already set.
func (p *Position) SetOnce(at LazyPosition) {
	if !p.IsSet() {
		*p = at.Resolve()
	}
}
