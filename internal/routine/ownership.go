package routine

import (
	"context"
	"maps"
	"sync"
)

// OwnershipRegistry transfers routines between resources within one apply,
// which Terraform cannot express. The zero value is ready for use.
type OwnershipRegistry struct {
	records sync.Map // ID to *ownershipRecord
}

type ownershipRecord struct {
	sync.Mutex
	transferred *entry
	isAdopted   bool
}

// withRecord calls use while it holds the lock of the routine's record.
func (o *OwnershipRegistry) withRecord(id ID, use func(*ownershipRecord)) {
	stored, _ := o.records.LoadOrStore(id, &ownershipRecord{})
	record, _ := stored.(*ownershipRecord)
	record.Lock()
	defer record.Unlock()
	use(record)
}

// markAdopted prevents the former owner from dropping the routine later in this apply.
func (o *OwnershipRegistry) markAdopted(id ID) {
	o.withRecord(id, func(record *ownershipRecord) { record.isAdopted = true })
}

func (o *OwnershipRegistry) dropUnlessAdopted(id ID, drop func() error) (err error) {
	o.withRecord(id, func(record *ownershipRecord) {
		if !record.isAdopted {
			err = drop()
		}
	})
	return err
}

// Create is Deploy for a new resource. It starts from the routines that Destroy transferred to it.
func (d Deployer) Create(ctx context.Context, desired Set) (State, error) {
	current := State{}.decode()
	for id := range desired.routines {
		d.Ownership.withRecord(id, func(record *ownershipRecord) {
			if record.transferred != nil {
				current.entries[id], record.transferred = *record.transferred, nil
			}
		})
	}
	err := d.deploySet(ctx, current, desired)
	return current.encode(), err
}

// Destroy drops the owned routines, except for those in retainedIDs, which it transfers to the next Create that defines them.
func (d Deployer) Destroy(ctx context.Context, prior State, retainedIDs []ID) (State, error) {
	current, retained := prior.decode(), map[ID]entry{}
	for _, id := range retainedIDs {
		if e, exists := current.entries[id]; exists {
			retained[id] = e
			delete(current.entries, id)
		}
	}
	if err := d.deploySet(ctx, current, Set{}); err != nil {
		maps.Copy(current.entries, retained)
		return current.encode(), err
	}
	for id, e := range retained {
		d.Ownership.withRecord(id, func(record *ownershipRecord) { record.transferred = &e })
	}
	return State{}, nil
}
