package fields

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Go value shows neither unknown members nor whether a zero is stored. These
// methods correct a patch by what the server turns out to hold.

// Blind reports whether the patch could replace a stored object whole. It then needs [Patch.Over].
func (p Patch) Blind() bool {
	return p.positional && slices.ContainsFunc(p.ops, func(o op) bool { return o.blind })
}

// Over returns the patch with each object that stored already has set member by member.
func (p Patch) Over(stored Tree) Patch {
	var ops []op
	var set func(path []string, value, present any)
	set = func(path []string, value, present any) {
		members, isTree := value.(Tree)
		if have, ok := present.(Tree); ok && isTree {
			for _, name := range slices.Sorted(maps.Keys(members)) {
				set(append(slices.Clip(path), name), members[name], have[name])
			}
			return
		}
		ops = append(ops, op{verb: "add", path: path, value: value})
	}
	for _, o := range p.ops {
		if o.blind {
			set(o.path, o.value, lookup(stored, o.was))
		} else {
			ops = append(ops, o)
		}
	}
	p.ops = ops
	return p
}

func lookup(value any, path []string) any {
	for _, step := range path {
		switch parent := value.(type) {
		case Tree:
			value = parent[step]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i >= len(parent) {
				return nil
			}
			value = parent[i]
		default:
			return nil
		}
	}
	return value
}

// Refilled returns the edits that store an explicit zero wherever p left out one of
// want's, and result shows that the server put a default there.
func (p Patch) Refilled(result, want Object) (Patch, error) {
	// A merge patch would merge an empty map into the default.
	again := Patch{positional: true}
	exposed := slices.DeleteFunc(slices.Clone(p.ops), func(o op) bool {
		switch o.value.(type) {
		case Tree, []any:
			return false
		}
		return o.verb != "remove" || o.value == nil
	})
	if len(exposed) == 0 {
		return again, nil
	}
	missed, err := Diff(result, want, p.Changed, NoZeros)
	for _, m := range missed.ops {
		if m.verb == "remove" && m.value != nil && slices.ContainsFunc(exposed, func(o op) bool {
			return len(o.path) <= len(m.path) && slices.Equal(o.path, m.path[:len(o.path)])
		}) {
			again.Changed |= SectionOf(m.path[0])
			again.ops = append(again.ops, op{verb: "add", path: m.was, value: m.value})
		}
	}
	return again, err
}

var fieldPathSteps = strings.NewReplacer("[", ".", "]", "")

// Without returns the patch less the edits that a validation error names. If it
// names none of them, nothing is left.
func (p Patch) Without(invalid *metav1.StatusDetails) Patch {
	rest := p
	rest.ops = slices.DeleteFunc(slices.Clone(p.ops), func(o op) bool {
		return invalid != nil && slices.ContainsFunc(invalid.Causes, func(c metav1.StatusCause) bool {
			return fieldPathSteps.Replace(c.Field) == strings.Join(o.path, ".")
		})
	})
	if len(rest.ops) == 0 || len(rest.ops) == len(p.ops) {
		return Patch{}
	}
	return rest
}
