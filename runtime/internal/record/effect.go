package record

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/window"
)

// effect works out whether a write must wake its key. Where the earlier object
// is unknown, it assumes so.
func (w Writer) effect(write *window.Write, before, after client.Object) (e window.Effect) {
	if w.Wake {
		e = window.Wakes
	}
	switch {
	case !w.Pass.Reconciles(write.Object):
		return e
	case write.Result == "" || w.Intent.Status(): // and a delete's event is never filtered
	case before == nil || specChanged(before, after):
		e |= window.ChangedSpec
	case !sets.New(before.GetFinalizers()...).HasAll(after.GetFinalizers()...):
		e |= window.AddedFinalizer
	}
	return e | window.OnOwnObject
}

func specChanged(before, after client.Object) bool {
	if after.GetGeneration() == before.GetGeneration() && (after.GetGeneration() != 0 || metadataOnly(after)) {
		return false
	}
	return metadataOnly(before) || metadataOnly(after) || fields.Changed(before, asTypeOf(before, after), window.Spec) != 0
}

// work lists what a write changed, if its pass is a follow-up.
func (w Writer) work(write *window.Write, before, after client.Object) (found []window.Work) {
	whole := func(what string) []window.Work { return []window.Work{{Object: write.Object, Path: what}} }
	switch {
	case !w.Pass.FollowUp:
		return nil
	case write.Result == "":
		return whole("deleted")
	case write.Verb == window.Created:
		return whole("created")
	case before == nil && write.Base == "":
		return nil // an unlocked write may have changed nothing; if it did, its event is delivered
	case before == nil || metadataOnly(before) || metadataOnly(after):
		return whole(w.Intent.Label)
	}
	changes := fields.Changes(before, asTypeOf(before, after), w.Intent.Sections)
	if len(changes) == 0 {
		return whole(w.Intent.Label) // in fields that the Go type lacks, or in who owns them
	}
	for _, change := range slices.DeleteFunc(changes, fields.Change.MovesTimestamp) {
		found = append(found, window.Work{Object: write.Object, Path: change.Path})
	}
	return found
}

func metadataOnly(obj client.Object) bool {
	_, ok := obj.(*metav1.PartialObjectMetadata)
	return ok
}

// asTypeOf returns obj as like's Go type. Whatever does not fit shows as a change.
func asTypeOf(like, obj client.Object) client.Object {
	if filter.SameType(like, obj) {
		return obj
	}
	converted, _ := fields.Decode(fields.Encode(obj, window.Whole), like)
	return converted
}

// Scaled returns what the response to a scale write shows of its object: the name and versions.
func Scaled(scale client.Object) client.Object {
	obj := &metav1.PartialObjectMetadata{}
	obj.Namespace, obj.Name, obj.UID, obj.ResourceVersion = scale.GetNamespace(), scale.GetName(), scale.GetUID(), scale.GetResourceVersion()
	return obj
}
