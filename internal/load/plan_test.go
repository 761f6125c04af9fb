package load_test

import (
	"fmt"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

func formatFieldWithDefault(mode string) string {
	return fmt.Sprintf(`%s, {"name": "origin", "type": "STRING", "mode": %q, "defaultValueExpression": "'default'"}`, idField, mode)
}

func TestRun_AbsentColumnGetsItsDefault(t *testing.T) {
	for name, content := range map[string]string{"lines.jsonl": formatRecords(1), "array.json": `[{"id": 1}]`, "header.csv": "id\n1\n"} {
		for _, mode := range []string{"NULLABLE", "REQUIRED"} {
			t.Run(name+" "+mode, func(t *testing.T) {
				c := newFixture(t, formatFieldWithDefault(mode)).newCaller(".", bq.WriteAppend)
				c.writeFile(name, content)
				c.expectApply("1,default")
			})
		}
	}
}

func TestRun_DefaultDoesNotDependOnOtherFiles(t *testing.T) {
	c := newFixture(t, formatFieldWithDefault("NULLABLE")).newCaller(".", bq.WriteTruncateData)
	c.writeFile("a.jsonl", formatRecords(1))
	c.writeFile("b.jsonl", `{"id": 2, "origin": "file"}`+"\n"+`{"id": 3, "origin": null}`)
	c.expectPhrases(fmt.Sprint(c.apply()), []string{`a.jsonl lacks ["origin"]`, "one job"})
	c.Disposition = bq.WriteEmpty
	c.expectApply("1,default 2,file 3,")
}

func TestRun_RequiredColumnWithDefaultIsMissingInOneRecord(t *testing.T) {
	c := newFixture(t, formatFieldWithDefault("REQUIRED")).newCaller(".", bq.WriteAppend)
	c.writeFile("a.jsonl", `{"id": 1, "origin": "file"}`+"\n"+formatRecords(2))
	c.expectPhrases(fmt.Sprint(c.apply()), []string{`a.jsonl:2: column "origin" is REQUIRED`})
}

func TestRun_RejectionReportsCSVRowPosition(t *testing.T) {
	c := newFixture(t, idField).newCaller(".", bq.WriteAppend)
	c.writeFile("a.csv", "id\n1\n")
	c.server.Inject(sandbox.Fault{
		Method: "jobs.insert", FailJob: true, Reason: "invalid",
		Message: `Error detected while parsing row starting at position: 3. Error: Data between close quote character (") and field separator.`,
	})
	c.expectPhrases(fmt.Sprint(c.apply()), []string{"a quoted value is not closed properly (a.csv, in the row at byte 3)"})
}
