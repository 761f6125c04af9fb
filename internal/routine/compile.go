package routine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Routine is a definition whose names are resolved.
type Routine struct {
	*statement
	id ID
	// key is the name in the Terraform attributes: "name" in a single dataset, otherwise "dataset.name" as written.
	key        string
	definition string // the DDL from the qualified name on
	// dependencies are the calls of the routines that must be deployed first, one for each.
	dependencies []reference
}

// formatDDL returns the statement that deploys the routine.
func (r *Routine) formatDDL(replace bool) string {
	verb := "CREATE "
	if replace {
		verb = "CREATE OR REPLACE "
	}
	return verb + string(r.kind) + " " + r.definition
}

// computeChecksum hashes the DDL. It is stored in state, so a change to the formatting rewrites every deployed routine.
func (r *Routine) computeChecksum() string { return computeDigest([]byte(r.formatDDL(false))) }

// formatDefinition returns the statement from the routine's name on.
func (r *Routine) formatDefinition(formatName func(*Routine) string, edits []edit) string {
	return r.formatSQL(formatName, append(edits, r.file.newLineEdit(r.tokens.getSpan(0, r.argumentsIndex), formatName(r)))...)
}

func (r *Routine) getContext() callContext { return callContext{r.written.Dataset, r.id.Dataset} }

// Set is a compiled collection of source files. The zero Set is empty.
type Set struct {
	sources  map[string]string
	options  Options
	routines map[ID]*Routine
	ordered  []*Routine // in source order
	tests    []*testCase
}

// IDs returns the deployed names of the routines, sorted.
func (set Set) IDs() []ID { return sortIDs(set.routines) }

// Compile parses sources, which map labels to file contents, and resolves
// their names. The error joins all errors; most are *SourceError values.
func Compile(sources map[string]string, options Options) (Set, error) {
	files, err := parseSources(sources)
	if err := errors.Join(err, options.validate()); err != nil {
		return Set{}, err
	}
	set := Set{sources: sources, options: options, routines: map[ID]*Routine{}}
	routinesByFile, err := set.addRoutines(files)
	if err != nil {
		return Set{}, err
	}
	var errs []error
	resolver := newResolver(options, set.routines)
	for _, file := range files {
		for _, r := range routinesByFile[file] {
			errs = append(errs, resolver.resolveReferences(r.statement, r.getContext())...)
			errs = append(errs, resolver.checkDynamicSQL(r.statement))
			r.definition = r.formatDefinition(func(r *Routine) string { return r.id.quote() }, r.setDescription(options.Descriptions[file.label]))
			r.findDependencies()
			set.ordered = append(set.ordered, r)
		}
		tests, err := compileTests(file, routinesByFile[file], resolver)
		set.tests, errs = append(set.tests, tests...), append(errs, err)
	}
	for _, label := range slices.Sorted(maps.Keys(options.Descriptions)) {
		if _, exists := sources[label]; !exists {
			errs = append(errs, fmt.Errorf("descriptions has the key %q, which is not a label in sql", label))
		}
	}
	set.allowNonStrictRecursion()
	if err := errors.Join(append(errs, set.findCycles()...)...); err != nil {
		return Set{}, err
	}
	return set, nil
}

func (set Set) addRoutines(files []*sourceFile) (map[*sourceFile][]*Routine, error) {
	var errs []error
	routinesByFile, routinesByKey := map[*sourceFile][]*Routine{}, map[string]*Routine{}
	for _, file := range files {
		for _, s := range file.definitions {
			r, err := set.options.newRoutine(s)
			if err != nil {
				errs = append(errs, err)
				continue
			}
			first := routinesByKey[r.key]
			if first == nil {
				first = set.routines[r.id]
			}
			if first != nil {
				errs = append(errs, s.errorAt(0, "%s is defined again, after %s, line %d; names must be unique in a dataset",
					r.key, first.file.label, first.getLine()))
				continue
			}
			set.routines[r.id], routinesByKey[r.key] = r, r
			routinesByFile[file] = append(routinesByFile[file], r)
		}
	}
	return routinesByFile, errors.Join(errs...)
}

func (r *Routine) findDependencies() {
	for _, ref := range r.references {
		isListed := slices.ContainsFunc(r.dependencies, func(other reference) bool { return other.callee == ref.callee })
		if ref.callee != nil && ref.kind != templateInString && !isListed {
			r.dependencies = append(r.dependencies, ref)
		}
	}
}

// collectCallees adds r and every routine that it refers to, at any depth, to found.
func (r *Routine) collectCallees(found map[ID]*Routine) map[ID]*Routine {
	if r != nil && found[r.id] == nil {
		found[r.id] = r
		for _, ref := range r.references {
			ref.callee.collectCallees(found)
		}
	}
	return found
}

// allowNonStrictRecursion removes the dependencies of a procedure with strict_mode = FALSE
// that lead back to it. BigQuery creates such a procedure without resolving its calls.
func (set Set) allowNonStrictRecursion() {
	for id, r := range set.routines {
		if r.kind == Procedure && slices.Contains(r.parseClauses().formatOptions(), "STRICT_MODE = FALSE") {
			r.dependencies = slices.DeleteFunc(r.dependencies, func(call reference) bool {
				return call.callee.collectCallees(map[ID]*Routine{})[id] != nil
			})
		}
	}
}

// findCycles reports, for each routine, the first of its calls that closes a cycle.
func (set Set) findCycles() []error {
	const visited = -1
	var errs []error
	var callPath []string
	pathIndexes := map[*Routine]int{}
	var visit func(r *Routine)
	visit = func(r *Routine) {
		if _, seen := pathIndexes[r]; seen {
			return
		}
		pathIndexes[r], callPath = len(callPath), append(callPath, r.key)
		isReported := false
		for _, call := range r.dependencies {
			if start, seen := pathIndexes[call.callee]; seen && start != visited && !isReported {
				isReported = true
				errs = append(errs, r.newCycleError(call, callPath[start:]))
			}
			visit(call.callee)
		}
		pathIndexes[r], callPath = visited, callPath[:len(callPath)-1]
	}
	for _, id := range set.IDs() {
		visit(set.routines[id])
	}
	return errs
}

func (r *Routine) newCycleError(call reference, callPath []string) error {
	remedy := "BigQuery has no recursive functions, so remove one of these calls"
	if r.kind == Procedure {
		remedy = "BigQuery creates a recursive procedure only with OPTIONS (strict_mode = FALSE), so add that or remove the call"
	}
	return r.file.errorAt(call.start, "this call closes a cycle: %s -> %s; %s", strings.Join(callPath, " -> "), call.callee.key, remedy)
}
