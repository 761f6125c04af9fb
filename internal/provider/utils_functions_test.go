package provider

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	bigquery "google.golang.org/api/bigquery/v2"

	"github.com/bqschema/terraform-provider-bqschema/internal/routine"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// TestUtilityLibrary deploys the library through Terraform, then runs it.
func TestUtilityLibrary(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	runSteps(t, resource.TestStep{
		Config: b.formatConfig("resource \"bqschema_utils\" \"this\" {\ndataset_id = \"$DATASET\"\nrun_tests = true\n}"),
		Check: asCheckFunc(func() {
			if b.server != nil && b.server.Count("jobs.insert") <= len(routine.LoadUtilityLibrary()) {
				t.Error("the library's own tests did not run")
			}
			for name, test := range map[string]func(*testing.T, *backend){
				"descriptions":       testLibraryDescriptions,
				"reference page":     testReferenceExamples,
				"url_decode":         testURLDecode,
				"get_url_path":       testGetURLPath,
				"extract_utm":        testExtractUTM,
				"extract_params":     testExtractParams,
				"get_key":            testGetKey,
				"complete periods":   testCompletePeriods,
				"generated text":     testGeneratedText,
				"generated URLs":     testGeneratedURLs,
				"generated periods":  testGeneratedPeriods,
				"diff_query_schemas": testDiffQuerySchemas,
			} {
				t.Run(name, func(t *testing.T) { test(t, b) })
			}
		}),
	})
}

// queryFirstColumn runs SQL in which "utils." is replaced by the test's dataset.
func queryFirstColumn(b *backend, sql string) ([]bigquery.TableCell, error) {
	sql = strings.ReplaceAll(sql, "utils.", b.dataset+".")
	result, err := b.api.Jobs.Query(b.project, &bigquery.QueryRequest{Query: sql, UseLegacySql: new(false), TimeoutMs: 180_000}).Do()
	if err != nil {
		return nil, err
	}
	if !result.JobComplete || result.PageToken != "" {
		return nil, fmt.Errorf("the result of %.100q exceeds one response", sql)
	}
	cells := make([]bigquery.TableCell, len(result.Rows))
	for i, row := range result.Rows {
		cells[i] = *row.F[0]
	}
	return cells, nil
}

// evaluateExpression computes an expression of x for each input, a STRING unless nil.
func evaluateExpression[T any](t *testing.T, b *backend, expression string, inputs []*string) []T {
	t.Helper()
	literals := make([]string, len(inputs))
	for i, input := range inputs {
		literals[i] = formatStringLiteral(input)
	}
	cells, err := queryFirstColumn(b, fmt.Sprintf("SELECT TO_JSON_STRING(%s) FROM UNNEST(ARRAY<STRING>[%s]) AS x WITH OFFSET AS n ORDER BY n",
		expression, strings.Join(literals, ", ")))
	if err != nil || len(cells) != len(inputs) {
		t.Fatalf("%s: %d results for %d inputs, error %v", expression, len(cells), len(inputs), err)
	}
	results := make([]T, len(cells))
	for i, cell := range cells {
		results[i] = decodeJSON[T](t, cell.V.(string))
	}
	return results
}

func formatStringLiteral(text *string) string {
	if text == nil {
		return "CAST(NULL AS STRING)"
	}
	return sqltext.QuoteString(*text)
}

func decodeJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return value
}

// checkExpression checks an expression of x on each key of cases, and on NULL.
func checkExpression[T any](t *testing.T, b *backend, expression string, nullResult T, cases map[string]T) {
	t.Helper()
	inputs, expectedResults := []*string{nil}, []T{nullResult}
	for input, expected := range cases {
		inputs, expectedResults = append(inputs, &input), append(expectedResults, expected)
	}
	mismatchCount := 0
	for i, actual := range evaluateExpression[T](t, b, expression, inputs) {
		if diff := cmp.Diff(expectedResults[i], actual); diff != "" {
			t.Errorf("%s of %.300s (-expected +actual):\n%.1000s", expression, formatStringLiteral(inputs[i]), diff)
			mismatchCount++
			if mismatchCount == 10 {
				t.FailNow()
			}
		}
	}
}

func testLibraryDescriptions(t *testing.T, b *backend) {
	routines := listLiveRoutines(t, b)
	if len(routines) != 8 {
		t.Errorf("%d routines are deployed, expected 8", len(routines))
	}
	for name, live := range routines {
		if live.Description == "" || live.Language != "SQL" {
			t.Errorf("%s is in %s and has the description %q", name, live.Language, live.Description)
		}
	}
}

func testReferenceExamples(t *testing.T, b *backend) {
	page, err := os.ReadFile("../doctemplates/guides/utility-library.md.tmpl")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(page), "\r\n", "\n")
	pattern := regexp.MustCompile(`(?m)^(?:CALL utils\.diff_query_schemas\('(.*)', '(.*)', res\);\n)?SELECT (.*);\n-- (.*)$`)
	examples := pattern.FindAllStringSubmatch(text, -1)
	if expected := strings.Count(text, "\nSELECT "); len(examples) != expected || expected == 0 {
		t.Fatalf("%d of the page's %d queries show their result", len(examples), expected)
	}
	for _, example := range examples {
		expression, expected := example[3], example[4]
		if example[1] != "" {
			if actual, err := callDiffQuerySchemas(b, &example[1], &example[2]); err != nil || actual != expected {
				t.Errorf("%s\ngives %s, error %v", example[0], actual, err)
			}
		} else if actual := evaluateExpression[json.RawMessage](t, b, expression, []*string{nil})[0]; string(actual) != expected {
			t.Errorf("%s\ngives %s", example[0], actual)
		}
	}
}

// repeatTo100KB repeats text to at least 100 KB.
func repeatTo100KB(text string) string { return strings.Repeat(text, 100_000/len(text)+1) }

func testURLDecode(t *testing.T, b *backend) {
	long := repeatTo100KB("a%C3%BC%")
	checkExpression(t, b, "utils.url_decode(x)", nil, map[string]*string{
		"":                                   new(""),
		"a%20b":                              new("a b"),
		"%C3%BC%c3%bc":                       new("üü"),
		"%F0%9F%98%80😀":                      new("😀😀"),
		"%":                                  new("%"),
		"100% %2 %zz %%41":                   new("100% %2 %zz %A"),
		"%2541":                              new("%41"),
		"YQ+b/w==%2B":                        new("YQ+b/w==+"),
		"a\nb%0A\r\n":                        new("a\nb\n\r\n"),
		"o\U000F0000?\U00100000o%ff%ff3o%4B": new("o\U000F0000?\U00100000o\uFFFD\uFFFD3oK"),
		"%00":                                new("\x00"),
		"%FF":                                new("\uFFFD"),
		"%41%C3%42":                          new("A\uFFFDB"),
		"%C3x%BC":                            new("\uFFFDx\uFFFD"),
		long:                                 new(strings.ReplaceAll(long, "%C3%BC", "ü")),
		repeatTo100KB("%41"):                 new(strings.Repeat("A", len(repeatTo100KB("%41"))/3)),
	})
}

func testGetURLPath(t *testing.T, b *backend) {
	checkExpression(t, b, "utils.get_url_path(x)", "/", map[string]string{
		"":                              "/",
		"https://a.test":                "/",
		"https://a.test/":               "/",
		"https://a.test/b/c.html?d=/e":  "/b/c.html",
		"https://a.test/b&c=/d":         "/b",
		"https://a.test/b#/c":           "/b",
		"https://a.test?next=/b":        "/",
		"https://a.test#/b":             "/",
		"a.test?next=https://c.test/d":  "/",
		"a.test/b":                      "/b",
		"a.test:8080/b":                 "/b",
		"a.test/to/https://c.test/d":    "/to/https://c.test/d",
		"//a.test/b":                    "/b",
		"/b//c":                         "/b//c",
		" HTTP://u:p@[::1]:80/B%20%FFü": "/B%20%FFü", //nolint:gocritic // The space is meant.
		"android-app://com.a/b":         "/b",
		"file:///b":                     "/b",
		"a.test/b\nc":                   "/b\nc",
		"a.test" + repeatTo100KB("/b"):  repeatTo100KB("/b"),
	})
}

type utmFields struct {
	Source   *string `json:"utm_source"`
	Medium   *string `json:"utm_medium"`
	Campaign *string `json:"utm_campaign"`
	Content  *string `json:"utm_content"`
	Term     *string `json:"utm_term"`
}

func testExtractUTM(t *testing.T, b *backend) {
	checkExpression(t, b, "utils.extract_utm_from_url(x)", &utmFields{}, map[string]*utmFields{
		"": {},
		"a.test?utm_source=s&utm_medium=m&utm_campaign=c&utm_content=o&utm_term=t": {new("s"), new("m"), new("c"), new("o"), new("t")},

		"?utm_source=first&utm_source=second":   {Source: new("first")},
		"?utm_source=&utm_source=second":        {Source: new("")},
		"?utm_term= A%20b+%FF=?\n#utm_source=s": {Term: new(" A%20b+%FF=?\n")},
		"utm_source=s&not_utm_term=t":           {},
		"?utm_sources=s&UTM_TERM=t":             {},
		"?utm_term=" + repeatTo100KB("t"):       {Term: new(repeatTo100KB("t"))},
	})
}

type urlParameter struct {
	Key   string
	Value *string
	Depth int
}

func testExtractParams(t *testing.T, b *backend) {
	p := func(depth int, key, value string) urlParameter { return urlParameter{key, &value, depth} }
	longest := strings.Repeat("k", 60)
	checkExpression(t, b, "utils.extract_params_from_url(x)", []urlParameter{}, map[string][]urlParameter{
		"":                                  {},
		"https://a.test/my_page":            {},
		"?&&=&#":                            {},
		"https://a.test/p?b=2&a=1":          {p(0, "a", "1"), p(0, "b", "2")},
		"my_host.test?a=1":                  {p(0, "a", "1")},
		"https://a.test/p;s=1?a=b%3D2":      {p(0, "a", "b=2"), p(1, "b", "2")},
		"a=1&click_77&plain":                {p(0, "a", "1"), {Key: "click_77"}},
		"a=b=c&empty=&next=/p?q=1":          {p(0, "a", "b=c"), p(0, "empty", ""), p(0, "next", "/p?q=1")},
		"ref=a%3D1%26b%3d2":                 {p(0, "ref", "a=1&b=2"), p(1, "a", "1"), p(1, "b", "2")},
		"r=a%3Dx%2520y%26b%3D":              {p(0, "r", "a=x%20y&b="), p(1, "a", "x y"), p(1, "b", "")},
		"r=https%3A%2F%2Fb.test%2F%3Fa%3D1": {p(0, "r", "https://b.test/?a=1"), p(1, "a", "1")},
		"a%3D1%26b%3D2":                     {p(2, "a", "1"), p(2, "b", "2")},
		"https%3A%2F%2Fa.test%3Fa%3D%2541":  {p(2, "a", "A")},
		"a%3D1&b=2":                         {p(0, "b", "2")},
		"Key=MiXed%20%C3%9C+%FF":            {p(0, "key", "MiXed Ü+\uFFFD")},
		"s=YQ%3D%3D&t=YWI%3D&u=YQ==":        {p(0, "s", "YQ=="), p(0, "t", "YWI="), p(0, "u", "YQ==")},
		"r=t%3DYQ%3D%3D":                    {p(0, "r", "t=YQ=="), p(1, "t", "YQ==")},
		"YQ%3D%3D":                          {},
		"utm%5Fterm=1&ü=2&a b=3&a.b-c_9=4":  {p(0, "a.b-c_9", "4")},
		longest + "=1&" + longest + "k=2":   {p(0, longest, "1")},
		"a=1&A=2":                           {p(0, "a", "1")},
		"r=a%3D1%26b%3D1&s=b%3D2&a=2":       {p(0, "a", "2"), p(0, "r", "a=1&b=1"), p(0, "s", "b=2"), p(1, "b", "1")},
		"?a=1#b=2&c=3#/route?d=4":           {p(0, "a", "1"), p(0, "b", "2"), p(0, "c", "3"), p(0, "d", "4")},
		"a=1\n2&b\n=3":                      {p(0, "a", "1\n2")},
		"a=" + repeatTo100KB("v"):           {p(0, "a", repeatTo100KB("v"))},
		"b=1" + repeatTo100KB("&a=a%3D1"):   {p(0, "a", "a=1"), p(0, "b", "1")},
	})
}

func testGetKey(t *testing.T, b *backend) {
	const entries = `[STRUCT('a' AS key, 1 AS value), ('b', 2), ('b', 3), (NULL, 4), NULL, ('', 5), ('a\nb', 6), ('null', NULL), ('null', 7)]`
	checkExpression(t, b, "utils.get_key("+entries+", x)", nil, map[string]*int{
		"a": new(1), "b": new(2), "": new(5), "a\nb": new(6), "null": nil, "A": nil, repeatTo100KB("a"): nil,
	})
	for expression, expected := range map[string]string{
		"utils.get_key(ARRAY<STRUCT<key INT64, value BOOL>>[], 1)":                 "null",
		"utils.get_key(CAST(NULL AS ARRAY<STRUCT<key INT64, value BOOL>>), 1)":     "null",
		"utils.get_key([STRUCT(1 AS key, ['x'] AS value)], 1)":                     `["x"]`,
		"utils.get_key([STRUCT(1 AS key, 'x' AS value, 2 AS k, 3 AS `entry`)], 1)": `"x"`,
	} {
		if actual := evaluateExpression[json.RawMessage](t, b, expression, []*string{nil})[0]; string(actual) != expected {
			t.Errorf("%s = %s, expected %s", expression, actual, expected)
		}
	}
}

// completePeriods parses x as "end|start", and returns the weeks and months in both argument orders.
var completePeriods = strings.NewReplacer("END", "TIMESTAMP(SPLIT(x, '|')[OFFSET(0)])",
	"START", "TIMESTAMP(SPLIT(x, '|')[OFFSET(1)])").Replace(`[
	utils.timestamp_diff_complete_weeks(END, START), utils.timestamp_diff_complete_months(END, START),
	utils.timestamp_diff_complete_weeks(START, END), utils.timestamp_diff_complete_months(START, END)]`)

func newPeriodCounts(weeks, months int) []*int {
	return []*int{&weeks, &months, new(-weeks), new(-months)}
}

func testCompletePeriods(t *testing.T, b *backend) {
	checkExpression(t, b, completePeriods, make([]*int, 4), map[string][]*int{
		"2025-01-01|2025-01-01":                          newPeriodCounts(0, 0),
		"2025-01-08|2025-01-01":                          newPeriodCounts(1, 0),
		"2025-01-08|2025-01-01 00:00:00.000001":          newPeriodCounts(0, 0),
		"2025-02-15 12:00:00|2025-01-15 12:00:00":        newPeriodCounts(4, 1),
		"2025-02-15|2025-01-15 00:00:00.000001":          newPeriodCounts(4, 0),
		"2025-02-28 23:59:59|2025-01-31":                 newPeriodCounts(4, 0),
		"2025-03-01|2025-01-31":                          newPeriodCounts(4, 1),
		"2025-02-28|2024-02-29":                          newPeriodCounts(52, 11),
		"2025-02-01 00:30:00+01|2025-01-01":              newPeriodCounts(4, 0),
		"9999-12-31 23:59:59.999999|0001-01-01 00:00:00": newPeriodCounts(521722, 119987),
	})
	const oneNull = `[utils.timestamp_diff_complete_weeks(TIMESTAMP(x), TIMESTAMP '2025-01-01'),
		utils.timestamp_diff_complete_months(TIMESTAMP '2025-01-01', TIMESTAMP(x))]`
	checkExpression(t, b, oneNull, make([]*int, 2), nil)
}
