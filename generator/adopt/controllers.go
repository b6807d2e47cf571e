package adopt

import (
	"errors"
	"go/ast"
	"slices"

	"github.com/opsgen/opsgen/generator/internal/code"
)

// controllers divides the project's reconcilers by whether opsgen will filter their events.
type controllers struct {
	adopted, stock reconcilers
	// setups are the declarations that make the adopted controllers.
	setups []code.Node
}

// reconcilers are the code behind some controllers.
type reconcilers struct {
	entries []code.Node // the Reconcile functions
	region  code.Region // all that they may run
	// unknown says that one of the controllers is given its reconciler as an interface.
	unknown bool
}

// switchControllers wires every controller that it can to opsgen.
func (a *adoption) switchControllers() (controllers, error) {
	var setups []code.Setup
	for _, pkg := range a.pkgs {
		setups = append(setups, pkg.Setups()...)
	}
	if len(setups) == 0 {
		return controllers{}, errors.New("no controller was found in " + a.root +
			"; run opsgen init in the module that calls controller-runtime's builder or controller.New")
	}

	builders := a.judgeBuilders(setups)
	var c controllers
	for _, setup := range setups {
		group := &c.stock
		if a.switchController(setup, builders) {
			group = &c.adopted
			c.setups = append(c.setups, setup.Call.Declaration())
		}
		found := setup.Reconcilers()
		group.unknown = group.unknown || len(found) == 0
		for _, reconciler := range found {
			group.entries = append(group.entries, a.graph.Entry(reconciler)...)
		}
	}
	a.switchSources(setups, builders)
	a.switchBuilders(builders)
	a.placeRemaining(&c)
	return c, nil
}

// switchController reports whether the controller is filtered once the plan is carried out.
func (a *adoption) switchController(setup code.Setup, builders builderUses) bool {
	switch call := setup.Call; {
	case setup.Filtered:
		return true
	case call.Calls(code.Controller, "New"):
		return a.addFilter(setup)
	case call.Calls(code.Controller):
		a.left(call, "controller."+call.Callee().Name(), "only controller.New is switched")
	case !code.IsStockBuilder(call.Receiver().Type()) && builders[call.Declaration()] == nil:
		a.left(call.ChainStart(), "builder", "opsgen has no builder for typed requests")
	case builders.switches(call):
		return true
	default:
		a.left(call.ChainStart(), "builder", builders.obstacle(call))
	}
	return false
}

// placeRemaining assigns the reconcilers that no setup names. They may be behind
// any controller that is given an interface.
func (a *adoption) placeRemaining(c *controllers) {
	named := a.graph.Reach(slices.Concat(c.adopted.entries, c.stock.entries)...)
	for _, pkg := range a.pkgs {
		for _, reconcile := range pkg.Reconciles() {
			switch {
			case named.Contains(reconcile):
			case c.adopted.unknown && !c.stock.unknown:
				c.adopted.entries = append(c.adopted.entries, reconcile)
			default:
				c.stock.entries = append(c.stock.entries, reconcile)
				if code.Is[*ast.FuncDecl](reconcile) {
					a.left(reconcile, "Reconcile and its writes", "no switched controller is known to run it")
				}
			}
		}
	}
	c.adopted.region, c.stock.region = a.graph.Reach(c.adopted.entries...), a.graph.Reach(c.stock.entries...)
}
