package diag

import (
	"fmt"
	"strings"
)

// Error is a finding that ends a run.
type Error struct{ Finding Finding }

// Err returns f as an *Error.
func (f Finding) Err() error { return &Error{f} }

// Error renders the remedies in HCL syntax. FormatError renders them in any other.
func (e *Error) Error() string { return e.format(HCL) }

func (e *Error) format(syntax Syntax) string {
	message := strings.TrimSuffix(e.Finding.FormatMessage(syntax), ".")
	if e.Finding.Path != "" {
		message = fmt.Sprintf("column %q: %s", e.Finding.Path, message)
	}
	if e.Finding.File != "" {
		message = e.Finding.Position.String() + ": " + message
	}
	return message
}

// FormatError returns the message of err, with every *Error that it wraps or joins rendered in syntax.
func FormatError(err error, syntax Syntax) string {
	var causes []error
	switch err := err.(type) { //nolint:errorlint // This function walks the error tree itself.
	case *Error:
		return err.format(syntax)
	case interface{ Unwrap() error }:
		causes = []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		causes = err.Unwrap()
	}
	message := err.Error()
	for _, cause := range causes {
		if cause != nil {
			message = strings.Replace(message, cause.Error(), FormatError(cause, syntax), 1)
		}
	}
	return message
}
