package promises

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/opsgen/opsgen/runtime/opstest"
	"github.com/opsgen/opsgen/runtime/write"
)

// grant is a row of the manual's table of verbs.
type grant struct {
	verbs, subVerbs []string
	subresource     string
}

func inCodeType(cell string) (words []string) {
	for _, match := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(cell, -1) {
		words = append(words, match[1])
	}
	return words
}

// documentedGrants returns each method's row, for a client with no cache.
func documentedGrants(t *testing.T) map[string]grant {
	t.Helper()
	page, err := os.ReadFile("../../docs/operations.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "\n| Method |")
	table, _, _ = strings.Cut(table, "\n\n")
	grants := map[string]grant{}
	for _, row := range strings.Split(table, "\n")[2:] {
		cells := strings.Split(row, "|")
		uncached, _, _ := strings.Cut(cells[3], ";")
		g := grant{verbs: inCodeType(uncached), subresource: "status"}
		for _, word := range inCodeType(cells[4]) {
			if name, ok := strings.CutPrefix(word, "/"); ok {
				g.subresource = name
			} else {
				g.subVerbs = append(g.subVerbs, word)
			}
		}
		for _, name := range inCodeType(cells[1]) {
			grants[name] = g
		}
	}
	return grants
}

// become makes our client a user who has only g on one resource.
func (w *world) become(g grant, group, resource string) {
	w.Helper()
	role := &rbacv1.Role{ObjectMeta: w.named("r")}
	for name, verbs := range map[string][]string{resource: g.verbs, resource + "/" + g.subresource: g.subVerbs} {
		if len(verbs) > 0 {
			role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{name}, Verbs: verbs})
		}
	}
	w.must(w.other.Create(w.ctx, role))
	w.must(w.other.Create(w.ctx, &rbacv1.RoleBinding{
		ObjectMeta: w.named("r"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "r"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: w.ns}},
	}))
	cfg := w.wire.Config()
	cfg.Impersonate.UserName = w.ns
	w.use(w.direct(cfg))
	w.eventually("the role to take effect", func() bool {
		review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: w.ns}}
		w.must(w.ours.Create(w.ctx, review))
		return slices.ContainsFunc(review.Status.ResourceRules, func(r authorizationv1.ResourceRule) bool {
			return slices.Equal(r.Resources, role.Rules[0].Resources)
		})
	})
	w.wire.Reset()
}

func TestTheDocumentedVerbsAreEnough(t *testing.T) {
	t.Parallel()
	grants := documentedGrants(t)
	for m := range reflect.TypeFor[write.Client[*gadget]]().Methods() {
		if _, ok := grants[m.Name]; !ok && m.Name != "SpecChanged" { // which makes no request
			t.Errorf("the table lacks %s", m.Name)
		}
	}
	delete(grants, "Track") // its row is Commit's
	for name, g := range grants {
		t.Run(name, func(t *testing.T) {
			w, run := newWorld(t), method(name)
			if run == nil {
				t.Fatal("the table has a method that this test cannot call")
			}
			d := w.target("dep")
			if name == "Evict" {
				createPod(w)
				w.become(g, "", "pods")
			} else {
				w.become(g, appsv1.GroupName, "deployments")
			}
			// A conflict takes a method down its longest path. The updates only return it.
			if !strings.HasPrefix(name, "Update") {
				for _, verb := range []string{"patch", "delete"} {
					w.wire.Once(opstest.Request{Verb: verb}, func(opstest.Request, func() int) error {
						return w.other.Patch(w.ctx, w.deployment(), merge(`{"metadata":{"labels":{"theirs":"x"}}}`))
					})
				}
			}
			w.must(run(w.call(d)))
			if slices.Contains(g.verbs, "create") {
				d.Name = "absent"
				w.must(run(w.call(d)))
			}
			requests := w.wire.Requests()
			if len(requests) == 0 || len(requests.Where(opstest.Request{Code: 403})) > 0 {
				w.Errorf("the requests were %v", requests)
			}
		})
	}
}
