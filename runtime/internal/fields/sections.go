package fields

import (
	"errors"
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

var notSpec = []string{"apiVersion", "kind", "metadata", "status"}

// Blank returns a zero object of like's Go type.
func Blank(like client.Object) client.Object {
	return reflect.New(reflect.TypeOf(like).Elem()).Interface().(client.Object)
}

// Clone returns a deep copy of obj.
func Clone[T client.Object](obj T) T { return obj.DeepCopyObject().(T) }

// Normalize makes an unstructured object plain JSON. The plain client also takes
// values such as int and []string, which would break its deep copy and its getters.
func Normalize(obj client.Object) {
	var tree Tree
	if u, ok := obj.(*unstructured.Unstructured); ok && Convert(u.Object, &tree) == nil {
		u.Object = tree
	}
}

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
		copyEditable(out, other)
	}
	return out
}

func copyEditable(dst, src client.Object) {
	// The getters of an unstructured object drop all its labels if one is no string, which the server should refuse.
	if u, ok := dst.(*unstructured.Unstructured); ok {
		to, _ := u.Object["metadata"].(Tree)
		from, _ := src.(*unstructured.Unstructured).Object["metadata"].(Tree)
		u.Object["metadata"] = withEditable(to, from)
		return
	}
	dst.SetGenerateName(src.GetGenerateName())
	dst.SetLabels(src.GetLabels())
	dst.SetAnnotations(src.GetAnnotations())
	dst.SetFinalizers(src.GetFinalizers())
	dst.SetOwnerReferences(src.GetOwnerReferences())
}

// withEditable returns a copy of metadata that has the editable members of other.
func withEditable(metadata, other Tree) Tree {
	out := Tree{}
	maps.Copy(out, metadata)
	for _, name := range editable {
		setMember(out, name, member(other, name))
	}
	return out
}

// Only returns an object that has nothing but some sections of obj.
func Only(obj client.Object, sections window.Sections) client.Object {
	return With(Blank(obj), obj, sections)
}

// Differing returns the sections, among those given, whose Go values differ. It
// is quick, but counts differences that JSON would not show, such as nil and empty.
func Differing(a, b client.Object, among window.Sections) (differing window.Sections) {
	for section := range among.All() {
		if a != b && !reflect.DeepEqual(Only(a, section), Only(b, section)) {
			differing |= section
		}
	}
	return differing
}

// Changed returns the sections, among those given, that would be stored differently.
// One that cannot be encoded counts as changed, so that its write is tried and fails aloud.
func Changed(a, b client.Object, among window.Sections) (changed window.Sections) {
	for section := range Differing(a, b, among).All() {
		if !SameJSON(Only(a, section), Only(b, section)) {
			changed |= section
		}
	}
	return changed
}

// Encode returns the JSON of some sections of obj. If they cannot be encoded, the
// tree holds the error, and whatever is made from it fails to marshal or decode.
func Encode(obj client.Object, sections window.Sections) Tree {
	var tree Tree
	if err := Convert(Only(obj, sections), &tree); err != nil {
		return Tree{"spec": &unencodable{err}}
	}
	return Select(tree, sections)
}

type unencodable struct{ err error }

func (u *unencodable) MarshalJSON() ([]byte, error) { return nil, u.err }

// EditSpec returns obj with an edit made to the JSON of its spec. Like [With], it shares memory with obj.
func EditSpec(obj client.Object, edit func(Tree) error) (client.Object, error) {
	tree := Encode(obj, window.Spec)
	editErr := edit(tree)
	edited, err := Decode(tree, obj)
	return With(obj, edited, window.Spec), errors.Join(editErr, err)
}

// Select returns some sections of an object's JSON. apiVersion and kind are in none.
func Select(tree Tree, sections window.Sections) Tree {
	out := Tree{}
	for name, value := range tree {
		if name == "status" && sections&window.Status != 0 || !slices.Contains(notSpec, name) && sections&window.Spec != 0 {
			out[name] = value
		}
	}
	if sections&window.Metadata != 0 {
		all, _ := tree["metadata"].(Tree)
		out["metadata"] = withEditable(nil, all)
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

// copyMember sets a top-level JSON member of dst, a shallow copy, to src's. It
// leaves alone whatever dst shares with its original.
func copyMember(dst, src client.Object, name string) {
	u, ok := dst.(*unstructured.Unstructured)
	if !ok {
		copyField(reflect.ValueOf(dst).Elem(), reflect.ValueOf(src).Elem(), name)
		return
	}
	value := src.(*unstructured.Unstructured).Object[name]
	if tree, ok := value.(Tree); ok {
		value = maps.Clone(tree)
	}
	if delete(u.Object, name); value != nil {
		u.Object[name] = value
	}
}
