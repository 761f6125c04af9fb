package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/evolve"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// rewriteScanCount is how often a rewrite reads the table at least: to check, to copy, and to find concurrent writes.
const rewriteScanCount = 3

// minLifetimeAfterRename is how long a renamed table must remain before its dataset's default expiration deletes it.
const minLifetimeAfterRename = time.Hour

func newRewriteError(summary, format string, args ...any) error {
	return &UnsafeChangeError{[]evolve.Finding{{Argument: evolve.RewriteArgument, Summary: summary, Detail: fmt.Sprintf(format, args...)}}}
}

// checkPreconditions returns an UnsafeChangeError if the rewrite could lose rows or exceed its budget, and selects the kind of swap.
func (r *rewrite) checkPreconditions(ctx context.Context) error {
	id, limit := r.id.Table, r.client.MaximumBytesBilled()
	if err := r.checkRowsAreVisible(ctx, r.source); err != nil {
		return err
	}
	if r.source.HasExternalStorage {
		return newRewriteError("A BigLake table cannot be rewritten", "%s stores its rows in Cloud Storage, and has no snapshots.", id)
	}
	if r.source.ByteCount > limit/rewriteScanCount {
		return newRewriteError("The rewrite exceeds maximum_bytes_billed",
			"The rewrite scans the table's %d bytes at least %d times, and the provider's maximum_bytes_billed of %d limits the total. "+
				"Raise it to at least %d.", r.source.ByteCount, rewriteScanCount, limit, r.source.ByteCount*rewriteScanCount)
	}
	if name := r.findRequiredColumnWithoutValue(); name != "" && r.source.RowCount > 0 {
		return newRewriteError("A new REQUIRED column has no value",
			"The table's rows need a value for column %q. Give it a default or an entry in rewrite_expressions, or make it NULLABLE.", name)
	}
	if err := r.checkChangeDataCapture(ctx); err != nil {
		return err
	}
	if err := r.checkDatasets(ctx); err != nil {
		return err
	}
	if err := r.client.ValidateQuery(ctx, bq.NewSelectQuery(id.Project, r.source, r.conversion.formatSelect(id))); err != nil {
		return fmt.Errorf("BigQuery rejects the query that converts the rows; check rewrite_expressions: %w", err)
	}
	return nil
}

func (r *rewrite) findRequiredColumnWithoutValue() string {
	source, mapping := r.source.Columns.Index(), r.conversion.mapping
	for _, column := range r.conversion.target.Columns {
		isNew := source.Find(cmp.Or(mapping.SourceNames[column.Name], column.Name)) == nil
		if isNew && column.Mode == schema.Required && column.Default == "" && mapping.Expressions[column.Name] == "" {
			return column.Name
		}
	}
	return ""
}

// checkRowsAreVisible rejects a table with rows that a snapshot or a query would omit. Neither cause changes lastModifiedTime.
func (r *rewrite) checkRowsAreVisible(ctx context.Context, live *bq.LiveTable) error {
	if live.HasStreamingBuffer {
		return newRewriteError("A table with a streaming buffer cannot be rewritten",
			"A snapshot omits the rows in the streaming buffer. Pause the streaming writers, and try again when the buffer is empty, "+
				"which can take 90 minutes.")
	}
	hasPolicies, err := r.client.HasRowAccessPolicies(ctx, r.id.Table)
	if err != nil {
		return fmt.Errorf("listing row access policies: %w", err)
	}
	if hasPolicies {
		return newRewriteError("A table with row access policies cannot be rewritten",
			"A query reads only the rows that the policies grant, and replacing the table removes the policies.")
	}
	return nil
}

func (r *rewrite) checkChangeDataCapture(ctx context.Context) error {
	usesCapture := r.source.HasMaxStaleness
	if !usesCapture && len(r.source.Constraints.PrimaryKey) > 0 {
		counts, err := r.queryIntegers(ctx, formatMetadataCount(r.id.Table, "TABLES")+" AND upsert_stream_apply_watermark IS NOT NULL", 1)
		if err != nil {
			return fmt.Errorf("checking for change data capture: %w", err)
		}
		usesCapture = counts[0] > 0
	}
	if usesCapture {
		return newRewriteError("A table with change data capture cannot be rewritten",
			"The table has max_staleness or has received upserts, and a snapshot would omit those that are not yet merged.")
	}
	return nil
}

// formatMetadataCount returns the query that counts the table's rows in a view of INFORMATION_SCHEMA.
func formatMetadataCount(id table.ID, view string) string {
	return fmt.Sprintf("SELECT COUNT(*) FROM %s.%s.INFORMATION_SCHEMA.%s WHERE table_name = %s",
		sqltext.QuoteName(id.Project), sqltext.QuoteName(id.Dataset), view, sqltext.QuoteString(id.Table))
}

func (r *rewrite) checkDatasets(ctx context.Context) error {
	id := r.id.Table
	dataset, err := r.client.ReadDatasetDefaults(ctx, id.Project, id.Dataset)
	snapshotDataset := dataset
	if err == nil && r.SnapshotDataset != id.Dataset {
		snapshotDataset, err = r.client.ReadDatasetDefaults(ctx, id.Project, r.SnapshotDataset)
	}
	if err != nil {
		return fmt.Errorf("reading the defaults of a dataset: %w", err)
	}
	if snapshotDataset.Location != dataset.Location {
		return newRewriteError("The snapshot dataset is in another location",
			"Dataset %s is in %s, and the table is in %s. Set snapshot_dataset_id to a dataset in the table's location.",
			r.SnapshotDataset, snapshotDataset.Location, dataset.Location)
	}
	isTimePartitioned := r.source.TimePartitioning.Unit != ""
	if isTimePartitioned && snapshotDataset.PartitionExpirationMs != 0 {
		return newRewriteError("The snapshot would lose partitions",
			"A snapshot inherits the default partition expiration of dataset %s. Set snapshot_dataset_id to a dataset without one.",
			r.SnapshotDataset)
	}
	// A copy is not documented to keep data policies, or to ignore the dataset's default partition expiration.
	r.SwapsByRename = !hasSameLayout(r.source.Definition, r.conversion.target) || evolve.HasDataPolicies(r.source.Columns) ||
		evolve.HasDataPolicies(r.conversion.target.Columns) || isTimePartitioned && dataset.PartitionExpirationMs != 0
	r.DefaultExpirationMs, r.datasetRoundingMode = dataset.TableExpirationMs, dataset.RoundingMode
	return r.checkRenameKeepsTable()
}

// checkRenameKeepsTable rejects a swap in which the dataset's default expiration, counted from the creation time, deletes the table.
func (r *rewrite) checkRenameKeepsTable() error {
	expiration := time.UnixMilli(r.source.CreationTime + r.DefaultExpirationMs)
	if r.SwapsByRename && r.DefaultExpirationMs != 0 && time.Until(expiration) < minLifetimeAfterRename {
		return newRewriteError("The dataset's default expiration prevents the rewrite",
			"This rewrite renames the table, and BigQuery can delete a renamed table that is older than the default table expiration "+
				"of its dataset. Remove that default from dataset %s until the rewrite is finished.", r.id.Table.Dataset)
	}
	return nil
}

// hasSameLayout reports whether two tables have the same partitioning and clustering, as a copy over a table requires.
func hasSameLayout(a, b table.Definition) bool {
	isLayout := func(setting table.Setting) bool {
		return setting == table.PartitionByTime || setting == table.PartitionByRange || setting == table.Clustering
	}
	changesLayoutColumn := func(change schema.Change) bool {
		return change.Kind == schema.TypeChanged && isLayout(a.FindSettingUsing(change.Path))
	}
	return !slices.ContainsFunc(evolve.ListChangedSettings(a.Settings, b.Settings), isLayout) &&
		!slices.ContainsFunc(schema.Diff(a.Columns, b.Columns), changesLayoutColumn)
}

// getSnapshotDataset returns the dataset of the table's snapshots.
func (o Options) getSnapshotDataset(id table.ID) string { return cmp.Or(o.SnapshotDataset, id.Dataset) }
