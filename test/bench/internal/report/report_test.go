package report_test

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/opsgen/opsgen/examples/bench/internal/driver"
	"github.com/opsgen/opsgen/examples/bench/internal/peers"
	"github.com/opsgen/opsgen/examples/bench/internal/report"
)

// inventedRun has two steps of ten changes and a resync, in which wrong misses a change.
func inventedRun(wrong peers.Peer) report.Run {
	p := driver.Played{Scenario: driver.Scenario{
		Name: driver.QuickPods, PodStartup: time.Second,
		Steps: []driver.Step{driver.Create, driver.Upgrade, driver.Resync}, Peers: []peers.Peer{peers.Stock, peers.Tuned},
	}}
	for _, peer := range p.Peers {
		for i, step := range p.Steps {
			c := driver.Counts{Steps: 1, Changes: 10, Reconciles: 10 * (i + 1), Writes: 40, LastWrite: time.Duration(i+2) * time.Second}
			if peer == wrong && step == driver.Upgrade {
				c.Missed = 1
			}
			p.Results = append(p.Results, driver.Result{Peer: peer, Step: step, Counts: c})
		}
	}
	return report.Run{Played: []driver.Played{p}}
}

func TestHeadlineAveragesAndMarksWrongPeers(t *testing.T) {
	table := inventedRun(peers.Stock).Headline()
	for _, row := range []string{
		"| Scenario | For each change | stock | opsgen-tuned |",
		"| Rollouts, pods ready in 1.0 s | Reconciles | 1.50 (wrong) | 1.50 |",
		"| | Writes | 4.00 (wrong) | 4.00 |",
		"| | Last write | 2.50 s (wrong) | 2.50 s |",
	} {
		if !strings.Contains(strings.Join(strings.Fields(table), " "), row) {
			t.Errorf("no row %q in\n%s", row, table)
		}
	}
}

func TestOnlyOpsgensMistakesFailARun(t *testing.T) {
	if err := inventedRun(peers.Stock).Faults(); err != nil {
		t.Errorf("a baseline's mistake gave %v", err)
	}
	if inventedRun(peers.Tuned).Faults() == nil {
		t.Error("opsgen's mistake gave no error")
	}
}

func TestWritePageReplacesOnlyTheFigures(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "page.md")
	rewrite := func(page string) (string, error) {
		if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
			t.Fatal(err)
		}
		err := inventedRun(peers.Stock).WritePage(path)
		got, _ := os.ReadFile(path)
		return string(got), err
	}
	const headline = "head\n<!-- begin headline: written by make bench-docs -->outdated<!-- end headline -->\nmiddle\n"
	if got, err := rewrite(headline); err == nil || got != headline {
		t.Errorf("a page with one of its two places became %q, with error %v", got, err)
	}

	got, err := rewrite(headline + "<!-- begin scenarios: written by make bench-docs -->outdated<!-- end scenarios -->\ntail")
	kept := strings.HasPrefix(got, "head\n") && strings.Contains(got, "\nmiddle\n") && strings.HasSuffix(got, "\ntail")
	if err != nil || !kept || strings.Contains(got, "outdated") || !strings.Contains(got, "stock (wrong)") {
		t.Errorf("got error %v and page\n%s", err, got)
	}
	if again, err := rewrite(got); err != nil || again != got {
		t.Errorf("a second rewrite gave error %v and page\n%s", err, again)
	}

	var chart struct {
		Bars []struct{} `xml:"rect"`
	}
	svg, _ := os.ReadFile(filepath.Join(dir, "page.svg"))
	if err := xml.Unmarshal(svg, &chart); err != nil || len(chart.Bars) != 1+3*2 {
		t.Errorf("got error %v and %d rectangles, want a background and three bars a peer", err, len(chart.Bars))
	}
}
