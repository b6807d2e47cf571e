package fields

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
)

// EncodeSet returns the JSON of what is set in a struct, for an apply. encoding/json
// also writes null for a nil field, and a zero struct in spite of omitempty; an
// apply would come to own those, as in targetPort: 0 and resources: {}.
func EncodeSet[T any](obj T) (Tree, error) {
	var tree Tree
	err := Convert(obj, &tree)
	dropUnset(reflect.ValueOf(obj), tree)
	return tree, err
}

// dropUnset walks a Go value beside its encoding, from which it deletes.
func dropUnset(v reflect.Value, encoded Value) {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	tree, isTree := encoded.(Tree)
	items, isList := encoded.([]Value)
	if !isTree && !isList || !v.IsValid() || reflect.PointerTo(v.Type()).Implements(reflect.TypeFor[json.Marshaler]()) {
		return
	}
	switch {
	case isList:
		for i, item := range items {
			dropUnset(v.Index(i), item)
		}
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		for key, value := range v.Seq2() {
			dropUnset(value, tree[key.String()])
		}
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			dropUnsetField(field, value, tree)
		}
	}
}

func dropUnsetField(field reflect.StructField, v reflect.Value, tree Tree) {
	if inlined(field) {
		dropUnset(v, tree)
		return
	}
	name := cmp.Or(jsonName(field), field.Name)
	encoded, present := tree[name]
	if !present || !field.IsExported() && !field.Anonymous {
		return
	}
	dropUnset(v, encoded)
	optional := v.Kind() == reflect.Struct && strings.Contains(field.Tag.Get("json"), ",omit")
	if encoded == nil || optional && (v.IsZero() || Equal(encoded, Tree{})) {
		delete(tree, name)
	}
}
