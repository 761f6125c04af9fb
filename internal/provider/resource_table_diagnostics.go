package provider

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/bqschema/terraform-provider-bqschema/internal/evolve"
	"github.com/bqschema/terraform-provider-bqschema/internal/migrate"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// reportPlan adds the errors of plan to diags, or its warnings if it has no errors.
func reportPlan(plan evolve.Plan, id table.ID, config *tableModel, diags *diag.Diagnostics) {
	for _, finding := range plan.Errors {
		diags.AddAttributeError(getFindingPath(finding, config), formatSummary(finding.Summary, id), finding.Detail)
	}
	if len(plan.Errors) > 0 {
		return
	}
	for _, finding := range plan.Warnings {
		diags.AddAttributeWarning(getFindingPath(finding, config), formatSummary(finding.Summary, id), finding.Detail)
	}
}

// reportMigrationError adds an error of package migrate to diags.
func reportMigrationError(operation string, err error, id table.ID, config *tableModel, diags *diag.Diagnostics) {
	if unsafeErr, ok := errors.AsType[*migrate.UnsafeChangeError](err); ok {
		reportPlan(evolve.Plan{Errors: unsafeErr.Findings}, id, config, diags)
	} else {
		diags.AddError(fmt.Sprintf("Cannot %s table %s", operation, id), err.Error())
	}
}

// formatSummary names the table, because Terraform shows only one of several warnings with equal summaries.
func formatSummary(summary string, id table.ID) string {
	return summary + ": " + strings.Trim(id.String(), ".")
}

func getFindingPath(finding evolve.Finding, config *tableModel) path.Path {
	name, _, _ := strings.Cut(string(finding.Argument), ".")
	if finding.Argument == evolve.ColumnsArgument {
		name, _, _ = config.getColumnsArgument()
	}
	return path.Root(name)
}

// checkDeletionProtection adds an error that starts with cause if state has deletion_protection.
func checkDeletionProtection(state *tableModel, cause string, diags *diag.Diagnostics) {
	if state.isProtected() {
		diags.AddError(formatSummary("The table is protected", state.tableID()), fmt.Sprintf(
			"%s %s with all its rows, and deletion_protection is on.\n\nTo proceed, first apply deletion_protection = false on its own. "+
				"To keep the table but stop managing it, use a removed block or `terraform state rm`.", cause, state.tableID()))
	}
}
