// Package app contains the use cases and the client construction that the provider and the command line share.
package app

import (
	"context"
	"net/http"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/gcp"
	"github.com/bqschema/terraform-provider-bqschema/internal/gcs"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// Clients call Google Cloud. They share one HTTP client, which looks up credentials on its first request.
type Clients struct {
	BigQuery *bq.Client
	// Buckets resolves gs:// entries for a source.Finder.
	Buckets source.Buckets
}

// ClientOptions configure NewClients. Every field is optional.
type ClientOptions struct {
	// Settings are completed from the environment.
	Settings gcp.Settings
	// MaximumBytesBilled limits each query. It defaults to bq.DefaultMaximumBytesBilled.
	MaximumBytesBilled int64
	// Transport, if set, replaces the authenticating transport.
	Transport http.RoundTripper
}

// NewClients creates the clients without sending a request.
func NewClients(ctx context.Context, options ClientOptions) (*Clients, error) {
	settings, err := options.Settings.Resolve()
	if err != nil {
		return nil, err
	}
	httpClient := settings.NewHTTPClient()
	if options.Transport != nil {
		httpClient.Transport = options.Transport
	}
	bigQuery, err := bq.New(ctx, settings, httpClient, options.MaximumBytesBilled)
	if err != nil {
		return nil, err
	}
	storage, err := gcs.New(ctx, httpClient, settings.StorageEndpoint)
	if err != nil {
		return nil, err
	}
	return &Clients{BigQuery: bigQuery, Buckets: source.CloudStorage{Client: storage}}, nil
}
