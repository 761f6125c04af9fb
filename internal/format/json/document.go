package json

import (
	"fmt"
	"io"
	"strings"
)

// document finds the records inside arrays and envelopes of any size. It keeps
// the containers that are open around the records from one chunk to the next.
type document struct {
	// path is the record_path: keys or *, joined by dots.
	path string
	open []container
	// hasContent is set once anything was found, and hasReachedPath once something was at path.
	hasContent, hasReachedPath bool
}

// role is what a value is to the search for records.
type role uint8

const (
	// abovePath is a value at a proper prefix of the path.
	abovePath role = iota
	// atPath is a record, or an array of records.
	atPath
	isRecord
	ignored
)

// pathState is a role, with the rest of the path for abovePath.
type pathState struct {
	role role
	rest string
}

func newPathState(rest string) pathState {
	if rest == "" {
		return pathState{role: atPath}
	}
	return pathState{abovePath, rest}
}

type container struct {
	pathState
	isObject, hasValues bool
}

// childState returns the state of a container's value. The key is ignored in arrays.
func (c container) childState(key string) pathState {
	switch c.role {
	case atPath:
		return pathState{role: isRecord}
	case ignored:
		return c.pathState
	}
	for _, step := range []string{"*", key} {
		if rest, ok := strings.CutPrefix(c.rest+".", step+"."); ok && (c.isObject || step == "*") {
			return newPathState(strings.TrimSuffix(rest, "."))
		}
	}
	if c.isObject {
		return pathState{role: ignored}
	}
	return c.pathState
}

// findRecords consumes as much of v's chunk as is complete. It returns the records found,
// the index after the consumed input and that of the incomplete value. An error
// ends the file after these records; it is io.EOF at a valid end.
func (d *document) findRecords(v *Scanner) (starts []int, cut, pending int, err error) {
	starts = []int{}
	for size := len(v.chunk.Data); ; {
		pending = v.skipSpace(cut)
		if pending == size && v.chunk.IsLast {
			return starts, size, size, d.checkEnd(v)
		}
		next := d.readStep(v, pending)
		switch {
		case v.needsMoreData(next.end):
			return starts, cut, max(pending, next.start), nil
		case next.end == failed && v.errorIndex == size:
			return starts, cut, 0, v.chunk.ErrorAt(size, errTruncated)
		case next.end == failed:
			return starts, cut, 0, v.chunk.ErrorAt(v.errorIndex, v.cause)
		case next.role == isRecord:
			starts = append(starts, next.start)
		}
		d.applyStep(next)
		cut = next.end
	}
}

// step is the next unit of a document: a bracket or a complete value.
type step struct {
	pathState
	start, end    int
	opens, closes bool
	isObject      bool
	reachesPath   bool
}

// readStep reads the step at i, with any comma and key before it, and changes nothing.
func (d *document) readStep(v *Scanner, i int) (next step) {
	next.pathState = newPathState(d.path)
	if len(d.open) > 0 {
		parent := d.open[len(d.open)-1]
		if c := v.text.byteAt(i); parent.isObject && c == '}' || !parent.isObject && c == ']' {
			return step{end: i + 1, closes: true}
		}
		var key string
		if key, i = parent.readPrefix(v, i); i == failed {
			return step{end: failed}
		}
		next.pathState = parent.childState(key)
	}
	c := v.text.byteAt(i)
	next.start, next.reachesPath = i, next.role == atPath
	switch {
	case next.role == atPath && c == 'n' && d.path != "":
		next.role = ignored
	case next.role == atPath && c != '[':
		next.role = isRecord
	}
	switch {
	case next.role == isRecord || c != '{' && c != '[':
		next.end = v.scanValue(v.root, i)
	case len(d.open) >= MaxDepth:
		next.end = v.failAt(i, errTooDeep)
	default:
		next.end, next.opens, next.isObject = i+1, true, c == '{'
	}
	return next
}

// readPrefix reads what precedes a value: a comma unless it is the first,
// and in an object its key. It returns the value's index, or failed.
func (c container) readPrefix(v *Scanner, i int) (key string, value int) {
	switch {
	case !c.hasValues:
	case v.text.byteAt(i) == ',':
		i = v.skipSpace(i + 1)
	case c.isObject:
		return "", v.failAt(i, errAfterMember)
	default:
		return "", v.failAt(i, errAfterElement)
	}
	if !c.isObject {
		return "", i
	}
	if v.text.byteAt(i) != '"' {
		return "", v.failAt(i, errKey)
	}
	quote, end, escaped := v.findKeyEnd(i)
	if end == failed {
		return "", failed
	}
	if c.role == abovePath {
		key = v.decodeKey(i, quote, escaped)
	}
	return key, v.skipSpace(end)
}

func (d *document) applyStep(next step) {
	d.hasContent, d.hasReachedPath = true, d.hasReachedPath || next.reachesPath
	if next.closes {
		d.open = d.open[:len(d.open)-1]
		return
	}
	if len(d.open) > 0 {
		d.open[len(d.open)-1].hasValues = true
	}
	if next.opens {
		d.open = append(d.open, container{pathState: next.pathState, isObject: next.isObject})
		// An empty object is a match for *, as an empty array is for a key.
		d.hasReachedPath = d.hasReachedPath || next.rest == "*"
	}
}

func (d *document) checkEnd(v *Scanner) error {
	end := len(v.chunk.Data)
	switch {
	case len(d.open) > 0:
		return v.chunk.ErrorAt(end, errTruncated)
	case d.hasContent && !d.hasReachedPath:
		return v.chunk.ErrorAt(end, fmt.Errorf("the file has nothing at record_path %q: "+
			"use case-sensitive keys joined by dots, or * for any key", d.path))
	}
	return io.EOF
}
