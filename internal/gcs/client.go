// Package gcs lists and reads Cloud Storage objects.
package gcs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	storage "google.golang.org/api/storage/v1"

	"github.com/bqschema/terraform-provider-bqschema/internal/gcp"
)

// maxAttempts spreads the attempts at one request over about half a minute.
const maxAttempts = 10

// Client calls Cloud Storage, and retries requests after transient errors.
type Client struct {
	objects *storage.ObjectsService

	initialBackoff time.Duration
	// stallTimeout is how long a download may deliver no data before it is resumed.
	stallTimeout time.Duration
}

// New returns a client of the JSON API at endpoint. It sends no request.
func New(ctx context.Context, client *http.Client, endpoint string) (*Client, error) {
	rawClient := *client
	rawClient.Transport = rawContentTransport{base: cmp.Or(client.Transport, http.DefaultTransport)}
	service, err := storage.NewService(ctx, option.WithHTTPClient(&rawClient), option.WithEndpoint(endpoint))
	if err != nil {
		return nil, err
	}
	return &Client{objects: service.Objects, initialBackoff: 100 * time.Millisecond, stallTimeout: time.Minute}, nil
}

// Object is one generation of an object: its content never changes.
type Object struct {
	Bucket, Name string
	Generation   int64
	// Size counts the bytes as stored.
	Size int64
	// MD5 is in base64. Composite objects and some encrypted ones have none.
	MD5 string
}

const objectFields = "name,generation,size,md5Hash"

func newObject(bucket string, resource *storage.Object) Object {
	return Object{Bucket: bucket, Name: resource.Name, Generation: resource.Generation, Size: int64(resource.Size), MD5: resource.Md5Hash}
}

// Stat returns the live generation of an object. Its error matches
// fs.ErrNotExist if the object or its bucket is missing.
func (c *Client) Stat(ctx context.Context, bucket, name string) (Object, error) {
	resource, err := retryRequest(ctx, c, func() (*storage.Object, error) {
		return c.objects.Get(bucket, name).Fields(objectFields).Context(ctx).Do()
	})
	if err != nil {
		return Object{}, wrapAPIError(err, fs.ErrNotExist, "storage.objects.get")
	}
	return newObject(bucket, resource), nil
}

// List calls visit for each object whose name starts with prefix. Unless
// recursive, it skips those that have a slash after the prefix.
func (c *Client) List(ctx context.Context, bucket, prefix string, recursive bool, visit func(Object)) error {
	call := c.objects.List(bucket).Prefix(prefix).Fields("nextPageToken", "items("+objectFields+")").Context(ctx)
	if !recursive {
		call.Delimiter("/")
	}
	for {
		page, err := retryRequest(ctx, c, func() (*storage.Objects, error) { return call.Do() })
		if err != nil {
			return wrapAPIError(err, fmt.Errorf("the bucket %q does not exist", bucket), "storage.objects.list")
		}
		for _, resource := range page.Items {
			visit(newObject(bucket, resource))
		}
		if page.NextPageToken == "" {
			return nil
		}
		call.PageToken(page.NextPageToken)
	}
}

func retryRequest[T any](ctx context.Context, c *Client, request func() (T, error)) (T, error) {
	policy := &backoff.ExponentialBackOff{
		InitialInterval: c.initialBackoff, MaxInterval: 80 * c.initialBackoff, Multiplier: 2, RandomizationFactor: 0.3,
	}
	return backoff.Retry(ctx, func() (T, error) {
		result, err := request()
		if err != nil && !isRetryable(err) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(policy), backoff.WithMaxTries(maxAttempts), backoff.WithMaxElapsedTime(5*time.Minute))
}

// errInterrupted wraps any transport error that ends a download early.
var errInterrupted = errors.New("the download was interrupted")

func isRetryable(err error) bool {
	if apiErr, ok := errors.AsType[*googleapi.Error](err); ok {
		return apiErr.Code == http.StatusRequestTimeout || apiErr.Code == http.StatusTooManyRequests ||
			apiErr.Code >= http.StatusInternalServerError
	}
	return errors.Is(err, errInterrupted) || gcp.IsTransientError(err)
}

// wrapAPIError describes a failed request. It returns notFoundErr for a 404, and names permission for a 403.
func wrapAPIError(err, notFoundErr error, permission string) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		// A reader would mistake these for the end of the object.
		return errors.New("the server closed the connection without a response")
	}
	apiErr, ok := errors.AsType[*googleapi.Error](err)
	if !ok {
		return err
	}
	message := cmp.Or(apiErr.Message, http.StatusText(apiErr.Code))
	isPlainText := strings.HasPrefix(apiErr.Header.Get("Content-Type"), "text/") && !strings.ContainsRune(apiErr.Body, '<')
	if apiErr.Message == "" && isPlainText {
		// The error response to a download is plain text.
		message = cmp.Or(fmt.Sprintf("%.500s", strings.TrimSpace(apiErr.Body)), message)
	}
	switch apiErr.Code {
	case http.StatusNotFound:
		return notFoundErr
	case http.StatusUnauthorized:
		return fmt.Errorf("the credentials were rejected, and may have expired: %s", message)
	case http.StatusForbidden:
		return fmt.Errorf("access denied; the request requires %s, which roles/storage.objectViewer grants: %s", permission, message)
	}
	return fmt.Errorf("%s (HTTP %d from Cloud Storage)", message, apiErr.Code)
}
