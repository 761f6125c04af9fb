package schema_test

import (
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

func FuzzParse(f *testing.F) {
	f.Add(`{"fields": [{"name": "e\u0301", "type": "decimal", "precision": 10, "scale": "2", "policyTags": {"names": []}, "other": [1]},
		{"name": "r", "type": "RECORD", "mode": "repeated", "fields": [{"name": "d", "type": "RANGE", "rangeElementType": {"type": "date"}}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := schema.Parse(text)
		if err != nil || parsed.Validate() != nil {
			return
		}
		reparsed, err := schema.Parse(parsed.JSON())
		if err != nil || reparsed.JSON() != parsed.JSON() || len(schema.Diff(parsed, reparsed)) > 0 {
			t.Errorf("%s reads back as %s, %v", parsed.JSON(), reparsed.JSON(), err)
		}
	})
}

func FuzzParseShape(f *testing.F) {
	statistics := &schema.ColumnStatistics{Evidence: schema.HasValues, CompatibleTypes: []schema.Type{schema.Float, schema.String}, Digits: 3}
	number := schema.Field{Name: "n", Type: schema.Integer, Mode: schema.Nullable, Statistics: statistics}
	f.Add(schema.Schema{number, {Name: "r", Type: schema.Record, Mode: schema.Repeated, Fields: schema.Schema{number}}}.Shape())
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := schema.ParseShape(text)
		if err != nil || parsed.Validate() != nil {
			return
		}
		reparsed, err := schema.ParseShape(parsed.Shape())
		if err != nil || reparsed.Shape() != parsed.Shape() {
			t.Errorf("%s reads back as %s, %v", parsed.Shape(), reparsed.Shape(), err)
		}
	})
}

func FuzzParseType(f *testing.F) {
	f.Add("ARRAY<STRUCT<`a b` NUMERIC(10,2), c RANGE<DATE>>>")
	f.Fuzz(func(t *testing.T, text string) {
		field, err := schema.ParseType(text)
		field.Name = "a"
		if err != nil || (schema.Schema{field}).Validate() != nil {
			return
		}
		reparsed, err := schema.ParseType(field.SQLType())
		if err != nil || reparsed.SQLType() != field.SQLType() {
			t.Errorf("%q does not read back: %v", field.SQLType(), err)
		}
	})
}

func FuzzLegalName(f *testing.F) {
	f.Add("@table_x")
	f.Fuzz(func(t *testing.T, name string) {
		for _, legal := range []string{schema.LegalName(name), schema.ClassicName(name)} {
			if err := schema.CheckName(legal); err != nil {
				t.Errorf("%q became %q: %v", name, legal, err)
			}
		}
	})
}
