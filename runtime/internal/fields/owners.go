package fields

import (
	"errors"
	"hash/maphash"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Set is a set of fields, as in managedFields. It shows the schema too: which
// objects and lists are merged, and by which keys. The zero value is empty.
type Set struct {
	// inside has the members or items, by their steps, and what the set has in each.
	inside map[string]Set
	// keys are the members that identify an item. A list of scalars has none.
	keys []string
}

// Owned returns the fields of all the entries. ok is false if one cannot be read.
// It does not use fieldpath's sets, which cannot find an item whose keys lack their defaults.
func Owned(entries ...metav1.ManagedFieldsEntry) (set Set, ok bool) {
	for _, entry := range entries {
		var fields Tree
		if entry.FieldsV1 != nil && kjson.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			return Set{}, false
		}
		set = set.with(fields)
	}
	return set, true
}

// HashEntries returns a hash of who manages which fields since when. A live read
// puts the fields in another order, so their bytes are counted: losing any changes the counts.
func HashEntries(entries ...metav1.ManagedFieldsEntry) (sum uint64) {
	type summary struct {
		manager string
		time    int64
		bytes   [256]int
	}
	for _, entry := range entries {
		if entry.FieldsV1 != nil {
			time := ptr.Deref(entry.Time, metav1.Time{})
			sum += maphash.Comparable(seed, summary{entry.Manager, time.Unix(), countBytes(entry.FieldsV1.GetRawBytes())})
		}
	}
	return sum
}

// with adds fields in the FieldsV1 format: f:name for a member, and k: or v: with JSON for an item.
func (s Set) with(fields Tree) Set {
	if delete(fields, "."); s.inside == nil && len(fields) > 0 {
		s.inside = make(map[string]Set, len(fields))
	}
	for step, value := range fields {
		if kind, text, _ := strings.Cut(step, ":"); kind != "f" {
			var item Value
			_ = kjson.Unmarshal([]byte(text), &item) // the server wrote it
			key, _ := item.(Tree)
			s.keys = slices.Compact(slices.Sorted(slices.Values(append(names(key), s.keys...))))
			step = s.stepOf(item)
		}
		children, _ := value.(Tree)
		s.inside[step] = s.inside[step].with(children)
	}
	return s
}

// stepOf spells an item's keys. managedFields has them with their defaults, and the
// item may not, so a zero counts as absent, and so does a port's default protocol.
func (s Set) stepOf(item Value) (step string) {
	tree, isTree := item.(Tree)
	if !isTree {
		return jsonText(item)
	}
	for _, name := range s.keys {
		if value := tree[name]; !blank(value) && (name != "protocol" || value != "TCP") {
			step += name + jsonText(value)
		}
	}
	return step
}

// content is a member of an object or an item of a list, and the step that leads to it.
type content struct {
	step  string
	value Value
}

// contents returns what is in an object or list, in order.
func (s Set) contents(value Value) (out []content) {
	tree, _ := value.(Tree)
	for _, name := range names(tree) {
		out = append(out, content{"f:" + name, tree[name]})
	}
	items, _ := value.([]Value)
	for _, item := range items {
		out = append(out, content{s.stepOf(item), item})
	}
	return out
}

// HasStatus reports whether the set has status, or anything in it.
func (s Set) HasStatus() bool {
	_, has := s.inside["f:status"]
	return has
}

// Disowned returns the entry without the fields that another entry has.
func Disowned(entry, other metav1.ManagedFieldsEntry) (metav1.ManagedFieldsEntry, error) {
	if entry.FieldsV1 == nil || other.FieldsV1 == nil {
		return entry, nil
	}
	var owned, taken fieldpath.Set
	if err := errors.Join(owned.FromJSON(entry.FieldsV1.GetRawReader()), taken.FromJSON(other.FieldsV1.GetRawReader())); err != nil || owned.Intersection(&taken).Empty() {
		return entry, err
	}
	data, err := owned.Difference(&taken).ToJSON()
	entry.FieldsV1 = metav1.NewFieldsV1(string(data))
	return entry, err
}
