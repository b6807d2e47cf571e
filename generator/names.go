package generator

import (
	"fmt"
	"path"
	"strings"
	"unicode"

	"k8s.io/gengo/v2/namer"
	"k8s.io/gengo/v2/types"
)

// pluralOf returns the plural of a Go name. If the kind states a resource name
// that differs from it only at the end, as "octopi" from Octopus, that decides.
func pluralOf(name, resource string) string {
	letters, stated := []rune(name), []rune(resource)
	shared := 0
	for shared < min(len(letters), len(stated)) && unicode.ToLower(letters[shared]) == stated[shared] {
		shared++
	}
	if plural := string(letters[:shared]) + string(stated[shared:]); shared >= max(1, len(letters)-2) && isExportedName(plural) {
		return plural
	}
	if strings.HasSuffix(name, "Endpoints") {
		return name
	}
	// gengo capitalises the first byte, which would corrupt a letter that has several.
	padding := ""
	if letters[0] > unicode.MaxASCII {
		padding = "X"
	}
	plural := namer.NewPublicPluralNamer(nil).Name(&types.Type{Name: types.Name{Name: padding + name}})
	return strings.TrimPrefix(plural, padding)
}

// checkNames reports generated names that would be declared twice. It does not
// rename them itself: adding one kind would then change what another is called.
func (s *selection) checkNames() {
	owners := map[string]*kind{}
	for _, k := range s.kinds {
		if k.plural == k.clientName() {
			s.problems.add(k.decl.position(), "the client of %s and its constructor would both be called %s; choose another plural", k.decl.name(), k.plural)
		}
		for _, name := range []string{k.clientName(), k.plural} {
			if other := owners[name]; other != nil && other != k {
				s.problems.add(k.decl.position(), "%s and %s would both declare %s; add the argument %s",
					k.typeName(), other.typeName(), name, k.renameArgument(name, other))
				break
			}
			if pos, taken := s.out.declared[name]; taken && s.out.earlier[pos.Filename] {
				s.problems.add(pos, "%s is declared in this earlier output of opsgen too; delete the file, or write to it with -output", name)
				break
			} else if taken {
				s.problems.add(pos, "%s is declared here, and would be generated for %s too; rename it, or add the argument %s",
					name, k.typeName(), k.renameArgument(name, nil))
				break
			}
			owners[name] = k
		}
	}
}

// renameArgument returns an argument that stops k from declaring name, as other does.
func (k *kind) renameArgument(name string, other *kind) string {
	target := k.pattern + "." + k.decl.name()
	if name == k.plural {
		return fmt.Sprintf("%s,plural=%sFor", target, k.clientName())
	}
	group, version := path.Split(k.pkg().path)
	prefix := namer.IC(identifier(version))
	if other != nil && path.Dir(other.pkg().path) != path.Clean(group) {
		prefix = namer.IC(identifier(path.Base(group))) + prefix
	}
	return target + "=" + prefix + k.name
}

func (q qualifiedName) String() string { return q.path + "." + q.name }

// identifier reduces a path element to lower-case letters and digits, starting with a letter.
func identifier(element string) string {
	kept := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(element))
	if kept == "" || kept[0] <= '9' {
		return "pkg" + kept
	}
	return kept
}
