package promises

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi/oddapi"
	"github.com/opsgen/opsgen/runtime/opstest"
	"github.com/opsgen/opsgen/runtime/write"
)

func conditionTypes(conditions []metav1.Condition) []string {
	var names []string
	for _, c := range conditions {
		names = append(names, c.Type)
	}
	slices.Sort(names)
	return names
}

// mergedOrRefused reports whether a write of a stale object went through. Only
// outside a reconcile may it be refused, as nothing there tells edits from staleness.
func (w *world) mergedOrRefused(err error) bool {
	w.Helper()
	if !w.inPass && apierrors.IsConflict(err) {
		return false
	}
	w.must(err)
	return true
}

func TestAssigningOurOwnSectionErasesNothingOfTheirs(t *testing.T) {
	t.Run("a condition", func(t *testing.T) {
		both(t, nil, func(w *world, g *gadget) {
			theirs := w.stored()
			theirs.Status.Conditions = []metav1.Condition{condition("Theirs")}
			w.must(w.other.Status().Update(w.ctx, theirs))
			meta.SetStatusCondition(&g.Status.Conditions, condition("Ours"))
			want := []string{"Theirs"}
			if w.mergedOrRefused(w.gadgets.PatchStatus(w.ctx, g, func(s *status) { *s = g.Status })) {
				want = []string{"Ours", "Theirs"}
			}
			equal(w, "conditions", conditionTypes(w.stored().Status.Conditions), want)
		})
	})
	t.Run("a label", func(t *testing.T) {
		both(t, nil, func(w *world, g *gadget) {
			w.foreign(`{"metadata":{"labels":{"theirs":"x"}}}`)
			g.Labels = map[string]string{"ours": "x"}
			want := map[string]string{"theirs": "x"}
			if w.mergedOrRefused(w.gadgets.Patch(w.ctx, g, func(edited *gadget) { edited.Labels = g.Labels })) {
				want["ours"] = "x"
			}
			equal(w, "labels", w.stored().Labels, want)
		})
	})
}

func TestAnEditInPlaceIsSavedWithItsSection(t *testing.T) {
	for _, how := range []string{"alone", "between Track and Commit", "on a deep copy"} {
		t.Run(how, func(t *testing.T) {
			both(t, nil, func(w *world, g *gadget) {
				if how == "on a deep copy" {
					g = g.DeepCopy()
				}
				tracked := w.gadgets.Track(g)
				meta.SetStatusCondition(&g.Status.Conditions, condition("InPlace"))
				g.Spec.Mode = "fast"
				w.must(w.gadgets.PatchStatus(w.ctx, g, phase("x")))
				equal(w, "the mode, stored and in our copy", []string{w.stored().Spec.Mode, g.Spec.Mode}, []string{"", "fast"})
				if how == "between Track and Commit" {
					w.must(tracked.Commit(w.ctx))
				} else {
					w.must(w.gadgets.PatchSpec(w.ctx, g, value("B")))
				}
				for what, got := range map[string]*gadget{"stored": w.stored(), "our copy": g} {
					equal(w, what, append(conditionTypes(got.Status.Conditions), got.Status.Phase, got.Spec.Mode), []string{"InPlace", "x", "fast"})
				}
				w.wantWrites(200, 200)
			})
		})
	}
}

func TestBothSidesChangingOneFieldInPlaceIsAConflict(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		w.foreignStatus(`{"count":0,"value":"theirs"}`)
		g.Status.Value = "ours"
		before := g.DeepCopy()
		w.wantConflict(w.gadgets.PatchStatus(w.ctx, g, phase("x")))
		equal(w, "stored", w.stored().Status, status{Value: "theirs"})
		equal(w, "our copy", g, before)
	})
}

// A reconcile has made something outside the cluster, and must not lose its id.
func TestAResultOutlivesAMovedGeneration(t *testing.T) {
	moves := map[string]func(*world){
		"spec edited": func(w *world) { w.foreign(`{"spec":{"value":"B"}}`) },
		"deleted":     func(w *world) { w.must(w.other.Delete(w.ctx, w.stored())) },
	}
	saves := map[string]func(*world, *gadget) error{
		"PatchStatus": func(w *world, g *gadget) error { return w.gadgets.PatchStatus(w.ctx, g, phase("id")) },
		"UpdateStatus": func(w *world, g *gadget) error {
			g.Status.Phase = "id"
			return w.gadgets.UpdateStatus(w.ctx, g)
		},
		"Commit": func(w *world, g *gadget) error {
			tracked := w.gadgets.Track(g)
			g.Status.Phase = "id"
			return tracked.Commit(w.ctx)
		},
		"ServerSideApplyStatus": func(w *world, g *gadget) error {
			g.Status.Phase = "id"
			return w.gadgets.ServerSideApplyStatus(w.ctx, g, owner)
		},
		"Patch of an annotation": func(w *world, g *gadget) error {
			return w.gadgets.Patch(w.ctx, g, func(g *gadget) { g.Annotations = map[string]string{"made": "id"} })
		},
	}
	for move, moveGeneration := range moves {
		for method, save := range saves {
			t.Run(move+"/"+method, func(t *testing.T) {
				both(t, func(w *world) { w.foreign(`{"metadata":{"finalizers":["test.example/f"]}}`) }, func(w *world, g *gadget) {
					moveGeneration(w)
					theirs := w.stored()
					err := save(w, g)
					if method == "PatchStatus" || method == "Commit" {
						w.must(err) // these know which edits are ours, wherever they run
					}
					if !w.mergedOrRefused(err) {
						equal(w, "after the conflict", w.stored(), theirs)
						return
					}
					stored := w.stored()
					equal(w, "the id", stored.Status.Phase+stored.Annotations["made"], "id")
					equal(w, "their spec", stored.Spec, theirs.Spec)
					equal(w, "what we acted on", []any{g.Spec.Value, g.Generation}, []any{"A", int64(1)})

					// Our copy still has the old spec, which must not pass for an edit.
					_ = w.gadgets.Update(w.ctx, g)
					_ = w.gadgets.Patch(w.ctx, g, func(g *gadget) { g.Labels = map[string]string{"a": "b"} })
					equal(w, "their spec after more writes", w.stored().Spec, theirs.Spec)
				})
			})
		}
	}
}

func TestManyWritersApplyTheirOwnCondition(t *testing.T) {
	const writers = 32
	both(t, nil, func(w *world, _ *gadget) {
		errs := make([]error, writers)
		var running sync.WaitGroup
		for i := range writers {
			running.Go(func() {
				name := fmt.Sprint("Writer", i)
				g := &gadget{ObjectMeta: w.named("k"), Status: status{Conditions: []metav1.Condition{condition(name)}}}
				errs[i] = w.gadgets.ServerSideApplyStatus(w.ctx, g, client.FieldOwner(name))
			})
		}
		running.Wait()
		w.must(errors.Join(errs...))
		equal(w, "conditions", len(w.stored().Status.Conditions), writers)
		if !w.inPass {
			equal(w, "writes", len(w.wire.Requests().Writes()), writers)
		}
	})
}

// The Go type of a +genclient kind suggests a status subresource, which its CRD may lack.
func TestAnAssumedStatusSubresourceThatIsMissing(t *testing.T) {
	inAndOut(t, &oddapi.Valve{}, nil, func(w *world) {
		c := write.NewClient[*oddapi.Valve](w.ours, write.Kind{StatusSubresource: true, StatusAssumed: true})
		turn := func(v *oddapi.Valve) { v.Status.Turns = 1 }
		for name, save := range map[string]func(*oddapi.Valve) error{
			"update":        func(v *oddapi.Valve) error { turn(v); return c.Update(w.ctx, v) },
			"update-status": func(v *oddapi.Valve) error { turn(v); return c.UpdateStatus(w.ctx, v) },
			"patch-status":  func(v *oddapi.Valve) error { return c.PatchStatus(w.ctx, v, turn) },
			"commit":        func(v *oddapi.Valve) error { tracked := c.Track(v); turn(v); return tracked.Commit(w.ctx) },
		} {
			v := &oddapi.Valve{ObjectMeta: w.controlled(name)}
			w.must(c.Create(w.ctx, v))
			switch err := save(v); {
			case err == nil:
				equal(w, name+": turns", read(w, name, &oddapi.Valve{}).Status.Turns, 1)
			case !strings.Contains(err.Error(), "status=false"):
				w.Errorf("%s gave %v, want an error that names the option", name, err)
			}
		}
	})
}

func TestA404AboutTheNamespaceRemovesNoFinalizer(t *testing.T) {
	both(t, func(w *world) {
		w.foreign(`{"metadata":{"finalizers":["test.example/f"]}}`)
		w.must(w.other.Delete(w.ctx, w.stored()))
	}, func(w *world, g *gadget) {
		w.wire.Intercept(opstest.Request{Verb: "patch"}, func(opstest.Request, func() int) error {
			return apierrors.NewNotFound(corev1.Resource("namespaces"), w.ns)
		})
		if err := w.gadgets.RemoveFinalizer(w.ctx, g, "test.example/f"); !apierrors.IsNotFound(err) {
			w.Errorf("RemoveFinalizer gave %v", err)
		}
		tracked := w.gadgets.Track(g)
		g.Finalizers = nil
		if err := tracked.Commit(w.ctx); !apierrors.IsNotFound(err) {
			w.Errorf("Commit gave %v", err)
		}
	})
}

func TestClearingADefaultedStatusThatIsNoSubresource(t *testing.T) {
	inAndOut(t, &oddapi.Valve{}, nil, func(w *world) {
		c := valves(w.ours)
		reset := func(v *oddapi.Valve) { v.Status.Position = "" }
		for name, save := range map[string]func(*oddapi.Valve) error{
			"patch":  func(v *oddapi.Valve) error { return c.Patch(w.ctx, v, reset) },
			"update": func(v *oddapi.Valve) error { reset(v); return c.Update(w.ctx, v) },
			"commit": func(v *oddapi.Valve) error { tracked := c.Track(v); reset(v); return tracked.Commit(w.ctx) },
		} {
			v := &oddapi.Valve{ObjectMeta: w.controlled(name), Status: oddapi.Setting{Position: "open"}}
			w.must(c.Create(w.ctx, v))
			// The second time the server puts back the very value that was cleared.
			for range 2 {
				if err := save(v); err != nil {
					w.Errorf("%s: %v", name, err)
				}
				equal(w, name+": position", read(w, name, &oddapi.Valve{}).Status.Position, "shut")
			}
		}
	})
}
