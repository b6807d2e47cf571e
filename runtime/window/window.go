// Package window decides which watch events are echoes of a controller's own
// writes, and when a request key may be reconciled again.
//
// A [Window] is the state of one request key. It does no I/O, reads no clock
// and takes no lock, so every interleaving of its methods can be checked.
// Controllers use it through package opsctrl.
package window

import (
	"slices"
	"time"
)

// maxHeld bounds the events kept while a write is in flight. Beyond it the
// oldest goes through, which costs a pass at most.
const maxHeld = 256

// Window holds one key's recent writes, and the events that arrived before
// the response that could explain them. T is what the caller needs in order to
// enqueue an event later. The zero value is ready to use.
type Window[T any] struct {
	records []record
	held    []held[T]
	sending int
	stall   stall
	anyGone bool // spares most calls of Gone their search
}

// Verdict receives each observed event exactly once. echoOf is the write that
// the event echoes, or nil if the key must be enqueued.
type Verdict[T any] func(payload T, echoOf *Write)

type record struct {
	Write
	expires time.Time // zero until the pass ends
	settled bool      // the gate no longer waits for it
}

type held[T any] struct {
	event   Event
	payload T
}

// Sending notes that the running pass is about to send a write. The event
// usually beats the response, so events are held until [Window.Answered].
func (w *Window[T]) Sending() { w.sending++ }

// Answered ends one [Window.Sending] of the running pass. write is nil if the
// request failed or changed nothing.
func (w *Window[T]) Answered(write *Write, verdict Verdict[T]) {
	w.sending--
	if write != nil {
		w.records = append(w.records, record{Write: *write})
		w.stall.note(write)
	}
	w.release(verdict)
}

// Observe judges an event that maps to the key, now or once no write is in flight.
func (w *Window[T]) Observe(event Event, payload T, verdict Verdict[T]) {
	if echoOf := w.match(event); echoOf != nil || w.sending == 0 {
		verdict(payload, echoOf)
		return
	}
	if len(w.held) == maxHeld {
		verdict(w.held[0].payload, nil)
		w.held = slices.Delete(w.held, 0, 1)
	}
	w.held = append(w.held, held[T]{event, payload})
}

// EndPass releases every held event and dates the pass's records. Writes still
// in flight must not be reported afterwards. It returns whether the key must
// run once more although its echoes are dropped.
func (w *Window[T]) EndPass(expires time.Time, verdict Verdict[T]) (wake bool) {
	w.sending = 0
	w.release(verdict)
	for i := len(w.records) - 1; i >= 0 && w.records[i].expires.IsZero(); i-- {
		w.records[i].expires = expires
	}
	wake, w.stall = w.stall.wake(), stall{}
	return wake
}

// Blocked is the gate: it reports whether the key must wait because the cache
// lacks one of its writes. Dropping an echo is safe only behind the gate, since
// the echo is otherwise what corrects a pass that read a stale cache.
func (w *Window[T]) Blocked(cached func(*Write) bool) bool {
	// An object's absence shows a delete only once the cache has got as far as its create.
	return w.lacks(cached, true) || w.lacks(cached, false)
}

// lacks asks the cache for the records that have a version, or for those that have none.
func (w *Window[T]) lacks(cached func(*Write) bool, versioned bool) bool {
	for i := range slices.Backward(w.records) {
		r := &w.records[i]
		if r.settled || versioned != (r.Result != "") {
			continue
		}
		if !cached(&r.Write) {
			return true
		}
		r.settled = true
		// Versions may have no order, so a write vouches for those that it was built on.
		for j, base := i-1, r.Base; j >= 0 && versioned && base != ""; j-- {
			if earlier := &w.records[j]; earlier.UID == r.UID && earlier.Result == base {
				earlier.settled, base = true, earlier.Base
			}
		}
	}
	return false
}

// Expire forgets the records that are due, so that their events get through and
// the gate opens. It calls unsettled for each that the gate never saw cached,
// and returns when the next is due: the zero time if none is.
func (w *Window[T]) Expire(now time.Time, unsettled func(*Write)) time.Time {
	due := 0
	for ; due < len(w.records); due++ {
		r := &w.records[due]
		if r.expires.IsZero() || r.expires.After(now) {
			break
		}
		if !r.settled {
			unsettled(&r.Write)
		}
	}
	clear(w.records[:due])
	if w.records = w.records[due:]; len(w.records) == 0 {
		w.records = nil
		return time.Time{}
	}
	return w.records[0].expires
}

// Empty reports whether every event would go straight through.
func (w *Window[T]) Empty() bool { return len(w.records) == 0 && w.sending == 0 }

// Gone reports whether an event showed the delete of an object that the key wrote.
func (w *Window[T]) Gone(uid string) bool {
	return w.anyGone && slices.ContainsFunc(w.records, func(r record) bool { return r.UID == uid && r.gone })
}

func (w *Window[T]) release(verdict Verdict[T]) {
	events := w.held
	w.held = nil
	for _, h := range events {
		w.Observe(h.event, h.payload, verdict)
	}
}

// match returns the write that event echoes, and notes what else the event
// tells the gate. A match does not consume its record: a kind may be watched twice.
func (w *Window[T]) match(event Event) *Write {
	for i := range slices.Backward(w.records) {
		if r := &w.records[i]; r.explains(event) {
			return &r.Write
		}
	}
	for i := range w.records {
		switch r := &w.records[i]; {
		case event.Type == Delete && r.UID == event.UID, event.Replaced != "" && r.UID == event.Replaced:
			r.gone, w.anyGone = true, true
		case event.Type == Add && r.Verb == MaybeCreated && r.Object == event.Family && (r.UID == "" || r.UID == event.UID):
			// One object accounts for one unanswered create, however often it is seen.
			r.UID, r.settled = event.UID, true
			return nil
		}
	}
	return nil
}
