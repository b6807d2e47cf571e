package write

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/memory"
)

func (op *operation) diff(stored, want client.Object, zeros fields.Zeros) (fields.Patch, error) {
	if op.builtIn() {
		zeros = fields.NoZeros // the server reads zero and absent alike
	}
	patch, err := fields.Diff(stored, want, op.sections, zeros)
	if err == nil && patch.Changed == 0 {
		if status := op.unstoredStatus(stored); status != nil {
			patch.Set("status", status)
		}
	}
	return patch, err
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
	return fields.RequiredZeros(stored, "status")
}

// sendDiff sends patch. If the schema rejects it, it tries again with fewer zero
// values spelt out, since an optional field's zero may mean "unset".
func (op *operation) sendDiff(ctx context.Context, patch fields.Patch, stored, want client.Object) (res client.Object, sent fields.Patch, err error) {
	var last []byte
	for zeros := fields.ZeroNumbers; ; zeros-- {
		typ, data, failure := patch.Encode(lockedOn(stored).base)
		if failure != nil {
			return nil, patch, failure
		}
		if !bytes.Equal(data, last) {
			res, err = op.sendPatch(ctx, lockedOn(stored), client.RawPatch(typ, data), client.PatchOptions{})
			if apierrors.IsConflict(err) {
				return nil, patch, staleError{err}
			}
			// The server applies a JSON patch before it looks at the version.
			if apierrors.IsInvalid(err) && typ == types.JSONPatchType {
				if live, failure := op.live(ctx); failure == nil && !sameVersion(live, stored) {
					return nil, patch, staleError{op.conflict(errors.New("the object has been modified"))}
				}
			}
		}
		if last = data; !apierrors.IsInvalid(err) || zeros == fields.NoZeros {
			return res, patch, err
		}
		if patch, failure = op.diff(stored, want, zeros-1); failure != nil {
			return nil, patch, failure
		}
	}
}

// undoDefaults stores an explicit zero wherever the patch cleared a field
// and the schema's default came back. Where the schema forbids the zero,
// the default is what clearing means.
func (op *operation) undoDefaults(ctx context.Context, patch fields.Patch, res client.Object) (client.Object, error) {
	if op.builtIn() || op.rehearsed {
		return res, nil
	}
	again, err := patch.Refilled(res)
	if err != nil || again.Changed == 0 {
		return res, err
	}
	typ, data, err := again.Encode(lockedOn(res).base)
	if err != nil {
		return res, err
	}
	second, err := op.sendPatch(ctx, lockedOn(res), client.RawPatch(typ, data), client.PatchOptions{})
	switch {
	case err == nil:
		return second, nil
	case apierrors.IsInvalid(err):
		return res, nil
	}
	return res, err
}
