package cli

import (
	"encoding/xml"
	"fmt"
	"os"

	"github.com/bqschema/terraform-provider-bqschema/internal/routine"
)

type testCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

func (c *testCounts) addResult(result routine.TestResult) {
	c.Tests++
	if result.Failure != nil {
		c.Failures++
	} else if result.Err != nil {
		c.Errors++
	}
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	testCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	testCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	File      string        `xml:"file,attr"`
	Line      int           `xml:"line,attr"`
	Seconds   string        `xml:"time,attr"`
	Failure   *junitMessage `xml:"failure"`
	Error     *junitMessage `xml:"error"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnitReport writes one suite per file. results are in source order.
func writeJUnitReport(path string, results []routine.TestResult) error {
	var report junitReport
	var suite *junitSuite
	for _, result := range results {
		if suite == nil || suite.Name != result.Label {
			suite = &junitSuite{Name: result.Label}
			report.Suites = append(report.Suites, suite)
		}
		testCase := junitCase{
			Name: fmt.Sprint("line ", result.Line), ClassName: result.Label, File: result.Label, Line: result.Line,
			Seconds: fmt.Sprintf("%.3f", result.Duration.Seconds()),
		}
		if result.Failure != nil {
			testCase.Failure = &junitMessage{result.Failure.Err.Error(), result.Failure.Error()}
		} else if result.Err != nil {
			testCase.Error = &junitMessage{result.Err.Err.Error(), result.Err.Error()}
		}
		suite.Cases = append(suite.Cases, testCase)
		suite.addResult(result)
		report.addResult(result)
	}
	encoded, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, fmt.Appendf(nil, "%s%s\n", xml.Header, encoded), 0o666)
}
