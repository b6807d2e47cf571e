package promises

import (
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

func (w *world) wantSubresources(want ...string) {
	w.Helper()
	var got []string
	for _, r := range w.wire.Requests().Writes() {
		got = append(got, r.Subresource)
	}
	equal(w, "subresources written", got, want)
	w.wire.Reset()
}

func TestCommitSendsOnlyWhatChanged(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		tracked := w.gadgets.Track(g)
		w.must(tracked.Commit(w.ctx))
		equal(w, "requests", len(w.wire.Requests()), 0)
		g.Status.Phase = "x"
		w.must(tracked.Commit(w.ctx))
		w.wantSubresources("status")
		g.Labels = map[string]string{"a": "b"}
		w.must(tracked.Commit(w.ctx))
		w.wantSubresources("")
		g.Spec.Value, g.Status.Phase = "B", "y"
		w.must(tracked.Commit(w.ctx))
		w.must(tracked.Commit(w.ctx))
		w.wantSubresources("", "status")
		stored := w.stored()
		stored.TypeMeta = g.TypeMeta
		equal(w, "our copy", g, stored)
	})
}

func TestCommitWritesStatusBeforeTheLastFinalizerGoes(t *testing.T) {
	both(t, func(w *world) {
		w.foreign(`{"metadata":{"finalizers":["test.example/f"]}}`)
		foreignChanges["deletion"](w)
	}, func(w *world, g *gadget) {
		tracked := w.gadgets.Track(g)
		g.Finalizers, g.Status.Phase = nil, "gone"
		w.must(tracked.Commit(w.ctx))
		w.wantSubresources("status", "")
		if err := w.other.Get(w.ctx, w.key, &gadget{}); !apierrors.IsNotFound(err) {
			w.Errorf("got %v, want the gadget gone", err)
		}
		w.must(tracked.Commit(w.ctx))
	})
}

func TestCommitReplaysOverOtherWriters(t *testing.T) {
	both(t, func(w *world) {
		w.foreign(`{"metadata":{"labels":{"old":"1"},"finalizers":["test.example/old"]}}`)
		w.foreignStatus(`{"count":0,"checks":[{"type":"old","status":"1"},{"type":"ours","status":"1"}]}`)
	}, func(w *world, g *gadget) {
		tracked := w.gadgets.Track(g)
		g.Labels, g.Finalizers = map[string]string{"ours": "1"}, []string{"test.example/ours"}
		g.Status.Phase, g.Status.Checks = "x", []testapi.Check{{Type: "ours", Status: "2"}}
		meta.SetStatusCondition(&g.Status.Conditions, condition("Ours"))

		w.foreign(`{"metadata":{"labels":{"theirs":"1"},"finalizers":["test.example/old","test.example/theirs"]}}`)
		w.must(ops.Gadgets(w.other).PatchStatus(w.Context(), w.stored(), func(s *status) {
			s.Value, s.Conditions = "theirs", []metav1.Condition{condition("Theirs")}
			s.Checks = append(s.Checks, testapi.Check{Type: "theirs", Status: "1"})
		}))
		w.must(tracked.Commit(w.ctx))
		stored := w.stored()
		equal(w, "labels", stored.Labels, map[string]string{"ours": "1", "theirs": "1"})
		equal(w, "finalizers", stored.Finalizers, []string{"test.example/theirs", "test.example/ours"})
		equal(w, "status", stored.Status, status{
			Phase: "x", Value: "theirs", Conditions: []metav1.Condition{condition("Theirs"), condition("Ours")},
			Checks: []testapi.Check{{Type: "ours", Status: "2"}, {Type: "theirs", Status: "1"}},
		})
		equal(w, "our version", g.ResourceVersion, stored.ResourceVersion)
	})
}

func TestCommitReturnsRealConflicts(t *testing.T) {
	for cause, change := range map[string]func(*world){
		"status.phase":         func(w *world) { w.foreignStatus(`{"count":0,"phase":"theirs"}`) },
		"status.checks[check]": func(w *world) { w.foreignStatus(`{"count":0,"checks":[{"type":"check","status":"theirs"}]}`) },
		"generation":           foreignChanges["spec"],
	} {
		t.Run(cause, func(t *testing.T) {
			both(t, nil, func(w *world, g *gadget) {
				tracked := w.gadgets.Track(g)
				g.Status.Phase, g.Status.Checks = "ours", []testapi.Check{{Type: "check", Status: "ours"}}
				if change(w); cause == "generation" {
					g.Spec.Mode = "fast"
				}
				before := w.stored()
				err := tracked.Commit(w.ctx)
				if w.wantConflict(err); !strings.Contains(err.Error(), cause) {
					w.Errorf("%q does not name %s", err, cause)
				}
				equal(w, "stored", w.stored(), before)
			})
		})
	}
}

func TestCommitMixesWithOtherWrites(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		tracked := w.gadgets.Track(g)
		g.Annotations = map[string]string{"unsaved": "yes"}
		w.must(w.gadgets.RecordAppliedSpec(w.ctx, g))
		w.must(w.gadgets.PatchStatus(w.ctx, g, phase("first")))
		g.Status.Phase = "second"
		w.must(tracked.Commit(w.ctx, write.DryRun()))
		equal(w, "phase after a dry run", w.stored().Status.Phase, "first")
		w.must(tracked.Commit(w.ctx))
		stored := w.stored()
		equal(w, "edits", []string{stored.Annotations["unsaved"], stored.Status.Phase}, []string{"yes", "second"})
		equal(w, "annotations", len(stored.Annotations), 2)
	})
}

func TestCommitAfterAPartialRefresh(t *testing.T) {
	for name, between := range map[string]func(*world, *gadget, *write.Tracked) error{
		"PatchStatus": func(w *world, g *gadget, _ *write.Tracked) error {
			return w.gadgets.PatchStatus(w.ctx, g, phase("Working"))
		},
		"Commit": func(w *world, g *gadget, tracked *write.Tracked) error {
			g.Status.Phase = "Working"
			return tracked.Commit(w.ctx)
		},
	} {
		t.Run(name, func(t *testing.T) {
			both(t, func(w *world) { w.foreignStatus(`{"count":1,"phase":"Ready"}`) }, func(w *world, g *gadget) {
				tracked := w.gadgets.Track(g)
				g.Labels = map[string]string{"ours": "1"}
				foreignChanges["label"](w)
				w.must(between(w, g, tracked))
				g.Status.Phase = "Ready"
				err := tracked.Commit(w.ctx)
				if name == "PatchStatus" && !w.inPass {
					// Outside a pass, nothing remembers what the patch put into g.
					w.wantConflict(err)
					equal(w, "our edit", g.Status.Phase, "Ready")
					return
				}
				w.must(err)
				equal(w, "phase", w.stored().Status.Phase, "Ready")
				equal(w, "labels", w.stored().Labels, map[string]string{"ours": "1", "a": "b"})
			})
		})
	}
}

func TestCommitOfSpecAndStatusWakes(t *testing.T) {
	r := newWorld(t).startQuiet(setup{})
	p := r.begin()
	tracked := r.gadgets.Track(p.g)
	p.g.Spec.Mode, p.g.Status.ObservedGeneration = "fast", p.g.Generation
	r.must(tracked.Commit(p.ctx))
	p.end()
	r.wantPasses(1)
}

func TestRemovingAStructThatAnotherAddedToIsAConflict(t *testing.T) {
	w := newWorld(t)
	c := write.Unstructured(w.ours, testapi.GroupVersion.WithKind("Gadget"))
	w.foreignStatus(`{"count":1,"detail":{"total":1}}`)
	u := fetch(w, c, "k")
	tracked := c.Track(u)
	unstructured.RemoveNestedField(u.Object, "status", "detail")
	w.foreignStatus(`{"detail":{"note":"n"}}`)
	w.wantConflict(tracked.Commit(w.ctx))
}
