package vet

import (
	"go/ast"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/analysis"

	"github.com/opsgen/opsgen/generator/internal/code"
)

// findWriters works out which functions write through opsgen, for the analyzers that need to know.
var findWriters = &analysis.Analyzer{
	Name:       "opsgenwriters",
	Doc:        "find the functions that write through opsgen",
	Run:        runFindWriters,
	FactTypes:  []analysis.Fact{new(writesFact)},
	ResultType: reflect.TypeFor[*writers](),
}

// writesFact marks a function that writes through opsgen, itself or by what it calls.
type writesFact struct{}

func (*writesFact) AFact() {}

func (*writesFact) String() string { return "writes through opsgen" }

// writers is a package, with what is known about writes in it and in its imports.
type writers struct {
	pkg       *code.Package
	graph     *code.Graph
	functions map[types.Object]bool
}

func runFindWriters(pass *analysis.Pass) (any, error) {
	pkg := code.NewPackage(pass.Fset, pass.Pkg, pass.TypesInfo, pass.Files)
	w := &writers{pkg: pkg, graph: code.NewGraph(pkg), functions: map[types.Object]bool{}}
	for _, fact := range pass.AllObjectFacts() {
		w.functions[fact.Object] = true
	}
	// opsgen's own functions are recognised by their types.
	if pass.Pkg.Path() == code.Write {
		return w, nil
	}
	for grew := true; grew; {
		grew = false
		for node, declaration := range code.All[*ast.FuncDecl](pkg.Root()) {
			if function := pass.TypesInfo.Defs[declaration.Name]; !w.functions[function] && w.writes(node) {
				w.functions[function], grew = true, true
				pass.ExportObjectFact(function, new(writesFact))
			}
		}
	}
	return w, nil
}

// writes reports whether the code at n makes a write through opsgen, or mentions a function that is known to.
func (w *writers) writes(n code.Node) bool {
	for node := range code.All[ast.Expr](n) {
		if node.WritesThroughOpsgen() || code.Is[*ast.Ident](node) && w.functions[node.Object()] {
			return true
		}
	}
	return false
}
