package adopt

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/opsgen/opsgen/generator/internal/code"
)

// builderMethods are those that opsctrl.Builder shares with the stock builder.
var builderMethods = []string{
	"For", "Owns", "Watches", "WatchesMetadata", "WatchesRawSource",
	"WithEventFilter", "WithOptions", "WithLogConstructor", "Named", "Complete", "Build",
}

// builderUses says what each top-level declaration does with the stock builder.
//
// opsctrl's builder is another type. So a declaration is switched whole, and
// those that hand builders to each other are switched together or not at all.
type builderUses map[code.Node]*builderUse

type builderUse struct {
	// names are the mentions of the builder's constructor and type.
	names []code.Node
	// shared says that a builder enters or leaves the declaration.
	shared bool
	// obstacle is the reason, if any, why it cannot be switched.
	obstacle string
}

// switches reports whether the builder whose method is called will be opsgen's.
func (uses builderUses) switches(call code.Node) bool {
	return call.Calls(code.Opsctrl) || uses.obstacle(call) == ""
}

func (uses builderUses) obstacle(call code.Node) string {
	use := uses[call.Declaration()]
	if use == nil || !code.IsStockBuilder(call.Receiver().Type()) {
		return "it is not controller-runtime's builder for plain requests"
	}
	return use.obstacle
}

func (a *adoption) judgeBuilders(setups []code.Setup) builderUses {
	uses := builderUses{}
	var inOrder []code.Node
	for _, pkg := range a.pkgs {
		for name, ident := range code.All[*ast.Ident](pkg.Root()) {
			if !involvesBuilder(typeOfName(name, ident), 0) {
				continue
			}
			declaration := name.Declaration()
			if uses[declaration] == nil {
				uses[declaration], inOrder = &builderUse{}, append(inOrder, declaration)
			}
			a.judgeName(uses[declaration], name)
		}
	}
	for _, setup := range setups {
		if use := uses[setup.Call.Declaration()]; use != nil && setup.Filtered && setup.Call.Calls(code.Builder) {
			use.obstacle = "a builder in this function is wired to a Filter by hand"
		}
	}

	common := a.keepSignatures
	for _, declaration := range inOrder {
		if use := uses[declaration]; use.shared && use.obstacle != "" && common == "" {
			common = a.noteAt(declaration, "%s", use.obstacle).String()
			common = "builders pass between functions, and one must stay as it is at " + common
		}
	}
	for _, use := range uses {
		if use.shared {
			use.obstacle = cmp.Or(use.obstacle, common)
		}
	}
	return uses
}

// judgeName adds to use what one name that has to do with the builder means for it.
func (a *adoption) judgeName(use *builderUse, name code.Node) {
	obj := name.Object()
	if selector, ok := name.Parent().Syntax().(*ast.SelectorExpr); ok && selector.Sel == name.Syntax() {
		name = name.Parent()
	}
	var obstacle string
	switch {
	case code.IsBuilderConstructor(obj):
		use.names, obstacle = append(use.names, name), untouchable(name)
	case code.Named(obj, code.Builder, "Builder"), code.Named(obj, code.Ctrl, "Builder"):
		use.names, obstacle = append(use.names, name), untouchable(name)
		use.shared = use.shared || !code.Is[*ast.ValueSpec](name.Parent().Parent())
		if !code.Is[*ast.StarExpr](name.Parent()) && !code.Is[*ast.TypeSpec](name.Parent()) {
			obstacle = "the builder is not made by its constructor"
		}
	case code.Named(obj, code.Builder, builderMethods...):
	case code.Named(obj, code.Builder, "TypedControllerManagedBy", "TypedBuilder"):
		obstacle = "opsgen has no builder for typed requests"
	case code.Named(obj, code.Builder):
		obstacle = "opsgen's builder has no " + obj.Name()
	case !a.owns(obj):
		obstacle = fmt.Sprintf("%s.%s works with controller-runtime's own builder", obj.Pkg().Path(), obj.Name())
	case name.Local() == nil:
		use.shared = true
	}
	use.obstacle = cmp.Or(use.obstacle, obstacle)
}

// typeOfName returns the type of what a name declares or refers to, with any type arguments filled in.
func typeOfName(name code.Node, ident *ast.Ident) types.Type {
	if instance, ok := name.Pkg.Info.Instances[ident]; ok {
		return instance.Type
	}
	if selector, ok := name.Parent().Syntax().(*ast.SelectorExpr); ok && selector.Sel == ident {
		return name.Parent().Type()
	}
	return name.Type()
}

// involvesBuilder reports whether a value of type t holds, takes or returns a stock builder.
// Structs and interfaces do not count, since their members are used by name.
func involvesBuilder(t types.Type, depth int) bool {
	// A type may refer to itself.
	const deepest = 5
	if t == nil || depth > deepest {
		return false
	}
	if code.IsStockBuilder(t) {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Signature:
		values := slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables())
		return slices.ContainsFunc(values, func(v *types.Var) bool { return involvesBuilder(v.Type(), depth+1) })
	case interface{ Elem() types.Type }:
		return involvesBuilder(t.Elem(), depth+1)
	}
	return false
}

func (a *adoption) switchBuilders(uses builderUses) {
	for _, use := range uses {
		if use.obstacle != "" {
			continue
		}
		a.changedSignatures = a.changedSignatures || use.shared
		for _, name := range use.names {
			member := "Builder"
			if code.IsBuilderConstructor(name.Object()) {
				member = "NewControllerManagedBy"
			}
			a.changed(name, "%s becomes opsctrl.%s", a.text(name), member)
			// A constructor that was given a variable has been rewritten there.
			if a.variables[name.Parent()] == "" {
				a.replace(name, a.opsctrl(name, member))
			}
		}
	}
}
