package schema_test

import (
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

func TestConversionMatrix_IsConsistent(t *testing.T) {
	for _, from := range schema.Types {
		for _, to := range schema.Types {
			conversion := from.ConversionTo(to)
			if conversion == "" || (conversion == schema.ConversionSame) != (from == to) {
				t.Errorf("%s to %s is %q", from, to, conversion)
			}
			if from != to && from.WidensTo(to) && to.WidensTo(from) {
				t.Errorf("%s and %s widen to each other", from, to)
			}
			if schema.Join(from, to) != schema.Join(to, from) {
				t.Errorf("Join(%s, %s) depends on the order", from, to)
			}
		}
	}
}

func TestField_ConversionTo(t *testing.T) {
	for members, expected := range map[string]schema.Conversion{
		"a INT64, b INTEGER":                  schema.ConversionSame,
		"a INT64, b NUMERIC(19)":              schema.ConversionInPlace,
		"a INT64, b NUMERIC(18)":              schema.ConversionRewrite,
		"a NUMERIC(5, 2), b BIGNUMERIC(5, 2)": schema.ConversionInPlace,
		"a NUMERIC, b BIGNUMERIC(5, 2)":       schema.ConversionRewrite,
		"a NUMERIC(5, 2), b FLOAT64":          schema.ConversionGuarded,
		"a STRING(5), b STRING":               schema.ConversionInPlace,
		"a STRING(5), b STRING(4)":            schema.ConversionRewrite,
		"a RANGE<DATE>, b RANGE<DATETIME>":    schema.ConversionRewrite,
		"a INT64, b TIMESTAMP":                schema.ConversionNone,
	} {
		columns := parseColumns(t, members)
		if actual := columns[0].ConversionTo(columns[1]); actual != expected {
			t.Errorf("%s: got %q, expected %q", members, actual, expected)
		}
	}
}
