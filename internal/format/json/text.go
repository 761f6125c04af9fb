package json

import (
	"encoding/binary"
	"unsafe"

	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// text is the data of a chunk, read without bounds checks. That is safe because
// zero bytes follow it (chunk.Padding), a zero byte ends every token, and no read
// starts more than a few words past a byte that was accepted.
type text struct{ base unsafe.Pointer }

func newText(data []byte) text { return text{unsafe.Pointer(unsafe.SliceData(data))} }

func (t text) byteAt(i int) byte { return *(*byte)(unsafe.Add(t.base, i)) }

// uint64At is the eight bytes from i, with the first in its lowest bits.
func (t text) uint64At(i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(t.base, i))[:])
}

func (t text) uint32At(i int) uint32 {
	return binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(t.base, i))[:])
}

const (
	ones = 0x0101010101010101

	wordNull = 'n' | 'u'<<8 | 'l'<<16 | 'l'<<24
	wordTrue = 't' | 'r'<<8 | 'u'<<16 | 'e'<<24
	wordAlse = 'a' | 'l'<<8 | 's'<<16 | 'e'<<24
)

// markStringStops marks, in the top bit of its byte, the first byte of word that is
// a quote, a backslash, a control character or not ASCII. Later marks are undefined.
//
//	word         'a' ' ' '"' '\' 0A  C3
//	^ 02 - 21     42  01  FF  3D  E7  A0     XOR swaps the quote and the space
//	^ 5C - 01     3C  7B  7D  FF  55  9E
func markStringStops(word uint64) uint64 {
	return (((word ^ 0x02*ones) - 0x21*ones) | ((word ^ '\\'*ones) - ones)) & value.TopBits
}

// findContentEnd is the index of the next quote, backslash or control character.
func (t text) findContentEnd(i int) int {
	for ; ; i += 16 {
		first, second := t.uint64At(i), t.uint64At(i+8)
		first, second = markStringStops(first)&^first, markStringStops(second)&^second
		if first|second != 0 {
			if first == 0 {
				first, i = second, i+8
			}
			return i + value.FirstMarkedByte(first)
		}
	}
}

// markKeyStops marks the first quote or control character.
func markKeyStops(word uint64) uint64 {
	return ((word ^ 0x02*ones) - 0x21*ones) &^ word & value.TopBits
}

// maskLowBytes is a mask for the first n bytes of a word.
func maskLowBytes(n int) uint64 {
	return ^(^uint64(0) << (8 * max(n, 0)))
}
