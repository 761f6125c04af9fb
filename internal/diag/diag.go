// Package diag represents findings and errors as data, so that each front
// can render a remedy in its own syntax. No finding quotes a sample value.
package diag

import (
	"fmt"
	"slices"
	"strings"
)

// Position is a line of a file. Line is 0 in a format without lines, and File is empty if no single position shows the cause.
type Position struct {
	File string
	Line int64
}

// String returns file:line.
func (p Position) String() string {
	if p.Line > 0 {
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return p.File
}

// Finding is a decision of inference that a user may want to review.
type Finding struct {
	Code Code
	// Path is the column's path, or empty for a finding about a file.
	Path string
	Position
	// Cause states what was found and its consequence, without a final period.
	Cause    string
	Remedies []Remedy
	// NeedsAction makes the finding a warning instead of a note.
	NeedsAction bool
	// RequiresConversion is set if a load job cannot read the files unchanged.
	RequiresConversion bool
	// BlocksLoading is set if the records are ambiguous, so that conversion and loads must fail.
	BlocksLoading bool
}

// New returns a finding whose cause is formatted as by fmt.Sprintf.
func New(code Code, position Position, format string, args ...any) Finding {
	return Finding{Code: code, Position: position, Cause: strings.TrimSuffix(fmt.Sprintf(format, args...), ".")}
}

// WithRemedy returns f with a setting that achieves purpose, such as "To keep the text".
func (f Finding) WithRemedy(purpose string, setting Setting) Finding {
	f.Remedies = append(slices.Clip(f.Remedies), Remedy{purpose, setting})
	return f
}

// WithAdvice returns f with a remedy that no setting provides, such as "Correct the sample".
func (f Finding) WithAdvice(advice string) Finding { return f.WithRemedy(advice, Setting{}) }

// WithReasons returns f extended by the causes and remedies of other findings.
func (f Finding) WithReasons(reasons ...Finding) Finding {
	for _, reason := range reasons {
		f.Cause += ". " + reason.Cause
		f.Remedies = slices.Concat(f.Remedies, reason.Remedies)
	}
	return f
}

// WithConversion returns f with RequiresConversion set.
func (f Finding) WithConversion() Finding {
	f.RequiresConversion = true
	return f
}

// FormatMessage returns the cause and the remedies as sentences.
func (f Finding) FormatMessage(syntax Syntax) string {
	sentences := []string{f.Cause}
	for _, remedy := range f.Remedies {
		sentences = append(sentences, remedy.format(syntax))
	}
	return strings.Join(sentences, ". ") + "."
}

// Message is FormatMessage in HCL syntax.
func (f Finding) Message() string { return f.FormatMessage(HCL) }

// FormatLine returns the path, the message and the position on one line.
func (f Finding) FormatLine(syntax Syntax) string {
	line := f.FormatMessage(syntax)
	if f.Path != "" {
		line = f.Path + ": " + line
	}
	if f.File != "" {
		line += " (" + f.Position.String() + ")"
	}
	return line
}

// String is FormatLine in HCL syntax.
func (f Finding) String() string { return f.FormatLine(HCL) }
