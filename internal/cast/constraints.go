package cast

import (
	"fmt"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// checkConstraints checks a value of the column's own type against its mode and parameters, at all depths.
func (b *builder) checkConstraints(s scope, sql string, column schema.Field) {
	if column.IsRepeated() {
		sql, s = enterArray(s, sql)
	}
	if column.Mode != schema.Nullable {
		b.checkRequired(s, sql)
	}
	b.checkParameters(s, sql, column)
	inRecord := s.enterParent("IF("+sql+" IS NULL, 0, ", ")")
	for _, field := range column.Fields {
		inRecord.path = schema.Path(s.path, field.Name)
		b.checkConstraints(inRecord, sql+"."+sqltext.QuoteName(field.Name), field)
	}
}

func (b *builder) checkRequired(s scope, sql string) {
	b.addCheck(s, "would be NULL where a value is required", sql+" IS NULL")
}

// checkParameters matters most for the scale: BigQuery rounds to it without an error.
func (b *builder) checkParameters(s scope, sql string, column schema.Field) {
	reason := "exceed " + schema.Field{Type: column.Type, Parameters: column.Parameters, Mode: schema.Nullable}.Summary()
	switch {
	case column.MaxLength != 0:
		b.addCheck(s, reason, fmt.Sprintf("LENGTH(%s) > %d", sql, column.MaxLength))
	case column.Precision != 0:
		digits := column.Precision - column.Scale
		b.addCheck(s, reason, fmt.Sprintf(`TRUNC(%s, %d) != %[1]s OR ABS(%[1]s) >= BIGNUMERIC "1e%[3]d"`, sql, column.Scale, digits))
	}
}
