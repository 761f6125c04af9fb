package rows_test

import (
	"fmt"
	"net/http"
	"runtime"
	"testing"
	"time"
)

// BenchmarkShards reports how many times faster eight shards read than one, when
// every page takes 50 ms. The larger a page, the more the cores limit the gain.
func BenchmarkShards(b *testing.B) {
	for _, pageRows := range []int{1000, 10_000} {
		b.Run(fmt.Sprintf("page=%d", pageRows), func(b *testing.B) {
			total := 48 * pageRows
			client := pageServer{rowCount: total, pageRowCount: pageRows, beforePage: func(http.ResponseWriter) bool {
				time.Sleep(50 * time.Millisecond)
				return false
			}}.startServer(b)
			durations := map[int]time.Duration{}
			for b.Loop() {
				for _, shards := range []int{1, 8} {
					start := time.Now()
					if got, err := countLines(b.Context(), client, newShardedRequest(shards), func(int64) {}); got != total || err != nil {
						b.Fatalf("got %d rows, %v", got, err)
					}
					durations[shards] += time.Since(start)
				}
			}
			b.ReportMetric(durations[1].Seconds()/durations[8].Seconds(), "speedup")
		})
	}
}

// BenchmarkMemory reports the peak live heap after any page, which must
// not grow with the number of rows.
func BenchmarkMemory(b *testing.B) {
	measureLiveHeap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / 1e6
	}
	for _, shards := range []int{1, 8} {
		for _, total := range []int{250_000, 1_000_000, 4_000_000} {
			b.Run(fmt.Sprintf("shards=%d/rows=%d", shards, total), func(b *testing.B) {
				client := pageServer{rowCount: total, pageRowCount: 10_000}.startServer(b)
				before, peak := measureLiveHeap(), 0.0
				for b.Loop() {
					got, err := countLines(b.Context(), client, newShardedRequest(shards), func(int64) { peak = max(peak, measureLiveHeap()) })
					if got != total || err != nil {
						b.Fatalf("got %d rows, %v", got, err)
					}
				}
				b.ReportMetric(peak-before, "peak-MB")
			})
		}
	}
}
