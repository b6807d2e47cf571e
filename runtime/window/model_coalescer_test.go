package window_test

import "time"

// The model's CoalesceStatus. It calls the real Coalescer where package filter does.

const interval = time.Second

func coalescerSteps(u *setup) []step {
	if !u.coalesces {
		return nil
	}
	return []step{{name: "the status interval ends", do: func(s *state) bool {
		if s.now = s.coalescer.Next(s.now); s.now.IsZero() {
			return false
		}
		s.tooSoon = false
		if s.coalescer.Due(s.now) && !s.flaw.dropsLast {
			s.enqueueForStatus()
		}
		return true
	}}}
}

func (s *state) offerStatus() {
	if s.coalescer.Offer(s.now) {
		s.enqueueForStatus()
	}
}

func (s *state) enqueueForStatus() {
	s.queuedByStatus = s.queuedByStatus || !s.queued && !s.parked
	s.queued = true
}

func (s *state) beginCoalescer() {
	s.coalescer.Begin(s.now)
	if s.queuedByStatus {
		s.pass.early, s.tooSoon, s.queuedByStatus = s.tooSoon, true, false
	}
}
