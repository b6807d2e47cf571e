package fields

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Owned is a set of fields in the FieldsV1 format of managedFields.
type Owned Tree

// OwnedBy returns the union of the entries that match.
func OwnedBy(entries []metav1.ManagedFieldsEntry, match func(*metav1.ManagedFieldsEntry) bool) (Owned, error) {
	union := Tree{}
	for i := range entries {
		if entry := &entries[i]; entry.FieldsV1 != nil && match(entry) {
			var set Tree
			if err := kjson.Unmarshal(entry.FieldsV1.GetRawBytes(), &set); err != nil {
				return nil, err
			}
			unite(union, set)
		}
	}
	return union, nil
}

func unite(dst, src Tree) {
	for name, child := range src {
		from, _ := child.(Tree)
		if into, ok := dst[name].(Tree); ok {
			unite(into, from)
		} else {
			dst[name] = child
		}
	}
}

func (o Owned) child(name string) Owned {
	child, _ := o[name].(Tree)
	return child
}

// Covers reports whether the set has the field at path. It looks no further
// than the first list or whole value.
func (o Owned) Covers(path []string) bool {
	for _, step := range path {
		if !o.has("f:") {
			break
		}
		if o = o.child("f:" + step); o == nil {
			return false
		}
	}
	return true
}

func (o Owned) has(prefix string) bool {
	for name := range o {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// Claims cuts body, an edited copy of stored, down to what an apply should own:
// what is ours already and what was edited. The server's defaults and other
// writers' fields go. all, the fields of every manager, stands in for the
// schema: it shows which objects and lists merge, and by which keys.
func Claims(body, stored Tree, ours, all Owned) Tree {
	out := Tree{}
	for name, value := range body {
		if value, keep := claim(value, stored[name], ours.child("f:"+name), all.child("f:"+name)); keep {
			out[name] = value
		}
	}
	return out
}

func claim(value, stored any, ours, all Owned) (any, bool) {
	if ours == nil && Equal(value, stored) {
		return nil, false
	}
	switch value := value.(type) {
	case Tree:
		if was, ok := stored.(Tree); ok && len(all) > 0 {
			tree := Claims(value, was, ours, all)
			return tree, len(tree) > 0 || ours != nil && len(ours) == 0
		}
	case []any:
		if was, ok := stored.([]any); ok && (all.has("k:") || all.has("v:")) {
			items := claimItems(value, was, ours, all)
			return items, len(items) > 0
		}
	}
	return value, true
}

func claimItems(items, stored []any, ours, all Owned) []any {
	var out []any
	for _, item := range items {
		name, key := all.element(item)
		i := slices.IndexFunc(stored, func(s any) bool { return hasKey(s, key) })
		tree, isTree := item.(Tree)
		mine := ours.child(name)
		switch {
		case name == "" && !slices.ContainsFunc(stored, func(s any) bool { return Equal(s, item) }):
			out = append(out, item)
		case name == "" || i < 0 || mine == nil && Equal(item, stored[i]):
		case !isTree || len(all.child(name)) == 0:
			out = append(out, item)
		default:
			was, _ := stored[i].(Tree)
			claimed := Claims(tree, was, mine, all.child(name))
			if keys, _ := key.(Tree); mine == nil {
				maps.Copy(claimed, keys)
			}
			out = append(out, claimed)
		}
	}
	return out
}

// element finds the entry that stands for a list item, and its key or value.
func (o Owned) element(item any) (name string, key any) {
	for name := range o {
		var key any
		if len(name) > 2 && kjson.Unmarshal([]byte(name[2:]), &key) == nil && hasKey(item, key) {
			return name, key
		}
	}
	return "", nil
}

func hasKey(item, key any) bool {
	keys, ok := key.(Tree)
	if !ok {
		return Equal(item, key)
	}
	tree, _ := item.(Tree)
	for name, value := range keys {
		if !Equal(tree[name], value) {
			return false
		}
	}
	return true
}
