package write

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/memory"
)

func (op *operation) diff(stored, want client.Object, zeros fields.Zeros) (fields.Patch, error) {
	if op.builtIn() {
		zeros = fields.NoZeros // the server reads zero and absent alike
	}
	return fields.Diff(stored, want, op.sections, zeros)
}

func (op *operation) builtIn() bool {
	return strings.HasPrefix(reflect.TypeOf(op.like).Elem().PkgPath(), "k8s.io/")
}

// mustSend reports whether a write must go although it equals the stored object.
func (op *operation) mustSend(stored client.Object) bool {
	return memory.InDoubt(op.ref, stored.GetUID()) || op.unstoredStatus(stored) != nil
}

// unstoredStatus returns the required members of a zero status that may never
// have been stored. The Go value is the same either way; managedFields tell.
func (op *operation) unstoredStatus(stored client.Object) fields.Tree {
	if !op.status || op.builtIn() || slices.ContainsFunc(stored.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool {
		return e.Subresource == "status"
	}) {
		return nil
	}
	if required := fields.RequiredZeros(stored, "status"); required != nil && !memory.HasStatus(op.ref, stored.GetUID()) {
		return required
	}
	return nil
}

// store makes the server hold want. It returns the object as it then is, or nil
// if nothing was written.
func (op *operation) store(ctx context.Context, patch fields.Patch, stored, want client.Object) (client.Object, error) {
	var required fields.Tree
	if patch.Changed == 0 {
		required = op.unstoredStatus(stored)
	}
	if required != nil {
		patch.Set("status", required)
		res, rejected, err := op.sendEdits(ctx, patch, stored)
		if rejected {
			return stored, nil // the schema has no zero status, so leaving it zero is leaving it out
		}
		return res, err
	}
	res, rejected, err := op.sendEdits(ctx, patch, stored)
	// An optional field's zero may be invalid, and then means "unset".
	for _, zeros := range []fields.Zeros{fields.FalseBools, fields.NoZeros} {
		if !rejected {
			break
		}
		fewer, failure := op.diff(stored, want, zeros)
		if failure != nil {
			return nil, failure
		}
		if !reflect.DeepEqual(fewer, patch) {
			patch = fewer
			res, rejected, err = op.sendEdits(ctx, patch, stored)
		}
	}
	if err != nil {
		return nil, err
	}
	return op.undoDefaults(ctx, patch, res, want)
}

// sendEdits sends a patch, locked on stored. rejected says that the schema refused it.
func (op *operation) sendEdits(ctx context.Context, patch fields.Patch, stored client.Object) (res client.Object, rejected bool, err error) {
	if patch.Blind() {
		raw := &unstructured.Unstructured{}
		if err := op.readLive(ctx, op.address(raw)); err != nil {
			return nil, false, err
		}
		patch = patch.Over(raw.Object)
	}
	res, typ, err := op.sendLocked(ctx, patch, stored)
	switch {
	case err == nil:
		return res, false, nil
	case apierrors.IsConflict(err):
		return nil, false, staleError{err}
	case apierrors.IsInvalid(err) && typ == types.JSONPatchType:
		// The server applies a JSON patch before it looks at the version.
		if live, failure := op.live(ctx); failure == nil && !sameVersion(live, stored) {
			return nil, false, staleError{op.conflict(errors.New("the object has been modified"))}
		}
	}
	return nil, apierrors.IsInvalid(err), err
}

// sendLocked sends a patch as it is, locked on stored, and says which format it took.
func (op *operation) sendLocked(ctx context.Context, patch fields.Patch, stored client.Object) (client.Object, types.PatchType, error) {
	r := lockedOn(stored)
	typ, data, err := patch.Encode(r.base)
	if err != nil {
		return nil, typ, err
	}
	res, err := op.sendPatch(ctx, r, client.RawPatch(typ, data), client.PatchOptions{})
	return res, typ, err
}

// undoDefaults stores an explicit zero wherever sent left one out and res has the
// schema's default instead. Where the schema forbids the zero, the default stays.
func (op *operation) undoDefaults(ctx context.Context, sent fields.Patch, res, want client.Object) (client.Object, error) {
	if op.builtIn() || op.rehearsed {
		return res, nil
	}
	again, err := sent.Refilled(res, want)
	for err == nil && again.Changed != 0 {
		second, _, failure := op.sendLocked(ctx, again, res)
		if failure == nil {
			return second, nil
		}
		// The edit is stored, so not even a conflict may run it again.
		status, ok := errors.AsType[*apierrors.StatusError](failure)
		if !ok || !apierrors.IsInvalid(failure) {
			return res, failure
		}
		again = again.Without(status.ErrStatus.Details)
	}
	return res, err
}
