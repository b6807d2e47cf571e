// Package report turns a benchmark's results into tables and a chart.
package report

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/opsgen/opsgen/examples/bench/internal/driver"
	"github.com/opsgen/opsgen/examples/bench/internal/peers"
)

// Run is the benchmark's output, as saved in JSON.
type Run struct {
	Command  string
	Hardware string
	Software string
	Played   []driver.Played
}

// Sum adds up what peer did in the given steps.
func Sum(p driver.Played, peer peers.Peer, steps ...driver.Step) (sum driver.Counts) {
	for _, r := range p.Results {
		if r.Peer == peer && slices.Contains(steps, r.Step) {
			sum.Add(r.Counts)
		}
	}
	return sum
}

// Total adds up a peer's steps. Among steps that change something, a resync is left out.
func Total(p driver.Played, peer peers.Peer) driver.Counts {
	steps := slices.Clone(p.Steps)
	if !slices.Contains(steps, driver.Restart) {
		steps = slices.DeleteFunc(steps, func(s driver.Step) bool { return s == driver.Resync })
	}
	return Sum(p, peer, steps...)
}

// Faults returns an error for each step that opsgen got wrong. A baseline's
// mistakes are results, and appear in the tables.
func (r Run) Faults() error {
	var faults []error
	for _, p := range r.Played {
		for _, got := range p.Results {
			if got.Peer.IsOpsgen() && got.Wrong() {
				faults = append(faults, fmt.Errorf("%s, %s: %s left %d objects wrong and %d duplicates", p.Name, got.Step, got.Peer, got.Missed, got.Duplicates))
			}
		}
	}
	return errors.Join(faults...)
}

// A measure picks a figure out of counts.
type measure struct {
	name   string
	format string
	of     func(driver.Counts) float64
}

func (m measure) text(c driver.Counts) string { return fmt.Sprintf(m.format, m.of(c)) }

var (
	reconciles = measure{"Reconciles", "%.2f", func(c driver.Counts) float64 { return float64(c.Reconciles) / float64(c.Changes) }}
	writes     = measure{"Writes", "%.2f", func(c driver.Counts) float64 { return float64(c.Writes) / float64(c.Changes) }}
	conflicts  = measure{"Conflicts", "%.2f", func(c driver.Counts) float64 { return float64(c.Conflicts) / float64(c.Changes) }}
	lastWrite  = measure{"Last write", "%.2f s", func(c driver.Counts) float64 { return (c.LastWrite / time.Duration(c.Steps)).Seconds() }}
)
