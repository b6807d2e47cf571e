package generator

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// An output is the file to generate and the package that it joins.
type output struct {
	file      string
	module    string
	moduleDir string
	path      string // import path
	name      string
	declared  map[string]token.Position // by the package's other files
	earlier   map[string]bool           // those of the files that opsgen wrote
}

func findOutput(dir string, cfg Config, problems *Problems) (*output, error) {
	out := &output{file: absolute(dir, cmp.Or(cfg.Output, DefaultOutput)), declared: map[string]token.Position{}, earlier: map[string]bool{}}
	if base := filepath.Base(out.file); !isGoFile(base) {
		return nil, fmt.Errorf("the go command would ignore the output %q; give a file name that ends in .go and starts with neither . nor _", cfg.Output)
	}
	folder := filepath.Dir(out.file)
	if out.moduleDir = moduleRoot(folder); out.moduleDir == "" {
		return nil, fmt.Errorf("%s is in no Go module; run opsgen inside your project", folder)
	}
	out.module, out.path = importPathOf(out.moduleDir), importPathOf(folder)

	out.checkDirectives(dir, problems)
	siblingPackage := out.readSiblings()
	out.name = cmp.Or(cfg.Package, siblingPackage, identifier(path.Base(out.path)))
	switch {
	case !token.IsIdentifier(out.name) || out.name == "_":
		problems.add(cfg.Origin, "%q cannot name a package; give a Go identifier with -package", out.name)
	case siblingPackage != "" && siblingPackage != out.name:
		problems.add(cfg.Origin, "-package is %s, but the files beside the output are in package %s; drop the flag or choose another folder with -output", out.name, siblingPackage)
	}
	return out, nil
}

// readSiblings notes what the files beside the output declare, and returns
// the name of their package. Test files count, since they share its scope.
// A syntax error is not reported, and the part that parses is used:
// the user may be halfway through an edit.
func (o *output) readSiblings() string {
	var name, taggedName string
	folder := filepath.Dir(o.file)
	entries, _ := os.ReadDir(folder) // The folder may not exist yet.
	fset := token.NewFileSet()
	for _, entry := range entries {
		filename := filepath.Join(folder, entry.Name())
		if filename == o.file || !isGoFile(entry.Name()) {
			continue
		}
		src, _ := os.ReadFile(filename)
		o.earlier[filename] = bytes.Contains(src, []byte(Banner))
		f, _ := parser.ParseFile(fset, filename, src, parser.SkipObjectResolution)
		if f == nil || strings.HasSuffix(f.Name.Name, "_test") {
			continue
		}
		switch built, _ := build.Default.MatchFile(folder, entry.Name()); {
		case built:
			name = cmp.Or(name, f.Name.Name)
		case f.Name.Name == "main": // A program that a tag keeps out of the package.
			continue
		default:
			taggedName = cmp.Or(taggedName, f.Name.Name)
		}
		for _, id := range topLevelNames(f) {
			o.declared[id.Name] = fset.Position(id.Pos())
		}
	}
	return cmp.Or(name, taggedName)
}

func topLevelNames(f *ast.File) []*ast.Ident {
	var names []*ast.Ident
	ast.Inspect(f, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			if n.Recv == nil {
				names = append(names, n.Name)
			}
		case *ast.TypeSpec:
			names = append(names, n.Name)
		case *ast.ValueSpec:
			names = append(names, n.Names...)
		}
		return false
	})
	return names
}

// mayImport applies Go's rule for internal packages.
func (o *output) mayImport(importPath string) bool {
	i := strings.LastIndex(importPath+"/", "/internal/")
	return i < 0 || hasPathPrefix(o.path, importPath[:i])
}

func isGoFile(name string) bool {
	return strings.HasSuffix(name, ".go") && name[0] != '.' && name[0] != '_'
}
