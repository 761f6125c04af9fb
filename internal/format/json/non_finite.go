package json

import (
	"bytes"

	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// nonFiniteLiterals are not valid JSON, but Python's json module writes them by default.
var nonFiniteLiterals = [][]byte{[]byte("NaN"), []byte("Infinity"), []byte("-Infinity")}

// nonFiniteClass describes such a literal once conversion has put it in quotes.
var nonFiniteClass = value.Class{Kind: value.Decimal, LoadableTypes: value.InFloat | value.InString | value.InJSON}

// span is a range of indexes in a chunk.
type span struct{ start, end int }

// scanNonFinite returns the index after the literal at i. If there is none, it fails at failedAt with cause.
func (s *Scanner) scanNonFinite(m *member, i, failedAt int, cause error) int {
	for _, literal := range nonFiniteLiterals {
		if bytes.HasPrefix(s.chunk.Data[i:], literal) {
			at := s.chunk.LocateLazily(i)
			m.node.Add(nonFiniteClass, 1, at)
			m.node.Length.Update(len(literal), at)
			s.nonFinite = append(s.nonFinite, span{i, i + len(literal)})
			return i + len(literal)
		}
	}
	return s.failAt(failedAt, cause)
}

// copyAsStandardJSON copies the current record, with a number of equal length in place of each non-finite literal.
func (s *Scanner) copyAsStandardJSON(start, end int) []byte {
	record := bytes.Clone(s.chunk.Data[start:end])
	for _, literal := range s.nonFinite {
		for i := literal.start; i < literal.end; i++ {
			record[i-start] = '1'
		}
	}
	return record
}
