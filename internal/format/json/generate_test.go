package json

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"pgregory.net/rapid"
)

// generator writes records whose columns mostly have one kind of value, so that
// the scanner's fast paths are trained and then tested with similar values.
type generator struct{ *rand.Rand }

func (g generator) pickOne(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) generateDigits(maxDigits int) string {
	var text strings.Builder
	for range 1 + g.IntN(maxDigits) {
		text.WriteString(g.pickOne("0", "0", "1", "2", "5", "8", "9", "9"))
	}
	return text.String()
}

func (g generator) generateInteger(maxDigits int) string {
	digits := strings.TrimLeft(g.generateDigits(maxDigits), "0")
	if digits == "" {
		digits = "0"
	}
	return g.pickOne("", "", "-") + digits
}

func (g generator) generateTemporal(layout string) string {
	text := []byte(time.UnixMicro(g.Int64N(4e15)).In(time.FixedZone("", 3600*g.IntN(3))).Format(layout))
	if g.IntN(150) == 0 {
		text[g.IntN(len(text))] = g.pickOne("0", "1", "2", "3", "6", "9", "/", ":", "x")[0]
	}
	return `"` + string(text) + `"`
}

// newValueGenerator makes the source of one column's values.
func (g generator) newValueGenerator(depth int) func() string {
	size := 1 + g.IntN(21)
	layout := g.pickOne(time.RFC3339, time.RFC3339Nano, time.DateOnly, time.TimeOnly, time.DateTime, time.RubyDate, time.RFC1123Z,
		"2006-01-02T15:04:05.000000000Z", "2006-01-02 15:04 -07:00", "02.01.2006", "1/2/2006 3:04 PM", "2 January 2006", "02/01/06")
	generators := []func() string{
		func() string { return g.generateInteger(size) },
		func() string { return g.generateInteger(1+size/3) + "." + g.generateDigits(size) },
		func() string {
			return g.generateInteger(2) + g.pickOne("", "."+g.generateDigits(size)) + g.pickOne("e", "E-", "e+") + g.generateDigits(1+size/8)
		},
		func() string { return strconv.FormatFloat(g.NormFloat64()/float64(1+g.IntN(1e6)), 'g', -1, 64) },
		func() string { return `"` + g.generateInteger(size) + `"` },
		func() string { return `"` + g.generateInteger(4) + "." + g.generateDigits(size) + `"` },
		func() string { return fmt.Sprintf(`"%0*x"`, 4*(1+size/6), g.IntN(1<<16)) },
		func() string { return g.generateTemporal(layout) },
		func() string { return g.generateTemporal(layout) },
		func() string { return g.pickOne("true", "false", "null", `""`, `"true"`) },
		func() string {
			var text strings.Builder
			for range g.IntN(size) {
				text.WriteString(g.pickOne("kiln ", "é", "печь ", "窯", "한", "ก", "🏺", `\n`, `\"`, `\u00e9`, `\ud83c\udffa`))
			}
			return `"` + text.String() + `"`
		},
	}
	if depth < 3 && g.IntN(5) == 0 {
		return g.newObjectGenerator(depth + 1)
	}
	if depth < 3 && g.IntN(6) == 0 {
		element := g.newValueGenerator(depth + 1)
		return func() string {
			return "[" + g.pickOne("", element(), element()+g.pickOne(",", ", ", " ,")+element()) + "]"
		}
	}
	usual := generators[g.IntN(len(generators))]
	return func() string {
		if g.IntN(400) == 0 {
			return generators[g.IntN(len(generators))]()
		}
		return usual()
	}
}

func (g generator) newObjectGenerator(depth int) func() string {
	names := []string{"a", "A", "id", "created_at", "profile_image_url", "profile_image_url_https", `q\"`, "é", ""}
	g.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	columns := make([]func() string, 1+g.IntN(len(names)))
	for i := range columns {
		columns[i] = g.newValueGenerator(depth)
	}
	colon := g.pickOne(":", ": ", " : ")
	return func() string {
		var members []string
		for i, column := range columns {
			if g.IntN(200) == 0 {
				i = g.IntN(len(columns))
			}
			if g.IntN(10) > 0 {
				members = append(members, `"`+names[i]+`"`+colon+column())
			}
		}
		return "{" + strings.Join(members, ",") + "}"
	}
}

// recordRun is a sequence of records that come from one seed.
type recordRun struct {
	seed  uint64
	count int
}

// recordRuns shrinks to few and short runs. Training the fast paths requires more values than rapid can draw one by one.
var recordRuns = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) recordRun {
	return recordRun{rapid.Uint64().Draw(t, "seed"), 1 << rapid.IntRange(0, 9).Draw(t, "log2 of the record count")}
}), 1, -1)

// generateLines returns the records of runs, whose columns are determined by columnSeed.
func generateLines(columnSeed uint64, runs ...recordRun) (lines []byte) {
	source := rand.NewPCG(columnSeed, 0)
	generateRecord := generator{rand.New(source)}.newObjectGenerator(0)
	for _, run := range runs {
		source.Seed(columnSeed, run.seed+1)
		for range run.count {
			lines = append(append(lines, generateRecord()...), '\n')
		}
	}
	return lines
}
