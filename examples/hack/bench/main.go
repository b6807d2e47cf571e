// Command bench runs the Website operator, written each way, against one real
// API server and prints the figures and whether each target is met. It runs in
// the examples folder; see docs/performance.md.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/opsgen/opsgen/examples/hack/internal/driver"
	"github.com/opsgen/opsgen/examples/hack/internal/peers"
	"github.com/opsgen/opsgen/examples/hack/internal/report"
)

var (
	scenarioNames = flag.String("scenarios", "", "run only these, separated by commas")
	peerNames     = flag.String("peers", "", "run these peers, separated by commas, in every scenario")
	objects       = flag.Uint("objects", 0, "use this many objects in every scenario")
	rounds        = flag.Uint("rounds", 0, "play every scenario this many times")
	workers       = flag.Uint("workers", 0, "give every peer this many workers (default 4)")
	results       = flag.String("results", "../bin/bench.json", "the JSON `file` of results")
	page          = flag.String("page", "", "run nothing; write the saved results into this Markdown `file`")
)

func main() {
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

func bench(ctx context.Context) (err error) {
	scenarios, err := chosenScenarios()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(*results), 0o755); err != nil {
		return err
	}
	server, err := driver.Start("config/crd")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	// Without this, the first peer would pay for the server's cold start.
	warmUp := driver.Scenario{Name: "warm-up", Objects: 20, Steps: []driver.Step{driver.Create}, Peers: []peers.Peer{peers.ReadYourWrites, peers.Apply}, Rounds: 1}
	if _, err := server.Run(ctx, warmUp, io.Discard); err != nil {
		return err
	}

	run := report.Run{Command: "make bench", Hardware: hardware(), Software: software(server.Version)}
	if len(os.Args) > 1 {
		run.Command += " ARGS='" + strings.Join(os.Args[1:], " ") + "'"
	}
	for _, scenario := range scenarios {
		got, err := server.Run(ctx, scenario, os.Stderr)
		if err != nil {
			return err
		}
		// Saved as it grows, so that an interrupted run keeps what it finished.
		run.Played = append(run.Played, report.Played{Scenario: scenario, Results: got})
		data, err := json.MarshalIndent(run, "", " ")
		if err != nil {
			return err
		}
		if err := os.WriteFile(*results, data, 0o644); err != nil {
			return err
		}
	}
	fmt.Printf("\n%s### Targets\n\n%s", run.Scenarios(), run.Targets())
	return nil
}

func chosenScenarios() ([]driver.Scenario, error) {
	scenarios, scenarioErr := choose(*scenarioNames, driver.Scenarios(), func(s driver.Scenario) string { return s.Name })
	chosen, peerErr := choose(*peerNames, peers.All, func(p peers.Peer) string { return string(p) })
	for i := range scenarios {
		s := &scenarios[i]
		s.Objects, s.Rounds, s.Workers = cmp.Or(int(*objects), s.Objects), cmp.Or(int(*rounds), s.Rounds), cmp.Or(int(*workers), s.Workers)
		if *peerNames != "" {
			s.Peers = chosen
		}
	}
	return scenarios, errors.Join(scenarioErr, peerErr)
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

func software(serverVersion string) string {
	text := runtime.Version() + ", kube-apiserver " + serverVersion
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == "sigs.k8s.io/controller-runtime" {
				return text + " and controller-runtime " + dep.Version
			}
		}
	}
	return text
}
