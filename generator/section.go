package generator

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
)

// A section is the spec or the status of a kind.
type section struct {
	exists   bool
	unusable string   // why no callback can be given the section, if none can
	selector []string // from the object to the field
	pointer  bool
	typ      typeExpr // without the pointer
}

// A typeExpr is a type as the output writes it, token by token. Punctuation has
// no path, so []v1.Item is {"", "[]"}, {"example.com/api/v1", "Item"}.
type typeExpr []qualifiedName

func (s *selection) sectionOf(sh shape, key string) section {
	f, ok := sh.stored(key)
	if !ok {
		return section{unusable: fmt.Sprintf("no field is tagged json:%q", key)}
	}
	sec := section{exists: true, selector: sh.selector(f)}
	var typ ref
	typ, sec.pointer = f.typ.deref()
	switch whyNot := s.appendType(&sec.typ, typ); {
	case f.indirect:
		sec.unusable = "the " + key + " is behind an embedded pointer, which may be nil"
	case sec.selector == nil:
		sec.unusable = "the " + key + " field cannot be reached from another package"
	case whyNot != "":
		sec.unusable = "the type of the " + key + " " + whyNot
	}
	return sec
}

// appendType appends r to out. If the output cannot write that type, it says why.
func (s *selection) appendType(out *typeExpr, r ref) (whyNot string) {
	text := func(t string) { *out = append(*out, qualifiedName{name: t}) }
	r = r.plain()
	switch e := r.expr.(type) {
	case *ast.Ident, *ast.SelectorExpr:
		q, _ := s.qualify(r)
		*out = append(*out, q)
		if q.path != "" && !token.IsExported(q.name) {
			return "uses the unexported name " + q.name
		}
		if !s.out.mayImport(q.path) {
			return "uses the internal package " + q.path
		}
		return ""
	case *ast.StarExpr:
		text("*")
		return s.appendType(out, r.with(e.X))
	case *ast.ArrayType:
		if e.Len == nil {
			text("[]")
			return s.appendType(out, r.with(e.Elt))
		}
	case *ast.MapType:
		text("map[")
		if why := s.appendType(out, r.with(e.Key)); why != "" {
			return why
		}
		text("]")
		return s.appendType(out, r.with(e.Value))
	case *ast.IndexExpr, *ast.IndexListExpr:
		base, args := r.instance()
		if why := s.appendType(out, base); why != "" {
			return why
		}
		text("[")
		for i, arg := range args {
			if i > 0 {
				text(",")
			}
			if why := s.appendType(out, arg); why != "" {
				return why
			}
		}
		text("]")
		return ""
	case *ast.InterfaceType:
		if e.Methods.NumFields() == 0 {
			text(types.ExprString(e))
			return ""
		}
	}
	return "has no name"
}
