package window_test

import (
	"time"

	"github.com/opsgen/opsgen/runtime/window"
)

// The model's queue, gate and timers, for one key. They call the window where
// package filter does. The deadline is counted in passes. Every timer has a clock
// of its own, so that they fire in every order.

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

// ownWindow returns the window for a step to change. States share it until then.
func (s *state) ownWindow() *window.Window[event] {
	if !s.windowChanged {
		s.window, s.windowChanged = s.window.Clone(), true
	}
	return s.window
}

func (s *state) blocked() bool { return !s.flaw.noGate && s.ownWindow().Blocked(s.presence) }

// sample asks the gate early, since a cache shows a version that has no order only until the next.
func (s *state) sample() {
	if s.opaqueVersions {
		s.blocked()
	}
}

func (s *state) verdict(e event, echoOf *window.Write) {
	if echoOf != nil && s.history[s.caches[e.informer].at].uid == e.uid {
		s.dropEcho(echoOf)
		return
	}
	if s.asked = true; e.onlyStatus {
		s.offerStatus()
	} else {
		s.enqueue()
	}
}

func (s *state) enqueue() { s.queued, s.queuedByStatus = true, false }

func (s *state) take() bool {
	if !s.queued || s.pass.phase != idle {
		return false
	}
	s.queued = false
	if s.parked = s.blocked(); !s.parked {
		s.beginPass()
		s.ownWindow().BeginPass()
		s.beginFollowUps()
		s.beginCoalescer()
		s.asked = false
	}
	return true
}

func (s *state) retry() bool {
	failed := s.backingOff
	s.backingOff = false
	s.enqueue()
	return failed
}

// expire lets the deadline of the oldest pass with records go by.
func (s *state) expire() bool {
	due := s.window.NextExpiry()
	if due.IsZero() {
		return false
	}
	s.ownWindow().Expire(due, func(w *window.Write) {
		if s.presence(w) != window.Missing {
			return
		}
		s.wrote = 0
		if o := s.history[s.caches[0].at]; o.uidString() == w.UID {
			s.inDoubt = o.uid
		}
	})
	return true
}

func (s *state) endPass() {
	wake := s.ownWindow().EndPass(time.Unix(int64(s.passes), 0), s.verdict) && !s.flaw.noWake
	s.endFollowUps(wake || s.pass.failed)
	if wake {
		s.enqueue()
	}
	if s.pass.wantsAnother {
		s.expected++
	}
	s.backingOff = s.backingOff || s.pass.failed
	s.pass = pass{}
}

// retire forgets the key once the filter has nothing to remember of it.
func (s *state) retire() {
	busy := s.pass.phase != idle || s.parked || s.followUp != noFollowUp || s.asked && !s.flaw.forgetsQueued
	if !busy && s.window.Empty() && s.coalescer.Next(s.now).IsZero() {
		s.followUps, s.coalescer = window.FollowUps{}, window.Coalescer{Interval: interval}
	}
}
