package fileschema

import (
	"fmt"
	"strconv"
	"strings"
)

// formatSignature describes the columns as a load job sees them, as in
// `"id" INTEGER!, "tags" [STRING]`, where "!" marks a type that is not nullable.
func formatSignature(fields []Field) string {
	var text strings.Builder
	signatureWriter{Builder: &text}.writeFields(fields)
	return text.String()
}

// computeFingerprint is equal for columns that differ only in how many nulls their
// fields have, and in the size of their integers on one side of ExceedsFloat.
func computeFingerprint(fields []Field) string {
	var text strings.Builder
	signatureWriter{Builder: &text, isDetailed: true}.writeFields(fields)
	return text.String()
}

type signatureWriter struct {
	*strings.Builder
	isDetailed bool
}

func (w signatureWriter) writeFields(fields []Field) {
	for i := range fields {
		if i > 0 {
			w.WriteString(", ")
		}
		w.WriteString(strconv.Quote(fields[i].Name) + " ")
		w.writeType(&fields[i].Type)
		if w.isDetailed {
			w.WriteString(strconv.Quote(fields[i].Doc))
		}
	}
}

func (w signatureWriter) writeType(t *Type) {
	switch {
	case t.Element != nil:
		w.WriteByte('[')
		w.writeType(t.Element)
		if w.isDetailed {
			w.WriteByte(byte(t.Element.Nullability))
		}
		w.WriteByte(']')
	case t.Fields != nil:
		w.WriteByte('{')
		w.writeFields(t.Fields)
		w.WriteByte('}')
	case t.BigQueryType == "":
		w.WriteString("NULL")
	case t.Annotation == Decimal:
		fmt.Fprintf(w, "%s(%d, %d)", t.BigQueryType, t.Digits+t.Scale, t.Scale)
	default:
		w.WriteString(string(t.BigQueryType))
	}
	if t.Nullability == NotNullable {
		w.WriteByte('!')
	}
	if w.isDetailed {
		w.WriteByte(byte(t.Annotation))
		w.WriteString(strconv.FormatBool(t.ExceedsFloat()))
	}
}
