package provider

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// These tests compare the library with Go's standard library on seeded inputs.

const generatedInputCount = 2000

func pickOne(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func generateText(random *rand.Rand, maxCount int, fragments ...string) string {
	var text strings.Builder
	for range random.IntN(maxCount + 1) {
		text.WriteString(pickOne(random, fragments...))
	}
	return text.String()
}

func testGeneratedText(t *testing.T, b *backend) {
	random := rand.New(rand.NewPCG(1, 1))
	percent := regexp.MustCompile(`%([0-9A-Fa-f]{2})?`)
	// Decoders differ in how many U+FFFD replace one invalid sequence.
	replacements := regexp.MustCompile(`\x{FFFD}+`)
	cases := map[string]*string{}
	for len(cases) < generatedInputCount {
		text := generateText(random, 10, "a", "F", "0", "+", "%", "%2", "%25", "%3D", "%26", "=", "&", "?", "#", "/", "_", "\n", "ü", "😀",
			"%c3", "%BC", "%E2%82", "%AC", "%F0%9F%98%80", "%ED%A0%80", fmt.Sprintf("%%%02X", random.IntN(256)))
		decoded, err := url.PathUnescape(percent.ReplaceAllStringFunc(text, func(escape string) string {
			if escape == "%" {
				return "%25"
			}
			return escape
		}))
		if err != nil {
			t.Fatal(err)
		}
		cases[text] = new(replacements.ReplaceAllString(strings.ToValidUTF8(decoded, "\uFFFD"), "\uFFFD"))
	}
	checkExpression(t, b, `REGEXP_REPLACE(utils.url_decode(x), r'\x{FFFD}+', '\uFFFD')`, nil, cases)

	// Whatever the text, no function raises an error or violates its contract.
	contract := map[string]bool{}
	for text := range cases {
		contract[text] = true
	}
	checkExpression(t, b, `STARTS_WITH(utils.get_url_path(x), '/') AND utils.extract_utm_from_url(x) IS NOT NULL
		AND (SELECT COUNT(key) = COUNT(DISTINCT key) FROM UNNEST(utils.extract_params_from_url(x)))`, true, contract)
}

// percentEncode encodes a space as %20, since the library leaves + alone.
func percentEncode(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// generateQueryString may contain encoded queries, down to the given depth.
func generateQueryString(random *rand.Rand, nesting int) string {
	pairs := make([]string, 1+random.IntN(4))
	for i := range pairs {
		value := generateText(random, 4, "a", "B", "7", " ", "+", "%", "&", "#", "?", "/", "ü", "\n")
		if nesting > 0 && random.IntN(4) == 0 {
			value = "first=1&" + generateQueryString(random, nesting-1)
		}
		key := pickOne(random, "a", "b", "id", "x.y", "utm_source", "utm_medium", "utm_campaign", "utm_content", "utm_term")
		pairs[i] = key + "=" + percentEncode(value)
	}
	return strings.Join(pairs, "&")
}

// appendParameters adds, in key order, the first value of each key that is not in found.
func appendParameters(found []urlParameter, values url.Values, depth int) []urlParameter {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !slices.ContainsFunc(found, func(p urlParameter) bool { return p.Key == key }) {
			found = append(found, urlParameter{key, new(values.Get(key)), depth})
		}
	}
	return found
}

func testGeneratedURLs(t *testing.T, b *backend) {
	random := rand.New(rand.NewPCG(2, 2))
	paths, campaigns, parameters := map[string]string{}, map[string]*utmFields{}, map[string][]urlParameter{}
	for len(paths) < generatedInputCount {
		address := url.URL{
			Scheme:   pickOne(random, "https", "http", "my-app"),
			Host:     pickOne(random, "a.test", "my_host.test:8080", "[::1]"),
			Path:     generateText(random, 3, "/", "/a", "/my_page", "/ü", "/a b", "/?", "/k=v", "/x:"),
			RawQuery: generateQueryString(random, 1),
			Fragment: pickOne(random, "", "top", "/route"),
		}
		text := address.String()
		if random.IntN(4) == 0 {
			text = strings.TrimPrefix(text, address.Scheme+"://")
		}
		paths[text] = "/" + strings.TrimPrefix(address.EscapedPath(), "/")

		values := address.Query()
		asWritten := func(key string) *string {
			if !values.Has(key) {
				return nil
			}
			return new(percentEncode(values.Get(key)))
		}
		campaigns[text] = &utmFields{
			asWritten("utm_source"), asWritten("utm_medium"), asWritten("utm_campaign"), asWritten("utm_content"), asWritten("utm_term"),
		}

		var inner []string
		for pair := range strings.SplitSeq(address.RawQuery, "&") {
			_, encoded, _ := strings.Cut(pair, "=")
			if value, _ := url.PathUnescape(encoded); strings.Contains(value, "=") {
				inner = append(inner, value)
			}
		}
		nested, _ := url.ParseQuery(strings.Join(inner, "&"))
		if len(paths)%5 == 0 {
			parameters[percentEncode(text)] = appendParameters(nil, values, 2)
		} else {
			parameters[text] = appendParameters(appendParameters(nil, values, 0), nested, 1)
		}
	}
	checkExpression(t, b, "utils.get_url_path(x)", "/", paths)
	checkExpression(t, b, "utils.extract_utm_from_url(x)", &utmFields{}, campaigns)
	checkExpression(t, b, "utils.extract_params_from_url(x)", []urlParameter{}, parameters)
}

func testGeneratedPeriods(t *testing.T, b *backend) {
	random := rand.New(rand.NewPCG(3, 3))
	cases := map[string][]*int{}
	for len(cases) < generatedInputCount {
		start := time.Date(1960+random.IntN(80), time.Month(1+random.IntN(12)), []int{1, 15, 28, 29, 30, 31}[random.IntN(6)],
			random.IntN(24), 0, 0, 1000*random.IntN(2), time.UTC)
		// Most ends are within a microsecond of a whole number of months or weeks.
		end := []time.Time{
			start.AddDate(0, 1+random.IntN(30), 0), start.AddDate(0, 0, 7+7*random.IntN(99)),
			start.Add(time.Duration(1+random.IntN(20_000)) * time.Hour),
		}[random.IntN(3)].Add(time.Duration(random.IntN(3)-1) * time.Microsecond)

		weeks, months := 0, 0
		for !start.AddDate(0, 0, 7*(weeks+1)).After(end) {
			weeks++
		}
		for !addCompleteMonths(start, months+1).After(end) {
			months++
		}
		cases[end.Format(time.RFC3339Nano)+"|"+start.Format(time.RFC3339Nano)] = newPeriodCounts(weeks, months)
	}
	checkExpression(t, b, completePeriods, make([]*int, 4), cases)
}

// addCompleteMonths returns the time at which n months are complete. If the month is too
// short to have start's day, that is when the month ends.
func addCompleteMonths(start time.Time, n int) time.Time {
	later := start.AddDate(0, n, 0)
	if later.Day() != start.Day() {
		return time.Date(later.Year(), later.Month(), 1, 0, 0, 0, 0, time.UTC)
	}
	return later
}
