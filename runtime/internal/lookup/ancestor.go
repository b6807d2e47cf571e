package lookup

import (
	"context"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/window"
)

// Ancestor is the caller's object as it was before the caller edited it in
// place. It tells those edits from what has merely gone stale.
type Ancestor struct {
	Object client.Object
	// Unknown is the sections in which the two cannot be told apart. Object has the stored ones there.
	Unknown window.Sections
}

// Find returns the stored copy for a write of obj, and obj's ancestor. saved is
// an earlier copy of obj to fall back on, or nil. replaced is the sections that
// the write sends whole, so that it does not matter what in them is an edit.
func (t Target) Find(ctx context.Context, obj, saved client.Object, replaced window.Sections) (Copy, Ancestor, error) {
	stored, err := t.Stored(ctx, obj)
	if err != nil || obj.GetResourceVersion() == "" {
		return stored, Ancestor{Object: fields.Blank(obj)}, err
	}
	tracked := saved != nil && SameState(saved, obj)
	if tracked {
		obj = saved // with fewer edits, it shows better where it came from
	}
	best := t.origin(ctx, obj, stored, replaced)
	switch {
	case best.Object != nil && (best.Fetched() || mayBeCached(obj) || len(obj.GetManagedFields()) == 0):
		return stored, Ancestor{Object: best.Object}, nil
	case tracked:
		return stored, Ancestor{Object: saved}, nil
	case best.Object == nil:
		return stored, infer(obj, stored.Object), nil
	}
	// obj is nearest to the cache's copy, and yet may come from the server. Then what
	// the cache hides would pass for an edit, or its removal for none.
	full := obj
	if sameVersion(stored.Object, obj) {
		full = stored.Object
	}
	unknown := fields.Changed(best.Object, full, window.Whole)
	return stored, Ancestor{Object: fields.With(best.Object, stored.Object, unknown), Unknown: unknown}, nil
}

// origin returns the copy that obj came from, or none.
func (t Target) origin(ctx context.Context, obj client.Object, stored Copy, replaced window.Sections) filter.Version {
	candidates := t.versions(obj, stored)
	best := nearest(obj, candidates)
	switch {
	case !mayBeCached(obj):
		return best
	case best.Object == nil && fields.Changed(stored.Object, obj, window.Whole) == 0:
		return best
	case best.Object != nil && (!best.Fetched() || fields.Changed(best.Object, obj, window.Whole&^replaced) == 0):
		return best
	}
	// What looks like an edit may be a cache transform's doing, and only the cache knows.
	// If the caller set TypeMeta by hand, there may be no informer, and no right to start one.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	view := t.Stub()
	if t.fromClient(ctx, view) != nil || !sameVersion(view, obj) {
		return best
	}
	if mayBeCached(view) {
		return nearest(obj, append(candidates, filter.Version{Object: view}))
	}
	// This client has no cache. What obj lacks may have been hidden by another's, which cannot be asked.
	readJustNow := stored.Source == Server && best.Object == stored.Object
	if readJustNow && !stored.Fake && slices.ContainsFunc(fields.Changes(best.Object, obj, window.Whole), fields.Change.Removes) {
		return filter.Version{}
	}
	return best
}

// infer returns what a later version shows of obj's ancestor.
func infer(obj, stored client.Object) Ancestor {
	a := Ancestor{Object: stored, Unknown: fields.Changed(obj, stored, window.Whole)}
	if obj.GetGeneration() != 0 && obj.GetGeneration() == stored.GetGeneration() && !mayBeCached(obj) {
		a.Unknown &^= window.Spec
	}
	if a.Unknown&window.Status != 0 && len(obj.GetManagedFields()) > 0 && !StatusWritten(obj) && StatusWritten(stored) {
		a.Object, a.Unknown = fields.With(a.Object, fields.Blank(obj), window.Status), a.Unknown&^window.Status
	}
	return a
}

// StatusWritten reports whether managedFields show a write to the status subresource.
func StatusWritten(obj client.Object) bool {
	return slices.ContainsFunc(obj.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Subresource == "status" })
}

// SameState reports whether two of the caller's objects were last refreshed
// alike. A write can refresh part of an object and leave its resourceVersion,
// and then only managedFields show it.
func SameState(a, b client.Object) bool {
	return sameVersion(a, b) && reflect.DeepEqual(a.GetManagedFields(), b.GetManagedFields())
}

// Remember notes a copy from the server, which may be the ancestor of a caller's object.
func (t Target) Remember(obj client.Object, partial bool) {
	if t.Pass != nil {
		t.Pass.Seen.Keep(t.NameOf(obj), filter.Version{Object: obj, Client: t.Client, Partial: partial})
	}
}

// versions returns the copies of obj's version that are at hand, oldest first.
func (t Target) versions(obj client.Object, stored Copy) []filter.Version {
	other := func(v filter.Version) bool { return !t.sameType(v.Object) || !sameVersion(v.Object, obj) }
	if seen := slices.DeleteFunc(slices.Clone(t.history().Versions), other); len(seen) > 0 {
		return seen
	}
	if t.Pass == nil {
		return slices.DeleteFunc([]filter.Version{{Object: stored.Object, Client: t.Client}}, other)
	}
	return slices.DeleteFunc([]filter.Version{{Object: t.cached()}}, other)
}

// nearest returns the copy from which obj differs least, or no copy. One version
// can have several: the cache's, the server's, and a partly refreshed one.
func nearest(obj client.Object, candidates []filter.Version) (best filter.Version) {
	if len(candidates) == 1 {
		return candidates[0]
	}
	if alike := slices.DeleteFunc(slices.Clone(candidates), func(v filter.Version) bool { return !SameState(v.Object, obj) }); len(alike) > 0 {
		candidates = alike
	}
	least := 0
	for _, v := range slices.Backward(candidates) {
		if v.Partial && SameState(v.Object, obj) {
			return v // an edit may have gone back to what an earlier one had
		}
		if n := len(fields.Changes(v.Object, obj, window.Whole)); best.Object == nil || n < least {
			best, least = v, n
		}
	}
	return best
}

// mayBeCached reports whether obj may have been read from a cache. Such a read
// sets TypeMeta, and one from the server clears it. Unstructured objects always have it.
func mayBeCached(obj client.Object) bool { return obj.GetObjectKind().GroupVersionKind().Kind != "" }
