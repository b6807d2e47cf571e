package fields

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/window"
)

// Change is one place at which two objects differ.
type Change struct {
	// Path is a list of member names, and of list items in square brackets.
	Path     []string
	old, new Value
}

// String returns the path, as in status.conditions[Ready].reason.
func (c Change) String() string { return strings.ReplaceAll(strings.Join(c.Path, "."), ".[", "[") }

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

// Changes lists where two objects of one Go type differ: spec, then status, then metadata.
func Changes(a, b client.Object, among window.Sections) (changes []Change) {
	for _, section := range []window.Sections{window.Spec, window.Status, window.Metadata} {
		if Differing(a, b, section&among) != 0 {
			// What cannot be encoded shows as removed.
			x, _ := Encode(a, section)
			y, _ := Encode(b, section)
			changes = appendChanges(changes, nil, x, y)
		}
	}
	return changes
}

func appendChanges(changes []Change, path []string, a, b Value) []Change {
	if Equal(a, b) {
		return changes
	}
	x, y, format := children(a, b)
	if x == nil || y == nil {
		return append(changes, Change{slices.Clone(path), a, b})
	}
	for _, name := range names(x, y) {
		changes = appendChanges(changes, append(path, format(name)), member(x, name), member(y, name))
	}
	return changes
}

// children returns the members or items of two values by name, and how to show a
// name. It returns nil for values that can only be compared whole.
func children(a, b Value) (x, y Tree, format func(string) string) {
	before, wasList := a.([]Value)
	after, isList := b.([]Value)
	if !wasList || !isList {
		x, _ = a.(Tree)
		y, _ = b.(Tree)
		return x, y, func(name string) string { return name }
	}
	bracket := func(name string) string { return "[" + name + "]" }
	if key := listKey(before, after); key != "" {
		if x, y = byID(before, key), byID(after, key); Equal(x, y) {
			return nil, nil, nil // only the order changed
		}
		return x, y, bracket
	}
	x, y = Tree{}, Tree{}
	for i, item := range before {
		x[strconv.Itoa(i)] = item
	}
	for i, item := range after {
		y[strconv.Itoa(i)] = item
	}
	return x, y, bracket
}
