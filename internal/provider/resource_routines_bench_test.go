package provider

import (
	"fmt"
	"testing"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

// BenchmarkHundredRoutines times whole Terraform runs while each request takes
// 50 ms. Routines that each call the one before must be deployed in turn, which
// shows what independent ones gain from concurrency.
func BenchmarkHundredRoutines(b *testing.B) {
	cliConfig := buildProvider(b)
	deploy := func(body func(i int) string) (apply, plan time.Duration) {
		w := newWorkspace(b, cliConfig)
		w.b.server.Configure(func(settings *sandbox.Settings) { settings.Latency = 50 * time.Millisecond })
		files := sqlFiles{}
		for i := range 100 {
			files[fmt.Sprint(i, ".sql")] = fmt.Sprintf("CREATE PROCEDURE p%d() BEGIN %s; END", i, body(i))
		}
		w.writeFile("main.tf", files.formatConfig(w.b))
		apply = w.runTerraform("apply", "-auto-approve").wall
		return apply, w.runTerraform("plan", "-detailed-exitcode").wall
	}
	var independent, chained, unchanged time.Duration
	for b.Loop() {
		apply, plan := deploy(func(int) string { return "SELECT 1" })
		independent, unchanged = independent+apply, unchanged+plan
		apply, _ = deploy(func(i int) string {
			if i == 0 {
				return "SELECT 1"
			}
			return fmt.Sprintf("CALL p%d()", i-1)
		})
		chained += apply
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(independent.Seconds()/float64(b.N), "apply-s")
	b.ReportMetric(chained.Seconds()/independent.Seconds(), "speedup")
	b.ReportMetric(unchanged.Seconds()/float64(b.N), "unchanged-plan-s")
}
