resource "bqschema_utils" "this" {
  dataset_id = "utils"

  # Leave this out to deploy the whole library. url_decode comes too, because
  # extract_params_from_url calls it.
  include = ["extract_params_from_url", "get_key"]
}

output "campaign_expression" {
  value = format(
    "%s(%s(landing_url), 'utm_campaign')",
    bqschema_utils.this.routines["get_key"],
    bqschema_utils.this.routines["extract_params_from_url"],
  )
}
