package code

import (
	"go/ast"
	"go/types"
	"slices"
)

// IsContext reports whether t is context.Context.
func IsContext(t types.Type) bool { return Named(TypeName(t), "context", "Context") }

// Context returns the first argument of a call that is a context.
func (n Node) Context() Node {
	args := n.Args()
	if i := slices.IndexFunc(args, func(arg Node) bool { return IsContext(arg.Type()) }); i >= 0 {
		return args[i]
	}
	return Node{}
}

// ForeignOrigin returns the expression that the context n derives from, if that
// is certainly not Reconcile's: context.Background(), context.TODO(), or one
// that was stored before any reconcile began.
func (n Node) ForeignOrigin() Node {
	n = n.Resolved()
	switch {
	case n.Calls("context", "Background", "TODO"), n.isStoredContext():
		return n
	case Is[*ast.CallExpr](n):
		// A function of two contexts may take its values from either.
		contexts := slices.DeleteFunc(n.Args(), func(arg Node) bool { return !IsContext(arg.Type()) })
		if len(contexts) == 1 {
			return contexts[0].ForeignOrigin()
		}
	}
	return Node{}
}

// isStoredContext reports whether n is a package's variable or a reconciler's
// field, and no reconcile assigns to it.
func (n Node) isStoredContext() bool {
	variable, ok := n.Object().(*types.Var)
	if !ok || n.Local() != nil || variable.Pkg() != n.Pkg.Types {
		return false
	}
	if selector, ok := n.Syntax().(*ast.SelectorExpr); ok && ReconcileMethod(n.Find(selector.X).Type()) == nil {
		return false
	}
	for _, reconcile := range n.Pkg.Reconciles() {
		for assignment := range Assignments(reconcile) {
			if assignment.Var == variable {
				return false
			}
		}
	}
	return true
}

// InGoroutine reports whether n is in a go statement, which may outlive the reconcile.
func (n Node) InGoroutine() bool { return Enclosing[*ast.GoStmt](n).Exists() }
