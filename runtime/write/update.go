package write

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/window"
)

// Create creates obj. Where the server drops a new object's status, obj keeps
// it, ready for UpdateStatus.
func Create(ctx context.Context, k Kind, obj client.Object, opts ...Option) error {
	op, err := beginWrite(ctx, k, obj, toCreate, opts)
	if err != nil {
		return err
	}
	res, err := op.send(ctx, request{verb: window.Created, do: func(ctx context.Context, p *probe) (client.Object, error) {
		body := clone(obj)
		return body, op.client.Create(ctx, body, p)
	}})
	if err != nil {
		return err
	}
	fresh := clone(res)
	for _, p := range fields.Parts(obj) {
		if k.StatusSubresource && p.Section == window.Status && !p.Equal(obj, filter.Blank(obj)) {
			p.Copy(fresh, obj)
		}
	}
	if assign(obj, fresh); !op.rehearsed {
		setOrigin(obj, origin{stored: res})
	}
	return nil
}

// Delete deletes obj. If obj has a uid and opts set no preconditions, another
// object that has taken its name is spared, with a conflict.
func Delete(ctx context.Context, k Kind, obj client.Object, opts ...client.DeleteOption) error {
	op, err := beginWrite(ctx, k, obj, toDelete, nil)
	if err != nil {
		return err
	}
	if uid := obj.GetUID(); uid != "" {
		opts = append([]client.DeleteOption{client.Preconditions{UID: new(uid)}}, opts...)
	}
	return op.delete(ctx, opts)
}

func (op *operation) delete(ctx context.Context, opts []client.DeleteOption) error {
	uid := op.like.GetUID()
	if uid == "" {
		if stored := op.known(); stored != nil {
			uid = stored.GetUID()
		}
	}
	_, err := op.send(ctx, request{verb: window.Deleted, uid: uid, do: func(ctx context.Context, p *probe) (client.Object, error) {
		return nil, op.client.Delete(ctx, op.like, with(opts, p)...)
	}})
	return err
}

// Update replaces the stored spec and metadata with obj's, if obj's version is current.
func Update(ctx context.Context, k Kind, obj client.Object, opts ...Option) error {
	return update(ctx, k, obj, toObject, opts)
}

// UpdateStatus replaces the stored status with obj's, if obj's version is current.
func UpdateStatus(ctx context.Context, k Kind, obj client.Object, opts ...Option) error {
	return update(ctx, k, obj, toStatus, opts)
}

func update(ctx context.Context, k Kind, obj client.Object, in intent, opts []Option) error {
	op, err := beginWrite(ctx, k, obj, in, opts)
	if err != nil {
		return err
	}
	// Only a status update sends anything of the stored object: its metadata.
	tolerate := window.Spec | window.Status
	if !op.status {
		tolerate |= window.Metadata
	}
	stored, err := op.stored(ctx, obj, tolerate)
	if err != nil {
		return err
	}
	noOp := func() bool {
		return (obj.GetResourceVersion() == "" || sameVersion(obj, stored)) &&
			!fields.Differ(stored, op.body(stored), op.sections) && !op.mustSend(stored)
	}
	skip := noOp()
	if skip {
		unconfirmed := stored
		if stored, err = op.confirm(ctx, stored); err != nil {
			return err
		}
		skip = stored == unconfirmed || noOp()
	}
	res := stored
	if skip {
		op.skipped(ctx)
	} else if res, err = op.sendUpdate(ctx, stored); err != nil {
		return err
	} else if op.statusIgnored(stored, obj, res) {
		return op.hiddenSubresource()
	}
	op.refresh(stored, res, op.inSections)
	return nil
}

// body returns what an update sends, sharing memory with its sources. For status
// that is the stored object with the caller's status, since some kinds would
// also store the caller's unsaved labels and annotations.
func (op *operation) body(stored client.Object) client.Object {
	if !op.status {
		return op.like
	}
	body := shallow(stored)
	for _, p := range fields.Parts(body) {
		if p.Section == window.Status {
			p.Copy(body, op.like)
		}
	}
	body.SetUID(op.like.GetUID())
	body.SetResourceVersion(op.like.GetResourceVersion())
	body.SetManagedFields(nil)
	return body
}

func (op *operation) sendUpdate(ctx context.Context, stored client.Object) (client.Object, error) {
	r := lockedOn(stored)
	r.base = lockable(op.like.GetResourceVersion())
	r.do = func(ctx context.Context, p *probe) (client.Object, error) {
		body := clone(op.body(stored))
		if op.status {
			return body, op.client.Status().Update(ctx, body, p)
		}
		return body, op.client.Update(ctx, body, p)
	}
	return op.send(ctx, r)
}
