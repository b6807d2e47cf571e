package generator

import (
	"go/ast"
	"go/types"
	"slices"
)

const metaPackage = "k8s.io/apimachinery/pkg/apis/meta/v1"

// A ref is a type expression with what is needed to understand it: the file that
// it is in, and the arguments of any type parameters in scope.
type ref struct {
	expr ast.Expr
	file *file
	args map[string]ref
}

func (r ref) with(expr ast.Expr) ref { return ref{expr: expr, file: r.file, args: r.args} }

// plain strips parentheses and replaces a type parameter by its argument.
func (r ref) plain() ref {
	r.expr = ast.Unparen(r.expr)
	if id, ok := r.expr.(*ast.Ident); ok {
		if arg, bound := r.args[id.Name]; bound {
			return arg.plain()
		}
	}
	return r
}

// deref strips one pointer, and reports whether there was one.
func (r ref) deref() (ref, bool) {
	r = r.plain()
	if star, ok := r.expr.(*ast.StarExpr); ok {
		return r.with(star.X).plain(), true
	}
	return r, false
}

// instance splits a generic type from its arguments. Any other type has none.
func (r ref) instance() (base ref, args []ref) {
	switch e := r.expr.(type) {
	case *ast.IndexExpr:
		return r.with(e.X), []ref{r.with(e.Index)}
	case *ast.IndexListExpr:
		for _, index := range e.Indices {
			args = append(args, r.with(index))
		}
		return r.with(e.X), args
	}
	return r, nil
}

// A qualifiedName is a type's name and the import path of its package, which is
// empty for a predeclared type.
type qualifiedName struct{ path, name string }

// A resolver follows type names to their declarations.
type resolver struct {
	*loader
	problems Problems
}

// qualify says which type a name refers to. It fails if r is not a name, and
// also, with a problem, if the name is not declared.
func (v *resolver) qualify(r ref) (qualifiedName, bool) {
	switch e := r.expr.(type) {
	case *ast.Ident:
		if r.file.pkg.byName[e.Name] != nil {
			return qualifiedName{r.file.pkg.path, e.Name}, true
		}
		if types.Universe.Lookup(e.Name) != nil {
			return qualifiedName{"", e.Name}, true
		}
		for _, path := range r.file.imports(".") {
			p := v.lookup(path)
			if p.read(); p.byName[e.Name] != nil {
				return qualifiedName{path, e.Name}, true
			}
		}
		v.problems.add(r.file.position(e), "type %s is not declared; declare it, or set the build tags of its file in GOFLAGS", e.Name)
	case *ast.SelectorExpr:
		name := types.ExprString(e.X)
		if paths := r.file.imports(name); len(paths) > 0 {
			return qualifiedName{paths[0], e.Sel.Name}, true
		}
		// A package need not be named like its folder, so only the go command can tell.
		for _, path := range r.file.imports("") {
			if v.lookup(path).name == name {
				return qualifiedName{path, e.Sel.Name}, true
			}
		}
		v.problems.add(r.file.position(e), "no import of this file provides package %s; add the import, or run go mod tidy", name)
	}
	return qualifiedName{}, false
}

// declaration finds the type q, which is used at r.
func (v *resolver) declaration(q qualifiedName, r ref) *decl {
	p := v.lookup(q.path)
	if p.failure != "" {
		v.problems.add(r.file.position(r.expr), "cannot read package %s: %s; run go mod tidy, and go mod vendor if you vendor", q.path, p.failure)
		return nil
	}
	p.read()
	v.problems = append(v.problems, p.problems...)
	if p.byName[q.name] == nil && len(p.problems) == 0 {
		v.problems.add(r.file.position(r.expr), "package %s declares no type %s; check the name and the module's version", q.path, q.name)
	}
	return p.byName[q.name]
}

// underlying follows names from r to a type literal. If r is instead one of
// the metadata structs, or an alias of one, it returns that struct's name.
func (v *resolver) underlying(r ref) (literal ref, meta string) {
	var followed []*decl
	for aliasesOnly := true; ; {
		base, args := r.plain().instance()
		q, ok := v.qualify(base)
		if !ok || q.path == "" {
			return base, ""
		}
		if aliasesOnly && q.path == metaPackage && (q.name == "ObjectMeta" || q.name == "TypeMeta" || q.name == "ListMeta") {
			return base, q.name
		}
		d := v.declaration(q, base)
		if d == nil {
			return base, ""
		}
		if slices.Contains(followed, d) {
			v.problems.add(d.position(), "type %s is defined in terms of itself; break the cycle", d.name())
			return base, ""
		}
		followed = append(followed, d)
		aliasesOnly = aliasesOnly && d.spec.Assign.IsValid()
		r = d.instantiate(args)
	}
}

// instantiate returns the right-hand side of d, with its type parameters bound to args.
func (d *decl) instantiate(args []ref) ref {
	r := ref{expr: d.spec.Type, file: d.file}
	if d.spec.TypeParams == nil {
		return r
	}
	r.args = map[string]ref{}
	for _, param := range d.spec.TypeParams.List {
		for _, name := range param.Names {
			if len(args) > 0 {
				r.args[name.Name], args = args[0], args[1:]
			}
		}
	}
	return r
}
