package promises

import (
	"encoding/json"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/oddapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

// In these tests, the object that is applied came from the server.

// plainApply applies obj with controller-runtime's client, as a dry run.
func plainApply(w *world, obj client.Object) (*unstructured.Unstructured, error) {
	data, err := json.Marshal(obj)
	w.must(err)
	u := &unstructured.Unstructured{}
	w.must(json.Unmarshal(data, &u.Object))
	gvk, err := w.other.GroupVersionKindFor(obj)
	w.must(err)
	u.SetGroupVersionKind(gvk)
	u.SetManagedFields(nil)
	return u, w.other.Apply(w.ctx, client.ApplyConfigurationFromUnstructured(u), owner, client.ForceOwnership, client.DryRunAll)
}

func TestDriftEditedBackIsApplied(t *testing.T) {
	r := newWorld(t).startQuiet(setup{})
	reconcile := func() {
		p := r.begin()
		defer p.end()
		p.g.Spec.Port = 1
		r.must(r.gadgets.ServerSideApply(p.ctx, p.g, owner))
	}
	reconcile()
	r.foreign(`{"spec":{"port":100}}`)
	for range 3 {
		r.settle()
		reconcile()
		equal(r.world, "port", r.stored().Spec.Port, 1)
	}
}

func TestStatusEditedBackAfterOurOwnPatch(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		g.Status.Phase = "Ready"
		w.must(w.gadgets.ServerSideApplyStatus(w.ctx, g, owner))
		w.must(w.gadgets.PatchStatus(w.ctx, g, phase("Working")))
		g.Status.Phase = "Ready"
		w.must(w.gadgets.ServerSideApplyStatus(w.ctx, g, owner))
		equal(w, "phase", w.stored().Status.Phase, "Ready")
	})
}

func TestApplyLeavesDuplicateEnvAlone(t *testing.T) {
	w := newWorld(t)
	d := w.deployment()
	env := []corev1.EnvVar{{Name: "A", Value: "default"}, {Name: "A", Value: "override"}}
	d.Spec.Template.Spec.Containers[0].Env = env
	w.must(w.other.Create(w.ctx, d.DeepCopy()))
	d = fetch(w, ops.Deployments(w.ours), "dep")
	main := &d.Spec.Template.Spec.Containers[0]
	main.Env = append(main.Env, corev1.EnvVar{Name: "B", Value: "new"})
	_, plain := plainApply(w, d)
	equal(w, "whether it failed", ops.Deployments(w.ours).ServerSideApply(w.ctx, d, owner) != nil, plain != nil)
	equal(w, "env", read(w, "dep", &appsv1.Deployment{}).Spec.Template.Spec.Containers[0].Env[:2], env)
}

func TestApplyKeepsTheEditedOrder(t *testing.T) {
	for name, edit := range map[string]func([]corev1.Container) []corev1.Container{
		"prepend": func(c []corev1.Container) []corev1.Container {
			return append([]corev1.Container{{Name: "first", Image: "i"}}, c...)
		},
		"swap": func(c []corev1.Container) []corev1.Container { return []corev1.Container{c[1], c[0]} },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			d := w.deployment()
			d.Spec.Template.Spec.InitContainers = []corev1.Container{{Name: "a", Image: "i"}, {Name: "b", Image: "i"}}
			w.must(w.other.Create(w.ctx, d))
			d = fetch(w, ops.Deployments(w.ours), "dep")
			d.Spec.Template.Spec.InitContainers = edit(d.Spec.Template.Spec.InitContainers)
			u, err := plainApply(w, d)
			w.must(err)
			plain := &appsv1.Deployment{}
			w.must(runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, plain))
			order := func(d *appsv1.Deployment) (s string) {
				for _, c := range d.Spec.Template.Spec.InitContainers {
					s += c.Name + " "
				}
				return s
			}
			if w.keptOrRefused(ops.Deployments(w.ours).ServerSideApply(w.ctx, d, owner)) {
				equal(w, "order", order(read(w, "dep", &appsv1.Deployment{})), order(plain))
			}
		})
	}
}

func TestClearingOurOnlyMemberKeepsTheStruct(t *testing.T) {
	w := newWorld(t)
	w.must(w.gadgets.ServerSideApply(w.ctx, &gadget{ObjectMeta: w.named("k"), Spec: spec{Port: 1, Tuning: &testapi.Tuning{Weight: 7}}}, owner))
	g := w.stored()
	g.Spec.Tuning.Weight = 0
	if w.keptOrRefused(w.gadgets.ServerSideApply(w.ctx, g, owner)) {
		equal(w, "tuning", w.stored().Spec.Tuning, &testapi.Tuning{Weight: 5, Level: "low"})
	}
}

func TestARefreshedObjectCanBeAppliedAgainWhileItsStatusMoves(t *testing.T) {
	s := owning(&appsv1.Deployment{})
	s.manager = wirings["no managedFields"].manager
	r := newWorld(t).startQuiet(s)
	d := r.deployment()
	d.ObjectMeta, d.TypeMeta = r.controlled("dep"), metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}
	apply := func(after client.Patch, status bool) error {
		if seen := r.deployment(); after != nil {
			if status {
				r.must(r.other.Status().Patch(r.ctx, seen, after))
			} else {
				r.must(r.other.Patch(r.ctx, seen, after))
			}
			r.eventually("the cache", func() bool {
				var c appsv1.Deployment
				return r.ours.Get(r.ctx, r.keyOf("dep"), &c) == nil && c.ResourceVersion == seen.ResourceVersion
			})
		}
		r.settle()
		p := r.begin()
		defer p.end()
		return ops.Deployments(r.ours).ServerSideApply(p.ctx, d, owner)
	}
	r.must(apply(nil, false))
	r.must(apply(nil, false))
	r.must(apply(merge(`{"status":{"replicas":1}}`), true))
	for i := range 3 {
		if err := apply(merge(`{"status":{"replicas":%d}}`, i+2), true); err != nil {
			t.Error(err)
		}
	}
}

func TestStatusApplyOutlivesASpecEditWithoutManagedFields(t *testing.T) {
	for name, s := range map[string]setup{"control": {}, "stripped": wirings["no managedFields"]} {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t).startQuiet(s)
			p := r.begin()
			defer p.end()
			r.foreign(`{"spec":{"value":"B"}}`)
			p.g.Status.Value = "id"
			r.must(r.gadgets.ServerSideApplyStatus(p.ctx, p.g, owner))
		})
	}
}

func TestAnApplyThatEmptiesNoStructIsNotRefused(t *testing.T) {
	t.Run("last label of an unstructured object", func(t *testing.T) {
		w := newWorld(t)
		c, u := looseCore(w, "ConfigMap", "c")
		u.SetLabels(map[string]string{"a": "b"})
		w.must(c.ServerSideApply(w.ctx, u, owner))
		unstructured.RemoveNestedField(u.Object, "metadata", "labels", "a")
		w.must(c.ServerSideApply(w.ctx, u, owner))
	})
	t.Run("struct that only looks empty", func(t *testing.T) {
		w := newWorld(t)
		w.must(pumps(w.other).ServerSideApply(w.ctx, &pump{ObjectMeta: w.controlled("p"), Spec: oddapi.PumpSpec{Backup: &oddapi.Backup{Target: "t"}}}, owner))
		w = w.startQuiet(hiding(owning(&pump{}), func(p *pump) { p.Spec.Backup.Target = "" })).begin().world()
		p := fetch(w, pumps(w.ours), "p")
		p.Spec.Note = "edited"
		w.must(pumps(w.ours).ServerSideApply(w.ctx, p, owner))
	})
}

func TestApplyOnTopKeepsTheirEditOfAnAtomicMap(t *testing.T) {
	inAndOut(t, &pump{}, func(w *world) {
		w.must(w.other.Create(w.ctx, &pump{ObjectMeta: w.controlled("p"), Spec: oddapi.PumpSpec{Selector: map[string]string{"a": "1"}}}))
	}, func(w *world) {
		p := &pump{ObjectMeta: w.named("p"), Spec: oddapi.PumpSpec{Note: "n"}}
		w.must(pumps(w.ours).ServerSideApply(w.ctx, p, owner))
		w.must(w.other.Patch(w.ctx, &pump{ObjectMeta: w.named("p")}, merge(`{"spec":{"selector":{"theirs":"1"}}}`)))
		p.Spec.Selector["ours"] = "1"
		w.keptOrRefused(pumps(w.ours).ServerSideApply(w.ctx, p, owner))
		equal(w, "their key", read(w, "p", &pump{}).Spec.Selector["theirs"], "1")
	})
}

func TestApplyingAnObjectThatWasWrittenInAnotherVersion(t *testing.T) {
	w := newWorld(t)
	gvk := schema.GroupVersionKind{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"}
	u := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"maxReplicas": int64(3),
		"scaleTargetRef": map[string]any{"apiVersion": "apps/v1", "kind": "Deployment", "name": "d"}}}}
	u.SetGroupVersionKind(gvk)
	u.SetNamespace(w.ns)
	u.SetName("h")
	w.must(w.other.Create(w.ctx, u))
	gvk.Version = "v1"
	c := write.Unstructured(w.ours, gvk)
	u = fetch(w, c, "h")
	w.must(unstructured.SetNestedField(u.Object, "e", "spec", "scaleTargetRef", "name"))
	_, plain := plainApply(w, u)
	w.must(plain)
	w.must(c.ServerSideApply(w.ctx, u, owner))
}

func TestAFieldThatWeNeverOwnedIsEditedBack(t *testing.T) {
	both(t, nil, func(w *world, g *gadget) {
		g.Spec.Port = 1
		w.must(w.gadgets.ServerSideApply(w.ctx, g, owner))
		w.must(w.gadgets.PatchStatus(w.ctx, g, phase("Ready")))
		g.Status.Value = "id"
		w.must(w.gadgets.ServerSideApplyStatus(w.ctx, g, owner))

		w.must(w.gadgets.PatchStatus(w.ctx, g, phase("Working")))
		g.Status.Phase = "Ready"
		w.must(w.gadgets.ServerSideApplyStatus(w.ctx, g, owner))
		equal(w, "phase", w.stored().Status.Phase, "Ready")

		w.foreign(`{"spec":{"value":"B"}}`)
		g = w.stored()
		g.Spec.Value = "A"
		w.must(w.gadgets.ServerSideApply(w.ctx, g, owner))
		equal(w, "value", w.stored().Spec.Value, "A")
	})
}

func TestAStaleObjectThatIsEditedBackConflicts(t *testing.T) {
	w := newWorld(t)
	deployments := ops.Deployments(w.ours)
	w.must(deployments.ServerSideApply(w.ctx, w.deployment(), owner))
	w.must(w.other.Patch(w.ctx, w.deployment(), merge(`{"spec":{"replicas":3}}`)))
	d := fetch(w, deployments, "dep")
	w.must(w.other.Patch(w.ctx, w.deployment(), merge(`{"spec":{"replicas":4}}`)))
	d.Spec.Replicas = new(int32(1))
	w.wantConflict(deployments.ServerSideApply(w.ctx, d, owner))
}

// The server lists port 80 before 443 in managedFields, and sorted JSON has them the other way round.
func TestTheOrderOfManagedFieldsIsNoChange(t *testing.T) {
	w := newWorld(t).startQuiet(owning(&corev1.Service{})).begin().world()
	services, s := ops.Services(w.ours), w.service()
	s.Spec.Ports = []corev1.ServicePort{{Name: "http", Port: 80}, {Name: "https", Port: 443}}
	w.must(services.ServerSideApply(w.ctx, s, owner))
	w.must(w.other.Patch(w.ctx, w.service(), merge(`{"metadata":{"labels":{"theirs":"x"}}}`)))
	s.Spec.PublishNotReadyAddresses = true
	w.must(services.ServerSideApply(w.ctx, s, owner))

	w.wire.Reset()
	w.must(services.Update(t.Context(), read(w, "svc", &corev1.Service{})))
	w.wantWrites()
}

func TestAnObjectRefreshedFromAStrippedCacheReportsDrift(t *testing.T) {
	r := newWorld(t).startQuiet(wirings["no managedFields"])
	apply := func(cm *corev1.ConfigMap) error {
		r.settle()
		p := r.begin()
		defer p.end()
		return ops.ConfigMaps(r.ours).ServerSideApply(p.ctx, cm, owner)
	}
	kept := r.child("c", r.stored())
	r.must(apply(kept.DeepCopy()))
	r.must(apply(kept)) // skipped, so kept does not show which fields are ours
	r.must(r.other.Patch(r.ctx, &corev1.ConfigMap{ObjectMeta: r.named("c")}, merge(`{"data":{"a":"drift"}}`)))
	r.wantConflict(apply(kept))
}

// All of these writes usually fall in one second, so managedFields do not tell them apart.
func TestAStaleObjectThatIsEditedBackToAnothersValueConflicts(t *testing.T) {
	w := newWorld(t)
	w.foreign(`{"spec":{"value":"X"}}`)
	w.must(w.gadgets.ServerSideApply(w.ctx, &gadget{ObjectMeta: w.named("k"), Spec: spec{Port: 1}}, owner))
	w.foreign(`{"spec":{"value":"B"}}`)
	g := w.stored()
	w.foreign(`{"spec":{"value":"C"}}`)
	g.Spec.Value = "X"
	w.wantConflict(w.gadgets.ServerSideApply(w.ctx, g, owner))
}

func TestAStatusWriteBetweenTwoAppliesHidesNoDrift(t *testing.T) {
	w := newWorld(t)
	kept := &gadget{ObjectMeta: w.named("k"), Spec: spec{Port: 1}}
	w.must(w.gadgets.ServerSideApply(w.ctx, kept, owner))
	w.foreign(`{"spec":{"port":100}}`)
	w.must(w.gadgets.PatchStatus(w.ctx, kept, phase("Ready")))
	if w.keptOrRefused(w.gadgets.ServerSideApply(w.ctx, kept, owner)) {
		equal(w, "port", w.stored().Spec.Port, 1)
	}
}
