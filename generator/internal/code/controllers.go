package code

import (
	"go/ast"
	"go/types"
	"slices"
)

// isReconcile reports whether t is func(context.Context, Request) (Result, error), for any type of request.
func isReconcile(t types.Type) bool {
	signature, ok := t.(*types.Signature)
	return ok && signature.Params().Len() == 2 && signature.Results().Len() == 2 &&
		IsContext(signature.Params().At(0).Type()) &&
		Named(TypeName(signature.Results().At(0).Type()), Reconcile, "Result")
}

// ReconcileMethod returns the Reconcile method of t, or nil if t is no reconciler.
func ReconcileMethod(t types.Type) *types.Func {
	if method := MethodOf(t, "Reconcile"); method != nil && isReconcile(method.Type()) {
		return method
	}
	return nil
}

// Reconciles returns the Reconcile methods of p, and the functions that it converts to reconcile.Func.
func (p *Package) Reconciles() []Node {
	var found []Node
	for node, function := range All[*ast.FuncDecl](p.Root()) {
		if function.Name.Name == "Reconcile" && isReconcile(p.Info.TypeOf(function.Name)) {
			found = append(found, node)
		}
	}
	for call := range All[*ast.CallExpr](p.Root()) {
		if call.Calls(Reconcile, "Func") {
			found = append(found, call.Arg(0).Resolved())
		}
	}
	return found
}

// IsStockBuilder reports whether t is, or points to, controller-runtime's builder for plain requests.
func IsStockBuilder(t types.Type) bool {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	return ok && Named(named.Obj(), Builder, "TypedBuilder") && named.TypeArgs().Len() == 1 &&
		Named(TypeName(named.TypeArgs().At(0)), Reconcile, "Request")
}

// IsBuilderConstructor reports whether obj is one of the two names for making a stock builder.
func IsBuilderConstructor(obj types.Object) bool {
	return Named(obj, Ctrl, "NewControllerManagedBy") || Named(obj, Builder, "ControllerManagedBy")
}

// OnBuilder reports whether n calls one of the methods on controller-runtime's builder or opsgen's.
func (n Node) OnBuilder(methods ...string) bool {
	return n.Receiver().Exists() && (n.Calls(Builder, methods...) || n.Calls(Opsctrl, methods...))
}

// ChainStart returns b for b.For(x).Owns(y).
func (n Node) ChainStart() Node {
	for n.OnBuilder() {
		n = n.Receiver()
	}
	return n
}

// A Setup is a call that makes a controller: a builder's Complete or Build, or controller.New.
type Setup struct {
	Call Node
	// Reconciler is the expression for the reconciler, if it can be found.
	Reconciler Node
	// Filtered says that the controller is wired to opsgen.
	Filtered bool
}

// Setups returns the calls in p that make controllers.
func (p *Package) Setups() []Setup {
	var setups []Setup
	for call := range All[*ast.CallExpr](p.Root()) {
		setup := Setup{Call: call}
		switch {
		case call.OnBuilder("Complete", "Build") && len(call.Args()) == 1:
			setup.Reconciler = call.Arg(0)
			setup.Filtered = call.Calls(Opsctrl) || setup.Reconciler.Resolved().Calls(Opsctrl, "Reconciler")
		case call.Calls(Controller, "New", "NewTyped", "NewUnmanaged", "NewTypedUnmanaged"):
			options := call.Args()[len(call.Args())-1]
			if setup.Filtered = options.Resolved().Calls(Opsctrl, "Options"); setup.Filtered {
				options = options.Resolved().Arg(0)
			}
			setup.Reconciler = reconcilerOption(options)
		default:
			continue
		}
		setups = append(setups, setup)
	}
	return setups
}

// reconcilerOption returns the value that the field Reconciler of controller options is given first.
func reconcilerOption(options Node) Node {
	for assignment := range Assignments(options.Resolved()) {
		if Named(assignment.Var, Controller, "Reconciler") {
			return assignment.Value
		}
	}
	for assignment := range Assignments(options.Declaration()) {
		selector, ok := assignment.Target.Syntax().(*ast.SelectorExpr)
		if ok && Named(assignment.Var, Controller, "Reconciler") && assignment.Target.Find(selector.X).Object() == options.Object() {
			return assignment.Value
		}
	}
	return Node{}
}

// Reconcilers returns the values within the reconciler's expression that do the
// work. There are several if one wraps another, and none if only an interface is known.
func (s Setup) Reconcilers() []Node { return reconcilersIn(s.Reconciler) }

func reconcilersIn(n Node) []Node {
	if n.Calls(Reconcile, "Func") {
		return []Node{n.Arg(0).Resolved()}
	}
	var found []Node
	if method := ReconcileMethod(n.Type()); method != nil && !types.IsInterface(n.Type()) && !Named(method, Reconcile) {
		found = append(found, n)
	}
	parts := append(n.Args(), n.Definition())
	switch syntax := n.Syntax().(type) {
	case *ast.UnaryExpr:
		parts = append(parts, n.Find(syntax.X))
	case *ast.CompositeLit:
		for _, field := range n.assignments() {
			parts = append(parts, field.Value)
		}
	}
	for _, part := range slices.DeleteFunc(parts, func(part Node) bool { return !part.Exists() }) {
		found = append(found, reconcilersIn(part)...)
	}
	return found
}

// Entry returns the code that runs first when one of [Setup.Reconcilers] reconciles.
func (g *Graph) Entry(reconciler Node) []Node {
	if method := ReconcileMethod(reconciler.Type()); method != nil {
		return g.Declarations(method)
	}
	return []Node{reconciler}
}
