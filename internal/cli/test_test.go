package cli_test

import (
	"encoding/xml"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/cli"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

func runTestCommand(t *testing.T, args ...string) (status int, output string) {
	var out strings.Builder
	status = cli.Run(t.Context(), "test", append([]string{"test"}, args...), cli.Streams{Out: &out, Err: &out})
	return status, out.String()
}

func TestTest_ExamplesAndLibraryPass(t *testing.T) {
	server := newShopFixture(t)
	for _, args := range [][]string{
		{"../routine/library", "--dataset-id", "shop"},
		{"../../examples/routines/sql", "--dataset-id", "shop"},
		// Tests of functions need no dataset.
		{"../../examples/routines-dataform/definitions", "--dataset-map", "text=absent"},
	} {
		if status, output := runTestCommand(t, args...); status != 0 || !strings.HasSuffix(output, " passed, 0 failed\n") {
			t.Errorf("%v: status %d, output %q", args, status, output)
		}
	}
	if listing, err := server.Do(http.MethodGet, "projects/acme/datasets/shop/routines", ""); strings.Contains(string(listing), "routineId") {
		t.Errorf("routines were left in the dataset: %s, error %v", listing, err)
	}
}

func TestTest_ReportsFailures(t *testing.T) {
	server := newShopFixture(t)
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"f.sql":     "CREATE FUNCTION shop.f() AS (1);\nASSERT shop.f() = 1;\nASSERT shop.f() = 2 AS '<two>\\x1b';",
		"latin1":    "CREATE FUNCTION shop.h() AS ('\xe9')",
		"notes.txt": "not SQL",
		"bare":      "CREATE FUNCTION g() AS (1)",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	junitPath := filepath.Join(t.TempDir(), "report.xml")
	status, output := runTestCommand(t, ".", "./f.sql", "--junit", junitPath)
	if status != 2 || !strings.HasPrefix(output, "FAIL f.sql, line 3: test failed: <two>") || strings.Contains(output, "\x1b") ||
		!strings.HasSuffix(output, "\n1 passed, 1 failed\n") {
		t.Errorf("status %d, output %q", status, output)
	}
	var report struct {
		Failures int `xml:"failures,attr"`
		Cases    []struct {
			Failure string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	encoded, _ := os.ReadFile(junitPath)
	err := xml.Unmarshal(encoded, &report)
	if err != nil || report.Failures != 1 || len(report.Cases) != 2 ||
		!strings.Contains(report.Cases[1].Failure, "line 3: test failed: <two>") {
		t.Errorf("report %s, error %v", encoded, err)
	}

	server.Inject(sandbox.Fault{Method: "jobs.insert", Contains: "two", Status: http.StatusForbidden, Reason: "accessDenied"})
	for expected, args := range map[string][]string{
		"1 passed, 0 failed, 1 not run": {"f.sql"},
		"pass --dataset-id":             {"bare"},
		"no tests in bare":              {"bare", "--dataset-id", "shop"},
		"latin1 is not valid UTF-8":     {"latin1"},
		"missing":                       {"missing"},
	} {
		if status, output := runTestCommand(t, args...); status != 1 || !strings.Contains(output, expected) {
			t.Errorf("%v: status %d, output %q, expected %q", args, status, output, expected)
		}
	}
}
