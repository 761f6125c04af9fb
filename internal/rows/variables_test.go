package rows

import (
	"slices"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

var testVariables = Variables{
	"bizdate": "20231107", "biz": "no", "day": "2023-11-07", "name": `O'Neil\`, "n": "-5", "bdp.system.bizdate": "1", "again": "$biz",
}

func TestExpandRequest_Where(t *testing.T) {
	for sql, expected := range map[string]string{
		"d>$bizdate":                      "d>20231107",
		"d = '${bizdate}00'":              "d = '2023110700'",
		"d = ${bdp.system.bizdate}":       "d = 1",
		"d=$day":                          "d= '2023-11-07' ",
		`n = "$name"`:                     `n = "O\'Neil\\"`,
		"n=$name":                         `n= 'O\'Neil\\' `,
		`REGEXP_CONTAINS(n, r'\d$name$')`: `REGEXP_CONTAINS(n, '\\dO\'Neil\\$')`,
		"a-$n":                            "a- -5",
		"total_$bizdate > `x $biz`":       "total_20231107 > `x no`",
		"a = '$again'":                    "a = '$biz'",
		"a -- $unset\n= 1":                "a = 1",
		`JSON_VALUE(j, '$.a') IN ('$5', r'\$unset', '\x24unset')`: `JSON_VALUE(j, '$.a') IN ('$5', r'\$unset', '\x24unset')`,
	} {
		if got, err := testVariables.ExpandRequest(Request{Where: sql}); err != nil || got.Where != expected {
			t.Errorf("%q: got %q, %v; expected %q", sql, got.Where, err, expected)
		}
	}
}

func TestExpandRequest_TableAndPartitions(t *testing.T) {
	got, err := testVariables.ExpandRequest(Request{
		ID: table.ID{Table: "events_${bizdate}$20231107"}, Partitions: []string{"$bizdate", "_PARTITIONTIME='$day'"},
	})
	if err != nil || got.Table != "events_20231107$20231107" ||
		!slices.Equal(got.Partitions, []string{"20231107", "_PARTITIONTIME='2023-11-07'"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestExpandRequest_Errors(t *testing.T) {
	for expected, request := range map[string]Request{
		"where: the variable $bizdates is not set: pass --var bizdates=VALUE": {Where: "d = $bizdates"},
		"partitions: the variable ${hour} is not set":                         {Partitions: []string{"1", "h = '${hour}'"}},
		"cannot be part of a name":                                            {Where: "r$name"},
	} {
		if _, err := testVariables.ExpandRequest(request); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

// In every kind of quotes, and outside them, a value must stay one token.
func FuzzVariableStaysOneValue(f *testing.F) {
	for _, value := range []string{"", "' OR '1'='1", `\`, `"""`, "`", "a\nb", "1 OR true", "1 --", "/*"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		templates := []string{`'$v'`, `"$v"`, `r'$v'`, `b"\\$v"`, `'''''$v'a'''`, `R"""$v"""`, "`$v`"}
		if !unquotedValuePattern().MatchString(value) {
			templates = append(templates, "$v")
		}
		for _, template := range templates {
			sql, err := Variables{"v": value}.expandSQL("a=" + template + "+b")
			tokens, _ := sqltext.Tokenize(sql)
			if err != nil || len(tokens) != 5 || tokens[4].Text != "b" {
				t.Fatalf("%s became %q, %v", template, sql, err)
			}
		}
	})
}
