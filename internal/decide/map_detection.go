package decide

import (
	"net/mail"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

const dataKeysCause = "look like data (ids, dates or addresses, or many keys that are each rare)"

// keyClass is how strongly the text of a key suggests that it is data.
type keyClass int

const (
	nameKey keyClass = iota
	// numberedKey is a name that contains a digit, such as "sku_17a2" or "line2".
	numberedKey
	// codeKey is a short number, which may be a status, a size or a year.
	codeKey
	// dataKey is an id, a date or an address.
	dataKey
)

var getDataKeyPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join([]string{
		`^[a-z]+://`,                                          // URL
		`^\d{4}-(0[1-9]|1[0-2]|[qw]\d+)\b`,                    // date, month, quarter, week
		`^\d{1,4}[./-]\d{1,2}[./-]\d{1,4}|^\d\d:\d\d`,         // other dates, times of day
		`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`,           // UUID
		`^[0-9a-f]{2}([:-][0-9a-f]{2}){5}$`,                   // MAC address
		`^[+(]?\d[\d ().-]{6,}$|^[+-]?\d{5,}$|[^a-z0-9]\d{6}`, // phone number, long id
	}, "|"))
})

func classifyKey(key string) keyClass {
	digitCount := countDigits(key)
	switch {
	case digitCount > 0 && digitCount <= 4 && digitCount == len(key):
		return codeKey
	case (strings.ContainsAny(key, "@:.-+/") || digitCount >= 5) &&
		(isIPAddress(key) || isEmailAddress(key) || getDataKeyPattern().MatchString(key)):
		return dataKey
	case len(key) > 8 && isPrefixedID(key):
		return dataKey
	case digitCount == 0:
		return nameKey
	case hasRandomToken(key):
		return dataKey
	}
	return numberedKey
}

// isPrefixedID recognizes Slack's ids, such as U024BE7LH, and Stripe's, such as cus_NffrFeUfNV2Hib,
// which have a higher share of capitals than words do.
func isPrefixedID(key string) bool {
	if key[1] == '0' && strings.ToUpper(key) == key && unicode.IsUpper(rune(key[0])) && !strings.ContainsAny(key, "_- ") {
		return true
	}
	const maxPrefixLength, minTokenLength = 5, 14
	prefix, token, _ := strings.Cut(key, "_")
	if len(prefix) > maxPrefixLength || len(token) < minTokenLength || strings.ContainsAny(token, "_- ") || strings.ToUpper(token) == token {
		return false
	}
	nonLowerCount := 0
	for _, c := range []byte(token) {
		if c < 'a' {
			nonLowerCount++
		}
	}
	return 5*nonLowerCount > 2*len(token)
}

func isIPAddress(key string) bool {
	_, err := netip.ParseAddr(key)
	return err == nil
}

// isEmailAddress is false for annotations, such as "name@type" and "items@odata.count".
func isEmailAddress(key string) bool {
	_, domain, _ := strings.Cut(key, "@")
	if !strings.Contains(domain, ".") || strings.HasPrefix(domain, "odata.") {
		return false
	}
	_, err := mail.ParseAddress(key)
	return err == nil
}

func countDigits(key string) (count int) {
	for _, c := range []byte(key) {
		if c-'0' <= 9 {
			count++
		}
	}
	return count
}

// hasRandomToken detects a hash or generated id: a long token that alternates
// between letters and digits more often than a name such as "ipv4To6Address" does.
func hasRandomToken(key string) bool {
	const minLength, minTransitions = 12, 5
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for token := range strings.FieldsFuncSeq(key, isSeparator) {
		transitions := 0
		for i := 1; i < len(token); i++ {
			if (token[i]-'0' <= 9) != (token[i-1]-'0' <= 9) {
				transitions++
			}
		}
		isHex := len(token) >= 16 && strings.Trim(token, "0123456789abcdefABCDEF") == ""
		if isHex || len(token) >= minLength && transitions >= minTransitions {
			return true
		}
	}
	return false
}

// keyStatistics summarizes the keys of the objects at one path.
type keyStatistics struct {
	objectCount int64
	// frequencies has, in ascending order, the number of objects with each key.
	frequencies []int64
	classCounts [dataKey + 1]int
	// serialCount is the number of keys with at least three digits.
	serialCount int
	// isUniform is set when the values of all keys have the same category.
	isUniform bool
}

func collectKeyStatistics(objects *profile.Node, keys []*profile.Node) keyStatistics {
	s := keyStatistics{objectCount: objects.Count(isKind(value.Object)), isUniform: true}
	category := value.Null
	for _, key := range keys {
		s.frequencies = append(s.frequencies, key.Count(isAnyClass))
		s.classCounts[classifyKey(key.Name)]++
		if countDigits(key.Name) >= 3 {
			s.serialCount++
		}
		for _, count := range key.ClassCounts {
			if next := kinds[count.Class.Kind].category; isNonNull(count.Class) && next != category {
				s.isUniform, category = s.isUniform && category == value.Null, next
			}
		}
	}
	slices.Sort(s.frequencies)
	return s
}

// areRare reports whether there are many keys and the given share of them is rare. The fewer
// the keys, the more other evidence it requires, since an event log has many optional fields too.
func (s keyStatistics) areRare(share float64) bool {
	keyCount := len(s.frequencies)
	if keyCount == 0 {
		return false
	}
	frequency := s.frequencies[int(share*float64(keyCount-1))]
	isAtMostOneIn := func(n int64) bool { return frequency*n <= s.objectCount }
	areNumbered := 5*s.classCounts[nameKey] <= keyCount
	return keyCount >= 8 && s.isUniform && areNumbered && frequency == 1 && isAtMostOneIn(2) ||
		keyCount >= 24 && s.isUniform && (areNumbered || frequency <= 2) && isAtMostOneIn(10) ||
		keyCount >= 100 && (s.isUniform || frequency == 1) && isAtMostOneIn(25) ||
		keyCount >= 1000 && isAtMostOneIn(100)
}

// areCodes reports whether short numbers are the given share of the keys, and
// are not the same in every object, as percentiles or icon sizes are.
func (s keyStatistics) areCodes(share float64) bool {
	count := s.classCounts[codeKey] + s.classCounts[dataKey]
	return count > 0 && float64(count) >= share*float64(len(s.frequencies)) && (s.objectCount == 1 || s.frequencies[0] < s.objectCount)
}

// areSerials reports whether all keys are like "user_123" and each occurs once. A single
// object needs more of them, to distinguish them from names such as "sha256" and "sha512".
func (s keyStatistics) areSerials() bool {
	keyCount := len(s.frequencies)
	return (keyCount >= 5 || keyCount >= 3 && s.objectCount > 1) && s.serialCount == keyCount && s.isUniform && s.frequencies[keyCount-1] == 1
}

// isMap reports whether the keys of a nested object are data. One id, date or address among them is
// sufficient, because that key must not appear in a schema. A RECORD of base_schema accepts any other keys.
func (d *decider) isMap(objects *profile.Node, ctx columnContext) bool {
	if ctx.requestsType(schema.Record) {
		return collectKeyStatistics(objects, d.listUndeclaredKeys(objects, ctx.baseFields(), ctx.matcher)).classCounts[dataKey] > 0
	}
	statistics := collectKeyStatistics(objects, objects.Children)
	return statistics.classCounts[dataKey] > 0 || statistics.areCodes(0.6) || statistics.areSerials() || statistics.areRare(0.8)
}

// listUndeclaredKeys returns the keys that neither base_schema nor an override names.
func (d *decider) listUndeclaredKeys(objects *profile.Node, base schema.Schema, m *matcher) []*profile.Node {
	baseByName := base.Index()
	// A path that ends in ** or a glob names no particular key: "*email*" also matches an address.
	namesKey := func(r *rule) bool {
		last := r.parts[len(r.parts)-1]
		return last != anyParts && !isGlob(last)
	}
	return slices.DeleteFunc(slices.Clone(objects.Children), func(key *profile.Node) bool {
		isInBase := baseByName.Find(deriveColumnName(key.Name, d.options.ColumnNames)) != nil
		return isInBase || slices.ContainsFunc(m.matchChild(key.Name).rules(), namesKey)
	})
}

// checkRootKeys rejects records whose own keys are data. There is no JSON column to
// fall back to, so it requires an email address, or evidence from most keys.
func (d *decider) checkRootKeys(root *profile.Node) error {
	newError := func(cause string, args ...any) diag.Finding {
		return d.newError(root.FindFirst(isNonNull).First, cause, args...).
			WithRemedy("If their values are the records", diag.Option("record_path", `"*"`))
	}
	if root.Collapsed {
		return newError("the top-level keys exceed the limit of %d columns", schema.MaxColumns).Err()
	}
	if !slices.ContainsFunc(d.files, func(f format.File) bool { return f.Format.SupportsRecordPath }) {
		return nil
	}
	keys := d.listUndeclaredKeys(root, d.options.BaseSchema, d.rootMatcher)
	statistics := collectKeyStatistics(root, keys)
	dataKeyCount := statistics.classCounts[dataKey]
	hasDataKeys := dataKeyCount > 0 && 2*dataKeyCount >= len(root.Children) ||
		slices.ContainsFunc(keys, func(key *profile.Node) bool { return isEmailAddress(key.Name) })
	hasObjectValues := statistics.isUniform && len(keys) > 0 && hasKind(keys[0], value.Object)
	hasMapStatistics := statistics.areRare(1) || hasObjectValues && (statistics.areCodes(1) || statistics.areSerials())
	if hasDataKeys || len(keys) == len(root.Children) && hasMapStatistics {
		return newError("the top-level keys %s", dataKeysCause).WithRemedy("If the keys are columns", diag.Override(anyPart, "")).Err()
	}
	return nil
}
