// Package proptest runs property tests with a fixed seed.
package proptest

import (
	"cmp"
	"errors"
	"flag"
	"os"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// flagsMutex serializes the checks, because rapid reads its settings from global flags.
var flagsMutex sync.Mutex

// Check runs property on caseCount generated cases, and shrinks the first that fails.
// The environment variables RAPID_SEED and RAPID_CHECKS override the seed and caseCount.
func Check(t *testing.T, caseCount int, property func(*rapid.T)) {
	t.Helper()
	flagsMutex.Lock()
	defer flagsMutex.Unlock()
	err := errors.Join(
		flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")),
		flag.Set("rapid.checks", cmp.Or(os.Getenv("RAPID_CHECKS"), strconv.Itoa(caseCount))),
		flag.Set("rapid.nofailfile", "true"),
	)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}

// TB is a testing.TB whose failures and cleanups belong to one generated case, for helpers that take a testing.TB.
type TB struct {
	testing.TB
	Case *rapid.T
}

func (t TB) Cleanup(cleanup func())            { t.Case.Cleanup(cleanup) }
func (t TB) Error(args ...any)                 { t.Case.Error(args...) }
func (t TB) Errorf(format string, args ...any) { t.Case.Errorf(format, args...) }
func (t TB) Fatal(args ...any)                 { t.Case.Fatal(args...) }
func (t TB) Fatalf(format string, args ...any) { t.Case.Fatalf(format, args...) }
func (t TB) Failed() bool                      { return t.Case.Failed() }
func (t TB) FailNow()                          { t.Case.FailNow() }
