package csv

import "math/bits"

// A batch stays in the first-level cache while its columns are visited in turn.
const (
	batchCells = 2048
	batchBytes = 20 << 10
)

// findRegularRows finds, one block at a time, a batch of rows from data[start] that need no full parse:
// each has w.width cells, is quoted strictly, ends in a line feed, and is a record. The batch may be empty.
//
//	data        a,"b,""c""",d↵
//	quotes      00100110111000
//	inside      00111011010000     from an opening quote up to its closing one
//	ends        01000000000101     delimiters and line feeds that are not inside
func (w *walker) findRegularRows(data []byte, start int) (rowCount int) {
	width, columns, padded := w.width, len(w.layout.Names), data[:len(data)+blockSize]
	bounds := w.bounds[:cap(w.bounds)]
	bounds[0] = int32(start - 1)
	var (
		// cells counts those found, and accepted those of complete regular rows.
		cells, accepted int
		// These carry the last bit of one block into the next.
		wasInside, afterClose, afterReturn uint64
		mayOpen                            uint64 = 1
		firstQuote, firstBreak                    = len(data), len(data)
	)
blocks:
	for i := start; i < len(data); i += blockSize {
		b := (*block)(padded[i:])
		delimiters := b.findByte(w.layout.Delimiter)
		var quotes, returns, irregularMask, closes uint64
		if w.hasQuotes {
			quotes = b.findByte(w.layout.Quote)
		}
		if w.hasReturns {
			returns = b.findByte('\r')
		}
		// Other control bytes are found as line feeds at no extra cost, and make their row irregular.
		feeds := b.findControlBytes() &^ (delimiters | returns)
		if quotes|wasInside|afterClose != 0 {
			inside := prefixParity(quotes) ^ wasInside
			wasInside, closes = uint64(int64(inside)>>63), quotes&^inside
			irregularMask = (closes<<1|afterClose)&^(delimiters|quotes|feeds|returns) | quotes&inside&^((delimiters|feeds|closes)<<1|mayOpen)
			for controls := (feeds | returns) & inside; controls != 0; controls &= controls - 1 {
				switch index := bits.TrailingZeros64(controls) % blockSize; b[index] {
				case '\n', '\r':
					firstBreak = min(firstBreak, i+index)
				case '\t':
				default:
					irregularMask |= 1 << index
				}
			}
			firstQuote = min(firstQuote, i+bits.TrailingZeros64(quotes))
			delimiters, feeds, returns = delimiters&^inside, feeds&^inside, returns&^inside
		}
		ends := delimiters | feeds
		irregularMask |= (returns<<1 | afterReturn) &^ feeds
		if rest := len(data) - i; rest < blockSize {
			irregularMask |= 1 << rest
		}
		afterClose, afterReturn, mayOpen = closes>>63, returns>>63, (ends|closes)>>63

		before := cells
		cells += appendBits((*[blockSize]int32)(bounds[cells+1:]), int32(i), ends)
		for feeds &= irregularMask&-irregularMask - 1; feeds != 0; feeds &= feeds - 1 {
			if before+bits.OnesCount64(ends&(feeds^(feeds-1))) != accepted+width {
				break blocks
			}
			first, end := int(bounds[accepted])+1, int(bounds[accepted+width])
			isSuspect := w.mayStartNonRecord[data[first]] || end-first == len(w.layout.headerLine)
			if data[end] != '\n' || isSuspect && w.mayBeNonRecord(data[first:end]) {
				break blocks
			}
			if width > columns && !w.layout.isBlank(data[bounds[accepted+columns]:end]) {
				break blocks
			}
			accepted += width
			if accepted >= batchCells || end-start >= w.batchBytes {
				break blocks
			}
		}
		if irregularMask != 0 || cells >= accepted+width {
			break
		}
	}
	end := int(bounds[accepted])
	w.irregularities.Quoted = w.irregularities.Quoted || firstQuote < end
	w.irregularities.Multiline = w.irregularities.Multiline || firstBreak < end
	w.bounds = bounds[:accepted+1]
	return accepted / width
}

// appendBits writes the index of each set bit. It writes four per iteration, beyond the last,
// because a loop with a more constant iteration count is predicted better.
func appendBits(out *[blockSize]int32, base int32, set uint64) (count int) {
	count = bits.OnesCount64(set)
	for i := 0; i < count && i <= blockSize-4; i += 4 {
		out[i], set = base+int32(bits.TrailingZeros64(set)), set&(set-1)
		out[i+1], set = base+int32(bits.TrailingZeros64(set)), set&(set-1)
		out[i+2], set = base+int32(bits.TrailingZeros64(set)), set&(set-1)
		out[i+3], set = base+int32(bits.TrailingZeros64(set)), set&(set-1)
	}
	return count
}
