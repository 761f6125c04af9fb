package parquet_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/parquet"
)

// customCodec writes pages as other Parquet implementations do.
type customCodec struct {
	compress.Codec
	id     format.CompressionCodec
	encode func(content []byte) []byte
}

func (c customCodec) CompressionCodec() format.CompressionCodec { return c.id }

func (c customCodec) Encode(_, content []byte) ([]byte, error) { return c.encode(content), nil }

func compressLZ4Block(content []byte) []byte {
	block, _ := library.Lz4Raw.Encode(nil, content)
	return block
}

func compressHadoopFrame(blocks ...[]byte) []byte {
	frame := binary.BigEndian.AppendUint32(nil, uint32(len(slices.Concat(blocks...))))
	for _, block := range blocks {
		compressed := compressLZ4Block(block)
		frame = append(binary.BigEndian.AppendUint32(frame, uint32(len(compressed))), compressed...)
	}
	return frame
}

func convertToJSON(t *testing.T, file []byte) string {
	t.Helper()
	var lines strings.Builder
	if err := parquet.WriteJSON(t.Context(), newSection(file), nil, &lines); err != nil {
		t.Fatal(err)
	}
	return lines.String()
}

func TestWriteJSON_DeprecatedLZ4(t *testing.T) {
	records := generateOrders(200)
	expected := convertToJSON(t, writeOrderFile(t, records))
	for name, encode := range map[string]func([]byte) []byte{
		"raw block":    compressLZ4Block,
		"Hadoop frame": func(content []byte) []byte { return compressHadoopFrame(content) },
		"two Hadoop frames": func(content []byte) []byte {
			return slices.Concat(compressHadoopFrame(content[:len(content)/2]), compressHadoopFrame(content[len(content)/2:]))
		},
		"two blocks in a Hadoop frame": func(content []byte) []byte {
			return compressHadoopFrame(content[:len(content)/2], content[len(content)/2:])
		},
		"LZ4 frame": func(content []byte) []byte {
			var frame bytes.Buffer
			writer := lz4.NewWriter(&frame)
			_ = writer.Apply(lz4.BlockSizeOption(lz4.Block64Kb))
			_, _ = writer.Write(content)
			_ = writer.Close()
			return frame.Bytes()
		},
	} {
		for _, version := range []int{1, 2} {
			codec := customCodec{&library.Lz4Raw, format.Lz4, encode}
			if convertToJSON(t, writeOrderFile(t, records, library.Compression(codec), library.DataPageVersion(version))) != expected {
				t.Errorf("%s, page version %d: the records differ from those of the uncompressed file", name, version)
			}
		}
	}
}

func TestWriteJSON_CorruptLZ4ReturnsError(t *testing.T) {
	codec := customCodec{&library.Lz4Raw, format.Lz4Raw, func([]byte) []byte { return []byte{0x0f, 0xff, 0xff, 0} }}
	err := parquet.WriteJSON(t.Context(), newSection(writeOrderFile(t, generateOrders(3), library.Compression(codec))), nil, new(bytes.Buffer))
	if err == nil {
		t.Error("expected an error for an invalid LZ4 block")
	}
}

func TestWriteJSON_EmptyCompressedPage(t *testing.T) {
	type row struct {
		Value *float32 `parquet:"value"`
	}
	var file bytes.Buffer
	codec := customCodec{&library.Snappy, format.Snappy, func([]byte) []byte { return nil }}
	if err := library.Write(&file, []row{{}, {}}, library.Compression(codec), library.DataPageVersion(2)); err != nil {
		t.Fatal(err)
	}
	if actual := convertToJSON(t, file.Bytes()); actual != "{\"value\":null}\n{\"value\":null}\n" {
		t.Errorf("got %q, expected two nulls", actual)
	}
}

func TestWriteJSON_MetadataKeyWithoutValue(t *testing.T) {
	file := writeOrderFile(t, generateOrders(3))
	withMetadata := editFooter(t, file, func(metadata *format.FileMetaData) {
		metadata.RowGroups[0].Columns[0].MetaData.KeyValueMetadata = []format.KeyValue{{Key: "key", Value: "marker"}}
	})
	// The library always writes the value, so the field is replaced by a longer key of the same total size.
	withoutValue := bytes.Replace(withMetadata, []byte("\x03key\x18\x06marker"), []byte("\x0bkey-no-text"), 1)
	if bytes.Equal(withoutValue, withMetadata) {
		t.Fatal("the encoded metadata was not found")
	}
	if convertToJSON(t, withoutValue) != convertToJSON(t, file) {
		t.Error("column chunk metadata changed the records")
	}
}

// editFooter returns file with the same data and an edited footer.
func editFooter(t *testing.T, file []byte, edit func(*format.FileMetaData)) []byte {
	t.Helper()
	opened, err := library.OpenFile(newSection(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	edit(opened.Metadata())
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), opened.Metadata())
	if err != nil {
		t.Fatal(err)
	}
	trailer := len(file) - 8
	data := file[:trailer-int(binary.LittleEndian.Uint32(file[trailer:]))]
	return slices.Concat(data, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(parquet.Magic))
}
