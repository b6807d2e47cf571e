package cost

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/opstest"
)

type requestQueue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// turnstile is a queue that hands out only the key that it was last given, and then says that it is shut down.
type turnstile struct {
	priorityqueue.PriorityQueue[ctrl.Request]
	next *ctrl.Request
}

func (*turnstile) Done(ctrl.Request) {}

func (t *turnstile) GetWithPriority() (req ctrl.Request, priority int, shutdown bool) {
	if t.next == nil {
		return req, 0, true
	}
	req, t.next = *t.next, nil
	return req, 0, false
}

// bench is a running cache, and a filter with default settings whose passes its user starts.
type bench struct {
	tb     testing.TB
	mgr    ctrl.Manager
	wire   *opstest.Wire
	direct client.Client
	ns     string
	// parent is the gadget that is reconciled, once there is one.
	parent *testapi.Gadget

	filter  *opsctrl.Filter
	inner   turnstile
	queue   requestQueue
	wrapped reconcile.Reconciler
	work    operation
}

// operation is what is done in a pass.
type operation = func(context.Context) error

// setup varies a bench.
type setup struct {
	// canned answers the client's requests in place of the server.
	canned  *canned
	manager func(o *ctrl.Options, namespace string)
}

func newBench(tb testing.TB, s setup) *bench {
	tb.Helper()
	n := &bench{tb: tb, wire: opstest.Tap(server.Config())}
	var err error
	n.direct, err = client.New(server.Config(), client.Options{Scheme: testapi.Scheme()})
	n.must(err)
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "micro-"}}
	n.must(n.direct.Create(tb.Context(), ns))
	n.ns = ns.Name

	options := ctrl.Options{
		Scheme:  testapi.Scheme(),
		Metrics: metrics.Options{BindAddress: "0"},
		Cache:   cache.Options{DefaultFieldSelector: fields.OneTermEqualSelector("metadata.namespace", n.ns)},
		Logger:  funcr.New(func(string, string) {}, funcr.Options{}), // a real logger, with debug off
	}
	if s.canned != nil {
		options.Client.HTTPClient = &http.Client{Transport: s.canned}
	}
	if s.manager != nil {
		s.manager(&options, n.ns)
	}
	n.mgr, err = ctrl.NewManager(n.wire.Config(), options)
	n.must(err)
	n.wireFilter()

	var running sync.WaitGroup
	running.Go(func() {
		if err := n.mgr.Start(tb.Context()); err != nil {
			tb.Error(err)
		}
	})
	tb.Cleanup(running.Wait)
	n.mgr.GetCache().WaitForCacheSync(tb.Context())
	return n
}

func (n *bench) wireFilter() {
	n.filter = opsctrl.NewFilter(n.mgr, &testapi.Gadget{}).WithGateDeadline(time.Hour)
	n.filter.Handler(&testapi.Gadget{}, &handler.EnqueueRequestForObject{})
	n.informer(&testapi.Gadget{})
	for _, kind := range []client.Object{&appsv1.Deployment{}, &corev1.ConfigMap{}, &corev1.Pod{}, &corev1.Secret{}} {
		n.filter.Owns(kind)
		n.informer(kind)
	}
	n.wrapped = n.filter.Reconciler(reconcile.Func(func(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
		return ctrl.Result{}, n.work(ctx)
	}))
	n.inner.PriorityQueue = priorityqueue.New[ctrl.Request]("")
	n.tb.Cleanup(n.inner.ShutDown)
	n.queue = n.filter.Options(controller.Options{
		NewQueue: func(string, workqueue.TypedRateLimiter[ctrl.Request]) requestQueue { return &n.inner },
	}).NewQueue("micro", nil)
}

func (n *bench) must(err error) {
	if err != nil {
		n.tb.Helper()
		n.tb.Fatal(err)
	}
}

func (n *bench) informer(kind client.Object) cache.Informer {
	informer, err := n.mgr.GetCache().GetInformer(n.tb.Context(), kind)
	n.must(err)
	return informer
}

func (n *bench) request(name string) ctrl.Request {
	return ctrl.Request{NamespacedName: client.ObjectKey{Namespace: n.ns, Name: name}}
}

// tryPass runs work as a pass for the named key, unless the gate parks that.
func (n *bench) tryPass(name string, work operation) (ran bool) {
	n.inner.next, n.work = new(n.request(name)), work
	req, parked := n.queue.Get()
	if !parked {
		defer n.queue.Done(req)
		_, err := n.wrapped.Reconcile(context.Background(), req)
		n.must(err)
	}
	return !parked
}

// pass waits for the gate, and runs work as a pass for the named key.
func (n *bench) pass(name string, work operation) {
	n.await("the gate", func() bool { return n.tryPass(name, work) })
}

func (n *bench) await(what string, done func() bool) {
	for start := time.Now(); !done(); time.Sleep(200 * time.Microsecond) {
		if time.Since(start) > time.Minute {
			n.tb.Fatal("gave up waiting for " + what)
		}
	}
}

// cached waits until the cache has obj as it is stored, and reads it into obj.
func (n *bench) cached(obj client.Object) {
	key, stored := client.ObjectKeyFromObject(obj), &metav1.PartialObjectMetadata{}
	gvk, err := n.direct.GroupVersionKindFor(obj)
	n.must(err)
	stored.SetGroupVersionKind(gvk)
	n.must(n.direct.Get(context.Background(), key, stored))
	n.await("the cache", func() bool {
		return n.mgr.GetCache().Get(context.Background(), key, obj) == nil && obj.GetResourceVersion() == stored.ResourceVersion
	})
}

// adopt stores a gadget with its status, and makes it the parent.
func (n *bench) adopt(g *testapi.Gadget) {
	status := g.Status
	n.must(n.direct.Create(context.Background(), g))
	g.Status = status
	n.must(n.direct.Status().Update(context.Background(), g))
	n.cached(g)
	n.parent = g
}

// plant puts objects straight into the cache, which is far quicker than storing thousands.
func plant[T client.Object](n *bench, objects []T) {
	store := n.informer(objects[0]).(toolscache.SharedInformer).GetStore()
	for _, obj := range objects {
		stamp(obj, "1")
		n.must(store.Add(obj.DeepCopyObject()))
	}
}
