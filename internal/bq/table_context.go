package bq

import (
	"context"
	"errors"

	bigquery "google.golang.org/api/bigquery/v2"

	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// DatasetDefaults are the properties of a dataset that affect a table created in it. Durations are in milliseconds.
type DatasetDefaults struct {
	Location, RoundingMode                   string
	TableExpirationMs, PartitionExpirationMs int64
}

// ReadDatasetDefaults fetches a dataset.
func (c *Client) ReadDatasetDefaults(ctx context.Context, project, dataset string) (DatasetDefaults, error) {
	resource, err := retryRequest(ctx, func() (*bigquery.Dataset, error) { return c.service.Datasets.Get(project, dataset).Context(ctx).Do() })
	if err != nil {
		return DatasetDefaults{}, err
	}
	return DatasetDefaults{
		resource.Location, resource.DefaultRoundingMode, resource.DefaultTableExpirationMs, resource.DefaultPartitionExpirationMs,
	}, nil
}

// HasRowAccessPolicies reports whether a table has a row access policy.
func (c *Client) HasRowAccessPolicies(ctx context.Context, id table.ID) (bool, error) {
	page, err := retryRequest(ctx, func() (*bigquery.ListRowAccessPoliciesResponse, error) {
		return c.service.RowAccessPolicies.List(id.Project, id.Dataset, id.Table).Context(ctx).Do()
	})
	return err == nil && len(page.RowAccessPolicies) > 0, err
}

// HasRewriteJournal reports whether a rewrite of the table is unfinished. Its name may then be missing, or lack table.LineageLabel.
func (c *Client) HasRewriteJournal(ctx context.Context, id table.ID) (bool, error) {
	_, err := c.ReadTable(ctx, id.JournalID())
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// CopyIAMPolicy gives destination the IAM policy of source, unless that is empty.
func (c *Client) CopyIAMPolicy(ctx context.Context, source, destination table.ID) error {
	const versionWithConditions = 3
	policy, err := retryRequest(ctx, func() (*bigquery.Policy, error) {
		request := &bigquery.GetIamPolicyRequest{Options: &bigquery.GetPolicyOptions{RequestedPolicyVersion: versionWithConditions}}
		return c.service.Tables.GetIamPolicy(source.Path(), request).Context(ctx).Do()
	})
	if err != nil || len(policy.Bindings) == 0 {
		return err
	}
	policy.Etag = ""
	_, err = retryRequest(ctx, func() (*bigquery.Policy, error) {
		return c.service.Tables.SetIamPolicy(destination.Path(), &bigquery.SetIamPolicyRequest{Policy: policy}).Context(ctx).Do()
	})
	return err
}

// ListMaterializedViews returns the query of each materialized view in a dataset, by name.
func (c *Client) ListMaterializedViews(ctx context.Context, project, dataset string) (map[string]string, error) {
	return retryRequest(ctx, func() (map[string]string, error) {
		queries := map[string]string{}
		return queries, c.service.Tables.List(project, dataset).Pages(ctx, func(page *bigquery.TableList) error {
			for _, entry := range page.Tables {
				if entry.Type != "MATERIALIZED_VIEW" {
					continue
				}
				view, err := c.service.Tables.Get(project, dataset, entry.TableReference.TableId).Context(ctx).Do()
				if err != nil {
					return err
				}
				queries[entry.TableReference.TableId] = view.MaterializedView.Query
			}
			return nil
		})
	})
}
