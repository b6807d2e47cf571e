package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/opsgen/opsgen/examples/bench/internal/driver"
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

// Scenarios returns a section for each scenario.
func (r Run) Scenarios() string {
	var b strings.Builder
	for _, p := range r.Played {
		fmt.Fprintf(&b, "### %s\n\n%s\n\n%s\n", p.Name, describe(p), totals(p))
		if len(p.Steps) > 1 {
			fmt.Fprintf(&b, "Reconciles / writes for each change, step by step:\n\n%s\n", BySteps(p))
		}
	}
	return b.String()
}

func describe(p driver.Played) string {
	text := fmt.Sprintf("%s Objects: %d.", p.About, p.Objects)
	if p.PodStartup > 0 {
		text += fmt.Sprintf(" Pods are ready in %v.", p.PodStartup)
	}
	if p.Delays.Lag > 0 {
		text += fmt.Sprintf(" Watches are %v late.", p.Delays.Lag)
	}
	if p.Delays.Work > 0 {
		text += fmt.Sprintf(" Each reconcile also waits %v for a system outside the cluster.", p.Delays.Work)
	}
	if p.Quirk.Restless() {
		text += fmt.Sprintf(" Watched for %v.", driver.Window)
	}
	return text
}

func totals(p driver.Played) string {
	rows := [][]string{{"Peer", "Reconciles a change", "Writes a change", "Conflicts", "Live reads", "Missed", "Duplicates", "Last write"}}
	for _, peer := range p.Peers {
		c := Total(p, peer)
		rows = append(rows, []string{
			marked(string(peer), c), reconciles.text(c), writes.text(c),
			strconv.Itoa(c.Conflicts), strconv.Itoa(c.Reads), strconv.Itoa(c.Missed), strconv.Itoa(c.Duplicates), lastWrite.text(c),
		})
	}
	return Table(rows)
}

// BySteps returns a table of reconciles and writes for each change, with a row for each step.
func BySteps(p driver.Played) string {
	rows := [][]string{{"Step"}}
	for _, peer := range p.Peers {
		rows[0] = append(rows[0], string(peer))
	}
	for _, step := range p.Steps {
		row := []string{string(step)}
		for _, peer := range p.Peers {
			c := Sum(p, peer, step)
			row = append(row, marked(reconciles.text(c)+" / "+writes.text(c), c))
		}
		rows = append(rows, row)
	}
	return Table(rows)
}
