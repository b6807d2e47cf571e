package vet_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opsgen/opsgen/generator"
	"github.com/opsgen/opsgen/generator/internal/fixture"
	"github.com/opsgen/opsgen/generator/vet"
)

func TestGolden(t *testing.T) {
	fixture.Each(t, func(t *testing.T, p *fixture.Project) {
		clients, err := generator.Generate(t.Context(), generator.Config{Dir: filepath.Join(p.Dir, "internal/ops"), Args: []string{"../../api/v1"}})
		p.Must(err)
		p.Write("internal/ops/"+generator.DefaultOutput, string(clients.Source))

		findings, err := vet.Check(t.Context(), p.Dir, "./...")
		p.Must(err)
		var report strings.Builder
		for _, f := range findings {
			name, err := filepath.Rel(p.Dir, f.Pos.Filename)
			p.Must(err)
			fmt.Fprintf(&report, "%s:%d: %s (%s, fixable: %t)\n", filepath.ToSlash(name), f.Pos.Line, f.Message, f.Analyzer, f.Fixable())
		}
		p.Want("findings", report.String())

		before := p.Files()
		p.Must(vet.Fix(findings))
		after := p.Files()
		for _, name := range slices.Sorted(maps.Keys(after)) {
			if after[name] != before[name] {
				p.Want(name, after[name])
			}
		}

		// This also fails if the fixed code does not compile.
		remaining, err := vet.Check(t.Context(), p.Dir, "./...")
		p.Must(err)
		if want := len(slices.DeleteFunc(findings, vet.Finding.Fixable)); len(remaining) != want {
			t.Errorf("%d findings remain after the fixes, want %d", len(remaining), want)
		}
	})
}
