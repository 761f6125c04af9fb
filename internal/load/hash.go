package load

import (
	"context"
	"crypto/md5" // Cloud Storage reports no stronger hash, and this one only distinguishes files.
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// minWorkers exceeds the core count of small machines, because work on objects and jobs waits on the network.
const minWorkers = 8

var (
	errChangedDuringLoad    = errors.New("the file changed while it was being loaded: apply again once it is complete")
	errOverwrittenDuringJob = errors.New("the object was overwritten while BigQuery loaded it, so the table has the rows of either " +
		"version. It is recorded as the earlier version. Check those rows in the table")
)

// HashFiles sets the MD5 of each file. Cloud Storage reports that of most objects, so those are not read.
func HashFiles(ctx context.Context, files []source.File) error {
	return forEachFile(ctx, files, func(ctx context.Context, i int) error {
		file := &files[i]
		if file.MD5 != "" {
			return nil
		}
		if file.Size < 0 {
			return errors.New("a pipe cannot be loaded, because it can be read only once: save it as a file")
		}
		content, err := openHashingReader(ctx, *file)
		if err != nil {
			return err
		}
		defer content.Close()
		_, err = io.Copy(io.Discard, content)
		file.MD5 = encodeMD5(content.hash)
		return err
	})
}

// hashContent returns the MD5 and the size of the decompressed content. Of an uncompressed file it reads only the first bytes.
func hashContent(ctx context.Context, file source.File) (contentMD5 string, size int64, err error) {
	stream, err := withMD5Check(file).Stream(ctx, nil)
	if err != nil {
		return "", 0, err
	}
	defer stream.Close()
	if stream.Compression == source.Uncompressed {
		return file.MD5, file.Size, nil
	}
	hash := md5.New()
	size, err = io.Copy(hash, stream)
	return encodeMD5(hash), size, err
}

func encodeMD5(hash hash.Hash) string { return base64.StdEncoding.EncodeToString(hash.Sum(nil)) }

// checkObjects returns overwrittenErr if an object is no longer the generation that was listed, which a URI cannot name.
func checkObjects(ctx context.Context, objects []source.File, overwrittenErr error) error {
	return forEachFile(ctx, objects, func(ctx context.Context, i int) error {
		isOverwritten, err := objects[i].Overwritten(ctx)
		if isOverwritten {
			return overwrittenErr
		}
		return err
	})
}

// forEachFile is runConcurrently with the name of the file in the error.
func forEachFile(ctx context.Context, files []source.File, work func(ctx context.Context, i int) error) error {
	return runConcurrently(ctx, len(files), func(ctx context.Context, i int) error {
		if err := work(ctx, i); err != nil {
			return fmt.Errorf("%s: %w", files[i].Name, err)
		}
		return nil
	})
}

func runConcurrently(ctx context.Context, count int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(runtime.GOMAXPROCS(0), minWorkers))
	for i := range count {
		group.Go(func() error { return work(ctx, i) })
	}
	return group.Wait()
}

// withMD5Check returns file with a reader that returns errChangedDuringLoad instead of io.EOF if the bytes do not match file.MD5.
func withMD5Check(file source.File) source.File {
	original := file
	file.Open = func(ctx context.Context) (io.ReadCloser, error) { return openHashingReader(ctx, original) }
	return file
}

type hashingReader struct {
	io.ReadCloser
	ctx         context.Context
	hash        hash.Hash
	expectedMD5 string
}

func openHashingReader(ctx context.Context, file source.File) (*hashingReader, error) {
	content, err := file.Open(ctx)
	return &hashingReader{ReadCloser: content, ctx: ctx, hash: md5.New(), expectedMD5: file.MD5}, err
}

func (r *hashingReader) Read(buffer []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	count, err := r.ReadCloser.Read(buffer)
	r.hash.Write(buffer[:count])
	if errors.Is(err, io.EOF) && r.expectedMD5 != "" && encodeMD5(r.hash) != r.expectedMD5 {
		err = errChangedDuringLoad
	}
	return count, err
}
