package write

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/window"
)

// Patch stores the changes that edit makes to the spec and metadata of the
// stored object. After a conflict edit runs again, on the newer object, unless
// that has another uid or generation than obj: then the conflict is returned.
func Patch[P client.Object](ctx context.Context, k Kind, obj P, edit func(P), opts ...Option) error {
	return patchTyped(ctx, k, obj, toObject, edit, opts)
}

// PatchSpec is [Patch] for an edit that changes only spec.
func PatchSpec[P client.Object](ctx context.Context, k Kind, obj P, edit func(P), opts ...Option) error {
	return patchTyped(ctx, k, obj, toSpec, edit, opts)
}

// PatchStatus is [Patch] for an edit that changes only status, through the subresource.
func PatchStatus[P client.Object](ctx context.Context, k Kind, obj P, edit func(P), opts ...Option) error {
	return patchTyped(ctx, k, obj, toStatus, edit, opts)
}

func patchTyped[P client.Object](ctx context.Context, k Kind, obj P, in intent, edit func(P), opts []Option) error {
	op, err := beginWrite(ctx, k, obj, in, opts)
	if err != nil {
		return err
	}
	written := op.inSections
	if in == toSpec {
		written = onlyPart("spec")
	}
	return op.patch(ctx, change{written: written, edit: func(want client.Object) error {
		edit(want.(P))
		return nil
	}})
}

// EditPointer calls edit on a spec or status that is held by pointer. A nil one
// stays nil if edit leaves nothing to store.
func EditPointer[S any](section **S, edit func(*S)) {
	if *section != nil {
		edit(*section)
		return
	}
	fresh := new(S)
	if edit(fresh); !fields.Empty(fresh) {
		*section = fresh
	}
}

// change is what a patch is to do.
type change struct {
	// edit changes a private copy of the stored object.
	edit    func(want client.Object) error
	written scope
	// view is the caller's object without its edits, if that is known.
	view client.Object
	// despite says when a moved generation does not invalidate the edit. It may be nil.
	despite func(stored client.Object) bool
}

// staleError is a conflict that is worth a retry.
type staleError struct{ error }

func (op *operation) patch(ctx context.Context, c change) error {
	if c.view == nil {
		c.view = op.like
	}
	stored, err := op.stored(ctx, c.view, ^op.sections|window.Status)
	if err != nil {
		return err
	}
	return op.retry(ctx, stored, func(stored client.Object) error { return op.patchOnce(ctx, c, stored) })
}

// retry calls try with stored, and after each staleError with the live object.
func (op *operation) retry(ctx context.Context, stored client.Object, try func(stored client.Object) error) error {
	const attempts = 8
	for attempt := 1; ; attempt++ {
		err := try(stored)
		stale, ok := errors.AsType[staleError](err)
		if !ok {
			return err
		}
		if op.noRetry || attempt == attempts {
			return stale.error
		}
		// One conflict is usually a lagging cache. More mean contention, so spread out.
		if attempt > 1 {
			select {
			case <-time.After(wait.Jitter(time.Millisecond<<attempt/2, 2)):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if stored, err = op.live(ctx); err != nil {
			return err
		}
	}
}

// checkUID returns a conflict unless stored is the object that the caller means.
func (op *operation) checkUID(uid types.UID, stored client.Object) error {
	if op.replaced = uid != "" && uid != stored.GetUID(); op.replaced {
		return op.conflict(errors.New("the object was deleted, and another has taken its name"))
	}
	return nil
}

// check returns a conflict if stored is not what the caller based its edit on.
func (op *operation) check(c change, stored client.Object) error {
	obj := op.like
	if err := op.checkUID(obj.GetUID(), stored); err != nil {
		return err
	}
	switch {
	case obj.GetGeneration() != 0 && obj.GetGeneration() != stored.GetGeneration() && (c.despite == nil || !c.despite(stored)):
		return op.conflict(errors.New("the object's generation has moved since it was read; read it again"))
	case op.noRetry && obj.GetResourceVersion() != "" && obj.GetResourceVersion() != stored.GetResourceVersion():
		return op.conflict(errors.New("the object has been modified since it was read; read it again"))
	}
	return nil
}

func (op *operation) patchOnce(ctx context.Context, c change, stored client.Object) error {
	if err := op.check(c, stored); err != nil {
		return err
	}
	want := clone(stored)
	if err := c.edit(want); err != nil {
		return err
	}
	if op.label == toObject.label && op.sections&window.Status == 0 && fields.Differ(stored, want, window.Status) {
		return op.errorf("the Patch callback changed status, which the server would ignore; use PatchStatus for that")
	}
	patch, err := op.diff(stored, want, fields.ZeroNumbers)
	if err != nil {
		return err
	}
	if patch.Changed != 0 || op.mustSend(stored) {
		res, err := op.store(ctx, patch, stored, want)
		if err == nil && op.statusIgnored(stored, want, res) {
			return op.hiddenSubresource()
		}
		if res != nil {
			op.refresh(stored, res, c.written)
		}
		return err
	}
	now, err := op.confirm(ctx, stored)
	if err != nil {
		return err
	}
	if now != stored && (!sameVersion(now, stored) || fields.Changed(now, stored) != 0) {
		return op.patchOnce(ctx, c, now)
	}
	op.skipped(ctx)
	op.refresh(stored, stored, c.written)
	return nil
}
