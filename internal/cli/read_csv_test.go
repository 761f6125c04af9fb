package cli_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestRead_CSVEscapesFormulas(t *testing.T) {
	s := newShopFixture(t)
	formulas := []string{"=1+1", "=", "+SUM(A1)", "@SUM (A1)", "-1+LOG10(5)", "-2+cmd|x", "+Sheet1!A1"}
	plainTexts := []string{"+44 (0)20 7946", "-5", "@name", "a=1", "f(x)!", "'=1", "-(5)"}
	var records []string
	escaped, exact := "'=text,n\n", "=text,n\n"
	for i, text := range append(formulas, plainTexts...) {
		records = append(records, fmt.Sprintf(`{"=text": %q, "n": %d}`, text, -i))
		if i < len(formulas) {
			escaped += "'"
		}
		line := fmt.Sprintf("%s,%d\n", text, -i)
		escaped, exact = escaped+line, exact+line
	}
	records = append(records, `{"=text": "\t=F(\"a\",1)", "n": -99}`)
	escaped, exact = escaped+"\"'\t=F(\"\"a\"\",1)\",-99\n", exact+"\"\t=F(\"\"a\"\",1)\",-99\n"
	s.createTable("cells", `"schema": {"fields": [{"name": "=text", "type": "STRING"}, {"name": "n", "type": "INTEGER"}]}`, records...)

	args := []string{"shop.cells", "--where", "ORDER BY n DESC", "--output", "csv"}
	status, stdout, stderr := runRead(t.Context(), "", args...)
	if status != 0 || stdout != escaped || !strings.Contains(stderr, "9 cell(s)") || !strings.Contains(stderr, "--csv-exact") {
		t.Errorf("status %d, stderr %q\n     got %q\nexpected %q", status, stderr, stdout, escaped)
	}
	status, stdout, stderr = runRead(t.Context(), "", append(args, "--csv-exact")...)
	if status != 0 || stdout != exact || stderr != "" {
		t.Errorf("--csv-exact: status %d, stderr %q\n     got %q\nexpected %q", status, stderr, stdout, exact)
	}
}

func TestRead_CSVQuotesNullMarkerString(t *testing.T) {
	s := newShopFixture(t)
	s.createTable("cells", `"schema": {"fields": [{"name": "id", "type": "INTEGER"}, {"name": "text", "type": "STRING"}]}`,
		`{"id": 1, "text": "\\N"}`, `{"id": 2}`, `{"id": 3, "text": ""}`)
	_, stdout, stderr := runRead(t.Context(), "", "shop.cells", "--where", "ORDER BY id", "--output", "csv")
	if expected := "id,text\n1,\"\\N\"\n2,\n3,\"\"\n"; stdout != expected || stderr != "" {
		t.Fatalf("got %q, %s; expected %q", stdout, stderr, expected)
	}
	_, stdout, _ = runRead(t.Context(), "", "shop.cells", "--columns", "text", "--where", "id < 3 ORDER BY id", "--output", "csv")
	if expected := "text\n\"\\N\"\n\\N\n"; stdout != expected {
		t.Errorf("one column: got %q, expected %q", stdout, expected)
	}
}
