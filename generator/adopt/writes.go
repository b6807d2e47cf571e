package adopt

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/opsgen/opsgen/generator"
	"github.com/opsgen/opsgen/generator/internal/code"
)

// A rewriter turns the plain writes of the adopted reconcilers into typed ones.
type rewriter struct {
	*adoption
	ops *opsPackage
	// stock is the code that a controller which is not switched may run.
	stock code.Region
	// detached is the code that a reconcile calls with a context other than its own.
	detached code.Region
	// statusWritten are the kinds that the project treats as having a status subresource.
	statusWritten map[kind]bool
}

// rewriteWrites returns the first rewritten update of each kind.
func (a *adoption) rewriteWrites(c controllers, ops *opsPackage) map[kind]code.Node {
	r := &rewriter{adoption: a, ops: ops, stock: c.stock.region, statusWritten: map[kind]bool{}}
	var detached []code.Node
	for _, call := range a.graph.Reach(slices.Concat(c.adopted.entries, c.stock.entries)...).Calls() {
		if call.Context().ForeignOrigin().Exists() {
			detached = append(detached, a.graph.Declarations(call.Callee())...)
		}
		if write, _ := call.PlainWrite(); write.Access.Method() == "Status" && kindOf(write.Object.Type()) != nil {
			r.statusWritten[*kindOf(write.Object.Type())] = true
		}
	}
	r.detached = a.graph.Reach(detached...)

	updated := map[kind]code.Node{}
	for _, call := range c.adopted.region.Calls() {
		write, ok := call.PlainWrite()
		if !ok {
			continue
		}
		if why := r.obstacle(write); why != "" {
			a.left(call, nameOf(write), why)
			continue
		}
		r.rewrite(write)
		if k := *kindOf(write.Object.Type()); write.Verb == "Update" && !updated[k].Exists() {
			updated[k] = call
		}
	}
	return updated
}

func nameOf(write code.PlainWrite) string {
	if write.Access.Exists() {
		return write.Access.Method() + "()." + write.Verb
	}
	return write.Verb
}

// typedMethod returns the generated method that means the same as a write, or "".
func typedMethod(write code.PlainWrite) string {
	switch name := nameOf(write); name {
	case "Create", "Update", "Delete":
		return name
	case "Status().Update":
		return "UpdateStatus"
	}
	return ""
}

// obstacle returns the reason to leave a write plain, or "".
func (r *rewriter) obstacle(write code.PlainWrite) string {
	call, k := write.Call, kindOf(write.Object.Type())
	if why := untouchable(call); why != "" {
		return why
	}
	if _, ok := r.clientPath(write); !ok {
		return "it is not called on a whole client.Client"
	}
	switch {
	case typedMethod(write) == "":
		return "no typed write means the same"
	case k == nil:
		return "its kind is not known until it runs"
	case len(call.Args()) > 2 && write.Verb != "Delete":
		return "it has client options"
	case r.stock.Contains(call):
		return "a controller that is not switched may run it too"
	case call.Context().ForeignOrigin().Exists():
		return "its context is not Reconcile's, so it still wakes the controller"
	case r.detached.Contains(call):
		return "a caller gives it a context that is not Reconcile's"
	case call.InGoroutine():
		return "its goroutine may outlive the reconcile"
	}
	if test := r.mockOf(write); test != "" {
		return test + " mocks it, and a typed write uses the client differently"
	}
	if why := r.lacksMethod(write, *k); why != "" {
		return why
	}
	if edit := r.unsavedEdit(write); edit.Exists() && slices.Contains(r.ops.clients[*k].Methods, "UpdateStatus") {
		return "it discards the edit at " + r.place(edit) + ", which a typed write would keep"
	}
	return ""
}

// lacksMethod returns the reason why the generated clients cannot serve a write, or "".
func (r *rewriter) lacksMethod(write code.PlainWrite, k kind) string {
	client := r.ops.clients[k]
	if client.Constructor == "" {
		return k.name + " has no typed client"
	}
	for _, missing := range client.Missing {
		// Without the subresource, a typed Update would expect to store the status too.
		if slices.Contains(missing.Methods, "UpdateStatus") && r.statusWritten[k] {
			return "the project writes the status of " + k.name + ", but " + missing.Reason
		}
		if slices.Contains(missing.Methods, typedMethod(write)) {
			return missing.Reason
		}
	}
	here := write.Call.Pkg.Types.Path()
	if here != r.ops.path && !mayImport(here, r.ops.path) {
		return "this package may not import " + r.ops.path
	}
	for other := range r.ops.clients {
		if here != r.ops.path && r.imports(other.path, here) {
			return "the generated clients import this package"
		}
	}
	return ""
}

// mayImport applies Go's rule for internal packages.
func mayImport(from, to string) bool {
	i := strings.LastIndex(to+"/", "/internal/")
	return i < 0 || strings.HasPrefix(from+"/", to[:i+1])
}

// clientPath returns the embedded fields that lead from a write's receiver to
// its client, as ".Client" does for r.Update. It fails if the method is not that
// of a client interface, and so may do anything.
func (r *rewriter) clientPath(write code.PlainWrite) (string, bool) {
	call := write.OnClient()
	selection := call.Pkg.Info.Selections[call.Function().Syntax().(*ast.SelectorExpr)]
	t, fields := selection.Recv(), ""
	for _, i := range selection.Index()[:len(selection.Index())-1] {
		field := code.Struct(t).Field(i)
		t, fields = field.Type(), fields+"."+field.Name()
		// The shortest spelling also passes over embedded fields that this package cannot name.
		if promoted, _, _ := types.LookupFieldOrMethod(selection.Recv(), true, call.Pkg.Types, field.Name()); promoted == field {
			fields = "." + field.Name()
		} else if !field.Exported() && field.Pkg() != call.Pkg.Types && types.IsInterface(t) {
			return "", false
		}
	}
	return fields, types.IsInterface(t) && r.isClient(t)
}

func (r *rewriter) rewrite(write code.PlainWrite) {
	call, file := write.Call, r.file(write.Call)
	constructor := r.constructor(call, r.ops.clients[*kindOf(write.Object.Type())])
	fields, _ := r.clientPath(write)
	method := call.Function().Syntax().(*ast.SelectorExpr).Sel

	// Only names are replaced, so that line breaks and comments within the call stay.
	receiver := write.OnClient().Function().Syntax().(*ast.SelectorExpr).X
	file.Insert(receiver.Pos(), constructor+"(")
	if write.Access.Exists() {
		file.Replace(receiver.End(), call.Function().Syntax().(*ast.SelectorExpr).X.End(), fields+")")
	} else {
		file.Insert(receiver.End(), fields+")")
	}
	file.Replace(method.Pos(), method.End(), typedMethod(write))
	r.changed(call, "%s becomes %s.%s", nameOf(write), constructor, typedMethod(write))
}

// constructor spells the function that makes a typed client, for use at n.
func (r *rewriter) constructor(n code.Node, client generator.Kind) string {
	if n.Pkg.Types.Path() == r.ops.path {
		return client.Constructor
	}
	return r.file(n).Import(n, r.ops.path, r.ops.name) + "." + client.Constructor
}
