package sandbox

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// upload is a resumable upload.
type upload struct {
	sync.Mutex
	job, content []byte
	response     *jobResource // once it is complete
}

// newLogEntry returns the log entry for a request. It splits an upload into the
// job and the file, and logs the request of a resumable one that creates the job
// as jobs.insert.
func (s *Server) newLogEntry(c *call, method string) *Request {
	if method == "jobs.upload" {
		if c.queryParameter("uploadType") == "multipart" {
			method = "jobs.insert"
			c.body, c.media = splitMultipart(c)
		} else if u := s.findUpload(c); u != nil {
			c.body, c.media = u.job, c.body
			if !strings.HasSuffix(c.Header.Get("Content-Range"), "/*") {
				method = "jobs.insert"
			}
		}
	}
	entry := &Request{Method: method, Path: c.URL.Path, Query: c.URL.Query(), Header: c.Header, Body: string(c.body)}
	switch method {
	case "jobs.query":
		var requested queryConfig
		_ = json.Unmarshal(c.body, &requested)
		entry.SQL = requested.SQL
	case "jobs.insert":
		if requested, err := decodeRequest[jobResource](c.body); err == nil && requested.Configuration.Query != nil {
			entry.SQL = requested.Configuration.Query.SQL
		}
	}
	return entry
}

// splitMultipart returns no job if the body is malformed or truncated.
func splitMultipart(c *call) (job, media []byte) {
	_, parameters, _ := mime.ParseMediaType(c.Header.Get("Content-Type"))
	reader := multipart.NewReader(bytes.NewReader(c.body), parameters["boundary"])
	var parts [2][]byte
	for i := range parts {
		part, err := reader.NextRawPart()
		if err != nil {
			return nil, nil
		}
		if parts[i], err = io.ReadAll(part); err != nil {
			return nil, nil
		}
	}
	return parts[0], parts[1]
}

func (s *store) findUpload(c *call) *upload {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.uploads[c.queryParameter("upload_id")]
}

func (s *Server) uploadJob(c *call) (*jobResource, error) {
	switch u := s.findUpload(c); {
	case u != nil:
		return s.continueUpload(c, u)
	case c.queryParameter("upload_id") != "":
		return nil, newNotFoundError("Upload %s", c.queryParameter("upload_id"))
	case c.queryParameter("uploadType") == "multipart":
		return s.insertJob(c)
	case c.queryParameter("uploadType") != "resumable":
		return nil, newInvalidError("uploadType must be multipart or resumable")
	}
	id := rand.Text()
	s.mu.Lock()
	s.uploads[id] = &upload{job: c.body, content: []byte{}}
	s.mu.Unlock()
	c.header.Set("Location", "http://"+c.Host+c.URL.EscapedPath()+"?uploadType=resumable&upload_id="+id)
	c.status = http.StatusOK
	return nil, nil
}

// continueUpload accepts one chunk, which may repeat bytes that have arrived.
func (s *Server) continueUpload(c *call, u *upload) (_ *jobResource, err error) {
	u.Lock()
	defer u.Unlock()
	if u.response != nil {
		return u.response, nil
	}
	span, total, ranged := strings.Cut(strings.TrimPrefix(c.Header.Get("Content-Range"), "bytes "), "/")
	if span != "*" {
		first, _, _ := strings.Cut(span, "-")
		start, _ := strconv.Atoi(first)
		if start > len(u.content) {
			return nil, newInvalidError("The chunk starts at byte %d, but only %d have arrived", start, len(u.content))
		}
		u.content = append(u.content[:start], c.media...)
	}
	if !ranged || total == strconv.Itoa(len(u.content)) {
		c.media = u.content
		if u.response, err = s.insertJob(c); err == nil {
			u.content = nil
		}
		return u.response, err
	}
	if len(u.content) > 0 {
		c.header.Set("Range", fmt.Sprintf("bytes=0-%d", len(u.content)-1))
	}
	c.status = http.StatusPermanentRedirect
	if c.Header.Get("X-Guploader-No-308") == "yes" {
		c.status = http.StatusOK
		c.header.Set("X-Http-Status-Code-Override", "308")
	}
	return nil, nil
}
