package decide

import (
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// extendBase keeps the column's definition in base_schema wherever the samples allow.
func (d *decider) extendBase(c *format.Column, ctx columnContext) {
	base, inferred := *ctx.base, c.Field
	if c.ParentCount == 0 || base.Default != "" && len(c.Keys) == 0 {
		// REQUIRED is satisfied if the parent never occurs, or if the default value fills the column.
		c.Statistics.IsNeverNull = true
	}
	base.Fields = nil
	c.Field = schema.Extend(schema.Schema{base}, schema.Schema{inferred})[0]
	c.Statistics = inferred.Statistics
	if c.Statistics.Origin == schema.FromOverride {
		return
	}
	c.Statistics.Origin = schema.FromBase
	compatibleTypes := c.Statistics.CompatibleTypes
	if c.Type != inferred.Type && c.Statistics.Evidence == schema.HasValues {
		compatibleTypes = append(slices.Clone(compatibleTypes), inferred.Type)
		compatibleTypes = slices.DeleteFunc(compatibleTypes, func(t schema.Type) bool { return t == c.Type })
	}
	if c.Type == schema.JSON && inferred.Type != schema.JSON {
		d.setJSONType(c)
	}
	c.Statistics.CompatibleTypes = compatibleTypes
	if !base.CanRepresent(inferred) {
		d.reportBaseTypeChange(c, base, inferred)
	} else if base.Mode == schema.Required && c.Mode != schema.Required && ctx.mode == "" {
		d.reportRelaxedMode(c, ctx)
	}
}

func (d *decider) reportRelaxedMode(c *format.Column, ctx columnContext) {
	position := profile.FindEarliest(c.Node.FindFirst(isKind(value.Null)).First, ctx.firstMissing)
	accept := c.Override(`mode = "NULLABLE"`)
	if d.options.OnConflict == ConflictFail {
		d.addError(c, d.newError(position, "it is REQUIRED in the base schema, but a record has no value for it").
			WithAdvice(correctSample).WithRemedy("To relax the column", accept))
		return
	}
	finding := d.newFinding(diag.Relaxed, position,
		"It is REQUIRED in the base schema, but a record has no value for it, so it is NULLABLE, which BigQuery cannot reverse").
		WithRemedy("To accept that", accept).WithRemedy("To fail instead", failOnConflict)
	// A file's schema that allows null does not prove that a value is missing.
	finding.NeedsAction = c.Node.Count(isDeclared) == 0
	c.AddInfo(finding)
}

func (d *decider) reportBaseTypeChange(c *format.Column, base, inferred schema.Field) {
	hasOtherMode := func(class value.Class) bool {
		return isNonNull(class) && (class.Kind == value.Array) != base.IsRepeated()
	}
	position := profile.FindEarliest(d.findTypeMismatch(newArrayLayout(c.Node, false).leaf, base, false), c.Node.FindFirst(hasOtherMode).First)
	if !position.IsSet() {
		position = c.Node.First
	}
	if base.Type == schema.Record || d.options.OnConflict == ConflictFail {
		d.addError(c, d.newError(position, "it is %s in the base schema, but the samples require %s", base.Summary(), inferred.Summary()).
			WithReasons(c.Findings...).WithAdvice(correctSample).
			WithRemedy("To change the column, for which google_bigquery_table replaces a table", c.OverrideType(c.Type)))
		return
	}
	finding := d.newFinding(diag.BaseTypeChanged, position, "It is %s in the base schema, which cannot represent the samples, so it is %s. "+
		"google_bigquery_table replaces a table for that change", base.Summary(), c.Summary()).
		WithRemedy("To accept it", c.OverrideType(c.Type)).WithRemedy("To fail instead", failOnConflict)
	// The change can destroy rows, so only an override with a type removes the warning.
	finding.NeedsAction = true
	c.AddInfo(finding)
}
