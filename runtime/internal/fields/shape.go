// Package fields compares, encodes and merges API objects as the server stores
// them: by JSON name, with omitempty applied and quantities and times normalised.
// It walks the Go values, which is much cheaper than encoding both sides.
package fields

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// form is how a Go type appears in JSON.
type form uint8

const (
	scalar    form = iota
	binary         // []byte
	quantity       // resource.Quantity
	timestamp      // metav1.Time
	opaque         // encodes itself
	dynamic        // an interface
	pointer
	list
	mapping
	object
)

// shape is what is worked out once for each Go type.
type shape struct {
	form   form
	elem   *shape  // of a pointer, list or mapping
	fields []field // of an object
}

// field is a JSON member of a struct, with embedded structs flattened.
type field struct {
	*shape
	name                string
	index               []int
	typ                 reflect.Type
	omitEmpty, omitZero bool
	mergeKey            string
}

var shapes sync.Map // reflect.Type to *shape

func shapeOf(t reflect.Type) *shape {
	s, ok := shapes.Load(t)
	if !ok {
		s, _ = shapes.LoadOrStore(t, build(t, map[reflect.Type]*shape{}))
	}
	return s.(*shape)
}

func build(t reflect.Type, seen map[reflect.Type]*shape) *shape {
	if s := seen[t]; s != nil {
		return s
	}
	s := &shape{form: formOf(t)}
	seen[t] = s
	switch s.form {
	case pointer, list, mapping:
		s.elem = build(t.Elem(), seen)
	case object:
		s.fields = members(t, seen)
	}
	return s
}

func formOf(t reflect.Type) form {
	switch p := reflect.PointerTo(t); {
	case t == reflect.TypeFor[resource.Quantity]():
		return quantity
	case t == reflect.TypeFor[metav1.Time]():
		return timestamp
	case p.Implements(reflect.TypeFor[metav1.ObjectMetaAccessor]()) && t.Kind() == reflect.Struct:
		return object // a kind has sections even if it encodes itself
	case p.Implements(reflect.TypeFor[json.Marshaler]()), p.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return opaque
	}
	switch t.Kind() {
	case reflect.Interface:
		return dynamic
	case reflect.Pointer:
		return pointer
	case reflect.Map:
		return mapping
	case reflect.Struct:
		return object
	case reflect.Array:
		return opaque
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return binary
		}
		return list
	}
	return scalar
}

// members lists t's JSON members. It goes breadth first so that, as in
// encoding/json, the shallowest of two fields with one name wins.
func members(t reflect.Type, seen map[reflect.Type]*shape) []field {
	var out []field
	embedded := []field{{typ: t}}
	for next := 0; next < len(embedded); next++ {
		parent := embedded[next]
		for sf := range parent.typ.Fields() {
			tag := sf.Tag.Get("json")
			name, rest, _ := strings.Cut(tag, ",")
			f := field{name: name, typ: sf.Type, index: append(slices.Clone(parent.index), sf.Index...)}
			inner := sf.Type
			if inner.Kind() == reflect.Pointer {
				inner = inner.Elem()
			}
			if sf.Anonymous && name == "" && inner.Kind() == reflect.Struct {
				if !slices.ContainsFunc(embedded, func(e field) bool { return e.typ == inner }) {
					embedded = append(embedded, field{typ: inner, index: f.index})
				}
				continue
			}
			if name == "" {
				f.name = sf.Name
			}
			if tag == "-" || !sf.IsExported() || slices.ContainsFunc(out, func(o field) bool { return o.name == f.name }) {
				continue
			}
			options := strings.Split(rest, ",")
			f.omitEmpty, f.omitZero = slices.Contains(options, "omitempty"), slices.Contains(options, "omitzero")
			f.shape, f.mergeKey = build(sf.Type, seen), sf.Tag.Get("patchMergeKey")
			out = append(out, f)
		}
	}
	return out
}

func (s *shape) field(name string) *field {
	for i := range s.fields {
		if s.fields[i].name == name {
			return &s.fields[i]
		}
	}
	return nil
}

// get returns the field's value in v; behind a nil embedded pointer, its zero value.
func (f *field) get(v reflect.Value) reflect.Value {
	value, err := v.FieldByIndexErr(f.index)
	if err != nil {
		return reflect.Zero(f.typ)
	}
	return value
}

// settable returns the field in v, allocating embedded pointers on the way.
func (f *field) settable(v reflect.Value) reflect.Value {
	for _, i := range f.index {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() {
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v
}

// absent reports whether JSON leaves the field out or makes it null.
func (f *field) absent(v reflect.Value) bool {
	if f.omitZero && isZero(v) {
		return true
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return v.IsNil()
	case reflect.Slice, reflect.Map:
		return v.IsNil() || f.omitEmpty && v.Len() == 0
	case reflect.Struct:
		return f.form == timestamp && isZero(v)
	}
	return f.omitEmpty && v.IsZero()
}

func isZero(v reflect.Value) bool {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		return true
	}
	if z, ok := reflect.TypeAssert[interface{ IsZero() bool }](address(v)); ok {
		return z.IsZero()
	}
	return v.IsZero()
}

// address returns a pointer to v, or to a copy, so that pointer methods can be called.
func address(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v.Addr()
	}
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p
}

func keyName(key reflect.Value) string {
	if key.Kind() == reflect.String {
		return key.String()
	}
	return fmt.Sprint(key.Interface())
}
