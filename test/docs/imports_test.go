package docs

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestWhatTheRuntimeLinks(t *testing.T) {
	const runtime = "github.com/opsgen/opsgen/runtime/"
	for pattern, banned := range map[string][]string{
		"...":     {"golang.org/x/tools", "sigs.k8s.io/controller-tools", "k8s.io/gengo", "github.com/dave/jennifer", "opsgen/generator", "opsgen/internal"},
		"window":  {"sigs.k8s.io/controller-runtime", "k8s.io/client-go"},
		"write":   {runtime + "diff", runtime + "opstest"},
		"opsctrl": {runtime + "diff", runtime + "opstest"},
	} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", runtime+pattern).Output()
		if err != nil || !strings.Contains(string(out), runtime+"window") {
			t.Fatalf("go list %s: %v\n%s", pattern, err, out)
		}
		for _, library := range banned {
			if strings.Contains(string(out), library) {
				t.Errorf("runtime/%s links %s", pattern, library)
			}
		}
	}
}

// The order is the architecture page's.
func TestImportsRunOneWay(t *testing.T) {
	const runtime = "github.com/opsgen/opsgen/runtime/"
	order := []string{
		"write", "opsctrl", "internal/filtered", "internal/record", "internal/lookup", "internal/filter",
		"internal/fields", "internal/memory", "internal/metrics", "window",
	}
	for i, name := range order {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{join .Imports " "}}`, runtime+name).Output()
		if err != nil {
			t.Fatalf("go list %s: %v", name, err)
		}
		for imported := range strings.FieldsSeq(string(out)) {
			if own, ok := strings.CutPrefix(imported, runtime); ok && !slices.Contains(order[i+1:], own) {
				t.Errorf("%s imports %s", name, own)
			}
		}
	}
}
