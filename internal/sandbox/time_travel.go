package sandbox

import (
	"strconv"
	"strings"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

// findVersionAt returns the version of t that was current at a time.
func (t *table) findVersionAt(at time.Time, settings Settings) (*table, error) {
	if t.Type != baseTable {
		return nil, t.newTypeError()
	}
	if t.hadRowPolicies && !settings.unrestricted {
		return nil, newAccessDeniedError("Table %s: Permission bigquery.rowAccessPolicies.overrideTimeTravelRestrictions denied", t.Reference)
	}
	for past := t; past != nil && !at.After(time.Now()); past = past.previous {
		if !past.writeTime.After(at) {
			return past, nil
		}
	}
	return nil, newInvalidError("Invalid snapshot time %d for table %s. It is in the future or before the table's creation",
		at.UnixMilli(), t.Reference)
}

// findDecoratedVersion resolves a name that may have a time decorator: events@1706702400000, or
// events@-3600000 for an hour ago. With one, it also finds a deleted table.
func (s *store) findDecoratedVersion(ref tableRef, settings Settings) (*table, time.Time, error) {
	name, decorator, isDecorated := strings.Cut(ref.Table, "@")
	ref.Table = name
	t, err := s.findTable(ref)
	if !isDecorated {
		return t, time.Now().UTC().Truncate(time.Millisecond), err
	}
	milliseconds, parseErr := strconv.ParseInt(decorator, 10, 64)
	if parseErr != nil {
		return nil, time.Time{}, newInvalidError("Invalid time decorator: %s", decorator)
	}
	if milliseconds < 0 {
		milliseconds += time.Now().UnixMilli()
	}
	at := time.UnixMilli(milliseconds).UTC()
	if deleted := s.findDeletedTable(ref, at); deleted != nil {
		past, err := deleted.findVersionAt(at, settings)
		if err != nil {
			return nil, at, err
		}
		past = past.newVersion()
		past.TimePartitioning, past.RangePartitioning, past.RequireFilter, past.ResourceTags = nil, nil, false, nil
		return past, at, nil
	}
	if err == nil {
		t, err = t.findVersionAt(at, settings)
	}
	return t, at, err
}

// deletedTable is the last version of a table, which time travel can restore without partitioning or tags.
type deletedTable struct {
	*table
	deletionTime time.Time
}

// findDeletedTable returns the first table named ref that was deleted after at, or nil.
func (s *store) findDeletedTable(ref tableRef, at time.Time) *table {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, deleted := range s.deletedTables[ref] {
		if deleted.deletionTime.After(at) {
			return deleted.table
		}
	}
	return nil
}

// evaluateTimestamp evaluates a constant TIMESTAMP expression.
func (e *execution) evaluateTimestamp(expression string) (time.Time, error) {
	result, err := zetasql.Evaluate(e.ctx, zetasql.Query{
		SQL:        "SELECT COALESCE(" + expression + "\n, CAST(NULL AS TIMESTAMP))",
		Parameters: e.parameters,
	})
	if err != nil {
		return time.Time{}, err
	}
	if !result.Rows[0][0].Valid {
		return time.Time{}, newInvalidQueryError("The timestamp %s must not be NULL", expression)
	}
	return result.Rows[0][0].Time(data.Timestamp)
}

// resolveSystemTime returns the version of t that a FOR SYSTEM_TIME AS OF clause selects. The clause may be nil.
func (e *execution) resolveSystemTime(t *table, text *source, clause *zetasql.Node) (*table, time.Time, error) {
	if clause == nil {
		return t, time.Now().UTC().Truncate(time.Millisecond), nil
	}
	at, err := e.evaluateTimestamp(clause.Child("expression").Text(text.sql))
	if err == nil {
		t, err = t.findVersionAt(at, e.settings)
	}
	return t, at, err
}
