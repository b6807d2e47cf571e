package driver_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/opsgen/opsgen/examples/bench/internal/driver"
	"github.com/opsgen/opsgen/examples/bench/internal/operator"
	"github.com/opsgen/opsgen/examples/bench/internal/peers"
	"github.com/opsgen/opsgen/internal/testenv"
)

func TestMain(m *testing.M) {
	operator.ServeIfAsked()
	if err := os.Chdir("../.."); err != nil { // t.Chdir would rule out t.Parallel
		panic(err)
	}
	m.Run()
}

func play(t *testing.T, s driver.Scenario) []driver.Result {
	t.Helper()
	t.Parallel() // the scenarios mostly wait
	played, err := driver.Play(t.Context(), s, driver.Options{})
	if errors.Is(err, testenv.ErrNoControllerManager) {
		t.Skip(err)
	}
	if want := len(s.Peers) * len(s.Steps); err != nil || len(played.Results) != want {
		t.Fatalf("got %d results, want %d; error: %v", len(played.Results), want, err)
	}
	return played.Results
}

func TestCountsAreExactAndMissedChangesAreSeen(t *testing.T) {
	const objects = 2
	s := driver.Example()
	s.Objects, s.Peers, s.Steps = objects, []peers.Peer{peers.Predicate, peers.OnePass}, append(s.Steps, driver.Restart)
	// The fewest writes that make one site right again.
	needed := map[driver.Step]int{
		driver.Create: 6, driver.EditImage: 2, driver.AddPages: 4, driver.RemovePages: 4,
		driver.EditLabel: 3, driver.DriftChild: 1, driver.EditStatus: 2,
	}
	for _, got := range play(t, s) {
		if got.Peer == peers.Predicate {
			// The missed status edit stays missed until a new process looks.
			blind := got.Step == driver.EditLabel || got.Step == driver.EditStatus || got.Step == driver.Resync
			if blind != (got.Missed == objects) {
				t.Errorf("%s, %s: %d missed", got.Peer, got.Step, got.Missed)
			}
			continue
		}
		want := driver.Counts{Steps: 1, Changes: objects, Reconciles: objects, Writes: objects * needed[got.Step], LastWrite: got.LastWrite}
		if got.Step == driver.RemovePages { // the two deletes' events cause one more reconcile, or one each
			want.Reconciles = min(max(got.Reconciles, 2*objects), 3*objects)
		}
		if got.Counts != want || (got.LastWrite > 0) != (want.Writes > 0) {
			t.Errorf("%s, %s: got %+v, want %+v", got.Peer, got.Step, got.Counts, want)
		}
	}
}

func TestFollowUpsAreCounted(t *testing.T) {
	got := play(t, driver.Scenario{App: operator.Website, Objects: 2, Steps: []driver.Step{driver.Create}, Peers: []peers.Peer{peers.Defaults}})[0]
	if got.Reconciles != 2*got.Changes || got.Wrong() {
		t.Errorf("got %+v, want a reconcile and a follow-up for each change", got.Counts)
	}
}

func TestChurnTimesOnlyTheEditedObject(t *testing.T) {
	const objects, work = 41, 200 * time.Millisecond
	results := play(t, driver.Scenario{
		App: operator.Website, Objects: objects, Delays: operator.Delays{Work: work},
		Setup: []driver.Step{driver.Create}, SharedSetup: true, Steps: []driver.Step{driver.Churn},
		Peers: []peers.Peer{peers.Predicate, peers.OnePass},
	})
	queued, first := results[0], results[1]
	if queued.Wrong() || first.Wrong() || first.LastWrite < work || first.LastWrite > queued.LastWrite {
		t.Errorf("opsgen should take the edit first, and both should end right: got %+v", results)
	}
}

func TestRolloutsFinishAndARestartIsReal(t *testing.T) {
	const children = 7
	for _, got := range play(t, driver.Scenario{
		App: operator.Database, Objects: 1, PodStartup: 50 * time.Millisecond,
		Steps: []driver.Step{driver.Create, driver.Upgrade, driver.Restart},
		Peers: []peers.Peer{peers.Apply, peers.Tuned},
	}) {
		if got.Wrong() || got.Reconciles == 0 {
			t.Errorf("%s, %s: got %+v", got.Peer, got.Step, got.Counts)
		}
		want := map[peers.Peer]int{peers.Apply: children * got.Reconciles, peers.Tuned: 0}[got.Peer]
		if got.Step == driver.Restart && got.Writes != want {
			t.Errorf("%s: %d writes after a restart, want %d", got.Peer, got.Writes, want)
		}
	}
}
