package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

type measurement struct {
	wall, cpu  time.Duration
	residentMB int64
}

func measureProcess(program string, args ...string) (measurement, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stderr = &stderr
	// These variables slow the peers' numeric libraries down.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "OPENBLAS_") })
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return measurement{}, fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	state := cmd.ProcessState
	return measurement{time.Since(start), state.UserTime() + state.SystemTime(), getPeakResidentBytes(state) >> 20}, nil
}

func selectMedian(runs []measurement) measurement {
	slices.SortFunc(runs, func(a, b measurement) int { return cmp.Compare(a.wall, b.wall) })
	return runs[len(runs)/2]
}

// runCase prints one row, and returns the fastest peer's time divided by bqschema's, or 0.
func (c *config) runCase(bc benchCase) (ratio float64, err error) {
	path, size, err := bc.input.generateFiles(c.inputDirectory, c.scale)
	if err != nil {
		return 0, err
	}
	if c.withoutPeers {
		bc.peers = nil
	}
	program, args, err := c.prepareCommand(bc, path)
	if err != nil {
		return 0, err
	}
	// The first run only loads the input into the page cache.
	if _, err := measureProcess(program, args...); err != nil {
		return 0, err
	}
	var productRuns []measurement
	peerRuns := make([][]measurement, len(bc.peers))
	for range c.runCount {
		run, err := measureProcess(program, args...)
		if err != nil {
			return 0, err
		}
		productRuns = append(productRuns, run)
		for i, p := range bc.peers {
			if run, err := measureProcess(c.python, "-c", p.script, path); err == nil {
				peerRuns[i] = append(peerRuns[i], run)
			} else {
				fmt.Fprintf(os.Stderr, "%s fails on %s: %.300v\n", p.name, bc.input.name, err)
			}
		}
	}
	productMedian := selectMedian(productRuns)
	times, ratioText := make([]string, len(bc.peers)), ""
	for i, p := range bc.peers {
		if len(peerRuns[i]) == 0 {
			times[i] = p.name + " fails"
			continue
		}
		wall := selectMedian(peerRuns[i]).wall
		times[i] = fmt.Sprintf("%s %.2f s", p.name, wall.Seconds())
		if next := float64(wall) / float64(productMedian.wall); ratio == 0 || next < ratio {
			ratio, ratioText = next, fmt.Sprintf("%.1f", next)
		}
	}
	megabytes := float64(size) / 1e6
	fmt.Printf("| %s | %.0f | %.3f s | %.3f s | %.0f | %d MB | %s | %s |\n", bc.name(), megabytes,
		productMedian.wall.Seconds(), productMedian.cpu.Seconds(), megabytes/productMedian.wall.Seconds(), productMedian.residentMB,
		strings.Join(times, ", "), ratioText)
	return ratio, nil
}
