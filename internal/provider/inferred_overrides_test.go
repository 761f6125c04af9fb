package provider

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// newColumnPolicyWorkspace copies the example, so that a test can add files to it. It needs a process because of for_each.
func newColumnPolicyWorkspace(t *testing.T) workspace {
	t.Helper()
	w := newWorkspace(t, buildProvider(t))
	w.b.must(os.CopyFS(filepath.Join(w.dir, "exports"), os.DirFS("../../examples/column-policy/exports")))
	w.writeFile("main.tf", regexp.MustCompile(`".*/exports/`).ReplaceAllString(w.b.exampleConfig("column-policy"), `"exports/`))
	return w
}

// checkTaggedAtCreation expects the first request that mentions the column to be method, and to give it its policy tag.
func checkTaggedAtCreation(w workspace, column, method string) {
	w.b.t.Helper()
	definition := regexp.MustCompile(`"name":"` + column + `",[^{}]*"policyTags":\{"names":\["[^"]*policyTags/2"\]`)
	for _, request := range w.b.server.Requests() {
		if strings.Contains(request.Body, column) {
			if request.Method != method || !definition.MatchString(request.Body) {
				w.b.t.Errorf("%s first occurs in %s, expected %s with its policy tag:\n%s", column, request.Method, method, request.Body)
			}
			return
		}
	}
	w.b.t.Errorf("no request creates %s", column)
}

func TestColumnPolicyExample(t *testing.T) {
	t.Parallel()
	w := newColumnPolicyWorkspace(t)
	w.runTerraform("apply", "-auto-approve")
	checkTaggedAtCreation(w, "workEmail", "tables.insert")
	expectEqual(t, "id INTEGER, contact RECORD<workEmail STRING>", describeFields(w.b.getTable("customers").Schema.Fields))
	expectEqual(t, "sku STRING, price FLOAT", describeFields(w.b.getTable("products").Schema.Fields))
	expectEqual(t, "Invoice No INTEGER, Total FLOAT", describeFields(w.b.getTable("invoices").Schema.Fields))

	w.writeFile("exports/invoices/2025-03.csv", "Invoice Number,Total,Billing Email\n1003,1.75,ada@example.com\n")
	w.runTerraform("apply", "-auto-approve")
	checkTaggedAtCreation(w, "Billing Email", "tables.patch")
	expectEqual(t, []string{"1001", "1002", "1003"}, w.b.runQuery("SELECT `Invoice No` FROM $DATASET.invoices ORDER BY 1"))
	w.runTerraform("plan", "-detailed-exitcode")

	w.writeFile("exports/invoices/2025-04.csv", "Invoice No,Invoice Number\n1004,1005\n")
	output, err := w.newCommand("plan").CombinedOutput()
	if err == nil || !matchError("2025-04.csv:1", `has both "Invoice No" and "Invoice Number"`).Match(output) {
		t.Errorf("expected an error for a header with a key and its alias, got %v:\n%s", err, output)
	}
}

func TestInferred_SuggestsAlias(t *testing.T) {
	t.Parallel()
	w := newColumnPolicyWorkspace(t)
	w.writeFile("main.tf", w.b.formatConfig(`data "bqschema_inferred" "invoices" { files = ["exports/invoices"] }`))
	output := w.runTerraform("plan").output
	if !matchError("Warning", "Invoice Number:", `"Invoice No" = { aliases = ["Invoice Number"] }`).MatchString(output) {
		t.Errorf("expected a warning that suggests the alias:\n%s", output)
	}
}
