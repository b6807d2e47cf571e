package window

import "time"

// FollowUpDelay is how long a follow-up waits in a controller whose follow-ups
// have never found work. Any other pass in that time takes its place.
const FollowUpDelay = 3 * time.Second

const (
	// freeRepeats is how often follow-ups in a row may change the same fields
	// before they back off. A reconciler with phases does that a few times; a loop never stops.
	freeRepeats = 8
	// maxSteps bounds the follow-ups in a row that count as progress by changing
	// a new field of the same objects, since a growing list always has one.
	maxSteps = 50

	firstBackoff = time.Second
	lastBackoff  = time.Minute
)

// FollowUps decides when one key runs again in place of a dropped echo. Many
// reconcilers record a step, and count on its event for the next. Like [Window],
// it is pure, and its zero value is ready to use.
type FollowUps struct {
	// owed says that an echo of the last pass was dropped, and allowed that this
	// pass has ended and may still get a follow-up.
	owed, allowed bool

	// changed is all that the follow-ups in a row have changed.
	changed        map[Work]bool
	steps, repeats int
}

// Work is a field that a pass changed. Moving a timestamp that was already set is no work.
type Work struct {
	Object Object
	Path   string
}

// Outcome is how a pass ended.
type Outcome struct {
	// FollowUp says that nothing but a follow-up asked for the pass, and Foreign that someone else did.
	FollowUp, Foreign bool
	// Retried says that the key will run again anyway: the pass failed, or woke it.
	Retried bool
	Work    []Work
}

// Progress is what a pass shows about its reconciler.
type Progress uint8

const (
	// Settled is a follow-up that found no work, or a pass that was no follow-up.
	Settled Progress = iota
	// Stepped is a follow-up that found work.
	Stepped
	// BeganLooping is the follow-up that repeated the ones before it once too often.
	BeganLooping
	// Looping is each follow-up after that.
	Looping
)

// Begin starts a pass, which sees every earlier write and so needs no follow-up for them.
func (f *FollowUps) Begin() { f.owed, f.allowed = false, false }

// Dropped notes that the echo of a write was dropped, during its pass or later.
func (f *FollowUps) Dropped(echoOf *Write) { f.owed = f.owed || !echoOf.Followed }

// End ends a pass.
func (f *FollowUps) End(o Outcome) Progress {
	idle := o.FollowUp && len(o.Work) == 0
	f.allowed = !o.Retried && !idle
	if idle || o.Foreign {
		f.changed, f.steps, f.repeats = nil, 0, 0
	}
	if idle || !o.FollowUp {
		return Settled
	}
	newObject, newField := f.note(o.Work)
	f.steps++
	switch {
	case newObject:
		f.steps, f.repeats = 0, 0
	case !newField || f.steps > maxSteps:
		if f.repeats++; f.repeats == freeRepeats {
			return BeganLooping
		}
	}
	if f.repeats >= freeRepeats {
		return Looping
	}
	return Stepped
}

func (f *FollowUps) note(work []Work) (newObject, newField bool) {
	if f.changed == nil {
		f.changed = map[Work]bool{}
	}
	for _, w := range work {
		object := Work{Object: w.Object}
		newObject, newField = newObject || !f.changed[object], newField || !f.changed[w]
		f.changed[object] = true
		if f.steps <= maxSteps {
			f.changed[w] = true
		}
	}
	return newObject, newField
}

// Next returns how soon the key must run again, if it must. It says so once for
// each pass; ask after End, and after each Dropped. eager says that the
// controller is known to work in steps.
func (f *FollowUps) Next(eager bool) (delay time.Duration, due bool) {
	if !f.owed || !f.allowed {
		return 0, false
	}
	f.allowed = false
	switch {
	case f.repeats >= freeRepeats:
		return min(firstBackoff<<min(f.repeats-freeRepeats, 16), lastBackoff), true
	case eager:
		return 0, true
	}
	return FollowUpDelay, true
}
