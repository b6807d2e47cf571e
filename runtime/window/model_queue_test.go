package window_test

import (
	"time"

	"github.com/opsgen/opsgen/runtime/window"
)

// The model's queue, gate and timers, for one key. They call the window where
// package filter does. Time is counted in passes.

var queueSteps = []step{
	{name: "a worker takes the key", do: (*state).take},
	{name: "the parked key asks the cache", do: func(s *state) bool {
		parked := s.parked
		if parked && !s.blocked() {
			s.parked, s.queued = false, true
		}
		return parked
	}},
	// Backoff grows until it outlasts the lag, so only so many retries come early.
	{name: "the backoff ends", do: func(s *state) bool { return s.drained() && s.retry() }},
	{name: "the backoff ends while events lag", cost: fault, do: func(s *state) bool { return !s.drained() && s.retry() }},
	{name: "records expire", do: func(s *state) bool { return s.onlyTimeCanPass() && s.expire() }},
	{name: "records expire early", cost: fault, do: func(s *state) bool { return !s.onlyTimeCanPass() && s.expire() }},
}

func (s *state) onlyTimeCanPass() bool { return s.atRest() || s.parked && s.drained() }

func (s *state) blocked() bool { return !s.flaw.noGate && s.window.Blocked(s.cached) }

func (s *state) take() bool {
	if !s.queued || s.pass.phase != idle {
		return false
	}
	s.queued = false
	if s.parked = s.blocked(); !s.parked {
		s.beginPass()
	}
	return true
}

func (s *state) retry() bool {
	failed := s.backingOff
	s.backingOff, s.queued = false, true
	return failed
}

// expire lets the deadline of the oldest pass with records go by.
func (s *state) expire() bool {
	if s.due == 0 {
		return false
	}
	s.tick(s.due)
	return true
}

func (s *state) tick(now uint8) {
	next := s.window.Expire(time.Unix(int64(now), 0), func(w *window.Write) {
		if s.cached(w) {
			return
		}
		s.wrote = 0
		if o := s.history[s.caches[0].at]; o.uidString() == w.UID {
			s.inDoubt = o.uid
		}
	})
	if s.due = 0; !next.IsZero() {
		s.due = uint8(next.Unix())
	}
}

func (s *state) endPass() {
	if s.window.EndPass(time.Unix(int64(s.passes), 0), s.verdict) && !s.flaw.noWake {
		s.queued = true
	}
	s.tick(0)
	s.backingOff = s.backingOff || s.pass.failed
	s.pass = pass{}
}
