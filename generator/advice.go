package generator

import (
	"context"
	"go/token"
	"os"
	"path"
	"strings"
)

// explain says why the argument leads to no package, given the go command's error.
func (a *argument) explain(dir, failure string) string {
	_, err := os.Stat(absolute(dir, a.withoutWildcard()))
	onDisk := err == nil
	suffix := strings.TrimPrefix(path.Ext(a.pattern), ".")
	switch {
	case !onDisk && a.kind == "" && token.IsIdentifier(suffix) && strings.Contains(a.pattern, "/"):
		return "there is no such package; if " + suffix + " is a kind, write it as in Go, with a capital"
	case a.isDirectory() && !onDisk:
		return "there is no such directory; paths start where opsgen runs, which for go generate is the folder of the directive"
	case a.isDirectory():
		return failure + "; name a Go package in this module, in its go.work, or in a module that go.mod requires and replaces"
	case onDisk:
		return "no package has this import path; for the directory, write ./" + a.pattern
	}
	advice := failure + "; check the import path, and that go.mod requires its module (if you vendor, import it and run go mod vendor)"
	if a.kind != "" { // It may be a group, version and kind, such as cert-manager.io/v1.Certificate.
		advice += "; " + useUnstructured
	}
	return advice
}

// suggestKind offers alternatives to a name that p does not declare.
func suggestKind(name string, p *pkg) string {
	var kinds []string
	for _, d := range p.decls {
		if d.item() == nil && markedAsKind(d, readMarks(d, new(Problems))) {
			kinds = append(kinds, d.name())
		}
	}
	if guess := nearest(name, kinds); guess != "" {
		return "did you mean " + guess + "?"
	}
	if len(kinds) == 0 {
		return "it has no kinds at all, so check the path or, " + useUnstructured
	}
	return "choose from " + strings.Join(kinds, ", ") + " or, " + useUnstructured
}

// adviseArguments explains what to run, when opsgen was given nothing to read.
func adviseArguments(ctx context.Context, l *loader, out *output, origin token.Position) error {
	s, err := selectKinds(ctx, l, out, []argument{{pattern: "."}})
	if err != nil {
		return err
	}
	if len(s.kinds) == 0 {
		return Problems{{origin, "no package is named; give API packages or kinds, as in: opsgen ../../api/v1 k8s.io/api/apps/v1.Deployment"}}
	}
	return Problems{{origin, "this is an API package, which should stay free of controller-runtime; " +
		"create internal/ops/doc.go with the lines below and run go generate ./internal/ops, or pass \".\" to generate here all the same\n\n" +
		"\t//go:generate go tool opsgen " + relative(absolute(out.moduleDir, "internal/ops"), l.dir) + "\n\tpackage ops"}}
}

// maxTypos is the most edits by which a word still counts as a misspelling of another.
const maxTypos = 2

// nearest returns the candidate that word is most likely a misspelling of, or "".
func nearest(word string, candidates []string) string {
	best, bestDistance := "", maxTypos+1
	for _, c := range candidates {
		if d := editDistance([]rune(strings.ToLower(word)), []rune(strings.ToLower(c))); d < bestDistance {
			best, bestDistance = c, d
		}
	}
	return best
}

// editDistance counts the insertions, deletions and replacements that turn a into b.
func editDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
