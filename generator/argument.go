package generator

import (
	"errors"
	"fmt"
	"go/build"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// An argument is one word of the command line: package[.Kind[=Name][,option...]].
type argument struct {
	text    string
	origin  token.Position
	pattern string // as the go command takes it
	kind    string // empty for every kind of the package
	options options
}

func parseArguments(words []string, origin token.Position, problems *Problems) []argument {
	var args []argument
	for _, word := range words {
		arg := argument{text: word, origin: origin}
		if err := arg.parse(); err != nil {
			arg.refuse(problems, "%v", err)
			continue
		}
		args = append(args, arg)
	}
	return args
}

func (a *argument) parse() error {
	settings := strings.Split(a.text, ",")
	target, name, renamed := strings.Cut(settings[0], "=")
	settings = settings[1:]
	if renamed {
		settings = append(settings, "name="+name)
	}

	// Paths have dots too, but only a kind starts with a capital after the last one.
	target = filepath.ToSlash(target)
	if suffix := strings.TrimPrefix(path.Ext(target), "."); isExportedName(suffix) {
		a.kind, target = suffix, strings.TrimSuffix(target, "."+suffix)
	}
	a.pattern = strings.TrimSuffix(target, "/")

	switch {
	case a.pattern == "":
		return errors.New("no package is named; write package or package.Kind, such as ../../api/v1.Widget")
	case strings.HasSuffix(a.pattern, ".go"):
		return errors.New("this is a file; name the directory or import path of its package")
	case strings.Contains(a.withoutWildcard(), "..."):
		return errors.New(`"..." is only understood at the end of a path; write it as in "../../api/..."`)
	case a.kind != "" && a.isWildcard():
		return errors.New("a kind needs one package; write its path without /... before the kind")
	case a.kind == "" && len(settings) > 0:
		return fmt.Errorf("names and options belong to one kind; write %s.Kind%s, and give packages as separate arguments",
			a.pattern, a.text[len(target):])
	}
	for _, setting := range settings {
		if err := a.options.set(setting); err != nil {
			return err
		}
	}
	return nil
}

func (a *argument) isDirectory() bool {
	return build.IsLocalImport(a.pattern) || filepath.IsAbs(a.pattern)
}

func (a *argument) isWildcard() bool { return strings.HasSuffix(a.pattern, "/...") }

func (a *argument) withoutWildcard() string { return strings.TrimSuffix(a.pattern, "/...") }

// inOtherModule reports whether the argument is a directory outside the module of dir.
func (a *argument) inOtherModule(dir string) bool {
	root := moduleRoot(absolute(dir, a.withoutWildcard()))
	return a.isDirectory() && root != "" && root != moduleRoot(dir)
}

// query is what to ask the go command. It finds a nested module, as API
// modules usually are, by import path but not by directory.
func (a *argument) query(dir string) string {
	if a.inOtherModule(dir) {
		return importPathOf(absolute(dir, a.withoutWildcard())) + strings.TrimPrefix(a.pattern, a.withoutWildcard())
	}
	return a.pattern
}

// matching returns those of the listed packages that this argument selects.
// Directories are compared by import path, since a vendored copy lies elsewhere.
func (a *argument) matching(dir string, listed []*pkg) []*pkg {
	root := a.withoutWildcard()
	if a.isDirectory() {
		root = importPathOf(absolute(dir, root))
	}
	return slices.DeleteFunc(slices.Clone(listed), func(p *pkg) bool {
		// A pattern that cannot be resolved is listed as written.
		return p.path != a.pattern && p.path != root && (!a.isWildcard() || !hasPathPrefix(p.path, root))
	})
}

func (a *argument) refuse(problems *Problems, format string, args ...any) {
	problems.add(a.origin, "argument %q: %s", a.text, fmt.Sprintf(format, args...))
}

func isExportedName(name string) bool { return token.IsIdentifier(name) && token.IsExported(name) }
