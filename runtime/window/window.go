// Package window decides which watch events are echoes of a controller's own
// writes, and when a request key may, or must, be reconciled again. It carries no
// compatibility promise.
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
	// records is in the order of the responses, and byUID finds them for an event.
	records []*record
	byUID   map[string][]*record
	// The gate has yet to see these records in the cache. Deletes have no version.
	versioned, unversioned []*record

	held    []held[T]
	sending int
	stall   stall
}

// Verdict receives each observed event exactly once. echoOf is the write that
// the event echoes, or nil if the key must be enqueued.
type Verdict[T any] func(payload T, echoOf *Write)

type record struct {
	Write
	expires time.Time // zero until the pass ends
	settled bool      // the gate no longer waits for it
	deliver bool      // the gate opened before every cache had it, so its events must go through
	// appeared is the uid of the object that an unanswered create seems to have made.
	appeared string
}

type held[T any] struct {
	event   Event
	payload T
}

// BeginPass starts a pass, once the gate is open.
func (w *Window[T]) BeginPass() {
	for i := len(w.records) - 1; i >= 0 && !w.records[i].Followed; i-- {
		w.records[i].Followed = true
	}
}

// Sending notes that the running pass is about to send a write. The event
// usually beats the response, so events are held until [Window.Answered].
func (w *Window[T]) Sending() { w.sending++ }

// Answered ends one [Window.Sending] of the running pass. write is nil if the
// request failed or changed nothing.
func (w *Window[T]) Answered(write *Write, verdict Verdict[T]) {
	w.sending--
	if write != nil {
		w.add(&record{Write: *write})
		w.stall.note(write)
	}
	w.release(verdict)
}

func (w *Window[T]) add(r *record) {
	if w.byUID == nil {
		w.byUID = map[string][]*record{}
	}
	w.records, w.byUID[r.UID] = append(w.records, r), append(w.byUID[r.UID], r)
	if r.Result != "" {
		w.versioned = append(w.versioned, r)
	} else {
		w.unversioned = append(w.unversioned, r)
	}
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

// Presence is the caches' answer to whether they show a write.
type Presence uint8

const (
	// Missing means that the gate must wait.
	Missing Presence = iota
	// Present means that every cache that can hold the write shows it.
	Present
	// PresentInOne means that one cache shows the write, and another has never
	// had the object. That one may be late, or may be meant for other objects.
	PresentInOne
)

// Blocked is the gate: it reports whether the key must wait because the cache
// lacks one of its writes. Dropping an echo is safe only behind the gate, since
// the echo is otherwise what corrects a pass that read a stale cache.
func (w *Window[T]) Blocked(ask func(*Write) Presence) bool {
	// An object's absence shows a delete only once the cache has got as far as its create.
	if w.versioned = w.settle(w.versioned, ask); len(w.versioned) > 0 {
		return true
	}
	w.unversioned = w.settle(w.unversioned, ask)
	return len(w.unversioned) > 0
}

// settle takes off the end of waiting the records that the cache shows. The
// newest is asked for first: it is the likeliest to be missing.
func (w *Window[T]) settle(waiting []*record, ask func(*Write) Presence) []*record {
	for i, r := range slices.Backward(waiting) {
		if r.settled {
			continue
		}
		presence := ask(&r.Write)
		if presence == Missing {
			return waiting[:i+1]
		}
		r.settled, r.deliver = true, presence == PresentInOne
		// Versions may have no order, so a write also settles those that it was built on.
		base := r.Base
		for _, earlier := range slices.Backward(w.byUID[r.UID]) {
			if base != "" && earlier.Result == base {
				earlier.settled, earlier.deliver, base = true, earlier.deliver || r.deliver, earlier.Base
			}
		}
	}
	return nil
}

// Expire forgets the records that are due, so that their events get through and
// the gate opens. It calls unsettled for each that the gate never saw cached.
func (w *Window[T]) Expire(now time.Time, unsettled func(*Write)) {
	due := 0
	for ; due < len(w.records) && !w.records[due].expires.IsZero() && !w.records[due].expires.After(now); due++ {
		if r := w.records[due]; !r.settled {
			unsettled(&r.Write)
		}
	}
	if due > 0 {
		rest := w.records[due:]
		w.records, w.byUID, w.versioned, w.unversioned = nil, nil, nil, nil
		for _, r := range rest {
			w.add(r)
		}
	}
}

// NextExpiry returns when Expire next has something to do: the zero time if it has not.
func (w *Window[T]) NextExpiry() time.Time {
	if len(w.records) == 0 {
		return time.Time{}
	}
	return w.records[0].expires
}

// Empty reports whether every event would go straight through.
func (w *Window[T]) Empty() bool { return len(w.records) == 0 && w.sending == 0 }

func (w *Window[T]) release(verdict Verdict[T]) {
	events := w.held
	w.held = nil
	for _, h := range events {
		w.Observe(h.event, h.payload, verdict)
	}
}

// match returns the write that event echoes, and notes an add that settles
// an unanswered create. A match does not consume its record: a kind may be watched twice.
func (w *Window[T]) match(event Event) *Write {
	for _, r := range slices.Backward(w.byUID[event.UID]) {
		if r.explains(event) && !r.deliver {
			return &r.Write
		}
	}
	if event.Type != Add {
		return nil
	}
	for _, r := range w.byUID[""] {
		// One object accounts for one unanswered create, however often it is seen.
		if r.Verb == MaybeCreated && r.Object == event.Family && (r.appeared == "" || r.appeared == event.UID) {
			r.appeared, r.settled = event.UID, true
			break
		}
	}
	return nil
}

// Effect is a set of facts about a write that decide whether its key must run again.
type Effect uint8

const (
	// Wakes says that the caller asked for another pass.
	Wakes Effect = 1 << iota
	// OnOwnObject says that the write was to the object being reconciled.
	OnOwnObject
	// ChangedSpec says that the write changed the own object's spec.
	ChangedSpec
	// AddedFinalizer says that the write added a finalizer to the own object.
	AddedFinalizer
)

// stall recognises the two idioms in which a pass returns early and counts on
// its own event: "default the spec and return", "add the finalizer and return".
// A status write after either proves nothing, since it is often deferred.
type stall struct {
	asked, finalizer bool
}

func (s *stall) note(w *Write) {
	s.asked = s.asked || w.Effect&(Wakes|ChangedSpec) != 0
	// A pass that went on to write another object did not return early.
	s.finalizer = (s.finalizer || w.Effect&AddedFinalizer != 0) && w.Effect&OnOwnObject != 0
}

func (s *stall) wake() bool { return s.asked || s.finalizer }
