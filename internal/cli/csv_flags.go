package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/csv"
)

// csvPrefix starts the flags for the settings of the csv argument. Each also works without it.
const csvPrefix = "csv-"

func registerCSVFlags(flags *pflag.FlagSet, o *csv.Options) {
	registerOptionalInteger := func(name, usage string, option **int64) {
		flags.Func(name, usage, func(text string) error {
			number, err := strconv.ParseInt(text, 10, 64)
			*option = &number
			return errors.Unwrap(err)
		})
	}
	flags.StringVar(&o.Delimiter, "csv-delimiter", "", "the `character` between cells, or tab (default detected)")
	flags.Func("csv-quote", "the `character` around quoted cells, or \"\" for none (default detected)", func(quote string) error {
		o.Quote = &quote
		return nil
	})
	flags.StringVar(&o.Escape, "csv-escape", "", "the `character` that escapes a quote or a delimiter: \\ or the quote (default detected)")
	registerOptionalInteger("csv-header-row", "the header's first `line`, or 0 for none (default detected)", &o.HeaderRow)
	flags.Int64Var(&o.HeaderRowCount, "csv-header-row-count", 0, "the `count` of header rows (default detected)")
	registerOptionalInteger("csv-footer-rows", "the `count` of last non-blank rows that are not data rows (default detected)", &o.FooterRows)
	flags.StringVar(&o.CommentPrefix, "csv-comment-prefix", "", "skip the lines that start with this `text`, such as #")
	flags.StringSliceVar(&o.NullMarkers, "csv-null-markers", nil,
		"the comma-separated `words` that are NULL in every column, or \"\" for none (default detected)")
	flags.StringVar(&o.DecimalSeparator, "csv-decimal-separator", "", "the `character` before decimals: . or , (default detected)")
	flags.StringVar(&o.DateOrder, "csv-date-order", "",
		"the field `order` in dates such as 01/02/2024: "+strings.Join(csv.DateOrders, ", ")+" (default detected)")
	flags.IntVar(&o.CenturyStart, "csv-century-start", 0, "the earliest `year` that a two-digit year denotes, such as 1930")
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if slices.Contains(csv.OptionNames, strings.ReplaceAll(name, "-", "_")) {
			name = csvPrefix + name
		}
		return pflag.NormalizedName(name)
	})
}
