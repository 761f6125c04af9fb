package provider

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/klauspost/compress/gzip"
	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	bigquery "google.golang.org/api/bigquery/v2"
)

const (
	writeAppend   = `write_disposition = "WRITE_APPEND"`
	writeTruncate = `write_disposition = "WRITE_TRUNCATE"`
	idTable       = `{"schema": {"fields": [{"name": "id", "type": "INTEGER"}]}}`
	// previewsPerApply is how often Terraform plans a resource before it applies it. Each preview reads the table once.
	previewsPerApply = 2
)

// loadFixture is a directory of files for table t.
type loadFixture struct {
	*backend
	directory string
}

// newLoadFixture also creates the table, unless its definition is empty.
func newLoadFixture(b *backend, table string) loadFixture {
	if table != "" {
		b.createTable("t", table)
	}
	return loadFixture{b, filepath.ToSlash(b.t.TempDir())}
}

// writeFiles writes files, given as name and content in turn.
func (f loadFixture) writeFiles(files ...string) {
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(f.directory, file[0])
		f.must(os.MkdirAll(filepath.Dir(path), 0o700))
		f.must(os.WriteFile(path, []byte(file[1]), 0o600))
	}
}

func (f loadFixture) prepareFiles(files ...string) func() { return func() { f.writeFiles(files...) } }

func (f loadFixture) removeFile(name string) { f.must(os.Remove(filepath.Join(f.directory, name))) }

func formatLoadBlock(name, files string, arguments ...string) string {
	return fmt.Sprintf(`
		resource "bqschema_load" %q {
		  dataset_id = "$DATASET"
		  table_id   = "t"
		  files      = [%q]
		  %s
		}`, name, files, strings.Join(arguments, "\n"))
}

// buildLoadConfig configures a load of the whole directory.
func (f loadFixture) buildLoadConfig(arguments ...string) string {
	return f.formatConfig("%s", formatLoadBlock("t", f.directory, arguments...))
}

// readIDs reads the table's id column without a query.
func (f loadFixture) readIDs() string {
	page, err := f.api.Tabledata.List(f.project, f.dataset, "t").SelectedFields("id").Do()
	f.must(err)
	var ids []int
	for _, row := range page.Rows {
		id, err := strconv.Atoi(fmt.Sprint(row.F[0].V))
		f.must(err)
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return strings.Trim(fmt.Sprint(ids), "[]")
}

func (f loadFixture) checkIDs(expected string) resource.TestCheckFunc {
	return asCheckFunc(func() { expectEqual(f.t, expected, f.readIDs()) })
}

// checkLoadJobs checks the load jobs since the last such check. Each is its format, its
// disposition, and its URIs or the number of bytes uploaded.
func (f loadFixture) checkLoadJobs(expected ...string) resource.TestCheckFunc {
	return asCheckFunc(func() {
		if f.server == nil {
			return
		}
		var actual []string
		for _, request := range f.server.Requests("jobs.insert") {
			var job bigquery.Job
			f.must(json.Unmarshal([]byte(request.Body), &job))
			if load := job.Configuration.Load; load != nil {
				done, err := f.api.Jobs.Get(f.project, job.JobReference.JobId).Do()
				f.must(err)
				content := strings.Join(load.SourceUris, " ")
				if content == "" && done.Statistics.Load != nil {
					content = fmt.Sprint(done.Statistics.Load.InputFileBytes)
				}
				format := strings.TrimPrefix(load.SourceFormat, "NEWLINE_DELIMITED_")
				actual = append(actual, strings.TrimSpace(format+" "+load.WriteDisposition+" "+content))
			}
		}
		f.server.ClearRequests()
		expectEqual(f.t, expected, actual)
	})
}

func checkLoadCounts(files, rows int) resource.TestCheckFunc {
	return resource.ComposeTestCheckFunc(
		resource.TestCheckResourceAttr("bqschema_load.t", "file_count", strconv.Itoa(files)),
		resource.TestCheckResourceAttr("bqschema_load.t", "row_count", strconv.Itoa(rows)))
}

var checkAll = resource.ComposeAggregateTestCheckFunc

func formatIDRecords(ids ...int) (lines string) {
	for _, id := range ids {
		lines += fmt.Sprintf("{\"id\": %d}\n", id)
	}
	return lines
}

func compressGzip(b *backend, text string) string {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	_, err := compressor.Write([]byte(text))
	b.must(err)
	b.must(compressor.Close())
	return out.String()
}

func encodeParquet[T any](b *backend, rows ...T) string {
	var out bytes.Buffer
	b.must(parquet.Write(&out, rows))
	return out.String()
}

type idRow struct {
	ID int64 `parquet:"id" avro:"id"`
}

func encodeAvro(b *backend, rows ...idRow) string {
	var out bytes.Buffer
	writer, err := ocf.NewWriter(&out, avro.MustParse(`{"type": "record", "name": "r", "fields": [{"name": "id", "type": "long"}]}`))
	b.must(err)
	for _, row := range rows {
		b.must(writer.Encode(row))
	}
	b.must(writer.Close())
	return out.String()
}
