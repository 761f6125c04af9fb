package main

var (
	// Given a glob, Polars uses the schema of the first file alone.
	polarsLines = peer{"Polars", `import sys, glob, polars
paths = sorted(glob.glob(sys.argv[1] + "/*")) or [sys.argv[1]]
polars.concat([polars.scan_ndjson(p, infer_schema_length=None) for p in paths], how="diagonal_relaxed").collect_schema()`}
	polarsArray = peer{"Polars", `import sys, polars
polars.read_json(sys.argv[1], infer_schema_length=None).schema`}
	duckDBJSON = peer{"DuckDB", `import sys, os, duckdb
path, more = (sys.argv[1] + "/*", ", maximum_sample_files=-1") if os.path.isdir(sys.argv[1]) else (sys.argv[1], "")
duckdb.execute(f"DESCRIBE SELECT * FROM read_json('{path}', sample_size=-1{more})").fetchall()`}
)

func buildInferArgs(path string) []string { return []string{"infer", path} }

func newJSONLinesCase(in input) benchCase {
	return benchCase{input: in, args: buildInferArgs, peers: []peer{polarsLines, duckDBJSON}}
}

func newRecordCase(name string, record func(*generator)) benchCase {
	return newJSONLinesCase(input{name: name + ".jsonl", megabytes: 600, writeRecord: record})
}

func newJSONSuite() suite {
	return suite{"json", []benchCase{
		newRecordCase("tweets", writeTweet), newRecordCase("flat", writeFlatRecord), newRecordCase("events", writeEvent),
		newRecordCase("numbers", writeSensorReadings), newRecordCase("shuffled-keys", writeShuffledRecord),
		newRecordCase("articles", writeArticle),
	}}
}

func newJSONLayoutSuite() suite {
	array := input{name: "array.json", megabytes: 600, writeRecord: writeEvent, header: "[\n", separator: ",\n", footer: "\n]"}
	return suite{"json-packaging", []benchCase{
		newJSONLinesCase(input{name: "events.jsonl.gz", megabytes: 600, writeRecord: writeEvent}),
		{input: array, args: buildInferArgs, peers: []peer{polarsArray, duckDBJSON}},
		newJSONLinesCase(input{name: "10000-files.jsonl", megabytes: 40, writeRecord: writeEvent, fileCount: 10_000}),
	}}
}

func newJSONSizeSuite() suite {
	return suite{"json-extremes", []benchCase{
		{input: input{name: "small.jsonl", megabytes: 0.02, writeRecord: writeEvent}, args: buildInferArgs},
		{input: input{name: "large.jsonl", megabytes: 2000, writeRecord: writeEvent}, args: buildInferArgs},
	}}
}
