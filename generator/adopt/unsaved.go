package adopt

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/opsgen/opsgen/generator/internal/code"
)

// unsavedEdit returns an edit that a plain write discards and a typed one would
// keep: one to the status before an Update, or to the rest before a status update.
//
// It reads the write's function in the order of the source, and the helpers that
// are handed the object. It does not see what the function's callers did.
func (p *project) unsavedEdit(write code.PlainWrite) code.Node {
	if write.Verb == "Delete" {
		return code.Node{}
	}
	search := &editSearch{graph: p.graph, writesStatus: write.Access.Exists(), entered: map[code.Node]bool{}}
	for n := range code.All[ast.Node](write.Call.Declaration()) {
		if n.End() <= write.Call.Pos() && leadsTo(n, write.Call) {
			search.visit(n, pathTo(write.Object))
		}
	}
	return search.pending
}

// An editSearch follows one object through code.
type editSearch struct {
	graph        *code.Graph
	writesStatus bool
	entered      map[code.Node]bool // the helpers that are being read
	// pending is the last edit outside the written section since the object came from the server.
	pending code.Node
}

func (s *editSearch) visit(n code.Node, object string) {
	if refreshes(n, object) {
		s.pending = code.Node{}
		return
	}
	if field := editedField(n, object); field != "" && (field == "Status") != s.writesStatus {
		s.pending = n
	}
	for _, helper := range s.graph.Declarations(n.Callee()) {
		param := parameterFor(n, object, helper)
		if param == "" || s.entered[helper] {
			continue
		}
		s.entered[helper] = true
		for inner := range code.All[ast.Node](helper) {
			s.visit(inner, param)
		}
		s.entered[helper] = false
	}
}

// parameterFor returns the name under which a helper gets the object from a call, or "".
func parameterFor(call code.Node, object string, helper code.Node) string {
	declaration, ok := helper.Syntax().(*ast.FuncDecl)
	if !ok {
		return ""
	}
	signature := helper.Find(declaration.Name).Type().(*types.Signature)
	if receiver := call.Receiver(); receiver.Exists() && pathTo(receiver) == object {
		return signature.Recv().Name()
	}
	for i, arg := range call.Args() {
		if i < signature.Params().Len() && pathTo(arg) == object {
			return signature.Params().At(i).Name()
		}
	}
	return ""
}

// pathTo spells the variable or field that holds an object: w for both w and &w.
func pathTo(object code.Node) string {
	return strings.TrimPrefix(types.ExprString(object.Syntax().(ast.Expr)), "&")
}

// leadsTo reports whether the code at n may go on to a later write: no block around n alone ends by returning.
func leadsTo(n, write code.Node) bool {
	for outer := n; outer.Exists() && !outer.Contains(write); outer = outer.Parent() {
		if block, ok := outer.Syntax().(*ast.BlockStmt); ok && len(block.List) > 0 && !code.Is[*ast.FuncLit](outer.Parent()) {
			if _, returns := block.List[len(block.List)-1].(*ast.ReturnStmt); returns {
				return false
			}
		}
	}
	return true
}

// refreshes reports whether n is a read or write that fills the object in from the server.
func refreshes(n code.Node, object string) bool {
	return slices.Contains([]string{"Get", "Create", "Update", "UpdateStatus", "Patch"}, n.Method()) &&
		slices.ContainsFunc(n.Args(), func(arg code.Node) bool { return pathTo(arg) == object })
}

// editedField returns the top-level field of the object that n changes, or "".
func editedField(n code.Node, object string) string {
	var targets []ast.Expr
	switch syntax := n.Syntax().(type) {
	case *ast.AssignStmt:
		targets = syntax.Lhs
		if len(syntax.Rhs) == 1 && types.ExprString(targets[0]) == object && setsStatus(syntax.Rhs[0]) {
			return "Status"
		}
	case *ast.IncDecStmt:
		targets = []ast.Expr{syntax.X}
	case *ast.UnaryExpr:
		if syntax.Op == token.AND && mayEdit(n.Parent().Callee()) {
			targets = []ast.Expr{syntax.X}
		}
	case *ast.CallExpr:
		if editsMetadata(n, object) {
			return "ObjectMeta"
		}
		if strings.HasPrefix(n.Method(), "Set") {
			targets = []ast.Expr{n.Receiver().Syntax().(ast.Expr)}
		}
	}
	for _, target := range targets {
		if rest, ok := strings.CutPrefix(types.ExprString(target), object+"."); ok {
			field := strings.FieldsFunc(rest, func(r rune) bool { return r == '.' || r == '[' })[0]
			// These say which object is meant. They are not changes to it.
			if !slices.Contains([]string{"Name", "Namespace", "ResourceVersion", "UID", "TypeMeta", "Kind", "APIVersion"}, field) {
				return field
			}
		}
	}
	return ""
}

// readerName matches the functions that are taken to read through a pointer, and not to write.
var readerName = regexp.MustCompile(`^([Ii]s|[Hh]as|[Gg]et|[Ff]ind|[Vv]alidate|[Ss]hould)[A-Z]|Equal$`)

func mayEdit(function types.Object) bool {
	return function != nil && !readerName.MatchString(function.Name())
}

func editsMetadata(call code.Node, object string) bool {
	if call.Calls(code.ControllerUtil, "AddFinalizer", "RemoveFinalizer") {
		return pathTo(call.Arg(0)) == object
	}
	return slices.Contains([]string{"SetLabels", "SetAnnotations", "SetFinalizers"}, call.Method()) && pathTo(call.Receiver()) == object
}

// setsStatus reports whether value is a literal with a Status.
func setsStatus(value ast.Expr) bool {
	if address, ok := value.(*ast.UnaryExpr); ok {
		value = address.X
	}
	literal, ok := value.(*ast.CompositeLit)
	return ok && slices.ContainsFunc(literal.Elts, func(element ast.Expr) bool {
		pair, ok := element.(*ast.KeyValueExpr)
		return ok && types.ExprString(pair.Key) == "Status"
	})
}
