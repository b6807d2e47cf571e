package fields

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Holds reports whether applying body would provably change nothing: its owner
// manages exactly the fields in body, and stored has the same values there.
// builtIn says that the kind is one of kube-apiserver's own, whose defaults are known.
func Holds(body, stored Value, owned Set, builtIn bool) bool {
	wanted := owned.contents(body)
	if len(wanted) != len(owned.inside) {
		return false
	}
	// Others' members and items may lie between ours, but ours must be in order.
	for _, c := range owned.contents(stored) {
		if len(wanted) == 0 || c.step != wanted[0].step {
			continue
		}
		set, has := owned.inside[c.step]
		if !has || set.inside != nil && !Holds(wanted[0].value, c.value, set, builtIn) ||
			set.inside == nil && !sameAtom(c.step, wanted[0].value, c.value, builtIn) {
			return false
		}
		wanted = wanted[1:]
	}
	return len(wanted) == 0
}

// atomicDefaults holds the defaults that kube-apiserver puts inside two atomic
// values which most workloads have. Holds could not decide there without them.
var atomicDefaults = map[string]Tree{
	"f:fieldRef": {"apiVersion": "v1"},
	"f:volumeClaimTemplates": {
		"apiVersion": "v1", "kind": "PersistentVolumeClaim", "volumeMode": "Filesystem", "status": Tree{"phase": "Pending"},
	},
}

// sameAtom is [Equal], except that one side may lack a member whose value is its default.
func sameAtom(step string, a, b Value, builtIn bool) bool {
	return !slices.ContainsFunc(appendChanges(nil, "", a, b), func(c Change) bool {
		value, known := atomicDefaults[step][c.Path[strings.LastIndexByte(c.Path, '.')+1:]]
		defaulted := unset(c.old) && Equal(c.new, value) || unset(c.new) && Equal(c.old, value)
		return !builtIn || !known || !defaulted
	})
}

// Claims cuts body, an edited copy of stored, down to what an apply should own:
// what is ours already and what was edited. The server's defaults and other
// writers' fields go. all is the fields of every manager.
func Claims(body, stored Value, ours, all Set) Value {
	if all.inside == nil || isObject(body) != isObject(stored) || !isObject(body) && !all.keepsOrder(body, stored) {
		return body // it is atomic or new, or only the whole of it can say its order
	}
	before, members, items := Tree{}, Tree{}, []Value{}
	for _, c := range all.contents(stored) {
		before[c.step] = c.value
	}
	for _, c := range all.contents(body) {
		set, owned := ours.inside[c.step]
		if !owned && Equal(c.value, member(before, c.step)) {
			continue
		}
		claimed := Claims(c.value, before[c.step], set, all.inside[c.step])
		if isObject(body) {
			members[strings.TrimPrefix(c.step, "f:")] = claimed
			continue
		}
		if item, ok := c.value.(Tree); ok && !owned {
			// Without its keys, an edit to someone else's item would name no item.
			claimed = maps.Clone(claimed.(Tree))
			for _, name := range all.keys {
				setMember(claimed.(Tree), name, member(item, name))
			}
		}
		items = append(items, claimed)
	}
	if isObject(body) {
		return members
	}
	return items
}

// keepsOrder reports whether list has stored's items in their order, each once, and any new ones last.
func (s Set) keepsOrder(list, stored Value) bool {
	old, edited := s.contents(stored), s.contents(list)
	position := map[string]int{}
	for i, c := range slices.Concat(old, edited) {
		position[c.step] = cmp.Or(position[c.step], i+1)
	}
	for i := 1; i < len(edited); i++ {
		if position[edited[i].step] <= position[edited[i-1].step] {
			return false
		}
	}
	return len(old) > 0 && len(edited) > 0
}

// Shows reports whether value has every field of the set.
func Shows(value Value, set Set) bool {
	missing := len(set.inside)
	for _, c := range set.contents(value) {
		if inside, has := set.inside[c.step]; has && (inside.inside == nil || Shows(c.value, inside)) {
			missing--
		}
	}
	return missing == 0
}

// HasEmptyObject reports whether there is an empty object anywhere in value.
func HasEmptyObject(value Value) bool {
	tree, isTree := value.(Tree)
	items, _ := value.([]Value)
	return isTree && len(tree) == 0 || slices.ContainsFunc(slices.AppendSeq(slices.Clip(items), maps.Values(tree)), HasEmptyObject)
}

// Empties reports whether body has an empty object of which its owner has managed members so far.
func Empties(body Value, owned Set) bool {
	return slices.ContainsFunc(owned.contents(body), func(c content) bool {
		set := owned.inside[c.step]
		return set.inside != nil && (Equal(c.value, Tree{}) || Empties(c.value, set))
	})
}
