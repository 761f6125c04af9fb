package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/evolve"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// createAuxiliaryTable creates a table that does not inherit the expirations or the collation of its dataset.
func createAuxiliaryTable(ctx context.Context, client Client, id table.ID, definition table.Definition) (*bq.LiveTable, error) {
	settings := append(evolve.ListChangedSettings(table.Settings{}, definition.Settings), table.DefaultCollation)
	live, mayExist, err := client.InsertTable(ctx, id, definition, settings)
	if mayExist && errors.Is(err, bq.ErrConflict) {
		live, err = client.ReadTable(ctx, id)
	}
	if err == nil && (live.ExpirationTime != 0 || live.PartitionExpirationMs != 0) {
		err = updateSettings(ctx, client, id, func(live *bq.LiveTable) { live.ExpirationTime, live.PartitionExpirationMs = 0, 0 })
	}
	if err != nil {
		return nil, fmt.Errorf("creating %s: %w", id, err)
	}
	return live, nil
}

// updateSettings reads a table, lets edit change the settings of a copy, and patches the difference.
func updateSettings(ctx context.Context, client Client, id table.ID, edit func(*bq.LiveTable)) error {
	return bq.RetryOnPrecondition(ctx, func() error {
		live, err := client.ReadTable(ctx, id)
		if err != nil {
			return err
		}
		_, err = patchSettings(ctx, client, id, live, edit)
		return err
	})
}

func patchSettings(ctx context.Context, client Client, id table.ID, live *bq.LiveTable, edit func(*bq.LiveTable)) (*bq.LiveTable, error) {
	target := *live
	target.Labels = cloneLabels(live.Labels)
	edit(&target)
	changed := evolve.ListChangedSettings(live.Settings, target.Settings)
	if len(changed) == 0 {
		return live, nil
	}
	return client.PatchTable(ctx, id, live, bq.TablePatch{Changed: changed, Settings: target.Settings})
}

// cloneLabels never returns nil.
func cloneLabels(labels map[string]string) map[string]string {
	clone := map[string]string{}
	maps.Copy(clone, labels)
	return clone
}

func runDDL(ctx context.Context, client Client, id table.ID, location, sql string) error {
	if _, err := client.RunStatement(ctx, bq.Query{SQL: sql, Project: id.Project, Location: location}); err != nil {
		return fmt.Errorf("%w\n\n  %s;", err, sql)
	}
	return nil
}

func renameTable(ctx context.Context, client Client, from, to table.ID, location string) error {
	return runDDL(ctx, client, from, location, "ALTER TABLE "+from.SQL()+" RENAME TO "+sqltext.QuoteName(to.Table))
}

func deleteTables(ctx context.Context, client Client, ids ...table.ID) error {
	for _, id := range ids {
		if err := client.DeleteTable(ctx, id); err != nil {
			return fmt.Errorf("deleting %s: %w", id, err)
		}
	}
	return nil
}
