//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

// getPeakResidentBytes returns the peak resident set size. On Linux it is never below this process's own peak,
// which is why inputs are generated in little memory.
func getPeakResidentBytes(state *os.ProcessState) int64 {
	usage, ok := state.SysUsage().(*syscall.Rusage)
	switch {
	case !ok:
		return 0
	case runtime.GOOS == "darwin":
		return int64(usage.Maxrss) //nolint:unconvert // It has 32 bits on some systems.
	}
	return int64(usage.Maxrss) << 10 //nolint:unconvert // As above.
}
