package decide

import (
	"cmp"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// wrapperFieldName is the one field of a RECORD that wraps an inner array.
const wrapperFieldName = "value"

// columnContext is what the overrides and base_schema specify for one column.
type columnContext struct {
	settings
	matcher *matcher
	// base is the column in base_schema, or nil.
	base  *schema.Field
	depth int
	// firstMissing is the first object that lacks the column, if base_schema has it as REQUIRED.
	firstMissing profile.Position
	// isWrapped is set on the one field of a Wrapper.
	isWrapped bool
}

// requestsType reports whether an override, or else base_schema, gives the column the type t.
func (ctx columnContext) requestsType(t schema.Type) bool {
	return ctx.declared.Type == t || ctx.declared.Type == "" && ctx.base != nil && ctx.base.Type == t
}

func (ctx columnContext) baseFields() schema.Schema {
	if ctx.base == nil {
		return nil
	}
	return ctx.base.Fields
}

// inferColumn decides everything about a column except its name.
func (d *decider) inferColumn(c *format.Column, ctx columnContext) {
	c.Mode, c.NonNullCount = schema.Nullable, c.Node.Count(isNonNull)
	c.HasExplicitType = ctx.base != nil || ctx.declared.Type != "" || ctx.mode == schema.Repeated
	c.Statistics = &schema.ColumnStatistics{
		Evidence:    schema.HasValues,
		IsArray:     isRepeatable(c.Node),
		IsNeverNull: c.NonNullCount >= c.ParentCount && c.NonNullCount > 0 && !hasKind(c.Node, value.Null),
	}
	if ctx.matcher != nil {
		d.matchers[c] = ctx.matcher
	}
	if ctx.nestedArrays == "" && !d.options.AsIsOnly {
		ctx.nestedArrays = d.options.NestedArrays
	}

	layout := newArrayLayout(c.Node, len(ctx.tuple) > 0)
	switch reason, isIrregular := d.findJSONFallbackReason(c, layout, ctx); {
	case ctx.declared.Type == schema.JSON, ctx.requestsType(schema.JSON) && ctx.dateFormat == nil && len(ctx.tuple) == 0:
		d.setJSONType(c)
		if ctx.mode == schema.Repeated || ctx.mode == "" && ctx.declared.Type == "" && ctx.base.IsRepeated() && c.Statistics.IsArray {
			c.Mode = schema.Repeated
		}
	case c.Node.ContractTypes.Has(schema.JSON) && ctx.declared.Type == "" && ctx.dateFormat == nil && len(ctx.tuple) == 0:
		d.setJSONType(c)
	case isIrregular:
		d.inferIrregularColumn(c, layout, ctx, reason)
	case layout.depth > 1 && ctx.nestedArrays == NestWrap:
		d.inferWrapperColumn(c, ctx)
	default:
		d.inferRegularColumn(c, layout, ctx)
	}

	if ctx.mode != "" {
		d.applyMode(c, ctx.mode)
	}
	if ctx.declared.Type != "" {
		c.Statistics.Origin = schema.FromOverride
	}
	c.Description, c.PolicyTags = cmp.Or(ctx.description, c.Description), ctx.policyTags
	if ctx.base != nil {
		d.extendBase(c, ctx)
	}
	if c.HasDefaultType() && c.Statistics.Evidence == schema.NoValues {
		c.AddInfo(d.newFinding(diag.NoEvidence, c.Node.First, "No sample has a value for it, so %s is a default", c.Summary()).
			WithRemedy("To choose the type", c.OverrideType("...")))
	}
}

// findJSONFallbackReason reports why no typed column can represent the arrays and objects at a path.
func (d *decider) findJSONFallbackReason(c *format.Column, layout arrayLayout, ctx columnContext) (reason diag.Finding, found bool) {
	switch {
	case layout.shapeConflict != nil:
		return d.newConflictFinding(diag.MixedShapes, layout.shapeConflict, schema.JSON), true
	case layout.firstNullElement.IsSet():
		return d.newFinding(diag.NullElements, layout.firstNullElement,
			"An array contains null, which a REPEATED column cannot store, so the column is JSON").
			WithAdvice("For a typed column, remove such nulls from the data"), true
	case layout.depth > 1 && (ctx.nestedArrays == "" || ctx.nestedArrays == NestJSON):
		return d.newFinding(diag.NestedArrays, c.Node.MergeElements().FindFirst(isKind(value.Array)).First,
			"BigQuery has no arrays of arrays, so the column is JSON").
			WithRemedy("For typed columns", c.Override(`nested_arrays = "wrap"`)).WithAdvice(`"flatten" and a tuple are alternatives`), true
	case layout.depth > 1 && ctx.nestedArrays == NestWrap && ctx.depth+layout.depth > schema.MaxDepth:
		return d.newFinding(diag.TooDeep, c.Node.First,
			"A RECORD for each level of the arrays would exceed the nesting limit of %d, so the column is JSON", schema.MaxDepth), true
	}
	return diag.Finding{}, false
}

// inferIrregularColumn handles values that only JSON, or JSON text in a STRING, can represent.
func (d *decider) inferIrregularColumn(c *format.Column, layout arrayLayout, ctx columnContext, reason diag.Finding) {
	switch {
	case ctx.declared.Type == schema.String && len(ctx.tuple) == 0:
		d.applyScalarOverride(c, c.Node, ctx)
	case ctx.declared.Type != "" || len(ctx.tuple) > 0 || ctx.dateFormat != nil:
		d.setJSONType(c)
		d.addReasonedError(c, "only JSON can represent the samples, which contradicts the override", reason)
	case layout.shapeConflict != nil && d.options.OnConflict == ConflictFail:
		d.setJSONType(c)
		d.addConflictError(c, layout.shapeConflict, schema.JSON)
	default:
		d.fallBackToJSON(c, reason)
	}
}

// addReasonedError records an error at the position of reason, which explains it.
func (d *decider) addReasonedError(c *format.Column, cause string, reason diag.Finding) {
	d.addError(c, diag.New("", reason.Position, "%s", cause).WithReasons(reason))
}

// fallBackToJSON makes the whole column JSON, or a STRING of JSON text if only that keeps every value.
func (d *decider) fallBackToJSON(c *format.Column, reason diag.Finding) {
	duplicate := c.Node.FirstNestedDuplicateKey
	if !duplicate.IsSet() || d.options.AsIsOnly {
		c.AddInfo(reason)
		d.setJSONType(c)
		return
	}
	d.setJSONType(c)
	c.Type, c.Statistics.IsArray = schema.String, false
	removeTypeFindings(c)
	c.AddWarning(d.newConversionFinding(diag.DuplicateKey, duplicate,
		"An object has a duplicate key. The column is STRING, because only JSON text keeps both values").
		WithRemedy("To keep only the first value", c.OverrideType(schema.JSON)))
}

// removeTypeFindings keeps only the findings about the column's name.
func removeTypeFindings(c *format.Column) {
	c.Findings = slices.DeleteFunc(c.Findings, func(f diag.Finding) bool { return f.Code != diag.Renamed })
}

func (d *decider) setJSONType(c *format.Column) {
	c.Type, c.Columns, c.ExcludedKeys, c.Reshape, c.Flatten, c.Statistics.CompatibleTypes = schema.JSON, nil, nil, 0, false, nil
	if c.IsRepeated() {
		c.Mode = schema.Nullable
	}
	c.RemoveFindings(diag.Flattened, diag.NeedsConversion)
	if c.NonNullCount == 0 {
		c.Statistics.Evidence = schema.NoValues
	}
	if position := c.Node.FirstRoundedNumber; position.IsSet() {
		c.AddWarning(d.newConversionFinding(diag.JSONRounds, position, "A JSON column would round this number unless it is quoted").
			WithRemedy("To accept the quotes", c.OverrideType(schema.JSON)))
	}
	if position := c.Node.FirstNestedDuplicateKey; position.IsSet() {
		c.AddWarning(d.newFinding(diag.DuplicateKey, position, "An object has a duplicate key, and a JSON column keeps only the first value").
			WithRemedy("To keep both", c.OverrideType(schema.String)))
	}
}

// inferWrapperColumn makes a RECORD for the outermost of several levels of arrays.
func (d *decider) inferWrapperColumn(c *format.Column, ctx columnContext) {
	inner := &format.Column{Path: schema.Path(c.Path, wrapperFieldName), Node: c.Node.MergeElements(), HasOverride: c.HasOverride}
	inner.Name, inner.ParentCount = wrapperFieldName, inner.Node.Count(isNonNull)
	base := ctx.baseFields().Index().Find(wrapperFieldName)
	innerCtx := columnContext{matcher: ctx.matcher, base: base, depth: ctx.depth + 1, isWrapped: true}
	if named := ctx.matcher.matchChild(wrapperFieldName); named != nil {
		innerCtx.settings = d.applyRules(c, named.rules())
		innerCtx.matcher = &matcher{namingStyle: named.namingStyle, patterns: slices.Concat(named.patterns, ctx.matcher.patterns)}
	}
	innerCtx.nestedArrays, innerCtx.tuple, innerCtx.dateFormat = ctx.nestedArrays, ctx.tuple, ctx.dateFormat
	if innerCtx.declared.Type == "" && ctx.declared.Type != schema.Record {
		innerCtx.declared = ctx.declared
	}
	d.inferColumn(inner, innerCtx)
	c.Type, c.Mode, c.Reshape, c.Columns = schema.Record, schema.Repeated, format.Wrapper, []*format.Column{inner}
	c.Statistics.CompatibleTypes = []schema.Type{schema.JSON}
	if !ctx.isWrapped {
		c.AddInfo(d.newConversionFinding(diag.NeedsConversion, c.Node.FindFirst(isNonNull).First,
			"Each inner array is wrapped in a RECORD with the field %s", wrapperFieldName))
	}
}

// inferRegularColumn handles values that are in no array, in one array, or in several that are flattened.
func (d *decider) inferRegularColumn(c *format.Column, layout arrayLayout, ctx columnContext) {
	c.Statistics.IsArray, c.Flatten = layout.depth > 0, layout.depth > 1
	if c.Statistics.IsArray {
		c.Mode = schema.Repeated
	}
	if c.Flatten {
		c.AddWarning(d.newConversionFinding(diag.Flattened, c.Node.First, "Its inner arrays are concatenated, which loses their boundaries").
			WithRemedy("To accept that", c.Override(`nested_arrays = "flatten"`)))
	}
	isEmpty := layout.leaf.Count(isNonNull) == 0
	switch {
	case len(ctx.tuple) > 0:
		d.inferTupleColumn(c, layout, ctx)
	case ctx.declared.Type != "" && ctx.declared.Type != schema.Record:
		d.applyScalarOverride(c, layout.leaf, ctx)
	case hasKind(layout.leaf, value.Object), isEmpty && (ctx.requestsType(schema.Record) || ctx.matcher.declaresChild()):
		d.inferObjectColumn(c, layout.leaf, ctx)
	case ctx.declared.Type == schema.Record:
		d.setJSONType(c)
		d.addTypeMismatchError(c, layout.leaf.FindFirst(isNonNull), schema.Record)
	default:
		d.inferScalarColumn(c, layout.leaf, ctx)
	}
	if isEmpty {
		c.Statistics.Evidence = schema.NoValues
	}
	if isEmpty && c.Statistics.IsArray && c.Type != schema.JSON {
		c.Statistics.CompatibleTypes = []schema.Type{schema.JSON}
	}
}

func (d *decider) inferObjectColumn(c *format.Column, objects *profile.Node, ctx columnContext) {
	if len(objects.Children) == 0 && !objects.Collapsed && objects.Count(isNonNull) > 0 {
		c.Statistics.Evidence = schema.OnlyEmptyObjects
	}
	if ctx.dateFormat != nil {
		d.addError(c, d.newError(objects.FindFirst(isNonNull).First, "the override sets a format, but this value is an object"))
	}
	switch reason, found := d.findRecordObstacle(c, objects, ctx); {
	case found && ctx.declared.Type == schema.Record:
		d.addReasonedError(c, "it cannot be the RECORD that the override specifies", reason)
		d.setJSONType(c)
	case found:
		d.fallBackToJSON(c, reason)
	default:
		c.Type, c.Statistics.CompatibleTypes = schema.Record, []schema.Type{schema.JSON}
		d.inferFields(c, objects, ctx)
		if len(c.Columns) == 0 {
			d.addError(c, d.newError(c.Node.First, "overrides exclude all of its fields").
				WithRemedy("To exclude the record itself", c.Override("exclude = true")))
		}
	}
}

// inferTupleColumn makes a RECORD of each innermost array, with a field per index.
func (d *decider) inferTupleColumn(c *format.Column, layout arrayLayout, ctx columnContext) {
	arrays, length := layout.leaf, len(ctx.tuple)
	mismatch := profile.FindEarliest(arrays.FindFirst(isNonNullExcept(value.Array)).First, arrays.FirstShortTuple)
	if layout.isTuple {
		mismatch = profile.FindEarliest(mismatch, arrays.FirstEmptyArray)
		mismatch = profile.FindEarliest(mismatch, arrays.Elements[length].FindFirst(isAnyClass).First)
	}
	if mismatch.IsSet() {
		d.addError(c, d.newError(mismatch, "the override's tuple has %d names, but this value is not an array of %[1]d elements", length).
			WithAdvice("Correct the tuple or the sample"))
	}
	c.Type, c.Reshape, c.Statistics.CompatibleTypes = schema.Record, format.Tuple, []schema.Type{schema.JSON}
	baseByName := ctx.baseFields().Index()
	for index, name := range ctx.tuple {
		field := &format.Column{Path: schema.Path(c.Path, name), Node: new(profile.Node), ParentCount: arrays.Count(isNonNull)}
		if layout.isTuple {
			field.Node = arrays.Elements[index]
		}
		fieldCtx := columnContext{matcher: ctx.matcher.matchChild(name), base: baseByName.Find(name), depth: ctx.depth + 1}
		fieldCtx.settings = d.applyRules(c, fieldCtx.matcher.rules())
		field.Name, field.HasOverride, fieldCtx.tuple = name, fieldCtx.isSet, nil
		d.inferColumn(field, fieldCtx)
		c.Columns = append(c.Columns, field)
	}
	if layout.isTuple {
		c.AddInfo(d.newConversionFinding(diag.NeedsConversion, c.Node.First, "Its innermost arrays become records"))
	}
}

// applyMode validates an override's mode against the samples. checkRequired validates REQUIRED.
func (d *decider) applyMode(c *format.Column, mode schema.Mode) {
	isRepeated := mode == schema.Repeated
	switch {
	case isRepeated && c.NonNullCount > 0 && !c.Statistics.IsArray:
		position := profile.FindEarliest(c.Node.FindFirst(isNonNullExcept(value.Array)).First,
			c.Node.MergeElements().FindFirst(isKind(value.Null)).First)
		d.addError(c, d.newError(position, "the override makes it REPEATED, but this value is not an array, or is an array that contains null").
			WithAdvice("Correct the sample or remove the mode"))
	case !isRepeated && c.IsRepeated():
		d.addError(c, d.newError(c.Node.FindFirst(isNonNull).First, "the override makes it %s, but this value is an array", mode).
			WithAdvice("Remove the mode").WithRemedy("To store the array as one value", c.OverrideType(schema.JSON)))
	}
	c.Mode = mode
	c.Statistics.IsNeverNull = c.Statistics.IsNeverNull && mode == schema.Required
	c.Statistics.IsArray = c.Statistics.IsArray || isRepeated
}
