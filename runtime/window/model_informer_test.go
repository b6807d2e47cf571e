package window_test

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/opsgen/opsgen/runtime/window"
)

// The model's informers and handlers. A store is updated before its handlers
// run, and each handler lags on its own.

// watch is one handler of the controller.
type watch struct {
	// informer is 0 for the cache that the reconciler reads, or 1 for another, which has only metadata.
	informer int
	// predicate hides the events that leave the generation alone.
	predicate bool
}

func (w watch) seesStatus() bool { return !w.predicate }

type informer struct {
	at uint8
	// stored has a bit for each version that the store has held. A relist leaves gaps.
	stored uint64
	// heard is the newest version that an event has shown. The filter's own listener
	// is taken to keep up with the fastest handler: a slower one only makes the gate wait.
	heard uint8
}

func (i *informer) moveTo(version uint8) { i.at, i.stored = version, i.stored|1<<version }

func informerSteps(sc *scenario) (steps []step) {
	for i := range sc.informers() {
		steps = append(steps,
			step{name: fmt.Sprintf("cache %d stores the next version", i), do: func(s *state) bool {
				inf := &s.caches[i]
				inf.moveTo(inf.at + 1)
				return inf.at <= s.live().version
			}},
			step{name: fmt.Sprintf("cache %d relists", i), cost: fault, do: func(s *state) bool {
				inf, live := &s.caches[i], s.live()
				// An object that came and went unseen makes no event for any controller.
				unseen := slices.ContainsFunc(s.history[inf.at:], func(o object) bool {
					return o.exists() && o.uid != s.history[inf.at].uid && o.uid != live.uid
				})
				folds := live.version > inf.at+1 && !unseen
				inf.moveTo(live.version)
				return folds
			}},
		)
	}
	for i, w := range sc.watches {
		steps = append(steps,
			step{name: fmt.Sprintf("handler %d gets its next event", i), do: func(s *state) bool {
				from := s.handled[i]
				later := s.caches[w.informer].stored >> (from + 1)
				if later == 0 {
					return false
				}
				s.handled[i] += 1 + uint8(bits.TrailingZeros64(later))
				old, now := s.history[from], s.history[s.handled[i]]
				// The delete that a relist makes up carries the old version.
				if inf := &s.caches[w.informer]; !s.progress && (now.exists() || now.version == from+1) {
					inf.heard = max(inf.heard, now.version)
				}
				s.handle(w, old, now)
				return true
			}},
			step{name: fmt.Sprintf("handler %d gets a resync", i), cost: fault, do: func(s *state) bool {
				o := s.history[s.handled[i]]
				s.handle(w, o, o)
				return o.exists() && !w.predicate
			}},
		)
	}
	return steps
}

// event is what the filter keeps of an event while the window judges it.
type event struct {
	informer, uid uint8
	onlyStatus    bool
}

func (s *state) handle(w watch, old, now object) {
	e := window.Event{UID: now.uidString(), New: s.version(now.version)}
	switch {
	case !old.exists():
		e.Type = window.Add
	case !now.exists():
		e.Type, e.UID = window.Delete, old.uidString()
	case w.predicate && old.generation == now.generation:
		return
	default:
		e.Type, e.Old, e.Changed = window.Update, s.version(old.version), now.changedFrom(old)
		if old.uid != now.uid {
			e.Changed |= window.Metadata
		}
		if w.informer == 1 {
			e.Changed &= window.Metadata
		}
	}
	s.ownWindow().Observe(s.flaw.event(e), event{uint8(w.informer), now.uid, s.coalesces && e.Changed == window.Status}, s.verdict)
	s.sample()
}

// presence asks every cache, as the gate does.
func (s *state) presence(w *window.Write) window.Presence {
	var held, unknown bool
	for _, inf := range s.caches[:s.informers()] {
		o, c := s.history[inf.at], window.Cached{Progress: s.version(inf.heard)}
		if o.exists() {
			c.UID, c.Version = o.uidString(), s.version(o.version)
		}
		if s.progress {
			c.Progress = s.version(inf.at)
		}
		switch {
		case w.In(c):
			held = held || o.exists()
		case o.exists() || !s.separateCaches:
			return window.Missing
		default:
			unknown = true
		}
	}
	switch {
	case unknown && !held:
		return window.Missing
	case unknown && !s.flaw.trustsOneCache:
		return window.PresentInOne
	}
	return window.Present
}

// progressKnown reports whether the gate can tell how far each cache has got.
func (s *state) progressKnown() bool {
	behind := func(inf informer) bool { return inf.heard < inf.at }
	return !s.opaqueVersions && (s.progress || !slices.ContainsFunc(s.caches[:s.informers()], behind))
}

// drained reports whether every handler has had every event.
func (s *state) drained() bool {
	for i := range s.watches {
		if s.handled[i] != s.live().version {
			return false
		}
	}
	return true
}
