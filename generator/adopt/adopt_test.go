package adopt_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/opsgen/opsgen/generator/adopt"
	"github.com/opsgen/opsgen/generator/internal/fixture"
	"github.com/opsgen/opsgen/generator/vet"
)

func prepare(t *testing.T, p *fixture.Project) *adopt.Plan {
	t.Helper()
	plan, err := adopt.Prepare(t.Context(), adopt.Config{Dir: p.Dir})
	p.Must(err)
	return plan
}

// handWritten returns the plan's patch without the files that the generator's
// tests cover, or that depend on opsgen's own requirements.
func handWritten(p *fixture.Project, plan *adopt.Plan) string {
	var patch strings.Builder
	p.Must(plan.Diff(&patch))
	const header = "\n--- "
	files := slices.DeleteFunc(strings.Split("\n"+patch.String(), header), func(file string) bool {
		return strings.Contains(file, "+// Code generated") || strings.HasPrefix(file, "a/go.")
	})
	return strings.TrimPrefix(strings.Join(files, header), "\n")
}

func wantUnchanged(t *testing.T, p *fixture.Project, before map[string]string) {
	t.Helper()
	if diff := cmp.Diff(before, p.Files()); diff != "" {
		t.Errorf("files changed:\n%s", diff)
	}
}

func TestGolden(t *testing.T) {
	t.Parallel()
	fixture.Each(t, func(t *testing.T, p *fixture.Project) {
		before := p.Files()
		plan := prepare(t, p)
		p.Want("report", regexp.MustCompile(`(?m)^  go\.(mod|sum):.*\n`).ReplaceAllString(plan.Report.String(), ""))
		p.Want("diff", handWritten(p, plan))
		wantUnchanged(t, p, before)
		p.Must(plan.Write())

		// This also fails if the project does not compile.
		findings, err := vet.Check(t.Context(), p.Dir, "./...")
		p.Must(err)
		for _, finding := range findings {
			t.Errorf("vet reports %s: %s", finding.Pos, finding.Message)
		}

		adopted := p.Files()
		again := prepare(t, p)
		p.Must(again.Write())
		wantUnchanged(t, p, adopted)
		if len(again.Report.Changed) > 0 {
			t.Errorf("a second run reports\n%s", again.Report)
		}
	})
}

func TestOnlyANewControllerIsAdopted(t *testing.T) {
	t.Parallel()
	p := fixture.New(t, "basic")
	source := p.Read("controllers/widget.go")
	p.Must(prepare(t, p).Write())
	p.Write("controllers/more.go", strings.NewReplacer("Widgets", "More", "Secret", "Pod").Replace(source))

	changed := map[string]bool{}
	for _, note := range prepare(t, p).Report.Changed {
		changed[note.File] = true
	}
	want := []string{"controllers/more.go", "internal/ops/doc.go", "internal/ops/zz_generated.ops.go"}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(changed))); diff != "" {
		t.Error(diff)
	}
}

func TestWindowsFilesKeepTheirStyle(t *testing.T) {
	t.Parallel()
	toWindows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	names := []string{"controllers/renamed.go", "controllers/untidy.go", "Makefile"}
	unix, windows := fixture.New(t, "names"), fixture.New(t, "names")
	for _, name := range names {
		windows.Write(name, toWindows(windows.Read(name)))
	}
	unix.Must(prepare(t, unix).Write())
	windows.Must(prepare(t, windows).Write())
	for _, name := range names {
		if diff := cmp.Diff(toWindows(unix.Read(name)), windows.Read(name)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

// A goto may not pass the variable that this controller needs for its filter.
const jumpOverController = `package controllers

import (
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

func jump(mgr manager.Manager) {
	if mgr == nil {
		goto end
	}
	_, _ = controller.New("jump", mgr, controller.Options{Reconciler: &Widgets{}})
end:
}
`

func TestFailuresChangeNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		spoil func(*fixture.Project)
		ops   string
		want  string
	}{
		"type error": {
			spoil: func(p *fixture.Project) { p.Write("controllers/bad.go", "package controllers\n\nvar _ = missing\n") },
			want:  "controllers/bad.go:3:9: undefined: missing",
		},
		"no controller": {
			spoil: func(p *fixture.Project) {
				p.Must(os.RemoveAll(filepath.Join(p.Dir, "controllers")))
				p.Must(os.Remove(filepath.Join(p.Dir, "main.go")))
			},
			want: "no controller was found",
		},
		"not installed": {
			spoil: func(p *fixture.Project) { p.Go("mod", "edit", "-droprequire", "github.com/opsgen/opsgen") },
			want:  "does not require github.com/opsgen/opsgen",
		},
		"bad header": {
			spoil: func(p *fixture.Project) { p.Write("hack/boilerplate.go.txt", "Copyright\n") },
			want:  "hack/boilerplate.go.txt:1:1: the header has text outside a comment",
		},
		"result would not compile": {
			spoil: func(p *fixture.Project) { p.Write("controllers/jump.go", jumpOverController) },
			want:  "goto end jumps over",
		},
		"folder outside": {ops: "../ops", want: "-ops ../ops is not within the module"},
		"folder in use":  {ops: "controllers", want: "controllers holds other Go code"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := fixture.New(t, "basic")
			if c.spoil != nil {
				c.spoil(p)
			}
			before := p.Files()
			if _, err := adopt.Prepare(t.Context(), adopt.Config{Dir: p.Dir, Ops: c.ops}); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			wantUnchanged(t, p, before)
		})
	}
}

func TestFailedWriteChangesNothing(t *testing.T) {
	t.Parallel()
	p := fixture.New(t, "basic")
	plan := prepare(t, p)
	// This file is the last to be written, and a folder cannot be replaced.
	p.Must(os.Remove(filepath.Join(p.Dir, "main.go")))
	p.Write("main.go/file", "")
	before := p.Files()
	if err := plan.Write(); err == nil || !strings.Contains(err.Error(), "main.go") {
		t.Errorf("got %v, want an error that names main.go", err)
	}
	wantUnchanged(t, p, before)
}
