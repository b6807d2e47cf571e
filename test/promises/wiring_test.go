package promises

import (
	"context"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/internal/testenv"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/opstest"
)

func toOwner(mgr ctrl.Manager) handler.EventHandler {
	return handler.EnqueueRequestForOwner(mgr.GetScheme(), mgr.GetRESTMapper(), &gadget{})
}

// parts says which of a Filter's parts a stock builder gets.
type parts struct{ options, reconciler, handlers bool }

func (p parts) wire(r *rig, mgr ctrl.Manager) error {
	return p.wireTo(opsctrl.NewFilter(mgr, &gadget{}).OnePass().WithGateDeadline(10*patience), r, mgr)
}

func (p parts) wireTo(f *opsctrl.Filter, r *rig, mgr ctrl.Manager) error {
	b := ctrl.NewControllerManagedBy(mgr).Named("stock").WatchesRawSource(r.trigger)
	own, children := handler.EventHandler(&handler.EnqueueRequestForObject{}), toOwner(mgr)
	if p.handlers {
		own, children = f.Handler(&gadget{}, own), f.Handler(&corev1.ConfigMap{}, children)
	}
	if b.Watches(&gadget{}, own).Watches(&corev1.ConfigMap{}, children); p.options {
		b.WithOptions(f.Options(controller.Options{}))
	}
	if p.reconciler {
		return b.Complete(f.Reconciler(r))
	}
	return b.Complete(r)
}

func withBuilder(build func(*rig, *opsctrl.Builder) *opsctrl.Builder) setup {
	return setup{builder: build}
}

var wirings = map[string]setup{
	"watched twice": withBuilder(func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
		return standard(r, b).Watches(&gadget{}, &handler.EnqueueRequestForObject{})
	}),
	"also as metadata": withBuilder(func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
		return standard(r, b).WatchesMetadata(&gadget{}, &handler.EnqueueRequestForObject{})
	}),
	"children as metadata": withBuilder(func(_ *rig, b *opsctrl.Builder) *opsctrl.Builder {
		return b.For(&gadget{}).Owns(&corev1.ConfigMap{}, builder.OnlyMetadata, builder.MatchEveryOwner)
	}),
	"children as unstructured": withBuilder(func(_ *rig, b *opsctrl.Builder) *opsctrl.Builder {
		u := &unstructured.Unstructured{}
		u.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
		return b.For(&gadget{}).Owns(u)
	}),
	"predicates": withBuilder(func(_ *rig, b *opsctrl.Builder) *opsctrl.Builder {
		return b.For(&gadget{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
			Owns(&corev1.ConfigMap{}).WithEventFilter(predicate.ResourceVersionChangedPredicate{})
	}),
	"raw source": withBuilder(func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
		return b.For(&gadget{}).WatchesRawSource(opsctrl.Kind(b.Filter(), r.mgr.GetCache(), &corev1.ConfigMap{},
			handler.TypedEnqueueRequestForOwner[*corev1.ConfigMap](scheme, r.mgr.GetRESTMapper(), &gadget{})))
	}),
	"no priority queue": {manager: func(o *ctrl.Options) { o.Controller.UsePriorityQueue = new(false) }},
	"read your writes": {manager: func(o *ctrl.Options) {
		o.Client.Cache, _ = testenv.ReadYourWrites()
	}},
	"no managedFields": {manager: func(o *ctrl.Options) { o.Cache.DefaultTransform = cache.TransformStripManagedFields() }},
	"stock builder":    {wire: parts{true, true, true}.wire},
	"with built-ins": withBuilder(func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
		return standard(r, b).Owns(&appsv1.Deployment{}).Owns(&corev1.Service{})
	}),
}

func TestEveryWiringFiltersAndGates(t *testing.T) {
	for name, s := range wirings {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t).startQuiet(s)
			cm := r.child("c", r.stored())
			writeAll := func(p *pass, data string) {
				r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase(data)))
				cm = r.child("c", p.g)
				cm.Data["a"] = data
				for range 2 {
					r.must(ops.ConfigMaps(r.ours).ServerSideApply(p.ctx, cm, owner))
				}
				p.end()
			}
			for _, data := range []string{"1", "2"} {
				writeAll(r.begin(), data)
				r.wantPasses(0)
			}
			p, resume := r.begin(), r.wire.Pause()
			writeAll(p, "3")
			r.wantWrites(200, 201, 200, 200, 200, 200)
			next := r.parked()
			resume()
			p = next()
			equal(r.world, "phase", p.g.Status.Phase, "3")
			p.end()
			r.wantPasses(0)

			r.must(r.other.Patch(r.ctx, cm, merge(`{"data":{"a":"drift"}}`)))
			r.wantPasses(1)
			r.foreign(`{"spec":{"value":"B"}}`)
			r.wantCaughtUp()
		})
	}
}

func TestIncompleteWiringFiltersNothing(t *testing.T) {
	for name, wire := range map[string]func(*rig, ctrl.Manager) error{
		"no options":    parts{false, true, true}.wire,
		"no reconciler": parts{true, false, true}.wire,
		"no handlers":   parts{true, true, false}.wire,
		"two controllers": func(r *rig, mgr ctrl.Manager) error {
			f := opsctrl.NewFilter(mgr, &gadget{})
			idle := reconcileFunc(func(context.Context, client.ObjectKey) error { return nil })
			r.must(ctrl.NewControllerManagedBy(mgr).For(&gadget{}).Complete(f.Reconciler(idle)))
			return parts{true, true, true}.wireTo(f, r, mgr)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t).startQuiet(setup{wire: wire})
			p := r.begin()
			r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("x")))
			p.end()
			r.wantPasses(1)
		})
	}
}

func TestWatchAddedAfterStart(t *testing.T) {
	var (
		c controller.Controller
		f *opsctrl.Filter
	)
	r := newWorld(t).startQuiet(setup{wire: func(r *rig, mgr ctrl.Manager) (err error) {
		b := opsctrl.NewControllerManagedBy(mgr).OnePass().WatchesRawSource(r.trigger)
		f = b.Filter()
		c, err = standard(r, b).Build(r)
		return err
	}})
	handled := make(chan struct{}, 2)
	src := opsctrl.Kind[client.Object](f, r.mgr.GetCache(), &corev1.Secret{}, handler.Funcs{
		CreateFunc: func(_ context.Context, _ event.CreateEvent, q workqueue.TypedRateLimitingInterface[ctrl.Request]) {
			q.Add(ctrl.Request{NamespacedName: r.key})
			handled <- struct{}{}
		},
	})
	r.must(c.Watch(src))
	r.must(src.WaitForSync(r.ctx))
	p := r.begin()
	r.must(ops.Secrets(r.ours).Create(p.ctx, &corev1.Secret{ObjectMeta: r.named("ours")}))
	p.end()
	<-handled
	r.wantPasses(0)
	r.must(r.other.Create(r.ctx, &corev1.Secret{ObjectMeta: r.named("theirs")}))
	r.wantPasses(1)
}

func TestWritesStartNoInformer(t *testing.T) {
	r := newWorld(t).startQuiet(wirings["children as metadata"])
	p := r.begin()
	secret, cm := &corev1.Secret{ObjectMeta: r.named("s")}, r.child("c", p.g)
	r.must(ops.Secrets(r.ours).Create(p.ctx, secret))
	r.must(ops.Secrets(r.ours).AddFinalizer(p.ctx, &corev1.Secret{ObjectMeta: r.named("s")}, "test.example/f"))
	r.must(ops.ConfigMaps(r.ours).Create(p.ctx, cm))
	r.must(ops.ConfigMaps(r.ours).Update(p.ctx, cm))
	p.end()
	r.begin().end()
	for _, verb := range []string{"list", "watch"} {
		equal(r.world, verb+" requests", len(r.wire.Requests().Where(opstest.Request{Verb: verb})), 0)
	}
}

func TestKindWithoutStatusSubresource(t *testing.T) {
	w := newWorld(t)
	note := &testapi.Note{ObjectMeta: w.named("k")}
	w.must(w.other.Create(w.ctx, note))
	r := w.startQuiet(setup{wire: func(r *rig, mgr ctrl.Manager) error {
		return opsctrl.NewControllerManagedBy(mgr).For(&testapi.Note{}).OnePass().WatchesRawSource(r.trigger).
			Watches(&gadget{}, &handler.EnqueueRequestForObject{}).Watches(&corev1.ConfigMap{}, toOwner(mgr)).Complete(r)
	}})
	notes := ops.Notes(r.ours)
	p := r.begin()
	w.must(notes.PatchSpec(p.ctx, note, func(*testapi.NoteText) {}))
	w.wantWrites()
	w.must(notes.Patch(p.ctx, note, func(n *testapi.Note) { n.Status.Text = "beat" }))
	p.end()
	w.eventually("the cache", func() bool { n, err := notes.Get(w.ctx, w.key); return err == nil && n.Status.Text == "beat" })
	r.wantPasses(0)
}

func TestBuilderRefusesMisuse(t *testing.T) {
	r := newWorld(t).start(setup{})
	fresh := func() *opsctrl.Builder { return opsctrl.NewControllerManagedBy(r.mgr) }
	type unknown struct{ metav1.PartialObjectMetadata }
	for want, err := range map[string]error{
		"For was called twice":  fresh().For(&gadget{}).For(&gadget{}).Complete(r),
		"Owns needs For":        fresh().Named("n").Owns(&gadget{}).Complete(r),
		"no watches":            fresh().Named("n").Complete(r),
		"Named()":               fresh().Watches(&gadget{}, &handler.EnqueueRequestForObject{}).Complete(r),
		"non-nil Reconciler":    fresh().For(&gadget{}).Complete(nil),
		"non-nil Manager":       opsctrl.NewControllerManagedBy(nil).For(&gadget{}).Complete(r),
		"gate deadline":         fresh().For(&gadget{}).WithGateDeadline(0).Complete(r),
		"no kind is registered": fresh().For(&unknown{}).Complete(r),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// spy is a priority queue that reports the priority of each add of the gadget.
type spy struct {
	priorityqueue.PriorityQueue[ctrl.Request]
	priorities chan int
}

func (s spy) AddWithOpts(opts priorityqueue.AddOpts, reqs ...ctrl.Request) {
	if reqs[0].Name == "k" {
		s.priorities <- ptr.Deref(opts.Priority, 0)
	}
	s.PriorityQueue.AddWithOpts(opts, reqs...)
}

func TestBuilderKeepsPrioritiesAndConcurrency(t *testing.T) {
	var j journal
	s, priorities := j.at(0), make(chan int, 100)
	logged := s.manager
	s.manager = func(o *ctrl.Options) {
		logged(o)
		o.Controller.GroupKindConcurrency = map[string]int{"Gadget.test.opsgen.example": 7}
	}
	s.builder = func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
		type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
		return standard(r, b).WithOptions(controller.Options{NewQueue: func(string, workqueue.TypedRateLimiter[ctrl.Request]) queue {
			return spy{priorityqueue.New[ctrl.Request](r.ns), priorities}
		}})
	}
	r := newWorld(t).startQuiet(s)
	foreignChanges["spec"](r.world)
	equal(r.world, "priorities of the initial list and of a change", []int{<-priorities, <-priorities}, []int{handler.LowPriority, 1})
	equal(r.world, "lines with the worker count", len(j.with(`"worker count"=7`)), 1)
}
