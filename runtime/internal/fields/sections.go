package fields

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/window"
)

// editable lists the metadata that belongs to the Metadata section. The rest
// names the object, or is the server's.
var editable = []string{"generateName", "labels", "annotations", "finalizers", "ownerReferences"}

// Blank returns a zero object of like's Go type.
func Blank(like client.Object) client.Object {
	return reflect.New(reflect.TypeOf(like).Elem()).Interface().(client.Object)
}

// Clone returns a deep copy of obj.
func Clone[T client.Object](obj T) T { return obj.DeepCopyObject().(T) }

// With returns obj with the given sections taken from other, an object of the same
// Go type. The result shares memory with both: only its setters may change it.
func With(obj, other client.Object, sections window.Sections) client.Object {
	source := func(section window.Sections) client.Object {
		if sections&section != 0 {
			return other
		}
		return obj
	}
	// Spec is whatever is neither metadata nor status, so the copy starts from there.
	out := Blank(obj)
	reflect.ValueOf(out).Elem().Set(reflect.ValueOf(source(window.Spec)).Elem())
	if u, ok := out.(*unstructured.Unstructured); ok {
		u.Object = maps.Clone(u.Object)
	}
	out.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	copyMember(out, obj, "metadata")
	copyMember(out, source(window.Status), "status")
	if sections&window.Metadata != 0 {
		out.SetGenerateName(other.GetGenerateName())
		out.SetLabels(other.GetLabels())
		out.SetAnnotations(other.GetAnnotations())
		out.SetFinalizers(other.GetFinalizers())
		out.SetOwnerReferences(other.GetOwnerReferences())
	}
	return out
}

// only returns an object that has nothing but some sections of obj.
func only(obj client.Object, sections window.Sections) client.Object {
	return With(Blank(obj), obj, sections)
}

// Differing returns the sections, among those given, whose Go values differ. It
// is quick, but counts differences that JSON would not show, such as nil and empty.
func Differing(a, b client.Object, among window.Sections) (differing window.Sections) {
	if a == b {
		return 0
	}
	for section := range among.All() {
		if !reflect.DeepEqual(only(a, section), only(b, section)) {
			differing |= section
		}
	}
	return differing
}

// Changed returns the sections, among those given, that would be stored differently.
// One that cannot be encoded counts as changed, so that its write is tried and fails aloud.
func Changed(a, b client.Object, among window.Sections) (changed window.Sections) {
	for section := range Differing(a, b, among).All() {
		x, errX := Encode(a, section)
		y, errY := Encode(b, section)
		if errX != nil || errY != nil || !Equal(x, y) {
			changed |= section
		}
	}
	return changed
}

// Encode returns the JSON of some sections of obj.
func Encode(obj client.Object, sections window.Sections) (Tree, error) {
	var tree Tree
	err := Convert(only(obj, sections), &tree)
	return Select(tree, sections), err
}

// HashOf returns a hash of some sections of obj.
func HashOf(obj client.Object, sections window.Sections) uint64 {
	return Hash(uint64(sections), only(obj, sections))
}

// Select returns some sections of an object's JSON.
func Select(tree Tree, sections window.Sections) Tree {
	out := Tree{}
	for name, value := range tree {
		if sectionOf(name)&sections != 0 {
			out[name] = value
		}
	}
	if sections&window.Metadata != 0 {
		all, _ := tree["metadata"].(Tree)
		metadata := Tree{}
		maps.Copy(metadata, all)
		maps.DeleteFunc(metadata, func(name string, _ Value) bool { return !slices.Contains(editable, name) })
		out["metadata"] = metadata
	}
	return out
}

// Decode returns an object of like's Go type that holds tree.
func Decode(tree Tree, like client.Object) (client.Object, error) {
	obj := Blank(like)
	if u, ok := obj.(*unstructured.Unstructured); ok {
		u.Object = tree // its decoder would insist on a kind
		return u, nil
	}
	return obj, Convert(tree, obj)
}

// sectionOf returns the section of a top-level member: none for apiVersion and kind.
func sectionOf(name string) window.Sections {
	switch name {
	case "apiVersion", "kind":
		return 0
	case "metadata":
		return window.Metadata
	case "status":
		return window.Status
	}
	return window.Spec
}
