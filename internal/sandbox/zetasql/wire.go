package zetasql

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// The field of ValueProto for each kind.
const (
	int64Field      = 2
	boolField       = 5
	doubleField     = 7
	stringField     = 8
	bytesField      = 9
	dateField       = 10
	arrayField      = 13
	recordField     = 14
	timestampField  = 16
	datetimeField   = 17
	timeField       = 18
	numericField    = 20
	bigNumericField = 21
	jsonField       = 23
	intervalField   = 24
	rangeField      = 26
)

// Fields of EvaluateQueryRequest and EvaluateQueryResponse.
const (
	tableContentField = 7
	parametersField   = 8
	resultField       = 1
	preparedField     = 2
)

const secondsPerDay = 24 * 60 * 60

// encoder writes wire format and records an error for the first invalid value.
type encoder struct {
	buf []byte
	err error
}

func (e *encoder) writeVarint(field protowire.Number, n int64) {
	e.buf = protowire.AppendVarint(protowire.AppendTag(e.buf, field, protowire.VarintType), uint64(n))
}

func (e *encoder) writeString(field protowire.Number, s string) {
	e.buf = protowire.AppendString(protowire.AppendTag(e.buf, field, protowire.BytesType), s)
}

func (e *encoder) writeMessage(field protowire.Number, fill func()) {
	e.buf = protowire.AppendTag(e.buf, field, protowire.BytesType)
	start := len(e.buf)
	fill()
	var length [binary.MaxVarintLen64]byte
	e.buf = slices.Insert(e.buf, start, protowire.AppendVarint(length[:0], uint64(len(e.buf)-start))...)
}

func encodeInputs(q Query) ([]byte, error) {
	var e encoder
	for _, t := range q.Tables {
		columns := t.allColumns()
		rows := func() {
			for _, row := range t.Rows {
				e.writeMessage(1, func() { e.writeMembers(columns, row) })
			}
		}
		e.writeMessage(tableContentField, func() {
			e.writeString(1, t.Name)
			e.writeMessage(2, func() { e.writeMessage(1, rows) })
		})
	}
	for _, p := range q.Parameters {
		e.writeMessage(parametersField, func() {
			e.writeString(1, p.Name)
			e.writeValue(2, p.Type, p.Value)
		})
	}
	return e.buf, e.err
}

func (e *encoder) writeMembers(members []data.Member, row data.Row) {
	for i, m := range members {
		e.writeValue(1, m.Type, row.At(i))
	}
}

func (e *encoder) writeValue(field protowire.Number, t data.Type, v data.Value) {
	e.writeMessage(field, func() {
		if v.Valid && !e.writeContent(t, v) && e.err == nil {
			e.err = fmt.Errorf("%q is not a stored %s", v.Text, t)
		}
	})
}

func (e *encoder) writeContent(t data.Type, v data.Value) bool {
	switch t.Kind {
	case data.Int64:
		n, err := strconv.ParseInt(v.Text, 10, 64)
		e.writeVarint(int64Field, n)
		return err == nil
	case data.Bool:
		b, err := strconv.ParseBool(v.Text)
		e.writeVarint(boolField, int64(protowire.EncodeBool(b)))
		return err == nil
	case data.Float64:
		f, err := strconv.ParseFloat(v.Text, 64)
		e.buf = protowire.AppendFixed64(protowire.AppendTag(e.buf, doubleField, protowire.Fixed64Type), math.Float64bits(f))
		return err == nil
	case data.String:
		e.writeString(stringField, v.Text)
	case data.JSON:
		e.writeString(jsonField, v.Text)
	case data.Bytes:
		b, err := base64.StdEncoding.DecodeString(v.Text)
		e.writeString(bytesField, string(b))
		return err == nil
	case data.Numeric:
		return e.writeDecimal(numericField, t.Kind, v)
	case data.BigNumeric:
		return e.writeDecimal(bigNumericField, t.Kind, v)
	case data.Interval:
		interval, ok := data.ParseInterval(v.Text)
		e.writeString(intervalField, string(encodeInterval(interval)))
		return ok
	case data.Geography:
		e.writeMessage(recordField, func() { e.writeValue(1, data.Type{Kind: data.String}, v) })
	case data.Struct:
		e.writeMessage(recordField, func() { e.writeMembers(t.Members, v.Items) })
	case data.Array:
		e.writeMessage(arrayField, func() {
			for _, item := range v.Items {
				e.writeValue(1, *t.Elem, item)
			}
		})
	case data.Range:
		e.writeMessage(rangeField, func() {
			e.writeValue(1, *t.Elem, data.Row(v.Items).At(0))
			e.writeValue(2, *t.Elem, data.Row(v.Items).At(1))
		})
	default:
		at, err := v.Time(t.Kind)
		e.writeTemporal(t.Kind, at)
		return err == nil
	}
	return true
}

// writeDecimal writes the scaled value in little-endian two's complement.
func (e *encoder) writeDecimal(field protowire.Number, kind data.Kind, v data.Value) bool {
	n, ok := v.Unscaled(kind.Scale())
	if !ok {
		return false
	}
	magnitude := n
	if n.Sign() < 0 {
		magnitude = new(big.Int).Not(n)
	}
	b := magnitude.FillBytes(make([]byte, magnitude.BitLen()/8+1))
	if n.Sign() < 0 {
		for i := range b {
			b[i] = ^b[i]
		}
	}
	slices.Reverse(b)
	e.writeString(field, string(b))
	return true
}

func (e *encoder) writeTemporal(kind data.Kind, t time.Time) {
	timeOfDay := int64(t.Hour()<<12 | t.Minute()<<6 | t.Second())
	nanos := int64(t.Nanosecond())
	switch kind {
	case data.Date:
		e.writeVarint(dateField, t.Unix()/secondsPerDay)
	case data.Time:
		e.writeVarint(timeField, timeOfDay<<30|nanos)
	case data.Datetime:
		day := int64(t.Year()<<9 | int(t.Month())<<5 | t.Day())
		e.writeMessage(datetimeField, func() { e.writeVarint(1, day<<17|timeOfDay); e.writeVarint(2, nanos) })
	default:
		e.writeMessage(timestampField, func() { e.writeVarint(1, t.Unix()); e.writeVarint(2, nanos) })
	}
}

// An interval is 8 bytes of microseconds, 4 of days, and 4 with the sign and
// size of the months above 13 bits for nanoseconds.
const (
	monthsShift = 13
	monthsSign  = 1 << 31
)

func encodeInterval(s data.IntervalParts) []byte {
	months := uint32(max(s.Months, -s.Months)) << monthsShift
	if s.Months < 0 {
		months |= monthsSign
	}
	b := binary.LittleEndian.AppendUint64(nil, uint64(s.Micros))
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(b, uint32(s.Days)), months)
}

func decodeInterval(packed []byte) data.IntervalParts {
	var b [16]byte
	copy(b[:], packed)
	months := binary.LittleEndian.Uint32(b[12:])
	s := data.IntervalParts{
		Months: int64(months &^ monthsSign >> monthsShift),
		Days:   int64(int32(binary.LittleEndian.Uint32(b[8:]))),
		Micros: int64(binary.LittleEndian.Uint64(b[:])),
	}
	if months&monthsSign != 0 {
		s.Months = -s.Months
	}
	return s
}

// payload is the content of one field: a number or bytes.
type payload struct {
	number int64
	bytes  []byte
}

func iterateFields(message []byte) iter.Seq2[protowire.Number, payload] {
	return func(yield func(protowire.Number, payload) bool) {
		for len(message) > 0 {
			field, wireType, length := protowire.ConsumeField(message)
			if length < 0 {
				return
			}
			content := message[protowire.SizeTag(field):length]
			var p payload
			var n uint64
			switch wireType {
			case protowire.BytesType:
				p.bytes, _ = protowire.ConsumeBytes(content)
			case protowire.Fixed64Type:
				n, _ = protowire.ConsumeFixed64(content)
			default:
				n, _ = protowire.ConsumeVarint(content)
			}
			p.number = int64(n)
			if !yield(field, p) {
				return
			}
			message = message[length:]
		}
	}
}

func (p payload) findField(number protowire.Number) payload {
	for field, content := range iterateFields(p.bytes) {
		if field == number {
			return content
		}
	}
	return payload{}
}

func decodeResult(serviceResponse response) (*Result, error) {
	combined := payload{bytes: serviceResponse.wire}
	descriptor := serviceResponse.descriptor.Fields().ByNumber(preparedField).Message()
	prepared, err := response{descriptor, combined.findField(preparedField).bytes}.decode()
	if err != nil {
		return nil, err
	}
	result := &Result{Columns: decodeMemberTypes(getField(prepared, "columns").List(), "name", "type")}
	for _, row := range iterateFields(combined.findField(resultField).findField(1).bytes) {
		result.Rows = append(result.Rows, decodeMembers(result.Columns, row))
	}
	return result, nil
}

func decodeMembers(members []data.Member, p payload) []data.Value {
	values := make([]data.Value, 0, len(members))
	for _, member := range iterateFields(p.bytes) {
		values = append(values, decodeValue(members[len(values)].Type, member))
	}
	return values
}

func decodeValue(t data.Type, message payload) data.Value {
	for _, p := range iterateFields(message.bytes) {
		return decodeContent(t, p)
	}
	return data.Value{}
}

func decodeContent(t data.Type, p payload) data.Value {
	switch t.Kind {
	case data.Int64:
		return data.Scalar(strconv.FormatInt(p.number, 10))
	case data.Bool:
		return data.Scalar(strconv.FormatBool(p.number != 0))
	case data.Float64:
		return data.FloatValue(math.Float64frombits(uint64(p.number)))
	case data.Bytes:
		return data.Scalar(base64.StdEncoding.EncodeToString(p.bytes))
	case data.Numeric, data.BigNumeric:
		slices.Reverse(p.bytes)
		return data.DecimalValue(data.SignedInt(p.bytes), t.Kind.Scale())
	case data.Interval:
		return decodeInterval(p.bytes).Value()
	case data.Date:
		return data.TimeValue(t.Kind, time.Unix(p.number*secondsPerDay, 0))
	case data.Timestamp:
		return data.TimeValue(t.Kind, time.Unix(p.findField(1).number, p.findField(2).number))
	case data.Time:
		return data.TimeValue(t.Kind, decodeCivilTime(p.number>>30, p.number&(1<<30-1)))
	case data.Datetime:
		return data.TimeValue(t.Kind, decodeCivilTime(p.findField(1).number, p.findField(2).number))
	case data.Geography:
		return decodeValue(data.Type{Kind: data.String}, p.findField(1))
	case data.Struct:
		return data.List(decodeMembers(t.Members, p)...)
	case data.Range:
		return data.List(decodeValue(*t.Elem, p.findField(1)), decodeValue(*t.Elem, p.findField(2)))
	case data.Array:
		var items []data.Value
		for _, item := range iterateFields(p.bytes) {
			items = append(items, decodeValue(*t.Elem, item))
		}
		return data.List(items...)
	default:
		return data.Scalar(string(p.bytes))
	}
}

func decodeCivilTime(packed, nanos int64) time.Time {
	bits := func(shift, width int) int { return int(packed >> shift & (1<<width - 1)) }
	return time.Date(bits(26, 14), time.Month(bits(22, 4)), bits(17, 5), bits(12, 5), bits(6, 6), bits(0, 6), int(nanos), time.UTC)
}
