package provider

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/app"
	"github.com/bqschema/terraform-provider-bqschema/internal/gcp"
	"github.com/bqschema/terraform-provider-bqschema/internal/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/routine"
)

type providerModel struct {
	Project                   types.String `tfsdk:"project"`
	Location                  types.String `tfsdk:"location"`
	Credentials               types.String `tfsdk:"credentials"`
	AccessToken               types.String `tfsdk:"access_token"`
	ImpersonateServiceAccount types.String `tfsdk:"impersonate_service_account"`
	Delegates                 types.List   `tfsdk:"impersonate_service_account_delegates"`
	Scopes                    types.List   `tfsdk:"scopes"`
	UniverseDomain            types.String `tfsdk:"universe_domain"`
	UserProjectOverride       types.Bool   `tfsdk:"user_project_override"`
	BillingProject            types.String `tfsdk:"billing_project"`
	RequestReason             types.String `tfsdk:"request_reason"`
	BigQueryEndpoint          types.String `tfsdk:"big_query_custom_endpoint"`
	ReadEndpoint              types.String `tfsdk:"big_query_read_custom_endpoint"`
	StorageEndpoint           types.String `tfsdk:"storage_custom_endpoint"`
	DefaultLabels             types.Map    `tfsdk:"default_labels"`
	MaximumBytesBilled        types.Int64  `tfsdk:"maximum_bytes_billed"`
}

// providerData is what the provider passes to its resources and data sources.
// Its clients look up credentials on their first request.
type providerData struct {
	clients *app.Clients

	// project is the default project: null if there is none, and possibly unknown at plan.
	project       types.String
	defaultLabels types.Map
	// hasUnknownSettings is set while a setting that calls depend on is unknown. Every call
	// then fails with errSettingsPending, so a refresh should keep its prior state.
	hasUnknownSettings bool

	routineOwnership routine.OwnershipRegistry
	loader           load.Loader
}

var errUnknownSettings = errors.New("the provider's settings depend on values that are not known until apply; " +
	"apply those first with -target, or add depends_on to wait for them")

func newProviderData(ctx context.Context, config providerModel, userAgent string) (*providerData, error) {
	settings := gcp.Settings{
		Project:                   config.Project.ValueString(),
		Location:                  config.Location.ValueString(),
		Credentials:               config.Credentials.ValueString(),
		AccessToken:               config.AccessToken.ValueString(),
		ImpersonateServiceAccount: config.ImpersonateServiceAccount.ValueString(),
		Delegates:                 getKnownStrings(config.Delegates),
		Scopes:                    getKnownStrings(config.Scopes),
		UniverseDomain:            config.UniverseDomain.ValueString(),
		UserProjectOverride:       config.UserProjectOverride.ValueBoolPointer(),
		BillingProject:            config.BillingProject.ValueString(),
		RequestReason:             config.RequestReason.ValueString(),
		BigQueryEndpoint:          config.BigQueryEndpoint.ValueString(),
		ReadEndpoint:              config.ReadEndpoint.ValueString(),
		StorageEndpoint:           config.StorageEndpoint.ValueString(),
		UserAgent:                 userAgent,
	}
	options := app.ClientOptions{Settings: settings, MaximumBytesBilled: config.MaximumBytesBilled.ValueInt64()}
	// Falling back to the environment would call another endpoint, or use another identity.
	hasUnknownSettings := slices.ContainsFunc(append(slices.Concat(config.Delegates.Elements(), config.Scopes.Elements()),
		config.Location, config.Credentials, config.AccessToken, config.ImpersonateServiceAccount, config.Delegates, config.Scopes,
		config.UniverseDomain, config.UserProjectOverride, config.BillingProject, config.BigQueryEndpoint, config.StorageEndpoint,
		config.ReadEndpoint,
		config.MaximumBytesBilled,
	), attr.Value.IsUnknown)
	if hasUnknownSettings {
		options.Transport = unknownSettingsTransport{}
	}
	clients, err := app.NewClients(ctx, options)
	if err != nil {
		return nil, err
	}
	project := config.Project
	if !project.IsUnknown() {
		project = nullIfEmpty(clients.BigQuery.Project())
	}
	return &providerData{
		clients: clients, project: project, defaultLabels: config.DefaultLabels,
		hasUnknownSettings: hasUnknownSettings,
	}, nil
}

// getProviderData unwraps the ProviderData of a Configure request. It is nil
// while Terraform only validates.
func getProviderData(data any) *providerData {
	unwrapped, _ := data.(*providerData)
	return unwrapped
}

// resolveProject returns a resource's configured `project`, else the provider's.
// Either may be unknown at plan.
func (d *providerData) resolveProject(configured types.String, diags *diag.Diagnostics) types.String {
	if !configured.IsNull() {
		return configured
	}
	if d.project.IsNull() {
		diags.AddAttributeError(path.Root("project"), "No project",
			"Set project here or in the provider block, or set the environment variable GOOGLE_PROJECT.")
	}
	return d.project
}

type unknownSettingsTransport struct{}

func (unknownSettingsTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		_ = req.Body.Close()
	}
	return nil, errUnknownSettings
}
