package generator

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// A selection is the kinds that the arguments ask for.
type selection struct {
	resolver
	out     *output
	kinds   []*kind // in the order of their names
	skipped []skip

	applyFolders map[*pkg][]string
}

// A skip is a type that is marked like a kind but gets no client.
type skip struct {
	decl   *decl
	reason string
}

// A request is what the arguments say about one type.
type request struct {
	pattern string
	namedBy *argument // nil if the type is only selected through its package
	options options
}

func selectKinds(ctx context.Context, l *loader, out *output, args []argument) (*selection, error) {
	patterns := make([]string, len(args))
	for i, arg := range args {
		patterns[i] = arg.query(l.dir)
	}
	roots, err := l.list(ctx, patterns)
	if err != nil {
		return nil, err
	}
	// Each round may find that it needs more packages. See loader.
	for {
		s := &selection{resolver: resolver{loader: l}, out: out, applyFolders: map[*pkg][]string{}}
		s.choose(args, roots)
		if again, err := l.listPending(ctx); err != nil || !again {
			return s, err
		}
	}
}

func (s *selection) err() error {
	if len(s.problems) == 0 {
		return nil
	}
	return s.problems.forDisplay(s.dir, s.out.moduleDir)
}

func (s *selection) choose(args []argument, roots []*pkg) {
	requests := map[*decl]request{}
	matched := make([][]*pkg, len(args))
	for i, arg := range args {
		matched[i] = s.packagesFor(arg, roots)
		for _, p := range matched[i] {
			s.request(arg, p, requests)
		}
	}

	// "No kinds were found" would mislead for a package that has other problems, or only skipped kinds.
	explained := map[*pkg]bool{}
	for _, p := range roots {
		before := len(s.problems)
		checkStrayMarkers(p, &s.problems)
		for _, d := range p.decls {
			if r, ok := requests[d]; ok && s.consider(d, r) {
				explained[p] = true
			}
		}
		explained[p] = explained[p] || len(s.problems) > before
	}
	for i, arg := range args {
		empty := !slices.ContainsFunc(matched[i], func(p *pkg) bool { return explained[p] })
		if arg.kind == "" && len(matched[i]) > 0 && empty {
			s.refuseEmpty(arg, matched[i])
		}
	}
	slices.SortStableFunc(s.kinds, func(a, b *kind) int { return strings.Compare(a.name, b.name) })
}

// packagesFor returns the usable packages that arg matches, having read them.
func (s *selection) packagesFor(arg argument, roots []*pkg) []*pkg {
	var usable []*pkg
	matching, failure := arg.matching(s.dir, roots), "no package matches"
	for _, p := range matching {
		switch p.read(); {
		case p.failure != "":
			failure = p.failure
		case !p.editable && arg.inOtherModule(s.dir) && !within(absolute(s.dir, arg.withoutWildcard()), p.dir):
			failure = "the build uses a published version of " + p.module + ", not this directory"
		case len(p.problems) > 0:
			s.problems, failure = append(s.problems, p.problems...), ""
		default:
			usable = append(usable, p)
		}
	}
	if len(usable) == 0 && failure != "" {
		arg.refuse(&s.problems, "%s", arg.explain(s.dir, failure))
	}
	return usable
}

// request notes the types of p that arg asks for.
func (s *selection) request(arg argument, p *pkg, requests map[*decl]request) {
	decls := p.decls
	if arg.kind != "" {
		d := p.byName[arg.kind]
		if d == nil {
			arg.refuse(&s.problems, "package %s has no type %s; %s", p.path, arg.kind, suggestKind(arg.kind, p))
			return
		}
		if earlier := requests[d].options; arg.options.over(earlier) != earlier.over(arg.options) {
			arg.refuse(&s.problems, "an earlier argument gives %s other options; name the kind once", arg.kind)
		}
		decls = []*decl{d}
	}
	pattern := arg.pattern
	if arg.isWildcard() {
		pattern = p.path
	}
	for _, d := range decls {
		r := requests[d]
		r.pattern = cmp.Or(r.pattern, pattern)
		r.options = arg.options.over(r.options)
		if arg.kind != "" {
			r.namedBy = &arg
		}
		requests[d] = r
	}
}

// consider gives d a client if it should have one, and reports whether it is a
// kind, even one that the user skips.
func (s *selection) consider(d *decl, r request) bool {
	m := readMarks(d, &s.problems)
	named := r.namedBy != nil
	if !named && !markedAsKind(d, m) {
		return false
	}
	wanted := named || m.options != (options{})
	if named {
		m.options.skip = unset // The command line outranks a marker.
	}
	m.options = r.options.over(m.options)
	if m.options.skip == on {
		s.skipped = append(s.skipped, skip{d, "the skip option is set"})
		return true
	}

	before := len(s.problems)
	var sh shape
	reason := "it is generic; declare a kind as an instance of it"
	if d.spec.TypeParams == nil {
		sh = s.shapeOf(d)
		reason = s.whyNoClient(d, m, sh)
	}
	switch {
	case len(s.problems) > before: // The shape is incomplete, so the reason may be wrong.
	case reason == "":
		s.checkImportable(d)
		s.kinds = append(s.kinds, s.describe(d, m, sh, r.pattern))
		return true
	case named && !d.file.pkg.editable: // The user can change only the argument.
		r.namedBy.refuse(&s.problems, "%s can have no client: %s", d.name(), reason)
	case wanted:
		s.problems.add(d.position(), "%s can have no client: %s", d.name(), reason)
	case !s.embedsMeta(sh, "ListMeta"):
		s.skipped = append(s.skipped, skip{d, reason})
	}
	return false
}

// checkImportable reports a kind that the output's package could not import.
func (s *selection) checkImportable(d *decl) {
	p := d.file.pkg
	switch {
	case p.path == s.out.path:
	case p.name == "main":
		s.problems.add(d.position(), "%s is in package main, which cannot be imported; move it to a package of its own", d.name())
	case !s.out.mayImport(p.path):
		s.problems.add(d.position(), "%s is in an internal package that %s may not import; move the output below the parent of that internal folder", d.name(), s.out.path)
	case p.imports[s.out.path] != nil:
		s.problems.add(s.fset.Position(p.imports[s.out.path].Pos()),
			"%s imports the output's package, so the output cannot import it; generate into another package", p.path)
	}
}

func (s *selection) refuseEmpty(arg argument, pkgs []*pkg) {
	arg.refuse(&s.problems, "no kinds were found; a kind embeds metav1.TypeMeta and metav1.ObjectMeta, and is marked +%s=true or +genclient", rootMarker)
	for _, sk := range s.skipped {
		if slices.Contains(pkgs, sk.decl.file.pkg) {
			s.problems.add(sk.decl.position(), "%s can have no client: %s", sk.decl.name(), sk.reason)
		}
	}
}
