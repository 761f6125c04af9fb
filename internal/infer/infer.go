// Package infer reads every record of the samples and chooses a BigQuery schema
// that stores them all. It is the engine behind the data source and the command line.
package infer

import (
	"cmp"
	"context"
	"errors"

	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/contract"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/csv"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// ContractOptions is contract.Options under a name that Options can embed.
type ContractOptions = contract.Options

// Options configure reading and inference. Loads hash their JSON form into state. The zero value of each is its default.
type Options struct {
	decide.Options
	ContractOptions
	Format     string      `json:"format"`
	RecordPath string      `json:"record_path"`
	Sheet      string      `json:"sheet"`
	Encoding   string      `json:"encoding"`
	CSV        csv.Options `json:"csv"`

	// Progress, unless nil, is called periodically with the stored bytes read and their total, which is -1 if unknown.
	Progress func(done, total int64) `json:"-"`
	// WorkerCount and ChunkSize affect the speed and never the result.
	WorkerCount int `json:"-"`
	ChunkSize   int `json:"-"`
}

// Check validates the options without reading a file.
func (o Options) Check() error {
	_, err := newRequest(o)
	return err
}

// Profiler is a source of samples, such as Files or Documents.
type Profiler interface {
	// Profile reads every record.
	Profile(ctx context.Context, request *Request) (*Samples, error)
}

// Request is validated Options.
type Request struct {
	Options
	policy   *decide.Policy
	encoding source.Encoding
	formats  []format.Format
}

func newRequest(options Options) (*Request, error) {
	r := &Request{Options: options}
	r.ChunkSize = cmp.Or(r.ChunkSize, chunk.DefaultSize)
	var policyErr, encodingErr, formatErr error
	r.policy, policyErr = decide.NewPolicy(options.Options)
	r.encoding, encodingErr = source.LookupEncoding(options.Encoding)
	r.formats = r.newFormats()
	if r.Format != "" {
		formatErr = decide.NormalizeChoice("format", &r.Format, ListFormatNames())
	}
	return r, errors.Join(policyErr, encodingErr, formatErr, r.CSV.Validate())
}

// Samples is what a Profiler has observed.
type Samples struct {
	Profile *profile.Node
	Files   format.Files
	// BadRecords are the records that were skipped, in reading order.
	BadRecords []*chunk.Error
	// Runs has an entry for each format that occurred.
	Runs []format.Run
	// IsUnordered is set if the next read may return the records in another order.
	IsUnordered bool
}

func (s *Samples) reviewColumns(root *format.Column) (errs []error) {
	for _, run := range s.Runs {
		if err := run.Review(root); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

// Run is RunProfiler for files, which are sorted by name.
func Run(ctx context.Context, files []source.File, options Options) (*Result, error) {
	return RunProfiler(ctx, Files(files), options)
}

// RunProfiler chooses the schema for the samples of profiler.
func RunProfiler(ctx context.Context, profiler Profiler, options Options) (*Result, error) {
	request, err := newRequest(options)
	if err != nil {
		return nil, err
	}
	samples, err := profiler.Profile(ctx, request)
	if err != nil {
		return nil, err
	}
	decision, err := request.policy.Decide(samples.Profile, samples.Files, samples.reviewColumns)
	if err != nil {
		return nil, err
	}
	return newResult(request, samples, decision)
}
