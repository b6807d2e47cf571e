package generator

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	ctloader "sigs.k8s.io/controller-tools/pkg/loader"
)

// A shape is the top level of a struct, with inlined structs flattened.
type shape struct {
	typeMeta bool
	fields   []field
}

// A field is one struct field, however deeply inlined.
type field struct {
	key      string   // in JSON; empty if it has no tag
	path     []string // Go names, from the outermost struct in
	typ      ref
	embedded bool
	indirect bool // reached through an embedded pointer
}

func (v *resolver) shapeOf(d *decl) shape {
	var s shape
	v.inline(&s, field{typ: ref{expr: d.spec.Name, file: d.file}}, nil)
	return s
}

// inline adds the fields of outer's struct to s. open holds the structs that
// are being inlined already, since one may embed a pointer to itself.
func (v *resolver) inline(s *shape, outer field, open []*ast.StructType) {
	typ, pointer := outer.typ.deref()
	indirect := outer.indirect || pointer
	literal, meta := v.underlying(typ)
	s.typeMeta = s.typeMeta || (meta == "TypeMeta" && !indirect)
	st, ok := literal.expr.(*ast.StructType)
	if !ok || slices.Contains(open, st) {
		return
	}
	for _, f := range st.Fields.List {
		key, _, _ := strings.Cut(ctloader.ParseAstTag(f.Tag).Get("json"), ",")
		add := func(name string) field {
			s.fields = append(s.fields, field{
				key: key, path: append(slices.Clip(outer.path), name),
				typ: literal.with(f.Type), embedded: f.Names == nil, indirect: indirect,
			})
			return s.fields[len(s.fields)-1]
		}
		for _, name := range f.Names {
			add(name.Name)
		}
		if f.Names == nil {
			if inner := add(embeddedName(f.Type)); key == "" {
				v.inline(s, inner, append(open, st))
			}
		}
	}
}

// embeddedName returns the Go name of a field that embeds typ.
func embeddedName(typ ast.Expr) string {
	r, _ := ref{expr: typ}.deref()
	r, _ = r.instance()
	if selector, ok := r.expr.(*ast.SelectorExpr); ok {
		return selector.Sel.Name
	}
	return r.expr.(*ast.Ident).Name
}

// stored returns the field that encoding/json keeps under key.
func (s shape) stored(key string) (field, bool) {
	return s.shallowest(func(f field) bool { return f.key == key && (f.embedded || token.IsExported(f.goName())) })
}

// shallowest returns the least deeply inlined field that matches, unless there
// is a tie. Go's selectors and encoding/json share this rule.
func (s shape) shallowest(match func(field) bool) (best field, unique bool) {
	for _, f := range s.fields {
		switch {
		case !match(f):
		case best.path == nil || len(f.path) < len(best.path):
			best, unique = f, true
		case len(f.path) == len(best.path):
			unique = false
		}
	}
	return best, unique
}

func (f field) goName() string { return f.path[len(f.path)-1] }

// selector returns the names by which another package reaches f, or nil.
func (s shape) selector(f field) []string {
	if !slices.ContainsFunc(f.path, func(name string) bool { return !token.IsExported(name) }) {
		return f.path
	}
	// An unexported struct cannot be named, but its exported fields are promoted.
	promoted, ok := s.shallowest(func(other field) bool { return other.goName() == f.goName() })
	if ok && token.IsExported(f.goName()) && slices.Equal(promoted.path, f.path) {
		return []string{f.goName()}
	}
	return nil
}

// embedsMeta reports whether s embeds TypeMeta, and the named metadata struct
// under the key "metadata", so that it has the methods of both.
func (v *resolver) embedsMeta(s shape, name string) bool {
	f, ok := s.stored("metadata")
	if !ok || !s.typeMeta || !f.embedded || f.indirect {
		return false
	}
	_, meta := v.underlying(f.typ)
	return meta == name
}
