package sandbox

import (
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const maxRequestBytes = 10 << 20

func (s *Server) registerRoutes() {
	const (
		project = apiRoot + "projects/{project}"
		dataset = project + "/datasets/{dataset}"
		table   = dataset + "/tables/{table}"
	)
	s.mux = http.NewServeMux()
	registerRoute(s, "datasets.insert", "POST "+project+"/datasets", s.insertDataset)
	registerRoute(s, "datasets.list", "GET "+project+"/datasets", s.listDatasets)
	registerRoute(s, "datasets.get", "GET "+dataset, s.getDataset)
	registerRoute(s, "datasets.patch", "PATCH "+dataset, s.updateDataset)
	registerRoute(s, "datasets.update", "PUT "+dataset, s.updateDataset)
	registerRoute(s, "datasets.delete", "DELETE "+dataset, s.deleteDataset)
	registerRoute(s, "tables.insert", "POST "+dataset+"/tables", s.insertTable)
	registerRoute(s, "tables.list", "GET "+dataset+"/tables", s.listTables)
	registerRoute(s, "tables.get", "GET "+table, s.getTable)
	registerRoute(s, "tables.patch", "PATCH "+table, s.updateTable)
	registerRoute(s, "tables.update", "PUT "+table, s.updateTable)
	registerRoute(s, "tables.delete", "DELETE "+table, s.deleteTable)
	registerRoute(s, "tabledata.insertAll", "POST "+table+"/insertAll", s.insertAll)
	registerRoute(s, "tabledata.list", "GET "+table+"/data", s.listRows)
	registerRoute(s, "rowAccessPolicies.insert", "POST "+table+"/rowAccessPolicies", s.insertRowAccessPolicy)
	registerRoute(s, "rowAccessPolicies.list", "GET "+table+"/rowAccessPolicies", s.listRowAccessPolicies)
	registerRoute(s, "rowAccessPolicies.delete", "DELETE "+table+"/rowAccessPolicies/{policy}", s.deleteRowAccessPolicy)
	registerRoute(s, "routines.insert", "POST "+dataset+"/routines", s.insertRoutine)
	registerRoute(s, "routines.list", "GET "+dataset+"/routines", s.listRoutines)
	registerRoute(s, "routines.get", "GET "+dataset+"/routines/{routine}", s.getRoutine)
	registerRoute(s, "routines.update", "PUT "+dataset+"/routines/{routine}", s.updateRoutine)
	registerRoute(s, "routines.delete", "DELETE "+dataset+"/routines/{routine}", s.deleteRoutine)
	registerRoute(s, "jobs.insert", "POST "+project+"/jobs", s.insertJob)
	registerRoute(s, "jobs.upload", "/upload"+project+"/jobs", s.uploadJob)
	registerRoute(s, "jobs.get", "GET "+project+"/jobs/{job}", s.getJob)
	registerRoute(s, "jobs.cancel", "POST "+project+"/jobs/{job}/cancel", s.cancelJob)
	registerRoute(s, "jobs.query", "POST "+project+"/queries", s.handleQuery)
	registerRoute(s, "jobs.getQueryResults", "GET "+project+"/queries/{job}", s.getQueryResults)
	registerRoute(s, "unknown", "/", rejectUnknownMethod)
	s.registerIAMRoutes(table)
}

func rejectUnknownMethod(c *call) (*noContent, error) {
	return nil, newUnsupportedError("%s %s", c.Method, c.URL.Path)
}

// call is one request, with the settings and the fault that apply to it.
type call struct {
	*http.Request
	body     []byte
	media    []byte // the file of an upload
	settings Settings
	fault    Fault
	header   http.Header // of the response
	status   int         // of a response without content, if not 204
}

// noContent is the response of a method that has none.
type noContent struct{}

func registerRoute[Response any](s *Server, method, pattern string, handle func(*call) (*Response, error)) {
	s.mux.Handle(pattern, newHandler(s, method, handle))
}

func newHandler[Response any](s *Server, method string, handle func(*call) (*Response, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		c := &call{Request: r, body: body, header: http.Header{}}
		entry := s.newLogEntry(c, method)
		c.settings, c.fault = s.admitRequest(entry, r.Context().Value(directKey{}) != nil)

		status, response := c.serveWithFault(method, func() (int, []byte) { return encodeResponse(handle(c)) })
		if status == http.StatusNoContent && c.status != 0 {
			status = c.status
		}
		s.controlMu.Lock()
		entry.Status = status
		s.controlMu.Unlock()
		maps.Copy(w.Header(), c.header)
		w.Header().Set("Content-Type", "application/json; charset=UTF-8")
		w.WriteHeader(status)
		_, _ = w.Write(response)
	}
}

// serveWithFault runs handle with the injected latency and fault.
func (c *call) serveWithFault(method string, handle func() (int, []byte)) (status int, response []byte) {
	c.wait(c.settings.Latency)
	if method == "tabledata.list" || method == "jobs.query" || method == "jobs.getQueryResults" {
		c.wait(c.settings.PageLatency)
	}
	f := &c.fault
	if f.Before != nil {
		f.Before()
	}
	if f.AfterEffect {
		status, response = handle()
	}
	c.wait(f.Delay)
	switch {
	case f.Drop:
		panic(http.ErrAbortHandler)
	case f.Status != 0 && !f.FailJob:
		clear(c.header)
		return encodeResponse[noContent](nil, f.buildError())
	case f.AfterEffect:
		return status, response
	default:
		return handle()
	}
}

func (c *call) wait(delay time.Duration) {
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-c.Context().Done():
			panic(http.ErrAbortHandler)
		}
	}
}

func encodeResponse[Response any](response *Response, err error) (int, []byte) {
	if err == nil && response == nil {
		return http.StatusNoContent, nil
	}
	var text []byte
	if err == nil {
		if text, err = json.Marshal(response, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)); err == nil {
			return http.StatusOK, text
		}
	}
	apiErr := asAPIError(err)
	text, _ = json.Marshal(apiErr.buildResponse(), jsontext.AllowInvalidUTF8(true))
	return apiErr.status, text
}

// context outlives the request: BigQuery finishes a job after its client disconnects.
func (c *call) context() context.Context { return context.WithoutCancel(c.Context()) }

func (c *call) project() string { return c.PathValue("project") }

func (c *call) datasetRef() datasetRef { return datasetRef{c.project(), c.PathValue("dataset")} }

func (c *call) tableRef() tableRef {
	return tableRef{c.project(), c.PathValue("dataset"), c.PathValue("table")}
}

func (c *call) queryParameter(name string) string { return c.URL.Query().Get(name) }

// parseCount parses an integer parameter, or returns fallback if it is absent.
func (c *call) parseCount(name string, fallback int) (int, error) {
	text := c.queryParameter(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, newInvalidError("Invalid value for %s: %s", name, text)
	}
	return int(min(n, 1<<30)), nil
}

func (c *call) checkETag(etag string) error {
	if match := strings.Trim(c.Header.Get("If-Match"), `"`); match != "" && match != "*" && match != etag {
		return newAPIError(http.StatusPreconditionFailed, "conditionNotMet", preconditionFailed)
	}
	return nil
}

func decodeRequest[Body any](text []byte) (*Body, error) {
	if len(text) > maxRequestBytes {
		return nil, newAPIError(http.StatusRequestEntityTooLarge, "badRequest",
			"Request payload size exceeds the limit: %d bytes.", maxRequestBytes)
	}
	body := new(Body)
	if err := json.Unmarshal(text, body); err != nil {
		return nil, newInvalidError("Invalid JSON payload received. %v", err)
	}
	return body, nil
}

// applyUpdateRequest returns the resource that results from a PUT or PATCH of current.
func applyUpdateRequest[Resource any](c *call, current *Resource) (*Resource, error) {
	requested, err := decodeRequest[Resource](c.body)
	if err != nil || c.Method == http.MethodPut {
		return requested, err
	}
	text, err := json.Marshal(current)
	if err != nil {
		return nil, err
	}
	return decodeRequest[Resource](mergePatch(text, c.body))
}

// mergePatch merges objects, deletes members that are null in patch, and replaces other values.
func mergePatch(current, patch jsontext.Value) jsontext.Value {
	if patch.Kind() != '{' {
		return patch
	}
	members, changes := map[string]jsontext.Value{}, map[string]jsontext.Value{}
	if current.Kind() == '{' {
		_ = json.Unmarshal(current, &members)
	}
	_ = json.Unmarshal(patch, &changes)
	for name, change := range changes {
		members[name] = mergePatch(members[name], change)
		if change.Kind() == 'n' {
			delete(members, name)
		}
	}
	merged, _ := json.Marshal(members, json.Deterministic(true))
	return merged
}

// listPage returns the requested page of a map's values, in the order of their keys.
func listPage[Entry any](c *call, entries map[string]Entry) (page []Entry, nextToken string, err error) {
	const defaultSize = 50
	size, err := c.parseCount("maxResults", 0)
	if size == 0 {
		size = defaultSize
	}
	if c.settings.PageSize > 0 {
		size = min(size, c.settings.PageSize)
	}
	names := slices.Sorted(maps.Keys(entries))
	start, _ := slices.BinarySearch(names, c.queryParameter("pageToken"))
	for _, name := range names[start:] {
		if len(page) == size {
			return page, name, err
		}
		page = append(page, entries[name])
	}
	return page, "", err
}
