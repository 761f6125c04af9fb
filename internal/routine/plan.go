package routine

import (
	"errors"
	"slices"
)

// Plan is the effect of deploying a Set.
type Plan struct {
	// Routines and Revisions are those of the next State. The revision of a routine that will be written is empty.
	Routines, Revisions map[string]string
	// Released are the imported routines that the Set does not define. They leave the state and are not dropped.
	Released []ID
}

// NewPlan plans the transition from prior to desired without a request.
// It fails if a routine or test calls a routine that would be dropped.
func NewPlan(prior State, desired Set) (Plan, error) {
	d := prior.decode()
	plan := Plan{Routines: map[string]string{}, Revisions: map[string]string{}}
	for _, r := range desired.ordered {
		plan.Routines[r.key], plan.Revisions[r.key] = r.id.quote(), ""
		if revision, isUnchanged := d.findUnchangedRevision(r); isUnchanged {
			plan.Revisions[r.key] = formatRevision(revision)
		}
	}
	var errs []error
	for _, id := range sortIDs(d.entries) {
		switch e := d.entries[id]; {
		case desired.routines[id] != nil:
		case e.isOwned():
			errs = append(errs, desired.checkNotCalled(id, e)...)
		case e.status == statusImported:
			plan.Released = append(plan.Released, id)
		}
	}
	return plan, errors.Join(errs...)
}

// checkNotCalled returns an error for each call in the set of the routine that e describes.
func (set Set) checkNotCalled(id ID, e entry) []error {
	dropped := &Routine{statement: &statement{}, id: id}
	if file, err := parseSource(e.label, e.definition); err == nil && len(file.definitions) == 1 {
		dropped.statement = file.definitions[0]
	}
	var errs []error
	isChecked := map[*statement]bool{}
	check := func(s *statement, callerName string, caller callContext) {
		for _, call := range s.references {
			if call.callee == nil && !isChecked[s] && set.options.refersTo(call, caller, dropped) {
				isChecked[s] = true
				errs = append(errs, s.file.errorAt(call.start, "%s still calls %s, which would be dropped because %s no longer defines it; "+
					"remove the call, or keep the routine", callerName, e.key, e.label))
			}
		}
	}
	for _, r := range set.ordered {
		check(r.statement, r.key, r.getContext())
	}
	for _, test := range set.tests {
		for _, s := range slices.Concat(test.helpers, test.statements) {
			check(s, "a test", callContext{deployed: test.dataset})
		}
	}
	return errs
}
