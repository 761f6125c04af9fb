package gcs

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fsouza/fake-gcs-server/fakestorage"
)

// faultInjector is middleware in front of the fake server. n is the number of the request, starting at 1.
type faultInjector func(n int64, w http.ResponseWriter, r *http.Request, server http.Handler)

func newFakeObject(name string, content []byte) fakestorage.Object {
	return fakestorage.Object{ObjectAttrs: fakestorage.ObjectAttrs{BucketName: "b", Name: name}, Content: content}
}

func startFakeServer(t *testing.T, inject faultInjector, objects ...fakestorage.Object) (*Client, *fakestorage.Server) {
	t.Helper()
	fake, err := fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true, InitialObjects: objects})
	if err != nil {
		t.Fatal(err)
	}
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if inject == nil {
			fake.HTTPHandler().ServeHTTP(w, r)
		} else {
			inject(requests.Add(1), w, r, fake.HTTPHandler())
		}
	}))
	t.Cleanup(server.Close)
	client, err := New(t.Context(), server.Client(), server.URL+"/storage/v1/")
	if err != nil {
		t.Fatal(err)
	}
	client.initialBackoff = time.Microsecond
	return client, fake
}

func generateRandomBytes(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return content
}

func readAll(ctx context.Context, client *Client, name string) ([]byte, error) {
	object, err := client.Stat(ctx, "b", name)
	if err != nil {
		return nil, err
	}
	body := client.Read(ctx, object, 0, object.Size)
	defer body.Close()
	return io.ReadAll(body)
}

func isDownload(r *http.Request) bool { return r.URL.Query().Get("alt") == "media" }

// sendAtMost writes the first limit bytes of the server's response, and reports whether it truncated the response.
func sendAtMost(limit int, w http.ResponseWriter, r *http.Request, server http.Handler) bool {
	recorder := httptest.NewRecorder()
	server.ServeHTTP(recorder, r)
	w.Header().Set("Content-Length", fmt.Sprint(recorder.Body.Len()))
	w.WriteHeader(recorder.Code)
	_, _ = w.Write(recorder.Body.Next(limit))
	_ = http.NewResponseController(w).Flush()
	return recorder.Body.Len() > 0
}

func TestList_PaginatesWithRetries(t *testing.T) {
	objects := []fakestorage.Object{newFakeObject("other", nil), newFakeObject("in/deep/x", nil)}
	var expected []string
	for i := range 7 {
		expected = append(expected, fmt.Sprint("in/", i))
		objects = append(objects, newFakeObject(expected[i], nil))
	}
	var laterPages atomic.Int64
	client, _ := startFakeServer(t, func(n int64, w http.ResponseWriter, r *http.Request, server http.Handler) {
		if n%2 == 1 {
			http.Error(w, "busy", http.StatusServiceUnavailable)
			return
		}
		if r.URL.Query().Has("pageToken") {
			laterPages.Add(1)
		}
		r.URL.RawQuery += "&maxResults=2"
		server.ServeHTTP(w, r)
	}, objects...)

	for recursive, expected := range map[bool][]string{false: expected, true: append(slices.Clone(expected), "in/deep/x")} {
		var got []string
		if err := client.List(t.Context(), "b", "in/", recursive, func(o Object) { got = append(got, o.Name) }); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(got, expected) {
			t.Errorf("recursive %t: got %q, expected %q", recursive, got, expected)
		}
	}
	if laterPages.Load() < 6 {
		t.Errorf("only %d pages after the first were served", laterPages.Load())
	}
}

func TestRead_ResumesAfterEveryInterruption(t *testing.T) {
	content := generateRandomBytes(30_000)
	client, _ := startFakeServer(t, func(n int64, w http.ResponseWriter, r *http.Request, server http.Handler) {
		if n%3 == 0 {
			http.Error(w, "slow down", http.StatusTooManyRequests)
		} else if sendAtMost(1000, w, r, server) {
			panic(http.ErrAbortHandler)
		}
	}, newFakeObject("a b/ü#?.json", content))
	if got, err := readAll(t.Context(), client, "a b/ü#?.json"); err != nil || !bytes.Equal(got, content) {
		t.Fatalf("got %d bytes, %v", len(got), err)
	}
}

func TestRead_ResumesStalledDownload(t *testing.T) {
	content := generateRandomBytes(3000)
	client, _ := startFakeServer(t, func(_ int64, w http.ResponseWriter, r *http.Request, server http.Handler) {
		if sendAtMost(1000, w, r, server) {
			<-r.Context().Done()
		}
	}, newFakeObject("x", content))
	client.stallTimeout = 50 * time.Millisecond
	if got, err := readAll(t.Context(), client, "x"); err != nil || !bytes.Equal(got, content) {
		t.Fatalf("got %d bytes, %v", len(got), err)
	}
}

func TestRead_ReplacedGenerationReturnsError(t *testing.T) {
	client, fake := startFakeServer(t, func(_ int64, w http.ResponseWriter, r *http.Request, server http.Handler) {
		if sendAtMost(1000, w, r, server) {
			panic(http.ErrAbortHandler)
		}
	}, newFakeObject("x", generateRandomBytes(3000)))
	object, err := client.Stat(t.Context(), "b", "x")
	if err != nil {
		t.Fatal(err)
	}
	body := client.Read(t.Context(), object, 0, object.Size)
	defer body.Close()
	if _, err := body.Read(make([]byte, 10)); err != nil {
		t.Fatal(err)
	}
	replacement := newFakeObject("x", make([]byte, 3000))
	replacement.Generation = object.Generation + 1
	fake.CreateObject(replacement)
	if _, err := io.ReadAll(body); !errors.Is(err, errReplaced) {
		t.Fatalf("got %v", err)
	}
}

func TestRead_RangeOfGzipEncodedObject(t *testing.T) {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(generateRandomBytes(500))
	_ = writer.Close()
	encoded := newFakeObject("x", compressed.Bytes())
	encoded.ContentEncoding = "gzip"
	client, _ := startFakeServer(t, nil, encoded)
	object, err := client.Stat(t.Context(), "b", "x")
	if err != nil {
		t.Fatal(err)
	}
	for _, byteRange := range [][2]int64{{0, object.Size}, {0, 4}, {100, 200}, {object.Size - 1, object.Size}, {7, 7}} {
		body := client.Read(t.Context(), object, byteRange[0], byteRange[1])
		if got, err := io.ReadAll(body); err != nil || !bytes.Equal(got, compressed.Bytes()[byteRange[0]:byteRange[1]]) {
			t.Errorf("%v: got %d bytes, %v", byteRange, len(got), err)
		}
		_ = body.Close()
	}
}

func TestRead_APIErrorMessages(t *testing.T) {
	for status, c := range map[int]struct {
		expected     string
		attemptCount int64
	}{
		http.StatusUnauthorized:        {"credentials were rejected", 1},
		http.StatusForbidden:           {"storage.objects.get", 1},
		http.StatusBadRequest:          {"server message (HTTP 400", 1},
		http.StatusInternalServerError: {"HTTP 500", maxAttempts},
	} {
		var attemptCount atomic.Int64
		client, _ := startFakeServer(t, func(_ int64, w http.ResponseWriter, r *http.Request, server http.Handler) {
			if !isDownload(r) {
				server.ServeHTTP(w, r)
				return
			}
			attemptCount.Add(1)
			http.Error(w, "server message", status)
		}, newFakeObject("x", generateRandomBytes(10)))
		_, err := readAll(t.Context(), client, "x")
		if err == nil || !strings.Contains(err.Error(), c.expected) || attemptCount.Load() != c.attemptCount {
			t.Errorf("%d: %d attempts, %v", status, attemptCount.Load(), err)
		}
	}
}

func TestClient_MissingObjectAndBucket(t *testing.T) {
	client, _ := startFakeServer(t, nil, newFakeObject("x", nil))
	if _, err := client.Stat(t.Context(), "b", "y"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("object: %v", err)
	}
	if err := client.List(t.Context(), "c", "", true, nil); err == nil || err.Error() != `the bucket "c" does not exist` {
		t.Errorf("bucket: %v", err)
	}
}

func TestRead_DroppedConnectionIsNotEOF(t *testing.T) {
	client, _ := startFakeServer(t, func(_ int64, w http.ResponseWriter, r *http.Request, server http.Handler) {
		if isDownload(r) {
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, r)
	}, newFakeObject("x", generateRandomBytes(10)))
	if _, err := readAll(t.Context(), client, "x"); err == nil || errors.Is(err, io.EOF) {
		t.Fatalf("got %v", err)
	}
}

func TestRead_ContextCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client, _ := startFakeServer(t, func(_ int64, w http.ResponseWriter, r *http.Request, server http.Handler) {
		if sendAtMost(1000, w, r, server) {
			cancel()
			<-r.Context().Done()
		}
	}, newFakeObject("x", generateRandomBytes(3000)))
	if _, err := readAll(ctx, client, "x"); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

// failOnceTransport fails its first request before it is sent.
type failOnceTransport struct {
	http.RoundTripper
	err error
}

func (f *failOnceTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := f.err; err != nil {
		f.err = nil
		return nil, err
	}
	return f.RoundTripper.RoundTrip(r)
}

func TestStat_RetriesClosedConnection(t *testing.T) {
	_, fake := startFakeServer(t, nil, newFakeObject("x", nil))
	server := httptest.NewServer(fake.HTTPHandler())
	defer server.Close()
	for message, expectRetry := range map[string]bool{
		"http2: server sent GOAWAY and closed the connection": true,
		"http: server closed idle connection":                 true,
		"x509: certificate is expired":                        false,
	} {
		transport := &failOnceTransport{server.Client().Transport, errors.New(message)}
		client, err := New(t.Context(), &http.Client{Transport: transport}, server.URL+"/storage/v1/")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := client.Stat(t.Context(), "b", "x"); (err == nil) != expectRetry {
			t.Errorf("after %q: got %v", message, err)
		}
	}
}
