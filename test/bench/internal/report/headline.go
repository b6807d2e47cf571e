package report

import (
	"fmt"
	"slices"

	"github.com/opsgen/opsgen/examples/bench/internal/driver"
	"github.com/opsgen/opsgen/examples/bench/internal/peers"
)

// A highlight is a scenario in the headline table, with the measures that it is about.
type highlight struct {
	driver.Played
	title    string
	measures []measure
}

func (r Run) highlights() []highlight {
	var found []highlight
	for _, p := range r.Played {
		switch p.Name {
		case driver.QuickPods, driver.SlowPods:
			found = append(found, highlight{p, rolloutTitle(p), []measure{reconciles, writes, conflicts, lastWrite}})
		case driver.InSteps:
			found = append(found, highlight{p, "An operator that works in steps", []measure{reconciles, writes, conflicts, lastWrite}})
		case driver.AfterRestart:
			found = append(found, highlight{p, "A restart or a resync", []measure{writes}})
		case driver.UnderChurn:
			found = append(found, highlight{p, fmt.Sprintf("A spec edit while %d objects churn", p.Objects-1), []measure{lastWrite}})
		}
	}
	return found
}

func rolloutTitle(p driver.Played) string {
	return fmt.Sprintf("Rollouts, pods ready in %.1f s", p.PodStartup.Seconds())
}

// Headline returns a table of the main figures, with a column for each peer.
// It is empty if the run has none of their scenarios.
func (r Run) Headline() string {
	highlights := r.highlights()
	if len(highlights) == 0 {
		return ""
	}
	columns := slices.DeleteFunc(slices.Clone(peers.All), func(peer peers.Peer) bool {
		return !slices.ContainsFunc(highlights, func(h highlight) bool { return slices.Contains(h.Peers, peer) })
	})
	rows := [][]string{{"Scenario", "For each change"}}
	for _, peer := range columns {
		rows[0] = append(rows[0], string(peer))
	}
	for _, h := range highlights {
		title := h.title
		for _, m := range h.measures {
			row := []string{title, m.name}
			for _, peer := range columns {
				row = append(row, h.cell(peer, m))
			}
			rows, title = append(rows, row), ""
		}
	}
	return Table(rows)
}

func (h highlight) cell(peer peers.Peer, m measure) string {
	if !slices.Contains(h.Peers, peer) {
		return ""
	}
	total := Total(h.Played, peer)
	return marked(m.text(total), total)
}

// marked keeps a figure that was bought with a mistake from passing for a good one.
func marked(text string, c driver.Counts) string {
	if c.Wrong() {
		return text + " (wrong)"
	}
	return text
}
