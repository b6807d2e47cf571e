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
	local := identical(op.client, op.pass.Config().Cluster.GetClient())
	shared := identical(op.client.RESTMapper(), op.pass.Config().Cluster.GetRESTMapper())
	if cached != nil && cached.GetUID() != uid && !(local && op.pass.OnlyLocal(op.ref.GroupKind)) {
		// The client may be for another cluster, with another object of this name.
		// One that shares the manager's mapper is probably a wrapper: ask it.
		seen := op.target()
		if !shared || op.client.Get(ctx, op.key(), seen, client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency) != nil ||
			seen.GetUID() != cached.GetUID() {
			return nil
		}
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
