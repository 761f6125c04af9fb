package csv

import (
	"encoding/binary"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// blockSize is the number of bytes that are searched at once, one per bit of a word.
const blockSize = 64

// A block that starts in a chunk's data may end in its padding.
const _ = uint(chunk.Padding - blockSize)

// block is a range of text that is searched one word at a time.
type block [blockSize]byte

// findByte returns a mask with a bit for each byte of the block that equals needle.
func (b *block) findByte(needle byte) uint64 {
	needles := uint64(needle) * 0x0101010101010101
	return ^transposeBits(b.markMismatches(0, needles)>>7 | b.markMismatches(1, needles)>>6 |
		b.markMismatches(2, needles)>>5 | b.markMismatches(3, needles)>>4 | b.markMismatches(4, needles)>>3 |
		b.markMismatches(5, needles)>>2 | b.markMismatches(6, needles)>>1 | b.markMismatches(7, needles))
}

// findControlBytes returns a mask with a bit for each byte of the block below 0x20.
func (b *block) findControlBytes() uint64 {
	return ^transposeBits(b.markPrintable(0)>>7 | b.markPrintable(1)>>6 | b.markPrintable(2)>>5 | b.markPrintable(3)>>4 |
		b.markPrintable(4)>>3 | b.markPrintable(5)>>2 | b.markPrintable(6)>>1 | b.markPrintable(7))
}

// transposeBits moves bit k of byte j, which represents byte j of word k, to bit j of byte k.
func transposeBits(matrix uint64) uint64 {
	matrix = swapBits(matrix, 7, 0x00AA00AA00AA00AA)
	matrix = swapBits(matrix, 14, 0x0000CCCC0000CCCC)
	return swapBits(matrix, 28, 0x00000000F0F0F0F0)
}

// markMismatches marks, in their top bits, the bytes of one word that are not the needle.
//
//	word ^ needles   4D  00  80  00
//	& 7F + 7F        CC  7F  7F  7F     low bits carry into the top one
//	| itself, & 80   80  00  80  00
func (b *block) markMismatches(index int, needles uint64) uint64 {
	const lowBits = 0x7F7F7F7F7F7F7F7F
	word := binary.LittleEndian.Uint64(b[8*index:]) ^ needles
	return ((word&lowBits + lowBits) | word) &^ lowBits
}

// swapBits exchanges the bits under mask with those distance bits above them.
func swapBits(word uint64, distance int, mask uint64) uint64 {
	differing := (word ^ word>>distance) & mask
	return word ^ differing ^ differing<<distance
}

// prefixParity sets each bit that has an odd number of set bits at or below it.
func prefixParity(word uint64) uint64 {
	word ^= word << 1
	word ^= word << 2
	word ^= word << 4
	word ^= word << 8
	word ^= word << 16
	return word ^ word<<32
}

// markPrintable sets the top bit of each byte of one word that has any of its top three bits set.
func (b *block) markPrintable(index int) uint64 {
	word := binary.LittleEndian.Uint64(b[8*index:])
	return (word&0x6060606060606060 + 0x6060606060606060 | word) & value.TopBits
}
