package routine

import (
	"context"
	"fmt"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// Refresh returns prior without the routines that no longer exist, and with the live definitions
// of those that were modified. If nothing changed, it costs one listing per dataset.
func (d Deployer) Refresh(ctx context.Context, prior State) (State, error) {
	current := prior.decode()
	if err := d.resolveUnknownJobs(ctx, current); err != nil {
		return prior, err
	}
	listed, err := listRoutines(ctx, d.Service, sortIDs(current.entries), true)
	if err != nil {
		return prior, err
	}
	err = current.updateEntries(func(id ID, e entry) (*entry, error) {
		if e.etag != "" && e.etag == listed[id].ETag {
			return &e, nil
		}
		// A listing can be stale, so only a direct read proves that a routine does not exist.
		live, err := getRoutine(ctx, d.Service, id)
		if live == nil {
			return nil, err
		}
		if e.status != statusDeployed || e.fingerprint != live.fingerprint {
			name := e.key
			if strings.Contains(name, ".") {
				name = sqltext.QuoteName(name)
			}
			e.definition, e.checksum, e.fingerprint = formatLiveDDL(live.RoutineDefinition, name), "", live.fingerprint
			if e.status == statusDeployed {
				e.status = statusEdited
			}
		}
		e.etag = live.ETag
		return &e, nil
	})
	return current.encode(), err
}

// Import returns a State of the routines of a dataset whose names include accepts. Refresh adds their definitions.
func (d Deployer) Import(ctx context.Context, dataset Dataset, include func(name string) bool) (State, error) {
	listed, err := listRoutines(ctx, d.Service, []ID{{Dataset: dataset}}, false)
	imported := &deployment{entries: map[ID]entry{}}
	for id := range listed {
		if include(id.Name) {
			imported.entries[id] = entry{key: id.Name, revision: revision{status: statusImported}}
		}
	}
	return imported.encode(), err
}

// resolveUnknownJobs determines which routines with statusJobUnknown were created.
func (d Deployer) resolveUnknownJobs(ctx context.Context, current *deployment) error {
	return current.updateEntries(func(id ID, e entry) (*entry, error) {
		if e.status != statusJobUnknown {
			return &e, nil
		}
		wasCreated, err := d.Service.WaitForScript(ctx, id.Dataset.Project, e.job)
		if !wasCreated {
			return nil, err
		}
		e.revision = revision{status: statusUnread}
		return &e, nil
	})
}

// updateEntries applies update to all entries concurrently. A nil result removes the entry, and an error leaves it unchanged.
func (d *deployment) updateEntries(update func(ID, entry) (*entry, error)) error {
	type result struct {
		entry *entry
		err   error
	}
	ids := sortIDs(d.entries)
	results := mapConcurrently(ids, func(id ID) result {
		updated, err := update(id, d.entries[id])
		return result{updated, err}
	})
	var errs []error
	for i, id := range ids {
		switch result := results[i]; {
		case result.err != nil:
			errs = append(errs, fmt.Errorf("routine %s: %w", id, result.err))
		case result.entry == nil:
			delete(d.entries, id)
		default:
			d.entries[id] = *result.entry
		}
	}
	return joinErrors(errs)
}
