package provider

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	inferdiag "github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// progressLogInterval is how often a long read writes a log line.
const progressLogInterval = time.Second

// findFiles resolves the entries of a `files` argument. Only gs:// needs credentials.
func (d *providerData) findFiles(ctx context.Context, entries []string, optional ...string) ([]source.File, error) {
	return source.Finder{Buckets: d.clients.Buckets, Optional: optional}.Find(ctx, entries)
}

// newProgressLogger reports a long read under TF_LOG=info, since a data source has no
// other channel for progress.
func newProgressLogger(ctx context.Context) func(done, total int64) {
	last := time.Now()
	return func(done, total int64) {
		if time.Since(last) < progressLogInterval {
			return
		}
		last = time.Now()
		message := fmt.Sprintf("Reading samples: %d MB", done/1e6)
		if total > 0 {
			message += fmt.Sprintf(" of %d MB (%d%%)", total/1e6, 100*done/total)
		}
		tflog.Info(ctx, message)
	}
}

// addFindingsWarning makes one warning of the findings that need action.
func addFindingsWarning(findings []inferdiag.Finding, diags *diag.Diagnostics) {
	const maxListed = 20
	var lines []string
	for _, finding := range findings {
		if finding.NeedsAction {
			lines = append(lines, "- "+finding.String())
		}
	}
	if extra := len(lines) - maxListed; extra > 0 {
		lines = append(lines[:maxListed], fmt.Sprintf("The findings output has %d more.", extra))
	}
	if len(lines) > 0 {
		diags.AddWarning("The samples need attention", strings.Join(lines, "\n"))
	}
}
