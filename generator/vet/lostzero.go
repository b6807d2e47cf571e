package vet

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/opsgen/opsgen/generator/internal/code"
)

// LostZero reports a zero that is assigned to an omitempty field with another default.
var LostZero = &analysis.Analyzer{
	Name: "lostzero",
	Doc: `report zeros assigned to omitempty fields that have another default

encoding/json leaves such a zero out, and the API server fills in the default:
a field that defaults to true can never be set to false. The remedy changes the
API type, so there is no automatic fix.`,
	Run: runLostZero,
}

func runLostZero(pass *analysis.Pass) (any, error) {
	declarations := &declarations{positions: pass.Fset, fset: token.NewFileSet(), files: map[string]*ast.File{}}
	for assignment := range code.Assignments(code.NewPackage(pass.Fset, pass.Pkg, pass.TypesInfo, pass.Files).Root()) {
		field, ok := assignment.Var.(*types.Var)
		if !ok || !field.IsField() || !isZero(assignment.Value) || types.IsInterface(field.Type()) {
			continue
		}
		declaration := declarations.of(field)
		if declaration == nil || !omits(declaration, assignment.Value) {
			continue
		}
		if value := defaultOf(declaration); !slices.Contains([]string{"", `""`, "0", "false", "{}", "[]"}, value) {
			report(pass, assignment.Value, nil,
				"%s cannot be stored as %s: it is left out of the JSON, and the server fills in the default %s; make the field a pointer, or drop omitempty",
				field.Name(), types.ExprString(assignment.Value.Syntax().(ast.Expr)), value)
		}
	}
	return nil, nil
}

// isZero reports whether n is false, 0, "" or an empty slice or map. It passes over nil, which asks for the default.
func isZero(n code.Node) bool {
	if literal, ok := n.Syntax().(*ast.CompositeLit); ok {
		return len(literal.Elts) == 0 && code.Struct(n.Type()) == nil
	}
	switch value := n.Pkg.Info.Types[n.Syntax().(ast.Expr)].Value; {
	case value == nil:
		return false
	case value.Kind() == constant.Bool:
		return !constant.BoolVal(value)
	case value.Kind() == constant.String:
		return constant.StringVal(value) == ""
	default:
		return constant.Sign(value) == 0
	}
}

// omits reports whether encoding/json leaves a field out when it holds the zero value.
func omits(field *ast.Field, zero code.Node) bool {
	if field.Tag == nil {
		return false
	}
	tag, _ := strconv.Unquote(field.Tag.Value) // The file has been parsed.
	options := strings.Split(reflect.StructTag(tag).Get("json"), ",")[1:]
	return slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero") && !code.Is[*ast.CompositeLit](zero)
}

// defaultOf returns the default that a field's markers give, as it is written there.
func defaultOf(field *ast.Field) string {
	for line := range strings.Lines(field.Doc.Text()) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		if name = strings.TrimSuffix(name, ":"); name == "+kubebuilder:default" || name == "+default" {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// declarations finds the source of fields. Facts could carry their markers, but
// only for a driver that type-checks every dependency, which takes far longer.
type declarations struct {
	positions, fset *token.FileSet
	files           map[string]*ast.File
}

func (d *declarations) of(field *types.Var) *ast.Field {
	position := d.positions.Position(field.Pos())
	file, known := d.files[position.Filename]
	if !known {
		// A field whose source cannot be read has no known default.
		file, _ = parser.ParseFile(d.fset, position.Filename, nil, parser.ParseComments|parser.SkipObjectResolution)
		d.files[position.Filename] = file
	}
	if file == nil {
		return nil
	}
	for node := range ast.Preorder(file) {
		if declaration, ok := node.(*ast.Field); ok && slices.ContainsFunc(declaration.Names, func(name *ast.Ident) bool {
			return name.Name == field.Name() && d.fset.Position(name.Pos()).Line == position.Line
		}) {
			return declaration
		}
	}
	return nil
}
