package promises

import (
	"context"
	"strconv"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/write"
)

// A rig's gate has a deadline beyond the test's own. So in this file, a pass that
// begins at all shows that the gate did not wait for the deadline.

var gateHidden = map[string]string{"hidden": "yes"}

// gateCaches holds ways to limit the manager's cache to one namespace.
var gateCaches = map[string]func(ns string) cache.Options{
	"DefaultNamespaces": func(ns string) cache.Options {
		return cache.Options{DefaultNamespaces: map[string]cache.Config{ns: {}}}
	},
	"ByObject": func(ns string) cache.Options {
		only := cache.ByObject{Namespaces: map[string]cache.Config{ns: {}}}
		return cache.Options{ByObject: map[client.Object]cache.ByObject{&gadget{}: only, &corev1.ConfigMap{}: only}}
	},
}

func gateHide(o *ctrl.Options) { o.Cache.DefaultLabelSelector, _ = labels.Parse("!hidden") }

func (w *world) gateCopyElsewhere() *corev1.ConfigMap {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.ns + "-other"}}
	w.must(w.other.Create(w.ctx, ns))
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: ns.Name, Name: "copy"}, Data: map[string]string{"a": "1"}}
}

func TestGateDoesNotWaitForAnotherNamespace(t *testing.T) {
	for name, limit := range gateCaches {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			r := w.startQuiet(setup{followUps: true, manager: func(o *ctrl.Options) { o.Cache = limit(w.ns) }})
			cm, maps := w.gateCopyElsewhere(), ops.ConfigMaps(r.ours)
			defer r.wire.Pause()() // no event may help
			p := r.begin()
			w.must(maps.Create(p.ctx, cm))
			p.end()
			p = r.begin()
			w.must(maps.Patch(p.ctx, cm, func(cm *corev1.ConfigMap) { cm.Data["a"] = "2" }))
			p.end()
			p = r.begin()
			w.must(write.Filtered(r.ours).Delete(p.ctx, cm))
			p.end()
			r.begin().end()
			w.wantWrites(201, 200, 200)
		})
	}
}

func TestGateOpensOnceALaterEventHasPassedAHiddenWrite(t *testing.T) {
	for _, name := range []string{"one store", "DefaultNamespaces"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			r := w.startQuiet(setup{followUps: true, manager: func(o *ctrl.Options) {
				if limit := gateCaches[name]; limit != nil {
					o.Cache = limit(w.ns)
				}
				gateHide(o)
			}})
			p, resume := r.begin(), r.wire.Pause() // a bookmark would open the gate too
			cm := r.child("c", p.g)
			cm.Labels = gateHidden
			w.must(ops.ConfigMaps(r.ours).Create(p.ctx, cm))
			p.end()
			next := r.parked()
			w.must(w.other.Create(w.ctx, &corev1.ConfigMap{ObjectMeta: w.named("maps-to-no-key")}))
			resume()
			equal(w, "cached children", r.children(next().ctx), []string{"maps-to-no-key"})
		})
	}
}

func TestAMissedDeadlineIsLoggedOnceForEachKind(t *testing.T) {
	var j journal
	w := newWorld(t)
	r := w.startQuiet(setup{
		followUps: true,
		manager:   func(o *ctrl.Options) { j.at(0).manager(o); gateHide(o) },
		builder: func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
			return deadline(50*time.Millisecond)(r, b).Owns(&corev1.Secret{}).Named(w.ns)
		},
	})
	defer r.wire.Pause()() // a bookmark would open the gate
	for i := range 3 {
		p, meta := r.begin(), metav1.ObjectMeta{Namespace: w.ns, Name: "n" + strconv.Itoa(i), Labels: gateHidden}
		w.must(ops.ConfigMaps(r.ours).Create(p.ctx, &corev1.ConfigMap{ObjectMeta: meta}))
		w.must(ops.Secrets(r.ours).Create(p.ctx, &corev1.Secret{ObjectMeta: meta}))
		p.end()
	}
	r.begin().end()
	equal(w, "missed deadlines", w.metric("opsgen_gate_deadlines_missed_total", w.ns), 6)
	equal(w, "lines about them", len(j.with("gate's deadline")), 2)
	for _, kind := range []string{"ConfigMap", "Secret"} {
		equal(w, "lines about a "+kind, len(j.with(kind+" "+w.ns+"/n0", `"likelyCause"="the cache's selector`, `"remedy"="make`)), 1)
	}
}

func TestGateDoesNotWaitForAChildThatCameAndWent(t *testing.T) {
	for _, o := range orders {
		t.Run(o.name, func(t *testing.T) {
			w := newWorld(t)
			r := w.startQuiet(setup{followUps: true, manager: func(o *ctrl.Options) { o.Cache = gateCaches["DefaultNamespaces"](w.ns) }})
			p, cm := r.begin(), &corev1.ConfigMap{ObjectMeta: w.named("maps-to-no-key")}
			resume := func() {}
			if o.late {
				resume = r.wire.Pause()
			}
			w.must(ops.ConfigMaps(r.ours).Create(p.ctx, cm))
			w.must(ops.ConfigMaps(r.ours).Delete(p.ctx, cm))
			p.end()
			next := r.request()
			resume()
			next().end()
			w.wantWrites(201, 200)
		})
	}
}

func TestListByIndexAfterAWriteThatTheCacheCannotHold(t *testing.T) {
	for _, name := range []string{"DefaultNamespaces", "ByObject", "selector"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			limit, cm := gateCaches[name], w.gateCopyElsewhere()
			r := w.startQuiet(setup{
				followUps: true,
				manager: func(o *ctrl.Options) {
					if limit != nil {
						o.Cache = limit(w.ns)
					}
					gateHide(o)
				},
				builder: func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
					w.must(r.mgr.GetFieldIndexer().IndexField(w.ctx, &corev1.ConfigMap{}, "a", func(o client.Object) []string {
						return []string{o.(*corev1.ConfigMap).Data["a"]}
					}))
					if limit == nil {
						// With no later event, only the deadline shows that the write will not come.
						b.WithGateDeadline(50 * time.Millisecond)
						cm.Namespace, cm.Labels = w.ns, gateHidden
					}
					return standard(r, b)
				},
			})
			p, byIndex := r.begin(), client.MatchingFields{"a": "1"}
			w.must(ops.ConfigMaps(r.ours).Create(p.ctx, cm))
			typed, err := ops.ConfigMaps(r.ours).List(p.ctx, byIndex)
			w.must(err)
			var plain corev1.ConfigMapList
			w.must(r.ours.List(p.ctx, &plain, byIndex))
			equal(w, "items of the plain list", len(plain.Items), 1)
			equal(w, "items", typed.Items, plain.Items)
		})
	}
}

// gateOwning starts a rig that also owns obj, and stores that.
func (w *world) gateOwning(obj client.Object, tune ...func(*opsctrl.Builder)) *rig {
	w.Helper()
	r := w.startQuiet(withBuilder(func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
		for _, f := range tune {
			f(b)
		}
		return standard(r, b).Owns(obj.DeepCopyObject().(client.Object)).Named(w.ns)
	}))
	obj.SetOwnerReferences(w.child("", w.stored()).OwnerReferences)
	w.must(w.other.Create(w.ctx, obj))
	r.wantPasses(1)
	return r
}

func TestAnEvictionThroughFilteredIsGated(t *testing.T) {
	w := newWorld(t)
	// With no kubelet, a Pod that has a node stays terminating.
	pod := &corev1.Pod{ObjectMeta: w.named("p"), Spec: corev1.PodSpec{NodeName: "n", Containers: []corev1.Container{{Name: "main", Image: "a:1"}}}}
	r := w.gateOwning(pod)
	p, resume := r.begin(), r.wire.Pause()
	w.must(write.Filtered(r.ours).SubResource("eviction").Create(p.ctx, pod, &policyv1.Eviction{}))
	pods, err := ops.Pods(r.ours).List(p.ctx)
	w.must(err)
	equal(w, "terminating in the same pass", len(pods.Items) == 1 && pods.Items[0].DeletionTimestamp != nil, true)
	p.end()
	next := r.parked()
	resume()
	w.must(r.ours.List(next().ctx, pods))
	equal(w, "terminating in the next pass", len(pods.Items) == 1 && pods.Items[0].DeletionTimestamp != nil, true)
}

func TestAScaleWriteThroughFilteredIsGatedAndFiltered(t *testing.T) {
	for name, scale := range map[string]func(context.Context, client.SubResourceClient, *appsv1.Deployment) error{
		"Update": func(ctx context.Context, c client.SubResourceClient, d *appsv1.Deployment) error {
			return c.Update(ctx, d, client.WithSubResourceBody(&autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: 5}}))
		},
		"Patch": func(ctx context.Context, c client.SubResourceClient, d *appsv1.Deployment) error {
			return c.Patch(ctx, d, merge(`{"spec":{"replicas":5}}`), client.WithSubResourceBody(&autoscalingv1.Scale{}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			d := w.deployment()
			r := w.gateOwning(d)
			p, resume := r.begin(), r.wire.Pause()
			w.must(scale(p.ctx, write.Filtered(r.ours).SubResource("scale"), d))
			p.end()
			next := r.parked()
			resume()
			p = next()
			w.must(r.ours.Get(p.ctx, client.ObjectKeyFromObject(d), d))
			equal(w, "cached replicas", *d.Spec.Replicas, 5)
			w.eventually("the echo to be dropped", func() bool { return w.metric("opsgen_events_total", w.ns, "echo") == 1 })
			p.end()
			r.wantPasses(0)
		})
	}
}

func TestGateWaitsOnlyForTheCacheThatHoldsAWrite(t *testing.T) {
	for name, given := range map[string]map[string]string{"the manager's": nil, "the second": gateHidden} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			var second cache.Cache
			r := w.startQuiet(setup{followUps: true, manager: gateHide, builder: func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
				options := gateCaches["DefaultNamespaces"](w.ns)
				options.Scheme, options.DefaultLabelSelector = scheme, labels.SelectorFromSet(gateHidden)
				var err error
				second, err = cache.New(w.wire.Config(), options)
				w.must(err)
				w.must(r.mgr.Add(second))
				return standard(r, b).WatchesRawSource(opsctrl.Kind[client.Object](b.Filter(), second, &corev1.ConfigMap{}, toOwner(r.mgr)))
			}})
			holder := r.mgr.GetCache()
			if given != nil {
				holder = second
			}
			p, resume := r.begin(), r.wire.Pause()
			cm := r.child("c", p.g)
			cm.Labels = given
			w.must(ops.ConfigMaps(r.ours).Create(p.ctx, cm))
			p.end()
			next := r.parked()
			resume()
			w.must(holder.Get(next().ctx, client.ObjectKeyFromObject(cm), cm))
		})
	}
}
