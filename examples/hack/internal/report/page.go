package report

import (
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opsgen/opsgen/examples/hack/internal/driver"
)

const (
	beginMark = "<!-- begin figures: written by make bench-docs -->"
	endMark   = "<!-- end figures -->"
)

// WritePage replaces the marked part of a Markdown page with the run's figures,
// and writes the chart beside it, under the same name.
func (r Run) WritePage(path string) error {
	if len(r.Played) == 0 {
		return errors.New("the run has no results: run make bench first")
	}
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), beginMark)
	_, after, ok := strings.Cut(rest, endMark)
	if !ok {
		return fmt.Errorf("%s has no place for the figures: add the lines %s and %s", path, beginMark, endMark)
	}
	chart := strings.TrimSuffix(path, filepath.Ext(path)) + ".svg"
	figures := fmt.Sprintf("\n\nFrom `%s` on %s, with %s.\n\n![Reconciles, writes and time for each peer](%s)\n\n### Targets\n\n%s\n%s",
		r.Command, r.Hardware, r.Software, filepath.Base(chart), r.Targets(), r.Scenarios())
	if err := os.WriteFile(chart, []byte(r.chart()), 0o644); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(before+beginMark+figures+endMark+after), 0o644)
}

// chart draws the first ordinary scenario with lag, or else the first of all.
func (r Run) chart() string {
	p := r.Played[max(0, slices.IndexFunc(r.Played, func(p Played) bool { return p.Lag > 0 && p.Quirk == "" }))]
	panels := []struct {
		title string
		of    measure
	}{
		{"Reconciles a change", reconciles},
		{"Writes a change", writes},
		{"Seconds to converge", func(c driver.Counts) float64 { return converged(c) / float64(p.Rounds) }},
	}
	const left, top, rowHeight, panelWidth, longestBar = 220, 66, 26, 220, 160
	width, height := left+len(panels)*panelWidth, top+len(p.Peers)*rowHeight+34

	var b strings.Builder
	text := func(x, y int, attributes, s string) {
		fmt.Fprintf(&b, "<text x='%d' y='%d' %s>%s</text>\n", x, y, attributes, html.EscapeString(s))
	}
	fmt.Fprintf(&b, "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %[1]d %[2]d' font-family='sans-serif' font-size='13' fill='#1f2328'>\n", width, height)
	b.WriteString("<rect width='100%' height='100%' fill='white'/>\n")
	text(12, 24, "font-size='15' font-weight='bold'", fmt.Sprintf("One operator written %d ways: %d objects, watches %v late", len(p.Peers), p.Objects, p.Lag))
	text(12, height-12, "fill='#59636e'", "Shorter is better. A peer marked wrong missed a change or duplicated a child somewhere in the run.")
	for row, peer := range p.Peers {
		text(left-10, top+row*rowHeight+14, "text-anchor='end'", r.label(peer))
	}
	for column, panel := range panels {
		x, longest := left+column*panelWidth, 1e-9
		text(x, top-10, "font-weight='bold'", panel.title)
		for _, peer := range p.Peers {
			longest = max(longest, panel.of(p.total(peer)))
		}
		for row, peer := range p.Peers {
			colour := "#59636e"
			if r.faults(peer) > 0 {
				colour = "#d1d9e0"
			} else if peer.IsOpsgen() {
				colour = "#0969da"
			}
			value, y := panel.of(p.total(peer)), top+row*rowHeight
			bar := int(value / longest * longestBar)
			fmt.Fprintf(&b, "<rect x='%d' y='%d' width='%d' height='18' fill='%s'/>\n", x, y, bar, colour)
			text(x+bar+5, y+14, "", fmt.Sprintf("%.2f", value))
		}
	}
	return b.String() + "</svg>\n"
}
