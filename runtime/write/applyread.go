package write

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
	"github.com/opsgen/opsgen/runtime/internal/memory"
	"github.com/opsgen/opsgen/runtime/internal/record"
)

var errApplyFresh = errors.New("the object has changed since it was read, or the cache hides part of it; apply a fresh object")

// runOnRead is run for an object that came from the server. It also returns the object's ancestor.
func (a applying) runOnRead(ctx context.Context, obj client.Object) (res record.Response, base lookup.Ancestor, err error) {
	stored, base, err := a.Find(ctx, obj, nil)
	// To apply what the owner's last apply left is to repeat that apply, which needs no lock.
	repeats := a.last(obj.GetUID()).State == a.state(obj)
	if err == nil && repeats {
		base = lookup.Ancestor{Object: fields.With(base.Object, obj, a.sections), Unknown: base.Unknown &^ a.sections}
	}
	if err == nil {
		res, _, err = a.retry(ctx, obj, stored, func(stored lookup.Copy) (_ record.Response, err error) {
			a := a
			if a.required = stored.Object; repeats {
				a.required = a.Stub()
				a.required.SetUID(obj.GetUID())
			} else if !a.mayGoOnTop(obj, base, stored.Object) {
				return res, final{a.conflict(errApplyFresh)}
			}
			if a.body, err = a.claims(ctx, obj, base.Object); err != nil {
				return res, final{err}
			}
			return a.run(ctx)
		})
	}
	if apierrors.IsNotFound(err) && !a.Intent.Status() {
		err = a.conflict(err) // as the server answers an apply with a uid; callers would ignore NotFound
	}
	return res, base, err
}

// mayGoOnTop reports whether obj's edits may be applied to stored. That must be obj's
// version, unless the owner's own apply put that into obj, and nobody has changed what was edited.
func (a applying) mayGoOnTop(obj client.Object, base lookup.Ancestor, stored client.Object) bool {
	if base.Unknown&a.sections != 0 {
		return false
	}
	if obj.GetResourceVersion() == stored.GetResourceVersion() || a.outlivesSpecEdit(obj, base, stored) {
		return true
	}
	_, conflict := fields.Merge(base.Object, obj, stored, a.sections)
	return conflict == nil && !lookup.FromCache(obj) && slices.ContainsFunc(memory.Of(a.Name, obj.GetUID()).Applies, func(last memory.Applied) bool {
		return last.Owner == a.owner && last.Version == obj.GetResourceVersion()
	})
}

// claims cuts the body of an object that came from the server down to what the owner
// has applied before and what was edited since: no default, and no field of another's.
func (a applying) claims(ctx context.Context, obj, ancestor client.Object) (fields.Tree, error) {
	was, err := a.encode(ancestor)
	if err = errors.Join(err, a.completeBody()); err != nil {
		return nil, err
	}
	body := a.body
	// Leaving out a field that we own would remove it. If obj cannot show all
	// of those, because of a transform or omitempty, the server's JSON must.
	ours, ok := a.owned(obj)
	if !ok || !fields.Shows(was, ours) {
		live, err := a.Live(ctx)
		if err != nil || live.Fake {
			return body, err
		}
		raw := fields.Select(live.Raw, a.sections)
		if body, err = fields.MergeTrees(was, body, raw); err != nil || live.Object.GetResourceVersion() != obj.GetResourceVersion() {
			return nil, a.conflict(errApplyFresh)
		}
		was, obj = raw, live.Object
		ours, ok = a.owned(obj)
	}
	if fields.Empties(a.body, ours) {
		return nil, a.Errorf("the server would delete a struct that this apply leaves empty; set it to nil, or use Patch to keep it")
	}
	all, _ := fields.Owned(obj.GetManagedFields()...)
	if !ok {
		return body, nil
	}
	return fields.Claims(body, was, ours, all).(fields.Tree), nil
}
