package promises

import (
	"context"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/write"
)

// In these tests, several different copies of an object share one name or version.

func TestCachedObjectKeepsItsLockAfterOurApply(t *testing.T) {
	r := newWorld(t).startQuiet(setup{})
	p := r.begin()
	r.must(r.gadgets.ServerSideApply(p.ctx, &gadget{ObjectMeta: r.named("k"), Spec: spec{Port: 1}}, owner))
	p.end()
	r.await(1)
	p = r.begin()
	r.foreign(`{"spec":{"port":100}}`)
	p.g.Labels = map[string]string{"a": "b"}
	r.wantConflict(r.gadgets.ServerSideApply(p.ctx, p.g, owner))
	equal(r.world, "their port", r.stored().Spec.Port, 100)
}

func TestApplyOfAReadObjectDoesNotRecreateIt(t *testing.T) {
	w := newWorld(t)
	r := w.startQuiet(setup{})
	p := r.begin()
	w.must(w.gadgets.ServerSideApplyStatus(p.ctx, &gadget{ObjectMeta: w.named("k"), Status: status{Phase: "Ready"}}, owner))
	p.end()
	p = r.begin()
	resume := w.wire.Pause()
	w.must(w.other.Delete(w.ctx, &gadget{ObjectMeta: w.named("k")}))
	p.g.Finalizers = []string{"example.com/f"}
	err := w.gadgets.ServerSideApply(p.ctx, p.g, owner)
	back := &gadget{}
	if w.other.Get(w.ctx, w.key, back) == nil {
		t.Errorf("err=%v: the deleted object is back, spec %+v", err, back.Spec)
	}
	resume()
	p.end()
}

func TestEditBackToAnEarlierValueAfterASpecEdit(t *testing.T) {
	for _, how := range []string{"Commit", "PatchStatus"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t)
			r := w.startQuiet(setup{})
			p := r.begin()
			defer p.end()
			tracked := w.gadgets.Track(p.g)
			w.foreign(`{"spec":{"value":"B"}}`)
			// managedFields count seconds, so several of these writes look alike there.
			for _, name := range []string{"Ready", "Working", "Ready", "Working", "Ready"} {
				p.g.Status.Phase = name
				if how == "Commit" {
					w.must(tracked.Commit(p.ctx))
				} else {
					w.must(w.gadgets.PatchStatus(p.ctx, p.g, func(*status) {}))
				}
				equal(w, "phase", w.stored().Status.Phase, name)
			}
		})
	}
}

func hideAnnotation(o *ctrl.Options) {
	o.Cache.DefaultTransform = func(in any) (any, error) {
		if obj, ok := in.(client.Object); ok {
			a := obj.GetAnnotations()
			delete(a, "hidden")
			obj.SetAnnotations(a)
		}
		return in, nil
	}
}

func TestRemovingWhatTheCacheHidesFromALiveObject(t *testing.T) {
	for _, how := range []string{"Update", "Commit", "Callback"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t)
			w.foreign(`{"metadata":{"annotations":{"hidden":"x","shown":"y"}}}`)
			r := w.startQuiet(setup{manager: hideAnnotation})
			p := r.begin()
			defer p.end()
			g := &gadget{}
			w.must(r.mgr.GetAPIReader().Get(p.ctx, w.key, g))
			switch how {
			case "Update":
				delete(g.Annotations, "hidden")
				w.must(w.gadgets.Update(p.ctx, g))
			case "Commit":
				tracked := w.gadgets.Track(g)
				delete(g.Annotations, "hidden")
				g.Labels = map[string]string{"a": "b"}
				w.must(tracked.Commit(p.ctx))
			default:
				w.must(w.gadgets.Patch(p.ctx, g, func(g *gadget) { delete(g.Annotations, "hidden") }))
			}
			equal(w, "annotations", w.stored().Annotations, map[string]string{"shown": "y"})
		})
	}
}

// Such an object is just like the cache's copy, of which nothing was removed.
func TestRemovingInPlaceWhatTheCacheHidesIsNotMissed(t *testing.T) {
	w := newWorld(t)
	w.foreign(`{"metadata":{"annotations":{"hidden":"x","shown":"y"}}}`)
	r := w.startQuiet(setup{manager: hideAnnotation})
	p := r.begin()
	defer p.end()
	g := &gadget{}
	w.must(r.mgr.GetAPIReader().Get(p.ctx, w.key, g))
	delete(g.Annotations, "hidden")
	err := w.gadgets.Patch(p.ctx, g, func(*gadget) {})
	if w.wantConflict(err); !strings.Contains(err.Error(), "callback") {
		w.Errorf("%q gives no remedy", err)
	}
	w.must(w.gadgets.PatchStatus(p.ctx, g, phase("x")))
}

func TestUnstructuredTakesAnyGoValue(t *testing.T) {
	for _, how := range []string{"plain", "Create", "Update", "CreateOrPatch", "Apply"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t)
			defer func() {
				if p := recover(); p != nil {
					t.Errorf("panic: %v", p)
				}
			}()
			gvk := testapi.GroupVersion.WithKind("Gadget")
			c, u := write.Unstructured(w.ours, gvk), &unstructured.Unstructured{}
			u.SetGroupVersionKind(gvk)
			u.SetNamespace(w.ns)
			u.SetName("u")
			set := func(u *unstructured.Unstructured) error {
				u.Object["spec"] = map[string]any{"port": 80, "tags": []string{"a"}}
				return nil
			}
			switch how {
			case "plain":
				_ = set(u)
				w.must(w.ours.Create(w.ctx, u))
			case "Create":
				_ = set(u)
				w.must(c.Create(w.ctx, u))
			case "Apply":
				_ = set(u)
				w.must(c.ServerSideApply(w.ctx, u, owner))
			case "Update":
				_ = set(read(w, "k", u))
				w.must(c.Update(w.ctx, u))
			default:
				_, err := c.CreateOrPatch(w.ctx, u, set)
				w.must(err)
			}
		})
	}
}

func TestZeroStatusOverAStatusThatTheCacheLacks(t *testing.T) {
	w := newWorld(t)
	r := w.startQuiet(setup{})
	p := r.begin()
	defer p.end()
	defer w.wire.Pause()()
	w.foreignStatus(`{"count":5}`)
	err := w.gadgets.PatchStatus(p.ctx, p.g, func(s *status) { s.Count = 0 })
	if got := w.stored().Status.Count; err == nil && got != 0 {
		t.Errorf("nil error, count=%d, writes %v", got, w.wire.Requests().Writes())
	}
}

func TestFakeClientsShareNoMemory(t *testing.T) {
	ctx := context.Background()
	for i, version := range []string{"999", "1000"} {
		meta := metav1.ObjectMeta{Namespace: "default", Name: "c", UID: "test-uid", ResourceVersion: version}
		c := fake.NewClientBuilder().WithScheme(scheme).WithObjects(&corev1.ConfigMap{ObjectMeta: meta}).Build()
		cm := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "c"}, Data: map[string]string{"a": "1"}}
		if err := ops.ConfigMaps(c).ServerSideApply(ctx, cm, owner); err != nil {
			t.Fatal(err)
		}
		if _ = c.Get(ctx, client.ObjectKeyFromObject(cm), cm); cm.Data["a"] != "1" {
			t.Errorf("client %d: the apply was skipped", i)
		}
	}
}

func TestUnstructuredScaleOnTheFake(t *testing.T) {
	w := newWorld(t)
	d := w.deployment()
	d.Spec.Replicas = new(int32(1))
	f := fake.NewClientBuilder().WithScheme(scheme).WithObjects(d).Build()
	c := write.Unstructured(f, schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"})
	u, err := c.Get(w.ctx, client.ObjectKeyFromObject(d))
	w.must(err)
	w.must(c.Scale(w.ctx, u, 5))
	w.must(f.Get(w.ctx, client.ObjectKeyFromObject(d), d))
	equal(w, "replicas", *d.Spec.Replicas, 5)
}

// After a write, the caller's object shows what the cache hides. Removing that is an edit.
func TestRemovingOurOwnHiddenAnnotation(t *testing.T) {
	w := newWorld(t)
	r := w.startQuiet(setup{manager: hideAnnotation})
	p := r.begin()
	defer p.end()
	tracked := w.gadgets.Track(p.g)
	p.g.Annotations = map[string]string{"hidden": "x", "shown": "y"}
	w.must(tracked.Commit(p.ctx))
	r.flush()
	delete(p.g.Annotations, "hidden")
	w.must(tracked.Commit(p.ctx))
	equal(w, "annotations", w.stored().Annotations, map[string]string{"shown": "y"})
}

func TestUnstructuredInAnotherVersionThanTheWatch(t *testing.T) {
	w := newWorld(t)
	hpa := func(version string) *unstructured.Unstructured {
		u := &unstructured.Unstructured{}
		u.SetGroupVersionKind(schema.GroupVersionKind{Group: "autoscaling", Version: version, Kind: "HorizontalPodAutoscaler"})
		u.SetNamespace(w.ns)
		u.SetName("h")
		return u
	}
	u := hpa("v1")
	u.SetOwnerReferences(w.child("h", w.stored()).OwnerReferences)
	u.Object["spec"] = map[string]any{"maxReplicas": 3, "targetCPUUtilizationPercentage": 50, "scaleTargetRef": map[string]any{"apiVersion": "apps/v1", "kind": "Deployment", "name": "d"}}
	w.must(w.other.Create(w.ctx, u))
	r := w.startQuiet(setup{builder: func(r *rig, b *opsctrl.Builder) *opsctrl.Builder { return standard(r, b).Owns(hpa("v1")) }})
	p := r.begin()
	defer p.end()
	v2 := read(w, "h", hpa("v2"))
	c := write.Unstructured(w.ours, v2.GroupVersionKind())
	w.must(c.Patch(p.ctx, v2, func(u *unstructured.Unstructured) { unstructured.RemoveNestedField(u.Object, "spec", "metrics") }))
	got, _, _ := unstructured.NestedInt64(read(w, "h", hpa("v1")).Object, "spec", "targetCPUUtilizationPercentage")
	if got == 50 {
		t.Errorf("the metrics were not removed; writes %v", w.wire.Requests().Writes())
	}
}
