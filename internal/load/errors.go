package load

import (
	"fmt"
	"strings"
	"time"
)

// PolicyError means that a request would repeat or lose rows. It is certain to recur until the files, the table or the request change.
type PolicyError struct{ message string }

func (e *PolicyError) Error() string { return e.message }

func newPolicyError(format string, args ...any) error {
	return &PolicyError{fmt.Sprintf(format, args...)}
}

// joinNames lists the first few names.
func joinNames(names []string) string {
	const maxListed = 5
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return strings.Join(names, ", ")
}

func (r *run) joinPendingNames() string {
	names := make([]string, len(r.pending))
	for i, file := range r.pending {
		names[i] = file.Name
	}
	return joinNames(names)
}

func newDuplicateError(file, original *inputFile) error {
	return newPolicyError("%s has the same content as %s. If it is a copy, remove it or set on_duplicate_content = %q. "+
		"If it is separate data whose rows belong in the table too, set on_duplicate_content = %q",
		file.Name, original.Name, DuplicateSkip, DuplicateLoad)
}

func newOverlapError(file, prefix *inputFile) error {
	return newPolicyError("%s starts with the whole content of %s, so loading both would repeat those rows. "+
		"If the shorter file is an earlier version, remove it. If they are separate data, set on_duplicate_content = %q",
		file.Name, prefix.Name, DuplicateLoad)
}

// newChangedError accepts the former name of a file that was also renamed.
func (r *run) newChangedError(file *inputFile, formerName string) error {
	cause := file.Name + " has changed since it was loaded"
	if formerName != "" {
		cause += " as " + formerName
	}
	remedy := "Restore its loaded content or remove it, and put only the rows that the table lacks in a new file"
	if file.prefixSize > 0 {
		remedy = fmt.Sprintf("Its first %d bytes are loaded: move the rows after them to a new file, with a header if the format has one",
			file.prefixSize)
	}
	if len(r.listAbsentFiles()) == 0 && !r.history.hasExpiredForeignJob {
		remedy += `. If the table has no rows from other sources, write_disposition = "WRITE_TRUNCATE" loads all files again instead`
	}
	return newPolicyError("%s, and loading it again would repeat its rows. %s", cause, remedy)
}

func (r *run) newNotEmptyError() error {
	return newPolicyError(`%s already has rows, so WRITE_EMPTY does not load %s. To add to them, set write_disposition = "WRITE_APPEND"`,
		r.Table, r.joinPendingNames())
}

func (r *run) newUnlistedError(job *loggedJob) error {
	return newPolicyError("job %s replaced the rows with more files than its labels can list, and no state records whether they included %s. "+
		`Apply once with write_disposition = "WRITE_TRUNCATE" and all files, or remove the files that the table contains`,
		job.Name, r.joinPendingNames())
}

func (r *run) newMissingFilesError(names []string) error {
	return newPolicyError("WRITE_TRUNCATE would delete the rows of loaded files that are no longer present: %s. "+
		"Restore those files, or keep WRITE_APPEND. If their rows are to be deleted, run TRUNCATE TABLE `%s` first", joinNames(names), r.Table)
}

func (r *run) newForeignRowsError(origin string) error {
	return newPolicyError("WRITE_TRUNCATE would delete rows that another load added from %s. "+
		"Add its files to this load, or use WRITE_APPEND. If those rows are to be deleted, run TRUNCATE TABLE `%s` first", origin, r.Table)
}

func (r *run) newRecreatedError() error {
	created := r.lock.log.originTime
	return newPolicyError("%s was created again at %s and has rows, which may or may not include those of the %d loaded files. "+
		"Check the table, and add one of these arguments:\n\n"+
		"  # It contains them, so load only new files.\n  recreated_table = { creation_time = %[4]d, contains_loaded_rows = true }\n\n"+
		"  # It does not, so load all files again.\n  recreated_table = { creation_time = %[4]d, contains_loaded_rows = false }",
		r.Table, time.UnixMilli(created).UTC().Format(time.RFC3339), len(r.State.Files), created)
}

func (r *run) newReplacementError() error {
	return newPolicyError("replacing this resource discards its state, and no job of %s shows that %s is loaded, "+
		"so it would be loaded again. Apply without -replace. To load all files again, run TRUNCATE TABLE `%[1]s` first",
		r.Table, r.joinPendingNames())
}
