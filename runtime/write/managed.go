package write

import (
	"context"
	"errors"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
	"github.com/opsgen/opsgen/runtime/internal/memory"
	"github.com/opsgen/opsgen/runtime/internal/record"
	"github.com/opsgen/opsgen/runtime/window"
)

// This file holds what an apply works out from managedFields, and from its
// owner's last apply.

// sameResource reports whether an entry is about what the apply writes: the object, or its status.
func (a applying) sameResource(e metav1.ManagedFieldsEntry) bool {
	return (e.Subresource == "status") == a.intent.Status() && (e.Subresource == "" || a.intent.Status())
}

// entry returns the owner's entry in obj's managedFields, or a zero one.
func (a applying) entry(obj client.Object) metav1.ManagedFieldsEntry {
	for _, e := range obj.GetManagedFields() {
		if e.Manager == a.owner && e.Operation == metav1.ManagedFieldsOperationApply && a.sameResource(e) {
			return e
		}
	}
	return metav1.ManagedFieldsEntry{}
}

// owned returns the fields that the owner manages. ok is false if obj does not show them.
func (a applying) owned(obj client.Object) (set *fields.Set, ok bool) {
	entry := a.entry(obj)
	set, err := fields.Owned(entry)
	// Fields may have other names in another API version.
	return set, err == nil && len(obj.GetManagedFields()) > 0 && (entry.Manager == "" || entry.APIVersion == a.GVK.GroupVersion().String())
}

func (a applying) isOurs(last memory.Applied) bool {
	return last.Owner == a.owner && last.Status == a.intent.Status()
}

// last returns the owner's last apply to an object, or a zero one.
func (a applying) last(uid types.UID) memory.Applied {
	applies := memory.Of(a.Name, uid).Applies
	if i := slices.IndexFunc(applies, a.isOurs); i >= 0 {
		return applies[i]
	}
	return memory.Applied{}
}

// reapplies reports whether obj is what the owner's last apply left in the caller's hands.
func (a applying) reapplies(obj client.Object) bool {
	return !lookup.FromCache(obj) && slices.ContainsFunc(memory.Of(a.Name, obj.GetUID()).Applies, func(last memory.Applied) bool {
		return last.Owner == a.owner && last.Version == obj.GetResourceVersion()
	})
}

// describe hashes what the apply could change in obj.
func (a applying) describe(obj client.Object) memory.Applied {
	applied := memory.Applied{Owner: a.owner, Status: a.intent.Status(), Version: obj.GetResourceVersion(), Body: a.hash, State: fields.HashOf(obj, a.sections)}
	if applied.Fields = a.last(obj.GetUID()).Fields; len(obj.GetManagedFields()) > 0 {
		applied.Fields = fields.Hash(0, a.entry(obj).FieldsV1)
	}
	return applied
}

// holds reports whether the apply would change nothing in a stored object.
func (a applying) holds(stored lookup.Copy) bool {
	obj := stored.Object
	if obj == nil || a.alwaysSend || !a.satisfiedBy(obj) {
		return false
	}
	// The last apply decides what managedFields cannot: values that the server
	// normalises, and defaults inside atomic lists. It is also quicker.
	if last := a.last(obj.GetUID()); last.Owner != "" && !stored.Fake {
		if last.Body != a.hash || last.Version == obj.GetResourceVersion() {
			return last.Body == a.hash
		}
		if now := a.describe(obj); now.State == last.State && now.Fields == last.Fields {
			return true
		}
	}
	owned, ok := a.owned(obj)
	tree, err := a.encode(obj)
	return ok && err == nil && fields.Holds(a.body, tree, owned)
}

// empties reports whether the apply leaves empty an object whose members the owner has managed.
func (a applying) empties(stored client.Object) bool {
	if !fields.HasEmptyObject(a.body) {
		return false // most bodies are spared the parsing of managedFields
	}
	owned, _ := a.owned(stored)
	return fields.Empties(a.body, owned)
}

// finish does what remains once the server holds the body.
func (a applying) finish(ctx context.Context, res record.Response) (_ record.Response, err error) {
	if last := a.last(res.Object.GetUID()); last.Version == res.Object.GetResourceVersion() && last.Body == a.hash {
		return res, nil
	}
	if status, _ := a.body["status"].(fields.Tree); len(status) > 0 && a.sections == window.Whole {
		if owned, ok := a.owned(res.Object); ok && !fields.Touches(fields.Tree{"status": status}, owned) {
			return res, a.statusIgnored()
		}
	}
	if a.takeOver != nil {
		if res, _, err = a.retry(ctx, res.Object, lookup.Copy{Object: res.Object}, func(stored lookup.Copy) (record.Response, error) {
			return a.disown(ctx, stored.Object)
		}); err != nil {
			return res, a.Errorf("taking over the fields of %v: %w", a.takeOver, err)
		}
	}
	applied := a.describe(res.Object)
	a.remember(res.Object, func(f *memory.Facts) {
		f.Applies = append(slices.DeleteFunc(slices.Clone(f.Applies), a.isOurs), applied)
	})
	return res, nil
}

// disown takes the fields that the owner has just applied from the [TakeOver]
// managers. They share those whose value the apply left as it was.
func (a applying) disown(ctx context.Context, stored client.Object) (record.Response, error) {
	ours, err := fields.Owned(a.entry(stored))
	entries := slices.Clone(stored.GetManagedFields())
	for i, e := range entries {
		if err == nil && slices.Contains(a.takeOver, e.Manager) && e.Operation == metav1.ManagedFieldsOperationUpdate && a.sameResource(e) {
			entries[i], err = fields.Disowned(e, ours)
		}
	}
	if err != nil || reflect.DeepEqual(entries, stored.GetManagedFields()) {
		return record.Response{Object: stored}, err
	}
	r := record.Request{Base: stored.GetResourceVersion(), Before: stored}
	data, err := fields.Patch{{"op": "replace", "path": "/metadata/managedFields", "value": entries}}.Encode(r.Base)
	if err != nil {
		return record.Response{}, err
	}
	a.intent = record.Intent{Label: "metadata", Sections: mainSections} // only the main resource writes managedFields
	return a.sendPatch(ctx, r, client.RawPatch(types.JSONPatchType, data), client.PatchOptions{})
}

var errApplyFresh = errors.New("the object has changed since it was read, and opsgen cannot tell your edits from that; apply a fresh object")

// claims returns the body for an object that came from the server: what the owner
// has applied before and what was edited since, and no default or field of another's.
func (a applying) claims(ctx context.Context, obj client.Object) (_ fields.Tree, base lookup.Ancestor, _ error) {
	stored, base, err := a.Find(ctx, obj, nil)
	if apierrors.IsNotFound(err) {
		stored, base = lookup.Copy{Object: obj}, lookup.Ancestor{Object: obj}
	} else if err != nil {
		return nil, base, err
	}
	if a.reapplies(obj) && a.last(obj.GetUID()).State == fields.HashOf(obj, a.sections) {
		base = lookup.Ancestor{Object: fields.With(base.Object, obj, a.sections), Unknown: base.Unknown &^ a.sections}
	}
	was, err := a.encode(base.Object)
	if err != nil {
		return nil, base, err
	}
	body, managed, unknown := a.foldStringData(a.body), obj, base.Unknown&a.sections != 0
	// Leaving out a field that we own would remove it. If obj cannot show all
	// of those, because of a transform or omitempty, the server's JSON must.
	if ours, ok := a.owned(obj); !unknown && (!ok || !fields.Holds(fields.Claims(was, was, ours, ours), was, ours)) {
		live, err := a.Live(ctx)
		if err != nil || live.Fake {
			return body, base, client.IgnoreNotFound(err)
		}
		raw := fields.Select(live.Raw, a.sections)
		if body, err = fields.MergeTrees(was, body, raw); err != nil || live.Object.GetResourceVersion() != obj.GetResourceVersion() {
			return nil, base, a.conflict(errApplyFresh)
		}
		was, managed = raw, live.Object
	}
	ours, ok := a.owned(managed)
	all, err := fields.Owned(slices.Concat(managed.GetManagedFields(), stored.Object.GetManagedFields())...)
	if err != nil || !ok && !unknown {
		return body, base, err
	}
	body = fields.Select(fields.Claims(body, was, ours, all), a.sections|a.maybeStatus())
	// With no ancestor, a field of someone else's that differs may be their change and not our edit.
	if unknown && (!ok || fields.Touches(body, all.Difference(ours))) {
		return nil, base, a.conflict(errApplyFresh)
	}
	if fields.HasEmptyObject(a.body) && fields.Empties(a.body, ours) {
		return nil, base, a.Errorf("the server would delete a struct that this apply leaves empty; set it to nil, or use Patch to keep it")
	}
	return body, base, nil
}
