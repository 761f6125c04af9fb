package evolve

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// planAlterType returns the step for widenings. Their paths and columns have the new names, which liveNames maps back.
func (p *planner) planAlterType(widenings []schema.Change, columns schema.Schema, liveNames map[string]string) (step AlterType) {
	widened, isAffected := map[string]*schema.Field{}, map[string]bool{}
	for _, change := range widenings {
		parts := strings.Split(change.Path, ".")
		widened[change.Path], isAffected[parts[0]] = change.To, true
		if change.From.ConversionTo(*change.To) == schema.ConversionGuarded {
			parts[0] = cmp.Or(liveNames[parts[0]], parts[0])
			step.Guard = append(step.Guard, GuardedColumn{strings.Join(parts, "."), change.From.Type})
		}
	}
	targets := p.Target.Columns.Index()
	for _, column := range columns {
		if !isAffected[column.Name] {
			continue
		}
		restated := schema.Schema{column}.Clone()
		for path, field := range restated.All() {
			if target := widened[path]; target != nil {
				field.Type, field.Parameters = target.Type, target.Parameters
			}
		}
		restated[0].Name = cmp.Or(liveNames[column.Name], column.Name)
		p.checkAlterable(restated[0].Name, column, *targets.Find(column.Name))
		step.Columns = append(step.Columns, restated[0])
	}
	return step
}

// checkAlterable requires a rewrite for a column that BigQuery cannot alter, or whose fields could lose a property that DDL cannot state.
func (p *planner) checkAlterable(liveName string, from, to schema.Field) {
	const keepTypeRemedy = "Keep the type by correcting the samples or the schema."
	if setting := p.live.FindSettingUsing(liveName); setting != "" {
		p.requireRewrite(ColumnsArgument, "The column is in use", fmt.Sprintf(
			"Column %q is %s and would have to become %s, which BigQuery cannot do in place while %s uses it.",
			liveName, from.Summary(), to.Summary(), setting), keepTypeRemedy)
	}
	const restatement = "To widen a field of %q in place, the whole column has to be restated in SQL, which cannot "
	for path, field := range from.Fields.All() {
		if len(field.PolicyTags)+len(field.Other) > 0 {
			p.requireRewrite(ColumnsArgument, "The change could remove a policy",
				fmt.Sprintf(restatement+"state the policy tags or data policies of %q.", liveName, schema.Path(liveName, path)), keepTypeRemedy)
			return
		}
	}
	for path, field := range to.Fields.All() {
		if field.Mode == schema.Required {
			p.requireRewrite(ColumnsArgument, "The change could relax a REQUIRED field",
				fmt.Sprintf(restatement+"state that %q is REQUIRED.", liveName, schema.Path(liveName, path)),
				"Make that field NULLABLE.", keepTypeRemedy)
			return
		}
	}
}
