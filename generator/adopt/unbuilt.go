package adopt

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/opsgen/opsgen/generator/internal/code"
)

// mockedMethods match a method of the client that a test replaces, and capture its name.
var mockedMethods = []*regexp.Regexp{
	regexp.MustCompile(`EXPECT\(\)\.\s*(\w+)\(`),                         // gomock
	regexp.MustCompile(`\.On\("(\w+)"`),                                  // testify
	regexp.MustCompile(`(?m)^func \(.*?\) (\w+)\([^)]*\.Object\b`),       // by hand
	regexp.MustCompile(`(\w+):\s+func\(\s*[^)]*\.(?:WithWatch|Client),`), // interceptor.Funcs
	regexp.MustCompile(`(?m)^func \(.*?\) (Status)\(\) \w+\.\w+Writer`),
}

// mockOf returns a test that replaces the method which a write calls, or "".
func (p *project) mockOf(write code.PlainWrite) string {
	mocks := p.unbuiltOf(write.Call.Pkg).mocks
	if write.Access.Exists() {
		return cmp.Or(mocks[write.Access.Method()], mocks["SubResource"+write.Verb])
	}
	return mocks[write.Verb]
}

// unbuilt is what matters in a package's tests and its files for other build tags, which are not type-checked.
type unbuilt struct {
	// names are declared there, so an import must not have them.
	names map[string]bool
	// mocks gives a test that replaces a method of the client, by the method's name.
	mocks map[string]string
}

func (p *project) unbuiltOf(pkg *code.Package) unbuilt {
	if known, ok := p.unbuilt[pkg]; ok {
		return known
	}
	loaded := p.loaded[pkg.Types.Path()]
	entries, _ := os.ReadDir(loaded.Dir) // The package was just read from there.
	found := unbuilt{names: map[string]bool{}, mocks: map[string]string{}}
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
		if !bytes.Contains(source, []byte(code.Ctrl)) {
			continue
		}
		for _, pattern := range mockedMethods {
			for _, match := range pattern.FindAllSubmatch(source, -1) {
				found.mocks[string(match[1])] = p.relative(path)
			}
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
