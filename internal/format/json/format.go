package json

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/loadconfig"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// Name is the value of the format option.
const Name = "json"

// Format implements format.Format.
type Format struct {
	// RecordPath is the record_path option.
	RecordPath string
}

// Traits implements format.Format.
func (Format) Traits() format.Traits {
	return format.Traits{Name: Name, SourceFormat: loadconfig.JSONLines, IsText: true, IsConcatenable: true, SupportsRecordPath: true}
}

// Detect implements format.Format.
func (f Format) Detect(name string, head []byte) format.Confidence {
	switch {
	case startsWithObject(head):
		return format.BySignature
	case format.HasExtension(name, ".json", ".jsonl", ".ndjson", ".ldjson", ".geojson"):
		return format.ByExtension
	// A log may have a banner above its records.
	case f.RecordPath != "", startsWithValue(head), slices.ContainsFunc(bytes.Split(head, []byte("\n")), startsWithObject):
		return format.ByContent
	}
	return format.NoMatch
}

// startsWithObject reports whether text starts with a brace, a key and a colon.
func startsWithObject(text []byte) bool {
	rest, isObject := bytes.CutPrefix(text, []byte(`{"`))
	key, rest, _ := bytes.Cut(rest, []byte(`"`))
	return isObject && len(key) > 0 && bytes.HasPrefix(rest, []byte(":"))
}

// startsWithValue reports whether text is blank or starts like an object or array. A CSV header such as [id],[name] does not.
func startsWithValue(text []byte) bool {
	text, firstBytes := bytes.TrimSpace(text), "{"
	if elements, isArray := bytes.CutPrefix(text, []byte("[")); isArray {
		text, firstBytes = bytes.TrimLeft(elements, "[] \t\r\n"), `{"-0123456789`
	}
	return len(text) == 0 || strings.IndexByte(firstBytes, text[0]) >= 0
}

// NewRun implements format.Format.
func (f Format) NewRun(settings format.Settings) format.Run {
	return &run{
		Settings: settings, scanners: map[*format.Worker]*Scanner{},
		records: &recordSource{recordPath: f.RecordPath, chunkSize: settings.ChunkSize, maxBadRecords: settings.MaxBadRecords},
	}
}

type run struct {
	format.Settings
	// records serves all files.
	records *recordSource
	// isFirstFileUnwrapped is set if the first file is JSON without an array or envelope around its records.
	isFirstFileUnwrapped bool

	mu sync.Mutex
	// scanners outlive the files, so that many small files share their trained fast paths.
	scanners map[*format.Worker]*Scanner
}

func (r *run) getScanner(w *format.Worker) *Scanner {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.scanners[w] == nil {
		r.scanners[w] = NewScanner(w.Profile)
	}
	return r.scanners[w]
}

func (r *run) OpenFile(_ context.Context, stream *source.Stream, file *format.File) (format.Reader, error) {
	splitter := NewSplitter(chunk.NewReader(stream, file.Index, r.ChunkSize), r.records.recordPath, r.MaxBadRecords > 0)
	return &profileReader{run: r, file: file, splitter: splitter}, nil
}

func (r *run) Finish() (*profile.Node, error) {
	for _, scanner := range r.scanners {
		scanner.Flush()
	}
	r.scanners = nil
	return nil, nil
}

func (r *run) Review(root *format.Column) error {
	if r.isFirstFileUnwrapped {
		root.Findings = append(root.Findings, detectEnvelope(root, r.Files)...)
	}
	return nil
}

func (r *run) ConfigureLoad(job *format.LoadJob) {
	if job.FirstFile.Format.Name == Name && r.HasTimeZone {
		job.Options.TimeZone = new(r.TimeZone.String())
	}
}

// profileReader adds the records of one file to the workers' profiles.
type profileReader struct {
	run      *run
	file     *format.File
	splitter *Splitter

	mu    sync.Mutex
	total Report
}

func (r *profileReader) ReadChunk(w *format.Worker) (func() error, error) {
	batch, err := r.splitter.Next(w.Chunk)
	return func() error { return r.scanBatch(w, batch) }, err
}

func (r *profileReader) scanBatch(w *format.Worker, batch Batch) error {
	report := r.run.getScanner(w).Scan(batch, r.run.MaxBadRecords, nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.total.RecordCount += report.RecordCount
	r.total.FirstNonNDJSONRecord = profile.FindEarliest(r.total.FirstNonNDJSONRecord, report.FirstNonNDJSONRecord)
	r.total.FirstNonFinite = profile.FindEarliest(r.total.FirstNonFinite, report.FirstNonFinite)
	return w.SkipBadRecords(report.BadRecords)
}

func (r *profileReader) Finish() error {
	r.file.RecordCount, r.file.Records = r.total.RecordCount, r.run.records
	if r.file.Index == 0 {
		r.run.isFirstFileUnwrapped = !r.splitter.HasWrapperDocument()
	}
	obstacle := &r.file.Obstacle
	switch {
	case r.splitter.HasWrapperDocument():
		obstacle.Reason = "The records are inside an array or an envelope, and a load job reads one object per line"
		obstacle.Position = r.file.Position()
	case r.total.FirstNonNDJSONRecord.IsSet():
		obstacle.Reason, obstacle.Position = "A record does not occupy exactly one line, as a load job requires", r.total.FirstNonNDJSONRecord
	case r.total.FirstNonFinite.IsSet():
		obstacle.Reason, obstacle.Position = "A load job does not read NaN or Infinity without quotes", r.total.FirstNonFinite
	}
	return nil
}
