package fileschema

import (
	"bufio"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// Writer writes records as JSON Lines, each value in the format that a load
// job reads into its BigQueryType. After an error it writes nothing more.
type Writer struct {
	out         *bufio.Writer
	encoder     *jsontext.Encoder
	scratch     []byte
	recordCount int64
	err         error
}

// NewWriter returns a Writer that must be flushed.
func NewWriter(out io.Writer) *Writer {
	buffered := bufio.NewWriterSize(out, 64<<10)
	return &Writer{out: buffered, encoder: jsontext.NewEncoder(buffered, jsontext.AllowDuplicateNames(true))}
}

// EndRecord counts a record, and returns the first error so far.
func (w *Writer) EndRecord() error {
	w.recordCount++
	return w.err
}

// Flush writes out what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }

// Fail stops the Writer at the current record. The cause must quote no value.
func (w *Writer) Fail(cause error) {
	if w.err == nil {
		w.err = fmt.Errorf("record %d: %w", w.recordCount+1, cause)
	}
}

// HasFailed reports whether the Writer has stopped.
func (w *Writer) HasFailed() bool { return w.err != nil }

// WriteToken writes a name, a bracket or a value that needs no formatting.
func (w *Writer) WriteToken(token jsontext.Token) {
	if w.err == nil {
		w.err = w.encoder.WriteToken(token)
	}
}

func (w *Writer) writeRaw(value []byte) {
	w.scratch = value[:0]
	if w.err == nil {
		w.err = w.encoder.WriteValue(value)
	}
}

// openQuote starts a string that needs no escapes, for closeQuote to write.
func (w *Writer) openQuote() []byte { return append(w.scratch, '"') }

func (w *Writer) closeQuote(text []byte) { w.writeRaw(append(text, '"')) }

// WriteText writes the text of a column.
func (w *Writer) WriteText(column, text string) {
	if !utf8.ValidString(text) {
		w.Fail(fmt.Errorf("column %q contains bytes that are not valid UTF-8", column))
	}
	w.WriteToken(jsontext.String(text))
}

// WriteDocument writes the JSON text of a column. A JSON column would keep only the first value of a duplicate key.
func (w *Writer) WriteDocument(column string, text jsontext.Value, allowsDuplicateKeys bool) {
	switch {
	case text.IsValid(jsontext.AllowDuplicateNames(allowsDuplicateKeys)):
	case text.IsValid(jsontext.AllowDuplicateNames(true)):
		w.Fail(fmt.Errorf("column %q has an object with a duplicate key: override its type with STRING to keep both values", column))
	default:
		w.Fail(fmt.Errorf("column %q is declared as JSON and contains invalid JSON", column))
	}
	w.writeRaw(append(w.scratch, text...))
}

// WriteBytes writes binary data.
func (w *Writer) WriteBytes(data []byte) {
	w.closeQuote(base64.StdEncoding.AppendEncode(w.openQuote(), data))
}

// WriteGeography writes well-known binary.
func (w *Writer) WriteGeography(wkb []byte) { w.closeQuote(hex.AppendEncode(w.openQuote(), wkb)) }

// WriteUUID writes 16 bytes in the canonical text format.
func (w *Writer) WriteUUID(data []byte) {
	id, err := uuid.FromBytes(data)
	if err != nil {
		w.Fail(errors.New("a UUID does not have 16 bytes"))
	}
	w.WriteToken(jsontext.String(id.String()))
}

// WriteFloat writes a double so that it is read back as that double.
func (w *Writer) WriteFloat(value float64) {
	if math.Abs(value) >= 1<<53 && !math.IsInf(value, 0) {
		// Without an exponent it would be read as an integer that FLOAT rounds.
		w.writeRaw(strconv.AppendFloat(w.scratch, value, 'e', -1, 64))
	} else {
		w.WriteToken(jsontext.Float(value))
	}
}

// WriteDecimal writes unscaled / 10^scale with every digit.
func (w *Writer) WriteDecimal(unscaled *big.Int, scale int) {
	digits, negative := strings.CutPrefix(unscaled.String(), "-")
	digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits
	text, point := w.scratch, len(digits)-scale
	if negative {
		text = append(text, '-')
	}
	text = append(text, digits[:point]...)
	if scale > 0 {
		text = append(append(text, '.'), digits[point:]...)
	}
	w.writeRaw(text)
}

// ParseTwosComplement reads a signed big-endian number.
func ParseTwosComplement(data []byte) *big.Int {
	number := new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 {
		number.Sub(number, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return number
}

// Day is the unit of a date.
const Day = 24 * time.Hour

// ConvertEpochCount returns the instant that is count units after 1970-01-01.
// A time of day is an instant on that day.
func ConvertEpochCount(count int64, unit time.Duration) time.Time {
	if unit >= time.Second {
		return time.Unix(count*int64(unit/time.Second), 0)
	}
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit))
}

// WriteTemporal writes the part of an instant that a DATE, TIME, DATETIME or TIMESTAMP
// stores, with as many fraction digits as it needs.
func (w *Writer) WriteTemporal(instant time.Time, columnType schema.Type) {
	layout := time.RFC3339Nano
	switch columnType {
	case schema.Date:
		layout = time.DateOnly
	case schema.Time:
		layout = "15:04:05.999999999"
		if seconds := instant.Unix(); seconds < 0 || seconds >= int64(Day/time.Second) {
			w.Fail(errors.New("a time of day is negative or past midnight"))
		}
	case schema.DateTime:
		layout = "2006-01-02 15:04:05.999999999"
	}
	w.closeQuote(instant.UTC().AppendFormat(w.openQuote(), layout))
}
