// Package gcp creates authenticated HTTP and gRPC clients from the settings of hashicorp/google.
package gcp

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
)

const (
	cloudPlatformScope    = "https://www.googleapis.com/auth/cloud-platform"
	userInfoEmailScope    = "https://www.googleapis.com/auth/userinfo.email"
	defaultUniverseDomain = "googleapis.com"
)

// Settings are the endpoints of Google's APIs and the caller's identity. Every field is optional.
type Settings struct {
	Project  string
	Location string

	// Credentials is the path or the content of a credentials file.
	Credentials               string
	AccessToken               string
	ImpersonateServiceAccount string
	Delegates                 []string
	// Scopes are the OAuth 2.0 scopes of the tokens that the client requests.
	Scopes []string
	// UniverseDomain is the domain of the default endpoints. The credentials must belong to it.
	UniverseDomain string

	// BillingProject pays for quota, but only with UserProjectOverride.
	BillingProject      string
	UserProjectOverride *bool
	RequestReason       string

	BigQueryEndpoint string
	StorageEndpoint  string
	// ReadEndpoint is the URL of the BigQuery Storage Read API. The scheme http means gRPC without TLS.
	ReadEndpoint string

	UserAgent string
}

// Resolve fills unset fields from the environment, then from defaults. The returned endpoints end in a slash.
func (s Settings) Resolve() (Settings, error) {
	s.Project = getValueOrEnv(s.Project, "GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT")
	s.Location = getValueOrEnv(s.Location, "BQSCHEMA_LOCATION")
	s.ImpersonateServiceAccount = getValueOrEnv(s.ImpersonateServiceAccount, "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT")
	s.BillingProject = getValueOrEnv(s.BillingProject, "GOOGLE_BILLING_PROJECT")
	s.RequestReason = getValueOrEnv(s.RequestReason, "CLOUDSDK_CORE_REQUEST_REASON")

	// A token in the environment must not override configured credentials.
	if s.Credentials == "" && s.AccessToken == "" {
		s.Credentials = getValueOrEnv("", "GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON")
		s.AccessToken = os.Getenv("GOOGLE_OAUTH_ACCESS_TOKEN")
	}

	if text := os.Getenv("USER_PROJECT_OVERRIDE"); s.UserProjectOverride == nil && text != "" {
		override, err := strconv.ParseBool(text)
		if err != nil {
			return s, fmt.Errorf("USER_PROJECT_OVERRIDE is %q: set it to true or false", text)
		}
		s.UserProjectOverride = &override
	}

	if len(s.Scopes) == 0 {
		s.Scopes = []string{cloudPlatformScope, userInfoEmailScope}
	}
	s.UniverseDomain = cmp.Or(getValueOrEnv(s.UniverseDomain, "GOOGLE_CLOUD_UNIVERSE_DOMAIN"), defaultUniverseDomain)
	if strings.ContainsAny(s.UniverseDomain, "/:@?# ") {
		return s, fmt.Errorf("universe_domain %q is not a domain name such as %s", s.UniverseDomain, defaultUniverseDomain)
	}

	customEndpoint := getValueOrEnv(s.BigQueryEndpoint, "GOOGLE_BIG_QUERY_CUSTOM_ENDPOINT")
	var err error
	s.BigQueryEndpoint, err = resolveEndpoint(customEndpoint, "https://bigquery."+s.UniverseDomain+"/bigquery/v2/")
	if err != nil {
		return s, err
	}
	// With a custom endpoint, no BigQuery request may go to Google's default host.
	s.ReadEndpoint, err = resolveEndpoint(cmp.Or(getValueOrEnv(s.ReadEndpoint, "BQSCHEMA_BIG_QUERY_READ_CUSTOM_ENDPOINT"), customEndpoint),
		"https://bigquerystorage."+s.UniverseDomain+"/")
	if err != nil {
		return s, err
	}
	s.StorageEndpoint, err = resolveEndpoint(getValueOrEnv(s.StorageEndpoint, "GOOGLE_STORAGE_CUSTOM_ENDPOINT"),
		"https://storage."+s.UniverseDomain+"/storage/v1/")
	return s, err
}

// getQuotaProject returns the project for X-Goog-User-Project, if any.
func (s Settings) getQuotaProject() string {
	if s.UserProjectOverride == nil || !*s.UserProjectOverride {
		return ""
	}
	return cmp.Or(s.BillingProject, s.Project)
}

func getValueOrEnv(value string, names ...string) string {
	for _, name := range names {
		value = cmp.Or(value, os.Getenv(name))
	}
	return value
}

func resolveEndpoint(customURL, defaultURL string) (string, error) {
	if customURL == "" {
		return defaultURL, nil
	}
	parsed, err := url.Parse(customURL)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", fmt.Errorf("the custom endpoint %q is not a URL such as %s", customURL, defaultURL)
	}
	return strings.TrimSuffix(customURL, "/") + "/", nil
}
