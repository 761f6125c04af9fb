package main

import (
	"time"
)

// newUntunedJSONSuite shows whether the speed extends to inputs that the scanner
// was never profiled on. Once one is used for tuning, it belongs in jsonShapes.
func newUntunedJSONSuite() suite {
	return suite{"json-untuned", []benchCase{
		newRecordCase("container-logs", writeContainerLog), newRecordCase("geojson", writeGeoJSONFeature),
		newRecordCase("sparse", writeSparseRecord),
		newRecordCase("embeddings", writeEmbedding), newRecordCase("order-books", writeOrderBook), newRecordCase("tiny", writeTinyRecord),
	}}
}

// writeContainerLog writes nanoseconds, hexadecimal ids and JSON inside a string.
func writeContainerLog(g *generator) {
	g.printf(`{"timestamp":%q,"severity":%q,"trace":"%016x%016x","span":"%016x","resource":{"type":"container","labels":{"pod":"%s-%x",`+
		`"namespace":%q,"node":"10.%d.%d.%d"}},`,
		g.randomTime().Add(time.Duration(g.IntN(1000))).Format(time.RFC3339Nano), g.randomChoice("INFO", "INFO", "DEBUG", "WARNING", "ERROR"),
		g.Uint64(), g.Uint64(), g.Uint64(), g.randomWords(1, 1), g.Uint32(), g.randomWords(1, 1), g.IntN(256), g.IntN(256), g.IntN(256))
	g.printf(`"log":"{\"msg\":\"%s\",\"status\":%d,\"path\":\"/v1/%s\"}\n","latency":"%.3fs"}`, g.randomWords(3, 12), 200+g.IntN(5)*100,
		g.randomWords(1, 1), g.Float64())
}

func writeGeoJSONFeature(g *generator) {
	lng, lat := g.Float64()*360-180, g.Float64()*160-80
	g.printf(`{"type":"Feature","properties":{"name":%q,"area":%v,"floors":%d},"geometry":{"type":"Polygon","coordinates":[[`,
		g.randomWords(1, 3), g.Float64()*900, g.IntN(30))
	g.writeList(4, 30, func() {
		g.printf("[%v,%v]", float64(int64(1e7*lng+1e4*g.Float64()))/1e7, float64(int64(1e7*lat+1e4*g.Float64()))/1e7)
	})
	g.printf("]]}}")
}

// writeSparseRecord writes about half of 120 optional fields.
func writeSparseRecord(g *generator) {
	g.printf(`{"id":%d`, g.recordIndex)
	for field := range 120 {
		if g.randomBool(50) {
			continue
		}
		g.printf(`,"%s_%d":`, vocabulary[field%len(vocabulary)], field)
		switch field % 3 {
		case 0:
			g.printf("%d", g.randomInteger(6))
		case 1:
			g.printf("%q", g.randomWords(1, 2))
		default:
			g.printf("%t", g.randomBool(50))
		}
	}
	g.printf("}")
}

// writeEmbedding writes a passage with its vector of single-precision numbers.
func writeEmbedding(g *generator) {
	g.printf(`{"id": %q, "text": %q, "embedding": [`, g.randomUUID(), g.randomWords(40, 120))
	g.writeList(384, 384, func() { g.printf(" %v", float32(g.NormFloat64()/20)) })
	g.printf("]}")
}

// writeOrderBook writes its decimals in quotes, as exchanges send them.
func writeOrderBook(g *generator) {
	writeLevel := func() { g.printf(`{"price":"%.2f","size":"%.8f"}`, 4e4+g.Float64()*2e4, g.ExpFloat64()) }
	g.printf(`{"symbol":%q,"sequence":%d,"time":%q,"bids":[`, g.randomChoice("AAA-EUR", "BBB-USD"), g.recordIndex,
		g.randomTime().Format("2006-01-02 15:04:05.000000"))
	g.writeList(1, 8, writeLevel)
	g.printf(`],"asks":[`)
	g.writeList(1, 8, writeLevel)
	g.printf("]}")
}

func writeTinyRecord(g *generator) {
	g.printf(`{"user":%d,"item":%d,"rating":%d}`, g.IntN(1e6), g.randomInteger(5), 1+g.IntN(5))
}
