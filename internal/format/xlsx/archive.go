package xlsx

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/flate"
)

// The limits of a part's decompressed size.
const (
	maxSheetSize         = 4 << 30
	maxSharedStringsSize = 1 << 30
	maxMetadataSize      = 32 << 20
	// maxCompressionRatio applies to parts above maxMetadataSize. Worksheets typically have a ratio below 20.
	maxCompressionRatio = 200
)

// archive is the zip container of a workbook.
type archive struct {
	ctx  context.Context
	size int64
	// parts is keyed by lower-case name, since part names are case-insensitive.
	parts map[string]*zip.File
}

func openArchive(ctx context.Context, content *io.SectionReader) (*archive, error) {
	reader, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil, fmt.Errorf("the workbook is truncated, encrypted or not in the .xlsx format: %w", err)
	}
	reader.RegisterDecompressor(zip.Deflate, flate.NewReader)
	a := &archive{ctx: ctx, size: content.Size(), parts: make(map[string]*zip.File, len(reader.File))}
	for _, part := range reader.File {
		a.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	return a, nil
}

// openPart checks the declared size, which archive/zip enforces while it reads. The reader need not be closed.
func (a *archive) openPart(name string, maxSize uint64) (io.Reader, error) {
	part := a.parts[strings.ToLower(name)]
	switch {
	case part == nil:
		return nil, fmt.Errorf("the zip archive is not a valid .xlsx workbook: it lacks the part %q", name)
	case part.UncompressedSize64 > maxSize:
		return nil, fmt.Errorf("part %q exceeds the limit of %d MB after decompression: split the workbook, or export it as CSV", name,
			maxSize>>20)
	case part.UncompressedSize64 > max(maxMetadataSize, maxCompressionRatio*min(part.CompressedSize64, uint64(a.size))):
		return nil, fmt.Errorf("part %q exceeds the compression ratio limit of %d: export the data as CSV", name, maxCompressionRatio)
	}
	content, err := part.Open()
	if err != nil {
		return nil, fmt.Errorf("part %q: %w", name, err)
	}
	return cancelableReader{a.ctx, content}, nil
}

type cancelableReader struct {
	ctx context.Context
	io.Reader
}

func (r cancelableReader) Read(buffer []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(buffer)
}

// decodePart unmarshals a metadata part.
func decodePart[Document any](a *archive, name string) (document Document, err error) {
	content, err := a.openPart(name, maxMetadataSize)
	if err != nil {
		return document, err
	}
	if err := xml.NewDecoder(content).Decode(&document); err != nil {
		// The decoder's error may quote the content.
		return document, errors.Join(a.ctx.Err(), fmt.Errorf("part %q: %w", name, errInvalidXML))
	}
	return document, nil
}

// relationship links a part to another.
type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// readRelationships returns the relationships of a part, or of the package if name is empty.
// Each Type is reduced to its last segment, and each Target is a part name.
func (a *archive) readRelationships(name string) ([]relationship, error) {
	directory, file := path.Split(name)
	document, err := decodePart[struct{ Relationship []relationship }](a, directory+"_rels/"+file+".rels")
	for i := range document.Relationship {
		r := &document.Relationship[i]
		if !path.IsAbs(r.Target) {
			r.Target = path.Join("/", directory, r.Target)
		}
		r.Type, r.Target = path.Base(r.Type), r.Target[1:]
	}
	return document.Relationship, err
}
