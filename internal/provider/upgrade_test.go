package provider

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

// A scenario is a directory testdata/upgrade/FORMAT_VERSION/NAME with:
//
//	config/         the configuration and its files, as applied by the released provider
//	state.json      the state that it wrote
//	requests.json   the write requests that it sent, which restore the sandbox
//	new_files/      files that arrive after the upgrade
//	row_counts.json the rows of each table once those are loaded
//
// To write state.json and requests.json for a new scenario, set recordVariable to the directory of the released binary.
const recordVariable = "BQSCHEMA_RECORD_WITH"

// recordedCreationTime is fixed because private state and load job ids contain the creation time of their table.
const recordedCreationTime = 1_767_225_600_000

type recordedRequest struct {
	Method      string `json:"method"`
	URI         string `json:"uri"`
	ContentType string `json:"content_type,omitempty"`
	Body        []byte `json:"body"`
}

func TestUpgrade(t *testing.T) {
	scenarios, err := filepath.Glob("testdata/upgrade/*/*")
	if err != nil || len(scenarios) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, scenario := range scenarios {
		t.Run(strings.TrimPrefix(filepath.ToSlash(scenario), "testdata/upgrade/"), func(t *testing.T) {
			t.Parallel()
			_, err := os.Stat(filepath.Join(scenario, "state.json"))
			if binaryDirectory := os.Getenv(recordVariable); binaryDirectory != "" && errors.Is(err, fs.ErrNotExist) {
				recordScenario(t, scenario, binaryDirectory)
			}
			checkScenario(t, scenario)
		})
	}
}

func checkScenario(t *testing.T, scenario string) {
	w := newScenarioWorkspace(t, scenario, buildProvider(t))
	for _, recorded := range readJSONFile[[]recordedRequest](w.b, filepath.Join(scenario, "requests.json")) {
		request, response := httptest.NewRequest(recorded.Method, recorded.URI, bytes.NewReader(recorded.Body)), httptest.NewRecorder()
		request.Header.Set("Content-Type", recorded.ContentType)
		w.b.server.ServeHTTP(response, request)
		if response.Code != http.StatusOK {
			t.Fatalf("replaying %s %s: %s", recorded.Method, recorded.URI, response.Body)
		}
	}
	w.b.server.Configure(func(s *sandbox.Settings) { s.TableCreationTime = 0 })
	state := readJSONFile[jsontext.Value](w.b, filepath.Join(scenario, "state.json"))
	w.writeFile("terraform.tfstate", string(state))
	w.runTerraform("plan", "-detailed-exitcode")

	expectRowCounts := func() {
		t.Helper()
		for name, expected := range readJSONFile[map[string]uint64](w.b, filepath.Join(scenario, "row_counts.json")) {
			if actual := w.b.getTable(name).NumRows; actual != expected {
				t.Errorf("table %s has %d rows, expected %d", name, actual, expected)
			}
		}
	}
	w.b.must(os.CopyFS(w.dir, os.DirFS(filepath.Join(scenario, "new_files"))))
	w.runTerraform("apply", "-auto-approve")
	expectRowCounts()

	// Without state, only the labels of the released provider's jobs show which files are loaded.
	loads := []string{"state", "rm"}
	for address := range strings.FieldsSeq(w.runTerraform("state", "list").output) {
		if strings.HasPrefix(address, "bqschema_load.") {
			loads = append(loads, address)
		}
	}
	w.runTerraform(loads...)
	w.runTerraform("apply", "-auto-approve")
	expectRowCounts()
}

func recordScenario(t *testing.T, scenario, binaryDirectory string) {
	w := newScenarioWorkspace(t, scenario, writeDevOverrides(t, binaryDirectory))
	var mutex sync.Mutex
	var requests []recordedRequest
	recorder := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		body, err := io.ReadAll(request.Body)
		if err != nil {
			t.Error(err)
		}
		if request.Method != http.MethodGet {
			requests = append(requests, recordedRequest{request.Method, request.RequestURI, request.Header.Get("Content-Type"), body})
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		w.b.server.ServeHTTP(response, request)
	}))
	defer recorder.Close()
	w.env = append(w.env, "GOOGLE_BIG_QUERY_CUSTOM_ENDPOINT="+recorder.URL+"/bigquery/v2/")
	w.runTerraform("apply", "-auto-approve")

	text, err := json.Marshal(requests, jsontext.WithIndent("  "))
	w.b.must(err)
	w.b.must(os.WriteFile(filepath.Join(scenario, "requests.json"), text, 0o600))
	state := readJSONFile[jsontext.Value](w.b, filepath.Join(w.dir, "terraform.tfstate"))
	w.b.must(os.WriteFile(filepath.Join(scenario, "state.json"), state, 0o600))
}

func newScenarioWorkspace(t *testing.T, scenario, cliConfig string) workspace {
	w := newWorkspace(t, cliConfig)
	w.env = []string{"GOOGLE_PROJECT=" + w.b.project, "GOOGLE_BIG_QUERY_CUSTOM_ENDPOINT=" + w.b.endpoint}
	w.b.must(os.CopyFS(w.dir, os.DirFS(filepath.Join(scenario, "config"))))
	w.b.server.Configure(func(s *sandbox.Settings) { s.TableCreationTime = recordedCreationTime })
	return w
}

func readJSONFile[T any](b *backend, path string) (content T) {
	b.t.Helper()
	text, err := os.ReadFile(path)
	b.must(err)
	b.must(json.Unmarshal(text, &content))
	return content
}
