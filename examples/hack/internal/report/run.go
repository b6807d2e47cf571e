// Package report turns a benchmark's results into tables, verdicts and a chart.
package report

import (
	"slices"

	"github.com/opsgen/opsgen/examples/hack/internal/driver"
	"github.com/opsgen/opsgen/examples/hack/internal/peers"
)

// Run is the benchmark's output, as saved in JSON.
type Run struct {
	Command  string
	Hardware string
	Software string
	Played   []Played
}

// Played is a scenario with its results.
type Played struct {
	driver.Scenario
	Results []driver.Result
}

// Sum adds up what peer did in the given steps, over all rounds.
func (p Played) Sum(peer peers.Peer, steps ...driver.Step) (sum driver.Counts) {
	for _, r := range p.Results {
		if r.Peer == peer && slices.Contains(steps, r.Step) {
			sum.Add(r.Counts)
		}
	}
	return sum
}

// changes returns the steps that a scenario's totals cover. A resync changes
// nothing and a delete is two events, so each has a target of its own.
func (p Played) changes() []driver.Step {
	if p.Quirk == driver.Contended {
		return []driver.Step{driver.Contend}
	}
	return slices.DeleteFunc(slices.Clone(p.Steps), func(s driver.Step) bool { return s == driver.Resync || s == driver.Delete })
}

func (p Played) total(peer peers.Peer) driver.Counts { return p.Sum(peer, p.changes()...) }

// faults counts what peer got wrong in the whole run.
func (r Run) faults(peer peers.Peer) (n int) {
	for _, p := range r.Played {
		sum := p.Sum(peer, p.Steps...)
		n += sum.Missed + sum.Duplicates
	}
	return n
}

func (r Run) label(peer peers.Peer) string {
	if r.faults(peer) > 0 {
		return string(peer) + " (wrong)"
	}
	return string(peer)
}

// A measure picks a figure out of counts.
type measure func(driver.Counts) float64

func reconciles(c driver.Counts) float64 { return float64(c.Reconciles) / float64(c.Changes) }
func writes(c driver.Counts) float64     { return float64(c.Writes) / float64(c.Changes) }
func conflicts(c driver.Counts) float64  { return float64(c.Conflicts) }
func reads(c driver.Counts) float64      { return float64(c.Reads) }
func converged(c driver.Counts) float64  { return c.Converged.Seconds() }
func lastWrite(c driver.Counts) float64  { return c.LastWrite.Seconds() }
