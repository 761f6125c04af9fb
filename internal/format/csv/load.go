package csv

import (
	"maps"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/loadconfig"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

var temporalTypes = map[value.Kind]schema.Type{
	value.Date: schema.Date, value.Time: schema.Time, value.DateTime: schema.DateTime, value.Timestamp: schema.Timestamp,
}

// predictTemporalType returns the date or time type that the column will have, or "".
func (r *inferenceRun) predictTemporalType(c *unitedColumn) schema.Type {
	switch {
	case temporalTypes[c.kind] == "" || c.hint.Format != nil:
		return ""
	case c.hint.Type != "":
		return c.hint.Type
	case c.kind == value.DateTime && r.HasTimeZone:
		return schema.Timestamp
	}
	return temporalTypes[c.kind]
}

// chooseLoadOptions chooses the options that a load job applies to all columns. Its null markers exclude the words that
// are text in some column. Its format for each type is the canonical one if any column has that, and otherwise the first.
func (r *inferenceRun) chooseLoadOptions(columns []*unitedColumn) {
	r.loadFormats = map[schema.Type]string{}
	isNull := map[string]bool{}
	for _, c := range columns {
		for _, bucket := range c.classes {
			isNullElsewhere, isSeen := isNull[bucket.Class.marker]
			if bucket.Class.kind == markerCell {
				isNull[bucket.Class.marker] = (isNullElsewhere || !isSeen) && (c.areMarkersNull || bucket.Class.isAlwaysNull)
			}
		}
		t, loadFormat := r.predictTemporalType(c), c.classes.FindFirst(resolvedClass.isValue).Class.loadFormat
		_, isChosen := r.loadFormats[t]
		switch {
		case c.contains(func(class resolvedClass) bool { return class.kind == typedCell }):
			r.loadFormats[t] = ""
		case !isChosen && loadFormat != "" && (t == temporalTypes[c.kind] || t == schema.Timestamp && c.kind == value.DateTime):
			r.loadFormats[t] = loadFormat
		}
	}
	maps.DeleteFunc(isNull, func(_ string, isNull bool) bool { return !isNull })
	r.loadNullMarkers = slices.Sorted(maps.Keys(isNull))
}

// loadsAsNull reports whether a load job reads the cells of a class as NULL.
func (r *inferenceRun) loadsAsNull(class resolvedClass) bool {
	return class.kind == emptyCell || class.kind == markerCell && !class.isPadded && slices.Contains(r.loadNullMarkers, class.marker)
}

func (r *inferenceRun) anyFile(matches func(*profiledFile) bool) bool {
	return slices.ContainsFunc(r.files, matches)
}

func (f *profiledFile) hasQuotedCells() bool { return f.irregularities.Quoted || f.Preamble.Quoted }

func (f *profiledFile) hasQuotesAsText() bool {
	return f.Quote == noQuote || f.irregularities.TextAfterQuote.IsSet()
}

func (f *profiledFile) hasMultilineCells() bool {
	return f.irregularities.Multiline || f.Preamble.Multiline
}

func (f *profiledFile) hasExtraCells() bool {
	return f.irregularities.LongRow.IsSet() || slices.Contains(f.isOmitted, true)
}

func (r *inferenceRun) ConfigureLoad(job *format.LoadJob) {
	if r.options.isTyped() {
		return
	}
	var first *profiledFile
	if index := slices.IndexFunc(r.files, func(f *profiledFile) bool { return f.file.Index == job.FirstFile.Index }); index >= 0 {
		first = r.files[index]
		r.setLoadOptions(&job.Options, first, len(job.Root.Columns))
	}
	r.addLoadObstacles(job, first)
}

func (r *inferenceRun) setLoadOptions(options *loadconfig.Options, first *profiledFile, columnCount int) {
	options.FieldDelimiter, options.SkipLeadingRows = new(string(first.Delimiter)), new(int64(first.Preamble.RowCount))
	options.SourceColumnMatch = new("NAME")
	if first.RowCount == 0 {
		options.SourceColumnMatch = new("POSITION")
	}
	if r.anyFile((*profiledFile).hasQuotesAsText) && !r.anyFile((*profiledFile).hasQuotedCells) {
		options.Quote = new("")
	} else if first.Quote != '"' && first.Quote != noQuote {
		options.Quote = new(string(first.Quote))
	}
	enableIfAnyFile := func(option **bool, matches func(*profiledFile) bool) {
		if r.anyFile(matches) {
			*option = new(true)
		}
	}
	enableIfAnyFile(&options.AllowQuotedNewlines, (*profiledFile).hasMultilineCells)
	enableIfAnyFile(&options.IgnoreUnknownValues, (*profiledFile).hasExtraCells)
	enableIfAnyFile(&options.PreserveASCIIControlCharacters, func(f *profiledFile) bool { return f.irregularities.HasControlCharacter })
	enableIfAnyFile(&options.AllowJaggedRows, func(f *profiledFile) bool {
		return f.irregularities.ShortRow.IsSet() || f.RowCount == 0 && len(f.Names) > 0 && len(f.Names) < columnCount
	})
	if len(r.loadNullMarkers) > 0 {
		// An empty cell is no longer NULL unless it is listed.
		options.NullMarkers = append([]string{""}, r.loadNullMarkers...)
	}
	if r.HasTimeZone {
		options.TimeZone = new(r.TimeZone.String())
	}
	for t, option := range map[schema.Type]**string{
		schema.Date: &options.DateFormat, schema.Time: &options.TimeFormat,
		schema.DateTime: &options.DatetimeFormat, schema.Timestamp: &options.TimestampFormat,
	} {
		if loadFormat := r.loadFormats[t]; loadFormat != "" {
			*option = &loadFormat
		}
	}
}

// maxMultilineSize returns the size limit of every file of a load job that allows line breaks in cells.
func maxMultilineSize(encoding source.Encoding) int64 {
	if name := encoding.String(); strings.HasPrefix(name, "UTF-16") || strings.HasPrefix(name, "UTF-32") {
		return 1 << 30
	}
	return 4 << 30
}

// addLoadObstacles reports what keeps one load job from reading the files. First is nil if the job's first file is not CSV.
func (r *inferenceRun) addLoadObstacles(job *format.LoadJob, first *profiledFile) {
	allowsLineBreaks, hasQuotedCells := r.anyFile((*profiledFile).hasMultilineCells), r.anyFile((*profiledFile).hasQuotedCells)
	for _, f := range r.files {
		addIf := func(condition bool, reason string) {
			if condition && len(f.Names) > 0 {
				job.AddObstacle(reason, f.file.Position())
			}
		}
		addIf(first != nil && (f.Delimiter != first.Delimiter || f.Quote != first.Quote && f.Quote != noQuote && first.Quote != noQuote),
			"One load job cannot read files with different delimiters or quotes")
		addIf(first != nil && (f.Preamble.RowCount != first.Preamble.RowCount || f.RowCount != first.RowCount),
			"One load job cannot read files whose records start on different rows")
		addIf(hasQuotedCells && f.hasQuotesAsText(), "A load job cannot read quotes as text in some cells and as quoting in others")
		addIf(f.escaping != nil, "A load job does not read backslash escapes")
		addIf(f.RowCount > 1, "A load job reads the column names from a single row")
		addIf(f.Preamble.IsIrregular, "A load job would misread the quotes or line terminators of the header, or of the rows above it")
		addIf(f.Padded, "Spaces pad the cells, and a load job would keep them")
		addIf(allowsLineBreaks && f.file.Size > maxMultilineSize(f.file.Encoding),
			"A load job that allows line breaks in cells accepts no file above 4 GB, or 1 GB in UTF-16 or UTF-32")
		addIf(f.HasRowNames, "A load job needs a header cell for each column")
		job.AddObstacle("A load job skips an empty line instead of loading NULL", f.irregularities.EmptyLine)
		job.AddObstacle("A load job rejects spaces outside a cell's quotes", f.irregularities.SpaceOutsideQuotes)
		job.AddObstacle("A load job does not end a row at a bare carriage return", f.irregularities.BareCR)
		job.AddObstacle("A load job would read this row as a record", profile.FindEarliest(f.irregularities.SkippedRow, f.footer.Position))
	}
	if len(job.BadRecords) > 0 && first != nil && job.Options.IgnoreUnknownValues != nil {
		job.AddObstacle("A load job that ignores extra cells would truncate this row instead of skipping it", job.BadRecords[0].Position)
	}
}
