// Package provider is the Terraform front end of bqschema.
package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
)

var _ provider.ProviderWithFunctions = (*bqschemaProvider)(nil)

type bqschemaProvider struct {
	version string
}

func (p *bqschemaProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		newRoutinesResource,
		newUtilsResource,
		newTableResource,
		newLoadResource,
	}
}

func (p *bqschemaProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		newInferredDataSource,
		newRowsDataSource,
	}
}

func (p *bqschemaProvider) Functions(context.Context) []func() function.Function {
	return []func() function.Function{
		newDiffSchemasFunction,
		newInferFunction,
		newMergeSchemasFunction,
		newToDDLFunction,
	}
}

func (p *bqschemaProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "bqschema"
	resp.Version = p.version
}

func (p *bqschemaProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	optionalString := func(description string) schema.StringAttribute {
		return schema.StringAttribute{Optional: true, MarkdownDescription: description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Infers BigQuery schemas from sample files, deploys tables that follow those samples without " +
			"losing data, and keeps SQL routines as code. Settings and environment variables are those of `hashicorp/google`. " +
			"Credentials are looked up on the first call to Google Cloud, so reading local samples and planning new tables need none.",
		Attributes: map[string]schema.Attribute{
			"project": optionalString("The project of resources that do not set one. Defaults to `GOOGLE_PROJECT`, `GOOGLE_CLOUD_PROJECT`, " +
				"`GCLOUD_PROJECT` or `CLOUDSDK_CORE_PROJECT`."),
			"location": optionalString("The location of a job whose dataset's location cannot be read, such as `EU` or " +
				"`us-central1`. Defaults to `BQSCHEMA_LOCATION`."),
			"credentials": schema.StringAttribute{
				Optional: true, Sensitive: true,
				MarkdownDescription: "The path or the content of a credentials file. Defaults to `GOOGLE_CREDENTIALS`, " +
					"`GOOGLE_CLOUD_KEYFILE_JSON` or `GCLOUD_KEYFILE_JSON`, then to Application Default Credentials.",
				Validators: []validator.String{stringvalidator.ConflictsWith(path.MatchRoot("access_token"))},
			},
			"access_token": schema.StringAttribute{
				Optional: true, Sensitive: true,
				MarkdownDescription: "An OAuth 2.0 access token to use instead of `credentials`. It is never refreshed. " +
					"Defaults to `GOOGLE_OAUTH_ACCESS_TOKEN`.",
			},
			"impersonate_service_account": optionalString("The service account to impersonate. Defaults to " +
				"`GOOGLE_IMPERSONATE_SERVICE_ACCOUNT`."),
			"impersonate_service_account_delegates": schema.ListAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "The chain of service accounts that leads to `impersonate_service_account`.",
			},
			"scopes": schema.ListAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "The OAuth 2.0 scopes to request for a service account. Replaces the default, " +
					"`https://www.googleapis.com/auth/cloud-platform` and `https://www.googleapis.com/auth/userinfo.email`. " +
					"A table on Google Sheets also requires `https://www.googleapis.com/auth/drive.readonly`. " +
					"`access_token` and user credentials keep the scopes that they were issued with.",
			},
			"universe_domain": optionalString("The domain of the Google Cloud universe, which the default endpoints use and the credentials " +
				"must belong to. Defaults to `GOOGLE_CLOUD_UNIVERSE_DOMAIN`, then to `googleapis.com`."),
			"user_project_override": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "Charge API quota to `billing_project`, or else to `project`, instead of the project of " +
					"the credentials. Defaults to `USER_PROJECT_OVERRIDE`, then to false.",
			},
			"billing_project": optionalString("The project that `user_project_override` charges. Defaults to `GOOGLE_BILLING_PROJECT`."),
			"request_reason": optionalString("A reason for the audit log, sent with every request. Defaults to " +
				"`CLOUDSDK_CORE_REQUEST_REASON`."),
			"big_query_custom_endpoint": optionalString("Replaces `https://bigquery.googleapis.com/bigquery/v2/`. Defaults to " +
				"`GOOGLE_BIG_QUERY_CUSTOM_ENDPOINT`."),
			"big_query_read_custom_endpoint": optionalString("Replaces `https://bigquerystorage.googleapis.com/`, the gRPC endpoint of the " +
				"Storage Read API. Defaults to `BQSCHEMA_BIG_QUERY_READ_CUSTOM_ENDPOINT`, then to the host of a custom BigQuery endpoint."),
			"storage_custom_endpoint": optionalString("Replaces `https://storage.googleapis.com/storage/v1/`. Defaults to " +
				"`GOOGLE_STORAGE_CUSTOM_ENDPOINT`."),
			"default_labels": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Labels for every table. A table's own `labels` take precedence.",
			},
			"maximum_bytes_billed": schema.Int64Attribute{
				Optional: true,
				MarkdownDescription: fmt.Sprintf("BigQuery rejects, at no charge, any query of this provider that would bill "+
					"more bytes. Defaults to %d (%d GiB).", bq.DefaultMaximumBytesBilled, bq.DefaultMaximumBytesBilled>>30),
				Validators: []validator.Int64{int64validator.AtLeast(1)},
			},
		},
	}
}

func (p *bqschemaProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var config providerModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	userAgent := fmt.Sprintf("Terraform/%s terraform-provider-bqschema/%s", req.TerraformVersion, p.version)
	data, err := newProviderData(ctx, config, userAgent)
	if err != nil {
		resp.Diagnostics.AddError("Invalid provider settings", err.Error())
		return
	}
	resp.ResourceData = data
	resp.DataSourceData = data
}
