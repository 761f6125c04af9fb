package main

import (
	"fmt"
	"strings"
)

// newCSVCase passes the dialect to the peers; bqschema must detect it.
func newCSVCase(name, delimiter string, names []string, record func(*generator)) benchCase {
	in := input{name: name, megabytes: 400, header: strings.Join(names, delimiter) + "\n", writeRecord: record}
	// PyArrow is slower when it allows for line breaks in cells, so the option is set only for inputs that have them.
	newlines := map[bool]string{true: "True", false: "False"}[strings.Contains(name, "multiline")]
	return benchCase{input: in, args: buildInferArgs, peers: []peer{
		{"PyArrow", fmt.Sprintf(`import sys
from pyarrow import csv
csv.read_csv(sys.argv[1], parse_options=csv.ParseOptions(delimiter=%q, newlines_in_values=%s)).schema`, delimiter, newlines)},
		{"Polars", fmt.Sprintf(`import sys, polars
polars.scan_csv(sys.argv[1], separator=%q, infer_schema_length=None).collect_schema()`, delimiter)},
		{"DuckDB", fmt.Sprintf(`import sys, duckdb
duckdb.execute("DESCRIBE SELECT * FROM read_csv(?, delim=?, sample_size=-1)", [sys.argv[1], %q]).fetchall()`, delimiter)},
	}}
}

func generateColumnNames(stem string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("%s_%d", stem, i+1)
	}
	return names
}

func newCSVSuite() suite {
	return suite{"csv", []benchCase{
		newCSVCase("numbers.csv", ",", strings.Fields("id read_at day sensor count celsius pressure latitude longitude drift ok"),
			writeMeterRow),
		newCSVCase("wide-text.csv", ",", generateColumnNames("text", wideTextColumnCount), writeWideTextRow),
		newCSVCase("quoted-multiline.csv", ",", strings.Fields("id author title body tags score posted"), writeQuotedRow),
	}}
}

func writeMeterRow(g *generator) {
	g.printf("%d,%s,%s,%d,%d,%.2f,%.1f,%.6f,%.6f,", g.recordIndex+1, g.randomTime().Format("2006-01-02T15:04:05.000Z"),
		g.randomTime().Format("2006-01-02"),
		g.IntN(5000), g.randomInteger(7), g.NormFloat64()*20, 900+g.Float64()*200, g.Float64()*180-90, g.Float64()*360-180)
	if g.randomBool(90) {
		g.printf("%.4f", g.NormFloat64())
	}
	g.printf(",%t", g.randomBool(80))
}

const wideTextColumnCount = 60

func writeWideTextRow(g *generator) {
	for column := range wideTextColumnCount {
		if column > 0 {
			g.printf(",")
		}
		if g.randomBool(95) {
			g.printf("%s", g.randomWords(1, 1+column%6))
		}
	}
}

func writeQuotedRow(g *generator) {
	g.printf(`"%d","%s, %s","%s","%s, ""%s""%s%s","%s,%s","%.2f","%s"`, g.recordIndex+1, g.randomWords(1, 1), g.randomWords(1, 2),
		g.randomWords(2, 6),
		g.randomWords(2, 10), g.randomWords(1, 3), g.randomChoice(" ", "\n"), g.randomWords(2, 12), g.randomWords(1, 1), g.randomWords(1, 1),
		g.Float64()*5, g.randomTime().Format("2006-01-02 15:04:05"))
}
