package report_test

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/opsgen/opsgen/examples/hack/internal/driver"
	"github.com/opsgen/opsgen/examples/hack/internal/peers"
	"github.com/opsgen/opsgen/examples/hack/internal/report"
)

// In this invented run the quickest baseline is wrong, though only in another scenario.
func inventedRun() report.Run {
	played := func(s driver.Scenario, counts map[peers.Peer]driver.Counts) report.Played {
		p := report.Played{Scenario: s}
		p.Steps, p.Rounds = []driver.Step{driver.Create}, 1
		for _, peer := range peers.All {
			if c, ok := counts[peer]; ok {
				c.Changes = 10
				p.Peers = append(p.Peers, peer)
				p.Results = append(p.Results, driver.Result{Peer: peer, Step: driver.Create, Counts: c})
			}
		}
		return p
	}
	return report.Run{Played: []report.Played{
		played(driver.Scenario{Name: "plain"}, map[peers.Peer]driver.Counts{
			peers.Compare:        {Reconciles: 10, Writes: 10, Converged: time.Second},
			peers.ReadYourWrites: {Reconciles: 25, Writes: 50, Converged: 2 * time.Second},
			peers.Apply:          {Reconciles: 30, Writes: 125, Converged: 6 * time.Second},
			peers.OpsgenApply:    {Reconciles: 10, Writes: 50, Converged: 3 * time.Second},
			peers.OpsgenPatch:    {Reconciles: 15, Writes: 50, Converged: 3 * time.Second},
		}),
		played(driver.Scenario{Name: "odd", Quirk: driver.GeneratedChild}, map[peers.Peer]driver.Counts{peers.Compare: {Duplicates: 1}}),
	}}
}

func TestTargetsCompareWithCorrectPeersOnly(t *testing.T) {
	table := strings.Join(strings.Fields(inventedRun().Targets()), " ")
	for _, row := range []string{
		"| Reconciles a change | 1.05 | 1 met | 1.5 **missed** |",
		"| Reconciles ÷ best correct peer | 0.5 | 0.4 met | 0.6 **missed** |",
		"| Writes ÷ applying peer | 0.5 | 0.4 met | 0.4 met |",
		"| Writes an object on a resync | 0 | not measured | not measured |",
		"same style of peer, plain | 1 | 0.5 met | 1.5 **missed** |",
	} {
		if !strings.Contains(table, row) {
			t.Errorf("no row %q in\n%s", row, inventedRun().Targets())
		}
	}
}

func TestWritePageReplacesOnlyTheFigures(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "page.md")
	rewrite := func(page string) (string, error) {
		if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
			t.Fatal(err)
		}
		err := inventedRun().WritePage(path)
		got, _ := os.ReadFile(path)
		return string(got), err
	}
	if got, err := rewrite("no marks"); err == nil || got != "no marks" {
		t.Errorf("a page without marks became %q, with error %v", got, err)
	}

	got, err := rewrite("head\n<!-- begin figures: written by make bench-docs -->stale<!-- end figures -->\ntail")
	if err != nil || !strings.HasPrefix(got, "head\n") || !strings.HasSuffix(got, "\ntail") ||
		strings.Contains(got, "stale") || !strings.Contains(got, "compare (wrong)") {
		t.Errorf("got error %v and page\n%s", err, got)
	}
	if again, err := rewrite(got); err != nil || again != got {
		t.Errorf("a second rewrite gave error %v and page\n%s", err, again)
	}

	var chart struct {
		Bars []struct{} `xml:"rect"`
	}
	svg, _ := os.ReadFile(filepath.Join(dir, "page.svg"))
	if err := xml.Unmarshal(svg, &chart); err != nil || len(chart.Bars) != 1+3*5 {
		t.Errorf("got error %v and %d rectangles, want a background and three bars a peer", err, len(chart.Bars))
	}
}
