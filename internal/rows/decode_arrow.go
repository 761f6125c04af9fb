package rows

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// appendFunc appends the value at index of one Arrow array.
type appendFunc func(out []byte, index int) []byte

// arrowDecoder builds the appendFuncs of one record batch. They write the same text as pageDecoder.
type arrowDecoder struct {
	err error
}

// decodeArrow replaces the batch's rows. Column i is the record's column arrowIndexes[i].
func (b *Batch) decodeArrow(record arrow.RecordBatch, arrowIndexes []int) error {
	var d arrowDecoder
	rowCount, columnCount := int(record.NumRows()), len(b.columns)
	b.text, b.cells = b.text[:0], slices.Grow(b.cells[:0], rowCount*columnCount)[:rowCount*columnCount]
	for i := range b.columns {
		field, values := &b.columns[i].field, record.Column(arrowIndexes[i])
		var appendValue appendFunc
		if isNested(field) {
			appendValue = d.newJSONAppender(field, values, field.IsRepeated())
		} else {
			appendValue = d.newTextAppender(field, values)
		}
		if d.err != nil {
			return d.err
		}
		text, hasNulls := b.text, values.NullN() > 0 && !field.IsRepeated()
		for row := range rowCount {
			start, isNull := len(text), hasNulls && values.IsNull(row)
			if !isNull {
				text = appendValue(text, row)
			}
			b.cells[row*columnCount+i] = cell{start, len(text), isNull}
		}
		b.text = text
	}
	return d.err
}

func (d *arrowDecoder) setMismatchError(field *schema.Field) {
	d.err = cmp.Or(d.err, fmt.Errorf("%w, at column %q", errSchemaMismatch, field.Name))
}

// newJSONAppender writes JSON, null included: an ARRAY of field, or one element.
func (d *arrowDecoder) newJSONAppender(field *schema.Field, values arrow.Array, isArray bool) appendFunc {
	if isArray {
		return d.newArrayAppender(field, values)
	}
	var appendValue appendFunc
	if field.Type == schema.Record {
		appendValue = d.newRecordAppender(field, values)
	} else if texts, ok := values.(*array.String); ok && field.Type == schema.String {
		appendValue = func(out []byte, i int) []byte { return appendQuoted(out, texts.Value(i)) }
	} else {
		var text []byte
		appendText := d.newTextAppender(field, values)
		appendValue = func(out []byte, i int) []byte {
			text = appendText(text[:0], i)
			return appendScalarJSON(out, field.Type, text)
		}
	}
	if values.NullN() == 0 {
		return appendValue
	}
	return func(out []byte, i int) []byte {
		if values.IsNull(i) {
			return append(out, "null"...)
		}
		return appendValue(out, i)
	}
}

func (d *arrowDecoder) newArrayAppender(field *schema.Field, values arrow.Array) appendFunc {
	lists, ok := values.(*array.List)
	if !ok {
		d.setMismatchError(field)
		return nil
	}
	appendElement := d.newJSONAppender(field, lists.ListValues(), false)
	return func(out []byte, i int) []byte {
		out = append(out, '[')
		for element, end := lists.ValueOffsets(i); element < end; element++ {
			out = appendElement(appendComma(out), int(element))
		}
		return append(out, ']')
	}
}

func (d *arrowDecoder) newRecordAppender(field *schema.Field, values arrow.Array) appendFunc {
	records, ok := values.(*array.Struct)
	if !ok || records.NumField() != len(field.Fields) {
		d.setMismatchError(field)
		return nil
	}
	keys, appenders := make([][]byte, len(field.Fields)), make([]appendFunc, len(field.Fields))
	for j := range field.Fields {
		member := &field.Fields[j]
		keys[j], appenders[j] = append(appendQuoted(nil, member.Name), ':'), d.newJSONAppender(member, records.Field(j), member.IsRepeated())
	}
	return func(out []byte, i int) []byte {
		out = append(out, '{')
		for j, appendMember := range appenders {
			if !omitsNull(&field.Fields[j]) || records.Field(j).IsValid(i) {
				out = appendMember(append(appendComma(out), keys[j]...), i)
			}
		}
		return append(out, '}')
	}
}

// newTextAppender writes a scalar that is not NULL.
func (d *arrowDecoder) newTextAppender(field *schema.Field, values arrow.Array) appendFunc {
	var types []schema.Type
	var appendValue appendFunc
	switch values := values.(type) {
	case *array.Boolean:
		types, appendValue = []schema.Type{schema.Boolean}, func(out []byte, i int) []byte { return strconv.AppendBool(out, values.Value(i)) }
	case *array.Int64:
		types, appendValue = []schema.Type{schema.Integer}, func(out []byte, i int) []byte { return strconv.AppendInt(out, values.Value(i), 10) }
	case *array.Float64:
		types, appendValue = []schema.Type{schema.Float}, func(out []byte, i int) []byte { return appendFloat(out, values.Value(i)) }
	case *array.Binary:
		types = []schema.Type{schema.Bytes}
		appendValue = func(out []byte, i int) []byte { return base64.StdEncoding.AppendEncode(out, values.Value(i)) }
	case *array.String:
		types, appendValue = []schema.Type{schema.String, schema.Geography, schema.JSON}, d.newStringAppender(field, values)
	case *array.Decimal128, *array.Decimal256:
		types, appendValue = []schema.Type{schema.Numeric, schema.BigNumeric}, newDecimalAppender(values)
	case *array.Date32:
		types, appendValue = []schema.Type{schema.Date}, func(out []byte, i int) []byte { return appendDate(out, int64(values.Value(i))) }
	case *array.Time64:
		types, appendValue = []schema.Type{schema.Time}, func(out []byte, i int) []byte { return appendTimeOfDay(out, int64(values.Value(i))) }
	case *array.Timestamp:
		types = []schema.Type{schema.DateTime, schema.Timestamp}
		appendValue = func(out []byte, i int) []byte { return appendDateTime(out, int64(values.Value(i))) }
		if field.Type == schema.Timestamp {
			appendValue = func(out []byte, i int) []byte { return appendUnixMicros(out, int64(values.Value(i))) }
		}
	case *array.Struct:
		if values.NumField() == 2 {
			types, appendValue = []schema.Type{schema.Range}, d.newRangeAppender(field, values)
		}
	}
	if !slices.Contains(types, field.Type) {
		d.setMismatchError(field)
	}
	return appendValue
}

func (d *arrowDecoder) newStringAppender(field *schema.Field, values *array.String) appendFunc {
	if field.Type != schema.JSON {
		return func(out []byte, i int) []byte { return append(out, values.Value(i)...) }
	}
	return func(out []byte, i int) []byte {
		out, err := appendCompactJSON(out, values.Value(i))
		if err != nil {
			d.setMismatchError(field)
		}
		return out
	}
}

func newDecimalAppender(values arrow.Array) appendFunc {
	scale := 0
	if decimalType, ok := values.DataType().(arrow.DecimalType); ok {
		scale = int(decimalType.GetScale())
	}
	return func(out []byte, i int) []byte {
		start := len(out)
		switch values := values.(type) {
		case *array.Decimal128:
			if unscaled := values.Value(i); unscaled.HighBits() == int64(unscaled.LowBits())>>63 {
				out = strconv.AppendInt(out, int64(unscaled.LowBits()), 10)
			} else {
				out = unscaled.BigInt().Append(out, 10)
			}
		case *array.Decimal256:
			out = values.Value(i).BigInt().Append(out, 10)
		}
		return insertDecimalPoint(out, start, scale)
	}
}

func (d *arrowDecoder) newRangeAppender(field *schema.Field, ranges *array.Struct) appendFunc {
	bound := &schema.Field{Name: field.Name, Type: field.RangeElement}
	appenders := [2]appendFunc{d.newTextAppender(bound, ranges.Field(0)), d.newTextAppender(bound, ranges.Field(1))}
	return func(out []byte, i int) []byte {
		for j, prefix := range [2]string{"[", ", "} {
			out = append(out, prefix...)
			if ranges.Field(j).IsNull(i) {
				out = append(out, "UNBOUNDED"...)
			} else {
				out = appenders[j](out, i)
			}
		}
		return append(out, ')')
	}
}
