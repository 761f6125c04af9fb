package cli_test

import (
	"strings"
	"testing"
)

func TestConvert_CSVErrorsNameFlags(t *testing.T) {
	flagsByInput := map[string]string{
		"id,name\n1,a\n2,b,x\n3,c\n":  "--csv-delimiter",
		"id,name\n1,a\n#x,y,z\n3,c\n": "--csv-comment-prefix '#'",
		"id,name\n1,\"a\n":            "--csv-quote ''",
		"Alice\nBob,3,x\nCarl,4,y\n":  "--csv-header-row 0",
	}
	for input, flag := range flagsByInput {
		status, _, stderr := runConvert(t.Context(), strings.NewReader(input), "--format", "csv", "-")
		if status != 1 || !strings.Contains(stderr, flag) || strings.Contains(stderr, "set csv.") {
			t.Errorf("%q: got status %d and %q, expected status 1 and %q", input, status, stderr, flag)
		}
	}
}
