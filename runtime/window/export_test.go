package window

import (
	"hash/maphash"
	"slices"
)

// MaxHeld is how many events a window holds.
const MaxHeld = maxHeld

// Clone returns a window that shares nothing with w, so that a search can branch.
func (w *Window[T]) Clone() Window[T] {
	c := *w
	c.records, c.held = slices.Clone(w.records), slices.Clone(w.held)
	return c
}

// Hash writes all of w's state, apart from payloads, to h.
func (w *Window[T]) Hash(h *maphash.Hash) {
	maphash.WriteComparable(h, [...]int{len(w.records), len(w.held), w.sending})
	maphash.WriteComparable(h, w.stall)
	for _, r := range w.records {
		maphash.WriteComparable(h, r)
	}
	for _, held := range w.held {
		maphash.WriteComparable(h, held.event)
	}
}
