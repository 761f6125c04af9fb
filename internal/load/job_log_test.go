package load_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

var loggedJobPattern = regexp.MustCompile(`bqschema_load_[0-9a-f]+_\d+`)

// expireJobs removes the oldest jobs of the log, as BigQuery does after six months.
func (f *fixture) expireJobs(count int) {
	for _, request := range f.server.Requests("jobs.insert") {
		if name := loggedJobPattern.FindString(request.Body); name != "" && count > 0 {
			f.server.ExpireJob("p", name)
			count--
		}
	}
}

// replayLastCheckpoint inserts the last checkpoint that a run requested, as if that run had been weeksAgo.
func (f *fixture) replayLastCheckpoint(weeksAgo int) {
	requests := f.server.Requests("jobs.insert")
	body := regexp.MustCompile(`_week\d+`).ReplaceAllStringFunc(requests[len(requests)-1].Body, func(suffix string) string {
		week, err := strconv.Atoi(strings.TrimPrefix(suffix, "_week"))
		f.must(err)
		return fmt.Sprint("_week", week-weeksAgo)
	})
	_, err := f.server.Do(http.MethodPost, "projects/p/jobs", body)
	f.must(err)
}

// writeSingleJobFiles writes files that cannot share a job.
func (f *fixture) writeSingleJobFiles(firstID, count int) {
	for id := firstID; id < firstID+count; id++ {
		f.writeFile(fmt.Sprint(id, ".jsonl.gz"), formatRecords(id))
	}
}

func TestRun_FindsJobsAfterExpiredOnes(t *testing.T) {
	for _, expiredCount := range []int{1, 40} {
		t.Run(fmt.Sprint(expiredCount), func(t *testing.T) {
			c := newFixture(t, idField).newCaller(".", bq.WriteAppend)
			// The runs write no checkpoint, as if those had expired.
			c.server.Inject(sandbox.Fault{Method: "jobs.insert", Contains: "_week", Status: http.StatusBadRequest, Times: sandbox.Always})
			for id := 0; id < expiredCount; id += 20 {
				c.writeSingleJobFiles(id, min(20, expiredCount))
				c.must(c.apply())
			}
			c.writeSingleJobFiles(expiredCount, 3)
			c.must(c.apply())
			if expiredCount > 1 {
				c.replayLastCheckpoint(20)
			}
			rows := c.readRows()

			c.expireJobs(expiredCount)
			for id := range expiredCount {
				c.removeFile(fmt.Sprint(id, ".jsonl.gz"))
			}
			_, err := c.preview(true)
			c.must(err)
			c.forgetState()
			c.writeFile("new.jsonl", formatRecords(999))
			c.must(c.apply())
			if actual := c.readRows(); !slices.Equal(actual, append(rows, "999")) {
				t.Errorf("the table has the rows %v, expected %v and 999", actual, rows)
			}
		})
	}
}

func TestPreview_ReplacementFailsOnceJobsHaveExpired(t *testing.T) {
	c := newFixture(t, idField).newCaller(".", bq.WriteAppend)
	c.writeFile("a.jsonl", formatRecords(1))
	c.expectApply("1")
	c.expireJobs(1)
	_, err := c.preview(true)
	c.expectPhrases(fmt.Sprint(err), []string{"a.jsonl is loaded, so it would be loaded again"})
}

func TestRun_UnusedJobIDIsDenied(t *testing.T) {
	c := newFixture(t, idField).newCaller(".", bq.WriteAppend)
	c.server.Configure(func(s *sandbox.Settings) { s.HideMissingJobs = true })
	c.server.Inject(sandbox.Fault{Method: "jobs.insert", Drop: true})
	c.writeFile("a.jsonl", formatRecords(1))
	c.expectApply("1")
	c.forgetState()
	c.writeFile("b.jsonl", formatRecords(2))
	c.expectApply("1 2")
}

func TestRun_HiddenJobOfAnotherAccountStopsTheLoad(t *testing.T) {
	c := newFixture(t, idField).newCaller(".", bq.WriteAppend)
	c.writeFile("a.jsonl", formatRecords(1))
	c.expectApply("1")
	c.forgetState()
	c.server.Inject(sandbox.Fault{Method: "jobs.get", Status: http.StatusForbidden, Reason: "accessDenied", Times: sandbox.Always})
	c.expectPhrases(fmt.Sprint(c.apply()), []string{"bigquery.jobs.get"})
	c.expectRows("1")
}
