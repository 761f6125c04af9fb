package cli

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
)

// formatAsFlag is the diag.Syntax of the command line. Its result can be pasted into a POSIX shell.
func formatAsFlag(setting diag.Setting) string {
	if setting.Option == "" {
		return "pass --overrides " + quoteForShell(hcltext.FormatOverride(setting.OverridePath, setting.Value))
	}
	instruction := "pass --" + strings.NewReplacer(".", "-", "_", "-").Replace(setting.Option)
	switch text, err := strconv.Unquote(setting.Value); {
	case err == nil:
		return instruction + " " + quoteForShell(text)
	case setting.Value == "", setting.Value == "true":
		return instruction
	case setting.Value == "false":
		return instruction + "=false"
	}
	return instruction + " " + quoteForShell(setting.Value)
}

var shellWord = regexp.MustCompile(`^[\w./-]+$`)

func quoteForShell(text string) string {
	if shellWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// findingReport is a finding in the JSON output.
type findingReport struct {
	Code        diag.Code `json:"code"`
	Path        string    `json:"path"`
	Message     string    `json:"message"`
	File        string    `json:"file"`
	Line        int64     `json:"line"`
	NeedsAction bool      `json:"needs_action"`
}

func newFindingReports(findings []diag.Finding) []findingReport {
	reports := make([]findingReport, len(findings))
	for i, f := range findings {
		reports[i] = findingReport{f.Code, f.Path, f.FormatMessage(formatAsFlag), f.File, f.Line, f.NeedsAction}
	}
	return reports
}

// printFindings writes the findings to standard error.
func printFindings(cmd *cobra.Command, findings []diag.Finding) {
	var text strings.Builder
	for _, finding := range findings {
		text.WriteString(formatFinding(finding) + "\n")
	}
	cmd.PrintErr(text.String())
}

// printWarnings omits the notes, most of which only report that the files require conversion.
func printWarnings(cmd *cobra.Command, findings []diag.Finding) {
	for _, finding := range findings {
		if finding.NeedsAction {
			cmd.PrintErrln(formatFinding(finding))
		}
	}
}

func formatFinding(finding diag.Finding) string {
	level := "note"
	if finding.NeedsAction {
		level = "warning"
	}
	line := strings.ReplaceAll(finding.FormatLine(formatAsFlag), "\n", `\n`)
	return fmt.Sprintf("%s [%s] %s", level, finding.Code, escapeControlCharacters(line))
}
