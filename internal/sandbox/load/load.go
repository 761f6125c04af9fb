// Package load reads files as a BigQuery load job does. It needs no server, so
// tests can use it to check that a file loads and what its values become.
//
// It accepts what BigQuery documents, plus numbers and booleans in STRING, a T
// in DATETIME, nested arrays in JSON, and {} in a RECORD. Undocumented
// formats are rejected.
package load

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // for timeZone on machines without a zone database

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// The values of Options.SourceFormat.
const (
	CSV     = "CSV"
	JSON    = "NEWLINE_DELIMITED_JSON"
	Parquet = "PARQUET"
	Avro    = "AVRO"
)

const maxRowBytes = 100 << 20

var errRowTooLarge = fmt.Errorf("Row size is larger than: %d", maxRowBytes)

// Options are the parts of the REST API's JobConfigurationLoad that specify how to
// read files, with its names and defaults.
type Options struct {
	SourceFormat        string `json:"sourceFormat"`
	Encoding            string `json:"encoding"`
	MaxBadRecords       int    `json:"maxBadRecords"`
	IgnoreUnknownValues bool   `json:"ignoreUnknownValues"`
	TimeZone            string `json:"timeZone"`
	DateFormat          string `json:"dateFormat"`
	DatetimeFormat      string `json:"datetimeFormat"`
	TimeFormat          string `json:"timeFormat"`
	TimestampFormat     string `json:"timestampFormat"`

	FieldDelimiter                 string   `json:"fieldDelimiter"`
	Quote                          *string  `json:"quote"`
	SkipLeadingRows                data.Int `json:"skipLeadingRows"`
	AllowQuotedNewlines            bool     `json:"allowQuotedNewlines"`
	AllowJaggedRows                bool     `json:"allowJaggedRows"`
	PreserveASCIIControlCharacters bool     `json:"preserveAsciiControlCharacters"`
	NullMarker                     string   `json:"nullMarker"`
	NullMarkers                    []string `json:"nullMarkers"`
	SourceColumnMatch              string   `json:"sourceColumnMatch"`
	ColumnNameCharacterMap         string   `json:"columnNameCharacterMap"`

	UseAvroLogicalTypes bool           `json:"useAvroLogicalTypes"`
	DecimalTargetTypes  []string       `json:"decimalTargetTypes"`
	ParquetOptions      ParquetOptions `json:"parquetOptions"`

	// Evaluate computes the default value of a column that a record lacks.
	Evaluate func(*data.Field) (data.Value, error) `json:"-"`
}

// ParquetOptions choose the columns for Parquet's enums, lists and maps.
type ParquetOptions struct {
	EnumAsString        bool   `json:"enumAsString"`
	EnableListInference bool   `json:"enableListInference"`
	MapTargetType       string `json:"mapTargetType"`
}

// Source is one file of a job.
type Source struct {
	URI     string // empty for an upload
	Content []byte
}

// Problem is a record, or a whole file, that does not load.
type Problem struct {
	URI, Message string
}

// Error is the failure of a job. Like BigQuery's, its messages quote values.
type Error struct {
	Summary  string
	Problems []Problem
}

func (e *Error) Error() string { return e.Summary + " " + e.Problems[len(e.Problems)-1].Message }

// Result is what a job loads.
type Result struct {
	Rows []data.Row
	Bad  []Problem // at most MaxBadRecords
}

// ReadFile loads one file into the schema, given as a JSON array of fields.
func ReadFile(schemaJSON []byte, options Options, content []byte) ([]data.Row, error) {
	var fields []data.Field
	if err := json.Unmarshal(schemaJSON, &fields); err != nil {
		return nil, err
	}
	result, err := ReadFiles(fields, options, Source{Content: content})
	return result.Rows, err
}

// ReadFiles loads sources as one job: all of them or none.
func ReadFiles(fields []data.Field, options Options, sources ...Source) (Result, error) {
	fields, err := data.CheckSchema(fields)
	if err != nil {
		return Result{}, err
	}
	l, err := newLoader(fields, options)
	if err != nil {
		return Result{}, err
	}
	for _, source := range sources {
		if isGzip(source) != isGzip(sources[0]) {
			return Result{}, errors.New("Compressed and uncompressed files cannot be loaded in the same job")
		}
		l.uri = source.URI
		if err := l.readSource(source); err != nil {
			return Result{}, l.newJobError(err)
		}
	}
	return l.result, nil
}

// Loader turns records into the rows of one schema.
type Loader struct {
	options Options
	root    column
	parser  parser
	decoder jsontext.Decoder
	uri     string
	result  Result
}

// NewStreamingLoader returns a Loader whose ParseRecord reads as tabledata.insertAll does:
// it also accepts SQL literal formats, and a JSON column accepts JSON text in a string.
func NewStreamingLoader(fields []data.Field, options Options) *Loader {
	return &Loader{options: options, root: newColumn(&data.Field{Fields: fields}, ""), parser: parser{dialect: streamed, zone: time.UTC}}
}

func newLoader(fields []data.Field, o Options) (_ *Loader, err error) {
	o.SourceFormat = cmp.Or(o.SourceFormat, CSV)
	if err := o.validate(); err != nil {
		return nil, err
	}
	l := NewStreamingLoader(fields, o)
	l.parser = parser{formats: map[data.Kind]format{}}
	if o.SourceFormat == JSON {
		l.parser.dialect = jsonFile
	}
	if l.parser.zone, err = time.LoadLocation(o.TimeZone); err != nil || o.TimeZone == "Local" {
		return nil, fmt.Errorf("Invalid time zone: %s", o.TimeZone)
	}
	formats := map[data.Kind]string{
		data.Date: o.DateFormat, data.Datetime: o.DatetimeFormat, data.Time: o.TimeFormat, data.Timestamp: o.TimestampFormat,
	}
	for kind, text := range formats {
		if l.parser.formats[kind], err = parseFormat(kind, text); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (o *Options) validate() error {
	text := o.SourceFormat == CSV || o.SourceFormat == JSON
	switch {
	case !text && o.SourceFormat != Parquet && o.SourceFormat != Avro:
		return fmt.Errorf("Invalid source format %s", o.SourceFormat)
	case o.ColumnNameCharacterMap != "" && o.SourceFormat != CSV && o.SourceFormat != Parquet:
		return errors.New("columnNameCharacterMap is only supported for CSV and Parquet")
	case !slices.Contains([]string{"", "STRICT", "V1", "V2"}, o.ColumnNameCharacterMap):
		return fmt.Errorf("Invalid columnNameCharacterMap %s", o.ColumnNameCharacterMap)
	case o.SourceFormat != CSV && (o.SkipLeadingRows != 0 || o.NullMarker != "" || len(o.NullMarkers) > 0 || o.SourceColumnMatch != ""):
		return errors.New("Only CSV imports may specify leading rows to skip, null markers or sourceColumnMatch")
	case !text && o.TimeZone+o.DateFormat+o.DatetimeFormat+o.TimeFormat+o.TimestampFormat != "":
		return errors.New("Only CSV and JSON imports may specify a time zone or date and time formats")
	case o.NullMarker != "" && len(o.NullMarkers) > 0:
		return errors.New("nullMarker and nullMarkers cannot both be set")
	}
	return nil
}

func isGzip(s Source) bool { return bytes.HasPrefix(s.Content, []byte{0x1f, 0x8b}) }

func (l *Loader) readSource(source Source) error {
	if l.options.SourceFormat == Parquet || l.options.SourceFormat == Avro {
		return l.readTyped(source.Content)
	}
	content := source.Content
	if err := l.options.checkQuotedNewlinesLimit(len(content)); err != nil {
		return err
	}
	if isGzip(source) {
		unzipped, err := gzip.NewReader(bytes.NewReader(content))
		if err != nil {
			return err
		}
		if content, err = io.ReadAll(unzipped); err != nil {
			return err
		}
	}
	content, err := l.decodeToUTF8(content)
	if err != nil {
		return err
	}
	if l.options.SourceFormat == JSON {
		return l.readJSON(content)
	}
	return l.readCSV(content)
}

func (l *Loader) decodeToUTF8(content []byte) ([]byte, error) {
	name := strings.ToUpper(cmp.Or(l.options.Encoding, "UTF-8"))
	if name == "UTF-8" && l.options.SourceFormat == JSON {
		return content, nil // only CSV replaces invalid bytes
	}
	charset, known := map[string]encoding.Encoding{
		"UTF-8":      unicode.UTF8,
		"ISO-8859-1": charmap.ISO8859_1,
		"UTF-16BE":   unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-16LE":   unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-32BE":   utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
		"UTF-32LE":   utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
	}[name]
	if !known {
		return nil, fmt.Errorf("Unsupported encoding: %s", l.options.Encoding)
	}
	return charset.NewDecoder().Bytes(content)
}

// addRow keeps a row or counts a bad record. It returns recordErr once MaxBadRecords is exceeded.
func (l *Loader) addRow(row data.Row, recordErr error) error {
	switch {
	case recordErr == nil:
		l.result.Rows = append(l.result.Rows, row)
	case len(l.result.Bad) < l.options.MaxBadRecords:
		l.result.Bad = append(l.result.Bad, l.newProblem(recordErr.Error()))
	default:
		return recordErr
	}
	return nil
}

func (l *Loader) newProblem(message string) Problem {
	if l.uri != "" {
		message += " File: " + l.uri
	}
	return Problem{l.uri, "Error while reading data, error message: " + message}
}

func (l *Loader) newJobError(last error) *Error {
	problems := append(slices.Clip(l.result.Bad), l.newProblem(last.Error()))
	summary := fmt.Sprintf("%s table encountered too many errors, giving up. Rows: %d; errors: %d. "+
		"Please look into the errors[] collection for more details.",
		strings.TrimPrefix(l.options.SourceFormat, "NEWLINE_DELIMITED_"), len(l.result.Rows)+len(problems), len(problems))
	return &Error{l.newProblem(summary).Message, problems}
}
