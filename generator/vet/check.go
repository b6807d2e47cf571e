package vet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/opsgen/opsgen/generator/internal/code"
	"github.com/opsgen/opsgen/generator/internal/edit"
	"github.com/opsgen/opsgen/internal/files"
)

// A Finding is one mistake.
type Finding struct {
	Pos      token.Position
	Analyzer string
	Message  string

	pkg   *packages.Package
	edits []analysis.TextEdit
}

// Fixable reports whether [Fix] can correct the mistake.
func (f Finding) Fixable() bool { return len(f.edits) > 0 }

// Check runs the analyzers on the packages that patterns match in dir, and
// returns their findings in the order of the source.
//
// Unlike the standard drivers, it does not analyse dependencies. That makes it
// quick, and means that it follows calls only among the matched packages.
func Check(ctx context.Context, dir string, patterns ...string) ([]Finding, error) {
	// With -trimpath, the source of other packages' fields could not be found.
	pkgs, err := packages.Load(&packages.Config{Context: ctx, Dir: dir, Mode: packages.LoadSyntax, BuildFlags: []string{"-trimpath=false"}}, patterns...)
	if err != nil {
		return nil, fmt.Errorf("loading packages: %w", err)
	}
	if len(pkgs) == 0 {
		return nil, fmt.Errorf("%s matches no package; run opsgen vet inside your project", strings.Join(patterns, " "))
	}
	var faults []error
	for _, pkg := range pkgs {
		for _, fault := range pkg.Errors {
			faults = append(faults, fault)
		}
		maps.DeleteFunc(pkg.Imports, func(_ string, imported *packages.Package) bool { return !slices.Contains(pkgs, imported) })
	}
	if len(faults) > 0 {
		return nil, fmt.Errorf("the packages do not compile; fix that first\n%w", errors.Join(faults...))
	}

	graph, err := checker.Analyze(Analyzers(), pkgs, nil)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, action := range graph.Roots {
		if action.Err != nil {
			return nil, fmt.Errorf("%s: %w", action, action.Err)
		}
		for _, diagnostic := range action.Diagnostics {
			finding := Finding{Pos: action.Package.Fset.Position(diagnostic.Pos), Analyzer: action.Analyzer.Name, Message: diagnostic.Message, pkg: action.Package}
			if len(diagnostic.SuggestedFixes) > 0 {
				finding.edits = diagnostic.SuggestedFixes[0].TextEdits
			}
			findings = append(findings, finding)
		}
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Pos.Filename, b.Pos.Filename), a.Pos.Offset-b.Pos.Offset, cmp.Compare(a.Analyzer, b.Analyzer))
	})
	return findings, nil
}

// Fix corrects those of the findings that are fixable. If it fails, no file has changed.
func Fix(findings []Finding) error {
	edited := map[string]*edit.File{}
	for _, finding := range findings {
		for _, change := range finding.edits {
			name := finding.pkg.Fset.File(change.Pos).Name()
			if edited[name] == nil {
				edited[name] = edit.NewFile(fileAt(finding.pkg, change.Pos), nil)
			}
			edited[name].Replace(change.Pos, change.End, string(change.NewText))
		}
	}
	changes := files.Changes{}
	for name, file := range edited {
		source, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if changes[name], err = file.Apply(source); err != nil {
			return err
		}
	}
	return changes.Write()
}

func fileAt(pkg *packages.Package, pos token.Pos) code.Node {
	i := slices.IndexFunc(pkg.Syntax, func(file *ast.File) bool { return file.FileStart <= pos && pos <= file.FileEnd })
	return code.NewPackage(pkg.Fset, pkg.Types, pkg.TypesInfo, pkg.Syntax[i:i+1]).Root().Find(pkg.Syntax[i])
}
