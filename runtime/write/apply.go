package write

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
)

// ServerSideApply applies the spec and metadata that are set in obj, forcing
// ownership unless [NoForce] is given. Zero values of omitempty fields count as
// not set. A uid or resourceVersion that the caller put in obj is a precondition.
func ServerSideApply(ctx context.Context, k Kind, obj client.Object, owner client.FieldOwner, opts ...Option) error {
	return apply(ctx, k, obj, nil, toObject, owner, opts)
}

// ServerSideApplyStatus is [ServerSideApply] for the status of an existing object.
func ServerSideApplyStatus(ctx context.Context, k Kind, obj client.Object, owner client.FieldOwner, opts ...Option) error {
	return apply(ctx, k, obj, nil, toStatus, owner, opts)
}

// Apply is [ServerSideApply] for an apply configuration, which can also set zero
// values. It leaves config as it is, so config can be applied again.
func Apply[T any, P Object[T]](ctx context.Context, k Kind, config runtime.ApplyConfiguration, owner client.FieldOwner, opts ...Option) error {
	return applyConfig(ctx, k, P(new(T)), config, toObject, owner, opts)
}

// ApplyStatus is [Apply] for the status of an existing object.
func ApplyStatus[T any, P Object[T]](ctx context.Context, k Kind, config runtime.ApplyConfiguration, owner client.FieldOwner, opts ...Option) error {
	return applyConfig(ctx, k, P(new(T)), config, toStatus, owner, opts)
}

func applyConfig(ctx context.Context, k Kind, obj client.Object, config runtime.ApplyConfiguration, in intent, owner client.FieldOwner, opts []Option) error {
	body, meta, err := decodeConfig(config)
	if err != nil {
		return err
	}
	obj.SetNamespace(meta.Namespace)
	obj.SetName(meta.Name)
	obj.SetUID(meta.UID)
	obj.SetResourceVersion(meta.ResourceVersion)
	return apply(ctx, k, obj, body, in, owner, opts)
}

// application is one call of an apply.
type application struct {
	*operation
	owner string
	body  fields.Tree
	hash  uint64
	// required holds the uid and version that the caller set, if any.
	required client.Object
}

// apply applies body, or what is set in obj if body is nil.
func apply(ctx context.Context, k Kind, obj client.Object, body fields.Tree, in intent, owner client.FieldOwner, opts []Option) error {
	op, err := beginWrite(ctx, k, obj, in, opts)
	if err != nil {
		return err
	}
	if owner == "" || obj.GetName() == "" {
		return op.errorf("an apply needs the object's name and a field owner, such as the controller's name")
	}
	op.applying = true
	a := &application{operation: op, owner: string(owner), body: body, required: op.target()}
	if !op.origin.applied {
		a.required.SetUID(obj.GetUID())
		a.required.SetResourceVersion(lockable(obj.GetResourceVersion()))
	}
	if body == nil {
		if a.body, err = a.typedBody(ctx); err != nil {
			return err
		}
	}
	a.trim(a.body)
	if a.hash, err = a.hashBody(); err != nil {
		return err
	}
	before, res, err := a.run(ctx)
	if err != nil || body != nil {
		return err
	}
	if a.required.GetUID() == "" && a.required.GetResourceVersion() == "" {
		op.origin.applied, before = true, nil // the caller claims to have seen no generation
	}
	last := &lastApply{owner: a.owner, status: a.status, body: a.body, left: res}
	op.origin.lastApply = last
	if op.refresh(before, res, op.inSections); op.rehearsed {
		last.left = clone(obj) // without the uid that a dry run made up
	}
	return nil
}

func (a *application) run(ctx context.Context) (stored, res client.Object, err error) {
	if stored, err = a.lookup(ctx); err != nil {
		return nil, res, err
	}
	if stored != nil && a.takeOver != nil {
		if stored, err = a.adopt(ctx, stored); err != nil {
			return nil, res, err
		}
	}
	if a.needless(stored) {
		if stored, err = a.confirm(ctx, stored); client.IgnoreNotFound(err) != nil || err != nil && a.status {
			return nil, nil, err
		}
		if stored != nil && (stored == a.vouched || a.needless(stored)) {
			a.skipped(ctx)
			return stored, stored, nil
		}
	}
	pin := stored
	if pin == nil {
		pin = a.known()
	}
	switch {
	case a.required.GetResourceVersion() != "":
		res, err = a.sendPinned(ctx, a.required, stored)
	case a.status:
		// Unpinned, a status apply ignores the uid, and can create a Service.
		err = a.retry(ctx, stored, func(now client.Object) error {
			if err := a.checkUID(a.required.GetUID(), now); err != nil {
				return err
			}
			stored = now
			if res, err = a.sendPinned(ctx, now, now); versionConflict(err) {
				return staleError{err}
			}
			return err
		})
	case pin != nil && a.satisfies(pin) && a.pass != nil:
		if res, err = a.sendPinned(ctx, pin, pin); versionConflict(err) && (!a.noRetry || pin != stored) {
			res, err = a.sendPinned(ctx, a.required, stored)
		}
	default:
		res, err = a.sendPinned(ctx, a.required, stored)
	}
	if err == nil && a.statusUnowned(res) {
		err = a.hiddenSubresource()
	}
	if err == nil && !a.rehearsed {
		err = a.remember(res)
	}
	return stored, res, err
}

// lookup returns the stored object, or nil if it is missing or not worth a read.
func (a *application) lookup(ctx context.Context) (client.Object, error) {
	stored, _ := a.current(ctx)
	switch {
	case stored != nil && a.satisfies(stored) && (a.takeOver == nil || len(stored.GetManagedFields()) > 0):
		a.vouched = stored
		return stored, nil
	case a.status:
		return a.live(ctx)
	case a.takeOver != nil || a.remembered() || stored != nil || a.wake:
		return a.liveOrNil(ctx)
	}
	return nil, nil
}

func (a *application) needless(stored client.Object) bool {
	return stored != nil && a.satisfies(stored) && a.unchanged(stored)
}

func (a *application) satisfies(stored client.Object) bool {
	uid, version := a.required.GetUID(), a.required.GetResourceVersion()
	return (uid == "" || uid == stored.GetUID()) && (version == "" || version == stored.GetResourceVersion())
}

func (a *application) sendPinned(ctx context.Context, on, before client.Object) (client.Object, error) {
	r := lockedOn(on)
	r.before = before
	if before != nil && r.uid == "" && r.base == before.GetResourceVersion() {
		on = before // a version alone would re-create a deleted object
	}
	if before != nil {
		r.uid = before.GetUID()
	}
	data, err := pinned(a.body, on)
	if err != nil {
		return nil, err
	}
	return a.sendPatch(ctx, r, client.RawPatch(types.ApplyPatchType, data), client.PatchOptions{FieldManager: a.owner, Force: new(!a.noForce)})
}

func versionConflict(err error) bool {
	return apierrors.IsConflict(err) && !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
}

func (a *application) subresource() string {
	if a.status {
		return "status"
	}
	return ""
}

func (a *application) owns(e *metav1.ManagedFieldsEntry) bool {
	return e.Manager == a.owner && e.Operation == metav1.ManagedFieldsOperationApply && e.Subresource == a.subresource()
}

func (a *application) adopts(e *metav1.ManagedFieldsEntry) bool {
	return slices.Contains(a.takeOver, e.Manager) && e.Operation == metav1.ManagedFieldsOperationUpdate && e.Subresource == a.subresource()
}

// adopt hands the fields of the TakeOver managers to the owner, and returns the object as it then is.
func (a *application) adopt(ctx context.Context, stored client.Object) (client.Object, error) {
	// managedFields can only be written through the main resource.
	handover := *a.operation
	handover.intent, handover.applying = toMetadata, false
	err := a.retry(ctx, stored, func(now client.Object) error {
		stored = now
		data, err := csaupgrade.UpgradeManagedFieldsPatch(clone(now), sets.New(a.takeOver...), a.owner, csaupgrade.Subresource(a.subresource()))
		if err != nil || data == nil || !a.satisfies(now) {
			return err
		}
		res, err := handover.sendPatch(ctx, lockedOn(now), client.RawPatch(types.JSONPatchType, data), client.PatchOptions{})
		switch {
		case apierrors.IsConflict(err):
			return staleError{err}
		case err != nil:
			return a.errorf("taking over the fields of %v: %w", a.takeOver, err)
		case !handover.rehearsed:
			if stored = res; a.required.GetResourceVersion() != "" {
				a.required.SetResourceVersion(stored.GetResourceVersion())
			}
		}
		return nil
	})
	return stored, err
}
