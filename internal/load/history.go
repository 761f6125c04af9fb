package load

import (
	"context"
	"maps"
	"slices"
)

// loadedFile is a file whose rows are in the table, according to the State or the job log.
type loadedFile struct {
	fileDigest
	// path is set for a file of the State, and job for a file of a visible job.
	path string
	job  *loggedJob
	// size is that of the content, or -1 if it is unknown.
	size int64
}

func (f *loadedFile) describe() string {
	switch {
	case f.path != "":
		return f.path
	case f.job != nil:
		return "a file of job " + f.job.Name
	}
	return "a file of another load"
}

// history indexes the loaded files by their digests. Those of the State come first.
type history struct {
	files             []*loadedFile
	byName, byContent map[string][]*loadedFile
	// priorLogEnd is the index from which the jobs are new to the State.
	priorLogEnd int
	// isComplete is set if the files include those of every job since the table was last empty.
	isComplete bool
	// hasExpiredForeignJob is set if the table has rows from another caller's job that is no longer visible.
	hasExpiredForeignJob bool
}

func (h *history) addFile(file *loadedFile) {
	h.files = append(h.files, file)
	h.byName[file.name] = append(h.byName[file.name], file)
	h.byContent[file.content] = append(h.byContent[file.content], file)
}

// countCopies returns an upper bound for the number of times that a content is loaded.
func (h *history) countCopies(content string) int {
	var stateCount, logCount int
	for _, file := range h.byContent[content] {
		if file.path != "" {
			stateCount++
		} else {
			logCount++
		}
	}
	return max(stateCount, logCount)
}

func (r *run) digestStoredContent(name string) string {
	return r.digestContent(r.State.getContentMD5(r.State.Files[name]), r.State.getPartitions(r.Request, name))
}

// readHistory reads the jobs that the State does not describe: the new ones, and those of other callers.
func (r *run) readHistory(ctx context.Context) error {
	s := &r.State
	start := s.LogEnd
	if s.ForeignStart != nil {
		start = *s.ForeignStart
	}
	jobs, end, err := r.lock.log.readJobs(ctx, start, s.LogEnd)
	if err == nil && end > s.LogEnd {
		// A job may have finished only now.
		err = r.readTable(ctx)
	}
	if err != nil {
		return err
	}
	h := &history{byName: map[string][]*loadedFile{}, byContent: map[string][]*loadedFile{}, priorLogEnd: s.LogEnd}
	r.history, s.LogEnd = h, end
	if !r.live.HasRows {
		jobs = nil
	}
	h.isComplete = !r.live.HasRows || slices.ContainsFunc(jobs, loggedJob.isFirst)
	if h.isComplete {
		s.ForeignStart, s.ForeignDigests = nil, ""
	}
	h.hasExpiredForeignJob = s.ForeignStart != nil && (len(jobs) == 0 || jobs[0].index > start)

	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		size, hasSize := s.ContentSizes[s.getContentMD5(s.Files[name])]
		if !hasSize {
			size = -1
		}
		h.addFile(&loadedFile{fileDigest: fileDigest{r.digestName(normalizeName(name)), r.digestStoredContent(name)}, path: name, size: size})
	}
	for i := range jobs {
		for _, digest := range parseLabels(jobs[i].Labels) {
			h.addFile(&loadedFile{fileDigest: digest, job: &jobs[i], size: -1})
		}
	}
	for _, digest := range parseDigests(s.ForeignDigests) {
		h.addFile(&loadedFile{fileDigest: digest, size: -1})
	}
	return nil
}

// listAbsentFiles returns the loaded files that match no file of the request by name or content, and are not a prefix of one.
func (r *run) listAbsentFiles() []*loadedFile {
	isPresent := map[string]bool{}
	for _, file := range r.files {
		for _, digest := range slices.Concat(file.nameDigests, file.prefixDigests, []string{file.digest.content}) {
			isPresent[digest] = true
		}
	}
	for _, file := range r.history.files {
		if isPresent[file.name] {
			isPresent[file.content] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(r.history.files), func(file *loadedFile) bool { return isPresent[file.content] })
}

// findForeignFile returns the first of the absent files that neither the State nor an earlier truncation by this caller accounts for.
func (r *run) findForeignFile(absent []*loadedFile) *loadedFile {
	owner := r.hashEntries()
	for _, file := range absent {
		isInState := r.history.byContent[file.content][0].path != ""
		if !isInState && (file.job == nil || file.job.Labels[ownerLabel] != owner) {
			return file
		}
	}
	return nil
}
