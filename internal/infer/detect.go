package infer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// remediesByMIMEType cover the binary files that users most often mistake for samples. An entry also covers its subtypes.
var remediesByMIMEType = map[string]string{
	"application/zip":           "an .ods spreadsheet or a zip archive: save the sheet as .xlsx or CSV, or extract the archive",
	"application/x-ole-storage": "an .xls or encrypted workbook, or another Office document: save it as .xlsx or CSV",
	"application/x-bzip2":       "compressed with bzip2: decompress it, or compress it with gzip or zstd",
	"application/x-xz":          "compressed with xz: decompress it, or compress it with gzip or zstd",
	"application/x-tar":         "a tar archive: extract it, and compress each file with gzip or zstd if needed",
}

// detectFormat returns the index of the file's format in r.formats. It decodes the stream of a text format.
func (r *Request) detectFormat(stream *source.Stream, file *format.File) (int, error) {
	index := slices.IndexFunc(r.formats, func(f format.Format) bool { return f.Traits().Name == r.Format })
	isExplicit := index >= 0
	if !isExplicit {
		index, _ = findBestFormat(r.formats, false, file.Name, stream.Head())
	}
	if index >= 0 && !r.formats[index].Traits().IsText {
		return index, nil
	}
	stream.Decode(r.encoding)
	file.Encoding, file.HasBOM = stream.Encoding, stream.HasBOM
	if err := checkIsText(stream.Head()); err != nil {
		return index, err
	}
	var confidence format.Confidence
	if isExplicit {
		// The format of the samples does not apply to a contract among them, unless it too recognizes the file.
		if selected := r.formats[index]; selected.Traits().IsContract || selected.Detect(file.Name, stream.Head()) > format.Fallback {
			return index, nil
		}
	} else {
		if err := checkIsNotCode(stream.Head()); err != nil {
			return index, err
		}
		index, confidence = findBestFormat(r.formats, true, file.Name, stream.Head())
	}
	contractIndex, err := r.detectContract(stream, file.Name, max(confidence, format.ByContent))
	if err != nil || contractIndex >= 0 {
		return contractIndex, err
	}
	file.IsFormatFromContent = !isExplicit && confidence < format.ByExtension
	return index, nil
}

// findBestFormat considers either the text formats of data or the binary ones. It returns -1 if none matches.
func findBestFormat(formats []format.Format, isText bool, name string, head []byte) (index int, best format.Confidence) {
	index = -1
	for i, candidate := range formats {
		if traits := candidate.Traits(); traits.IsText != isText || traits.IsContract {
			continue
		}
		if confidence := candidate.Detect(name, head); confidence > best {
			index, best = i, confidence
		}
	}
	return index, best
}

// checkIsText rejects binary content. Signatures are consulted only then, because short ones also match CSV headers.
func checkIsText(head []byte) error {
	if bytes.HasPrefix(head, []byte("version https://git-lfs.")) {
		return errors.New("the file is a Git LFS pointer: run `git lfs pull` to get its content")
	}
	if !isBinary(head) || bytes.HasPrefix(head, []byte(`{"`)) {
		return nil
	}
	detected := mimetype.Detect(head)
	for mimeType := detected; mimeType != nil; mimeType = mimeType.Parent() {
		if remedy, ok := remediesByMIMEType[mimeType.String()]; ok {
			return fmt.Errorf("the file is %s", remedy)
		}
	}
	return fmt.Errorf("the file is binary (%s), or UTF-16 without a byte order mark: use one of the formats %s, or set encoding",
		detected, strings.Join(ListFormatNames(), ", "))
}

// isBinary tolerates an occasional control character in text.
func isBinary(head []byte) bool {
	const hiveDelimiter = 0x01
	controlCount := 0
	for _, c := range head {
		if c < '\t' && c != hiveDelimiter {
			controlCount++
		}
	}
	return controlCount > 1 && 100*controlCount > len(head)
}

// checkIsNotCode rejects the exports that would otherwise be read as delimited text, with values as column names.
func checkIsNotCode(head []byte) error {
	start := strings.ToLower(string(bytes.TrimSpace(head)))
	hasPrefix := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(start, prefix) })
	}
	firstLine, _, _ := strings.Cut(start, "\n")
	switch {
	case hasPrefix("<?xml", "<!doctype", "<html", "<head>", "<table"),
		hasPrefix("<") && strings.Contains(start, "</") && !strings.ContainsAny(firstLine, ",;\t|"):
		return errors.New("the file is XML or HTML: export the data as CSV or JSON")
	case hasPrefix("insert into ", "create table ", "-- mysql dump", "-- mariadb dump", "--\n-- postgresql", "pragma foreign_keys"):
		return errors.New("the file is an SQL dump: export each table as CSV or JSON")
	}
	return nil
}
