package realapis_test

import (
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"github.com/opsgen/opsgen/test/realapis/internal/command"
)

// sharedMethods are those that client-go and opsgen call by the same name.
var sharedMethods = []string{"Get", "List", "Create", "Delete", "Update", "Patch", "Apply", "UpdateStatus", "ApplyStatus"}

type typedClient struct {
	Constructor string
	Methods     []string
}

func newTypedClient(constructor string, has func(method string) bool) typedClient {
	return typedClient{constructor, slices.DeleteFunc(slices.Clone(sharedMethods), func(m string) bool { return !has(m) })}
}

func TestBuiltinsMatchClientGo(t *testing.T) {
	want := map[string]typedClient{}
	for group := range reflect.TypeFor[kubernetes.Interface]().Methods() {
		for getter := range group.Type.Out(0).Methods() {
			if getter.Type.NumOut() != 1 {
				continue
			}
			client := getter.Type.Out(0)
			create, ok := client.MethodByName("Create")
			if !ok {
				continue
			}
			object := create.Type.Out(0).Elem()
			want[object.PkgPath()+"."+object.Name()] = newTypedClient(getter.Name, func(name string) bool {
				_, ok := client.MethodByName(name)
				return ok
			})
		}
	}

	got := map[string]typedClient{}
	for _, k := range kindsOf(t, builtins) {
		got[k.Package+"."+k.Name] = newTypedClient(k.Constructor, func(name string) bool { return slices.Contains(k.Methods, name) })
	}
	t.Logf("%d kinds", len(got))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-client-go +opsgen):\n%s", diff)
	}
}

func TestCustomResourcesMatchControllerGen(t *testing.T) {
	controllerGen := command.ControllerGen(t)
	for name, patterns := range map[string][]string{
		"gateway-api": {gateway, gatewayX}, "cluster-api": {clusterAPI}, "prometheus-operator": {prometheus},
	} {
		t.Run(name, func(t *testing.T) {
			got := map[string]bool{}
			dir := t.TempDir()
			args := []string{"crd:maxDescLen=0,allowDangerousTypes=true", "output:dir=" + dir}
			for _, k := range kindsOf(t, patterns...) {
				got[path.Base(k.Package)+"/"+k.Name] = slices.Contains(k.Methods, "UpdateStatus")
			}
			for _, pattern := range patterns {
				args = append(args, "paths="+pattern)
			}
			command.Output(t, ".", controllerGen, args...)
			t.Logf("%d kinds", len(got))
			if diff := cmp.Diff(statusSubresources(t, dir), got); diff != "" {
				t.Errorf("kinds, and whether each has status methods (-controller-gen +opsgen):\n%s", diff)
			}
		})
	}
}

// statusSubresources says, for each "version/Kind" of the CRDs in dir, whether
// it has a status to write through a subresource.
func statusSubresources(t *testing.T, dir string) map[string]bool {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]bool{}
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(content, &crd); err != nil {
			t.Fatal(err)
		}
		for _, v := range crd.Spec.Versions {
			_, hasStatus := v.Schema.OpenAPIV3Schema.Properties["status"]
			found[v.Name+"/"+crd.Spec.Names.Kind] = hasStatus && v.Subresources != nil && v.Subresources.Status != nil
		}
	}
	return found
}
