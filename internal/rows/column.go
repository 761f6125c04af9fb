package rows

import "github.com/bqschema/terraform-provider-bqschema/internal/schema"

// Class is the category of a column's type, as named by Alibaba DataWorks.
type Class string

// The classes.
const (
	Bool       Class = "Bool"
	Long       Class = "Long"
	BigDecimal Class = "BigDecimal"
	String     Class = "String"
	Bytes      Class = "Bytes"
	Date       Class = "Date"
)

// Column is one column of a result.
type Column struct {
	field schema.Field
}

// Name is the column's name as written in the request.
func (c Column) Name() string { return c.field.Name }

// Type is the column's type in GoogleSQL, such as INT64 or ARRAY<STRING>.
func (c Column) Type() string { return c.field.SQLType() }

// Class is the column's class. STRUCT and ARRAY are strings of JSON.
func (c Column) Class() Class {
	if c.field.IsRepeated() {
		return String
	}
	switch c.field.Type {
	case schema.Boolean:
		return Bool
	case schema.Integer:
		return Long
	case schema.Float, schema.Numeric, schema.BigNumeric:
		return BigDecimal
	case schema.Bytes:
		return Bytes
	case schema.Timestamp, schema.Date, schema.Time, schema.DateTime:
		return Date
	default:
		return String
	}
}

func isNested(field *schema.Field) bool { return field.IsRepeated() || field.Type == schema.Record }
