package vet

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/opsgen/opsgen/generator/internal/code"
	"github.com/opsgen/opsgen/generator/internal/edit"
)

// StockBuilder reports a reconciler that writes through opsgen, in a controller that is not wired to it.
var StockBuilder = &analysis.Analyzer{
	Name: "stockbuilder",
	Doc: `report reconcilers that write through opsgen but are built with the stock builder

Typed writes and write.Filtered work under any controller, but only one from
opsctrl drops their events. The fix switches the builder.`,
	Requires:  []*analysis.Analyzer{findWriters},
	FactTypes: []analysis.Fact{new(stockFact)},
	Run:       runStockBuilder,
}

// stockFact marks a reconciler's type whose controller is not wired to opsgen.
// Its client is usually set in another package, which is where that may turn out to be wrong.
type stockFact struct{}

func (*stockFact) AFact() {}

func (*stockFact) String() string { return "has a stock controller" }

const switchBuilder = "so its own writes wake it; build it with opsctrl.NewControllerManagedBy or an opsctrl.Filter, or run opsgen init"

func runStockBuilder(pass *analysis.Pass) (any, error) {
	w := pass.ResultOf[findWriters].(*writers)
	setups := w.pkg.Setups()
	for _, setup := range setups {
		if setup.Filtered {
			continue
		}
		reconcilers := setup.Reconcilers()
		if slices.ContainsFunc(reconcilers, w.reconcilerWrites) {
			report(pass, setup.Call.ChainStart(), useOpsctrl(setup.Call),
				"the reconciler writes through opsgen, but its controller is controller-runtime's own, "+switchBuilder)
			continue
		}
		for _, reconciler := range reconcilers {
			if name := code.TypeName(reconciler.Type()); name != nil && name.Pkg() == pass.Pkg {
				pass.ExportObjectFact(name, new(stockFact))
			}
		}
	}

	for assignment := range code.Assignments(w.pkg.Root()) {
		if !assignment.Value.Calls(code.Write, "Filtered") {
			continue
		}
		if name := code.TypeName(holderOf(assignment)); name != nil && pass.ImportObjectFact(name, new(stockFact)) {
			report(pass, assignment.Value, nil, "%s gets a write.Filtered client, but its controller is controller-runtime's own, "+switchBuilder, name.Name())
		}
	}
	return nil, nil
}

func (w *writers) reconcilerWrites(reconciler code.Node) bool {
	if method := code.ReconcileMethod(reconciler.Type()); method != nil {
		return w.functions[method]
	}
	return w.writes(reconciler)
}

// holderOf returns the type of the struct whose field is assigned, or nil.
func holderOf(assignment code.Assignment) types.Type {
	if selector, ok := assignment.Target.Syntax().(*ast.SelectorExpr); ok {
		return assignment.Target.Find(selector.X).Type()
	}
	if literal := code.Enclosing[*ast.CompositeLit](assignment.Value); literal.Statement() == assignment.Value.Statement() {
		return literal.Type()
	}
	return nil
}

// useOpsctrl switches a builder that is made and finished in one chain of calls.
// Any other may need more edits, which opsgen init makes.
func useOpsctrl(finish code.Node) []analysis.SuggestedFix {
	start := finish.ChainStart()
	if !code.IsBuilderConstructor(start.Callee()) {
		return nil
	}
	file, constructor := edit.NewFile(start, nil), start.Function()
	file.Replace(constructor.Pos(), constructor.End(), file.Import(start, code.Opsctrl, "opsctrl")+".NewControllerManagedBy")
	return []analysis.SuggestedFix{{Message: "Use opsctrl's builder", TextEdits: file.Edits()}}
}
