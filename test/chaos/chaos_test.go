package chaos

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// opening has every fault but the frozen cache, which is slow and comes next in a longer run.
var opening = []round{
	{},
	{upset: forcedRelist},
	{upset: managerRestart, flaky: true},
	{upset: serverRestart},
	{upset: cutWatches, lag: 700 * time.Millisecond},
	{flaky: true, lag: 50 * time.Millisecond},
}

func randomRound(dice *rand.Rand) round {
	millis := []int{0, 0, 0, 5, 20, 100, 500, 2000}
	r := round{lag: time.Duration(millis[dice.IntN(len(millis))]) * time.Millisecond, flaky: dice.IntN(3) == 0}
	upsets := []upset{cutWatches, cutWatches, forcedRelist, forcedRelist, managerRestart, serverRestart, frozenCache}
	if i := dice.IntN(3 * len(upsets)); i < len(upsets) {
		r.upset = upsets[i]
	}
	return r
}

func TestChaos(t *testing.T) {
	tally, before := newTally(), filterCounts(t)
	var sites []*site
	for _, s := range chosenStyles(t) {
		sites = append(sites, newSite(t, s, *population, tally))
	}
	everywhere := func(do func(*site) error) error {
		var jobs []func() error
		for _, s := range sites {
			jobs = append(jobs, func() error {
				if err := do(s); err != nil {
					return fmt.Errorf("%s, in mode %s: %w", s.name, s.mode(), err)
				}
				return nil
			})
		}
		return together(jobs...)
	}
	must(t, everywhere(func(s *site) error { return s.settle() }))

	start, dice := time.Now(), dice("rounds")
	for i := 0; i < len(opening) || tally.of(foreignChanges) < *minChanges; i++ {
		r := randomRound(dice)
		if i < len(opening) {
			r = opening[i]
		} else if i == len(opening) {
			r.upset = frozenCache
		}
		restartServer := sync.OnceValue(env.Restart)
		for _, r := range []round{r, {duel: true}, {duel: true, lag: 30 * time.Millisecond}} {
			if err := everywhere(func(s *site) error { return s.play(r, restartServer) }); err != nil {
				t.Fatalf("seed %d, round %d (%s):\n%v", *seed, i, r, err)
			}
			tally.add("rounds", 1)
		}
		if r.upset != "" {
			tally.add("fault: "+string(r.upset), 1)
		}
		t.Logf("round %d (%s): right at rest after %d changes in %v", i, r, tally.of(foreignChanges), time.Since(start).Round(time.Second))
	}

	for _, s := range sites {
		tally.add("passes", s.passes.Total())
	}
	for what, n := range filterCounts(t) {
		tally.add(what, n-before[what])
	}
	for _, what := range slices.Sorted(maps.Keys(tally.counts)) {
		t.Logf("%8d %s", tally.of(what), what)
	}
}

// filterCounts sums some of opsgen's metrics over all controllers, to show what a run has exercised.
func filterCounts(t *testing.T) map[string]int {
	families, err := metrics.Registry.Gather()
	must(t, err)
	counts := map[string]int{}
	for _, family := range families {
		if !slices.Contains([]string{"opsgen_events_total", "opsgen_follow_ups_total", "opsgen_gate_deadlines_missed_total"}, family.GetName()) {
			continue
		}
		for _, series := range family.GetMetric() {
			what := []string{family.GetName()}
			for _, label := range series.GetLabel() {
				if label.GetName() != "controller" {
					what = append(what, label.GetName()+"="+label.GetValue())
				}
			}
			counts[strings.Join(what, " ")] += int(series.GetCounter().GetValue())
		}
	}
	return counts
}
