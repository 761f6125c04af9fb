package decide

import (
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// deriveColumnName returns the name for a key under column_names.
func deriveColumnName(key, namingStyle string) string {
	switch namingStyle {
	case NamesClassic:
		return schema.ClassicName(removeAccents(key))
	case NamesSnakeCase:
		return schema.ClassicName(convertToSnakeCase(removeAccents(key)))
	}
	return schema.LegalName(key)
}

// ligatures transliterates the Latin letters that Unicode does not decompose.
var ligatures = strings.NewReplacer(
	"ß", "ss", "æ", "ae", "Æ", "AE", "œ", "oe", "Œ", "OE",
	"ø", "o", "Ø", "O", "ł", "l", "Ł", "L", "đ", "d", "Đ", "D", "ı", "i",
)

func removeAccents(key string) string {
	if !strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII }) {
		return key
	}
	// None of the three steps can fail.
	plain, _, _ := transform.String(transform.Chain(norm.NFKD, runes.Remove(runes.In(unicode.Mn)), norm.NFC), key)
	return ligatures.Replace(plain)
}

// convertToSnakeCase lower-cases the words of a key and joins them with underscores.
// Unlike the usual libraries it treats any punctuation as a word boundary, and keeps
// digits and leading underscores in place, as in "md5" and "_id".
func convertToSnakeCase(key string) string {
	words := strings.TrimLeft(key, "_")
	var out strings.Builder
	out.WriteString(key[:len(key)-len(words)])
	letters, isBoundary, hasOutput := []rune(words), false, false
	for i, r := range letters {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			isBoundary = true
			continue
		}
		if i > 0 && unicode.IsUpper(r) {
			endsAcronym := i+1 < len(letters) && unicode.IsLower(letters[i+1])
			isBoundary = isBoundary || !unicode.IsUpper(letters[i-1]) || endsAcronym
		}
		if isBoundary && hasOutput {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
		isBoundary, hasOutput = false, true
	}
	return out.String()
}
