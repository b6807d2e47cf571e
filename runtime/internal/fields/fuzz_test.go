package fields_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/opsgen/opsgen/runtime/internal/fields"
)

// dice makes JSON from few names and values, so that two values often share some.
type dice struct{ *rand.Rand }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

func (d dice) name() string { return pick(d, "a", "b", "name", "type", "0", "-", "x/y", "~1", "<é>") }

func (d dice) value(depth int) fields.Value {
	switch sort := d.IntN(4); {
	case depth > 0 && sort == 0:
		return d.object(depth - 1)
	case depth > 0 && sort == 1:
		list, objects := []fields.Value{}, d.IntN(2) == 0
		for range d.IntN(4) {
			if objects {
				list = append(list, fields.Tree{pick(d, "name", "name", "a"): d.name(), "b": d.value(depth - 1)})
			} else {
				list = append(list, d.value(depth-1))
			}
		}
		return list
	}
	return pick[fields.Value](d, nil, true, false, int64(0), int64(1<<62+1), 1.5, "", "a", "b")
}

func (d dice) object(depth int) fields.Tree {
	object := fields.Tree{}
	for range d.IntN(4) {
		object[d.name()] = d.value(depth)
	}
	return object
}

// edited changes value in place, here and there.
func (d dice) edited(value fields.Value) fields.Value {
	if d.IntN(6) == 0 {
		return d.value(2)
	}
	switch value := value.(type) {
	case fields.Tree:
		return d.editedObject(value)
	case []fields.Value:
		for i := range value {
			value[i] = d.edited(value[i])
		}
		if d.IntN(3) == 0 {
			slices.Reverse(value)
		}
		return pick(d, value, value, value[:len(value)/2], append(slices.Clip(value), d.value(1)))
	}
	return value
}

func (d dice) editedObject(object fields.Tree) fields.Tree {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if object[name] = d.edited(object[name]); d.IntN(6) == 0 {
			delete(object, name)
		}
	}
	if d.IntN(3) == 0 {
		object[d.name()] = d.value(2)
	}
	return object
}

// hidden names a member that the server has and the Go type lacks.
const hidden = "hidden"

func eachObject(value fields.Value, do func(fields.Tree)) {
	switch value := value.(type) {
	case fields.Tree:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			eachObject(value[name], do)
		}
		do(value)
	case []fields.Value:
		for _, item := range value {
			eachObject(item, do)
		}
	}
}

// keepsHidden reports whether each object that is still in its place, outside lists, has kept its hidden member.
func keepsHidden(stored, result fields.Tree) bool {
	for name, value := range stored {
		was, wasObject := value.(fields.Tree)
		if now, isObject := result[name].(fields.Tree); wasObject && isObject && !keepsHidden(was, now) {
			return false
		}
	}
	return stored[hidden] == result[hidden]
}

// checkDiff checks the patch for one random edit, with the stored JSON and without.
func checkDiff(t *testing.T, seed uint64, builtIn, hide bool) (patchedWithout bool) {
	t.Helper()
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	before := fields.Tree{"spec": d.object(3), "status": d.object(2), "data": d.value(2)}
	after := d.editedObject(runtime.DeepCopyJSON(before))
	before["metadata"] = d.object(1)
	after["metadata"] = d.editedObject(runtime.DeepCopyJSON(before["metadata"].(fields.Tree)))
	stored := runtime.DeepCopyJSON(before)
	eachObject(stored, func(object fields.Tree) {
		if hide && d.IntN(2) == 0 {
			object[hidden] = true
		}
	})
	arguments := fields.Tree{"before": before, "after": after, "stored": stored}
	original := runtime.DeepCopyJSON(arguments)

	for _, known := range []fields.Tree{stored, nil} {
		patch, ok := fields.Diff(before, after, known, builtIn)
		got, err := applied(t, patch, stored)
		// A patch made without the stored JSON may be refused, but only if that has more in it.
		if known == nil && (!ok || hide && err != nil) {
			continue
		}
		patchedWithout = known == nil
		if !ok || err != nil || !keepsHidden(stored, got) {
			t.Fatalf("seed %d: ok is %t, the error is %v, and the patch %v\nturns %v\ninto %v", seed, ok, err, patch, stored, got)
		}
		eachObject(got, func(object fields.Tree) { delete(object, hidden) })
		if equal(t, "the patched JSON", got, after); t.Failed() {
			t.Fatalf("seed %d: patch %v\nof %v", seed, patch, stored)
		}
	}
	if !fields.Equal(arguments, original) {
		t.Fatalf("seed %d: Diff changed its arguments", seed)
	}
	return patchedWithout
}

func FuzzDiff(f *testing.F) {
	f.Add(uint64(1), true, false)
	f.Add(uint64(2), false, true)
	f.Fuzz(func(t *testing.T, seed uint64, builtIn, hide bool) { checkDiff(t, seed, builtIn, hide) })
}

func TestDiffOfRandomEdits(t *testing.T) {
	const seeds = 2000
	patchedWithout := 0
	for seed := range uint64(seeds) {
		if checkDiff(t, seed, seed%2 == 0, seed%4 < 2) {
			patchedWithout++
		}
	}
	if patchedWithout < seeds/3 {
		t.Errorf("only %d of %d edits were patched without the stored JSON", patchedWithout, seeds)
	}
}
