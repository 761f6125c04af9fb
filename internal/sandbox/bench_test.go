package sandbox_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// Each benchmark runs at two sizes, a factor of ten apart, to show that the
// time grows no faster.

func mustDo(b *testing.B, s *sandbox.Server, method, path, body string) []byte {
	b.Helper()
	response, err := s.Do(method, path, body)
	if err != nil {
		b.Fatal(err)
	}
	return response
}

func BenchmarkCreatePatchGet(b *testing.B) {
	for _, size := range []struct{ tables, columns int }{{1, 1000}, {1, 10000}, {20, 200}, {200, 200}} {
		b.Run(fmt.Sprintf("%dx%d", size.tables, size.columns), func(b *testing.B) {
			before, after := numberedFields(size.columns-1), numberedFields(size.columns)
			for b.Loop() {
				s := sandbox.ForTest(b, "p", "d")
				for i := range size.tables {
					name := fmt.Sprint("t", i)
					mustDo(b, s, "POST", tables, tableJSON(name, before))
					mustDo(b, s, "PATCH", tables+"/"+name, tableJSON(name, after))
					mustDo(b, s, "GET", tables+"/"+name, "")
				}
			}
		})
	}
}

func BenchmarkReadRows(b *testing.B) {
	for _, count := range []int{100_000, 1_000_000} {
		s := sandbox.ForTest(b, "p", "d")
		mustDo(b, s, "POST", tables, tableJSON("t", idField+","+numberedFields(1)))
		rows := make([]data.Row, count)
		for i := range rows {
			rows[i] = data.Row{data.Scalar(strconv.Itoa(i)), data.Scalar("some text")}
		}
		if err := s.AppendRows("p", "d", "t", rows); err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint("list/", count), func(b *testing.B) {
			for b.Loop() {
				for token := "0"; token != ""; {
					var page struct {
						Token string `json:"pageToken"`
					}
					if err := json.Unmarshal(mustDo(b, s, "GET", tables+"/t/data?pageToken="+token, ""), &page); err != nil {
						b.Fatal(err)
					}
					token = page.Token
				}
			}
		})
		b.Run(fmt.Sprint("query/", count), func(b *testing.B) {
			for b.Loop() {
				if result, err := s.Query(b.Context(), "p", "SELECT * FROM d.t"); err != nil || len(result.Rows) != count {
					b.Fatal(err)
				}
			}
		})
	}
}
