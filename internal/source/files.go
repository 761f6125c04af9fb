// Package source turns paths, globs and bucket URIs into streams of bytes.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
)

// BucketScheme starts the name of every object in Cloud Storage.
const BucketScheme = "gs://"

// File is one sample.
type File struct {
	Name string
	// Size is in stored bytes, or -1 for a pipe.
	Size int64
	// MD5 is that of the stored bytes, in base64, if it is known without reading them.
	MD5 string
	// Open returns the stored bytes. If they allow random access, the
	// result is also an io.ReaderAt.
	Open func(ctx context.Context) (io.ReadCloser, error)
	// Overwritten, which only an object has, reports whether its name now refers
	// to other content than Open returns.
	Overwritten func(ctx context.Context) (bool, error)

	// searchDepth is the number of directories between the file and the directory that its entry names.
	searchDepth int
}

// IsRemote reports whether reading the file waits on the network.
func (f File) IsRemote() bool { return strings.HasPrefix(f.Name, BucketScheme) }

// Buckets finds objects in Cloud Storage.
type Buckets interface {
	// Match lists the objects that a gs:// name, directory or glob matches.
	Match(ctx context.Context, uri string) ([]File, error)
}

// Finder resolves entries. Its zero value finds local files only.
type Finder struct {
	// Stdin is what the entry "-" reads. Without it, "-" is a file name.
	Stdin   io.Reader
	Buckets Buckets
	// Optional are the entries that may match nothing.
	Optional []string
}

// Find lists the files that the entries match, sorted by name, each once.
// Any other than an optional entry must match something.
func (f Finder) Find(ctx context.Context, entries []string) ([]File, error) {
	if len(entries) == 0 {
		return nil, errors.New("no files were given: name at least one file, directory or glob")
	}
	var files []File
	for _, entry := range entries {
		matched, err := f.matchEntry(ctx, entry)
		if err != nil {
			return nil, err
		}
		if len(matched) == 0 && !slices.Contains(f.Optional, entry) {
			return nil, newNoMatchError(entry)
		}
		files = append(files, matched...)
	}
	return sortAndDeduplicate(files), nil
}

func newNoMatchError(entry string) error {
	if strings.HasPrefix(entry, BucketScheme) || filepath.IsAbs(entry) {
		return fmt.Errorf("%s matches no file: check the path", entry)
	}
	return fmt.Errorf("%s matches no file: check the path; a relative path starts at the working directory", entry)
}

// sortAndDeduplicate sorts the files and drops those named twice, such as once by a
// relative path and once by an absolute one.
func sortAndDeduplicate(files []File) []File {
	slices.SortStableFunc(files, func(a, b File) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), b.searchDepth-a.searchDepth)
	})
	workingDir, _ := os.Getwd() // Without it, only equal names are found to be one file.
	seen := make(map[string]bool, len(files))
	return slices.DeleteFunc(files, func(file File) bool {
		identity := file.Name
		if !file.IsRemote() && !filepath.IsAbs(identity) {
			identity = filepath.Join(workingDir, identity)
		}
		isDuplicate := seen[identity]
		seen[identity] = true
		return isDuplicate
	})
}

func (f Finder) matchEntry(ctx context.Context, entry string) ([]File, error) {
	switch {
	case entry == "":
		return nil, errors.New("a file name is empty")
	case entry == "-" && f.Stdin != nil:
		open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(f.Stdin), nil }
		return []File{{Name: "standard input", Size: -1, Open: open}}, nil
	case strings.HasPrefix(entry, BucketScheme) && f.Buckets != nil:
		return f.Buckets.Match(ctx, entry)
	case strings.Contains(entry, "://"):
		return nil, fmt.Errorf("%s cannot be read here: use a local path or a %s URI", entry, BucketScheme)
	}
	info, err := os.Stat(entry)
	switch {
	case err == nil && info.IsDir():
		return globDirectory(ctx, entry, "**")
	case err == nil:
		return []File{newLocalFile(filepath.Clean(entry), info)}, nil
	case errors.Is(err, fs.ErrPermission):
		return nil, err
	}
	directory, pattern := splitAtDirectory(entry)
	return globDirectory(ctx, directory, pattern)
}

// splitAtDirectory splits a glob after its longest prefix that is an existing directory, so
// that brackets in a directory name are not a pattern.
func splitAtDirectory(entry string) (directory, pattern string) {
	entry = filepath.ToSlash(entry)
	for end := strings.LastIndexByte(entry, '/'); end >= 0; end = strings.LastIndexByte(entry[:end], '/') {
		if info, err := os.Stat(entry[:end+1]); err == nil && info.IsDir() {
			return entry[:end+1], path.Clean(entry[end+1:])
		}
	}
	return ".", entry
}

func globDirectory(ctx context.Context, directory, pattern string) ([]File, error) {
	var files []File
	visit := func(relative string, _ fs.DirEntry) error {
		if !isSample(relative, pattern) {
			return nil
		}
		name := filepath.Join(directory, filepath.FromSlash(relative))
		info, err := os.Stat(name)
		if err != nil {
			return err
		}
		if info.Mode().IsRegular() {
			file := newLocalFile(name, info)
			file.searchDepth = strings.Count(relative, "/")
			files = append(files, file)
		}
		return ctx.Err()
	}
	// Symbolic links to directories are not followed, because they can form a loop.
	err := doublestar.GlobWalk(os.DirFS(directory), pattern, visit,
		doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithFailOnIOErrors())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(directory, pattern), err)
	}
	return files, nil
}

// ignoredFilePatterns match the metadata, checksum and backup files that accompany samples.
var ignoredFilePatterns = []string{
	"_success", "_metadata", "_common_metadata", "_committed_*", "_started*", "*.crc", "*.md5", "*.sha1", "*.sha256",
	"manifest-summary.json", "manifest-files.json",
	"~$*", "*~", "thumbs.db", "desktop.ini", "readme", "readme.txt", "*.md",
}

// metadataDirectories contain the metadata of archives, Delta Lake and Spark.
var metadataDirectories = []string{"__MACOSX", "_delta_log", "_spark_metadata", "_temporary"}

// isSample reports whether a match of pattern, given by its slash-separated path
// below the searched directory, is a data file. As in a shell, hidden files match
// only a pattern that contains the dot.
func isSample(relative, pattern string) bool {
	isHidden := func(name string) bool { return strings.HasPrefix(name, ".") || strings.Contains(name, "/.") }
	isNotInPattern := func(directory string) bool {
		return strings.Contains("/"+relative, "/"+directory+"/") && !strings.Contains(pattern, directory)
	}
	if isHidden(relative) && !isHidden(pattern) || slices.ContainsFunc(metadataDirectories, isNotInPattern) {
		return false
	}
	name := strings.ToLower(path.Base(relative))
	return !slices.ContainsFunc(ignoredFilePatterns, func(ignored string) bool {
		before, after, hasWildcard := strings.Cut(ignored, "*")
		return name == ignored || hasWildcard && strings.HasPrefix(name, before) && strings.HasSuffix(name, after)
	})
}

func newLocalFile(name string, info fs.FileInfo) File {
	// A regular file never blocks, and O_NONBLOCK saves package os four system calls per file.
	size, flags := info.Size(), os.O_RDONLY|syscall.O_NONBLOCK
	if !info.Mode().IsRegular() {
		size, flags = -1, os.O_RDONLY
	}
	open := func(context.Context) (io.ReadCloser, error) { return os.OpenFile(name, flags, 0) }
	return File{Name: name, Size: size, Open: open}
}
