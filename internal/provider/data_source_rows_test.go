package provider

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

const rowsAddress = "data.bqschema_rows.test"

func (b *backend) rowsConfig(table, arguments string) string {
	return b.formatConfig("data \"bqschema_rows\" \"test\" {\n  dataset_id = \"$DATASET\"\n  table_id = %q\n%s\n}\n", table, arguments)
}

// createNumberedTable creates the table "numbered" with the ids 1 to n, and a view of it.
func (b *backend) createNumberedTable(n int) {
	b.createTable("numbered", `{"schema": {"fields": [{"name": "id", "type": "INTEGER"}, {"name": "code", "type": "STRING"}]}}`)
	var lines strings.Builder
	for id := n; id > 0; id-- {
		fmt.Fprintf(&lines, `{"id": %d, "code": %s}`+"\n", id, []string{"null", `"s3cret"`, `"other"`}[id%3])
	}
	b.loadJSONLines("numbered", lines.String())
	b.createTable("numbered_view", `{"view": {"query": "SELECT id FROM `+"`$PROJECT.$DATASET.numbered`"+`", "useLegacySql": false}}`)
}

func expectIDSequence(n int) []statecheck.StateCheck {
	list := make([]knownvalue.Check, n)
	for i := range list {
		list[i] = knownvalue.MapPartial(map[string]knownvalue.Check{"id": knownvalue.StringExact(fmt.Sprint(i + 1))})
	}
	return []statecheck.StateCheck{
		statecheck.ExpectKnownValue(rowsAddress, tfjsonpath.New("rows"), knownvalue.ListExact(list)),
		statecheck.ExpectKnownValue(rowsAddress, tfjsonpath.New("row_count"), knownvalue.Int64Exact(int64(n))),
	}
}

func TestRows_EveryTypeIsExact(t *testing.T) {
	t.Parallel()
	const big = "12345678901234567890123456789012345678.12345678901234567890123456789012345678"
	columns := []struct{ field, loaded, sqlType, class, text string }{
		{`"type": "BOOL"`, `true`, "BOOL", "Bool", "true"},
		{`"type": "INT64"`, `"9223372036854775807"`, "INT64", "Long", "9223372036854775807"},
		{`"type": "FLOAT64"`, `0.30000000000000004`, "FLOAT64", "BigDecimal", "0.30000000000000004"},
		{`"type": "FLOAT64"`, `"NaN"`, "FLOAT64", "BigDecimal", "NaN"},
		{`"type": "FLOAT64"`, `"-Infinity"`, "FLOAT64", "BigDecimal", "-Infinity"},
		{`"type": "NUMERIC"`, `"0.000000001"`, "NUMERIC", "BigDecimal", "0.000000001"},
		{`"type": "BIGNUMERIC"`, `"` + big + `"`, "BIGNUMERIC", "BigDecimal", big},
		{`"type": "STRING"`, `"${a} \"b\"\n"`, "STRING", "String", "${a} \"b\"\n"},
		{`"type": "JSON"`, `{"a": [18446744073709551615]}`, "JSON", "String", `{"a":[18446744073709551615]}`},
		{`"type": "INTERVAL"`, `"P1Y2M3DT4H5M6S"`, "INTERVAL", "String", "1-2 3 4:5:6"},
		{`"type": "BYTES"`, `"/wA="`, "BYTES", "Bytes", "/wA="},
		{`"type": "TIMESTAMP"`, `"9999-12-31 23:59:59.999999"`, "TIMESTAMP", "Date", "9999-12-31T23:59:59.999999Z"},
		{`"type": "DATE"`, `"0001-01-01"`, "DATE", "Date", "0001-01-01"},
		{`"type": "TIME"`, `"23:59:59.000001"`, "TIME", "Date", "23:59:59.000001"},
		{`"type": "DATETIME"`, `"2024-02-29 12:00:00"`, "DATETIME", "Date", "2024-02-29T12:00:00"},
		{`"type": "FLOAT64", "mode": "REPEATED"`, `[0.5, "Infinity"]`, "ARRAY<FLOAT64>", "String", `[0.5,"Infinity"]`},
		{
			`"type": "STRUCT", "fields": [{"name": "n", "type": "INT64"}]`, `{"n": "9007199254740993"}`,
			"STRUCT<`n` INT64>", "String", `{"n":9007199254740993}`,
		},
	}
	var fields, members []string
	var expectedColumns []knownvalue.Check
	nullRow, valueRow := map[string]knownvalue.Check{}, map[string]knownvalue.Check{}
	for i, c := range columns {
		name := fmt.Sprint("c", i)
		fields, members = append(fields, fmt.Sprintf(`{"name": %q, %s}`, name, c.field)), append(members, fmt.Sprintf("%q: %s", name, c.loaded))
		expectedColumns = append(expectedColumns, knownvalue.ObjectExact(map[string]knownvalue.Check{
			"name": knownvalue.StringExact(name), "type": knownvalue.StringExact(c.sqlType), "class": knownvalue.StringExact(c.class),
		}))
		nullRow[name], valueRow[name] = knownvalue.Null(), knownvalue.StringExact(c.text)
		if strings.HasPrefix(c.sqlType, "ARRAY") {
			nullRow[name] = knownvalue.StringExact("[]")
		}
	}
	b := newBackend(t)
	b.createTable("every_type", `{"schema": {"fields": [`+strings.Join(fields, ",")+`]}}`)
	b.loadJSONLines("every_type", "{"+strings.Join(members, ",")+"}\n{}\n")
	runSteps(t, resource.TestStep{
		Config: b.rowsConfig("every_type", ""),
		ConfigStateChecks: []statecheck.StateCheck{
			statecheck.ExpectKnownValue(rowsAddress, tfjsonpath.New("rows"),
				knownvalue.ListExact([]knownvalue.Check{knownvalue.MapExact(nullRow), knownvalue.MapExact(valueRow)})),
			statecheck.ExpectKnownValue(rowsAddress, tfjsonpath.New("result_columns"), knownvalue.ListExact(expectedColumns)),
			statecheck.ExpectSensitiveValue(rowsAddress, tfjsonpath.New("rows")),
		},
	})
}

func TestRows_ShardsAndRangesReturnEachRowOnce(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createNumberedTable(2001)
	runSteps(t,
		resource.TestStep{Config: b.rowsConfig("numbered", "split_by = \"code\"\nwhere = \"id <= 40\""), ConfigStateChecks: expectIDSequence(40)},
		resource.TestStep{Config: b.rowsConfig("numbered_view", "split_by = \"id\"\nmax_rows = 2001"), ConfigStateChecks: expectIDSequence(2001)},
		resource.TestStep{Config: b.rowsConfig("numbered", `where = "LIMIT 0"`), ConfigStateChecks: expectIDSequence(0)},
	)
}

func TestRows_UnknownArguments(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createNumberedTable(5)
	runSteps(t, resource.TestStep{
		Config: b.rowsConfig("numbered", `
		  columns        = [terraform_data.later.output.column]
		  where          = "${terraform_data.later.output.column} < 4"
		  partitions     = ["id < 3", "${terraform_data.later.output.column} > 1"]
		  sample_percent = terraform_data.later.output.percent`) +
			`resource "terraform_data" "later" { input = { column = "id", percent = 100 } }`,
		ConfigStateChecks: expectIDSequence(3),
	})
}

func TestRows_Errors(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createNumberedTable(1001)
	var steps []resource.TestStep
	for arguments, phrases := range map[string][]string{
		``:                                {"Too many rows", "more than 1000 rows"},
		`where = "true; DELETE numbered"`: {"Invalid where", `where = "true;`, "a second statement"},
		`columns = ["cod"]`:               {"Invalid columns", `the nearest is "code"`},
		`where = "cod = 1"`:               {"Unrecognized name: cod", "The query was"},
		`maximum_bytes_billed = 1`:        {"raise maximum_bytes_billed above 1"},
	} {
		steps = append(steps, resource.TestStep{Config: b.rowsConfig("numbered", arguments), PlanOnly: true, ExpectError: matchError(phrases...)})
	}
	runSteps(t, steps...)
}

func TestRows_ErrorContainsNoRowValue(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createNumberedTable(1)
	var stepErr error
	runCase(t, resource.TestCase{
		Steps: []resource.TestStep{{Config: b.rowsConfig("numbered", `where = "CAST(code AS INT64) > 0"`), PlanOnly: true}},
		ErrorCheck: func(err error) error {
			stepErr = errors.Join(stepErr, err)
			return nil
		},
	})
	if text := fmt.Sprint(stepErr); !matchError("failed on the data in a row").MatchString(text) || strings.Contains(text, "s3cret") {
		t.Errorf("got %s", text)
	}
}

func TestRows_Timeout(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	b.createNumberedTable(1)
	b.server.Inject(sandbox.Fault{Method: "storage.readRows", Times: sandbox.Always, Delay: time.Hour})
	runSteps(t, resource.TestStep{
		Config:      b.rowsConfig("numbered", `timeouts { read = "300ms" }`),
		ExpectError: matchError("the read timeout of 300ms expired"),
	})
}

func TestRows_Example(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	b.createTable("regions", `{"schema": {"fields": [{"name": "code", "type": "STRING"}, {"name": "replicas", "type": "INTEGER"},
	  {"name": "active", "type": "BOOL"}]}}`)
	b.loadJSONLines("regions", `{"code": "eu", "replicas": 3, "active": true}`+"\n"+`{"code": "us", "replicas": 2, "active": false}`)
	runSteps(t, resource.TestStep{
		Config: b.exampleConfig("data-sources/bqschema_rows"),
		ConfigStateChecks: []statecheck.StateCheck{
			statecheck.ExpectKnownOutputValue("replicas", knownvalue.ObjectExact(map[string]knownvalue.Check{"eu": knownvalue.Int64Exact(3)})),
		},
	})
}
