package adopt

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/packages"

	"github.com/opsgen/opsgen/generator/internal/code"
)

// A project is the type-checked module that is being adopted, without its tests.
type project struct {
	root      string
	goMod     *modfile.File
	workspace bool

	fset    *token.FileSet
	pkgs    []*code.Package
	loaded  map[string]*packages.Package // by import path
	sources map[*ast.File][]byte
	unbuilt map[*code.Package]unbuilt
	graph   *code.Graph

	// client is controller-runtime's client.Client, as the project sees it.
	client types.Type
}

func loadProject(ctx context.Context, dir string) (*project, error) {
	p := &project{
		fset:    token.NewFileSet(),
		loaded:  map[string]*packages.Package{},
		sources: map[*ast.File][]byte{},
		unbuilt: map[*code.Package]unbuilt{},
	}
	if err := p.findModule(ctx, dir); err != nil {
		return nil, err
	}
	loaded, err := packages.Load(&packages.Config{Context: ctx, Dir: p.root, Fset: p.fset, Mode: packages.LoadSyntax}, "./...")
	if err != nil {
		return nil, fmt.Errorf("loading the project: %w", err)
	}
	slices.SortFunc(loaded, func(a, b *packages.Package) int { return strings.Compare(a.PkgPath, b.PkgPath) })

	var faults []string
	for _, pkg := range loaded {
		switch {
		case len(pkg.Errors) == 0:
			err = errors.Join(err, p.add(pkg))
		case usesControllerRuntime(pkg) || pkg.Name == "":
			faults = append(faults, p.faultsOf(pkg)...)
		}
	}
	if len(faults) > 0 {
		return nil, fmt.Errorf("the project does not compile; fix that first, which may only take make generate or go mod tidy. If it calls a client that is not generated yet, add that kind to the go:generate line of the ops package\n%s", strings.Join(faults, "\n"))
	}
	packages.Visit(loaded, nil, func(pkg *packages.Package) {
		if pkg.PkgPath == code.Client && pkg.Types.Scope().Lookup("Client") != nil {
			p.client = pkg.Types.Scope().Lookup("Client").Type()
		}
	})
	p.graph = code.NewGraph(p.pkgs...)
	return p, err
}

func (p *project) findModule(ctx context.Context, dir string) error {
	out, err := goCommand(ctx, dir, "env", "GOMOD", "GOWORK")
	if err != nil {
		return err
	}
	goMod, goWork, _ := strings.Cut(out, "\n")
	if filepath.Base(goMod) != "go.mod" {
		return errors.New("this folder is in no Go module; run opsgen init inside your project")
	}
	p.root, p.workspace = filepath.Dir(goMod), !slices.Contains([]string{"", "off"}, strings.TrimSpace(goWork))

	content, err := os.ReadFile(goMod)
	if err != nil {
		return err
	}
	if p.goMod, err = modfile.Parse(goMod, content, nil); err != nil {
		return err
	}
	if !p.workspace && !slices.ContainsFunc(p.goMod.Require, func(r *modfile.Require) bool { return r.Mod.Path == code.Module }) {
		return fmt.Errorf("%s does not require %s; install it as its README says, and run opsgen init again", goMod, code.Module)
	}
	return nil
}

func (p *project) add(pkg *packages.Package) error {
	p.loaded[pkg.PkgPath] = pkg
	p.pkgs = append(p.pkgs, code.NewPackage(p.fset, pkg.Types, pkg.TypesInfo, pkg.Syntax))
	for _, file := range pkg.Syntax {
		source, err := os.ReadFile(p.fset.File(file.Pos()).Name())
		if err != nil {
			return err
		}
		p.sources[file] = source
	}
	return nil
}

// usesControllerRuntime tells the packages that must compile from those that do not matter here.
func usesControllerRuntime(pkg *packages.Package) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(pkg.Imports)), func(path string) bool { return strings.HasPrefix(path, code.Ctrl) })
}

// faultsOf returns a package's errors. The compiler's are left out if the type checker has its own, which say the same.
func (p *project) faultsOf(pkg *packages.Package) []string {
	var faults []string
	for _, fault := range pkg.Errors {
		if fault.Kind != packages.ListError || len(pkg.Errors) == 1 {
			faults = append(faults, strings.TrimPrefix(strings.TrimPrefix(fault.Error(), "-: "), p.root+string(filepath.Separator)))
		}
	}
	return faults
}

// text returns the source of n.
func (p *project) text(n code.Node) string {
	file := p.fset.File(n.Pos())
	return strings.ReplaceAll(string(p.sources[n.File()][file.Offset(n.Pos()):file.Offset(n.End())]), "\r", "")
}

// relative returns a path from the module's root, with forward slashes.
func (p *project) relative(path string) string { return relativeTo(p.root, path) }

func relativeTo(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}

// owns reports whether obj is declared in the project.
func (p *project) owns(obj types.Object) bool {
	return obj != nil && obj.Pkg() != nil && p.loaded[obj.Pkg().Path()] != nil
}

// imports reports whether the package at from is that at to, or depends on it.
func (p *project) imports(from, to string) bool {
	found := from == to
	if pkg := p.loaded[from]; pkg != nil {
		packages.Visit([]*packages.Package{pkg}, func(dep *packages.Package) bool {
			found = found || dep.PkgPath == to
			return p.loaded[dep.PkgPath] != nil
		}, nil)
	}
	return found
}

// goCommand runs the go command in dir and returns what it prints.
func goCommand(ctx context.Context, dir string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &stderr)
	}
	return string(out), nil
}
