package write

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/window"
)

// scope says which parts of the caller's object a write replaces.
type scope func(*fields.Part) bool

func (op *operation) inSections(p *fields.Part) bool { return p.Section&op.sections != 0 }

func onlyPart(name string) scope { return func(p *fields.Part) bool { return p.Name == name } }

// ancestor returns the stored object that the i'th part of the caller's object
// came from, or nil. before is a stored version that may be it, or nil.
func (op *operation) ancestor(i int, before client.Object) client.Object {
	switch known := op.origin.part(i); {
	case known != nil:
		return known
	case op.like.GetResourceVersion() == "":
		return filter.Blank(op.like)
	case before != nil && before.GetResourceVersion() == op.like.GetResourceVersion():
		return before
	}
	return nil
}

// refresh brings the caller's object up to now, which followed before. Outside
// the written scope it keeps whatever is, or may be, an unsaved edit. If that
// hides someone else's change, the object keeps its old version.
func (op *operation) refresh(before, now client.Object, written scope) {
	obj, fresh := op.like, clone(now)
	// A pass must not come to hold a generation whose spec it has not acted on.
	overtaken := before != nil && obj.GetGeneration() != 0 && obj.GetGeneration() != before.GetGeneration()
	stale := overtaken
	parts := fields.Parts(obj)
	from := make([]client.Object, len(parts))
	for i := range parts {
		p, was := &parts[i], op.ancestor(i, before)
		from[i] = now
		switch {
		case written(p) && op.sections == window.Metadata && was != nil && obj.GetResourceVersion() != "":
			// The write was to one finalizer or annotation. Edits to the others stay; one to the same gives way.
			_ = p.Replay(fresh, was, obj)
		case written(p), p.Equal(obj, now):
		case was == nil, overtaken && p.Section == window.Spec, !p.Equal(obj, was):
			if p.Copy(fresh, obj); was == nil || !p.Equal(was, now) {
				from[i], stale = was, true
			}
		}
	}
	if overtaken || op.rehearsed {
		fresh.SetGeneration(obj.GetGeneration())
	}
	if stale || op.rehearsed {
		fresh.SetResourceVersion(obj.GetResourceVersion())
	}
	switch {
	case op.rehearsed: // nothing was stored, so the real write can follow
		fresh.SetUID(obj.GetUID())
		fresh.SetCreationTimestamp(obj.GetCreationTimestamp())
	case stale:
		op.origin.parts = from
	default:
		op.origin.stored, op.origin.parts = now, nil
	}
	assign(obj, fresh)
	setOrigin(obj, op.origin)
}
