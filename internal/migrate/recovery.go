package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/evolve"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// replacedSuffix follows the version in table.RewriteLabel if the rewrite kept the replaced table.
const replacedSuffix = "-replaced"

// parseRewriteLabel returns the last finished rewrite of a table, and whether it found a concurrent write.
func parseRewriteLabel(id table.ID, live *bq.LiveTable) (rewriteID table.RewriteID, keptReplaced, found bool) {
	text, keptReplaced := strings.CutSuffix(live.Labels[table.RewriteLabel], replacedSuffix)
	version, err := strconv.ParseInt(text, 10, 64)
	return table.RewriteID{Table: id, Version: version}, keptReplaced, err == nil
}

// recovery ends a rewrite that stopped at any point: it finishes one whose swap has happened,
// and undoes any other. Each step can be repeated, and the journal is deleted after the last table that it describes.
type recovery struct {
	journal
	client Client
	id     table.RewriteID
	// swapStart and swapEnd bound the time of a swap by copy, where its job is known.
	swapStart, swapEnd int64
	// isJobHidden is set if the copy job cannot be read, and so may still be running.
	isJobHidden bool
}

// recoverRewrite ends the table's unfinished rewrite, if there is one. It returns the outcome if the table has its new form.
func recoverRewrite(ctx context.Context, client Client, id table.ID) (*RewriteOutcome, error) {
	entry, err := readJournal(ctx, client, id)
	if err != nil {
		return nil, err
	}
	var outcome *RewriteOutcome
	if entry != nil {
		r := recovery{journal: *entry, client: client, id: table.RewriteID{Table: id, Version: entry.Version}}
		outcome, err = r.endRewrite(ctx)
		if err != nil {
			return nil, fmt.Errorf("ending the rewrite in %s: %w", id.JournalID(), err)
		}
	}
	err = updateSettings(ctx, client, id, func(live *bq.LiveTable) { delete(live.Labels, table.RewritePendingLabel) })
	if errors.Is(err, bq.ErrNotFound) {
		err = nil
	}
	return outcome, err
}

func (r *recovery) endRewrite(ctx context.Context) (*RewriteOutcome, error) {
	live, err := r.readOrRestoreTable(ctx)
	if err != nil {
		return nil, err
	}
	last, keptReplaced, _ := parseRewriteLabel(r.id.Table, live)
	if last != r.id {
		isSwapped, err := r.isSwapped(ctx, live)
		if err != nil {
			return nil, err
		}
		if !isSwapped {
			return nil, r.rollBack(ctx, live)
		}
		keptReplaced, err = r.finishSwap(ctx)
		if err != nil {
			return nil, err
		}
	}
	outcome := &RewriteOutcome{Snapshot: r.id.SnapshotID(r.SnapshotDataset)}
	obsolete := []table.ID{r.id.StagingID(), r.id.ReplacedID(), r.id.Table.JournalID()}
	if keptReplaced {
		outcome.Errors = []evolve.Finding{newMissingWriteFinding(r.id, outcome.Snapshot.String())}
		obsolete = []table.ID{r.id.StagingID(), r.id.Table.JournalID()}
	}
	return outcome, deleteTables(ctx, r.client, obsolete...)
}

// readOrRestoreTable reads the table, after renaming it back if a swap stopped between its two renames.
func (r *recovery) readOrRestoreTable(ctx context.Context) (*bq.LiveTable, error) {
	id := r.id.Table
	live, err := findTable(ctx, r.client, id)
	if live != nil || err != nil {
		return live, err
	}
	replaced, err := findTable(ctx, r.client, r.id.ReplacedID())
	if err != nil {
		return nil, err
	}
	if replaced == nil {
		return nil, fmt.Errorf("the table was deleted during its rewrite. Restore it from snapshot %s, "+
			"or, to get an empty table, delete %s and %s", r.id.SnapshotID(r.SnapshotDataset), r.id.StagingID(), id.JournalID())
	}
	// The rename of an interrupted run can still succeed first, so only the result counts.
	renameErr := renameTable(ctx, r.client, r.id.ReplacedID(), id, replaced.Location)
	live, err = r.client.ReadTable(ctx, id)
	if err != nil {
		return nil, errors.Join(renameErr, err)
	}
	return live, nil
}

func (r *recovery) isSwapped(ctx context.Context, live *bq.LiveTable) (bool, error) {
	if r.SwapsByRename {
		return live.Labels[table.RewritePendingLabel] == pendingStaging, nil
	}
	var err error
	r.swapStart, r.swapEnd, err = r.client.WaitForJobID(ctx, r.id.Table.Project, live.Location, r.id.SwapJobID())
	apiErr, _ := errors.AsType[*bq.Error](err)
	switch {
	case err == nil:
		return true, nil
	case errors.Is(err, bq.ErrNotFound), apiErr != nil && apiErr.Job != nil:
		return false, nil
	case !errors.Is(err, bq.ErrDenied):
		return false, err
	}
	// The job is unused or another principal's, so only the columns show the outcome.
	r.isJobHidden = true
	snapshot, err := r.client.ReadTable(ctx, r.id.SnapshotID(r.SnapshotDataset))
	if errors.Is(err, bq.ErrNotFound) && live.Labels[table.RewritePendingLabel] != pendingStaging && live.CreationTime == r.CreationTime {
		return false, nil
	}
	return err == nil && isConverted(snapshot.Columns, live.Columns), err
}

// isConverted reports whether columns differ from original in a way that a writer's schema update would not cause.
func isConverted(original, columns schema.Schema) bool {
	return slices.ContainsFunc(schema.Diff(original, columns), func(change schema.Change) bool {
		return change.Impact != schema.InPlace || change.Kind == schema.ModeChanged
	})
}

func (r *recovery) rollBack(ctx context.Context, live *bq.LiveTable) error {
	id := r.id.Table
	if live.CreationTime != r.CreationTime {
		replaced, err := findTable(ctx, r.client, r.id.ReplacedID())
		if err != nil {
			return err
		}
		if replaced != nil {
			return fmt.Errorf("another writer created the table while the rewrite had renamed it to %s. "+
				"Save the rows of the new table and delete it; the next apply then renames the original back", r.id.ReplacedID())
		}
		// The table was recreated, so the snapshot may be the only copy of the original.
		return deleteTables(ctx, r.client, r.id.StagingID(), id.JournalID())
	}
	if r.SwapsByRename {
		err := updateSettings(ctx, r.client, id, func(live *bq.LiveTable) {
			// A rename can apply the dataset's default expiration.
			if live.ExpirationTime == r.CreationTime+r.DefaultExpirationMs {
				live.ExpirationTime = r.ExpirationTime
			}
			if len(live.Constraints.PrimaryKey) == 0 {
				live.Constraints.PrimaryKey = r.PrimaryKey
			}
		})
		if err != nil {
			return err
		}
	}
	if r.isJobHidden {
		return deleteTables(ctx, r.client, r.id.StagingID(), id.JournalID())
	}
	return deleteTables(ctx, r.client, r.id.StagingID(), r.id.SnapshotID(r.SnapshotDataset), id.JournalID())
}

// finishSwap restores the settings of the swapped table, looks for a concurrent write, and records the result in a label.
func (r *recovery) finishSwap(ctx context.Context) (keptReplaced bool, err error) {
	id := r.id.Table
	swapped, err := r.client.ReadTable(ctx, id)
	if err != nil {
		return false, err
	}
	staging, err := findTable(ctx, r.client, r.id.StagingID())
	if err != nil {
		return false, err
	}
	err = updateSettings(ctx, r.client, id, func(live *bq.LiveTable) {
		if staging != nil {
			live.Settings = staging.Settings
			live.Labels = cloneLabels(staging.Labels)
		}
		r.Deferred.applyTo(&live.Settings)
		setLineage(live, r.OriginTime)
	})
	if err != nil {
		return false, fmt.Errorf("restoring the table's settings: %w", err)
	}
	if r.SwapsByRename {
		keptReplaced, err = r.checkRenamedTable(ctx)
	} else {
		keptReplaced, err = r.checkOverwrittenTable(ctx, swapped)
	}
	if err != nil {
		return false, fmt.Errorf("the table has its new form, but the search for concurrent writes failed "+
			"(to skip it, delete %s and %s): %w", r.id.StagingID(), id.JournalID(), err)
	}
	label := strconv.FormatInt(r.Version, 10)
	if keptReplaced {
		label += replacedSuffix
	}
	return keptReplaced, updateSettings(ctx, r.client, id, func(live *bq.LiveTable) { live.Labels[table.RewriteLabel] = label })
}

// checkRenamedTable reports whether the replaced table has a write that the snapshot lacks.
func (r *recovery) checkRenamedTable(ctx context.Context) (bool, error) {
	id := r.id.ReplacedID()
	var replaced *bq.LiveTable
	err := updateSettings(ctx, r.client, id, func(live *bq.LiveTable) {
		live.ExpirationTime, live.PartitionExpirationMs, replaced = 0, 0, live
	})
	if err != nil {
		return false, err
	}
	return r.differsFromSnapshot(ctx, replaced, formatFrom(id, replaced.Settings, ""))
}

// checkOverwrittenTable reports whether the table had a write that the snapshot lacks when the
// copy overwrote it. If so, it saves that version from time travel as the replaced table.
func (r *recovery) checkOverwrittenTable(ctx context.Context, swapped *bq.LiveTable) (bool, error) {
	id := r.id.Table
	previous, previousTime, err := r.findLastOriginalVersion(ctx, swapped)
	if err != nil {
		return false, err
	}
	// Unlike a snapshot, a query includes the rows that were in the streaming buffer.
	settings := previous.Settings
	settings.RequirePartitionFilter = settings.IsPartitioned()
	from := formatFrom(id, settings, fmt.Sprintf(" FOR SYSTEM_TIME AS OF TIMESTAMP_MILLIS(%d)", previousTime))
	if differs, err := r.differsFromSnapshot(ctx, previous, from); !differs {
		return false, err
	}
	if err := r.client.DeleteTable(ctx, r.id.ReplacedID()); err != nil {
		return false, err
	}
	definition := table.Definition{Columns: previous.Columns,
		Settings: table.Settings{KMSKey: swapped.KMSKeyName(), ResourceTags: swapped.ResourceTags}}
	if _, err := createAuxiliaryTable(ctx, r.client, r.id.ReplacedID(), definition); err != nil {
		return false, err
	}
	return true, runDDL(ctx, r.client, id, swapped.Location, "INSERT INTO "+r.id.ReplacedID().SQL()+" SELECT *"+from)
}

// findLastOriginalVersion returns the table as of the last millisecond before the swap. That usually
// precedes the first time tested; after later writes, or an interruption, a binary search finds it.
func (r *recovery) findLastOriginalVersion(ctx context.Context, swapped *bq.LiveTable) (version *bq.LiveTable, at int64, err error) {
	snapshot, err := r.client.ReadTable(ctx, r.id.SnapshotID(r.SnapshotDataset))
	if err != nil {
		return nil, 0, err
	}
	// The table has its original form at low, and its new form at high.
	low, high := max(r.Version, r.swapStart-1), swapped.LastModifiedTime
	if r.swapEnd != 0 {
		high = min(high, r.swapEnd+1)
	}
	for probeTime := high - 1; version == nil || high-low > 1; probeTime = low + (high-low)/2 {
		probe, err := r.readVersion(ctx, swapped, probeTime)
		switch {
		case err != nil:
			return nil, 0, err
		case !isConverted(snapshot.Columns, probe.Columns):
			version, low = probe, probeTime
		case probeTime <= low:
			// A writer changed the columns before the swap, so the swap is indistinguishable from that write.
			return probe, probeTime, nil
		default:
			high = probeTime
		}
	}
	return version, low, nil
}

// readVersion reads the table's definition at a past time, which only a snapshot reports in full.
func (r *recovery) readVersion(ctx context.Context, swapped *bq.LiveTable, at int64) (*bq.LiveTable, error) {
	source, probeID := r.id.Table, r.id.ProbeID(r.SnapshotDataset)
	source.Table += "@" + strconv.FormatInt(at, 10)
	request := bq.TableCopy{Source: source, Destination: probeID, Location: swapped.Location, KMSKey: swapped.KMSKeyName()}
	if err := replaceSnapshot(ctx, r.client, request); err != nil {
		return nil, err
	}
	probe, err := r.client.ReadTable(ctx, probeID)
	if err != nil {
		return nil, err
	}
	return probe, r.client.DeleteTable(ctx, probeID)
}

// differsFromSnapshot compares the policies of source, and the checksum of the rows in a FROM clause on it, with those of the snapshot.
func (r *recovery) differsFromSnapshot(ctx context.Context, source *bq.LiveTable, from string) (bool, error) {
	snapshot, err := findTable(ctx, r.client, r.id.SnapshotID(r.SnapshotDataset))
	if err != nil {
		return false, err
	}
	if snapshot != nil && len(evolve.ListPolicyChanges(snapshot.Columns, source.Columns)) > 0 {
		return true, nil
	}
	results, statistics, err := r.client.QueryIntegers(ctx, bq.NewSelectQuery(r.id.Table.Project, source, "SELECT "+checksumAggregates+from),
		2)
	if err != nil {
		return false, err
	}
	if statistics.IsFiltered {
		return false, errors.New("data masking or a row access policy hid stored values")
	}
	return checksum{RowCount: results[0], Hash: results[1]} != r.Checksum, nil
}

func newMissingWriteFinding(id table.RewriteID, snapshot string) evolve.Finding {
	return evolve.Finding{Argument: evolve.RewriteArgument, Summary: "A concurrent write is missing from the rewritten table",
		Detail: fmt.Sprintf(
			"The table has its new form, but it was written to immediately before it was replaced. Its last version before that, "+
				"including the write, is kept without expiration as\n\n  %s\n\nThe rewritten rows are those of snapshot\n\n  %s\n\n"+
				"Compare the two, repeat the write on the table, and then delete the kept version. Until then every refresh warns of it.",
			id.ReplacedID(), snapshot)}
}
