package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
)

const (
	// readBudget is shared by the columns, each of which reads at its own offset in the file.
	readBudget = 16 << 20
	batchSize  = 256
)

var errCorruptData = errors.New("the Parquet data is corrupt: copy or export the file again")

// WriteJSON writes each record as one line, with the columns that Describe returns.
// Bytes are base64 unless isTextColumn, which may be nil, returns true.
func WriteJSON(ctx context.Context, file *io.SectionReader, isTextColumn fileschema.IsTextColumn, out io.Writer) (err error) {
	metadata, root, err := parseFooter(file, isTextColumn)
	if err != nil {
		return err
	}
	// The library trusts the sizes in a page, and panics on some that are wrong.
	defer func() {
		if recover() != nil {
			err = errCorruptData
		}
	}()
	writer := fileschema.NewWriter(out)
	var decoders []*parquet.Column
	for _, group := range metadata.RowGroups {
		if decoders == nil {
			if decoders, err = newLeafDecoders(metadata.Schema, len(group.Columns)); err != nil {
				return fmt.Errorf("its Parquet data cannot be read: %w", err)
			}
		}
		if err := writeRowGroup(ctx, writer, root, file, decoders, group); err != nil {
			return err
		}
	}
	return writer.Flush()
}

func writeRowGroup(
	ctx context.Context, writer *fileschema.Writer, root column, file *io.SectionReader, decoders []*parquet.Column, group rowGroup,
) error {
	a := &assembler{Writer: writer}
	for i, decoder := range decoders {
		bufferSize := min(max(readBudget/len(decoders), 4<<10), 1<<20)
		leaf := &cursor{pages: decoder.PagesFrom(newPageStream(file, &group.Columns[i].Metadata, bufferSize))}
		defer leaf.close()
		a.leaves = append(a.leaves, leaf)
	}
	for range group.RecordCount {
		root.write(a)
		if err := errors.Join(writer.EndRecord(), ctx.Err()); err != nil {
			return err
		}
	}
	for leaf := range a.leaves {
		if _, hasUnreadValues := a.peekValue(leaf); hasUnreadValues || a.HasFailed() {
			return errCorruptData
		}
	}
	return nil
}

// assembler builds records from the values of their leaf columns.
type assembler struct {
	*fileschema.Writer
	leaves []*cursor
}

// checkPresent reports whether n has a value next. If not, it skips the
// null that each leaf below has instead.
func (a *assembler) checkPresent(n *node) bool {
	if n.firstLeaf < n.endLeaf {
		if next, ok := a.peekValue(n.firstLeaf); ok && next.DefinitionLevel() >= n.definitionLevel {
			return true
		}
	}
	for leaf := n.firstLeaf; leaf < n.endLeaf; leaf++ {
		a.readValue(leaf)
	}
	return false
}

// continuesList reports whether the next value belongs to the current list at n.
func (a *assembler) continuesList(n *node) bool {
	next, ok := a.peekValue(n.firstLeaf)
	return ok && next.RepetitionLevel() == n.repetitionLevel
}

func (a *assembler) readValue(leaf int) parquet.Value {
	next, ok := a.peekValue(leaf)
	if ok {
		a.leaves[leaf].unread = a.leaves[leaf].unread[1:]
	} else {
		a.Fail(errCorruptData)
	}
	return next
}

func (a *assembler) peekValue(leaf int) (next parquet.Value, ok bool) {
	c := a.leaves[leaf]
	for len(c.unread) == 0 {
		if err := c.readBatch(); errors.Is(err, io.EOF) {
			return next, false
		} else if errors.Is(err, errCorruptData) {
			a.Fail(errCorruptData)
			return next, false
		} else if err != nil {
			a.Fail(fmt.Errorf("the Parquet data cannot be read: %w", err))
			return next, false
		}
	}
	return c.unread[0], !a.HasFailed()
}

// cursor reads the values of one column chunk. Each is valid until the next readBatch.
type cursor struct {
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader

	batch  [batchSize]parquet.Value
	unread []parquet.Value
}

func (c *cursor) readBatch() (err error) {
	if c.values == nil {
		parquet.Release(c.page)
		if c.page, err = c.pages.ReadPage(); err != nil {
			return err
		}
		c.values = c.page.Values()
	}
	n, err := c.values.ReadValues(c.batch[:])
	c.unread = c.batch[:n]
	if errors.Is(err, io.EOF) || err == nil && n == 0 {
		c.values, err = nil, nil
	}
	return err
}

func (c *cursor) close() {
	parquet.Release(c.page)
	_ = c.pages.Close() // Nothing was written.
}
