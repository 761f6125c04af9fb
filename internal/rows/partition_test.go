package rows_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
)

// checkPartitions maps entries, separated by |, to the ids that they contain.
func (f fixture) checkPartitions(cases map[string]string) {
	f.t.Helper()
	for entries, ids := range cases {
		f.checkRows(rows.Request{Columns: []string{"id"}, Partitions: strings.Split(entries, "|"), SplitBy: "id"}, strings.Fields(ids)...)
		if queries := f.listQueries(); len(queries) != 1 {
			f.t.Errorf("%s ran the queries %q", entries, queries)
		}
	}
}

func TestOpen_TimePartitions(t *testing.T) {
	for _, columnType := range []string{"DATE", "DATETIME", "TIMESTAMP"} {
		f := newFixture(t, idField+`, {"name": "day of", "type": "`+columnType+`"}`,
			`"timePartitioning": {"type": "DAY", "field": "day of"}, "requirePartitionFilter": true`)
		for i, at := range []string{
			"2023-11-06 23:59:59.999999", "2023-11-07 00:00:00", "2023-11-07 23:59:59.999999", "2023-11-08 00:00:00",
			"2023-12-01 00:00:00", "1959-12-31 00:00:00", "2160-01-01 00:00:00",
		} {
			if columnType == "DATE" {
				at = at[:10]
			}
			f.insertRows("t", fmt.Sprintf(`{"id": %d, "day of": %q}`, i+1, at))
		}
		f.insertRows("t", `{"id": 8}`)
		f.checkPartitions(map[string]string{
			"20231107":                           "2 3",
			"'2023-11-07'|20231107|20231108":     "2 3 4",
			"20231106, 20231201":                 "1 5",
			"202311|`day of` >= '2023-11-08' --": "1 2 3 4 5 7",
			"2023":                               "1 2 3 4 5",
			"20240229":                           "",
			"__NULL__":                           "8",
			"__unpartitioned__":                  "6 7",
		})
		f.checkError(rows.Request{}, "the table requires a partition filter")
		f.checkError(rows.Request{Where: "id = 1"}, "Cannot query over table")
		for _, id := range []string{"2023110700", "20230229", "2023117", "19591231", "-2023"} {
			f.checkError(rows.Request{Partitions: []string{id}}, "partitioned by DAY: ids are dates from 1960 to 2159, formatted as YYYYMMDD")
		}
	}
}

func TestOpen_IngestionTimePartitions(t *testing.T) {
	f := newFixture(t, idField, `"timePartitioning": {"type": "DAY"}`)
	f.insertRows("t$20231107", `{"id": 1}`)
	f.insertRows("t$20231108", `{"id": 2}`)
	f.insertRows("t$20231109", `{"id": 3}`)
	f.checkPartitions(map[string]string{
		"_PARTITIONTIME='2023-11-07'":                                          "1",
		"_PARTITIONTIME<='2023-11-08'|20231108|_PARTITIONDATE = '2023-11-07';": "1 2",
		"_PARTITIONDATE IN ('2023-11-07', '2023-11-09')":                       "1 3",
	})
	decorated := tableID
	decorated.Table = "t$20231108"
	reader := f.checkRows(rows.Request{ID: decorated, Columns: []string{"*", "_PARTITIONTIME"}}, "2|2023-11-08T00:00:00Z")
	if name := reader.Columns[1].Name(); name != "_PARTITIONTIME" {
		t.Errorf("the column is named %s", name)
	}
}

func TestOpen_HourPartitions(t *testing.T) {
	f := newFixture(t, idField+`, {"name": "at", "type": "TIMESTAMP"}`, `"timePartitioning": {"type": "HOUR", "field": "at"}`)
	f.insertRows("t", `{"id": 1, "at": "2023-11-07 22:59:59"}`, `{"id": 2, "at": "2023-11-07 23:00:00"}`,
		`{"id": 3, "at": "2023-11-08 00:00:00"}`)
	f.checkPartitions(map[string]string{"2023110723": "2", "20231107": "1 2"})
}

func TestOpen_RangePartitions(t *testing.T) {
	f := newFixture(t, idField, `"rangePartitioning": {"field": "id", "range": {"start": "-10", "end": "15", "interval": "10"}}`)
	f.insertRows("t", `{"id": -11}`, `{"id": -10}`, `{"id": -1}`, `{"id": 0}`, `{"id": 14}`, `{"id": 15}`, `{}`)
	f.checkPartitions(map[string]string{"-10": "-10 -1", "10|0": "0 14", "__UNPARTITIONED__|__NULL__": "NULL -11 15"})
	for _, id := range []string{"5", "20", "-20"} {
		f.checkError(rows.Request{Partitions: []string{id}}, "from -10 in steps of 10, below 15")
	}
}

func TestOpen_InvalidPartitions(t *testing.T) {
	f := newFixture(t, idField)
	for entry, expected := range map[string]string{
		"20231107":         "the table is not partitioned",
		" ":                "an entry is empty",
		"id = 1 LIMIT 1":   "belong in where",
		"id = 1) OR (true": "has no matching opening bracket",
	} {
		f.checkError(rows.Request{Partitions: []string{entry}}, expected)
	}
}
