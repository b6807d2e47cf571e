package driver_test

import (
	"io"
	"testing"
	"time"

	"github.com/opsgen/opsgen/examples/hack/internal/driver"
	"github.com/opsgen/opsgen/examples/hack/internal/peers"
)

func TestPeersOnARealServer(t *testing.T) {
	server, err := driver.Start("../../../config/crd")
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	}()

	const objects = 3
	// The fewest writes that make one site right again.
	needed := map[driver.Step]int{
		driver.Create: 5, driver.EditSpec: 2, driver.EditLabel: 3, driver.EditChildStatus: 1, driver.EditStatus: 2,
		driver.DriftChild: 1, driver.DeleteChild: 1, driver.Resync: 0, driver.Delete: 1,
	}
	results, err := server.Run(t.Context(), driver.Scenario{
		Objects: objects, Lag: 20 * time.Millisecond, Rounds: 1, Steps: driver.Scenarios()[0].Steps,
		Peers: []peers.Peer{peers.Predicate, peers.OpsgenApply, peers.OpsgenPatch},
	}, io.Discard)
	if err != nil || len(results) != 3*len(needed) {
		t.Fatalf("got %d results and error %v", len(results), err)
	}
	for _, got := range results {
		want := driver.Counts{Changes: objects, Reconciles: objects, Writes: objects * needed[got.Step]}
		if got.Step == driver.Delete {
			want.Reconciles = got.Reconciles // the last event sends nothing, so nothing waits for it
		}
		got.LastWrite, got.Converged = 0, 0
		if got.Peer.IsOpsgen() && got.Counts != want {
			t.Errorf("%s, %s: got %+v, want %+v", got.Peer, got.Step, got.Counts, want)
		}
		blind := got.Peer == peers.Predicate && (got.Step == driver.EditLabel || got.Step == driver.EditStatus)
		if blind != (got.Missed == objects) {
			t.Errorf("%s, %s: %d missed", got.Peer, got.Step, got.Missed)
		}
	}
}
