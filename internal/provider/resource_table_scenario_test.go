package provider

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	bigquery "google.golang.org/api/bigquery/v2"
	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// sampleValues are what a generated column can contain. Each row is one group,
// and a column mostly stays within its own.
var sampleValues = [][]string{
	{"1", "-7", "null", "0.5", "9007199254740993", "99999999999999999999", "12345678901.123456789"},
	{`"text"`, "null", `"2024-01-31"`, "true"},
	{`"2024-01-31"`, "null", `"1999-12-31"`},
	{`["a"]`, "[]", "null"},
	{`{"x": 1}`, `{"X": 2, "y": "a"}`, `{"x": 0.5}`, `{"z": {"deep": [1]}}`, "null"},
	{`[{"q": 1}]`, `[{"r": "a"}, {"q": 2}]`, "[]", `[{"q": 0.5}]`},
}

// tableScenario is a random sequence of changes to one table. It reads
// the table from the sandbox's storage and not through the provider.
type tableScenario struct {
	*tableDriver
	random  *rand.Rand
	log     []string
	config  tableConfig
	samples string
	// valueGroups maps each column that samples may contain to its row of sampleValues.
	valueGroups map[string]int
	names       int
	// invariants are the columns, values, policy tags and labels that must not be lost.
	invariants map[tableInvariant]bool
}

// tableInvariant is a property of a top-level column, or of the table if that is empty.
type tableInvariant struct{ column, property string }

func TestTable_RandomScenariosPreserveData(t *testing.T) {
	t.Parallel()
	newSandbox(t) // skips on a real project
	const scenarioCount, minRoundCount, maxRoundCount = 200, 1, 12
	proptest.Check(t, scenarioCount, func(rt *rapid.T) {
		s := &tableScenario{tableDriver: newTableDriver(newSandbox(proptest.TB{TB: t, Case: rt})), valueGroups: map[string]int{}}
		defer func() { rt.Log("\n" + strings.Join(s.log, "\n")) }()
		// Each round has its own seed, so a failure shrinks to the rounds that cause it.
		s.random = rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "table seed"), 0))
		s.changeSamples()
		s.applyAndVerify(s.config)
		s.b.loadJSONLines("t", s.samples)
		for _, seed := range rapid.SliceOfN(rapid.Uint64(), minRoundCount, maxRoundCount).Draw(rt, "round seeds") {
			s.random = rand.New(rand.NewPCG(seed, s.random.Uint64()))
			s.runRound()
		}
	})
}

func (s *tableScenario) logStep(format string, args ...any) {
	s.log = append(s.log, fmt.Sprintf(format, args...))
}

func (s *tableScenario) isOneIn(interval int) bool { return s.random.IntN(interval) == 0 }

func pickRandom[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func (s *tableScenario) newName() string {
	s.names++
	return fmt.Sprintf("col %d", s.names)
}

func (s *tableScenario) runRound() {
	ctx := s.b.t.Context()
	last, lastValueGroups := s.config, maps.Clone(s.valueGroups)
	if s.isOneIn(2) {
		s.editExternally()
	}
	s.changeArguments()
	s.changeSamples()
	s.invariants = s.readInvariants()

	plan, err := s.plan(ctx, s.config)
	if err == nil {
		if plan.replaces {
			s.b.t.Fatal("the plan replaces the table")
		}
		err = s.applyWithFault(plan)
	}
	s.expectDataPreserved()
	if err != nil {
		s.logStep("rejected: %v", err)
		if !isExpectedRejection(err) {
			s.b.t.Fatalf("unexpected error: %v", err)
		}
		s.config, s.valueGroups = last, lastValueGroups
		return
	}
	s.expectEmptyPlan(s.config)
	s.b.loadJSONLines("t", s.samples)
}

func isExpectedRejection(err error) bool {
	return slices.ContainsFunc([]string{"A column cannot change in place", "FLOAT would change stored values",
		"The change could remove a policy"},
		func(summary string) bool { return strings.HasPrefix(err.Error(), summary) })
}

// applyWithFault applies under one random fault, and again if that stopped it.
func (s *tableScenario) applyWithFault(plan *tablePlan) error {
	ctx, server, request := s.b.t.Context(), s.b.server, s.random.IntN(4)
	defer server.ClearFaults()
	switch s.random.IntN(8) {
	case 0:
		name := pickRandom(s.random, slices.Sorted(maps.Keys(transientFaults)))
		s.logStep("%s at request %d", name, request)
		fault := transientFaults[name]
		fault.Skip = request
		server.Inject(fault)
		return s.apply(ctx, plan)
	case 1:
		server.Inject(sandbox.Fault{Method: "tables.patch", Before: func() {
			s.logStep("just before the patch:")
			descriptions := s.expectDataPreservedMidway()
			s.editExternally()
			s.invariants = s.readInvariants()
			maps.Copy(s.invariants, descriptions)
		}})
		return s.apply(ctx, plan)
	case 2:
		s.logStep("killed after request %d", request)
		s.applyUntilKilled(plan, request)
	case 3:
		s.logStep("denied at request %d", request)
		server.Inject(sandbox.Fault{Skip: request, Status: http.StatusForbidden, Reason: "accessDenied"})
		if s.apply(ctx, plan) == nil {
			return nil
		}
		server.ClearFaults()
	default:
		return s.apply(ctx, plan)
	}
	s.expectDataPreservedMidway()
	plan, err := s.plan(ctx, s.config)
	if err != nil {
		return err
	}
	return s.apply(ctx, plan)
}

func (s *tableScenario) changeArguments() {
	if s.isOneIn(4) {
		s.config.Description = pickRandom(s.random, []string{"", "one", "two"})
		s.config.Labels = pickRandom(s.random, []map[string]string{nil, {"ours": "1"}, {"ours": "2", "more": "1"}})
	}
	name := pickRandom(s.random, slices.Sorted(maps.Keys(s.valueGroups)))
	switch group, roll := s.valueGroups[name], s.random.IntN(8); {
	case len(s.valueGroups) < 3:
	case roll == 0:
		s.config.Drop = append(slices.Clone(s.config.Drop), name)
		delete(s.valueGroups, name)
	case roll == 1:
		renames := map[string]string{name: s.newName()}
		maps.Copy(renames, s.config.Rename)
		s.config.Rename, s.valueGroups[renames[name]] = renames, group
		delete(s.valueGroups, name)
	}
	s.logStep("drop %q, rename %q", s.config.Drop, s.config.Rename)
}

func (s *tableScenario) changeSamples() {
	for range 1 + s.random.IntN(2) {
		s.valueGroups[s.newName()] = s.random.IntN(len(sampleValues))
	}
	var members []string
	for _, name := range slices.Sorted(maps.Keys(s.valueGroups)) {
		values := sampleValues[s.valueGroups[name]]
		switch {
		case len(members) > 0 && s.isOneIn(3):
			continue
		case s.isOneIn(40):
			values = pickRandom(s.random, sampleValues)
		case s.isOneIn(2):
			values = values[:2]
		}
		if s.isOneIn(5) {
			name = strings.ToUpper(name)
		}
		members = append(members, fmt.Sprintf("%q: %s", name, pickRandom(s.random, values)))
	}
	s.random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	s.samples = "{" + strings.Join(members, ", ") + "}"
	s.config.Shape = s.inferShape(s.samples)
	s.logStep("samples %s", s.samples)
}

func (s *tableScenario) editExternally() {
	table := s.readTable()
	field := pickRandom(s.random, table.Schema.Fields)
	for len(field.Fields) > 0 {
		field = pickRandom(s.random, field.Fields)
	}
	switch s.random.IntN(5) {
	case 0:
		table.Schema.Fields = append(table.Schema.Fields, &bigquery.TableFieldSchema{Name: "their " + s.newName(), Type: "BYTES"})
	case 1:
		field.Description = "theirs"
	case 2:
		table.Labels, table.Description = map[string]string{"theirs": "1", "ours": "drifted"}, "drifted"
	default:
		field.PolicyTags = &bigquery.TableFieldSchemaPolicyTags{Names: []string{"projects/p/locations/us/taxonomies/1/policyTags/2"}}
	}
	body, err := json.Marshal(bigquery.Table{Schema: table.Schema, Labels: table.Labels, Description: table.Description})
	s.b.must(err)
	s.logStep("edited externally: %s", body)
	_, err = s.b.server.Do(http.MethodPatch, s.tablePath(), string(body))
	s.b.must(err)
}

func (s *tableScenario) tablePath() string {
	return s.b.expand("projects/$PROJECT/datasets/$DATASET/tables/t")
}

func (s *tableScenario) readTable() (table bigquery.Table) {
	body, err := s.b.server.Do(http.MethodGet, s.tablePath(), "")
	s.b.must(err)
	s.b.must(json.Unmarshal(body, &table))
	return table
}

func (s *tableScenario) readInvariants() map[tableInvariant]bool {
	table := s.readTable()
	_, rows, err := s.b.server.Rows(s.b.project, s.b.dataset, "t")
	s.b.must(err)
	invariants := map[tableInvariant]bool{{property: fmt.Sprint(len(rows), " rows")}: true}
	if table.Labels["theirs"] != "" {
		invariants[tableInvariant{property: "their label"}] = true
	}
	for i, field := range table.Schema.Fields {
		add := func(what string) { invariants[tableInvariant{strings.ToLower(field.Name), what}] = true }
		addFieldInvariants(add, "", field)
		for number, row := range rows {
			addValueInvariants(add, fmt.Sprint("row ", number), field, row.At(i))
		}
	}
	return invariants
}

func addFieldInvariants(add func(string), path string, field *bigquery.TableFieldSchema) {
	add(path + " exists")
	if field.Description != "" {
		add(path + " is described")
	}
	if field.PolicyTags != nil && len(field.PolicyTags.Names) > 0 {
		add(path + " is tagged")
	}
	for _, child := range field.Fields {
		addFieldInvariants(add, path+"."+child.Name, child)
	}
}

func addValueInvariants(add func(string), path string, field *bigquery.TableFieldSchema, value data.Value) {
	if number, ok := new(big.Rat).SetString(value.Text); ok && field.Type != "STRING" {
		add(path + " = " + number.RatString())
	} else if value.Text != "" {
		add(path + " = " + value.Text)
	}
	for i, item := range value.Items {
		if field.Mode == "REPEATED" {
			addValueInvariants(add, fmt.Sprint(path, "[", i, "]"), &bigquery.TableFieldSchema{Type: field.Type, Fields: field.Fields}, item)
		} else {
			addValueInvariants(add, path+"."+field.Fields[i].Name, field.Fields[i], item)
		}
	}
}

// expectDataPreservedMidway exempts the descriptions of nested fields, which are absent between a widening and its patch, and returns them.
func (s *tableScenario) expectDataPreservedMidway() map[tableInvariant]bool {
	descriptions := map[tableInvariant]bool{}
	for invariant := range s.invariants {
		if strings.HasPrefix(invariant.property, ".") && strings.HasSuffix(invariant.property, " is described") {
			descriptions[invariant] = true
			delete(s.invariants, invariant)
		}
	}
	s.expectDataPreserved()
	maps.Copy(s.invariants, descriptions)
	return descriptions
}

func (s *tableScenario) expectDataPreserved() {
	now := s.readInvariants()
	for invariant := range s.invariants {
		renamed := tableInvariant{s.config.Rename[invariant.column], invariant.property}
		if !now[invariant] && !now[renamed] && !slices.Contains(s.config.Drop, invariant.column) {
			s.b.t.Errorf("lost: %+v", invariant)
		}
	}
}
