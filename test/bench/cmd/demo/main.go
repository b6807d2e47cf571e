// Command demo drives the example operator on a real API server, beside the
// same operator on plain controller-runtime. It runs in its module's root.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/opsgen/opsgen/examples/bench/internal/driver"
	"github.com/opsgen/opsgen/examples/bench/internal/operator"
	"github.com/opsgen/opsgen/examples/bench/internal/peers"
	"github.com/opsgen/opsgen/examples/bench/internal/report"
)

var titles = map[peers.Peer]string{
	peers.Stock:     "controller-runtime",
	peers.Predicate: "with GenerationChangedPredicate",
	peers.Defaults:  "opsgen, default settings",
	peers.OnePass:   "opsgen with OnePass()",
}

func main() {
	operator.ServeIfAsked()
	if err := demo(ctrl.SetupSignalHandler()); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func demo(ctx context.Context) error {
	scenario := driver.Example()
	// The benchmark shows what that step costs, and the demo's last line says so.
	scenario.Steps = slices.DeleteFunc(scenario.Steps, func(s driver.Step) bool { return s == driver.RemovePages })
	fmt.Printf("On a kube-apiserver on loopback, each operator sees %d Websites created. Then each has its\n"+
		"image edited, pages added, a label added, its Deployment tampered with and its\n"+
		"status edited by another. This takes about a minute.\n\n", scenario.Objects)
	played, err := driver.Play(ctx, scenario, driver.Options{Progress: os.Stdout})
	if err != nil {
		return err
	}

	rows := [][]string{{"Operator", "Reconciles", "a change", "Writes", "Conflicts", "Missed changes", "Requests on a resync"}}
	for _, peer := range scenario.Peers {
		c := report.Total(played, peer)
		rows = append(rows, []string{
			titles[peer], strconv.Itoa(c.Reconciles), fmt.Sprintf("%.2f", float64(c.Reconciles)/float64(c.Changes)),
			strconv.Itoa(c.Writes), strconv.Itoa(c.Conflicts), strconv.Itoa(c.Missed), strconv.Itoa(resyncRequests(played, peer)),
		})
	}
	fmt.Printf("\n%s\nBy default, opsgen follows a reconcile that wrote with one more, in case the operator works in\n"+
		"steps. Those are counted above. OnePass() promises that it does not, and turns them off.\n"+
		"Deletes are not shown: their events are never dropped, so pruning a page costs one more reconcile.\n", report.Table(rows))
	return verify(played)
}

func resyncRequests(played driver.Played, peer peers.Peer) int {
	idle := report.Sum(played, peer, driver.Resync)
	return idle.Writes + idle.Reads
}

// verify fails the demo if opsgen did not do what it is there to show.
func verify(played driver.Played) error {
	for _, peer := range []peers.Peer{peers.Defaults, peers.OnePass} {
		if c := report.Total(played, peer); c.Wrong() || c.Conflicts > 0 || resyncRequests(played, peer) > 0 {
			return fmt.Errorf("%s should have no missed change, conflict or request on a resync", titles[peer])
		}
	}
	if c := report.Total(played, peers.OnePass); c.Reconciles != c.Changes {
		return errors.New("opsgen with OnePass() should need one reconcile for each change")
	}
	return nil
}
