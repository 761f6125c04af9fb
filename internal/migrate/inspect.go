package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/evolve"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// Inspect adds to plan the findings that depend on the table's data. It writes nothing, and sends requests only
// for a rewrite, a type change or a rename. With a nil client it announces a rewrite without the details from BigQuery.
func Inspect(ctx context.Context, client Client, desired evolve.Desired, plan *evolve.Plan, options Options) error {
	step, isRewrite := plan.FindRewrite()
	if len(plan.Errors) > 0 || !isRewrite && !slices.ContainsFunc(plan.Steps, evolve.IsBlockedByStreaming) {
		return nil
	}
	if client == nil || options.IsRewritePending || desired.ColumnsUnknown {
		if isRewrite {
			plan.Warnings = append(plan.Warnings, newAnnouncement(desired.ID, step, options, "the table", dependentsNotListed))
		}
		return nil
	}
	live, err := client.ReadTable(ctx, desired.ID)
	if err != nil {
		return err
	}
	if !isRewrite {
		if live.HasStreamingBuffer {
			plan.Warnings = append(plan.Warnings, streamingWarning)
		}
		return nil
	}
	r := newRewrite(client, desired.ID, live, plan.Target, step, options)
	err = r.checkPreconditions(ctx)
	if unsafeErr, ok := errors.AsType[*UnsafeChangeError](err); ok {
		plan.Errors = append(plan.Errors, unsafeErr.Findings...)
		return nil
	}
	// The snapshot dataset may be created by the same apply, which repeats these checks.
	if err != nil && !errors.Is(err, bq.ErrNotFound) {
		return err
	}
	notes := r.describeDependents(ctx)
	if r.SwapsByRename {
		notes = strings.TrimSpace("The table's name is missing for a few seconds, between two renames. " + notes)
	}
	size := fmt.Sprintf("the table (rows: %d, bytes: %d)", live.RowCount, live.ByteCount)
	plan.Warnings = append(plan.Warnings, newAnnouncement(desired.ID, step, options, size, notes))
	return nil
}

var streamingWarning = evolve.Finding{
	Argument: evolve.ColumnsArgument, Summary: "A streaming buffer blocks type changes and renames",
	Detail: "BigQuery rejects a type change or a rename until about five hours after the last streaming write; " +
		"a rename can take up to eight days. Until then, apply adds the new columns and fails before the other changes. " +
		"Pause the streaming writers and apply again later.",
}

const dependentsNotListed = "Materialized views, search indexes and vector indexes on the table have to be created again afterwards."

func newAnnouncement(id table.ID, step evolve.Rewrite, options Options, size, notes string) evolve.Finding {
	rewriteID := table.RewriteID{Table: id}
	snapshot := strings.TrimSuffix(rewriteID.SnapshotID(options.SnapshotDataset).String(), rewriteID.FormatTimestamp()) + "_<time>"
	return evolve.Finding{Argument: evolve.RewriteArgument, Summary: "The table will be rewritten", Detail: strings.TrimRight(fmt.Sprintf(
		"  %s\n\nApply scans %s at least %d times. It stops before any change if a stored value would not convert without loss. "+
			"The table as it is now stays for %d days in the snapshot\n\n  %s\n\nPause all writers until the apply has finished. %s",
		strings.Join(step.Changes, "\n  "), size, rewriteScanCount, options.SnapshotRetention/(24*time.Hour), snapshot, notes), " ")}
}

// describeDependents names the materialized views of the table's dataset that mention it, and counts its indexes.
func (r *rewrite) describeDependents(ctx context.Context) string {
	id := r.id.Table
	queries, err := r.client.ListMaterializedViews(ctx, id.Project, id.Dataset)
	if err != nil {
		return dependentsNotListed
	}
	counts, err := r.queryIntegers(ctx,
		fmt.Sprintf("SELECT (%s) + (%s)", formatMetadataCount(id, "SEARCH_INDEXES"), formatMetadataCount(id, "VECTOR_INDEXES")), 1)
	if err != nil {
		return dependentsNotListed
	}
	mentionsTable := regexp.MustCompile("[.`]" + regexp.QuoteMeta(id.Table) + `($|[^\pL\pN_])`).MatchString
	maps.DeleteFunc(queries, func(_, query string) bool { return !mentionsTable(query) })
	note := "Materialized views on it in other datasets have to be created again."
	if len(queries) > 0 {
		note = fmt.Sprintf("These materialized views on it, and any in other datasets, have to be created again: %s.",
			strings.Join(slices.Sorted(maps.Keys(queries)), ", "))
	}
	if counts[0] > 0 {
		note += fmt.Sprintf(" Its %d search or vector indexes are dropped.", counts[0])
	}
	return note
}
