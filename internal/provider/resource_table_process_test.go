//go:build unix

package provider

import (
	"strings"
	"syscall"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

// TestTable_BuiltProvider covers what only separate processes show.
func TestTable_BuiltProvider(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, buildProvider(t))
	b := w.b
	first := `{"n": 1, "old": "kept", "gone": "lost"}`
	w.writeFile("main.tf", sampledTableConfig(t, b, first))
	w.runTerraform("apply", "-auto-approve")
	b.loadJSONLines("t", first)

	// A new column takes one read to plan, and one write.
	w.writeFile("main.tf", sampledTableConfig(t, b, `{"n": 22, "coupon": "x"}`))
	b.server.ClearRequests()
	plan := w.runTerraform("plan").output
	expectEqual(t, 1, b.server.Count())
	if !matchError(`+ "coupon" = "STRING"`, "shape = (sensitive value)").MatchString(plan) {
		t.Errorf("unexpected plan:\n%s", plan)
	}
	w.runTerraform("apply", "-auto-approve")
	expectEqual(t, 1, b.server.Count()-b.server.Count("tables.get"))

	// Terraform and the provider are killed between the rename and the drop.
	w.writeFile("main.tf", sampledTableConfig(t, b, `{"n": 0.5, "more": true}`, `drop_columns = ["gone"]`, `rename_columns = { old = "new" }`))
	applyCommand, started := w.newCommand("apply", "-auto-approve"), make(chan struct{})
	applyCommand.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	b.server.Inject(sandbox.Fault{Method: "tables.patch", Drop: true, Before: func() {
		<-started
		_ = syscall.Kill(-applyCommand.Process.Pid, syscall.SIGKILL)
	}})
	b.must(applyCommand.Start())
	close(started)
	if applyCommand.Wait() == nil {
		t.Fatal("the apply was not killed")
	}
	b.must(checkTableContents(b, "n FLOAT, new STRING, gone STRING, coupon STRING", 1)(nil))

	w.runTerraform("apply", "-auto-approve")
	b.must(checkTableContents(b, "n FLOAT, new STRING, coupon STRING, more BOOLEAN", 1)(nil))
	b.must(checkQueryResult(b, "`new`", "kept")(nil))
	if plan := w.runTerraform("plan").output; !strings.Contains(plan, "No changes.") {
		t.Errorf("unexpected plan:\n%s", plan)
	}
}
