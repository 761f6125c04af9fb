package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// writeOutput runs write on the file at path, or on standard output if path is
// empty or "-". The file is renamed into place only after write has succeeded, so a failed
// run preserves an existing file. A path that ends in .gz or .zst is compressed.
// The writer is not buffered: write complete lines, many per call.
func writeOutput(cmd *cobra.Command, path string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		if out := cmd.OutOrStdout(); isTerminal(out) {
			return write(terminalWriter{out})
		}
		return write(cmd.OutOrStdout())
	}
	write = withCompression(path, write)
	existing, err := os.Stat(path)
	if err != nil || existing.Mode().IsRegular() {
		return replaceFile(path, existing, write)
	}
	// A pipe or a device, such as /dev/null, must not be replaced.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func writeText(cmd *cobra.Command, path, text string) error {
	return writeOutput(cmd, path, func(out io.Writer) error {
		_, err := io.WriteString(out, text)
		return err
	})
}

// replaceFile writes a temporary file in the directory of path, and renames it. A replaced file keeps its permissions.
func replaceFile(path string, existing fs.FileInfo, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := fs.FileMode(0o666)
	if existing != nil {
		mode = existing.Mode().Perm()
	}
	temporaryPath := filepath.Join(filepath.Dir(path), ".bqschema-"+rand.Text()+".partial")
	file, err := os.OpenFile(temporaryPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	if existing != nil {
		_ = file.Chmod(mode) // undoes the umask, where the file system has permissions
	}
	err = errors.Join(write(file), file.Close())
	if err == nil {
		err = os.Rename(temporaryPath, path)
	}
	if err != nil {
		_ = os.Remove(temporaryPath)
	}
	return err
}

func withCompression(path string, write func(io.Writer) error) func(io.Writer) error {
	return func(file io.Writer) (err error) {
		var compressor io.WriteCloser
		switch strings.ToLower(filepath.Ext(path)) {
		case ".gz":
			compressor = gzip.NewWriter(file)
		case ".zst":
			if compressor, err = zstd.NewWriter(file); err != nil {
				return err
			}
		default:
			return write(file)
		}
		return errors.Join(write(compressor), compressor.Close())
	}
}

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// terminalWriter escapes control characters, so that values cannot send commands to the terminal.
type terminalWriter struct{ terminal io.Writer }

func (w terminalWriter) Write(lines []byte) (int, error) {
	if _, err := io.WriteString(w.terminal, escapeControlCharacters(string(lines))); err != nil {
		return 0, err
	}
	return len(lines), nil
}

// escapeControlCharacters escapes control characters other than newlines, so that a file or
// column name cannot send commands to the terminal.
func escapeControlCharacters(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
