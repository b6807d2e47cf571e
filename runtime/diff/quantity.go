package diff

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/resource"
)

// respell gives each quantity in b the spelling of its counterpart in a, if the
// amounts are equal. In JSON, 1Ki and 1024 would differ.
func respell(a, b reflect.Value) {
	if !a.IsValid() || !b.IsValid() || !b.CanInterface() {
		return
	}
	if x, ok := reflect.TypeAssert[resource.Quantity](a); ok {
		if y, _ := reflect.TypeAssert[resource.Quantity](b); b.CanSet() && x.Equal(y) {
			b.Set(a)
		}
		return
	}
	switch a.Kind() {
	case reflect.Pointer:
		respell(a.Elem(), b.Elem())
	case reflect.Struct:
		for i := range a.NumField() {
			respell(a.Field(i), b.Field(i))
		}
	case reflect.Slice:
		for i := range min(a.Len(), b.Len()) {
			respell(a.Index(i), b.Index(i))
		}
	case reflect.Map:
		for key, value := range b.Seq2() {
			settable := reflect.New(value.Type()).Elem()
			settable.Set(value)
			respell(a.MapIndex(key), settable)
			b.SetMapIndex(key, settable)
		}
	}
}
