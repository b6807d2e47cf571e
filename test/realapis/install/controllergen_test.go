package install_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/opsgen/opsgen/test/realapis/internal/command"
)

const packageMarkers = `// +groupName=things.example.com
// +kubebuilder:object:generate=true
// +kubebuilder:ac:generate=true
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var SchemeGroupVersion = schema.GroupVersion{Group: "things.example.com", Version: "v1"}

// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Namespaced
// +kubebuilder:subresource:status
type Gadget struct {
	metav1.TypeMeta   ` + "`json:\",inline\"`" + `
	metav1.ObjectMeta ` + "`json:\"metadata\"`" + `
	Status WidgetStatus ` + "`json:\"status\"`" + `
}
`

// opsgen must find what controller-gen writes, and controller-gen must cope
// with opsgen's output in an API package.
func TestBesideControllerGen(t *testing.T) {
	checkout, opsgen, controllerGen := command.Checkout(t), command.Opsgen(t), command.ControllerGen(t)
	project := newProject(t, checkout, opsgen)
	command.Output(t, project, "go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+checkout)
	if err := os.Remove(filepath.Join(project, "api/v1/deepcopy.go")); err != nil {
		t.Fatal(err)
	}
	command.WriteFile(t, filepath.Join(project, "api/v1/gadget.go"), packageMarkers)
	command.WriteFile(t, filepath.Join(project, "internal/ops/apply.go"), "package ops\n\nvar _ = Gadgets(nil).ApplyStatus\n")
	command.Output(t, project, controllerGen, "applyconfiguration", "object", "paths=./api/v1")
	generateAndBuild(t, project)

	command.Output(t, filepath.Join(project, "api/v1"), opsgen, ".")
	command.Output(t, project, controllerGen, "object", "crd", "paths=./api/v1", "output:crd:none")
	command.Output(t, project, "go", "build", "./...")
}
