package sandbox

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

type datasetRef struct {
	Project string `json:"projectId"`
	Dataset string `json:"datasetId"`
}

func (r datasetRef) String() string { return r.Project + ":" + r.Dataset }

type tableRef struct {
	Project string `json:"projectId"`
	Dataset string `json:"datasetId"`
	Table   string `json:"tableId"`
}

func (r tableRef) String() string { return r.Project + ":" + r.Dataset + "." + r.Table }

func (r tableRef) dataset() datasetRef { return datasetRef{r.Project, r.Dataset} }

// splitDecorator splits off a partition decorator, as in events$20240131.
func (r tableRef) splitDecorator() (_ tableRef, partition string) {
	r.Table, partition, _ = strings.Cut(r.Table, "$")
	return r, partition
}

// store contains the state. Resources are immutable and are replaced on write, so
// mu is held for a map access and never for the work on a resource.
type store struct {
	mu            sync.Mutex
	datasets      map[datasetRef]*dataset
	jobs          map[string]*job
	uploads       map[string]*upload
	updates       map[string][]time.Time // by name, so that recreating resets nothing
	writeLocks    map[string]*sync.Mutex
	deletedTables map[tableRef][]deletedTable
}

type dataset struct {
	resource *datasetResource
	tables   map[string]*table
	routines map[string]*routine
}

func (s *store) init() {
	s.datasets = map[datasetRef]*dataset{}
	s.deletedTables = map[tableRef][]deletedTable{}
	s.jobs = map[string]*job{}
	s.uploads = map[string]*upload{}
	s.updates = map[string][]time.Time{}
	s.writeLocks = map[string]*sync.Mutex{}
}

// version identifies one state of a resource.
type version struct {
	ETag     string   `json:"etag"`
	Created  data.Int `json:"creationTime"`
	Modified data.Int `json:"lastModifiedTime"`
}

func newETag() string { return base64.StdEncoding.EncodeToString([]byte(rand.Text()[:16])) }

// next returns the version after v, or a first one if v is zero.
func (v version) next() version {
	v.ETag = newETag()
	v.Modified = max(data.Int(time.Now().UnixMilli()), v.Modified+1)
	if v.Created == 0 {
		v.Created = v.Modified
	}
	return v
}

// lockResource serializes the writers of the named resources.
func (s *store) lockResource(names ...string) (unlock func()) {
	for i, name := range names {
		names[i] = strings.ToLower(name)
	}
	slices.Sort(names) // a fixed order prevents deadlock
	var locks []*sync.Mutex
	for _, name := range slices.Compact(names) {
		s.mu.Lock()
		lock := cmp.Or(s.writeLocks[name], new(sync.Mutex))
		s.writeLocks[name] = lock
		s.mu.Unlock()
		lock.Lock()
		locks = append(locks, lock)
	}
	return func() {
		for _, lock := range locks {
			lock.Unlock()
		}
	}
}

// withDataset runs access while it holds mu.
func (s *store) withDataset(ref datasetRef, access func(*dataset) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.datasets[ref]
	if d == nil {
		return newNotFoundError("Dataset %s", ref)
	}
	return access(d)
}

func (s *store) findDataset(ref datasetRef) (resource *datasetResource, err error) {
	err = s.withDataset(ref, func(d *dataset) error {
		resource = d.resource
		return nil
	})
	return resource, err
}

func (d *dataset) tableKey(table string) string {
	if d.resource.CaseInsensitive {
		return strings.ToLower(table)
	}
	return table
}

func (s *store) findTable(ref tableRef) (t *table, err error) {
	err = s.withDataset(ref.dataset(), func(d *dataset) error {
		t = d.tables[d.tableKey(ref.Table)]
		if t == nil || t.isExpired() {
			return newNotFoundError("Table %s", ref)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

// putTable stores t as a new version. Its writer holds the table's lock.
func (s *store) putTable(t *table) error {
	t.expirePartitions()
	waitForNextMillisecond()
	return s.withDataset(t.Reference.dataset(), func(d *dataset) error {
		d.storeTable(t)
		return nil
	})
}

// waitForNextMillisecond makes a write later than every time that a client has seen, at the API's resolution.
func waitForNextMillisecond() {
	time.Sleep(time.Until(time.Now().Truncate(time.Millisecond).Add(time.Millisecond)))
}

func (d *dataset) storeTable(t *table) {
	t.writeTime = time.Now().Truncate(time.Millisecond)
	if !t.keepsVersion {
		t.version = t.next()
	}
	d.tables[d.tableKey(t.Reference.Table)] = t
}

func (s *store) listDatasetTables(ref datasetRef) (tables []*table, err error) {
	err = s.withDataset(ref, func(d *dataset) error {
		for _, name := range slices.Sorted(maps.Keys(d.tables)) {
			if t := d.tables[name]; !t.isExpired() {
				tables = append(tables, t)
			}
		}
		return nil
	})
	return tables, err
}

// changeTable applies change to a copy of a table, and stores the copy unless change fails.
func (s *store) changeTable(ref tableRef, change func(*table) error) (*table, error) {
	defer s.lockResource(ref.String())()
	current, err := s.findTable(ref)
	if err != nil {
		return nil, err
	}
	next := current.newVersion()
	if err := change(next); err != nil {
		return nil, err
	}
	return next, s.putTable(next)
}

// countUpdate reports whether one more update of a resource is within the limit.
func (s *store) countUpdate(name string, limit int, window time.Duration) bool {
	if window == 0 {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	recent := s.updates[name]
	for len(recent) > 0 && time.Since(recent[0]) >= window {
		recent = recent[1:]
	}
	if len(recent) >= limit {
		return false
	}
	s.updates[name] = append(recent, time.Now())
	return true
}

func (s *store) countTableUpdate(t *table, settings Settings) error {
	limit, kind := 5, "table"
	if t.isPartitioned() {
		limit, kind = 50, "partitioned table"
	}
	if !s.countUpdate("table "+t.Reference.String(), limit, settings.UpdateWindow) {
		return newAPIError(http.StatusForbidden, "rateLimitExceeded", "%s", formatRateLimitMessage(kind))
	}
	const dailyLimit = 1500
	if settings.UpdateWindow > 0 && !t.isPartitioned() && !s.countUpdate("day of "+t.Reference.String(), dailyLimit, 24*time.Hour) {
		return newAPIError(http.StatusForbidden, "quotaExceeded",
			"Quota exceeded: Your table exceeded quota for imports or query appends per table.")
	}
	return nil
}
