package infer_test

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// generator generates JSON records. Each path has a usual kind of value and occasional outliers, so that every column type occurs.
//
// Rapid draws the options, the top-level fields and a seed for each field and record, so a failure shrinks
// to few fields and records. The values come from those seeds, because rapid's own integers are not uniform.
type generator struct {
	*rand.Rand
	source *rand.PCG
	// outlierInterval is the mean number of values per outlier.
	outlierInterval int
}

// valueGenerator returns one JSON value.
type valueGenerator func() string

func newGenerator(outlierInterval int) *generator {
	source := new(rand.PCG)
	return &generator{rand.New(source), source, outlierInterval}
}

// generatedField is a top-level key and the seed of its values.
type generatedField struct {
	name string
	seed uint64
}

var topLevelKeys = []string{"id", "name", "at", "n", "größe", "pack size", "2nd"}

// checkGeneratedFiles calls check with generated files, options to read them with, and a generator for further choices.
func checkGeneratedFiles(t *testing.T, check func(t *rapid.T, g *generator, files []string, options infer.Options)) {
	t.Helper()
	proptest.Check(t, propertyCaseCount, func(t *rapid.T) {
		g := newGenerator(rapid.SampledFrom([]int{3000, 200, 15}).Draw(t, "outlier interval"))
		var fields []generatedField
		for _, name := range topLevelKeys {
			if rapid.Bool().Draw(t, "has "+name) {
				fields = append(fields, generatedField{name, rapid.Uint64().Draw(t, "seed of "+name)})
			}
		}
		minCount := rapid.SampledFrom([]int{1, 3, 12, 40, 250}).Draw(t, "minimum record count")
		records := g.generateRecords(fields, rapid.SliceOfN(rapid.Uint64(), minCount, -1).Draw(t, "record seeds"))
		options := drawOptions(t)
		t.Log(strings.Join(records, ""))
		g.source.Seed(rapid.Uint64().Draw(t, "seed of the check"), uint64(len(records)))
		check(t, g, g.splitIntoFiles(records), options)
	})
}

func pickOne[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) isOneIn(n int) bool { return g.IntN(n) == 0 }

func drawOptions(t *rapid.T) (options infer.Options) {
	if rapid.Bool().Draw(t, "has options") {
		options.TimeZone = rapid.SampledFrom([]string{"", "UTC", "Asia/Kolkata", "America/Bogota"}).Draw(t, "time_zone")
		options.DecimalType = rapid.SampledFrom(decide.DecimalTypes).Draw(t, "decimal_type")
		options.NestedArrays = rapid.SampledFrom(decide.NestedArrayModes).Draw(t, "nested_arrays")
	}
	return options
}

// generateOverride sets a few settings, which may contradict the column.
func (g *generator) generateOverride() (o decide.Override) {
	for range 1 + g.IntN(2) {
		switch g.IntN(10) {
		case 0:
			o.Name = pickOne(g, "a", "ID", "other")
		case 1:
			o.Mode = pickOne(g, "REQUIRED", "REPEATED", "NULLABLE")
		case 2:
			o.Exclude = true
		case 3:
			o.PolicyTags = []string{"pii"}
		case 4:
			o.NestedArrays, o.Tuple = pickOne(g, decide.NestedArrayModes...), pickOne(g, nil, []string{"x"}, []string{"x", "y"})
		case 5:
			o.Format = pickOne(g, "%F", "epoch_seconds")
		default:
			o.Type = pickOne(g, string(pickOne(g, schema.Types...)), "STRING", "JSON", "RECORD", "NUMERIC(20, 4)")
		}
	}
	return o
}

// generateRecords returns one line per seed. A value depends only on the seeds of its field and its record.
func (g *generator) generateRecords(fields []generatedField, seeds []uint64) []string {
	members := make([][]string, len(seeds))
	for _, field := range fields {
		fieldSeed := field.seed + uint64(crc32.ChecksumIEEE([]byte(field.name)))
		g.source.Seed(fieldSeed, 0)
		generateObject := g.newObjectGenerator(0, []string{field.name})
		for i, seed := range seeds {
			g.source.Seed(fieldSeed, seed+1)
			if object := generateObject(); object != "{}" {
				members[i] = append(members[i], object[1:len(object)-1])
			}
		}
	}
	records := make([]string, len(seeds))
	for i, seed := range seeds {
		if seed%3 == 1 {
			slices.Reverse(members[i])
		}
		records[i] = "{" + strings.Join(append([]string{fmt.Sprint(`"row": `, i)}, members[i]...), ",") + "}\n"
	}
	return records
}

// splitIntoFiles distributes the records over non-empty files.
func (g *generator) splitIntoFiles(records []string) (files []string) {
	for len(records) > 0 {
		count := 1 + g.IntN(len(records))
		files, records = append(files, strings.Join(records[:count], "")), records[count:]
	}
	return files
}

func (g *generator) newValueGenerator(depth int) valueGenerator {
	usual := g.newScalarGenerator()
	switch choice := g.IntN(20 + 6*depth); {
	case choice < 4:
		usual = g.newObjectGenerator(depth+1, []string{"a", "b", "kind", "value", "é"})
	case choice < 8:
		usual = g.newArrayGenerator(g.newValueGenerator(depth + 1))
	case choice == 8:
		usual = g.newMapGenerator(g.newValueGenerator(depth + 2))
	case choice == 9:
		levels, inner := 12+g.IntN(5), g.newValueGenerator(depth+4)
		usual = func() string { return strings.Repeat(`{"d":`, levels) + inner() + strings.Repeat("}", levels) }
	}
	nullInterval := pickOne(g, 3, 50, 1000, 1000)
	return func() string {
		switch {
		case g.isOneIn(g.outlierInterval):
			return pickOne(g, g.newScalarGenerator()(), g.newScalarGenerator()(), "{}", "[]", "[[]]", "[null]", `{"a": [1]}`, `[{"b": "x"}, 2]`)
		case g.isOneIn(nullInterval):
			return "null"
		}
		return usual()
	}
}

func (g *generator) newObjectGenerator(depth int, names []string) valueGenerator {
	names = names[g.IntN(len(names)):]
	generators := make([]valueGenerator, len(names))
	for i := range generators {
		generators[i] = g.newValueGenerator(depth)
	}
	space := pickOne(g, "", " ", " \t")
	return func() string {
		var members []string
		for i, name := range names {
			if g.isOneIn(20) {
				name = strings.ToUpper(name)
			}
			if !g.isOneIn(6) {
				members = append(members, `"`+name+`":`+space+generators[i]())
			}
		}
		// A duplicate key at the top level is an error.
		if depth > 0 && g.isOneIn(2*g.outlierInterval) {
			members = append(members, `"`+pickOne(g, "$ref", "a.b", "", names[0], strings.ToUpper(names[0]))+`": 1`)
		}
		if g.isOneIn(3) {
			g.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		}
		return "{" + strings.Join(members, ","+space) + "}"
	}
}

func (g *generator) newArrayGenerator(element valueGenerator) valueGenerator {
	return func() string {
		elements := make([]string, g.IntN(4))
		for i := range elements {
			elements[i] = element()
		}
		return "[" + strings.Join(elements, ",") + "]"
	}
}

func (g *generator) newMapGenerator(value valueGenerator) valueGenerator {
	format := pickOne(g, "user%d@example.com", "sku_%d", "%d")
	return func() string { return fmt.Sprintf(`{"`+format+`": %s}`, g.IntN(5000), value()) }
}

func (g *generator) generateDigits(count int) string {
	text := []byte{byte('1' + g.IntN(9))}
	for len(text) < count {
		text = append(text, pickOne(g, '0', '9', byte('0'+g.IntN(10))))
	}
	return string(text)
}

func (g *generator) newScalarGenerator() valueGenerator {
	size, sign := pickOne(g, 2, 8, 16, 19, 31, 41), pickOne(g, "", "-")
	integer := func() string { return sign + g.generateDigits(1+g.IntN(size)) }
	decimal := func() string { return integer() + "." + pickOne(g, "", "0") + g.generateDigits(1+g.IntN(1+size/2)) }
	withOutliers := func(usual string, outliers ...string) string {
		if g.isOneIn(g.outlierInterval) {
			return pickOne(g, outliers...)
		}
		return usual
	}
	date := func() string {
		return withOutliers(fmt.Sprintf("%d-%02d-%02d", 1960+g.IntN(90), 1+g.IntN(12), 1+g.IntN(28)), "2023-02-29", "2024-02-29",
			"1900-02-29", "2024/01/31", "2024-1-5", "0000-01-01")
	}
	timeOfDay := func() string {
		return withOutliers(fmt.Sprintf("%02d:%02d:%02d", g.IntN(24), g.IntN(60), g.IntN(60)), "24:00:00", "23:59:60",
			"10:30") + withOutliers(pickOne(g, "", "."+g.generateDigits(1+g.IntN(6))), ".", ".1234567", ".123456000")
	}
	dateTime := func() string {
		return withOutliers(date()+pickOne(g, "T", " ")+timeOfDay(), "0001-01-01T00:00:00", "9999-12-31T23:59:59")
	}
	quoted := func(text valueGenerator) valueGenerator { return func() string { return `"` + text() + `"` } }
	oneOf := func(texts ...string) valueGenerator { return func() string { return pickOne(g, texts...) } }
	return pickOne(g,
		integer, integer, decimal, decimal,
		func() string { return pickOne(g, integer, decimal)() },
		func() string { return fmt.Sprint(g.NormFloat64() * pickOne(g, 1e-9, 1, 1e6, 1e22)) },
		func() string { return fmt.Sprintf("%sE%d", decimal(), g.IntN(2*size*size)-size*size) },
		func() string {
			return withOutliers(fmt.Sprint(g.IntN(100)), "9007199254740992", "9007199254740993", "9223372036854775807",
				"9223372036854775808", "-9223372036854775808",
				"-9223372036854775809", "18446744073709551615", "18446744073709551616", "-0", "-0.0", "1.0", "1e2", "0e999", "5e-324", "2e-324",
				"1.7976931348623159e308")
		},
		oneOf("true", "false"),
		quoted(date), quoted(timeOfDay), quoted(dateTime),
		quoted(func() string {
			return dateTime() + withOutliers(pickOne(g, "Z", " UTC", "+05:30", " -08:00"), "", "z", "+0530", "+15:00", "+05", " Europe/Paris")
		}),
		quoted(pickOne(g, integer, decimal)),
		quoted(oneOf("", "007", "true", "false", "NaN", "aGk=", "1e5")),
		quoted(pickOne(g, oneOf("true", "false"), oneOf("aGk=", "AAAA"), oneOf("POINT(1 2)"), oneOf("NaN", "1.5"))),
		quoted(oneOf("plain", `a \"quote\" and \\`, `\u00e9\ud83d\ude00\n`, "名前", `\u0000`, `{\"a\": 1}`, "31.01.2024")),
	)
}
