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
	// Hint is a copy of an object of this name that a write cannot be built on: it may be
	// of another Go type or cluster, or show less than the caller's object does.
	Hint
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
	raw := t.UnstructuredStub()
	err := t.Client.SubResource("").Get(ctx, raw, raw)
	fake := err != nil && ctx.Err() == nil && !fromNetwork(err)
	if fake {
		// The fake client has no such subresource, and no cache either.
		err = t.Client.Get(ctx, t.key(), raw)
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
	if t.Remember(obj, false); sameVersion(t.cached(), obj) {
		memory.SetStale(t.Name, obj.GetUID(), false)
	}
	return Copy{Object: obj, Source: Server, Raw: raw.Object, Fake: fake}, nil
}

// fromNetwork reports whether an error is the server's, or that of the way there.
func fromNetwork(err error) bool {
	var status apierrors.APIStatus
	var transport net.Error
	return errors.As(err, &status) || errors.As(err, &transport)
}

// cached returns a cache's own copy of the object, or nil.
func (t Target) cached() client.Object {
	if t.Pass == nil {
		return nil
	}
	return t.Pass.Watches.Cached(t.Name, t.like)
}

func (t Target) history() filter.History {
	if t.Pass == nil {
		return filter.History{}
	}
	return t.Pass.Seen.Of(t.Name)
}

// Newest returns the newest copy that the pass has of an object of this name, if
// any. It may be of any Go type, and from another cluster than the client's.
func (t Target) Newest() filter.Version {
	history, newest := t.history(), filter.Version{Object: t.cached()}
	for _, v := range history.Versions {
		if v.Fetched() && !v.Partial && (newest.Object == nil || !newer(newest.Object, v.Object)) {
			newest = v
		}
	}
	// The pass may have deleted the object, or dropped the response to its write.
	if history.Written != nil && !shows(newest.Object, history.Written) {
		return filter.Version{}
	}
	return newest
}

// Local returns the newest copy that can be had without a request. obj is the caller's object.
func (t Target) Local(ctx context.Context, obj client.Object) Copy {
	newest := t.Newest()
	found, uid, version := newest.Object, obj.GetUID(), obj.GetResourceVersion()
	if found == nil {
		return Copy{}
	}
	// Without a uid, only the client can show that it reaches this object, and not
	// another of its name in another cluster. Its copy is also the one that its caller would get.
	// The manager's own client needs no proof, and would read an unstructured object live.
	_, loose := found.(*unstructured.Unstructured)
	if uid == "" && (filter.Identical(t.Client, newest.Client) || loose && t.Watched() && filter.Identical(t.Client, t.Pass.Cluster.GetClient())) {
		uid = found.GetUID()
	} else if uid == "" && t.Watched() {
		if view := t.Stub(); t.fromClient(ctx, view) == nil && view.GetUID() == found.GetUID() {
			if uid = view.GetUID(); !newer(found, view) {
				found = view
			}
		}
	}
	// An object from the server may differ from the cache's copy by what a transform hides.
	showsLess := version != "" && (!window.AtLeast(found.GetResourceVersion(), version) || !mayBeCached(obj) && !newest.Fetched())
	switch {
	case !t.sameType(found) || uid != found.GetUID() || showsLess:
		return Copy{Object: found, Source: Hint}
	case t.Pass.WokenBy(t.Name, found) && !memory.Of(t.Name, uid).Stale:
		return Copy{Object: found, Source: Watched}
	}
	return Copy{Object: found, Source: Earlier}
}

// Watched reports whether the controller watches the object, as the caller's Go
// type, in the cache that the client is likely to read. A Get then starts no informer.
func (t Target) Watched() bool {
	if t.Pass == nil {
		return false
	}
	w := t.Pass.ManagerWatch(t.Client, t.Name.GroupKind, t.like)
	return w != nil && !w.Look(t.Name).Outside
}

// noWait is a client.GetOption for opsgen's own reads, which must not wait for a cache to catch up.
type noWait struct{}

func (noWait) ApplyToGet(options *client.GetOptions) { NoConsistency(options) }

func (t Target) fromClient(ctx context.Context, obj client.Object) error {
	return t.Client.Get(ctx, t.key(), obj, noWait{})
}

// Stored returns a copy on which a write of obj, the caller's object, can be
// built and locked. It reads the server only if the pass has none.
func (t Target) Stored(ctx context.Context, obj client.Object) (Copy, error) {
	if local := t.Local(ctx, obj); local.Source >= Earlier {
		return local, nil
	}
	return t.Live(ctx)
}

// sameVersion reports whether a, which may be nil, is a copy of the version that b is.
func sameVersion(a, b client.Object) bool {
	return a != nil && a.GetUID() == b.GetUID() && a.GetResourceVersion() == b.GetResourceVersion()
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
