package sandbox

import (
	"cmp"
	"context"
	"net/http"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

type queryRequest struct {
	queryConfig
	RequestID  string            `json:"requestId"`
	Location   string            `json:"location"`
	DryRun     bool              `json:"dryRun"`
	Labels     map[string]string `json:"labels"`
	MaxResults *int              `json:"maxResults"`
	Format     formatOptions     `json:"formatOptions"`
}

type queryResponse struct {
	Kind         string       `json:"kind"`
	Reference    jobRef       `json:"jobReference"`
	Complete     bool         `json:"jobComplete"`
	Bytes        *data.Int    `json:"totalBytesProcessed,omitzero"`
	Billed       *data.Int    `json:"totalBytesBilled,omitzero"`
	AffectedRows *data.Int    `json:"numDmlAffectedRows,omitzero"`
	Schema       *tableSchema `json:"schema,omitzero"`
	*rowPage
}

// Query runs GoogleSQL as a principal other than the client under test, like Do.
// A statement that returns no rows gives an empty result.
func (s *Server) Query(ctx context.Context, project, sql string) (*zetasql.Result, error) {
	outcome := &jobOutcome{}
	outcome.Reference.Project = project
	outcome.Configuration.Query = &queryConfig{SQL: sql, Legacy: new(false)}
	if err := s.runQuery(&call{Request: new(http.Request).WithContext(ctx), settings: Settings{unrestricted: true}}, outcome); err != nil {
		return nil, err
	}
	result := cmp.Or(outcome.result, &table{})
	return &zetasql.Result{Columns: data.Members(result.fields()), Rows: result.rows}, nil
}

func (s *Server) handleQuery(c *call) (*queryResponse, error) {
	request, err := decodeRequest[queryRequest](c.body)
	if err != nil {
		return nil, err
	}
	j, err := s.findOrRunJob(c, request)
	if err != nil {
		return nil, err
	}
	size := c.limitPageSize(*cmp.Or(request.MaxResults, new(maxPageRows)))
	return j.poll().buildQueryResponse("bigquery#queryResponse", pageRequest{size: size, format: request.Format})
}

// findOrRunJob runs a request, unless an earlier request with its requestId modified a resource.
func (s *Server) findOrRunJob(c *call, request *queryRequest) (*job, error) {
	requested := &jobResource{
		Reference:     jobRef{Location: request.Location},
		Configuration: jobConfig{DryRun: request.DryRun, Labels: request.Labels, Query: &request.queryConfig},
	}
	if request.RequestID == "" || request.DryRun {
		return s.runJob(c, requested)
	}
	key := c.project() + " request " + request.RequestID
	defer s.lockResource(key)()
	s.mu.Lock()
	earlier := s.jobs[key]
	s.mu.Unlock()
	if earlier != nil {
		if earlier.running.Configuration.Query.SQL != request.SQL {
			return nil, newDuplicateError("Request %s, with another query", request.RequestID)
		}
		return earlier, nil
	}
	j, err := s.runJob(c, requested)
	if err != nil {
		return nil, err
	}
	if outcome := j.finished.Load(); outcome.Status.ErrorResult == nil && outcome.result == nil {
		s.mu.Lock()
		s.jobs[key] = j
		s.mu.Unlock()
	}
	return j, nil
}

func (s *Server) getQueryResults(c *call) (*queryResponse, error) {
	j, err := s.findJob(c)
	if err != nil {
		return nil, err
	}
	if j.running.Configuration.Query == nil {
		return nil, newInvalidError("Job %s is not a query", j.running.Reference)
	}
	request, err := c.parsePageRequest()
	if err != nil {
		return nil, err
	}
	return j.poll().buildQueryResponse("bigquery#getQueryResultsResponse", request)
}

func (o *jobOutcome) buildQueryResponse(kind string, request pageRequest) (*queryResponse, error) {
	if o.Status.ErrorResult != nil {
		return nil, o.Status.ErrorResult
	}
	response := &queryResponse{Kind: kind, Reference: o.Reference, Complete: o.isDone()}
	if o.isDone() {
		query := o.Statistics.Query
		response.Bytes, response.Billed, response.AffectedRows = &o.Statistics.Bytes, &query.Billed, query.AffectedRows
	}
	if o.result != nil {
		response.Schema, response.rowPage = &o.result.Schema, new(request.buildPage(buildPageColumns(o.result.fields()), o.result.rows))
	}
	return response, nil
}
