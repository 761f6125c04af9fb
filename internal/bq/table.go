package bq

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"google.golang.org/api/googleapi"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// LiveTable is a table as BigQuery reported it.
type LiveTable struct {
	table.Definition
	// Type is TABLE, VIEW, MATERIALIZED_VIEW, EXTERNAL or SNAPSHOT.
	Type     string
	Location string
	// CreationTime is in milliseconds since 1970. It distinguishes tables that had the same name.
	CreationTime int64
	// OriginTime is the CreationTime of the first table that this one descends from through rewrites, or else its own.
	OriginTime       int64
	LastModifiedTime int64
	// RowCount and ByteCount exclude the streaming buffer.
	RowCount, ByteCount int64
	// HasMaxStaleness indicates change data capture, and HasExternalStorage a BigLake table for Apache Iceberg.
	HasMaxStaleness, HasExternalStorage bool
	// HasStreamingBuffer is set while streamed rows are not yet in managed storage.
	HasStreamingBuffer bool
	HasRows            bool
	ETag               string
}

// ReadTable fetches a table's definition in one request.
func (c *Client) ReadTable(ctx context.Context, id table.ID) (*LiveTable, error) {
	return retryRequest(ctx, func() (*LiveTable, error) { return c.sendTableRequest(ctx, http.MethodGet, c.tableURL(id), "", nil) })
}

// InsertTable creates a table with the columns and the listed settings of definition. After an error, mayExist
// reports whether one of the requests could have created the table nevertheless.
func (c *Client) InsertTable(ctx context.Context, id table.ID, definition table.Definition, settings []table.Setting,
) (live *LiveTable, mayExist bool, err error) {
	resource := newTableResource(table.Settings{}, definition.Settings, settings)
	resource.TableReference = newTableReference(id)
	body, err := encodeTable(resource, definition.Columns)
	if err != nil {
		return nil, false, err
	}
	live, err = retryRequest(ctx, func() (*LiveTable, error) {
		live, err := c.sendTableRequest(ctx, http.MethodPost, c.tablesURL(id), "", body)
		if apiErr, ok := errors.AsType[*googleapi.Error](err); !ok || apiErr.Code >= http.StatusInternalServerError {
			mayExist = true
		}
		return live, err
	})
	return live, mayExist, err
}

// TablePatch is a change to a table resource.
type TablePatch struct {
	// Columns is the new field list, or nil to keep the columns.
	Columns schema.Schema
	// Changed lists the settings that get their value in Settings.
	Changed  []table.Setting
	Settings table.Settings
}

// PatchTable applies patch to live. It fails with ErrPrecondition if the table has changed since live was read.
func (c *Client) PatchTable(ctx context.Context, id table.ID, live *LiveTable, patch TablePatch) (*LiveTable, error) {
	body, err := encodeTable(newTableResource(live.Settings, patch.Settings, patch.Changed), patch.Columns)
	if err != nil {
		return nil, err
	}
	return retryRequest(ctx, func() (*LiveTable, error) {
		return c.sendTableRequest(ctx, http.MethodPatch, c.tableURL(id), live.ETag, body)
	})
}

// RetryOnPrecondition repeats a read-modify-write cycle while it fails with ErrPrecondition.
func RetryOnPrecondition(ctx context.Context, update func() error) error {
	isPrecondition := func(err error) bool { return errors.Is(err, ErrPrecondition) }
	_, err := retryIf(ctx, isPrecondition, func() (struct{}, error) { return struct{}{}, update() })
	return err
}

// DeleteTable deletes a table, and succeeds if it does not exist.
func (c *Client) DeleteTable(ctx context.Context, id table.ID) error {
	_, err := retryRequest(ctx, func() (struct{}, error) {
		return struct{}{}, c.service.Tables.Delete(id.Project, id.Dataset, id.Table).Context(ctx).Do()
	})
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

func (c *Client) tablesURL(id table.ID) string {
	return c.service.BasePath + "projects/" + url.PathEscape(id.Project) + "/datasets/" + url.PathEscape(id.Dataset) + "/tables"
}

func (c *Client) tableURL(id table.ID) string {
	return c.tablesURL(id) + "/" + url.PathEscape(id.Table)
}

// sendTableRequest bypasses the generated calls, whose types would drop the column
// properties that they do not know.
func (c *Client) sendTableRequest(ctx context.Context, method, address, etag string, body []byte) (*LiveTable, error) {
	req, err := http.NewRequestWithContext(ctx, method, address+"?prettyPrint=false", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if etag != "" {
		req.Header.Set("If-Match", etag)
	}
	var response tableResponse
	err = c.sendRequest(req, func(content io.Reader) error {
		if err := json.UnmarshalRead(content, &response); err != nil {
			return fmt.Errorf("reading BigQuery's response: %w", err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if response.TableReference == nil {
		return nil, fmt.Errorf("%s did not respond with a table: check the custom endpoint", c.service.BasePath)
	}
	return response.toLiveTable(), nil
}
