package adopt

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opsgen/opsgen/generator"
	"github.com/opsgen/opsgen/generator/internal/code"
	"github.com/opsgen/opsgen/internal/files"
)

// generate extends the directive to the used kinds that it lacks, and generates their clients.
func (a *adoption) generate(ctx context.Context, ops *opsPackage, used map[kind]code.Node) error {
	s := &selection{adoption: a, ops: ops, args: ops.config.Args, refused: map[string]string{}}
	if err := s.extendTo(ctx, used); err != nil {
		return err
	}
	ops.clients = s.listed
	for k, use := range used {
		if why := cmp.Or(s.refused[s.argumentFor(k)], s.listed[k].Skipped); why != "" {
			a.left(use, "kind "+k.name, "it gets no typed client: "+why)
		}
	}
	if len(s.args) == 0 {
		return nil
	}

	file, err := generator.Generate(ctx, a.generatorConfig(ops, s.args))
	if err != nil {
		return err
	}
	current, _ := os.ReadFile(file.Path) // It may be new.
	if a.changes.Set(file.Path, files.InStyleOf(current, file.Source)) {
		a.changedFile(file.Path, "generated")
	}

	added := s.args[len(ops.config.Args):]
	switch {
	case ops.directive == nil:
		doc := filepath.Join(ops.dir, "doc.go")
		a.changes.Set(doc, a.docFile(ops, added, file.Source))
		a.changedFile(doc, "new, with a directive for %s", strings.Join(added, " "))
	case len(added) > 0:
		a.file(ops.file).Insert(ops.directive.End(), " "+strings.Join(added, " "))
		a.changedFile(ops.file.Position().Filename, "the directive gains %s", strings.Join(added, " "))
	}
	return nil
}

// A selection is a growing list of arguments that the generator accepts.
type selection struct {
	*adoption
	ops     *opsPackage
	args    []string
	listed  map[kind]generator.Kind
	refused map[string]string // the reason, by argument
}

func (s *selection) extendTo(ctx context.Context, used map[kind]code.Node) error {
	if len(s.args) > 0 {
		if err := s.accept(ctx, s.args); err != nil {
			return err
		}
	}
	earlier := s.listed
	kinds := slices.SortedFunc(maps.Keys(used), s.compare)
	kinds = slices.DeleteFunc(kinds, func(k kind) bool {
		cycle := k.path != s.ops.path && s.imports(k.path, s.ops.path)
		if cycle {
			s.refused[s.argumentFor(k)] = "its package imports the generated clients"
		}
		return cycle
	})

	// The project's own API packages are named whole, so that their new kinds need
	// no further step. That passes over kinds without markers, hence the second round.
	for _, whole := range []bool{true, false} {
		var args []string
		for _, k := range kinds {
			arg := s.argumentFor(k)
			if whole && s.isOwn(k) && !hasPackage(earlier, k.path) {
				arg = s.patternFor(k)
			}
			if _, listed := s.listed[k]; !listed && s.refused[arg] == "" && !slices.Contains(args, arg) {
				args = append(args, arg)
			}
		}
		if err := s.try(ctx, args); err != nil {
			return err
		}
	}
	return s.separateNames(ctx, earlier, used)
}

// try adds those of args that the generator accepts, and notes why it refuses the others.
func (s *selection) try(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return nil
	}
	err := s.accept(ctx, slices.Concat(s.args, args))
	problems, refused := errors.AsType[generator.Problems](err)
	switch {
	case !refused:
		return err
	case len(args) == 1:
		s.refused[args[0]] = problems[0].Message
		return nil
	}
	return errors.Join(s.try(ctx, args[:len(args)/2]), s.try(ctx, args[len(args)/2:]))
}

// accept makes args the selection, unless the generator refuses them.
func (s *selection) accept(ctx context.Context, args []string) error {
	kinds, err := generator.List(ctx, s.generatorConfig(s.ops, args))
	if err != nil {
		return err
	}
	s.args, s.listed = args, map[kind]generator.Kind{}
	for _, k := range kinds {
		s.listed[kind{k.Package, k.Name}] = k
	}
	return nil
}

// separateNames renames the new kinds whose names are taken, as by another version of the kind.
func (s *selection) separateNames(ctx context.Context, earlier map[kind]generator.Kind, used map[kind]code.Node) error {
	rank := func(k kind) int {
		if _, ok := earlier[k]; ok {
			return 0
		}
		if used[k].Exists() {
			return 1
		}
		return 2
	}
	kinds := slices.SortedFunc(maps.Keys(s.listed), func(a, b kind) int { return cmp.Or(rank(a)-rank(b), s.compare(a, b)) })

	args, taken := slices.Clone(s.args), map[string]bool{}
	for _, k := range kinds {
		client := s.listed[k]
		if client.Skipped != "" {
			continue
		}
		if rank(k) == 0 || !taken[client.Client] && !taken[client.Constructor] {
			taken[client.Client], taken[client.Constructor] = true, true
			continue
		}
		name := distinctName(k, taken)
		taken[name+"Client"] = true
		args = slices.DeleteFunc(args, func(arg string) bool { return arg == s.argumentFor(k) })
		args = append(args, s.argumentFor(k)+"="+name)
	}
	if slices.Equal(args, s.args) {
		return nil
	}
	return s.accept(ctx, args)
}

// distinctName puts the last folders of a kind's package in front of its name: AppsV1Deployment.
func distinctName(k kind, taken map[string]bool) string {
	name, rest := k.name, k.path
	for folders := 0; rest != "." && (folders < 2 || taken[name+"Client"]); folders++ {
		words := strings.FieldsFunc(path.Base(rest), func(r rune) bool { return strings.ContainsRune(".-_~", r) })
		if len(words) > 0 && words[0] != "api" && words[0] != "apis" {
			name = strings.ToUpper(words[0][:1]) + words[0][1:] + name
		}
		rest = path.Dir(rest)
	}
	return name
}

// compare puts the project's own kinds first.
func (s *selection) compare(a, b kind) int {
	switch {
	case s.isOwn(a) == s.isOwn(b):
		return cmp.Compare(a.String(), b.String())
	case s.isOwn(a):
		return -1
	}
	return 1
}

// isOwn is also true of an API that is a module of its own within the project.
func (s *selection) isOwn(k kind) bool {
	return strings.HasPrefix(k.path+"/", s.goMod.Module.Mod.Path+"/")
}

func (s *selection) argumentFor(k kind) string { return s.patternFor(k) + "." + k.name }

// patternFor names a kind's package as the directive should.
func (s *selection) patternFor(k kind) string {
	if pkg := s.loaded[k.path]; pkg != nil {
		if folder := relativeTo(s.ops.dir, pkg.Dir); strings.HasPrefix(folder, "../") && !strings.HasSuffix(folder, "..") {
			return folder
		}
	}
	return k.path
}

func hasPackage(kinds map[kind]generator.Kind, importPath string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(kinds)), func(k kind) bool { return k.path == importPath })
}
