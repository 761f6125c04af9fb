package routine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

const requestLatency = 50 * time.Millisecond

func newBenchmarkFixture(b *testing.B, datasetCount int) *fixture {
	f := newFixture(b, datasetCount)
	f.server.Configure(func(settings *sandbox.Settings) { settings.Latency = requestLatency })
	return f
}

// reportApply reports the duration and request count of one apply, and
// its speedup over the latency alone of the same requests in sequence.
func (f *fixture) reportApply(b *testing.B, name string, sources map[string]string) {
	start := time.Now()
	f.must(f.apply(b.Context(), sources))
	elapsed, requestCount := time.Since(start).Seconds(), float64(f.server.Count())
	b.ReportMetric(elapsed, name+"-s")
	b.ReportMetric(requestCount, name+"-requests")
	b.ReportMetric(requestCount*requestLatency.Seconds()/elapsed, name+"-speedup")
}

// BenchmarkHundredRoutines deploys 100 independent routines, and then finds them unchanged.
func BenchmarkHundredRoutines(b *testing.B) {
	sources := map[string]string{}
	for i := range 100 {
		sources[fmt.Sprint(i)] = fmt.Sprintf("CREATE FUNCTION d0.f%d(x INT64) AS (x + %[1]d)", i)
	}
	for b.Loop() {
		f := newBenchmarkFixture(b, 1)
		f.reportApply(b, "deploy", sources)
		f.reportApply(b, "unchanged", sources)
	}
}

// BenchmarkRoutineRepository deploys 500 routines with 500 tests to 30 datasets, changes one leaf, and applies again.
func BenchmarkRoutineRepository(b *testing.B) {
	for b.Loop() {
		f, sources := newBenchmarkFixture(b, 30), newRepository(500, 30)
		f.reportApply(b, "deploy", sources)
		f.checkJobCounts(500, 500)
		replaceInSource(sources, "499.sql", "(x))", "(x) + 0)")
		f.reportApply(b, "leaf", sources)
		f.checkJobCounts(1, 1)
		f.reportApply(b, "unchanged", sources)
		f.checkJobCounts(0, 0)
	}
}
