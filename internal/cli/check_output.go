package cli

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// maxMarkdownRows keeps a report within the size limit of a pull request comment.
const maxMarkdownRows = 100

var checkFormatters = map[string]func(checkResult) string{
	"text": formatCheckText, "json": formatCheckJSON, "markdown": formatCheckMarkdown,
}

type checkResult struct {
	load.Report
	// target is the table or the schema file.
	target    string
	fileCount int
}

// checkEntry is a problem or an allowed change. Its JSON form is part of the output.
type checkEntry struct {
	Kind    string `json:"kind"`
	Path    string `json:"path"`
	File    string `json:"file"`
	Line    int64  `json:"line"`
	Message string `json:"message"`

	finding diag.Finding
}

func newCheckEntry(kind string, finding diag.Finding) checkEntry {
	finding.Cause = strings.ToUpper(finding.Cause[:1]) + finding.Cause[1:]
	return checkEntry{kind, finding.Path, finding.File, finding.Line, finding.FormatMessage(formatAsFlag), finding}
}

func (r checkResult) listEntries() (problems, changes []checkEntry) {
	for _, problem := range r.Problems {
		problems = append(problems, newCheckEntry(string(problem.Kind), problem.Finding))
	}
	for _, change := range r.Changes {
		kind, cause := "add_column", "it is added as "+change.To.Summary()
		if change.From != nil {
			kind, cause = "alter_column", fmt.Sprintf("it changes from %s to %s", change.From.Summary(), change.To.Summary())
		}
		if change.From != nil && change.From.ConversionTo(*change.To) == schema.ConversionGuarded {
			cause += ", if that rounds no stored value"
		}
		changes = append(changes, newCheckEntry(kind, diag.Finding{Path: change.Path, Position: change.Position, Cause: cause}))
	}
	return problems, changes
}

func (r checkResult) formatSummary(target string) string {
	formatCount := func(count int, noun string) string {
		if count != 1 {
			noun += "s"
		}
		return fmt.Sprint(count, " ", noun)
	}
	files := formatCount(r.fileCount, "file")
	switch {
	case len(r.Problems) > 0:
		return fmt.Sprintf("Cannot load %s into %s: %s.", files, target, formatCount(len(r.Problems), "problem"))
	case len(r.Changes) > 0:
		return fmt.Sprintf("Can load %s into %s after %s.", files, target, formatCount(len(r.Changes), "allowed change"))
	}
	return fmt.Sprintf("Can load %s into %s.", files, target)
}

func formatCheckText(r checkResult) string {
	var text strings.Builder
	writeEntries := func(level string, entries []checkEntry) {
		for _, entry := range entries {
			line := strings.ReplaceAll(entry.finding.FormatLine(formatAsFlag), "\n", `\n`)
			fmt.Fprintf(&text, "%s [%s] %s\n", level, entry.Kind, line)
		}
	}
	problems, changes := r.listEntries()
	writeEntries("error", problems)
	writeEntries("allowed", changes)
	return escapeControlCharacters(text.String() + r.formatSummary(r.target) + "\n")
}

func formatCheckJSON(r checkResult) string {
	problems, changes := r.listEntries()
	// These types always marshal.
	text, _ := json.Marshal(struct {
		Loads    bool         `json:"loads"`
		Problems []checkEntry `json:"problems"`
		Changes  []checkEntry `json:"changes"`
	}{len(problems) == 0, problems, changes}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return string(text) + "\n"
}

func formatCheckMarkdown(r checkResult) string {
	var text strings.Builder
	fmt.Fprintf(&text, "**%s**\n", r.formatSummary(formatCodeSpan(r.target)))
	writeTable := func(heading string, entries []checkEntry) {
		if len(entries) > 0 {
			fmt.Fprintf(&text, "\n| Column | Position | %s |\n|---|---|---|\n", heading)
		}
		for _, entry := range entries[:min(len(entries), maxMarkdownRows)] {
			row := []string{formatCodeSpan(entry.Path), formatCodeSpan(entry.finding.Position.String()), formatMarkdownMessage(entry.finding)}
			for _, cell := range row {
				text.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
			}
			text.WriteString("|\n")
		}
		if len(entries) > maxMarkdownRows {
			fmt.Fprintf(&text, "| | | and %d more |\n", len(entries)-maxMarkdownRows)
		}
	}
	problems, changes := r.listEntries()
	writeTable("Problem", problems)
	writeTable("Allowed change", changes)
	return escapeControlCharacters(text.String())
}

func formatMarkdownMessage(finding diag.Finding) string {
	sentences := []string{escapeMarkdown(finding.Cause)}
	for _, remedy := range finding.Remedies {
		sentence := escapeMarkdown(remedy.Purpose)
		if remedy.Setting != (diag.Setting{}) {
			sentence += ", pass " + formatCodeSpan(strings.TrimPrefix(formatAsFlag(remedy.Setting), "pass "))
		}
		sentences = append(sentences, sentence)
	}
	return strings.Join(sentences, ". ") + "."
}

var (
	lineBreaks = regexp.MustCompile(`[\r\n]+`)
	// markdownSyntax matches a word that could format text, embed HTML, link or mention someone.
	markdownSyntax = regexp.MustCompile("\\S*(?:[\\\\`*_~\\[\\]<>&@#$]|://|www\\.)\\S*")
)

func escapeMarkdown(text string) string {
	return markdownSyntax.ReplaceAllStringFunc(lineBreaks.ReplaceAllString(text, " "), formatCodeSpan)
}

// formatCodeSpan returns text between more backticks than it contains in a row.
func formatCodeSpan(text string) string {
	if text == "" {
		return ""
	}
	text = lineBreaks.ReplaceAllString(text, " ")
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
