package load_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

// loadModel tracks which ids the files contain, and which ones the table must contain.
type loadModel struct {
	*caller
	// files shares one slice pointer among the hard links of a file.
	files  map[string]*[]int
	loaded map[string]bool
	// maxLengths has the number of ids in the longest version of a file, by its first id.
	maxLengths map[int]int
	// counter provides unused ids and file names.
	counter int
	// isUnexplained is set while the table was recreated with rows and no run has succeeded since.
	isUnexplained bool
	// hasOnlyNewFiles is set while nothing has happened that gives a run a reason to fail.
	hasOnlyNewFiles bool
}

func (m *loadModel) nextNumber() int {
	m.counter++
	return m.counter
}

func (m *loadModel) drawFile(t *rapid.T) string {
	if len(m.files) == 0 {
		t.Skip("no files")
	}
	return rapid.SampledFrom(slices.Sorted(maps.Keys(m.files))).Draw(t, "file")
}

func (m *loadModel) addFile(t *rapid.T, ids []int) {
	name := fmt.Sprint(m.nextNumber(), rapid.SampledFrom([]string{".jsonl", ".jsonl", ".jsonl.gz"}).Draw(t, "extension"))
	m.files[name] = &ids
	m.writeFile(name, formatRecords(ids...))
}

func (m *loadModel) createFile(t *rapid.T) { m.addFile(t, []int{m.nextNumber()}) }

func (m *loadModel) copyFile(t *rapid.T) {
	m.addFile(t, slices.Clone(*m.files[m.drawFile(t)]))
	m.hasOnlyNewFiles = m.hasOnlyNewFiles && m.OnDuplicateContent == load.DuplicateSkip
}

func (m *loadModel) moveFile(t *rapid.T) {
	name := m.drawFile(t)
	ids := m.files[name]
	// A link that stays behind would make the moved file a copy.
	for other := range m.files {
		if m.files[other] == ids {
			m.removeFile(other)
			delete(m.files, other)
		}
	}
	m.addFile(t, *ids)
}

func (m *loadModel) linkFile(t *rapid.T) {
	name := m.drawFile(t)
	link := fmt.Sprint(m.nextNumber(), "-", name)
	m.must(os.Link(m.getPath(name), m.getPath(link)))
	m.files[link] = m.files[name]
}

func (m *loadModel) growFile(t *rapid.T) {
	name := m.drawFile(t)
	ids := *m.files[name]
	if len(ids) < m.maxLengths[ids[0]] {
		t.Skip("two copies that grow differently are separate files with rows in common")
	}
	ids = append(ids, m.nextNumber())
	*m.files[name], m.maxLengths[ids[0]] = ids, len(ids)
	m.writeFile(name, formatRecords(*m.files[name]...))
	m.hasOnlyNewFiles = false
}

func (m *loadModel) deleteFile(t *rapid.T) {
	name := m.drawFile(t)
	m.removeFile(name)
	delete(m.files, name)
}

func (m *loadModel) recreate(t *rapid.T) {
	rows := m.readRows()
	switch kind := rapid.SampledFrom([]string{"empty", "rewritten", "copied", "foreign"}).Draw(t, "kind"); {
	case kind == "rewritten":
		m.rewriteTable()
	case kind == "empty":
		m.recreateTable("{}")
		m.loaded, m.isUnexplained = map[string]bool{}, false
	case len(m.state.Files) == 0 || m.isUnexplained || len(rows) == 0 || !m.isStateCurrent():
		t.Skip("no state knows all rows of the table")
	case kind == "copied":
		m.recreateTable("{}", rows...)
		m.isUnexplained = true
	default:
		m.recreateTable("{}", "-1")
		m.loaded, m.isUnexplained = map[string]bool{}, true
	}
}

// isStateCurrent reports whether the table has no rows from a run that failed.
func (m *loadModel) isStateCurrent() bool {
	return !slices.ContainsFunc(m.readRows(), func(id string) bool { return id != "-1" && !m.loaded[id] })
}

func (m *loadModel) loseState(t *rapid.T) {
	if m.isUnexplained {
		t.Skip("without state, a recreated table is a table that was never loaded")
	}
	m.forgetState()
}

func (m *loadModel) runLoad(t *rapid.T) {
	if len(m.files) == 0 {
		t.Skip("no files")
	}
	if m.isUnexplained {
		m.expectFailure("was created again")
		m.RecreatedTable = load.RecreatedTable{CreationTime: m.readOriginTime(), ContainsLoadedRows: len(m.loaded) > 0}
	}
	isInterrupted := !m.isUnexplained && rapid.IntRange(0, 4).Draw(t, "fault") == 0
	if isInterrupted {
		m.server.Inject(sandbox.Fault{Method: "jobs.insert", AfterEffect: true, Status: http.StatusUnauthorized})
		defer m.server.ClearFaults()
	}
	_, previewErr := m.preview(false)
	err := m.apply()
	_, isPolicyError := errors.AsType[*load.PolicyError](err)
	if (previewErr != nil) != isPolicyError || isPolicyError && m.hasOnlyNewFiles || err != nil && !isPolicyError && !isInterrupted {
		t.Fatalf("the preview returned %v and the run %v", previewErr, err)
	}
	if err != nil {
		m.RecreatedTable = load.RecreatedTable{}
		return
	}
	m.isUnexplained = false
	for _, ids := range m.files {
		for _, id := range *ids {
			m.loaded[strconv.Itoa(id)] = true
		}
	}
}

func (m *loadModel) readOriginTime() int64 {
	live, err := m.client.ReadTable(m.t.Context(), tableID)
	m.must(err)
	return live.OriginTime
}

func (m *loadModel) checkRows(t *rapid.T) {
	rows := m.readRows()
	if len(slices.Compact(slices.Clone(rows))) < len(rows) {
		t.Fatalf("a row is in the table twice: %v", rows)
	}
	for id := range m.loaded {
		if !slices.Contains(rows, id) {
			t.Fatalf("row %s is missing after a successful run: %v", id, rows)
		}
	}
}

func TestRun_EachRowLoadsOnceOrTheRunFails(t *testing.T) {
	t.Parallel()
	newDirectory := t.TempDir
	proptest.Check(t, 40, func(t *rapid.T) {
		m := &loadModel{
			caller: newFixtureIn(t, newDirectory(), idField).newCaller(".", bq.WriteAppend),
			files:  map[string]*[]int{}, loaded: map[string]bool{}, maxLengths: map[int]int{}, hasOnlyNewFiles: true,
		}
		m.OnDuplicateContent = rapid.SampledFrom([]string{load.DuplicateError, load.DuplicateSkip}).Draw(t, "on_duplicate_content")
		t.Repeat(map[string]func(*rapid.T){
			"":       m.checkRows,
			"create": m.createFile, "copy": m.copyFile, "move": m.moveFile, "link": m.linkFile, "grow": m.growFile, "remove": m.deleteFile,
			"recreate table": m.recreate, "lose state": m.loseState,
			"create and load": func(t *rapid.T) {
				m.createFile(t)
				m.runLoad(t)
			},
			"load": m.runLoad,
		})
	})
}
