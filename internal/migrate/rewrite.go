package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/evolve"
	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// The values of table.RewritePendingLabel. They distinguish the two tables of a swap by rename.
const (
	pendingSource  = "source"
	pendingStaging = "staging"
)

// rewrite replaces a table with a converted copy, in this order:
//
//  1. Snapshot the table, and check every value in the snapshot. The table has not been written to yet.
//  2. Write the journal, and label the table so that a refresh looks for it.
//  3. Fill a staging table that has the target definition from the snapshot.
//  4. If the table is still as it was, swap the staging table in.
//
// What follows the swap, or any failure, depends only on the journal: see recovery.
type rewrite struct {
	journal
	client              Client
	id                  table.RewriteID
	source              *bq.LiveTable
	conversion          conversion
	retention           time.Duration
	datasetRoundingMode string
	// remainingBytes is the part of maximum_bytes_billed that queries may still use.
	remainingBytes int64
}

func newRewrite(client Client, id table.ID, source *bq.LiveTable, target table.Definition, step evolve.Rewrite, options Options) *rewrite {
	return &rewrite{
		client: client, id: table.RewriteID{Table: id, Version: source.LastModifiedTime}, source: source,
		conversion: newConversion(source.Definition, target, step.Mapping),
		retention:  options.SnapshotRetention, remainingBytes: client.MaximumBytesBilled(),
		journal: journal{
			Format: journalFormat, Version: source.LastModifiedTime, CreationTime: source.CreationTime, OriginTime: source.OriginTime,
			ExpirationTime: source.ExpirationTime, PrimaryKey: source.Constraints.PrimaryKey,
			SnapshotDataset: options.getSnapshotDataset(id), Deferred: newDeferredSettings(target.Settings),
		},
	}
}

func (r *rewrite) snapshotID() table.ID { return r.id.SnapshotID(r.SnapshotDataset) }

// prepareSnapshot runs step 1 and writes the journal. After an error it has deleted the snapshot, as far as ctx allows.
func (r *rewrite) prepareSnapshot(ctx context.Context) error {
	if err := r.checkPreconditions(ctx); err != nil {
		return err
	}
	err := r.createSnapshot(ctx)
	if err == nil {
		err = r.checkValues(ctx)
	}
	if err == nil {
		err = writeJournal(ctx, r.client, r.id.Table, r.journal, r.source.KMSKeyName())
	}
	// After a conflict the snapshot may belong to a concurrent rewrite. Any snapshot that remains expires.
	if err != nil && !errors.Is(err, bq.ErrConflict) {
		_ = r.client.DeleteTable(ctx, r.snapshotID())
	}
	return err
}

// swapTables runs steps 2 to 4, after prepare.
func (r *rewrite) swapTables(ctx context.Context) error {
	id, stagingID := r.id.Table, r.id.StagingID()
	if err := r.markSource(ctx); err != nil {
		return err
	}
	if err := r.createStaging(ctx); err != nil {
		return err
	}
	if err := r.fillStaging(ctx); err != nil {
		return err
	}
	if r.SwapsByRename {
		return r.swapByRename(ctx)
	}
	if _, err := r.readUnchangedSource(ctx); err != nil {
		return err
	}
	request := bq.TableCopy{Source: stagingID, Destination: id, Location: r.source.Location, KMSKey: r.conversion.target.KMSKeyName()}
	return r.client.OverwriteTable(ctx, request, r.id.SwapJobID())
}

func (r *rewrite) swapByRename(ctx context.Context) error {
	id, location := r.id.Table, r.source.Location
	if err := r.checkRenameKeepsTable(); err != nil {
		return err
	}
	if err := r.client.CopyIAMPolicy(ctx, id, r.id.StagingID()); err != nil {
		return fmt.Errorf("copying the IAM policy: %w", err)
	}
	if _, err := r.readUnchangedSource(ctx); err != nil {
		return err
	}
	if len(r.PrimaryKey) > 0 {
		// BigQuery does not rename a table that has a primary key.
		if err := updateSettings(ctx, r.client, id, func(live *bq.LiveTable) { live.Constraints.PrimaryKey = nil }); err != nil {
			return err
		}
	}
	if err := renameTable(ctx, r.client, id, r.id.ReplacedID(), location); err != nil {
		return err
	}
	return renameTable(ctx, r.client, r.id.StagingID(), id, location)
}

func (r *rewrite) createSnapshot(ctx context.Context) error {
	id := r.snapshotID()
	request := bq.TableCopy{Source: r.id.Table, Destination: id, Location: r.source.Location, KMSKey: r.source.KMSKeyName()}
	if err := replaceSnapshot(ctx, r.client, request); err != nil {
		return err
	}
	return bq.RetryOnPrecondition(ctx, func() error {
		snapshot, err := r.client.ReadTable(ctx, id)
		if err != nil {
			return err
		}
		patch := bq.TablePatch{Changed: []table.Setting{table.ExpirationTime}}
		patch.Settings.ExpirationTime = time.Now().Add(r.retention).UnixMilli()
		if len(evolve.ListPolicyChanges(r.source.Columns, snapshot.Columns)) > 0 {
			patch.Columns = r.source.Columns
		}
		if _, err := r.client.PatchTable(ctx, id, snapshot, patch); err != nil {
			return fmt.Errorf("setting the expiration and the column policies of snapshot %s: %w", id, err)
		}
		return nil
	})
}

// replaceSnapshot creates a snapshot, in place of one that an interrupted run left under the same name.
// It expires after an hour, because it may lack the table's data policies until it is patched.
func replaceSnapshot(ctx context.Context, client Client, request bq.TableCopy) error {
	expiration := time.Now().Add(time.Hour)
	err := client.CreateSnapshot(ctx, request, expiration)
	if errors.Is(err, bq.ErrConflict) {
		err = client.DeleteTable(ctx, request.Destination)
		if err == nil {
			err = client.CreateSnapshot(ctx, request, expiration)
		}
	}
	if err != nil {
		return fmt.Errorf("creating snapshot %s: %w", request.Destination, err)
	}
	return nil
}

// checkValues computes the checksum, and returns an UnsafeChangeError if the conversion would change a stored value.
func (r *rewrite) checkValues(ctx context.Context) error {
	const checksumLength = 2
	bytesBefore := r.remainingBytes
	results, err := r.queryIntegers(ctx, r.conversion.formatCheck(r.snapshotID()), checksumLength+len(r.conversion.Checks))
	if err != nil {
		return fmt.Errorf("checking the stored values: %w", err)
	}
	// The search for concurrent writes after the swap scans as much again, and must not fail for lack of budget.
	r.remainingBytes -= bytesBefore - r.remainingBytes
	r.Checksum = checksum{RowCount: results[0], Hash: results[1]}
	var lines []string
	var firstPath string
	for i, check := range r.conversion.Checks {
		if count := results[checksumLength+i]; count > 0 {
			lines = append(lines, fmt.Sprintf("  %s: %d stored values %s", check.Path, count, check.Reason))
			firstPath = cmp.Or(firstPath, check.Path)
		}
	}
	if len(lines) > 0 {
		return newRewriteError("The rewrite would change stored values", "%s\n\nNothing was changed. Correct those rows, choose a type "+
			"that represents them, such as STRING or JSON, or supply the conversion, in which old_value is the stored value:\n\n"+
			"  rewrite_expressions = { %s = \"...\" }", strings.Join(lines, "\n"), hcltext.Quote(firstPath))
	}
	return nil
}

// markSource labels the table, and makes the result the version that must not change before the swap.
func (r *rewrite) markSource(ctx context.Context) error {
	live, err := r.readUnchangedSource(ctx)
	if err != nil {
		return err
	}
	marked, err := patchSettings(ctx, r.client, r.id.Table, live,
		func(live *bq.LiveTable) { live.Labels[table.RewritePendingLabel] = pendingSource })
	if errors.Is(err, bq.ErrPrecondition) {
		// The label is there if the first response was lost. Any write that this hides is found after the swap.
		marked, err = r.client.ReadTable(ctx, r.id.Table)
		if err == nil && marked.Labels[table.RewritePendingLabel] == "" {
			err = newConcurrentWriteError()
		}
	}
	if err != nil {
		return err
	}
	r.source = marked
	return nil
}

// readUnchangedSource reads the table, and fails if it may differ from the snapshot.
func (r *rewrite) readUnchangedSource(ctx context.Context) (*bq.LiveTable, error) {
	live, err := r.client.ReadTable(ctx, r.id.Table)
	if err != nil {
		return nil, err
	}
	if live.LastModifiedTime != r.source.LastModifiedTime || live.ETag != r.source.ETag || live.RowCount != r.Checksum.RowCount {
		return nil, newConcurrentWriteError()
	}
	return live, r.checkRowsAreVisible(ctx, live)
}

func newConcurrentWriteError() error {
	return newRewriteError("The table changed during the rewrite",
		"The rewrite stopped before it replaced the table, which has its old columns and all of its rows. Pause all writers, and apply again.")
}

// createStaging creates the staging table with all its protection, before it receives any row.
func (r *rewrite) createStaging(ctx context.Context) error {
	id, definition := r.id.StagingID(), r.conversion.target
	deferredSettings{}.applyTo(&definition.Settings)
	if r.datasetRoundingMode != "" {
		// Otherwise the columns without a rounding mode would inherit the dataset's.
		definition.DefaultRoundingMode = "ROUND_HALF_AWAY_FROM_ZERO"
	}
	definition.KMSKey = definition.KMSKeyName()
	definition.Labels = cloneLabels(definition.Labels)
	definition.Labels[table.RewritePendingLabel] = pendingStaging
	staging, err := createAuxiliaryTable(ctx, r.client, id, definition)
	if err != nil {
		return err
	}
	if paths := r.listUnprotectedColumns(staging.Columns); len(paths) > 0 {
		return fmt.Errorf("BigQuery created %s with other policies or another collation for %s", id, strings.Join(paths, ", "))
	}
	if !r.SwapsByRename {
		return nil
	}
	return updateSettings(ctx, r.client, id, func(live *bq.LiveTable) { setLineage(live, r.OriginTime) })
}

// listUnprotectedColumns returns the staging columns that lack a policy of the target, or whose strings would compare differently.
func (r *rewrite) listUnprotectedColumns(staging schema.Schema) []string {
	paths, sourceTypes := evolve.ListPolicyChanges(r.conversion.target.Columns, staging), r.source.Columns.Columns()
	for _, change := range schema.Diff(r.conversion.target.Columns, staging) {
		if change.Property == "collation" && strings.Contains(sourceTypes[change.Path], string(schema.String)) {
			paths = append(paths, change.Path)
		}
	}
	return slices.Compact(paths)
}

func (r *rewrite) fillStaging(ctx context.Context) error {
	filters := []string{""}
	if r.Checksum.RowCount > maxPartitionsPerJob && r.conversion.formatPartitionKey() != "" {
		bounds, err := r.queryIntegers(ctx, r.conversion.formatBatchBounds(r.snapshotID()), maxInsertJobs-1)
		if err != nil {
			return fmt.Errorf("listing the new partitions: %w", err)
		}
		filters = r.conversion.formatBatchFilters(bounds)
	}
	insert := r.conversion.formatInsert(r.snapshotID(), r.id.StagingID())
	for _, filter := range filters {
		query := bq.Query{SQL: insert + filter, Project: r.id.Table.Project, Location: r.source.Location}
		err := r.runWithinBudget(query, func(query bq.Query) (bq.QueryStatistics, error) { return r.client.RunStatement(ctx, query) })
		if err != nil {
			return fmt.Errorf("converting the rows: %w", err)
		}
	}
	staging, err := r.client.ReadTable(ctx, r.id.StagingID())
	if err == nil && staging.RowCount != r.Checksum.RowCount {
		err = fmt.Errorf("the staging table has %d rows, expected %d", staging.RowCount, r.Checksum.RowCount)
	}
	return err
}

func (r *rewrite) queryIntegers(ctx context.Context, sql string, columnCount int) (integers []int64, err error) {
	err = r.runWithinBudget(bq.NewSelectQuery(r.id.Table.Project, r.source, sql),
		func(query bq.Query) (statistics bq.QueryStatistics, err error) {
			integers, statistics, err = r.client.QueryIntegers(ctx, query, columnCount)
			return statistics, err
		})
	return integers, err
}

// runWithinBudget runs a query that reads stored values, limited to the bytes that earlier queries left.
func (r *rewrite) runWithinBudget(query bq.Query, run func(bq.Query) (bq.QueryStatistics, error)) error {
	query.MaximumBytesBilled = max(r.remainingBytes, 1)
	statistics, err := run(query)
	r.remainingBytes -= statistics.BytesBilled
	apiErr, _ := errors.AsType[*bq.Error](err)
	switch {
	case errors.Is(err, bq.ErrBytesBilled):
		return newRewriteError("The rewrite exceeds maximum_bytes_billed",
			"The queries of the rewrite together need more than the provider's maximum_bytes_billed of %d, so the table keeps its old form. "+
				"Raise that limit.", r.client.MaximumBytesBilled())
	case apiErr != nil && apiErr.Job != nil && strings.HasPrefix(apiErr.Reason, "invalid"):
		return fmt.Errorf("job %s failed (%s). Its message can quote a stored value, so read it with `bq show -j`. "+
			"If a column has an entry in rewrite_expressions, that SQL must accept every stored value", apiErr.Job.JobReference.JobId, apiErr.Reason)
	case statistics.IsFiltered:
		return newRewriteError("The rewrite cannot read every stored value",
			"Data masking or a row access policy applied to a query, so the table keeps its old form. "+
				"Apply as a principal with the Fine-Grained Reader role on every protected column.")
	}
	return err
}

// setLineage labels a table as the successor of the one created at originTime, for bqschema_load.
func setLineage(live *bq.LiveTable, originTime int64) {
	if live.CreationTime != originTime {
		live.Labels[table.LineageLabel] = table.FormatLineage(originTime, live.CreationTime)
	}
}
