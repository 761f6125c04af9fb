package sqltext_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

func TestTokenize(t *testing.T) {
	for sql, expected := range map[string][]string{
		"\uFEFFSELECT a.b,1e3;":       {"SELECT", "a", ".", "b", ",", "1e3", ";"},
		"a -- ';\nb # \"\rc /* `\n*/": {"a", "b", "c"},
		"a/*/ ; */-b":                 {"a", "-", "b"},
		`'it\'s' "--" ''`:             {`'it\'s'`, `"--"`, `''`},
		`r'\'' Rb"x" bar'y'`:          {`r'\''`, `Rb"x"`, "bar", "'y'"},
		"'''a'\n;''' \"\"\"\"\"\"":    {"'''a'\n;'''", `""""""`},
		"`a-b.c\\``.é":                {"`a-b.c\\``", ".", "é"},
	} {
		tokens, err := sqltext.Tokenize(sql)
		var actual []string
		for _, token := range tokens {
			actual = append(actual, token.Text)
		}
		if err != nil || !slices.Equal(actual, expected) {
			t.Errorf("Tokenize(%q) = %q, %v; expected %q", sql, actual, err, expected)
		}
	}
}

func TestTokenize_UnclosedError(t *testing.T) {
	for sql, expected := range map[string]string{
		"a\n'b\nc'":  "the string that starts on line 2 is never closed",
		`r'\'`:       "the string that starts on line 1 is never closed",
		"'''a''":     "the string that starts on line 1 is never closed",
		"\r\n\r\n`a": "the name in backticks that starts on line 3 is never closed",
		"/*/":        "the comment that starts on line 1 is never closed",
	} {
		if _, err := sqltext.Tokenize(sql); err == nil || err.Error() != expected {
			t.Errorf("Tokenize(%q): error %v, expected %q", sql, err, expected)
		}
	}
}

func FuzzTokens(f *testing.F) {
	f.Add("SELECT r'''a\n''', `b`.c -- d\n/* e */ # f")
	f.Fuzz(func(t *testing.T, sql string) {
		tokens, _ := sqltext.Tokenize(sql)
		end := 0
		for _, token := range tokens {
			if token.Offset < end || token.Text == "" || sql[token.Offset:token.End()] != token.Text {
				t.Fatalf("%+v is not a substring of the input after offset %d", token, end)
			}
			if expected := 1 + strings.Count(sql[:token.Offset], "\n"); token.Line != expected {
				t.Fatalf("%+v is on line %d", token, expected)
			}
			end = token.End()
		}
	})
}

func FuzzQuotedTextIsOneToken(f *testing.F) {
	f.Add("a`\"\\\n\r e\u0301 \U0001F600")
	f.Add("")
	f.Fuzz(func(t *testing.T, text string) {
		for _, quoted := range []string{sqltext.QuoteName(text), sqltext.QuoteString(text)} {
			tokens, err := sqltext.Tokenize(quoted)
			if err != nil || len(tokens) != 1 {
				t.Fatalf("%s gives %+v, %v", quoted, tokens, err)
			}
			if _, quote, body := tokens[0].Parts(); quote != quoted[:1] || quote+body+quote != quoted {
				t.Errorf("%s is parsed as %q in %s", quoted, body, quote)
			}
		}
	})
}
