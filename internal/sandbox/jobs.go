package sandbox

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

type jobRef struct {
	Project  string `json:"projectId"`
	ID       string `json:"jobId,omitzero"`
	Location string `json:"location,omitzero"`
}

func (r jobRef) String() string { return r.Project + ":" + cmp.Or(r.Location, "US") + "." + r.ID }

func (r jobRef) key() string { return r.Project + ":" + r.ID }

type jobResource struct {
	Kind          string    `json:"kind"`
	ID            string    `json:"id"`
	Reference     jobRef    `json:"jobReference"`
	Configuration jobConfig `json:"configuration"`
	Status        jobStatus `json:"status"`
	Statistics    struct {
		Created data.Int         `json:"creationTime"`
		Started data.Int         `json:"startTime"`
		Ended   data.Int         `json:"endTime,omitzero"`
		Bytes   data.Int         `json:"totalBytesProcessed"`
		Query   *queryStatistics `json:"query,omitzero"`
		Copy    *copyStatistics  `json:"copy,omitzero"`
		Load    *loadStatistics  `json:"load,omitzero"`

		RowSecurity rowSecurityStatistics `json:"rowLevelSecurityStatistics,omitzero"`
		Masking     maskingStatistics     `json:"dataMaskingStatistics,omitzero"`
	} `json:"statistics"`
}

type jobConfig struct {
	Type    string            `json:"jobType"`
	DryRun  bool              `json:"dryRun,omitzero"`
	Labels  map[string]string `json:"labels,omitempty"`
	Query   *queryConfig      `json:"query,omitzero"`
	Copy    *copyConfig       `json:"copy,omitzero"`
	Load    jsontext.Value    `json:"load,omitempty"`
	Unknown data.Unknown      `json:",embed"`
}

type jobStatus struct {
	State       string      `json:"state"`
	ErrorResult *apiError   `json:"errorResult,omitzero"`
	Errors      []*apiError `json:"errors,omitempty"`
}

// job runs synchronously during jobs.insert. It can then report RUNNING for a number of polls.
type job struct {
	running        jobResource
	finished       atomic.Pointer[jobOutcome]
	remainingPolls atomic.Int64 // number of responses that will still report RUNNING
}

type jobOutcome struct {
	jobResource
	result *table // of a query
}

// poll returns the state of j for one response.
func (j *job) poll() *jobOutcome {
	outcome := j.finished.Load()
	if outcome != nil && j.remainingPolls.Add(-1) < 0 {
		return outcome
	}
	return j.runningOutcome()
}

func (j *job) runningOutcome() *jobOutcome {
	outcome := &jobOutcome{jobResource: j.running}
	if finished := j.finished.Load(); finished != nil {
		outcome.Reference, outcome.ID = finished.Reference, finished.ID
	}
	return outcome
}

func (o *jobOutcome) isDone() bool { return o.Status.State == "DONE" }

func (o *jobOutcome) finish(err error) {
	o.Reference.Location = cmp.Or(o.Reference.Location, "US")
	o.ID, o.Status.State, o.Statistics.Ended = o.Reference.String(), "DONE", data.Int(time.Now().UnixMilli())
	if err != nil {
		apiErr := asAPIError(err)
		o.Status.ErrorResult, o.Status.Errors, o.result = apiErr, append([]*apiError{apiErr}, apiErr.details...), nil
	}
}

// resolveLocation sets the job's location to the dataset's, and fails if the job already has another.
func (s *store) resolveLocation(ref *jobRef, dataset datasetRef) error {
	d, err := s.findDataset(dataset)
	if err == nil {
		ref.Location = cmp.Or(ref.Location, d.Location)
	}
	if err != nil || ref.Location != d.Location {
		return newNotFoundError("Dataset %s was not found in location %s", dataset, cmp.Or(ref.Location, "US"))
	}
	return nil
}

func (s *Server) insertJob(c *call) (*jobResource, error) {
	requested, err := decodeRequest[jobResource](c.body)
	if err != nil {
		return nil, err
	}
	j, err := s.runJob(c, requested)
	if err != nil {
		return nil, err
	}
	outcome := j.poll()
	if requested.Configuration.Query == nil {
		outcome = j.runningOutcome() // the response to jobs.insert never contains the outcome
	}
	return &outcome.jobResource, nil
}

func (s *Server) runJob(c *call, requested *jobResource) (*job, error) {
	j, err := newJob(c, requested)
	if err != nil {
		return nil, err
	}
	dryRun := requested.Configuration.DryRun
	if !dryRun {
		if err := s.registerJob(j); err != nil {
			return nil, err
		}
	}
	outcome := &jobOutcome{jobResource: j.running}
	switch {
	case c.fault.FailJob:
		err = c.fault.buildError()
	case requested.Configuration.Query != nil:
		err = s.runQuery(c, outcome)
	case requested.Configuration.Copy != nil:
		err = s.runCopy(c, outcome)
	default:
		err = s.runLoad(c, outcome)
	}
	if dryRun && err != nil {
		return nil, err
	}
	if hasReason(err, "rateLimitExceeded") && !c.fault.FailJob {
		err = newAPIError(http.StatusBadRequest, "jobRateLimitExceeded", "Job exceeded rate limits: %v", err)
	}
	outcome.finish(err)
	j.finished.Store(outcome)
	return j, nil
}

func newJob(c *call, requested *jobResource) (*job, error) {
	const maxIDLength = 1024
	ref, config := requested.Reference, requested.Configuration
	switch {
	case len(ref.ID) > maxIDLength || !data.AllRunes(ref.ID, func(r rune) bool { return r == '-' || data.IsClassicRune(r) }):
		return nil, newInvalidError("Invalid job ID \"%s\". Job IDs must be alphanumeric (plus underscores and dashes) and must be "+
			"at most %d characters long.", ref.ID, maxIDLength)
	case config.Query != nil:
		config.Type = "QUERY"
	case len(config.Load) > 0 && !config.DryRun:
		config.Type = "LOAD"
	case config.Copy != nil && !config.DryRun:
		config.Type = "COPY"
	default:
		return nil, newUnsupportedError("extract jobs, or a dry run of a job other than a query")
	}
	j := &job{running: jobResource{Kind: "bigquery#job", Configuration: config, Status: jobStatus{State: "RUNNING"}}}
	ref = jobRef{c.project(), cmp.Or(ref.ID, "job_"+rand.Text()), normalizeLocation(ref.Location)}
	if config.DryRun {
		ref.ID = ""
	} else {
		j.remainingPolls.Store(int64(c.settings.UnfinishedPolls))
	}
	j.running.Reference, j.running.ID = ref, ref.String()
	j.running.Statistics.Created = data.Int(time.Now().UnixMilli())
	j.running.Statistics.Started = j.running.Statistics.Created
	return j, checkLabels(config.Labels)
}

func (s *store) registerJob(j *job) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := j.running.Reference.key()
	if other := s.jobs[key]; other != nil {
		return newDuplicateError("Job %s", other.runningOutcome().Reference)
	}
	s.jobs[key] = j
	return nil
}

// findJob requires the location of a job outside the US and EU multi-regions.
func (s *store) findJob(c *call) (*job, error) {
	ref := jobRef{c.project(), c.PathValue("job"), normalizeLocation(c.queryParameter("location"))}
	s.mu.Lock()
	j := s.jobs[ref.key()]
	s.mu.Unlock()
	if j != nil {
		actual := j.runningOutcome().Reference.Location
		if actual == "" || actual == ref.Location || ref.Location == "" && !strings.Contains(actual, "-") {
			return j, nil
		}
	}
	if c.settings.HideMissingJobs {
		return nil, newAccessDeniedError("Permission bigquery.jobs.get denied on job %s (or it may not exist).", ref)
	}
	return nil, newNotFoundError("Job %s", ref)
}

// ExpireJob deletes a job, as BigQuery does six months after its creation.
func (s *Server) ExpireJob(project, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.jobs, jobRef{Project: project, ID: id}.key())
}

func (s *Server) getJob(c *call) (*jobResource, error) {
	j, err := s.findJob(c)
	if err != nil {
		return nil, err
	}
	return &j.poll().jobResource, nil
}

type cancelResponse struct {
	Job jobResource `json:"job"`
}

// cancelJob stops a SELECT that reports RUNNING. Other jobs have already taken effect.
func (s *Server) cancelJob(c *call) (*cancelResponse, error) {
	j, err := s.findJob(c)
	if err != nil {
		return nil, err
	}
	if outcome := j.finished.Load(); j.remainingPolls.Swap(0) > 0 && outcome != nil && outcome.result != nil {
		stopped := *outcome
		stopped.finish(newAPIError(http.StatusBadRequest, "stopped", "Job execution was cancelled: User requested cancellation"))
		j.finished.Store(&stopped)
	}
	return &cancelResponse{j.poll().jobResource}, nil
}
