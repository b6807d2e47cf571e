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

// ancestor returns what was stored at the version of the caller's object, or nil.
// before is a stored version that may be that one, or nil.
func (op *operation) ancestor(before client.Object) client.Object {
	switch {
	case op.like.GetResourceVersion() == "":
		return filter.Blank(op.like)
	case before != nil && before.GetResourceVersion() == op.like.GetResourceVersion():
		return before
	}
	return originOf(op.like).stored
}

// refresh brings the caller's object up to now, which followed before. Outside
// the written scope it keeps whatever is, or may be, an unsaved edit. If that
// hides someone else's change, the object keeps its old version.
func (op *operation) refresh(before, now client.Object, written scope, applied bool) {
	obj, was := op.like, op.ancestor(before)
	fresh := clone(now)
	// A pass must not come to hold a generation whose spec it has not acted on.
	overtaken := before != nil && obj.GetGeneration() != 0 && obj.GetGeneration() != before.GetGeneration()
	stale := overtaken
	parts := fields.Parts(obj)
	for i := range parts {
		switch p := &parts[i]; {
		case written(p) && op.sections == window.Metadata && was != nil && obj.GetResourceVersion() != "":
			// The write was to one finalizer or annotation. Edits to the others stay; one to the same gives way.
			_ = p.Replay(fresh, was, obj)
		case written(p), p.Equal(obj, now):
		case overtaken && p.Section == window.Spec, was == nil:
			p.Copy(fresh, obj)
			stale = true
		case !p.Equal(obj, was):
			p.Copy(fresh, obj)
			stale = stale || !p.Equal(was, now)
		}
	}
	if overtaken {
		fresh.SetGeneration(obj.GetGeneration())
	}
	if stale {
		fresh.SetResourceVersion(obj.GetResourceVersion())
	}
	assign(obj, fresh)
	if !stale && !op.rehearsed {
		setOrigin(obj, origin{stored: now, applied: applied})
	}
}
