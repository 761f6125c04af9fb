package contract

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// MaxFileSize limits a contract, and each file that it imports, in bytes.
const MaxFileSize = 32 << 20

// Source is the text of a contract, or of a file that one imports.
type Source struct {
	Name string
	Text []byte
}

func readSource(stream *source.Stream) (*Source, error) {
	text, err := io.ReadAll(io.LimitReader(stream, MaxFileSize+1))
	if len(text) > MaxFileSize {
		return nil, fmt.Errorf("the contract exceeds the limit of %d MiB", MaxFileSize>>20)
	}
	return &Source{stream.File.Name, text}, err
}

// normalizeName returns the same text for the relative and the absolute path of a file.
func normalizeName(name string) string {
	if absolute, err := filepath.Abs(name); err == nil && !strings.HasPrefix(name, source.BucketScheme) {
		return absolute
	}
	return name
}

// Importer finds the files that one contract refers to. It opens only local files.
type Importer struct {
	run *Run
	// imported has the files that the contract depends on, directly or not.
	imported map[*Source]bool
}

// Import returns the first file at a slash-separated relative path for which accept is true, or nil. It searches
// the directory of from, then import_paths, then the ancestors of that directory. A nil accept matches any file.
func (i *Importer) Import(ctx context.Context, from *Source, relativePath string, accept func(*Source) bool) (*Source, error) {
	for name := range i.listCandidates(from, relativePath) {
		candidate, err := i.run.loadSource(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if candidate != nil && (accept == nil || accept(candidate)) {
			i.imported[candidate] = true
			return candidate, nil
		}
	}
	return nil, nil
}

// ImportMatching returns the first contract among the files of the inference for which accept is true, or nil.
func (i *Importer) ImportMatching(accept func(*Source) bool) *Source {
	for _, contract := range i.run.contracts {
		if accept(contract.Source) {
			i.imported[contract.Source] = true
			return contract.Source
		}
	}
	return nil
}

// NewNotFoundError describes a reference that neither Import nor ImportMatching has resolved.
func (i *Importer) NewNotFoundError(reference string) error {
	switch {
	case i.run.options.DisableImports:
		return fmt.Errorf("%q is not in the text, and a function reads no file: use the data source bqschema_inferred", reference)
	case strings.Contains(reference, "://"):
		return fmt.Errorf("%q is a URL, which is never fetched: save the file, with that $id, in a directory of import_paths", reference)
	}
	return fmt.Errorf("cannot find %q in the file's directory, its ancestors or import_paths: add its directory to import_paths", reference)
}

func (i *Importer) listCandidates(from *Source, relativePath string) iter.Seq[string] {
	return func(yield func(string) bool) {
		object, isRemote := strings.CutPrefix(from.Name, source.BucketScheme)
		directory := filepath.ToSlash(filepath.Dir(normalizeName(from.Name)))
		join := func(directory string) string { return filepath.Join(directory, relativePath) }
		if isRemote {
			directory, join = path.Dir(object), func(directory string) string { return source.BucketScheme + path.Join(directory, relativePath) }
		}
		if !yield(join(directory)) {
			return
		}
		for _, importPath := range i.run.options.ImportPaths {
			if !yield(filepath.Join(importPath, relativePath)) {
				return
			}
		}
		for directory != path.Dir(directory) && yield(join(path.Dir(directory))) {
			directory = path.Dir(directory)
		}
	}
}

// loadSource returns a contract of the inference, or reads a local file once. It returns nil if there is no such regular file.
func (r *Run) loadSource(ctx context.Context, name string) (*Source, error) {
	key := normalizeName(name)
	if loaded := r.sources[key]; loaded != nil || r.options.DisableImports || strings.HasPrefix(name, source.BucketScheme) {
		return loaded, nil
	}
	if info, _ := os.Stat(name); info == nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	file := source.File{Name: name, Open: func(context.Context) (io.ReadCloser, error) { return os.Open(name) }}
	stream, err := file.Stream(ctx, nil)
	if err != nil {
		return nil, err
	}
	stream.Decode(source.Encoding{})
	r.sources[key], err = readSource(stream)
	return r.sources[key], errors.Join(err, stream.Close())
}
