package value

import (
	"fmt"
	"regexp"
	"strconv"
	"sync"
)

// A CSV load and a query result format an INTERVAL canonically, as Y-M D H:M:S[.F].
// A JSON load accepts only ISO 8601, as PnYnMnDTnHnMnS.
var (
	canonicalIntervalPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(-?)(\d{1,5})-(1[01]|\d) (-?\d{1,7}) (-?)(\d{1,8}):([0-5]?\d):([0-5]?\d(?:\.\d{1,6})?)$`)
	})
	isoIntervalPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^P(?:(-?\d{1,5})Y)?(?:(-?\d{1,6})M)?(?:(-?\d{1,7})D)?` +
			`T(?:(-?\d{1,8})H)?(?:(-?\d{1,10})M)?(?:(-?)(\d{1,12})(?:\.(\d{1,6}))?S)?$`)
	})
)

// IsCanonicalInterval reports whether text is an INTERVAL formatted as Y-M D H:M:S[.F].
func IsCanonicalInterval(text []byte) bool { return canonicalIntervalPattern().Match(text) }

// AppendISOInterval appends a canonical INTERVAL in ISO 8601. It returns false if text is not canonical.
func AppendISOInterval(out, text []byte) ([]byte, bool) {
	match := canonicalIntervalPattern().FindSubmatchIndex(text)
	if match == nil {
		return out, false
	}
	// One sign applies to years and months, and one to the time; ISO 8601 repeats them.
	return canonicalIntervalPattern().Expand(out, []byte("P${1}${2}Y${1}${3}M${4}DT${5}${6}H${5}${7}M${5}${8}S"), text, match), true
}

// AppendCanonicalInterval appends an ISO 8601 INTERVAL as Y-M D H:M:S.F. It returns false if text is not ISO 8601.
func AppendCanonicalInterval(out, text []byte) ([]byte, bool) {
	groups := isoIntervalPattern().FindStringSubmatch(string(text))
	if groups == nil {
		return out, false
	}
	parseInteger := func(digits string) int64 {
		integer, _ := strconv.ParseInt(digits, 10, 64) // an omitted part is 0
		return integer
	}
	splitSign := func(integer int64) (string, int64) {
		if integer < 0 {
			return "-", -integer
		}
		return "", integer
	}
	const second, minute, hour = 1e6, 60e6, 3600e6 // in microseconds
	secondsInMicros := parseInteger(groups[6] + groups[7] + (groups[8] + "000000")[:6])
	monthSign, months := splitSign(12*parseInteger(groups[1]) + parseInteger(groups[2]))
	timeSign, micros := splitSign(parseInteger(groups[4])*hour + parseInteger(groups[5])*minute + secondsInMicros)
	return fmt.Appendf(out, "%s%d-%d %d %s%d:%d:%d.%06d", monthSign, months/12, months%12, parseInteger(groups[3]),
		timeSign, micros/hour, micros%hour/minute, micros%minute/second, micros%second), true
}
