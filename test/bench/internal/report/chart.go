package report

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/opsgen/opsgen/examples/bench/internal/driver"
)

// The chart's layout, in pixels.
const (
	labelWidth  = 170
	panelWidth  = 220
	longestBar  = 160
	titleHeight = 52
	rowHeight   = 24
	footHeight  = 34
)

var panels = []measure{reconciles, writes, lastWrite}

// rollouts returns the scenarios that the chart shows.
func (r Run) rollouts() []driver.Played {
	return slices.DeleteFunc(slices.Clone(r.Played), func(p driver.Played) bool {
		return p.Name != driver.QuickPods && p.Name != driver.SlowPods
	})
}

// chart draws a band for each scenario, and in it a panel of bars for each measure.
func chart(scenarios []driver.Played) string {
	var c canvas
	top := 0
	for _, p := range scenarios {
		c.text(12, top+24, "font-size='15' font-weight='bold'", rolloutTitle(p))
		top += titleHeight
		for row, peer := range p.Peers {
			c.text(labelWidth-10, top+row*rowHeight+14, "text-anchor='end'", marked(string(peer), Total(p, peer)))
		}
		for column, m := range panels {
			c.panel(labelWidth+column*panelWidth, top, p, m)
		}
		top += len(p.Peers) * rowHeight
	}
	c.text(12, top+22, "fill='#59636e'", "For each change by a user. Shorter is better; each panel has its own scale.")

	const frame = "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %[1]d %[2]d' font-family='sans-serif' font-size='13' fill='#1f2328'>\n" +
		"<rect width='100%%' height='100%%' fill='white'/>\n%s</svg>\n"
	return fmt.Sprintf(frame, labelWidth+len(panels)*panelWidth, top+footHeight, c.String())
}

type canvas struct{ strings.Builder }

func (c *canvas) text(x, y int, attributes, s string) {
	fmt.Fprintf(c, "<text x='%d' y='%d' %s>%s</text>\n", x, y, attributes, html.EscapeString(s))
}

func (c *canvas) panel(x, top int, p driver.Played, m measure) {
	c.text(x, top-8, "font-weight='bold'", m.name)
	largest := 1e-9 // not zero, which could not be divided by
	for _, peer := range p.Peers {
		largest = max(largest, m.of(Total(p, peer)))
	}
	for row, peer := range p.Peers {
		colour := "#818b98"
		if peer.IsOpsgen() {
			colour = "#0969da"
		}
		total, y := Total(p, peer), top+row*rowHeight
		bar := int(m.of(total) / largest * longestBar)
		fmt.Fprintf(c, "<rect x='%d' y='%d' width='%d' height='18' fill='%s'/>\n", x, y, bar, colour)
		c.text(x+bar+5, y+14, "", m.text(total))
	}
}
