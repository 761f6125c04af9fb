// Command assumptions reads the output of `go test -json`, prints the tests' own output, and
// ends with one line for each assumption in the guide that its argument names.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type assumption struct {
	text  string
	tests []string
}

type testEvent struct {
	Action, Test, Output string
}

var testNamePattern = regexp.MustCompile(`Test[A-Z]\w*`)

func main() {
	guide, err := os.ReadFile(os.Args[len(os.Args)-1])
	if err == nil {
		err = writeReport(os.Stdout, os.Stdin, parseGuide(string(guide)))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "assumptions:", err)
		os.Exit(1)
	}
}

// parseGuide reads the rows of the tables whose first column is Assumption. The last column names the tests.
func parseGuide(guide string) (assumptions []assumption) {
	inTable := false
	for line := range strings.Lines(guide) {
		cells := strings.Split(strings.Trim(line, "| \n"), " | ")
		switch {
		case !strings.HasPrefix(line, "|"):
			inTable = false
		case cells[0] == "Assumption":
			inTable = true
		case inTable && len(cells) > 1:
			assumptions = append(assumptions, assumption{cells[0], testNamePattern.FindAllString(cells[len(cells)-1], -1)})
		}
	}
	return assumptions
}

// writeReport returns an error if any test or package failed.
func writeReport(out io.Writer, events io.Reader, assumptions []assumption) (err error) {
	lastActions := map[string]string{}
	for decoder := jsontext.NewDecoder(events); ; {
		var event testEvent
		if decodeErr := json.UnmarshalDecode(decoder, &event); errors.Is(decodeErr, io.EOF) {
			break
		} else if decodeErr != nil {
			return decodeErr
		}
		_, _ = io.WriteString(out, event.Output)
		if event.Output == "" {
			lastActions[event.Test] = event.Action
		}
		if event.Action == "fail" {
			err = errors.New("some tests failed")
		}
	}
	_, _ = fmt.Fprintln(out, "\nAssumptions about BigQuery:")
	for _, a := range assumptions {
		_, _ = fmt.Fprintf(out, "%-7s  %s (%s)\n", a.getStatus(lastActions), a.text, strings.Join(a.tests, ", "))
	}
	return err
}

func (a assumption) getStatus(lastActions map[string]string) string {
	if len(a.tests) == 0 {
		return "not run"
	}
	status := "held"
	for _, test := range a.tests {
		switch lastActions[test] {
		case "fail":
			return "FAILED"
		case "pass":
		default:
			status = "not run"
		}
	}
	return status
}
