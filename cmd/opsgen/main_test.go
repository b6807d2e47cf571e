package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/opsgen/opsgen/generator"
)

const output = generator.DefaultOutput

// enterProject changes to the empty ops folder of a new module that has one kind.
func enterProject(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "api"), os.DirFS("../../testdata/golden/basic/api")))
	must(t, os.Mkdir(filepath.Join(dir, "ops"), 0o755))
	t.Chdir(filepath.Join(dir, "ops"))
	t.Setenv("GOFLAGS", "")
	t.Setenv("GOPROXY", "off")
	write(t, "../go.mod", "module example.com/project\n\ngo 1.26.0\n")
}

// opsgen runs a command line, checks its exit status, and returns all that it prints.
func opsgen(t *testing.T, status int, line string) string {
	t.Helper()
	var out strings.Builder
	if got := run(t.Context(), strings.Fields(line), &out, &out); got != status {
		t.Fatalf("opsgen %s: exit status %d, want %d\n%s", line, got, status, &out)
	}
	return out.String()
}

func TestUnchangedOutputIsLeftAlone(t *testing.T) {
	enterProject(t)
	opsgen(t, 0, "../api/v1")
	generated := read(t, output)
	for _, content := range []string{generated, "\ufeff" + strings.ReplaceAll(generated, "\n", "\r\n")} {
		write(t, output, content)
		past := time.Unix(1e9, 0)
		must(t, os.Chtimes(output, past, past))
		if out := opsgen(t, 0, "../api/v1") + opsgen(t, 0, "-check ../api/v1"); out != "" {
			t.Errorf("printed %q", out)
		}
		info, err := os.Stat(output)
		must(t, err)
		if !info.ModTime().Equal(past) {
			t.Error("the file was written again")
		}
	}
}

func TestOutputIsReplacedWhole(t *testing.T) {
	enterProject(t)
	write(t, output, "broken")
	must(t, os.Link(output, "../reader"))
	opsgen(t, 0, "../api/v1")
	contains(t, read(t, output), "func Widgets(")
	if got := read(t, "../reader"); got != "broken" {
		t.Errorf("the old file was written in place: %q", got)
	}
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("files were left behind: %v", entries)
	}
}

func TestCheck(t *testing.T) {
	enterProject(t)
	contains(t, opsgen(t, exitFailed, "-check ../api/v1"), "does not exist")
	opsgen(t, 0, "../api/v1")
	before := read(t, output)

	out := opsgen(t, exitFailed, "../api/v1.Widget,plural=Gadgets -check")
	contains(t, out, "is stale")
	contains(t, out, "--- on disk\n+++ generated\n@@ ")
	contains(t, out, "\n-func Widgets(c client.Client) WidgetClient {\n")
	contains(t, out, "\n+func Gadgets(c client.Client) WidgetClient {\n")
	if read(t, output) != before {
		t.Error("-check wrote the file")
	}
}

func TestRefusalKeepsTheOutputAndPointsAtTheDirective(t *testing.T) {
	enterProject(t)
	opsgen(t, 0, "../api/v1")
	before := read(t, output)
	t.Setenv("GOFILE", "doc.go")
	t.Setenv("GOLINE", "7")
	out := opsgen(t, exitFailed, "../api/v1.Widget=Gadget ../api/v1.Wodget ../api/v2")
	contains(t, out, `doc.go:7:1: argument "../api/v1.Wodget"`)
	contains(t, out, `doc.go:7:1: argument "../api/v2"`)
	if read(t, output) != before {
		t.Error("a failed run changed the file")
	}
}

func TestOutputFlags(t *testing.T) {
	enterProject(t)
	write(t, "header.txt", "// Copyright YEAR.")
	const flags = "-output ../new/folder/clients.go -package typed -header header.txt -year 2026 "
	opsgen(t, 0, flags+"../api/v1")
	opsgen(t, 0, flags+"../api/v1.Widget=Gadget")
	contains(t, read(t, "../new/folder/clients.go"), "// Copyright 2026.\n\n"+generator.Banner+"\n\npackage typed\n")
	contains(t, read(t, "../new/folder/clients.go"), "func Gadgets(")
}

func TestHandWrittenFileIsNotOverwritten(t *testing.T) {
	enterProject(t)
	const content = "package ops\n"
	write(t, "doc.go", content)
	contains(t, opsgen(t, exitFailed, "-output doc.go ../api/v1"), "was not written by opsgen")
	if read(t, "doc.go") != content {
		t.Error("the file was overwritten")
	}
}

func TestCommandsThatWriteNothing(t *testing.T) {
	enterProject(t)
	contains(t, opsgen(t, 0, "-list ../api/v1"), "lacks Apply, ApplyStatus: no apply configuration was found")
	contains(t, opsgen(t, 0, "-version"), "opsgen ")
	contains(t, opsgen(t, exitFailed, ""), "opsgen: no package is named")
	for _, line := range []string{"-nonsense", "../api/v1 -output", "-check -list ../api/v1", "-year soon ../api/v1"} {
		contains(t, opsgen(t, exitUsage, line), "see opsgen -help")
	}
	if entries, _ := os.ReadDir("."); len(entries) != 0 {
		t.Errorf("files were written: %v", entries)
	}
}

func TestManualsCoverEveryFlag(t *testing.T) {
	help, reference := opsgen(t, 0, "--help"), read(t, "../../docs/generator.md")
	if !strings.HasPrefix(help, "Opsgen generates") || strings.Contains(help, "package main") {
		t.Errorf("-help is not the doc comment alone:\n%s", help)
	}
	new(generateCommand).flags().VisitAll(func(f *flag.Flag) {
		contains(t, help, "\t-"+f.Name+" ")
		contains(t, reference, "| `-"+f.Name)
	})
}

func TestManualsCoverTheSubcommands(t *testing.T) {
	help, reference := opsgen(t, 0, "init -help"), read(t, "../../docs/migrating.md")
	for _, flags := range []*flag.FlagSet{new(initCommand).flags(), new(vetCommand).flags()} {
		flags.VisitAll(func(f *flag.Flag) {
			contains(t, help, "\t-"+f.Name+" ")
			contains(t, reference, "`-"+f.Name)
		})
	}
	contains(t, opsgen(t, exitUsage, "init ./api"), `takes no argument such as "./api"`)
}

func TestVetByItselfAndUnderGoVet(t *testing.T) {
	tool := filepath.Join(t.TempDir(), "opsgen.exe")
	must(t, exec.CommandContext(t.Context(), "go", "build", "-o", tool, ".").Run())
	enterProject(t)
	write(t, "spec.go", "package ops\n\ntype Spec struct {\n\t// +default=true\n\tOn bool `json:\"on,omitempty\"`\n}\n")
	if out := opsgen(t, 0, "vet"); out != "" {
		t.Errorf("printed %q", out)
	}

	write(t, "use.go", "package ops\n\nvar _ = Spec{On: false}\n")
	const finding = "use.go:3:18: On cannot be stored as false"
	contains(t, opsgen(t, exitFailed, "vet -fix ."), finding)
	out, err := exec.CommandContext(t.Context(), "go", "vet", "-vettool", tool, ".").CombinedOutput()
	if contains(t, string(out), finding); err == nil {
		t.Error("go vet passed")
	}
}

// Initialising these packages would take longer than a typical run.
func TestNoKubernetesClientIsLinked(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps").Output()
	must(t, err)
	for _, heavy := range []string{"k8s.io/api/", "k8s.io/client-go", "k8s.io/apimachinery/pkg/runtime", "net/http"} {
		if strings.Contains(string(deps), heavy) {
			t.Errorf("opsgen links %s", heavy)
		}
	}
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q is missing from:\n%s", want, text)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
