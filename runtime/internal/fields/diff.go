package fields

import (
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/window"
)

// Change is one place at which two objects differ.
type Change struct {
	// Path is, for example, status.conditions[Ready].reason.
	Path     string
	old, new Value
}

// Removes reports whether something that was there is gone.
func (c Change) Removes() bool { return unset(c.new) }

// MovesTimestamp reports whether a time that was already set has become another.
func (c Change) MovesTimestamp() bool {
	isTime := func(value Value) bool {
		text, _ := value.(string)
		_, err := time.Parse(time.RFC3339, text)
		return err == nil
	}
	return isTime(c.old) && isTime(c.new)
}

// Changes lists where two objects differ: spec, then status, then metadata.
func Changes(a, b client.Object, among window.Sections) (changes []Change) {
	for _, section := range []window.Sections{window.Spec, window.Status, window.Metadata} {
		if Differing(a, b, section&among) != 0 {
			changes = appendChanges(changes, "", Encode(a, section), Encode(b, section))
		}
	}
	return changes
}

func appendChanges(changes []Change, path string, a, b Value) []Change {
	if Equal(a, b) {
		return changes
	}
	x, y := children(a), children(b)
	if unset(a) || unset(b) || Equal(x, y) {
		return append(changes, Change{strings.TrimPrefix(path, "."), a, b})
	}
	for _, step := range names(x, y) {
		changes = appendChanges(changes, path+step, member(x, step), member(y, step))
	}
	return changes
}

// children returns a value's members or items by their steps in a path.
func children(value Value) Tree {
	out := Tree{}
	tree, _ := value.(Tree)
	for name, child := range tree {
		out["."+name] = child
	}
	items, _ := value.([]Value)
	key := listKey(items)
	for i, item := range items {
		if key == "" {
			out["["+strconv.Itoa(i)+"]"] = item
		} else {
			out["["+id(item, key)+"]"] = item
		}
	}
	return out
}
