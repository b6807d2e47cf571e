package write

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/window"
)

// effect works out what a write means for the pass's own progress. Where the
// earlier object is unknown, it assumes whatever wakes the key.
func (op *operation) effect(w *window.Write, before, after client.Object) (e window.Effect) {
	if op.wake {
		e = window.Wakes
	}
	if !op.pass.Own(w.Object) {
		return e
	}
	e |= window.OnOwnObject
	changed := op.sections
	switch {
	case w.Result == "":
		return e // the delete event is never filtered
	case op.status:
	case before == nil:
		changed = window.Spec
	default:
		changed &= changedBetween(before, after)
		if slices.ContainsFunc(after.GetFinalizers(), func(f string) bool { return !slices.Contains(before.GetFinalizers(), f) }) {
			e |= window.AddedFinalizer
		}
	}
	switch {
	case changed&window.Spec != 0:
		e |= window.ChangedSpec
	case changed&window.Status != 0 && !op.keepsWake:
		e |= window.ChangedStatus
	}
	return e
}

// changedBetween compares two versions of an object that may be of different Go types.
func changedBetween(before, after client.Object) window.Sections {
	_, blindBefore := before.(*metav1.PartialObjectMetadata)
	_, blindAfter := after.(*metav1.PartialObjectMetadata)
	switch {
	case !blindBefore && !blindAfter:
		if alike := convert(after, before); alike != nil {
			return fields.Changed(before, alike)
		}
	case after.GetGeneration() == before.GetGeneration() && (blindAfter || after.GetGeneration() != 0):
		return 0
	}
	return window.Spec
}

// convert returns obj as like's Go type, or nil.
func convert(obj, like client.Object) client.Object {
	if sameType(obj, like) {
		return obj
	}
	obj, out := clone(obj), filter.Blank(like)
	obj.GetObjectKind().SetGroupVersionKind(like.GetObjectKind().GroupVersionKind())
	if data, err := json.Marshal(obj); err != nil || json.Unmarshal(data, out) != nil {
		return nil
	}
	return out
}
