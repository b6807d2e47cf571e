package code

import (
	"go/types"
	"slices"
	"strings"
)

var plainWrites = []string{"Create", "Update", "Patch", "Delete", "DeleteAllOf"}

// A PlainWrite is a write in the manner of controller-runtime's client.
type PlainWrite struct {
	Call Node
	// Verb is the method's name, such as "Update".
	Verb string
	// Access is the call that picks a subresource, such as c.Status(), if there is one.
	Access Node
	// Object is what is written.
	Object Node
}

// PlainWrite describes the call n, if it is a plain write. The client may be of any type.
func (n Node) PlainWrite() (PlainWrite, bool) {
	if !slices.Contains(plainWrites, n.Method()) || !TakesObject(n.Function().Type().(*types.Signature)) {
		return PlainWrite{}, false
	}
	write := PlainWrite{Call: n, Verb: n.Method(), Object: n.Arg(1)}
	if access := n.Receiver(); access.Method() == "Status" || access.Method() == "SubResource" {
		write.Access = access
	}
	return write, true
}

// TakesObject reports whether a function starts with a context and a client.Object, as the client's writes do.
func TakesObject(signature *types.Signature) bool {
	params := signature.Params()
	if params.Len() < 2 || !IsContext(params.At(0).Type()) {
		return false
	}
	// The package that declares client.Object differs between versions.
	object := TypeName(params.At(1).Type())
	return object != nil && object.Name() == "Object" && strings.HasPrefix(object.Pkg().Path(), Ctrl)
}

// OnClient returns the call whose receiver is the client: c.Update(...), or the c.Status() before it.
func (w PlainWrite) OnClient() Node {
	if w.Access.Exists() {
		return w.Access
	}
	return w.Call
}

// WritesThroughOpsgen reports whether the call n is a typed write, or is plainly given a write.Filtered client.
func (n Node) WritesThroughOpsgen() bool {
	if !n.Context().Exists() {
		return false
	}
	clients := n.Args()
	if write, ok := n.PlainWrite(); ok {
		clients = []Node{write.OnClient().Receiver()}
	} else if !n.Calls(ControllerUtil, "CreateOrUpdate", "CreateOrPatch") {
		return n.Method() != "Get" && n.Method() != "List" && isTypedClient(n.Receiver().Type())
	}
	return slices.ContainsFunc(clients, func(client Node) bool { return client.Resolved().Calls(Write, "Filtered") })
}

// isTypedClient reports whether t is from package write, or is generated: a struct whose only field is from there.
func isTypedClient(t types.Type) bool {
	if Named(TypeName(t), Write) {
		return true
	}
	structure := Struct(t)
	return structure != nil && structure.NumFields() == 1 && Named(TypeName(structure.Field(0).Type()), Write) &&
		MethodOf(t, "Reconcile") == nil
}
