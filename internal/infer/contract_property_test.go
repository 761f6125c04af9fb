package infer_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/contract"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/loadconfig"
	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// checkContract checks that the documents load into the schema of the contract alone, and that as samples they do not violate it.
func checkContract(t *rapid.T, text string, generateDocument func() string) {
	var documents strings.Builder
	for range 6 {
		documents.WriteString(generateDocument() + "\n")
	}
	var files []source.File
	for _, file := range [][2]string{{"contract", text}, {"documents.jsonl", documents.String()}} {
		open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(file[1])), nil }
		files = append(files, source.File{Name: file[0], Size: int64(len(file[1])), Open: open})
		result, err := infer.Run(t.Context(), files, infer.Options{})
		if err == nil {
			err = checkLoadsUnchanged(result.Schema, loadconfig.Options{SourceFormat: loadconfig.JSONLines}, documents.String())
		}
		if err != nil {
			t.Fatalf("from %d files: %v\n%s\n%s", len(files), err, text, &documents)
		}
		for _, finding := range result.Findings {
			if finding.Code == contract.ContractViolation {
				t.Fatalf("%s\n%s\n%s", finding, text, &documents)
			}
		}
	}
}

// generatedSchema is a JSON Schema with a generator of the documents that it allows.
type generatedSchema struct {
	text     string
	generate func() string
}

var literalsBySchema = map[string][]string{
	`{"type": "boolean"}`:                       {"true", "false"},
	`{"type": "integer"}`:                       {"0", "-7", "9007199254740991"},
	`{"type": "integer", "format": "uint64"}`:   {"1", "18446744073709551615"},
	`{"type": "number"}`:                        {"1", "-0.25", "1e100"},
	`{"type": "number", "multipleOf": 0.01}`:    {"3", "1234.56"},
	`{"type": "string"}`:                        {`""`, `"007"`, `"2031-01-02"`, `"é"`},
	`{"type": "string", "format": "date"}`:      {`"2031-01-02"`},
	`{"type": "string", "format": "date-time"}`: {`"2031-01-02T03:04:05Z"`, `"2031-01-02T03:04:05.678+01:00"`},
	`{"type": "string", "format": "time"}`:      {`"03:04:05Z"`},
	`{"type": "string", "format": "byte"}`:      {`"AAEC"`},
	`{"enum": ["a", 1, null]}`:                  {`"a"`, "1", "null"},
	`{"type": "null"}`:                          {"null"},
	`{"type": "object"}`:                        {"{}", `{"x y": 1}`},
	`true`:                                      {"1", `"a"`, "[null]", `{"k": []}`},
}

type schemaGenerator struct {
	*rapid.T
	definitions []string
}

func (g *schemaGenerator) drawIndex(count int) int {
	return rapid.IntRange(0, count-1).Draw(g.T, "index")
}

func (g *schemaGenerator) generateSchema(depth int) generatedSchema {
	if depth == 0 || g.drawIndex(4) == 0 {
		text := slices.Sorted(maps.Keys(literalsBySchema))[g.drawIndex(len(literalsBySchema))]
		return generatedSchema{text, func() string { return literalsBySchema[text][g.drawIndex(len(literalsBySchema[text]))] }}
	}
	choice := g.drawIndex(9)
	if choice > 5 {
		return g.generateObject(depth)
	}
	inner := g.generateSchema(depth - 1)
	switch choice {
	case 0:
		return generatedSchema{`{"type": "array", "items": ` + inner.text + `}`, func() string {
			return []string{"[]", "[" + inner.generate() + "," + inner.generate() + "]"}[g.drawIndex(2)]
		}}
	case 1:
		return generatedSchema{`{"type": "object", "additionalProperties": ` + inner.text + `}`, func() string {
			return fmt.Sprintf(`{"key %d": %s}`, g.drawIndex(9), inner.generate())
		}}
	case 2:
		name := fmt.Sprint("d", len(g.definitions))
		g.definitions = append(g.definitions, fmt.Sprintf(`%q: %s`, name, inner.text))
		return generatedSchema{`{"$ref": "#/$defs/` + name + `"}`, inner.generate}
	case 3:
		name := fmt.Sprint("d", len(g.definitions))
		reference := `{"$ref": "#/$defs/` + name + `"}`
		const template = `%q: {"type": "object", "properties": {"a": %s, "next": %s}}`
		g.definitions = append(g.definitions, fmt.Sprintf(template, name, inner.text, reference))
		return generatedSchema{reference, func() string { return `{"a": ` + inner.generate() + `, "next": {"next": {}}}` }}
	}
	other := g.generateSchema(depth - 1)
	return generatedSchema{`{"anyOf": [` + inner.text + "," + other.text + `]}`, func() string {
		return []generatedSchema{inner, other}[g.drawIndex(2)].generate()
	}}
}

// generateObject declares each property directly, in an allOf, or in the alternatives of an anyOf.
func (g *schemaGenerator) generateObject(depth int) generatedSchema {
	const direct, inAllOf, inAlternatives = 0, 1, 2
	var declarations [4][]string
	var required []string
	var generateMembers []func(alternative int) string
	for i, name := range rapid.Permutation([]string{`"a"`, `"b"`, `"c"`, `"d"`}).Draw(g.T, "names")[g.drawIndex(4):] {
		group, isRequired := g.drawIndex(3)*min(i, 1), g.drawIndex(2) == 0
		variants := []generatedSchema{g.generateSchema(depth - 1)}
		if group == inAlternatives {
			variants = append(variants, g.generateSchema(depth-1))
		}
		for offset, variant := range variants {
			declarations[group+offset] = append(declarations[group+offset], name+": "+variant.text)
		}
		if isRequired {
			required = append(required, name)
		}
		generateMembers = append(generateMembers, func(alternative int) string {
			if !isRequired && g.drawIndex(2) == 0 {
				return ""
			}
			return name + ": " + variants[alternative%len(variants)].generate()
		})
	}
	formatGroup := func(group int) string { return `"properties": {` + strings.Join(declarations[group], ",") + "}" }
	text := fmt.Sprintf(`{"type": "object", "required": [%s], %s, "allOf": [{%s}], "anyOf": [{%s}, {%s}]}`, strings.Join(required, ","),
		formatGroup(direct), formatGroup(inAllOf), formatGroup(inAlternatives), formatGroup(inAlternatives+1))
	return generatedSchema{text, func() string {
		var members []string
		alternative := g.drawIndex(2)
		for _, generateMember := range generateMembers {
			if member := generateMember(alternative); member != "" {
				members = append(members, member)
			}
		}
		return "{" + strings.Join(members, ",") + "}"
	}}
}

func TestJSONSchema_DocumentsLoadUnchanged(t *testing.T) {
	proptest.Check(t, 200, func(t *rapid.T) {
		g := &schemaGenerator{T: t}
		root := g.generateObject(3)
		const template = `{"$schema": "https://json-schema.org/draft/2020-12/schema", "allOf": [%s], "$defs": {%s}}`
		checkContract(t, fmt.Sprintf(template, root.text, strings.Join(g.definitions, ",")), root.generate)
	})
}

var protoValues = map[protoreflect.Kind][]protoreflect.Value{
	protoreflect.BoolKind:   {protoreflect.ValueOfBool(true)},
	protoreflect.Int32Kind:  {protoreflect.ValueOfInt32(0), protoreflect.ValueOfInt32(999_999_000)},
	protoreflect.Int64Kind:  {protoreflect.ValueOfInt64(0), protoreflect.ValueOfInt64(1_900_000_000)},
	protoreflect.Sint64Kind: {protoreflect.ValueOfInt64(math.MinInt64)},
	protoreflect.Uint64Kind: {protoreflect.ValueOfUint64(math.MaxUint64)},
	protoreflect.DoubleKind: {protoreflect.ValueOfFloat64(0.1), protoreflect.ValueOfFloat64(math.Inf(1))},
	protoreflect.StringKind: {protoreflect.ValueOfString("2031-01-02"), protoreflect.ValueOfString("é")},
	protoreflect.BytesKind:  {protoreflect.ValueOfBytes([]byte{0xFF, 0})},
	protoreflect.EnumKind:   {protoreflect.ValueOfEnum(1), protoreflect.ValueOfEnum(7)},
}

func fillMessage(t *rapid.T, message protoreflect.Message, depth int) {
	drawValue := func(field protoreflect.FieldDescriptor) protoreflect.Value {
		if field.Message() == nil {
			return rapid.SampledFrom(protoValues[field.Kind()]).Draw(t, "value")
		}
		inner := dynamicpb.NewMessage(field.Message())
		fillMessage(t, inner, depth-1)
		return protoreflect.ValueOfMessage(inner)
	}
	for i := range message.Descriptor().Fields().Len() {
		switch field := message.Descriptor().Fields().Get(i); {
		case depth == 0 || rapid.Bool().Draw(t, "isUnset"):
		case field.IsMap():
			message.Mutable(field).Map().Set(drawValue(field.MapKey()).MapKey(), drawValue(field.MapValue()))
		case field.IsList():
			message.Mutable(field).List().Append(drawValue(field))
		default:
			message.Set(field, drawValue(field))
		}
	}
}

func TestProtobuf_DocumentsLoadUnchanged(t *testing.T) {
	fieldTypes := strings.Fields("bool int32 sint64 uint64 double string bytes State Root.A Root.B Root " +
		"google.protobuf.Timestamp google.protobuf.Duration google.protobuf.UInt64Value")
	forms := []string{
		"%s f_%d = %[2]d;", "repeated %s f_%d = %[2]d;", "map<int32, %s> f_%d = %[2]d;", "oneof o_%[2]d { %[1]s f_%[2]d = %[2]d; }",
	}
	proptest.Check(t, 60, func(t *rapid.T) {
		drawFields := func() (fields string) {
			for i := range rapid.IntRange(1, 5).Draw(t, "fieldCount") {
				fields += fmt.Sprintf(rapid.SampledFrom(forms).Draw(t, "form"), rapid.SampledFrom(fieldTypes).Draw(t, "type"), i+1)
			}
			return fields
		}
		text := fmt.Sprintf(`syntax = "proto3"; import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto";
			import "google/protobuf/wrappers.proto"; enum State { NEW = 0; PAID = 1; }
			message Root { %s message A { %s } message B { %s } }`, drawFields(), drawFields(), drawFields())
		resolver := &protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(map[string]string{"contract": text})}
		compiled, err := (&protocompile.Compiler{Resolver: protocompile.WithStandardImports(resolver)}).Compile(t.Context(), "contract")
		if err != nil {
			t.Fatal(err)
		}
		checkContract(t, text, func() string {
			message := dynamicpb.NewMessage(compiled[0].Messages().Get(0))
			fillMessage(t, message, 4)
			document, err := protojson.Marshal(message)
			if err != nil {
				t.Fatal(err)
			}
			return string(document)
		})
	})
}
