package load

import (
	"bytes"
	"context"
	"crypto/md5"
	"errors"
	"io"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// maxRecordlessSize is more than the header or the metadata of a file without records.
const maxRecordlessSize = 1 << 20

// prefixIndex is the contents with which a new file may start.
type prefixIndex struct {
	digests map[string]bool
	// sizes are sorted. If hasUnknownSize is set, a content may also end at any line end.
	sizes          []int64
	hasUnknownSize bool
}

func (r *run) buildPrefixIndex() *prefixIndex {
	index := &prefixIndex{digests: map[string]bool{}}
	add := func(digest string, size int64) {
		if index.digests[digest] {
			return
		}
		index.digests[digest] = true
		if size < 0 {
			index.hasUnknownSize = true
		} else {
			index.sizes = append(index.sizes, size)
		}
	}
	for _, file := range r.files {
		add(file.digest.content, file.contentSize)
	}
	// A truncation that follows another one has no use for the earlier contents.
	isRepeatedTruncation := r.truncates() && r.PriorDisposition == r.Disposition
	if r.live.HasRows && !isRepeatedTruncation {
		for _, file := range r.history.files {
			add(file.content, file.size)
		}
	}
	slices.Sort(index.sizes)
	return index
}

// findPrefixes sets prefixDigests and prefixSize of the pending and the changed files.
func (r *run) findPrefixes(ctx context.Context, changed []*inputFile) error {
	index, files := r.buildPrefixIndex(), slices.Clone(r.pending)
	if len(changed) > 0 {
		files = changed[:1] // The run fails, and its error describes this file.
	}
	return forEachFile(ctx, listSources(files), func(ctx context.Context, i int) error {
		file := files[i]
		return index.hashPrefixes(ctx, file, func(size int64, prefixMD5 string) {
			digest := r.digestContent(prefixMD5, file.partitions)
			if index.digests[digest] && r.hasRecords(ctx, file, size) {
				file.prefixDigests, file.prefixSize = append(file.prefixDigests, digest), size
			}
		})
	})
}

// hashPrefixes calls visit with the MD5 of each proper prefix of file that could be a content of the index.
func (index *prefixIndex) hashPrefixes(ctx context.Context, file *inputFile, visit func(size int64, md5 string)) error {
	first, _ := slices.BinarySearch(index.sizes, 1)
	end, _ := slices.BinarySearch(index.sizes, file.contentSize)
	sizes := index.sizes[first:max(first, end)]
	if len(sizes) == 0 && !index.hasUnknownSize {
		return nil
	}
	stream, err := file.Stream(ctx, nil)
	if err != nil {
		return err
	}
	defer stream.Close()
	// Parquet cannot grow at its end. Avro can, but loading it by URI must not require a download.
	isAvro := bytes.HasPrefix(stream.Head(), []byte("Obj\x01"))
	if bytes.HasPrefix(stream.Head(), []byte("PAR1")) || isAvro && file.IsRemote() {
		return nil
	}
	scansLines := index.hasUnknownSize && !isAvro
	hash, buffer := md5.New(), make([]byte, min(file.contentSize+1, 256<<10))
	var offset int64
	var previous byte
	for (len(sizes) > 0 || scansLines) && ctx.Err() == nil {
		count, err := stream.Read(buffer)
		hashed := 0
		for i, next := range buffer[:count] {
			isCandidate := scansLines
			for len(sizes) > 0 && sizes[0] == offset {
				isCandidate, sizes = true, sizes[1:]
			}
			// A text file that grows keeps its last line. UTF-16LE has a zero byte after the line feed.
			if isCandidate && (previous == '\n' || next == '\n' || next == '\r' || !scansLines && previous == 0 || isAvro) {
				hash.Write(buffer[hashed:i])
				hashed = i
				visit(offset, encodeMD5(hash))
			}
			previous = next
			offset++
		}
		hash.Write(buffer[hashed:count])
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// hasRecords reports whether the first size bytes of the content may contain a record. An empty export duplicates no row.
func (r *run) hasRecords(ctx context.Context, file *inputFile, size int64) bool {
	if size < 0 || size > maxRecordlessSize {
		return true
	}
	prefix := file.File
	if size < file.contentSize {
		prefix.Size = size
		prefix.Open = func(ctx context.Context) (io.ReadCloser, error) {
			stream, err := file.Stream(ctx, nil)
			return limitedReadCloser{io.LimitReader(stream, size), stream}, err
		}
	}
	options := r.Options
	options.Overrides, options.HivePartitioning, options.Progress = nil, new(false), nil
	// With a base schema, the lack of records is not an error.
	options.BaseSchema = schema.Schema{{Name: "_", Type: schema.String, Mode: schema.Nullable}}
	result, err := infer.Run(ctx, []source.File{prefix}, options)
	return err != nil || result.Files[0].RecordCount != 0
}

type limitedReadCloser struct {
	io.Reader
	io.Closer
}
