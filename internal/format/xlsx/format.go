// Package xlsx reads Excel workbooks. It streams one worksheet as typed CSV, so that titles, headers,
// footers and null markers follow the rules of package csv, and each cell keeps its stored type.
//
// The worksheet and the shared strings are parsed here, because the row iterator of excelize returns
// text without the cell's type, and opening a workbook with it reads the entire archive into memory.
package xlsx

import (
	"bytes"
	"context"
	"io"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/csv"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// Format implements format.Format.
type Format struct {
	// Sheet is the name of the worksheet to read. If it is empty, only one may contain data.
	Sheet string
	// Options apply as they do to CSV, except those for the dialect and the decimal separator.
	Options *csv.Options
}

// Traits implements format.Format.
func (Format) Traits() format.Traits { return format.Traits{Name: "xlsx", NeedsRandomAccess: true} }

// Detect implements format.Format.
func (Format) Detect(name string, head []byte) format.Confidence {
	hasWorkbookPart := bytes.Contains(head, []byte("[Content_Types].xml")) || bytes.Contains(head, []byte("xl/")) ||
		bytes.Contains(head, []byte("_rels/")) || bytes.Contains(head, []byte("docProps/"))
	if bytes.HasPrefix(head, []byte("PK\x03\x04")) && (hasWorkbookPart || format.HasExtension(name, ".xlsx", ".xlsm")) {
		return format.BySignature
	}
	return format.NoMatch
}

// NewRun implements format.Format.
func (f Format) NewRun(settings format.Settings) format.Run {
	return csv.NewTypedRun(settings, f.Options, f.transcodeSheet)
}

func (f Format) transcodeSheet(ctx context.Context, stream *source.Stream) (io.Reader, error) {
	content, err := stream.OpenRandomAccess(ctx)
	if err != nil {
		return nil, err
	}
	book, err := openWorkbook(ctx, content)
	if err != nil {
		return nil, err
	}
	sheet, err := book.selectSheet(f.Sheet)
	if err != nil {
		return nil, err
	}
	return newTranscoder(book, sheet, f.Options)
}
