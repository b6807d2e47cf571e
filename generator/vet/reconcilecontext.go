package vet

import (
	"go/ast"

	"golang.org/x/tools/go/analysis"

	"github.com/opsgen/opsgen/generator/internal/code"
	"github.com/opsgen/opsgen/generator/internal/edit"
)

// ReconcileContext reports a write in a reconcile whose context does not come from Reconcile's.
var ReconcileContext = &analysis.Analyzer{
	Name: "reconcilecontext",
	Doc: `report writes in a reconcile whose context does not come from Reconcile's

opsgen learns from the context which reconcile made a write. With another
context, such as context.TODO(), the write wakes the controller, and the next
reconcile may not see it. The fix passes the function's own context.`,
	Requires: []*analysis.Analyzer{findWriters},
	Run:      runReconcileContext,
}

func runReconcileContext(pass *analysis.Pass) (any, error) {
	w := pass.ResultOf[findWriters].(*writers)
	for _, call := range w.graph.Reach(w.pkg.Reconciles()...).Calls() {
		if !call.WritesThroughOpsgen() && !w.functions[call.Callee()] || call.InGoroutine() {
			continue
		}
		if origin := call.Context().ForeignOrigin(); origin.Exists() {
			report(pass, call, useOwnContext(origin),
				"%s writes with a context that does not come from Reconcile's, so its event wakes the controller; pass Reconcile's context, or context.WithoutCancel of it",
				call.Callee().Name())
		}
	}
	return nil, nil
}

// useOwnContext replaces a foreign context with a parameter of the functions around it, if one is in scope.
func useOwnContext(origin code.Node) []analysis.SuggestedFix {
	for outer := origin; outer.Exists(); outer = outer.Parent() {
		var signature *ast.FuncType
		switch function := outer.Syntax().(type) {
		case *ast.FuncDecl:
			signature = function.Type
		case *ast.FuncLit:
			signature = function.Type
		default:
			continue
		}
		for _, field := range signature.Params.List {
			for _, name := range field.Names {
				if param := outer.Find(name).Object(); code.IsContext(param.Type()) && origin.Lookup(name.Name) == param {
					file := edit.NewFile(origin, nil)
					file.Replace(origin.Pos(), origin.End(), name.Name)
					return []analysis.SuggestedFix{{Message: "Pass " + name.Name, TextEdits: file.Edits()}}
				}
			}
		}
	}
	return nil
}
