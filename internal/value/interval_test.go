package value

import "testing"

func TestAppendISOInterval(t *testing.T) {
	for canonical, expected := range map[string]string{
		"1-2 3 4:5:6":                     "P1Y2M3DT4H5M6S",
		"-0-1 2 -0:0:0.000001":            "P-0Y-1M2DT-0H-0M-0.000001S",
		"-10000-0 -3660000 -87840000:0:0": "P-10000Y-0M-3660000DT-87840000H-0M-0S",
		"1-12 0 0:0:0":                    "",
		"P1Y2M3DT4H5M6S":                  "",
	} {
		actual, ok := AppendISOInterval(nil, []byte(canonical))
		if string(actual) != expected || ok != (expected != "") || ok != IsCanonicalInterval([]byte(canonical)) {
			t.Errorf("%s: got %q, %t; expected %q", canonical, actual, ok, expected)
		}
	}
}

func TestAppendCanonicalInterval(t *testing.T) {
	for iso, expected := range map[string]string{
		"P1Y2M3DT4H5M6.5S":                   "1-2 3 4:5:6.500000",
		"P-0Y-1M2DT-0H-0M-0.000001S":         "-0-1 2 -0:0:0.000001",
		"P-10000Y0M-3660000DT-87840000H0M0S": "-10000-0 -3660000 -87840000:0:0.000000",
		"P1Y-1MT1H-90M":                      "0-11 0 -0:30:0.000000",
		"PT86461S":                           "0-0 0 24:1:1.000000",
		"P1D":                                "",
	} {
		actual, ok := AppendCanonicalInterval(nil, []byte(iso))
		if string(actual) != expected || ok != (expected != "") {
			t.Errorf("%s: got %q, %t; expected %q", iso, actual, ok, expected)
		}
	}
}

func FuzzInterval(f *testing.F) {
	f.Add("P1Y-2M3DT4H-5M6.25S")
	f.Fuzz(func(t *testing.T, text string) {
		canonical, ok := AppendCanonicalInterval(nil, []byte(text))
		if !ok || !IsCanonicalInterval(canonical) {
			return // not an INTERVAL, or out of range
		}
		iso, _ := AppendISOInterval(nil, canonical)
		if again, _ := AppendCanonicalInterval(nil, iso); string(again) != string(canonical) {
			t.Errorf("%q: %s became %s", text, canonical, again)
		}
	})
}
