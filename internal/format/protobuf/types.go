package protobuf

import (
	"cmp"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/contract"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

var (
	int32Type  = fileschema.NewInteger(10)
	int64Type  = fileschema.NewInteger(19)
	uint64Type = fileschema.Type{BigQueryType: schema.Numeric, Digits: 20, Annotation: fileschema.Unsigned}
	floatType  = fileschema.Type{BigQueryType: schema.Float}
	stringType = fileschema.Type{BigQueryType: schema.String}
	jsonType   = fileschema.Type{BigQueryType: schema.JSON}
	mapType    = fileschema.Type{BigQueryType: schema.JSON, Annotation: fileschema.DynamicKeys}
)

var scalarTypes = map[protoreflect.Kind]fileschema.Type{
	protoreflect.BoolKind:  {BigQueryType: schema.Boolean},
	protoreflect.BytesKind: {BigQueryType: schema.Bytes},
	// A value that the writer's version of the enum lacks is written as its number.
	protoreflect.EnumKind:   {BigQueryType: schema.String, Annotation: fileschema.MixedScalars},
	protoreflect.StringKind: stringType,
	protoreflect.FloatKind:  floatType, protoreflect.DoubleKind: floatType,
	protoreflect.Int32Kind: int32Type, protoreflect.Sint32Kind: int32Type, protoreflect.Sfixed32Kind: int32Type,
	protoreflect.Uint32Kind: int32Type, protoreflect.Fixed32Kind: int32Type,
	protoreflect.Int64Kind: int64Type, protoreflect.Sint64Kind: int64Type, protoreflect.Sfixed64Kind: int64Type,
	protoreflect.Uint64Kind: uint64Type, protoreflect.Fixed64Kind: uint64Type,
}

// wellKnownTypes are the messages of the package google.protobuf, other than wrappers, whose JSON is not an object of their fields.
var wellKnownTypes = map[protoreflect.Name]fileschema.Type{
	"Timestamp": {BigQueryType: schema.Timestamp},
	"Duration":  stringType, "FieldMask": stringType,
	"Struct": mapType, "Any": mapType, "Value": jsonType, "ListValue": jsonType,
}

type typeBuilder struct {
	// inProgress has the messages that are being built, to which a field may refer back.
	inProgress map[protoreflect.FullName]bool
	fieldCount int
}

func (b *typeBuilder) buildRecord(message protoreflect.MessageDescriptor) (fileschema.Type, error) {
	if b.inProgress[message.FullName()] {
		return fileschema.Type{BigQueryType: schema.JSON, Annotation: fileschema.Recursive}, nil
	}
	b.inProgress[message.FullName()] = true
	defer delete(b.inProgress, message.FullName())
	// Each use of a message counts, since a few definitions can expand exponentially.
	b.fieldCount += message.Fields().Len()
	if len(b.inProgress) > fileschema.MaxDepth || b.fieldCount > fileschema.MaxTypes {
		return fileschema.Type{}, fileschema.ErrTooLarge
	}
	record := fileschema.Type{BigQueryType: schema.Record}
	if message.ExtensionRanges().Len() > 0 {
		record.Annotation = fileschema.OpenRecord
	}
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		t, err := b.buildValue(field)
		if err != nil {
			return t, err
		}
		if field.IsList() {
			t = contract.NewList(t)
		}
		if field.Cardinality() != protoreflect.Required {
			// Canonical JSON omits a field that has its default value.
			t.Nullability = fileschema.MayHaveNulls
		}
		record.Fields = append(record.Fields, fileschema.Field{Name: field.JSONName(), Alias: field.TextName(), Doc: readComment(field), Type: t})
	}
	return record, nil
}

// buildValue returns the type of a field, or of its elements if it is repeated.
func (b *typeBuilder) buildValue(field protoreflect.FieldDescriptor) (fileschema.Type, error) {
	message := field.Message()
	switch {
	case field.IsMap():
		return mapType, nil
	case field.Enum() != nil && field.Enum().FullName() == "google.protobuf.NullValue":
		return jsonType, nil
	case message == nil:
		return scalarTypes[field.Kind()], nil
	case message.ParentFile().Path() == "google/protobuf/wrappers.proto" && message.Fields().Len() == 1:
		return scalarTypes[message.Fields().Get(0).Kind()], nil
	}
	if t, isWellKnown := wellKnownTypes[message.Name()]; isWellKnown && message.FullName().Parent() == "google.protobuf" {
		return t, nil
	}
	return b.buildRecord(message)
}

// readComment returns the comment above a field, or else the one after it, with each paragraph on one line.
func readComment(field protoreflect.FieldDescriptor) string {
	location := field.ParentFile().SourceLocations().ByDescriptor(field)
	// The second asterisk of /** and the third slash of /// are part of the comment's text.
	var text strings.Builder
	for line := range strings.Lines(cmp.Or(location.LeadingComments, location.TrailingComments)) {
		text.WriteString(strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(line, "/"), "*")) + "\n")
	}
	return strings.NewReplacer("\n\n", "\n", "\n", " ").Replace(strings.TrimSpace(text.String()))
}
