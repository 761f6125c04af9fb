package main

import "os"

// newDuckDBCopyPeer converts as DuckDB does by default, with types from a sample of the
// file. Like bqschema, it keeps the order and writes to the null device.
func newDuckDBCopyPeer(reader string) peer {
	return peer{"DuckDB", `import sys, os, duckdb
duckdb.execute(f"COPY (SELECT * FROM ` + reader + `('{sys.argv[1]}')) TO '{os.devnull}' (FORMAT json, USE_TMP_FILE false)")`}
}

func buildConvertArgs(path string) []string { return []string{"convert", path, "--out", os.DevNull} }

// newConvertSuite times bqschema's two passes, one to infer and one to write.
func newConvertSuite() suite {
	s := suite{name: "convert"}
	for _, array := range []struct {
		name   string
		record func(*generator)
	}{{"array", writeEvent}, {"flat-array", writeFlatRecord}, {"tweets-array", writeTweet}, {"numbers-array", writeSensorReadings}} {
		in := input{name: array.name + ".json", megabytes: 600, writeRecord: array.record, header: "[\n", separator: ",\n", footer: "\n]"}
		s.cases = append(s.cases, benchCase{input: in, args: buildConvertArgs, peers: []peer{newDuckDBCopyPeer("read_json")}})
	}
	for _, c := range newCSVSuite().cases {
		s.cases = append(s.cases, benchCase{input: c.input, args: buildConvertArgs, peers: []peer{newDuckDBCopyPeer("read_csv")}})
	}
	return s
}
