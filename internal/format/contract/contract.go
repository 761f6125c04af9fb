// Package contract is the common code of the formats whose files describe records and contain none:
// finding imports, choosing the root types, adding them to a profile, and comparing samples with them.
package contract

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// Options are the reading options of all contract formats.
type Options struct {
	RootType    string   `json:"root_type"`
	ImportPaths []string `json:"import_paths"`
	// DisableImports keeps a contract from reading any other file, as a provider function must.
	DisableImports bool `json:"-"`
}

// Compiler returns the record type that rootType names in file or, if rootType is empty, the one that
// the file describes. If there is no such type, the error is a *RootTypeError.
type Compiler func(ctx context.Context, file *Source, rootType string, importer *Importer) (fileschema.Type, error)

// RootTypeError is the error for a file in which root_type, set or not, does not select exactly one type.
type RootTypeError struct {
	// Candidates are the values of root_type that select a type of the file.
	Candidates []string
}

func (e *RootTypeError) Error() string {
	const maxListed = 20
	switch extra := len(e.Candidates) - maxListed; {
	case len(e.Candidates) == 0:
		return "there are no named types"
	case extra > 0:
		return fmt.Sprintf("the types are %s and %d more", strings.Join(e.Candidates[:maxListed], ", "), extra)
	}
	return "the types are " + strings.Join(e.Candidates, ", ")
}

// MatchesName reports whether name is fullName, with or without its dot-separated qualifiers.
func MatchesName(fullName, name string) bool {
	return name != "" && strings.HasSuffix("."+fullName, "."+strings.TrimPrefix(name, "."))
}

// NewTraits returns the traits of a contract format.
func NewTraits(name string) format.Traits {
	return format.Traits{Name: name, IsText: true, DeclaresSchema: true, IsContract: true}
}

// Run implements format.Run. Once all files are read, and before Review, the caller must call Compile and then AddTo.
type Run struct {
	settings format.Settings
	options  Options
	compile  Compiler

	// mutex guards contracts until Compile, which sorts them by index.
	mutex     sync.Mutex
	contracts []*contractFile
	// sources has the contracts and their imports by normalized name.
	sources map[string]*Source
	// roots are the contracts whose types become columns.
	roots        []*contractFile
	profileAgain func(profile.PathHints) *profile.Node
}

type contractFile struct {
	*Source
	file     *format.File
	record   fileschema.Type
	imported map[*Source]bool
	err      error
}

// NewRun returns the run of a contract format.
func NewRun(settings format.Settings, options Options, compile Compiler) *Run {
	return &Run{settings: settings, options: options, compile: compile, sources: map[string]*Source{}}
}

// OpenFile implements format.Run. It only reads the text, because a contract may refer to one that is not yet open.
func (r *Run) OpenFile(_ context.Context, stream *source.Stream, file *format.File) (format.Reader, error) {
	text, err := readSource(stream)
	if err != nil {
		return nil, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.contracts = append(r.contracts, &contractFile{Source: text, file: file, imported: map[*Source]bool{}})
	r.sources[normalizeName(file.Name)] = text
	return emptyReader{}, nil
}

type emptyReader struct{}

func (emptyReader) ReadChunk(*format.Worker) (func() error, error) { return nil, io.EOF }
func (emptyReader) Finish() error                                  { return nil }

// Finish implements format.Run.
func (*Run) Finish() (*profile.Node, error) { return nil, nil }

// ConfigureLoad implements format.Run. No load job reads a contract, but its columns are in the job's schema.
func (r *Run) ConfigureLoad(job *format.LoadJob) {
	isNested := func(column *format.Column) bool { return column.Type == schema.Record || column.IsRepeated() }
	if job.Options.SourceFormat == "CSV" && slices.ContainsFunc(job.Root.Columns, isNested) {
		job.AddObstacle("The schema of a load job for CSV cannot have the contract's nested or repeated columns", r.roots[0].file.Position())
	}
}

// Compile compiles the contracts and selects those whose types become columns.
func (r *Run) Compile(ctx context.Context) error {
	for _, directory := range r.options.ImportPaths {
		if info, _ := os.Stat(directory); info == nil || !info.IsDir() {
			return fmt.Errorf("import_paths has %q, which is not a local directory", directory)
		}
	}
	slices.SortFunc(r.contracts, func(a, b *contractFile) int { return a.file.Index - b.file.Index })
	for _, c := range r.contracts {
		if err := ctx.Err(); err != nil {
			return err
		}
		c.record, c.err = r.compile(ctx, c.Source, r.options.RootType, &Importer{r, c.imported})
	}
	if r.options.RootType != "" {
		return r.selectByRootType()
	}
	return r.selectUnimported()
}

// selectByRootType selects the contracts that define root_type.
func (r *Run) selectByRootType() error {
	notFound := new(RootTypeError)
	for _, c := range r.contracts {
		switch rootErr, isRootErr := errors.AsType[*RootTypeError](c.err); {
		case isRootErr:
			notFound.Candidates = append(notFound.Candidates, rootErr.Candidates...)
		case c.err != nil:
			return c.locateError()
		default:
			r.roots = append(r.roots, c)
		}
	}
	if len(r.roots) == 0 {
		return fmt.Errorf("%s: root_type %q does not select exactly one type: %w", r.contracts[0].Name, r.options.RootType, notFound)
	}
	return nil
}

// selectUnimported selects the contracts that are not part of another, so that a directory can be named as a whole.
func (r *Run) selectUnimported() error {
	for _, c := range r.contracts {
		isDependent := func(other *contractFile) bool { return other != c && other.imported[c.Source] }
		isParent := func(other *contractFile) bool { return isDependent(other) && !c.imported[other.Source] }
		if slices.ContainsFunc(r.contracts, isParent) {
			continue
		}
		if c.err != nil {
			return c.locateError()
		}
		if index := slices.IndexFunc(r.contracts, isDependent); index >= 0 {
			return fmt.Errorf("%s and %s refer to each other: name only the file that describes the records", c.Name, r.contracts[index].Name)
		}
		r.roots = append(r.roots, c)
	}
	if len(r.roots) == 0 {
		return fmt.Errorf("%s and the other contracts refer to each other: name only the file that describes the records", r.contracts[0].Name)
	}
	return nil
}

func (c *contractFile) locateError() error {
	if rootErr, ok := errors.AsType[*RootTypeError](c.err); ok {
		return diag.New("", diag.Position{File: c.Name}, "the contract does not describe exactly one kind of record: %v", rootErr).
			WithRemedy("To select one", diag.Option("root_type", "")).Err()
	}
	return fmt.Errorf("%s: %w", c.Name, c.err)
}
