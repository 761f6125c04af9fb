package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// arrowTypes lacks INTERVAL, whose Arrow type Google does not document.
var arrowTypes = map[data.Kind]arrow.DataType{
	data.Bool: arrow.FixedWidthTypes.Boolean, data.Int64: arrow.PrimitiveTypes.Int64, data.Float64: arrow.PrimitiveTypes.Float64,
	data.Numeric: &arrow.Decimal128Type{Precision: 38, Scale: 9}, data.BigNumeric: &arrow.Decimal256Type{Precision: 76, Scale: 38},
	data.String: arrow.BinaryTypes.String, data.Geography: arrow.BinaryTypes.String, data.JSON: arrow.BinaryTypes.String,
	data.Bytes: arrow.BinaryTypes.Binary, data.Date: arrow.FixedWidthTypes.Date32, data.Time: arrow.FixedWidthTypes.Time64us,
	data.Datetime: &arrow.TimestampType{Unit: arrow.Microsecond}, data.Timestamp: arrow.FixedWidthTypes.Timestamp_us,
}

func listRangeMembers(t data.Type) []data.Member {
	return []data.Member{{Name: "start", Type: *t.Elem}, {Name: "end", Type: *t.Elem}}
}

func buildArrowFields(members []data.Member) ([]arrow.Field, error) {
	fields := make([]arrow.Field, len(members))
	for i, member := range members {
		fields[i] = arrow.Field{Name: member.Name, Type: arrowTypes[member.Type.Kind], Nullable: true}
		children := member.Type.Members
		if member.Type.Elem != nil {
			children = listRangeMembers(member.Type)
		}
		childFields, err := buildArrowFields(children)
		switch {
		case err != nil:
			return nil, err
		case member.Type.Kind == data.Array:
			fields[i].Type = arrow.ListOf(childFields[0].Type)
		case len(children) > 0:
			fields[i].Type = arrow.StructOf(childFields...)
		case fields[i].Type == nil:
			return nil, newUnsupportedError("%s in Arrow", member.Type)
		}
	}
	return fields, nil
}

// encodeArrow returns the IPC messages of the schema and of one record batch.
func encodeArrow(fields []data.Field, rows []data.Row) (schemaMessage, batchMessage []byte, err error) {
	members := data.Members(fields)
	arrowFields, err := buildArrowFields(members)
	if err != nil {
		return nil, nil, err
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(arrowFields, nil))
	for _, row := range rows {
		for i, member := range members {
			err = cmp.Or(err, appendArrowValue(builder.Field(i), member.Type, row.At(i)))
		}
	}
	if err != nil {
		return nil, nil, err
	}
	var schema, batch bytes.Buffer
	schemaPayload := ipc.GetSchemaPayload(builder.Schema(), memory.DefaultAllocator)
	_, schemaErr := schemaPayload.WritePayload(&schema)
	batchPayload, err := ipc.GetRecordBatchPayload(builder.NewRecordBatch())
	if err == nil {
		_, err = batchPayload.WritePayload(&batch)
	}
	return schema.Bytes(), batch.Bytes(), errors.Join(schemaErr, err)
}

func appendArrowValue(builder array.Builder, t data.Type, v data.Value) (err error) {
	if !v.Valid && t.Kind != data.Array {
		builder.AppendNull()
		return nil
	}
	var instant time.Time
	switch builder := builder.(type) {
	case *array.ListBuilder:
		builder.Append(true)
		for _, item := range v.Items {
			err = cmp.Or(err, appendArrowValue(builder.ValueBuilder(), *t.Elem, item))
		}
	case *array.StructBuilder:
		builder.Append(true)
		members := t.Members
		if t.Kind == data.Range {
			members = listRangeMembers(t)
		}
		for i, member := range members {
			err = cmp.Or(err, appendArrowValue(builder.FieldBuilder(i), member.Type, data.Row(v.Items).At(i)))
		}
	case *array.StringBuilder:
		builder.Append(v.Text)
	case *array.Float64Builder:
		var number float64
		number, err = strconv.ParseFloat(v.Text, 64)
		builder.Append(number)
	case *array.Decimal128Builder:
		unscaled, _ := v.Unscaled(t.Kind.Scale())
		builder.Append(decimal128.FromBigInt(unscaled))
	case *array.Decimal256Builder:
		unscaled, _ := v.Unscaled(t.Kind.Scale())
		builder.Append(decimal256.FromBigInt(unscaled))
	case *array.Date32Builder:
		instant, err = v.Time(t.Kind)
		builder.Append(arrow.Date32(instant.Unix() / (24 * 60 * 60)))
	case *array.Time64Builder:
		instant, err = v.Time(t.Kind)
		builder.Append(arrow.Time64(instant.Sub(instant.Truncate(24 * time.Hour)).Microseconds()))
	case *array.TimestampBuilder:
		instant, err = v.Time(t.Kind)
		builder.Append(arrow.Timestamp(instant.UnixMicro()))
	default:
		err = builder.AppendValueFromString(v.Text)
	}
	return err
}
