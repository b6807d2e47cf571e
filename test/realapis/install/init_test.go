package install_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opsgen/opsgen/internal/testenv"
	"github.com/opsgen/opsgen/test/realapis/internal/command"
)

const kubebuilder = "sigs.k8s.io/kubebuilder/v4@v4.16.0"

func TestInitOnKubebuilderProjects(t *testing.T) {
	tools := t.TempDir()
	command.Output(t, tools, "env", "GOBIN="+tools, "go", "install", kubebuilder)
	assets, err := testenv.Binaries()
	if err != nil {
		t.Fatal(err)
	}

	const api = "create api --resource --controller --make=false "
	for name, c := range map[string]struct {
		scaffold []string
		want     []string
	}{
		"single group": {
			scaffold: []string{"init", api + "--group shop --version v1 --kind Widget"},
			want:     []string{"widget_controller.go", "becomes opsctrl.NewControllerManagedBy", "wrapped in write.Filtered"},
		},
		"several groups": {
			scaffold: []string{"init --multigroup", api + "--group shop --version v1 --kind Widget", api + "--group depot --version v1 --kind Widget"},
			want:     []string{"controller/shop/widget_controller.go", "controller/depot/widget_controller.go", "Widget=ShopV1Widget"},
		},
		"deploy-image": {
			scaffold: []string{"init", "create api --make=false --manifests=false --plugins deploy-image/v1-alpha --image memcached:1.6 --group cache --version v1 --kind Memcached"},
			want:     []string{"ops.Memcacheds.UpdateStatus", "ops.Deployments.Create"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project := t.TempDir()
			for _, line := range c.scaffold {
				if strings.HasPrefix(line, "init") {
					line += " --domain example.com --repo example.com/shop --project-name shop"
				}
				command.Output(t, project, filepath.Join(tools, "kubebuilder"), strings.Fields(line)...)
			}
			command.Output(t, project, "make", "generate", "manifests")

			report := installAndInit(t, project)
			for _, want := range c.want {
				if !strings.Contains(report, want) {
					t.Errorf("%q is missing from the report:\n%s", want, report)
				}
			}
			if strings.Contains(report, "Left alone") || strings.Contains(report, "For you to do") {
				t.Errorf("the adoption is not complete:\n%s", report)
			}

			// make must bring back the very file that init wrote.
			generated := filepath.Join(project, "internal/ops/zz_generated.ops.go")
			want := readFile(t, generated)
			command.WriteFile(t, generated, "package ops\n")
			if command.Output(t, project, "make", "generate"); readFile(t, generated) != want {
				t.Error("make generate does not write what init did")
			}
			command.Output(t, project, "env", "KUBEBUILDER_ASSETS="+assets, "go", "test", "./internal/...")
		})
	}
}

const smallController = `package project

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type reconciler struct{ client.Client }

func (r reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	return ctrl.Result{}, r.Create(ctx, &appsv1.Deployment{})
}

func Setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&appsv1.Deployment{}).Complete(reconciler{mgr.GetClient()})
}
`

func TestInitOnTheOldestVersions(t *testing.T) {
	project := t.TempDir()
	command.WriteFile(t, filepath.Join(project, "go.mod"), "module example.com/project\n\ngo 1.26.0\n\nrequire sigs.k8s.io/controller-runtime v0.24.1\n")
	command.WriteFile(t, filepath.Join(project, "controller.go"), smallController)
	command.Output(t, project, "go", "mod", "tidy")
	if report := installAndInit(t, project); !strings.Contains(report, "ops.Deployments.Create") {
		t.Errorf("the write is not typed:\n%s", report)
	}
}

// installAndInit adopts opsgen as the README says, checks what holds for every project, and returns init's report.
func installAndInit(t *testing.T, project string) string {
	t.Helper()
	versions := []string{"list", "-m", "sigs.k8s.io/controller-runtime", "k8s.io/api", "k8s.io/apimachinery", "k8s.io/client-go"}
	before := command.Output(t, project, "go", versions...)

	command.Output(t, project, "go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+command.Checkout(t), "-tool", module+"/cmd/opsgen")
	command.Output(t, project, "go", "mod", "tidy")
	report := command.Output(t, project, "go", "tool", "opsgen", "init")

	if after := command.Output(t, project, "go", versions...); after != before {
		t.Errorf("the project used\n%s\nand now uses\n%s", before, after)
	}
	command.Output(t, project, "go", "mod", "tidy", "-diff")
	command.Output(t, project, "go", "tool", "opsgen", "vet")
	if again := command.Output(t, project, "go", "tool", "opsgen", "init"); again != "Nothing to change." {
		t.Errorf("a second run says:\n%s", again)
	}
	return report
}

func TestVetPassesTheExample(t *testing.T) {
	if out := command.Output(t, filepath.Join(command.Checkout(t), "examples"), "go", "tool", "opsgen", "vet"); out != "" {
		t.Error(out)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
