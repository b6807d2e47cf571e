package fields

import (
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/api/resource"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Tree is a decoded JSON object.
type Tree = map[string]any

// Quantity is how a resource.Quantity appears in a [Tree].
type Quantity string

// Equal compares by amount, so that 1024 equals 1Ki.
func (q Quantity) Equal(other Quantity) bool {
	return resource.MustParse(string(q)).Equal(resource.MustParse(string(other)))
}

// EncodeSet returns what is set in obj: its JSON without null members, and without
// the zero structs that encoding/json keeps in spite of omitempty. It shares
// nothing that is mutable with obj, except byte slices.
func EncodeSet(obj Object) (Tree, error) {
	e := encoder{onlySet: true}
	s, v := root(obj)
	tree, _ := e.value(s, v).(Tree)
	return tree, e.err
}

type encoder struct {
	onlySet   bool
	keepFalse bool // even under omitempty, so that a default of true cannot replace it
	err       error
}

func (e *encoder) value(s *shape, v reflect.Value) any {
	switch s.form {
	case scalar:
		return plain(v)
	case binary:
		if v.IsNil() {
			return []byte{}
		}
		return v.Bytes()
	case quantity:
		q := as[resource.Quantity](v)
		return Quantity(q.String())
	case timestamp, opaque:
		return e.viaJSON(v)
	case pointer, dynamic:
		if v.IsNil() {
			return nil
		}
		return e.value(s.deref(v))
	case list:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = e.value(s.elem, v.Index(i))
		}
		return items
	case mapping:
		tree := make(Tree, v.Len())
		for it := v.MapRange(); it.Next(); {
			tree[keyName(it.Key())] = e.value(s.elem, it.Value())
		}
		return tree
	}
	tree := Tree{}
	for i := range s.fields {
		f := &s.fields[i]
		if value := e.member(f, f.get(v)); value != nil {
			tree[f.name] = value
		}
	}
	return tree
}

// member returns nil for a field that is left out.
func (e *encoder) member(f *field, v reflect.Value) any {
	if e.keepFalse && v.Kind() == reflect.Bool {
		return e.value(f.shape, v)
	}
	if f.absent(v) || e.onlySet && (f.omitEmpty || f.omitZero) && v.Kind() == reflect.Struct && f.blank(v) {
		return nil
	}
	return e.value(f.shape, v)
}

// blank reports whether v is stored like its type's zero value. A quantity that
// was set to 0 is not: it has a format.
func (s *shape) blank(v reflect.Value) bool {
	return v.IsZero() || s.form == object && s.equal(v, reflect.Zero(v.Type()))
}

// deref follows a pointer or interface that is not nil.
func (s *shape) deref(v reflect.Value) (*shape, reflect.Value) {
	if s.form == pointer {
		return s.elem, v.Elem()
	}
	return shapeOf(v.Elem().Type()), v.Elem()
}

func (e *encoder) viaJSON(v reflect.Value) (out any) {
	data, err := json.Marshal(address(v).Interface())
	if err == nil {
		err = kjson.Unmarshal(data, &out)
	}
	if err != nil {
		e.err = err
	}
	return out
}

// plain drops a scalar's named type, so that trees compare with decoded JSON.
func plain(v reflect.Value) any {
	switch {
	case v.Kind() == reflect.String && v.Type() != reflect.TypeFor[json.Number]():
		return v.String()
	case v.Kind() == reflect.Bool:
		return v.Bool()
	case v.CanInt():
		return v.Int()
	}
	return v.Interface()
}

// Empty reports whether JSON would hold nothing of *v.
func Empty[T any](v *T) bool {
	e := encoder{onlySet: true}
	value := e.value(shapeOf(reflect.TypeFor[T]()), reflect.ValueOf(v).Elem())
	tree, isTree := value.(Tree)
	return e.err == nil && (value == nil || isTree && len(tree) == 0)
}

// RequiredZeros returns the members that JSON keeps of a top-level struct whose
// value is zero. It returns nil if there are none, or the struct is not zero.
func RequiredZeros(obj Object, name string) Tree {
	s, v := root(obj)
	f := s.field(name)
	if f == nil || f.form != object || !f.blank(f.get(v)) {
		return nil
	}
	e := encoder{onlySet: true}
	if tree, _ := e.value(f.shape, f.get(v)).(Tree); len(tree) > 0 {
		return tree
	}
	return nil
}
