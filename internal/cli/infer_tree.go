package cli

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/bqschema/terraform-provider-bqschema/internal/app"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
)

// treeRow is one column in the tree. Its findings are written after indent.
type treeRow struct {
	label, indent string
	column        *format.Column
}

func appendTreeRows(rows []treeRow, columns []*format.Column, indent string, nested bool) []treeRow {
	for i, column := range columns {
		branch, below := "├─ ", "│  "
		switch {
		case !nested:
			branch, below = "", ""
		case i == len(columns)-1:
			branch, below = "└─ ", "   "
		}
		row := treeRow{indent + branch + column.Name, indent + below + "   ", column}
		if len(column.Columns) > 0 {
			row.indent = indent + below + "│  "
		}
		rows = appendTreeRows(append(rows, row), column.Columns, indent+below, true)
	}
	return rows
}

// formatTree shows each column's type, how often it is not null, and its findings.
func formatTree(result *app.Inference) string {
	const maxLabelWidth = 60
	rows := appendTreeRows(nil, result.Columns, "", false)
	labelWidth, typeWidth := len("COLUMN"), len("TYPE")
	for _, row := range rows {
		labelWidth = max(labelWidth, min(utf8.RuneCountInString(row.label), maxLabelWidth))
		typeWidth = max(typeWidth, len(row.column.Summary()))
	}
	var out strings.Builder
	writeLine := func(label, summary, percentage string) {
		fmt.Fprintf(&out, "%-*s  %-*s  %6s\n", labelWidth, label, typeWidth, summary, percentage)
	}
	writeLine("COLUMN", "TYPE", "FILLED")
	shown := map[string]bool{}
	for _, row := range rows {
		percentage := formatPercentage(row.column.NonNullCount, row.column.ParentCount)
		if result.Scans != nil {
			percentage = "?" // the downloaded records are not representative
		}
		writeLine(row.label, row.column.Summary(), percentage)
		for _, finding := range row.column.Findings {
			shown[finding.String()] = true
			finding.Path = ""
			out.WriteString(row.indent + formatFinding(finding) + "\n")
		}
	}
	loading := "They load without conversion."
	if !result.LoadsAsIs {
		loading = "They require conversion."
	}
	samples := formatCount(int64(len(result.Files)), "file")
	if records := result.ExactRecordCount(); records != nil {
		samples = formatCount(*records, "record") + " in " + samples
	}
	fmt.Fprintf(&out, "\n%s from %s. %s\n", formatCount(int64(len(rows)), "column"), samples, loading)
	for _, finding := range result.Findings {
		if !shown[finding.String()] {
			out.WriteString(formatFinding(finding) + "\n")
		}
	}
	return out.String()
}

// formatPercentage never rounds to 0% or 100%.
func formatPercentage(part, total int64) string {
	switch {
	case total == 0:
		return "-"
	case part > 0 && 100*part < total:
		return "<1%"
	}
	return fmt.Sprintf("%d%%", min(100*part/total, 100))
}

func formatCount(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
