package code

import (
	"cmp"
	"go/ast"
	"go/types"
	"maps"
	"slices"
)

// A Graph says which declarations may run when another does. A mention counts
// as a call, and a call through an interface reaches every method that fits it.
type Graph struct {
	declarations map[types.Object]Node
	methods      map[string][]*types.Func
	mentions     map[Node][]Node
}

// NewGraph returns the graph of the functions and variables of pkgs.
func NewGraph(pkgs ...*Package) *Graph {
	g := &Graph{
		declarations: map[types.Object]Node{},
		methods:      map[string][]*types.Func{},
		mentions:     map[Node][]Node{},
	}
	for _, pkg := range pkgs {
		for node, declaration := range All[*ast.FuncDecl](pkg.Root()) {
			function, _ := pkg.Info.Defs[declaration.Name].(*types.Func)
			g.declarations[function] = node
			if declaration.Recv != nil {
				g.methods[function.Name()] = append(g.methods[function.Name()], function)
			}
		}
		for node, spec := range All[*ast.ValueSpec](pkg.Root()) {
			if node.Parent() == node.Declaration() {
				for _, name := range spec.Names {
					g.declarations[pkg.Info.Defs[name]] = node
				}
			}
		}
	}
	return g
}

// Declarations returns the code that may run when obj is used.
func (g *Graph) Declarations(obj types.Object) []Node {
	if node, ok := g.declarations[obj]; ok {
		return []Node{node}
	}
	method, ok := obj.(*types.Func)
	if !ok || method.Signature().Recv() == nil {
		return nil
	}
	contract := method.Signature().Recv().Type()
	// Following a call of any Reconciler to all of them would make every controller reach every other.
	if !types.IsInterface(contract) || Named(method, Reconcile) {
		return nil
	}
	var nodes []Node
	for _, candidate := range g.methods[method.Name()] {
		if mayImplement(TypeName(candidate.Signature().Recv().Type()).Type(), contract) {
			nodes = append(nodes, g.declarations[candidate])
		}
	}
	return nodes
}

// mayImplement gives generic types the benefit of the doubt.
func mayImplement(t, contract types.Type) bool {
	isGeneric := func(t types.Type) bool {
		named, ok := t.(*types.Named)
		return ok && named.TypeParams().Len() > 0
	}
	return isGeneric(t) || isGeneric(contract) || types.AssignableTo(types.NewPointer(t), contract)
}

// Reach returns roots and all the code that may run when they do.
func (g *Graph) Reach(roots ...Node) Region {
	region := Region{}
	for pending := slices.Clone(roots); len(pending) > 0; pending = pending[1:] {
		if node := pending[0]; !region[node] {
			region[node] = true
			pending = append(pending, g.mentioned(node)...)
		}
	}
	return region
}

func (g *Graph) mentioned(node Node) []Node {
	nodes, known := g.mentions[node]
	if !known {
		for name := range All[*ast.Ident](node) {
			nodes = append(nodes, g.Declarations(name.Object())...)
		}
		g.mentions[node] = nodes
	}
	return nodes
}

// A Region is a set of functions and other declarations.
type Region map[Node]bool

// Contains reports whether n lies in the region.
func (r Region) Contains(n Node) bool {
	for n.Exists() && !r[n] {
		n = n.Parent()
	}
	return n.Exists()
}

// Calls returns each call in the region once, in the order of the source.
func (r Region) Calls() []Node {
	calls := map[Node]bool{}
	for node := range r {
		for call := range All[*ast.CallExpr](node) {
			calls[call] = true
		}
	}
	return slices.SortedFunc(maps.Keys(calls), compare)
}

// compare does not depend on the order in which files were parsed, as token.Pos does.
func compare(a, b Node) int {
	first, second := a.Position(), b.Position()
	return cmp.Or(cmp.Compare(first.Filename, second.Filename), cmp.Compare(a.Pos(), b.Pos()), cmp.Compare(a.End(), b.End()))
}
