package cli_test

import (
	"os/exec"
	"regexp"
	"testing"
)

func TestInfer_ErrorRemedyCanBePasted(t *testing.T) {
	const records = `{"it's <x> & y": {"n": 1}}` + "\n" + `{"it's <x> & y": 1}`
	status, _, stderr := inferText(t, records, "--on-conflict", "fail")
	remedy := regexp.MustCompile(`pass --overrides ('.*')`).FindStringSubmatch(stderr)
	if status != 1 || remedy == nil {
		t.Fatalf("status %d and %q, expected an error with a flag as its remedy", status, stderr)
	}
	argument, err := exec.CommandContext(t.Context(), "sh", "-c", "printf %s "+remedy[1]).Output()
	if err != nil {
		t.Fatal(err)
	}
	status, _, stderr = inferText(t, records, "--on-conflict", "fail", "--overrides", string(argument))
	if status != 0 {
		t.Errorf("with %s: status %d, %s", argument, status, stderr)
	}
}
