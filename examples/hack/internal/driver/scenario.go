package driver

import (
	"slices"
	"time"

	"github.com/opsgen/opsgen/examples/hack/internal/peers"
)

// Scenario is the setting in which each peer goes through the same steps.
type Scenario struct {
	Name    string
	Objects int
	Bytes   int           // of content in each Website, and so in its ConfigMap
	Lag     time.Duration // of the operator's watches
	Work    time.Duration // spent outside the cluster in each pass
	Quirk   Quirk
	Steps   []Step
	Peers   []peers.Peer
	Rounds  int
	Workers int
}

// Quirk is something unusual that a scenario's operator or cluster does.
type Quirk string

// The quirks.
const (
	Heartbeat      Quirk = "heartbeat"       // every pass puts a new time in the status
	Failing        Quirk = "failing"         // every pass fails, and puts a new message in the status
	GeneratedChild Quirk = "generated-child" // each site also has a child with a generated name
	Contended      Quirk = "contended"       // others write while the operator does
)

// LongLag is the lag that tests correctness alone: no target for time applies to it.
const LongLag = 2 * time.Second

// Window is how long an operator that may never come to rest is watched.
const Window = 4 * time.Second

// Scenarios returns the benchmark's matrix. The slow settings run fewer steps
// or peers, to keep the whole within about twenty minutes on two cores.
func Scenarios() []Scenario {
	const lag = 200 * time.Millisecond
	edits := []Step{Create, EditSpec, EditLabel, EditChildStatus, EditStatus, DriftChild, DeleteChild}
	all := slices.Concat(edits, []Step{Resync, Delete})
	scenarios := []Scenario{
		{Name: "no-lag", Objects: 100, Steps: all, Rounds: 2},
		{Name: "lag-200ms", Objects: 100, Lag: lag, Steps: edits},
		{Name: "lag-2s", Objects: 100, Lag: LongLag, Steps: edits},
		{Name: "work-20ms", Objects: 100, Work: 20 * time.Millisecond, Steps: edits},
		{Name: "100KB", Objects: 100, Bytes: 100_000, Steps: []Step{Create, EditSpec, EditLabel, Resync}},
		{
			Name: "2000-objects", Objects: 2000, Rounds: 2, Steps: []Step{Create, EditSpec, Resync},
			Peers: []peers.Peer{peers.ReadYourWrites, peers.Apply, peers.OpsgenApply, peers.OpsgenPatch},
		},
		{Name: "generated-child", Objects: 40, Lag: lag, Quirk: GeneratedChild, Steps: []Step{Create}},
		{Name: "heartbeat", Objects: 10, Quirk: Heartbeat, Steps: []Step{Create}},
		{Name: "failing", Objects: 10, Quirk: Failing, Steps: []Step{Create}},
		{Name: "contended", Objects: 1, Quirk: Contended, Steps: []Step{Create, Contend}},
	}
	for i := range scenarios {
		s := &scenarios[i]
		s.Rounds, s.Workers = max(s.Rounds, 1), 4
		if s.Peers == nil {
			s.Peers = peers.All
		}
	}
	return scenarios
}

// Result is what one peer did in one step. Requests are counted on the wire.
type Result struct {
	Peer peers.Peer
	Step Step
	Counts
}

// Counts can be added up over steps and rounds.
type Counts struct {
	Changes    int // made by others; for a resync, the number of objects
	Reconciles int
	Writes     int
	Conflicts  int // answers of 409
	Reads      int // that bypassed the cache
	Missed     int // sites that were wrong at the end
	Duplicates int // children too many
	Restless   int // steps in which the operator never came to rest

	// Both run from the step's first change.
	LastWrite time.Duration
	Converged time.Duration // to the end of the last reconcile
}

// Add adds o to c.
func (c *Counts) Add(o Counts) {
	c.Changes += o.Changes
	c.Reconciles += o.Reconciles
	c.Writes += o.Writes
	c.Conflicts += o.Conflicts
	c.Reads += o.Reads
	c.Missed += o.Missed
	c.Duplicates += o.Duplicates
	c.Restless += o.Restless
	c.LastWrite += o.LastWrite
	c.Converged += o.Converged
}
