package infer

import (
	"fmt"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// loadableEncodings are those that a load job reads.
var loadableEncodings = []string{source.UTF8, "ISO-8859-1", "UTF-16BE", "UTF-16LE", "UTF-32BE", "UTF-32LE"}

const (
	// maxGzipSize is the size of the largest gzip file that a load job reads.
	maxGzipSize = 4 << 30
	// maxBadRecordFindings limits the findings about skipped records.
	maxBadRecordFindings = 20
)

// configureLoadJob returns the options of one load job for all samples, and the obstacles to it.
func configureLoadJob(samples *Samples, root *format.Column) *format.LoadJob {
	firstIndex := slices.IndexFunc(samples.Files, func(f format.File) bool { return f.RecordCount != 0 })
	if firstIndex < 0 {
		firstIndex = slices.IndexFunc(samples.Files, func(f format.File) bool { return !f.Format.IsContract })
	}
	first := &samples.Files[max(firstIndex, 0)]
	job := &format.LoadJob{Root: root, FirstFile: first, BadRecords: samples.BadRecords}
	job.Options.SourceFormat = first.Format.SourceFormat
	if name := first.Encoding.String(); name != source.UTF8 && slices.Contains(loadableEncodings, name) {
		job.Options.Encoding = &name
	}
	for column := range format.AllColumns([]*format.Column{root}) {
		if len(column.ExcludedKeys) > 0 {
			job.Options.IgnoreUnknownValues = new(true)
		}
	}
	if len(samples.BadRecords) > 0 {
		job.Options.MaxBadRecords = new(int64(len(samples.BadRecords)))
	}
	for i := range samples.Files {
		switch file := &samples.Files[i]; {
		case file.Size == 0 || file.Records == nil:
		case file.Obstacle.Reason != "":
			job.AddObstacle(file.Obstacle.Reason, file.Obstacle.Position)
		default:
			if reason := findStorageObstacle(file, first); reason != "" {
				job.AddObstacle(reason, file.Position())
			}
		}
	}
	for _, run := range samples.Runs {
		run.ConfigureLoad(job)
	}
	return job
}

// findStorageObstacle returns why the format, compression or encoding of file excludes it from a load job with first, or "".
func findStorageObstacle(file, first *format.File) string {
	switch {
	case file.Format.SourceFormat == "":
		return fmt.Sprintf("A load job does not read %s files", file.Format.Name)
	case file.Compression == source.Zstd:
		return "A load job cannot decompress zstd"
	case file.Compression == source.Gzip && file.Size > maxGzipSize:
		return "A load job does not read a gzip file above 4 GB"
	case file.HasBOM:
		return "The file starts with a byte order mark, which a load job may reject"
	case !slices.Contains(loadableEncodings, file.Encoding.String()):
		return fmt.Sprintf("A load job does not read %s", file.Encoding)
	case file.Format != first.Format:
		return fmt.Sprintf("One load job cannot read both %s and %s files", first.Format.Name, file.Format.Name)
	case file.Compression != first.Compression:
		return "One load job cannot read both compressed and uncompressed files"
	case file.Encoding.String() != first.Encoding.String():
		return "One load job cannot read files in different encodings"
	}
	return ""
}

// buildLoadFindings reports the obstacles and the skipped records of job.
func buildLoadFindings(job *format.LoadJob, files format.Files) (findings []diag.Finding) {
	for _, obstacle := range job.Obstacles {
		findings = append(findings, diag.New(diag.NeedsConversion, files.Locate(obstacle.Position),
			"%s, so the files need bqschema_load or `bqschema convert`", obstacle.Reason).WithConversion())
	}
	for i, record := range job.BadRecords[:min(len(job.BadRecords), maxBadRecordFindings)] {
		finding := diag.New(diag.BadRecord, files.Locate(record.Position),
			"Skipped under max_bad_records (%d of %d): %v", i+1, len(job.BadRecords), record.Cause)
		finding.NeedsAction = true
		findings = append(findings, finding)
	}
	return findings
}
