package csv

import (
	"cmp"
	"context"
	"sync"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/tabular"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// Format implements format.Format. Its Options have been validated.
type Format struct{ Options *Options }

// Traits implements format.Format.
func (Format) Traits() format.Traits {
	return format.Traits{Name: "csv", SourceFormat: "CSV", IsText: true}
}

// Detect implements format.Format.
func (Format) Detect(name string, _ []byte) format.Confidence {
	if format.HasExtension(name, ".csv", ".tsv", ".tab", ".psv") {
		return format.ByExtension
	}
	return format.Fallback
}

// NewRun implements format.Format.
func (f Format) NewRun(settings format.Settings) format.Run {
	return &inferenceRun{Settings: settings, options: f.Options, columnsByName: map[string]*unitedColumn{}}
}

// inferenceRun implements format.Run. The meaning of a cell depends on the rest of its file and on its
// column in the other files, so the run keeps its own columns and converts them to a profile in Finish.
type inferenceRun struct {
	format.Settings
	options *Options

	// mutex guards files and columnsByName until Finish, which sorts files by index.
	mutex         sync.Mutex
	files         []*profiledFile
	columnsByName map[string]*unitedColumn

	// loadNullMarkers and loadFormats are options of a load job, which apply to all columns.
	loadNullMarkers []string
	loadFormats     map[schema.Type]string
}

// profiledFile is a file that has been read to its end. It implements format.RecordSource.
type profiledFile struct {
	*fileLayout
	file           *format.File
	chunkSize      int
	irregularities irregularities
	footer         tabular.Footer
	// parseOptions and isOmitted are parallel to Names. An omitted column has neither a name nor a value.
	parseOptions []parseOptions
	isOmitted    []bool
}

func (r *inferenceRun) OpenFile(ctx context.Context, stream *source.Stream, file *format.File) (format.Reader, error) {
	content, err := r.options.openContent(ctx, stream)
	if err != nil {
		return nil, err
	}
	layout, content, err := sniffLayout(content, file.Index, r.options)
	if err != nil {
		return nil, err
	}
	if err := layout.checkIsTable(file.IsFormatFromContent); err != nil {
		return nil, err
	}
	hints := make([]typeHint, len(layout.Names))
	for i, name := range layout.Names {
		hint := r.HintKey(name)
		hints[i] = typeHint{Type: hint.Type, Format: hint.Format}
	}
	return &profileReader{
		run: r, file: &profiledFile{fileLayout: layout, file: file, chunkSize: r.ChunkSize}, hints: hints,
		splitter: newSplitter(content, layout, file.Index, r.ChunkSize), scanners: map[*format.Worker]*scanner{},
	}, nil
}

// profileReader implements format.Reader for inference.
type profileReader struct {
	run      *inferenceRun
	file     *profiledFile
	hints    []typeHint
	splitter *splitter
	scanners map[*format.Worker]*scanner
}

func (r *profileReader) ReadChunk(w *format.Worker) (func() error, error) {
	if err := r.splitter.readChunk(w.Chunk); err != nil {
		return nil, err
	}
	workerScanner := r.scanners[w]
	if workerScanner == nil {
		workerScanner = newScanner(r.file.fileLayout, r.hints)
		r.scanners[w] = workerScanner
	}
	return func() error {
		badRecords, err := workerScanner.walker.walkChunk(w.Chunk, r.run.MaxBadRecords, workerScanner.scanBatch)
		return cmp.Or(w.SkipBadRecords(badRecords), err)
	}, nil
}

func (r *profileReader) Finish() error {
	f, columns := r.file, make([]columnProfile, len(r.file.Names))
	f.footer, f.file.Records = r.splitter.footer, f
	for _, workerScanner := range r.scanners {
		for i := range columns {
			columns[i].merge(&workerScanner.columns[i])
		}
		f.irregularities.merge(workerScanner.walker.irregularities)
		f.file.RecordCount += workerScanner.walker.recordCount
		workerScanner.releaseBuffers()
	}
	r.run.addFile(f, columns)
	return nil
}
