package provider

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

// Each file gets a different fault, all in one apply.
func TestLoad_RetriesWithoutDuplicates(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newSandbox(t), idTable)
	f.server.Configure(func(s *sandbox.Settings) { s.UnfinishedPolls = 1 })
	for i, fault := range []sandbox.Fault{
		{Drop: true, AfterEffect: true},
		{Status: http.StatusServiceUnavailable, AfterEffect: true},
		{Status: http.StatusConflict, AfterEffect: true},
		{Drop: true},
		{Status: http.StatusForbidden, Reason: "rateLimitExceeded"},
		{FailJob: true, Reason: "backendError"},
	} {
		f.writeFiles(fmt.Sprint(i, ".jsonl.gz"), compressGzip(f.backend, formatIDRecords(i)))
		fault.Method, fault.Contains = "jobs.insert", fmt.Sprintf(`_%d",`, i)
		f.server.Inject(fault)
	}
	f.server.Inject(sandbox.Fault{Method: "jobs.get", Skip: 3, Times: 2, Drop: true})
	runSteps(t, resource.TestStep{Config: f.buildLoadConfig(), Check: checkAll(f.checkIDs("0 1 2 3 4 5"), checkLoadCounts(6, 6))})
	expectEqual(t, 0, f.server.ClearFaults())
}

func TestLoad_ResumesLargeUpload(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newSandbox(t), `{"schema": {"fields": [{"name": "id", "type": "INTEGER"}, {"name": "text", "type": "STRING"}]}}`)
	const rows = 20
	record := fmt.Sprintf(`{"id": 1, "text": %q}`, strings.Repeat(rand.Text(), 40_000))
	f.writeFiles("a.json", "["+strings.Repeat(record+",", rows-1)+record+"]")
	f.server.Inject(sandbox.Fault{Method: "jobs.upload", Skip: 1, Status: http.StatusServiceUnavailable})
	f.server.Inject(sandbox.Fault{Method: "jobs.insert", Drop: true, AfterEffect: true})
	runSteps(t, resource.TestStep{Config: f.buildLoadConfig(), Check: checkLoadCounts(1, rows)})
	expectEqual(t, 0, f.server.ClearFaults())
	expectEqual(t, uint64(rows), f.getTable("t").NumRows)
}

func TestLoad_ResumesAfterFailedApply(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newSandbox(t), idTable)
	f.writeFiles("a.jsonl.gz", compressGzip(f.backend, formatIDRecords(1)), "b.jsonl.gz", compressGzip(f.backend, formatIDRecords(2)))
	f.server.Inject(sandbox.Fault{Method: "jobs.insert", Skip: 1, FailJob: true, Reason: "quotaExceeded", Message: "Quota exceeded"})
	runSteps(t,
		resource.TestStep{Config: f.buildLoadConfig(), ExpectError: matchError("Quota exceeded")},
		resource.TestStep{Config: f.buildLoadConfig(), Check: checkAll(f.checkIDs("1 2"), checkLoadCounts(2, 2))},
		resource.TestStep{
			PreConfig: func() {
				f.writeFiles("d.jsonl", formatIDRecords(4))
				f.server.Inject(sandbox.Fault{Method: "jobs.insert", AfterEffect: true, Delay: time.Minute})
			},
			Config: f.buildLoadConfig(writeAppend, `timeouts { update = "3s" }`), ExpectError: matchError("update timeout of 3s expired"),
		},
		resource.TestStep{
			PreConfig: f.prepareFiles("c.jsonl", formatIDRecords(3)), Config: f.buildLoadConfig(writeAppend),
			Check: checkAll(f.checkIDs("1 2 3 4"), checkLoadCounts(4, 4)),
		},
	)
}

func TestLoad_DetectsTruncationWithoutState(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newSandbox(t), idTable)
	config := f.buildLoadConfig(writeTruncate)
	runSteps(t,
		resource.TestStep{PreConfig: f.prepareFiles("a.jsonl", formatIDRecords(1)), Config: config},
		resource.TestStep{
			PreConfig: func() {
				f.writeFiles("a.jsonl", formatIDRecords(2))
				f.server.Inject(sandbox.Fault{Method: "jobs.insert", AfterEffect: true, Status: http.StatusUnauthorized})
			},
			Config: config, ExpectError: matchError("authError"),
		},
		resource.TestStep{
			PreConfig: func() {
				expectEqual(t, "2", f.readIDs())
				f.writeFiles("a.jsonl", formatIDRecords(1))
			},
			Config: config, Check: f.checkIDs("1"),
		},
	)
}

// The other apply represents one on another machine, or a killed one whose request is still in flight.
func TestLoad_ConcurrentApply(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newSandbox(t), idTable)
	f.writeFiles("a.jsonl", formatIDRecords(1), "b.jsonl", formatIDRecords(2))
	waiting, otherFinished := make(chan struct{}), make(chan struct{})
	f.server.Inject(sandbox.Fault{Method: "jobs.insert", Before: func() { close(waiting); <-otherFinished }})
	go func() {
		defer close(otherFinished)
		select {
		case <-waiting:
			t.Run("other", func(t *testing.T) {
				runSteps(t, resource.TestStep{
					Config: f.formatConfig("%s", formatLoadBlock("t", f.directory+"/a.jsonl", writeAppend)), Check: f.checkIDs("1"),
				})
			})
		case <-t.Context().Done():
		}
	}()
	runSteps(t, resource.TestStep{Config: f.buildLoadConfig(writeAppend), Check: f.checkIDs("1 2")})
}

func TestLoad_FileChangesDuringApply(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newSandbox(t), idTable)
	f.writeFiles("a.jsonl", formatIDRecords(1))
	f.server.Inject(sandbox.Fault{Method: "tables.get", Skip: previewsPerApply, Before: f.prepareFiles("a.jsonl", formatIDRecords(2))})
	runSteps(t, resource.TestStep{Config: f.buildLoadConfig(), ExpectError: matchError("a.jsonl: the file changed while it was being loaded")})
	expectEqual(t, 0, f.server.Count("jobs.insert"))
}
