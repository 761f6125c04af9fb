package sandbox

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

func (c *call) routineRef() tableRef {
	return tableRef{c.project(), c.PathValue("dataset"), c.PathValue("routine")}
}

func (s *store) findRoutine(ref tableRef) (r *routine, err error) {
	err = s.withDataset(ref.dataset(), func(d *dataset) error {
		r = d.routines[ref.Table]
		if r == nil {
			return newNotFoundError("Routine %s", ref)
		}
		return nil
	})
	return r, err
}

// analyzeRoutine analyzes the CREATE statement of r, and stores its body for later calls.
func (e *execution) analyzeRoutine(r *routine, text *source, statement *zetasql.Node) (err error) {
	if err := r.validate(); err != nil {
		return err
	}
	// Analyzing a body neither reads nor bills rows.
	analysis := *e
	analysis.dryRun, analysis.queryStatistics, analysis.parameters = true, &queryStatistics{}, nil
	if r.Reference.Dataset != "" {
		analysis.scope = scriptScope{} // a persistent routine cannot call a temporary function
	}
	b := newBinder(&analysis, 1)
	if r.Type == procedure {
		if r.Strict != nil && !*r.Strict {
			return nil
		}
		return b.bindCalls(text, statement)
	}
	text.locals = r.listArgumentNames()
	if b.query.SQL, err = b.bindStatement(text, statement); err != nil {
		return err
	}
	if b.routineNames[r.ref()] != "" {
		return newInvalidQueryError("Recursive function %s is not checkExisting", r.ref())
	}
	if _, err := zetasql.Analyze(e.ctx, b.query); err != nil {
		return text.mapErrorPosition(err)
	}
	if r.Language == languageSQL {
		r.bodySQL, r.body = text.sql, cmp.Or(statement.Child("sql_function_body"), statement.Child("query"))
	}
	return nil
}

// putRoutine stores r if checkExisting accepts the routine of that name, which may be nil.
func (e *execution) putRoutine(r *routine, checkExisting func(old *routine) error) error {
	defer e.lockResource("routine " + r.ref().String())()
	old, _ := e.findRoutine(r.ref())
	if err := checkExisting(old); err != nil || e.dryRun {
		return err
	}
	r.version = version{}
	if old != nil {
		r.version = old.version
	}
	if old != nil && old.Type != r.Type {
		return newInvalidError("Cannot replace routine %s of type %s with one of type %s", r.ref(), old.Type, r.Type)
	}
	if !e.countUpdate("routine "+r.ref().String(), 5, e.settings.UpdateWindow) {
		return newAPIError(http.StatusForbidden, "rateLimitExceeded", "Exceeded rate limits: too many update operations for this routine.")
	}
	r.version = r.next()
	return e.withDataset(r.ref().dataset(), func(d *dataset) error {
		d.routines[r.Reference.Table] = r
		return nil
	})
}

func (s *Server) insertRoutine(c *call) (*routineResource, error) {
	return s.writeRoutine(c, func(old *routine) error {
		if old != nil {
			return newDuplicateError("Routine %s", old.ref())
		}
		return nil
	})
}

func (s *Server) updateRoutine(c *call) (*routineResource, error) {
	return s.writeRoutine(c, func(old *routine) error {
		if old == nil {
			return newNotFoundError("Routine %s", c.routineRef())
		}
		return c.checkETag(old.ETag)
	})
}

func (s *Server) writeRoutine(c *call, checkExisting func(old *routine) error) (*routineResource, error) {
	requested, err := decodeRequest[routineResource](c.body)
	if err != nil {
		return nil, err
	}
	r := &routine{routineResource: *requested}
	r.Language = cmp.Or(r.Language, languageSQL)
	if c.Method == http.MethodPut {
		r.Reference = routineRef(c.routineRef())
	}
	if r.ref().dataset() != c.datasetRef() {
		return nil, newInvalidError("The routineReference must name project and dataset %s, as the URL does", c.datasetRef())
	}
	e := &execution{store: &s.store, ctx: c.context(), settings: c.settings, job: &jobOutcome{}}
	if err := cmp.Or(e.resolveLocation(&e.job.Reference, c.datasetRef()), r.validate()); err != nil {
		return nil, err
	}
	// Without a job there is no default project.
	text := &source{sql: r.formatDDL()}
	statement, err := zetasql.Parse(e.ctx, text.sql)
	if err == nil {
		err = e.analyzeRoutine(r, text, statement)
	}
	if err != nil {
		return nil, adjustToBodyPosition(err)
	}
	return &r.routineResource, e.putRoutine(r, checkExisting)
}

func (s *Server) getRoutine(c *call) (*routineResource, error) {
	r, err := s.findRoutine(c.routineRef())
	if err != nil {
		return nil, err
	}
	return &r.routineResource, nil
}

type routineList struct {
	Routines  []data.Unknown `json:"routines,omitempty"`
	NextToken string         `json:"nextPageToken,omitzero"`
}

func (s *Server) listRoutines(c *call) (*routineList, error) {
	entries := map[string]*routine{}
	if err := s.withDataset(c.datasetRef(), func(d *dataset) error {
		for name, r := range d.routines {
			if filter := c.queryParameter("filter"); filter == "" || filter == "routineType:"+r.Type {
				entries[name] = r
			}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	page, token, err := listPage(c, entries)
	if err != nil {
		return nil, err
	}
	mask := cmp.Or(c.queryParameter("readMask"), "etag,routineReference,routineType,creationTime,lastModifiedTime,language")
	names := strings.Split(strings.ReplaceAll(mask, "_", ""), ",")
	list := &routineList{Routines: make([]data.Unknown, len(page)), NextToken: token}
	for i, r := range page {
		text, err := json.Marshal(&r.routineResource)
		if err := cmp.Or(err, json.Unmarshal(text, &list.Routines[i])); err != nil {
			return nil, err
		}
		maps.DeleteFunc(list.Routines[i], func(name string, _ jsontext.Value) bool { return !hasName(names, name) })
	}
	return list, nil
}

func (s *Server) deleteRoutine(c *call) (*noContent, error) {
	return nil, s.dropRoutine(c.routineRef())
}

func (s *store) dropRoutine(ref tableRef) error {
	return s.withDataset(ref.dataset(), func(d *dataset) error {
		if d.routines[ref.Table] == nil {
			return newNotFoundError("Routine %s", ref)
		}
		delete(d.routines, ref.Table)
		return nil
	})
}

// adjustToBodyPosition counts lines from the body, which starts on the second line of routine.ddl.
func adjustToBodyPosition(err error) error {
	if apiErr, ok := errors.AsType[*zetasql.Error](err); ok && apiErr.Line > 0 {
		apiErr.Line--
	}
	return err
}
