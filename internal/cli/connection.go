package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bqschema/terraform-provider-bqschema/internal/app"
	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
)

// connectionFlags are the provider's settings, for subcommands that call Google Cloud.
type connectionFlags struct {
	options             app.ClientOptions
	userProjectOverride bool
}

func (f *connectionFlags) registerFlags(cmd *cobra.Command) {
	flags, s := cmd.Flags(), &f.options.Settings
	flags.StringVar(&s.Project, "project", "", "the project that runs queries, and the default project of tables (or GOOGLE_PROJECT)")
	flags.StringVar(&s.Credentials, "credentials", "", "a credentials `file` (or GOOGLE_CREDENTIALS, or Application Default Credentials)")
	flags.StringVar(&s.AccessToken, "access-token", "", "an OAuth 2.0 `token`; GOOGLE_OAUTH_ACCESS_TOKEN keeps it out of the process list")
	flags.StringVar(&s.ImpersonateServiceAccount, "impersonate-service-account", "", "the service `account` to impersonate")
	flags.StringSliceVar(&s.Scopes, "scopes", nil, "the OAuth 2.0 scope `URLs`, separated by commas (default cloud-platform, userinfo.email)")
	flags.StringVar(&s.UniverseDomain, "universe-domain", "", "the `domain` of the Google Cloud universe (default googleapis.com)")
	flags.BoolVar(&f.userProjectOverride, "user-project-override", false, "charge API quota to --billing-project, or else to --project")
	flags.StringVar(&s.BillingProject, "billing-project", "", "the `project` that --user-project-override charges")
	flags.StringVar(&s.BigQueryEndpoint, "big-query-custom-endpoint", "", "the `URL` of BigQuery (or GOOGLE_BIG_QUERY_CUSTOM_ENDPOINT)")
	flags.StringVar(&s.ReadEndpoint, "big-query-read-custom-endpoint", "", "the `URL` of the BigQuery Storage Read API")
	flags.Int64Var(&f.options.MaximumBytesBilled, "maximum-bytes-billed", bq.DefaultMaximumBytesBilled,
		"fail if reading a table would bill more `bytes` than this")
	cmd.MarkFlagsMutuallyExclusive("credentials", "access-token")
}

// newClients creates the clients from the flags and the environment.
func (f *connectionFlags) newClients(cmd *cobra.Command) (*app.Clients, error) {
	options := f.options
	options.Settings.UserAgent = "bqschema/" + cmd.Root().Version
	if cmd.Flags().Changed("user-project-override") {
		options.Settings.UserProjectOverride = &f.userProjectOverride
	}
	return app.NewClients(cmd.Context(), options)
}

// openRows runs the queries of request. The table is in the default project unless request names one.
func (f *connectionFlags) openRows(cmd *cobra.Command, request rows.Request) (*rows.Reader, error) {
	client, err := f.newQueryClient(cmd, &request.Project)
	if err != nil {
		return nil, err
	}
	reader, err := rows.Open(cmd.Context(), client, request)
	if err == nil && reader.Note != "" {
		cmd.PrintErrln("note:", reader.Note)
	}
	return reader, err
}

// newQueryClient sets an empty project to the default one, and checks the flags that a query requires.
func (f *connectionFlags) newQueryClient(cmd *cobra.Command, project *string) (rows.BigQuery, error) {
	clients, err := f.newClients(cmd)
	if err != nil {
		return nil, err
	}
	*project = cmp.Or(*project, clients.BigQuery.Project())
	if *project == "" {
		return nil, errors.New("no project: pass --project, or set GOOGLE_PROJECT")
	}
	if f.options.MaximumBytesBilled < 1 {
		return nil, fmt.Errorf("--maximum-bytes-billed must be at least 1, got %d", f.options.MaximumBytesBilled)
	}
	return clients.BigQuery, nil
}
