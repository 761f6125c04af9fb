package load

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
)

// Preview describes what Run would load and skip, or returns the *PolicyError with which it would fail. It does not check
// the columns, which may change before the run. If isReplacement is set, Run will get an empty State instead of prior.
func (l *Loader) Preview(ctx context.Context, client BigQuery, request Request, prior State, isReplacement bool) (text string, err error) {
	start := prior
	if isReplacement || prior.Table != request.Table.Path() {
		start = State{}
	}
	err = l.withRun(ctx, client, request, start, func(r *run) error {
		err := r.readTableAtPlan(ctx)
		if errors.Is(err, bq.ErrNotFound) && len(start.Files) == 0 {
			r.live, r.history = &bq.LiveTable{}, &history{}
			err = r.compareWithHistory(ctx)
		} else if err == nil {
			err = r.selectFiles(ctx)
		}
		if err != nil {
			return err
		}
		if isReplacement && r.wouldReload(prior) {
			return r.newReplacementError()
		}
		text = r.describeSelection()
		return nil
	})
	return text, err
}

// wouldReload reports whether a pending file is one that only the discarded State shows to be loaded.
func (r *run) wouldReload(discarded State) bool {
	if discarded.Table != r.Table.Path() || r.history == nil || r.history.isComplete || r.truncates() || !r.live.HasRows {
		return false
	}
	isLoaded := map[string]bool{}
	for _, md5 := range discarded.Files {
		isLoaded[discarded.getContentMD5(md5)] = true
	}
	return slices.ContainsFunc(r.pending, func(file *inputFile) bool { return isLoaded[file.contentMD5] || discarded.Files[file.Name] != "" })
}

func (r *run) describeSelection() string {
	var paragraphs []string
	switch {
	case len(r.pending) == 0:
	case r.truncates():
		paragraphs = append(paragraphs, r.describeTruncation())
	default:
		var lines []string
		for _, file := range r.pending {
			lines = append(lines, "+ "+file.Name)
		}
		paragraphs = append(paragraphs, fmt.Sprintf("Files to load: %d.%s", len(lines), formatList(lines)))
	}
	if len(r.Skipped) > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("Files to skip: %d.%s", len(r.Skipped), FormatSkippedFiles(r.Skipped)))
	}
	return strings.Join(paragraphs, "\n\n")
}

// describeTruncation lists the removed and the changed files first, because rows of theirs are deleted.
func (r *run) describeTruncation() string {
	var added, changed, removed []string
	for _, file := range r.pending {
		if _, wasLoaded := r.State.Files[file.Name]; !wasLoaded {
			added = append(added, "+ "+file.Name)
		} else if !file.isInState {
			changed = append(changed, "~ "+file.Name)
		}
	}
	absent := maps.Clone(r.State.Files)
	for _, file := range r.files {
		delete(absent, file.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(absent)) {
		removed = append(removed, "- "+name)
	}
	text := fmt.Sprintf("Any rows that the table has are deleted. Files to load: %d (%d new, %d changed, %d removed).",
		len(r.pending), len(added), len(changed), len(removed))
	if r.State.OptionsHash != "" && r.State.OptionsHash != r.hashOptions() {
		text += " The reading options have changed."
	}
	return text + formatList(slices.Concat(removed, changed, added))
}

// FormatSkippedFiles returns a list to append to a sentence.
func FormatSkippedFiles(files []SkippedFile) string {
	lines := make([]string, len(files))
	for i, file := range files {
		lines[i] = fmt.Sprintf("= %s (%s)", file.Name, file.Reason)
	}
	return formatList(lines)
}

// formatList returns the first lines as an indented paragraph.
func formatList(lines []string) string {
	const maxLines = 20
	if len(lines) > maxLines {
		lines = append(lines[:maxLines], fmt.Sprintf("and %d more", len(lines)-maxLines))
	}
	if len(lines) == 0 {
		return ""
	}
	return "\n\n  " + strings.Join(lines, "\n  ")
}
