package json

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
)

// untrackedKeys detects duplicates among the keys below a collapsed node, which have no profile nodes. It keeps
// only a hash of each key, and a record in which two hashes are equal is read again to locate the duplicates.
type untrackedKeys struct {
	// hashes covers the current record. Each hash includes the identity of the key's object.
	hashes []uint64
	// filter has one bit for each of hashes. They are sorted and compared only if two of them share a bit.
	filter       [32]uint64
	hasSharedBit bool
	// objectOffsets identifies the open object at each depth by the offset of its first key.
	objectOffsets [MaxDepth + 1]int
	// isIncomplete is set when a node collapsed inside the current record, so that earlier keys have no hash.
	isIncomplete bool
}

var keySeed = maphash.MakeSeed()

// addUntrackedKey hashes the key between the quotes at i and closingQuote.
func (s *Scanner) addUntrackedKey(isFirstKey bool, i, closingQuote int, escaped bool) {
	if s.profile.Collapsed {
		return
	}
	name := s.chunk.Data[i+1 : closingQuote]
	if escaped {
		name = s.unescapeString(i+1, closingQuote)
	}
	keys := &s.untracked
	if isFirstKey {
		keys.objectOffsets[s.depth] = i
	}
	hash := maphash.Bytes(keySeed, name) + uint64(keys.objectOffsets[s.depth])*hashMultiplier
	word, bit := &keys.filter[hash>>59], uint64(1)<<(hash%64)
	keys.hashes, keys.hasSharedBit = append(keys.hashes, hash), keys.hasSharedBit || *word&bit != 0
	*word |= bit
}

// checkUntrackedKeys marks the duplicate keys of the valid record from start to end.
func (s *Scanner) checkUntrackedKeys(start, end int) {
	keys := &s.untracked
	if keys.hasSharedBit {
		slices.Sort(keys.hashes)
	}
	if keys.isIncomplete || keys.hasSharedBit && len(slices.Compact(keys.hashes)) < len(keys.hashes) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(s.copyAsStandardJSON(start, end)), jsontext.AllowDuplicateNames(true))
		s.markDuplicateKeys(decoder, start, s.profile)
	}
	keys.hashes, keys.hasSharedBit, keys.isIncomplete = keys.hashes[:0], false, false
	clear(keys.filter[:])
}

// markDuplicateKeys reads one value, whose profile is node. The record has been validated, so decoding cannot fail.
func (s *Scanner) markDuplicateKeys(decoder *jsontext.Decoder, recordStart int, node *profile.Node) {
	token, _ := decoder.ReadToken()
	switch token.Kind() {
	case '[':
		for index := 0; decoder.PeekKind() != ']'; index++ {
			s.markDuplicateKeys(decoder, recordStart, node.EnsureElement(min(index, node.TrackedElementCount()-1)))
		}
	case '{':
		for seen := map[string]bool{}; decoder.PeekKind() == '"'; {
			quoted, _ := decoder.ReadValue()
			at := s.chunk.LocateLazily(recordStart + int(decoder.InputOffset()) - len(quoted))
			name, _ := jsontext.AppendUnquote(nil, quoted)
			child := node.EnsureChild(string(name), at)
			if seen[string(name)] {
				child.MarkDuplicateKey(at)
			}
			seen[string(name)] = true
			s.markDuplicateKeys(decoder, recordStart, child)
		}
	default:
		return
	}
	_, _ = decoder.ReadToken()
}
