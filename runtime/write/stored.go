package write

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/window"
)

// live reads the object from the server, whatever caching the client does. A
// plain Get could be stale, and could start an informer.
func (op *operation) live(ctx context.Context) (client.Object, error) {
	obj := op.target()
	err := op.client.SubResource("").Get(ctx, op.target(), obj)
	if err != nil && strings.HasPrefix(err.Error(), "fakeSubResourceClient") {
		err = op.client.Get(ctx, op.key(), obj) // the fake has no cache
	}
	if err != nil {
		return nil, err
	}
	return obj, nil
}

// current returns the stored object if the pass knows it well enough to skip a
// write: the controller watches the kind, so that the cache holds the key's
// earlier writes and any change that it lacks is still to arrive as an event.
// Otherwise it returns nil.
func (op *operation) current(ctx context.Context) client.Object {
	if op.pass == nil {
		return nil
	}
	cached, watched := op.pass.Cached(op.ref, op.like)
	if !watched {
		return nil
	}
	uid := op.like.GetUID()
	if cached != nil && cached.GetUID() != uid && !op.reaches(ctx, cached) {
		return nil
	}
	written, ok := op.pass.Written(op.ref)
	switch {
	case !ok:
		return cached
	case written.Object == nil || written.Version == "" || written.Mixed || !sameType(written.Object, op.like):
		return nil
	case cached != nil && string(cached.GetUID()) == written.UID:
		if window.AtLeast(cached.GetResourceVersion(), written.Version) {
			return cached
		}
		return written.Object
	case string(uid) == written.UID || identical(op.client, written.Client):
		return written.Object
	}
	return nil
}

// reaches reports whether the client would write to the cached object, and not to
// another of its name in another cluster.
func (op *operation) reaches(ctx context.Context, cached client.Object) bool {
	local := op.pass.Config().Cluster
	if identical(op.client, local.GetClient()) && op.pass.OnlyLocal(op.ref.GroupKind) {
		return true
	}
	// A client with the manager's mapper probably wraps its client, so asking is cheap.
	seen := op.target()
	return identical(op.client.RESTMapper(), local.GetRESTMapper()) &&
		op.client.Get(ctx, op.key(), seen, client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency) == nil &&
		seen.GetUID() == cached.GetUID()
}

// stored returns a stored version of the caller's object, no older than that
// object. It must not be changed. Unless sure is true, it is good for a locked
// write, but is no reason to skip one.
func (op *operation) stored(ctx context.Context) (obj client.Object, sure bool, err error) {
	uid, version := op.like.GetUID(), op.like.GetResourceVersion()
	if obj = op.current(ctx); obj != nil && (uid == "" || uid == obj.GetUID()) &&
		(version == "" || window.AtLeast(obj.GetResourceVersion(), version)) {
		return obj, true, nil
	}
	if obj = originOf(op.like).stored; obj != nil {
		return obj, false, nil
	}
	obj, err = op.live(ctx)
	return obj, true, err
}

// liveOrNil is live with a missing object as nil.
func (op *operation) liveOrNil(ctx context.Context) (client.Object, error) {
	obj, err := op.live(ctx)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return obj, err
}
