package fileschema

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// The codes of findings about file schemas.
const (
	BytesOrText       diag.Code = "bytes_or_text"
	DifferingSchemas  diag.Code = "differing_schemas"
	MaybeNullElements diag.Code = "maybe_null_elements"
	MaybeNanoseconds  diag.Code = "nanoseconds"
)

// reviewer compares the inferred columns with the way in which a load job reads one file.
type reviewer struct {
	*format.Settings
	file     *File
	position diag.Position
}

// Review implements format.Run.
func (r *run) Review(root *format.Column) error {
	// Files with equal columns share one list, which its first element identifies.
	isReviewed := map[*Field]bool{}
	var firstFile, firstSignature string
	for i, file := range r.schemas {
		if file == nil {
			continue
		}
		review := reviewer{&r.Settings, file, diag.Position{File: r.Files[i].Name}}
		if file.UnloadableCodec != "" {
			review.requireConversion(root, diag.NeedsConversion, "A load job does not read the compression codec %s", file.UnloadableCodec)
		}
		if r.Files[i].Compression != source.Uncompressed {
			review.requireConversion(root, diag.NeedsConversion, "A load job does not read this format if the whole file is compressed")
		}
		if len(file.Columns) == 0 || isReviewed[&file.Columns[0]] {
			continue
		}
		isReviewed[&file.Columns[0]] = true
		signature := formatSignature(file.Columns)
		if firstFile == "" {
			firstFile, firstSignature = r.Files[i].Name, signature
		} else if signature != firstSignature {
			review.requireConversion(root, DifferingSchemas,
				"Its schema differs from that of %s. Inference merges them, but a load job uses one file's schema for all", firstFile)
		}
		review.reviewRecord(root, file.Columns)
		file.CopyDescriptions(root)
	}
	for column := range format.AllColumns(root.Columns) {
		// Each file was profiled as a single record, so the counts are meaningless.
		column.NonNullCount, column.ParentCount = 0, 0
	}
	return nil
}

// CopyDescriptions gives each column below root that has no description the Doc of its field.
func (f *File) CopyDescriptions(root *format.Column) { copyDescriptions(root, f.newRootType()) }

func copyDescriptions(record *format.Column, t *Type) {
	for t.Element != nil {
		t = t.Element
	}
	for record.Reshape == format.Wrapper {
		record = record.Columns[0]
	}
	for column, field := range MatchFields(record, t.Fields) {
		column.Description = cmp.Or(column.Description, fmt.Sprintf("%.*s", schema.MaxDescriptionLength, field.Doc))
		copyDescriptions(column, &field.Type)
	}
}

// MatchFields yields each field that maps to a column of record, with that column.
func MatchFields(record *format.Column, fields []Field) iter.Seq2[*format.Column, *Field] {
	return func(yield func(*format.Column, *Field) bool) {
		byKey := make(map[string]*format.Column, len(record.Columns))
		for _, column := range record.Columns {
			for _, key := range column.Keys {
				byKey[key] = column
			}
		}
		for i := range fields {
			if column := byKey[fields[i].Name]; column != nil && !yield(column, &fields[i]) {
				return
			}
		}
	}
}

// addFindingOnce adds a finding unless the column has an equivalent one from another file.
func addFindingOnce(c *format.Column, add func(diag.Finding), finding diag.Finding) {
	isEquivalent := func(f diag.Finding) bool {
		return f.Code == finding.Code && f.RequiresConversion == finding.RequiresConversion
	}
	if !slices.ContainsFunc(c.Findings, isEquivalent) {
		add(finding)
	}
}

func (r reviewer) requireConversion(c *format.Column, code diag.Code, cause string, args ...any) {
	addFindingOnce(c, c.AddInfo, diag.New(code, r.position, cause+", so the files require conversion", args...).WithConversion())
}

// warnOfPrecisionLoss reports a type that allows more digits than the column keeps.
func (r reviewer) warnOfPrecisionLoss(c *format.Column, code diag.Code, cause string) {
	finding := diag.New(code, r.position, "%s, so the files require conversion, which fails at a value that would change", cause).
		WithRemedy("To keep every digit", c.OverrideType(schema.String)).WithRemedy("If no value has such digits", c.OverrideType(c.Type))
	addFindingOnce(c, c.AddWarning, finding.WithConversion())
}

func (r reviewer) reviewRecord(c *format.Column, fields []Field) {
	if len(c.ExcludedKeys) > 0 {
		r.requireConversion(c, diag.NeedsConversion,
			"An override excludes the column %q, and a load job reads every column that the file declares", c.ExcludedKeys[0])
	}
	for column, field := range MatchFields(c, fields) {
		r.reviewColumn(column, &field.Type)
	}
}

func (r reviewer) reviewColumn(c *format.Column, t *Type) {
	if c.Mode == schema.Required && t.Nullability != NotNullable {
		r.requireConversion(c, diag.NeedsConversion, "It is REQUIRED, and the file allows null")
	}
	isList := t.Element != nil
	for t.Element != nil {
		if c.Type == schema.JSON && !c.IsRepeated() {
			r.requireConversion(c, diag.NeedsConversion, "A load job does not read a list into JSON")
			return
		}
		t = t.Element
		if t.Nullability == MayHaveNulls && c.IsRepeated() {
			finding := diag.New(MaybeNullElements, r.position, "The file allows null in these lists and does not state whether it contains any. "+
				"A REPEATED column cannot store null, so the files require conversion, which fails at the first one").
				WithRemedy("If there are nulls", c.OverrideType(schema.JSON)).WithRemedy("If there are none", c.Override(`mode = "REPEATED"`))
			addFindingOnce(c, c.AddWarning, finding.WithConversion())
		}
		if c.Reshape == format.Tuple && (t.Element == nil || t.Element.Element == nil) {
			return
		}
		if c.Reshape == format.Wrapper {
			r.reviewColumn(c.Columns[0], t)
			return
		}
	}
	if t.BigQueryType == schema.Record && c.Type == schema.Record {
		r.reviewRecord(c, t.Fields)
	}
	if c.Type == schema.Float && !c.HasExplicitType && t.ExceedsFloat() {
		r.warnOfPrecisionLoss(c, diag.ExactNumber, "It is FLOAT in other files, and this file allows more digits than FLOAT keeps")
	}
	r.reviewAnnotation(c, t)
	switch {
	case t.BigQueryType == "" || c.RequiresConversion():
	case r.file.LoadsDateTimeAsUTC && t.BigQueryType == schema.DateTime && c.Type == schema.Timestamp && r.TimeZone == time.UTC:
	case t.BigQueryType != c.Type || isList != c.IsRepeated():
		r.requireConversion(c, diag.NeedsConversion, "A load job reads it as %s and not as %s", t.BigQueryType, c.Type)
	}
}

func (r reviewer) reviewAnnotation(c *format.Column, t *Type) {
	switch {
	case t.Annotation == UndocumentedType:
		r.requireConversion(c, diag.NeedsConversion, "Load jobs are not documented to read its logical type")
	case t.Annotation == Nanoseconds || t.Annotation == Int96:
		if c.Type != schema.String {
			r.warnOfPrecisionLoss(c, MaybeNanoseconds, fmt.Sprintf("The file stores nanoseconds and %s keeps microseconds", c.Type))
		}
	case c.Type != t.BigQueryType:
		// The remaining annotations matter only to a column that has the file's own type.
	case t.Annotation == UnannotatedBytes && !c.HasExplicitType:
		addFindingOnce(c, c.AddInfo, diag.New(BytesOrText, r.position, "The file does not annotate these bytes as text, so the column is BYTES").
			WithRemedy("If they are text", c.OverrideType(schema.String)))
	case t.Annotation == Decimal && c.Type == schema.String:
		addFindingOnce(c, c.AddInfo,
			diag.New(diag.ExactNumber, r.position, "DECIMAL(%d, %d) exceeds every number type, so the column is STRING", t.Digits+t.Scale, t.Scale))
	case t.Annotation == Unsigned:
		r.requireConversion(c, diag.ExactNumber, "Its unsigned integers may exceed INTEGER. A load job does not read them as NUMERIC")
	case t.Annotation == TooPrecise:
		r.requireConversion(c, diag.TooPrecise,
			"It is STRING because it has times with more than six fraction digits. A load job does not read them as text")
	case t.Annotation == OutOfRange:
		finding := diag.New(diag.NearMiss, r.position, "A value is outside the years 1 to 9999, so the file does not load").
			WithAdvice("Correct the value").WithRemedy("To keep it as text", c.OverrideType(schema.String))
		addFindingOnce(c, c.AddWarning, finding.WithConversion())
	case t.Annotation == LocalMillis && r.AsIsOnly && !c.HasExplicitType:
		c.Type, c.Statistics.CompatibleTypes = schema.Timestamp, append(c.Statistics.CompatibleTypes, schema.DateTime)
	case t.Annotation == LocalMillis:
		r.requireConversion(c, diag.NeedsConversion, "It has no time zone, and a load job would read it as a TIMESTAMP in UTC")
	case t.Annotation == Union:
		r.requireConversion(c, diag.NeedsConversion, "It is a union, with a field for each branch. A load job may name those differently")
	case t.Annotation == Recursive:
		r.requireConversion(c, diag.TooDeep, "It is JSON because its type is recursive. A load job would drop the deeper levels")
	}
}
