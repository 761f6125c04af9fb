package avro

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/avro"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// temporalTypes are the logical types that count units of time. A logical type
// is ignored on any other underlying type.
var temporalTypes = []struct {
	logical, underlying string
	columnType          schema.Type
	unit                time.Duration
}{
	{"date", "int", schema.Date, fileschema.Day},
	{"time-millis", "int", schema.Time, time.Millisecond},
	{"time-micros", "long", schema.Time, time.Microsecond},
	{"timestamp-millis", "long", schema.Timestamp, time.Millisecond},
	{"timestamp-micros", "long", schema.Timestamp, time.Microsecond},
	{"timestamp-nanos", "long", schema.Timestamp, time.Nanosecond},
	{"local-timestamp-millis", "long", schema.DateTime, time.Millisecond},
	{"local-timestamp-micros", "long", schema.DateTime, time.Microsecond},
	{"local-timestamp-nanos", "long", schema.DateTime, time.Nanosecond},
}

func newNullColumn() column {
	return column{fileschema.Type{Nullability: fileschema.MayHaveNulls}, func(w *fileschema.Writer, _ datum) {
		w.WriteToken(jsontext.Null)
	}}
}

func (b *columnBuilder) buildLeaf(node *avro.SchemaNode, path []string) (column, error) {
	name := strings.Join(path, ".")
	switch node.Type {
	case "null":
		return newNullColumn(), nil
	case "boolean":
		return newTypedColumn(fileschema.Type{BigQueryType: schema.Boolean}, func(w *fileschema.Writer, v bool) {
			w.WriteToken(jsontext.Bool(v))
		}), nil
	case "int":
		return buildInteger[int32](node, fileschema.NewInteger(10)), nil
	case "long":
		return buildInteger[int64](node, fileschema.NewInteger(19)), nil
	case "float":
		return newTypedColumn(fileschema.Type{BigQueryType: schema.Float}, func(w *fileschema.Writer, v float32) {
			w.WriteFloat(float64(v))
		}), nil
	case "double":
		return newTypedColumn(fileschema.Type{BigQueryType: schema.Float}, (*fileschema.Writer).WriteFloat), nil
	case "string", "enum":
		return buildText(node, name), nil
	case "bytes", "fixed":
		return b.buildBinary(node, path)
	}
	return column{}, fmt.Errorf("the type %q is not defined", node.Type)
}

func buildInteger[T int32 | int64](node *avro.SchemaNode, integer fileschema.Type) column {
	for _, m := range temporalTypes {
		if m.logical == node.LogicalType && m.underlying == node.Type {
			temporalType := fileschema.Type{BigQueryType: m.columnType}
			if m.unit == time.Nanosecond {
				temporalType.Annotation = fileschema.Nanoseconds
			}
			return newTypedColumn(temporalType, func(w *fileschema.Writer, v T) {
				w.WriteTemporal(fileschema.ConvertEpochCount(int64(v), m.unit), m.columnType)
			})
		}
	}
	return newTypedColumn(integer, func(w *fileschema.Writer, v T) { w.WriteToken(jsontext.Int(int64(v))) })
}

// buildText also recognizes the properties with which BigQuery's exports record their types.
func buildText(node *avro.SchemaNode, name string) column {
	columnType := fileschema.Type{BigQueryType: schema.String}
	switch sqlType, _ := node.Props["sqlType"].(string); {
	case sqlType == "JSON":
		return newTypedColumn(fileschema.Type{BigQueryType: schema.JSON}, func(w *fileschema.Writer, v string) {
			w.WriteDocument(name, jsontext.Value(v), true)
		})
	case sqlType == "GEOGRAPHY":
		columnType = fileschema.Type{BigQueryType: schema.Geography, Annotation: fileschema.UndocumentedType}
	case node.LogicalType == "datetime":
		columnType = fileschema.Type{BigQueryType: schema.DateTime, Annotation: fileschema.UndocumentedType}
	}
	return newTypedColumn(columnType, func(w *fileschema.Writer, v string) { w.WriteText(name, v) })
}

func (b *columnBuilder) buildBinary(node *avro.SchemaNode, path []string) (column, error) {
	switch {
	case node.LogicalType == "decimal" && node.Precision > 0:
		exact, err := fileschema.NewDecimal(node.Precision, node.Scale)
		return newTypedColumn(exact, func(w *fileschema.Writer, v []byte) {
			w.WriteDecimal(fileschema.ParseTwosComplement(v), exact.Scale)
		}), err
	case node.LogicalType == "uuid" && node.Size == 16:
		return newTypedColumn(fileschema.Type{BigQueryType: schema.String, Annotation: fileschema.UndocumentedType},
			(*fileschema.Writer).WriteUUID), nil
	case b.isTextColumn != nil && b.isTextColumn(path):
		name := strings.Join(path, ".")
		return newTypedColumn(fileschema.Type{BigQueryType: schema.Bytes}, func(w *fileschema.Writer, v []byte) {
			w.WriteText(name, string(v))
		}), nil
	}
	return newTypedColumn(fileschema.Type{BigQueryType: schema.Bytes}, (*fileschema.Writer).WriteBytes), nil
}
