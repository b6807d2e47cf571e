// Command demo drives the example operator on a real API server, beside the
// same operator on plain controller-runtime. It runs in the examples folder.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/opsgen/opsgen/examples/hack/internal/driver"
	"github.com/opsgen/opsgen/examples/hack/internal/peers"
	"github.com/opsgen/opsgen/examples/hack/internal/report"
)

var (
	changes  = []driver.Step{driver.Create, driver.EditSpec, driver.EditLabel, driver.DriftChild, driver.EditStatus}
	scenario = driver.Scenario{
		Name: "demo", Objects: 40, Rounds: 1, Workers: 4,
		Steps: append(changes, driver.Resync),
		Peers: []peers.Peer{peers.Compare, peers.Predicate, peers.OpsgenApply},
	}
	titles = map[peers.Peer]string{
		peers.Compare:     "controller-runtime",
		peers.Predicate:   "with GenerationChangedPredicate",
		peers.OpsgenApply: "opsgen",
	}
)

func main() {
	if err := demo(ctrl.SetupSignalHandler()); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func demo(ctx context.Context) (err error) {
	fmt.Println("Starting kube-apiserver and etcd on loopback.")
	server, err := driver.Start("config/crd")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	n := scenario.Objects * len(changes)
	fmt.Printf("Each operator gets %d changes: %d Websites are created, and then each has its spec\n"+
		"edited, a label added, its Deployment tampered with and its status edited by another.\n\n", n, scenario.Objects)
	results, err := server.Run(ctx, scenario, io.Discard)
	if err != nil {
		return err
	}
	played := report.Played{Scenario: scenario, Results: results}
	rows := [][]string{{"Operator", "Reconciles", "a change", "Writes", "Conflicts", "Missed changes"}}
	for _, peer := range scenario.Peers {
		c := played.Sum(peer, changes...)
		rows = append(rows, []string{
			titles[peer], strconv.Itoa(c.Reconciles), fmt.Sprintf("%.2f", float64(c.Reconciles)/float64(n)),
			strconv.Itoa(c.Writes), strconv.Itoa(c.Conflicts), strconv.Itoa(c.Missed),
		})
	}
	ours, idle := played.Sum(peers.OpsgenApply, changes...), played.Sum(peers.OpsgenApply, driver.Resync)
	fmt.Printf("%s\nOn a resync with nothing to change, opsgen ran %d reconciles and sent %d requests.\n",
		report.Table(rows), idle.Reconciles, idle.Writes+idle.Reads)

	if float64(ours.Reconciles) > 1.05*float64(n) || ours.Missed+ours.Conflicts+idle.Writes+idle.Reads > 0 {
		return errors.New("opsgen should need at most 1.05 reconciles a change, with no conflict, missed change or idle request")
	}
	return nil
}
