package cli_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestRead_CompactDateErrorNamesWorkingForms(t *testing.T) {
	s := newShopFixture(t)
	s.createTable("events", `"schema": {"fields": [{"name": "id", "type": "INTEGER"}, {"name": "day", "type": "DATE"},
	  {"name": "local", "type": "DATETIME"}, {"name": "gmt_create", "type": "TIMESTAMP"}]}`,
		`{"id": 1, "day": "2023-11-06", "local": "2023-11-06 12:00:00", "gmt_create": "2023-11-06 12:00:00"}`,
		`{"id": 2, "day": "2023-11-08", "local": "2023-11-08 12:00:00", "gmt_create": "2023-11-08 12:00:00"}`)
	readEvents := func(where, assignment string) (int, string, string) {
		return runRead(t.Context(), "", "shop.events", "--columns", "id", "--where", where, "--var", assignment, "--var", "unused=20200101")
	}
	hintPattern := regexp.MustCompile(`Pass --var '?(bizdate=[^',]+)'?, or keep the value and write (.*\)) in the filter`)
	for _, test := range []struct{ where, reference, value, expectedValue string }{
		{"gmt_create>$bizdate", "$bizdate", "20231107", "2023-11-07"},
		{"$bizdate < day", "$bizdate", "20231107", "2023-11-07"},
		{"day > '${bizdate}'", "'${bizdate}'", "20231107", "2023-11-07"},
		{"day IN ($bizdate)", "$bizdate", "20231108", "2023-11-08"},
		{"local BETWEEN $bizdate AND '2024-01-01'", "$bizdate", "20231107083000", "2023-11-07 08:30:00"},
		{"gmt_create > '$bizdate'", "'$bizdate'", "2023110708", "2023-11-07 08:00:00"},
		{"day > $bizdate", "$bizdate", "20231107083000", "2023-11-07"},
	} {
		status, _, stderr := readEvents(test.where, "bizdate="+test.value)
		hint := hintPattern.FindStringSubmatch(stderr)
		if status != 1 || hint == nil || hint[1] != "bizdate="+test.expectedValue || strings.Contains(stderr, "unused") {
			t.Errorf("%s: status %d, %s", test.where, status, stderr)
			continue
		}
		for where, assignment := range map[string]string{
			test.where: hint[1], strings.Replace(test.where, test.reference, hint[2], 1): "bizdate=" + test.value,
		} {
			if _, stdout, stderr := readEvents(where, assignment); stdout != `{"id":2}`+"\n" {
				t.Errorf("%s with %s: got %q, %s", where, assignment, stdout, stderr)
			}
		}
	}
	for where, value := range map[string]string{"missing > $bizdate": "20231107", "day > $bizdate": "99999999", "'a' > $bizdate": "20231107"} {
		if status, _, stderr := readEvents(where, "bizdate="+value); status != 1 || strings.Contains(stderr, "--var") {
			t.Errorf("%s with %s: status %d, %s", where, value, status, stderr)
		}
	}
}
