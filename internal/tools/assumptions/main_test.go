package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestWriteReport(t *testing.T) {
	const guide = "| Assumption | What depends on it | Checked by |\n|---|---|---|\n" +
		"| First | x | `TestA` |\n| Second | x | `TestA`, `TestB` |\n| Third | x | `TestC` |\n\n| Other | table |\n"
	const events = `{"Action":"output","Test":"TestA","Output":"log line\n"} {"Action":"pass","Test":"TestA"}
		{"Action":"fail","Test":"TestB"} {"Action":"skip","Test":"TestC"}`
	var out strings.Builder
	if err := writeReport(&out, strings.NewReader(events), parseGuide(guide)); err == nil {
		t.Error("a failed test gave no error")
	}
	expected := "log line\n\nAssumptions about BigQuery:\nheld     First (TestA)\nFAILED   Second (TestA, TestB)\nnot run  Third (TestC)\n"
	if diff := cmp.Diff(expected, out.String()); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestGuide_EveryAssumptionHasAnAcceptanceTest(t *testing.T) {
	readFile := func(path string) string {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	var source strings.Builder
	paths, _ := filepath.Glob("../../provider/*_test.go")
	for _, path := range paths {
		source.WriteString(readFile(path))
	}
	assumptions := parseGuide(readFile("../../doctemplates/guides/bigquery-assumptions.md.tmpl"))
	if len(assumptions) == 0 {
		t.Fatal("the guide has no assumptions")
	}
	for _, a := range assumptions {
		if len(a.tests) == 0 {
			t.Errorf("no test checks %q", a.text)
		}
		for _, test := range a.tests {
			if !strings.Contains(source.String(), "\nfunc "+test+"(") {
				t.Errorf("%s, which checks %q, does not exist", test, a.text)
			}
		}
	}
}
