package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

// input describes generated files. The same description always gives the same bytes.
type input struct {
	// name is also the file name. A name that ends in .gz is compressed.
	name      string
	megabytes float64
	// writeRecord appends one record, without the separator.
	writeRecord func(g *generator)
	// writeContent, if set, writes a binary file instead of records.
	writeContent func(out io.Writer, size int64, g *generator) error
	// header, separator and footer go before, between and after the records. The
	// separator is a line break unless set, and a line break ends the file.
	header, separator, footer string
	// fileCount, if set, makes the input a directory of that many files.
	fileCount int
}

// generateFiles writes the input unless it exists, and returns its path and
// its size before compression.
func (in input) generateFiles(dir string, scale float64) (path string, size int64, err error) {
	size = int64(in.megabytes * scale * 1e6)
	path = filepath.Join(dir, fmt.Sprintf("%d-%s", size, in.name))
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return path, size, err
	}
	g := &generator{Rand: rand.New(rand.NewPCG(1, uint64(len(in.name))))}
	temporaryPath := path + ".partial"
	if in.fileCount == 0 {
		err = in.writeFile(temporaryPath, size, g)
	} else {
		err = os.MkdirAll(temporaryPath, 0o750)
		for i := 0; i < in.fileCount && err == nil; i++ {
			err = in.writeFile(filepath.Join(temporaryPath, fmt.Sprintf("%05d%s", i, filepath.Ext(in.name))), size/int64(in.fileCount), g)
		}
	}
	if err != nil {
		return "", 0, err
	}
	return path, size, os.Rename(temporaryPath, path)
}

func (in input) writeFile(path string, size int64, g *generator) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if in.writeContent != nil {
		return in.writeContent(file, size, g)
	}
	var sink io.Writer = file
	if strings.HasSuffix(in.name, ".gz") {
		compressor := gzip.NewWriter(file)
		defer func() { err = errors.Join(err, compressor.Close()) }()
		sink = compressor
	}
	out := bufio.NewWriterSize(sink, 64<<10)
	for prefix := in.header; size > 0; g.recordIndex++ {
		g.out = append(g.out[:0], prefix...)
		in.writeRecord(g)
		_, _ = out.Write(g.out) // Flush reports the error.
		size -= int64(len(g.out))
		prefix = cmp.Or(in.separator, "\n")
	}
	_, _ = out.WriteString(in.footer + "\n")
	return out.Flush()
}

// generator writes random values.
type generator struct {
	*rand.Rand
	out []byte
	// recordIndex is the index of the current record.
	recordIndex int
}

func (g *generator) printf(format string, args ...any) { g.out = fmt.Appendf(g.out, format, args...) }

func (g *generator) randomChoice(choices ...string) string { return choices[g.IntN(len(choices))] }

// randomBool is true with a probability of percent.
func (g *generator) randomBool(percent int) bool { return g.IntN(100) < percent }

var vocabulary = strings.Fields(`a the of and to in kiln glaze clay firing shelf cone batch studio wheel slip ochre teal
	matt gloss bisque stoneware porcelain earthenware thermocouple reduction oxidation delivered cracked morning workshop`)

// randomWords returns between low and high words of plain text.
func (g *generator) randomWords(low, high int) string {
	words := make([]string, low+g.IntN(high-low+1))
	for i := range words {
		words[i] = g.randomChoice(vocabulary...)
	}
	return strings.Join(words, " ")
}

// randomInteger returns an integer with at most the given number of digits, each length equally likely.
func (g *generator) randomInteger(digits int) int64 {
	limit := int64(10)
	for range g.IntN(digits) {
		limit *= 10
	}
	return g.Int64N(limit)
}

func (g *generator) randomTime() time.Time {
	return time.UnixMicro(1_600_000_000_000_000 + g.Int64N(200_000_000_000_000)).UTC()
}

func (g *generator) randomUUID() string {
	return fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", g.Uint32(), g.IntN(1<<16), g.IntN(1<<12), g.IntN(1<<12), g.Int64N(1<<48))
}
