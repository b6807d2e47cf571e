package adopt

import (
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/opsgen/opsgen/generator/internal/code"
)

const rbacMarker = "kubebuilder:rbac"

// A rule holds the arguments of an RBAC marker. controller-tools has this type
// too, in a package that would link in the Kubernetes API.
type rule struct {
	Groups        []string `marker:",optional"`
	Resources     []string `marker:",optional"`
	ResourceNames []string `marker:",optional"`
	Verbs         []string
	URLs          []string `marker:"urls,optional"`
	Namespace     string   `marker:",optional"`
	RoleName      string   `marker:"roleName,optional"`
}

// checkRBAC asks for the get verb on each kind that is now updated by a typed
// write, unless a marker grants it.
func (a *adoption) checkRBAC(updated map[kind]code.Node) {
	rules := a.rbacRules()
	for k, write := range updated {
		group, resource, found := resourceOf(k, rules)
		var advice string
		switch {
		case !found:
			advice = "no marker names that kind, so check that your role grants it"
		case slices.ContainsFunc(rules, func(r rule) bool { return r.grantsGet(group, resource) }):
			continue
		case group == "":
			group = `""`
			fallthrough
		default:
			advice = "add // +" + rbacMarker + ":groups=" + group + ",resources=" + resource + ",verbs=get"
		}
		a.report.Needed = append(a.report.Needed, a.noteAt(write, "RBAC: this update needs the verb get on %s; %s", k.name, advice))
	}
}

func (a *adoption) rbacRules() []rule {
	definition := markers.Must(markers.MakeDefinition(rbacMarker, markers.DescribesPackage, rule{}))
	var rules []rule
	for _, pkg := range a.pkgs {
		for _, file := range a.loaded[pkg.Types.Path()].Syntax {
			for _, group := range file.Comments {
				for _, comment := range group.List {
					text := strings.TrimSpace(strings.TrimPrefix(comment.Text, "//"))
					if !strings.HasPrefix(text, "+"+rbacMarker+":") {
						continue
					}
					// A faulty marker grants nothing, and controller-gen reports it.
					if parsed, err := definition.Parse(text); err == nil {
						rules = append(rules, parsed.(rule))
					}
				}
			}
		}
	}
	return rules
}

// resourceOf finds how RBAC names a kind, from the rule that lets the project update it.
func resourceOf(k kind, rules []rule) (group, resource string, found bool) {
	singular := strings.ToLower(k.name)
	plurals := []string{singular, singular + "s", singular + "es", strings.TrimSuffix(singular, "y") + "ies"}
	for _, r := range rules {
		for _, name := range r.Resources {
			if resource = strings.TrimSuffix(name, "/status"); slices.Contains(plurals, resource) && covers(r.Verbs, "update") {
				return r.groups()[0], resource, true
			}
		}
	}
	return "", "", false
}

func (r rule) grantsGet(group, resource string) bool {
	return covers(r.Verbs, "get") && covers(r.Resources, resource) && covers(r.groups(), group) && len(r.ResourceNames) == 0
}

// groups spells the core group as Kubernetes does. Markers may also say "core".
func (r rule) groups() []string {
	if len(r.Groups) == 0 {
		return []string{""}
	}
	groups := slices.Clone(r.Groups)
	if i := slices.Index(groups, "core"); i >= 0 {
		groups[i] = ""
	}
	return groups
}

func covers(list []string, item string) bool {
	return slices.Contains(list, item) || slices.Contains(list, "*")
}
