package cli_test

import (
	"strings"
	"testing"
)

func TestCSVFlags(t *testing.T) {
	const text = "a:b:c\nday:price:note\n01/02/2024:1.234:\"s3cret\n03/04/2024:none:y\nall:x:z\n"
	const expected = `[{"name":"day","type":"DATE","mode":"NULLABLE"},` +
		`{"name":"price","type":"INTEGER","mode":"NULLABLE"},{"name":"note","type":"STRING","mode":"NULLABLE"}]`
	const flags = "--csv-delimiter=: --csv-quote= --csv-escape=\" --csv-header-row=2 --csv-footer-rows=1 " +
		"--csv-null-markers=none,nil --csv-decimal-separator=, --csv-date-order=dmy"
	for _, flags := range []string{flags, strings.ReplaceAll(flags, "csv-", "")} {
		if actual := inferSchema(t, text, strings.Fields(flags)...); actual != expected {
			t.Errorf("%s: got %s", flags, actual)
		}
	}
	if actual := inferSchema(t, "n\n1\n2\nNA\n", "--csv-null-markers="); !strings.Contains(actual, "STRING") {
		t.Errorf("with no null markers: got %s", actual)
	}
	if status, _, stderr := inferText(t, text, "--csv-header-row=first"); status == 0 || !strings.Contains(stderr, "csv-header-row") {
		t.Errorf("got status %d and %s", status, stderr)
	}
}
