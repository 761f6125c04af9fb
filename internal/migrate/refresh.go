package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/evolve"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// Recorded is what state has of a table before a refresh.
type Recorded struct {
	// Schema is the JSON of the columns, or empty for an import.
	Schema string
	// Snapshot is the id of the last rewrite's snapshot, or empty.
	Snapshot string
	// CreationTime is the table's, or 0 if state lacks it.
	CreationTime int64
}

// Status is the result of a refresh.
type Status struct {
	// Live has no table.RewriteLabels. It is nil if an unfinished rewrite has renamed the table.
	Live *bq.LiveTable
	// Schema is the JSON of the columns of Live.
	Schema string
	// IsRewritePending means that Live may be in an intermediate state, which the next Update ends.
	IsRewritePending bool
	Snapshot         string
	// HasUnrecordedRewrite is set if a finished rewrite that state does not record may have changed the columns.
	HasUnrecordedRewrite bool
	// RetainedColumns is set if an interrupted run has to restore their properties: see evolve.Desired.
	RetainedColumns schema.Schema
	Warnings        []evolve.Finding
}

// Refresh reads a table, and writes nothing. It fails with bq.ErrNotFound if the table was deleted.
// It sends a single request unless the table shows a sign of a rewrite that state does not record.
func Refresh(ctx context.Context, client Client, id table.ID, recorded Recorded, options Options) (Status, error) {
	live, readErr := client.ReadTable(ctx, id)
	if readErr != nil && !errors.Is(readErr, bq.ErrNotFound) {
		return Status{}, readErr
	}
	status := Status{Live: live, Snapshot: recorded.Snapshot}
	if live != nil {
		status.Schema, status.IsRewritePending = live.Columns.JSON(), live.Labels[table.RewritePendingLabel] != ""
	}
	// A swap can remove the label or the table's name, and another writer can then create a table of that name.
	isMissingOrRecreated := live == nil || recorded.CreationTime != 0 && live.CreationTime != recorded.CreationTime
	if !status.IsRewritePending && (isMissingOrRecreated || options.IsRewritePending || status.Schema != recorded.Schema) {
		journal, err := findTable(ctx, client, id.JournalID())
		// A principal with access to this table alone cannot have begun a rewrite.
		if err != nil && (live == nil || !errors.Is(err, bq.ErrDenied)) {
			return Status{}, fmt.Errorf("looking for an unfinished rewrite: %w", err)
		}
		status.IsRewritePending = journal != nil
	}
	if live == nil {
		if status.IsRewritePending {
			return status, nil
		}
		return Status{}, readErr
	}
	if err := table.CheckType(id, live.Type); err != nil {
		return Status{}, err
	}
	if status.Schema != recorded.Schema {
		columns, _ := schema.Parse(recorded.Schema) // an import has none
		status.RetainedColumns = evolve.FindRestatedColumns(columns, live.Columns)
		last, _, found := parseRewriteLabel(id, live)
		status.HasUnrecordedRewrite = found && !strings.HasSuffix(recorded.Snapshot, last.FormatTimestamp())
	}
	err := status.readLastRewrite(ctx, client, id, options)
	live.Labels = table.RemoveRewriteLabels(live.Labels)
	return status, err
}

// readLastRewrite finds the snapshot of a rewrite whose apply did not save state, and warns of a replaced table that was kept.
func (s *Status) readLastRewrite(ctx context.Context, client Client, id table.ID, options Options) error {
	last, keptReplaced, found := parseRewriteLabel(id, s.Live)
	if !found {
		return nil
	}
	if !strings.HasSuffix(s.Snapshot, last.FormatTimestamp()) {
		snapshotID := last.SnapshotID(options.SnapshotDataset)
		snapshot, err := findTable(ctx, client, snapshotID)
		if err != nil {
			return err
		}
		if snapshot != nil {
			s.Snapshot = snapshotID.String()
		}
	}
	if !keptReplaced {
		return nil
	}
	replaced, err := findTable(ctx, client, last.ReplacedID())
	if replaced != nil {
		s.Warnings = append(s.Warnings, newMissingWriteFinding(last, cmp.Or(s.Snapshot, "*"+last.FormatTimestamp())))
	}
	return err
}

// Delete deletes a table, and the auxiliary tables of its unfinished rewrite. Snapshots of finished rewrites stay until they expire.
func Delete(ctx context.Context, client Client, id table.ID, options Options) error {
	if options.IsRewritePending {
		if _, err := recoverRewrite(ctx, client, id); err != nil {
			return err
		}
	}
	return client.DeleteTable(ctx, id)
}
