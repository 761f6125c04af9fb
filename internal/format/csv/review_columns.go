package csv

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// The codes of the findings about columns.
const (
	codeAmbiguousDate   diag.Code = "ambiguous_date"
	codeAmbiguousNumber diag.Code = "ambiguous_number"
	codeLeadingZeros    diag.Code = "leading_zeros"
	codeNullMarker      diag.Code = "null_marker"
	codeStoredAsText    diag.Code = "stored_as_text"
	codeThousands       diag.Code = "thousands"
	codeTwoDigitYear    diag.Code = "two_digit_year"
	codeUnits           diag.Code = "units"
)

const (
	nullMarkersOption = "csv.null_markers"
	keepText          = "To keep the text"
)

// ambiguityFindings has, for each ambiguity, its cause and its remedy: an option with its purpose, or only advice.
var ambiguityFindings = map[ambiguity]struct {
	code                   diag.Code
	cause, purpose, option string
}{
	unknownSeparator: {
		codeAmbiguousNumber, "The point or comma in its numbers may be a decimal or a thousands separator",
		`To select the decimal one ("." or ",")`, "csv.decimal_separator",
	},
	otherSeparator: {
		codeAmbiguousNumber, "Its numbers do not have the file's decimal separator",
		"Give the column a numeric type in an override or, to change the file's separator", "csv.decimal_separator",
	},
	mixedSeparators: {codeAmbiguousNumber, "Some of its numbers have a decimal point and some a decimal comma", "Correct the file", ""},
	unknownDateOrder: {
		codeAmbiguousDate, "Its dates are valid in more than one order of day, month and year",
		"To select DMY, MDY or YMD", "csv.date_order",
	},
	otherDateOrder: {
		codeAmbiguousDate, "Its dates are not valid in the configured date order",
		"Correct that setting, or give the column a format in an override", "",
	},
	unknownCentury: {
		codeTwoDigitYear, "Its cells may be dates with a two-digit year, whose century is unknown",
		"To give the earliest year, such as 1930", "csv.century_start",
	},
	mixedDateFormats: {codeAmbiguousDate, "This date or time has another format than those above it", "Correct the file", ""},
}

var categoryNames = map[value.Kind]string{value.Integer: "numbers", value.Date: "dates or times", value.Bool: "booleans"}

func (r *inferenceRun) newFinding(code diag.Code, position profile.Position, cause string, args ...any) diag.Finding {
	return diag.New(code, r.Files.Locate(position), cause, args...)
}

// newAmbiguityFinding describes an ambiguous bucket. The consequence is appended to the cause.
func (r *inferenceRun) newAmbiguityFinding(bucket profile.Bucket[resolvedClass], consequence string) diag.Finding {
	entry := ambiguityFindings[bucket.Class.ambiguity]
	return r.newFinding(entry.code, bucket.First, "%s%s", entry.cause, consequence).WithRemedy(entry.purpose, diag.Option(entry.option, ""))
}

func newColumnError(column *format.Column, finding diag.Finding) error {
	finding.Path = column.Path
	return finding.Err()
}

func (r *inferenceRun) Review(root *format.Column) error {
	for _, f := range r.files {
		if err := root.CheckHeader(f.Names, r.Files.Locate(f.Position)); err != nil {
			return err
		}
	}
	var errs []error
	var markers []string
	var firstMarker profile.Position
	for _, column := range root.Columns {
		for _, key := range column.Keys {
			united := r.columnsByName[schema.Fold(key)]
			if united == nil || united.name != key {
				continue
			}
			if column.Format != nil && r.options.CenturyStart != 0 {
				column.Format = column.Format.WithCenturyStart(r.options.CenturyStart)
			}
			errs = append(errs, r.reviewType(column, united))
			r.reviewLoadOptions(column, united)
			for _, bucket := range united.classes {
				if bucket.Class.kind == markerCell && !bucket.Class.isAlwaysNull && united.areMarkersNull && column.Type != schema.String {
					markers, firstMarker = append(markers, hcltext.Quote(bucket.Class.marker)), profile.FindEarliest(firstMarker, bucket.First)
				}
			}
		}
	}
	if len(markers) > 0 {
		slices.Sort(markers)
		root.AddInfo(r.newFinding(codeNullMarker, firstMarker, "In typed columns, %s is NULL; among text it is text",
			strings.Join(slices.Compact(markers), " or ")).WithRemedy("To make a word NULL in all columns or in none",
			diag.Option(nullMarkersOption, "")))
	}
	r.reviewFiles(root)
	return errors.Join(append(errs, r.checkFooterTypes(root))...)
}

// reviewType reports why a column does not have the type that its cells suggest, or may not deserve the one that it has.
func (r *inferenceRun) reviewType(column *format.Column, c *unitedColumn) error {
	ambiguous := c.classes.FindFirst(resolvedClass.isAmbiguous)
	grouped := c.classes.FindFirst(func(class resolvedClass) bool { return class.kind == separatedNumberCell }).First
	switch {
	case c.hint.Type == schema.JSON:
		invalid := c.classes.FindFirst(func(class resolvedClass) bool { return class.isValue() && !class.value.LoadableTypes.Has(schema.JSON) })
		if invalid.First.IsSet() {
			column.AddInfo(r.newFinding(diag.NeedsConversion, invalid.First,
				"This cell is not valid JSON, so the files require conversion, which makes it a JSON string").WithConversion())
		}
	case column.Type == schema.String && c.kind == value.Text && c.hint.Type != schema.String:
		return r.explainStringType(column, c, ambiguous)
	case column.Type == schema.String:
	case ambiguous.First.IsSet() && !ambiguous.Class.value.ConvertibleTypes.Has(column.Type) && column.Format == nil:
		return newColumnError(column, r.newAmbiguityFinding(ambiguous, ""))
	case grouped.IsSet() && c.hint.Type == "" && r.options.DecimalSeparator == "" &&
		!c.contains(func(class resolvedClass) bool { return class.value.Kind == value.Decimal }):
		column.AddInfo(r.newFinding(codeThousands, grouped, "The separators in this cell are read as thousands separators").
			WithRemedy("If it is a list or a code", column.OverrideType(schema.String)))
	}
	return nil
}

// findMostFrequentCategory returns the first bucket of the most frequent typed category, with the count of the whole category.
func (c *unitedColumn) findMostFrequentCategory() (most profile.Bucket[resolvedClass]) {
	for _, bucket := range c.classes {
		bucket.Count = c.classes.Count(func(class resolvedClass) bool { return class.isValue() && class.category() == bucket.Class.category() })
		if categoryNames[bucket.Class.category()] != "" && bucket.Count > most.Count {
			most = bucket
		}
	}
	return most
}

func (r *inferenceRun) explainStringType(column *format.Column, c *unitedColumn, ambiguous profile.Bucket[resolvedClass]) error {
	text, textCount, typed := c.classes.FindFirst(resolvedClass.isText), c.classes.Count(resolvedClass.isText), c.findMostFrequentCategory()
	isOutlier := func(class resolvedClass) bool { return class.isValue() && class.category() != typed.Class.category() }
	outlier, outlierCount := c.classes.FindFirst(isOutlier).First, c.classes.Count(isOutlier)
	placeholderCount := c.classes.Count(func(class resolvedClass) bool { return class.isPlaceholder })
	categoryName, asString := categoryNames[typed.Class.category()], column.OverrideType(schema.String)
	switch {
	case text.Class.kind == codeCell:
		column.AddInfo(r.newFinding(codeLeadingZeros, text.First,
			"A number would lose this cell's leading zero or plus sign, so the column is STRING"))
	case typed.Count > 0 && placeholderCount > 0 && placeholderCount == outlierCount && !ambiguous.First.IsSet() && !r.FailOnConflict:
		column.Statistics.AmbiguousSetting = nullMarkersOption
		column.AddWarning(r.newFinding(diag.NearMiss, outlier,
			"It contains %s, but this cell is a placeholder that may mean NULL, zero or an answer, so the column is STRING", categoryName).
			WithRemedy("If it means NULL", diag.Option(nullMarkersOption, "")).WithRemedy(keepText, asString))
	case typed.Count <= textCount || textCount > profile.MaxClassifiedTexts:
		if text.Class.isStoredAsText {
			column.AddInfo(r.newFinding(codeStoredAsText, text.First,
				"This cell resembles a number, a boolean or a date, but the workbook stores it as text, so the column is STRING").
				WithRemedy("To parse such cells", column.Override(`type = "..."`)))
		}
		if text.Class.hasUnit {
			column.AddInfo(r.newFinding(codeUnits, text.First, "A number would lose this cell's unit or currency sign, so the column is STRING").
				WithAdvice("For a numeric type, move the unit to the header"))
		}
	case outlierCount == 0:
		column.Statistics.AmbiguousSetting = ambiguityFindings[ambiguous.Class.ambiguity].option
		column.AddWarning(r.newAmbiguityFinding(ambiguous, ", so the column is STRING").WithRemedy(keepText, asString))
	case r.FailOnConflict:
		return newColumnError(column, r.newFinding("", outlier,
			"it contains %s, as at %s, but this cell has another type, and conflicts are set to fail",
			categoryName, r.Files.Locate(typed.First)).WithAdvice("Correct the sample").WithRemedy(keepText, asString))
	default:
		outliers := "this cell has"
		if outlierCount > 1 {
			outliers = fmt.Sprintf("this cell and %d more have", outlierCount-1)
		}
		column.AddWarning(r.newFinding(diag.NearMiss, outlier, "It contains %s, but %s another type, so the column is STRING", categoryName,
			outliers).
			WithAdvice("Correct the file").WithRemedy("If the cell means NULL", diag.Option(nullMarkersOption, "")).WithRemedy(keepText, asString))
	}
	return nil
}

// reviewLoadOptions checks the column's final type against the load options, which were chosen for its predicted type.
func (r *inferenceRun) reviewLoadOptions(column *format.Column, c *unitedColumn) {
	loadFormat, hasLoadFormat := r.loadFormats[column.Type]
	misread := c.classes.FindFirst(func(class resolvedClass) bool {
		switch isString := column.Type == schema.String; {
		case class.isValue():
			return !isString && (hasLoadFormat || class.kind == formattedDateCell) && class.loadFormat != loadFormat
		case isString:
			return class.kind == markerCell && r.loadsAsNull(class) != (class.isAlwaysNull || c.kind == value.Null && c.areMarkersNull)
		}
		return !r.loadsAsNull(class)
	}).First
	if misread.IsSet() && !column.RequiresConversion() {
		column.AddInfo(r.newFinding(diag.NeedsConversion, misread,
			"The options that a load job needs for other columns would misread this cell, so the files require conversion").WithConversion())
	}
}
