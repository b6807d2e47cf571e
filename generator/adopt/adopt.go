// Package adopt moves an existing operator to opsgen. It is what opsgen init runs.
//
// It type-checks the project, works out every edit in memory, and compiles the
// result before anything is written. Where it cannot show that an edit keeps the
// code's meaning, it leaves the code alone and says why.
package adopt

import (
	"context"
	"errors"
	"go/ast"
	"io"
	"maps"

	"github.com/opsgen/opsgen/generator/internal/code"
	"github.com/opsgen/opsgen/generator/internal/edit"
	"github.com/opsgen/opsgen/internal/files"
)

// Config says which project to adopt.
type Config struct {
	// Dir is any folder in the project's module. Empty means the working directory.
	Dir string
	// Ops is the folder for the generated clients, relative to the module's root.
	// Empty means the folder that has them already, or else internal/ops.
	Ops string
}

// A Plan is an adoption that is known to compile and has not been written.
type Plan struct {
	// Report says what the plan does and leaves undone.
	Report Report

	root     string
	changes  files.Changes
	vendored files.Changes
}

// Diff prints the plan as a patch for the module's root, leaving out the vendor folder.
func (p *Plan) Diff(w io.Writer) error { return p.changes.Diff(w, p.root) }

// Write carries out the plan. If it fails, no file has changed.
func (p *Plan) Write() error {
	all := maps.Clone(p.changes)
	maps.Copy(all, p.vendored)
	return all.Write()
}

// Prepare plans the adoption of whatever in the project is not adopted yet.
func Prepare(ctx context.Context, cfg Config) (*Plan, error) {
	project, err := loadProject(ctx, cfg.Dir)
	if err != nil {
		return nil, err
	}
	first := newAdoption(project)
	plan, err := first.plan(ctx, cfg.Ops)
	broken, ok := errors.AsType[*compileError](err)
	if !ok || !first.changedSignatures {
		return plan, err
	}
	// A test or a library's interface may need the old type. Only the compiler can tell.
	second := newAdoption(project)
	second.keepSignatures = "it passes between functions, and giving them opsctrl.Builder would break " + broken.place() + "; switch both by hand"
	return second.plan(ctx, cfg.Ops)
}

// An adoption is one attempt at a plan.
type adoption struct {
	*project
	report  Report
	files   map[*ast.File]*edit.File
	changes files.Changes

	// variables names the builder or filter that was declared for a call.
	variables map[code.Node]string

	// keepSignatures is the reason, if any, to leave builders that pass between functions.
	keepSignatures    string
	changedSignatures bool
}

func newAdoption(p *project) *adoption {
	return &adoption{project: p, files: map[*ast.File]*edit.File{}, changes: files.Changes{}, variables: map[code.Node]string{}}
}

func (a *adoption) plan(ctx context.Context, opsDir string) (*Plan, error) {
	controllers, err := a.switchControllers()
	if err != nil {
		return nil, err
	}
	a.wrapClients(controllers)

	ops, err := a.findOps(opsDir)
	if err != nil {
		return nil, err
	}
	if err := a.generate(ctx, ops, a.usedKinds(controllers)); err != nil {
		return nil, err
	}
	a.checkRBAC(a.rewriteWrites(controllers, ops))
	if err := a.addToBuild(ops); err != nil {
		return nil, err
	}

	for syntax, file := range a.files {
		edited, err := file.Apply(a.sources[syntax])
		if err != nil {
			return nil, err
		}
		a.changes.Set(a.fset.File(syntax.Pos()).Name(), edited)
	}
	vendored, err := a.verify(ctx)
	if err != nil {
		return nil, err
	}
	a.report.sort()
	return &Plan{Report: a.report, root: a.root, changes: a.changes, vendored: vendored}, nil
}

// file returns the edits to the file that holds n.
func (a *adoption) file(n code.Node) *edit.File {
	if a.files[n.File()] == nil {
		a.files[n.File()] = edit.NewFile(n, a.unbuiltOf(n.Pkg).names)
	}
	return a.files[n.File()]
}

// opsctrl spells a member of that package for use at n.
func (a *adoption) opsctrl(n code.Node, member string) string {
	return a.file(n).Import(n, code.Opsctrl, "opsctrl") + "." + member
}

// replace puts text in place of n.
func (a *adoption) replace(n code.Node, text string) { a.file(n).Replace(n.Pos(), n.End(), text) }

// wrap makes n the argument of a call of function.
func (a *adoption) wrap(n code.Node, function string) {
	a.file(n).Insert(n.Pos(), function+"(")
	a.file(n).Insert(n.End(), ")")
}

// untouchable returns the reason why nothing at n may be edited, or "".
func untouchable(n code.Node) string {
	switch {
	case ast.IsGenerated(n.File()):
		return "the file is generated"
	case n.Ignored():
		return "it is marked " + code.IgnoreComment
	}
	return ""
}
