package temporal

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestFormat_Parse(t *testing.T) {
	expected := time.Date(2018, 10, 9, 20, 19, 24, 0, time.FixedZone("", -4*3600))
	for text, layout := range map[string]string{
		"%a %b %d %H:%M:%S %z %Y": time.RubyDate, "%a, %d %b %Y %T %z": time.RFC1123Z, "%FT%T%Ez": time.RFC3339,
		"%m/%d/%y %I:%M:%S %p": "1/2/06 3:04:05 PM", "DD.MM.YYYY HH24:MI:SS": "02.01.2006 15:04:05", "%B %e, %Y %T": "January 2, 2006 15:04:05",
	} {
		format, err := ParseFormat(text)
		if err != nil {
			t.Fatal(err)
		}
		if parts, ok := format.Parse([]byte(expected.Format(layout))); !ok || !parts.Instant(expected.Location()).Equal(expected) {
			t.Errorf("%s: got %+v, %t", text, parts, ok)
		}
	}
}

func TestFormat_ParseEpoch(t *testing.T) {
	format, _ := ParseFormat("epoch_millis")
	for text, expected := range map[string]string{
		"1700000000123": "2023-11-14T22:13:20.123Z", "1.7E+12": "2023-11-14T22:13:20Z", "-0.0010": "1969-12-31T23:59:59.999999Z",
		"0e99": "1970-01-01T00:00:00Z", "0.0001": "", "1e15": "", "1e99999": "", "01": "", "1.": "", "1e": "", "+1": "", "1x2": "", "": "",
	} {
		parts, ok := format.Parse([]byte(text))
		if actual := parts.UTC().Format(time.RFC3339Nano); ok != (expected != "") || ok && actual != expected {
			t.Errorf("%q: got %s, %t; expected %q", text, actual, ok, expected)
		}
	}
}

func TestFormat_WithCenturyStart(t *testing.T) {
	format, _ := ParseFormat("%d.%m.%y")
	for text, expected := range map[string]int{"01.01.30": 1930, "01.01.99": 1999, "29.02.00": 2000, "01.01.29": 2029} {
		if parts, ok := format.WithCenturyStart(1930).Parse([]byte(text)); !ok || parts.Year != expected {
			t.Errorf("%s: got %d, %t; expected %d", text, parts.Year, ok, expected)
		}
	}
	if _, ok := format.WithCenturyStart(1900).Parse([]byte("29.02.00")); ok {
		t.Error("1900 is not a leap year")
	}
}

func TestDetectedFormats_Compile(t *testing.T) {
	for _, text := range slices.Concat(dateFormats, timeSuffixes) {
		format, err := compileFormat(text)
		if err != nil {
			t.Fatal(err)
		}
		if elements := format.SQLFormat(); elements != "" {
			if back, err := compileFormat(elements); err != nil || !slices.Equal(back.steps, format.steps) {
				t.Errorf("%q differs from its SQL format %q: %v", text, elements, err)
			}
		}
	}
}

func TestFormatSet_Narrow(t *testing.T) {
	var set FormatSet
	for _, step := range [][2]string{{"01/02/2024", "[%d/%m/%Y %m/%d/%Y]"}, {"13/02/2024", "[%d/%m/%Y]"}, {"02/13/2024", "[]"}} {
		set = set.Narrow([]byte(step[0]))
		if actual := fmt.Sprint(set.Formats()); actual != step[1] {
			t.Errorf("after %s: got %s, expected %s", step[0], actual, step[1])
		}
	}
}

// checkPattern checks that a text which matches the pattern of example is as valid as example.
func checkPattern(t *testing.T, example, other []byte) (matches bool) {
	t.Helper()
	if kind := ClassifyCanonical(example); kind != NotCanonical && kind != DateTimeAtLimit {
		pattern := CanonicalPattern(example)
		if pattern.Matches(other) && ClassifyCanonical(other) != kind {
			t.Fatalf("%q matches the pattern of %q", other, example)
		}
		return pattern.Matches(other)
	}
	for _, format := range (FormatSet{}).Narrow(example).Formats() {
		matches = checkFormatPattern(t, format, example, other) || matches
	}
	return matches
}

func checkFormatPattern(t *testing.T, format *Format, example, other []byte) (matches bool) {
	t.Helper()
	if _, ok := format.Parse(example); !ok {
		return false
	}
	pattern := format.Pattern(example)
	if _, ok := format.Parse(other); pattern.Matches(other) && !ok {
		t.Fatalf("%q matches the pattern of %q in %s", other, example, format)
	}
	return pattern.Matches(other)
}

// checkCanonical compares ClassifyCanonical with the parser, for the kinds that are converted to another type.
func checkCanonical(t *testing.T, text []byte) {
	t.Helper()
	expected := map[Kind]string{Date: "DATE", Time: "TIME", DateTime: "DATETIME", DateTimeAtLimit: "DATETIME"}[ClassifyCanonical(text)]
	if _, format := new(ISOParser).Parse(text); expected != "" && (format == nil || string(format.Type()) != expected) {
		t.Fatalf("%q is a canonical %s, but ISOParser finds the format %v", text, expected, format)
	}
}

var exampleLayouts = []string{
	time.DateOnly, time.TimeOnly, time.DateTime, "2006-01-02T15:04:05.000000Z", "2006-01-02 15:04 -07:00",
	time.RubyDate, time.RFC1123Z, "02.01.2006", "01/02/06 03:04 PM",
}

func TestPattern_Matches(t *testing.T) {
	for _, layout := range exampleLayouts {
		example := []byte(time.Date(2024, 12, 31, 23, 59, 59, 0, time.UTC).Format(layout))
		for month := range 12 {
			other := []byte(time.Date(1990+month, time.Month(month+1), 1+2*month, 12+month, 5*month, month, 7000, time.UTC).Format(layout))
			if !checkPattern(t, example, other) {
				t.Errorf("%s does not match the pattern of %s", other, example)
			}
			for index, original := range other {
				for _, other[index] = range []byte("0123469/:. Aez\x00\xb0") {
					checkPattern(t, example, other)
					checkCanonical(t, other)
				}
				other[index] = original
			}
		}
	}
}

func FuzzTimes(f *testing.F) {
	for _, layout := range exampleLayouts {
		f.Add([]byte(time.Unix(1e9, 0).UTC().Format(layout)), []byte(time.Unix(17e8, 0).UTC().Format(layout)), "%d.%m.%Y %H:%M")
	}
	f.Fuzz(func(t *testing.T, example, other []byte, formatText string) {
		checkPattern(t, example, other)
		checkCanonical(t, example)
		if _, err := time.Parse(time.DateOnly, string(example)); err != nil && ClassifyCanonical(example) == Date {
			t.Fatal(err)
		}
		if format, err := ParseFormat(formatText); err == nil {
			checkFormatPattern(t, format, example, other)
		}
	})
}
