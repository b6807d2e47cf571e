package realapis_test

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/opsgen/opsgen/generator"
	"github.com/opsgen/opsgen/test/realapis/internal/command"
)

// sharedMethods are those that both client-go and opsgen have, by opsgen's names.
var sharedMethods = []string{"Get", "List", "Create", "Delete", "Update", "Patch", "Apply", "UpdateStatus", "ApplyStatus", "Scale", "Evict"}

// clientGoNames has those that client-go calls otherwise.
var clientGoNames = map[string]string{"Scale": "UpdateScale", "Evict": "EvictV1"}

type typedClient struct {
	Constructor string
	Methods     []string
}

func newTypedClient(constructor string, has func(method string) bool) typedClient {
	return typedClient{constructor, slices.DeleteFunc(slices.Clone(sharedMethods), func(m string) bool { return !has(m) })}
}

// clientGoClients returns client-go's typed clients, by the import path and name of their kind.
func clientGoClients() map[string]typedClient {
	clients := map[string]typedClient{}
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
			clients[object.PkgPath()+"."+object.Name()] = newTypedClient(getter.Name, func(name string) bool {
				if other, renamed := clientGoNames[name]; renamed {
					name = other
				}
				_, ok := client.MethodByName(name)
				return ok
			})
		}
	}

	return clients
}

func TestBuiltinsMatchClientGo(t *testing.T) {
	got := map[string]typedClient{}
	for _, k := range kindsOf(t, builtins) {
		got[k.Package+"."+k.Name] = newTypedClient(k.Constructor, func(name string) bool { return slices.Contains(k.Methods, name) })
	}
	t.Logf("%d kinds", len(got))
	if diff := cmp.Diff(clientGoClients(), got); diff != "" {
		t.Errorf("(-client-go +opsgen):\n%s", diff)
	}
}

// Every object that client-go can encode but has no client for is no resource of its own.
func TestOtherBuiltinObjectsAreRefused(t *testing.T) {
	clients := clientGoClients()
	others := map[string]bool{}
	for _, typ := range scheme.Scheme.AllKnownTypes() {
		name := typ.PkgPath() + "." + typ.Name()
		if _, served := clients[name]; !served && reflect.PointerTo(typ).Implements(reflect.TypeFor[metav1.Object]()) {
			others[name] = true
		}
	}
	if !others["k8s.io/api/autoscaling/v1.Scale"] {
		t.Fatalf("Scale is not among %v", others)
	}
	t.Logf("%d types", len(others))
	_, err := generator.List(t.Context(), generator.Config{Args: slices.Collect(maps.Keys(others))})
	for name := range others {
		refusal := regexp.MustCompile(regexp.QuoteMeta(name) + `": .* no resource of its own`)
		if err == nil || !refusal.MatchString(err.Error()) {
			t.Errorf("%s is not refused as no resource; the error is %v", name, err)
		}
	}
}

// subresources are those that one version of a custom resource has.
type subresources struct{ Status, Scale bool }

func TestCustomResourcesMatchControllerGen(t *testing.T) {
	controllerGen := command.ControllerGen(t)
	for name, patterns := range map[string][]string{
		"gateway-api": {gateway, gatewayX}, "cluster-api": {clusterAPI}, "prometheus-operator": {prometheus},
	} {
		t.Run(name, func(t *testing.T) {
			got := map[string]subresources{}
			dir := t.TempDir()
			args := []string{"crd:maxDescLen=0,allowDangerousTypes=true", "output:dir=" + dir}
			for _, k := range kindsOf(t, patterns...) {
				got[path.Base(k.Package)+"/"+k.Name] = subresources{
					Status: slices.Contains(k.Methods, "UpdateStatus"),
					Scale:  slices.Contains(k.Methods, "Scale"),
				}
			}
			for _, pattern := range patterns {
				args = append(args, "paths="+pattern)
			}
			command.Output(t, ".", controllerGen, args...)
			t.Logf("%d kinds", len(got))
			if diff := cmp.Diff(crdSubresources(t, dir), got); diff != "" {
				t.Errorf("kinds and their subresources (-controller-gen +opsgen):\n%s", diff)
			}
		})
	}
}

// crdSubresources returns those of each "version/Kind" of the CRDs in dir. A
// status subresource counts only if there is a status to write through it.
func crdSubresources(t *testing.T, dir string) map[string]subresources {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]subresources{}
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
			found[v.Name+"/"+crd.Spec.Names.Kind] = subresources{
				Status: hasStatus && v.Subresources != nil && v.Subresources.Status != nil,
				Scale:  v.Subresources != nil && v.Subresources.Scale != nil,
			}
		}
	}
	return found
}
