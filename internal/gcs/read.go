package gcs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

var errReplaced = errors.New("the object was replaced or deleted while it was being read: try again")

// Read streams an object's stored bytes from offset up to end. An interrupted download
// is resumed at the current offset of the same generation.
func (c *Client) Read(ctx context.Context, object Object, offset, end int64) io.ReadCloser {
	return &objectReader{ctx: ctx, client: c, object: object, offset: offset, end: min(end, object.Size)}
}

type objectReader struct {
	ctx         context.Context
	client      *Client
	object      Object
	offset, end int64

	// body is nil between requests, and cancelRequest cancels the request of body.
	body          io.ReadCloser
	cancelRequest context.CancelFunc
}

func (r *objectReader) Read(buffer []byte) (int, error) {
	if r.offset >= r.end {
		return 0, io.EOF
	}
	buffer = buffer[:min(int64(len(buffer)), r.end-r.offset)]
	if len(buffer) == 0 {
		return 0, nil
	}
	n, err := retryRequest(r.ctx, r.client, func() (int, error) { return r.readOnce(buffer) })
	if err != nil {
		return 0, wrapAPIError(err, errReplaced, "storage.objects.get")
	}
	r.offset += int64(n)
	return n, nil
}

func (r *objectReader) readOnce(buffer []byte) (int, error) {
	if r.body == nil {
		if err := r.openBody(); err != nil {
			return 0, err
		}
	}
	stallTimer := time.AfterFunc(r.client.stallTimeout, r.cancelRequest)
	n, err := io.ReadAtLeast(r.body, buffer, 1)
	stallTimer.Stop()
	if err != nil {
		_ = r.Close()
		return 0, fmt.Errorf("%w at byte %d of %d: %s", errInterrupted, r.offset, r.object.Size, err.Error())
	}
	return n, nil
}

func (r *objectReader) openBody() error {
	ctx, cancel := context.WithCancel(r.ctx)
	call := r.client.objects.Get(r.object.Bucket, r.object.Name).Generation(r.object.Generation).Context(ctx)
	if r.offset > 0 || r.end < r.object.Size {
		call.Header().Set("Range", fmt.Sprintf("bytes=%d-%d", r.offset, r.end-1))
	}
	response, err := call.Download() //nolint:bodyclose // objectReader.Close closes it.
	if err != nil {
		cancel()
		return err
	}
	r.body, r.cancelRequest = response.Body, cancel
	if r.offset > 0 && response.StatusCode != http.StatusPartialContent {
		_ = r.Close()
		return errors.New("the server ignored the Range header and sent the entire object")
	}
	return nil
}

func (r *objectReader) Close() error {
	if r.body == nil {
		return nil
	}
	defer r.cancelRequest()
	body := r.body
	r.body = nil
	return body.Close()
}

// rawContentTransport requests the stored bytes. Otherwise an object with
// Content-Encoding: gzip is decompressed in transit, its size is wrong and ranges
// are ignored. The generated package leaves this header to the transport.
type rawContentTransport struct{ base http.RoundTripper }

func (t rawContentTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Query().Get("alt") == "media" {
		req = req.Clone(req.Context())
		req.Header.Set("Accept-Encoding", "gzip")
	}
	return t.base.RoundTrip(req)
}
