package provider

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

const singleTableConfig = `
resource "bqschema_table" "t" {
  dataset_id = "d"
  table_id   = "t"
  schema     = jsonencode([{ name = "id", type = "INT64" }])
}`

func TestProvider_PlanOfNewTableNeedsNoCredentials(t *testing.T) {
	t.Parallel()
	config := requiredProviders + `provider "bqschema" {
		project     = "p"
		credentials = "missing.json"
	}` + singleTableConfig
	runSteps(t,
		resource.TestStep{Config: config, PlanOnly: true, ExpectNonEmptyPlan: true},
		resource.TestStep{Config: config, ExpectError: matchError("cannot authenticate", "neither JSON nor the path of a readable file")},
	)
}

func TestProvider_MissingProject(t *testing.T) {
	if realProject() != "" {
		t.Skip("the environment may name a project")
	}
	t.Parallel()
	runSteps(t, resource.TestStep{Config: requiredProviders + singleTableConfig, ExpectError: matchError("No project", "GOOGLE_PROJECT")})
}

// checkRequestHeaders checks the headers of every request that the provider made.
func checkRequestHeaders(b *backend, expected map[string]string) resource.TestCheckFunc {
	return asCheckFunc(func() {
		requests := b.server.Requests("tables.get", "tables.insert", "tables.patch")
		expectEqual(b.t, true, len(requests) > 0)
		for _, request := range requests {
			for name, value := range expected {
				expectEqual(b.t, value, request.Header.Get(name))
			}
		}
	})
}

// writeServiceAccountKey returns the quoted path of a key file. Its token server issues the
// token "exchanged", and registers the requested scopes with the sandbox.
func writeServiceAccountKey(b *backend) string {
	tokenServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var claims struct {
			Scope string `json:"scope"`
		}
		payload, err := base64.RawURLEncoding.DecodeString(strings.Split(r.FormValue("assertion"), ".")[1])
		if err := errors.Join(err, json.Unmarshal(payload, &claims)); err != nil {
			b.t.Error(err)
		}
		b.server.Configure(func(s *sandbox.Settings) {
			s.TokenScopes = map[string][]string{"exchanged": strings.Fields(claims.Scope)}
		})
		_, _ = io.WriteString(w, `{"access_token": "exchanged", "token_type": "Bearer", "expires_in": 3600}`)
	}))
	b.t.Cleanup(tokenServer.Close)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	b.must(err)
	encodedKey := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	path := filepath.Join(b.t.TempDir(), "key.json")
	content := fmt.Appendf(nil, `{"type": "service_account", "client_email": "a@example.com", "token_uri": %q, "private_key": %q}`,
		tokenServer.URL, encodedKey)
	b.must(os.WriteFile(path, content, 0o600))
	return strconv.Quote(path)
}

func TestProvider_ScopesAndUniverseDomain(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	b.createTable("sheet", `{"schema": {"fields": [{"name": "id", "type": "INTEGER"}]},
	  "externalDataConfiguration": {"sourceFormat": "GOOGLE_SHEETS", "sourceUris": ["https://sheets.example/1"]}}`)
	b.must(b.server.AppendRows(b.project, b.dataset, "sheet", []data.Row{{data.Scalar("1")}}))
	keyFile := writeServiceAccountKey(b)
	buildConfig := func(setting string) string {
		b.settings = "credentials = " + keyFile + "\n" + setting
		return b.rowsConfig("sheet", "")
	}
	const scopes = "https://www.googleapis.com/auth/cloud-platform,https://www.googleapis.com/auth/drive.readonly"
	runSteps(t,
		resource.TestStep{Config: buildConfig(""), PlanOnly: true, ExpectError: matchError("Drive credentials", "add https://", "to scopes")},
		resource.TestStep{
			Config: buildConfig(`universe_domain = "example.test"`), PlanOnly: true,
			ExpectError: matchError(`belong to the universe "googleapis.com"`),
		},
		resource.TestStep{Config: buildConfig(`scopes = split(",", "` + scopes + `")`), ConfigStateChecks: expectIDSequence(1)},
	)
	keyPath, _ := strconv.Unquote(keyFile)
	b.exportTable("sheet", "rows.csv", "--credentials", keyPath, "--scopes", scopes, "--universe-domain", "googleapis.com")
}

func TestProvider_SettingsReachRequests(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	keyFile := writeServiceAccountKey(b)
	buildConfig := func(columnType string, settings ...string) string {
		b.settings = strings.Join(settings, "\n")
		return declaredTableConfig(b, `{ name = "n", type = "`+columnType+`" }`, unprotected)
	}
	runSteps(t,
		resource.TestStep{
			Config: buildConfig("INT64", `access_token = "given"`, `billing_project = "payer"`, "user_project_override = true",
				`request_reason = "audit"`),
			Check: checkRequestHeaders(b, map[string]string{
				"Authorization": "Bearer given", "X-Goog-User-Project": "payer", "X-Goog-Request-Reason": "audit",
			}),
		},
		// The offline guard rejects the token exchange. The caller's own token must not be used instead.
		planErrorStep(buildConfig("INT64", `impersonate_service_account = "b@example.com"`, `access_token = "given"`), "cannot authenticate",
			"impersonate"),
		resource.TestStep{
			PreConfig: b.server.ClearRequests,
			Config:    buildConfig("NUMERIC", "credentials = "+keyFile, `billing_project = "payer"`, `location = "US"`),
			Check:     checkRequestHeaders(b, map[string]string{"Authorization": "Bearer exchanged", "X-Goog-User-Project": ""}),
		},
	)
}

func TestProvider_SettingsFromEnvironment(t *testing.T) {
	b := newSandbox(t)
	t.Setenv("GOOGLE_CLOUD_PROJECT", b.project)
	t.Setenv("GOOGLE_BIG_QUERY_CUSTOM_ENDPOINT", b.endpoint)
	t.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "exported")
	t.Setenv("USER_PROJECT_OVERRIDE", "true")
	runSteps(t, resource.TestStep{
		Config: requiredProviders + withoutProtection(singleTableConfig),
		Check:  checkRequestHeaders(b, map[string]string{"Authorization": "Bearer exported", "X-Goog-User-Project": b.project}),
	})
}

func TestProvider_Example(t *testing.T) {
	t.Parallel()
	config := readExampleFile(&backend{t: t}, "provider/provider.tf") + singleTableConfig
	runSteps(t, resource.TestStep{Config: config, PlanOnly: true, ExpectNonEmptyPlan: true})
}
