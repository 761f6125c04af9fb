package sandbox

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
)

type insertAllRequest struct {
	SkipInvalid   bool `json:"skipInvalidRows"`
	IgnoreUnknown bool `json:"ignoreUnknownValues"`
	Rows          []struct {
		ID     string         `json:"insertId"`
		Record jsontext.Value `json:"json"`
	} `json:"rows"`
}

type insertAllResponse struct {
	Kind   string        `json:"kind"`
	Errors []insertError `json:"insertErrors,omitempty"`
}

type insertError struct {
	Index  int         `json:"index"`
	Errors []*apiError `json:"errors"`
}

var errInvalidRows = errors.New("request contains invalid rows")

func (s *Server) insertAll(c *call) (*insertAllResponse, error) {
	request, err := decodeRequest[insertAllRequest](c.body)
	if err != nil {
		return nil, err
	}
	response := &insertAllResponse{Kind: "bigquery#tableDataInsertAllResponse"}
	ref, partition := c.tableRef().splitDecorator()
	_, err = s.changeTable(ref, func(t *table) error {
		switch {
		case t.Type != baseTable:
			return newInvalidError("Cannot add rows to a table of type %s.", t.Type)
		case len(t.fields()) == 0:
			return newInvalidError("The destination table has no schema.")
		case len(request.Rows) == 0:
			return newInvalidError("No records present in table data append request.")
		}
		reader := load.NewStreamingLoader(t.fields(), load.Options{IgnoreUnknownValues: request.IgnoreUnknown, Evaluate: c.evaluateDefault})
		rows := response.parseRows(request, reader)
		if len(response.Errors) > 0 && !request.SkipInvalid {
			return errInvalidRows
		}
		ingestionTime, err := t.resolveIngestionTime(partition, rows)
		if err != nil {
			return err
		}
		var newRows []data.Row
		for i, row := range rows {
			if id := request.Rows[i].ID; row != nil && (id == "" || !t.insertIDs[id]) {
				t.insertIDs[id], newRows = true, append(newRows, row)
			}
		}
		t.ingestRows(newRows, ingestion{ingestionTime, c.settings.StreamingBuffer})
		t.keepsVersion = c.settings.StreamingBuffer
		return nil
	})
	if errors.Is(err, errInvalidRows) {
		err = nil
	}
	return response, err
}

// parseRows returns a row for each record, nil for one that it lists as invalid.
// Without skipInvalidRows, an invalid record also fails the valid ones.
func (r *insertAllResponse) parseRows(request *insertAllRequest, reader *load.Loader) []data.Row {
	rows := make([]data.Row, len(request.Rows))
	for i, requested := range request.Rows {
		var err error
		if rows[i], err = reader.ParseRecord(requested.Record); err != nil {
			problem := &apiError{Reason: "invalid", Message: err.Error()}
			if field, ok := errors.AsType[*load.FieldError](err); ok {
				problem.Location = field.Path
			}
			r.Errors = append(r.Errors, insertError{i, []*apiError{problem}})
		}
	}
	if len(r.Errors) > 0 && !request.SkipInvalid {
		for i, row := range rows {
			if row != nil {
				r.Errors = append(r.Errors, insertError{i, []*apiError{{Reason: "stopped"}}})
			}
		}
	}
	return rows
}

type rowList struct {
	Kind string `json:"kind"`
	rowPage
}

func (s *Server) listRows(c *call) (*rowList, error) {
	t, err := s.getTableOrPartition(c.tableRef())
	if err != nil {
		return nil, err
	}
	if !t.storesRows() {
		return nil, newInvalidError("Cannot list a table of type %s.", t.Type)
	}
	if err := t.checkFullAccess(c.settings); err != nil {
		return nil, err
	}
	request, err := c.parsePageRequest()
	if err != nil {
		return nil, err
	}
	columns := buildPageColumns(t.fields())
	if selected := c.queryParameter("selectedFields"); selected != "" {
		if columns, err = selectColumns(columns, strings.Split(selected, ",")); err != nil {
			return nil, err
		}
	}
	return &rowList{"bigquery#tableDataList", request.buildPage(columns, t.rows)}, nil
}

// selectColumns keeps the columns that the dotted paths name, in schema order.
func selectColumns(columns []pageColumn, paths []string) (selected []pageColumn, err error) {
	subpaths := map[string][]string{}
	for _, path := range paths {
		name, rest, _ := strings.Cut(path, ".")
		subpaths[data.Fold(name)] = append(subpaths[data.Fold(name)], rest)
	}
	for _, column := range columns {
		suffixes, isSelected := subpaths[data.Fold(column.name)]
		if !isSelected {
			continue
		}
		delete(subpaths, data.Fold(column.name))
		if !slices.Contains(suffixes, "") {
			if column.members, err = selectColumns(column.members, suffixes); err != nil {
				return nil, err
			}
		}
		selected = append(selected, column)
	}
	for name := range subpaths {
		return nil, newInvalidError("Selected field %s does not exist in the table", name)
	}
	return selected, nil
}
