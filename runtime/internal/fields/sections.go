package fields

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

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
		out.SetGenerateName(other.GetGenerateName())
		out.SetLabels(other.GetLabels())
		out.SetAnnotations(other.GetAnnotations())
		out.SetFinalizers(other.GetFinalizers())
		out.SetOwnerReferences(other.GetOwnerReferences())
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
	if a == b {
		return 0
	}
	for section := range among.All() {
		if !reflect.DeepEqual(Only(a, section), Only(b, section)) {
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
	err := Convert(Only(obj, sections), &tree)
	return Select(tree, sections), err
}

// HashOf returns a hash of some sections of obj.
func HashOf(obj client.Object, sections window.Sections) uint64 {
	return Hash(uint64(sections), Only(obj, sections))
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

// copyMember sets a top-level JSON member of dst, a shallow copy, to src's. It
// leaves alone whatever dst shares with its original.
func copyMember(dst, src client.Object, name string) {
	if u, ok := dst.(*unstructured.Unstructured); ok {
		value := src.(*unstructured.Unstructured).Object[name]
		if tree, ok := value.(Tree); ok {
			value = maps.Clone(tree)
		}
		if u.Object = u.UnstructuredContent(); value == nil {
			delete(u.Object, name)
		} else {
			u.Object[name] = value
		}
		return
	}
	if index := fieldIndex(reflect.TypeOf(dst).Elem(), name); index != nil {
		copyField(reflect.ValueOf(dst).Elem(), reflect.ValueOf(src).Elem(), index)
	}
}

func copyField(dst, src reflect.Value, index []int) {
	switch {
	case len(index) == 0:
		dst.Set(src)
	case dst.Kind() != reflect.Pointer:
		copyField(dst.Field(index[0]), src.Field(index[0]), index[1:])
	case !dst.IsNil() || !src.IsNil():
		// The field is in an embedded pointer, whose target dst may share.
		own := reflect.New(dst.Type().Elem())
		own.Elem().Set(target(dst))
		copyField(own.Elem(), target(src), index)
		dst.Set(own)
	}
}

func target(pointer reflect.Value) reflect.Value {
	if pointer.IsNil() {
		return reflect.Zero(pointer.Type().Elem())
	}
	return pointer.Elem()
}

type memberOfType struct {
	t    reflect.Type
	name string
}

var fieldIndexes sync.Map // memberOfType to []int

// fieldIndex locates the struct field that has a JSON name, or returns nil.
func fieldIndex(t reflect.Type, name string) []int {
	if index, ok := fieldIndexes.Load(memberOfType{t, name}); ok {
		return index.([]int)
	}
	var index []int
	for field := range t.Fields() {
		if jsonName(field) == name {
			index = field.Index
			break
		}
		if embedded := inlined(field); embedded != nil && embedded != t && index == nil {
			if inner := fieldIndex(embedded, name); inner != nil {
				index = append([]int{field.Index[0]}, inner...)
			}
		}
	}
	fieldIndexes.Store(memberOfType{t, name}, index)
	return index
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// inlined returns the struct whose members a field adds to its parent's, or nil.
func inlined(field reflect.StructField) reflect.Type {
	t := field.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if !field.Anonymous || jsonName(field) != "" || t.Kind() != reflect.Struct {
		return nil
	}
	return t
}
