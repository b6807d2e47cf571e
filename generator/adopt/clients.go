package adopt

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/opsgen/opsgen/generator/internal/code"
)

// wrapClients puts write.Filtered around each value that the client of an adopted reconciler is given.
//
// Wrapping where the field is set, and not where it is used, covers the helpers
// and libraries that the reconciler hands its client to.
func (a *adoption) wrapClients(c controllers) {
	stock := map[types.Object]bool{}
	for _, entry := range c.stock.entries {
		for _, field := range a.clientFields(receiverOf(entry)) {
			stock[field] = true
		}
	}

	fields := map[types.Object][]code.Assignment{}
	for _, entry := range c.adopted.entries {
		for _, field := range a.clientFields(receiverOf(entry)) {
			fields[field] = nil
		}
	}
	for _, pkg := range a.pkgs {
		for assignment := range code.Assignments(pkg.Root()) {
			if earlier, ok := fields[assignment.Var]; ok {
				fields[assignment.Var] = append(earlier, assignment)
			}
		}
	}

	for _, entry := range c.adopted.entries {
		isSet := func(field types.Object) bool { return len(fields[field]) > 0 }
		if reconciler := receiverOf(entry); reconciler != nil && !slices.ContainsFunc(a.clientFields(reconciler), isSet) {
			a.left(entry, "the reconciler's client", "no field that holds it is set in this module; wrap it in write.Filtered where it is made")
		}
	}
	for field, assignments := range fields {
		for _, assignment := range assignments {
			value := assignment.Value
			_, copied := fields[value.Object()]
			if copied || value.Resolved().Calls(code.Write, "Filtered") || value.Object() == types.Universe.Lookup("nil") {
				continue
			}
			why := a.whyNotWrapped(field, value, c.adopted.region)
			if stock[field] {
				why = "a controller that is not switched has this field too"
			}
			if why != "" {
				a.left(value, "client "+field.Name(), why)
				continue
			}
			a.wrap(value, a.file(value).Import(value, code.Write, "write")+".Filtered")
			a.changed(value, "client %s is wrapped in write.Filtered", field.Name())
		}
	}
}

// receiverOf returns the type whose method is declared at n, or nil.
func receiverOf(n code.Node) types.Type {
	if function, ok := n.Syntax().(*ast.FuncDecl); ok && function.Recv != nil {
		return n.Find(function.Recv.List[0].Type).Type()
	}
	return nil
}

// clientFields returns the fields of a reconciler that hold a client for writing.
// If it has none of its own or embedded, they are looked for in its other fields.
func (a *adoption) clientFields(reconciler types.Type) []types.Object {
	if direct := a.findClients(reconciler, false, map[*types.Struct]bool{}); len(direct) > 0 {
		return direct
	}
	return a.findClients(reconciler, true, map[*types.Struct]bool{})
}

func (a *adoption) findClients(t types.Type, deep bool, seen map[*types.Struct]bool) []types.Object {
	structure := code.Struct(t)
	if structure == nil || seen[structure] {
		return nil
	}
	seen[structure] = true
	var found []types.Object
	for field := range structure.Fields() {
		switch {
		case types.IsInterface(field.Type()) && isWriter(field.Type()):
			found = append(found, field.Origin())
		case field.Embedded(), isWriter(field.Type()), deep && a.owns(code.TypeName(field.Type())):
			found = append(found, a.findClients(field.Type(), deep, seen)...)
		}
	}
	return found
}

// isWriter reports whether t has one of the client's methods for writing.
func isWriter(t types.Type) bool {
	if status := code.MethodOf(t, "Status"); status != nil && status.Signature().Results().Len() == 1 {
		if code.Named(code.TypeName(status.Signature().Results().At(0).Type()), code.Client) {
			return true
		}
	}
	return slices.ContainsFunc([]string{"Create", "Update", "Patch", "Delete"}, func(name string) bool {
		method := code.MethodOf(t, name)
		return method != nil && code.TakesObject(method.Signature())
	})
}

// whyNotWrapped returns the reason why code could tell a wrapped value from the value, or "".
func (a *adoption) whyNotWrapped(field types.Object, value code.Node, reconciling code.Region) string {
	if why := untouchable(value); why != "" {
		return why
	}
	if _, several := value.Type().(*types.Tuple); several {
		return "it is one of several results; wrap it in write.Filtered on the next line"
	}
	if !a.isClient(value.Type()) {
		return "its value is not a whole client.Client"
	}
	if !types.AssignableTo(a.client, field.Type()) {
		return "its type has methods that client.Client lacks"
	}
	for _, pkg := range a.pkgs {
		for node, assertion := range code.All[*ast.TypeAssertExpr](pkg.Root()) {
			operand := node.Find(assertion.X)
			if operand.Object() == field || reconciling.Contains(node) && a.isClient(operand.Type()) {
				return "a wrapper would fail the type assertion at " + a.place(node)
			}
		}
		for node, comparison := range code.All[*ast.BinaryExpr](pkg.Root()) {
			// The result of a call is taken not to be nil.
			if (comparison.Op == token.EQL || comparison.Op == token.NEQ) && node.Find(comparison.X).Object() == field && !code.Is[*ast.CallExpr](value.Resolved()) {
				return "it may be nil, and a wrapper would hide that from " + a.place(node)
			}
		}
	}
	return ""
}

// isClient reports whether a value of type t can be used as a client.Client.
func (p *project) isClient(t types.Type) bool {
	return p.client != nil && t != nil && types.AssignableTo(t, p.client)
}
