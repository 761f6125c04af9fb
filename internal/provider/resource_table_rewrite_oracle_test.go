package provider

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	gocmp "github.com/google/go-cmp/cmp"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// tableLayout is a partitioning and clustering, as arguments of bqschema_table and as REST properties.
type tableLayout struct{ arguments, properties string }

var (
	noLayout        = tableLayout{}
	clusteredLayout = tableLayout{`"clustering":["id"]`, `"clustering":{"fields":["id"]}`}
	ingestionLayout = tableLayout{`"time_partitioning":{"type":"DAY"}`, `"timePartitioning":{"type":"DAY"}`}
	dailyLayout     = tableLayout{`"time_partitioning":{"type":"DAY","field":"day"}`, `"timePartitioning":{"type":"DAY","field":"day"}`}
	monthlyLayout   = tableLayout{
		`"time_partitioning":{"type":"MONTH","field":"day"},"clustering":["id"]`,
		`"timePartitioning":{"type":"MONTH","field":"day"},"clustering":{"fields":["id"]}`,
	}
	expiringLayout = tableLayout{
		`"time_partitioning":{"type":"DAY","field":"day","expiration_ms":4000000000000}`,
		`"timePartitioning":{"type":"DAY","field":"day","expirationMs":"4000000000000"}`,
	}
	rangeLayout = tableLayout{
		`"range_partitioning":{"field":"bucket","range":{"start":0,"end":4,"interval":2}}`,
		`"rangePartitioning":{"field":"bucket","range":{"start":"0","end":"4","interval":"2"}}`,
	}
)

// rewriteScenario is a table with rows, and a change to it. Each table also has the columns id, day and bucket.
type rewriteScenario struct {
	Columns                   []columnChange
	Rows                      []valueChange
	IsLossy                   bool
	LayoutBefore, LayoutAfter tableLayout
	// IDType is the new type of id, which is an INTEGER before.
	IDType string
	// Properties are REST properties of the table that are set outside Terraform.
	Properties []string
	// DatasetDefaults are REST properties of the dataset that are set after the table's creation.
	DatasetDefaults string
	HasDataPolicy   bool
	CopyMetadata    sandbox.CopyMetadata
}

// failer is the part of testing.T and rapid.T that the oracle uses.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// rewriteModel runs a scenario on table t. It writes the same rows directly to the reference tables "before" and
// "after" in another dataset, and t must always equal one of them.
type rewriteModel struct {
	rewriteScenario
	failer
	*tableDriver
	config   tableConfig
	rowCount int
	// concurrentIDs are the ids of the rows that were written during an apply.
	concurrentIDs []string
	// errorTexts has the error of each failed plan and apply.
	errorTexts []string
}

const (
	referenceDataset = "reference"
	modelIAMBindings = `"bindings":[{"role":"roles/bigquery.dataViewer","members":["group:finance@example.com"]}]`
)

func newRewriteModel(t *testing.T, f failer, scenario rewriteScenario) *rewriteModel {
	m := &rewriteModel{rewriteScenario: scenario, failer: f, tableDriver: newTableDriver(newSandbox(t))}
	m.b.server.Configure(func(s *sandbox.Settings) { s.CopyMetadata = scenario.CopyMetadata })
	m.b.must(m.b.server.CreateDataset(m.b.project, referenceDataset))
	before, after := listFields(scenario.Columns)
	before, after = append(m.listFixedFields("INTEGER"), before...), append(m.listFixedFields(scenario.IDType), after...)

	m.applyAndVerify(m.buildConfig(before, scenario.LayoutBefore))
	m.sendRequest(http.MethodPatch, m.b.dataset, "t", m.formatResource(before))
	m.sendRequest(http.MethodPost, m.b.dataset, "t:setIamPolicy", `{"policy":{`+modelIAMBindings+`}}`)
	m.createReference("before", before, scenario.LayoutBefore)
	m.createReference("after", after, scenario.LayoutAfter)
	for _, row := range scenario.Rows {
		m.writeRow(row)
	}
	m.sendRequest(http.MethodPatch, m.b.dataset, "", "{"+scenario.DatasetDefaults+"}")

	m.config = m.buildConfig(after, scenario.LayoutAfter)
	if scenario.DatasetDefaults == partitionExpirationDefault {
		m.config.SnapshotDataset = referenceDataset
	}
	collectEdits(&m.config, scenario.Columns, "")
	m.b.server.ClearRequests()
	return m
}

func (m *rewriteModel) listFixedFields(idType string) []data.Field {
	day := data.Field{Name: "day", Type: "DATE", Mode: data.Nullable, Default: "CURRENT_DATE()"}
	bucket := data.Field{Name: "bucket", Type: "INTEGER", Mode: data.Nullable}
	if m.HasDataPolicy {
		bucket.DataPolicies = []data.Policy{{Name: "projects/p/locations/us/dataPolicies/mask"}}
	}
	return []data.Field{{Name: "id", Type: idType, Mode: data.Required}, day, bucket}
}

func (m *rewriteModel) buildConfig(fields []data.Field, layout tableLayout) tableConfig {
	config := tableConfig{Schema: m.formatJSON(removeUnmanagedProperties(fields)), Rename: map[string]string{}}
	arguments := []string{`"allow_rewrite":true`, layout.arguments}
	if slices.Contains(m.Properties, encryptionProperty) {
		arguments = append(arguments, `"encryption_configuration":{"kms_key_name":"`+modelKeyName+`"}`)
	}
	m.b.must(json.Unmarshal([]byte(joinMembers(arguments...)), &config, json.RejectUnknownMembers(true)))
	return config
}

func (m *rewriteModel) formatJSON(fields []data.Field) string {
	text, err := json.Marshal(fields)
	m.b.must(err)
	return string(text)
}

func joinMembers(members ...string) string {
	return "{" + strings.Join(slices.DeleteFunc(members, func(member string) bool { return member == "" }), ",") + "}"
}

func (m *rewriteModel) formatResource(fields []data.Field, members ...string) string {
	return joinMembers(slices.Concat(members, m.Properties, []string{`"schema":{"fields":` + m.formatJSON(fields) + "}"})...)
}

func (m *rewriteModel) createReference(name string, fields []data.Field, layout tableLayout) {
	reference := fmt.Sprintf(`"tableReference":{"projectId":%q,"datasetId":%q,"tableId":%q}`, m.b.project, referenceDataset, name)
	m.sendRequest(http.MethodPost, referenceDataset+"/tables", "", m.formatResource(fields, reference, layout.properties))
	m.sendRequest(http.MethodPost, referenceDataset, name+":setIamPolicy", `{"policy":{`+modelIAMBindings+`}}`)
}

// trySend makes a request about a dataset, or about one of its tables, that bypasses faults.
func (m *rewriteModel) trySend(method, dataset, table, body string) ([]byte, error) {
	if table != "" {
		dataset += "/tables/" + table
	}
	return m.b.server.Do(method, "projects/"+m.b.project+"/datasets/"+dataset, body)
}

func (m *rewriteModel) sendRequest(method, dataset, table, body string) []byte {
	response, err := m.trySend(method, dataset, table, body)
	if err != nil || strings.Contains(string(response), "insertErrors") {
		m.Fatalf("%s: %v %s", body, err, response)
	}
	return response
}

// writeRow writes a row to t in the form that its columns have, and to both reference tables.
// It returns the row's id, or "" if t does not exist or has the columns of neither reference.
func (m *rewriteModel) writeRow(row valueChange) (id string) {
	id, day := fmt.Sprint(m.rowCount), fmt.Sprintf("2020-%02d-15", m.rowCount%3+1)
	fixed := fmt.Sprintf(`"id":%q,"day":%q,"bucket":%d`, id, day, m.rowCount)
	if m.rowCount == 1 {
		fixed = `"id":"1","day":null`
	}
	insert := func(dataset, table, record string, layout tableLayout) {
		if layout == ingestionLayout {
			table += "$" + strings.ReplaceAll(day, "-", "")
		}
		m.sendRequest(http.MethodPost, dataset, table+"/insertAll", `{"rows":[{"json":`+joinMembers(fixed, record[1:len(record)-1])+`}]}`)
	}
	switch m.describeStructure(m.b.dataset, "t") {
	case m.describeStructure(referenceDataset, "before"):
		insert(m.b.dataset, "t", row.before, m.LayoutBefore)
	case m.describeStructure(referenceDataset, "after"):
		insert(m.b.dataset, "t", row.after, m.LayoutAfter)
	default:
		return ""
	}
	insert(referenceDataset, "before", row.before, m.LayoutBefore)
	if !m.IsLossy {
		insert(referenceDataset, "after", row.after, m.LayoutAfter)
	}
	m.rowCount++
	return id
}

// tableState is everything about a table that a rewrite must preserve or convert.
type tableState struct {
	Type              string            `json:"type"`
	Description       string            `json:"description"`
	FriendlyName      string            `json:"friendlyName"`
	Labels            map[string]string `json:"labels"`
	ResourceTags      map[string]string `json:"resourceTags"`
	TimePartitioning  map[string]any    `json:"timePartitioning"`
	RangePartitioning jsontext.Value    `json:"rangePartitioning"`
	Clustering        jsontext.Value    `json:"clustering"`
	Constraints       jsontext.Value    `json:"tableConstraints"`
	Encryption        jsontext.Value    `json:"encryptionConfiguration"`
	Expiration        string            `json:"expirationTime"`
	Collation         string            `json:"defaultCollation"`
	RoundingMode      string            `json:"defaultRoundingMode"`
	Bindings          jsontext.Value    `json:"bindings"`
	Columns           []data.Field      `json:"-"`
	// Rows maps each id to its rows, of which there should be one.
	Rows map[string][]string `json:"-"`
}

// readState returns nil if the table does not exist.
func (m *rewriteModel) readState(dataset, table string) *tableState {
	resource, err := m.trySend(http.MethodGet, dataset, table, "")
	if err != nil {
		return nil
	}
	state := &tableState{Rows: map[string][]string{}}
	m.b.must(json.Unmarshal(resource, state))
	m.b.must(json.Unmarshal(m.sendRequest(http.MethodPost, dataset, table+":getIamPolicy", "{}"), state))
	for key := range state.Labels {
		if strings.HasPrefix(key, "bqschema_") {
			delete(state.Labels, key)
		}
	}
	if len(state.Labels) == 0 {
		state.Labels = nil
	}
	fields, rows, err := m.b.server.Rows(m.b.project, dataset, table)
	m.b.must(err)
	state.Columns = normalizeFields(fields)
	for _, row := range rows {
		id := row.At(data.IndexByName(fields)["id"]).Text
		state.Rows[id] = append(state.Rows[id], formatRecord(fields, row))
	}
	return state
}

func normalizeFields(fields []data.Field) []data.Field {
	fields = slices.SortedFunc(slices.Values(fields), func(a, b data.Field) int { return strings.Compare(a.Name, b.Name) })
	for i := range fields {
		fields[i].Mode, fields[i].Fields = cmp.Or(fields[i].Mode, data.Nullable), normalizeFields(fields[i].Fields)
		if fields[i].RoundingMode == "ROUND_HALF_AWAY_FROM_ZERO" {
			fields[i].RoundingMode = "" // the default
		}
	}
	return fields
}

// formatRecord distinguishes NULL, an empty string and an empty record, and does not depend on the order of fields.
func formatRecord(fields []data.Field, record data.Row) string {
	members := make([]string, len(fields))
	for i, f := range fields {
		values := []data.Value{record.At(i)}
		if f.Mode == data.Repeated {
			values = record.At(i).Items
		}
		var texts []string
		for _, value := range values {
			switch {
			case !value.Valid:
				texts = append(texts, nullJSON)
			case len(f.Fields) > 0:
				texts = append(texts, formatRecord(f.Fields, value.Items))
			default:
				texts = append(texts, fmt.Sprintf("%q", value.Text))
			}
		}
		members[i] = f.Name + ":" + joinValues(f.Mode, texts)
	}
	slices.Sort(members)
	return joinMembers(members...)
}

// describeStructure returns what a writer depends on: the names, types and modes of the columns, and the partitioning.
func (m *rewriteModel) describeStructure(dataset, table string) string {
	state := m.readState(dataset, table)
	if state == nil {
		return ""
	}
	columns := m.formatJSON(removeUnmanagedProperties(state.Columns))
	return fmt.Sprint(columns, state.TimePartitioning["type"], state.TimePartitioning["field"])
}

func (m *rewriteModel) listTables() (names []string) {
	var list struct {
		Tables []struct {
			ID string `json:"id"`
		} `json:"tables"`
	}
	m.b.must(json.Unmarshal(m.sendRequest(http.MethodGet, m.b.dataset+"/tables?maxResults=1000", "", ""), &list))
	for _, table := range list.Tables {
		names = append(names, table.ID[strings.LastIndex(table.ID, ".")+1:])
	}
	return names
}

// planAndApply records its error in errorTexts.
func (m *rewriteModel) planAndApply() error {
	plan, err := m.plan(m.b.t.Context(), m.config)
	if err == nil {
		if plan.replaces {
			m.Fatalf("the plan replaces the table")
		}
		err = m.apply(m.b.t.Context(), plan)
	}
	if err != nil {
		m.errorTexts = append(m.errorTexts, err.Error())
	}
	return err
}

// applyAndKill fails the request with the given index and all later ones, so that the provider cannot
// clean up. Like a killed process, the apply then saves no state and reports no error.
func (m *rewriteModel) applyAndKill(index int, afterEffect bool) {
	stored, errorTexts := m.stored, m.errorTexts
	m.b.server.Inject(sandbox.Fault{Skip: index, AfterEffect: afterEffect, Status: http.StatusBadRequest, Reason: "killed"})
	m.b.server.Inject(sandbox.Fault{Skip: index, Times: sandbox.Always, Status: http.StatusBadRequest, Reason: "killed"})
	if err := m.planAndApply(); err != nil {
		m.stored, m.errorTexts = stored, errorTexts
	}
}

// injectWrite writes a row just before the request that trigger selects.
func (m *rewriteModel) injectWrite(trigger sandbox.Fault, row valueChange, isStreamed bool) {
	trigger.Before = func() { m.writeConcurrentRow(row, isStreamed) }
	m.b.server.Inject(trigger)
}

func (m *rewriteModel) writeConcurrentRow(row valueChange, isStreamed bool) {
	m.b.server.Configure(func(s *sandbox.Settings) { s.StreamingBuffer = isStreamed })
	if id := m.writeRow(row); id != "" {
		m.concurrentIDs = append(m.concurrentIDs, id)
	}
}

// checkInterruptedState checks the invariants: no table of the dataset contains
// rows with less protection than t had, and t is never an incomplete table.
func (m *rewriteModel) checkInterruptedState() {
	m.Helper()
	before, after := m.readState(referenceDataset, "before"), m.readState(referenceDataset, "after")
	for _, name := range m.listTables() {
		state := m.readState(m.b.dataset, name)
		if len(state.Rows) > 0 && string(state.Encryption) != string(before.Encryption) && len(before.Encryption) > 0 {
			m.Fatalf("table %s contains rows without the customer-managed key", name)
		}
		if name != "t" {
			tagged := listTaggedPaths(state.Columns, "")
			if len(state.Rows) > 0 && tagged != listTaggedPaths(before.Columns, "") && tagged != listTaggedPaths(after.Columns, "") {
				m.Fatalf("table %s contains rows, and has policy tags only on %s", name, tagged)
			}
			continue
		}
		for id := range before.Rows {
			if len(state.Rows[id]) != 1 && !slices.Contains(m.concurrentIDs, id) {
				m.Fatalf("t has %d rows with id %s; errors: %q", len(state.Rows[id]), id, m.errorTexts)
			}
		}
	}
}

func listTaggedPaths(fields []data.Field, prefix string) string {
	var paths strings.Builder
	for _, f := range fields {
		if f.PolicyTags != nil {
			paths.WriteString(prefix + f.Name + " ")
		}
		paths.WriteString(listTaggedPaths(f.Fields, prefix+f.Name+"."))
	}
	return paths.String()
}

// checkFinalState checks that t equals the named reference table. A concurrent write may
// instead be in another table, which an error or a warning has named. Only snapshots and that table remain.
func (m *rewriteModel) checkFinalState(reference string) {
	m.Helper()
	actual, expected := m.readState(m.b.dataset, "t"), m.readState(referenceDataset, reference)
	if actual == nil {
		m.Fatalf("t does not exist; errors: %q", m.errorTexts)
	}
	reports := strings.Join(slices.Concat(m.errorTexts, m.refreshWarnings), "\n")
	for _, name := range m.listTables() {
		state, isReported := m.readState(m.b.dataset, name), strings.Contains(reports, name)
		preservesWrite := false
		for _, id := range m.concurrentIDs {
			if actual.Rows[id] == nil && state.Rows[id] != nil && isReported {
				delete(expected.Rows, id)
				preservesWrite = true
			}
		}
		if name != "t" && state.Type != "SNAPSHOT" && !preservesWrite {
			m.Fatalf("table %s remains; errors: %q", name, m.errorTexts)
		}
	}
	if diff := gocmp.Diff(expected, actual); diff != "" {
		m.Fatalf("t differs from the reference table %q (-expected +actual):\n%s\nerrors: %q", reference, diff, m.errorTexts)
	}
	if m.LayoutBefore == ingestionLayout && m.LayoutAfter == ingestionLayout {
		m.checkIngestionTimes(actual)
	}
}

func (m *rewriteModel) checkIngestionTimes(state *tableState) {
	m.Helper()
	const sql = "SELECT id FROM %s.t WHERE _PARTITIONDATE > '2020-01-01' AND _PARTITIONDATE = DATE(2020, MOD(CAST(id AS INT64), 3) + 1, 15)"
	result, err := m.b.server.Query(m.b.t.Context(), m.b.project, fmt.Sprintf(sql, m.b.dataset))
	m.b.must(err)
	if len(result.Rows) != len(state.Rows) {
		m.Fatalf("%d of %d rows kept their ingestion time", len(result.Rows), len(state.Rows))
	}
}

// applyUntilConverged applies without faults, and checks the final state. One apply may fail by reporting a concurrent write.
func (m *rewriteModel) applyUntilConverged() {
	m.Helper()
	m.b.server.ClearFaults()
	for _, name := range m.listTables() {
		if strings.Contains(string(m.sendRequest(http.MethodGet, m.b.dataset, name, "")), "streamingBuffer") {
			m.b.must(m.b.server.FlushStreamingBuffer(m.b.project, m.b.dataset, name))
		}
	}
	err := m.planAndApply()
	if err != nil && len(m.concurrentIDs) > 0 {
		err = m.planAndApply()
	}
	if m.IsLossy {
		if err == nil || !strings.Contains(err.Error(), "stored value") {
			m.Fatalf("a lossy change gave the error %v", err)
		}
		m.checkFinalState("before")
		return
	}
	if err != nil {
		m.Fatalf("the apply without faults failed; errors: %q", m.errorTexts)
	}
	if plan, err := m.plan(m.b.t.Context(), m.config); err != nil || !plan.empty {
		m.Fatalf("the next plan is not empty: %v", err)
	}
	m.checkFinalState("after")
	m.checkSnapshot()
}

// checkSnapshot checks that a rewritten table's snapshot_id names a snapshot with the original columns and rows.
func (m *rewriteModel) checkSnapshot() {
	m.Helper()
	var id string
	m.b.must(m.decodeAttributes(m.stored.value)["snapshot_id"].As(&id))
	if id == "" {
		if strings.Contains(string(m.sendRequest(http.MethodGet, m.b.dataset, "t", "")), `"bqschema_rewrite"`) {
			m.Fatalf("the table was rewritten, and snapshot_id is empty; errors: %q", m.errorTexts)
		}
		return
	}
	names := strings.Split(id, ".")
	snapshot, before := m.readState(names[1], names[2]), m.readState(referenceDataset, "before")
	if snapshot == nil {
		m.Fatalf("snapshot %s does not exist", id)
	}
	for _, id := range m.concurrentIDs {
		delete(snapshot.Rows, id)
		delete(before.Rows, id)
	}
	if diff := gocmp.Diff(before.Columns, snapshot.Columns) + gocmp.Diff(before.Rows, snapshot.Rows); diff != "" {
		m.Fatalf("snapshot %s differs from the original table (-expected +actual):\n%s", id, diff)
	}
}
