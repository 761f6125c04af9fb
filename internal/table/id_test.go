package table

import (
	"testing"
)

func FuzzParseTableID(f *testing.F) {
	for _, text := range []string{"projects/p/datasets/d/tables/t", "example.com:p:d.t", "p/d/t", "d.é t"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id, err := ParseID(text)
		if err != nil {
			return
		}
		if reparsed, err := ParseID(id.Path()); reparsed != id || err != nil {
			t.Errorf("%q parses as %q, %v", id.Path(), reparsed, err)
		}
	})
}

func TestParseID(t *testing.T) {
	for text, expected := range map[string]ID{
		"projects/p/datasets/d/tables/t": {"p", "d", "t"},
		"example.com:p/d/my table":       {"example.com:p", "d", "my table"},
		"d/t":                            {"", "d", "t"},
		"example.com:p.d.t":              {"example.com:p", "d", "t"},
		"p:d.t":                          {"p", "d", "t"},
		"d.t":                            {"", "d", "t"},
	} {
		if actual, err := ParseID(text); actual != expected || err != nil {
			t.Errorf("%s: got %v, %v", text, actual, err)
		}
	}
	for _, text := range []string{"", "t", ".", "d/..", "d/t$20240101", "a/b/c/d", "p/d-1/t"} {
		if actual, err := ParseID(text); err == nil {
			t.Errorf("%q: got %v", text, actual)
		}
	}
}
