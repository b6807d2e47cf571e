package adopt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/opsgen/opsgen/generator/internal/code"
	"github.com/opsgen/opsgen/internal/files"
)

// A compileError says that the plan would break the project.
type compileError struct{ output string }

func (e *compileError) Error() string {
	return "the project would not compile once changed, so nothing was changed; put " + code.IgnoreComment +
		" above the code at fault and run opsgen init again. The lines are those after the change:\n" + e.output
}

// place returns the file that the first error is in.
func (e *compileError) place() string {
	return filepath.ToSlash(regexp.MustCompile(`\S+\.go`).FindString(e.output))
}

// A trial runs the go command on the project as the plan would leave it, without touching the project.
type trial struct {
	root, scratch string
	// flags lay the changed files over the project, and let go.mod be updated in a copy.
	flags []string
}

// verify compiles the changed packages and their tests. It adds to the plan what
// that needs in go.mod and go.sum, and returns what it needs in a vendor folder.
func (a *adoption) verify(ctx context.Context) (files.Changes, error) {
	patterns := a.changedPackages()
	if len(patterns) == 0 {
		return nil, nil
	}
	scratch, err := os.MkdirTemp("", "opsgen-init-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	t := &trial{root: a.root, scratch: scratch}
	if err := t.overlay(a.changes); err != nil {
		return nil, err
	}
	// In a workspace the go command does not update go.mod.
	if a.workspace {
		return nil, t.compile(ctx, patterns)
	}
	if err := t.copyModule(); err != nil {
		return nil, err
	}
	if err := t.compile(ctx, patterns, "-mod=mod"); err != nil {
		return nil, err
	}
	vendored, err := t.vendor(ctx)
	if err != nil {
		return nil, err
	}
	if len(vendored) > 0 {
		a.changedFile(filepath.Join(a.root, "vendor"), "gains opsgen's runtime")
	}
	for _, name := range moduleFiles {
		content, err := os.ReadFile(filepath.Join(scratch, name))
		if err != nil {
			return nil, err
		}
		if path := filepath.Join(a.root, name); a.changes.Set(path, content) {
			a.changedFile(path, "updated for the new imports")
		}
	}
	return vendored, nil
}

func (a *adoption) changedPackages() []string {
	if a.changedSignatures {
		return []string{"./..."}
	}
	patterns := map[string]bool{}
	for path := range a.changes {
		if filepath.Ext(path) == ".go" {
			patterns["./"+a.relative(filepath.Dir(path))] = true
		}
	}
	return slices.Sorted(maps.Keys(patterns))
}

func (t *trial) overlay(changes files.Changes) error {
	replacements := map[string]string{}
	copies := files.Changes{}
	for path, content := range changes {
		replacements[path] = filepath.Join(t.overlayDir(), relativeTo(t.root, path))
		copies[replacements[path]] = content
	}
	index, err := json.Marshal(map[string]any{"Replace": replacements})
	if err != nil {
		return err
	}
	copies[filepath.Join(t.scratch, "overlay.json")] = index
	t.flags = append(t.flags, "-overlay="+filepath.Join(t.scratch, "overlay.json"))
	return copies.Write()
}

func (t *trial) overlayDir() string { return filepath.Join(t.scratch, "overlay") }

var moduleFiles = []string{"go.mod", "go.sum"}

func (t *trial) copyModule() error {
	copies := files.Changes{}
	for _, name := range moduleFiles {
		content, err := os.ReadFile(filepath.Join(t.root, name))
		if err != nil {
			return err
		}
		copies[filepath.Join(t.scratch, name)] = content
	}
	t.flags = append(t.flags, "-modfile="+filepath.Join(t.scratch, "go.mod"))
	return copies.Write()
}

// compile fails if a package or its tests compile now and would not after the change.
func (t *trial) compile(ctx context.Context, patterns []string, flags ...string) error {
	after, err := t.failures(ctx, slices.Concat(t.flags, flags, patterns))
	if err != nil || len(after) == 0 {
		return err
	}
	before, err := t.failures(ctx, patterns)
	if err != nil {
		return err
	}
	var outputs []string
	for _, id := range slices.Sorted(maps.Keys(after)) {
		if before[id] == "" {
			outputs = append(outputs, after[id])
		}
	}
	if len(outputs) == 0 {
		return nil
	}
	// The compiler may name a changed file by its copy.
	copyFolder := regexp.MustCompile(`\S*` + regexp.QuoteMeta(filepath.Join(filepath.Base(t.scratch), "overlay")) + `.`)
	return &compileError{copyFolder.ReplaceAllString(strings.Join(outputs, "\n"), "")}
}

// failures compiles packages and their tests without linking, and returns the errors by package.
func (t *trial) failures(ctx context.Context, args []string) (map[string]string, error) {
	out, err := goCommand(ctx, t.root, slices.Concat([]string{"list", "-e", "-export", "-deps", "-test", "-buildvcs=false", "-json=ImportPath,Error"}, args)...)
	if err != nil {
		return nil, err
	}
	failures := map[string]string{}
	for decoder := json.NewDecoder(strings.NewReader(out)); decoder.More(); {
		var pkg struct {
			ImportPath string
			Error      *struct{ Err string }
		}
		if err := decoder.Decode(&pkg); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		if pkg.Error != nil {
			failures[pkg.ImportPath] = strings.TrimSpace(pkg.Error.Err)
		}
	}
	return failures, nil
}

// vendor returns the files that go mod vendor would add, if the project has a vendor folder.
func (t *trial) vendor(ctx context.Context) (files.Changes, error) {
	const index = "modules.txt"
	current, fresh := filepath.Join(t.root, "vendor"), filepath.Join(t.scratch, "vendor")
	if _, err := os.Stat(filepath.Join(current, index)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if _, err := goCommand(ctx, t.root, slices.Concat([]string{"mod", "vendor", "-o", fresh}, t.flags)...); err != nil {
		return nil, err
	}
	added := files.Changes{}
	err := fs.WalkDir(os.DirFS(fresh), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		// A file that is there already may have been patched on purpose.
		if _, err := os.Stat(filepath.Join(current, name)); err == nil && name != index {
			return nil
		}
		content, err := os.ReadFile(filepath.Join(fresh, name))
		added.Set(filepath.Join(current, name), content)
		return err
	})
	return added, err
}
