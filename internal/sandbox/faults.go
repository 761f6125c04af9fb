package sandbox

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Request is an entry of the request log.
type Request struct {
	Method string // as the API names it, such as tables.patch
	Path   string
	Query  url.Values
	Header http.Header
	Body   string // without the file, for an upload
	SQL    string // of a query job
	Status int    // 0 until the response is sent, or if the connection was dropped
}

// Always, as Fault.Times, keeps a fault until ClearFaults.
const Always = -1

// Fault injects a failure into matching requests. Its actions can be combined.
type Fault struct {
	// Method, such as tables.patch, and Contains, a part of the path, the body
	// or the SQL, select the requests. Empty values match every request.
	Method, Contains string
	// The first Skip matches are served normally, and the next Times (1 if unset) fail.
	Skip, Times int

	// Before runs first, for example to modify a table concurrently.
	Before func()
	// Delay delays the request, or with AfterEffect its response, unless the client disconnects.
	Delay time.Duration
	// Status, Reason and Message are the error response. Reason and Message have defaults for each status.
	Status          int
	Reason, Message string
	// Drop closes the connection without a response.
	Drop bool
	// AfterEffect serves the request before Delay, Status or Drop apply to its response.
	AfterEffect bool
	// FailJob accepts the job, which then fails with Reason and has no effect.
	FailJob bool
}

// Inject adds a fault. Of several that match a request, the earliest is used.
func (s *Server) Inject(f Fault) {
	s.controlMu.Lock()
	defer s.controlMu.Unlock()
	f.Times = cmp.Or(f.Times, 1)
	s.faults = append(s.faults, &f)
}

// ClearFaults removes all faults, and returns the number of faults that were still active.
func (s *Server) ClearFaults() int {
	s.controlMu.Lock()
	defer s.controlMu.Unlock()
	remaining := len(s.faults)
	s.faults = nil
	return remaining
}

// Requests returns the logged requests for the given methods, or all of them,
// in the order of their arrival.
func (s *Server) Requests(methods ...string) []Request {
	s.controlMu.Lock()
	defer s.controlMu.Unlock()
	var requests []Request
	for _, r := range s.requests {
		if len(methods) == 0 || slices.Contains(methods, r.Method) {
			requests = append(requests, *r)
		}
	}
	return requests
}

// Count returns the number of Requests.
func (s *Server) Count(methods ...string) int { return len(s.Requests(methods...)) }

// ClearRequests empties the log.
func (s *Server) ClearRequests() {
	s.controlMu.Lock()
	defer s.controlMu.Unlock()
	s.requests = nil
}

// admitRequest logs r, and returns the settings and the fault that apply to it.
func (s *Server) admitRequest(r *Request, direct bool) (Settings, Fault) {
	s.controlMu.Lock()
	defer s.controlMu.Unlock()
	if direct {
		return Settings{
			StreamingBuffer: s.settings.StreamingBuffer, StorageEndpoint: s.settings.StorageEndpoint,
			RejectCopyAfterDropColumn: s.settings.RejectCopyAfterDropColumn, unrestricted: true,
		}, Fault{}
	}
	if !s.settings.NoLog {
		s.requests = append(s.requests, r)
	}
	for i, f := range s.faults {
		if !f.matches(r) {
			continue
		}
		if f.Skip > 0 {
			f.Skip--
			continue
		}
		f.Times--
		if f.Times == 0 {
			s.faults = slices.Delete(s.faults, i, i+1)
		}
		return s.settings, *f
	}
	return s.settings, Fault{}
}

func (f *Fault) matches(r *Request) bool {
	createsJob := r.Method == "jobs.insert" || r.Method == "jobs.query"
	return (createsJob || !f.FailJob) && (f.Method == "" || f.Method == r.Method) &&
		(strings.Contains(r.Path, f.Contains) || strings.Contains(r.Body, f.Contains) || strings.Contains(r.SQL, f.Contains))
}

func (f *Fault) buildError() *apiError {
	reason := cmp.Or(f.Reason, map[int]string{
		http.StatusBadRequest:          "invalid",
		http.StatusUnauthorized:        "authError",
		http.StatusForbidden:           "rateLimitExceeded",
		http.StatusNotFound:            "notFound",
		http.StatusConflict:            "duplicate",
		http.StatusPreconditionFailed:  "conditionNotMet",
		http.StatusTooManyRequests:     "rateLimitExceeded",
		http.StatusInternalServerError: "internalError",
	}[f.Status], "backendError")
	message := cmp.Or(f.Message, map[string]string{
		"rateLimitExceeded":    formatRateLimitMessage("table"),
		"jobRateLimitExceeded": formatRateLimitMessage("table"),
		"conditionNotMet":      preconditionFailed,
	}[reason], "Injected fault: "+reason)
	return &apiError{status: cmp.Or(f.Status, http.StatusBadRequest), Reason: reason, Message: message}
}
