package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/opsgen/opsgen/examples/hack/internal/driver"
	"github.com/opsgen/opsgen/examples/hack/internal/peers"
)

// A figure measures one of opsgen's peers in a scenario. It is NaN where it
// does not apply, or where the baseline that it needs was wrong or not run.
type figure func(Played, peers.Peer) float64

type target struct {
	name   string
	limit  float64 // NaN for a figure that is only shown
	figure figure
	in     []Played // the worst of these counts
}

func (r Run) targets() []target {
	var ordinary, uncontended []Played
	for _, p := range r.Played {
		if p.Quirk == "" {
			ordinary = append(ordinary, p)
		}
		if p.Quirk != driver.Contended {
			uncontended = append(uncontended, p)
		}
	}
	anyPeer := func(_, _ peers.Peer) bool { return true }
	applying := func(_, other peers.Peer) bool { return other.Applies() }
	sameStyle := func(ours, other peers.Peer) bool { return ours.Applies() == other.Applies() }

	targets := []target{
		{"Missed changes and duplicate children", 0, inAll(func(c driver.Counts) float64 { return float64(c.Missed + c.Duplicates) }), r.Played},
		{"Reconciles a change", 1.05, func(p Played, ours peers.Peer) float64 { return reconciles(p.total(ours)) }, ordinary},
		{"Reconciles a delete", 1.05, inStep(driver.Delete, reconciles), ordinary},
		{"Reconciles ÷ best correct peer", 0.5, r.ratio(reconciles, anyPeer), ordinary},
		{"Writes ÷ thriftiest correct peer", 1, r.ratio(writes, anyPeer), ordinary},
		{"Writes ÷ applying peer", 0.5, r.ratio(writes, applying), ordinary},
		{"Writes an object on a resync", 0, inStep(driver.Resync, writes), ordinary},
		{"Self-inflicted conflicts", 0, inAll(conflicts), uncontended},
		{"Live reads, uncontended", 0, inAll(reads), uncontended},
	}
	for _, p := range ordinary {
		one := []Played{p}
		switch {
		case p.Lag == 0 && p.Work == 0:
			targets = append(targets, target{"Time to converge ÷ same style of peer, " + p.Name, 1, r.ratio(converged, sameStyle), one})
		case p.Lag < driver.LongLag:
			targets = append(targets,
				target{"Time to converge ÷ best correct peer, " + p.Name, 0.5, r.ratio(converged, anyPeer), one},
				target{"Time to the last write ÷ best correct peer, " + p.Name, math.NaN(), r.ratio(lastWrite, anyPeer), one})
		}
	}
	return targets
}

func inAll(m measure) figure {
	return func(p Played, ours peers.Peer) float64 { return m(p.Sum(ours, p.Steps...)) }
}

func inStep(step driver.Step, m measure) figure {
	return func(p Played, ours peers.Peer) float64 { return m(p.Sum(ours, step)) }
}

// ratio compares with the best of the baselines that were never wrong.
func (r Run) ratio(m measure, eligible func(ours, other peers.Peer) bool) figure {
	return func(p Played, ours peers.Peer) float64 {
		var baselines []float64
		for _, other := range p.Peers {
			if !other.IsOpsgen() && r.faults(other) == 0 && eligible(ours, other) {
				baselines = append(baselines, m(p.total(other)))
			}
		}
		if len(baselines) == 0 {
			return math.NaN()
		}
		return m(p.total(ours)) / slices.Min(baselines)
	}
}

func (t target) verdict(ours peers.Peer) string {
	worst, where := math.Inf(-1), ""
	for _, p := range t.in {
		if !slices.Contains(p.Peers, ours) {
			continue
		}
		if got := t.figure(p, ours); got > worst {
			worst, where = got, p.Name
		}
	}
	got := fmt.Sprintf("%.4g", worst)
	switch {
	case where == "":
		return "not measured"
	case math.IsNaN(t.limit):
		return got
	case worst <= t.limit:
		return got + " met"
	case len(t.in) == 1:
		return got + " **missed**"
	}
	return got + " **missed** in " + where
}

// Targets returns a table of each target, the figure measured and the verdict.
func (r Run) Targets() string {
	rows := [][]string{{"Measure", "At most", string(peers.OpsgenApply), string(peers.OpsgenPatch)}}
	for _, t := range r.targets() {
		limit := ""
		if !math.IsNaN(t.limit) {
			limit = fmt.Sprint(t.limit)
		}
		rows = append(rows, []string{t.name, limit, t.verdict(peers.OpsgenApply), t.verdict(peers.OpsgenPatch)})
	}
	return Table(rows)
}
