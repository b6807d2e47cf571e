package promises

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opstest"
	"github.com/opsgen/opsgen/runtime/write"
)

// both runs test on a direct client with no pass, and in a pass on the manager's
// client with its cache frozen. prepare, if not nil, runs first.
func both(t *testing.T, prepare func(*world), test func(w *world, g *gadget)) {
	t.Helper()
	t.Parallel()
	for _, how := range []string{"direct", "in a pass"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t)
			if prepare != nil {
				prepare(w)
			}
			if how == "direct" {
				test(w, w.stored())
				return
			}
			p := w.startQuiet(wirings["with built-ins"]).begin()
			defer w.wire.Pause()()
			inPass := *w
			inPass.ctx, inPass.inPass = p.ctx, true
			test(&inPass, p.g)
		})
	}
}

func TestEqualAsStoredIsNotSent(t *testing.T) {
	both(t, func(w *world) {
		w.foreign(`{"spec":{"cpu":"1000m","values":{"b":1,"a":2}}}`)
		w.foreignStatus(`{"count":0,"heartbeat":"2001-09-09T01:46:40Z"}`)
	}, func(w *world, g *gadget) {
		respell := func(s *spec) {
			s.Tags, s.Env, s.CPU = []string{}, map[string]string{}, new(resource.MustParse("1"))
			s.Values = &runtime.RawExtension{Raw: []byte(`{ "b": 1, "a": 2 }`)}
		}
		jitter := func(s *status) { s.Heartbeat = &metav1.Time{Time: time.Unix(1e9, 999).In(time.FixedZone("", 3600))} }
		w.must(w.gadgets.PatchSpec(w.ctx, g, respell))
		w.must(w.gadgets.PatchStatus(w.ctx, g, jitter))
		w.must(w.gadgets.Patch(w.ctx, g, func(g *gadget) { slices.Reverse(g.ManagedFields) }))
		respell(&g.Spec)
		jitter(&g.Status)
		g.ManagedFields = nil
		w.must(w.gadgets.Update(w.ctx, g))
		w.must(w.gadgets.UpdateStatus(w.ctx, g))
		w.must(w.gadgets.RemoveFinalizer(w.ctx, g, "test.example/absent"))
		w.wantWrites()
	})
}

func TestTwoWritersFromOneVersion(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		theirs, other := w.stored(), ops.Gadgets(w.other)
		w.must(other.AddFinalizer(w.Context(), theirs, "test.example/theirs"))
		w.must(w.gadgets.AddFinalizer(w.ctx, g, "test.example/ours"))
		w.must(other.PatchStatus(w.Context(), theirs, func(s *status) { meta.SetStatusCondition(&s.Conditions, condition("Theirs")) }))
		w.must(w.gadgets.PatchStatus(w.ctx, g, func(s *status) { meta.SetStatusCondition(&s.Conditions, condition("Ours")) }))
		stored := w.stored()
		equal(w, "finalizers", stored.Finalizers, []string{"test.example/theirs", "test.example/ours"})
		equal(w, "conditions", stored.Status.Conditions, []metav1.Condition{condition("Theirs"), condition("Ours")})
		equal(w, "our copy's status", g.Status, stored.Status)
	})
}

func TestRequiredZeroIsStored(t *testing.T) {
	for name, edit := range map[string]func(*status){
		"beside a phase": phase("x"),
		"alone":          func(s *status) { s.Count = 0 },
	} {
		t.Run(name, func(t *testing.T) {
			both(t, nil, func(w *world, g *gadget) {
				for range 2 {
					w.must(w.gadgets.PatchStatus(w.ctx, g, edit))
				}
				equal[any](w, "count", w.raw("status", "count"), int64(0))
				w.wantWrites(200)
			})
		})
	}
	t.Run("in a sub-object", func(t *testing.T) {
		both(t, func(w *world) { w.foreignStatus(`{"count":1}`) }, func(w *world, g *gadget) {
			w.must(w.gadgets.PatchStatus(w.ctx, g, func(s *status) { s.Detail.Note = "n" }))
			equal[any](w, "total", w.raw("status", "detail", "total"), int64(0))
		})
	})
}

func TestClearedFieldsAreCleared(t *testing.T) {
	both(t, func(w *world) {
		w.foreign(`{"spec":{"mode":"fast","limit":1,"tags":["a"],"env":{"a":"1","b":"2"},"parts":[{"name":"p"}]}}`)
	}, func(w *world, g *gadget) {
		w.must(w.gadgets.PatchSpec(w.ctx, g, func(s *spec) {
			s.Value, s.Mode, s.Limit, s.Tags, s.Parts = "", "", nil, nil, nil
			delete(s.Env, "a")
		}))
		equal[any](w, "spec", w.raw("spec"), map[string]any{"enabled": true, "retries": int64(3), "style": "plain", "env": map[string]any{"b": "2"}})
		w.wantWrites(200)
	})
}

func TestAZeroGetsTheSchemasDefault(t *testing.T) {
	both(t, func(w *world) { w.foreign(`{"spec":{"port":80,"retries":5,"style":"bold"}}`) }, func(w *world, g *gadget) {
		w.must(w.gadgets.PatchSpec(w.ctx, g, func(s *spec) {
			*s = spec{Value: "A", Parts: []testapi.Part{{Name: "p"}}, Tuning: &testapi.Tuning{}}
		}))
		want := spec{
			Value: "A", Enabled: true, Retries: 3, Style: "plain",
			Parts: []testapi.Part{{Name: "p", Active: true}}, Tuning: &testapi.Tuning{Weight: 5, Level: "low"},
		}
		equal(w, "stored spec", w.stored().Spec, want)
		equal(w, "our spec", g.Spec, want)
		w.wantWrites(200)
	})
}

func TestUnknownFieldsSurvive(t *testing.T) {
	both(t, func(w *world) {
		w.foreign(`{"spec":{"newer":1,"parts":[{"name":"a","newer":2},{"name":"b"},{"name":"c","newer":3,"active":false}]}}`)
	}, func(w *world, g *gadget) {
		w.must(w.gadgets.PatchSpec(w.ctx, g, func(s *spec) {
			s.Parts = []testapi.Part{s.Parts[2], {Name: "d", Active: true}, s.Parts[0]}
			s.Parts[2].Size = 5
		}))
		equal[any](w, "newer", w.raw("spec", "newer"), int64(1))
		equal[any](w, "parts", w.raw("spec", "parts"), []any{
			map[string]any{"name": "c", "newer": int64(3), "active": false},
			map[string]any{"name": "d", "active": true},
			map[string]any{"name": "a", "newer": int64(2), "active": true, "size": int64(5)},
		})
		w.wantWrites(200)
	})
}

func TestListEditOnAListThatShrank(t *testing.T) {
	both(t, func(w *world) {
		w.foreignStatus(`{"count":0,"checks":[{"type":"a","status":"x"},{"type":"b","status":"x"}]}`)
	}, func(w *world, g *gadget) {
		w.beforeWrite(func() { w.foreignStatus(`{"checks":[{"type":"b","status":"x"}]}`) })
		w.must(w.gadgets.PatchStatus(w.ctx, g, func(s *status) { s.Checks[len(s.Checks)-1].Status = "y" }))
		equal(w, "checks", w.stored().Status.Checks, []testapi.Check{{Type: "b", Status: "y"}})
	})
}

func TestEditsInPlace(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		g.Status.Phase = "first"
		w.must(w.gadgets.PatchStatus(w.ctx, g, func(s *status) { *s = g.Status }))
		equal(w, "phase", w.stored().Status.Phase, "first")

		g.Status.Phase, g.Spec.Value, g.Labels = "second", "B", map[string]string{"a": "b"}
		w.must(w.gadgets.AddFinalizer(w.ctx, g, "test.example/f"))
		w.must(w.gadgets.UpdateStatus(w.ctx, g))
		equal(w, "spec before its write", w.stored().Spec.Value, "A")
		w.must(w.gadgets.Update(w.ctx, g))
		stored := w.stored()
		equal(w, "edits", []string{stored.Status.Phase, stored.Spec.Value, stored.Labels["a"]}, []string{"second", "B", "b"})
		w.wantWrites(200, 200, 200, 200)
	})
}

func TestCreateKeepsStatusForUpdateStatus(t *testing.T) {
	both(t, nil, func(w *world, _ *gadget) {
		g := &gadget{ObjectMeta: w.named("new"), Status: status{Phase: "x"}}
		w.must(w.gadgets.Create(w.ctx, g))
		w.must(w.gadgets.UpdateStatus(w.ctx, g))
		equal(w, "phase", read(w, "new", &gadget{}).Status.Phase, "x")
	})
}

func TestRefreshHidesNoForeignChange(t *testing.T) {
	for _, edited := range []bool{false, true} {
		t.Run(map[bool]string{false: "untouched", true: "edited"}[edited], func(t *testing.T) {
			both(t, nil, func(w *world, _ *gadget) {
				g, err := w.gadgets.Get(w.ctx, w.key)
				w.must(err)
				if w.foreignStatus(`{"count":0,"value":"theirs"}`); edited {
					g.Status.Phase = "unsaved"
				}
				w.must(w.gadgets.AddFinalizer(w.ctx, g, "test.example/f"))
				g.Status.Count++
				if err := w.gadgets.UpdateStatus(w.ctx, g); edited {
					w.wantConflict(err)
					equal(w, "unsaved phase", g.Status.Phase, "unsaved")
				} else {
					w.must(err)
				}
				equal(w, "their value", w.stored().Status.Value, "theirs")
			})
		})
	}
}

func TestMovedGenerationStopsOnlyAChangeToSpec(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		w.beforeWrite(func() { w.foreign(`{"spec":{"value":"B"}}`) })
		w.must(w.gadgets.PatchStatus(w.ctx, g, func(s *status) { s.ObservedGeneration = g.Generation }))
		if w.must(w.gadgets.AddFinalizer(w.ctx, g, "test.example/f")); w.inPass {
			w.must(w.gadgets.Patch(w.ctx, g, func(g *gadget) { g.Labels = map[string]string{"a": "b"} }))
		}
		equal(w, "generations", []int64{g.Generation, w.stored().Status.ObservedGeneration}, []int64{1, 1})
		equal(w, "values", []string{g.Spec.Value, w.stored().Spec.Value}, []string{"A", "B"})
		w.wantConflict(w.gadgets.PatchSpec(w.ctx, g, func(s *spec) { s.Mode = "fast" }))
		w.wantConflict(w.gadgets.Update(w.ctx, g))
	})
}

func TestRetriesAreBounded(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		w.beforeWrite(func() { foreignChanges["label"](w) })
		w.wantConflict(w.gadgets.PatchStatus(w.ctx, g, phase("x"), write.NoRetry()))
		w.wantWrites(http.StatusConflict)

		n := 0
		w.wire.Intercept(opstest.Request{Verb: "patch"}, func(opstest.Request, func() int) error {
			n++
			return w.other.Status().Patch(w.ctx, w.stored(), merge(`{"status":{"count":%d}}`, n))
		})
		w.wantConflict(w.gadgets.PatchStatus(w.ctx, g, phase("x")))
		equal(w, "attempts", n, 8)
	})
}

func TestPatchRefusesStatus(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		err := w.gadgets.Patch(w.ctx, g, func(g *gadget) { g.Spec.Value, g.Status.Phase = "B", "x" })
		if err == nil || !strings.Contains(err.Error(), "PatchStatus") {
			w.Errorf("got %v, want an error that names PatchStatus", err)
		}
		w.wantWrites()
	})
}

func TestInvalidPatchLeavesTheObjectAlone(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		before := g.DeepCopy()
		if err := w.gadgets.PatchSpec(w.ctx, g, func(s *spec) { s.Mode = "sideways" }); !apierrors.IsInvalid(err) {
			w.Errorf("got %v, want Invalid", err)
		}
		equal(w, "our copy", g, before)
		w.wantWrites(http.StatusUnprocessableEntity)
	})
}

func TestRemoveFinalizer(t *testing.T) {
	both(t, func(w *world) { w.foreign(`{"metadata":{"finalizers":["test.example/f"]}}`) }, func(w *world, g *gadget) {
		first := g.DeepCopy()
		w.must(w.gadgets.Delete(w.ctx, g))
		w.must(w.gadgets.RemoveFinalizer(w.ctx, g, "test.example/f"))
		w.must(w.gadgets.RemoveFinalizer(w.ctx, first.DeepCopy(), "test.example/f"))

		next := &gadget{ObjectMeta: w.named("k")}
		next.Finalizers = []string{"test.example/f"}
		w.must(w.other.Create(w.ctx, next))
		w.must(w.gadgets.RemoveFinalizer(w.ctx, first, "test.example/f"))
		equal(w, "the next object's finalizers", w.stored().Finalizers, next.Finalizers)
	})
}

func TestUpdateStatusStoresNoUnsavedMetadata(t *testing.T) {
	both(t, nil, func(w *world, _ *gadget) {
		d, deployments := w.deployment(), ops.Deployments(w.ours)
		w.must(deployments.Create(w.ctx, d))
		d.Annotations, d.Status.Replicas = map[string]string{"unsaved": "yes"}, 1
		w.must(deployments.UpdateStatus(w.ctx, d))
		stored := read(w, "dep", &appsv1.Deployment{})
		equal(w, "stored", []int{len(stored.Annotations), int(stored.Status.Replicas)}, []int{0, 1})
		equal(w, "our annotation", d.Annotations["unsaved"], "yes")
	})
}

func TestListEditKeepsAStructThatIsZeroInGo(t *testing.T) {
	both(t, func(w *world) {
		foreignChanges["owner"](w)
		w.foreign(`{"spec":{"value":null,"enabled":false,"retries":0,"style":"","newer":"x"}}`)
	}, func(w *world, g *gadget) {
		w.must(w.gadgets.Patch(w.ctx, g, func(g *gadget) { g.Spec.Value, g.OwnerReferences[0].Name = "B", "t" }))
		equal[any](w, "spec", w.raw("spec"), map[string]any{"enabled": false, "retries": int64(0), "style": "", "newer": "x", "value": "B"})
		w.wantWrites(200)
	})
}

func TestANewStructGetsItsDefaults(t *testing.T) {
	both(t, func(w *world) { w.foreign(`{"spec":null}`) }, func(w *world, g *gadget) {
		w.must(w.gadgets.PatchSpec(w.ctx, g, value("B")))
		equal(w, "spec", w.stored().Spec, spec{Value: "B", Enabled: true, Retries: 3, Style: "plain"})
	})
}

func TestTheRealWriteCanFollowADryRun(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		fresh, tracked := &gadget{ObjectMeta: w.named("new"), Spec: spec{Value: "A"}}, w.gadgets.Track(g)
		for _, opts := range [][]write.Option{{write.DryRun()}, nil} {
			w.must(w.gadgets.ServerSideApply(w.ctx, fresh.DeepCopy(), owner, opts...))
			w.must(w.gadgets.PatchSpec(w.ctx, g, value("B"), opts...))
			equal(w, "value in our copy", g.Spec.Value, "B")
			g.Spec.Mode, g.Status.Phase = "fast", "x"
			w.must(tracked.Commit(w.ctx, opts...))
		}
		stored := w.stored()
		equal(w, "stored", []string{stored.Spec.Value, stored.Spec.Mode, stored.Status.Phase}, []string{"B", "fast", "x"})
		equal(w, "owned", ownedBy(read(w, "new", &gadget{})), `{"f:spec":{"f:value":{}}}`)
	})
}

func TestStatusThatTheServerIgnoresIsAnError(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		unaware := write.NewClient[*gadget](w.ours, write.Kind{})
		edited := g.DeepCopy()
		tracked := unaware.Track(edited)
		edited.Status.Phase = "x"
		for name, err := range map[string]error{
			"Patch":           unaware.Patch(w.ctx, g, func(g *gadget) { g.Status.Phase = "x" }),
			"Update":          unaware.Update(w.ctx, edited),
			"Commit":          tracked.Commit(w.ctx),
			"ServerSideApply": unaware.ServerSideApply(w.ctx, &gadget{ObjectMeta: w.named("k"), Status: status{Phase: "x"}}, owner),
		} {
			if err == nil || !strings.Contains(err.Error(), "status=true") {
				w.Errorf("%s gave %v", name, err)
			}
		}
		equal(w, "our edit", edited.Status.Phase, "x")

		note := &testapi.Note{ObjectMeta: w.named("n"), Status: testapi.NoteText{Text: "applied"}}
		w.must(ops.Notes(w.ours).ServerSideApply(w.ctx, note, owner))
		note.Status.Text = "updated"
		w.must(ops.Notes(w.ours).Update(w.ctx, note))
	})
}
