package adopt

import (
	"fmt"
	"go/ast"
	"strconv"
	"strings"

	"github.com/opsgen/opsgen/generator/internal/code"
)

// addFilter wires a call of controller.New to a new Filter, and reports whether it could.
func (a *adoption) addFilter(setup code.Setup) bool {
	call, manager, options := setup.Call, setup.Call.Arg(1), setup.Call.Arg(2)
	inline := options.Contains(setup.Reconciler)
	why := untouchable(call)
	switch {
	case why != "":
	case !canMoveUp(manager, call.Statement()):
		why = "its manager is not a variable that can be named before the call"
	case !inline && !isLastUse(options):
		why = "its options are neither written in the call nor a variable that only this controller uses"
	}
	if why != "" {
		a.left(call, "controller.New", why)
		return false
	}

	filter := a.declare(call, "filter", fmt.Sprintf("%s(%s, %s)", a.opsctrl(call, "NewFilter"), a.text(manager), a.ownKind(call)))
	if inline {
		a.wrap(setup.Reconciler, filter+".Reconciler")
	} else {
		field := a.text(options) + ".Reconciler"
		a.insertBefore(call, fmt.Sprintf("%s = %s.Reconciler(%s)", field, filter, field))
	}
	a.wrap(options, filter+".Options")
	a.changed(call, "controller.New gets an opsctrl.Filter")
	return true
}

// isLastUse reports whether n is a local variable that can be changed just before its statement, unseen by other code.
func isLastUse(n code.Node) bool {
	if n.Local() == nil || !canMoveUp(n, n.Statement()) {
		return false
	}
	for other := range code.All[*ast.Ident](n.Declaration()) {
		if other.Object() == n.Object() && other.Pos() > n.Pos() {
			return false
		}
	}
	// In a loop or a closure, the next use is this one again.
	for outer := n; outer.Exists() && outer.Pos() > n.Object().Pos(); outer = outer.Parent() {
		if code.Is[*ast.ForStmt](outer) || code.Is[*ast.RangeStmt](outer) || code.Is[*ast.FuncLit](outer) {
			return false
		}
	}
	return true
}

// ownKind spells the object that a controller from controller.New reconciles:
// that of its only watch which enqueues the object itself. Otherwise it is nil,
// which is safe.
func (a *adoption) ownKind(call code.Node) string {
	var candidates []code.Node
	for source := range code.All[*ast.CallExpr](call.Declaration()) {
		if source.Calls(code.Source, "Kind") && controllerOf(source) == call &&
			code.Named(code.TypeName(source.Arg(2).Resolved().Type()), code.Handler, "TypedEnqueueRequestForObject") {
			candidates = append(candidates, source.Arg(1).Resolved())
		}
	}
	if len(candidates) != 1 || kindOf(candidates[0].Type()) == nil || !canMoveUp(candidates[0], call.Statement()) {
		return "nil"
	}
	return a.text(candidates[0])
}

// canMoveUp reports whether n has no effects, and would mean the same just before statement.
func canMoveUp(n, statement code.Node) bool {
	if !statement.Exists() {
		return false
	}
	switch syntax := n.Syntax().(type) {
	case *ast.Ident:
		return statement.Lookup(syntax.Name) == n.Object()
	case *ast.SelectorExpr:
		return canMoveUp(n.Find(syntax.X), statement)
	case *ast.UnaryExpr:
		literal, ok := syntax.X.(*ast.CompositeLit)
		return ok && len(literal.Elts) == 0 && canMoveUp(n.Find(literal.Type), statement)
	}
	return false
}

// declare puts a new variable for call in front of its statement, and returns the variable's name.
func (a *adoption) declare(call code.Node, name, value string) string {
	taken := map[string]bool{}
	for _, ident := range code.All[*ast.Ident](call.Declaration()) {
		taken[ident.Name] = true
	}
	for other, variable := range a.variables {
		taken[variable] = taken[variable] || other.Declaration() == call.Declaration()
	}
	free := name
	for i := 2; taken[free]; i++ {
		free = name + strconv.Itoa(i)
	}
	a.variables[call] = free
	a.insertBefore(call, free+" := "+value)
	return free
}

// insertBefore adds a line in front of the statement that holds n.
func (a *adoption) insertBefore(n code.Node, line string) {
	statement := n.Statement()
	position := statement.Position()
	before := string(a.sources[n.File()][position.Offset-position.Column+1 : position.Offset])
	indent := before[:len(before)-len(strings.TrimLeft(before, " \t"))]
	a.file(n).Insert(statement.Pos(), line+"\n"+indent)
}
