package load

import (
	"context"
	"maps"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
)

// SkippedFile is a new file that is not loaded, because the table gets its rows from elsewhere.
type SkippedFile struct{ Name, Reason string }

// selectFiles decides which files to load and which to skip. It writes nothing, so a plan and an apply both call it.
func (r *run) selectFiles(ctx context.Context) error {
	if err := r.reconcileWithTable(ctx); err != nil {
		return err
	}
	if r.State.IsTableRecreated {
		if err := r.resolveRecreatedTable(); err != nil {
			return err
		}
	}
	if r.State.Covers(r.Request) {
		return nil
	}
	if err := r.readHistory(ctx); err != nil {
		return err
	}
	return r.compareWithHistory(ctx)
}

// replacesAllRows reports whether the table will contain the files of the request and nothing else.
func (r *run) replacesAllRows() bool {
	return r.truncates() || r.Disposition == bq.WriteEmpty && !r.live.HasRows
}

func (r *run) compareWithHistory(ctx context.Context) error {
	r.Options.AllowUnmatchedOverrides = len(r.history.files) > 0
	r.State.DuplicatePolicy = ""
	if err := r.identifyFiles(ctx); err != nil {
		return err
	}
	var changed []*inputFile
	recoveredJobs := map[*loggedJob]bool{}
	for _, group := range groupByContent(r.files) {
		loaded := map[*inputFile]*loadedFile{}
		for _, file := range group {
			match, isChanged := r.findByName(file, len(group))
			if isChanged && r.live.HasRows && r.hasRecords(ctx, file, file.contentSize) {
				changed = append(changed, file)
			}
			loaded[file] = match
		}
		if err := r.selectFromGroup(ctx, group, loaded, recoveredJobs); err != nil {
			return err
		}
	}
	if err := r.findPrefixes(ctx, changed); err != nil {
		return err
	}
	if err := r.checkChangedFiles(changed); err != nil {
		return err
	}
	if r.replacesAllRows() {
		err := r.checkTruncation()
		r.State.ForeignStart, r.State.ForeignDigests, r.State.RowCount = nil, "", 0
		return err
	}
	return r.checkAppend(slices.Collect(maps.Keys(recoveredJobs)))
}

// findByName returns the loaded file that has the name and the content of file. isChanged is set if there are only others of that name.
func (r *run) findByName(file *inputFile, copyCount int) (match *loadedFile, isChanged bool) {
	if r.replacesAllRows() {
		return nil, false
	}
	for _, name := range file.nameDigests {
		for _, loaded := range r.history.byName[name] {
			if loaded.content == file.digest.content || file.isInState && loaded.path == file.Name {
				return loaded, false
			}
			// The labels of the first release number the copies of a content, and have no Hive partitions.
			for copyIndex := range copyCount {
				if loaded.path == "" && loaded.content == r.digestCopy(file.contentMD5, copyIndex) {
					return loaded, false
				}
			}
			isChanged = isChanged || loaded.size != 0
		}
	}
	return nil, isChanged
}

// selectFromGroup decides about present files with equal content. loaded has the result of findByName for each.
func (r *run) selectFromGroup(
	ctx context.Context, group []*inputFile, loaded map[*inputFile]*loadedFile, recovered map[*loggedJob]bool,
) error {
	content := group[0].digest.content
	// original is a present file whose rows the table has or gets.
	var original *inputFile
	renameCount := 0
	if index := slices.IndexFunc(group, func(file *inputFile) bool { return loaded[file] != nil }); index >= 0 {
		original = group[index]
	} else if !r.replacesAllRows() {
		renameCount = r.history.countCopies(content)
	}
	for _, paths := range groupByIdentity(group) {
		file := paths[max(slices.IndexFunc(paths, func(file *inputFile) bool { return loaded[file] != nil }), 0)]
		match := loaded[file]
		if match == nil && renameCount > 0 {
			match = r.history.byContent[content][0]
			renameCount--
		}
		switch {
		case match != nil:
			r.skipFile(file, "already loaded as "+match.describe())
			if match.job != nil && match.job.index >= r.history.priorLogEnd {
				recovered[match.job] = true
			}
		case original == nil:
			r.pending = append(r.pending, file)
		default:
			if err := r.applyDuplicatePolicy(ctx, file, original); err != nil {
				return err
			}
		}
		if original == nil {
			original = file
		}
		for _, other := range paths {
			if other != file {
				r.skipFile(other, "another path of "+file.Name)
			}
		}
	}
	return nil
}

func (r *run) skipFile(file *inputFile, reason string) {
	if !file.isInState || r.replacesAllRows() {
		r.Skipped = append(r.Skipped, SkippedFile{file.Name, reason})
	}
}

func (r *run) applyDuplicatePolicy(ctx context.Context, file, original *inputFile) error {
	switch {
	case r.OnDuplicateContent == DuplicateLoad:
		r.pending = append(r.pending, file)
	case r.OnDuplicateContent == DuplicateSkip:
		r.skipFile(file, "same content as "+original.Name)
	case r.hasRecords(ctx, file, file.contentSize):
		return newDuplicateError(file, original)
	default:
		return nil
	}
	r.State.DuplicatePolicy = r.OnDuplicateContent
	return nil
}

// checkChangedFiles fails if loading the pending files would repeat rows. changed are the files with the name of a loaded one.
func (r *run) checkChangedFiles(changed []*inputFile) error {
	if len(changed) > 0 {
		return r.newChangedError(changed[0], "")
	}
	present := map[string]*inputFile{}
	for _, file := range r.files {
		present[file.digest.content] = file
	}
	for _, file := range r.pending {
		for _, digest := range file.prefixDigests {
			switch prefix := present[digest]; {
			case prefix != nil && r.OnDuplicateContent == DuplicateLoad:
				r.State.DuplicatePolicy = DuplicateLoad
			case prefix != nil && (r.replacesAllRows() || r.history.countCopies(digest) == 0):
				return newOverlapError(file, prefix)
			case !r.replacesAllRows() && r.live.HasRows:
				return r.newChangedError(file, r.history.byContent[digest][0].describe())
			}
		}
	}
	return nil
}

// checkTruncation fails if replacing the rows would delete some that the request cannot restore and did not itself replace before.
func (r *run) checkTruncation() error {
	if !r.live.HasRows {
		return nil
	}
	absent := r.listAbsentFiles()
	if foreign := r.findForeignFile(absent); foreign != nil {
		return r.newForeignRowsError(foreign.describe())
	}
	if r.history.hasExpiredForeignJob {
		return r.newForeignRowsError("a job that has expired")
	}
	var missing []string
	for _, file := range absent {
		if file.path != "" {
			missing = append(missing, file.path)
		}
	}
	if len(missing) > 0 && r.PriorDisposition != bq.WriteTruncateData {
		return r.newMissingFilesError(missing)
	}
	return nil
}

// checkAppend checks that the pending files may be added to the rows. recovered are the jobs that loaded files the State lacks.
func (r *run) checkAppend(recovered []*loggedJob) error {
	for _, job := range recovered {
		if job.Labels[unlistedLabel] != "" && len(r.pending) > 0 {
			return r.newUnlistedError(job)
		}
		r.State.RowCount += job.RowCount
	}
	// Rows that came from files of this request belong to an interrupted run, which WRITE_EMPTY completes.
	if r.Disposition == bq.WriteEmpty && len(r.pending) > 0 && len(recovered) == 0 {
		return r.newNotEmptyError()
	}
	if foreign := r.findForeignFile(r.listAbsentFiles()); foreign != nil && foreign.job != nil && r.State.ForeignStart == nil {
		r.State.ForeignStart = &foreign.job.index
	}
	return nil
}
