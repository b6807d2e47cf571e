package window_test

import (
	"flag"
	"slices"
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
	// webhook adds a label to a spec write.
	webhook bool
	// progress says that the caches tell how far they have got.
	progress       bool
	opaqueVersions bool
	// unfiltered says that some own events rightly cause a pass.
	unfiltered bool
	// large says that the search allows one disturbance fewer.
	large bool
}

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

var scenarios = []*scenario{
	{name: "status patch", watches: oneWatch, writes: []write{{section: window.Status, lock: relocked}}},
	{name: "status update with a timestamp", watches: oneWatch, writes: []write{{section: window.Status, when: heartbeat}}},
	{name: "status apply with a timestamp", watches: oneWatch, writes: []write{{section: window.Status, lock: lockedFirst, when: heartbeat}}},
	{name: "locked no-ops", watches: oneWatch, writes: []write{
		{section: window.Metadata, lock: lockedFirst, when: always}, {section: window.Status, when: always},
	}},
	{name: "unlocked status", watches: oneWatch, unfiltered: true, writes: []write{{section: window.Status, lock: unlocked, when: always}}},
	{name: "unlocked metadata and spec", large: true, watches: oneWatch, unfiltered: true, role: child, writes: []write{
		{section: window.Metadata, lock: unlocked}, {section: window.Spec, lock: unlocked, when: always},
	}},
	{name: "every section", large: true, watches: oneWatch, progress: true, writes: append([]write{{section: window.Metadata}}, specAndStamp...)},
	{name: "mutating webhook", large: true, watches: oneWatch, webhook: true, unfiltered: true, writes: specAndStamp},
	{name: "child", watches: oneWatch, role: child, writes: []write{{section: window.Spec, lock: lockedFirst}}},
	{name: "child that comes and goes", watches: oneWatch, role: optionalChild, unfiltered: true, progress: true, writes: []write{{section: window.Spec}}},
	{name: "child that lasts one pass", watches: oneWatch, role: scratchChild, unfiltered: true},
	{name: "predicate hides the echo", watches: []watch{{predicate: true}}, writes: []write{{section: window.Status, lock: relocked}}},
	{name: "two watches", large: true, watches: []watch{{}, {predicate: true}}, writes: specAndStamp},
	{name: "two caches", large: true, watches: []watch{{}, {informer: 1}}, writes: []write{{section: window.Status, lock: relocked}}},
	{name: "versions are not numbers", watches: oneWatch, opaqueVersions: true, writes: specAndStamp},
	{name: "default the spec and return", watches: oneWatch, writes: []write{
		{section: window.Spec, lock: relocked, when: ifUnset, returns: true}, statusStamp,
	}},
	{name: "add a finalizer and return", watches: oneWatch, writes: []write{addFinalizer, statusStamp}},
	{name: "add a finalizer and defer status", large: true, watches: oneWatch, writes: []write{
		addFinalizer, {section: window.Spec, lock: relocked}, {section: window.Status, lock: relocked, when: heartbeat, deferred: true},
	}},
	{name: "ask to be woken", watches: oneWatch, writes: []write{
		{section: window.Metadata, when: ifUnset, returns: true, effect: window.Wakes}, statusStamp,
	}},
}

func (sc *scenario) informers() int { return sc.watches[len(sc.watches)-1].informer + 1 }

// mostPasses is the most that a run may take. A reconciler that triggers itself exceeds any such limit.
func (sc *scenario) mostPasses(disturbances int) int {
	return (1 + disturbances) * (2 + len(sc.writes)*len(sc.watches))
}

// start returns a queued key whose object, unless it is a child, exists and is out of line.
func (sc *scenario) start(f *flaw) *state {
	s := &state{scenario: sc, flaw: f, history: []object{{}}}
	s.want, s.queued, s.expected = true, true, 1
	if sc.role == own {
		s.store(s.fresh())
	}
	for i := range s.caches {
		s.caches[i].moveTo(s.live().version)
		s.handled[i] = s.live().version
	}
	return s
}

func TestEveryInterleaving(t *testing.T) {
	total := 0
	for _, sc := range scenarios {
		t.Run(sc.name, func(t *testing.T) {
			bound := *bound
			if sc.large {
				bound--
			}
			out := search(sc, &flaw{}, bound)
			if out.broken != "" {
				t.Fatal(out)
			}
			t.Logf("%d disturbances: %d states, at most %d passes", bound, out.states, out.mostPasses)
			total += out.states
			for _, st := range steps(sc) {
				if !out.taken[st.name] && st.cost == free && bound > 0 {
					t.Errorf("the search never took the step %q", st.name)
				}
			}
		})
	}
	t.Logf("%d states in all", total)
}

// A flaw makes a faulty filter of the real window, by withholding facts from it
// or ignoring its answers. The zero value is no flaw.
type flaw struct {
	// noLock takes any write's version for the writer's own.
	noLock bool
	// blur says what the filter can tell of a set of sections. Nil is everything.
	blur func(window.Sections) window.Sections

	noGate, noHold, noRecord, noWake bool
}

func (f *flaw) event(e window.Event) window.Event {
	if f.noLock && e.Old != e.New {
		e.Old = "any"
	}
	if f.blur != nil {
		e.Changed = f.blur(e.Changed)
	}
	return e
}

func (f *flaw) write(w *window.Write) *window.Write {
	if w == nil || f.noRecord {
		return nil
	}
	if f.noLock {
		w.Base = "any"
	}
	if f.blur != nil {
		w.Intent = f.blur(w.Intent)
	}
	return w
}

func TestTheSearchCatchesFaultyFilters(t *testing.T) {
	nothing := func(window.Sections) window.Sections { return 0 }
	statusOrNot := func(s window.Sections) window.Sections {
		if s&window.Metadata != 0 {
			s |= window.Spec
		}
		return s &^ window.Metadata
	}
	for _, c := range []struct {
		name, scenario string
		flaw           flaw
		want           string
	}{
		{"trusts a version alone", "unlocked status", flaw{noLock: true, blur: nothing}, lostWakeUp},
		{"trusts a version and a status flag", "unlocked status", flaw{noLock: true, blur: statusOrNot}, lostWakeUp},
		{"has no intent check", "mutating webhook", flaw{blur: nothing}, lostWakeUp},
		{"has no gate", "status patch", flaw{noGate: true}, lostWakeUp},
		{"ignores the spec idiom", "default the spec and return", flaw{noWake: true}, lostWakeUp},
		{"ignores the finalizer idiom", "add a finalizer and defer status", flaw{noWake: true}, lostWakeUp},
		{"holds no early event", "status patch", flaw{noHold: true}, notOnePass},
		{"filters nothing", "status update with a timestamp", flaw{noRecord: true}, selfTrigger},
	} {
		t.Run(c.name, func(t *testing.T) {
			sc := scenarios[slices.IndexFunc(scenarios, func(sc *scenario) bool { return sc.name == c.scenario })]
			// The lowest bound that shows the flaw gives the shortest story.
			var out outcome
			for bound := 0; bound <= 2 && out.broken == ""; bound++ {
				out = search(sc, &c.flaw, bound)
			}
			if out.broken != c.want {
				t.Fatalf("found %q, want %q; %v", out.broken, c.want, out)
			}
			t.Log(out)
		})
	}
}
