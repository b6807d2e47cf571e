package filter

import (
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/window"
)

// Event is a watch event. Only an update has Old.
type Event struct {
	Watch    *Watch
	Type     window.EventType
	Old, New client.Object

	// An event may map to many keys, and most need no comparison.
	compare sync.Once
	changed window.Sections
}

func (e *Event) name() window.Object { return e.Watch.name(e.New) }

// sections returns what differs between the two sides of an update.
func (e *Event) sections() window.Sections {
	e.compare.Do(func() {
		e.changed = fields.Differing(e.Old, e.New, window.Whole)
		if e.Old.GetUID() != e.New.GetUID() || !e.Old.GetDeletionTimestamp().Equal(e.New.GetDeletionTimestamp()) {
			e.changed |= window.Metadata
		}
	})
	return e.changed
}

func (e *Event) facts() window.Event {
	facts := window.Event{Type: e.Type, UID: string(e.New.GetUID()), New: e.New.GetResourceVersion()}
	switch e.Type {
	case window.Add:
		facts.Family = e.name()
		facts.Family.Name = e.New.GetGenerateName()
	case window.Update:
		facts.Old, facts.Changed = e.Old.GetResourceVersion(), e.sections()
	}
	return facts
}

// inGatedCache reports whether the cache that the gate asks has the event's
// object. It has not if the handler was given to a source on another cluster,
// and then no gate protects the next pass.
func (e *Event) inGatedCache() bool {
	obj := e.Watch.Look(e.name()).Object
	return obj != nil && obj.GetUID() == e.New.GetUID()
}

// changesSpec reports whether the object is new, has a new spec, or is being deleted.
func (e *Event) changesSpec() bool {
	if e.Type != window.Update || e.Old.GetDeletionTimestamp().IsZero() != e.New.GetDeletionTimestamp().IsZero() {
		return true
	}
	return e.New.GetGeneration() != e.Old.GetGeneration() || e.New.GetGeneration() == 0 && e.sections()&window.Spec != 0
}

// cause names the event for the log.
func (e *Event) cause() string {
	if e.Type == window.Update && e.Old.GetResourceVersion() == e.New.GetResourceVersion() {
		return "resync"
	}
	return [...]string{window.Add: "add", window.Update: "update", window.Delete: "delete"}[e.Type]
}
