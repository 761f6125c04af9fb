package load

import (
	"encoding/base64"
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// dialect is the origin of a value. Each has its own parsing rules.
type dialect int

const (
	csvFile dialect = iota
	jsonFile
	streamed // tabledata.insertAll and query parameters, which also accept SQL literal formats
)

// parser reads scalars from their text.
type parser struct {
	dialect dialect
	zone    *time.Location
	formats map[data.Kind]format
}

// ParseValue parses a query parameter or a stored value, and applies the type parameters of f.
func ParseValue(f *data.Field, text string) (data.Value, error) {
	return (&parser{dialect: streamed, zone: time.UTC}).parseScalar(f, text)
}

func compileLazily(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + expression + ")$") })
}

var (
	decimalPattern  = compileLazily(`([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,4}))?`)
	durationPattern = compileLazily(`P(?:(-?\d{1,5})Y)?(?:(-?\d{1,6})M)?(?:(-?\d{1,7})D)?` +
		`T(?:(-?\d{1,8})H)?(?:(-?\d{1,10})M)?(?:(-?\d{1,12}(?:\.\d{1,6})?)S)?`)
	wktPattern = compileLazily(`(?i)(?:(?:MULTI)?(?:POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION) *(?:EMPTY|\([-+\w\s.,()]*\))`)
	wkbPattern = compileLazily(`(?i)0[01](?:[0-9a-f]{2}){8,}`)
)

func (p *parser) parseScalar(f *data.Field, text string) (data.Value, error) {
	value, ok := p.tryParseScalar(f, text)
	if !ok {
		return data.Value{}, errors.New(formatParseError(f.Kind(), text))
	}
	return value, nil
}

// formatParseError quotes the value, as BigQuery's messages do.
func formatParseError(kind data.Kind, text string) string {
	switch kind {
	case data.Bool, data.Int64, data.Float64:
		return "Could not convert value 'string_value: \"" + text + "\"' to " + strings.ToLower(kind.LegacyName())
	case data.Date, data.Time, data.Datetime:
		return "Invalid " + strings.ToLower(string(kind)) + " string \"" + text + "\""
	case data.Timestamp:
		return "Could not parse '" + text + "' as a timestamp. Required format is YYYY-MM-DD HH:MM[:SS[.SSSSSS]]"
	default:
		return "Invalid " + string(kind) + " value: " + text
	}
}

func (p *parser) tryParseScalar(f *data.Field, text string) (data.Value, bool) {
	switch kind := f.Kind(); kind {
	case data.String:
		return data.Scalar(text), f.MaxLength == 0 || utf8.RuneCountInString(text) <= int(f.MaxLength)
	case data.Bytes:
		b, err := base64.StdEncoding.Strict().DecodeString(text)
		return data.Scalar(text), err == nil && !strings.ContainsAny(text, "\r\n") && (f.MaxLength == 0 || len(b) <= int(f.MaxLength))
	case data.Bool:
		return parseBool(text)
	case data.Int64:
		n, err := strconv.ParseInt(text, 10, 64)
		plain := strconv.FormatInt(n, 10)
		return data.Scalar(plain), err == nil && (plain == text || text == "-0")
	case data.Float64:
		return p.parseFloat(text)
	case data.Numeric, data.BigNumeric:
		return parseDecimal(f, text)
	case data.JSON:
		stored, err := normalizeJSON([]byte(text))
		return data.Scalar(stored), err == nil
	case data.Geography:
		return data.Scalar(text), isGeography(text)
	case data.Interval:
		return p.parseInterval(text)
	case data.Range:
		return p.parseRange(f, text)
	default:
		return p.parseTime(kind, text)
	}
}

func parseBool(text string) (data.Value, bool) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1":
		return data.Scalar("true"), true
	case "false", "f", "no", "n", "0":
		return data.Scalar("false"), true
	}
	return data.Value{}, false
}

func (p *parser) parseFloat(text string) (data.Value, bool) {
	if text == "NaN" || text == "Infinity" || text == "-Infinity" {
		return data.Scalar(text), true
	}
	f, err := strconv.ParseFloat(text, 64)
	return data.FloatValue(f), err == nil &&
		(p.dialect == streamed || strings.Trim(text, "0123456789+-.eE") == "" && !strings.Contains(text, "_"))
}

// parseScaledInteger returns text times 10^scale, truncated towards zero, and the
// remainder as rest/unit.
func parseScaledInteger(text string, scale int) (n, rest, unit *big.Int, ok bool) {
	m := decimalPattern().FindStringSubmatch(text)
	if m == nil || m[2]+m[3] == "" {
		return nil, nil, nil, false
	}
	n, _ = new(big.Int).SetString(m[1]+m[2]+m[3], 10)
	exponent, _ := strconv.Atoi(m[4])
	shift := scale + exponent - len(m[3])
	unit = data.Pow10(max(0, -shift))
	n, rest = n.QuoRem(n.Mul(n, data.Pow10(max(0, shift))), unit, new(big.Int))
	return n, rest, unit, true
}

// parseDecimal rounds only for a column that has a precision.
func parseDecimal(f *data.Field, text string) (data.Value, bool) {
	integerDigits, scale := f.Digits()
	n, rest, unit, ok := parseScaledInteger(text, scale)
	if !ok || rest.Sign() != 0 && f.Precision == 0 {
		return data.Value{}, false
	}
	half := new(big.Int).Lsh(rest, 1).CmpAbs(unit)
	if half > 0 || half == 0 && (f.RoundingMode != "ROUND_HALF_EVEN" || n.Bit(0) == 1) {
		n.Add(n, big.NewInt(int64(rest.Sign())))
	}
	fits256Bits := n.BitLen() < 256 || new(big.Int).Not(n).BitLen() < 256
	return data.DecimalValue(n, scale), fits256Bits && n.CmpAbs(data.Pow10(integerDigits+scale)) < 0
}

// isGeography checks the form of WKT, hex WKB or GeoJSON, not the geometry.
func isGeography(text string) bool {
	var geometry struct {
		Type string `json:"type"`
	}
	if json.Unmarshal([]byte(text), &geometry) == nil {
		return wktPattern().MatchString(geometry.Type + " EMPTY")
	}
	return wkbPattern().MatchString(text) || wktPattern().MatchString(text) && strings.Count(text, "(") == strings.Count(text, ")")
}

func (p *parser) parseInterval(text string) (data.Value, bool) {
	m := durationPattern().FindStringSubmatch(text)
	if p.dialect == csvFile || p.dialect == streamed && m == nil {
		span, ok := data.ParseInterval(text)
		return span.Value(), ok
	}
	if m == nil || text == "PT" {
		return data.Value{}, false
	}
	parsePart := func(i, scale int) int64 {
		if n, _, _, ok := parseScaledInteger(m[i], scale); ok {
			return n.Int64()
		}
		return 0
	}
	span := data.IntervalParts{
		Months: 12*parsePart(1, 0) + parsePart(2, 0), Days: parsePart(3, 0), Micros: 3600*parsePart(4, 6) + 60*parsePart(5, 6) + parsePart(6, 6),
	}
	return span.Value(), span.InRange()
}

func (p *parser) parseRange(f *data.Field, text string) (data.Value, bool) {
	inner, opened := strings.CutPrefix(text, "[")
	inner, closed := strings.CutSuffix(inner, ")")
	start, end, split := strings.Cut(inner, ", ")
	if !opened || !closed || !split || p.dialect == jsonFile {
		return data.Value{}, false
	}
	return p.parseRangeBounds(f, start, end)
}

func (p *parser) parseRangeBounds(f *data.Field, start, end string) (data.Value, bool) {
	ends := make([]data.Value, 2)
	for i, text := range []string{start, end} {
		if !strings.EqualFold(text, "UNBOUNDED") && !strings.EqualFold(text, "NULL") {
			var ok bool
			if ends[i], ok = p.parseTime(data.ParseKind(f.RangeElement.Type), text); !ok {
				return data.Value{}, false
			}
		}
	}
	ordered := strings.TrimSuffix(ends[0].Text, "Z") < strings.TrimSuffix(ends[1].Text, "Z")
	return data.List(ends...), ordered || !ends[1].Valid
}
