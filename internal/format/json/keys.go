package json

import (
	"math/bits"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
)

const (
	// maxRawKeyLength is the length of the longest raw key that is cached.
	maxRawKeyLength = 2048
	// probeCount is how many slots of byHash a key may be in.
	probeCount = 4
	// hashMultiplier spreads a hash over all bits.
	hashMultiplier = 0x9E3779B97F4A7C15
)

// matchesHead reports whether the first sixteen bytes of m's raw key are at i.
func (m *member) matchesHead(t text, i int) bool {
	return (t.uint64At(i)&m.mask[0]^m.head[0])|(t.uint64At(i+8)&m.mask[1]^m.head[1]) == 0
}

// matchesTail reports whether the rest of the raw key follows.
func (m *member) matchesTail(t text, i int) bool {
	for k, part := range m.tail {
		if t.uint64At(i+16+8*k)&part.mask != part.word {
			return false
		}
	}
	return true
}

// cacheRawKey stores the bytes from i to end as the raw key of m.
func (m *member) cacheRawKey(t text, i, end int) {
	m.length, m.tail = int32(end-i), m.tail[:0]
	for k := 0; k < 2 || i < end; k, i = k+1, i+8 {
		mask := maskLowBytes(end - i)
		word := t.uint64At(i) & mask
		if k < 2 {
			m.head[k], m.mask[k] = word, mask
		} else {
			m.tail = append(m.tail, maskedWord{word, mask})
		}
	}
}

// hashKey hashes the key whose opening quote is at i, up to the next quote.
func (t text) hashKey(i int) uint64 {
	hash := uint64(0)
	for i++; ; i += 8 {
		word := t.uint64At(i)
		if stops := markKeyStops(word); stops != 0 {
			return (hash ^ word&(stops^(stops-1))) * hashMultiplier
		}
		hash = bits.RotateLeft64((hash^word)*hashMultiplier, 32)
	}
}

// getSlot returns the k-th slot of byHash for a hash.
func (m *member) getSlot(hash uint64, k int) **member {
	return &m.byHash[(int(hash>>40)+k)&(len(m.byHash)-1)]
}

// scanKey reads the key at i, which previous did not predict, and its colon. It
// returns the key's member and the index after the colon, or failed.
func (s *Scanner) scanKey(owner, previous *member, i int) (*member, int) {
	t := s.text
	if len(owner.byHash) > 0 {
		hash := t.hashKey(i)
		for k := range probeCount {
			if m := *owner.getSlot(hash, k); m.matchesHead(t, i) && (m.length <= 16 || m.matchesTail(t, i)) {
				previous.next = m
				if m.lastObject < owner.objectCount {
					m.lastObject = owner.objectCount
				} else {
					s.checkRepeatedKey(owner, m, i)
				}
				return m, i + int(m.length)
			}
		}
	}
	return s.scanUnknownKey(owner, previous, i)
}

// findKeyEnd validates the key at i and its colon. It returns the index of the
// closing quote and that after the colon, or failed.
func (s *Scanner) findKeyEnd(i int) (quote, end int, escaped bool) {
	if quote, _, escaped = s.findStringEnd(i+1, i+1); quote == failed {
		return failed, failed, false
	}
	end = quote + 1
	if s.text.byteAt(end) != ':' {
		if end = s.skipSpace(end); s.text.byteAt(end) != ':' {
			return failed, s.failAt(end, errColon), false
		}
	}
	return quote, end + 1, escaped
}

func (s *Scanner) decodeKey(i, quote int, escaped bool) string {
	if escaped {
		return string(s.unescapeString(i+1, quote))
	}
	return string(s.chunk.Data[i+1 : quote])
}

func (s *Scanner) scanUnknownKey(owner, previous *member, i int) (*member, int) {
	quote, end, escaped := s.findKeyEnd(i)
	if end == failed {
		return nil, failed
	}
	if owner.isUntracked() {
		s.addUntrackedKey(previous == owner.start, i, quote, escaped)
		return owner.children[0], end
	}
	node := owner.node.EnsureChild(s.decodeKey(i, quote, escaped), s.chunk.LocateLazily(i))
	if s.profile.ExceedsPathLimit() {
		return nil, s.failAt(i, profile.ErrTooManyPaths)
	}
	for above := owner; above != nil; above = above.parent {
		if above.node.Collapsed && above.start != nil && !above.isUntracked() {
			above.untrackKeys()
			s.untracked.isIncomplete = true
		}
	}
	if owner.node.Collapsed {
		return owner.children[0], end
	}
	if node.Index == len(owner.children) {
		owner.addChild(node)
	}
	m := owner.children[node.Index]
	if m.lastObject < owner.objectCount {
		m.lastObject = owner.objectCount
	} else {
		s.checkRepeatedKey(owner, m, i)
	}
	// A cached raw key with a line break would bypass hasLineBreak.
	if end-i <= maxRawKeyLength && (end == quote+2 || end == quote+3 && s.text.byteAt(quote+1) == ' ') {
		m.cacheRawKey(s.text, i, end)
		m.hash = s.text.hashKey(i)
		owner.indexChild(m)
		previous.next = m
	}
	return m, end
}

func (m *member) addChild(node *profile.Node) {
	child := newMember(node, m)
	m.children = append(m.children, child)
	for k, required := range m.required {
		if probe := node.Hints(); probe != nil && probe.Satisfies(required.name) {
			m.required[k].keys = append(m.required[k].keys, child)
		}
	}
	variants := node.EquivalentKeys()
	if len(variants) == 1 {
		return
	}
	first := m.children[variants[0].Index]
	if first.caseVariants == nil {
		first.caseVariants = &caseVariantGroup{lastObject: first.lastObject, last: first}
		first.variantLastObject, first.lastObject = first.lastObject, forceSlowPath
	}
	child.caseVariants, child.lastObject = first.caseVariants, forceSlowPath
}

// indexChild puts child into byHash, which grows to stay a quarter full.
func (m *member) indexChild(child *member) {
	if len(m.byHash) < 4*len(m.children) {
		m.byHash = make([]*member, 8<<bits.Len(uint(len(m.children)-1)))
		for k := range m.byHash {
			m.byHash[k] = noPrediction
		}
		for _, other := range m.children {
			m.indexChild(other)
		}
	}
	for k := range probeCount {
		if slot := m.getSlot(child.hash, k); *slot == noPrediction || *slot == child || k == probeCount-1 {
			*slot = child
			return
		}
	}
}

// checkRepeatedKey handles a key that may have occurred in its object already, in this letter
// case or another.
func (s *Scanner) checkRepeatedKey(owner, m *member, i int) {
	at, variants := s.chunk.LocateLazily(i), m.caseVariants
	switch {
	case variants == nil || m.variantLastObject == owner.objectCount:
		if !m.node.FirstDuplicateKey.IsSet() {
			m.node.MarkDuplicateKey(at)
		}
	case variants.lastObject == owner.objectCount:
		m.node.FirstCollision.SetOnce(at)
		variants.last.node.FirstCollision.SetOnce(at)
	}
	if variants != nil {
		m.variantLastObject, variants.lastObject, variants.last = owner.objectCount, owner.objectCount, m
	}
}

// checkRequired records the required names that are missing from the object ending at i.
func (s *Scanner) checkRequired(owner *member, i int) {
	isPresent := func(m *member) bool {
		return m.lastObject == owner.objectCount || m.caseVariants != nil && m.caseVariants.lastObject == owner.objectCount
	}
	for _, required := range owner.required {
		if !slices.ContainsFunc(required.keys, isPresent) {
			owner.node.MarkMissingField(required.name, s.chunk.Locate(i))
		}
	}
}
