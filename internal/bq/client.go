// Package bq is the BigQuery API client. Every call is retried under one policy,
// stops when its context ends, and returns an *Error for an error response.
package bq

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"sync"

	storage "cloud.google.com/go/bigquery/storage/apiv1"
	bigquery "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/bqschema/terraform-provider-bqschema/internal/gcp"
)

// DefaultMaximumBytesBilled is the default limit of a query, 100 GiB.
const DefaultMaximumBytesBilled int64 = 100 << 30

// Client calls BigQuery. It is safe for concurrent use.
type Client struct {
	service            *bigquery.Service
	http               *http.Client
	project, location  string
	maximumBytesBilled int64

	getReadClient func() (*storage.BigQueryReadClient, error)

	datasetLocations sync.Map // [2]string{project, dataset} to string
}

// New returns a Client for resolved settings, without sending a request.
// A maximumBytesBilled of zero selects DefaultMaximumBytesBilled.
func New(ctx context.Context, settings gcp.Settings, httpClient *http.Client, maximumBytesBilled int64) (*Client, error) {
	service, err := bigquery.NewService(ctx, option.WithHTTPClient(httpClient), option.WithEndpoint(settings.BigQueryEndpoint))
	if err != nil {
		return nil, err
	}
	return &Client{
		service:            service,
		http:               httpClient,
		getReadClient:      sync.OnceValues(func() (*storage.BigQueryReadClient, error) { return newReadClient(settings) }),
		project:            settings.Project,
		location:           settings.Location,
		maximumBytesBilled: cmp.Or(maximumBytesBilled, DefaultMaximumBytesBilled),
	}, nil
}

// sendRequest sends a request without the generated client, and passes the body of a successful response to readBody.
func (c *Client) sendRequest(request *http.Request, readBody func(io.Reader) error) error {
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := googleapi.CheckResponse(response); err != nil {
		return err
	}
	return readBody(response.Body)
}

// Project is the default project, if there is one.
func (c *Client) Project() string { return c.project }

// MaximumBytesBilled is the limit of queries that set none.
func (c *Client) MaximumBytesBilled() int64 { return c.maximumBytesBilled }
