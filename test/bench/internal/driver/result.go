package driver

import (
	"time"

	"github.com/opsgen/opsgen/examples/bench/internal/peers"
)

// Result is what one peer did in one step.
type Result struct {
	Peer peers.Peer
	Step Step
	Counts
}

// Counts can be added up over steps.
type Counts struct {
	Steps      int
	Changes    int // made by others; for a restart or a resync, the number of objects
	Reconciles int
	Writes     int
	Conflicts  int           // answers of 409
	Reads      int           // that bypassed the cache
	Missed     int           // objects that were wrong at the end
	Duplicates int           // children too many
	LastWrite  time.Duration // from the step's first change; in [Churn], from the spec edit to its own last write
}

// Add adds o to c.
func (c *Counts) Add(o Counts) {
	c.Steps += o.Steps
	c.Changes += o.Changes
	c.Reconciles += o.Reconciles
	c.Writes += o.Writes
	c.Conflicts += o.Conflicts
	c.Reads += o.Reads
	c.Missed += o.Missed
	c.Duplicates += o.Duplicates
	c.LastWrite += o.LastWrite
}

// Wrong reports whether the cluster was left other than it should be.
func (c Counts) Wrong() bool { return c.Missed > 0 || c.Duplicates > 0 }
