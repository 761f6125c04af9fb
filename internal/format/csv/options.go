// Package csv reads delimited text as programs, spreadsheets and people write it.
//
// sniffLayout detects a file's layout from its first rows. A splitter divides the rest into chunks of
// whole rows, and a walker finds the cells of a chunk. For inference, a scanner classifies the cells, the
// file's conventions resolve the classes, and the columns of all files are united into profile nodes.
// For conversion, a converter turns the cells into canonical values.
package csv

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/tabular"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
)

// DateOrders lists the values of Options.DateOrder.
var DateOrders = []string{temporal.DayFirst, temporal.MonthFirst, temporal.YearFirst}

// noQuote is the Quote of a file without quoting. The byte does not occur in UTF-8.
const noQuote = 0xFF

const (
	// maxMarkers keeps a marker's index within lexicalClass.Marker.
	maxMarkers = 100
	// The range of Options.CenturyStart.
	minCenturyStart, maxCenturyStart = 1000, 9900
)

// Options configure how files are read. What is not set is detected for each file.
// Loads hash the JSON form into their state, so the tags must not change.
type Options struct {
	Delimiter string `json:"delimiter"`
	// Quote is empty for files without quoting.
	Quote *string `json:"quote"`
	// Escape is a backslash, or the quote if quotes are doubled.
	Escape string `json:"escape"`
	// HeaderRow, HeaderRowCount and FooterRows are as in tabular.Options.
	HeaderRow      *int64 `json:"header_row"`
	HeaderRowCount int64  `json:"header_row_count"`
	FooterRows     *int64 `json:"footer_rows"`
	// CommentPrefix starts the lines that are skipped.
	CommentPrefix string `json:"comment_prefix"`
	// NullMarkers, unless nil, are NULL in every column. An empty cell always is.
	NullMarkers      []string `json:"null_markers"`
	DecimalSeparator string   `json:"decimal_separator"`
	DateOrder        string   `json:"date_order"`
	// CenturyStart is the earliest year that a two-digit year denotes, or 0 if such dates are text.
	CenturyStart int `json:"century_start"`

	// transcode is set by NewTypedRun.
	transcode Transcode
}

// OptionNames lists the settings of Options as users write them.
var OptionNames = []string{
	"delimiter", "quote", "escape", "header_row", "header_row_count", "footer_rows", "comment_prefix",
	"null_markers", "decimal_separator", "date_order", "century_start",
}

// toTabular returns the options that concern the header and the footer.
func (o *Options) toTabular() *tabular.Options {
	return &tabular.Options{HeaderRow: o.HeaderRow, HeaderRowCount: o.HeaderRowCount, FooterRows: o.FooterRows}
}

func isSyntaxCharacter(text string) bool {
	return len(text) == 1 && text[0] < utf8.RuneSelf && !strings.ContainsAny(text, "\x00\r\n0123456789")
}

// Validate normalizes the options, and reports every invalid one.
func (o *Options) Validate() error {
	problems := []error{o.toTabular().Validate()}
	addError := func(format string, args ...any) { problems = append(problems, fmt.Errorf(format, args...)) }
	if o.Delimiter == `\t` || strings.EqualFold(o.Delimiter, "tab") {
		o.Delimiter = "\t"
	}
	if o.Delimiter != "" && (!isSyntaxCharacter(o.Delimiter) || o.Delimiter == `"`) {
		addError(`csv.delimiter cannot be %q: use one ASCII character such as "," or ";", or "tab"`, o.Delimiter)
	}
	if q := o.Quote; q != nil && *q != "" && (!isSyntaxCharacter(*q) || strings.Contains(o.Delimiter+commonDelimiters+" ", *q)) {
		addError(`csv.quote cannot be %q: use one ASCII character that is not a delimiter, or "" for none`, *q)
	}
	if !slices.Contains([]string{"", backslash, `"`, "'"}, o.Escape) {
		addError("csv.escape cannot be %q: use a backslash, or the quote if quotes are doubled", o.Escape)
	}
	if strings.ContainsAny(o.CommentPrefix, "\r\n\"") || strings.TrimLeft(o.CommentPrefix, " \t") != o.CommentPrefix {
		addError(`csv.comment_prefix cannot be %q: use text such as "#" or "//", without quotes, line breaks or leading spaces`, o.CommentPrefix)
	}
	if len(o.NullMarkers) > maxMarkers {
		addError("csv.null_markers has more than %d entries", maxMarkers)
	}
	if !slices.Contains([]string{"", ".", ","}, o.DecimalSeparator) {
		addError(`csv.decimal_separator cannot be %q: use "." or ","`, o.DecimalSeparator)
	}
	if order := strings.ToUpper(o.DateOrder); order == "" || slices.Contains(DateOrders, order) {
		o.DateOrder = order
	} else {
		addError("csv.date_order cannot be %q: use %s", o.DateOrder, strings.Join(DateOrders, ", "))
	}
	if o.CenturyStart != 0 && (o.CenturyStart < minCenturyStart || o.CenturyStart > maxCenturyStart) {
		addError("csv.century_start cannot be %d: use a year from %d to %d, such as 1930", o.CenturyStart, minCenturyStart, maxCenturyStart)
	}
	return errors.Join(problems...)
}

// listMarkers returns the non-empty words that may denote NULL.
func (o *Options) listMarkers() (markers []string) {
	if o.NullMarkers == nil {
		return defaultMarkersAndPlaceholders
	}
	for _, marker := range o.NullMarkers {
		if trimmed := trimSpace([]byte(marker)); len(trimmed) > 0 {
			markers = append(markers, string(trimmed))
		}
	}
	return markers
}
