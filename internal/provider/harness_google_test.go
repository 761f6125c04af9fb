package provider

import (
	"fmt"
	"strings"
)

// withGoogle adds hashicorp/google, pointed at the backend, to a configuration.
func (b *backend) withGoogle(config string) string {
	b.t.Helper()
	if findGoogleProvider() == "" {
		b.t.Skip("hashicorp/google is not installed: run `make test`")
	}
	const block = "required_providers {"
	config = strings.Replace(config, block, fmt.Sprintf("%s\n    google = { source = %q }", block, googleSource), 1)
	return config + fmt.Sprintf("\nprovider \"google\" {\n  project = %q\n  big_query_custom_endpoint = %q\n}\n", b.project, b.endpoint)
}
