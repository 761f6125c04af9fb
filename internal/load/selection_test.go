package load_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

func runForEachDisposition(t *testing.T, test func(c *caller)) {
	for _, disposition := range []bq.Disposition{bq.WriteEmpty, bq.WriteAppend, bq.WriteTruncateData} {
		t.Run(string(disposition), func(t *testing.T) { test(newFixture(t, idField).newCaller(".", disposition)) })
	}
}

func TestRun_OneFileUnderSeveralPathsLoadsOnce(t *testing.T) {
	runForEachDisposition(t, func(c *caller) {
		c.OnDuplicateContent = load.DuplicateLoad
		c.writeFile("a.jsonl", formatRecords(1))
		c.writeFile("a.jsonl.gz", formatRecords(1))
		c.must(os.Symlink("a.jsonl", c.getPath("latest.jsonl")))
		c.must(os.Link(c.getPath("a.jsonl"), c.getPath("hard.jsonl")))
		c.expectApply("1", "Files to skip: 3", "= latest.jsonl (another path of a.jsonl)")
	})
}

func TestRun_DuplicateContentFollowsThePolicy(t *testing.T) {
	for policy, rows := range map[string]string{load.DuplicateSkip: "1", load.DuplicateLoad: "1 1"} {
		t.Run(policy, func(t *testing.T) {
			runForEachDisposition(t, func(c *caller) {
				c.writeFile("a.jsonl", formatRecords(1))
				c.writeFile("b.jsonl", formatRecords(1))
				c.expectFailure("b.jsonl has the same content as a.jsonl", "on_duplicate_content")
				c.OnDuplicateContent = policy
				c.expectApply(rows, "b.jsonl")
				c.forgetState()
				c.expectApply(rows)
			})
		})
	}
}

func TestRun_LaterFileWithLoadedContent(t *testing.T) {
	c := newFixture(t, idField).newCaller(".", bq.WriteAppend)
	c.writeFile("monday.jsonl", formatRecords(1))
	c.expectApply("1")
	c.writeFile("tuesday.jsonl", formatRecords(1))
	c.expectFailure("tuesday.jsonl has the same content as monday.jsonl")
	c.OnDuplicateContent = load.DuplicateLoad
	c.expectApply("1 1", "+ tuesday.jsonl")

	c.removeFile("monday.jsonl")
	c.writeFile("wednesday.jsonl", formatRecords(1))
	c.expectApply("1 1 1")

	c.renameFile("tuesday.jsonl", "2.jsonl")
	c.renameFile("wednesday.jsonl", "3.jsonl")
	c.expectApply("1 1 1", "Files to skip: 2", "= 2.jsonl (already loaded as monday.jsonl)")
}

func TestRun_TruncationRepeatsWhenTheDuplicatePolicyChanges(t *testing.T) {
	c := newFixture(t, idField).newCaller(".", bq.WriteTruncateData)
	c.writeFile("a.jsonl", formatRecords(1))
	c.writeFile("b.jsonl", formatRecords(1))
	c.OnDuplicateContent = load.DuplicateLoad
	c.expectApply("1 1")
	c.OnDuplicateContent = load.DuplicateSkip
	c.expectApply("1")
}

func TestRun_FilesWithoutRecordsAreNeitherDuplicatesNorPrefixes(t *testing.T) {
	c := newFixture(t, idField).newCaller(".", bq.WriteAppend)
	for name, content := range map[string]string{"a.csv": "id\n", "b.csv": "id\n", "c.csv": "id\n1\n", "d.jsonl": "", "e.jsonl": ""} {
		c.writeFile(name, content)
	}
	c.expectApply("1")
	c.writeFile("f.csv", "id\n12\n")
	c.expectApply("1 12")
	c.writeFile("d.jsonl", formatRecords(3))
	c.writeFile("a.csv", "ID\n")
	c.expectApply("1 12 3")
}

func TestRun_HivePartitionsArePartOfTheContent(t *testing.T) {
	for _, disposition := range []bq.Disposition{bq.WriteAppend, bq.WriteTruncateData} {
		t.Run(string(disposition), func(t *testing.T) {
			c := newFixture(t, idField+`, {"name": "n", "type": "INTEGER"}`).newCaller(".", disposition)
			c.writeFile("n=1/part.jsonl", formatRecords(7))
			c.writeFile("n=2/batch/part.jsonl", formatRecords(7))
			c.expectApply("7,1 7,2")
			c.renameFile("n=2/batch", "n=2/renamed")
			c.expectApply("7,1 7,2")
			c.renameFile("n=1", "n=3")
			c.expectApply(map[bq.Disposition]string{bq.WriteAppend: "7,1 7,2 7,3", bq.WriteTruncateData: "7,2 7,3"}[disposition])
		})
	}
}

func TestRun_GrownFileIsChangedUnderAnyName(t *testing.T) {
	cases := map[string]struct{ loaded, name, grown string }{
		"same name":        {formatRecords(1), "a.txt", formatRecords(1, 2)},
		"renamed":          {formatRecords(1), "b.txt", formatRecords(1, 2)},
		"compressed":       {formatRecords(1), "b.txt.gz", formatRecords(1, 2)},
		"no final newline": {"id\r\n1", "b.txt", "id\r\n1\r\n2"},
	}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			c := newFixture(t, idField).newCaller(".", bq.WriteAppend)
			c.writeFile("a.txt", test.loaded)
			c.expectApply("1")
			c.removeFile("a.txt")
			c.writeFile(test.name, test.grown)
			phrases := []string{test.name + " has changed since it was loaded", fmt.Sprintf("first %d bytes are loaded", len(test.loaded))}
			c.expectFailure(phrases...)
			c.state.ContentSizes = nil // as the first release stored it
			c.expectFailure(phrases...)
			c.forgetState()
			c.expectFailure(phrases...)
		})
	}
}

func TestRun_NewFileThatStartsWithAnotherNewFile(t *testing.T) {
	runForEachDisposition(t, func(c *caller) {
		c.writeFile("a.jsonl", formatRecords(1, 2))
		c.writeFile("b.jsonl", formatRecords(1))
		c.expectFailure("a.jsonl starts with the whole content of b.jsonl")
		c.OnDuplicateContent = load.DuplicateLoad
		c.expectApply("1 1 2")
	})
}

func TestRun_EditedFileIsChangedAfterItsEntryBecomesAbsolute(t *testing.T) {
	f := newFixtureIn(t, t.TempDir(), idField)
	t.Chdir(f.directory)
	c := f.newCaller(".", bq.WriteAppend)
	c.Entries = []string{"in"}
	c.writeFile("in/a.jsonl", formatRecords(1))
	c.expectApply("1")
	c.Entries = []string{filepath.Join(f.directory, "in")}
	c.writeFile("in/a.jsonl", formatRecords(2, 1))
	c.expectFailure("a.jsonl has changed")
	c.forgetState()
	c.expectFailure("a.jsonl has changed")
}

func TestRun_TruncationLosesNoRowsOfMissingFiles(t *testing.T) {
	c := newFixture(t, idField).newCaller(".", bq.WriteAppend)
	c.writeFile("a.jsonl", formatRecords(1))
	c.writeFile("b.jsonl", formatRecords(2))
	c.expectApply("1 2")
	c.writeFile("b.jsonl", formatRecords(2, 3))
	c.expectFailure("b.jsonl has changed", "WRITE_TRUNCATE")
	c.removeFile("a.jsonl")
	if message := c.expectFailure("b.jsonl has changed"); strings.Contains(message, "WRITE_TRUNCATE") {
		t.Errorf("the advice would delete the rows of a.jsonl: %s", message)
	}
	c.Disposition = bq.WriteTruncateData
	c.expectFailure("no longer present: a.jsonl")

	c.writeFile("restored.jsonl", formatRecords(1))
	c.renameFile("b.jsonl", "grown.jsonl")
	c.expectApply("1 2 3")
	// Once the load truncates, removing a file means removing its rows, with or without state.
	c.removeFile("restored.jsonl")
	c.expectApply("2 3", "- restored.jsonl")
	c.forgetState()
	c.removeFile("grown.jsonl")
	c.writeFile("c.jsonl", formatRecords(4))
	c.expectApply("4")
}

func TestRun_TruncationKeepsRowsOfAnotherLoad(t *testing.T) {
	for _, disposition := range []bq.Disposition{bq.WriteAppend, bq.WriteTruncateData} {
		t.Run(string(disposition), func(t *testing.T) {
			f := newFixture(t, idField)
			other, c := f.newCaller("other*", disposition), f.newCaller("own*", bq.WriteTruncateData)
			f.writeFile("other.jsonl", formatRecords(1))
			f.writeFile("own.jsonl", formatRecords(2))
			other.expectApply("1")
			c.expectFailure("rows that another load added", "TRUNCATE TABLE")

			c.Disposition = bq.WriteAppend
			c.expectApply("1 2")
			f.writeFile("own.jsonl", formatRecords(3))
			c.Disposition = bq.WriteTruncateData
			c.expectFailure("rows that another load added")
			f.expireJobs(1)
			c.expectFailure("a job that has expired")
		})
	}
}

func TestRun_TruncationKeepsRowAccessPolicies(t *testing.T) {
	c := newFixture(t, idField).newCaller(".", bq.WriteTruncateData)
	c.must(c.server.AddRowAccessPolicy("p", "d", "t", "all_rows", "TRUE", sandbox.Principal))
	c.writeFile("a.jsonl", formatRecords(1))
	c.expectApply("1")
	policies, err := c.server.Do(http.MethodGet, tablesPath+"/t/rowAccessPolicies", "")
	c.must(err)
	c.expectPhrases(string(policies), []string{"all_rows"})
}

func TestRun_RecreatedTable(t *testing.T) {
	setUp := func(t *testing.T) *caller {
		c := newFixture(t, idField).newCaller(".", bq.WriteAppend)
		c.writeFile("a.jsonl", formatRecords(1))
		c.expectApply("1")
		return c
	}
	t.Run("empty", func(t *testing.T) {
		c := setUp(t)
		c.recreateTable("{}")
		c.expectApply("1")
	})
	t.Run("with other rows", func(t *testing.T) {
		c := setUp(t)
		c.recreateTable("{}", "9")
		c.expectFailure(fmt.Sprintf("recreated_table = { creation_time = %d, contains_loaded_rows = false }", c.creationTime))
		c.RecreatedTable = load.RecreatedTable{CreationTime: c.creationTime}
		c.expectApply("1 9")
		c.recreateTable("{}", "9")
		c.expectFailure("was created again")
	})
	t.Run("with the loaded rows", func(t *testing.T) {
		c := setUp(t)
		c.recreateTable("{}", "1")
		c.RecreatedTable = load.RecreatedTable{CreationTime: c.creationTime, ContainsLoadedRows: true}
		_, err := c.preview(true)
		c.expectPhrases(fmt.Sprint(err), []string{"Apply without -replace"})
		c.writeFile("b.jsonl", formatRecords(2))
		c.expectApply("1 2")
		c.forgetState()
		c.expectApply("1 2")
	})
	t.Run("by a rewrite", func(t *testing.T) {
		c := setUp(t)
		c.rewriteTable()
		c.writeFile("b.jsonl", formatRecords(2))
		c.expectApply("1 2")
		c.rewriteTable()
		c.forgetState()
		c.expectApply("1 2")
	})
}

func TestState_SizeDoesNotGrowWithOtherLoads(t *testing.T) {
	f := newFixture(t, idField)
	var sizes []int
	for i := range 40 {
		name := fmt.Sprintf("%02d.jsonl", i)
		f.writeFile(name, formatRecords(100+i))
		c := f.newCaller(name, bq.WriteAppend)
		f.must(c.apply())
		stored, err := json.Marshal(c.state)
		f.must(err)
		sizes = append(sizes, len(stored))
	}
	if sizes[39] != sizes[10] {
		t.Errorf("the state of load 39 has %d bytes, and that of load 10 has %d", sizes[39], sizes[10])
	}
}
