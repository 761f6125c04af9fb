package cli

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"golang.org/x/text/unicode/norm"

	"github.com/bqschema/terraform-provider-bqschema/internal/app"
	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/loadconfig"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

func marshalIndented[T schema.Schema | inferReport](value T) (string, error) {
	text, err := json.Marshal(value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	return string(text) + "\n", err
}

func formatSchema(result *app.Inference, _ string) (string, error) {
	return marshalIndented(result.Schema)
}

func formatShape(result *app.Inference) string { return result.Shape + "\n" }

// inferReport has the outputs of bqschema_inferred.
type inferReport struct {
	Schema      schema.Schema      `json:"schema"`
	Shape       string             `json:"shape"`
	Columns     orderedColumns     `json:"columns"`
	Findings    []findingReport    `json:"findings"`
	LoadOptions loadconfig.Options `json:"load_options"`
	LoadsAsIs   bool               `json:"loads_as_is"`
	RecordCount *int64             `json:"record_count"`
	FileCount   int                `json:"file_count"`

	HivePartitioningOptions *loadconfig.HivePartitioningOptions `json:"hive_partitioning_options,omitzero"`
	SelectSQL               string                              `json:"select_sql,omitzero"`
}

// orderedColumns is Schema.Columns in the schema's own order.
type orderedColumns schema.Schema

func (c orderedColumns) MarshalJSONTo(out *jsontext.Encoder) error {
	tokens := []jsontext.Token{jsontext.BeginObject}
	for path, field := range schema.Schema(c).All() {
		tokens = append(tokens, jsontext.String(path), jsontext.String(field.Summary()))
	}
	for _, token := range append(tokens, jsontext.EndObject) {
		if err := out.WriteToken(token); err != nil {
			return err
		}
	}
	return nil
}

func formatReport(r *app.Inference, _ string) (string, error) {
	selectSQL, _ := r.BuildSelectSQL() // Like the data source, the report omits SQL that cannot be generated.
	return marshalIndented(inferReport{
		Schema: r.Schema, Shape: r.Shape, Columns: orderedColumns(r.Schema), Findings: newFindingReports(r.Findings),
		LoadOptions: r.LoadOptions, LoadsAsIs: r.LoadsAsIs, RecordCount: r.ExactRecordCount(), FileCount: len(r.Files),
		HivePartitioningOptions: r.HivePartitioning.Options, SelectSQL: selectSQL,
	})
}

func formatDDL(result *app.Inference, table string) (string, error) {
	for path, field := range result.Schema.All() {
		if len(field.PolicyTags) > 0 {
			return "", fmt.Errorf("column %q has policy tags, which DDL cannot state: use --output schema or hcl", path)
		}
	}
	return result.Schema.CreateTable(table), nil
}

// formatHCL writes a table resource with the schema declared.
func formatHCL(result *app.Inference, table string) (string, error) {
	parts := strings.Split(table, ".")
	project, dataset, name := strings.Join(parts[:len(parts)-2], "."), parts[len(parts)-2], parts[len(parts)-1]
	columns, err := formatHCLSchema(result.Schema)
	if err != nil {
		return "", err
	}
	if project != "" {
		project = "project = " + hcltext.Quote(project) + "\n"
	}
	text := fmt.Sprintf("resource \"bqschema_table\" %q {\n%sdataset_id = %s\ntable_id = %s\n\nschema = %s\n}\n",
		schema.ClassicName(name), project, hcltext.Quote(dataset), hcltext.Quote(name), columns)
	return string(hclwrite.Format([]byte(text))), nil
}

func formatHCLSchema(columns schema.Schema) (string, error) {
	for path := range columns.All() {
		if !norm.NFC.IsNormalString(path) {
			// In an HCL string, Terraform would normalize the name. In JSON, it is escaped.
			return hcltext.Quote(columns.JSON()), nil
		}
	}
	list, err := hcltext.FromJSON([]byte(columns.JSON()))
	return "jsonencode(" + list + ")", err
}
