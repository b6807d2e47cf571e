package fields

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Set is a set of fields, as in managedFields. It shows the schema too: which
// objects and lists are merged, and by which keys. A nil set is empty.
type Set = fieldpath.Set

// Owned returns the fields of all the entries.
func Owned(entries ...metav1.ManagedFieldsEntry) (*Set, error) {
	union := &Set{}
	for _, entry := range entries {
		if entry.FieldsV1 == nil {
			continue
		}
		set := &Set{}
		if err := set.FromJSON(entry.FieldsV1.GetRawReader()); err != nil {
			return nil, err
		}
		union = union.Union(set)
	}
	return union, nil
}

// steps returns each member or item that the set has, or has something in, once.
func steps(set *Set) []fieldpath.PathElement {
	if set == nil {
		return nil
	}
	all := slices.Collect(set.Children.All())
	for step := range set.Members.All() {
		if _, hasChildren := set.Children.Get(step); !hasChildren {
			all = append(all, step)
		}
	}
	return all
}

// descend returns what the set has inside a member or item, and whether it has that at all.
func descend(set *Set, step fieldpath.PathElement) (inside *Set, has bool) {
	if set == nil {
		return nil, false
	}
	inside, has = set.Children.Get(step)
	return inside, has || set.Members.Has(step)
}

// Disowned returns the entry without the fields of a set.
func Disowned(entry metav1.ManagedFieldsEntry, set *Set) (metav1.ManagedFieldsEntry, error) {
	owned, err := Owned(entry)
	if err != nil || owned.Intersection(set).Empty() {
		return entry, err
	}
	data, err := owned.Difference(set).ToJSON()
	entry.FieldsV1 = metav1.NewFieldsV1(string(data))
	return entry, err
}

// Touches reports whether value has any scalar or atomic field of the set.
func Touches(value Value, set *Set) bool {
	return slices.ContainsFunc(contents(set, value), func(c content) bool {
		inside, has := descend(set, c.step)
		return has && inside == nil && !isObject(c.value) || inside != nil && Touches(c.value, inside)
	})
}

// HasEmptyObject reports whether there is an empty object anywhere in body, apart from its metadata.
func HasEmptyObject(body Tree) bool {
	for name, value := range body {
		items, _ := value.([]Value)
		inItem := func(item Value) bool { return isObject(item) && HasEmptyObject(item.(Tree)) }
		if name != "metadata" && Equal(value, Tree{}) || inItem(value) || slices.ContainsFunc(items, inItem) {
			return true
		}
	}
	return false
}

// Empties reports whether body has an empty object of which its owner has managed members so far.
func Empties(body Value, owned *Set) bool {
	return slices.ContainsFunc(contents(owned, body), func(c content) bool {
		inside, _ := descend(owned, c.step)
		return inside != nil && (Equal(c.value, Tree{}) && c.step.String() != ".metadata" || Empties(c.value, inside))
	})
}

// content is a member of an object or an item of a list, and the step that leads to it.
type content struct {
	step  fieldpath.PathElement
	value Value
}

// contents returns what is in an object or list. An item that the set does not know has no step.
func contents(set *Set, value Value) (out []content) {
	tree, _ := value.(Tree)
	for _, name := range names(tree) {
		out = append(out, content{fieldpath.FieldNameElement(name), tree[name]})
	}
	if items, ok := value.([]Value); ok {
		index := indexItems(set)
		for _, item := range items {
			out = append(out, content{index.steps[index.keyOf(item)], item})
		}
	}
	return out
}

// itemIndex finds the steps of a list's items in constant time.
type itemIndex struct {
	// keys are the members that identify an item. A list of scalars has none.
	keys  []string
	steps map[string]fieldpath.PathElement
}

func indexItems(set *Set) itemIndex {
	index := itemIndex{steps: map[string]fieldpath.PathElement{}}
	for _, step := range steps(set) {
		if step.Value != nil {
			index.steps[jsonText((*step.Value).Unstructured())] = step
		} else if step.Key != nil {
			key := Tree{}
			for _, field := range *step.Key {
				key[field.Name] = field.Value.Unstructured()
			}
			if len(key) > len(index.keys) {
				index.keys = names(key)
			}
			index.steps[index.keyOf(key)] = step
		}
	}
	return index
}

// keyOf spells an item's keys. managedFields has them with their defaults, and the
// item may not, so a zero counts as absent, and so does a port's default protocol.
func (x itemIndex) keyOf(item Value) string {
	tree, isTree := item.(Tree)
	if !isTree {
		return jsonText(item)
	}
	var key []string
	for _, name := range x.keys {
		if value := tree[name]; !blank(value) && (name != "protocol" || value != "TCP") {
			key = append(key, name, jsonText(value))
		}
	}
	return strings.Join(key, " ")
}
