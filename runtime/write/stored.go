package write

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/window"
)

// readLive reads into obj from the server, whatever caching the client does. A
// plain Get could be stale, and could start an informer.
func (op *operation) readLive(ctx context.Context, obj client.Object) error {
	err := op.client.SubResource("").Get(ctx, obj, obj)
	if err != nil && strings.HasPrefix(err.Error(), "fakeSubResourceClient") {
		return op.client.Get(ctx, op.key(), obj) // the fake has no cache
	}
	return err
}

func (op *operation) live(ctx context.Context) (client.Object, error) {
	obj := op.target()
	if err := op.readLive(ctx, obj); err != nil {
		return nil, err
	}
	op.justRead = obj
	return obj, nil
}

// liveOrNil is live with a missing object as nil.
func (op *operation) liveOrNil(ctx context.Context) (client.Object, error) {
	obj, err := op.live(ctx)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return obj, err
}

// confirm returns the object by which to decide that a write changes nothing.
// That is stored only if it came from the server just now, or if any change that
// it lacks is still to wake this key. Otherwise it is the live object.
func (op *operation) confirm(ctx context.Context, stored client.Object) (client.Object, error) {
	if stored == op.justRead || stored == op.vouched && op.pass.Hears(ctx, op.ref, stored) {
		return stored, nil
	}
	return op.live(ctx)
}

// current returns the pass's latest write to the object, or else the cache's
// copy, in which the gate has put the key's earlier writes. It returns nil unless
// the controller watches the kind as the caller's Go type.
func (op *operation) current(ctx context.Context) (obj client.Object, fromCache bool) {
	if op.pass == nil {
		return nil, false
	}
	cached, watched := op.pass.Cached(op.ref, op.like)
	uid := op.like.GetUID()
	if !watched || cached != nil && cached.GetUID() != uid && !op.reaches(ctx, cached) {
		return nil, false
	}
	written, ok := op.pass.Written(op.ref)
	switch inCache := cached != nil && string(cached.GetUID()) == written.UID; {
	case !ok:
		return cached, true
	case written.Object == nil || written.Version == "" || written.Mixed || !sameType(written.Object, op.like):
	case inCache && !window.AtLeast(written.Version, cached.GetResourceVersion()) && window.AtLeast(cached.GetResourceVersion(), written.Version):
		return cached, true
	case inCache || string(uid) == written.UID || identical(op.client, written.Client):
		return written.Object, false
	}
	return nil, false
}

// known returns the newest version of the object that the pass has, or nil. It
// may be of any Go type, and from another cluster than the client's.
func (op *operation) known() client.Object {
	if op.pass == nil {
		return nil
	}
	cached, _ := op.pass.Cached(op.ref, op.like)
	if cached == nil {
		cached, _ = op.pass.Cached(op.ref, nil)
	}
	if written, ok := op.pass.Written(op.ref); ok &&
		(cached == nil || written.Version == "" || !window.AtLeast(cached.GetResourceVersion(), written.Version)) {
		return written.Object
	}
	return cached
}

// reaches reports whether the client would write to the cached object, and not to
// another of its name in another cluster.
func (op *operation) reaches(ctx context.Context, cached client.Object) bool {
	local := op.pass.Config().Cluster
	switch {
	case !op.pass.OnlyLocal(op.ref.GroupKind):
		return false
	case identical(op.client, local.GetClient()):
		return true
	}
	// A client with the manager's mapper probably wraps its client, so asking is cheap.
	seen := op.target()
	return identical(op.client.RESTMapper(), local.GetRESTMapper()) &&
		op.client.Get(ctx, op.key(), seen, client.UnsafeDisableDeepCopy) == nil &&
		seen.GetUID() == cached.GetUID()
}

// stored returns a stored version of the caller's object, no older than that
// object, for a locked write. It must not be changed.
//
// A transform may have cut the cache's copy down, so that copy serves only where
// it agrees with view, the caller's own idea of what is stored. In the sections
// of tolerate, it may differ by the caller's edits.
func (op *operation) stored(ctx context.Context, view client.Object, tolerate window.Sections) (client.Object, error) {
	uid, held := op.like.GetUID(), op.like.GetResourceVersion()
	obj, fromCache := op.current(ctx)
	switch {
	case obj == nil || uid != "" && uid != obj.GetUID() || held != "" && !window.AtLeast(obj.GetResourceVersion(), held):
		if op.origin.stored != nil {
			return op.origin.stored, nil
		}
	case !fromCache:
		op.vouched = obj
		return obj, nil
	case held == "":
		// The caller has no view, so take the one that its client would give.
		if op.vouched = op.target(); op.client.Get(ctx, op.key(), op.vouched) == nil {
			return op.vouched, nil
		}
	case held != obj.GetResourceVersion():
	case op.origin.stored != nil:
		op.vouched = op.origin.stored
		return op.vouched, nil
	default:
		differs := fields.Changed(obj, view)
		if differs&op.sections == 0 {
			op.vouched = obj
		}
		if differs&^tolerate == 0 {
			return obj, nil
		}
	}
	return op.live(ctx)
}
