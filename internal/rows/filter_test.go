package rows

import (
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

func TestParseFilter(t *testing.T) {
	for text, expected := range map[string]filter{
		"":                                   {limit: noLimit},
		" -- nothing\n;":                     {limit: noLimit},
		"a = 1 -- why":                       {condition: "a = 1", limit: noLimit},
		"a = 1;; # done":                     {condition: "a = 1", limit: noLimit},
		"where a/* ) */OR\r\n\tb":            {condition: "a OR b", limit: noLimit},
		"limit 0":                            {limit: 0},
		"a LIMIT 5 OFFSET 7; -- page":        {condition: "a", limit: 5, offset: 7},
		"a > 1. LIMIT 5":                     {condition: "a > 1.", limit: 5},
		"a = 'x LIMIT 5; --'":                {condition: "a = 'x LIMIT 5; --'", limit: noLimit},
		"`limit` > plan.limit + t[0].order":  {condition: "`limit` > plan.limit + t[0].order", limit: noLimit},
		"ORDER BY a DESC, b":                 {orderBy: "a DESC, b", limit: noLimit},
		"a || 'x' > b order by f(a) LIMIT 1": {condition: "a || 'x' > b", orderBy: "f(a)", limit: 1},
		"a IN (SELECT a FROM t LIMIT 5)":     {condition: "a IN (SELECT a FROM t LIMIT 5)", limit: noLimit, isVolatile: true},
		"d = current_date":                   {condition: "d = current_date", limit: noLimit, isVolatile: true},
	} {
		if got, err := parseFilter(text); err != nil || got != expected {
			t.Errorf("%q: got %+v, %v; expected %+v", text, got, err, expected)
		}
	}
}

func TestParseFilter_Errors(t *testing.T) {
	for text, expected := range map[string]string{
		"true;\nDROP TABLE t":        "a second statement follows the semicolon on line 1",
		"LIMIT 1; SELECT 1":          "a second statement",
		"a = 1) OR (true":            `the ")" on line 1 has no matching opening bracket`,
		"f(a]":                       `the "]" on line 1 has no matching opening bracket`,
		"a\nAND (b -- )":             `the "(" on line 2 is never closed`,
		"name = 'O'Neil'":            "the string that starts on line 1 is never closed",
		"a /* b":                     "the comment that starts on line 1 is never closed",
		"WHERE":                      "must be followed by a condition",
		"LIMIT 10, 20":               "LIMIT must be the last clause",
		"LIMIT -1":                   "LIMIT must be the last clause",
		"LIMIT 1 LIMIT 2":            "LIMIT must be the last clause",
		"LIMIT 5 ORDER BY a":         "LIMIT must be the last clause",
		"limit > 5":                  "a column named `limit` needs backticks",
		"order = 5":                  "`order` in backticks",
		"a ORDER BY LIMIT 1":         "one ORDER BY with its columns",
		"SELECT * FROM t":            "SELECT is only valid inside parentheses",
		"ORDER BY a UNION ALL (b)":   "UNION is only valid inside parentheses",
		"ORDER BY a |> EXTEND 1 x":   "is only valid inside parentheses",
		"LIMIT 99999999999999999999": "requires an integer",
	} {
		if _, err := parseFilter(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v, expected %q", text, err, expected)
		}
	}
}

// An accepted clause must stay inside the parentheses around it.
func FuzzFilter(f *testing.F) {
	f.Add("a = ') --' AND (b /* ( */ OR r'\\'') -- c\nORDER BY d LIMIT 3;")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := parseFilter(text)
		if err != nil {
			return
		}
		for _, clause := range []string{parsed.condition, parsed.orderBy} {
			tokens, err := sqltext.Tokenize("(" + clause + ")")
			if err != nil {
				t.Fatalf("%q: %v", clause, err)
			}
			depth := 0
			for i, token := range tokens {
				depth += map[string]int{"(": 1, ")": -1}[token.Text]
				if token.Is(";") || (depth == 0) != (i == len(tokens)-1) {
					t.Fatalf("%q escapes its parentheses", clause)
				}
			}
		}
	})
}
