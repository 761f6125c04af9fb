// Package offline keeps processes under test on loopback.
package offline

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
)

// Token is the access token that Env passes to every Google client.
const Token = "sandbox-token"

// Guard is a stub for the internet and the cloud metadata server. It
// responds with 403, because clients retry a closed port.
type Guard struct {
	server *httptest.Server
}

// Start serves a Guard on a free loopback port.
func Start() *Guard {
	deny := func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "this process must stay on loopback", http.StatusForbidden)
	}
	return &Guard{server: httptest.NewServer(http.HandlerFunc(deny))}
}

// Close stops the Guard.
func (g *Guard) Close() { g.server.Close() }

// Env lists, as NAME=value, the variables that send a process to the Guard
// whenever it would leave the machine.
func (g *Guard) Env() []string {
	return []string{
		"CHECKPOINT_DISABLE=1",
		"GCE_METADATA_HOST=" + strings.TrimPrefix(g.server.URL, "http://"),
		"HTTPS_PROXY=" + g.server.URL,
		"NO_PROXY=",
		"no_proxy=",
		"GOOGLE_OAUTH_ACCESS_TOKEN=" + Token,
	}
}

// Enclose applies Env to this process and its children, and removes the
// developer's own Google project and credentials from their environment.
func (g *Guard) Enclose() error {
	credentialVariable := regexp.MustCompile(`^(GOOGLE_|GCLOUD_|CLOUDSDK_|USER_PROJECT_OVERRIDE|BQSCHEMA_LOCATION|BQSCHEMA_BIG_QUERY_)`)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); credentialVariable.MatchString(name) {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	for _, entry := range g.Env() {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}
