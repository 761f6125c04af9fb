package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/evolve"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// readBackTimeout limits the request that looks for a table after its insert failed.
const readBackTimeout = 2 * time.Second

// Create inserts the desired table. It fails with bq.ErrConflict if the name is in use, and never adopts an existing table.
// If it returns both a table and an error, the table exists but still has its dataset's default expiration.
func Create(ctx context.Context, client Client, desired evolve.Desired) (*bq.LiveTable, error) {
	plan := evolve.PlanCreate(desired)
	if len(plan.Errors) > 0 {
		return nil, &UnsafeChangeError{plan.Errors}
	}
	// After a lost response, only this read distinguishes the new table from an older one.
	switch existing, err := client.ReadTable(ctx, desired.ID); {
	case err == nil:
		if err := table.CheckType(desired.ID, existing.Type); err != nil {
			return nil, err
		}
		return nil, bq.ErrConflict
	case !errors.Is(err, bq.ErrNotFound):
		return nil, err
	}
	// An interrupted rewrite may have renamed the table. Recovery renames it back.
	if journal, err := findTable(ctx, client, desired.ID.JournalID()); err != nil {
		return nil, err
	} else if journal != nil {
		_, err := recoverRewrite(ctx, client, desired.ID)
		return nil, cmp.Or(err, bq.ErrConflict)
	}
	live, err := insertTable(ctx, client, desired.ID, plan)
	if err != nil {
		return nil, err
	}
	// An insert cannot state an expiration of 0, so a patch has to remove the dataset's default.
	desired.KeepColumns = true
	m := migration{client: client, desired: desired, live: live, plan: evolve.PlanUpdate(live.Definition, desired)}
	if err := m.runSteps(ctx); err != nil {
		return live, fmt.Errorf("removing the default expiration: %w", err)
	}
	return live, nil
}

func insertTable(ctx context.Context, client Client, id table.ID, plan evolve.Plan) (*bq.LiveTable, error) {
	live, mayExist, err := client.InsertTable(ctx, id, plan.Target, plan.ChangedSettings)
	if err == nil || !mayExist {
		return live, err
	}
	// A table that was created belongs in state, even after a timeout or a cancellation.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readBackTimeout)
	defer cancel()
	if found, readErr := client.ReadTable(ctx, id); readErr == nil && plan.MatchesCreatedTable(found.Definition) {
		return found, nil
	}
	return nil, err
}
