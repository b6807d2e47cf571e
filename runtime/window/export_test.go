package window

import (
	"hash/maphash"
	"maps"
	"time"
)

// Limits that the tests need.
const (
	MaxHeld     = maxHeld
	FreeRepeats = freeRepeats
	MaxSteps    = maxSteps
)

// Clone returns a window that shares nothing with w, so that a search can branch.
func (w *Window[T]) Clone() *Window[T] {
	c := &Window[T]{held: append([]held[T](nil), w.held...), sending: w.sending, stall: w.stall}
	for _, r := range w.records {
		c.add(new(*r))
	}
	// add has listed every record for the gate, which has already taken some off the end.
	c.versioned, c.unversioned = c.versioned[:0], c.unversioned[:0]
	for i, r := range w.records {
		if n := len(c.versioned); n < len(w.versioned) && w.versioned[n] == r {
			c.versioned = append(c.versioned, c.records[i])
		}
		if n := len(c.unversioned); n < len(w.unversioned) && w.unversioned[n] == r {
			c.unversioned = append(c.unversioned, c.records[i])
		}
	}
	return c
}

// HashWindow writes all of w's state to h.
func HashWindow[T comparable](h *maphash.Hash, w *Window[T]) {
	maphash.WriteComparable(h, [...]int{len(w.records), len(w.held), w.sending})
	maphash.WriteComparable(h, w.stall)
	for _, r := range w.records {
		maphash.WriteComparable(h, *r)
	}
	for _, held := range w.held {
		maphash.WriteComparable(h, held)
	}
}

// Clone returns a copy that shares nothing with f.
func (f *FollowUps) Clone() FollowUps {
	c := *f
	c.changed = maps.Clone(f.changed)
	return c
}

// Hash writes all of f's state to h.
func (f *FollowUps) Hash(h *maphash.Hash) {
	var changed uint64
	for work := range f.changed {
		changed ^= maphash.Comparable(h.Seed(), work)
	}
	maphash.WriteComparable(h, [...]bool{f.owed, f.allowed})
	maphash.WriteComparable(h, [...]uint64{changed, uint64(f.steps), uint64(f.repeats)})
}

// Hash writes c's state to h, as seen from now.
func (c *Coalescer) Hash(h *maphash.Hash, now time.Time) {
	maphash.WriteComparable(h, [...]bool{c.waiting, c.queued, now.Before(c.next)})
}
