package fields

import (
	"maps"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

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
