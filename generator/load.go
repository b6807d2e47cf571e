package generator

import (
	"context"
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A loader finds packages through the go command.
//
// Starting that command is most of a run's cost, so lookups are batched. Looking
// up a package that is not listed yet only marks it as pending. The caller
// finishes its work, lists all pending packages at once, and starts over.
type loader struct {
	dir     string
	env     []string
	output  *output // its file is never read, since it may be stale or broken
	fset    *token.FileSet
	listed  map[string]*pkg
	pending map[string]bool
}

func newLoader(dir string, env []string, output *output) *loader {
	return &loader{
		dir: dir, env: env, output: output,
		fset: token.NewFileSet(), listed: map[string]*pkg{}, pending: map[string]bool{},
	}
}

// list asks the go command for the packages that match patterns, and returns
// them in the order of their paths.
func (l *loader) list(ctx context.Context, patterns []string) ([]*pkg, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	found, err := packages.Load(&packages.Config{
		Context: ctx, Dir: l.dir, Env: l.env,
		Mode: packages.NeedName | packages.NeedFiles | packages.NeedModule,
	}, patterns...)
	if err != nil {
		return nil, fmt.Errorf("listing packages with the go command: %w", err)
	}
	pkgs := make([]*pkg, len(found))
	for i, f := range found {
		p := &pkg{fset: l.fset, path: f.ID, name: f.Name, dir: f.Dir, importer: l.output.path}
		p.filenames = slices.DeleteFunc(f.GoFiles, func(name string) bool { return name == l.output.file })
		if m := f.Module; m != nil {
			p.module, p.editable = m.Path, m.Main || (m.Replace != nil && m.Replace.Version == "")
		}
		// While there are files, the parser says more exactly what is wrong with them.
		if len(p.filenames) == 0 {
			p.failure = "no Go files"
			if len(f.Errors) > 0 {
				p.failure = strings.Join(strings.Fields(f.Errors[0].Msg), " ")
			}
		}
		l.listed[p.path], pkgs[i] = p, p
	}
	slices.SortFunc(pkgs, func(a, b *pkg) int { return strings.Compare(a.path, b.path) })
	return pkgs, nil
}

// lookup returns the package at an import path. Until the package is listed,
// that is a placeholder whose failure is set.
func (l *loader) lookup(importPath string) *pkg {
	if p, ok := l.listed[importPath]; ok {
		return p
	}
	l.pending[importPath] = true
	return notListed(importPath)
}

// listPending lists the packages that lookup lacked, and reports whether there were any.
func (l *loader) listPending(ctx context.Context) (bool, error) {
	paths := slices.Sorted(maps.Keys(l.pending))
	clear(l.pending)
	for _, path := range paths {
		l.listed[path] = notListed(path) // so that a path which the go command omits is not asked for again
	}
	_, err := l.list(ctx, paths)
	return len(paths) > 0, err
}

func notListed(importPath string) *pkg {
	return &pkg{path: importPath, failure: "the go command does not list it"}
}
