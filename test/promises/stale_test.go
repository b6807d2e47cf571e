package promises

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/internal/testenv"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/opstest"
)

// parked triggers the gadget and shows that it waits while another key runs.
// The function that it returns waits for the gadget's pass.
func (r *rig) parked() func() *pass {
	r.Helper()
	next := r.request()
	j := &gadget{ObjectMeta: r.named("j")}
	for range 2 {
		n := r.passes.Of(client.ObjectKeyFromObject(j))
		r.pokes <- event.GenericEvent{Object: j}
		r.must(r.passes.Wait(r.ctx, client.ObjectKeyFromObject(j), n+1))
	}
	if len(r.holders) == 0 {
		r.Error("the gadget ran on a stale cache")
	}
	return next
}

func deadline(d time.Duration) func(*rig, *opsctrl.Builder) *opsctrl.Builder {
	return func(r *rig, b *opsctrl.Builder) *opsctrl.Builder { return standard(r, b).WithGateDeadline(d) }
}

func (r *rig) children(ctx context.Context, opts ...client.ListOption) (names []string) {
	r.Helper()
	list, err := ops.ConfigMaps(r.ours).List(ctx, append(opts, client.InNamespace(r.ns))...)
	r.must(err)
	for _, cm := range list.Items {
		if cm.Name != "sentinel" {
			names = append(names, cm.Name)
		}
	}
	return names
}

func TestFrozenCacheCausesNoConflict(t *testing.T) {
	for name, s := range map[string]setup{"plain": {}, "predicates": wirings["predicates"], "fifo": wirings["no priority queue"]} {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t).startQuiet(s)
			p, resume := r.begin(), r.wire.Pause()
			r.must(r.gadgets.Patch(p.ctx, p.g, func(g *gadget) { g.Labels = map[string]string{"a": "b"} }))
			p.end()
			next := r.parked()
			resume()
			p = next()
			var plain gadget
			r.must(r.mgr.GetCache().Get(p.ctx, r.key, &plain))
			plain.Status.Phase = "x"
			r.must(r.gadgets.UpdateStatus(p.ctx, &plain))
			r.wantWrites(200, 200)
		})
	}
}

func TestFrozenCacheCausesNoSecondChild(t *testing.T) {
	for _, lost := range []bool{false, true} {
		t.Run(map[bool]string{false: "answered", true: "response lost"}[lost], func(t *testing.T) {
			r := newWorld(t).startQuiet(setup{})
			p, resume := r.begin(), r.wire.Pause()
			cm := r.child("", p.g)
			if cm.GenerateName = "c-"; lost {
				r.loseResponse("create")
			}
			equal(r.world, "whether the create failed", ops.ConfigMaps(r.ours).Create(p.ctx, cm) != nil, lost)
			p.end()
			next := r.parked()
			resume()
			equal(r.world, "children", len(r.children(next().ctx)), 1)
		})
	}
}

func TestGateWaitsForDeletes(t *testing.T) {
	for _, how := range []string{"delete", "last finalizer"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t)
			cm := w.child("c", w.stored())
			if how != "delete" {
				cm.Finalizers = []string{"test.example/f"}
			}
			if w.must(w.other.Create(w.ctx, cm)); how != "delete" {
				w.must(w.other.Delete(w.ctx, cm))
			}
			r := w.startQuiet(setup{})
			p, resume := r.begin(), r.wire.Pause()
			if how == "delete" {
				w.must(ops.ConfigMaps(r.ours).Delete(p.ctx, &corev1.ConfigMap{ObjectMeta: w.named("c")}))
			} else {
				w.must(ops.ConfigMaps(r.ours).RemoveFinalizer(p.ctx, read(w, "c", cm), "test.example/f"))
			}
			equal(w, "children in the same pass", r.children(p.ctx), nil)
			p.end()
			next := r.parked()
			resume()
			equal(w, "children in the next", r.children(next().ctx), nil)
		})
	}
}

func TestAPassReadsItsOwnWrites(t *testing.T) {
	r := newWorld(t).startQuiet(setup{})
	p, maps := r.begin(), ops.ConfigMaps(r.ours)
	defer r.wire.Pause()()
	cm := r.child("c", p.g)
	r.must(maps.Create(p.ctx, cm))
	got, err := maps.Get(p.ctx, client.ObjectKeyFromObject(cm))
	r.must(err)
	equal(r.world, "child", got, cm)
	equal(r.world, "children", r.children(p.ctx), []string{"c"})
	equal(r.world, "labelled children", r.children(p.ctx, client.HasLabels{"a"}), nil)
	r.must(maps.Patch(p.ctx, got, func(cm *corev1.ConfigMap) { cm.Labels = map[string]string{"a": "b"} }))
	equal(r.world, "labelled children", r.children(p.ctx, client.HasLabels{"a"}), []string{"c"})
	r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("x")))
	g, err := r.gadgets.Get(p.ctx, r.key)
	r.must(err)
	equal(r.world, "phase", g.Status.Phase, "x")
	equal(r.world, "live reads", len(r.wire.Requests().Where(opstest.Request{Verb: "get"})), 0)

	r.must(maps.Delete(p.ctx, cm))
	equal(r.world, "children", r.children(p.ctx), nil)
	r.must(r.gadgets.Delete(p.ctx, g))
	if _, err := r.gadgets.Get(p.ctx, r.key); !apierrors.IsNotFound(err) {
		t.Errorf("got %v for a deleted gadget", err)
	}
}

func TestListByIndexWaitsForTheWrite(t *testing.T) {
	r := newWorld(t).startQuiet(withBuilder(func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
		r.must(r.mgr.GetFieldIndexer().IndexField(r.ctx, &corev1.ConfigMap{}, "a", func(o client.Object) []string {
			return []string{o.(*corev1.ConfigMap).Data["a"]}
		}))
		return deadline(2*time.Second)(r, b)
	}))
	p, resume := r.begin(), r.wire.Pause()
	r.must(ops.ConfigMaps(r.ours).Create(p.ctx, r.child("c", p.g)))
	equal(r.world, "children in a frozen cache, after the deadline", r.children(p.ctx, client.MatchingFields{"a": "1"}), nil)
	resume()
	equal(r.world, "children", r.children(p.ctx, client.MatchingFields{"a": "1"}), []string{"c"})
}

func TestWriteOutsideTheSelectorWaitsOnlyUntilTheDeadline(t *testing.T) {
	r := newWorld(t).startQuiet(setup{builder: deadline(2 * time.Second), manager: func(o *ctrl.Options) {
		selector, _ := labels.Parse("!hidden")
		o.Cache.ByObject = map[client.Object]cache.ByObject{&corev1.ConfigMap{}: {Label: selector}}
	}})
	hidden := func(p *pass) error {
		cm := r.child("c", p.g)
		cm.Labels = map[string]string{"hidden": "yes"}
		return ops.ConfigMaps(r.ours).ServerSideApply(p.ctx, cm, owner)
	}
	p := r.begin()
	r.must(hidden(p))
	p.end()
	r.must(hidden(r.parked()()))
	r.wantWrites(201)
}

func TestMissedDeadlineSkipsNothingAndLetsEchoesThrough(t *testing.T) {
	w := newWorld(t)
	w.foreignStatus(`{"count":0,"phase":"old"}`)
	r := w.startQuiet(withBuilder(deadline(50 * time.Millisecond)))
	p, resume := r.begin(), r.wire.Pause()
	r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("new")))
	p.end()
	p = r.begin()
	equal(w, "the stale phase", p.g.Status.Phase, "old")
	r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("old")))
	equal(w, "the stored phase", r.stored().Status.Phase, "old")
	p.end()
	resume()
	r.wantCaughtUp()
}

func TestAnotherClusterIsNotJudgedByThisCache(t *testing.T) {
	r := newWorld(t).startQuiet(withBuilder(deadline(100 * time.Millisecond)))
	far, err := testenv.Start(testenv.Options{})
	r.must(err)
	defer func() { r.must(far.Stop()) }()
	// Sharing the mapper makes the client look as much like the manager's as it can.
	remote, err := client.New(far.Config(), client.Options{Scheme: scheme, Mapper: r.mgr.GetRESTMapper()})
	r.must(err)
	r.must(remote.Create(r.ctx, &corev1.Namespace{ObjectMeta: ctrl.ObjectMeta{Name: r.ns}}))
	key := client.ObjectKey{Namespace: r.ns, Name: "c"}

	p := r.begin()
	r.must(ops.ConfigMaps(r.ours).ServerSideApply(p.ctx, r.child("c", p.g), owner))
	if _, err := ops.ConfigMaps(remote).Get(p.ctx, key); !apierrors.IsNotFound(err) {
		t.Errorf("got %v for an object that only this cluster has", err)
	}
	p.end()
	r.settle()
	p = r.begin()
	r.must(ops.ConfigMaps(remote).ServerSideApply(p.ctx, r.child("c", p.g), owner))
	p.end()
	r.must(remote.Patch(r.ctx, &corev1.ConfigMap{ObjectMeta: r.named("c")}, merge(`{"data":{"a":"drift"}}`)))
	p = r.begin()
	r.must(ops.ConfigMaps(remote).Patch(p.ctx, &corev1.ConfigMap{ObjectMeta: r.named("c")}, func(cm *corev1.ConfigMap) { cm.Data["a"] = "1" }))
	var there corev1.ConfigMap
	r.must(remote.Get(r.ctx, key, &there))
	equal(r.world, "remote data", there.Data["a"], "1")
}

func TestAddAndDeleteOutrunTheCreateResponse(t *testing.T) {
	for name, perNamespace := range map[string]bool{"one store": false, "a store for each namespace": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			r := w.startQuiet(setup{manager: func(o *ctrl.Options) {
				if perNamespace {
					o.Cache.DefaultNamespaces = map[string]cache.Config{w.ns: {}, "default": {}}
				}
			}})
			p := r.begin()
			cm := r.child("c", p.g)
			r.afterWrite("create", func() {
				r.must(r.other.Delete(r.ctx, r.child("c", p.g)))
				r.flush()
			})
			r.must(ops.ConfigMaps(r.ours).Create(p.ctx, cm))
			equal(w, "children", r.children(p.ctx), nil)
			p.end()
			r.wantPasses(1)
		})
	}
}

func TestDryRunsAreNotRecorded(t *testing.T) {
	r := newWorld(t).startQuiet(setup{})
	p, dry := r.begin(), client.NewDryRunClient(r.ours)
	r.must(errors.Join(
		ops.ConfigMaps(dry).Create(p.ctx, r.child("c", p.g)),
		ops.Gadgets(dry).PatchSpec(p.ctx, p.g.DeepCopy(), value("B")),
		ops.Gadgets(dry).Delete(p.ctx, p.g),
	))
	equal(r.world, "children", r.children(p.ctx), nil)
	p.end()
	r.wantPasses(0)
	equal(r.world, "value in the next pass, which no gate holds", r.begin().g.Spec.Value, "A")
}

func TestConcurrentWritesAnsweredOutOfOrder(t *testing.T) {
	r := newWorld(t).startQuiet(setup{})
	p, resume := r.begin(), func() {}
	second := p.g.DeepCopy()
	// The cache gets the first write and not the second.
	r.afterWrite("patch", func() {
		r.flush()
		resume = r.wire.Pause()
		r.must(r.gadgets.PatchStatus(p.ctx, second, phase("2")))
	})
	r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("1")))
	g, err := r.gadgets.Get(p.ctx, r.key)
	r.must(err)
	equal(r.world, "phase in the same pass", g.Status.Phase, "2")
	p.end()
	next := r.parked()
	resume()
	equal(r.world, "phase in the next", next().g.Status.Phase, "2")
}

func TestTheCacheSkipsOnlyWhatItWouldCorrect(t *testing.T) {
	w := newWorld(t)
	owned := w.child("owned", w.stored())
	owned.Data = nil
	w.must(w.other.Create(w.ctx, owned))
	for _, name := range []string{"mapped", "unmapped"} {
		w.must(w.other.Create(w.ctx, &corev1.ConfigMap{ObjectMeta: w.named(name)}))
	}
	r := w.startQuiet(withBuilder(func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
		return standard(r, b).Watches(&corev1.ConfigMap{}, mapNamed("mapped", w.key))
	}))
	p := r.begin()
	defer r.wire.Pause()()
	w.must(w.other.Patch(w.ctx, &corev1.ConfigMap{ObjectMeta: w.named("unmapped")}, merge(`{"data":{"k":"v"}}`)))
	for name, requests := range map[string]int{"owned": 0, "mapped": 1, "unmapped": 2} {
		w.wire.Reset()
		w.must(ops.ConfigMaps(r.ours).Patch(p.ctx, &corev1.ConfigMap{ObjectMeta: w.named(name)}, func(cm *corev1.ConfigMap) { cm.Data = nil }))
		equal(w, "requests for "+name, len(w.wire.Requests()), requests)
		equal(w, "data of "+name, read(w, name, &corev1.ConfigMap{}).Data, nil)
	}
}
