package generator

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A pkg is a listed package. Its files are read when first needed.
type pkg struct {
	fset      *token.FileSet
	path      string
	name      string
	dir       string
	module    string
	editable  bool // in a folder of the user's, not the module cache
	filenames []string
	importer  string // the output's package, which this one must not import
	failure   string // why the package cannot be used, if it cannot

	files    []*file
	decls    []*decl // in source order
	byName   map[string]*decl
	imports  map[string]*ast.ImportSpec // of the parsed files, by path
	objects  map[string]bool            // types that have a DeepCopyObject method
	problems Problems
}

// A file is a source file that declares types or holds opsgen's markers.
type file struct {
	pkg    *pkg
	syntax *ast.File
}

// A decl is a top-level type declaration.
type decl struct {
	file     *file
	spec     *ast.TypeSpec
	comments []*ast.Comment // those in which markers count
}

func (d *decl) name() string { return d.spec.Name.Name }

func (d *decl) position() token.Position { return d.file.position(d.spec) }

func (f *file) position(n ast.Node) token.Position { return f.pkg.fset.Position(n.Pos()) }

// read parses the files that declare types. Most of the bytes of an API
// package are generated methods, which are only searched.
func (p *pkg) read() {
	if p.byName != nil {
		return
	}
	type result struct {
		syntax  *ast.File
		objects []string
		err     error
	}
	results := make([]result, len(p.filenames))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range p.filenames {
		group.Go(func() error {
			r := &results[i]
			var src []byte
			if src, r.err = os.ReadFile(name); r.err != nil {
				return nil //nolint:nilerr // Each file's error is kept, so that all are reported.
			}
			r.objects = objectReceivers(src)
			if needsParsing(src) || bytes.Contains(src, []byte(strconv.Quote(p.importer))) {
				r.syntax, r.err = parser.ParseFile(p.fset, name, src, parser.ParseComments|parser.SkipObjectResolution)
			}
			return nil
		})
	}
	_ = group.Wait()

	p.byName, p.imports, p.objects = map[string]*decl{}, map[string]*ast.ImportSpec{}, map[string]bool{}
	for i, r := range results {
		for _, name := range r.objects {
			p.objects[name] = true
		}
		if r.err != nil {
			p.problems.addSyntax(p.filenames[i], r.err)
		} else if r.syntax != nil {
			p.index(&file{pkg: p, syntax: r.syntax})
		}
	}
}

// needsParsing reports whether src may declare a type or hold a package marker
// that opsgen reads. A NUL byte means that it is not UTF-8, which the parser reports.
func needsParsing(src []byte) bool {
	return startsLineWithType(src) ||
		bytes.Contains(src, []byte("+"+optionPrefix)) ||
		bytes.Contains(src, []byte("+"+applyPackageMarker)) ||
		bytes.IndexByte(src, 0) >= 0
}

// startsLineWithType reports whether a line of src starts with the keyword type.
// It searches for the word, which is quicker than visiting each line of megabytes of generated code.
func startsLineWithType(src []byte) bool {
	for {
		before, after, found := bytes.Cut(src, []byte("type"))
		if !found || len(after) == 0 {
			return false
		}
		startsLine := bytes.HasSuffix(bytes.TrimRight(before, " \t"), []byte("\n"))
		if startsLine && strings.IndexByte(" \t(\r\n", after[0]) >= 0 {
			return true
		}
		src = after
	}
}

// objectReceivers returns the types on which src declares DeepCopyObject.
func objectReceivers(src []byte) []string {
	var names []string
	for {
		before, after, found := bytes.Cut(src, []byte(") DeepCopyObject("))
		if !found {
			return names
		}
		names = append(names, string(before[bytes.LastIndexAny(before, "*( ")+1:]))
		src = after
	}
}

func (p *pkg) index(f *file) {
	p.files = append(p.files, f)
	for _, spec := range f.syntax.Imports {
		p.imports[importPath(spec)] = spec
	}
	previous := f.syntax.Name.End()
	for _, node := range f.syntax.Decls {
		if gen, ok := node.(*ast.GenDecl); ok && gen.Tok == token.TYPE {
			for _, spec := range gen.Specs {
				d := &decl{file: f, spec: spec.(*ast.TypeSpec)}
				if gen.Lparen.IsValid() {
					d.comments = f.commentsAbove(max(previous, gen.Lparen), spec.Pos(), d.spec.Doc)
				} else {
					d.comments = f.commentsAbove(previous, gen.Pos(), gen.Doc)
				}
				p.decls, p.byName[d.name()] = append(p.decls, d), d
				previous = spec.End()
			}
		}
		previous = node.End()
	}
}

// commentsAbove returns the doc comment of the declaration at start and the
// detached block before it. Those are where controller-gen looks for markers.
func (f *file) commentsAbove(previous, start token.Pos, doc *ast.CommentGroup) []*ast.Comment {
	var own []*ast.Comment
	if doc != nil {
		own, start = doc.List, doc.Pos()
	}
	groups := f.syntax.Comments
	i, _ := slices.BinarySearchFunc(groups, start, func(g *ast.CommentGroup, pos token.Pos) int { return int(g.Pos() - pos) })
	lines := f.pkg.fset.File(start)
	if i == 0 || lines.Line(groups[i-1].Pos()) <= lines.Line(previous) {
		return own
	}
	return slices.Concat(groups[i-1].List, own)
}

// imports returns the paths that f imports under a name, which is "" for
// those that go by the name of their package.
func (f *file) imports(name string) []string {
	var paths []string
	for _, spec := range f.syntax.Imports {
		if (spec.Name == nil && name == "") || (spec.Name != nil && spec.Name.Name == name) {
			paths = append(paths, importPath(spec))
		}
	}
	return paths
}

func importPath(spec *ast.ImportSpec) string {
	path, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
	return path
}
