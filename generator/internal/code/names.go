package code

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// The import paths of the packages whose use is looked for.
const (
	Module         = "github.com/opsgen/opsgen"
	Opsctrl        = Module + "/runtime/opsctrl"
	Write          = Module + "/runtime/write"
	Ctrl           = "sigs.k8s.io/controller-runtime"
	Builder        = Ctrl + "/pkg/builder"
	Client         = Ctrl + "/pkg/client"
	Controller     = Ctrl + "/pkg/controller"
	ControllerUtil = Controller + "/controllerutil"
	Handler        = Ctrl + "/pkg/handler"
	Reconcile      = Ctrl + "/pkg/reconcile"
	Source         = Ctrl + "/pkg/source"
)

// IgnoreComment keeps init and vet away from a line or a function.
const IgnoreComment = "//opsgen:ignore"

// Named reports whether obj belongs to the package at path and has one of the
// names. With no names, any will do.
func Named(obj types.Object, path string, names ...string) bool {
	if obj == nil || obj.Pkg() == nil || obj.Pkg().Path() != path {
		return false
	}
	return len(names) == 0 || slices.Contains(names, obj.Name())
}

// TypeName returns the declaration of T, for T or *T. It is nil if T has none.
func TypeName(t types.Type) types.Object {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj()
	}
	return nil
}

// Struct returns the struct that T or *T is, or nil.
func Struct(t types.Type) *types.Struct {
	if t == nil {
		return nil
	}
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	structure, _ := t.Underlying().(*types.Struct)
	return structure
}

// MethodOf returns the exported method of a variable of type t, or nil.
func MethodOf(t types.Type, name string) *types.Func {
	if t == nil {
		return nil
	}
	member, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	if method, ok := member.(*types.Func); ok {
		return method.Origin()
	}
	return nil
}

// Ignored reports whether [IgnoreComment] is in the doc comment of n's function,
// on the line where n starts, or starts a line in the comment just above that.
func (n Node) Ignored() bool {
	if function, ok := n.Declaration().Syntax().(*ast.FuncDecl); ok && ignores(function.Doc) {
		return true
	}
	line := n.Position().Line
	for _, group := range n.File().Comments {
		if !ignores(group) {
			continue
		}
		last := n.Pkg.Fset.PositionFor(group.End(), false).Line
		if last == line || last == line-1 && !n.followsCode(group) {
			return true
		}
	}
	return false
}

func ignores(group *ast.CommentGroup) bool {
	return group != nil && slices.ContainsFunc(group.List, func(c *ast.Comment) bool {
		return strings.HasPrefix(c.Text, IgnoreComment)
	})
}

// followsCode reports whether a comment near n ends a line of code, and so is about that line.
func (n Node) followsCode(comment *ast.CommentGroup) bool {
	line := n.Pkg.Fset.PositionFor(comment.Pos(), false).Line
	for other := range All[ast.Expr](n.Declaration()) {
		if other.Position().Line == line {
			return true
		}
	}
	return false
}
