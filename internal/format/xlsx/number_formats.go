package xlsx

import (
	"strings"

	"github.com/xuri/nfp"
)

// numberKind is what a stored number denotes. Only the cell's number format distinguishes a date from a quantity.
type numberKind uint8

const (
	quantity numberKind = iota
	date
	timeOfDay
	dateTime
)

// builtInKind returns the kind of a number format that the file does not define. Those from 27 on are East Asian and Thai.
func builtInKind(id int) numberKind {
	switch {
	case id == 22, id == 77:
		return dateTime
	case 18 <= id && id <= 21, 32 <= id && id <= 35, id == 45, id == 47, id == 75, id == 76, id == 78, id == 80:
		return timeOfDay
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58, 71 <= id && id <= 74, id == 81:
		return date
	}
	return quantity
}

// classifyFormatCode returns the kind of the code's section for positive numbers. An elapsed time such as [h]:mm is a quantity of days.
func classifyFormatCode(code string) numberKind {
	// maxCodeLength is above Excel's limit of 255 characters.
	const maxCodeLength = 1024
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code[:min(len(code), maxCodeLength)])
	if len(sections) == 0 {
		return quantity
	}
	var tokens []string
	for _, token := range sections[0].Items {
		switch token.TType {
		case nfp.TokenTypeElapsedDateTimes:
			return quantity
		case nfp.TokenTypeDateTimes:
			tokens = append(tokens, token.TValue)
		}
	}
	fields := strings.ToLower(strings.Join(tokens, " "))
	// An m is minutes beside hours or seconds, and otherwise the month.
	hasTime := strings.ContainsAny(fields, "hs")
	hasDate := strings.ContainsAny(fields, "yd") || strings.Contains(fields, "mmm") || strings.Contains(fields, "m") && !hasTime
	switch {
	case hasDate && hasTime:
		return dateTime
	case hasDate:
		return date
	case hasTime:
		return timeOfDay
	}
	return quantity
}

type numberFormat struct {
	ID   int    `xml:"numFmtId,attr"`
	Code string `xml:"formatCode,attr"`
}

// readNumberKinds returns the numberKind of each cell style.
func readNumberKinds(a *archive, part string) ([]numberKind, error) {
	document, err := decodePart[struct {
		Formats []numberFormat `xml:"numFmts>numFmt"`
		Styles  []numberFormat `xml:"cellXfs>xf"`
	}](a, part)
	codes, kindsByID := map[int]string{}, map[int]numberKind{}
	for _, defined := range document.Formats {
		codes[defined.ID] = defined.Code
	}
	kinds := make([]numberKind, len(document.Styles))
	for i, style := range document.Styles {
		kind, isCached := kindsByID[style.ID]
		if code, isDefined := codes[style.ID]; !isCached && isDefined {
			kind = classifyFormatCode(code)
		} else if !isCached {
			kind = builtInKind(style.ID)
		}
		kinds[i], kindsByID[style.ID] = kind, kind
	}
	return kinds, err
}
