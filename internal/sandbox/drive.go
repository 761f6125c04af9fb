package sandbox

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// isGoogleSheet reports whether t is an external table on Google Sheets. AppendRows supplies its rows.
func (t *table) isGoogleSheet() bool {
	var external struct {
		SourceFormat string `json:"sourceFormat"`
	}
	return json.Unmarshal(t.External, &external) == nil && external.SourceFormat == "GOOGLE_SHEETS"
}

// hasDriveScope reports whether the request's access token may read Google Drive.
func (c *call) hasDriveScope() bool {
	scopes := c.settings.TokenScopes[strings.TrimPrefix(c.Header.Get("Authorization"), "Bearer ")]
	return slices.Contains(scopes, "https://www.googleapis.com/auth/drive") ||
		slices.Contains(scopes, "https://www.googleapis.com/auth/drive.readonly")
}
