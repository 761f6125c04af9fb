package source

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/bqschema/terraform-provider-bqschema/internal/gcs"
)

// newBucketFinder serves the objects as bucket "b". It also returns a function
// that lists the Range header of each download so far.
func newBucketFinder(t *testing.T, objects map[string][]byte) (Finder, func() []string) {
	t.Helper()
	options := fakestorage.Options{NoListener: true}
	for name, content := range objects {
		options.InitialObjects = append(options.InitialObjects,
			fakestorage.Object{ObjectAttrs: fakestorage.ObjectAttrs{BucketName: "b", Name: name}, Content: content})
	}
	fake, err := fakestorage.NewServerWithOptions(options)
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	var ranges []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("alt") == "media" {
			mu.Lock()
			ranges = append(ranges, r.Header.Get("Range"))
			mu.Unlock()
		}
		fake.HTTPHandler().ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	client, err := gcs.New(t.Context(), server.Client(), server.URL+"/storage/v1/")
	if err != nil {
		t.Fatal(err)
	}
	return Finder{Buckets: CloudStorage{Client: client}}, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(ranges)
	}
}

func TestFind_BucketEntries(t *testing.T) {
	objects := map[string][]byte{}
	for name := range strings.FieldsSeq(`top.json in/ in/a.json in/b.csv in/_SUCCESS in/.hidden.json in/deep/c.json
		in/deep_$folder$ inner.json x[1].json x1.json old[2]/d.json day=1/e.json day=2/e.json`) {
		objects[name] = nil
	}
	finder, _ := newBucketFinder(t, objects)
	for entry, expected := range map[string]string{
		"in/a.json":        "in/a.json",
		"in/_SUCCESS":      "in/_SUCCESS",
		"in":               "in/a.json in/b.csv in/deep/c.json",
		"in/":              "in/a.json in/b.csv in/deep/c.json",
		"in/*":             "in/a.json in/b.csv",
		"in/**/*.json":     "in/a.json in/deep/c.json",
		"in/*.{csv,tsv}":   "in/b.csv",
		"in/{a,b}.json":    "in/a.json",
		"in*.json":         "inner.json",
		"x[1].json":        "x[1].json",
		"x[0-9].json":      "x1.json",
		"old[2]":           "old[2]/d.json",
		"old[2]/*.json":    "old[2]/d.json",
		"day=[2-3]/*.json": "day=2/e.json",
		"day=?/e.json":     "day=1/e.json day=2/e.json",
		"":                 "day=1/e.json day=2/e.json in/a.json in/b.csv in/deep/c.json inner.json old[2]/d.json top.json x1.json x[1].json",
	} {
		files, err := finder.Find(t.Context(), []string{"gs://b/" + entry})
		var actual []string
		for _, file := range files {
			actual = append(actual, strings.TrimPrefix(file.Name, "gs://b/"))
		}
		if err != nil || strings.Join(actual, " ") != expected {
			t.Errorf("%q: got %q, %v; expected %s", entry, actual, err, expected)
		}
	}
	for entry, expected := range map[string]string{
		"gs://b/none.json":   "gs://b/none.json matches no file",
		"gs://b/in/*.avro":   "gs://b/in/*.avro matches no file",
		"gs://b/in/[a.json":  "gs://b/in/[a.json: syntax error in pattern",
		"gs://absent/a.json": `gs://absent/a.json: the bucket "absent" does not exist`,
		"gs://b*/a.json":     "does not name one bucket",
		"gs://":              "does not name one bucket",
	} {
		if _, err := finder.Find(t.Context(), []string{entry}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", entry, err, expected)
		}
	}
}

func TestStream_ReadsObjectSequentiallyOrByRange(t *testing.T) {
	content := make([]byte, 1_000_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	finder, ranges := newBucketFinder(t, map[string][]byte{"x": content})
	files, err := finder.Find(t.Context(), []string{"gs://b/x"})
	if err != nil {
		t.Fatal(err)
	}
	stream, err := files[0].Stream(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()

	random, ok := stream.ReaderAt()
	if !ok {
		t.Fatal("no random access")
	}
	tail := make([]byte, 20)
	if n, err := random.ReadAt(tail, 999_990); !errors.Is(err, io.EOF) || !bytes.Equal(tail[:n], content[999_990:]) {
		t.Errorf("past the end: %d bytes, %v", n, err)
	}
	if actual, expected := ranges(), []string{"bytes=0-262143", "bytes=999990-999999"}; !slices.Equal(actual, expected) {
		t.Errorf("fetched %q, expected %q", actual, expected)
	}
	if actual, err := io.ReadAll(stream); err != nil || !bytes.Equal(actual, content) {
		t.Errorf("in order: %d bytes, %v", len(actual), err)
	}
}
