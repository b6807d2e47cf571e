package fields

import (
	"encoding/json"
	"slices"
)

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
