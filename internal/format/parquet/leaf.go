package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// scalar is the type of a leaf column, and the function that writes one of its values.
type scalar struct {
	fileschema.Type
	write func(*fileschema.Writer, parquet.Value)
}

func newScalar(columnType schema.Type, annotation fileschema.Annotation, write func(*fileschema.Writer, parquet.Value)) scalar {
	return scalar{fileschema.Type{BigQueryType: columnType, Annotation: annotation}, write}
}

func (b *columnBuilder) buildLeaf(n *node, path []string) (column, error) {
	var leaf scalar
	var err error
	logical, physical := getLogicalType(n), n.Type.V
	switch {
	case isLogicalType[*format.NullType](logical):
		leaf = newScalar("", fileschema.UndocumentedType, func(w *fileschema.Writer, _ parquet.Value) { w.WriteToken(jsontext.Null) })
	case isLogicalType[*format.DecimalType](logical):
		leaf, err = buildDecimal(logical, physical)
	case physical == format.Boolean:
		leaf = newScalar(schema.Boolean, fileschema.NoAnnotation, func(w *fileschema.Writer, v parquet.Value) {
			w.WriteToken(jsontext.Bool(v.Boolean()))
		})
	case physical == format.Float:
		leaf = newScalar(schema.Float, fileschema.NoAnnotation, func(w *fileschema.Writer, v parquet.Value) {
			w.WriteFloat(float64(v.Float()))
		})
	case physical == format.Double:
		leaf = newScalar(schema.Float, fileschema.NoAnnotation, func(w *fileschema.Writer, v parquet.Value) { w.WriteFloat(v.Double()) })
	case physical == format.Int96 && b.footer.isFromSpark():
		leaf = newScalar(schema.Timestamp, fileschema.Int96Micros, writeInt96)
	case physical == format.Int96:
		leaf = newScalar(schema.Timestamp, fileschema.Int96, writeInt96)
	case physical == format.Int32 || physical == format.Int64:
		leaf = b.buildNumber(n, logical)
	case physical == format.ByteArray || physical == format.FixedLenByteArray:
		leaf = b.buildBinary(n, logical, path)
	default:
		return column{}, errCorruptFooter
	}
	if err != nil {
		return column{}, fmt.Errorf("column %q: %w", strings.Join(path, "."), err)
	}
	return column{Type: leaf.Type, write: func(a *assembler) {
		switch value := a.readValue(n.firstLeaf); {
		case a.HasFailed():
		case value.Kind() == parquet.Kind(physical), isLogicalType[*format.NullType](logical):
			leaf.write(a.Writer, value)
		default:
			// The library decodes by the annotation, even one that the stored type cannot have.
			a.Fail(fmt.Errorf("column %q does not have the type that the footer declares: %w", strings.Join(path, "."), errCorruptData))
		}
	}}, nil
}

func isLogicalType[T format.LogicalTypeValue](logical format.LogicalTypeValue) bool {
	_, ok := logical.(T)
	return ok
}

// getLogicalType returns the node's logical type, or the equivalent of its deprecated converted type.
func getLogicalType(n *node) format.LogicalTypeValue {
	if n.LogicalType.Value != nil || !n.ConvertedType.Valid {
		return n.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch n.ConvertedType.V {
	case deprecated.UTF8:
		return &format.StringType{}
	case deprecated.Enum:
		return &format.EnumType{}
	case deprecated.Json:
		return &format.JsonType{}
	case deprecated.Bson:
		return &format.BsonType{}
	case deprecated.Decimal:
		return &format.DecimalType{Precision: n.Precision.V, Scale: n.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{IsSigned: false}
	}
	return nil
}

// readSigned reads an INT32 or INT64.
func readSigned(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func buildDecimal(logical format.LogicalTypeValue, physical format.Type) (scalar, error) {
	size, _ := logical.(*format.DecimalType)
	exact, err := fileschema.NewDecimal(int(size.Precision), int(size.Scale))
	return scalar{exact, func(w *fileschema.Writer, v parquet.Value) {
		if physical == format.Int32 || physical == format.Int64 {
			w.WriteDecimal(big.NewInt(readSigned(v)), exact.Scale)
		} else {
			w.WriteDecimal(fileschema.ParseTwosComplement(v.Bytes()), exact.Scale)
		}
	}}, err
}

func (b *columnBuilder) buildNumber(n *node, logical format.LogicalTypeValue) scalar {
	switch logical := logical.(type) {
	case *format.DateType:
		return b.buildTemporal(n, schema.Date, fileschema.Day)
	case *format.TimeType:
		if unit := logical.Unit.Value; unit != nil {
			return b.buildTemporal(n, schema.Time, unit.Duration())
		}
	case *format.TimestampType:
		if unit := logical.Unit.Value; unit != nil && logical.IsAdjustedToUTC {
			return b.buildTemporal(n, schema.Timestamp, unit.Duration())
		} else if unit != nil {
			return b.buildTemporal(n, schema.DateTime, unit.Duration())
		}
	case *format.IntType:
		return b.buildInteger(n, logical.IsSigned)
	}
	return b.buildInteger(n, true)
}

func (b *columnBuilder) buildInteger(n *node, isSigned bool) scalar {
	integer := scalar{fileschema.NewInteger(10), func(w *fileschema.Writer, v parquet.Value) {
		switch {
		case isSigned:
			w.WriteToken(jsontext.Int(readSigned(v)))
		case n.Type.V == format.Int32:
			w.WriteToken(jsontext.Uint(uint64(v.Uint32())))
		default:
			w.WriteToken(jsontext.Uint(v.Uint64()))
		}
	}}
	if n.Type.V == format.Int32 {
		return integer
	}
	largest, known := b.footer.findMaxMagnitude(n.firstLeaf, isSigned)
	switch {
	case !isSigned && (!known || largest > math.MaxInt64):
		integer.Type = fileschema.Type{BigQueryType: schema.Numeric, Digits: 20, Annotation: fileschema.Unsigned}
	case known:
		integer.Digits, integer.HasMeasuredDigits = len(strconv.FormatUint(largest, 10)), true
	default:
		integer.Digits = 19
	}
	return integer
}

func (b *columnBuilder) buildTemporal(n *node, columnType schema.Type, unit time.Duration) scalar {
	result := newScalar(columnType, fileschema.NoAnnotation, func(w *fileschema.Writer, v parquet.Value) {
		w.WriteTemporal(fileschema.ConvertEpochCount(readSigned(v), unit), columnType)
	})
	switch {
	case unit == time.Nanosecond && b.footer.usesNanoseconds(n.firstLeaf):
		result.BigQueryType, result.Annotation = schema.String, fileschema.TooPrecise
	case unit == time.Nanosecond:
		result.Annotation = fileschema.Nanoseconds
	case unit == time.Millisecond && columnType == schema.DateTime:
		result.Annotation = fileschema.LocalMillis
	}
	return result
}

// writeInt96 writes nanoseconds into a Julian day.
func writeInt96(w *fileschema.Writer, v parquet.Value) {
	const julianDayOf1970 = 2_440_588
	words := v.Int96()
	day := fileschema.ConvertEpochCount(int64(int32(words[2]))-julianDayOf1970, fileschema.Day)
	w.WriteTemporal(day.Add(time.Duration(words[1])<<32|time.Duration(words[0])), schema.Timestamp)
}

func (b *columnBuilder) buildBinary(n *node, logical format.LogicalTypeValue, path []string) scalar {
	name := strings.Join(path, ".")
	writeText := func(w *fileschema.Writer, v parquet.Value) { w.WriteText(name, string(v.ByteArray())) }
	writeBytes := func(w *fileschema.Writer, v parquet.Value) { w.WriteBytes(v.ByteArray()) }
	if b.isTextColumn != nil && b.isTextColumn(path) {
		writeBytes = writeText
	}
	newGeography := func(annotation fileschema.Annotation, isGeographic bool) scalar {
		if !isGeographic {
			return newScalar(schema.Bytes, fileschema.UndocumentedType, writeBytes)
		}
		return newScalar(schema.Geography, annotation, func(w *fileschema.Writer, v parquet.Value) { w.WriteGeography(v.ByteArray()) })
	}
	if isGeographic, isGeometry := b.isLongitudeLatitude[name]; isGeometry && len(path) == 1 {
		return newGeography(fileschema.NoAnnotation, isGeographic)
	}
	switch logical := logical.(type) {
	case *format.StringType:
		return newScalar(schema.String, fileschema.NoAnnotation, writeText)
	case *format.EnumType:
		return newScalar(schema.String, fileschema.Enum, writeText)
	case *format.JsonType:
		allowsDuplicateKeys := b.isTextColumn == nil || b.isTextColumn(path)
		return newScalar(schema.JSON, fileschema.UndocumentedType, func(w *fileschema.Writer, v parquet.Value) {
			w.WriteDocument(name, v.ByteArray(), allowsDuplicateKeys)
		})
	case *format.UUIDType:
		return newScalar(schema.String, fileschema.UndocumentedType, func(w *fileschema.Writer, v parquet.Value) {
			w.WriteUUID(v.ByteArray())
		})
	case *format.GeometryType:
		return newGeography(fileschema.UndocumentedType, isLongitudeLatitude(logical.CRS))
	case *format.GeographyType:
		return newGeography(fileschema.UndocumentedType, isLongitudeLatitude(logical.CRS))
	}
	switch fixed := n.Type.V == format.FixedLenByteArray; {
	case fixed && n.TypeLength.V == 2 && isLogicalType[*format.Float16Type](logical):
		return newScalar(schema.Float, fileschema.UndocumentedType, writeFloat16)
	case fixed && n.TypeLength.V == 12 && n.ConvertedType.V == deprecated.Interval:
		return newScalar(schema.Interval, fileschema.UndocumentedType, writeInterval)
	case logical != nil:
		return newScalar(schema.Bytes, fileschema.UndocumentedType, writeBytes)
	case fixed:
		return newScalar(schema.Bytes, fileschema.NoAnnotation, writeBytes)
	}
	return newScalar(schema.Bytes, fileschema.UnannotatedBytes, writeBytes)
}

// writeFloat16 widens IEEE 754's half precision: a sign, 5 bits of exponent and 10 of fraction.
func writeFloat16(w *fileschema.Writer, v parquet.Value) {
	bits := binary.LittleEndian.Uint16(v.ByteArray())
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	value := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		value = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		value = math.Inf(1)
	case exponent == 31:
		value = math.NaN()
	}
	w.WriteFloat(math.Copysign(value, float64(int16(bits))))
}

func writeInterval(w *fileschema.Writer, v parquet.Value) {
	readPart := func(i int) uint32 { return binary.LittleEndian.Uint32(v.ByteArray()[4*i:]) }
	months, days, millis := readPart(0), readPart(1), readPart(2)
	w.WriteToken(jsontext.String(fmt.Sprintf("P%dM%dDT%d.%03dS", months, days, millis/1000, millis%1000)))
}
