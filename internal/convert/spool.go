package convert

import (
	"context"
	"fmt"
	"io"

	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// Spool replaces each pipe among the files with a temporary copy, since inference
// and Write both read them. Release removes the copies.
func Spool(ctx context.Context, files []source.File) (release func(), err error) {
	ctx, release = context.WithCancel(ctx)
	for i, file := range files {
		if file.Size >= 0 {
			continue
		}
		// A read from a pipe cannot be interrupted, so cancellation abandons the goroutine.
		copied := make(chan error, 1)
		var content *io.SectionReader
		go func() {
			stream, err := file.Stream(ctx, nil)
			if err == nil {
				content, err = stream.OpenRandomAccess(ctx)
				context.AfterFunc(ctx, func() { _ = stream.Close() })
			}
			copied <- err
		}()
		select {
		case err = <-copied:
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			release()
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		files[i].Size = content.Size()
		files[i].Open = func(context.Context) (io.ReadCloser, error) {
			return spooled{io.NewSectionReader(content, 0, content.Size())}, nil
		}
	}
	return release, nil
}

type spooled struct{ *io.SectionReader }

func (spooled) Close() error { return nil }
