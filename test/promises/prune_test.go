package promises

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opstest"
	"github.com/opsgen/opsgen/runtime/write"
)

var prunable = client.MatchingLabels{"role": "member"}

// member creates a child of the gadget that prunable matches, unless edit changes that.
func (w *world) member(name string, edit func(*corev1.ConfigMap)) {
	w.Helper()
	cm := w.child(name, w.stored())
	if cm.Labels = prunable; edit != nil {
		edit(cm)
	}
	w.must(w.other.Create(w.ctx, cm))
}

// prune keeps the named children, given as a reconciler builds them: with no uid.
func (w *world) prune(parent *gadget, names ...string) error {
	var keep []*corev1.ConfigMap
	for _, name := range names {
		keep = append(keep, &corev1.ConfigMap{ObjectMeta: w.named(name)})
	}
	return ops.ConfigMaps(w.ours).Prune(w.ctx, parent, keep, client.InNamespace(w.ns), prunable)
}

func (w *world) wantConfigMaps(want ...string) {
	w.Helper()
	var list corev1.ConfigMapList
	w.must(w.other.List(w.ctx, &list, client.InNamespace(w.ns)))
	var got []string
	for _, cm := range list.Items {
		if cm.Name != "sentinel" {
			got = append(got, cm.Name)
		}
	}
	equal(w, "config maps", got, want)
}

func TestPruneDeletesOnlyUnwantedChildren(t *testing.T) {
	both(t, func(w *world) {
		w.member("kept", nil)
		w.member("unwanted-1", nil)
		w.member("unwanted-2", nil)
		w.member("unmatched", func(cm *corev1.ConfigMap) { cm.Labels = nil })
		w.member("orphan", func(cm *corev1.ConfigMap) { cm.OwnerReferences = nil })
		w.member("only-owned", func(cm *corev1.ConfigMap) { cm.OwnerReferences[0].Controller = nil })
		w.member("of-a-namesake", func(cm *corev1.ConfigMap) { cm.OwnerReferences[0].UID = "another" })
		w.member("terminating", func(cm *corev1.ConfigMap) { cm.Finalizers = []string{"test.example/f"} })
		w.must(w.other.Delete(w.ctx, &corev1.ConfigMap{ObjectMeta: w.named("terminating")}))
	}, func(w *world, g *gadget) {
		for range 2 {
			w.must(w.prune(g, "kept", "not-made-yet"))
		}
		w.wantWrites(200, 200)
		w.wantConfigMaps("kept", "of-a-namesake", "only-owned", "orphan", "terminating", "unmatched")
	})
}

func TestPruneRacesWithOthers(t *testing.T) {
	patch := func(text string) func(*world, *corev1.ConfigMap) {
		return func(w *world, cm *corev1.ConfigMap) { w.must(w.other.Patch(w.ctx, cm, merge("%s", text))) }
	}
	for name, c := range map[string]struct {
		change func(*world, *corev1.ConfigMap)
		left   []string
	}{
		"a successor": {func(w *world, cm *corev1.ConfigMap) {
			w.must(w.other.Delete(w.ctx, cm))
			w.member("c", nil)
		}, []string{"c"}},
		"released":  {patch(`{"metadata":{"ownerReferences":null}}`), []string{"c"}},
		"adopted":   {patch(`{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"Secret","name":"s","uid":"u","controller":true}]}}`), []string{"c"}},
		"unmatched": {patch(`{"metadata":{"labels":null}}`), []string{"c"}},
		"edited":    {patch(`{"data":{"a":"2"}}`), nil},
		"deleted":   {func(w *world, cm *corev1.ConfigMap) { w.must(w.other.Delete(w.ctx, cm)) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			both(t, func(w *world) { w.member("c", nil) }, func(w *world, g *gadget) {
				w.wire.Once(opstest.Request{Verb: "delete"}, func(opstest.Request, func() int) error {
					c.change(w, &corev1.ConfigMap{ObjectMeta: w.named("c")})
					return nil
				})
				w.must(w.prune(g))
				w.wantConfigMaps(c.left...)
			})
		})
	}
}

func TestPruneReportsEveryFailure(t *testing.T) {
	both(t, func(w *world) {
		for _, name := range []string{"a-stuck", "b-free", "c-stuck"} {
			w.member(name, nil)
		}
	}, func(w *world, g *gadget) {
		w.wire.Intercept(opstest.Request{Verb: "delete"}, func(r opstest.Request, _ func() int) error {
			if r.Name == "b-free" {
				return nil
			}
			return apierrors.NewForbidden(corev1.Resource("configmaps"), r.Name, errors.New("no"))
		})
		if err := w.prune(g); !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "a-stuck") || !strings.Contains(err.Error(), "c-stuck") {
			w.Errorf("got %v, want both refusals", err)
		}
		w.wantConfigMaps("a-stuck", "c-stuck")
	})
}

func TestPruneRefusesAParentWithNoUID(t *testing.T) {
	w := newWorld(t)
	w.member("c", nil)
	if w.prune(&gadget{ObjectMeta: w.named("k")}) == nil {
		w.Error("got no error")
	}
	w.wantRequests()
}

func TestPruneWithALateCache(t *testing.T) {
	w := newWorld(t)
	w.member("kept", nil)
	w.member("old", nil)
	r := w.startQuiet(setup{})
	p, resume := r.begin(), r.wire.Pause()
	w.must(p.world().prune(p.g, "kept", "old"))
	w.wantRequests()

	made := &corev1.ConfigMap{ObjectMeta: w.named("made")}
	made.Labels = prunable
	w.must(ops.ConfigMaps(r.ours).Create(p.ctx, made, write.ControlledBy(p.g)))
	w.must(p.world().prune(p.g, "kept"))
	w.wantRequests("create", "delete", "delete")
	w.wantConfigMaps("kept")
	p.end()

	next := r.parked()
	resume()
	w.must(next().world().prune(p.g, "kept"))
	w.wantRequests()
}
