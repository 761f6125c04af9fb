package routine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// Options translate the names as written in the sources to the names as deployed.
type Options struct {
	Project string
	// Dataset, if set, receives every routine regardless of the prefix of its name.
	Dataset    string
	ProjectMap map[string]string
	// The keys and values of DatasetMap are "dataset" or "project.dataset". A key with a project overrides both maps.
	DatasetMap map[string]string
	// Descriptions are by label.
	Descriptions map[string]string
	// HasUnknownValues disables the checks that the final values of the other fields might pass.
	HasUnknownValues bool
}

var datasetIDPattern = compileLazily(`^\w+$`)

func parseMappedDataset(text string) Dataset {
	return newID(append(strings.Split(text, "."), "")).Dataset
}

func (o Options) validate() error {
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(o.ProjectMap)) {
		if key == "" || o.ProjectMap[key] == "" {
			errs = append(errs, fmt.Errorf("project_map has the entry %q = %q; expected two project ids", key, o.ProjectMap[key]))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(o.DatasetMap)) {
		if value := o.DatasetMap[key]; key == "" || !datasetIDPattern().MatchString(parseMappedDataset(value).ID) {
			errs = append(errs, fmt.Errorf("dataset_map has the entry %q = %q; expected DATASET or PROJECT.DATASET on both sides", key, value))
		}
	}
	return errors.Join(errs...)
}

// mapDataset applies both maps to a written prefix.
func (o Options) mapDataset(written Dataset, defaultProject string) Dataset {
	mapped := parseMappedDataset(cmp.Or(o.DatasetMap[written.String()], o.DatasetMap[written.ID], written.ID))
	mapped.Project = cmp.Or(mapped.Project, o.ProjectMap[written.Project], written.Project, defaultProject)
	return mapped
}

// isProjectDecided reports whether a written prefix is in ownProject, or a map states which project it means.
func (o Options) isProjectDecided(written Dataset, ownProject string) bool {
	return o.HasUnknownValues || written.Project == "" || written.Project == ownProject ||
		o.ProjectMap[written.Project] != "" || o.DatasetMap[written.String()] != ""
}

// newRoutine determines where a definition is deployed.
func (o Options) newRoutine(s *statement) (*Routine, error) {
	name := s.written.Name
	if o.Dataset != "" {
		return &Routine{statement: s, key: name, id: ID{Dataset{o.Project, o.Dataset}, name}}, nil
	}
	s.written.Dataset.ID = s.getWrittenDataset()
	written := s.written.Dataset
	target := o.mapDataset(written, o.Project)
	switch {
	case written.ID == "":
		return nil, s.errorAt(0, "the name %s has no dataset; set dataset_id, or write the name as DATASET.%[1]s", name)
	case !o.HasUnknownValues && !datasetIDPattern().MatchString(target.ID):
		return nil, s.errorAt(0, "%q is not a valid dataset id; set dataset_id, or add it to dataset_map", target.ID)
	case !o.isProjectDecided(written, o.Project):
		return nil, s.errorAt(0, "%s names the project %s, and the deployment's project is %s; add %[2]q = %[3]q to project_map, "+
			"or %[2]q = %[2]q to deploy it there", s.written, written.Project, o.Project)
	}
	return &Routine{statement: s, key: written.ID + "." + name, id: ID{target, name}}, nil
}

// callContext is the dataset, as written and as deployed, of the routine or test that contains a reference.
type callContext struct{ written, deployed Dataset }

// refersTo reports whether a call means callee.
func (o Options) refersTo(call reference, caller callContext, callee *Routine) bool {
	prefix, calleePrefix := call.written.Dataset, callee.written.Dataset
	if call.kind == tableName || call.written.Name != callee.id.Name ||
		call.kind <= procedureCall && (call.kind == procedureCall) != (callee.kind == Procedure) {
		return false
	}
	if prefix.ID == "" {
		return o.Dataset != "" || callee.id.Dataset == caller.deployed
	}
	mapped := o.mapDataset(prefix, caller.deployed.Project)
	isSameProject := prefix.Project == "" || mapped.Project == callee.id.Dataset.Project
	if mapped == callee.id.Dataset || prefix == calleePrefix || prefix.ID == calleePrefix.ID && isSameProject {
		return true
	}
	// In a single dataset, the caller's prefix supplies the parts that the callee's definition omits.
	isIncomplete := calleePrefix.ID == "" || calleePrefix == Dataset{ID: caller.written.ID}
	return o.Dataset != "" && isIncomplete && prefix.ID == caller.written.ID && (isSameProject || prefix == caller.written)
}

// resolver resolves references against the routines of a set.
type resolver struct {
	Options
	routinesByName map[string][]*Routine
	// deployedDatasets maps the written dataset id of each definition to its dataset.
	deployedDatasets map[string]Dataset
	writtenProjects  map[string]bool
}

func newResolver(options Options, routines map[ID]*Routine) *resolver {
	r := &resolver{options, map[string][]*Routine{}, map[string]Dataset{}, map[string]bool{options.Project: true}}
	for _, id := range sortIDs(routines) {
		written := routines[id].written.Dataset
		r.routinesByName[id.Name] = append(r.routinesByName[id.Name], routines[id])
		r.deployedDatasets[written.ID], r.writtenProjects[written.Project] = id.Dataset, true
	}
	return r
}

func (r *resolver) isKnownProject(project string) bool {
	return r.writtenProjects[project] || r.ProjectMap[project] != ""
}

func (r *resolver) findCallee(call reference, caller callContext) *Routine {
	for _, callee := range r.routinesByName[call.written.Name] {
		if r.refersTo(call, caller, callee) {
			return callee
		}
	}
	return nil
}

// resolveReferences sets s.references. It reports each distinct error once.
func (r *resolver) resolveReferences(s *statement, caller callContext) []error {
	var errs []error
	isReported := map[ID]bool{}
	s.references = s.findReferences(r.isKnownProject)
	for i := range s.references {
		ref := &s.references[i]
		if err := r.resolveReference(ref, caller); err != nil && !isReported[ref.written] {
			isReported[ref.written] = true
			errs = append(errs, s.file.errorAt(ref.start, "%w", err))
		}
	}
	return errs
}

func (r *resolver) resolveReference(ref *reference, caller callContext) error {
	ref.callee = r.findCallee(*ref, caller)
	prefix, isTemplate := ref.written.Dataset, ref.kind >= templateCall
	switch candidates := r.routinesByName[ref.written.Name]; {
	case ref.callee != nil, prefix.ID == "" && !isTemplate:
		return nil
	case prefix.ID == "" && len(candidates) == 1:
		ref.callee = candidates[0]
		return nil
	case prefix.ID == "":
		return fmt.Errorf("the template expression matches %d routines named %s; write ${ref(\"DATASET\", %[2]q)}",
			len(candidates), ref.written.Name)
	}
	mapped := r.mapDataset(prefix, caller.deployed.Project)
	if isTemplate || mapped != (Dataset{cmp.Or(prefix.Project, caller.deployed.Project), prefix.ID}) {
		ref.mapped = ID{mapped, ref.written.Name}
	}
	return r.checkAmbiguity(*ref, caller, mapped)
}

// checkAmbiguity rejects a reference that leaves the deployment although it may be meant
// to follow it, such as one to the production copy of a routine or table.
func (r *resolver) checkAmbiguity(ref reference, caller callContext, mapped Dataset) error {
	prefix, ownProject := ref.written.Dataset, caller.deployed.Project
	deployed, hasDefinitions := r.deployedDatasets[prefix.ID]
	isDatasetMapped := r.DatasetMap[prefix.ID] != "" || r.DatasetMap[prefix.String()] != ""
	if !r.isProjectDecided(prefix, ownProject) {
		local := ref
		local.written.Dataset.Project = ""
		if !hasDefinitions && !isDatasetMapped && r.findCallee(local, caller) == nil {
			return nil
		}
		return fmt.Errorf("%s is ambiguous: it names the project %s, and this deployment has that dataset in %s; "+
			"add %[2]q = %[3]q to project_map to use the deployment's, or %[4]q = %[4]q to dataset_map to keep the name as written",
			ref.written, prefix.Project, ownProject, prefix.String())
	}
	if r.HasUnknownValues || !hasDefinitions || isDatasetMapped || deployed.ID == prefix.ID || deployed.Project != mapped.Project {
		return nil
	}
	return fmt.Errorf("%s is ambiguous: the routines of the dataset %s are deployed to %s; "+
		"add %[2]q = %[3]q to dataset_map to use that dataset, or %[2]q = %[2]q to keep the name as written",
		ref.written, prefix.ID, deployed.ID)
}

var qualifierPattern = compileLazily("([\\w-]+)`?\\.[\\w`]")

// checkDynamicSQL rejects a string that EXECUTE IMMEDIATE may run if it names a remapped project or dataset.
func (r *resolver) checkDynamicSQL(s *statement) error {
	if s.kind != Procedure || !slices.ContainsFunc(s.startIndexes, func(i int) bool { return s.tokens[i].Is("EXECUTE") }) {
		return nil
	}
	for i, token := range s.tokens {
		if token.Kind != sqltext.String {
			continue
		}
		for _, match := range qualifierPattern().FindAllStringSubmatch(token.Text, -1) {
			name := match[1]
			if deployed := cmp.Or(r.DatasetMap[name], r.ProjectMap[name], r.deployedDatasets[name].ID, name); deployed != name {
				return s.errorAt(i, "a string names %s, which this deployment maps to %s. Names in strings are not rewritten, "+
					"so EXECUTE IMMEDIATE uses %[1]s; pass the name as an argument, or substitute it with templatefile()", name, deployed)
			}
		}
	}
	return nil
}
