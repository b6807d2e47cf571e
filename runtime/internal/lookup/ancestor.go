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

// Ancestor finds the ancestor of obj by its uid and resourceVersion. saved is an
// earlier copy of obj to fall back on, or nil.
func (t Target) Ancestor(ctx context.Context, obj client.Object, stored Copy, saved client.Object) Ancestor {
	if obj.GetResourceVersion() == "" {
		return Ancestor{Object: fields.Blank(obj)}
	}
	candidates := t.versions(obj)
	if sameVersion(stored.Object, obj) && !slices.ContainsFunc(candidates, func(v filter.Version) bool { return v.Object == stored.Object }) {
		candidates = append(candidates, filter.Version{Object: stored.Object, Client: t.Client})
	}
	if len(candidates) == 0 && saved != nil && SameState(saved, obj) {
		return Ancestor{Object: saved}
	}
	best := nearest(obj, candidates)
	reference := stored.Object
	if best.Object != nil {
		reference = best.Object
	}
	// What a cached object lacks may have been hidden by a transform, not deleted
	// by the caller. The cache that it came from knows.
	mayBeCutDown := fromCache(obj) && (best.Object == nil || best.Client != nil) && lacks(obj, reference)
	if mayBeCutDown {
		best = nearest(obj, append(candidates, t.clientsView(ctx, obj)...))
	}
	if best.Object != nil {
		return Ancestor{Object: best.Object}
	}
	return infer(obj, stored.Object, mayBeCutDown && lacksIn(obj, reference, window.Spec))
}

// infer works out what it can of the ancestor from a later version.
func infer(obj, stored client.Object, specMayBeCutDown bool) Ancestor {
	a := Ancestor{Object: stored, Unknown: fields.Changed(obj, stored, window.Whole)}
	if obj.GetGeneration() != 0 && obj.GetGeneration() == stored.GetGeneration() && !specMayBeCutDown {
		a.Unknown &^= window.Spec
	}
	// The status was first written after obj was read.
	if a.Unknown&window.Status != 0 && len(obj.GetManagedFields()) > 0 && !StatusWritten(obj) && StatusWritten(stored) {
		a.Object, a.Unknown = fields.With(stored, fields.Blank(obj), window.Status), a.Unknown&^window.Status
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

// Remember notes the ancestor of an object that is being handed to the caller.
func (t Target) Remember(ancestor client.Object) {
	if t.Pass == nil {
		return
	}
	v := filter.Version{Object: ancestor, Client: t.Client}
	if cached, _ := t.Pass.Cached(t.Name, ancestor); cached == ancestor {
		v.Client = nil
	}
	t.Pass.Seen.Keep(t.NameOf(ancestor), v)
}

// versions returns the copies that the pass has of obj's version.
func (t Target) versions(obj client.Object) (found []filter.Version) {
	if t.Pass == nil {
		return nil
	}
	for _, v := range t.Pass.Seen.Of(t.Name).Versions {
		if t.sameType(v.Object) && sameVersion(v.Object, obj) {
			found = append(found, v)
		}
	}
	if cached, _ := t.Pass.Cached(t.Name, obj); found == nil && cached != nil && sameVersion(cached, obj) {
		return []filter.Version{{Object: cached}}
	}
	return found
}

// clientsView returns what the client's Get gives, if that is obj's version.
func (t Target) clientsView(ctx context.Context, obj client.Object) []filter.Version {
	// If the caller set TypeMeta by hand, there may be no informer, and no right to start one.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if view := t.fromClient(ctx); view != nil && sameVersion(view, obj) {
		return []filter.Version{{Object: view}}
	}
	return nil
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
	for _, v := range candidates {
		if n := len(fields.Changes(v.Object, obj, window.Whole)); best.Object == nil || n <= least {
			best, least = v, n
		}
	}
	return best
}

// fromCache reports whether obj may have been read from a cache. Such a read
// sets TypeMeta, and one from the server clears it.
func fromCache(obj client.Object) bool { return obj.GetObjectKind().GroupVersionKind().Kind != "" }

func lacks(obj, other client.Object) bool { return lacksIn(obj, other, window.Whole) }

func lacksIn(obj, other client.Object, sections window.Sections) bool {
	return slices.ContainsFunc(fields.Changes(other, obj, sections), fields.Change.Removes)
}
