package csv

import (
	"slices"
	"strconv"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/tabular"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// The codes of the findings about rows.
const (
	codeHeaderAssumed  diag.Code = "header_assumed"
	codeMaybeComment   diag.Code = "maybe_comment"
	codeMaybeFooter    diag.Code = "maybe_footer"
	codeMaybeHeader    diag.Code = "maybe_header"
	codeNoHeader       diag.Code = "no_header"
	codeRowNames       diag.Code = "row_names"
	codeShortRows      diag.Code = "short_rows"
	codeSkippedRows    diag.Code = "skipped_rows"
	codeTextAfterQuote diag.Code = "stray_quote"
	codeTwoRowHeader   diag.Code = "two_row_header"
)

func newRemedy(purpose, option, value string) diag.Remedy {
	return diag.Remedy{Purpose: purpose, Setting: diag.Option("csv."+option, value)}
}

// reviewFiles reports how the files differ from a header above its records. Each cause is reported for the first file that has it.
func (r *inferenceRun) reviewFiles(root *format.Column) {
	const note, warning = false, true
	isReported := map[string]bool{}
	report := func(code diag.Code, position profile.Position, needsAction bool, cause string, remedies ...diag.Remedy) {
		if position.IsSet() && !isReported[cause] {
			isReported[cause] = true
			root.AddInfo(diag.Finding{
				Code: code, Position: r.Files.Locate(position), Cause: cause, Remedies: remedies, NeedsAction: needsAction,
				BlocksLoading: code == codeMaybeFooter, RequiresConversion: code == codeMaybeFooter,
			})
		}
	}
	isAllText := !slices.ContainsFunc(root.Columns, func(c *format.Column) bool { return c.Type != schema.String })
	for _, f := range r.files {
		report(codeSkippedRows, f.Title, note, "The rows from here to the header are titles, comments or key/value lines, and are skipped",
			newRemedy("To select the header's line", "header_row", ""))
		switch {
		case r.options.HeaderRow != nil:
		case f.RowCount == 0:
			report(codeNoHeader, f.Position, warning, "The first row resembles a record, so the columns are named by position",
				newRemedy("To confirm that", "header_row", "0"), newRemedy("To select the header's line", "header_row", ""))
		case f.RowCount == 2 && r.options.HeaderRowCount == 0:
			report(codeTwoRowHeader, f.Position, note, "The header has two rows: groups above repeated names, or names above units",
				newRemedy("If the second is a record", "header_row_count", "1"))
		case f.IsAssumed && !f.HasIdentifierNames && f.file.RecordCount > 0 && isAllText:
			report(codeHeaderAssumed, f.Position, warning,
				"No typed column distinguishes a header from a record, so this row is the header by convention",
				newRemedy("To confirm that", "header_row", strconv.FormatInt(f.Position.Line, 10)), newRemedy("If it is a record", "header_row", "0"))
		}
		if f.HasRowNames {
			report(codeRowNames, f.Position, note,
				"The header has one cell fewer than each record, as R writes it, so the first column is the row names")
		}
		report(codeMaybeHeader, f.AmbiguousRow, warning, "This row has text above typed columns, and is read as a record",
			newRemedy("To confirm that", "header_row_count", "1"), newRemedy("If it is part of the header", "header_row_count", "2"),
			newRemedy("If it is the header", "header_row", strconv.FormatInt(f.AmbiguousRow.Line, 10)))
		if r.options.CommentPrefix == "" {
			report(codeMaybeComment, f.irregularities.PossibleComment, warning, "This row starts with #, and is read as a record",
				newRemedy("If it is a comment", "comment_prefix", `"#"`))
		}
		report(codeSkippedRows, f.irregularities.SkippedRow, note,
			"This row is blank, a comment, a horizontal rule or a copy of the header. Such rows are not data rows")
		report(codeSkippedRows, f.footer.Position, note, "The rows from here to the end are a footer, and are not data rows",
			newRemedy("To select how many are", "footer_rows", ""))
		report(codeMaybeFooter, f.footer.AmbiguousRow, warning,
			"This row may start totals, notes or a second table, so the file cannot be converted or loaded yet", listFooterRemedies(f.footer)...)
		report(codeShortRows, f.irregularities.ShortRow, note,
			"This row has fewer cells than the table has columns. The last columns of such rows are NULL")
		report(codeTextAfterQuote, f.irregularities.TextAfterQuote, note,
			"A cell has text after its closing quote, so its quotes are kept as text",
			newRemedy("If no cell is quoted", "quote", `""`))
	}
	r.reviewNames(root)
}

func listFooterRemedies(footer tabular.Footer) (remedies []diag.Remedy) {
	if footer.MayBeHeader {
		remedies = append(remedies, newRemedy("If the table starts here", "header_row", strconv.FormatInt(footer.AmbiguousRow.Line, 10)))
	}
	if footer.AmbiguousRowCount > 0 {
		remedies = append(remedies, newRemedy("To end the table above it", "footer_rows", strconv.Itoa(footer.AmbiguousRowCount)))
	} else {
		remedies = append(remedies, diag.Remedy{Purpose: "To end the table above it, split the file"})
	}
	return append(remedies, newRemedy("To keep it as a record", "footer_rows", "0"))
}

// checkFooterTypes returns the finding about an ambiguous footer as an error, if text in that footer makes
// a column with a configured type fail. The error about the type alone would not name the remedy.
func (r *inferenceRun) checkFooterTypes(root *format.Column) error {
	index := slices.IndexFunc(root.Findings, func(finding diag.Finding) bool { return finding.Code == codeMaybeFooter })
	if index < 0 {
		return nil
	}
	footer := root.Findings[index]
	for _, c := range r.columnsByName {
		text := r.Files.Locate(c.classes.FindFirst(resolvedClass.isText).First)
		isTyped := c.hint.Format != nil || c.hint.Type.IsNumber() || c.hint.Type.IsTemporal()
		if isTyped && !c.hint.IsExcluded && text.File == footer.File && text.Line >= footer.Line {
			return footer.Err()
		}
	}
	return nil
}

// checkHeaders rejects what may be one table split into files of which only one has the header.
// The first records of the others would become column names.
func (r *inferenceRun) checkHeaders() error {
	var first *profiledFile
	firstNames := map[string]bool{}
	isKnown := func(name string) bool { return firstNames[schema.Fold(name)] }
	for _, f := range r.files {
		switch {
		case f.RowCount == 0 || r.options.HeaderRow != nil:
		case first == nil:
			first = f
			for _, name := range f.Names {
				firstNames[schema.Fold(name)] = true
			}
		case (f.IsAssumed || first.IsAssumed) && len(f.Names) == len(first.Names) && !slices.ContainsFunc(f.Names, isKnown):
			return r.newFinding("", f.Position, "this row has no name in common with %s, so one of them may be a record",
				r.Files.Locate(first.Position)).
				WithAdvice("Give each file a header").WithRemedy("To select the header's line", diag.Option("csv.header_row", "")).Err()
		}
	}
	return nil
}

var nameChangeCauses = map[tabular.NameChange]string{
	tabular.Normalized: "The header cell has spaces, a line break or a comment marker that the name omits",
	tabular.Numbered:   "The header has this name more than once, so it is numbered",
	tabular.Unnamed:    "The header has no name for this column, so it is named by its position",
}

// reviewNames reports the columns that a load job would not match with those of a file.
func (r *inferenceRun) reviewNames(root *format.Column) {
	indexes := indexColumnsByKey(root.Columns)
	isByPosition := len(r.files) == len(r.Files) && !r.anyFile(func(f *profiledFile) bool { return f.RowCount > 0 })
	isRenamed := func(finding diag.Finding) bool { return finding.Code == diag.Renamed }
	for _, f := range r.files {
		for i, name := range f.Names {
			index, isLoaded := indexes[schema.Fold(name)]
			switch {
			case f.isOmitted[i]:
			case f.RowCount == 0 && (!isLoaded || index != i):
				root.AddInfo(r.newFinding(diag.NeedsConversion, f.Position, "Without a header, a load job matches columns by position, "+
					"and the schema has other columns or another order, so the files require conversion").WithConversion())
				return
			case isByPosition:
				root.Columns[index].RemoveFindings(diag.Renamed)
			case isLoaded && f.RowCount == 1 && f.NameChanges[i] != tabular.Verbatim &&
				!slices.ContainsFunc(root.Columns[index].Findings, isRenamed):
				column := root.Columns[index]
				column.AddInfo(r.newFinding(diag.Renamed, f.Position, "%s. A load job matches columns by name, so the files require conversion",
					nameChangeCauses[f.NameChanges[i]]).WithRemedy("To choose the name", column.Override(`name = "..."`)).WithConversion())
			}
		}
	}
}

// indexColumnsByKey maps the folded sample keys to the indexes of their columns.
func indexColumnsByKey(columns []*format.Column) map[string]int {
	indexes := make(map[string]int, len(columns))
	for i, column := range columns {
		for _, key := range column.Keys {
			indexes[schema.Fold(key)] = i
		}
	}
	return indexes
}
