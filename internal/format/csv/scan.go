package csv

import "sync"

// scanner profiles the chunks of one file that one worker reads.
type scanner struct {
	walker     walker
	classifier classifier
	columns    []columnProfile
	run        columnRun
	unquoted   []byte
}

// scannerPool lets many small files share buffers.
var scannerPool = sync.Pool{New: func() any { return new(scanner) }}

// newScanner returns a scanner with empty columns. Hints is parallel to the layout's names.
func newScanner(layout *fileLayout, hints []typeHint) *scanner {
	s, _ := scannerPool.Get().(*scanner)
	s.walker, s.columns = newWalker(layout, s.walker.bounds), make([]columnProfile, len(hints))
	s.classifier.markers, s.classifier.isTyped = newMarkerSet(layout.Options), layout.Options.isTyped()
	s.run = columnRun{pad: noQuote}
	if layout.Padded {
		s.run.pad = ' '
	}
	if layout.Options.NullMarkers != nil {
		s.run.customMarkers = &s.classifier.markers
	}
	for i := range s.columns {
		s.columns[i].hint = hints[i]
	}
	return s
}

// scanBatch scans column by column, so that consecutive cells take the same branches.
func (s *scanner) scanBatch(b *batch) error {
	cellCount := b.rowCount * b.width
	for index := range min(b.width, len(s.columns)) {
		column := &s.columns[index]
		for i := index; i < cellCount; i += b.width {
			if b.strict {
				i = s.skipKnownCells(column, b, i)
			}
			if i < cellCount {
				text, quoted := s.walker.layout.readContent(b.rawCell(i), &s.unquoted)
				column.addCell(&s.classifier, text, quoted, b.LocateLazily(int(b.bounds[i])+1))
			}
		}
	}
	for index := b.width; index < len(s.columns); index++ {
		if column := &s.columns[index]; column.addCount(lexicalClass{Kind: emptyCell}, int64(b.rowCount), b.LocateLazily(int(b.bounds[0])+1)) {
			column.fastPath = column.buildFastPath(s.classifier.markers.list)
		}
	}
	return nil
}

// releaseBuffers returns the scanner to the pool.
func (s *scanner) releaseBuffers() {
	s.columns, s.unquoted, s.classifier.scratch, s.run = nil, nil, nil, columnRun{}
	scannerPool.Put(s)
}
