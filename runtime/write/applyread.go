package write

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
	"github.com/opsgen/opsgen/runtime/internal/memory"
	"github.com/opsgen/opsgen/runtime/internal/record"
	"github.com/opsgen/opsgen/runtime/window"
)

var errApplyFresh = errors.New("the object has changed since it was read, or the cache hides part of it; apply a fresh object")

// runOnRead is run for an object that came from the server. It also returns the object's ancestor.
func (a applying) runOnRead(ctx context.Context, obj client.Object) (res record.Response, base lookup.Ancestor, err error) {
	stored, base, err := a.Find(ctx, obj, nil, 0)
	if err != nil {
		return res, base, err
	}
	// Repeating the last apply needs no lock, and undoes any drift.
	if a.repeats(obj, base) {
		base = lookup.Ancestor{Object: fields.With(base.Object, obj, a.reach(obj)), Unknown: base.Unknown &^ a.reach(obj)}
		if ours, ok := a.owned(obj); ok && fields.Shows(a.body, ours) {
			a.body, a.required = fields.Claims(a.body, a.body, ours, a.allOwned(obj)).(fields.Tree), a.Stub()
			a.required.SetUID(obj.GetUID())
			res, err = a.run(ctx, stored)
			return res, base, err
		}
		// Only the server's copy can show what the owner manages. base is now obj, so runEdits finds no edit.
		if stored, err = a.Live(ctx); err != nil {
			return res, base, err
		}
	}
	res, _, err = a.retry(ctx, obj, stored, func(stored lookup.Copy) (record.Response, error) { return a.runEdits(ctx, obj, base, stored) })
	return res, base, err
}

// repeats reports whether obj is as the owner's last apply left it. Equal values
// do not show that: the caller may have edited a later version back to them.
func (a applying) repeats(obj client.Object, base lookup.Ancestor) bool {
	last, now := a.last(obj.GetUID()), a.describe(obj)
	if last.State != now.State || a.statusMoved(obj, last, now) {
		return false
	}
	if last.Version == now.Version {
		// A later write may have left obj at this version, with newer managedFields.
		return last.Fields == now.Fields
	}
	// A write to another section has moved the version, or obj was read since.
	return len(obj.GetManagedFields()) > 0 && last.History == now.History && fields.Changed(base.Object, obj, a.reach(obj)&^base.Unknown) == 0
}

// reach returns the sections that the apply may store. An assumed status
// subresource is among them until obj shows a write to it.
func (a applying) reach(obj client.Object) window.Sections {
	if lookup.StatusWritten(obj) {
		return a.sections
	}
	return a.sections | a.maybeStatus()
}

// runEdits applies what the owner manages in stored, and the edits from base to obj:
// no default, and no field of another's.
func (a applying) runEdits(ctx context.Context, obj client.Object, base lookup.Ancestor, stored lookup.Copy) (none record.Response, _ error) {
	sections := a.reach(stored.Object)
	want, err := fields.Merge(base.Object, obj, stored.Object, sections)
	if err != nil || base.Unknown&sections != 0 || !a.mayGoOnTop(obj, base, stored.Object) {
		return none, final{a.conflict(errApplyFresh)}
	}
	// Leaving out a field that we own would remove it, and only the server's JSON is sure to show them all.
	if stored.Raw == nil {
		controlled := a.parent == nil || metav1.IsControlledBy(obj, a.parent)
		if controlled && !a.alwaysSend && a.takeOver == nil && fields.Changed(obj, stored.Object, sections) == 0 {
			return a.skip(ctx, stored)
		}
		return none, errReadLive // retry calls again, with that
	}
	before, errBefore := a.encode(stored.Object)
	after, errAfter := a.encode(want)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return none, err
	}
	raw := fields.Select(stored.Raw, sections)
	a.body, a.required = fields.Overlay(raw, before, after).(fields.Tree), stored.Object
	if ours, ok := a.owned(stored.Object); ok {
		if fields.Empties(fields.Select(a.body, window.Spec|window.Status), ours) {
			return none, a.Errorf("the server would delete a struct that this apply leaves empty; set it to nil, or use Patch to keep it")
		}
		a.body = fields.Claims(a.body, raw, ours, a.allOwned(stored.Object)).(fields.Tree)
	}
	return a.run(ctx, stored)
}

// mayGoOnTop reports whether obj's edits may be applied to stored.
func (a applying) mayGoOnTop(obj client.Object, base lookup.Ancestor, stored client.Object) bool {
	if obj.GetResourceVersion() == stored.GetResourceVersion() || a.outlivesSpecEdit(obj, base, stored) {
		return true
	}
	// A version that the owner's own apply put into obj is no precondition, unless someone has changed the owner's fields since.
	ownVersion := slices.ContainsFunc(memory.Of(a.Name, obj.GetUID()).Applies, func(applied memory.Applied) bool {
		return applied.Owner == a.owner && applied.Version == obj.GetResourceVersion()
	})
	last := a.last(obj.GetUID())
	return ownVersion && (last.Owner == "" || last.Fields == a.describe(stored).Fields)
}

// allOwned returns every manager's fields. Those of another API version have another schema.
func (a applying) allOwned(obj client.Object) fields.Set {
	otherVersion := func(e metav1.ManagedFieldsEntry) bool { return e.APIVersion != a.GVK.GroupVersion().String() }
	all, _ := fields.Owned(slices.DeleteFunc(slices.Clone(obj.GetManagedFields()), otherVersion)...)
	return all
}
