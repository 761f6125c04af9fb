package gcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/credentials/impersonate"
	"github.com/go-json-experiment/json"
)

const (
	// responseHeaderTimeout turns an unresponsive server into a retryable error.
	responseHeaderTimeout = 2 * time.Minute
	// maxIdleConnections covers Terraform's parallelism and sharded reads.
	maxIdleConnections = 32
)

// ErrCredentials is matched by every failure to find or use credentials.
var ErrCredentials = errors.New("cannot authenticate with Google Cloud")

// NewHTTPClient returns a client that authenticates with the resolved settings.
// It looks up credentials on its first request, so an unused client needs none.
func (s Settings) NewHTTPClient() *http.Client {
	base := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		ForceAttemptHTTP2:     true,
		MaxIdleConnsPerHost:   maxIdleConnections,
		IdleConnTimeout:       90 * time.Second,
		TLSHandshakeTimeout:   30 * time.Second,
		ResponseHeaderTimeout: responseHeaderTimeout,
	}
	return &http.Client{
		Transport: &authTransport{s.newAuthenticator(), base},
		// Following a redirect would send the token to its target.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// authenticator supplies the headers of each request. It looks up credentials on first use.
type authenticator struct {
	settings       Settings
	getCredentials func() (*auth.Credentials, error)
}

func (s Settings) newAuthenticator() authenticator {
	return authenticator{settings: s, getCredentials: sync.OnceValues(s.findCredentials)}
}

func (a authenticator) buildHeaders(ctx context.Context) (map[string]string, error) {
	creds, err := a.getCredentials()
	if err != nil {
		return nil, err
	}
	token, err := creds.Token(ctx)
	if err != nil {
		return nil, err
	}
	credentialsQuotaProject, err := creds.QuotaProjectID(ctx)
	headers := map[string]string{
		"Authorization":         "Bearer " + token.Value,
		"X-Goog-User-Project":   cmp.Or(a.settings.getQuotaProject(), credentialsQuotaProject),
		"X-Goog-Request-Reason": a.settings.RequestReason,
	}
	maps.DeleteFunc(headers, func(_, value string) bool { return value == "" })
	return headers, err
}

type authTransport struct {
	authenticator
	base http.RoundTripper
}

func (t *authTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	headers, err := t.buildHeaders(req.Context())
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, fmt.Errorf("%w: %w", ErrCredentials, err)
	}
	req = req.Clone(req.Context())
	for name, value := range headers {
		req.Header.Set(name, value)
	}
	if t.settings.UserAgent != "" {
		req.Header.Set("User-Agent", t.settings.UserAgent)
	}
	return t.base.RoundTrip(req)
}

func (s Settings) findCredentials() (*auth.Credentials, error) {
	if s.ImpersonateServiceAccount == "" {
		return s.findCallerCredentials(s.Scopes)
	}
	// The caller's token only calls the IAM Credentials API; s.Scopes apply to the impersonated token.
	creds, err := s.findCallerCredentials([]string{cloudPlatformScope})
	if err != nil {
		return nil, err
	}
	return impersonate.NewCredentials(&impersonate.CredentialsOptions{
		TargetPrincipal: s.ImpersonateServiceAccount,
		Delegates:       s.Delegates,
		Scopes:          s.Scopes,
		Credentials:     creds,
	})
}

func (s Settings) findCallerCredentials(scopes []string) (*auth.Credentials, error) {
	options := &credentials.DetectOptions{Scopes: scopes}
	switch {
	case s.AccessToken != "":
		return auth.NewCredentials(&auth.CredentialsOptions{
			TokenProvider:          staticToken(strings.TrimSpace(s.AccessToken)),
			UniverseDomainProvider: auth.CredentialsPropertyFunc(func(context.Context) (string, error) { return s.UniverseDomain, nil }),
		}), nil
	case s.Credentials != "":
		content, err := readCredentials(s.Credentials)
		if err != nil {
			return nil, err
		}
		var file struct {
			Type credentials.CredType `json:"type"`
		}
		if json.Unmarshal(content, &file) != nil || file.Type == "" {
			return nil, errors.New(`credentials is not a Google credentials file: expected a JSON object with a "type"`)
		}
		creds, err := credentials.NewCredentialsFromJSON(file.Type, content, options)
		if err != nil {
			return nil, err
		}
		return creds, s.checkUniverseDomain(creds)
	}
	creds, err := credentials.DetectDefault(options)
	if err != nil {
		return nil, fmt.Errorf("run `gcloud auth application-default login`, "+
			"or set GOOGLE_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN (%w)", err)
	}
	return creds, s.checkUniverseDomain(creds)
}

// checkUniverseDomain prevents a token of one universe from being sent to another.
// Like Google's client libraries, it exempts the metadata server, which has no credentials file.
func (s Settings) checkUniverseDomain(creds *auth.Credentials) error {
	if creds.JSON() == nil {
		return nil
	}
	domain, err := creds.UniverseDomain(context.Background())
	if err == nil && domain != s.UniverseDomain {
		return fmt.Errorf("the credentials belong to the universe %q, but universe_domain is %q", domain, s.UniverseDomain)
	}
	return err
}

// readCredentials returns text if it is JSON, else the file that it names. Errors never quote text: a malformed key is still a secret.
func readCredentials(text string) ([]byte, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		return []byte(text), nil
	}
	if rest, inHome := strings.CutPrefix(text, "~/"); inHome {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		text = filepath.Join(home, rest)
	}
	content, err := os.ReadFile(text)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("credentials is neither JSON nor the path of a readable file: %w", cause.Err)
	}
	return content, err
}

type staticToken string

func (t staticToken) Token(context.Context) (*auth.Token, error) {
	return &auth.Token{Value: string(t)}, nil
}
