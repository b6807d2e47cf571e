package lookup

import (
	"context"
	"errors"
	"net"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/internal/memory"
	"github.com/opsgen/opsgen/runtime/window"
)

// Source says where a copy came from, and so what it is good for.
type Source uint8

const (
	// None is no copy.
	None Source = iota
	// SameName is a copy of an object of this name, perhaps in another cluster. It is only a hint.
	SameName
	// Earlier is a copy that may be stale. A write can be locked on it.
	Earlier
	// Watched is a copy that may be stale too, but then an event is sure to wake
	// this key. A write can be skipped on it.
	Watched
	// Server is a copy that was read just now.
	Server
)

// Copy is a stored object, which must not be changed.
type Copy struct {
	Object client.Object
	Source Source
	// Raw is the server's own JSON, if Source is Server.
	Raw fields.Tree
	// Fake says that the client has no server behind it.
	Fake bool
}

// Trusted reports whether a write may be skipped because it would not change this copy.
func (c Copy) Trusted() bool { return c.Source >= Watched }

// Live reads the object from the server, whatever caching the client does. A
// plain Get could be stale, and could start an informer.
func (t Target) Live(ctx context.Context) (Copy, error) {
	raw := &unstructured.Unstructured{}
	err := t.Client.SubResource("").Get(ctx, t.address(raw), raw)
	fake := err != nil && ctx.Err() == nil && !fromNetwork(err)
	if fake {
		// The fake client has no such subresource, and no cache either.
		err = t.Client.Get(ctx, t.key(), t.address(raw))
	}
	if err != nil {
		return Copy{}, err
	}
	obj, err := fields.Decode(raw.Object, t.like)
	if err != nil {
		return Copy{}, err
	}
	if _, loose := obj.(*unstructured.Unstructured); !loose {
		obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{}) // as the client's own live reads do
	}
	if t.Pass != nil {
		t.Pass.Seen.Fetched(t.Name, filter.Version{Object: obj, Client: t.Client})
		if cached, _ := t.Pass.Cached(t.Name, nil); cached != nil && sameVersion(cached, obj) {
			memory.SetStale(t.Name, obj.GetUID(), false)
		}
	}
	return Copy{Object: obj, Source: Server, Raw: raw.Object, Fake: fake}, nil
}

// LiveOrNone is [Target.Live] for an object that need not exist.
func (t Target) LiveOrNone(ctx context.Context) (Copy, error) {
	stored, err := t.Live(ctx)
	return stored, client.IgnoreNotFound(err)
}

// fromNetwork reports whether an error is the server's, or that of the way there.
func fromNetwork(err error) bool {
	var status apierrors.APIStatus
	var transport net.Error
	return errors.As(err, &status) || errors.As(err, &transport)
}

// Newest returns the newest copy that the pass has of an object of this name, or
// nil. It may be of any Go type, and from another cluster than the client's.
func (t Target) Newest() client.Object {
	if t.Pass == nil {
		return nil
	}
	return t.newest().Object
}

func (t Target) newest() filter.Version {
	cached, _ := t.Pass.Cached(t.Name, t.like)
	if cached == nil {
		cached, _ = t.Pass.Cached(t.Name, nil)
	}
	history := t.Pass.Seen.Of(t.Name)
	newest := filter.Version{Object: cached}
	if latest := history.Latest; latest != nil && (cached == nil || !newer(cached, latest.Object)) {
		newest = *latest
	}
	// The pass may have deleted the object, or dropped the response to its write.
	if w := history.Written; w != nil && newest.Object != nil && !shows(newest.Object, w) {
		return filter.Version{}
	}
	return newest
}

// Local returns the newest copy that can be had without a request. obj is the caller's object.
func (t Target) Local(ctx context.Context, obj client.Object) Copy {
	if t.Pass == nil {
		return Copy{}
	}
	newest := t.newest()
	found, uid := newest.Object, obj.GetUID()
	switch {
	case found == nil:
		return Copy{}
	case !t.sameType(found), uid != "" && uid != found.GetUID(), uid == "" && !t.reaches(ctx, newest):
		return Copy{Object: found, Source: SameName}
	case t.Pass.WokenBy(t.Name, found) && !memory.Of(t.Name, found.GetUID()).Stale:
		return Copy{Object: found, Source: Watched}
	}
	return Copy{Object: found, Source: Earlier}
}

// reaches reports whether the client would write to the object that v is a copy
// of, and not to another of its name in another cluster.
func (t Target) reaches(ctx context.Context, v filter.Version) bool {
	if v.Client != nil && filter.Identical(t.Client, v.Client) {
		return true
	}
	if v.Client == nil && t.Pass.OnlyLocal(t.Name.GroupKind) && filter.Identical(t.Client, t.Pass.Config().Cluster.GetClient()) {
		return true
	}
	view := t.fromManager(ctx)
	return view != nil && view.GetUID() == v.Object.GetUID()
}

// fromManager returns the object as the client's Get gives it, or nil. It asks
// only if that is cheap and starts no informer: the client shares the manager's
// mapper, and so probably wraps its client, and the manager's cache has the kind.
func (t Target) fromManager(ctx context.Context) client.Object {
	if !t.Watched() {
		return nil
	}
	return t.fromClient(ctx)
}

// Watched reports whether the controller watches the object, as the caller's Go
// type, in the cache that the client is likely to read.
func (t Target) Watched() bool {
	if t.Pass == nil {
		return false
	}
	_, watched := t.Pass.Cached(t.Name, t.like)
	return watched && t.Pass.OnlyLocal(t.Name.GroupKind) && filter.Identical(t.Client.RESTMapper(), t.Pass.Config().Cluster.GetRESTMapper())
}

// noWait is a client.GetOption for opsgen's own reads, which must not wait for a cache to catch up.
type noWait struct{}

func (noWait) ApplyToGet(options *client.GetOptions) { NoConsistency(options) }

func (t Target) fromClient(ctx context.Context) client.Object {
	if obj := t.Stub(); t.Client.Get(ctx, t.key(), obj, noWait{}) == nil {
		return obj
	}
	return nil
}

// Stored returns a copy on which a write of obj, the caller's object, can be
// built and locked. It reads the server only if the pass has none.
func (t Target) Stored(ctx context.Context, obj client.Object) (Copy, error) {
	local := t.Local(ctx, obj)
	if local.Source < Earlier {
		local = Copy{}
	}
	fetched := local.Source != None && t.newest().Client != nil
	if obj.GetResourceVersion() == "" {
		if fetched {
			return local, nil
		}
		// The cache's copy may be cut down where the client's would not be.
		if view := t.fromManager(ctx); view != nil && local.Source != None && sameVersion(view, local.Object) {
			return Copy{Object: view, Source: local.Source}, nil
		}
		return t.Live(ctx)
	}
	if local.Source != None && newer(local.Object, obj) {
		if fetched {
			return local, nil
		}
		return t.Live(ctx)
	}
	view := nearest(obj, t.versions(obj))
	// An object from the server may differ from the cache's copy by what a transform hides.
	if view.Object == nil || view.Client == nil && !fromCache(obj) && fields.Differing(obj, view.Object, window.Whole) != 0 {
		return t.Live(ctx)
	}
	if local.Source != None && sameVersion(local.Object, obj) {
		return Copy{Object: view.Object, Source: local.Source}, nil
	}
	return Copy{Object: view.Object, Source: Earlier}, nil
}

func sameVersion(a, b client.Object) bool {
	return a.GetUID() == b.GetUID() && a.GetResourceVersion() == b.GetResourceVersion()
}

// newer reports whether a is known to be a later version than b.
func newer(a, b client.Object) bool {
	return a.GetResourceVersion() != b.GetResourceVersion() && window.AtLeast(a.GetResourceVersion(), b.GetResourceVersion())
}

// shows reports whether obj, which is nil if missing, is no older than a write.
func shows(obj client.Object, w *filter.Written) bool {
	if w.Result == "" {
		return obj == nil || w.UID != "" && string(obj.GetUID()) != w.UID
	}
	return obj != nil && string(obj.GetUID()) == w.UID && window.AtLeast(obj.GetResourceVersion(), w.Result)
}
