package csv

import (
	"bytes"

	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// groupSeparators may separate thousands, unless they are the decimal separator.
var groupSeparators = []string{",", ".", " ", "'", "\u00a0", "\u202f", "\u2009", "’"}

func countDigits(text []byte) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

// cutSign also accepts the accounting forms (7.25) and 7.25-. Without a separator,
// those are as likely a footnote, (1), or a grade, 2-.
func cutSign(text []byte) (magnitude []byte, isNegative bool) {
	switch n := len(text); {
	case text[0] == '-':
		return text[1:], true
	case bytes.HasPrefix(text, []byte("−")):
		return text[len("−"):], true
	case text[0] == '(' && text[n-1] == ')' && hasSeparator(text):
		return text[1 : n-1], true
	case text[n-1] == '-' && hasSeparator(text):
		return text[:n-1], true
	case text[0] == '+' && hasFewDecimals(text):
		return text[1:], false
	}
	return text, false
}

// hasFewDecimals distinguishes the credit +12.50 from the phone numbers +1.5551234 and +34.600.123.
func hasFewDecimals(text []byte) bool {
	const maxScale = 6
	last := bytes.LastIndexAny(text, decimalSeparators)
	return last > 0 && len(text)-last-1 <= maxScale && bytes.IndexByte(text, text[last]) == last
}

func hasSeparator(text []byte) bool {
	return bytes.IndexByte(text, '.') >= 0 || bytes.IndexByte(text, ',') >= 0
}

// appendNumber rewrites a number in JSON's grammar. For any other text, the result is not a JSON number.
func appendNumber(out, text []byte, decimal byte) []byte {
	text, isNegative := cutSign(text)
	if isNegative {
		out = append(out, '-')
	}
	n := countDigits(text)
	if n == 0 && len(text) > 0 && text[0] == decimal {
		out = append(out, '0')
	}
	out = append(out, text[:n]...)
	if 1 <= n && n <= 3 && n < len(text) && text[0] != '0' && text[n] != decimal {
		out, text = appendGroups(out, text[n:], n)
	} else {
		text = text[n:]
	}
	switch {
	case len(text) == 0:
	case text[0] == decimal:
		out, text = append(out, '.'), text[1:]
	case text[0] == '.':
		out = append(out, ',')
	}
	return append(out, text...)
}

// appendGroups consumes groups of three digits, and the Indian groups of two before the last.
func appendGroups(out, text []byte, leading int) (_, rest []byte) {
	for _, separator := range groupSeparators {
		pairs := separator == "," && leading <= 2
		for bytes.HasPrefix(text, []byte(separator)) {
			group := text[len(separator):]
			n := countDigits(group)
			pairs = pairs && n == 2 && bytes.HasPrefix(group[n:], []byte(separator))
			if n != 3 && !pairs {
				return out, text
			}
			out, text = append(out, group[:n]...), group[n:]
			if !bytes.HasPrefix(text, []byte(separator)) {
				return out, text
			}
		}
	}
	return out, text
}

// normalizeNonFinite returns BigQuery's literal for NaN or an infinity, or "" for any other text.
func normalizeNonFinite(text []byte) string {
	switch string(text) {
	case "NaN", "nan", "NAN":
		return "NaN"
	case "Infinity", "Inf", "inf", "INF":
		return "Infinity"
	case "-Infinity", "-Inf", "-inf", "-INF":
		return "-Infinity"
	}
	return ""
}

func (c *classifier) classifyNumber(text []byte) (lexicalClass, bool) {
	if word := normalizeNonFinite(text); word != "" {
		class := value.Class{Kind: value.Decimal, LoadableTypes: value.InFloat | value.InString}
		if word != string(text) {
			class = requireConversion(class)
		}
		return newCellClass(typedCell, class), true
	}
	magnitude, _ := cutSign(text)
	if len(magnitude) == 0 || magnitude[len(magnitude)-1]-'0' > 9 {
		return lexicalClass{}, false
	}
	if first := magnitude[0]; first-'0' > 9 && first != '.' && first != ',' {
		return newCellClass(codeCell, textClass), first == '+' && isCode(text[1:])
	}
	if n := countDigits(text); n > 0 && n < len(text) && text[n] == 'E' && countDigits(text[n+1:]) == len(text)-n-1 {
		// 12E3 is a part number or a seat. Programs write 12E+3, 1.2E4 or 12e3.
		return lexicalClass{}, false
	}
	lexical := lexicalClass{Kind: typedCell, Ambiguous: resemblesPhoneOrIP(text)}
	lexical.Classes[decimalPoint] = c.readNumber(text, decimalPoint)
	if hasSeparator(text) {
		lexical.Kind, lexical.Classes[decimalComma] = separatedNumberCell, c.readNumber(text, decimalComma)
	} else {
		lexical.Classes[decimalComma], c.sizes[decimalComma] = lexical.Classes[decimalPoint], c.sizes[decimalPoint]
	}
	if lexical.Classes == [2]value.Class{} {
		return newCellClass(codeCell, textClass), text[0] == '0' && isCode(text)
	}
	return lexical, true
}

// isCode accepts digits with at most one decimal separator.
func isCode(text []byte) bool {
	text = text[countDigits(text):]
	if len(text) > 0 && (text[0] == '.' || text[0] == ',') {
		text = text[1:]
	}
	return countDigits(text) == len(text)
}

func (c *classifier) readNumber(text []byte, separator int) (class value.Class) {
	var number value.Number
	c.scratch = appendNumber(c.scratch[:0], text, decimalSeparators[separator])
	if number.Parse(c.scratch) != len(c.scratch) {
		return class
	}
	class, c.sizes[separator] = number.Classify()
	class.LoadableTypes &^= value.InJSON
	if !bytes.Equal(c.scratch, text) {
		return requireConversion(class)
	}
	return class
}

// resemblesPhoneOrIP matches the patterns of 601 234 567 and 192.168.100.200.
func resemblesPhoneOrIP(text []byte) bool {
	n := len(text)
	return n == len("601 234 567") && text[3] == ' ' && text[7] == ' ' ||
		n >= len("1.168.100.200") && n <= len("192.168.100.200") && text[n-4] == '.' && text[n-8] == '.' && text[n-12] == '.'
}
