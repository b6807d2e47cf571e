package write

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
	"github.com/opsgen/opsgen/runtime/internal/record"
	"github.com/opsgen/opsgen/runtime/window"
)

const patchOptions = "FieldOwner NoRetry AlwaysSend"

// Patch runs edit on obj, and stores obj's spec and metadata, with any edits that
// were already made to them in place.
//
// If another writer got in first, those sections are brought up to date, the edits
// made in place are merged, and edit runs again. Patch returns a conflict if both
// sides changed one field in place, if edits cannot be told from staleness, or if
// it would change a spec whose generation has moved.
func (c Client[T]) Patch(ctx context.Context, obj T, edit func(T), opts ...Option) error {
	return c.patch(ctx, method{"Patch", "object", mainSections, patchOptions}, obj, edit, opts)
}

// PatchSpec is [Client.Patch] for spec alone.
func (c Client[T]) PatchSpec(ctx context.Context, obj T, edit func(T), opts ...Option) error {
	return c.patch(ctx, method{"PatchSpec", "spec", window.Spec, patchOptions}, obj, edit, opts)
}

// PatchStatus is [Client.Patch] for status, through the subresource.
func (c Client[T]) PatchStatus(ctx context.Context, obj T, edit func(T), opts ...Option) error {
	return c.patch(ctx, method{"PatchStatus", "status", window.Status, patchOptions}, obj, edit, opts)
}

// EditPointer is for generated code. It calls edit on a spec or status that is
// held by pointer. A nil one stays nil if edit leaves it zero.
func EditPointer[S any](section **S, edit func(*S)) {
	if *section != nil {
		edit(*section)
		return
	}
	*section = new(S)
	if edit(*section); fields.SameJSON(*section, new(S)) {
		*section = nil
	}
}

func (c Client[T]) patch(ctx context.Context, m method, obj T, edit func(T), opts []Option) error {
	w, err := c.begin(ctx, m, obj, opts)
	if err == nil {
		_, err = w.patch(ctx, obj, nil, func() { edit(obj); fields.Normalize(obj) })
	}
	return err
}

// patch serves the three patch methods and Commit. saved is an earlier copy of obj,
// or nil. It returns obj's new ancestor, if that is known.
func (w call) patch(ctx context.Context, obj, saved client.Object, edit func()) (client.Object, error) {
	// Look up the stored object, and what obj was before it was edited in place.
	stored, base, err := w.Find(ctx, obj, saved, 0)
	if err != nil {
		return nil, err
	}
	original := fields.Clone(obj)
	var editedOn client.Object // the stored copy that obj's sections come from, once edit has run

	res, stored, err := w.retry(ctx, obj, stored, func(stored lookup.Copy) (none record.Response, _ error) {
		if merged, ok := w.withHidden(obj, editedOn, stored.Object); ok {
			lookup.Assign(obj, merged) // the same version, in full: edit need not run again
		} else if editedOn == nil && stored.Object == base.Object && base.Unknown == 0 && !w.noRetry {
			edit() // obj came from this very copy, so there is nothing to merge
		} else {
			current, err := w.rebase(original, base, stored.Object)
			if err != nil {
				return none, final{w.conflict(err)}
			}
			lookup.Assign(obj, fields.Clone(current))
			edit()
		}
		editedOn = stored.Object
		if generationMoved(original, stored.Object) && fields.Changed(stored.Object, obj, w.sections&window.Spec) != 0 {
			return none, final{w.conflict(errors.New("the object's generation has moved since it was read; read it again"))}
		}
		return w.patchTo(ctx, stored, obj, fields.Changed(original, obj, window.Status&^w.sections))
	})
	if err != nil {
		lookup.Assign(obj, original)
		return nil, err
	}
	written := w.sections
	if written&window.Spec != 0 && generationMoved(original, stored.Object) {
		lookup.Assign(obj, fields.With(obj, original, window.Spec))
		written &^= window.Spec
	}
	return w.refresh(obj, base, stored.Object, res, written), nil
}

// withHidden handles a second copy of the version that obj was edited on, if any.
// That differs only by what a cache transform hid, which the callback should not
// erase. It returns an object that has both.
func (w call) withHidden(obj, editedOn, stored client.Object) (_ client.Object, ok bool) {
	if editedOn == nil || editedOn.GetResourceVersion() != stored.GetResourceVersion() {
		return nil, false
	}
	merged, err := fields.Merge(editedOn, obj, stored, w.sections)
	if err != nil {
		return nil, false
	}
	return fields.Clone(fields.With(obj, merged, w.sections)), true
}

// rebase returns obj with the call's sections brought up to stored, and its edits to them kept.
func (w call) rebase(obj client.Object, base lookup.Ancestor, stored client.Object) (client.Object, error) {
	if version := obj.GetResourceVersion(); w.noRetry && version != "" && version != stored.GetResourceVersion() {
		return nil, errModified
	}
	if base.Unknown&w.sections != 0 {
		return nil, errUnknown
	}
	merged, err := fields.Merge(base.Object, obj, stored, w.sections)
	if err != nil {
		return nil, err
	}
	return fields.With(obj, merged, w.sections), nil
}

// patchTo makes the call's sections of the stored object equal to want's, in one
// locked patch. status is Status if a callback changed that, and otherwise 0.
func (w call) patchTo(ctx context.Context, stored lookup.Copy, want client.Object, status window.Sections) (none record.Response, _ error) {
	if w.sections == mainSections && status != 0 {
		if w.maybeStatus() == 0 {
			return none, w.Errorf("the callback changed status, which the server would ignore; use PatchStatus for that")
		}
		w.sections = window.Whole
	}
	return w.store(ctx, stored, want, w.sections, func(want client.Object, changed window.Sections) (record.Response, error) {
		before := fields.Encode(stored.Object, changed)
		if w.lacksStatus(stored) {
			before = nil
		}
		patch, ok := fields.Diff(before, fields.Encode(want, changed), stored.Raw, w.kind.BuiltIn)
		if !ok {
			return none, errReadLive
		}
		return w.sendJSONPatch(ctx, stored.Object, patch)
	})
}
