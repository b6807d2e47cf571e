package window_test

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/opsgen/opsgen/runtime/window"
)

// The search: a depth-first walk over every order of the model's steps, with the
// checks that each state must pass.

// state is the whole system. Assignment copies it, since a step clones the window
// and the follow-ups before it changes them, and only appends to the history.
type state struct {
	*setup
	window        *window.Window[event]
	windowChanged bool
	windowHash    uint64
	followUps     window.FollowUps
	coalescer     window.Coalescer
	now           time.Time // the coalescer's clock
	history       []object  // by version
	variables
}

// setup is what stays the same throughout a search.
type setup struct {
	*scenario
	flaw    flaw
	onePass bool
	// goals holds what the reconciler achieves with no filter, for each value of the other input.
	goals map[bool]result
}

type variables struct {
	// want is an input from elsewhere, such as another watched kind.
	want    bool
	caches  [2]informer
	handled [2]uint8 // the version that each handler has reached

	queued, parked, backingOff bool
	// asked says that someone else has asked for a pass since the last one began.
	asked    bool
	followUp followUpState
	// eager says that a follow-up has found work.
	eager bool
	// inDoubt is a uid to which no write is skipped, since one went unanswered or missed its deadline.
	inDoubt uint8
	pass    pass

	// The rest is for the checks. owed is the last foreign version, read what the
	// last pass started from, and wrote the last own write that the gate answers for.
	owed, read, wrote uint8
	disturbances      uint8
	// While inputs change only at rest and nothing fails, expected is the right number of passes.
	passes, expected uint8
	disturbed        bool
	// queuedByStatus says that only status events ask for the next pass, and
	// tooSoon that they have started one in this interval.
	queuedByStatus, tooSoon bool
}

// A step changes the state, or returns false if it cannot happen now.
type step struct {
	name string
	cost cost
	do   func(*state) bool
}

// cost says whether a step counts towards the bound on disturbances.
type cost uint8

const (
	free cost = iota
	input
	fault
)

// The properties that a run can break.
const (
	lostWakeUp  = "lost wake-up"
	selfTrigger = "endless self-trigger"
	notOnePass  = "not one pass for each change"
	staleRead   = "a pass lacks an earlier write"
	stalled     = "at rest short of the state reached with no filter"
	tooOften    = "status events start two passes in one interval"
	stuckGate   = "the gate waits on a current cache"
)

func (s *state) atRest() bool {
	return s.pass.phase == idle && !s.queued && !s.parked && !s.backingOff && s.drained() &&
		s.followUp == noFollowUp && s.coalescer.Next(s.now).IsZero()
}

// converged reports whether the object is what the inputs call for.
func (s *state) converged() bool {
	o := s.live()
	if s.role != own && o.exists() != s.wanted(s.want) {
		return false
	}
	return !o.exists() || !slices.ContainsFunc(s.writes, func(w write) bool { return o.part(w.section).ours != w.value(s.want) })
}

// broken returns the property that s breaks, if any.
func (s *state) broken() string {
	// Each change of input reaches each watch, but an echo reaches none.
	counted := !s.disturbed && !s.unfiltered && (len(s.watches) == 1 || s.disturbances == 0)
	switch rest := s.atRest(); {
	case rest && (s.read < s.owed || !s.inSteps && !s.converged()):
		return lostWakeUp
	case rest && (s.role != own || s.live().exists()) && s.result() != s.goals[s.want]:
		return stalled
	case int(s.passes) > s.mostPasses(int(s.disturbances)):
		return selfTrigger
	case rest && counted && s.passes != s.expected:
		return notOnePass
	case s.pass.stale && !s.flaw.noGate && !s.separateCaches:
		return staleRead
	case s.pass.early:
		return tooOften
	case s.parked && s.drained() && s.progressKnown() && s.window.Clone().Blocked(s.presence):
		return stuckGate
	}
	return ""
}

// after returns the state that follows s by a step, or nil.
func (s *state) after(st step, scratch *state) *state {
	*scratch = *s
	scratch.windowChanged = false
	if st.cost != free {
		scratch.disturbances++
		scratch.disturbed = s.disturbed || st.cost == fault || !s.atRest()
		scratch.expected++
	}
	if !st.do(scratch) {
		return nil
	}
	scratch.retire()
	if scratch.disturbed {
		scratch.expected = 0 // or states would differ by this alone
	}
	return scratch
}

var hashSeed = maphash.MakeSeed()

// hash identifies a state. It leaves out what can no longer matter: the versions
// that every handler has passed, and the values of fields that only ever flip.
func (s *state) hash() uint64 {
	var h maphash.Hash
	h.SetSeed(hashSeed)
	v, oldest := s.variables, slices.Min(s.handled[:len(s.watches)])
	for i := range v.caches {
		v.caches[i].stored >>= oldest
	}
	if v.read >= v.owed {
		v.owed = 0
	}
	if v.caches[0].at >= v.wrote {
		v.wrote = 0
	}
	v.read = 0
	v.asked = v.asked && (!s.onePass || s.coalesces)
	v.pass.view, v.pass.response = v.pass.view.ownPart(), v.pass.response.ownPart()
	maphash.WriteComparable(&h, v)
	for _, o := range s.history[oldest:] {
		maphash.WriteComparable(&h, o.relativeTo(s.history[oldest]))
	}
	if s.windowChanged {
		var w maphash.Hash
		w.SetSeed(hashSeed)
		window.HashWindow(&w, s.window)
		s.windowHash = w.Sum64()
	}
	maphash.WriteComparable(&h, s.windowHash)
	s.followUps.Hash(&h)
	s.coalescer.Hash(&h, s.now)
	return h.Sum64()
}

func (s *state) String() string {
	key := "idle"
	switch {
	case s.pass.phase != idle:
		key = fmt.Sprintf("in pass %d, which read %s", s.passes, s.version(s.read))
	case s.parked:
		key = "parked"
	}
	if s.queued {
		key += ", queued"
	}
	return fmt.Sprintf("server at %s, cache at %s, key %s", s.version(s.live().version), s.version(s.caches[0].at), key)
}

// outcome is the result of a search.
type outcome struct {
	states, mostPasses int
	// taken holds the steps that happened at least once.
	taken map[string]bool
	// broken is the first property found broken, and trace the steps that lead there.
	broken string
	trace  []string
}

func (o outcome) String() string {
	return fmt.Sprintf("%s after:\n%s", o.broken, strings.Join(o.trace, "\n"))
}

func (u *setup) steps() []step {
	return slices.Concat(informerSteps(u.scenario), passSteps, queueSteps, followUpSteps(u), coalescerSteps(u), foreignSteps(u.scenario))
}

// mostPasses is the most that a run may take. A reconciler that triggers itself exceeds any such limit.
func (u *setup) mostPasses(disturbances int) int {
	writes := len(u.writes)
	if u.role != own {
		writes++ // the create
	}
	most := (1 + disturbances) * (2 + writes*len(u.watches))
	if !u.onePass || u.inSteps || u.separateCaches {
		most *= 2 // each may have a follow-up, wake its key, or read a stale cache and be retried
	}
	return most
}

// start returns a queued key whose object, unless it is a child, exists and is out of line.
func (u *setup) start() *state {
	s := &state{setup: u, window: &window.Window[event]{}, history: []object{{}}}
	s.coalescer.Interval, s.now = interval, time.Unix(0, 0)
	s.want, s.queued, s.expected = true, true, 1
	if u.role == own {
		s.store(s.fresh())
	}
	for i := range s.caches {
		s.caches[i].moveTo(s.live().version)
		s.caches[i].heard, s.handled[i] = s.live().version, s.live().version
	}
	return s
}

// unfilteredGoal runs the reconciler undisturbed and with no filter, and returns
// what it achieves. One that moves a timestamp never rests, so the passes are limited.
func unfilteredGoal(sc *scenario, want bool) result {
	stock := *sc
	stock.coalesces = false
	u := &setup{scenario: &stock, flaw: flaw{noRecord: true, noGate: true}, onePass: true}
	s, steps := u.start(), u.steps()
	s.want = want
	for !s.atRest() && (s.pass.phase != idle || int(s.passes) < u.mostPasses(0)) {
		for _, st := range steps {
			if next := s.after(st, new(state)); next != nil && st.cost == free {
				s = next
				break
			}
		}
	}
	return s.result()
}

// search visits every state that is at most bound disturbances from the start.
func search(u *setup, bound int) outcome {
	u.goals = map[bool]result{false: unfilteredGoal(u.scenario, false), true: unfilteredGoal(u.scenario, true)}
	steps := u.steps()
	seen := map[uint64]struct{}{}
	out := outcome{taken: map[string]bool{}}
	var visit func(*state)
	visit = func(s *state) {
		out.mostPasses = max(out.mostPasses, int(s.passes))
		if out.broken = s.broken(); out.broken != "" {
			return
		}
		scratch := new(state)
		for _, st := range steps {
			if st.cost != free && int(s.disturbances) == bound {
				continue
			}
			next := s.after(st, scratch)
			if next == nil {
				continue
			}
			hash := next.hash()
			if _, again := seen[hash]; again {
				continue
			}
			seen[hash], out.taken[st.name] = struct{}{}, true
			if visit(next); out.broken != "" {
				out.trace = slices.Insert(out.trace, 0, fmt.Sprintf("%-42s %s", st.name, next))
				return
			}
		}
	}
	visit(u.start())
	out.states = len(seen)
	return out
}
