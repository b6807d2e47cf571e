package fields

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/window"
)

// Merge returns theirs with the edits that lead from base to mine in some
// sections. Like [With], the result shares memory with the arguments.
//
// It fails where both sides changed one field, unless mine has no resourceVersion:
// such an object was never read, and what is set in it is meant to be stored.
func Merge(base, mine, theirs client.Object, sections window.Sections) (client.Object, error) {
	edited := Differing(base, mine, sections)
	contested := Differing(base, theirs, edited)
	merged := With(theirs, mine, edited&^contested)
	if contested == 0 {
		return merged, nil
	}
	var both conflicts
	tree := both.mergeObjects("", Encode(base, contested), Encode(mine, contested), Encode(theirs, contested))
	if len(both) > 0 && mine.GetResourceVersion() != "" {
		return nil, fmt.Errorf("another writer changed %s too", strings.TrimPrefix(both[0], "."))
	}
	decoded, err := Decode(tree, mine)
	return With(merged, decoded, contested), err
}

// conflicts collects the paths that both sides changed. The merge takes mine there.
type conflicts []string

func (c *conflicts) at(path string, mine Value) Value {
	*c = append(*c, path)
	return mine
}

// merge merges one member or item. whole says not to merge within an object.
func (c *conflicts) merge(path string, base, mine, theirs Value, whole bool) (merged Value) {
	trees, areTrees := all[Tree](base, mine, theirs)
	lists, areLists := all[[]Value](base, mine, theirs)
	// What the other side added may be half a struct, unless it is a label or an annotation.
	removed := !unset(base) && (unset(mine) || unset(theirs)) && !strings.HasPrefix(path, ".metadata.")
	switch {
	case Equal(mine, base):
		return theirs
	case Equal(theirs, base), Equal(theirs, mine):
		return mine
	case areTrees && !whole && !removed:
		merged = c.mergeObjects(path, trees[0], trees[1], trees[2])
	case areLists:
		merged = c.mergeLists(path, lists[0], lists[1], lists[2])
	default:
		return c.at(path, mine)
	}
	if (unset(mine) || unset(theirs)) && len(children(merged)) == 0 {
		return absent{}
	}
	return merged
}

// all converts the values to T, if each is one or is unset. omitempty hides an empty map or list.
func all[T Tree | []Value](values ...Value) (out [3]T, ok bool) {
	for i, value := range values {
		if out[i], ok = value.(T); !ok && !unset(value) {
			return out, false
		}
	}
	return out, true
}

func (c *conflicts) mergeObjects(path string, base, mine, theirs Tree) Tree {
	merged := Tree{}
	for _, name := range names(base, mine, theirs) {
		setMember(merged, name, c.merge(path+"."+name, member(base, name), member(mine, name), member(theirs, name), false))
	}
	return merged
}

// mergeLists merges finalizers as a set, and items that have a key by that key.
// Their order is kept, and our new items go last.
func (c *conflicts) mergeLists(path string, base, mine, theirs []Value) Value {
	key := listKey(base, mine, theirs)
	baseItems, myItems, theirItems := byID(base, key), byID(mine, key), byID(theirs, key)
	kept := slices.DeleteFunc(ids(base, key), func(name string) bool { return myItems[name] == nil })
	reordered := len(kept) > len(mine) || !slices.Equal(kept, ids(mine[:len(kept)], key))
	mergeable := key != "" || path == ".metadata.finalizers"
	if !mergeable || baseItems == nil || myItems == nil || theirItems == nil || reordered && key == "name" {
		return c.at(path, mine)
	}
	merged := []Value{}
	onlyMine := slices.DeleteFunc(ids(mine, key), func(name string) bool { return theirItems[name] != nil })
	for _, name := range slices.Concat(ids(theirs, key), onlyMine) {
		// Half of each writer's condition or owner reference would be one that neither wrote.
		whole := key != "name"
		if item := c.merge(path+"["+name+"]", member(baseItems, name), member(myItems, name), member(theirItems, name), whole); !unset(item) {
			merged = append(merged, item)
		}
	}
	return merged
}

// listKey returns the member that tells apart the items of each list, or "" if
// there is none. The schema is unknown, so this goes by Kubernetes' conventions.
func listKey(lists ...[]Value) string {
	for _, key := range []string{"uid", "name", "type"} {
		if !slices.ContainsFunc(lists, func(list []Value) bool { return byID(list, key) == nil }) {
			return key
		}
	}
	return ""
}

// id returns an item's key member. With no key, the item is its own id.
func id(item Value, key string) string {
	if tree, _ := item.(Tree); key != "" {
		item = tree[key]
	}
	text, _ := item.(string)
	return text
}

func ids(list []Value, key string) []string {
	out := make([]string, len(list))
	for i, item := range list {
		out[i] = id(item, key)
	}
	return out
}

// byID returns the items by their ids, or nil unless each has one of its own.
func byID(list []Value, key string) Tree {
	items := make(Tree, len(list))
	for _, item := range list {
		name := id(item, key)
		if _, taken := items[name]; taken || name == "" {
			return nil
		}
		items[name] = item
	}
	return items
}
