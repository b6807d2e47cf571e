package fields

import (
	"encoding/json"
	"reflect"
	"slices"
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
	case isList && (v.Kind() == reflect.Slice || v.Kind() == reflect.Array):
		for i := range min(len(items), v.Len()) {
			dropUnset(v.Index(i), items[i])
		}
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		for key, value := range v.Seq2() {
			dropUnset(value, tree[key.String()])
		}
	case v.Kind() == reflect.Struct:
		dropUnsetFields(v, tree, nil)
	}
}

// dropUnsetFields handles a struct, which may be embedded in others. Their fields' names are taken.
func dropUnsetFields(v reflect.Value, tree Tree, taken []string) {
	var embedded []reflect.Value
	for _, field := range fieldsOf(v.Type()) {
		value := v.Field(field.index)
		encoded, present := tree[field.name]
		if field.inlined {
			embedded = append(embedded, reflect.Indirect(value))
		} else if present && !slices.Contains(taken, field.name) {
			taken = append(taken, field.name)
			dropUnset(value, encoded)
			if encoded == nil || field.optionalStruct && (value.IsZero() || Equal(encoded, Tree{})) {
				delete(tree, field.name)
			}
		}
	}
	for _, inner := range embedded {
		if inner.IsValid() {
			dropUnsetFields(inner, tree, taken)
		}
	}
}
