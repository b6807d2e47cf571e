package adopt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/opsgen/opsgen/internal/files"
)

var (
	// generateRule matches the rule for generate and its recipe, which may have comments and continued lines.
	generateRule = regexp.MustCompile(`(?m)^generate[ \t]*:(?:[^=\n]*\\\n)*[^=\n#]*(?:#.*)?\n(?:(?:#.*\n|\n)*\t(?:.*\\\n)*.*\n)+`)
	goGenerate   = regexp.MustCompile(`(?m)^\t[^#\n]*(?:\bgo|\$[({]GO\w*[)}])"? generate\b(.*)`)
	dockerCopy   = regexp.MustCompile(`(?mi)^(?:COPY|ADD)\s+(.*)\s+\S+\s*$`)
)

// addToBuild makes the project's build keep a new package of clients up to date, and include it.
func (a *adoption) addToBuild(ops *opsPackage) error {
	if len(ops.clients) == 0 {
		return nil
	}
	folder := a.relative(ops.dir)
	// The variables are cleared so that a cross-compiling make still builds a generator that runs here.
	command := "GOOS= GOARCH= go generate ./" + folder

	makefile := filepath.Join(a.root, "Makefile")
	content, err := os.ReadFile(makefile)
	switch text := string(files.Plain(content)); {
	case errors.Is(err, fs.ErrNotExist):
		if ops.directive == nil {
			a.needed("Makefile", "there is none; run go generate ./%s when an API type changes", folder)
		}
	case err != nil:
		return err
	case !generates(text, folder):
		a.changes.Set(makefile, files.InStyleOf(content, []byte(withCommand(text, command))))
		a.changedFile(makefile, "make generate runs go generate ./%s", folder)
	}

	if dockerfile, err := os.ReadFile(filepath.Join(a.root, "Dockerfile")); err == nil && ops.directive == nil && omits(string(dockerfile), folder) {
		a.needed("Dockerfile", "it copies source folder by folder; add COPY %s/ %[1]s/", folder)
	}
	return nil
}

// generates reports whether a Makefile runs go generate on a folder.
func generates(makefile, folder string) bool {
	for _, match := range goGenerate.FindAllStringSubmatch(makefile, -1) {
		for pattern := range strings.FieldsSeq(match[1]) {
			stem, below := strings.CutSuffix(pattern, "/...")
			if path.Clean(stem) == folder || below && within(stem, folder) {
				return true
			}
		}
	}
	return false
}

// withCommand makes a Makefile's generate target run one more command.
func withCommand(makefile, command string) string {
	if makefile != "" && !strings.HasSuffix(makefile, "\n") {
		makefile += "\n"
	}
	if rule := generateRule.FindStringIndex(makefile); rule != nil {
		return makefile[:rule[1]] + "\t" + command + "\n" + makefile[rule[1]:]
	}
	// The recipe may be in an included file. A target can have only one, but any number of prerequisites.
	return fmt.Sprintf("%s\n.PHONY: generate generate-ops\ngenerate: generate-ops\ngenerate-ops:\n\t%s\n", makefile, command)
}

// omits reports whether a Dockerfile builds from source and does not copy a folder.
func omits(dockerfile, folder string) bool {
	for _, match := range dockerCopy.FindAllStringSubmatch(dockerfile, -1) {
		for source := range strings.FieldsSeq(match[1]) {
			if within(source, folder) {
				return false
			}
		}
	}
	return strings.Contains(dockerfile, "go.mod")
}

// within reports whether folder is parent or lies below it. Both start at the module's root.
func within(parent, folder string) bool {
	parent = path.Clean(parent)
	return parent == "." || strings.HasPrefix(folder+"/", parent+"/")
}
