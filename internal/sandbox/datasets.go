package sandbox

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

const selfLinkRoot = "https://bigquery.googleapis.com" + apiRoot + "projects/"

type datasetResource struct {
	Kind string `json:"kind"`
	version
	ID                  string            `json:"id"`
	SelfLink            string            `json:"selfLink"`
	Reference           datasetRef        `json:"datasetReference"`
	Location            string            `json:"location"`
	Description         string            `json:"description,omitzero"`
	Labels              map[string]string `json:"labels,omitempty"`
	CaseInsensitive     bool              `json:"isCaseInsensitive,omitzero"`
	TableExpiration     data.Int          `json:"defaultTableExpirationMs,omitzero"`
	PartitionExpiration data.Int          `json:"defaultPartitionExpirationMs,omitzero"`
	Collation           string            `json:"defaultCollation,omitzero"`
	RoundingMode        string            `json:"defaultRoundingMode,omitzero"`
	Encryption          encryptionConfig  `json:"defaultEncryptionConfiguration,omitzero"`
	Unknown             data.Unknown      `json:",embed"`
}

func (d *datasetResource) validate() error {
	const maxIDLength, minTableExpiration = 1024, 3600_000
	if id := d.Reference.Dataset; id == "" || len(id) > maxIDLength || !data.AllRunes(id, data.IsClassicRune) {
		return newInvalidError("Invalid dataset ID \"%s\". Dataset IDs must be alphanumeric (plus underscores) and must be at "+
			"most %d characters long.", id, maxIDLength)
	}
	if d.TableExpiration != 0 && d.TableExpiration < minTableExpiration {
		return newInvalidError("The default table expiration must be at least %d milliseconds", minTableExpiration)
	}
	return cmp.Or(checkDescription(d.Description), checkLabels(d.Labels))
}

func (d *datasetResource) setOutputFields(ref datasetRef, v version) {
	d.Kind, d.version, d.Reference, d.ID = "bigquery#dataset", v.next(), ref, ref.String()
	d.SelfLink = selfLinkRoot + ref.Project + "/datasets/" + ref.Dataset
}

// normalizeLocation formats multi-regions in upper case and regions in lower case.
func normalizeLocation(location string) string {
	if strings.Contains(location, "-") {
		return strings.ToLower(location)
	}
	return strings.ToUpper(location)
}

func (s *Server) insertDataset(c *call) (*datasetResource, error) {
	d, err := decodeRequest[datasetResource](c.body)
	if err != nil {
		return nil, err
	}
	return s.createDataset(c.project(), d)
}

func (s *store) createDataset(project string, d *datasetResource) (*datasetResource, error) {
	d.setOutputFields(datasetRef{project, d.Reference.Dataset}, version{})
	d.Location = normalizeLocation(cmp.Or(d.Location, "US"))
	if err := d.validate(); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.datasets[d.Reference] != nil {
		return nil, newDuplicateError("Dataset %s", d.Reference)
	}
	s.datasets[d.Reference] = &dataset{resource: d, tables: map[string]*table{}, routines: map[string]*routine{}}
	return d, nil
}

func (s *Server) getDataset(c *call) (*datasetResource, error) { return s.findDataset(c.datasetRef()) }

type datasetList struct {
	Kind      string         `json:"kind"`
	Datasets  []datasetEntry `json:"datasets,omitempty"`
	NextToken string         `json:"nextPageToken,omitzero"`
}

type datasetEntry struct {
	ID        string            `json:"id"`
	Reference datasetRef        `json:"datasetReference"`
	Location  string            `json:"location"`
	Labels    map[string]string `json:"labels,omitempty"`
}

func (s *Server) listDatasets(c *call) (*datasetList, error) {
	entries := map[string]datasetEntry{}
	s.mu.Lock()
	for ref, d := range s.datasets {
		if ref.Project == c.project() && (c.queryParameter("all") == "true" || ref.Dataset[0] != '_') {
			entries[ref.Dataset] = datasetEntry{d.resource.ID, ref, d.resource.Location, d.resource.Labels}
		}
	}
	s.mu.Unlock()
	page, token, err := listPage(c, entries)
	return &datasetList{"bigquery#datasetList", page, token}, err
}

func (s *Server) updateDataset(c *call) (next *datasetResource, err error) {
	if !s.countUpdate("dataset "+c.datasetRef().String(), 5, c.settings.UpdateWindow) {
		return nil, newAPIError(http.StatusForbidden, "rateLimitExceeded",
			"Exceeded rate limits: too many dataset metadata update operations for this dataset.")
	}
	err = s.withDataset(c.datasetRef(), func(d *dataset) error {
		if next, err = applyUpdateRequest(c, d.resource); err != nil {
			return err
		}
		if next.Location != "" && normalizeLocation(next.Location) != d.resource.Location {
			return newInvalidError("Cannot change the location of dataset %s", d.resource.Reference)
		}
		if next.CaseInsensitive != d.resource.CaseInsensitive && len(d.tables) > 0 {
			return newUnsupportedError("changing isCaseInsensitive of a dataset that has tables")
		}
		next.setOutputFields(d.resource.Reference, d.resource.version)
		next.Location = d.resource.Location
		if err := cmp.Or(c.checkETag(d.resource.ETag), next.validate()); err != nil {
			return err
		}
		d.resource = next
		return nil
	})
	return next, err
}

func (s *Server) deleteDataset(c *call) (*noContent, error) {
	return nil, s.withDataset(c.datasetRef(), func(d *dataset) error {
		if len(d.tables)+len(d.routines) > 0 && c.queryParameter("deleteContents") != "true" {
			return newAPIError(http.StatusBadRequest, "resourceInUse", "Dataset %s is still in use", c.datasetRef())
		}
		delete(s.datasets, c.datasetRef())
		return nil
	})
}
