package generator

import (
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
)

const (
	contextPackage        = "context"
	clientPackage         = "sigs.k8s.io/controller-runtime/pkg/client"
	controllerutilPackage = "sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	writePackage          = "github.com/opsgen/opsgen/runtime/write"
)

// localNames are the parameters of generated functions, which would hide an import.
var localNames = []string{"c", "config", "ctx", "edit", "keep", "key", "name", "o", "obj", "opts", "owner", "parent", "pod", "replicas"}

// nameImports gives every package that the output may use a name that depends
// on its path, and not on the order of the arguments.
func nameImports(f *jen.File, out *output, kinds []*kind) {
	taken := map[string]bool{}
	free := func(name string) bool {
		_, declared := out.declared[name]
		return !declared && !taken[name] && !slices.Contains(localNames, name) && name != "init" &&
			!jen.IsReservedWord(name) && types.Universe.Lookup(name) == nil
	}
	// claim takes the first free name that is made of at least depth elements of the path.
	// Once the whole path is used up, it lengthens the suffix.
	claim := func(path, suffix string, depth int) string {
		name := alias(path, depth) + suffix
		for ; !free(name); name = alias(path, depth) + suffix {
			if depth++; depth > strings.Count(path, "/")+1 {
				suffix += "pkg"
			}
		}
		taken[name] = true
		f.ImportAlias(path, name)
		return name
	}
	for _, path := range []string{contextPackage, clientPackage, controllerutilPackage, writePackage} {
		if name := claim(path, "", 1); name == alias(path, 1) {
			f.ImportName(path, name)
		}
	}

	suffixes := apiImports(kinds)
	delete(suffixes, out.path)
	version := regexp.MustCompile(`(^|/)v\d[a-z\d]*$`)
	for _, path := range slices.Sorted(maps.Keys(suffixes)) {
		depth := 1
		if version.MatchString(path) {
			depth = 2
		}
		// Packages that would share a name both get a longer one.
		shared := func(other string) bool {
			return other != path && suffixes[other] == suffixes[path] && alias(other, depth) == alias(path, depth)
		}
		for depth <= strings.Count(path, "/") && slices.ContainsFunc(slices.Collect(maps.Keys(suffixes)), shared) {
			depth++
		}
		claim(path, suffixes[path], depth)
	}
}

// apiImports returns the packages that kinds bring in, each with the suffix of its alias.
func apiImports(kinds []*kind) map[string]string {
	suffixes := map[string]string{}
	for _, k := range kinds {
		for _, q := range slices.Concat(typeExpr{k.typeName()}, k.spec.typ, k.status.typ) {
			suffixes[q.path] = ""
		}
		if k.noApply == "" {
			suffixes[k.applyPackage] = "ac"
		}
	}
	delete(suffixes, "")
	return suffixes
}

// alias joins the last depth elements of an import path, as in appsv1.
func alias(path string, depth int) string {
	elements := strings.Split(path, "/")
	return identifier(strings.Join(elements[max(0, len(elements)-depth):], ""))
}
