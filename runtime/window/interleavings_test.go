package window_test

import (
	"flag"
	"sync/atomic"
	"testing"

	"github.com/opsgen/opsgen/runtime/window"
)

var bound = flag.Int("disturbances", 2, "foreign changes and faults in each run of the model, at most")

// A scenario is a reconciler and the controller around it.
type scenario struct {
	name    string
	writes  []write
	watches []watch
	role    role
	// inSteps says that the reconciler returns after a write, and counts on its event.
	inSteps bool
	// coalesces turns CoalesceStatus on.
	coalesces bool
	// webhook is the section to whose writes a webhook adds a label.
	webhook window.Sections
	// progress says that the stores tell how far they have got. Otherwise only events do.
	progress bool
	// separateCaches says that the gate cannot tell a late informer from one that is meant for other objects.
	separateCaches bool
	opaqueVersions bool
	// unfiltered says that some own events rightly cause a pass.
	unfiltered bool
	size       size
}

// size says in which modes the search allows one disturbance fewer, which leaves about a thirtieth of the states.
type size uint8

const (
	small  size = iota // in neither
	medium             // with follow-ups
	large              // in both
)

// role is what the model's one object is to the reconciler.
type role uint8

const (
	own           role = iota
	child              // created if it is missing
	optionalChild      // deleted while the other input is off
	scratchChild       // created and deleted by the first pass
)

func (sc *scenario) wanted(input bool) bool {
	return sc.role != scratchChild && (input || sc.role != optionalChild)
}

var (
	oneWatch     = []watch{{}}
	statusStamp  = write{section: window.Status, lock: relocked, when: heartbeat}
	addFinalizer = write{section: window.Metadata, lock: relocked, when: ifUnset, returns: true, effect: window.AddedFinalizer}
	specAndStamp = []write{{section: window.Spec, lock: relocked}, statusStamp}
)

func stepOn(section window.Sections) write {
	return write{section: section, lock: relocked, returns: true}
}

var scenarios = []*scenario{
	{name: "status patch", watches: oneWatch, writes: []write{{section: window.Status, lock: relocked}}},
	{name: "status update with a timestamp", size: medium, watches: oneWatch, writes: []write{{section: window.Status, when: heartbeat}}},
	{name: "status apply with a timestamp", size: medium, watches: oneWatch, writes: []write{{section: window.Status, lock: lockedFirst, when: heartbeat}}},
	{name: "locked no-ops", size: medium, watches: oneWatch, writes: []write{
		{section: window.Metadata, lock: lockedFirst, when: always}, {section: window.Status, when: always},
	}},
	{name: "unlocked status", watches: oneWatch, unfiltered: true, writes: []write{{section: window.Status, lock: unlocked, when: always}}},
	{name: "unlocked metadata and spec", size: large, watches: oneWatch, unfiltered: true, role: child, writes: []write{
		{section: window.Metadata, lock: unlocked}, {section: window.Spec, lock: unlocked, when: always},
	}},
	{name: "every section", size: large, watches: oneWatch, progress: true, writes: append([]write{{section: window.Metadata}}, specAndStamp...)},
	{name: "webhook labels a spec write", size: large, watches: oneWatch, webhook: window.Spec, writes: specAndStamp},
	{name: "webhook labels a status write", size: medium, watches: oneWatch, webhook: window.Status, unfiltered: true, writes: []write{statusStamp}},
	{name: "child", size: medium, watches: oneWatch, role: child, writes: []write{{section: window.Spec, lock: lockedFirst}}},
	{name: "child that comes and goes", size: medium, watches: oneWatch, role: optionalChild, unfiltered: true, progress: true, writes: []write{{section: window.Spec}}},
	{name: "child that lasts one pass", watches: oneWatch, role: scratchChild, unfiltered: true},
	{name: "predicate hides the echo", watches: []watch{{predicate: true}}, writes: []write{{section: window.Status, lock: relocked}}},
	{name: "two watches", size: large, watches: []watch{{}, {predicate: true}}, writes: specAndStamp},
	{name: "two caches", size: large, watches: []watch{{}, {informer: 1}}, writes: []write{{section: window.Status, lock: relocked}}},
	{name: "child in separate caches", size: large, watches: []watch{{}, {informer: 1}}, role: optionalChild, separateCaches: true, unfiltered: true},
	{name: "versions are not numbers", size: large, watches: oneWatch, opaqueVersions: true, writes: specAndStamp},
	{name: "default the spec and return", size: large, watches: oneWatch, writes: []write{
		{section: window.Spec, lock: relocked, when: ifUnset, returns: true}, statusStamp,
	}},
	{name: "add a finalizer and return", size: medium, watches: oneWatch, writes: []write{addFinalizer, statusStamp}},
	{name: "add a finalizer and defer status", size: large, watches: oneWatch, writes: []write{
		addFinalizer, {section: window.Spec, lock: relocked}, {section: window.Status, lock: relocked, when: heartbeat, deferred: true},
	}},
	{name: "ask to be woken", size: large, watches: oneWatch, writes: []write{
		{section: window.Metadata, when: ifUnset, returns: true, effect: window.Wakes}, statusStamp,
	}},
	{name: "steps on the own object", inSteps: true, watches: oneWatch, writes: []write{stepOn(window.Status), stepOn(window.Metadata)}},
	{name: "steps on a child", size: large, inSteps: true, watches: oneWatch, role: child, progress: true, writes: []write{stepOn(window.Spec), stepOn(window.Metadata)}},
	{name: "steps and a deferred timestamp", size: large, inSteps: true, watches: oneWatch, writes: []write{
		stepOn(window.Status), stepOn(window.Metadata), {section: window.Status, lock: relocked, when: heartbeat, deferred: true},
	}},
	{name: "steps with two watches", size: large, inSteps: true, watches: []watch{{}, {predicate: true}}, writes: []write{stepOn(window.Metadata), stepOn(window.Status)}},
	{name: "coalesced status", size: medium, coalesces: true, watches: oneWatch, role: child, writes: []write{{section: window.Spec, lock: relocked}}},
	{name: "steps and coalesced status", size: large, inSteps: true, coalesces: true, watches: oneWatch, role: child, writes: []write{stepOn(window.Status)}},
}

func (sc *scenario) informers() int { return sc.watches[len(sc.watches)-1].informer + 1 }

// modes maps the name of each mode to whether it is OnePass.
var modes = map[string]bool{"default": false, "OnePass": true}

func TestEveryInterleaving(t *testing.T) {
	var total atomic.Int64
	t.Cleanup(func() { t.Logf("%d scenarios in %d modes: %d states in all", len(scenarios), len(modes), total.Load()) })
	for _, sc := range scenarios {
		for mode, onePass := range modes {
			t.Run(sc.name+"/"+mode, func(t *testing.T) {
				t.Parallel()
				bound := *bound
				if sc.size == large || sc.size == medium && !onePass {
					bound--
				}
				u := &setup{scenario: sc, onePass: onePass}
				out := search(u, bound)
				if out.broken != "" {
					t.Fatal(out)
				}
				t.Logf("%d disturbances: %d states, at most %d passes", bound, out.states, out.mostPasses)
				total.Add(int64(out.states))
				for _, st := range u.steps() {
					if !out.taken[st.name] && st.cost == free && bound > 0 {
						t.Errorf("the search never took the step %q", st.name)
					}
				}
			})
		}
	}
}
