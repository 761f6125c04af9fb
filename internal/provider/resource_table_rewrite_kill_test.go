package provider

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

var amountRow = valueChange{`{"amount":"125"}`, `{"cents":125}`}

// rewriteFactory returns a new model of one fixed scenario.
type rewriteFactory func(*testing.T) *rewriteModel

// forEachSwapModel runs test for the swap by copy and the swap by rename.
func forEachSwapModel(t *testing.T, test func(t *testing.T, newModel rewriteFactory)) {
	amount := columnChange{
		before: data.Field{Name: "amount", Type: "STRING", Mode: data.Nullable, Description: "in cents"},
		after:  data.Field{Name: "cents", Type: "INTEGER", Mode: data.Nullable, Description: "in cents"},
	}
	for swap, layoutAfter := range map[string]tableLayout{"copy": ingestionLayout, "rename": monthlyLayout} {
		t.Run(swap, func(t *testing.T) {
			t.Parallel()
			test(t, func(t *testing.T) *rewriteModel {
				return newRewriteModel(t, t, rewriteScenario{
					Columns: []columnChange{amount}, Rows: []valueChange{amountRow, amountRow}, IDType: "INTEGER",
					LayoutBefore: ingestionLayout, LayoutAfter: layoutAfter,
					Properties: append([]string{requireFilterProperty}, modelProperties...),
				})
			})
		})
	}
}

// interruptAtEach calls interrupt on a new model for each selected request, and then expects the next apply to finish.
func interruptAtEach(t *testing.T, newModel rewriteFactory, requests []sandbox.Request,
	isSelected func(index int) bool, interrupt func(m *rewriteModel, index int),
) {
	caseCount := 0
	for index, request := range requests {
		if !isSelected(index) {
			continue
		}
		caseCount++
		t.Run(fmt.Sprint(index, "_", request.Method), func(t *testing.T) {
			m := newModel(t)
			interrupt(m, index)
			m.checkInterruptedState()
			m.applyUntilConverged()
		})
	}
	if caseCount == 0 {
		t.Fatal("no request was selected")
	}
}

func (m *rewriteModel) recordRequests() []sandbox.Request {
	m.b.must(m.planAndApply())
	return m.b.server.Requests()
}

// isWriteRequest selects the kill points. A kill at any request leaves the same tables as a kill right after the last write.
func isWriteRequest(r sandbox.Request) bool {
	return !strings.Contains(r.Method, ".get") && !strings.HasSuffix(r.Method, ".list") && !strings.HasPrefix(r.SQL, "SELECT")
}

func TestTableRewrite_KilledAtEveryRequest(t *testing.T) {
	forEachSwapModel(t, func(t *testing.T, newModel rewriteFactory) {
		requests := newModel(t).recordRequests()
		interruptAtEach(t, newModel, requests,
			func(index int) bool { return isWriteRequest(requests[index]) },
			func(m *rewriteModel, index int) { m.applyAndKill(index, true) })
	})
}

// A write at any time has the same effect as one just before the next request that accesses the table.
func TestTableRewrite_ConcurrentWriteAtEveryRequest(t *testing.T) {
	tableName := regexp.MustCompile("/tables/t$|\"tableId\":\"t[\"@]|[.`]t`")
	forEachSwapModel(t, func(t *testing.T, newModel rewriteFactory) {
		requests := newModel(t).recordRequests()
		interruptAtEach(t, newModel, requests,
			func(index int) bool {
				return tableName.MatchString(requests[index].Path) || tableName.MatchString(requests[index].Body)
			},
			func(m *rewriteModel, index int) {
				m.injectWrite(sandbox.Fault{Skip: index}, amountRow, false)
				_ = m.planAndApply() // checkFinalState requires a report if the row is not in the table
			})
	})
}

func TestTableRewrite_KilledAfterWriteInLastGap(t *testing.T) {
	isSwap := func(r sandbox.Request) bool {
		return strings.Contains(r.Body, "WRITE_TRUNCATE") || strings.Contains(r.SQL, "RENAME TO")
	}
	forEachSwapModel(t, func(t *testing.T, newModel rewriteFactory) {
		swapIndex := slices.IndexFunc(newModel(t).recordRequests(), isSwap)
		newModelWithWrite := func(t *testing.T) *rewriteModel {
			m := newModel(t)
			m.injectWrite(sandbox.Fault{Skip: swapIndex}, amountRow, false)
			return m
		}
		uninterrupted := newModelWithWrite(t)
		if err := uninterrupted.planAndApply(); err == nil || !strings.Contains(err.Error(), "A concurrent write is missing") {
			t.Fatalf("the uninterrupted apply returned %v", err)
		}
		requests := uninterrupted.b.server.Requests()
		interruptAtEach(t, newModelWithWrite, requests,
			func(index int) bool { return index > swapIndex && isWriteRequest(requests[index]) },
			// The request that triggers the write does not count toward the kill's index.
			func(m *rewriteModel, index int) { m.applyAndKill(index-1, true) })
	})
}

func TestTableRewrite_UnrecordedExpressionIsNotRepeated(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ failsCleanup, savesState bool }{
		"killed before cleanup": {failsCleanup: true},
		"killed after cleanup":  {},
		"failed cleanup":        {failsCleanup: true, savesState: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newRewriteFixture(t, false)
			f.config.Schema = parseColumns(t, "id NUMERIC, day DATE")
			f.config.Expressions = map[string]string{"id": "CAST(old_value * 100 AS NUMERIC)"}
			converted, stored := f.config, f.stored
			if test.failsCleanup {
				f.b.server.Inject(sandbox.Fault{Method: "tables.delete", Contains: "bqschema_journal", Status: http.StatusForbidden,
					Reason: "accessDenied", Times: sandbox.Always})
			}
			expectEqual(t, test.failsCleanup, f.planAndApply() != nil)
			if !test.savesState {
				f.stored = stored
			}
			f.b.server.ClearFaults()

			f.config.Schema = parseColumns(t, "id NUMERIC NOT NULL, day DATE")
			for range 2 {
				expectMatch(t, fmt.Sprint(f.planAndApply()), "could convert its values twice", "keeps the column as NUMERIC")
			}
			f.applyAndVerify(converted)
			f.applyAndVerify(f.config)
			expectEqual(t, []string{"100"}, f.b.runQuery("SELECT id FROM d.t"))
		})
	}
}
