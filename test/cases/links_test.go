package cases

import (
	"os/exec"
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
