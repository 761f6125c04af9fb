package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

const lz4FrameMagic = "\x04\x22\x4d\x18"

// decompressPage returns the content of a page whose header declares size bytes. It may use the memory of scratch.
func decompressPage(codec format.CompressionCodec, compressed []byte, size int, scratch *bytes.Buffer) ([]byte, error) {
	if codec == format.Uncompressed || len(compressed) == 0 {
		return compressed, nil
	}
	scratch.Grow(size)
	content := scratch.AvailableBuffer()[:size]
	var err error
	switch codec {
	case format.Lz4, format.Lz4Raw:
		content, err = decompressLZ4(content, compressed)
	case format.Snappy, format.Gzip, format.Brotli, format.Zstd:
		content, err = parquet.LookupCompressionCodec(codec).Decode(content, compressed)
	default:
		return nil, fmt.Errorf("the compression codec %s is not supported: export the file with Snappy, gzip or zstd", codec)
	}
	if err != nil {
		return nil, errCorruptData
	}
	return content, nil
}

// decompressLZ4 accepts each layout that writers have used for the codec LZ4: Hadoop's framing, an LZ4 frame and a raw block.
func decompressLZ4(content, compressed []byte) ([]byte, error) {
	if decompressHadoopLZ4(content, compressed) {
		return content, nil
	}
	if bytes.HasPrefix(compressed, []byte(lz4FrameMagic)) {
		_, err := io.ReadFull(lz4.NewReader(bytes.NewReader(compressed)), content)
		return content, err
	}
	size, err := lz4.UncompressBlock(compressed, content)
	return content[:max(size, 0)], err
}

// decompressHadoopLZ4 reports whether compressed has Hadoop's framing and fills content exactly. Each frame is its
// uncompressed size and then one or more raw blocks, each after its compressed size. Sizes are 32-bit big-endian.
func decompressHadoopLZ4(content, compressed []byte) bool {
	const prefixSize = 4
	readSize := func() (size int64, ok bool) {
		if len(compressed) < prefixSize {
			return 0, false
		}
		size, compressed = int64(binary.BigEndian.Uint32(compressed)), compressed[prefixSize:]
		return size, true
	}
	for len(compressed) > 0 {
		remaining, ok := readSize()
		if !ok || remaining > int64(len(content)) {
			return false
		}
		for isFirst := true; remaining > 0 || isFirst && len(compressed) > 0; isFirst = false {
			blockSize, ok := readSize()
			if !ok || blockSize > int64(len(compressed)) {
				return false
			}
			count, err := lz4.UncompressBlock(compressed[:blockSize], content[:remaining])
			if err != nil {
				return false
			}
			content, compressed, remaining = content[count:], compressed[blockSize:], remaining-int64(count)
		}
	}
	return len(content) == 0
}
