package filter

import (
	"path"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/memory"
	"github.com/opsgen/opsgen/runtime/window"
)

// Event is a watch event. Only an update has Old.
type Event struct {
	Watch    *Watch
	Type     window.EventType
	Old, New client.Object
}

func (e *Event) object() window.Object {
	return window.Object{GroupKind: e.Watch.gvk.GroupKind(), Namespace: e.New.GetNamespace(), Name: e.New.GetName()}
}

// Forget drops what the process remembers of a deleted object.
func (e *Event) Forget() { memory.Forget(e.object(), e.New.GetUID()) }

func (e *Event) facts() window.Event {
	facts := window.Event{Type: e.Type, UID: string(e.New.GetUID()), New: e.New.GetResourceVersion()}
	switch e.Type {
	case window.Add:
		facts.Family = e.object()
		facts.Family.Name = e.New.GetGenerateName()
	case window.Update:
		facts.Old, facts.Changed = e.Old.GetResourceVersion(), fields.Changed(e.Old, e.New)
		if uid := e.Old.GetUID(); uid != e.New.GetUID() {
			facts.Replaced = string(uid)
		}
	}
	return facts
}

// inGatedCache reports whether the cache that the gate asks has the event's
// object. It has not if the handler was given to a source on another cluster,
// and then no gate protects the next pass.
func (e *Event) inGatedCache() bool {
	obj, _ := e.Watch.get(e.object())
	return obj != nil && obj.GetUID() == e.New.GetUID()
}

// Describe names an object for logs and errors.
func Describe(o window.Object) string { return o.Kind + " " + path.Join(o.Namespace, o.Name) }
