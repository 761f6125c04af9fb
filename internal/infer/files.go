package infer

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// Files is the Profiler of sample files, which are sorted by name.
type Files []source.File

// Profile implements Profiler.
func (f Files) Profile(ctx context.Context, request *Request) (*Samples, error) {
	if len(f) == 0 {
		return nil, errors.New("there are no files to infer from")
	}
	files := make(format.Files, len(f))
	for i, file := range f {
		files[i] = format.File{File: file, Index: i}
	}
	return request.profileFiles(ctx, files, request.detectFormat)
}

// formatSelector returns the index of a file's format in Request.formats.
type formatSelector func(*source.Stream, *format.File) (int, error)

// profileFiles returns the merged profile of the samples and the contracts.
func (r *Request) profileFiles(ctx context.Context, files format.Files, selectFormat formatSelector) (*Samples, error) {
	var contracts contractSet
	settings := r.policy.FormatSettings()
	settings.Files, settings.HintKey = files, contracts.extendHints(settings.HintKey)
	compileContracts := func(runs []format.Run) error { return contracts.compileRuns(ctx, runs, r.Options) }
	samples, err := r.readFiles(ctx, settings, r.policy.PathHints(), selectFormat, compileContracts)
	if err != nil {
		return nil, err
	}
	contracts.addTo(samples.Profile, func(hints profile.PathHints) *profile.Node {
		if slices.ContainsFunc(files, func(file format.File) bool { return file.Size < 0 }) {
			return nil
		}
		settings.Files = slices.Clone(files)
		again, err := r.readFiles(ctx, settings, hints, selectFormat, func([]format.Run) error { return nil })
		if err != nil {
			return nil
		}
		return again.Profile
	})
	return samples, nil
}

// readFiles profiles settings.Files. It calls beforeFinish once all are read.
func (r *Request) readFiles(
	ctx context.Context, settings format.Settings, hints profile.PathHints, selectFormat formatSelector, beforeFinish func([]format.Run) error,
) (*Samples, error) {
	files := settings.Files
	settings.ChunkSize = r.ChunkSize
	runs := make([]format.Run, len(r.formats))
	var runsMu sync.Mutex
	openFile := func(ctx context.Context, stream *source.Stream, file *format.File) (format.Reader, error) {
		index, err := selectFormat(stream, file)
		if err != nil {
			return nil, err
		}
		file.Format, file.Compression = r.formats[index].Traits(), stream.Compression
		if r.RecordPath != "" && !file.Format.SupportsRecordPath && !file.Format.IsContract {
			return nil, errors.New("record_path applies to JSON only: remove it, or read this file separately")
		}
		runsMu.Lock()
		if runs[index] == nil {
			runs[index] = r.formats[index].NewRun(settings)
		}
		runsMu.Unlock()
		return runs[index].OpenFile(ctx, stream, file)
	}
	driver := format.Driver{Files: files, OpenFile: openFile, WorkerCount: r.WorkerCount, ChunkSize: r.ChunkSize, Progress: r.Progress}
	profiles, badRecords, err := driver.Profile(ctx, hints, r.MaxBadRecords)
	if err != nil {
		return nil, err
	}

	runs = slices.DeleteFunc(runs, func(run format.Run) bool { return run == nil })
	if err := beforeFinish(runs); err != nil {
		return nil, err
	}
	for _, run := range runs {
		separate, err := run.Finish()
		if err != nil {
			return nil, err
		}
		if separate != nil {
			profiles = append(profiles, separate)
		}
	}
	for _, other := range profiles[1:] {
		profiles[0].Merge(other)
	}
	return &Samples{Profile: profiles[0], Files: files, BadRecords: badRecords, Runs: runs}, nil
}
