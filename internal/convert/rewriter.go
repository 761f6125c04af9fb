package convert

import (
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
)

// rewriter implements format.RecordSink. It buffers the lines of one chunk.
type rewriter struct {
	conversion *conversion
	file       *format.File
	// partitions are the values in the directories of file.
	partitions []partitionValue

	out         []byte
	recordCount int64

	// text is the JSON that is being rewritten.
	text []byte
	// presentFields is a stack of the mandatory fields that the open objects have had so far.
	presentFields []*column
	scratch       []byte
	isoParser     temporal.ISOParser
}

func (r *rewriter) BeginChunk(file *format.File) {
	if r.file != file {
		r.file, r.partitions = file, r.encodePartitionValues(file)
	}
	r.out, r.recordCount = r.out[:0], 0
}

func (r *rewriter) CommitChunk() error {
	r.conversion.writtenCount += r.recordCount
	if len(r.out) == 0 {
		return nil
	}
	_, err := r.conversion.out.Write(r.out)
	return err
}

// endRecord completes the line that starts at r.out[start].
func (r *rewriter) endRecord(start int) error {
	if err := r.addPartitionValues(start); err != nil {
		return err
	}
	r.out = append(r.out, '\n')
	r.recordCount++
	if len(r.out)-start > chunk.MaxRecordSize {
		return chunk.ErrRecordTooLarge
	}
	return nil
}

// closeContainer ends an array or object, each of whose values was followed by a comma.
func (r *rewriter) closeContainer(bracket byte) {
	if last := len(r.out) - 1; r.out[last] == ',' {
		r.out[last] = bracket
	} else {
		r.out = append(r.out, bracket)
	}
}
