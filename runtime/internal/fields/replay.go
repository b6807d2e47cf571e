package fields

import (
	"fmt"
	"reflect"
	"slices"
)

// Replay makes in dst the changes that lead from base to mine within one part.
// It fails where dst has changed the same field another way. dst may come to
// share memory with mine.
func (p *Part) Replay(dst, base, mine Object) error {
	return replayField(&p.field, p.Name, reflect.ValueOf(dst).Elem(), reflect.ValueOf(base).Elem(), reflect.ValueOf(mine).Elem())
}

func replayField(f *field, path string, dst, base, mine reflect.Value) error {
	if base, mine = f.get(base), f.get(mine); f.same(base, mine) {
		return nil
	}
	return replay(f, f.shape, path, f.settable(dst), base, mine)
}

func replay(f *field, s *shape, path string, dst, base, mine reflect.Value) error {
	switch {
	case s.equal(dst, base), s.equal(dst, mine):
		dst.Set(mine)
		return nil
	case s.form == pointer && !dst.IsNil() && !mine.IsNil() && (!base.IsNil() || s.elem.form == object):
		if base.IsNil() {
			base = reflect.New(base.Type().Elem())
		}
		return replay(f, s.elem, path, dst.Elem(), base.Elem(), mine.Elem())
	case s.form == object:
		for i := range s.fields {
			if err := replayField(&s.fields[i], path+"."+s.fields[i].name, dst, base, mine); err != nil {
				return err
			}
		}
		return nil
	case s.form == mapping:
		return replayMap(f, s.elem, path, dst, base, mine)
	case s.form == list:
		if id := setIdentity(f, s.elem); id != nil {
			return replaySet(id, s.elem, path, dst, base, mine)
		}
	}
	return bothChanged(path)
}

func bothChanged(path string) error {
	return fmt.Errorf("another writer changed %s too", path)
}

// alike is equal for values that may be missing.
func (s *shape) alike(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() {
		return a.IsValid() == b.IsValid()
	}
	return s.equal(a, b)
}

func replayMap(f *field, elem *shape, path string, dst, base, mine reflect.Value) error {
	if dst.IsNil() {
		dst.Set(reflect.MakeMap(dst.Type()))
	}
	for _, key := range append(base.MapKeys(), mine.MapKeys()...) {
		theirs, was, want := dst.MapIndex(key), base.MapIndex(key), mine.MapIndex(key)
		switch at := path + "." + keyName(key); {
		case elem.alike(was, want), elem.alike(theirs, want):
		case elem.alike(theirs, was):
			dst.SetMapIndex(key, want)
		case !theirs.IsValid() || !was.IsValid() || !want.IsValid():
			return bothChanged(at)
		default:
			merged := address(theirs).Elem()
			if err := replay(f, elem, at, merged, was, want); err != nil {
				return err
			}
			dst.SetMapIndex(key, merged)
		}
	}
	return nil
}

// setIdentity returns how to tell apart the items of a list that several writers
// share: finalizers, owner references and conditions of any Go type. Otherwise nil.
func setIdentity(f *field, item *shape) func(reflect.Value) any {
	record := item.record()
	switch {
	case f.name == "finalizers" && item.form == scalar:
		return plain
	case record == nil:
		return nil
	case f.name == "ownerReferences" && record.field("uid") != nil:
		return record.field("uid").of
	case record.field("type") != nil && record.field("type").form == scalar &&
		(f.name == "conditions" || record.field("status") != nil):
		return record.field("type").of
	}
	return nil
}

// replaySet merges whole items, since half of each writer's condition would be
// a condition that neither wrote.
func replaySet(id func(reflect.Value) any, item *shape, path string, dst, base, mine reflect.Value) error {
	items := func(v reflect.Value) []reflect.Value {
		out := make([]reflect.Value, v.Len())
		for i := range out {
			out[i] = v.Index(i)
		}
		return out
	}
	find := func(in []reflect.Value, key any) (int, reflect.Value) {
		if i := slices.IndexFunc(in, func(v reflect.Value) bool { return id(v) == key }); i >= 0 {
			return i, in[i]
		}
		return -1, reflect.Value{}
	}
	merged, before, after := items(dst), items(base), items(mine)
	for _, candidate := range slices.Concat(before, after) {
		key := id(candidate)
		_, was := find(before, key)
		_, want := find(after, key)
		switch i, theirs := find(merged, key); {
		case item.alike(was, want), item.alike(theirs, want):
		case !item.alike(theirs, was):
			return bothChanged(fmt.Sprintf("%s[%v]", path, key))
		case i < 0:
			merged = append(merged, want)
		case want.IsValid():
			merged[i] = want
		default:
			merged = slices.Delete(merged, i, i+1)
		}
	}
	dst.Set(reflect.Append(reflect.MakeSlice(dst.Type(), 0, len(merged)), merged...))
	return nil
}
