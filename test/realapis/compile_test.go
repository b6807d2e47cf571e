package realapis_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opsgen/opsgen/generator"
	"github.com/opsgen/opsgen/test/realapis/internal/command"
)

const (
	builtins   = "k8s.io/api/..."
	gateway    = "sigs.k8s.io/gateway-api/apis/..."
	gatewayX   = "sigs.k8s.io/gateway-api/apisx/..."
	clusterAPI = "sigs.k8s.io/cluster-api/api/..."
	prometheus = "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/..."
)

// kindsOf lists the kinds that get a client.
func kindsOf(t *testing.T, patterns ...string) []generator.Kind {
	t.Helper()
	kinds, err := generator.List(t.Context(), generator.Config{Args: patterns})
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(kinds, func(k generator.Kind) bool { return k.Skipped != "" })
}

func TestEveryPackageCompiles(t *testing.T) {
	outputs := map[string][]string{}
	for _, k := range kindsOf(t, builtins, gateway, gatewayX, clusterAPI, prometheus) {
		outputs[k.Package] = []string{k.Package}
	}
	t.Logf("%d packages", len(outputs))
	compile(t, outputs)
}

// Most kinds exist in several versions, so one output for all of them is
// refused. Adding the arguments that the refusal prints must be enough.
func TestSuggestedRenamesWork(t *testing.T) {
	args := []string{builtins, gateway, gatewayX, clusterAPI, prometheus}
	_, err := generator.Generate(t.Context(), generator.Config{Args: args})
	if err == nil {
		t.Fatal("kinds of the same name were accepted")
	}
	for line := range strings.Lines(err.Error()) {
		_, rename, ok := strings.Cut(strings.TrimSpace(line), "add the argument ")
		if !ok {
			t.Fatalf("no argument is suggested: %s", line)
		}
		args = append(args, rename)
	}
	compile(t, map[string][]string{"all": args})
}

// compile generates a package from each list of arguments, and builds them all.
// An overlay keeps them out of the checkout.
func compile(t *testing.T, outputs map[string][]string) {
	t.Helper()
	dir := t.TempDir()
	var overlay struct{ Replace map[string]string }
	overlay.Replace = map[string]string{}
	build := []string{"build", "-overlay", filepath.Join(dir, "overlay.json")}
	for name, args := range outputs {
		pkg := "./generated/" + name
		file, err := generator.Generate(t.Context(), generator.Config{Args: args, Output: pkg + "/ops.go", Package: "ops"})
		if err != nil {
			t.Fatalf("%s:\n%v", name, err)
		}
		overlay.Replace[file.Path] = filepath.Join(dir, fmt.Sprint(len(build), ".go"))
		command.WriteFile(t, overlay.Replace[file.Path], string(file.Source))
		build = append(build, pkg)
	}
	encoded, err := json.Marshal(overlay)
	if err != nil {
		t.Fatal(err)
	}
	command.WriteFile(t, build[2], string(encoded))
	command.Output(t, ".", "go", build...)
}
