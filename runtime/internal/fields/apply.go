package fields

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Holds reports whether applying body would provably change nothing: its owner
// manages exactly the fields in body, and stored has the same values there.
func Holds(body, stored Tree, owned *Set) bool {
	if body = maps.Clone(body); Equal(body["metadata"], Tree{}) {
		delete(body, "metadata")
	}
	return holds(body, stored, owned)
}

func holds(body, stored Value, owned *Set) bool {
	wanted := contents(owned, body)
	if len(wanted) != len(steps(owned)) {
		return false
	}
	// Others' members and items may lie between ours, but ours must be in order.
	for _, c := range contents(owned, stored) {
		if len(wanted) == 0 || !c.step.Equals(wanted[0].step) {
			continue
		}
		inside, has := descend(owned, c.step)
		if !has || inside != nil && !holds(wanted[0].value, c.value, inside) ||
			inside == nil && !equalWith(atomicDefaults[c.step.String()], wanted[0].value, c.value) {
			return false
		}
		wanted = wanted[1:]
	}
	return len(wanted) == 0
}

// atomicDefaults holds the defaults that kube-apiserver puts inside two atomic
// values which most workloads have. Holds could not decide there without them.
var atomicDefaults = map[string]Tree{
	".fieldRef": {"apiVersion": "v1"},
	".volumeClaimTemplates": {
		"apiVersion": "v1", "kind": "PersistentVolumeClaim", "volumeMode": "Filesystem", "status": Tree{"phase": "Pending"},
	},
}

// equalWith is [Equal], except that a member which one side lacks counts as its default.
func equalWith(defaults Tree, a, b Value) bool {
	if lists, ok := all[[]Value](a, b); ok && defaults != nil {
		return slices.EqualFunc(lists[0], lists[1], func(x, y Value) bool { return equalWith(defaults, x, y) })
	}
	if defaults == nil || !isObject(a) || !isObject(b) {
		return Equal(a, b)
	}
	x, y := a.(Tree), b.(Tree)
	return !slices.ContainsFunc(names(x, y), func(name string) bool {
		value := func(tree Tree) Value {
			if set, ok := tree[name]; ok {
				return set
			}
			return member(defaults, name)
		}
		return !equalWith(defaults, value(x), value(y))
	})
}

// Claims cuts body, an edited copy of stored, down to what an apply should own:
// what is ours already and what was edited. The server's defaults and other
// writers' fields go. all is the fields of every manager.
func Claims(body, stored Tree, ours, all *Set) Tree {
	out := Tree{}
	for name, value := range body {
		if value, keep := claim(fieldpath.FieldNameElement(name), value, member(stored, name), ours, all); keep {
			out[name] = value
		}
	}
	return out
}

// claim handles one member or item of the objects that ours and all describe.
func claim(step fieldpath.PathElement, value, stored Value, ours, all *Set) (claimed Value, keep bool) {
	ours, owned := descend(ours, step)
	if !owned && Equal(value, stored) {
		return nil, false
	}
	all, _ = descend(all, step)
	tree, isTree := value.(Tree)
	storedTree, wasTree := stored.(Tree)
	items, isList := value.([]Value)
	storedItems, wasList := stored.([]Value)
	switch {
	case all != nil && isTree && wasTree:
		return Claims(tree, storedTree, ours, all), true
	case all != nil && isList && wasList:
		return claimItems(items, storedItems, ours, all), true
	}
	return value, true
}

func claimItems(items, stored []Value, ours, all *Set) []Value {
	index := indexItems(all)
	before := Tree{}
	for _, item := range stored {
		before[index.keyOf(item)] = item
	}
	out := []Value{}
	for _, item := range items {
		step := index.steps[index.keyOf(item)]
		claimed, keep := claim(step, item, member(before, index.keyOf(item)), ours, all)
		if _, owned := descend(ours, step); !owned && isObject(claimed) {
			// Without its keys, an edit to someone else's item would name no item.
			tree := maps.Clone(claimed.(Tree))
			for _, name := range index.keys {
				setMember(tree, name, member(item.(Tree), name))
			}
			claimed = tree
		}
		if keep {
			out = append(out, claimed)
		}
	}
	return out
}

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
	if !v.IsValid() || reflect.PointerTo(v.Type()).Implements(reflect.TypeFor[json.Marshaler]()) {
		return
	}
	tree, isTree := encoded.(Tree)
	items, isList := encoded.([]Value)
	switch {
	case isList:
		for i, item := range items {
			dropUnset(v.Index(i), item)
		}
	case isTree && v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		for key, value := range v.Seq2() {
			dropUnset(value, tree[key.String()])
		}
	case isTree && v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			dropUnsetField(field, value, tree)
		}
	}
}

func dropUnsetField(field reflect.StructField, v reflect.Value, tree Tree) {
	if inlined(field) != nil {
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
