package yamljson_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/yamljson"
)

var jsonByYAML = map[string]string{
	"z: 1\na: [on, null, true, 1.5, '2', 2031-01-02, .inf]": `{"z":1,"a":["on",null,true,1.5,"2","2031-01-02",".inf"]}`,
	"\uFEFF# Comment\r\n---\r\n- 200: ok\r\n---\r\n":        `[{"200":"ok"}]`,
	"a: &x {k: 1, m: 2}\nb: {<<: *x, k: 3}\nc: *x":          `{"a":{"k":1,"m":2},"b":{"k":3,"m":2},"c":{"k":1,"m":2}}`,
	`{"a": 1}`: `{"a": 1}`,
}

func TestEnsureJSON(t *testing.T) {
	for text, expected := range jsonByYAML {
		if actual, err := yamljson.EnsureJSON([]byte(text)); err != nil || strings.TrimSpace(string(actual)) != expected {
			t.Errorf("%q gives %s, %v", text, actual, err)
		}
	}
}

func TestEnsureJSON_Errors(t *testing.T) {
	aliases := []string{"a0: &a0 []"}
	for i := range 30 {
		aliases = append(aliases, fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]", i+1, i))
	}
	exponential := strings.Join(aliases, "\n")
	for text, expected := range map[string]string{
		"a: 1\nb: s3cret: c": "not valid YAML at line 2",
		"a: 1\na: 2":         "line 2 is a duplicate",
		"a: 1\n---\nb: 2":    "more than one document",
		"a: &x [*x]":         "1000 levels",
		"a: &x {<<: *x}":     "1000 levels",
		exponential:          "2000000 values",
	} {
		_, err := yamljson.EnsureJSON([]byte(text))
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q gives %v, expected %q", text, err, expected)
		}
	}
}

func FuzzEnsureJSON(f *testing.F) {
	for text := range jsonByYAML {
		f.Add("k: v\n" + text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if converted, err := yamljson.EnsureJSON([]byte("#\n" + text)); err == nil && !converted.IsValid() {
			t.Errorf("invalid JSON: %s", converted)
		}
	})
}
