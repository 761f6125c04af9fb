package sandbox

import (
	"context"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

func (c *call) evaluateDefault(f *data.Field) (data.Value, error) {
	return evaluateDefault(c.context(), f)
}

// evaluateDefault evaluates the default of a column.
func evaluateDefault(ctx context.Context, f *data.Field) (data.Value, error) {
	expression := "(" + f.Default + "\n)"
	if f.Kind() != data.Struct {
		expression = "CAST(" + expression + " AS " + f.SQLType().String() + ")"
	}
	result, err := zetasql.Evaluate(ctx, zetasql.Query{SQL: "SELECT " + expression})
	if err != nil {
		return data.Value{}, err
	}
	return result.Rows[0][0], nil
}
