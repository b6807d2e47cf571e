package adopt

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/opsgen/opsgen/generator/internal/code"
)

// mockedWrite matches an expected write in the words of gomock and of testify.
var mockedWrite = regexp.MustCompile(`(EXPECT\(\)\.\s*|\.On\(")(Create|Update|Delete|Status)\b`)

// unbuilt is what matters in a package's tests and its files for other build tags, which are not type-checked.
type unbuilt struct {
	// names are declared there, so an import must not have them.
	names map[string]bool
	// mock is a test that expects particular calls of the client, if there is one.
	mock string
}

func (p *project) unbuiltOf(pkg *code.Package) unbuilt {
	if known, ok := p.unbuilt[pkg]; ok {
		return known
	}
	loaded := p.loaded[pkg.Types.Path()]
	entries, _ := os.ReadDir(loaded.Dir) // The package was just read from there.
	found := unbuilt{names: map[string]bool{}}
	for _, entry := range entries {
		path := filepath.Join(loaded.Dir, entry.Name())
		if filepath.Ext(path) != ".go" || slices.Contains(loaded.GoFiles, path) {
			continue
		}
		// A file that cannot be read or parsed cannot be broken further.
		source, _ := os.ReadFile(path)
		if file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution); err == nil && file.Name.Name == loaded.Name {
			addDeclared(found.names, file)
		}
		if mockedWrite.Match(source) && bytes.Contains(source, []byte(code.Ctrl)) {
			found.mock = p.relative(path)
		}
	}
	p.unbuilt[pkg] = found
	return found
}

func addDeclared(names map[string]bool, file *ast.File) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			names[node.Name.Name] = names[node.Name.Name] || node.Recv == nil
		case *ast.TypeSpec:
			names[node.Name.Name] = true
		case *ast.ValueSpec:
			for _, name := range node.Names {
				names[name.Name] = true
			}
		}
		return false
	})
}
