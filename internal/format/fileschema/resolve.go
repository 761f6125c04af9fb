package fileschema

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// These limit the time that ResolveFromRecords takes.
const (
	// SmallFileBytes is the size of the largest file whose records are read for it.
	SmallFileBytes  = 256 << 10
	maxResolveBytes = 4 << 20
)

var errResolveLimit = errors.New("the records exceed maxResolveBytes")

func (f *File) newRootType() *Type { return &Type{BigQueryType: schema.Record, Fields: f.Columns} }

// HasUnresolvedProperties reports whether only the records can show whether lists contain nulls, or whether times use their nanoseconds.
func (f *File) HasUnresolvedProperties() bool {
	return len(f.newRootType().appendUnresolved(nil, false)) > 0
}

// ResolveFromRecords resolves those properties from the records that writeJSON writes. If they
// exceed maxResolveBytes, all are ignored, so that their order never affects the result.
func (f *File) ResolveFromRecords(writeJSON func(io.Writer) error) error {
	root := f.newRootType()
	unresolved := root.appendUnresolved(nil, false)
	if len(unresolved) == 0 {
		return nil
	}
	var records cappedBuffer
	if err := writeJSON(&records); errors.Is(err, errResolveLimit) {
		return nil
	} else if err != nil {
		return err
	}
	decoder := jsontext.NewDecoder(&records.text, jsontext.AllowDuplicateNames(true))
	for decoder.PeekKind() == '{' {
		if err := root.observeValue(decoder); err != nil {
			return err
		}
	}
	for _, property := range unresolved {
		property.resolveAsAbsent()
	}
	return nil
}

// unresolvedProperty is a type whose null elements, nanoseconds or both are unknown.
type unresolvedProperty struct {
	*Type
	isElement bool
}

func (t *Type) appendUnresolved(unresolved []unresolvedProperty, isElement bool) []unresolvedProperty {
	if isElement && t.Nullability == MayHaveNulls || t.hasNanoseconds() {
		unresolved = append(unresolved, unresolvedProperty{t, isElement})
	}
	if t.Element != nil {
		unresolved = t.Element.appendUnresolved(unresolved, true)
	}
	for i := range t.Fields {
		unresolved = t.Fields[i].appendUnresolved(unresolved, false)
	}
	return unresolved
}

func (t *Type) hasNanoseconds() bool {
	return t.Annotation == Nanoseconds || t.Annotation == Int96 || t.Annotation == Int96Micros
}

// resolveAsAbsent records that no record had a null element or nanoseconds, unless observeValue found one.
func (q unresolvedProperty) resolveAsAbsent() {
	if q.isElement && q.Nullability == MayHaveNulls {
		q.Nullability = HasNoNulls
	}
	switch q.Annotation {
	case Nanoseconds:
		q.Annotation = UndocumentedType
	case Int96, Int96Micros:
		q.Annotation = NoAnnotation
	}
}

// observeValue reads one value of the type.
func (t *Type) observeValue(decoder *jsontext.Decoder) error {
	if t.BigQueryType == schema.JSON {
		if decoder.PeekKind() == 'n' && t.Nullability == MayHaveNulls {
			t.Nullability = HasNulls
		}
		return decoder.SkipValue()
	}
	token, err := decoder.ReadToken()
	switch kind := token.Kind(); {
	case err != nil:
		return err
	case kind == 'n':
		t.Nullability = HasNulls
	case kind == '"' && (t.hasNanoseconds() || t.Annotation == OutOfRange):
		if class, valid := value.ClassifyTemporal([]byte(token.String())); !valid {
			t.Annotation = OutOfRange
		} else if class.Kind == value.TooPrecise {
			t.BigQueryType, t.Annotation = schema.String, TooPrecise
		}
	case kind == '[':
		for err == nil && decoder.PeekKind() != ']' {
			err = t.Element.observeValue(decoder)
		}
		return closeContainer(decoder, err)
	case kind == '{':
		return closeContainer(decoder, t.observeFields(decoder))
	}
	return nil
}

// observeFields relies on fields being written in order. A union has only one of them.
func (t *Type) observeFields(decoder *jsontext.Decoder) error {
	for fields := t.Fields; decoder.PeekKind() != '}'; fields = fields[1:] {
		token, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		fields = fields[slices.IndexFunc(fields, func(f Field) bool { return f.Name == name }):]
		if err := fields[0].observeValue(decoder); err != nil {
			return err
		}
	}
	return nil
}

func closeContainer(decoder *jsontext.Decoder, err error) error {
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

type cappedBuffer struct{ text bytes.Buffer }

func (b *cappedBuffer) Write(data []byte) (int, error) {
	if b.text.Len()+len(data) > maxResolveBytes {
		return 0, errResolveLimit
	}
	return b.text.Write(data)
}
