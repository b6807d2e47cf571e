package fields

import (
	"maps"
	"slices"
	"strings"
)

// MaxOperations stays below the 10,000 that the server allows in a JSON patch.
const MaxOperations = 9000

// Patch is a JSON patch.
type Patch []Tree

// Encode returns the patch, locked on resourceVersion unless that is empty.
func (p Patch) Encode(resourceVersion string) ([]byte, error) {
	locked := append(Patch{}, p...)
	if resourceVersion != "" {
		locked.put("add", "/metadata/resourceVersion", resourceVersion)
	}
	return Marshal(locked)
}

func (p *Patch) put(op, path string, value Value) {
	if value == (absent{}) {
		*p = append(*p, Tree{"op": "remove", "path": path})
		return
	}
	*p = append(*p, Tree{"op": op, "path": path, "value": value})
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func pointer(parent, name string) string { return parent + "/" + pointerEscapes.Replace(name) }

// Diff returns the patch that makes the edits from before to after. stored is the
// server's own JSON, of which before is what the Go type shows.
//
// stored may be nil. The server may then hold more than before shows, if the Go type
// is older than the schema or a cache transform has hidden something, so the patch
// tests whatever it relies on. If it is refused, or ok is false, stored is needed.
func Diff(before, after, stored Tree, builtIn bool) (patch Patch, ok bool) {
	if stored == nil {
		ok = patch.guarded("", before, after, builtIn)
		return patch, ok && len(patch) <= MaxOperations
	}
	want := Overlay(stored, before, after).(Tree)
	patch.replaceMembers("", stored, want)
	return patch, true
}

// replaceMembers replaces whole members of the object and of its metadata, so
// there are few operations, and none can fail before the version is checked.
func (p *Patch) replaceMembers(parent string, from, to Tree) {
	for _, name := range names(from, to) {
		switch path, value := pointer(parent, name), member(to, name); {
		case Equal(member(from, name), value):
		case path == "/metadata":
			p.replaceMembers(path, from[name].(Tree), value.(Tree))
		case value == absent{}:
			p.put("add", path, nil)
			p.put("remove", path, value)
		default:
			p.put("add", path, value)
		}
	}
}

// guarded adds the operations for one object. literal says that the server holds
// it just as Go encodes it, which is so for built-in kinds and for metadata, and
// likely for status, which only Go programs write.
func (p *Patch) guarded(parent string, from, to Tree, literal bool) bool {
	for _, name := range names(from, to) {
		path, before, after := pointer(parent, name), member(from, name), member(to, name)
		literal := literal || path == "/metadata" || path == "/status"
		_, wasList := before.([]Value)
		_, isList := after.([]Value)
		switch {
		case Equal(before, after):
			continue
		case isObject(before) && isObject(after):
			// Go encodes a zero struct whether or not it is stored.
			if !literal && blank(before) || !p.guarded(path, before.(Tree), after.(Tree), literal) {
				return false
			}
			continue
		case wasList && isList && !literal && slices.ContainsFunc(before.([]Value), isObject):
			return false
		case wasList || isObject(before):
			if strings.Contains(jsonText(before), "null") {
				return false // the server cannot test a value that has a null in it
			}
			p.put("test", path, before)
		case unset(before) && (isList || isObject(after)):
			p.put("test", path, nil) // the server takes this as "is absent"
		}
		p.put("add", path, after)
	}
	return true
}

// Overlay makes the edits from before to after in stored, and so keeps what
// stored has beyond before: fields that the Go type lacks, and explicit zeros.
func Overlay(stored, before, after Value) Value {
	if Equal(before, after) {
		return stored
	}
	storedTree, isTree := stored.(Tree)
	if afterTree, ok := after.(Tree); ok && isTree {
		beforeTree, _ := before.(Tree)
		out := maps.Clone(storedTree)
		for _, name := range names(beforeTree, afterTree) {
			setMember(out, name, Overlay(member(storedTree, name), member(beforeTree, name), member(afterTree, name)))
		}
		return out
	}
	storedItems, _ := stored.([]Value)
	beforeItems, _ := before.([]Value)
	afterItems, isList := after.([]Value)
	if !isList || len(storedItems) != len(beforeItems) {
		return after
	}
	out := slices.Clone(afterItems)
	for j, i := range pair(beforeItems, afterItems) {
		if i >= 0 {
			out[j] = Overlay(storedItems[i], beforeItems[i], afterItems[j])
		}
	}
	return out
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
