package provider

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
)

func TestLoad_TableCreatedInSameApply(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newBackend(t), "")
	f.writeFiles("a.jsonl", `{"id": 1}`, "b.jsonl", formatIDRecords(2, 3), "empty.jsonl", "")
	table := fmt.Sprintf(`
		data "bqschema_inferred" "t" { files = [%q] }
		resource "bqschema_table" "t" {
		  dataset_id          = "$DATASET"
		  table_id            = "t"
		  shape               = data.bqschema_inferred.t.shape
		  deletion_protection = false
		}`, f.directory)
	// Every argument is unknown at plan.
	config := f.formatConfig("%s", table+`
		resource "terraform_data" "later" {
		  input = { table = bqschema_table.t.table_id, files = data.bqschema_inferred.t.files, disposition = "WRITE_EMPTY", column = "id" }
		}
		resource "bqschema_load" "t" {
		  dataset_id        = bqschema_table.t.dataset_id
		  table_id          = terraform_data.later.output.table
		  files             = terraform_data.later.output.files
		  write_disposition = terraform_data.later.output.disposition
		  overrides         = { (terraform_data.later.output.column) = { type = "INT64" } }
		}`)
	runSteps(t,
		resource.TestStep{Config: config, Check: checkAll(f.checkIDs("1 2 3"), checkLoadCounts(3, 3), f.checkLoadJobs("JSON WRITE_EMPTY 30"))},
		resource.TestStep{
			PreConfig: f.prepareFiles("c.jsonl", formatIDRecords(4)), Config: config,
			ExpectError: matchError("already has rows", "c.jsonl", "WRITE_APPEND"),
		},
		resource.TestStep{Config: f.formatConfig("%s", table), Check: checkAll(f.checkIDs("1 2 3"), f.checkLoadJobs())},
	)
}

func TestLoad_DefaultRejectsNonEmptyTable(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newBackend(t), idTable)
	f.loadJSONLines("t", formatIDRecords(1))
	f.writeFiles("a.jsonl", formatIDRecords(2))
	runSteps(t, resource.TestStep{Config: f.buildLoadConfig(), ExpectError: matchError("already has rows", "a.jsonl", "WRITE_APPEND")})
	expectEqual(t, "1", f.readIDs())
}

func TestLoad_AppendsEachContentOnce(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newBackend(t), idTable)
	config := f.buildLoadConfig(writeAppend, `on_duplicate_content = "skip"`, `overrides = { secret = { exclude = true } }`)
	f.writeFiles("a.jsonl", `{"id": 1, "secret": "x"}`, "a copy.jsonl", `{"id": 1, "secret": "x"}`)
	runSteps(t,
		resource.TestStep{Config: f.buildLoadConfig(writeAppend), PlanOnly: true, ExpectError: matchError("a.jsonl has the same content as")},
		resource.TestStep{Config: config, Check: checkAll(f.checkIDs("1"), checkLoadCounts(2, 1), f.checkLoadJobs("JSON WRITE_APPEND 24"))},
		resource.TestStep{
			PreConfig: func() {
				f.removeFile("a.jsonl")
				f.writeFiles("renamed.jsonl", `{"id": 1, "secret": "x"}`, "b.jsonl", formatIDRecords(2, 3))
			},
			Config: config, Check: checkAll(f.checkIDs("1 2 3"), checkLoadCounts(4, 3), f.checkLoadJobs("JSON WRITE_APPEND 20")),
		},
		resource.TestStep{
			PreConfig: f.prepareFiles("b.jsonl", formatIDRecords(2, 3, 4)), Config: config,
			ExpectError: matchError("b.jsonl has changed since it was loaded"),
		},
		// Without its state, the resource learns the same from the table's jobs.
		resource.TestStep{Config: f.formatConfig(""), Check: f.checkIDs("1 2 3")},
		resource.TestStep{Config: config, ExpectError: matchError("b.jsonl has changed since it was loaded")},
		resource.TestStep{
			PreConfig: f.prepareFiles("b.jsonl", formatIDRecords(2, 3), "c.jsonl", formatIDRecords(4)), Config: config,
			Check: checkAll(f.checkIDs("1 2 3 4"), checkLoadCounts(4, 4), f.checkLoadJobs("JSON WRITE_APPEND 10")),
		},
	)
}

func TestLoad_TruncationKeepsSchema(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newSandbox(t), `{"tableConstraints": {"primaryKey": {"columns": ["id"]}}, "schema": {"fields": [
	  {"name": "id", "type": "INTEGER", "mode": "REQUIRED", "description": "Key"},
	  {"name": "email", "type": "STRING", "policyTags": {"names": ["projects/p/locations/us/taxonomies/1/policyTags/2"]}}]}}`)
	before := f.getTable("t")
	f.loadJSONLines("t", formatIDRecords(9))
	f.server.ClearRequests()
	f.writeFiles("a.parquet", encodeParquet(f.backend, idRow{1}))
	keepsTable := asCheckFunc(func() {
		expectEqual(t, before.Schema, f.getTable("t").Schema)
		expectEqual(t, before.TableConstraints, f.getTable("t").TableConstraints)
	})
	runSteps(t,
		resource.TestStep{Config: f.buildLoadConfig(writeTruncate), Check: checkAll(f.checkIDs("1"), keepsTable,
			f.checkLoadJobs(fmt.Sprint("PARQUET WRITE_TRUNCATE_DATA ", len(encodeParquet(f.backend, idRow{1})))))},
		resource.TestStep{
			Config: f.buildLoadConfig(writeTruncate, `overrides = { id = { description = "New" } }`),
			Check:  checkAll(checkLoadCounts(1, 1), f.checkLoadJobs()),
		},
		// One job replaces the rows.
		resource.TestStep{
			PreConfig: f.prepareFiles("b.json", `[{"id": 2}]`, "c.json", `[{"id": 2}]`),
			Config:    f.buildLoadConfig(writeTruncate, `on_duplicate_content = "load"`),
			Check:     checkAll(f.checkIDs("1 2 2"), keepsTable, checkLoadCounts(3, 3), f.checkLoadJobs("JSON WRITE_TRUNCATE_DATA 27")),
		},
		resource.TestStep{
			PreConfig: f.prepareFiles("c.json", `[{"id": 3},`+"\n"+`{"email": "x"}]`), Config: f.buildLoadConfig(writeTruncate),
			ExpectError: matchError(`c.json:2: column "id" is REQUIRED`),
		},
		resource.TestStep{
			PreConfig: func() { f.removeFile("a.parquet"); f.writeFiles("b.json", "", "c.json", "[]") }, Config: f.buildLoadConfig(writeTruncate),
			ExpectError: matchError("the files contain no record"),
		},
	)
	expectEqual(t, "1 2 2", f.readIDs())
}

func TestLoad_UploadsLoadableFilesUnchanged(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newBackend(t), idTable)
	avroFile, parquetFile, compressed := encodeAvro(f.backend, idRow{1}), encodeParquet(f.backend, idRow{2}),
		compressGzip(f.backend, formatIDRecords(3))
	f.writeFiles("a.avro", avroFile, "b.parquet", parquetFile, "c.jsonl.gz", compressed, "d.json", `[ {"id": 4} ]`, "e.json",
		"{\n\"id\": 5\n}")
	const fileCount = 200
	runSteps(t,
		resource.TestStep{Config: f.buildLoadConfig(), Check: checkAll(f.checkIDs("1 2 3 4 5"), checkLoadCounts(5, 5), f.checkLoadJobs(
			"JSON WRITE_EMPTY 18", fmt.Sprint("AVRO WRITE_APPEND ", len(avroFile)),
			fmt.Sprint("PARQUET WRITE_APPEND ", len(parquetFile)), fmt.Sprint("JSON WRITE_APPEND ", len(compressed))))},
		// A job for each of these would exceed BigQuery's quota.
		resource.TestStep{
			PreConfig: func() {
				for i := range fileCount {
					f.writeFiles(fmt.Sprint(i, ".avro"), encodeAvro(f.backend, idRow{int64(100 + i)}))
				}
			},
			Config: f.buildLoadConfig(writeAppend),
			Check:  checkAll(checkLoadCounts(5+fileCount, 5+fileCount), f.checkLoadJobs("JSON WRITE_APPEND 1980", "JSON WRITE_APPEND 220")),
		},
	)
}

func TestLoad_RecognizesCompressedFile(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newBackend(t), idTable)
	config := f.buildLoadConfig(writeAppend)
	f.writeFiles("a.jsonl", formatIDRecords(1), "b.jsonl.gz", compressGzip(f.backend, formatIDRecords(2)), "c.jsonl", formatIDRecords(3),
		"c.jsonl.gz", compressGzip(f.backend, formatIDRecords(3)))
	runSteps(t,
		resource.TestStep{Config: config, Check: f.checkIDs("1 2 3")},
		resource.TestStep{
			PreConfig: func() {
				f.removeFile("a.jsonl")
				f.writeFiles("a.jsonl.gz", compressGzip(f.backend, formatIDRecords(1)), "b.jsonl", formatIDRecords(2),
					"c.jsonl.gz", compressGzip(f.backend, formatIDRecords(3))+compressGzip(f.backend, ""))
			},
			Config: config, Check: f.checkIDs("1 2 3"),
		},
		resource.TestStep{Config: f.formatConfig("%s", formatLoadBlock("without_state", f.directory, writeAppend)), Check: f.checkIDs("1 2 3")},
	)
}

func TestLoad_UnlistedFilesOfTruncationFail(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newBackend(t), idTable)
	const fileCount = 200
	for i := range fileCount {
		f.writeFiles(fmt.Sprint(i, ".jsonl"), formatIDRecords(i))
	}
	runSteps(t,
		resource.TestStep{Config: f.buildLoadConfig(writeTruncate)},
		resource.TestStep{
			Config:      f.formatConfig("%s", formatLoadBlock("without_state", f.directory, writeAppend)),
			ExpectError: matchError("more files than its labels can list"),
		},
	)
	expectEqual(t, uint64(fileCount), f.getTable("t").NumRows)
}

func TestLoad_SkipsFileOfAnotherLoad(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newBackend(t), idTable)
	config := f.formatConfig("%s", formatLoadBlock("other", f.directory+"/a*", writeAppend)+
		formatLoadBlock("t", f.directory+"/b*", writeAppend, "depends_on = [bqschema_load.other]"))
	f.writeFiles("a.jsonl", formatIDRecords(1), "b.jsonl", formatIDRecords(2))
	runSteps(t,
		resource.TestStep{Config: config},
		// This also leaves the other resource without any file.
		resource.TestStep{
			PreConfig: func() { f.removeFile("a.jsonl"); f.writeFiles("b2.jsonl", formatIDRecords(1)) }, Config: config, Check: f.checkIDs("1 2"),
		},
	)
}

func TestLoad_MatchesColumnsByName(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newBackend(t), `{"schema": {"fields": [
	  {"name": "Note", "type": "STRING"}, {"name": "secret", "type": "STRING"},
	  {"name": "price", "type": "NUMERIC", "precision": "4", "scale": "2"},
	  {"name": "source", "type": "STRING", "defaultValueExpression": "'unknown'"}, {"name": "at", "type": "TIMESTAMP"},
	  {"name": "ID", "type": "INTEGER", "mode": "REQUIRED"}]}}`)
	type optionalID struct {
		ID *int64 `parquet:"id,optional"`
	}
	config := f.buildLoadConfig(writeAppend, `time_zone = "Europe/Paris"`, `overrides = { secret = { exclude = true } }`)
	runSteps(t,
		resource.TestStep{
			PreConfig: f.prepareFiles("a.jsonl", formatIDRecords(1)+`{"id": 2, "price": 12.345, "at": "2024-01-31 12:00:00", "extra": {"a": 1}}`),
			Config:    f.buildLoadConfig(),
			ExpectError: matchError(`a.jsonl:2: column "price": it is NUMERIC(4, 2)`, `"at": it is TIMESTAMP`,
				`a.jsonl:2: column "extra": the table has no such column`, "exclude = true", "time_zone"),
		},
		resource.TestStep{
			PreConfig: f.prepareFiles("a.jsonl", `{"id": 1, "at": "2024-01-31 12:00:00", "PRICE": 12.5, "note": 1.10, "secret": "x"}`,
				"b.parquet", encodeParquet(f.backend, optionalID{new(int64(2))})),
			Config: config,
			Check: checkQueryResult(f.backend, "id, note, secret, price, source, FORMAT_TIMESTAMP('%F %T', `at`, 'UTC')",
				"1,1.10,<nil>,12.5,unknown,2024-01-31 11:00:00", "2,<nil>,<nil>,<nil>,unknown,<nil>"),
		},
		resource.TestStep{
			PreConfig: f.prepareFiles("c.parquet", encodeParquet(f.backend, optionalID{new(int64(3))}, optionalID{})), Config: config,
			ExpectError: matchError(`c.parquet: record 2: column "ID" is REQUIRED`),
		},
	)
	expectEqual(t, uint64(2), f.getTable("t").NumRows)
}

func TestLoad_ChecksParquetAndAvroValues(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newBackend(t), `{"schema": {"fields": [
	  {"name": "id", "type": "FLOAT"}, {"name": "count", "type": "INTEGER"}, {"name": "item", "type": "RECORD", "fields": [
	    {"name": "code", "type": "STRING", "maxLength": "2"}, {"name": "price", "type": "NUMERIC", "precision": "4", "scale": "2"}]}]}}`)
	type item struct {
		Code  string  `parquet:"code"`
		Price float64 `parquet:"price"`
	}
	type row struct {
		Count float64 `parquet:"count"`
		Item  item    `parquet:"item"`
	}
	config := f.buildLoadConfig(writeAppend)
	expectRejection := func(content, column string) resource.TestStep {
		return resource.TestStep{PreConfig: f.prepareFiles("bad", content), Config: config, ExpectError: matchError("bad: record 1", column)}
	}
	f.writeFiles("a.avro", encodeAvro(f.backend, idRow{1}), "b.parquet", encodeParquet(f.backend, row{2, item{"EU", 12.5}}))
	runSteps(t,
		resource.TestStep{
			Config: config, Check: checkQueryResult(f.backend, "id, count, item.code, item.price", "1.0,<nil>,<nil>,<nil>", "<nil>,2,EU,12.5"),
		},
		expectRejection(encodeAvro(f.backend, idRow{1<<53 + 1}), `"id"`),
		expectRejection(encodeParquet(f.backend, row{2.5, item{"EU", 1}}), `"count"`),
		expectRejection(encodeParquet(f.backend, row{2, item{"USA", 1}}), `"item.code"`),
		expectRejection(encodeParquet(f.backend, row{2, item{"EU", 1.125}}), `"item.price"`),
	)
	expectEqual(t, uint64(2), f.getTable("t").NumRows)
}

func TestLoad_ReadingOptions(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newBackend(t), `{"schema": {"fields": [
	  {"name": "id", "type": "INTEGER"}, {"name": "note", "type": "STRING"}, {"name": "day", "type": "DATE"}]}}`)
	f.writeFiles("a.csv", "id,remark,day\n1,NA,01/02/2031\n")
	const arguments = `
	  csv       = { date_order = "DMY", null_markers = [], quote = "" }
	  overrides = { remark = { name = "note" } }`
	inferred := fmt.Sprintf("\n"+`data "bqschema_inferred" "t" {
	  files        = [%q]
	  decimal_type = "NUMERIC"
	  %s
	}`, f.directory, arguments)
	const fromDataSource = "reading_options = data.bqschema_inferred.t.reading_options"
	runSteps(t,
		resource.TestStep{
			Config:      f.buildLoadConfig(fromDataSource, `time_zone = "UTC"`) + inferred,
			ExpectError: matchError(`"time_zone" cannot be specified when "reading_options"`),
		},
		resource.TestStep{Config: f.buildLoadConfig(`reading_options = "{\"zone\": 1}"`), ExpectError: matchError("Invalid reading options")},
		resource.TestStep{
			Config: f.buildLoadConfig(writeTruncate, fromDataSource) + inferred,
			Check:  checkAll(f.checkLoadJobs("JSON WRITE_TRUNCATE_DATA 40"), checkQueryResult(f.backend, "id, note, day", "1,NA,2031-02-01")),
		},
		// Equal options in another form load nothing again.
		resource.TestStep{Config: f.buildLoadConfig(writeTruncate, arguments, "hive_partitioning = true"), Check: f.checkLoadJobs()},
	)
}

func TestLoad_CSV(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newBackend(t), `{"schema": {"fields": [
	  {"name": "tags", "type": "STRING", "mode": "REPEATED"}, {"name": "day", "type": "DATE"}, {"name": "note", "type": "STRING"},
	  {"name": "price", "type": "NUMERIC"}, {"name": "id", "type": "INTEGER"}]}}`)
	const (
		withOptions = "ID;day;note\n1;31.12.2024;\"two\nlines\"\n2;\\N;007\n"
		unquoted    = "note\tid\n\"5 inch\t3\n6\" nail\" x\t4\n"
	)
	f.writeFiles("a.csv", withOptions, "b.tsv", unquoted, "c.csv", "id;price\n5;1.234,50\n")
	runSteps(t, resource.TestStep{Config: f.buildLoadConfig(), Check: checkAll(
		f.checkLoadJobs("JSON WRITE_EMPTY 27", fmt.Sprint("CSV WRITE_APPEND ", len(withOptions)), fmt.Sprint("CSV WRITE_APPEND ", len(unquoted))),
		checkQueryResult(f.backend, "id, day, note, price",
			"1,2024-12-31,two\nlines,<nil>", "2,<nil>,007,<nil>", `3,<nil>,"5 inch,<nil>`, `4,<nil>,6" nail" x,<nil>`, "5,<nil>,<nil>,1234.5"),
	)}, resource.TestStep{
		PreConfig: f.prepareFiles("empty cells.csv", "id,tags\n7,\n"), Config: f.buildLoadConfig(writeAppend), Check: f.checkIDs("1 2 3 4 5 7"),
	}, resource.TestStep{
		PreConfig: f.prepareFiles("d.csv", "id,day\n6,01/02/2024\n"), Config: f.buildLoadConfig(writeAppend),
		ExpectError: matchError(`d.csv:2: column "day": it is DATE`, "csv.date_order"),
	}, resource.TestStep{
		PreConfig: f.prepareFiles("d.csv", "note,id\na,8\nb,9\nTotal,17\n"), Config: f.buildLoadConfig(writeAppend),
		ExpectError: matchError("d.csv:4", "csv.footer_rows"),
	})
}

// Without a header, a load job matches by position, which must not shift a value into another column.
func TestLoad_CSVWithoutHeader(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newBackend(t), `{"schema": {"fields": [
	  {"name": "column_2", "type": "INTEGER"}, {"name": "column_1", "type": "INTEGER"}]}}`)
	f.writeFiles("a.csv", "1,2\n3,4\n")
	runSteps(t, resource.TestStep{
		Config: f.buildLoadConfig(`csv = { header_row = 0 }`), Check: checkQueryResult(f.backend, "column_1, column_2", "1,2", "3,4"),
	})
}

func TestLoad_ReloadsIntoRecreatedEmptyTable(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newSandbox(t), idTable)
	f.writeFiles("a.jsonl", formatIDRecords(1), "b.jsonl", formatIDRecords(2))
	config := f.formatConfig("%s", formatLoadBlock("t", f.directory+"/a.jsonl", writeAppend)+
		formatLoadBlock("other", f.directory+"/b.jsonl", writeAppend))
	recreate := func() {
		f.must(f.api.Tables.Delete(f.project, f.dataset, "t").Do())
		f.createTable("t", idTable)
	}
	runSteps(t,
		resource.TestStep{Config: config, Check: f.checkIDs("1 2")},
		resource.TestStep{PreConfig: recreate, Config: config, Check: checkAll(f.checkIDs("1 2"), checkLoadCounts(1, 1))},
	)
}

func TestLoad_FilesCreatedInSameApply(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newBackend(t), idTable)
	runSteps(t, resource.TestStep{
		Config: f.formatConfig(`
			resource "terraform_data" "export" {
			  provisioner "local-exec" { command = "echo {} > %s/a.jsonl" }
			}
			%s`, f.directory, formatLoadBlock("t", f.directory+"/a.jsonl", "depends_on = [terraform_data.export]")),
		Check: checkLoadCounts(1, 1),
	})
}
