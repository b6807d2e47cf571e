package generator_test

import (
	"errors"
	"flag"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/imports"

	"github.com/opsgen/opsgen/generator"
)

var update = flag.Bool("update", false, "rewrite the expected files in testdata/golden")

const goldenDir = "../testdata/golden"

// goldenCases returns the folders of the cases that are refused, or of those that are not.
func goldenCases(t *testing.T, refused bool) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(goldenDir, "*", "args"))
	must(t, err)
	var dirs []string
	for _, file := range files {
		if dir := filepath.Dir(file); strings.HasPrefix(filepath.Base(dir), "error-") == refused {
			dirs = append(dirs, dir)
		}
	}
	if len(dirs) == 0 {
		t.Fatal("no golden cases were found")
	}
	return dirs
}

// goldenConfig reads a case's command line.
func goldenConfig(t *testing.T, dir string) generator.Config {
	t.Helper()
	cfg := generator.Config{Dir: dir}
	flags := flag.NewFlagSet(dir, flag.ContinueOnError)
	flags.StringVar(&cfg.Output, "output", "ops/"+generator.DefaultOutput, "")
	flags.StringVar(&cfg.Package, "package", "", "")
	flags.StringVar(&cfg.Header, "header", "", "")
	flags.StringVar(&cfg.Year, "year", "", "")
	must(t, flags.Parse(strings.Fields(read(t, filepath.Join(dir, "args")))))
	cfg.Args = flags.Args()
	return cfg
}

func TestGoldenOutput(t *testing.T) {
	for _, dir := range goldenCases(t, false) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			cfg := goldenConfig(t, dir)
			file, err := generator.Generate(t.Context(), cfg)
			must(t, err)
			compareGolden(t, file.Path, string(file.Source))

			formatted, err := format.Source(file.Source)
			must(t, err)
			if diff := cmp.Diff(string(file.Source), string(formatted)); diff != "" {
				t.Errorf("gofmt changes the output:\n%s", diff)
			}

			requireStableUnderGoimports(t, file)

			slices.Reverse(cfg.Args)
			kinds, err := generator.List(t.Context(), cfg)
			must(t, err)
			var listing strings.Builder
			for _, kind := range kinds {
				listing.WriteString(kind.String() + "\n")
			}
			compareGolden(t, filepath.Join(dir, "kinds.txt"), listing.String())

			reversed, err := generator.Generate(t.Context(), cfg)
			must(t, err)
			if diff := cmp.Diff(string(file.Source), string(reversed.Source)); diff != "" {
				t.Errorf("the order of the arguments changes the output:\n%s", diff)
			}
		})
	}
}

// requireStableUnderGoimports runs goimports with each -local that a project might give it.
func requireStableUnderGoimports(t *testing.T, file generator.File) {
	t.Helper()
	goimports.Lock()
	defer goimports.Unlock()
	for _, local := range []string{
		"", "github.com/opsgen", "github.com/opsgen/opsgen", "github.com/opsgen/opsgen/testdata",
		"k8s.io", "k8s.io/api", "sigs.k8s.io", "k8s.io/client-go,github.com/opsgen/opsgen",
	} {
		imports.LocalPrefix = local
		got, err := imports.Process(file.Path, file.Source, nil)
		must(t, err)
		if diff := cmp.Diff(string(file.Source), string(got)); diff != "" {
			t.Errorf("goimports -local %q changes the output:\n%s", local, diff)
		}
	}
}

// goimports guards imports.LocalPrefix, which is a global variable.
var goimports sync.Mutex

func TestGoldenErrors(t *testing.T) {
	for _, dir := range goldenCases(t, true) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			file, err := generator.Generate(t.Context(), goldenConfig(t, dir))
			problems, ok := errors.AsType[generator.Problems](err)
			if !ok || file.Source != nil {
				t.Fatalf("got %d bytes and error %v, want only problems", len(file.Source), err)
			}
			compareGolden(t, filepath.Join(dir, "errors.txt"), problems.Error()+"\n")
		})
	}
}

func TestGoldenOutputCompiles(t *testing.T) {
	args := []string{"build"}
	for _, dir := range goldenCases(t, false) {
		args = append(args, filepath.Join(dir, filepath.Dir(goldenConfig(t, dir).Output)))
	}
	if out, err := goCommand(t, ".", args...); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestStatusMethodsNeedTheSubresource(t *testing.T) {
	out, err := goCommand(t, ".", "build", goldenDir+"/sections/misuse")
	if err == nil {
		t.Fatal("UpdateStatus compiles on a kind with no status subresource")
	}
	// The same call on a kind that has the subresource stands beside it, and is not reported.
	if strings.Count(out, "misuse.go:") != 1 || !strings.Contains(out, "ops.ExtraClient has no field or method UpdateStatus") {
		t.Fatalf("the build failed for another reason:\n%s", out)
	}
}

func compareGolden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		write(t, path, got)
	}
	if diff := cmp.Diff(read(t, path), got); diff != "" {
		t.Errorf("%s differs (-want +got); if that is intended, run make golden:\n%s", path, diff)
	}
}

func goCommand(t *testing.T, dir string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
