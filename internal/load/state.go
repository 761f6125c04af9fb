package load

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// State is what has been loaded for one caller. It contains no value from a file. Its JSON names are a stored format.
type State struct {
	// Table and OriginTime identify the table and its job log.
	Table      string `json:"table"`
	OriginTime int64  `json:"created"`
	// IsTableRecreated is set while the name belongs to another table, which may or may not contain the rows of Files.
	IsTableRecreated bool `json:"recreated,omitzero"`
	// LogEnd is the index after the last job that has been read.
	LogEnd int `json:"log_end"`
	// ForeignStart is the index of the first job whose rows are in the table and came from another caller.
	ForeignStart *int `json:"foreign_start,omitzero"`
	// ForeignDigests lists the files of such jobs. Only the first release added to it.
	ForeignDigests string `json:"others,omitempty"`

	// Files maps the name of each loaded or skipped file to its MD5.
	Files map[string]string `json:"files"`
	// Partitions has the Hive partitions of the files whose name alone does not give them.
	Partitions map[string]string `json:"partitions,omitempty"`
	// ContentMD5s maps the MD5 of each compressed file to that of its content.
	ContentMD5s map[string]string `json:"unpacked,omitempty"`
	// ContentSizes maps the MD5 of a content to its size in bytes, where that is known.
	ContentSizes map[string]int64 `json:"sizes,omitempty"`

	OptionsHash string `json:"reading"`
	// DuplicatePolicy is the on_duplicate_content that decided about some of the files of the last truncation.
	DuplicatePolicy string `json:"duplicates,omitempty"`
	RowCount        int64  `json:"rows"`
}

func (s State) clone() State {
	s.Files, s.Partitions = cloneMap(s.Files), cloneMap(s.Partitions)
	s.ContentMD5s, s.ContentSizes = cloneMap(s.ContentMD5s), cloneMap(s.ContentSizes)
	return s
}

// cloneMap never returns nil.
func cloneMap[V any](original map[string]V) map[string]V {
	clone := make(map[string]V, len(original))
	maps.Copy(clone, original)
	return clone
}

// AllowsMissingFiles reports whether an entry that matched files before may now match none, because loaded files may be deleted.
func (s State) AllowsMissingFiles(request Request) bool {
	return !request.truncates() && s.Table == request.Table.Path() && len(s.Files) > 0
}

// Covers reports whether a run would change neither the table nor the State.
func (s State) Covers(request Request) bool {
	if s.Table != request.Table.Path() || s.IsTableRecreated {
		return false
	}
	hasAllFiles := !slices.ContainsFunc(request.Files, func(file source.File) bool { return s.Files[file.Name] != file.MD5 })
	switch {
	case !request.truncates():
		return hasAllFiles
	case s.OptionsHash != request.hashOptions(), s.DuplicatePolicy != "" && s.DuplicatePolicy != request.OnDuplicateContent:
		return false
	case hasAllFiles:
		return len(s.Files) == len(request.Files)
	}
	var loaded, requested []string
	for name, md5 := range s.Files {
		loaded = append(loaded, md5+s.getPartitions(request, name))
	}
	for _, file := range request.Files {
		requested = append(requested, file.MD5+request.formatPartitions(file))
	}
	slices.Sort(loaded)
	slices.Sort(requested)
	return slices.Equal(loaded, requested)
}

func (s State) getContentMD5(fileMD5 string) string { return cmp.Or(s.ContentMD5s[fileMD5], fileMD5) }

func (s State) getPartitions(request Request, name string) string {
	return cmp.Or(s.Partitions[name], request.formatPartitions(source.File{Name: name}))
}

// reconcileWithTable discards the State if it describes another table, or if the table was created again empty.
func (r *run) reconcileWithTable(ctx context.Context) error {
	log := r.lock.log
	r.State.IsTableRecreated = false
	if r.State.Table == r.Table.Path() && r.State.OriginTime == log.originTime {
		return nil
	}
	if r.State.Table == r.Table.Path() && len(r.State.Files) > 0 && r.live.HasRows {
		jobs, _, err := log.readJobs(ctx, 0, 0)
		if err != nil || !slices.ContainsFunc(jobs, loggedJob.isFirst) {
			r.State.IsTableRecreated = true
			return err
		}
	}
	r.resetState()
	return nil
}

func (r *run) resetState() {
	r.State = State{Table: r.Table.Path(), OriginTime: r.lock.log.originTime}.clone()
}

// resolveRecreatedTable applies the user's statement about a table with IsTableRecreated.
func (r *run) resolveRecreatedTable() error {
	switch {
	case r.RecreatedTable.CreationTime != r.lock.log.originTime:
		return r.newRecreatedError()
	case r.RecreatedTable.ContainsLoadedRows:
		r.State.OriginTime, r.State.IsTableRecreated, r.needsLabelJobs = r.lock.log.originTime, false, true
		r.State.LogEnd, r.State.ForeignStart, r.State.ForeignDigests = 0, nil, ""
	default:
		r.resetState()
	}
	return nil
}

// recordFiles adds the files of the request to the State.
func (r *run) recordFiles() {
	if r.history == nil {
		return
	}
	s := &r.State
	if r.replacesAllRows() {
		clear(s.Files)
		clear(s.Partitions)
	}
	for _, file := range r.files {
		s.Files[file.Name] = file.MD5
		if file.contentMD5 != file.MD5 {
			s.ContentMD5s[file.MD5] = file.contentMD5
		}
		if file.contentSize >= 0 {
			s.ContentSizes[file.contentMD5] = file.contentSize
		}
		if file.partitions != r.formatPartitions(source.File{Name: file.Name}) {
			s.Partitions[file.Name] = file.partitions
		}
	}
	inUse := make(map[string]bool, len(s.Files))
	for _, md5 := range s.Files {
		inUse[md5], inUse[s.getContentMD5(md5)] = true, true
	}
	maps.DeleteFunc(s.ContentMD5s, func(md5, _ string) bool { return !inUse[md5] })
	maps.DeleteFunc(s.ContentSizes, func(md5 string, _ int64) bool { return !inUse[md5] })
	s.OptionsHash = r.hashOptions()
}
