package write

import (
	"context"
	"reflect"
	"slices"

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
	return (e.Subresource == "status") == a.Intent.Status() && (e.Subresource == "" || a.Intent.Status())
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
func (a applying) owned(obj client.Object) (set fields.Set, ok bool) {
	entry := a.entry(obj)
	set, ok = fields.Owned(entry)
	// Fields may have other names in another API version.
	return set, ok && len(obj.GetManagedFields()) > 0 && (entry.Manager == "" || entry.APIVersion == a.GVK.GroupVersion().String())
}

func (a applying) isOurs(last memory.Applied) bool {
	return last.Owner == a.owner && last.Status == a.Intent.Status()
}

// last returns the owner's last apply to an object, or a zero one.
func (a applying) last(uid types.UID) memory.Applied {
	applies := memory.Of(a.Name, uid).Applies
	if i := slices.IndexFunc(applies, a.isOurs); i >= 0 {
		return applies[i]
	}
	return memory.Applied{}
}

// describe returns what to remember of the apply, now that obj shows it.
func (a applying) describe(obj client.Object) memory.Applied {
	applied := a.last(obj.GetUID()) // for its fields, if a cache has stripped obj's
	applied.Owner, applied.Status, applied.Version, applied.Body = a.owner, a.Intent.Status(), obj.GetResourceVersion(), a.hash
	applied.State = fields.Hash(fields.Only(obj, a.sections))
	if a.maybeStatus() != 0 {
		applied.AssumedStatus = fields.Hash(fields.Only(obj, window.Status))
	}
	if entries := obj.GetManagedFields(); len(entries) > 0 {
		otherSection := func(e metav1.ManagedFieldsEntry) bool { return (e.Subresource == "status") != a.Intent.Status() }
		applied.Fields = fields.HashEntries(a.entry(obj))
		applied.History = fields.HashEntries(slices.DeleteFunc(slices.Clone(entries), otherSection)...)
		if !a.Intent.Status() {
			applied.History += uint64(obj.GetGeneration()) // managedFields count only seconds
		}
	}
	return applied
}

// statusMoved reports whether obj has a status that the apply may store, and that has changed from last to now.
func (a applying) statusMoved(obj client.Object, last, now memory.Applied) bool {
	return a.reach(obj) != a.sections && last.AssumedStatus != now.AssumedStatus
}

// setsStatus reports whether there is any status in the body.
func (a applying) setsStatus() bool {
	status, _ := a.body["status"].(fields.Tree)
	return len(status) > 0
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
		now := a.describe(obj)
		if now.State == last.State && now.Fields == last.Fields && (!a.setsStatus() || !a.statusMoved(obj, last, now)) {
			return true
		}
	}
	owned, ok := a.owned(obj)
	tree, err := a.encode(obj)
	return ok && err == nil && fields.Holds(a.body, tree, owned, a.kind.BuiltIn)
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
	if a.setsStatus() && a.sections == window.Whole {
		if owned, ok := a.owned(res.Object); ok && !owned.HasStatus() {
			return res, a.Errorf("%w", errStatusIgnored)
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
func (a applying) disown(ctx context.Context, stored client.Object) (_ record.Response, err error) {
	entries := slices.Clone(stored.GetManagedFields())
	for i, e := range entries {
		if err == nil && slices.Contains(a.takeOver, e.Manager) && e.Operation == metav1.ManagedFieldsOperationUpdate && a.sameResource(e) {
			entries[i], err = fields.Disowned(e, a.entry(stored))
		}
	}
	if err != nil || reflect.DeepEqual(entries, stored.GetManagedFields()) {
		return record.Response{Object: stored}, err
	}
	// Only the main resource writes managedFields.
	return a.writing("metadata", window.Metadata).sendJSONPatch(ctx, stored, fields.Patch{{"op": "replace", "path": "/metadata/managedFields", "value": entries}})
}
