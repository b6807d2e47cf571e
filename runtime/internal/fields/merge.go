package fields

import (
	"encoding/json"
	"errors"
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
	baseTree, errBase := Encode(base, contested)
	myTree, errMine := Encode(mine, contested)
	theirTree, errTheirs := Encode(theirs, contested)
	if err := errors.Join(errBase, errMine, errTheirs); err != nil {
		return nil, err
	}
	tree, err := merger{mineWins: mine.GetResourceVersion() == ""}.objects("", baseTree, myTree, theirTree)
	if err != nil {
		return nil, err
	}
	decoded, err := Decode(tree, mine)
	return With(merged, decoded, contested), err
}

// MergeTrees is [Merge] for JSON.
func MergeTrees(base, mine, theirs Tree) (Tree, error) {
	return merger{}.objects("", base, mine, theirs)
}

type merger struct {
	mineWins bool
	// whole says not to merge within a value.
	whole bool
}

func (m merger) value(path string, base, mine, theirs Value) (Value, error) {
	switch {
	case Equal(mine, base):
		return theirs, nil
	case Equal(theirs, base), Equal(theirs, mine):
		return mine, nil
	}
	var (
		merged Value
		empty  bool
		err    error
	)
	trees, areTrees := all[Tree](base, mine, theirs)
	lists, areLists := all[[]Value](base, mine, theirs)
	switch {
	case areTrees && !m.whole:
		var tree Tree
		tree, err = m.objects(path, trees[0], trees[1], trees[2])
		merged, empty = tree, len(tree) == 0
	case areLists:
		var list []Value
		list, err = m.lists(path, lists[0], lists[1], lists[2])
		merged, empty = list, len(list) == 0
	default:
		return mine, m.conflict(path)
	}
	if empty && (unset(mine) || unset(theirs)) {
		return absent{}, err
	}
	return merged, err
}

// all converts the values to T, if each is one or is unset. omitempty hides an empty map or list.
func all[T Tree | []Value](values ...Value) ([]T, bool) {
	out := make([]T, len(values))
	for i, value := range values {
		var ok bool
		if out[i], ok = value.(T); !ok && !unset(value) {
			return nil, false
		}
	}
	return out, true
}

func (m merger) conflict(path string) error {
	if m.mineWins {
		return nil
	}
	return fmt.Errorf("another writer changed %s too", strings.TrimPrefix(path, "."))
}

func (m merger) objects(path string, base, mine, theirs Tree) (Tree, error) {
	merged := Tree{}
	for _, name := range names(base, mine, theirs) {
		value, err := m.value(path+"."+name, member(base, name), member(mine, name), member(theirs, name))
		if err != nil {
			return nil, err
		}
		setMember(merged, name, value)
	}
	return merged, nil
}

// lists merges finalizers as a set, and items that have a key by that key. Their
// order is kept, and our new items go last.
func (m merger) lists(path string, base, mine, theirs []Value) ([]Value, error) {
	key := listKey(base, mine, theirs)
	baseItems, myItems, theirItems := byID(base, key), byID(mine, key), byID(theirs, key)
	kept := slices.DeleteFunc(ids(base, key), func(name string) bool { return myItems[name] == nil })
	reordered := len(kept) > len(mine) || !slices.Equal(kept, ids(mine[:len(kept)], key))
	// Half of each writer's condition or owner reference would be one that neither wrote.
	m.whole = key != "name"
	mergeable := key != "" || path == ".metadata.finalizers"
	if !mergeable || baseItems == nil || myItems == nil || theirItems == nil || reordered && !m.whole {
		return mine, m.conflict(path)
	}
	merged, done := []Value{}, map[string]bool{}
	for _, name := range slices.Concat(ids(theirs, key), ids(mine, key)) {
		item, err := m.value(path+"["+name+"]", member(baseItems, name), member(myItems, name), member(theirItems, name))
		if err != nil {
			return nil, err
		}
		// One side removed an item and the other added to it: no item is left to hold that.
		if !unset(item) && id(item, key) != name {
			return mine, m.conflict(path + "[" + name + "]")
		}
		if !unset(item) && !done[name] {
			merged, done[name] = append(merged, item), true
		}
	}
	return merged, nil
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
	if tree, ok := item.(Tree); ok && key != "" {
		item = tree[key]
	} else if key != "" {
		return ""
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

// jsonText spells a JSON value, so that it can be a map key.
func jsonText(value Value) string {
	data, _ := json.Marshal(value) // it was JSON before
	return string(data)
}

// pair returns, for each item of after, the index of the item of before that it
// continues, or -1. Items go by their key. Without one an equal item comes first,
// and then whatever is left at the same position.
func pair(before, after []Value) []int {
	key := listKey(before, after)
	identify := jsonText
	if key != "" {
		identify = func(item Value) string { return id(item, key) }
	}
	free := map[string][]int{}
	for i, item := range before {
		name := identify(item)
		free[name] = append(free[name], i)
	}
	source, taken := make([]int, len(after)), make([]bool, len(before))
	for j, item := range after {
		source[j] = -1
		if name := identify(item); len(free[name]) > 0 {
			source[j], free[name] = free[name][0], free[name][1:]
			taken[source[j]] = true
		}
	}
	for j := range min(len(before), len(after)) {
		if key == "" && source[j] < 0 && !taken[j] {
			source[j] = j
		}
	}
	return source
}
