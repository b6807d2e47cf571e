package write

import (
	"context"
	"errors"
	"maps"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
	"github.com/opsgen/opsgen/runtime/internal/memory"
	"github.com/opsgen/opsgen/runtime/internal/record"
	"github.com/opsgen/opsgen/runtime/window"
)

const applyOptions = "NoForce NoRetry AlwaysSend TakeOver"

// ServerSideApply applies the spec and metadata that are set in obj, forcing
// ownership unless [NoForce] is given. Zero values of omitempty fields count as
// not set. A uid or resourceVersion in obj is a precondition.
//
// Of an object that came from the server, it applies only what owner applied before
// and what has been edited since. If that is what owner's last apply left, unedited,
// it is applied again whatever has changed.
func (c Client[T]) ServerSideApply(ctx context.Context, obj T, owner client.FieldOwner, opts ...Option) error {
	return c.applyObject(ctx, method{"ServerSideApply", "object", mainSections, applyOptions + " ControlledBy"}, obj, owner, opts)
}

// ServerSideApplyStatus is [Client.ServerSideApply] for the status of an existing object.
func (c Client[T]) ServerSideApplyStatus(ctx context.Context, obj T, owner client.FieldOwner, opts ...Option) error {
	return c.applyObject(ctx, method{"ServerSideApplyStatus", "status", window.Status, applyOptions}, obj, owner, opts)
}

// Apply is [Client.ServerSideApply] for an apply configuration, which can also
// set zero values. It leaves config as it is, so config can be applied again.
func (c Client[T]) Apply(ctx context.Context, config runtime.ApplyConfiguration, owner client.FieldOwner, opts ...Option) error {
	return c.applyConfig(ctx, method{"Apply", "object", mainSections, applyOptions + " ControlledBy Into"}, config, owner, opts)
}

// ApplyStatus is [Client.Apply] for the status of an existing object.
func (c Client[T]) ApplyStatus(ctx context.Context, config runtime.ApplyConfiguration, owner client.FieldOwner, opts ...Option) error {
	return c.applyConfig(ctx, method{"ApplyStatus", "status", window.Status, applyOptions + " Into"}, config, owner, opts)
}

// applying is one call of an apply.
type applying struct {
	call
	owner string
	// body has what the owner is to manage, and nothing that names the object.
	body fields.Tree
	// hash stands for the body and options, once they are complete.
	hash uint64
	// required holds the uid and resourceVersion that are preconditions, if any.
	required client.Object
}

func (c Client[T]) beginApply(ctx context.Context, m method, obj client.Object, owner client.FieldOwner, opts []Option) (applying, error) {
	w, err := c.begin(ctx, m, obj, opts)
	switch {
	case err != nil:
	case owner == "" || obj.GetName() == "":
		err = w.Errorf("an apply needs the object's name and a field owner, such as the controller's name")
	case w.noForce && w.takeOver != nil:
		err = w.Errorf("TakeOver takes fields by force, so it cannot go with NoForce; remove one of them")
	case w.into != nil && reflect.TypeOf(w.into) != reflect.TypeOf(obj):
		err = w.Errorf("Into needs a %T, and got a %T", obj, w.into)
	}
	return applying{call: w, owner: string(owner), required: obj}, err
}

func (c Client[T]) applyConfig(ctx context.Context, m method, config runtime.ApplyConfiguration, owner client.FieldOwner, opts []Option) error {
	var tree fields.Tree
	if err := fields.Convert(config, &tree); err != nil {
		return err
	}
	named, err := fields.Decode(fields.Tree{"metadata": tree["metadata"]}, c.blank())
	if err != nil {
		return err
	}
	a, err := c.beginApply(ctx, m, named, owner, opts)
	if err != nil {
		return err
	}
	a.body = fields.Select(tree, a.sections|a.maybeStatus())
	res, err := a.run(ctx, a.Local(ctx, named))
	if err == nil && a.into != nil {
		lookup.Assign(a.into, fields.Clone(res.Object))
	}
	return err
}

func (c Client[T]) applyObject(ctx context.Context, m method, obj T, owner client.FieldOwner, opts []Option) error {
	a, err := c.beginApply(ctx, m, obj, owner, opts)
	if err != nil {
		return err
	}
	if a.body, err = a.encode(obj); err != nil {
		return err
	}
	var res record.Response
	base := lookup.Ancestor{Object: fields.Blank(obj)}
	// A fresh object may have a resourceVersion, as a precondition. Only the server sets creationTimestamp.
	if obj.GetResourceVersion() == "" || obj.GetCreationTimestamp().Time.IsZero() {
		res, err = a.run(ctx, a.Local(ctx, obj))
	} else if res, base, err = a.runOnRead(ctx, obj); apierrors.IsNotFound(err) && !a.Intent.Status() {
		return a.conflict(err) // as the server answers an apply with a uid; callers would ignore NotFound
	}
	// The fake client gives no preview of a dry run.
	if err == nil && (!res.DryRun || !res.Object.GetCreationTimestamp().Time.IsZero()) {
		a.refresh(obj, base, res.Object, res, a.sections)
	}
	return err
}

func (a applying) encode(obj client.Object) (fields.Tree, error) {
	sections := a.sections | a.maybeStatus()
	tree, err := fields.EncodeSet(fields.Only(obj, sections))
	return fields.Select(tree, sections), err
}

// run skips or sends the apply. stored is the best copy at hand, if any.
func (a applying) run(ctx context.Context, stored lookup.Copy) (res record.Response, err error) {
	if err := a.completeBody(); err != nil {
		return res, err
	}
	a.hash = fields.HashValue([]fields.Value{fields.Hash(a.takeOver), a.body})
	holds := a.holds(stored)
	if holds && !stored.Trusted() || !holds && a.worthARead(stored) {
		if stored, err = a.Live(ctx); client.IgnoreNotFound(err) != nil {
			return res, err
		}
		holds = a.holds(stored)
	}
	if a.parent != nil && stored.Source >= lookup.Earlier {
		if err := a.setController(fields.Clone(stored.Object)); err != nil {
			return res, err
		}
	}
	if holds {
		res, err = a.skip(ctx, stored)
	} else {
		res, err = a.sendLockedFirst(ctx, stored)
	}
	// An object that the apply emptied is gone now, and the same apply would bring it back.
	if err != nil || res.DryRun || res.Changed && stored.Object != nil && a.empties(stored.Object) {
		return res, err
	}
	return a.finish(ctx, res)
}

// worthARead reports whether the server's copy might show that the apply holds, although the local one does not.
func (a applying) worthARead(local lookup.Copy) bool {
	if local.Object == nil {
		// An object that the cache lacks is most likely new, unless we have written it before.
		return !a.Watched() || a.Wake || memory.Named(a.Name).UID != ""
	}
	return len(local.Object.GetManagedFields()) == 0 && a.last(local.Object.GetUID()).Owner == ""
}

// completeBody adds the reference that [ControlledBy] asks for, and spells the body as the server will hold it.
func (a applying) completeBody() error {
	if a.parent != nil {
		obj := &metav1.PartialObjectMetadata{}
		err := fields.Convert(a.body["metadata"], &obj.ObjectMeta)
		obj.Name = a.Name.Name
		if err := errors.Join(err, a.setController(obj)); err != nil {
			return err
		}
		maps.Copy(a.body, fields.Encode(obj, window.Metadata))
	}
	if fields.Equal(a.body["metadata"], fields.Tree{}) {
		delete(a.body, "metadata")
	}
	if a.isSecret() {
		return foldStringData(a.body)
	}
	return nil
}

// sendLockedFirst sends the apply. Only a lock proves that its event is an echo,
// so in a pass it is first locked on the stored object. After a conflict it goes
// as the caller gave it.
func (a applying) sendLockedFirst(ctx context.Context, stored lookup.Copy) (res record.Response, err error) {
	locked := record.Lock(a.required.GetResourceVersion()) != ""
	// The caller's lock needs the uid too, or it would re-create a deleted object.
	if (locked || a.Pass != nil) && stored.Object != nil && a.satisfiedBy(stored.Object) {
		if res, err = a.sendPinned(ctx, stored.Object, stored); locked || a.noRetry || !record.VersionConflict(err) {
			return res, err
		}
	}
	// Unlocked, a status apply would ignore the uid, and could create a Service.
	if a.Intent.Status() && !locked && (stored.Source != lookup.Server || err != nil) {
		if stored, err = a.Live(ctx); err != nil {
			return res, err
		}
	}
	if uid := a.required.GetUID(); stored.Source == lookup.Server && uid != "" && uid != stored.Object.GetUID() {
		return res, a.conflict(errReplaced)
	}
	return a.sendPinned(ctx, a.required, stored)
}

func (a applying) satisfiedBy(stored client.Object) bool {
	uid, version := a.required.GetUID(), record.Lock(a.required.GetResourceVersion())
	return (uid == "" || uid == stored.GetUID()) && (version == "" || version == stored.GetResourceVersion())
}

// sendPinned sends the body with the uid and resourceVersion of pin, if any, as preconditions.
func (a applying) sendPinned(ctx context.Context, pin client.Object, stored lookup.Copy) (record.Response, error) {
	r := record.Request{Apply: true, Base: record.Lock(pin.GetResourceVersion()), UID: pin.GetUID(), Before: stored.Object}
	obj := a.UnstructuredStub()
	obj.SetUID(r.UID)
	obj.SetResourceVersion(r.Base)
	given, _ := a.body["metadata"].(fields.Tree)
	maps.Copy(obj.Object["metadata"].(fields.Tree), given)
	body := maps.Clone(a.body)
	maps.Copy(body, obj.Object)
	data, _ := fields.Marshal(body) // it was JSON before
	return a.sendPatch(ctx, r, client.RawPatch(types.ApplyPatchType, data), client.PatchOptions{FieldManager: a.owner, Force: new(!a.noForce)})
}
