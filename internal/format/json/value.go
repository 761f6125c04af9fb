package json

import (
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// scanValue validates the JSON value at i (RFC 8259) and adds it to the profile of m.
// It returns the index after the value, or failed.
//
// This is the hot loop, so it is one function that jumps between three states
// and calls others only for new or rare input. In each state, m is the member
// whose value comes next or has just ended, and owner that of the object or
// array that contains it. Function calls between the states would reduce throughput by a third.
func (s *Scanner) scanValue(m *member, i int) int {
	t := s.text
	owner := s.outermost
	s.depth, s.nonFinite = 0, s.nonFinite[:0]

value:
	switch c := t.byteAt(i); {
	case c == '"':
		start := i + 1
		stops := markStringStops(t.uint64At(start))
		for i = start; stops == 0; stops = markStringStops(t.uint64At(i)) {
			i += 8
		}
		i += value.FirstMarkedByte(stops)
		if t.byteAt(i) == '"' && i-start <= int(m.maxPlainLength) {
			m.textCount++
			i++
		} else if i = s.scanString(m, start, i); i == failed {
			return failed
		}

	case c-'-' <= '9'-'-':
		if end, isDecimal := m.numbers.skipNumber(t, i); end != failed {
			i = end
			if isDecimal {
				m.decimalCount++
			} else {
				m.integerCount++
			}
		} else if i = s.scanNumber(m, i); i == failed {
			return failed
		}

	case t.uint32At(i) == wordNull:
		m.nullCount++
		if m.nullCount == 1 {
			s.addFirstValue(m, value.NullClass, i)
		}
		i += len("null")

	case c == 'f' && t.uint32At(i+1) == wordAlse, t.uint32At(i) == wordTrue:
		m.boolCount++
		if m.boolCount == 1 {
			s.addFirstValue(m, value.BoolClass, i)
		}
		// 'f' is 0x66 and 't' 0x74, so bit 1 is the extra letter of "false".
		i += len("true") + int(c>>1&1)

	case c == '{':
		m.objectCount++
		if m.objectCount == 1 {
			s.addFirstObject(m, i)
		}
		if s.depth >= MaxDepth {
			return s.failAt(i, errTooDeep)
		}
		i++
		if t.byteAt(i) <= ' ' {
			i = s.skipSpace(i)
		}
		if t.byteAt(i) == '}' {
			if m.required != nil {
				s.checkRequired(m, i)
			}
			i++
			break
		}
		s.stack[s.depth] = owner
		s.depth++
		owner, m = m, m.start
		goto key

	case c == '[':
		m.arrayCount++
		if m.arrayCount == 1 {
			s.addFirstValue(m, value.ArrayClass, i)
		}
		if s.depth >= MaxDepth {
			return s.failAt(i, errTooDeep)
		}
		i++
		if t.byteAt(i) <= ' ' {
			i = s.skipSpace(i)
		}
		if t.byteAt(i) == ']' {
			if !m.hasEmptyArray {
				s.addFirstEmptyArray(m, i)
			}
			i++
			break
		}
		if m.element == nil {
			m.element = m.newElementMembers()
		}
		s.stack[s.depth] = owner
		s.depth++
		owner, m = m, m.element
		goto value

	case isSpace(c):
		i = s.skipSpace(i)
		goto value

	default:
		if i = s.scanNonFinite(m, i, i, errValue); i == failed {
			return failed
		}
	}

afterValue:
	if owner == s.outermost {
		return i
	}
	if c := t.byteAt(i); c != ',' {
		switch {
		case c == '}' && !m.isElement:
			if owner.required != nil {
				s.checkRequired(owner, i)
			}
		case c == ']' && m.isElement:
			if m.isBeforeTupleEnd {
				owner.node.FirstShortTuple.SetOnce(s.chunk.LocateLazily(i))
			}
		case isSpace(c):
			i = s.skipSpace(i)
			goto afterValue
		case m.isElement:
			return s.failAt(i, errAfterElement)
		default:
			return s.failAt(i, errAfterMember)
		}
		i++
		s.depth--
		m, owner = owner, s.stack[s.depth]
		goto afterValue
	}
	i++
	if t.byteAt(i) == ' ' {
		i++
	}
	if m.isElement {
		m = m.next
		goto value
	}

key:
	if next := m.next; next.matchesHead(t, i) && next.lastObject < owner.objectCount &&
		(next.length <= 16 || next.matchesTail(t, i)) {
		m = next
		m.lastObject = owner.objectCount
		i += int(m.length)
	} else if t.byteAt(i) != '"' {
		if !isSpace(t.byteAt(i)) {
			return s.failAt(i, errKey)
		}
		i = s.skipSpace(i)
		goto key
	} else if m, i = s.scanKey(owner, m, i); i == failed {
		return failed
	}
	if t.byteAt(i) == ' ' {
		i++
	}
	goto value
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// skipSpace skips white space, and sets hasLineBreak at a line feed.
func (s *Scanner) skipSpace(i int) int {
	for t := s.text; ; {
		switch t.byteAt(i) {
		case '\n':
			s.hasLineBreak = true
			i += 1 + value.FirstMarkedByte(t.uint64At(i+1)^' '*ones)
		case ' ':
			i += value.FirstMarkedByte(t.uint64At(i) ^ ' '*ones)
		case '\r', '\t':
			i++
		default:
			return i
		}
	}
}

func (s *Scanner) addFirstValue(m *member, class value.Class, i int) {
	m.node.Add(class, 1, s.chunk.LocateLazily(i))
}

func (s *Scanner) addFirstObject(m *member, i int) {
	s.addFirstValue(m, value.ObjectClass, i)
	if m.start == nil {
		m.start = newMember(nil, nil)
	}
	if probe := m.node.Hints(); probe != nil {
		for _, name := range probe.RequiredNames() {
			m.required = append(m.required, requirement{name: name})
		}
	}
}

func (s *Scanner) addFirstEmptyArray(m *member, i int) {
	m.hasEmptyArray = true
	m.node.FirstEmptyArray.SetOnce(s.chunk.LocateLazily(i))
}
