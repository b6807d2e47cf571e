package record

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/window"
)

// effect works out whether a write must wake its key. Where the earlier object
// is unknown, it assumes so.
func effect(pass *filter.Pass, r Request, write *window.Write, after client.Object) (e window.Effect) {
	if r.Wake {
		e = window.Wakes
	}
	if !pass.Reconciles(write.Object) {
		return e
	}
	e |= window.OnOwnObject
	if write.Result == "" || r.Intent.Status() {
		return e // and a delete's event is never filtered
	}
	if r.Before == nil || specChanged(r.Before, after) {
		return e | window.ChangedSpec
	}
	if slices.ContainsFunc(after.GetFinalizers(), func(f string) bool { return !slices.Contains(r.Before.GetFinalizers(), f) }) {
		e |= window.AddedFinalizer
	}
	return e
}

func specChanged(before, after client.Object) bool {
	sameGeneration := after.GetGeneration() == before.GetGeneration()
	switch {
	case sameGeneration && (after.GetGeneration() != 0 || metadataOnly(after)):
		return false
	case metadataOnly(before) || metadataOnly(after):
		return true
	}
	return fields.Changed(before, asTypeOf(before, after), window.Spec) != 0
}

// workOf lists what a write changed, if its pass is a follow-up.
func workOf(pass *filter.Pass, r Request, write *window.Write, after client.Object) (found []window.Work) {
	whole := func(what string) []window.Work { return []window.Work{{Object: write.Object, Path: what}} }
	switch {
	case !pass.FollowUp:
		return nil
	case write.Result == "":
		return whole("deleted")
	case write.Verb == window.Created:
		return whole("created")
	case r.Before == nil && write.Base == "":
		return nil // an unlocked write may have changed nothing; if it did, its event is delivered
	case r.Before == nil || metadataOnly(r.Before) || metadataOnly(after):
		return whole(r.Intent.Label)
	}
	changes := fields.Changes(r.Before, asTypeOf(r.Before, after), r.Intent.Sections)
	if len(changes) == 0 {
		return whole(r.Intent.Label) // in fields that the Go type lacks, or in who owns them
	}
	for _, change := range changes {
		if !change.MovesTimestamp() {
			found = append(found, window.Work{Object: write.Object, Path: change.Path})
		}
	}
	return found
}

func metadataOnly(obj client.Object) bool {
	_, ok := obj.(*metav1.PartialObjectMetadata)
	return ok
}

// asTypeOf returns obj as like's Go type. Whatever does not fit shows as a change.
func asTypeOf(like, obj client.Object) client.Object {
	if reflect.TypeOf(like) == reflect.TypeOf(obj) {
		return obj
	}
	tree, _ := fields.Encode(obj, window.Whole)
	converted, _ := fields.Decode(tree, like)
	return converted
}

// Scaled returns what the response to a scale write shows of its object: the
// name and versions. before is the object as it was, or nil.
func Scaled(scale, before client.Object) client.Object {
	obj := &metav1.PartialObjectMetadata{}
	obj.Namespace, obj.Name, obj.UID, obj.ResourceVersion = scale.GetNamespace(), scale.GetName(), scale.GetUID(), scale.GetResourceVersion()
	if before != nil {
		obj.Labels = before.GetLabels()
	}
	return obj
}
