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
	// informer is 0 for the cache that the reconciler reads, or 1 for a metadata-only one.
	informer int
	// predicate hides the events that leave the generation alone.
	predicate bool
}

func (w watch) seesStatus() bool { return !w.predicate }

type informer struct {
	at uint8
	// stored has a bit for each version that the store has held. A relist leaves gaps.
	stored uint64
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
				s.handle(w, s.history[from], s.history[s.handled[i]])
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
			e.Replaced = old.uidString()
		}
		if w.informer == 1 {
			e.Changed &= window.Metadata
		}
	}
	s.window.Observe(s.flaw.event(e), struct{}{}, s.verdict)
}

func (s *state) verdict(_ struct{}, echoOf *window.Write) { s.queued = s.queued || echoOf == nil }

// cached asks every cache, as the gate does.
func (s *state) cached(w *window.Write) bool {
	for _, inf := range s.caches[:s.informers()] {
		var c window.Cached
		if o := s.history[inf.at]; o.exists() {
			c.UID, c.Version = o.uidString(), s.version(o.version)
		}
		if s.progress {
			c.Progress = s.version(inf.at)
		}
		if !w.In(c) {
			return false
		}
	}
	return true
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
