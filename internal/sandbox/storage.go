package sandbox

import (
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"

	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
)

const maxSourceURIs = 10000

// consecutiveSlashes are valid in an object name, but BigQuery replaces them with one.
var consecutiveSlashes = regexp.MustCompile("//+")

// fetchSources reads the objects that gs:// URIs name. Each may contain one *.
func (c *call) fetchSources(uris []string) ([]load.Source, error) {
	if len(uris) == 0 || len(uris) > maxSourceURIs {
		return nil, newInvalidError("Load configuration must specify between 1 and %d source URIs", maxSourceURIs)
	}
	if c.settings.StorageEndpoint == "" {
		return nil, newUnsupportedError("gs:// URIs without a storage endpoint")
	}
	service, err := storage.NewService(c.context(), option.WithEndpoint(c.settings.StorageEndpoint), option.WithHTTPClient(http.DefaultClient))
	if err != nil {
		return nil, err
	}
	var sources []load.Source
	for _, uri := range uris {
		found, err := c.fetchObjects(service.Objects, uri)
		if apiErr, ok := errors.AsType[*googleapi.Error](err); ok && apiErr.Code == http.StatusForbidden {
			return nil, newAPIError(apiErr.Code, "accessDenied", "Access Denied: File %s", uri)
		} else if ok && apiErr.Code == http.StatusNotFound || err == nil && len(found) == 0 {
			return nil, newNotFoundError("URI %s", uri)
		} else if err != nil {
			return nil, err
		}
		sources = append(sources, found...)
	}
	return sources, nil
}

func (c *call) fetchObjects(objects *storage.ObjectsService, uri string) (sources []load.Source, err error) {
	path, isStorage := strings.CutPrefix(uri, "gs://")
	bucket, name, _ := strings.Cut(path, "/")
	if !isStorage || name == "" || strings.Contains(bucket, "*") || strings.Count(name, "*") > 1 {
		return nil, newInvalidError("Invalid source URI %s: it must be gs://bucket/object, with at most one wildcard", uri)
	}
	name = consecutiveSlashes.ReplaceAllString(name, "/")
	read := func(name string) error {
		response, err := objects.Get(bucket, name).Context(c.context()).Download()
		if err != nil {
			return err
		}
		defer response.Body.Close()
		content, err := io.ReadAll(response.Body)
		sources = append(sources, load.Source{URI: "gs://" + bucket + "/" + name, Content: content})
		return err
	}
	prefix, suffix, wildcard := strings.Cut(name, "*")
	if !wildcard {
		err = read(name)
		return sources, err
	}
	err = objects.List(bucket).Prefix(prefix).Pages(c.context(), func(page *storage.Objects) error {
		for _, object := range page.Items {
			if strings.HasSuffix(strings.TrimPrefix(object.Name, prefix), suffix) {
				if err := read(object.Name); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return sources, err
}
