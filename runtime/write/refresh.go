package write

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
	"github.com/opsgen/opsgen/runtime/internal/record"
	"github.com/opsgen/opsgen/runtime/window"
)

// refresh brings obj up to res, after a write of some sections that was made on
// the stored object before. It returns obj's new ancestor, or nil if that is unknown.
//
// In the other sections obj keeps its unsaved edits. If that hides another
// writer's change, it keeps its resourceVersion too.
func (w call) refresh(obj client.Object, base lookup.Ancestor, before client.Object, res record.Response, written window.Sections) client.Object {
	after := res.Object
	if after == base.Object && fields.Differing(obj, after, written) == 0 {
		return after
	}
	// stale is the sections in which obj stays behind the server. The spec does if
	// it was edited: a reconcile must not come to hold a generation that it has not acted on.
	var stale window.Sections
	if generationMoved(obj, before) && written&window.Spec == 0 {
		stale = window.Spec
	}
	// So does any section that may or may not hold an unsaved edit.
	stale |= fields.Changed(obj, after, base.Unknown&^written)
	// edited is the other sections with unsaved edits. They are kept, and the rest comes from the response.
	edited := fields.Changed(base.Object, obj, window.Whole&^written&^stale&^base.Unknown)
	edited = fields.Changed(obj, after, edited)
	fresh := fields.With(after, obj, stale|edited)
	for section := range fields.Changed(base.Object, after, edited).All() {
		// The server's copy has changed there too. Metadata has many writers, so it is always merged.
		ownChange, neverRead := section&w.sections != 0, obj.GetResourceVersion() == ""
		merged, err := fields.Merge(base.Object, obj, after, section)
		if err == nil && (ownChange || neverRead || section == window.Metadata) {
			fresh = fields.With(fresh, merged, section)
		} else {
			stale |= section
		}
	}
	ancestor := after
	if stale != 0 || res.DryRun {
		ancestor = fields.With(after, base.Object, stale)
		for _, o := range []client.Object{fresh, ancestor} {
			o.SetResourceVersion(obj.GetResourceVersion())
			if stale&window.Spec != 0 || res.DryRun {
				o.SetGeneration(obj.GetGeneration())
			}
		}
	}
	if res.DryRun { // nothing was stored, so the real write can follow
		fresh.SetUID(obj.GetUID())
		fresh.SetCreationTimestamp(obj.GetCreationTimestamp())
	}
	if res.DryRun || len(after.GetManagedFields()) == 0 && fresh.GetResourceVersion() == obj.GetResourceVersion() {
		fresh.SetManagedFields(obj.GetManagedFields()) // a cache may have stripped them
	}
	lookup.Assign(obj, fields.Clone(fresh))
	if res.DryRun || stale&base.Unknown != 0 {
		return nil
	}
	w.Remember(ancestor, stale != 0)
	return ancestor
}

func generationMoved(obj, stored client.Object) bool {
	return obj.GetGeneration() != 0 && obj.GetGeneration() != stored.GetGeneration()
}
