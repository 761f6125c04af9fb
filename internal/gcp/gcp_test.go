package gcp

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/offline"
)

func TestMain(m *testing.M) {
	guard := offline.Start()
	defer guard.Close()
	if err := guard.Enclose(); err != nil {
		log.Panic(err)
	}
	m.Run()
}

// captureHeaders sends one request with the settings and returns the headers that the server received.
func captureHeaders(t *testing.T, settings Settings) (http.Header, error) {
	t.Helper()
	received := make(chan http.Header, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { received <- r.Header }))
	defer server.Close()
	settings, err := settings.Resolve()
	if err != nil {
		return nil, err
	}
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	resp, err := settings.NewHTTPClient().Do(req)
	if err != nil {
		return nil, err
	}
	return <-received, resp.Body.Close()
}

// newServiceAccountKey returns a key file whose token_uri is a test server that issues token.
func newServiceAccountKey(t *testing.T, token string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"access_token": "`+token+`", "expires_in": 3600}`)
	}))
	t.Cleanup(server.Close)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	file, _ := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "deployer@example.com", "token_uri": server.URL,
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	return string(file)
}

func TestHTTPClient_CredentialsPrecedence(t *testing.T) {
	key := newServiceAccountKey(t, "from-key")
	keyFile := filepath.Join(t.TempDir(), "key.json")
	if err := os.WriteFile(keyFile, []byte(key), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		settings Settings
		env      map[string]string
		expected string
	}{
		"configured token":            {Settings{AccessToken: "configured\n"}, nil, "configured"},
		"configured key over a token": {Settings{Credentials: key}, nil, "from-key"},
		"configured path":             {Settings{Credentials: keyFile}, nil, "from-key"},
		"token over a key":            {Settings{}, map[string]string{"GOOGLE_CREDENTIALS": key}, offline.Token},
		"key in the environment": {
			Settings{}, map[string]string{"GOOGLE_OAUTH_ACCESS_TOKEN": "", "GCLOUD_KEYFILE_JSON": keyFile}, "from-key",
		},
		"default credentials": {
			Settings{}, map[string]string{"GOOGLE_OAUTH_ACCESS_TOKEN": "", "GOOGLE_APPLICATION_CREDENTIALS": keyFile}, "from-key",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for name, value := range test.env {
				t.Setenv(name, value)
			}
			headers, err := captureHeaders(t, test.settings)
			if got := headers.Get("Authorization"); got != "Bearer "+test.expected {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestHTTPClient_InvalidCredentialsAreNotQuoted(t *testing.T) {
	for _, credentials := range []string{"s3cret-malformed-key", `{"private_key": "s3cret"`, `{"private_key": "s3cret"}`} {
		_, err := captureHeaders(t, Settings{Credentials: credentials})
		if !errors.Is(err, ErrCredentials) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v", err)
		}
	}
}

func TestHTTPClient_ImpersonationErrorHasNoFallback(t *testing.T) {
	// The guard rejects the token exchange.
	headers, err := captureHeaders(t, Settings{ImpersonateServiceAccount: "deployer@example.com"})
	if !errors.Is(err, ErrCredentials) || !strings.Contains(err.Error(), "deployer@example.com:generateAccessToken") {
		t.Errorf("sent %v, got %v", headers, err)
	}
}

func TestHTTPClient_QuotaProjectRequiresOverride(t *testing.T) {
	t.Setenv("GOOGLE_CLOUD_PROJECT", "own")
	for expected, settings := range map[string]Settings{
		"":      {BillingProject: "payer"},
		"payer": {BillingProject: "payer", UserProjectOverride: new(true)},
		"own":   {UserProjectOverride: new(true)},
	} {
		headers, err := captureHeaders(t, settings)
		if got := headers.Get("X-Goog-User-Project"); got != expected || err != nil {
			t.Errorf("got %q, %v; expected %q", got, err, expected)
		}
	}
}

func TestResolve_UniverseDomain(t *testing.T) {
	t.Setenv("GOOGLE_CLOUD_UNIVERSE_DOMAIN", "example.test")
	settings, err := Settings{StorageEndpoint: "http://127.0.0.1:4443/"}.Resolve()
	if settings.BigQueryEndpoint != "https://bigquery.example.test/bigquery/v2/" || settings.StorageEndpoint != "http://127.0.0.1:4443/" {
		t.Errorf("got %+v, %v", settings, err)
	}
	settings, err = Settings{UniverseDomain: "other.test"}.Resolve()
	if settings.StorageEndpoint != "https://storage.other.test/storage/v1/" {
		t.Errorf("got %+v, %v", settings, err)
	}
	if _, err := (Settings{UniverseDomain: "https://example.test"}).Resolve(); err == nil {
		t.Error("a URL was accepted as a domain")
	}
}

func TestHTTPClient_CredentialsMustMatchUniverse(t *testing.T) {
	defaultKey := newServiceAccountKey(t, "exchanged")
	otherKey := strings.Replace(defaultKey, "{", `{"universe_domain": "example.test",`, 1)
	for _, settings := range []Settings{{Credentials: defaultKey, UniverseDomain: "example.test"}, {Credentials: otherKey}} {
		if _, err := captureHeaders(t, settings); !errors.Is(err, ErrCredentials) || !strings.Contains(err.Error(), "universe_domain is") {
			t.Errorf("got %v", err)
		}
	}
	// Other universes have no token exchange: the key signs its own JWT.
	headers, err := captureHeaders(t, Settings{Credentials: otherKey, UniverseDomain: "example.test"})
	if authorization := headers.Get("Authorization"); strings.Count(authorization, ".") != 2 {
		t.Errorf("got %q, %v", authorization, err)
	}
}

func TestResolve_CustomEndpoint(t *testing.T) {
	t.Setenv("GOOGLE_BIG_QUERY_CUSTOM_ENDPOINT", "http://127.0.0.1:9050/bigquery/v2")
	if settings, err := (Settings{}).Resolve(); settings.BigQueryEndpoint != "http://127.0.0.1:9050/bigquery/v2/" {
		t.Errorf("got %q, %v", settings.BigQueryEndpoint, err)
	}
	if _, err := (Settings{BigQueryEndpoint: "localhost:9050"}).Resolve(); err == nil {
		t.Error("an endpoint without a scheme was accepted")
	}
}
