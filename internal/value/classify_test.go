package value

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
)

// checkNumber compares Classify with exact arithmetic.
func checkNumber(t rapid.TB, text string) {
	t.Helper()
	var number Number
	isNumber := text != "" && json.Valid([]byte(text)) && strings.Trim(text, "0123456789-+.eE") == ""
	if parsed := text != "" && number.Parse([]byte(text)) == len(text); parsed != isNumber {
		t.Fatalf("%q: parsed is %t", text, parsed)
	}
	if !isNumber || max(number.Exponent, -number.Exponent) > 400 {
		return
	}
	exact, _ := new(big.Rat).SetString(text)
	scaleBy := func(digits int64) (*big.Int, bool) {
		product := new(big.Rat).Mul(exact, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(digits), nil)))
		return product.Num(), product.IsInt()
	}
	class, _ := number.Classify()
	numeric, isExact := scaleBy(9)
	expected := map[TypeSet]bool{
		InInteger: !number.IsDecimal && exact.Num().IsInt64(),
		InNumeric: isExact && len(new(big.Int).Abs(numeric).String()) <= 38,
		InFloat:   exact.Num().CmpAbs(big.NewInt(1<<53)) <= 0,
	}
	if number.IsDecimal {
		double, _ := strconv.ParseFloat(text, 64)
		count := len(strings.Trim(string(number.IntegerPart)+string(number.FractionPart), "0"))
		printsAs := func(precision int) bool {
			printed, ok := new(big.Rat).SetString(strconv.FormatFloat(double, 'e', precision, 64))
			return ok && printed.Cmp(exact) == 0
		}
		expected[InFloat] = printsAs(-1) || printsAs(count-1)
	}
	for types, isLoadable := range expected {
		if class.LoadableTypes&types != 0 != isLoadable {
			t.Fatalf("%s: loadable as %s should be %t", text, types.List(), isLoadable)
		}
	}
	if wide, isExact := scaleBy(38); class.LoadableTypes&InBigNumeric != 0 && (!isExact || wide.BitLen() > 255) {
		t.Fatalf("%s exceeds BIGNUMERIC", text)
	}
}

func TestNumber_Classify(t *testing.T) {
	for text := range strings.FieldsSeq(`0 -0 9007199254740992 9007199254740993 9223372036854775807 9223372036854775808
		-9223372036854775808 -9223372036854775809 1e308 1e309 5e-324 1e-330 0.1 0.30000000000000004 0.30000000000000005
		99999999999999999999999999999.999999999 1e29 1e-9 1e-10 5.7896044618658097711785492504343953927e38 01 1. .5 - 1e +1`) {
		checkNumber(t, text)
	}
	proptest.Check(t, 30_000, func(t *rapid.T) {
		// Multiplying by an odd constant spreads rapid's small integers over all mantissas.
		mantissaBits := rapid.Uint64().Draw(t, "mantissa") * 0x9E3779B97F4A7C15 >> 11
		double := math.Ldexp(float64(mantissaBits), rapid.IntRange(-100, 0).Draw(t, "exponent"))
		text := rapid.SampledFrom([]string{"", "-"}).Draw(t, "sign") + strconv.FormatFloat(double, 'e',
			rapid.IntRange(14, 19).Draw(t, "digits"), 64)
		checkNumber(t, text)
		mantissa, exponent, _ := strings.Cut(text, "e")
		checkNumber(t, fmt.Sprint(mantissa[:len(mantissa)-1], rapid.IntRange(0, 9).Draw(t, "last digit"), "e", exponent))
	})
}

func FuzzNumber(f *testing.F) {
	for _, text := range []string{"-12", "0.30000000000000004", "9007199254740993.0", "1.5E+300"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkNumber(t, text) })
}

func TestClassifyString_Kind(t *testing.T) {
	for text, expected := range map[string]Kind{
		"2024-02-29": Date, "2023-02-29": Text, "1900-02-29": Text, "0000-01-01": Text, "2024-04-31": Text, "2024/01/02": Text,
		"23:59:59.999999": Time, "24:00:00": Text, "23:59:60": Text, "12:30": Text, "12:30:00.1234567": TooPrecise,
		"2024-01-02T03:04:05": DateTime, "2024-01-02 03:04": Text, "2024-01-02 03:04:05.": Text,
		"2024-01-02T03:04Z": Timestamp, "2024/01/02 03:04:05 UTC": Timestamp, "2024-01-02 03:04:05 -05:00": Timestamp,
		"2024-01-02T03:04:05+0530": Text, "2024-01-02T03:04:05+14:01": Text, "0001-01-01T00:00:00+01:00": Text,
		"9999-12-31T23:59:59-00:01": Text, "2024-01-02T03:04:05.123456789Z": TooPrecise, "007": Text, "true": Text,
	} {
		if class, _ := ClassifyString([]byte(text)); class.Kind != expected {
			t.Errorf("%s: got kind %d, expected %d", text, class.Kind, expected)
		}
	}
}
