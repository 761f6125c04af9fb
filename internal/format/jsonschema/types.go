package jsonschema

import (
	"cmp"
	"math"
	"strconv"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/contract"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// typesByStringFormat omits "time", whose values have a UTC offset that TIME cannot store.
var typesByStringFormat = map[string]schema.Type{
	"date": schema.Date, "date-time": schema.Timestamp, "date-time-local": schema.DateTime,
	"time-local": schema.Time, "partial-time": schema.Time, "byte": schema.Bytes,
}

var integerFormatBounds = map[string][2]float64{
	"int32": {math.MinInt32, math.MaxInt32}, "uint32": {0, math.MaxUint32},
	"int64": {math.MinInt64, math.MaxInt64}, "uint64": {0, math.MaxUint64},
}

var mixedScalarsType = fileschema.Type{BigQueryType: schema.String, Annotation: fileschema.MixedScalars}

// buildType returns the type that stores every value of the set, which may be nil.
func (v *valueSet) buildType() (t fileschema.Type) {
	v = cmp.Or(v, newUnconstrained())
	switch kinds := v.listKinds() &^ nullKind; {
	case v.isRecursive:
		t = fileschema.Type{BigQueryType: schema.JSON, Annotation: fileschema.Recursive}
	case v.listKinds() == nullKind:
	case kinds == objectKind:
		t = v.buildRecord()
	case kinds == arrayKind:
		t = contract.NewList(v.elements.buildType())
	case kinds == 0 || kinds&(objectKind|arrayKind) != 0:
		t.BigQueryType = schema.JSON
	case kinds == booleanKind:
		t.BigQueryType = schema.Boolean
	case kinds == stringKind:
		t = v.buildString()
	case kinds&^numberKinds == 0:
		t = v.buildNumber(kinds == integerKind)
	default:
		t = mixedScalarsType
	}
	if v.listKinds()&nullKind != 0 {
		t.Nullability = fileschema.HasNulls
	}
	return t
}

func (v *valueSet) buildRecord() fileschema.Type {
	record := fileschema.Type{BigQueryType: schema.Record}
	switch {
	case v.hasDynamicKeys || v.isFreeForm && !v.isClosed:
		record.Annotation = fileschema.DynamicKeys
	case !v.isClosed:
		record.Annotation = fileschema.OpenRecord
	}
	for _, p := range v.properties {
		field := fileschema.Field{Name: p.name, Doc: p.values.findDescription(), Type: p.values.buildType()}
		if !p.isRequired {
			field.Nullability = max(field.Nullability, fileschema.MayHaveNulls)
		}
		record.Fields = append(record.Fields, field)
	}
	return record
}

// findDescription falls back to the description of the elements.
func (v *valueSet) findDescription() string {
	if v == nil {
		return ""
	}
	return cmp.Or(v.description, v.elements.findDescription())
}

func (v *valueSet) buildString() fileschema.Type {
	// APIs quote the numbers that a double would round.
	if _, isInteger := integerFormatBounds[v.format]; isInteger || v.format == "decimal" {
		return v.buildNumber(isInteger)
	}
	text := fileschema.Type{BigQueryType: cmp.Or(typesByStringFormat[v.format], schema.String)}
	if v.maxLength <= math.MaxInt32 {
		text.MaxLength = int(v.maxLength)
	}
	return text
}

func (v *valueSet) buildNumber(isInteger bool) fileschema.Type {
	// Digits stays 0 without a stated bound, so that an override may choose any precision.
	bound, digits := min(max(-v.minimum, v.maximum), v.largestBound), 0
	if bound >= 1 {
		digits = len(strconv.FormatFloat(math.Floor(bound), 'f', 0, 64))
	}
	scale := 0
	isInteger = isInteger || v.scale == 0
	switch {
	case isInteger && bound <= math.MaxInt64:
		return fileschema.NewInteger(digits)
	case isInteger:
	case v.scale <= schema.BigNumericScale && digits <= schema.BigNumericDigits:
		scale = int(v.scale)
	case v.exceedsDouble:
		return mixedScalarsType
	case v.format == "float" || v.format == "double":
		return fileschema.Type{BigQueryType: schema.Float}
	case v.format != "decimal":
		return fileschema.Type{BigQueryType: schema.Float, Annotation: fileschema.AnyNumber}
	}
	exact, _ := fileschema.NewDecimal(max(digits+scale, 1), scale) // A float64 has fewer digits than its limit.
	return exact
}
