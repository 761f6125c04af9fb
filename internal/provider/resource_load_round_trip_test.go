package provider

import (
	"encoding/base64"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/bqschema/terraform-provider-bqschema/internal/cli"
)

// encodedValue is one value in JSON: as a load job reads it, as only conversion does
// (if that differs), and as `bqschema read` must give it back (if that differs).
type encodedValue struct{ loadable, convertible, expected string }

// roundTripType is a column type, with the overrides that its two encodings need.
type roundTripType struct {
	name, loadableOverride, convertibleOverride string
	generator                                   func(*rand.Rand) encodedValue
}

func quoteJSON(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted)
}

func generateDecimal(random *rand.Rand, integerDigits, fractionDigits int) string {
	generateDigits := func(count int) (text string) {
		for range count {
			text += strconv.Itoa(1 + random.IntN(9))
		}
		return text
	}
	return pickOne(random, "", "-") + generateDigits(pickRandom(random, []int{1, integerDigits})) + "." +
		generateDigits(pickRandom(random, []int{1, fractionDigits}))
}

func newTemporalType(name, format, loadable, convertible, read string) roundTripType {
	return roundTripType{name: name, convertibleOverride: fmt.Sprintf("format = %q", format), generator: func(random *rand.Rand) encodedValue {
		first, last := time.Date(1, 1, 2, 0, 0, 0, 0, time.UTC).UnixMicro(), time.Date(9999, 12, 30, 0, 0, 0, 0, time.UTC).UnixMicro()
		t := time.UnixMicro((first+random.Int64N(last-first))/2*2 + 1).UTC()
		local := t
		if name == "TIMESTAMP" {
			local = t.In(time.FixedZone("", (random.IntN(49)-24)*1800))
		}
		return encodedValue{quoteJSON(local.Format(loadable)), quoteJSON(local.Format(convertible)), quoteJSON(t.Format(read))}
	}}
}

func newOverriddenType(name string, value func(*rand.Rand) encodedValue) roundTripType {
	override := fmt.Sprintf("type = %q", name)
	return roundTripType{name, override, override, value}
}

// roundTripTypes lacks RANGE, which has a documented format only in CSV.
var roundTripTypes = []roundTripType{
	{name: "BOOLEAN", generator: func(random *rand.Rand) encodedValue { return encodedValue{loadable: pickOne(random, "true", "false")} }},
	{name: "INTEGER", convertibleOverride: `type = "INTEGER"`, generator: func(random *rand.Rand) encodedValue {
		text := fmt.Sprint(pickRandom(random, []int64{math.MinInt64, math.MaxInt64, 1<<53 + 1, 0, -random.Int64(), random.Int64N(1000)}))
		return encodedValue{loadable: text, convertible: text + ".00"}
	}},
	{name: "FLOAT", generator: func(random *rand.Rand) encodedValue {
		value := pickRandom(random, []float64{math.MaxFloat64, math.SmallestNonzeroFloat64, 0.1, random.NormFloat64(), random.Float64() * 1e200})
		return encodedValue{loadable: strconv.FormatFloat(value, 'e', -1, 64), expected: strconv.FormatFloat(value, 'g', -1, 64)}
	}},
	newOverriddenType("FLOAT", func(random *rand.Rand) encodedValue {
		return encodedValue{loadable: pickOne(random, `"NaN"`, `"Infinity"`, `"-Infinity"`, "-2.5")}
	}),
	{name: "NUMERIC", generator: func(random *rand.Rand) encodedValue { return encodedValue{loadable: generateDecimal(random, 29, 9)} }},
	{name: "BIGNUMERIC", generator: func(random *rand.Rand) encodedValue { return encodedValue{loadable: generateDecimal(random, 38, 38)} }},
	{name: "STRING", generator: func(random *rand.Rand) encodedValue {
		return encodedValue{
			loadable: quoteJSON(generateText(random, 4, "007", `"`, `\`, "\n", "\r\n", " ", ",", ";", "é", "名前", "😀", "null", "\t")),
		}
	}},
	newOverriddenType("BYTES", func(random *rand.Rand) encodedValue {
		content := make([]byte, 1+random.IntN(12))
		for i := range content {
			content[i] = byte(random.Uint32())
		}
		return encodedValue{loadable: quoteJSON(base64.StdEncoding.EncodeToString(content))}
	}),
	newTemporalType("DATE", "%d.%m.%Y", time.DateOnly, "2.1.2006", time.DateOnly),
	newTemporalType("TIME", "%I:%M:%S %p", "15:04:05.000000", "3:04:05.000000 PM", "15:04:05.000000"),
	newTemporalType("DATETIME", "%m/%d/%Y %T", "2006-01-02T15:04:05.000000", "1/2/2006 15:04:05.000000", "2006-01-02T15:04:05.000000"),
	newTemporalType("TIMESTAMP", "%a %b %d %T %z %Y", time.RFC3339Nano, "Mon Jan 02 15:04:05.000000 -0700 2006", time.RFC3339Nano),
	newOverriddenType("GEOGRAPHY", func(random *rand.Rand) encodedValue {
		return encodedValue{loadable: fmt.Sprintf(`"POINT(%d.5 %d.25)"`, random.IntN(179), -1-random.IntN(89))}
	}),
	newOverriddenType("JSON", func(random *rand.Rand) encodedValue {
		return encodedValue{loadable: pickOne(random, `{"a":[1,null,{"b":"é"}]}`, `[[1],[2.5,"x"]]`, "18446744073709551615", `"text"`, "true")}
	}),
	newOverriddenType("INTERVAL", func(random *rand.Rand) encodedValue {
		parts := []any{random.IntN(100), random.IntN(12), random.IntN(400), random.IntN(100), random.IntN(60), random.IntN(60)}
		return encodedValue{loadable: fmt.Sprintf(`"P%dY%dM%dDT%dH%dM%dS"`, parts...)}
	}),
}

func formatRoundTripColumn(i int) string {
	return fmt.Sprintf("c%d_%s", i, strings.ToLower(roundTripTypes[i].name))
}

// joinEncodedValues puts values between brackets. An empty encoding omits its value.
func joinEncodedValues(opening, closing string, values []encodedValue) encodedValue {
	join := func(encoding func(encodedValue) string) string {
		var texts []string
		for _, value := range values {
			if text := encoding(value); text != "" {
				texts = append(texts, text)
			}
		}
		return opening + strings.Join(texts, ",") + closing
	}
	return encodedValue{
		join(func(v encodedValue) string { return v.loadable }), join(func(v encodedValue) string { return v.convertible }),
		join(func(v encodedValue) string { return v.expected }),
	}
}

func (s encodedValue) withKey(name string) encodedValue {
	key := quoteJSON(name) + ":"
	return encodedValue{key + s.loadable, key + s.convertible, key + s.expected}
}

func (k roundTripType) generateValue(random *rand.Rand) encodedValue {
	value := k.generator(random)
	if value.convertible == "" {
		value.convertible = value.loadable
	}
	if value.expected == "" {
		value.expected = value.loadable
	}
	return value
}

func generateArray(random *rand.Rand, element func() encodedValue) encodedValue {
	elements := make([]encodedValue, random.IntN(3))
	for i := range elements {
		elements[i] = element()
	}
	return joinEncodedValues("[", "]", elements)
}

// generateMembers has a value of each kind, or an array of them.
func generateMembers(random *rand.Rand, repeated bool) (members []encodedValue) {
	for i, kind := range roundTripTypes {
		switch {
		case repeated && kind.name == "JSON":
		case repeated:
			members = append(members,
				generateArray(random, func() encodedValue { return kind.generateValue(random) }).withKey(formatRoundTripColumn(i)))
		case random.IntN(8) > 0:
			members = append(members, kind.generateValue(random).withKey(formatRoundTripColumn(i)))
		case kind.name != "JSON":
			null := encodedValue{"null", "null", "null"}.withKey(formatRoundTripColumn(i))
			members = append(members, encodedValue{loadable: null.loadable, expected: null.expected})
		}
	}
	return members
}

func generateRoundTripRecord(random *rand.Rand, row int) encodedValue {
	id := strconv.Itoa(row)
	return joinEncodedValues("{", "}", append(generateMembers(random, false),
		encodedValue{id, id, id}.withKey("id"),
		joinEncodedValues("{", "}", generateMembers(random, true)).withKey("arrays"),
		generateArray(random, func() encodedValue { return joinEncodedValues("{", "}", generateMembers(random, false)) }).withKey("records")))
}

// buildRoundTripConfig infers, creates and loads a table that is named after its one file.
func buildRoundTripConfig(f loadFixture, name string, asIs bool) string {
	var overrides strings.Builder
	if asIs && strings.Contains(name, "csv") {
		overrides.WriteString(`span = { type = "RANGE<DATE>" }` + "\n")
	}
	for i, kind := range roundTripTypes {
		text := kind.convertibleOverride
		if asIs {
			text = kind.loadableOverride
		}
		if text != "" {
			fmt.Fprintf(&overrides, "%q = { %s }\n", "**."+formatRoundTripColumn(i), text)
		}
	}
	return fmt.Sprintf(`
		data "bqschema_inferred" %[1]q {
		  files     = ["%[2]s/%[1]s"]
		  overrides = { %[3]s }
		}
		resource "bqschema_table" %[1]q {
		  dataset_id          = "$DATASET"
		  table_id            = %[1]q
		  shape               = data.bqschema_inferred.%[1]s.shape
		  deletion_protection = false
		}
		resource "bqschema_load" %[1]q {
		  dataset_id = "$DATASET"
		  table_id   = bqschema_table.%[1]s.table_id
		  files      = data.bqschema_inferred.%[1]s.files
		  overrides  = data.bqschema_inferred.%[1]s.overrides
		}`, name, f.directory, overrides.String())
}

// listLeafValues lists the values of a record by path, with every digit as it is written.
func listLeafValues(t *testing.T, record string) map[string]string {
	t.Helper()
	leaves := map[string]string{}
	for decoder := jsontext.NewDecoder(strings.NewReader(record)); decoder.PeekKind() != 0; {
		token, err := decoder.ReadToken()
		if err != nil {
			t.Fatal(err)
		}
		text := token.Kind().String() + " " + token.String()
		if path := string(decoder.StackPointer()); token.Kind() == '0' && strings.Contains(path, "_float") {
			double, _ := strconv.ParseFloat(token.String(), 64)
			text = fmt.Sprint(double)
		}
		leaves[string(decoder.StackPointer())] = text
	}
	return leaves
}

// expectReadBack compares every value that `bqschema read` gives with the generated one.
func expectReadBack(t *testing.T, b *backend, table string, expected []string) {
	t.Helper()
	var out, errs strings.Builder
	args := []string{"read", b.project + "." + b.dataset + "." + table, "--project", b.project, "--big-query-custom-endpoint", b.endpoint}
	if status := cli.Run(t.Context(), "test", args, cli.Streams{Out: &out, Err: &errs}); status != 0 {
		t.Fatal(errs.String())
	}
	seen := map[int]bool{}
	for line := range strings.Lines(out.String()) {
		var row struct {
			ID int `json:"id"`
		}
		b.must(json.Unmarshal([]byte(line), &row))
		seen[row.ID] = true
		if !t.Failed() {
			expectEqual(t, listLeafValues(t, expected[row.ID]), listLeafValues(t, line))
		}
	}
	expectEqual(t, []int{len(expected), len(expected)}, []int{len(seen), strings.Count(out.String(), "\n")})
}

// generateRoundTripCSV writes flat records as a spreadsheet would, and returns the expected JSON of each.
func generateRoundTripCSV(random *rand.Rand, records int, local bool) (text string, read []string) {
	var out strings.Builder
	writer := csv.NewWriter(&out)
	if local {
		writer.Comma = ';'
	}
	header := []string{"id"}
	for i := range roundTripTypes {
		header = append(header, formatRoundTripColumn(i))
	}
	if !local {
		header = append(header, "span")
	}
	rows := [][]string{header}
	for row := range records {
		id := strconv.Itoa(row)
		cells, members := []string{id}, []encodedValue{encodedValue{expected: id}.withKey("id")}
		for i, kind := range roundTripTypes {
			value := kind.generateValue(random)
			cell := value.loadable
			if local {
				cell = value.convertible
			} else if kind.name == "INTERVAL" {
				cell = "" // Its format would need conversion.
			}
			if kind.name != "JSON" && json.Unmarshal([]byte(cell), &cell) != nil && local {
				cell = strings.Replace(cell, ".", ",", 1)
			}
			if cell == "" {
				value.expected = "null"
			}
			cells, members = append(cells, cell), append(members, value.withKey(formatRoundTripColumn(i)))
		}
		if !local {
			span := fmt.Sprintf("[%d-01-31, %s)", 1900+random.IntN(100), pickOne(random, "2024-02-29", "UNBOUNDED"))
			cells, members = append(cells, span), append(members, encodedValue{expected: quoteJSON(span)}.withKey("span"))
		}
		rows, read = append(rows, cells), append(read, joinEncodedValues("{", "}", members).expected)
	}
	_ = writer.WriteAll(rows) // A strings.Builder does not fail.
	return out.String(), read
}

func TestLoad_RoundTrip(t *testing.T) {
	t.Parallel()
	const seeds, records = 2, 60
	f := newLoadFixture(newBackend(t), "")
	var config strings.Builder
	var checks []resource.TestCheckFunc
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 0))
		var loadable, convertible, read []string
		for row := range records {
			record := generateRoundTripRecord(random, row)
			loadable, convertible, read = append(loadable, record.loadable), append(convertible, record.convertible), append(read, record.expected)
		}
		add := func(name string, asIs bool, content string, expected []string) {
			name += fmt.Sprint(seed)
			f.writeFiles(name, content)
			config.WriteString(buildRoundTripConfig(f, name, asIs))
			checks = append(checks, resource.TestCheckResourceAttr("data.bqschema_inferred."+name, "loads_as_is", strconv.FormatBool(asIs)))
			for i, kind := range roundTripTypes {
				checks = append(checks, resource.TestCheckResourceAttr("bqschema_table."+name, "columns."+formatRoundTripColumn(i), kind.name))
			}
			checks = append(checks, asCheckFunc(func() { expectReadBack(t, f.backend, name, expected) }))
		}
		add("lines", true, strings.Join(loadable, "\n"), read)
		add("array", false, "["+strings.Join(convertible, ",\n")+"]", read)
		text, read := generateRoundTripCSV(random, records, false)
		add("plain_csv", true, text, read)
		text, read = generateRoundTripCSV(random, records, true)
		add("local_csv", false, text, read)
	}
	runSteps(t, resource.TestStep{Config: f.formatConfig("%s", &config), Check: checkAll(checks...)})
}
