package sandbox

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

const (
	maxPageRows  = 100_000
	maxPageBytes = 10 << 20
)

type formatOptions struct {
	Int64Timestamp  bool   `json:"useInt64Timestamp"`
	TimestampFormat string `json:"timestampOutputFormat"`
}

type pageRequest struct {
	start, size int
	format      formatOptions
}

type rowPage struct {
	Total data.Int       `json:"totalRows"`
	Token string         `json:"pageToken,omitzero"`
	Rows  jsontext.Value `json:"rows,omitempty"`
}

// parsePageRequest parses the paging parameters. A token overrides startIndex.
func (c *call) parsePageRequest() (pageRequest, error) {
	index, indexErr := c.parseCount("startIndex", 0)
	start, tokenErr := c.parseCount("pageToken", index)
	size, sizeErr := c.parseCount("maxResults", maxPageRows)
	format := formatOptions{
		Int64Timestamp:  c.queryParameter("formatOptions.useInt64Timestamp") == "true",
		TimestampFormat: c.queryParameter("formatOptions.timestampOutputFormat"),
	}
	return pageRequest{start, c.limitPageSize(size), format}, cmp.Or(indexErr, tokenErr, sizeErr)
}

func (c *call) limitPageSize(requested int) int {
	return min(requested, cmp.Or(c.settings.PageSize, maxPageRows))
}

// pageColumn is an output column and its index in a row.
type pageColumn struct {
	name          string
	index         int
	kind, element data.Kind
	repeated      bool
	members       []pageColumn
}

func buildPageColumns(fields []data.Field) []pageColumn {
	columns := make([]pageColumn, len(fields))
	for i, f := range fields {
		columns[i] = pageColumn{f.Name, i, f.Kind(), data.Kind(f.RangeElement.Type), f.Mode == data.Repeated, buildPageColumns(f.Fields)}
	}
	return columns
}

func (r pageRequest) buildPage(columns []pageColumn, rows []data.Row) rowPage {
	out := []byte{'['}
	next := r.start
	for ; next < min(len(rows), r.start+r.size) && len(out) < maxPageBytes; next++ {
		out = r.format.appendRow(appendComma(out), columns, rows[next])
	}
	page := rowPage{Total: data.Int(len(rows)), Rows: append(out, ']')}
	if next < len(rows) {
		page.Token = strconv.Itoa(next)
	}
	return page
}

func appendComma(out []byte) []byte {
	if out[len(out)-1] == '[' {
		return out
	}
	return append(out, ',')
}

func (o formatOptions) appendRow(out []byte, columns []pageColumn, row data.Row) []byte {
	out = append(out, `{"f":[`...)
	for i := range columns {
		column := &columns[i]
		if !column.repeated {
			out = o.appendCell(out, column, row.At(column.index))
			continue
		}
		out = append(appendComma(out), `{"v":[`...)
		for _, item := range row.At(column.index).Items {
			out = o.appendCell(out, column, item)
		}
		out = append(out, "]}"...)
	}
	return append(out, "]}"...)
}

func (o formatOptions) appendCell(out []byte, column *pageColumn, v data.Value) []byte {
	out = append(appendComma(out), `{"v":`...)
	switch {
	case !v.Valid:
		out = append(out, "null"...)
	case column.kind == data.Struct:
		out = o.appendRow(out, column.members, v.Items)
	case column.kind == data.Range:
		out = append(out, `"[`+o.formatScalar(column.element, v.Items[0])+", "+o.formatScalar(column.element, v.Items[1])+`)"`...)
	default:
		out, _ = jsontext.AppendQuote(out, o.formatScalar(column.kind, v))
	}
	return append(out, '}')
}

func (o formatOptions) formatScalar(kind data.Kind, v data.Value) string {
	switch {
	case !v.Valid:
		return "UNBOUNDED"
	case kind == data.Float64:
		f, _ := strconv.ParseFloat(v.Text, 64)
		return formatJavaDouble(f)
	case kind != data.Timestamp || o.TimestampFormat == "ISO8601_STRING":
		return v.Text
	}
	at, _ := v.Time(kind)
	if o.Int64Timestamp || o.TimestampFormat == "INT64" {
		return strconv.FormatInt(at.UnixMicro(), 10)
	}
	return formatJavaDouble(float64(at.UnixMicro()) / 1e6)
}

// formatJavaDouble formats f as BigQuery's responses do: 1.0, 0.25, 1.7067024E9.
func formatJavaDouble(f float64) string {
	mantissa, exponent, finite := strings.Cut(strconv.FormatFloat(f, 'E', -1, 64), "E")
	if !finite {
		return data.FloatValue(f).Text
	}
	power, _ := strconv.Atoi(exponent)
	suffix := "E" + strconv.Itoa(power)
	if -3 <= power && power < 7 {
		mantissa, suffix = strconv.FormatFloat(f, 'f', -1, 64), ""
	}
	if !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	return mantissa + suffix
}
