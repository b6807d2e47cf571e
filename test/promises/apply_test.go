package promises

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

func TestSameServiceIsAppliedOnce(t *testing.T) {
	both(t, nil, func(w *world, _ *gadget) {
		for range 5 {
			svc := w.service()
			w.must(ops.Services(w.ours).ServerSideApply(w.ctx, svc, owner))
			equal(w, "the default in our copy", svc.Spec.Ports[0].TargetPort.IntValue(), 80)
		}
		w.wantWrites(201)
		if owned := ownedBy(read(w, "svc", &corev1.Service{})); !strings.Contains(owned, "f:port") || strings.Contains(owned, "targetPort") {
			w.Errorf("we own %s", owned)
		}
	})
}

func TestReapplyingARefreshedObjectClaimsNoDefault(t *testing.T) {
	both(t, nil, func(w *world, _ *gadget) {
		d, deployments := w.deployment(), ops.Deployments(w.ours)
		w.must(deployments.ServerSideApply(w.ctx, d, owner))
		first := ownedBy(d)
		w.must(deployments.ServerSideApply(w.ctx, d, owner))
		w.must(deployments.ServerSideApply(w.ctx, d.DeepCopy(), owner))
		w.wantWrites(201)

		// An autoscaler takes a default, and our copy does not know.
		w.must(w.other.Patch(w.ctx, w.deployment(), merge(`{"spec":{"replicas":5}}`)))
		d.Spec.Template.Spec.Containers[0].Image = "a:2"
		refused := w.wantFreshObject(deployments.ServerSideApply(w.ctx, d, owner))
		stored := read(w, "dep", &appsv1.Deployment{})
		equal(w, "owned fields", ownedBy(stored), first)
		equal(w, "whether the image was stored", stored.Spec.Template.Spec.Containers[0].Image == "a:2", !refused)
		equal(w, "replicas", *stored.Spec.Replicas, 5)
	})
}

func TestApplyAfterForeignChanges(t *testing.T) {
	for name, s := range map[string]setup{"watched": wirings["with built-ins"], "unwatched": {}} {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t).startQuiet(s)
			apply := func(version string) {
				if name == "watched" && version != "" {
					r.eventually("the cache", func() bool {
						var d appsv1.Deployment
						return r.ours.Get(r.ctx, client.ObjectKeyFromObject(r.deployment()), &d) == nil && d.ResourceVersion == version
					})
				}
				p := r.begin()
				r.must(ops.Deployments(r.ours).ServerSideApply(p.ctx, r.deployment(), owner))
				p.end()
			}
			apply("")
			r.wantWrites(201)
			d := r.deployment()
			r.must(r.other.Status().Patch(r.ctx, d, merge(`{"status":{"replicas":1}}`)))
			apply(d.ResourceVersion)
			r.wantWrites()
			d.Spec.Template.Spec.Containers[0].Image = "drift"
			r.must(r.other.Update(r.ctx, d))
			apply(d.ResourceVersion)
			r.wantWrites(200)
			equal(r.world, "image", read(r.world, "dep", d).Spec.Template.Spec.Containers[0].Image, "a:1")
		})
	}
}

func TestNormalisedValueIsAppliedOnce(t *testing.T) {
	both(t, nil, func(w *world, _ *gadget) {
		for range 3 {
			g := &gadget{ObjectMeta: w.named("normalised"), Spec: spec{Value: "v1.2"}}
			g.Labels = hooked
			w.must(w.gadgets.ServerSideApply(w.ctx, g, owner))
			equal(w, "value", g.Spec.Value, "1.2")
		}
		w.wantWrites(201)
	})
}

func TestStatusSubObjectIsAppliedThenCleared(t *testing.T) {
	for _, reuse := range []bool{false, true} {
		t.Run(map[bool]string{false: "fresh object", true: "same object"}[reuse], func(t *testing.T) {
			both(t, nil, func(w *world, _ *gadget) {
				g := &gadget{ObjectMeta: w.named("k")}
				for _, want := range []status{{Phase: "x", Detail: testapi.Detail{Total: 1, Note: "n"}}, {Phase: "x"}, {}} {
					if !reuse {
						g = &gadget{ObjectMeta: w.named("k")}
					}
					g.Status = want
					w.must(w.gadgets.ServerSideApplyStatus(w.ctx, g, owner))
					equal(w, "status", w.stored().Status, want)
				}
				equal(w, "detail", w.raw("status", "detail"), nil)
			})
		})
	}
}

func TestStatusApplyOfAReadObjectClaimsNoForeignCondition(t *testing.T) {
	both(t, func(w *world) {
		w.must(ops.Gadgets(w.other).PatchStatus(w.ctx, w.stored(), func(s *status) { s.Conditions = []metav1.Condition{condition("Theirs")} }))
	}, func(w *world, g *gadget) {
		meta.SetStatusCondition(&g.Status.Conditions, condition("Ours"))
		w.must(w.gadgets.ServerSideApplyStatus(w.ctx, g, owner))
		stored := w.stored()
		equal(w, "conditions", len(stored.Status.Conditions), 2)
		if owned := ownedIn(stored, "status"); !strings.Contains(owned, "Ours") || strings.Contains(owned, "Theirs") {
			w.Errorf("we own %s", owned)
		}
	})
}

func TestApplyKeepsTheCallersPreconditions(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		foreignChanges["label"](w)
		pinned := &gadget{ObjectMeta: w.named("k"), Spec: spec{Value: "B"}}
		pinned.ResourceVersion = g.ResourceVersion
		w.wantConflict(w.gadgets.ServerSideApply(w.ctx, pinned, owner))

		w.must(w.other.Delete(w.ctx, w.stored()))
		g.Spec.Value = "B"
		w.wantConflict(w.gadgets.ServerSideApply(w.ctx, g, owner))
		if err := w.other.Get(w.ctx, w.key, &gadget{}); !apierrors.IsNotFound(err) {
			w.Errorf("got %v for the deleted gadget", err)
		}
	})
}

func TestStatusApplyCreatesNothing(t *testing.T) {
	both(t, nil, func(w *world, _ *gadget) {
		if err := ops.Services(w.ours).ServerSideApplyStatus(w.ctx, w.service(), owner); !apierrors.IsNotFound(err) {
			w.Errorf("got %v, want NotFound", err)
		}
		w.wantWrites()
	})
}

func TestDryRunIsNotRemembered(t *testing.T) {
	both(t, nil, func(w *world, _ *gadget) {
		// This changes only who owns the value, so the response looks like a no-op.
		same := func() *gadget { return &gadget{ObjectMeta: w.named("k"), Spec: spec{Value: "A"}} }
		w.must(w.gadgets.ServerSideApply(w.ctx, same(), owner, write.DryRun()))
		w.must(ops.Gadgets(client.NewDryRunClient(w.ours)).ServerSideApply(w.ctx, same(), owner))
		equal(w, "owned after dry runs", ownedBy(w.stored()), "")
		w.must(w.gadgets.ServerSideApply(w.ctx, same(), owner))
		equal(w, "owned", ownedBy(w.stored()), `{"f:spec":{"f:value":{}}}`)
	})
}

func TestNoForce(t *testing.T) {
	both(t, nil, func(w *world, _ *gadget) {
		w.wantConflict(w.gadgets.ServerSideApply(w.ctx, &gadget{ObjectMeta: w.named("k"), Spec: spec{Value: "B"}}, owner, write.NoForce()))
		w.wantWrites(409)
	})
}

func TestSecretKeyLeftOutIsRemoved(t *testing.T) {
	both(t, nil, func(w *world, _ *gadget) {
		for _, data := range []map[string]string{{"a": "1", "b": "2"}, {"a": "1"}} {
			w.must(ops.Secrets(w.ours).ServerSideApply(w.ctx, &corev1.Secret{ObjectMeta: w.named("s"), StringData: data}, owner))
		}
		equal(w, "data", read(w, "s", &corev1.Secret{}).Data, map[string][]byte{"a": []byte("1")})
	})
}

func TestApplyConfigurationCanBeReused(t *testing.T) {
	both(t, func(w *world) { w.must(w.other.Create(w.ctx, w.deployment())) }, func(w *world, _ *gadget) {
		config := appsv1ac.Deployment("dep", w.ns).
			WithSpec(appsv1ac.DeploymentSpec().WithReplicas(0)).WithStatus(appsv1ac.DeploymentStatus().WithReplicas(2))
		for range 2 {
			w.must(ops.Deployments(w.ours).Apply(w.ctx, config, owner))
			w.must(ops.Deployments(w.ours).ApplyStatus(w.ctx, config, owner))
		}
		w.wantWrites(200, 200)
		stored := read(w, "dep", &appsv1.Deployment{})
		equal(w, "replicas", []int32{*stored.Spec.Replicas, stored.Status.Replicas}, []int32{0, 2})
		equal(w, "the configuration's version", config.ResourceVersion, nil)
	})
}

func TestTakeOver(t *testing.T) {
	both(t, func(w *world) {
		w.foreign(`{"spec":{"mode":"fast","port":80}}`)
		w.foreignStatus(`{"count":1,"phase":"old","value":"theirs"}`)
	}, func(w *world, _ *gadget) {
		apply := func(mode, phase string, opts ...write.Option) []string {
			w.must(w.gadgets.ServerSideApply(w.ctx, &gadget{ObjectMeta: w.named("k"), Spec: spec{Value: "A", Mode: mode}}, owner, opts...))
			w.must(w.gadgets.ServerSideApplyStatus(w.ctx, &gadget{ObjectMeta: w.named("k"), Status: status{Count: 1, Phase: phase}}, owner, opts...))
			stored := w.stored()
			return []string{stored.Spec.Mode, stored.Status.Phase}
		}
		apply("fast", "old")
		equal(w, "left-out fields", apply("", ""), []string{"fast", "old"})
		apply("fast", "old", write.TakeOver("other"))
		equal(w, "left-out fields after TakeOver", apply("", "", write.TakeOver("other")), []string{"", ""})
		equal(w, "fields that we never set", []any{w.raw("spec", "port"), w.raw("status", "value")}, []any{int64(80), "theirs"})
		w.wire.Reset()
		apply("", "", write.TakeOver("other"))
		w.wantWrites()
	})
}

// wantFreshObject reports whether err is the refusal that an edited, stale object
// gets outside a pass, where nothing remembers what it was before the edit.
func (w *world) wantFreshObject(err error) bool {
	w.Helper()
	if w.inPass {
		w.must(err)
		return false
	}
	if w.wantConflict(err); !strings.Contains(err.Error(), "apply a fresh object") {
		w.Errorf("%q gives no remedy", err)
	}
	return true
}

func TestReusedObjectOverwritesNoForeignField(t *testing.T) {
	both(t, func(w *world) { w.foreignStatus(`{"count":1}`) }, func(w *world, _ *gadget) {
		// With both sections set, each apply leaves the other one stale.
		g := &gadget{ObjectMeta: w.named("k"), Spec: spec{Value: "A"}, Status: status{Count: 1}}
		for round, theirs := range []string{"fast", "slow", "fast"} {
			w.foreign(`{"spec":{"mode":"` + theirs + `"}}`)
			w.foreignStatus(`{"value":"` + theirs + `"}`)
			g.Spec.Port++
			g.Status.Count++
			if err := w.gadgets.ServerSideApply(w.ctx, g, owner); round == 0 {
				w.must(err)
			} else if w.wantFreshObject(err) {
				equal(w, "their field", w.stored().Spec.Mode, theirs)
				break
			}
			w.must(w.gadgets.ServerSideApplyStatus(w.ctx, g, owner))
			stored := w.stored()
			equal(w, "their fields", []string{stored.Spec.Mode, stored.Status.Value}, []string{theirs, theirs})
			equal(w, "our fields", []int32{stored.Spec.Port, stored.Status.Count}, []int32{g.Spec.Port, g.Status.Count})
		}
		equal(w, "owned", ownedBy(w.stored()), `{"f:spec":{"f:port":{},"f:value":{}}}`)
	})
}

func TestReusedObjectRepairsDrift(t *testing.T) {
	for name, s := range map[string]setup{"plain": {}, "no managedFields": wirings["no managedFields"]} {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t).startQuiet(s)
			cm, maps := r.child("c", r.stored()), ops.ConfigMaps(r.ours)
			for _, before := range []func(){
				func() {},
				func() {}, // skipped, so refreshed from the cache
				func() { r.must(r.other.Patch(r.ctx, cm.DeepCopy(), merge(`{"data":{"a":"drift"}}`))) },
				func() {},
				func() { cm.Data["b"] = "2" },
				func() { r.must(maps.AddFinalizer(r.ctx, cm, "test.example/f")) },
				func() { r.must(r.other.Patch(r.ctx, cm.DeepCopy(), merge(`{"data":{"a":"drift"}}`))) },
			} {
				before()
				r.settle()
				p := r.begin()
				r.must(maps.ServerSideApply(p.ctx, cm, owner))
				p.end()
				equal(r.world, "stored value", read(r.world, "c", &corev1.ConfigMap{}).Data["a"], "1")
			}
		})
	}
}

// By its value, an object that was read from the server cannot be told from the one that an apply refreshed.
func TestAnEditedObjectAtTheLastAppliedVersionOverwritesNoChangeToTheEditedField(t *testing.T) {
	both(t, nil, func(w *world, _ *gadget) {
		g := &gadget{ObjectMeta: w.named("k"), Spec: spec{Port: 1}}
		w.must(w.gadgets.ServerSideApply(w.ctx, g, owner))
		for _, ours := range []*gadget{g, w.stored()} {
			w.foreign(`{"spec":{"port":100}}`)
			ours.Spec.Port++
			err := w.gadgets.ServerSideApply(w.ctx, ours, owner)
			if w.wantConflict(err); !strings.Contains(err.Error(), "apply a fresh object") {
				w.Errorf("%q gives no remedy", err)
			}
			equal(w, "their port", w.stored().Spec.Port, 100)
		}
	})
}
