package adopt

import (
	"go/ast"
	"slices"

	"github.com/opsgen/opsgen/generator/internal/code"
)

// switchSources turns each source.Kind into opsctrl.Kind, where its controller's filter can be named.
func (a *adoption) switchSources(setups []code.Setup, builders builderUses) {
	for _, pkg := range a.pkgs {
		for source := range code.All[*ast.CallExpr](pkg.Root()) {
			if !source.Calls(code.Source, "Kind") || source.Arg(2).Resolved().Calls(code.Opsctrl, "Handler") {
				continue
			}
			if why := untouchable(source); why != "" {
				a.left(source, "source.Kind", why)
				continue
			}
			filter := a.filterFor(source, setups, builders)
			if filter == "" {
				a.left(source, "source.Kind", "no filter of its controller can be named here, so its events are all delivered")
				continue
			}
			a.replace(source.Function().Uninstantiated(), a.opsctrl(source, "Kind"))
			separator := ", "
			if source.Arg(0).Position().Line > source.Position().Line {
				separator = ",\n"
			}
			a.file(source).Insert(source.Syntax().(*ast.CallExpr).Args[0].Pos(), filter+separator)
			a.changed(source, "source.Kind becomes opsctrl.Kind")
		}
	}
}

// controllerOf returns the call that ties a source to its controller: a builder's
// WatchesRawSource, or the call that made the controller whose Watch gets it.
func controllerOf(source code.Node) code.Node {
	switch consumer := consumerOf(source); {
	case consumer.OnBuilder("WatchesRawSource"):
		return consumer
	case consumer.Method() == "Watch" && consumer.Calls(code.Controller):
		return consumer.Receiver().Resolved()
	}
	return code.Node{}
}

// consumerOf returns what a value is handed to, directly or through a variable that is read once.
func consumerOf(value code.Node) code.Node {
	var reads []code.Node
	for assignment := range code.Assignments(value.Statement()) {
		if assignment.Value != value {
			continue
		}
		for name := range code.All[*ast.Ident](value.Declaration()) {
			if name.Object() == assignment.Var && name != assignment.Target {
				reads = append(reads, name)
			}
		}
	}
	if len(reads) == 1 && reads[0].Definition() == value {
		return reads[0].Parent()
	}
	return value.Parent()
}

// filterFor spells the filter of a source's controller for use at the source, or returns "".
func (a *adoption) filterFor(source code.Node, setups []code.Setup, builders builderUses) string {
	owner := controllerOf(source)
	if i := slices.IndexFunc(setups, func(s code.Setup) bool { return s.Call == owner && s.Filtered }); i >= 0 && !owner.Calls(code.Opsctrl) {
		if filter := setups[i].Reconciler.Resolved().Receiver(); canMoveUp(filter, source) {
			return a.text(filter)
		}
		return ""
	}
	if owner.OnBuilder() && builders.switches(owner) {
		if builder := a.builderVariable(owner.ChainStart(), source); builder != "" {
			return builder + ".Filter()"
		}
		return ""
	}
	if a.variables[owner] != "" && seesVariableOf(owner, source) {
		return a.variables[owner]
	}
	return ""
}

// builderVariable names the builder that a chain starts with, for use at a
// source. A builder that is made in the chain gets a variable first.
func (a *adoption) builderVariable(start, source code.Node) string {
	if canMoveUp(start, source) {
		return a.text(start)
	}
	isConstructor := code.IsBuilderConstructor(start.Callee()) || start.Calls(code.Opsctrl, "NewControllerManagedBy")
	if !isConstructor || !canMoveUp(start.Arg(0), start.Statement()) || !seesVariableOf(start, source) {
		return ""
	}
	if a.variables[start] == "" {
		value := a.opsctrl(start, "NewControllerManagedBy") + "(" + a.text(start.Arg(0)) + ")"
		a.replace(start, a.declare(start, "b", value))
	}
	return a.variables[start]
}

// seesVariableOf reports whether a variable declared in front of call's statement is in scope at n.
func seesVariableOf(call, n code.Node) bool {
	return call.Block().Contains(n) && call.Statement().Pos() <= n.Pos()
}
