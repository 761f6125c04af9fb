package xlsx

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
)

// workbook is what the worksheets of a file share.
type workbook struct {
	*archive
	sheets        []worksheet
	sharedStrings sharedStrings
	// numberKinds is indexed by a cell's style.
	numberKinds []numberKind
	uses1904    bool
	// needsRecalculation is set if the writer instructs Excel to calculate every formula on opening.
	needsRecalculation bool
}

type worksheet struct{ name, part string }

type workbookDocument struct {
	Properties struct {
		Date1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Calculation struct {
		FullCalcOnLoad bool `xml:"fullCalcOnLoad,attr"`
	} `xml:"calcPr"`
	Sheets []struct {
		Name           string `xml:"name,attr"`
		RelationshipID string `xml:"id,attr"`
	} `xml:"sheets>sheet"`
}

func openWorkbook(ctx context.Context, content *io.SectionReader) (*workbook, error) {
	a, err := openArchive(ctx, content)
	if err != nil {
		return nil, err
	}
	roots, err := a.readRelationships("")
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(roots, func(r relationship) bool { return r.Type == "officeDocument" && strings.HasSuffix(r.Target, ".xml") })
	if index < 0 {
		return nil, errors.New("the file is not an .xlsx workbook: if it is an .xlsb workbook, save it as .xlsx")
	}
	document, err := decodePart[workbookDocument](a, roots[index].Target)
	if err != nil {
		return nil, err
	}
	if len(document.Sheets) == 0 {
		return nil, errors.New("the file is an Office document without worksheets: export the data as .xlsx or CSV")
	}
	book := &workbook{archive: a, uses1904: document.Properties.Date1904, needsRecalculation: document.Calculation.FullCalcOnLoad}
	return book, book.readParts(roots[index].Target, &document)
}

func (b *workbook) readParts(workbookPart string, document *workbookDocument) error {
	relationships, err := b.readRelationships(workbookPart)
	if err != nil {
		return err
	}
	partsByType, sheetPartsByID := map[string]string{}, map[string]string{}
	for _, r := range relationships {
		partsByType[r.Type] = r.Target
		if r.Type == "worksheet" {
			sheetPartsByID[r.ID] = r.Target
		}
	}
	for _, sheet := range document.Sheets {
		// A chart sheet has another type of relationship.
		if part, ok := sheetPartsByID[sheet.RelationshipID]; ok {
			b.sheets = append(b.sheets, worksheet{sheet.Name, part})
			delete(sheetPartsByID, sheet.RelationshipID)
		}
	}
	if part, ok := partsByType["styles"]; ok {
		b.numberKinds, err = readNumberKinds(b.archive, part)
	}
	if part, ok := partsByType["sharedStrings"]; ok && err == nil {
		b.sharedStrings, err = readSharedStrings(b.archive, part)
	}
	return err
}

// selectSheet returns the worksheet with the given name in any letter case or, if name is empty, the only one with data.
func (b *workbook) selectSheet(name string) (worksheet, error) {
	if name != "" {
		if index := slices.IndexFunc(b.sheets, func(s worksheet) bool { return strings.EqualFold(s.name, name) }); index >= 0 {
			return b.sheets[index], nil
		}
		return worksheet{}, newSheetError(fmt.Sprintf("the workbook has no worksheet %q, only", name), b.sheets)
	}
	var withData []worksheet
	isChecked := map[string]bool{}
	for _, sheet := range b.sheets {
		if isChecked[sheet.part] {
			continue
		}
		isChecked[sheet.part] = true
		rows, err := b.openSheet(sheet)
		if err != nil {
			return sheet, err
		}
		// A sheet with an invalid cell has data too. Reading it reports the error.
		if err := rows.readRow(); !errors.Is(err, io.EOF) {
			withData = append(withData, sheet)
		}
	}
	switch len(withData) {
	case 0:
		return worksheet{}, errors.New("no worksheet of the workbook contains data")
	case 1:
		return withData[0], nil
	}
	return worksheet{}, newSheetError("several worksheets contain data:", withData)
}

func newSheetError(cause string, sheets []worksheet) error {
	const maxListed = 50
	var names []string
	for _, sheet := range sheets[:min(len(sheets), maxListed)] {
		names = append(names, strconv.Quote(sheet.name))
	}
	if len(sheets) > maxListed {
		names = append(names, fmt.Sprintf("and %d more", len(sheets)-maxListed))
	}
	return diag.New("", diag.Position{}, "%s %s", cause, strings.Join(names, ", ")).WithRemedy("To select one", diag.Option("sheet", "")).Err()
}

// sharedStrings is the table of texts that cells refer to by index.
type sharedStrings struct {
	text []byte
	// ends has the offset in text after each entry.
	ends []uint32
}

func readSharedStrings(a *archive, part string) (table sharedStrings, err error) {
	content, err := a.openPart(part, maxSharedStringsSize)
	if err != nil {
		return table, err
	}
	scanner := newXMLScanner(content)
	for scanner.scanTag() {
		if !scanner.isEnd && string(scanner.name) == "si" {
			table.text = scanner.appendRichText(table.text)
			table.ends = append(table.ends, uint32(len(table.text)))
		}
	}
	if !errors.Is(scanner.err, io.EOF) {
		return table, fmt.Errorf("part %q: %w", part, scanner.err)
	}
	return table, nil
}

func (s *sharedStrings) lookUp(index int) (text []byte, ok bool) {
	if index < 0 || index >= len(s.ends) {
		return nil, false
	}
	var start uint32
	if index > 0 {
		start = s.ends[index-1]
	}
	return s.text[start:s.ends[index]], true
}
