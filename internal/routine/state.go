package routine

import (
	"maps"
	"strings"
)

// State is what a resource stores between runs.
type State struct {
	// Sources are the deployed files by label. The definition of a routine that
	// was modified outside the resource is replaced by one that describes it.
	Sources map[string]string
	// Routines and Revisions map each routine's key to its quoted ID and to its encoded revision.
	Routines, Revisions map[string]string
	// PassedTests are the sorted checksums of the tests that passed.
	PassedTests []string
}

// status is the relation between a live routine and a State. The values are stored.
type status string

const (
	// statusDeployed is owned, and matches its definition.
	statusDeployed status = "deployed"
	// statusEdited is owned, and was modified externally, so it is written again.
	statusEdited status = "edited"
	// statusUnread is owned, and was not read back, so it is compared with its definition.
	statusUnread status = "unread"
	// statusImported becomes owned once a source defines it. Until then it is never dropped.
	statusImported status = "imported"
	// statusJobUnknown is owned if the job that creates it, whose result was not received, succeeded.
	statusJobUnknown status = "unsettled"
)

type revision struct {
	status      status
	checksum    string // of the DDL that was run
	fingerprint string // of the resulting live routine
	etag        string
	job         string
}

// formatRevision returns the stored form: the fields in order, joined by commas. New fields go at the end.
func formatRevision(r revision) string {
	return strings.TrimRight(strings.Join([]string{string(r.status), r.checksum, r.fingerprint, r.etag, r.job}, ","), ",")
}

func parseRevision(text string) revision {
	fields := append(strings.Split(text, ","), "", "", "", "")
	return revision{status(fields[0]), fields[1], fields[2], fields[3], fields[4]}
}

// entry is one routine of a deployment.
type entry struct {
	key, label string
	// definition is the statement in State.Sources. It may be empty.
	definition string
	revision
}

func (r *Routine) newEntry(revision revision) entry {
	return entry{r.key, r.file.label, r.getText(), revision}
}

func (e entry) isOwned() bool {
	return e.status == statusDeployed || e.status == statusEdited || e.status == statusUnread
}

// deployment is a decoded State.
type deployment struct {
	sources     map[string]string
	entries     map[ID]entry
	passedTests []string
}

// matchDefinitions returns the parsed sources, and the ID for each definition that has one of the keys.
func matchDefinitions(sources map[string]string, idsByKey map[string]ID) ([]*sourceFile, map[*statement]ID) {
	files, _ := parseSources(sources) // a definition generated from a live routine may be invalid
	unmatched, ids := maps.Clone(idsByKey), map[*statement]ID{}
	for _, file := range files {
		for _, s := range file.definitions {
			for _, key := range []string{s.getWrittenDataset() + "." + s.written.Name, s.written.Name} {
				if id, exists := unmatched[key]; exists {
					ids[s] = id
					delete(unmatched, key)
					break
				}
			}
		}
	}
	return files, ids
}

func (state State) decode() *deployment {
	d := &deployment{state.Sources, map[ID]entry{}, state.PassedTests}
	idsByKey := map[string]ID{}
	for key, encoded := range state.Revisions {
		idsByKey[key] = newID(strings.Split(strings.Trim(state.Routines[key], "`"), "."))
		d.entries[idsByKey[key]] = entry{key: key, label: key, revision: parseRevision(encoded)}
	}
	_, ids := matchDefinitions(state.Sources, idsByKey)
	for s, id := range ids {
		e := d.entries[id]
		e.label, e.definition = s.file.label, s.getText()
		d.entries[id] = e
	}
	return d
}

// encode returns the State, with the sources edited to contain exactly the definitions of the entries.
func (d *deployment) encode() State {
	state := State{map[string]string{}, map[string]string{}, map[string]string{}, d.passedTests}
	idsByKey := map[string]ID{}
	for id, e := range d.entries {
		idsByKey[e.key], state.Routines[e.key], state.Revisions[e.key] = id, id.quote(), formatRevision(e.revision)
	}
	files, ids := matchDefinitions(d.sources, idsByKey)
	unlisted := maps.Clone(d.entries)
	for _, file := range files {
		var edits []edit
		isEmpty := len(file.definitions) > 0
		for _, s := range file.definitions {
			definition := d.entries[ids[s]].definition
			if definition != s.getText() {
				edits = append(edits, edit{s.getSpan(), definition})
			}
			isEmpty = isEmpty && definition == ""
			delete(unlisted, ids[s])
		}
		if len(edits) == 0 {
			state.Sources[file.label] = d.sources[file.label]
		} else if !isEmpty {
			state.Sources[file.label] = file.applyEdits(span{0, len(file.text)}, edits)
		}
	}
	for _, id := range sortIDs(unlisted) {
		// After a failed apply, the old routine of a label can exist in addition to its new one.
		e := unlisted[id]
		for state.Sources[e.label] != "" {
			e.label += " (" + e.key + ")"
		}
		if e.definition != "" && e.key != id.String() {
			state.Sources[e.label] = e.definition + "\n"
		}
	}
	return state
}

// switchSources starts the transition to desired. An obsolete routine whose
// key is reused, as after a move to another dataset, is keyed by its ID.
func (d *deployment) switchSources(desired Set) {
	d.sources = desired.sources
	isReused := map[string]bool{}
	for _, r := range desired.routines {
		isReused[r.key] = true
	}
	for id, e := range d.entries {
		if r := desired.routines[id]; r != nil {
			e.key = r.key
			if revision, isUnchanged := d.findUnchangedRevision(r); isUnchanged {
				e = r.newEntry(revision)
			}
		} else if isReused[e.key] {
			e.key = id.String()
		}
		d.entries[id] = e
	}
}

// findUnchangedRevision reports whether r needs no write, and returns its revision if so.
func (d *deployment) findUnchangedRevision(r *Routine) (revision, bool) {
	e := d.entries[r.id]
	if (e.status == statusImported || e.status == statusUnread) && e.fingerprint != "" && r.isEquivalent(e.definition) {
		e.status, e.checksum = statusDeployed, r.computeChecksum()
	}
	return e.revision, e.status == statusDeployed && e.checksum == r.computeChecksum()
}
