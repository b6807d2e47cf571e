package window_test

import (
	"slices"
	"testing"

	"github.com/opsgen/opsgen/runtime/window"
)

// A flaw makes a faulty filter of the real window, by withholding facts from it
// or ignoring its answers. The zero value is no flaw.
type flaw struct {
	// noLock takes any write's version for the writer's own.
	noLock bool
	// blur says what the filter can tell of a set of sections. Nil is everything.
	blur func(window.Sections) window.Sections

	noGate, noHold, noRecord, noWake bool
	// trustsOneCache drops echoes although the gate opened before every cache had the write.
	trustsOneCache bool

	// noLateFollowUp plans none for an echo that comes after its pass, and
	// noSecondFollowUp none after a follow-up.
	noFollowUp, noLateFollowUp, noSecondFollowUp bool
	// timestampsAreWork lets every follow-up that writes have another.
	timestampsAreWork bool
	// brokenPromise is the reconciler's flaw: it works in steps under OnePass, and does not say Wake.
	brokenPromise bool

	// dropsLast never enqueues an event that was put off, and forgetsQueued retires
	// a key that waits in the queue.
	dropsLast, forgetsQueued bool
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
		name, scenario, mode string
		flaw                 flaw
		want                 string
	}{
		{"trusts a version alone", "unlocked status", "OnePass", flaw{noLock: true, blur: nothing}, lostWakeUp},
		{"trusts a version and a status flag", "unlocked status", "OnePass", flaw{noLock: true, blur: statusOrNot}, lostWakeUp},
		{"has no intent check", "webhook labels a status write", "OnePass", flaw{blur: nothing}, lostWakeUp},
		{"has no gate", "status patch", "OnePass", flaw{noGate: true}, lostWakeUp},
		{"trusts one cache of two", "child in separate caches", "OnePass", flaw{trustsOneCache: true}, lostWakeUp},
		{"ignores the spec idiom", "default the spec and return", "OnePass", flaw{noWake: true}, lostWakeUp},
		{"ignores the finalizer idiom", "add a finalizer and defer status", "OnePass", flaw{noWake: true}, lostWakeUp},
		{"holds no early event", "status patch", "OnePass", flaw{noHold: true}, notOnePass},
		{"filters nothing", "status update with a timestamp", "OnePass", flaw{noRecord: true}, selfTrigger},
		{"skips every follow-up", "steps on the own object", "default", flaw{noFollowUp: true}, stalled},
		{"skips the follow-up of a late echo", "steps on the own object", "default", flaw{noLateFollowUp: true}, stalled},
		{"skips the follow-up of a follow-up", "steps on a child", "default", flaw{noSecondFollowUp: true}, stalled},
		{"takes a timestamp for work", "status update with a timestamp", "default", flaw{timestampsAreWork: true}, selfTrigger},
		{"is promised one pass in vain", "steps on the own object", "OnePass", flaw{brokenPromise: true}, stalled},
		{"drops the last status event", "coalesced status", "OnePass", flaw{dropsLast: true}, lostWakeUp},
		{"forgets a queued key", "coalesced status", "OnePass", flaw{forgetsQueued: true}, tooOften},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			sc := scenarios[slices.IndexFunc(scenarios, func(sc *scenario) bool { return sc.name == c.scenario })]
			// The lowest bound that shows the flaw gives the shortest story.
			var out outcome
			for bound := 0; bound <= 2 && out.broken == ""; bound++ {
				out = search(&setup{scenario: sc, flaw: c.flaw, onePass: modes[c.mode]}, bound)
			}
			if out.broken != c.want {
				t.Fatalf("found %q, want %q; %v", out.broken, c.want, out)
			}
			t.Log(out)
		})
	}
}
