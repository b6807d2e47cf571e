package fields

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Equal reports whether a and b would be stored alike.
func Equal[T any](a, b T) bool {
	return shapeOf(reflect.TypeFor[T]()).equal(reflect.ValueOf(&a).Elem(), reflect.ValueOf(&b).Elem())
}

func (s *shape) equal(a, b reflect.Value) bool {
	switch s.form {
	case scalar:
		return a.Equal(b)
	case binary:
		return bytes.Equal(a.Bytes(), b.Bytes())
	case quantity:
		return as[resource.Quantity](a).Equal(as[resource.Quantity](b))
	case timestamp:
		return as[metav1.Time](a).Unix() == as[metav1.Time](b).Unix()
	case opaque:
		if reflect.DeepEqual(address(a).Interface(), address(b).Interface()) {
			return true
		}
		return sameJSON(a, b)
	case pointer, dynamic:
		if a.IsNil() || b.IsNil() {
			return a.IsNil() == b.IsNil()
		}
		if a, b = a.Elem(), b.Elem(); s.form == pointer {
			return s.elem.equal(a, b)
		}
		if a.Type() != b.Type() {
			return sameJSON(a, b)
		}
		return shapeOf(a.Type()).equal(a, b)
	case list:
		return s.equalLists(a, b)
	case mapping:
		return s.equalMaps(a, b)
	}
	for i := range s.fields {
		if f := &s.fields[i]; !f.same(f.get(a), f.get(b)) {
			return false
		}
	}
	return true
}

// same is equal for a struct member, where nil and empty differ unless omitted.
func (f *field) same(a, b reflect.Value) bool {
	if (f.form == list || f.form == mapping || f.form == binary) && !f.omitEmpty && a.IsNil() != b.IsNil() {
		return false
	}
	return f.equal(a, b)
}

func (s *shape) equalLists(a, b reflect.Value) bool {
	if a.Len() != b.Len() {
		return false
	}
	for i := range a.Len() {
		if !s.elem.equal(a.Index(i), b.Index(i)) {
			return false
		}
	}
	return true
}

func (s *shape) equalMaps(a, b reflect.Value) bool {
	if a.Len() != b.Len() || a.Len() == 0 {
		return a.Len() == b.Len()
	}
	if texts, ok := reflect.TypeAssert[map[string]string](a); ok {
		return maps.Equal(texts, as[map[string]string](b))
	}
	for it := a.MapRange(); it.Next(); {
		if other := b.MapIndex(it.Key()); !other.IsValid() || !s.elem.equal(it.Value(), other) {
			return false
		}
	}
	return true
}

// sameJSON compares encodings, apart from key order and spacing. A value that
// cannot be encoded equals nothing, so that its write is tried and fails aloud.
func sameJSON(a, b reflect.Value) bool {
	var e encoder
	x, errX := json.Marshal(e.viaJSON(a))
	y, errY := json.Marshal(e.viaJSON(b))
	return e.err == nil && errX == nil && errY == nil && bytes.Equal(x, y)
}

func as[T any](v reflect.Value) T {
	t, _ := reflect.TypeAssert[T](v)
	return t
}
