package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bqschema/terraform-provider-bqschema/internal/gcs"
)

// firstRequestSize is the length of the first range request for an object, which
// covers the header of Parquet and Avro files.
const firstRequestSize = 256 << 10

// CloudStorage finds files in buckets by the rules for local ones.
type CloudStorage struct {
	Client *gcs.Client
}

// Match implements Buckets. Each file is pinned to the generation that is live now.
func (c CloudStorage) Match(ctx context.Context, uri string) ([]File, error) {
	bucket, name, _ := strings.Cut(strings.TrimPrefix(uri, BucketScheme), "/")
	if bucket == "" || strings.ContainsAny(bucket, "*?[{") {
		return nil, fmt.Errorf("%s does not name one bucket: write it like %sbucket/directory/*.jsonl", uri, BucketScheme)
	}
	files, err := c.matchName(ctx, bucket, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", uri, err)
	}
	return files, nil
}

func (c CloudStorage) matchName(ctx context.Context, bucket, name string) ([]File, error) {
	if name == "" || strings.HasSuffix(name, "/") {
		return c.globPrefix(ctx, bucket, name, "**")
	}
	if !strings.Contains(name, "*") {
		object, err := c.Client.Stat(ctx, bucket, name)
		if !errors.Is(err, fs.ErrNotExist) {
			return []File{c.newFile(object)}, err
		}
		files, err := c.globPrefix(ctx, bucket, name+"/", "**")
		if len(files) > 0 || err != nil {
			return files, err
		}
	}
	// Brackets are first interpreted as part of a directory name, and then as a pattern.
	tried := -1
	for _, special := range []string{"*?", "*?[{"} {
		first := strings.IndexAny(name, special)
		if end := strings.LastIndexByte(name[:max(first, 0)], '/') + 1; first >= 0 && end != tried {
			if files, err := c.globPrefix(ctx, bucket, name[:end], name[end:]); len(files) > 0 || err != nil {
				return files, err
			}
			tried = end
		}
	}
	return nil, nil
}

// globPrefix lists only the objects that start with the pattern's literal prefix.
func (c CloudStorage) globPrefix(ctx context.Context, bucket, directory, pattern string) ([]File, error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, doublestar.ErrBadPattern
	}
	literal := pattern[:strings.IndexAny(pattern, `*?[{\`)]
	recursive := strings.Contains(pattern, "/") || strings.Contains(pattern, "**")
	var files []File
	err := c.Client.List(ctx, bucket, directory+literal, recursive, func(object gcs.Object) {
		relative := strings.TrimPrefix(object.Name, directory)
		// The console and Hadoop create an empty placeholder object for each directory.
		isDirectory := strings.HasSuffix(object.Name, "/") || strings.HasSuffix(object.Name, "_$folder$")
		if !isDirectory && doublestar.MatchUnvalidated(pattern, relative) && isSample(relative, pattern) {
			file := c.newFile(object)
			file.searchDepth = strings.Count(relative, "/")
			files = append(files, file)
		}
	})
	return files, err
}

func (c CloudStorage) newFile(object gcs.Object) File {
	open := func(ctx context.Context) (io.ReadCloser, error) {
		openRange := func(offset, end int64) io.ReadCloser { return c.Client.Read(ctx, object, offset, end) }
		start, rest := openRange(0, firstRequestSize), openRange(firstRequestSize, object.Size)
		return objectReader{Reader: io.MultiReader(start, rest), start: start, rest: rest, openRange: openRange}, nil
	}
	overwritten := func(ctx context.Context) (bool, error) {
		live, err := c.Client.Stat(ctx, object.Bucket, object.Name)
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		return err == nil && live.Generation != object.Generation && (live.MD5 == "" || live.MD5 != object.MD5), err
	}
	name := BucketScheme + object.Bucket + "/" + object.Name
	return File{Name: name, Size: object.Size, MD5: object.MD5, Open: open, Overwritten: overwritten}
}

// objectReader reads an object sequentially or by range.
type objectReader struct {
	io.Reader
	start, rest io.Closer
	openRange   func(offset, end int64) io.ReadCloser
}

func (r objectReader) ReadAt(buffer []byte, offset int64) (int, error) {
	part := r.openRange(offset, offset+int64(len(buffer)))
	defer part.Close()
	n, err := io.ReadFull(part, buffer)
	if err == io.ErrUnexpectedEOF { // Only ReadFull's own error means that the object ended.
		err = io.EOF
	}
	return n, err
}

func (r objectReader) Close() error { return errors.Join(r.start.Close(), r.rest.Close()) }
