package decide

import (
	"fmt"
	"slices"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// kinds lists, for each kind of value, its candidate types in order of preference, and its description in messages.
// Kinds of the same category do not conflict.
var kinds = map[value.Kind]struct {
	types       []schema.Type
	category    value.Kind
	description string
}{
	value.Bool:       {[]schema.Type{schema.Boolean}, value.Bool, "a boolean (BOOLEAN)"},
	value.Integer:    {[]schema.Type{schema.Integer, schema.Numeric, schema.BigNumeric}, value.Integer, "an integer (INTEGER)"},
	value.Decimal:    {[]schema.Type{schema.Float, schema.Numeric, schema.BigNumeric}, value.Integer, "a decimal number (FLOAT)"},
	value.Text:       {nil, value.Text, "text (STRING)"},
	value.Date:       {[]schema.Type{schema.Date}, value.Text, "a date (DATE)"},
	value.Time:       {[]schema.Type{schema.Time}, value.Text, "a time of day (TIME)"},
	value.DateTime:   {[]schema.Type{schema.DateTime}, value.Text, "a time without a zone (DATETIME)"},
	value.Timestamp:  {[]schema.Type{schema.Timestamp}, value.Text, "a time with a zone (TIMESTAMP)"},
	value.TooPrecise: {nil, value.Text, "a time with more than six fraction digits (STRING)"},
	value.Object:     {nil, value.Object, "an object (RECORD)"},
	value.Array:      {nil, value.Array, "an array (REPEATED)"},
}

// exactDecimalTypes is the order of preference under decimal_type = "NUMERIC".
var exactDecimalTypes = []schema.Type{schema.Numeric, schema.BigNumeric, schema.Float}

func (d *decider) describeConflict(c *conflict) string {
	return fmt.Sprintf("%s at %s and %s at %s",
		kinds[c[0].Class.Kind].description, d.files.Locate(c[0].First), kinds[c[1].Class.Kind].description, d.files.Locate(c[1].First))
}

func (d *decider) newConflictFinding(code diag.Code, between *conflict, widened schema.Type) diag.Finding {
	return d.newFinding(code, between[1].First, "It is %s, so the column is %s", d.describeConflict(between), widened).
		WithRemedy("To fail at such conflicts", failOnConflict)
}

func (d *decider) addConflictError(c *format.Column, between *conflict, widened schema.Type) {
	d.addError(c, d.newError(profile.Position{}, "it is %s, and conflicts are set to fail", d.describeConflict(between)).
		WithAdvice(correctSample).WithRemedy("To accept both", c.OverrideType(widened)))
}

func (d *decider) addTypeMismatchError(c *format.Column, mismatch profile.ClassCount, expected schema.Type) {
	advice := "Correct the sample or the override"
	if expected.IsTemporal() && mismatch.Class.Kind != value.TooPrecise {
		advice = `If it is a date or time in another format, add a format such as "%d.%m.%Y" or "epoch_seconds"`
	}
	if expected == schema.Timestamp && d.mayLeaveRange(mismatch.Class) {
		advice = "It is on BigQuery's first or last day, where the time zone can move it out of range: make it null, or use DATETIME"
	}
	d.addError(c, d.newError(mismatch.First, "the override makes it %s, but this value is %s that %[1]s cannot represent unchanged",
		expected, kinds[mismatch.Class.Kind].description).WithAdvice(advice))
}

// getLoadableTypes returns the types into which a load job reads a value unchanged. A time without a zone
// is a TIMESTAMP only if the user has specified the zone, and that zone cannot move it out of BigQuery's range.
func (d *decider) getLoadableTypes(class value.Class, assumesZone bool) value.TypeSet {
	if (assumesZone || d.options.TimeZone != "") && class.LoadableTypes&value.InDateTime != 0 && !d.mayLeaveRange(class) {
		return class.LoadableTypes | value.InTimestamp
	}
	return class.LoadableTypes
}

func (d *decider) mayLeaveRange(class value.Class) bool {
	return class.IsAtRangeLimit && d.zone != time.UTC
}

// getCompatibleTypes returns the types that represent a value, with or without conversion.
func (d *decider) getCompatibleTypes(class value.Class, assumesZone bool) value.TypeSet {
	class.LoadableTypes |= class.ConvertibleTypes
	return d.getLoadableTypes(class, assumesZone)
}

// intersectTypes returns the loadable and compatible types that all values at a path have in common.
func (d *decider) intersectTypes(values *profile.Node, assumesZone bool) (loadable, compatible value.TypeSet) {
	loadable, compatible = value.AllTypes, value.AllTypes
	for _, count := range values.ClassCounts {
		loadable &= d.getLoadableTypes(count.Class, assumesZone)
		compatible &= d.getCompatibleTypes(count.Class, assumesZone)
	}
	return loadable, compatible
}

func (d *decider) findIncompatibleValue(values *profile.Node, t schema.Type, assumesZone bool) profile.ClassCount {
	return values.FindFirst(func(class value.Class) bool { return !d.getCompatibleTypes(class, assumesZone).Has(t) })
}

// findTypeMismatch returns the position of a value that the field's type or parameters cannot represent.
func (d *decider) findTypeMismatch(values *profile.Node, field schema.Field, assumesZone bool) profile.Position {
	first := d.findIncompatibleValue(values, field.Type, assumesZone).First
	checkSize := func(size schema.Size, position profile.Position) {
		if !field.Allows(size) {
			first = profile.FindEarliest(first, position)
		}
	}
	checkSize(schema.Size{Digits: values.Digits.Value}, values.Digits.Position)
	checkSize(schema.Size{Scale: values.Scale.Value}, values.Scale.Position)
	checkSize(schema.Size{Length: values.Length.Value}, values.Length.Position)
	if hasKind(values, value.Integer) {
		checkSize(schema.Size{Length: values.Digits.Value}, values.Digits.Position)
	}
	return first
}

// setScalarType gives the column the type t, and records in its statistics which other definitions accept the values.
func (d *decider) setScalarType(c *format.Column, values *profile.Node, t schema.Type, assumesZone bool) {
	c.Type = t
	if values.Count(isNonNull) == 0 {
		return
	}
	accepting, compatible := d.intersectTypes(values, assumesZone)
	if !accepting.Has(t) {
		position := values.FindFirst(func(class value.Class) bool { return !d.getLoadableTypes(class, assumesZone).Has(t) }).First
		c.AddInfo(d.newConversionFinding(diag.NeedsConversion, position, "A load job does not read this value as %s", t))
		accepting = compatible
	}
	exceedsDouble := func(class value.Class) bool {
		return isNumber(class) && !isDeclared(class) && !class.LoadableTypes.Has(schema.Float)
	}
	if position := values.FindFirst(exceedsDouble).First; position.IsSet() && t == schema.String && !d.options.AsIsOnly {
		c.AddInfo(d.newConversionFinding(diag.NeedsConversion, position,
			"A load job is not documented to keep every digit of this number in a STRING"))
	}
	// Conversion quotes a number that JSON would round.
	accepting |= compatible & value.InJSON

	statistics := c.Statistics
	statistics.CompatibleTypes = (accepting &^ value.NewTypeSet(t)).List()
	if accepting&(value.InNumeric|value.InBigNumeric) != 0 {
		statistics.Digits, statistics.Scale = int64(values.Digits.Value), int64(values.Scale.Value)
	}
	statistics.Length = int64(values.Length.Value)
	if values.Count(isNumber) > 0 {
		statistics.Length = max(statistics.Length, int64(len("-0.")+values.NumberSize.Digits+values.NumberSize.Scale))
	}
	if hasKind(values, value.Bool) {
		statistics.Length = max(statistics.Length, int64(len("false")))
	}
}

// applyScalarOverride validates the values against the scalar type of an override.
func (d *decider) applyScalarOverride(c *format.Column, values *profile.Node, ctx columnContext) {
	c.Parameters = ctx.declared.Parameters
	if ctx.dateFormat != nil {
		d.applyDateFormat(c, values, ctx)
		return
	}
	expected := ctx.declared.Type
	if mismatch := d.findIncompatibleValue(values, expected, true); mismatch.First.IsSet() {
		d.addTypeMismatchError(c, mismatch, expected)
	} else if position := d.findTypeMismatch(values, ctx.declared, true); position.IsSet() {
		d.addError(c, d.newError(position, "value exceeds %s", ctx.declared.Summary()).
			WithAdvice("Increase the precision, scale or length in the override's type, or remove them"))
	} else if expected == schema.Geography && !areGeometries(values) {
		d.addError(c, d.newError(values.FindFirst(isKind(value.Object)).First,
			"the override makes it GEOGRAPHY, but not every object from here on is a GeoJSON geometry, with coordinates or geometries").
			WithAdvice("For a Feature, override its geometry instead"))
	}
	d.setScalarType(c, values, expected, true)
}

// areGeometries checks only the keys of the objects among the values.
func areGeometries(values *profile.Node) bool {
	var geometryCount int64
	for _, key := range values.Children {
		if key.Name == "coordinates" || key.Name == "geometries" {
			geometryCount += key.Count(isKind(value.Array))
		}
	}
	return values.Collapsed || geometryCount >= values.Count(isKind(value.Object))
}

// applyDateFormat validates the values against the format of an override.
func (d *decider) applyDateFormat(c *format.Column, values *profile.Node, ctx columnContext) {
	c.Format, c.Type, c.Statistics.Origin = ctx.dateFormat, ctx.declared.Type, schema.FromOverride
	if c.Type == "" {
		c.Type = c.Format.Type()
		if c.Type == schema.DateTime && d.options.TimeZone != "" {
			c.Type = schema.Timestamp
		}
	}
	mismatch := values.FindFirst(func(class value.Class) bool { return isNonNull(class) && !class.MatchesFormat }).First
	if mismatch.IsSet() {
		d.addError(c, d.newError(mismatch,
			"this value does not match the override's format %q, or BigQuery cannot represent it exactly", c.Format).
			WithAdvice("Correct the sample or the format"))
	} else if first := values.FindFirst(isNonNull).First; first.IsSet() {
		c.AddInfo(d.newConversionFinding(diag.NeedsConversion, first, "Its values are parsed with the format %q", c.Format))
	}
}

// inferScalarColumn chooses the type of values that are neither objects nor arrays.
func (d *decider) inferScalarColumn(c *format.Column, values *profile.Node, ctx columnContext) {
	if ctx.dateFormat != nil {
		d.applyDateFormat(c, values, ctx)
		return
	}
	usable, compatible := d.intersectTypes(values, false)
	if ctx.base != nil && values.Count(isNonNull) > 0 && (usable | compatible&value.InRange).Has(ctx.base.Type) {
		c.RangeElement = ctx.base.RangeElement
		d.setScalarType(c, values, ctx.base.Type, false)
		return
	}
	if !d.options.AsIsOnly {
		usable = compatible
	}
	if declared := values.ContractTypes.List(); len(declared) == 1 && usable.Has(declared[0]) {
		d.setScalarType(c, values, declared[0], false)
		return
	}
	candidates := d.listCandidateTypes(values)
	if position := values.FindFirst(d.mayLeaveRange).First; position.IsSet() && slices.Contains(candidates, schema.Timestamp) {
		d.inferTimesAtRangeLimit(c, values, usable, position)
		return
	}
	index := slices.IndexFunc(candidates, usable.Has)
	if index < 0 {
		d.setScalarType(c, values, schema.String, false)
		d.explainStringType(c, values)
	} else {
		d.setScalarType(c, values, candidates[index], false)
	}
	if forgone := slices.IndexFunc(candidates, compatible.Has); index < 0 && forgone >= 0 {
		isUnloadable := func(class value.Class) bool { return !d.getLoadableTypes(class, false).Has(candidates[forgone]) }
		c.AddInfo(d.newFinding(diag.AsIsOnly, values.FindFirst(isUnloadable).First,
			"A load job does not read this value as %s and as_is_only is set, so the column is STRING", candidates[forgone]))
	} else if index != 0 && len(candidates) > 1 {
		c.AddInfo(d.newFinding(diag.ExactNumber, d.findIncompatibleValue(values, candidates[0], false).First,
			"%s cannot represent this number exactly, so the column is %s", candidates[0], c.Type))
	}
}

// inferTimesAtRangeLimit handles times that include a placeholder such as 0001-01-01T00:00:00.
func (d *decider) inferTimesAtRangeLimit(c *format.Column, values *profile.Node, usable value.TypeSet, position profile.Position) {
	t := schema.String
	if usable.Has(schema.DateTime) {
		t = schema.DateTime
	}
	d.setScalarType(c, values, t, false)
	c.AddWarning(d.newFinding(diag.NearMiss, position,
		"This time is on BigQuery's first or last day, where the time zone can move it out of the range of TIMESTAMP, so the column is %s", t).
		WithAdvice("Make such placeholders null").WithRemedy("To accept the type", c.OverrideType(t)))
}

// getEffectiveKind returns the kind of a class under the time_zone option.
func (d *decider) getEffectiveKind(class value.Class) value.Kind {
	if class.Kind == value.DateTime && d.options.TimeZone != "" {
		return value.Timestamp
	}
	return class.Kind
}

// listCandidateTypes returns the types that are preferred to STRING, best first. Values of different kinds have none.
func (d *decider) listCandidateTypes(values *profile.Node) []schema.Type {
	if types, ok := listDeclaredCandidateTypes(values); ok {
		return types
	}
	kind := value.Null
	for _, count := range values.ClassCounts {
		switch next := d.getEffectiveKind(count.Class); {
		case next == value.Null || next == kind:
		case kind == value.Null || kind.IsNumber() && next.IsNumber():
			kind = max(kind, next)
		default:
			return nil
		}
	}
	if kind == value.Decimal && d.options.DecimalType == string(schema.Numeric) {
		return exactDecimalTypes
	}
	return kinds[kind].types
}

// listDeclaredCandidateTypes is listCandidateTypes for values of which some have a type from a file's schema.
// It returns false if their kinds determine the candidates.
func listDeclaredCandidateTypes(values *profile.Node) ([]schema.Type, bool) {
	declared, loadable := value.TypeSet(0), value.AllTypes
	for _, count := range values.ClassCounts {
		declared |= count.Class.DeclaredTypes
		loadable &= count.Class.LoadableTypes
	}
	areNumbers := values.Count(isNonNull) == values.Count(isNumber)
	switch {
	case declared == 0, declared == value.InInteger && areNumbers:
		return nil, false
	case declared&value.InJSON != 0:
		return []schema.Type{schema.JSON}, true
	case declared&value.InString != 0:
		return nil, true
	case areNumbers && declared&value.InFloat != 0:
		return []schema.Type{schema.Float, schema.String}, true
	case areNumbers:
		// A decimal stays exact, in the first type that can represent every value of the declared types.
		exact := (loadable & (value.InNumeric | value.InBigNumeric)).List()
		return exact[:min(len(exact), 1)], true
	case declared&(value.InBytes|value.InGeography|value.InInterval) != 0:
		return (declared & loadable).List(), true
	}
	return nil, false
}

// explainStringType reports why values that are not plain text make a STRING column.
func (d *decider) explainStringType(c *format.Column, values *profile.Node) {
	first := values.FindFirst(isNonNull)
	hasOtherCategory := func(class value.Class) bool {
		return isNonNull(class) && kinds[class.Kind].category != kinds[first.Class.Kind].category
	}
	if mixed := newConflict(first, values.FindFirst(hasOtherCategory)); mixed != nil {
		d.reportScalarConflict(c, mixed, diag.MixedTypes)
		return
	}
	if formats := values.DateFormats.Formats(); len(formats) > 0 {
		d.suggestDateFormat(c, first.First, formats)
		return
	}
	// Past this count, scanners do not classify each string.
	if values.Count(func(class value.Class) bool { return class == value.TextClass }) > profile.MaxClassifiedTexts {
		return
	}
	isTemporal := func(class value.Class) bool { return class.Kind.IsTemporal() }
	firstTemporal, firstText := values.FindFirst(isTemporal), values.FindFirst(isKind(value.Text))
	switch tooPrecise := values.FindFirst(isKind(value.TooPrecise)).First; {
	case !firstTemporal.First.IsSet() || values.Count(isKind(value.Text)) > values.Count(isTemporal):
	case firstText.First.IsSet() && d.options.OnConflict == ConflictFail:
		d.addConflictError(c, newConflict(firstTemporal, firstText), schema.String)
	case firstText.First.IsSet():
		c.AddInfo(d.newFinding(diag.NearMiss, firstText.First,
			"Most values are dates or times, but a load job does not accept this one, so the column is STRING").
			WithAdvice("For a date or time type, correct the value or make it null"))
	case tooPrecise.IsSet():
		c.AddInfo(d.newFinding(diag.TooPrecise, tooPrecise, "BigQuery keeps six fraction digits and this time has more, so the column is STRING").
			WithAdvice("For a time type, write at most six"))
	default:
		hasOtherKind := func(class value.Class) bool {
			return isNonNull(class) && d.getEffectiveKind(class) != d.getEffectiveKind(first.Class)
		}
		if mixed := newConflict(first, values.FindFirst(hasOtherKind)); mixed != nil {
			d.reportScalarConflict(c, mixed, diag.MixedTimes)
		}
	}
}

func (d *decider) reportScalarConflict(c *format.Column, between *conflict, code diag.Code) {
	if d.options.OnConflict == ConflictFail {
		d.addConflictError(c, between, schema.String)
	} else {
		c.AddInfo(d.newConflictFinding(code, between, schema.String))
	}
}

func (d *decider) suggestDateFormat(c *format.Column, position profile.Position, formats []*temporal.Format) {
	attributes := fmt.Sprintf("type = %q, format = %s", formats[0].Type(), hcltext.Quote(formats[0].String()))
	finding := d.newFinding(diag.DateFormat, position, "Its dates have a format that a load job does not read, so the column is STRING").
		WithRemedy("To convert them", c.Override(attributes))
	if len(formats) > 1 {
		finding = finding.WithAdvice("The samples also match the format " + hcltext.Quote(formats[1].String()) + ", so check which is correct")
	}
	c.AddInfo(finding)
}
