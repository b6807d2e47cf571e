package promises

import (
	"context"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/opsgen/opsgen/internal/testenv"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/opstest"
)

// rig is a world with a controller for gadgets and their config maps, whose
// passes a test can hold open and write in.
type rig struct {
	*world
	mgr    ctrl.Manager
	passes opstest.Passes
	// trigger starts a pass without any watch event.
	trigger source.Source

	pokes   chan event.GenericEvent
	holders chan chan *pass
	script  func(context.Context, *rig, *gadget) error
	counted int
	mark    int64

	mu   sync.Mutex
	seen *gadget // by the last pass; nil if it found none
}

// setup varies a rig. Each field may be nil.
type setup struct {
	manager func(*ctrl.Options)
	// builder replaces For and Owns.
	builder func(*rig, *opsctrl.Builder) *opsctrl.Builder
	// wire replaces the builder.
	wire func(*rig, ctrl.Manager) error
	// reconcile runs in each pass that no test holds.
	reconcile func(context.Context, *rig, *gadget) error
	// followUps leaves them on. Without them, every pass has a cause that a test can name.
	followUps bool
}

func standard(_ *rig, b *opsctrl.Builder) *opsctrl.Builder {
	return b.For(&gadget{}).Owns(&corev1.ConfigMap{})
}

// start runs the controller until it has reconciled the gadget once.
func (w *world) start(s setup) *rig {
	w.Helper()
	r := &rig{world: w, pokes: make(chan event.GenericEvent), holders: make(chan chan *pass, 1)}
	r.trigger = source.Channel(r.pokes, &handler.EnqueueRequestForObject{})
	sentinel := &gadget{ObjectMeta: w.named("sentinel")}
	w.must(w.other.Create(w.ctx, sentinel))
	w.must(w.other.Create(w.ctx, w.child("sentinel", sentinel)))

	options := ctrl.Options{
		Scheme:     scheme,
		Cache:      cache.Options{DefaultFieldSelector: fields.OneTermEqualSelector("metadata.namespace", w.ns)},
		Controller: config.Controller{MaxConcurrentReconciles: 2},
	}
	if s.manager != nil {
		s.manager(&options)
	}
	var err error
	r.mgr, err = testenv.NewManager(w.wire.Config(), options)
	w.must(err)
	w.use(r.mgr.GetClient())
	r.script = s.reconcile
	if s.builder == nil {
		s.builder = standard
	}
	if s.wire != nil {
		w.must(s.wire(r, r.mgr))
	} else {
		// No test may pass because the gate gave up.
		b := opsctrl.NewControllerManagedBy(r.mgr).WithGateDeadline(10 * patience).WatchesRawSource(r.trigger)
		if !s.followUps {
			b.OnePass()
		}
		w.must(s.builder(r, b).Complete(r))
	}
	stop := testenv.Run(r.mgr)
	w.Cleanup(func() { w.must(stop()) })
	r.await(1)
	return r
}

// startQuiet is start for a controller that does nothing by itself.
func (w *world) startQuiet(s setup) *rig {
	w.Helper()
	r := w.start(s)
	r.settle()
	w.wire.Reset()
	return r
}

// pass is a call of Reconcile that is being held open.
type pass struct {
	ctx  context.Context
	g    *gadget
	rig  *rig
	last chan func() error
}

func (r *rig) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	return r.passes.Count(reconcileFunc(r.reconcile)).Reconcile(ctx, req)
}

type reconcileFunc func(context.Context, client.ObjectKey) error

func (f reconcileFunc) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	return ctrl.Result{}, f(ctx, req.NamespacedName)
}

func (r *rig) reconcile(ctx context.Context, key client.ObjectKey) error {
	if key != r.key {
		return nil
	}
	g, err := r.gadgets.Get(ctx, key)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	r.mu.Lock()
	r.seen = g.DeepCopy()
	r.mu.Unlock()
	select {
	case holder := <-r.holders:
		p := &pass{ctx: ctx, g: g, rig: r, last: make(chan func() error)}
		holder <- p
		select {
		case last := <-p.last:
			return last()
		case <-ctx.Done():
		}
	default:
		if r.script != nil && g != nil {
			return r.script(ctx, r, g)
		}
	}
	return nil
}

func (r *rig) poke() { r.pokes <- event.GenericEvent{Object: &gadget{ObjectMeta: r.named("k")}} }

// request asks for a pass and returns a function that waits for it to begin.
func (r *rig) request() func() *pass {
	holder := make(chan *pass, 1)
	r.holders <- holder
	r.poke()
	return func() *pass {
		r.Helper()
		select {
		case p := <-holder:
			return p
		case <-r.ctx.Done():
			r.Fatal("the pass never began")
			return nil
		}
	}
}

func (r *rig) begin() *pass { return r.request()() }

func (p *pass) end() { p.endWith(func() error { return nil }) }

func (p *pass) endWith(last func() error) {
	p.last <- last
	p.rig.await(1)
}

// await waits for n more passes of the gadget to end.
func (r *rig) await(n int) {
	r.Helper()
	r.counted += n
	r.must(r.passes.Wait(r.ctx, r.key, r.counted))
}

// flush returns once the controller has handled every event so far. Events of
// one kind are handled in order, so it changes a sentinel of each kind and waits
// for the passes that follow.
func (r *rig) flush() {
	r.Helper()
	sentinel := client.ObjectKey{Namespace: r.ns, Name: "sentinel"}
	for _, obj := range []client.Object{&gadget{ObjectMeta: r.named("sentinel")}, &corev1.ConfigMap{ObjectMeta: r.named("sentinel")}} {
		r.mark++
		patch := merge(`{"data":{"mark":"%d"}}`, r.mark)
		if _, ok := obj.(*gadget); ok {
			patch = merge(`{"spec":{"value":%q}}`, strconv.FormatInt(r.mark, 10))
		}
		before := r.passes.Of(sentinel)
		r.must(r.other.Patch(r.ctx, obj, patch))
		r.must(r.passes.Wait(r.ctx, sentinel, before+1))
	}
}

// settle waits until nothing more happens, and returns how many passes that took.
func (r *rig) settle() int {
	r.Helper()
	start := r.counted
	for {
		r.flush()
		r.eventually("the passes to end", func() bool { return r.passes.Running() == 0 })
		n := r.passes.Of(r.key)
		if n == r.counted {
			return n - start
		}
		if r.counted = n; n > start+20 {
			r.Fatal("the controller does not settle")
		}
	}
}

// wantPasses checks how many more passes there are before the controller rests.
func (r *rig) wantPasses(n int) {
	r.Helper()
	r.await(n)
	if extra := r.settle(); extra != 0 {
		r.Errorf("got %d passes, want %d", n+extra, n)
	}
}

// wantCaughtUp checks that a further pass runs, and that the last one sees what is stored.
func (r *rig) wantCaughtUp() {
	r.Helper()
	r.await(1)
	r.settle()
	equal(r.world, "the version that the last pass saw", r.last().ResourceVersion, r.stored().ResourceVersion)
}

func (r *rig) last() *gadget {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.seen
}

// order says whether events are handled while the pass still waits for its
// response, or arrive only after the pass.
type order struct {
	name string
	late bool
}

var orders = []order{{"event first", false}, {"response first", true}}

// inFlight runs write in p with the events in this order, and ends p. also, if
// not nil, runs once the write has committed.
func (o order) inFlight(p *pass, verb string, write func() error, also func()) {
	r := p.rig
	r.Helper()
	if o.late {
		defer r.wire.Pause()()
	}
	r.afterWrite(verb, func() {
		if also != nil {
			also()
		}
		if !o.late {
			r.flush()
		}
	})
	r.must(write())
	p.end()
}
