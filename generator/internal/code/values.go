package code

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
)

// An Assignment gives a variable or field a value.
type Assignment struct {
	// Target is the left-hand side, or the key in a struct literal. It is
	// missing in a literal without keys.
	Target Node
	// Var is the variable or field, if the target is one.
	Var types.Object
	// Value is the right-hand side. Targets that share one call all have that call.
	Value Node
}

// Assignments yields the assignments, initialised declarations and fields of struct literals within n.
func Assignments(n Node) iter.Seq[Assignment] {
	return func(yield func(Assignment) bool) {
		for node := range All[ast.Node](n) {
			for _, assignment := range node.assignments() {
				if !yield(assignment) {
					return
				}
			}
		}
	}
}

func (n Node) assignments() []Assignment {
	var found []Assignment
	add := func(target, value ast.Expr) {
		found = append(found, Assignment{n.Find(target), n.Find(target).Object(), n.Find(value)})
	}
	switch syntax := n.Syntax().(type) {
	case *ast.AssignStmt:
		if syntax.Tok == token.ASSIGN || syntax.Tok == token.DEFINE {
			for i, target := range syntax.Lhs {
				add(target, syntax.Rhs[min(i, len(syntax.Rhs)-1)])
			}
		}
	case *ast.ValueSpec:
		if len(syntax.Values) > 0 {
			for i, name := range syntax.Names {
				add(name, syntax.Values[min(i, len(syntax.Values)-1)])
			}
		}
	case *ast.CompositeLit:
		structure := Struct(n.Type())
		if structure == nil {
			break
		}
		for i, element := range syntax.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				add(pair.Key, pair.Value)
			} else {
				found = append(found, Assignment{Var: structure.Field(i).Origin(), Value: n.Find(element)})
			}
		}
	}
	return found
}

// Local returns the variable that n names, if it is declared in a function.
func (n Node) Local() *types.Var {
	variable, ok := n.Object().(*types.Var)
	if !ok || variable.IsField() || variable.Parent() == variable.Pkg().Scope() {
		return nil
	}
	return variable
}

// Definition returns the expression that gave the local variable n its value.
// It is missing if that depends on the path taken, or on the caller.
func (n Node) Definition() Node {
	variable := n.Local()
	if variable == nil {
		return Node{}
	}
	var last Node
	for assignment := range Assignments(n.Declaration()) {
		if assignment.Var == variable && assignment.Value.End() <= n.Pos() {
			last = assignment.Value
		}
	}
	if !last.Block().Contains(n) {
		return Node{}
	}
	return last
}

// Resolved follows local variables back to the expression that n stands for.
func (n Node) Resolved() Node {
	if definition := n.Definition(); definition.Exists() {
		return definition.Resolved()
	}
	return n
}

// Block returns the nearest list of statements above n.
func (n Node) Block() Node { return n.Statement().Parent() }

// Statement returns the statement that holds n and that another could be put in front of.
func (n Node) Statement() Node {
	for ; n.Exists(); n = n.Parent() {
		if isClause(n) {
			continue
		}
		if parent := n.Parent(); Is[ast.Stmt](n) && (Is[*ast.BlockStmt](parent) || isClause(parent)) {
			break
		}
	}
	return n
}

func isClause(n Node) bool { return Is[*ast.CaseClause](n) || Is[*ast.CommClause](n) }

// Lookup returns what name means at n, or nil.
func (n Node) Lookup(name string) types.Object {
	_, obj := n.Scope().LookupParent(name, n.Pos())
	return obj
}

// Scope returns the innermost scope around n.
func (n Node) Scope() *types.Scope { return n.Pkg.Info.Scopes[n.File()].Innermost(n.Pos()) }
