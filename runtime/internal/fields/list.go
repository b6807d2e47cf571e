package fields

import (
	"reflect"
	"slices"
	"strconv"
)

// record returns the shape of a list's items if they are structs, or nil.
func (s *shape) record() *shape {
	if s.form == pointer {
		s = s.elem
	}
	if s.form != object {
		return nil
	}
	return s
}

// identity returns the member that names a struct in its list, or nil.
func (s *shape) identity(mergeKey string) *field {
	for _, name := range [...]string{mergeKey, "name", "type"} {
		if f := s.record().field(name); f != nil && f.form == scalar {
			return f
		}
	}
	return nil
}

// of returns the identity of a list item, or nil for a nil item.
func (f *field) of(item reflect.Value) any {
	if item = reflect.Indirect(item); !item.IsValid() {
		return nil
	}
	return plain(f.get(item))
}

// items edits a list of structs in place. Sending the list whole would drop
// what its items store beyond the Go type, and re-default their zero values.
// It returns false if no item survives.
func (d *differ) items(f *field, item *shape, a, b reflect.Value) bool {
	source := pair(item, item.identity(f.mergeKey), a, b)
	kept := make([]bool, a.Len())
	for _, i := range source {
		if i >= 0 {
			kept[i] = true
		}
	}
	if !slices.Contains(kept, true) {
		return false
	}
	d.positional = true
	at := func(index, was int, edit func()) {
		d.enter(strconv.Itoa(index), strconv.Itoa(was))
		defer d.leave()
		edit()
	}
	var waiting []int // the kept items of a that are not in place yet, in order
	for i := range kept {
		if kept[i] {
			waiting = append(waiting, i)
		} else {
			at(len(waiting), i, func() { d.emit(op{verb: "remove"}) })
		}
	}
	for j, i := range source {
		if i < 0 {
			at(j, i, func() { d.set(item, b.Index(j)) })
			continue
		}
		offset := slices.Index(waiting, i)
		if offset > 0 {
			at(j, i, func() { d.emit(op{verb: "move", from: j + offset}) })
			copy(waiting[1:], waiting[:offset])
		}
		waiting = waiting[1:]
		if !item.equal(a.Index(i), b.Index(j)) {
			at(j, i, func() { d.changed(f, item, a.Index(i), b.Index(j)) })
		}
	}
	return true
}

// pair returns, for each item of b, the item of a that it continues, or -1. An
// equal item comes first, then one with the same identity. Items that have no
// identity continue whatever is left at their position.
func pair(item *shape, id *field, a, b reflect.Value) []int {
	identify := func(v reflect.Value) any {
		if id == nil {
			return nil
		}
		return id.of(v)
	}
	free := map[any][]int{}
	for i := range a.Len() {
		key := identify(a.Index(i))
		free[key] = append(free[key], i)
	}
	source := slices.Repeat([]int{-1}, b.Len())
	for _, continues := range []func(i, j int) bool{
		func(i, j int) bool { return item.equal(a.Index(i), b.Index(j)) },
		func(i, j int) bool {
			return (id != nil || i == j) && reflect.Indirect(a.Index(i)).IsValid() && reflect.Indirect(b.Index(j)).IsValid()
		},
	} {
		for j := range source {
			if source[j] >= 0 {
				continue
			}
			key := identify(b.Index(j))
			if n := slices.IndexFunc(free[key], func(i int) bool { return continues(i, j) }); n >= 0 {
				source[j] = free[key][n]
				free[key] = slices.Delete(free[key], n, n+1)
			}
		}
	}
	return source
}
