package routine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
)

// memoryService is a dataset that checks what BigQuery checks, and fails on demand.
type memoryService struct {
	mu            sync.Mutex
	routines      map[string]bq.Routine
	jobs          map[string]bool
	modifiedNames []string // the routines written or dropped
	requestCount  int
	lastETag      int

	latency      time.Duration
	shouldFail   func() bool
	unlistedName string // is missing from listings
}

func newMemoryService() *memoryService {
	return &memoryService{routines: map[string]bq.Routine{}, jobs: map[string]bool{}, shouldFail: func() bool { return false }}
}

var errInjected = errors.New("injected fault")

func (m *memoryService) handleRequest(handle func() error) error {
	time.Sleep(m.latency)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requestCount++
	if m.shouldFail() {
		return errInjected
	}
	return handle()
}

func newDefinition(kind Kind, ddl string) bq.RoutineDefinition {
	routineType := map[Kind]string{TableFunction: "TABLE_VALUED_FUNCTION", AggregateFunction: "AGGREGATE_FUNCTION"}[kind]
	_, body, _ := strings.Cut(ddl, " AS (")
	return bq.RoutineDefinition{Type: routineType, Body: strings.TrimSuffix(body, ")")}
}

func (m *memoryService) put(name string, kind Kind, ddl string) {
	m.lastETag++
	m.routines[name] = bq.Routine{RoutineDefinition: newDefinition(kind, ddl), ETag: strconv.Itoa(m.lastETag)}
}

func (m *memoryService) ListRoutines(context.Context, string, string) (listed map[string]bq.Routine, err error) {
	err = m.handleRequest(func() error {
		listed = maps.Clone(m.routines)
		delete(listed, m.unlistedName)
		return nil
	})
	return listed, err
}

func (m *memoryService) GetRoutine(_ context.Context, _, _, name string) (found *bq.Routine, err error) {
	err = m.handleRequest(func() error {
		if live, exists := m.routines[name]; exists {
			found = &live
		}
		return nil
	})
	return found, err
}

var qualifiedName = regexp.MustCompile("`p\\.d\\.(\\w+)`")

func (m *memoryService) RunScript(_ context.Context, _, _, ddl string) error {
	return m.handleRequest(func() error {
		plain := strings.Replace(ddl, "OR REPLACE ", "", 1)
		kind, _, _ := strings.Cut(strings.TrimPrefix(plain, "CREATE "), " `")
		names := qualifiedName.FindAllStringSubmatch(ddl, -1)
		name, err := names[0][1], error(nil)
		if live, exists := m.routines[name]; exists && plain == ddl {
			err = bq.ErrConflict
		} else if exists && parseRoutineType(live.Type) != Kind(kind) {
			err = errors.New("cannot replace a routine with one of another kind")
		}
		for _, callee := range names[1:] {
			if _, exists := m.routines[callee[1]]; !exists {
				err = fmt.Errorf("function not found: %s", callee[0])
			}
		}
		if before, _, found := strings.Cut(ddl, "invalid"); found {
			err = fmt.Errorf("unrecognized name: invalid at [%d:1]", 1+strings.Count(before, "\n"))
		}
		if err == nil {
			m.put(name, Kind(kind), plain)
			m.modifiedNames = append(m.modifiedNames, name)
		}
		if m.shouldFail() {
			job := strconv.Itoa(m.requestCount)
			m.jobs[job] = err == nil
			return &bq.JobStatusUnknownError{Job: job, Err: errInjected}
		}
		return err
	})
}

func (m *memoryService) WaitForScript(_ context.Context, _, job string) (succeeded bool, err error) {
	err = m.handleRequest(func() error {
		succeeded = m.jobs[job]
		return nil
	})
	return succeeded, err
}

func (m *memoryService) DeleteRoutine(_ context.Context, _, _, name string) error {
	return m.handleRequest(func() error {
		delete(m.routines, name)
		m.modifiedNames = append(m.modifiedNames, name)
		if m.shouldFail() {
			return errInjected
		}
		return nil
	})
}

func (m *memoryService) newDeployer() Deployer {
	return Deployer{Service: m, Ownership: &OwnershipRegistry{}}
}

func (m *memoryService) listNames() []string { return slices.Sorted(maps.Keys(m.routines)) }

func TestDeploy_FailureBlocksOnlyCallers(t *testing.T) {
	service := newMemoryService()
	prior, _ := service.newDeployer().Deploy(t.Context(), State{}, mustCompile(t, "CREATE FUNCTION old() AS (1)"))
	state, err := service.newDeployer().Deploy(t.Context(), prior, mustCompile(t,
		"CREATE FUNCTION fine() AS (1)",
		"-- Licence\n\nCREATE\nOR REPLACE FUNCTION bad() AS (\n  invalid\n)",
		"CREATE FUNCTION caller() AS (bad())"))
	if expected := "b.sql, line 5: deploying bad failed: unrecognized name: invalid"; err == nil || err.Error() != expected {
		t.Errorf("error %v, expected %s", err, expected)
	}
	// Both routines have the label a.sql, and the state must contain both.
	entries := state.decode().entries
	if expected := []string{"fine", "old"}; !slices.Equal(listNames(entries), expected) || !slices.Equal(service.listNames(), expected) {
		t.Errorf("the state contains %v and the dataset %v; expected %v", listNames(entries), service.listNames(), expected)
	}
	if actual := entries[ID{target, "old"}].definition; actual != "CREATE FUNCTION old() AS (1)" {
		t.Errorf("the definition of old became %q", actual)
	}
}

func TestDeploy_InterruptedWritesAreNotRepeated(t *testing.T) {
	service, desired := newMemoryService(), mustCompile(t, "CREATE FUNCTION f() AS (1)", "CREATE FUNCTION g() AS (f())")
	for _, successfulRequestCount := range []int{1, 2} { // the listing, then the write
		service.routines, service.modifiedNames = map[string]bq.Routine{}, nil
		ctx, interrupt := context.WithCancel(t.Context())
		service.requestCount, service.shouldFail = 0, func() bool {
			if service.modifiedNames == nil || service.requestCount <= successfulRequestCount {
				return false
			}
			interrupt()
			return true
		}
		state, err := service.newDeployer().Deploy(ctx, State{}, desired)
		if err == nil || !strings.HasPrefix(err.Error(), "stopped before all routines were deployed") {
			t.Errorf("the interrupt gives the error %v", err)
		}
		service.shouldFail = func() bool { return false }
		state, _ = service.newDeployer().Refresh(t.Context(), state)
		_, err = service.newDeployer().Deploy(t.Context(), state, desired)
		if err != nil || !slices.Equal(service.modifiedNames, []string{"f", "g"}) {
			t.Errorf("wrote %v, error %v; expected each routine once", service.modifiedNames, err)
		}
	}
}

func TestDeploy_FormerOwnerDoesNotDropAdoptedRoutine(t *testing.T) {
	service, desired := newMemoryService(), mustCompile(t, "CREATE FUNCTION f() AS (1)")
	former := service.newDeployer()
	prior, _ := former.Deploy(t.Context(), State{}, desired)
	newOwner := former
	newOwner.Adopt = true
	_, adoptErr := newOwner.Deploy(t.Context(), State{}, desired)
	_, destroyErr := former.Deploy(t.Context(), prior, Set{})
	if err := errors.Join(adoptErr, destroyErr); err != nil || !slices.Equal(service.modifiedNames, []string{"f"}) {
		t.Errorf("modified %v, error %v; expected only the first write", service.modifiedNames, err)
	}
}

func newIndependentSources(count int) map[string]string {
	sources := map[string]string{}
	for i := range count {
		sources[fmt.Sprintf("f%d.sql", i)] = fmt.Sprintf("CREATE FUNCTION f%d(x INT64) AS (GREATEST(x, %[1]d))", i)
	}
	return sources
}

func TestDeploy_IndependentRoutinesAreConcurrent(t *testing.T) {
	// The clock in the bubble is simulated, so it counts round trips exactly.
	synctest.Test(t, func(t *testing.T) {
		service := newMemoryService()
		service.latency = time.Second
		desired, _ := Compile(newIndependentSources(100), targetOptions)
		start := time.Now()
		state, err := service.newDeployer().Deploy(t.Context(), State{}, desired)
		if elapsed := time.Since(start); err != nil || service.requestCount != 201 || elapsed != 15*time.Second {
			t.Errorf("%d requests took %s, error %v; expected 201 in 15 round trips", service.requestCount, elapsed, err)
		}
		service.requestCount = 0
		state, _ = service.newDeployer().Refresh(t.Context(), state)
		if _, err := service.newDeployer().Deploy(t.Context(), state, desired); err != nil || service.requestCount != 1 {
			t.Errorf("an unchanged refresh and apply took %d requests, error %v", service.requestCount, err)
		}
	})
}

// TestDeploy_RandomHistories mixes edits to the files, external edits, stale listings and lost responses.
func TestDeploy_RandomHistories(t *testing.T) {
	proptest.Check(t, 300, func(t *rapid.T) {
		drawInt := func(limit int, label string) int { return rapid.IntRange(0, limit-1).Draw(t, label) }
		// Requests are concurrent, so faults cannot be drawn from t.
		faults := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "fault seed"), 0))
		service := newMemoryService()
		service.put("foreign", Function, "CREATE FUNCTION foreign() AS (0)")
		var state State
		apply := func(sources map[string]string, refresh bool) (Set, error) {
			desired, err := Compile(sources, targetOptions)
			if err != nil {
				t.Fatal(err)
			}
			if refresh {
				if state, err = service.newDeployer().Refresh(t.Context(), state); err != nil {
					return desired, err
				}
			}
			state, err = service.newDeployer().Deploy(t.Context(), state, desired)
			return desired, err
		}
		for range 5 {
			service.unlistedName = []string{"", "foreign", "r1"}[drawInt(3, "unlisted name")]
			service.shouldFail = func() bool { return faults.IntN(6) == 0 }
			for range drawInt(3, "faulty applies") {
				sources := drawSources(t)
				if drawInt(3, "conflict") == 2 {
					sources["foreign.sql"] = "CREATE OR REPLACE FUNCTION foreign() AS (1)"
				}
				_, _ = apply(sources, drawInt(4, "refresh") < 3)
			}
			name := fmt.Sprint("r", drawInt(6, "edited routine"))
			if isOwned := state.decode().entries[ID{target, name}].isOwned(); isOwned && drawInt(2, "delete") == 0 {
				delete(service.routines, name)
			} else if isOwned {
				service.put(name, TableFunction, "CREATE TABLE FUNCTION f() AS (SELECT 1)")
			}

			service.unlistedName, service.shouldFail = "", func() bool { return false }
			sources := drawSources(t)
			desired, err := apply(sources, true)
			if expected := append([]string{"foreign"}, listNames(desired.routines)...); err != nil || !slices.Equal(service.listNames(), expected) {
				t.Fatalf("the dataset contains %v, error %v; expected %v", service.listNames(), err, expected)
			}
			for id, r := range desired.routines {
				if live := formatLiveDDL(service.routines[id.Name].RoutineDefinition, id.Name); !r.isEquivalent(live) {
					t.Fatalf("%s is %q, expected %q", id, live, r.formatDDL(false))
				}
			}
			if slices.Contains(service.modifiedNames, "foreign") || !maps.Equal(state.Sources, sources) {
				t.Fatalf("modified %v; the state has the sources %q", service.modifiedNames, state.Sources)
			}
			service.modifiedNames = nil
			if _, err := apply(sources, true); err != nil || service.modifiedNames != nil {
				t.Fatalf("a second apply modified %v, error %v", service.modifiedNames, err)
			}
		}
	})
}

// drawSources defines a subset of r0 to r5 in up to four files. Each may call an earlier one.
func drawSources(t *rapid.T) map[string]string {
	sources := map[string]string{}
	bodies := []string{"0", "1"}
	for i := range 6 {
		if file := rapid.IntRange(0, 4).Draw(t, "file"); file > 0 {
			kind := rapid.SampledFrom([]Kind{Function, Function, AggregateFunction}).Draw(t, "kind")
			sources[fmt.Sprint(file, ".sql")] += fmt.Sprintf("CREATE %s r%d() AS (%s);\n", kind, i, rapid.SampledFrom(bodies).Draw(t, "body"))
			bodies = append(bodies, fmt.Sprintf("r%d()", i))
		}
	}
	return sources
}

func BenchmarkCompile(b *testing.B) {
	for _, count := range []int{100, 10_000} {
		b.Run(fmt.Sprint(count, " routines"), func(b *testing.B) {
			sources := newIndependentSources(count)
			for b.Loop() {
				if _, err := Compile(sources, targetOptions); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
