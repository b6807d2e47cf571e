package generator

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// groupImports splits the one import block that jennifer writes into a group
// for each module: the standard library first, and the output's own module last.
//
// goimports splits a group that mixes local and other packages, but never joins
// groups. So whichever modules a project gives to -local, it finds nothing to change.
func groupImports(head []byte, out *output, kinds []*kind) []byte {
	const opening = "\nimport (\n"
	// The user's header comes first and may hold any text, so search from the end.
	start := bytes.LastIndex(head, []byte(opening)) + len(opening)
	end := start + bytes.Index(head[start:], []byte(")\n"))

	var lines []importLine
	for text := range strings.Lines(string(head[start:end])) {
		path := strings.Split(text, `"`)[1]
		lines = append(lines, importLine{text, groupOf(path, out, kinds)})
	}
	// The sort is stable, so each group stays in gofmt's order.
	slices.SortStableFunc(lines, func(a, b importLine) int {
		return cmp.Or(cmp.Compare(a.group.section, b.group.section), cmp.Compare(a.group.module, b.group.module))
	})

	grouped := slices.Clone(head[:start])
	for i, line := range lines {
		if i > 0 && line.group != lines[i-1].group {
			grouped = append(grouped, '\n')
		}
		grouped = append(grouped, line.text...)
	}
	return append(grouped, head[end:]...)
}

type importLine struct {
	text  string
	group importGroup
}

type importGroup struct {
	section importSection
	module  string
}

type importSection int

const (
	standardImports importSection = iota
	dependencyImports
	ownImports
)

func groupOf(path string, out *output, kinds []*kind) importGroup {
	switch {
	case path == contextPackage:
		return importGroup{standardImports, ""}
	case path == writePackage: // In opsgen's own repository too, it is placed as users see it.
		return importGroup{dependencyImports, path}
	case hasPathPrefix(path, out.module):
		return importGroup{ownImports, out.module}
	}
	modules := []string{"k8s.io/client-go", "sigs.k8s.io/controller-runtime"}
	for _, k := range kinds {
		modules = append(modules, k.pkg().module)
	}
	// Modules may be nested, so the longest path wins.
	module := ""
	for _, candidate := range modules {
		if hasPathPrefix(path, candidate) && len(candidate) > len(module) {
			module = candidate
		}
	}
	// Asking the go command for any other module would cost more than the rest
	// of a run, and a group of one package is always safe.
	return importGroup{dependencyImports, cmp.Or(module, path)}
}
