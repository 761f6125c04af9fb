package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/selectsql"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// The values of the engine argument.
const (
	LocalEngine    = "local"
	BigQueryEngine = "bigquery"
)

// Engines lists the values of the engine argument.
var Engines = []string{LocalEngine, BigQueryEngine}

const (
	defaultScanRowLimit = 2500
	// defaultMaxPredicateBytes leaves room for the rest of a query within BigQuery's 1 MB.
	defaultMaxPredicateBytes = 900_000
	maxRoundCount            = 8
	// maxCopyCount limits how often a repeated document is profiled. Only map detection depends on that count.
	maxCopyCount = 100
	maxURICount  = 10_000
)

// ScanStatistics is the cost of inference with the BigQueryEngine.
type ScanStatistics struct {
	ScanCount, BytesBilled, DownloadedRowCount int64
}

// ScanEngine is the BigQueryEngine. It infers from a sample, and adds the documents that BigQuery cannot prove to
// be like those of the sample, until it has all of them.
type ScanEngine struct {
	Client rows.BigQuery
	// RowLimit and MaxPredicateBytes, if set, replace the defaults for selectsql.Scan.
	RowLimit, MaxPredicateBytes int
}

// InferFromTable infers from a request with DocumentColumn.
func (e ScanEngine) InferFromTable(ctx context.Context, request rows.Request, options infer.Options) (*Inference, error) {
	scanner, reader, err := rows.NewTableScanner(ctx, e.Client, request, selectsql.DocumentColumn)
	if err != nil {
		return nil, err
	}
	selectSource := newSelectSource(reader)
	inference, err := e.runScans(ctx, scanner, reader.DocumentsName(), selectSource.IsString, options)
	if err == nil {
		inference.selectSource = selectSource
	}
	return inference, err
}

// InferFromFiles infers from JSON Lines in Cloud Storage.
func (e ScanEngine) InferFromFiles(ctx context.Context, files []source.File, options infer.Options) (*Inference, error) {
	if len(files) == 0 {
		return InferFromFiles(ctx, files, options)
	}
	lines, err := newLineTable(files)
	if err != nil {
		return nil, err
	}
	name := files[0].Name
	if len(files) > 1 {
		name += fmt.Sprintf(" (or one of %d other files)", len(files)-1)
	}
	inference, err := e.runScans(ctx, rows.NewLineScanner(e.Client, lines, selectsql.DocumentColumn), name, true, options)
	if err != nil {
		return nil, err
	}
	inference.Files = slices.Repeat(inference.Files, len(files))
	for i, file := range files {
		inference.Files[i].File = file
	}
	return inference, nil
}

func newLineTable(files []source.File) (bq.LineTable, error) {
	lines := bq.LineTable{IsGzip: strings.HasSuffix(files[0].Name, ".gz")}
	for _, file := range files {
		name, isGzip := strings.CutSuffix(file.Name, ".gz")
		var requirement string
		switch {
		case !strings.HasPrefix(name, source.BucketScheme) || strings.Contains(name, "*"):
			requirement = "objects in " + source.BucketScheme + " without * in their names"
		case !slices.Contains([]string{".json", ".jsonl", ".ndjson"}, strings.ToLower(path.Ext(name))):
			requirement = "JSON Lines named .json, .jsonl or .ndjson, with or without .gz"
		case isGzip != lines.IsGzip:
			requirement = "files that are all compressed or all uncompressed"
		case len(file.ParseHivePath().Partitions) > 0:
			requirement = "files outside Hive partition directories"
		case len(lines.URIs) == maxURICount:
			requirement = fmt.Sprintf("at most %d files", maxURICount)
		default:
			lines.URIs = append(lines.URIs, file.Name)
			continue
		}
		return lines, fmt.Errorf("%s: the bigquery engine reads only %s; use the local engine", file.Name, requirement)
	}
	return lines, nil
}

func (e ScanEngine) runScans(
	ctx context.Context, scanner *rows.Scanner, name string, isString bool, options infer.Options,
) (*Inference, error) {
	if err := options.CheckForDocuments(); err != nil {
		return nil, err
	}
	if options.MaxBadRecords > 0 {
		return nil, errors.New("the bigquery engine does not count records, so it cannot apply max_bad_records: use the local engine")
	}
	scan := selectsql.Scan{
		Subquery: scanner.Subquery, IsString: isString,
		RowLimit: cmp.Or(e.RowLimit, defaultScanRowLimit), MaxPredicateBytes: cmp.Or(e.MaxPredicateBytes, defaultMaxPredicateBytes),
	}
	documents := &documentSet{counts: map[string]int{}}
	profiler := infer.Documents{Name: name, Open: documents.openLines}
	// basis is the result that the next round compares the documents with. It is provisional if it ignores the overrides.
	var basis *infer.Result
	var isProvisional bool
	for range maxRoundCount {
		previousCount := len(documents.counts)
		isComplete, err := documents.addUnproven(ctx, scanner, scan, basis, options)
		if err != nil {
			return nil, err
		}
		result, err := infer.RunProfiler(ctx, profiler, options)
		switch {
		case err == nil && isComplete && !isProvisional && !hasNewRecordType(basis, result):
			return newScanInference(result, options, ScanStatistics{scanner.ScanCount, scanner.BytesBilled, documents.rowCount}), nil
		case err != nil && isComplete:
			return nil, err
		case err != nil:
			// An override may name a key that is not in the sample yet.
			withoutOverrides := options
			withoutOverrides.Overrides = nil
			if result, _ = infer.RunProfiler(ctx, profiler, withoutOverrides); result == nil {
				return nil, err
			}
		}
		if !isComplete && len(documents.counts) == previousCount {
			break
		}
		basis, isProvisional = result, err != nil
	}
	return nil, fmt.Errorf("%s: after %d scans that billed %d bytes, BigQuery still finds %d or more records that could change the schema, "+
		"as it does if many records have new or duplicate keys; override maps as JSON, select fewer rows, or use the local engine",
		name, scanner.ScanCount, scanner.BytesBilled, scan.RowLimit)
}

func newScanInference(result *infer.Result, options infer.Options, statistics ScanStatistics) *Inference {
	selectsql.RemoveUnprovenStatistics(result.Schema)
	// The count of the downloaded records is not that of the source.
	result.RecordCount, result.Files[0].RecordCount = 0, -1
	return &Inference{Result: result, Shape: result.Schema.Shape(), Scans: &statistics, options: options}
}

// hasNewRecordType reports whether a column whose keys a scan did not check, since before had it as JSON or text, is a RECORD in after.
// Map detection can change that way as key counts grow.
func hasNewRecordType(before, after *infer.Result) bool {
	if before == nil {
		return false
	}
	isUnchecked := map[string]bool{}
	for column := range format.AllColumns(before.Columns) {
		isUnchecked[schema.Fold(column.Path)] = column.Type != schema.Record && column.Statistics.Evidence == schema.HasValues
	}
	for column := range format.AllColumns(after.Columns) {
		if column.Type == schema.Record && isUnchecked[schema.Fold(column.Path)] {
			return true
		}
	}
	return false
}

// documentSet contains the downloaded documents, as JSON Lines, with their numbers of occurrences.
type documentSet struct {
	counts   map[string]int
	rowCount int64
}

// addUnproven runs one round of scans, and reports whether it has added every document that basis does not account for.
func (s *documentSet) addUnproven(
	ctx context.Context, scanner *rows.Scanner, scan selectsql.Scan, basis *infer.Result, options infer.Options,
) (isComplete bool, err error) {
	queries, err := scan.BuildQueries(basis, options)
	if err != nil {
		return false, err
	}
	isComplete = true
	for _, sql := range queries {
		rowCount, err := scanner.Scan(ctx, sql, options.RecordPath != "", func(lines string, count int) { s.counts[lines] = count })
		if err != nil {
			return false, err
		}
		s.rowCount += rowCount
		isComplete = isComplete && rowCount < int64(scan.RowLimit)
	}
	return isComplete, nil
}

// openLines sorts the documents, so that the result does not depend on the order of downloads.
func (s *documentSet) openLines(context.Context) (io.ReadCloser, error) {
	var readers []io.Reader
	for _, lines := range slices.Sorted(maps.Keys(s.counts)) {
		for range min(s.counts[lines], maxCopyCount) {
			readers = append(readers, strings.NewReader(lines))
		}
	}
	return io.NopCloser(io.MultiReader(readers...)), nil
}
