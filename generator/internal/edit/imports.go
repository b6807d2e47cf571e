package edit

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/opsgen/opsgen/generator/internal/code"
)

// Import returns the name by which code at a node can refer to a package, and
// imports the package if need be. The package calls itself name.
func (f *File) Import(at code.Node, importPath, name string) string {
	for _, spec := range f.node.File().Imports {
		imported := f.node.Pkg.Info.PkgNameOf(spec)
		if pathOf(spec) == importPath && imported != nil && at.Lookup(imported.Name()) == imported {
			return imported.Name()
		}
	}
	if f.added[importPath] == "" {
		f.added[importPath] = f.freeName(name)
	}
	return f.added[importPath]
}

// freeName returns a name that nothing in the file could hide or be hidden by.
func (f *File) freeName(name string) string {
	taken := maps.Clone(f.reserved)
	if taken == nil {
		taken = map[string]bool{}
	}
	collectNames(f.node.Pkg.Info.Scopes[f.node.File()], taken)
	candidate := name
	for i := 1; taken[candidate] || f.node.Pkg.Types.Scope().Lookup(candidate) != nil; i++ {
		if candidate = "opsgen" + name; i > 1 {
			candidate += strconv.Itoa(i)
		}
	}
	return candidate
}

func collectNames(scope *types.Scope, names map[string]bool) {
	for _, name := range scope.Names() {
		names[name] = true
	}
	for child := range scope.Children() {
		collectNames(child, names)
	}
}

func (f *File) addImports() []analysis.TextEdit {
	var edits []analysis.TextEdit
	for _, importPath := range slices.Sorted(maps.Keys(f.added)) {
		text := strconv.Quote(importPath)
		if name := f.added[importPath]; name != path.Base(importPath) {
			text = name + " " + text
		}
		pos, layout := f.placeFor(importPath)
		edits = append(edits, analysis.TextEdit{Pos: pos, End: pos, NewText: fmt.Appendf(nil, layout, text)})
	}
	return edits
}

// placeFor returns where an import belongs, and the layout of its text there.
// The project's own packages join each other, and the rest join controller-runtime,
// which suits the usual ways of grouping imports.
func (f *File) placeFor(importPath string) (token.Pos, string) {
	var neighbour *ast.ImportSpec
	best := -1
	for _, spec := range f.node.File().Imports {
		if score := closeness(importPath, pathOf(spec)); score > best {
			neighbour, best = spec, score
		}
	}
	if neighbour == nil {
		return f.node.File().Name.End(), "\n\nimport %s"
	}
	declaration := f.node.Find(neighbour).Parent().Syntax().(*ast.GenDecl)
	switch {
	case !declaration.Lparen.IsValid():
		return f.node.File().Name.End(), "\n\nimport %s"
	case !f.aloneOnLine(neighbour, declaration):
		return declaration.Lparen + 1, "%s; "
	}
	return f.sortedPlace(importPath, neighbour, declaration), "\t%s\n"
}

// sortedPlace returns the line at which an import keeps its neighbour's group in order.
func (f *File) sortedPlace(importPath string, neighbour *ast.ImportSpec, declaration *ast.GenDecl) token.Pos {
	adjacent := func(above, below ast.Spec) bool {
		return f.lineStart(above.Pos(), 1) == f.lineStart(below.Pos(), 0) && f.aloneOnLine(above, declaration) && f.aloneOnLine(below, declaration)
	}
	specs := declaration.Specs
	i := slices.Index(specs, ast.Spec(neighbour))
	for i > 0 && adjacent(specs[i-1], specs[i]) && pathOf(specs[i]) > importPath {
		i--
	}
	for ; pathOf(specs[i]) < importPath; i++ {
		if i+1 == len(specs) || !adjacent(specs[i], specs[i+1]) {
			return f.lineStart(specs[i].Pos(), 1)
		}
	}
	if doc := specs[i].(*ast.ImportSpec).Doc; doc != nil {
		return f.lineStart(doc.Pos(), 0)
	}
	return f.lineStart(specs[i].Pos(), 0)
}

// closeness ranks an existing import as the neighbour of a new one.
func closeness(added, existing string) int {
	ours, theirs := strings.Split(added, "/"), strings.Split(existing, "/")
	shared := 0
	for shared < min(len(ours), len(theirs)) && ours[shared] == theirs[shared] {
		shared++
	}
	switch {
	case shared > 1 || shared == 1 && ours[0] != "github.com":
		return 2 + shared
	case strings.HasPrefix(existing, code.Ctrl):
		return 2
	case strings.Contains(theirs[0], "."):
		return 1
	}
	return 0
}

// removeImports drops the imports whose every use is edited away.
func (f *File) removeImports() []analysis.TextEdit {
	removed, kept := map[string]bool{}, map[string]bool{}
	for node, name := range code.All[*ast.Ident](f.node) {
		used := f.node.Pkg.Info.Uses[name]
		var key string
		switch imported, ok := used.(*types.PkgName); {
		case ok:
			key = imported.Name() + " " + imported.Imported().Path()
		case used != nil && used.Pkg() != nil && node.Lookup(name.Name) == used:
			key = ". " + used.Pkg().Path()
		default:
			continue
		}
		if slices.ContainsFunc(f.edits, func(e analysis.TextEdit) bool { return e.Pos <= name.Pos() && name.End() <= e.End }) {
			removed[key] = true
		} else {
			kept[key] = true
		}
	}

	var edits []analysis.TextEdit
	for _, spec := range f.node.File().Imports {
		imported := f.node.Pkg.Info.PkgNameOf(spec)
		if imported == nil {
			continue
		}
		if key := imported.Name() + " " + pathOf(spec); removed[key] && !kept[key] {
			edits = append(edits, f.removal(spec))
		}
	}
	return edits
}

func (f *File) removal(spec *ast.ImportSpec) analysis.TextEdit {
	declaration := f.node.Find(spec).Parent().Syntax().(*ast.GenDecl)
	switch {
	case !declaration.Lparen.IsValid():
		return analysis.TextEdit{Pos: declaration.Pos(), End: declaration.End()}
	case f.aloneOnLine(spec, declaration):
		return analysis.TextEdit{Pos: f.lineStart(spec.Pos(), 0), End: f.lineStart(spec.Pos(), 1)}
	}
	// Taking it out of a shared line would leave a stray semicolon.
	return analysis.TextEdit{Pos: spec.Pos(), End: spec.Path.Pos(), NewText: []byte("_ ")}
}

func (f *File) aloneOnLine(spec ast.Spec, declaration *ast.GenDecl) bool {
	shares := func(pos token.Pos) bool { return f.lineStart(pos, 0) == f.lineStart(spec.Pos(), 0) }
	return !shares(declaration.Lparen) && !shares(declaration.Rparen) &&
		!slices.ContainsFunc(declaration.Specs, func(other ast.Spec) bool { return other != spec && shares(other.Pos()) })
}

// lineStart returns the start of the line that is so many below pos.
func (f *File) lineStart(pos token.Pos, below int) token.Pos {
	file := f.node.Pkg.Fset.File(pos)
	return file.LineStart(file.PositionFor(pos, false).Line + below)
}

func pathOf(spec ast.Spec) string {
	importPath, _ := strconv.Unquote(spec.(*ast.ImportSpec).Path.Value) // The file has been parsed.
	return importPath
}

func (f *File) endOfImports() token.Pos {
	if imports := f.node.File().Imports; len(imports) > 0 {
		return f.node.Find(imports[len(imports)-1]).Parent().End()
	}
	return f.node.File().Name.End() + 1
}
