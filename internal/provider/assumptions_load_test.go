package provider

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	bigquery "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/googleapi"
)

const (
	jsonFormat    = `"sourceFormat": "NEWLINE_DELIMITED_JSON"`
	idField       = `{"name": "id", "type": "INTEGER"}`
	noteField     = `{"name": "note", "type": "STRING"}`
	idAndNote     = idField + "," + noteField
	matchesByName = `"skipLeadingRows": 1, "sourceColumnMatch": "NAME"`
)

// loadProbe sends load jobs to the table t without the provider.
type loadProbe struct{ *backend }

func newLoadProbe(t *testing.T, fields string) loadProbe {
	t.Parallel()
	b := newBackend(t)
	b.createTable("t", "{"+formatSchemaOption(fields)+"}")
	return loadProbe{b}
}

func formatSchemaOption(fields string) string { return `"schema": {"fields": [` + fields + `]}` }

// buildJob accepts members of a JobConfigurationLoad as JSON.
func (p loadProbe) buildJob(options ...string) *bigquery.Job {
	load := &bigquery.JobConfigurationLoad{
		DestinationTable: &bigquery.TableReference{ProjectId: p.project, DatasetId: p.dataset, TableId: "t"}, CreateDisposition: "CREATE_NEVER",
	}
	p.must(json.Unmarshal([]byte("{"+strings.Join(options, ",")+"}"), load))
	return &bigquery.Job{
		JobReference:  &bigquery.JobReference{ProjectId: p.project, Location: "US", JobId: "bqschema_test_" + rand.Text()},
		Configuration: &bigquery.JobConfiguration{Load: load},
	}
}

func (p loadProbe) getJob(job *bigquery.Job) (*bigquery.Job, error) {
	return p.api.Jobs.Get(p.project, job.JobReference.JobId).Location(job.JobReference.Location).Do()
}

// runJob returns the finished job, which may have failed.
func (p loadProbe) runJob(job *bigquery.Job, content string) *bigquery.Job {
	p.t.Helper()
	call := p.api.Jobs.Insert(p.project, job)
	if job.Configuration.Load != nil {
		call.Media(strings.NewReader(content))
	}
	job, err := call.Do()
	for delay := time.Duration(0); err == nil && job.Status.State != "DONE"; delay = min(2*delay+time.Millisecond, time.Second) {
		time.Sleep(delay)
		job, err = p.getJob(job)
	}
	p.must(err)
	return job
}

func (p loadProbe) loadFile(content string, options ...string) {
	p.t.Helper()
	if status := p.runJob(p.buildJob(options...), content).Status; status.ErrorResult != nil {
		p.t.Fatal(status.ErrorResult.Message)
	}
}

func (p loadProbe) expectRows(columns string, expected ...string) {
	p.t.Helper()
	expectEqual(p.t, expected, p.runQuery("SELECT "+columns+" FROM `$PROJECT`.$DATASET.t ORDER BY 1"))
}

func hasHTTPStatus(err error, statuses ...int) bool {
	apiErr, ok := errors.AsType[*googleapi.Error](err)
	return ok && slices.Contains(statuses, apiErr.Code)
}

func TestAssumption_JSONKeysMatchInAnyCase(t *testing.T) {
	p := newLoadProbe(t, idField+`, {"name": "item", "type": "RECORD", "fields": [{"name": "pack-size", "type": "INTEGER"}]}`)
	p.loadFile(`{"ID": 1, "Item": {"Pack-Size": 6}}`, jsonFormat)
	p.expectRows("id, item.`pack-size`", "1,6")
}

func TestAssumption_AmbiguousLocalTimeUsesEarlierOffset(t *testing.T) {
	p := newLoadProbe(t, `{"name": "created", "type": "TIMESTAMP"}`)
	p.loadFile(`{"created": "2024-03-31 02:30:00"}`+"\n"+`{"created": "2024-10-27 02:30:00"}`, jsonFormat, `"timeZone": "Europe/Paris"`)
	p.expectRows("FORMAT_TIMESTAMP('%F %R', created, 'UTC')", "2024-03-31 01:30", "2024-10-27 00:30")
}

func TestAssumption_CSVEmptyLines(t *testing.T) {
	p := newLoadProbe(t, idAndNote)
	p.loadFile("Title\n\nid,note\n1,a\n\n2,b\n\n", `"skipLeadingRows": 3, "sourceColumnMatch": "NAME"`)
	p.expectRows("id, note", "1,a", "2,b")
}

func TestAssumption_CSVColumnsMatchByName(t *testing.T) {
	p := newLoadProbe(t, idAndNote+`, {"name": "absent", "type": "STRING"}`)
	p.loadFile("NOTE,unknown,Id,\na,x,1,\n", matchesByName, `"ignoreUnknownValues": true`)
	p.expectRows("id, note, absent", "1,a,<nil>")
}

func TestAssumption_CSVFormatsReadOneDigit(t *testing.T) {
	p := newLoadProbe(t, `{"name": "created", "type": "DATETIME"}, {"name": "opens", "type": "TIME"}`)
	p.loadFile("5/9/2006 0:07:00,1:05 PM\n", `"datetimeFormat": "MM/DD/YYYY HH24:MI:SS", "timeFormat": "HH12:MI AM"`)
	p.expectRows("created, opens", "2006-05-09T00:07:00,13:05:00")
}

func TestAssumption_CSVQuoting(t *testing.T) {
	p := newLoadProbe(t, idAndNote+`, {"name": "amount", "type": "INTEGER"}`)
	p.loadFile(`1,"",""` + "\n" + `2,5" pipe,7` + "\n")
	p.loadFile(`3,"NA","NA"`+"\n"+`4,"",""`+"\n", `"nullMarkers": ["", "NA"]`)
	p.expectRows("id, note, amount", "1,,<nil>", `2,5" pipe,7`, "3,<nil>,<nil>", "4,,<nil>")
}

func TestAssumption_CSVKeepsSpacesAndTabs(t *testing.T) {
	p := newLoadProbe(t, idAndNote)
	p.loadFile("1,  a\tb \n")
	p.expectRows("id, note", "1,  a\tb ")
}

func TestAssumption_RequiredFileColumnsLoadIntoWiderTable(t *testing.T) {
	p := newLoadProbe(t, idAndNote)
	p.loadFile(encodeParquet(p.backend, idRow{1}), `"sourceFormat": "PARQUET"`, formatSchemaOption(idField))
	p.loadFile(encodeAvro(p.backend, idRow{2}), `"sourceFormat": "AVRO"`, formatSchemaOption(idField))
	p.expectRows("id, note", "1,<nil>", "2,<nil>")
}

func TestAssumption_NullableElementsLoadIntoRepeated(t *testing.T) {
	const fields = `{"name": "ids", "type": "INTEGER", "mode": "REPEATED"}`
	type row struct {
		IDs []*int64 `parquet:"ids,list" avro:"ids"`
	}
	p := newLoadProbe(t, fields)
	p.loadFile(encodeParquet(p.backend, row{[]*int64{new(int64(1))}}),
		`"sourceFormat": "PARQUET", "parquetOptions": {"enableListInference": true}`, formatSchemaOption(fields))

	var avroFile bytes.Buffer
	writer, err := ocf.NewWriter(&avroFile,
		avro.MustParse(`{"type": "record", "name": "r", "fields": [{"name": "ids", "type": {"type": "array", "items": ["null", "long"]}}]}`))
	p.must(err)
	p.must(writer.Encode(row{[]*int64{new(int64(2))}}))
	p.must(writer.Close())
	p.loadFile(avroFile.String(), `"sourceFormat": "AVRO"`, formatSchemaOption(fields))
	p.expectRows("ids[OFFSET(0)]", "1", "2")
}

func TestAssumption_JobSchemaMayOmitColumns(t *testing.T) {
	p := newLoadProbe(t, `{"name": "tags", "type": "STRING", "mode": "REPEATED"}, `+idField+
		`, {"name": "note", "type": "STRING", "mode": "REQUIRED", "defaultValueExpression": "'default'"}`)
	p.loadFile("id\n1\n", matchesByName, formatSchemaOption(idField))
	p.loadFile(`{"id": 2}`, jsonFormat, formatSchemaOption(idField))
	p.expectRows("id, note", "1,default", "2,default")
}

func TestAssumption_TruncationKeepsWhatTheJobSchemaOmits(t *testing.T) {
	p := newLoadProbe(t, `{"name": "id", "type": "INTEGER", "description": "Key"},
		{"name": "note", "type": "STRING", "defaultValueExpression": "'default'"}`)
	before := p.getTable("t").Schema
	p.loadFile(`{"id": 1}`, jsonFormat)
	p.loadFile(`{"id": 2}`, jsonFormat, `"writeDisposition": "WRITE_TRUNCATE_DATA"`, formatSchemaOption(idField))
	expectEqual(t, before, p.getTable("t").Schema)
	p.expectRows("id, note", "2,default")
}

func TestAssumption_LoadAndQueryJobsShareIDs(t *testing.T) {
	p := newLoadProbe(t, idField)
	job := p.buildJob(jsonFormat)
	if _, err := p.getJob(job); !hasHTTPStatus(err, http.StatusNotFound, http.StatusForbidden) {
		t.Errorf("jobs.get of an unused id returned %v, expected 404 or 403", err)
	}
	query := &bigquery.JobConfiguration{Query: &bigquery.JobConfigurationQuery{Query: "SELECT 1", UseLegacySql: new(false)}}
	p.runJob(&bigquery.Job{JobReference: job.JobReference, Configuration: query}, "")
	if _, err := p.api.Jobs.Insert(p.project, job).Media(strings.NewReader(`{"id": 1}`)).Do(); !hasHTTPStatus(err, http.StatusConflict) {
		t.Errorf("an upload with a used id returned %v, expected 409", err)
	}
	p.expectRows("COUNT(*)", "0")
}

func TestAssumption_JobReturnsAllItsLabels(t *testing.T) {
	p := newLoadProbe(t, idField)
	job := p.buildJob(jsonFormat)
	job.Configuration.Labels = map[string]string{}
	for i := range 64 {
		job.Configuration.Labels[fmt.Sprint("bqschema_files_", i)] = strings.Repeat("2", 63)
	}
	expectEqual(t, job.Configuration.Labels, p.runJob(job, `{"id": 1}`).Configuration.Labels)
}

func TestAssumption_InterruptedUploadStartsNoJob(t *testing.T) {
	p := newLoadProbe(t, idField)
	job, readErr := p.buildJob(jsonFormat), errors.New("interrupted")
	content := io.MultiReader(strings.NewReader(strings.Repeat(`{"id": 1234567}`+"\n", 40_000)), iotest.ErrReader(readErr))
	_, err := p.api.Jobs.Insert(p.project, job).Media(content, googleapi.ChunkSize(googleapi.MinUploadChunkSize)).Do()
	if !errors.Is(err, readErr) {
		t.Fatalf("the upload returned %v, expected the reader's error", err)
	}
	// The id is still free.
	p.runJob(job, `{"id": 1}`)
	p.expectRows("id", "1")
}

func TestAssumption_LoadUpdatesRowCountButNotCreationTime(t *testing.T) {
	p := newLoadProbe(t, idField)
	creationTime := p.getTable("t").CreationTime
	for i, disposition := range []string{"WRITE_TRUNCATE_DATA", "WRITE_APPEND"} {
		p.loadFile(formatIDRecords(i), jsonFormat, fmt.Sprintf(`"writeDisposition": %q`, disposition))
		expectEqual(t, uint64(i+1), p.getTable("t").NumRows)
		expectEqual(t, creationTime, p.getTable("t").CreationTime)
	}
	p.createTable("other", idTable)
	p.runQuery("CREATE OR REPLACE TABLE `$PROJECT`.$DATASET.t CLONE `$PROJECT`.$DATASET.other")
	if p.getTable("t").CreationTime == creationTime {
		t.Error("CREATE OR REPLACE kept creationTime")
	}
}

func TestAssumption_LoadErrorsReportPosition(t *testing.T) {
	p := newLoadProbe(t, idField)
	expectMessage := func(job *bigquery.Job, phrases ...string) {
		t.Helper()
		var messages []string
		for _, jobErr := range job.Status.Errors {
			messages = append(messages, jobErr.Message)
		}
		if !matchError(phrases...).MatchString(strings.Join(messages, "\n")) {
			t.Errorf("expected %q in %q", phrases, messages)
		}
	}
	expectMessage(p.runJob(p.buildJob(jsonFormat), formatIDRecords(1)+`{"id": "x"}`), "row starting at position 10", "Field: id")
	expectMessage(p.runJob(p.buildJob(), "1\nx\n"), "line_number: 2", `column_name: "id"`)
}
