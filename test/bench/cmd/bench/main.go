// Command bench runs two operators, each written several ways, against real
// Kubernetes servers and prints the figures. It runs in its module's root; see
// docs/performance.md.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/opsgen/opsgen/examples/bench/internal/driver"
	"github.com/opsgen/opsgen/examples/bench/internal/operator"
	"github.com/opsgen/opsgen/examples/bench/internal/peers"
	"github.com/opsgen/opsgen/examples/bench/internal/report"
)

var (
	scenarioNames = flag.String("scenarios", "", "run only these scenarios, separated by commas")
	peerNames     = flag.String("peers", "", "run only these of each scenario's peers, separated by commas")
	objects       = flag.Uint("objects", 0, "use at most this many objects in any scenario")
	debugLogs     = flag.Bool("debug", false, "show the operators' logs, which say why each of opsgen's reconciles ran")
	results       = flag.String("results", "../../bin/bench.json", "the JSON `file` of results")
	page          = flag.String("page", "", "run nothing; write the saved results into this Markdown `file`")
)

func main() {
	operator.ServeIfAsked()
	flag.Parse()
	var err error
	switch {
	case flag.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q: see -help", flag.Arg(0))
	case *page != "":
		err = writePage()
	default:
		err = bench(ctrl.SetupSignalHandler())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func bench(ctx context.Context) error {
	scenarios, err := chosenScenarios()
	if err != nil {
		return err
	}
	run := report.Run{Command: "make bench", Hardware: hardware(), Software: software()}
	if len(os.Args) > 1 {
		run.Command += " ARGS='" + strings.Join(os.Args[1:], " ") + "'"
	}
	for _, scenario := range scenarios {
		played, err := driver.Play(ctx, scenario, driver.Options{Progress: os.Stderr, Debug: *debugLogs})
		if err != nil {
			return err
		}
		// Saved as it grows, so that an interrupted run keeps what it finished.
		run.Played = append(run.Played, played)
		if err := save(run); err != nil {
			return err
		}
	}
	fmt.Printf("\n%s%s", run.Scenarios(), run.Headline())
	return run.Faults()
}

func save(run report.Run) error {
	data, err := json.MarshalIndent(run, "", " ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(*results), 0o755); err != nil {
		return err
	}
	return os.WriteFile(*results, data, 0o644)
}

func chosenScenarios() ([]driver.Scenario, error) {
	named, scenarioErr := choose(*scenarioNames, driver.Scenarios(), func(s driver.Scenario) string { return s.Name })
	wanted, peerErr := choose(*peerNames, peers.All, func(p peers.Peer) string { return string(p) })
	if err := errors.Join(scenarioErr, peerErr); err != nil {
		return nil, err
	}
	var scenarios []driver.Scenario
	for _, s := range named {
		if *objects > 0 {
			s.Objects = min(s.Objects, int(*objects))
		}
		s.Peers = slices.DeleteFunc(s.Peers, func(p peers.Peer) bool { return !slices.Contains(wanted, p) })
		if len(s.Peers) > 0 {
			scenarios = append(scenarios, s)
		}
	}
	if len(scenarios) == 0 {
		return nil, errors.New("none of those scenarios has any of those peers: leave out -peers")
	}
	return scenarios, nil
}

// choose returns the items that a comma-separated list names, or all if it is empty.
func choose[T any](list string, all []T, name func(T) string) ([]T, error) {
	if list == "" {
		return all, nil
	}
	wanted := strings.Split(list, ",")
	var known []string
	var chosen []T
	for _, item := range all {
		known = append(known, name(item))
		if slices.Contains(wanted, name(item)) {
			chosen = append(chosen, item)
		}
	}
	for _, w := range wanted {
		if !slices.Contains(known, w) {
			return nil, fmt.Errorf("%q is unknown: choose from %s", w, strings.Join(known, ","))
		}
	}
	return chosen, nil
}

func writePage() error {
	data, err := os.ReadFile(*results)
	if err != nil {
		return fmt.Errorf("%w: run make bench first", err)
	}
	var run report.Run
	if err := json.Unmarshal(data, &run); err != nil {
		return fmt.Errorf("%s: %w: run make bench again", *results, err)
	}
	return run.WritePage(*page)
}

func hardware() string {
	cpu := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if model := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); model != nil {
		cpu = string(model[1])
	}
	return fmt.Sprintf("%d cores of %s under %s", runtime.NumCPU(), cpu, runtime.GOOS)
}

func software() string {
	text := runtime.Version()
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == "sigs.k8s.io/controller-runtime" {
				return text + ", controller-runtime " + dep.Version
			}
		}
	}
	return text
}
