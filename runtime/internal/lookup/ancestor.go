package lookup

import (
	"cmp"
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
// an earlier copy of obj to fall back on, or nil.
func (t Target) Find(ctx context.Context, obj, saved client.Object) (Copy, Ancestor, error) {
	stored, err := t.Stored(ctx, obj)
	if err != nil || obj.GetResourceVersion() == "" {
		return stored, Ancestor{Object: fields.Blank(obj)}, err
	}
	candidates := t.versions(obj, stored)
	tracked := saved != nil && SameState(saved, obj)
	if tracked && len(candidates) == 0 {
		return stored, Ancestor{Object: saved}, nil
	} else if tracked {
		obj = saved // with fewer edits, it shows better where it came from
	}
	best := nearest(obj, candidates)
	// What a cached object lacks may have been hidden by a transform, not deleted
	// by the caller. The cache that it came from knows.
	mayBeCutDown := func(sections window.Sections) bool {
		return FromCache(obj) && slices.ContainsFunc(fields.Changes(cmp.Or(best.Object, stored.Object), obj, sections), fields.Change.Removes)
	}
	if (best.Object == nil || best.Client != nil) && mayBeCutDown(window.Whole) {
		// If the caller set TypeMeta by hand, there may be no informer, and no right to start one.
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if view := t.Stub(); t.fromClient(ctx, view) == nil && sameVersion(view, obj) {
			best = nearest(obj, append(candidates, filter.Version{Object: view}))
		}
	}
	switch {
	case best.Object != nil && best.Client == nil && !FromCache(obj) && !tracked && SameState(stored.Object, obj):
		// obj is like the cache's copy, and yet may come from the server, with what the cache hides removed since.
		hidden := fields.Changed(best.Object, stored.Object, window.Whole)
		return stored, Ancestor{Object: stored.Object, Unknown: hidden}, nil
	case best.Object != nil:
		return stored, Ancestor{Object: best.Object}, nil
	}
	// All that is left is to infer what can be from a later version.
	a := Ancestor{Object: stored.Object, Unknown: fields.Changed(obj, stored.Object, window.Whole)}
	if obj.GetGeneration() != 0 && obj.GetGeneration() == stored.Object.GetGeneration() && !mayBeCutDown(window.Spec) {
		a.Unknown &^= window.Spec
	}
	if a.Unknown&window.Status != 0 && len(obj.GetManagedFields()) > 0 && !StatusWritten(obj) && StatusWritten(stored.Object) {
		a.Object, a.Unknown = fields.With(a.Object, fields.Blank(obj), window.Status), a.Unknown&^window.Status
	}
	return stored, a, nil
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

// FromCache reports whether obj may have been read from a cache. Such a read
// sets TypeMeta, and one from the server clears it.
func FromCache(obj client.Object) bool { return obj.GetObjectKind().GroupVersionKind().Kind != "" }
