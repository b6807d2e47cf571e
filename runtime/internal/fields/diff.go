package fields

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/opsgen/opsgen/runtime/window"
)

// Zeros says which zero values a patch spells out although omitempty would drop
// them. A dropped value gets the schema's default; a spelt one may be invalid.
type Zeros uint8

// Each level includes the one before.
const (
	NoZeros Zeros = iota
	FalseBools
	ZeroNumbers
)

// Diff returns the patch that turns the given sections of a into those of b, an
// object of the same Go type.
func Diff(a, b Object, sections window.Sections, zeros Zeros) (Patch, error) {
	d := differ{sections: sections, zeros: zeros, encoder: encoder{keepFalse: zeros >= FalseBools}}
	d.roots(a, b)
	return d.Patch, d.err
}

// maxOps stays below the 10,000 operations that the server allows in a JSON patch.
const maxOps = 9000

type differ struct {
	Patch
	encoder
	sections     window.Sections
	sectionsOnly bool
	zeros        Zeros
	// path is where the walk is in the result, and was where that is in the original.
	path, was []string
}

// member is one name of a JSON object on both sides. In a map, a value may be invalid.
type member struct {
	*field
	a, b reflect.Value
}

// differing returns the members in which two objects or mappings differ.
func (s *shape) differing(a, b reflect.Value, want func(name string) bool) []member {
	var out []member
	for i := range s.fields {
		if f := &s.fields[i]; want(f.name) && !f.same(f.get(a), f.get(b)) {
			out = append(out, member{f, f.get(a), f.get(b)})
		}
	}
	if s.form != mapping {
		return out
	}
	add := func(key, x, y reflect.Value) {
		if name := keyName(key); want(name) && (!x.IsValid() || !y.IsValid() || !s.elem.equal(x, y)) {
			out = append(out, member{&field{shape: s.elem, name: name}, x, y})
		}
	}
	for it := a.MapRange(); it.Next(); {
		add(it.Key(), it.Value(), b.MapIndex(it.Key()))
	}
	for it := b.MapRange(); it.Next(); {
		if !a.MapIndex(it.Key()).IsValid() {
			add(it.Key(), reflect.Value{}, it.Value())
		}
	}
	slices.SortFunc(out, func(x, y member) int { return cmp.Compare(x.name, y.name) })
	return out
}

func (d *differ) roots(a, b Object) {
	s, x := root(a)
	_, y := root(b)
	for _, m := range s.differing(x, y, func(name string) bool { return SectionOf(name)&d.sections&^window.Metadata != 0 }) {
		d.note(SectionOf(m.name), m)
	}
	if d.sections&window.Metadata == 0 {
		return
	}
	s, x = s.metadata(x)
	_, y = shapeOf(y.Type()).metadata(y)
	d.path, d.was = []string{"metadata"}, []string{"metadata"}
	for _, m := range s.differing(x, y, func(name string) bool { return !slices.Contains(Bookkeeping, name) }) {
		d.note(window.Metadata, m)
	}
}

func (s *shape) metadata(v reflect.Value) (*shape, reflect.Value) {
	if f := s.field("metadata"); f != nil {
		return f.shape, f.get(v)
	}
	tree, _ := as[Tree](v)["metadata"].(Tree)
	return s, reflect.ValueOf(tree)
}

func (d *differ) note(section window.Sections, m member) {
	d.Changed |= section
	if !d.sectionsOnly {
		d.member(m)
	}
}

func (d *differ) enter(step, was string) { d.path, d.was = append(d.path, step), append(d.was, was) }

func (d *differ) leave() { d.path, d.was = d.path[:len(d.path)-1], d.was[:len(d.was)-1] }

func (d *differ) member(m member) {
	d.enter(m.name, m.name)
	defer d.leave()
	inStruct := m.index != nil
	switch {
	case !m.b.IsValid():
		d.emit(op{verb: "remove"})
	case inStruct && m.absent(m.b):
		d.cleared(m)
	case !m.a.IsValid(), inStruct && (m.absent(m.a) || m.form == object && m.blank(m.a)):
		// A blank struct may not be stored, and then its required members must go too.
		d.set(m.shape, m.b)
		d.ops[len(d.ops)-1].blind = inStruct && (m.form == object || m.form == mapping)
	default:
		d.changed(m.field, m.shape, m.a, m.b)
	}
}

// cleared handles a member that has become zero and is left out of JSON.
func (d *differ) cleared(m member) {
	switch kind := m.b.Kind(); {
	case kind == reflect.Bool && d.zeros >= FalseBools,
		(m.b.CanInt() || m.b.CanUint() || m.b.CanFloat()) && d.zeros >= ZeroNumbers:
		d.set(m.shape, m.b)
	case m.omitEmpty && (m.form == scalar || kind == reflect.Slice || kind == reflect.Map):
		d.emit(op{verb: "remove", value: d.value(m.shape, m.b)})
	default:
		d.emit(op{verb: "remove"})
	}
}

// changed handles two differing values that are both stored. It goes as deep as
// it can, so that stored members which the Go type lacks are left alone.
func (d *differ) changed(f *field, s *shape, a, b reflect.Value) {
	switch {
	case s.form == opaque:
		x, y := d.viaJSON(a), d.viaJSON(b)
		if y == nil {
			d.emit(op{verb: "remove"})
			return
		}
		d.changed(f, &shape{form: dynamic}, reflect.ValueOf(&x).Elem(), reflect.ValueOf(&y).Elem())
	case (s.form == pointer || s.form == dynamic) && !a.IsNil() && !b.IsNil() && a.Elem().Type() == b.Elem().Type():
		inner, x := s.deref(a)
		d.changed(f, inner, x, b.Elem())
	case s.form == object, s.form == mapping && a.Len() > 0:
		for _, m := range s.differing(a, b, func(string) bool { return true }) {
			d.member(m)
		}
	case s.form == list && s.elem.record() != nil && a.Len() > 0 && b.Len() > 0:
		if before := d.Patch; !d.items(f, s.elem, a, b) || len(d.ops) > maxOps {
			d.Patch = before
			d.set(s, b)
		}
	default:
		d.set(s, b)
	}
}

func (d *differ) set(s *shape, v reflect.Value) {
	value := d.value(s, v)
	d.positional = d.positional || hasNull(value)
	d.emit(op{verb: "add", value: value})
}

func (d *differ) emit(o op) {
	o.path, o.was = slices.Clone(d.path), slices.Clone(d.was)
	d.ops = append(d.ops, o)
}

// hasNull reports whether a merge patch would mistake part of value for a removal.
func hasNull(value any) bool {
	tree, _ := value.(Tree)
	for _, child := range tree {
		if hasNull(child) {
			return true
		}
	}
	items, _ := value.([]any)
	return value == nil || slices.ContainsFunc(items, hasNull)
}
