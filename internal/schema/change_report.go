package schema

import "strings"

// ChangeReport is a Change as plain text, for programs to read. A member that
// does not apply is nil.
type ChangeReport struct {
	Path     string     `json:"path"`
	Kind     ChangeKind `json:"kind"`
	Impact   Impact     `json:"impact"`
	From     *string    `json:"from"`
	To       *string    `json:"to"`
	Property *string    `json:"property"`
	// Requires lists the arguments of bqschema_table that carry out a breaking change.
	Requires []string `json:"requires"`
	Message  string   `json:"message"`
}

// Report returns the change as a ChangeReport.
func (c Change) Report() ChangeReport {
	report := ChangeReport{Path: c.Path, Kind: c.Kind, Impact: c.Impact, Requires: c.ListRequiredArguments(), Message: c.String()}
	if c.From != nil {
		report.From = new(c.From.Summary())
	}
	if c.To != nil {
		report.To = new(c.To.Summary())
	}
	if c.Property != "" {
		report.Property = &c.Property
	}
	return report
}

// ListRequiredArguments returns the arguments of bqschema_table that carry out the change. It is empty unless the change is Breaking.
func (c Change) ListRequiredArguments() []string {
	switch {
	case c.Impact != Breaking:
		return []string{}
	case c.Kind == Removed && !strings.Contains(c.Path, "."):
		return []string{"drop_columns"}
	case c.Kind == Removed:
		return []string{"allow_rewrite", "drop_columns"}
	case c.Kind == Added && c.To.Default == "", c.Kind == TypeChanged && c.From.ConversionTo(*c.To) == ConversionNone:
		return []string{"allow_rewrite", "rewrite_expressions"}
	}
	return []string{"allow_rewrite"}
}
