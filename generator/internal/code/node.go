// Package code answers questions about an operator's type-checked source: where
// it builds controllers, what it writes, and with which context.
//
// Both init and vet ask here, so that vet finds nothing wrong with what init wrote.
package code

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"

	"golang.org/x/tools/go/ast/inspector"
)

// A Package is type-checked source.
type Package struct {
	Fset  *token.FileSet
	Types *types.Package
	Info  *types.Info
	root  inspector.Cursor
}

// NewPackage indexes the files of a package.
func NewPackage(fset *token.FileSet, pkg *types.Package, info *types.Info, files []*ast.File) *Package {
	return &Package{Fset: fset, Types: pkg, Info: info, root: inspector.New(files).Root()}
}

// Root returns the node above all of the package's files.
func (p *Package) Root() Node { return Node{Pkg: p, cursor: p.root} }

// A Node is a piece of syntax that knows its surroundings and its types.
//
// The zero Node stands for something that is not there. Questions to it have
// zero answers, so they can be chained without a check at each step.
type Node struct {
	Pkg    *Package
	cursor inspector.Cursor
}

// Exists reports whether n is not the zero Node.
func (n Node) Exists() bool { return n.Pkg != nil }

// Syntax returns the node of the syntax tree.
func (n Node) Syntax() ast.Node {
	if !n.Exists() {
		return nil
	}
	return n.cursor.Node()
}

// Pos returns where n starts.
func (n Node) Pos() token.Pos { return n.Syntax().Pos() }

// End returns where n ends.
func (n Node) End() token.Pos { return n.Syntax().End() }

// Position returns n's place in its file, whatever //line comments say.
func (n Node) Position() token.Position { return n.Pkg.Fset.PositionFor(n.Pos(), false) }

// Contains reports whether other is n or lies within it.
func (n Node) Contains(other Node) bool {
	return n.Exists() && n.Pkg == other.Pkg && n.cursor.Contains(other.cursor)
}

// Find returns the Node for a piece of syntax within n, without its parentheses.
func (n Node) Find(syntax ast.Node) Node {
	if syntax == nil {
		return Node{}
	}
	if expr, ok := syntax.(ast.Expr); ok {
		syntax = ast.Unparen(expr)
	}
	cursor, ok := n.cursor.FindNode(syntax)
	if !ok {
		return Node{}
	}
	return Node{n.Pkg, cursor}
}

// Parent returns the node that holds n, passing over parentheses.
func (n Node) Parent() Node {
	if n.Syntax() == nil {
		return Node{}
	}
	parent := Node{n.Pkg, n.cursor.Parent()}
	if Is[*ast.ParenExpr](parent) {
		return parent.Parent()
	}
	return parent
}

// Is reports whether n's syntax is an N.
func Is[N ast.Node](n Node) bool {
	_, ok := n.Syntax().(N)
	return ok
}

// All yields each N within n, in the order of the source.
func All[N ast.Node](n Node) iter.Seq2[Node, N] {
	return func(yield func(Node, N) bool) {
		if !n.Exists() {
			return
		}
		for cursor := range n.cursor.Preorder() {
			if syntax, ok := cursor.Node().(N); ok && !yield(Node{n.Pkg, cursor}, syntax) {
				return
			}
		}
	}
}

// Enclosing returns the nearest N at or above n.
func Enclosing[N ast.Node](n Node) Node {
	for n.Exists() && !Is[N](n) {
		n = n.Parent()
	}
	return n
}

// File returns the file that holds n.
func (n Node) File() *ast.File {
	file, _ := Enclosing[*ast.File](n).Syntax().(*ast.File)
	return file
}

// Declaration returns the top-level declaration that holds n.
func (n Node) Declaration() Node {
	for n.Exists() && !Is[*ast.File](n.Parent()) {
		n = n.Parent()
	}
	return n
}

// Type returns the type of an expression.
func (n Node) Type() types.Type {
	if expr, ok := n.Syntax().(ast.Expr); ok {
		return n.Pkg.Info.TypeOf(expr)
	}
	return nil
}

// Object returns what a name refers to: x, pkg.X, x.field or f[T].
func (n Node) Object() types.Object {
	switch syntax := n.Syntax().(type) {
	case *ast.Ident:
		if used := n.Pkg.Info.Uses[syntax]; used != nil {
			return origin(used)
		}
		return n.Pkg.Info.Defs[syntax]
	case *ast.SelectorExpr:
		return origin(n.Pkg.Info.Uses[syntax.Sel])
	case *ast.IndexExpr, *ast.IndexListExpr:
		if function, ok := n.Uninstantiated().Object().(*types.Func); ok {
			return function
		}
	}
	return nil
}

// origin makes every instance of a generic declaration one object.
func origin(obj types.Object) types.Object {
	switch obj := obj.(type) {
	case *types.Func:
		return obj.Origin()
	case *types.Var:
		return obj.Origin()
	}
	return obj
}

// Uninstantiated returns f for f[T], and n for anything without brackets.
func (n Node) Uninstantiated() Node {
	switch syntax := n.Syntax().(type) {
	case *ast.IndexExpr:
		return n.Find(syntax.X)
	case *ast.IndexListExpr:
		return n.Find(syntax.X)
	}
	return n
}

// Function returns the expression that a call calls.
func (n Node) Function() Node {
	if call, ok := n.Syntax().(*ast.CallExpr); ok {
		return n.Find(call.Fun)
	}
	return Node{}
}

// Callee returns the function, method or variable that a call calls.
func (n Node) Callee() types.Object { return n.Function().Object() }

// Method returns the name of the method that n calls, or "".
func (n Node) Method() string {
	if !n.Receiver().Exists() {
		return ""
	}
	return n.Callee().Name()
}

// Receiver returns x for the method call x.M().
func (n Node) Receiver() Node {
	selector, ok := n.Function().Syntax().(*ast.SelectorExpr)
	if !ok {
		return Node{}
	}
	if selection := n.Pkg.Info.Selections[selector]; selection == nil || selection.Kind() != types.MethodVal {
		return Node{}
	}
	return n.Find(selector.X)
}

// Args returns the arguments of a call.
func (n Node) Args() []Node {
	call, ok := n.Syntax().(*ast.CallExpr)
	if !ok {
		return nil
	}
	args := make([]Node, len(call.Args))
	for i, arg := range call.Args {
		args[i] = n.Find(arg)
	}
	return args
}

// Arg returns one argument of a call.
func (n Node) Arg(i int) Node {
	if args := n.Args(); i < len(args) {
		return args[i]
	}
	return Node{}
}

// Calls reports whether n calls one of the named members of the package at path.
func (n Node) Calls(path string, names ...string) bool { return Named(n.Callee(), path, names...) }
