package decide

import (
	"cmp"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// enforceColumnLimit turns the widest records into JSON until the schema is within BigQuery's limit.
func (d *decider) enforceColumnLimit(root *format.Column) {
	columns := slices.Collect(format.AllColumns(root.Columns))
	excess := len(columns) - schema.MaxColumns
	if excess <= 0 {
		return
	}
	records := slices.DeleteFunc(columns, func(c *format.Column) bool { return c.HasExplicitType || len(c.Columns) == 0 })
	slices.SortFunc(records, func(a, b *format.Column) int {
		return cmp.Or(cmp.Compare(len(b.Columns), len(a.Columns)), cmp.Compare(schema.Fold(a.Path), schema.Fold(b.Path)))
	})
	isRemoved := map[*format.Column]bool{}
	for _, record := range records {
		if excess <= 0 {
			return
		}
		if isRemoved[record] {
			continue
		}
		for field := range format.AllColumns(record.Columns) {
			isRemoved[field] = true
			excess--
		}
		removeTypeFindings(record)
		d.fallBackToJSON(record, d.newFinding(diag.TooManyColumns, record.Node.First,
			"With its %d fields the table would exceed %d columns, so it is JSON", len(record.Columns), schema.MaxColumns).
			WithRemedy("To make another record JSON instead", record.OverrideType(schema.Record)))
	}
}
