package json

import (
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// detectEnvelope suggests record_path when each file is one record with exactly one list or map of objects, as API responses are.
func detectEnvelope(root *format.Column, files format.Files) []diag.Finding {
	var recordCount int64
	for _, file := range files {
		recordCount += max(file.RecordCount, 0)
	}
	if recordCount > int64(len(files)) {
		return nil
	}
	var findings []diag.Finding
	addCandidate := func(c *format.Column, recordPath string) {
		finding := diag.New(diag.Envelope, files.Locate(c.Node.First), "Each file is a single record with many objects in this column").
			WithRemedy("If those are the rows", diag.Option("record_path", hcltext.Quote(recordPath)))
		finding.Path = c.Path
		findings = append(findings, finding)
	}
	var searchColumns func(columns []*format.Column, parentPath string)
	searchColumns = func(columns []*format.Column, parentPath string) {
		for _, c := range columns {
			if len(c.Keys) == 0 {
				continue
			}
			path := schema.Path(parentPath, c.Keys[0])
			switch {
			case c.Type == schema.Record && !c.IsRepeated():
				searchColumns(c.Columns, path)
			case c.Type == schema.Record && countObjects(c.Node.Elements...) > recordCount:
				addCandidate(c, path)
			case c.Type == schema.JSON && !c.HasExplicitType && isMapOfObjects(c.Node):
				addCandidate(c, path+".*")
			}
		}
	}
	searchColumns(root.Columns, "")
	if len(findings) != 1 {
		return nil
	}
	return findings
}

func countObjects(nodes ...*profile.Node) (count int64) {
	for _, node := range nodes {
		count += node.Count(func(class value.Class) bool { return class.Kind == value.Object })
	}
	return count
}

func isMapOfObjects(node *profile.Node) bool {
	return len(node.Children) > 1 && !slices.ContainsFunc(node.Children, func(key *profile.Node) bool { return countObjects(key) == 0 })
}
