package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/opsgen/opsgen/examples/hack/internal/driver"
)

// Table renders rows, the first being the header, as Markdown that also reads
// well in a terminal.
func Table(rows [][]string) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var b strings.Builder
	for n, row := range rows {
		for i, cell := range row {
			fmt.Fprintf(&b, "| %-*s ", widths[i], cell)
		}
		b.WriteString("|\n")
		if n == 0 {
			for _, width := range widths {
				b.WriteString("|" + strings.Repeat("-", width+2))
			}
			b.WriteString("|\n")
		}
	}
	return b.String()
}

// Scenarios returns a section for each scenario, and for the first a table of its steps too.
func (r Run) Scenarios() string {
	var b strings.Builder
	for i, p := range r.Played {
		fmt.Fprintf(&b, "### %s\n\n%s\n\n%s\n", p.Name, p.describe(), r.totals(p))
		if i == 0 {
			fmt.Fprintf(&b, "Reconciles / writes for each object, step by step:\n\n%s\n", p.bySteps())
		}
	}
	return b.String()
}

func (p Played) describe() string {
	var steps []string
	for _, s := range p.changes() {
		steps = append(steps, string(s))
	}
	text := fmt.Sprintf("Objects: %d. Workers: %d. Rounds: %d. Steps: %s.", p.Objects, p.Workers, p.Rounds, strings.Join(steps, ", "))
	if p.Quirk == driver.Heartbeat || p.Quirk == driver.Failing {
		text += fmt.Sprintf(" Watched for %v.", driver.Window)
	}
	return text
}

func (r Run) totals(p Played) string {
	rows := [][]string{{"Peer", "Reconciles a change", "Writes a change", "409s", "Live reads", "Missed", "Duplicates", "Last write", "Converged"}}
	for _, peer := range p.Peers {
		c := p.total(peer)
		seconds := func(m measure) string {
			if c.Restless > 0 {
				return "never"
			}
			return fmt.Sprintf("%.2f s", m(c)/float64(p.Rounds))
		}
		rows = append(rows, []string{
			r.label(peer), fmt.Sprintf("%.2f", reconciles(c)), fmt.Sprintf("%.2f", writes(c)),
			strconv.Itoa(c.Conflicts), strconv.Itoa(c.Reads), strconv.Itoa(c.Missed), strconv.Itoa(c.Duplicates),
			seconds(lastWrite), seconds(converged),
		})
	}
	return Table(rows)
}

func (p Played) bySteps() string {
	rows := [][]string{{"Step"}}
	for _, peer := range p.Peers {
		rows[0] = append(rows[0], string(peer))
	}
	for _, step := range p.Steps {
		row := []string{string(step)}
		for _, peer := range p.Peers {
			c := p.Sum(peer, step)
			cell := fmt.Sprintf("%.2f / %.2f", reconciles(c), writes(c))
			if c.Missed > 0 {
				cell += " missed"
			}
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	return Table(rows)
}
