package schema_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// nameParts has keywords, comment markers and every class of character that a name may contain.
var nameParts = []string{
	"select", "NULL", "struct", "options", "a", "Z", "_", "0", "1e5", " ", "\u00a0", "\u3000", "-", "--", "#", "'", "'''",
	"&", "%", "=", "+", ":", "<", ">", ">>", "|", "é", "e\u0301", "名", "𝒳", "Ⅷ", "‿", "—",
}

var descriptionSuffixes = []string{"", `"`, `\`, "`", "\n", "\r", "\x00", "\u2028", `");--`, "*/"}

func drawName(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(nameParts), 1, 3).Draw(t, "name"), "")
}

func drawColumns(t *rapid.T, depth int) schema.Schema {
	generator := rapid.Custom(func(t *rapid.T) schema.Field { return drawField(t, depth) })
	return rapid.SliceOfNDistinct(generator, 2, 5, func(f schema.Field) string { return schema.Fold(f.Name) }).Draw(t, "columns")
}

func drawField(t *rapid.T, depth int) schema.Field {
	field := schema.Field{
		Name: drawName(t),
		Type: rapid.SampledFrom(schema.Types).Filter(func(c schema.Type) bool { return c != schema.Record || depth < 3 }).Draw(t, "type"),
		Mode: rapid.SampledFrom([]schema.Mode{schema.Nullable, schema.Required, schema.Repeated}).Draw(t, "mode"),
	}
	hasProperties := rapid.Bool().Draw(t, "hasProperties")
	if hasProperties {
		field.Description = drawName(t) + rapid.SampledFrom(descriptionSuffixes).Draw(t, "suffix")
	}
	switch {
	case field.Type == schema.Record:
		field.Fields = drawColumns(t, depth+1)
	case field.Type == schema.Range:
		field.RangeElement = schema.Date
	case field.Type == schema.String && hasProperties:
		field.MaxLength, field.Collation = 10, "und:ci"
	case field.Type == schema.Numeric && hasProperties:
		field.Precision, field.Scale, field.RoundingMode = 10, 2, "ROUND_HALF_EVEN"
	case field.Type == schema.Date && field.Mode != schema.Repeated && depth == 0:
		field.Default = "CURRENT_DATE()"
	}
	return field
}

func TestCreateTable_ParsesWithAnyLegalName(t *testing.T) {
	proptest.Check(t, 300, func(t *rapid.T) {
		columns := drawColumns(t, 0)
		if err := columns.Validate(); err != nil {
			t.Fatal(err)
		}
		ddl := columns.CreateTable("example.com:my-project.d.1 t")
		statement, err := zetasql.Parse(t.Context(), ddl)
		if err != nil {
			t.Fatalf("%v\n%s", err, ddl)
		}
		var expected, actual []string
		for _, field := range columns.All() {
			expected = append(expected, field.Name)
		}
		definitions := slices.AppendSeq(slices.Collect(statement.Find("ColumnDefinition")), statement.Find("StructColumnField"))
		slices.SortFunc(definitions, func(a, b *zetasql.Node) int { return a.Start - b.Start })
		for _, definition := range definitions {
			actual = append(actual, definition.Child("name").Name())
		}
		if !slices.Equal(actual, expected) {
			t.Fatalf("the parser found the columns %q, expected %q, in\n%s", actual, expected, ddl)
		}
	})
}
