package value

import (
	"math/bits"
)

// A word is eight bytes of text, with the first in its lowest bits.

// TopBits has the top bit of each byte of a word, which is where bytes are marked.
const TopBits = 0x8080808080808080

// FirstMarkedByte is the index of the first byte that has any bit set.
func FirstMarkedByte(marks uint64) int { return bits.TrailingZeros64(marks) >> 3 }

// MarkContinuationBytes marks the bytes of word that continue a UTF-8 character: 10xxxxxx.
func MarkContinuationBytes(word uint64) uint64 { return word &^ (word << 1) & TopBits }

// MarkNonDigits marks, in the top bit of its byte, the first byte of word that is not an
// ASCII digit. Later marks are undefined.
//
//	word     '4' '2' ',' ...
//	- '0'     04  02  FC      below '0' borrows into the top bit
//	+ 0x46    7A  78  72      above '9' carries into it
func MarkNonDigits(word uint64) uint64 {
	return ((word - 0x3030303030303030) | (word + 0x4646464646464646)) & TopBits
}

// ParseEightDigits reads a word of ASCII digits by joining neighbours into pairs, the
// pairs into fours, and those into the number. A zero byte counts as '0'.
func ParseEightDigits(word uint64) uint64 {
	word = (word & 0x0F0F0F0F0F0F0F0F) * (10<<8 + 1) >> 8
	word = (word & 0x00FF00FF00FF00FF) * (100<<16 + 1) >> 16
	return (word & 0x0000FFFF0000FFFF) * (10000<<32 + 1) >> 32
}
