package adopt

import (
	"strings"
	"testing"
)

func TestCommandJoinsTheGenerateRecipe(t *testing.T) {
	const ownTarget = "\n.PHONY: generate generate-ops\ngenerate: generate-ops\ngenerate-ops:\n\tNEW\n"
	for name, want := range map[string]string{
		"comments and gaps": "generate: a ## k=v\n\tone\n# why\n\n\ttwo\n\tNEW\n\n# next\nother:\n\tthree\n",
		"continued lines":   "generate: a \\\n  b\n\tone \\\n  more\n\tNEW\n",
		"similar names":     "generate-docs:\n\tone\ngenerate: X=1\ngenerate:\n\ttwo\n\tNEW\n",
		"conditional tail":  "generate:\n\tone\n\tNEW\nifdef X\n\ttwo\nendif\n",
		"no recipe":         "generate: a b\n\nother:\n\tone\n" + ownTarget,
		"no rule":           "include common.mk\n" + ownTarget,
	} {
		before := strings.NewReplacer(ownTarget, "", "\tNEW\n", "").Replace(want)
		if got := withCommand(before, "NEW"); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestExistingGoGenerateIsRecognised(t *testing.T) {
	for line, want := range map[string]bool{
		"\tgo generate ./...":                     true,
		"\t$(GO) generate -x ./internal/...":      true,
		"\tGOOS= go generate ./internal/ops":      true,
		"\tgo generate ./internal/operations/...": false,
		"\t# go generate ./...":                   false,
	} {
		if got := generates("generate:\n"+line+"\n", "internal/ops"); got != want {
			t.Errorf("%q: got %t", line, got)
		}
	}
}
