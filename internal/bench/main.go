// Command bench times bqschema and its peers as separate processes on
// the same files, and prints the ratios as Markdown.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/offline"
)

// suite is one table of results.
type suite struct {
	name  string
	cases []benchCase
}

// benchCase is one input with the programs that read it.
type benchCase struct {
	input input
	// args returns the arguments of bqschema for the input's path.
	args  func(path string) []string
	peers []peer
	// plan, if set, is timed instead of args.
	plan *plan
}

func (bc benchCase) name() string {
	if bc.plan != nil {
		return bc.plan.name + ", " + bc.input.name
	}
	return bc.input.name
}

// peer is a Python program that receives the input's path as sys.argv[1].
type peer struct{ name, script string }

type config struct {
	binary, python, terraform, inputDirectory string
	scale                                     float64
	runCount                                  int
	nameFilter                                *regexp.Regexp
	withoutPeers                              bool
}

func listSuites() []suite {
	return []suite{
		newJSONSuite(), newUntunedJSONSuite(), newJSONLayoutSuite(), newJSONSizeSuite(),
		newCSVSuite(), newUntunedCSVSuite(), newWorkbookSuite(), newConvertSuite(), newPlanSuite(),
	}
}

func main() {
	log.SetFlags(0)
	var c config
	flag.StringVar(&c.binary, "binary", "", "the bqschema to time (default: build it)")
	flag.StringVar(&c.python, "python", filepath.Join(".tools", "peers", "bin", "python"), "a Python interpreter with the peers installed")
	flag.StringVar(&c.terraform, "terraform", filepath.Join(".tools", "bin", "terraform"), "the Terraform or OpenTofu to plan with")
	flag.StringVar(&c.inputDirectory, "dir", filepath.Join(".tools", "bench"), "the directory for generated inputs")
	flag.Float64Var(&c.scale, "scale", 1, "a factor for the size of every input")
	flag.IntVar(&c.runCount, "runs", 3, "runs per program; the median is reported")
	flag.BoolVar(&c.withoutPeers, "alone", false, "skip the peers")
	only := flag.String("only", "", "a regular expression for the suite/input names to run")
	flag.Parse()
	var err error
	if c.nameFilter, err = regexp.Compile(*only); err == nil {
		err = c.runSuites()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (c *config) runSuites() error {
	if err := os.MkdirAll(c.inputDirectory, 0o750); err != nil {
		return err
	}
	if c.binary == "" {
		c.binary = filepath.Join(c.inputDirectory, "bqschema")
		build := exec.Command("go", "build", "-o", c.binary, ".")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		if err := build.Run(); err != nil {
			return err
		}
	}
	guard := offline.Start()
	defer guard.Close()
	if err := guard.Enclose(); err != nil {
		return err
	}
	fmt.Printf("%d cores, %s/%s, %s. Median of %d runs.\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version(), c.runCount)
	for _, s := range listSuites() {
		if err := c.runSuite(s); err != nil {
			return err
		}
	}
	return nil
}

func (c *config) runSuite(s suite) error {
	var logRatios float64
	caseCount, ratioCount := 0, 0
	for _, bc := range s.cases {
		if !c.nameFilter.MatchString(s.name + "/" + bc.name()) {
			continue
		}
		caseCount++
		if caseCount == 1 {
			fmt.Printf("\n### %s\n\n", s.name)
			fmt.Print("| Input | MB | bqschema | CPU | MB/s | Resident | Peers | Ratio |\n|---|--:|--:|--:|--:|--:|---|--:|\n")
		}
		ratio, err := c.runCase(bc)
		if err != nil {
			return fmt.Errorf("%s: %w", bc.name(), err)
		}
		if ratio > 0 {
			logRatios, ratioCount = logRatios+math.Log(ratio), ratioCount+1
		}
	}
	if ratioCount > 1 {
		fmt.Printf("\nGeometric mean of the ratios: %.1f\n", math.Exp(logRatios/float64(ratioCount)))
	}
	return nil
}
