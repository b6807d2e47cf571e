package adopt

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/build"
	"go/token"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/opsgen/opsgen/generator"
	"github.com/opsgen/opsgen/generator/internal/code"
)

const boilerplate = "hack/boilerplate.go.txt"

// The second folder is for projects that use the first for something else.
var opsFolders = []string{"internal/ops", "internal/kubeops"}

var directivePattern = regexp.MustCompile(`^//go:generate\s(?:.*[\s/])?opsgen(?:@\S+)?(\s.*)`)

// An opsPackage is the package that holds the generated clients.
type opsPackage struct {
	dir, path, name string
	// directive is the go:generate comment, and file is any node of its file.
	// Both are missing in a new package.
	directive *ast.Comment
	file      code.Node
	// config is what the directive says. Its paths start at dir.
	config generator.Config

	clients map[kind]generator.Kind
}

// findOps returns the project's package of generated clients, or where to make one.
func (a *adoption) findOps(chosen string) (*opsPackage, error) {
	folders := opsFolders
	if chosen != "" {
		if !filepath.IsLocal(chosen) {
			return nil, fmt.Errorf("-ops %s is not within the module; give a folder relative to its root, such as %s", chosen, opsFolders[0])
		}
		folders = []string{filepath.ToSlash(filepath.Clean(chosen))}
	}
	for _, pkg := range a.pkgs {
		if chosen != "" && a.relative(a.loaded[pkg.Types.Path()].Dir) != folders[0] {
			continue
		}
		if ops := a.existingOps(pkg); ops != nil {
			return ops, nil
		}
	}
	for _, folder := range folders {
		dir := filepath.Join(a.root, folder)
		entries, _ := os.ReadDir(dir) // A folder that cannot be made is reported when it is written.
		if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return filepath.Ext(entry.Name()) == ".go" }) {
			continue
		}
		ops := &opsPackage{dir: dir, path: path.Join(a.goMod.Module.Mod.Path, folder), name: path.Base(folder)}
		if !token.IsIdentifier(ops.name) {
			return nil, fmt.Errorf("-ops %s does not end in a name that a package can have; choose another folder", chosen)
		}
		if _, err := os.Stat(filepath.Join(a.root, boilerplate)); err == nil {
			ops.config.Header = relativeTo(dir, filepath.Join(a.root, boilerplate))
		}
		return ops, nil
	}
	return nil, fmt.Errorf("%s holds other Go code; name a new folder for the generated clients with -ops", folders[0])
}

func (a *adoption) existingOps(pkg *code.Package) *opsPackage {
	for node, file := range code.All[*ast.File](pkg.Root()) {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if config, ok := parseDirective(comment.Text); ok {
					return &opsPackage{
						dir: a.loaded[pkg.Types.Path()].Dir, path: pkg.Types.Path(), name: pkg.Types.Name(),
						directive: comment, file: node, config: config,
					}
				}
			}
		}
	}
	return nil
}

// parseDirective reads a go:generate comment, if it is one that makes opsgen write into its own folder.
func parseDirective(comment string) (generator.Config, bool) {
	var config generator.Config
	match := directivePattern.FindStringSubmatch(comment)
	if match == nil {
		return config, false
	}
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&config.Output, "output", "", "")
	flags.StringVar(&config.Package, "package", "", "")
	flags.StringVar(&config.Header, "header", "", "")
	flags.StringVar(&config.Year, "year", "", "")
	words := strings.Fields(strings.ReplaceAll(match[1], `"`, ""))
	for {
		if flags.Parse(words) != nil {
			return config, false
		}
		if flags.NArg() == 0 {
			return config, path.Dir(config.Output) == "."
		}
		config.Args, words = append(config.Args, flags.Arg(0)), flags.Args()[1:]
	}
}

// generatorConfig is what the directive would mean with these arguments. The
// generator runs from the root, since the package's folder may not exist yet.
func (a *adoption) generatorConfig(ops *opsPackage, args []string) generator.Config {
	config := ops.config
	config.Dir, config.Package, config.Args = a.root, ops.name, nil
	config.Output = filepath.Join(ops.dir, cmp.Or(config.Output, generator.DefaultOutput))
	if config.Header != "" && !filepath.IsAbs(config.Header) {
		config.Header = filepath.Join(ops.dir, config.Header)
	}
	for _, arg := range args {
		if build.IsLocalImport(arg) {
			// Joining would clean away a "." that names the folder.
			arg = "./" + a.relative(ops.dir) + "/" + arg
		}
		config.Args = append(config.Args, arg)
	}
	return config
}

// docFile returns the hand-written file of a new package, under the header that the generated file got.
func (a *adoption) docFile(ops *opsPackage, args []string, generated []byte) []byte {
	words := []string{"opsgen"}
	if slices.ContainsFunc(a.goMod.Tool, func(tool *modfile.Tool) bool { return tool.Path == code.Module+"/cmd/opsgen" }) {
		words = []string{"go", "tool", "opsgen"}
	}
	if ops.config.Header != "" {
		words = append(words, "-header", ops.config.Header)
	}
	header, _, _ := strings.Cut(string(generated), generator.Banner)
	return fmt.Appendf(nil, "%s// Package %s holds the typed clients that opsgen generates.\npackage %[2]s\n\n//go:generate %s\n",
		header, ops.name, strings.Join(append(words, args...), " "))
}
