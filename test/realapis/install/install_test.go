// Package install_test adopts opsgen in a new module, in each documented way.
package install_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opsgen/opsgen/test/realapis/internal/command"
)

const (
	module    = "github.com/opsgen/opsgen"
	arguments = "../../api/v1 k8s.io/api/apps/v1.Deployment"
)

func TestGoToolFromGit(t *testing.T) {
	checkout := command.Checkout(t)
	repository := commitCopy(t, checkout)
	t.Setenv("GOPRIVATE", module)
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "url."+repository+".insteadOf")
	t.Setenv("GIT_CONFIG_VALUE_0", "https://"+module)

	project := newProject(t, checkout, "go tool opsgen")
	command.Output(t, project, "go", "get", "-tool", module+"/cmd/opsgen@HEAD")
	generateAndBuild(t, project)

	version := command.Output(t, project, "go", "list", "-m", "-f", "{{.Version}}{{.Replace}}", module)
	version, notReplaced := strings.CutSuffix(version, "<nil>")
	if got := command.Output(t, project, "go", "tool", "opsgen", "-version"); !notReplaced || !strings.Contains(got, version) {
		t.Errorf("-version prints %q for module version %s", got, version)
	}
}

func TestGoToolThroughReplace(t *testing.T) {
	checkout := command.Checkout(t)
	project := newProject(t, checkout, "go tool opsgen")
	command.Output(t, project, "go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+checkout, "-tool", module+"/cmd/opsgen")
	command.Output(t, project, "go", "mod", "tidy")
	generateAndBuild(t, project)
}

func TestBuiltBinary(t *testing.T) {
	checkout := command.Checkout(t)
	t.Setenv("PATH", filepath.Dir(command.Opsgen(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	project := newProject(t, checkout, "opsgen")
	command.Output(t, project, "go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+checkout)
	generateAndBuild(t, project)
}

// commitCopy commits the working tree's code to a new repository, so that the
// test covers edits that are not committed, and needs no history. Fixed dates
// keep the same code at one version in the module cache.
func commitCopy(t *testing.T, checkout string) string {
	t.Helper()
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		t.Setenv(role+"NAME", "test")
		t.Setenv(role+"EMAIL", "test@example.com")
		t.Setenv(role+"DATE", "2026-01-01T00:00:00Z")
	}
	repository := t.TempDir()
	command.Output(t, repository, "git", "init", "--bare")
	git := []string{"--git-dir", repository, "--work-tree", checkout, "-c", "commit.gpgSign=false"}
	command.Output(t, checkout, "git", append(git, "add", "go.mod", "go.sum", "cmd", "generator", "internal", "runtime", "testdata")...)
	command.Output(t, checkout, "git", append(git, "commit", "--no-verify", "-m", "Copy the working tree")...)
	return repository
}

// newProject writes a module that has controller-runtime, one kind, and code that awaits its client.
func newProject(t *testing.T, checkout, tool string) string {
	t.Helper()
	project := filepath.Join(t.TempDir(), "my project")
	if err := os.CopyFS(filepath.Join(project, "api"), os.DirFS(filepath.Join(checkout, "testdata/golden/basic/api"))); err != nil {
		t.Fatal(err)
	}
	controllerRuntime := command.Output(t, checkout, "go", "list", "-m", "sigs.k8s.io/controller-runtime")
	command.WriteFile(t, filepath.Join(project, "go.mod"), "module example.com/project\n\ngo 1.26.0\n\nrequire "+controllerRuntime+"\n")
	command.WriteFile(t, filepath.Join(project, "controller.go"), "package project\n\nimport _ \"sigs.k8s.io/controller-runtime/pkg/client\"\n")
	command.Output(t, project, "go", "mod", "tidy")

	command.WriteFile(t, filepath.Join(project, "internal/ops/doc.go"), "//go:generate "+tool+" "+arguments+"\npackage ops\n")
	command.WriteFile(t, filepath.Join(project, "internal/ops/use.go"), "package ops\n\nvar _, _ = Widgets(nil).PatchStatus, Deployments(nil).Apply\n")
	return project
}

func generateAndBuild(t *testing.T, project string) {
	t.Helper()
	command.Output(t, project, "go", "generate", "./...")
	command.Output(t, project, "go", "mod", "tidy")
	command.Output(t, project, "go", "build", "./...")

	// Nothing may have raised the versions that opsgen declares, or this would not test them.
	versions := []string{"list", "-m", "sigs.k8s.io/controller-runtime", "k8s.io/client-go"}
	if got, want := command.Output(t, project, "go", versions...), command.Output(t, command.Checkout(t), "go", versions...); got != want {
		t.Errorf("the project uses\n%s\nwant\n%s", got, want)
	}
}
