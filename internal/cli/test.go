package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/bqschema/terraform-provider-bqschema/internal/routine"
)

// routineFlagNames translates the arguments of bqschema_routines in error messages.
var routineFlagNames = strings.NewReplacer("set dataset_id", "pass --dataset-id",
	"project_map", "--project-map", "dataset_map", "--dataset-map", `" = "`, "=")

type testFlags struct {
	connection connectionFlags
	options    routine.Options
	junitPath  string
}

func newTestCommand() *cobra.Command {
	var f testFlags
	cmd := &cobra.Command{
		Use:   "test PATH...",
		Short: "Run the tests in SQL routine files, without deploying them",
		Long: "Runs the tests in .sql and .sqlx files concurrently, against the definitions in those files.\n" +
			"Directories are searched recursively. The exit status is 2 if a test fails.",
		Example: `  bqschema test sql --project acme-dev --project-map acme-prod=acme-dev
  bqschema test sql --dataset-id shop --junit report.xml`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.runTest,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.options.Dataset, "dataset-id", "", "the `dataset` of all routines (default the one in each routine's name)")
	flags.StringToStringVar(&f.options.ProjectMap, "project-map", nil, "`WRITTEN=DEPLOYED` project ids; repeatable")
	flags.StringToStringVar(&f.options.DatasetMap, "dataset-map", nil, "`WRITTEN=DEPLOYED` dataset ids; repeatable")
	flags.StringVar(&f.junitPath, "junit", "", "also write the results to this JUnit XML `file`")
	f.connection.registerFlags(cmd)
	return cmd
}

func (f *testFlags) runTest(cmd *cobra.Command, paths []string) error {
	sources, err := readRoutineSources(paths)
	if err != nil {
		return err
	}
	clients, err := f.connection.newClients(cmd)
	if err != nil {
		return err
	}
	f.options.Project = clients.BigQuery.Project()
	if f.options.Project == "" {
		return errors.New("no project: pass --project, or set GOOGLE_PROJECT")
	}
	set, err := routine.Compile(sources, f.options)
	if err != nil {
		return errors.New(routineFlagNames.Replace(err.Error()))
	}
	results := routine.RunTests(cmd.Context(), clients.BigQuery, set)
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	if len(results) == 0 {
		return fmt.Errorf("no tests in %s; add SELECT or ASSERT statements after the CREATE statements", strings.Join(paths, ", "))
	}
	counts := printTestResults(cmd.OutOrStdout(), results)
	if f.junitPath != "" {
		if err := writeJUnitReport(f.junitPath, results); err != nil {
			return err
		}
	}
	switch {
	case counts.Errors > 0:
		return exitStatus(exitFailure)
	case counts.Failures > 0:
		return exitStatus(exitCheckFailed)
	}
	return nil
}

// readRoutineSources reads the named files, and the .sql and .sqlx files below the named directories, by path.
func readRoutineSources(paths []string) (map[string]string, error) {
	sources := map[string]string{}
	for _, root := range paths {
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root += string(filepath.Separator) // follows a symbolic link
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			isRoot, extension := path == root, filepath.Ext(path)
			switch {
			case err != nil:
				return err
			case entry.IsDir() && !isRoot && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
				return filepath.SkipDir
			case entry.IsDir(), !isRoot && extension != ".sql" && extension != ".sqlx":
				return nil
			}
			content, err := os.ReadFile(path)
			if err == nil && !utf8.Valid(content) {
				return fmt.Errorf("%s is not valid UTF-8; save it in that encoding", path)
			}
			sources[filepath.ToSlash(filepath.Clean(path))] = string(content)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// printTestResults prints each test that did not pass, and a summary.
func printTestResults(out io.Writer, results []routine.TestResult) (counts testCounts) {
	for _, result := range results {
		counts.addResult(result)
		if result.Failure != nil {
			_, _ = fmt.Fprintln(out, "FAIL", escapeControlCharacters(result.Failure.Error()))
		} else if result.Err != nil {
			_, _ = fmt.Fprintln(out, "ERROR", escapeControlCharacters(result.Err.Error()))
		}
	}
	summary := fmt.Sprintf("%d passed, %d failed", counts.Tests-counts.Failures-counts.Errors, counts.Failures)
	if counts.Errors > 0 {
		summary += fmt.Sprintf(", %d not run", counts.Errors)
	}
	_, _ = fmt.Fprintln(out, summary)
	return counts
}
