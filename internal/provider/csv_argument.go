package provider

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/csv"
)

// csvAttribute is dynamic because Terraform ignores a misspelled attribute of a nested one.
func csvAttribute() schema.DynamicAttribute {
	return schema.DynamicAttribute{Optional: true,
		MarkdownDescription: "Settings for CSV files and workbooks, such as `{ delimiter = \";\" }`. " +
			"What is not set is detected for each file. The settings:\n" +
			"  - `delimiter` (String) One ASCII character, or `tab`.\n" +
			"  - `quote` (String) The character around quoted cells, or `\"\"` if quotes are plain text.\n" +
			"  - `escape` (String) A backslash, if one escapes quotes, delimiters and line breaks; or the quote, if quotes are doubled.\n" +
			"  - `header_row` (Number) The header's first line, counted from 1, or 0 for no header. The lines above it are skipped.\n" +
			"  - `header_row_count` (Number) The number of header rows, from 1 to 10. Their cells are joined into the column names.\n" +
			"  - `footer_rows` (Number) The number of last non-blank rows of each file that are not data rows, such as totals. 0 keeps all.\n" +
			"  - `comment_prefix` (String) Lines that start with this text, such as `#`, are skipped.\n" +
			"  - `null_markers` (List of String) Words that are NULL in every column, or `[]` for none. An empty cell is always NULL.\n" +
			"  - `decimal_separator` (String) `.` or `,`. The other one may separate thousands.\n" +
			"  - `date_order` (String) `DMY`, `MDY` or `YMD`, for dates such as `01/02/2024`.\n" +
			"  - `century_start` (Number) The earliest year that a two-digit year denotes, such as 1930. Without it, such dates are `STRING`."}
}

func readCSVArgument(options *csv.Options, argument types.Dynamic) error {
	text, err := marshalDynamic(argument)
	if err == nil {
		err = json.Unmarshal(text, options, json.RejectUnknownMembers(true))
	}
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	if mismatch.JSONPointer == "" {
		return errors.New(`csv is an object, such as { delimiter = ";" }`)
	}
	switch setting := slices.Collect(mismatch.JSONPointer.Tokens())[0]; {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("csv has no setting %q: use %s", setting, strings.Join(csv.OptionNames, ", "))
	case slices.Contains([]string{"header_row", "header_row_count", "footer_rows", "century_start"}, setting):
		return fmt.Errorf("csv.%s must be an integer", setting)
	case setting == "null_markers":
		return errors.New("csv.null_markers must be a list of strings")
	default:
		return fmt.Errorf("csv.%s must be a string", setting)
	}
}

func withCSVLoadOptions(attributes map[string]schema.Attribute) map[string]schema.Attribute {
	maps.Copy(attributes, map[string]schema.Attribute{
		"field_delimiter":                   computedStringAttribute("The delimiter of CSV files."),
		"quote":                             computedStringAttribute("The quote of CSV files unless it is `\"`. Empty if quotes are text."),
		"skip_leading_rows":                 computedInt64Attribute("The rows of CSV files up to and including the header."),
		"source_column_match":               computedStringAttribute("`NAME` for CSV files with a header, and `POSITION` for those without."),
		"allow_quoted_newlines":             computedBoolAttribute("True when a CSV cell has a line break."),
		"allow_jagged_rows":                 computedBoolAttribute("True when a CSV row lacks its last cells."),
		"preserve_ascii_control_characters": computedBoolAttribute("True when a CSV cell has a control character except tab, CR or LF."),
		"null_markers": schema.ListAttribute{
			Computed: true, ElementType: types.StringType,
			MarkdownDescription: "The CSV cells that are null, the empty one included.",
		},
		"date_format":      computedStringAttribute("How CSV files format `DATE` values, such as `DD.MM.YYYY`."),
		"time_format":      computedStringAttribute("How CSV files format `TIME` values."),
		"datetime_format":  computedStringAttribute("How CSV files format `DATETIME` values."),
		"timestamp_format": computedStringAttribute("How CSV files format `TIMESTAMP` values."),
	})
	return attributes
}
