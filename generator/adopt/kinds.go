package adopt

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"github.com/opsgen/opsgen/generator/internal/code"
)

// A kind is the Go type of an API object.
type kind struct{ path, name string }

func (k kind) String() string { return k.path + "." + k.name }

// kindOf returns the kind that t points to. It is nil if t does not say, as an
// interface or an unstructured object does not.
func kindOf(t types.Type) *kind {
	if _, ok := types.Unalias(t).(*types.Pointer); !ok {
		return nil
	}
	name := code.TypeName(t)
	if name == nil || code.MethodOf(t, "DeepCopyObject") == nil || code.MethodOf(t, "GetObjectMeta") == nil ||
		code.Named(name, "k8s.io/apimachinery/pkg/apis/meta/v1") {
		return nil
	}
	return &kind{name.Pkg().Path(), name.Name()}
}

// usedKinds returns the kinds that the adopted controllers watch or write, each with its first use.
func (a *adoption) usedKinds(c controllers) map[kind]code.Node {
	used := map[kind]code.Node{}
	use := func(n code.Node) {
		if k := cmp.Or(kindOf(n.Type()), kindOf(n.Resolved().Type())); k != nil && !used[*k].Exists() {
			used[*k] = n
		}
	}

	for _, call := range a.graph.Reach(c.setups...).Calls() {
		watched := call.Arg(0)
		switch {
		case call.OnBuilder("For", "Owns", "Watches", "WatchesMetadata"):
		case call.Calls(code.Source, "Kind"):
			watched = call.Arg(1)
		case call.Calls(code.Opsctrl, "Kind"):
			watched = call.Arg(2)
		default:
			continue
		}
		use(watched)
		// The object may come from a list that the function loops over.
		if types.IsInterface(watched.Resolved().Type()) {
			for element := range code.All[*ast.UnaryExpr](call.Declaration()) {
				use(element)
			}
		}
	}

	writers := map[types.Object]bool{}
	for _, call := range c.adopted.region.Calls() {
		use(objectWritten(call))
		for _, arg := range objectArguments(call) {
			if _, known := writers[call.Callee()]; !known {
				writers[call.Callee()] = a.writesAnyKind(call.Callee())
			}
			if writers[call.Callee()] {
				use(arg)
			}
		}
	}
	return used
}

// objectWritten returns the object of a call that writes with a plain client.
func objectWritten(call code.Node) code.Node {
	if call.Calls(code.ControllerUtil, "CreateOrUpdate", "CreateOrPatch") || call.Calls(code.Ctrl, "CreateOrUpdate") {
		return call.Arg(2)
	}
	write, _ := call.PlainWrite()
	return write.Object
}

// objectArguments returns the objects of a known kind that a call passes as an interface or a type parameter.
func objectArguments(call code.Node) []code.Node {
	function, ok := call.Callee().(*types.Func)
	if !ok {
		return nil
	}
	var objects []code.Node
	params := function.Signature().Params()
	for i, arg := range call.Args() {
		if i < params.Len() && types.IsInterface(params.At(i).Type()) && kindOf(arg.Type()) != nil {
			objects = append(objects, arg)
		}
	}
	return objects
}

// writesAnyKind reports whether a function of the project leads to a write whose kind it does not fix.
func (a *adoption) writesAnyKind(function types.Object) bool {
	return a.owns(function) && slices.ContainsFunc(a.graph.Reach(a.graph.Declarations(function)...).Calls(), func(call code.Node) bool {
		object := objectWritten(call)
		return object.Exists() && types.IsInterface(object.Type())
	})
}
