// Package micro times the runtime beside plain controller-runtime. Each
// benchmark alternates the two, so that its ratio survives a noisy machine.
package micro

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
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
	"github.com/opsgen/opsgen/internal/testenv"
	"github.com/opsgen/opsgen/runtime/opsctrl"
)

// server starts only if a benchmark runs.
var server *testenv.Env

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	m.Run()
	if server != nil {
		must(server.Stop())
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// compare runs plain and ours in turn, batch times each. Unless it is nil,
// between runs untimed before each turn.
func compare(b *testing.B, batch int, between, plain, ours func()) (plainNs, oursNs float64) {
	b.Helper()
	var spent [2]time.Duration
	for b.Loop() {
		for side, run := range []func(){plain, ours} {
			if between != nil {
				between()
			}
			start := time.Now()
			for range batch {
				run()
			}
			spent[side] += time.Since(start)
		}
	}
	b.ReportMetric(0, "ns/op")
	plainNs, oursNs = float64(spent[0])/float64(b.N*batch), float64(spent[1])/float64(b.N*batch)
	b.ReportMetric(plainNs, "plain-ns")
	b.ReportMetric(oursNs, "opsgen-ns")
	b.ReportMetric(oursNs/plainNs, "ratio")
	return plainNs, oursNs
}

// turnstile is a queue that drops what is added and hands out whichever key is next.
type turnstile struct {
	priorityqueue.PriorityQueue[ctrl.Request]
	next ctrl.Request
}

func (*turnstile) AddWithOpts(priorityqueue.AddOpts, ...ctrl.Request) {}
func (*turnstile) Add(ctrl.Request)                                   {}
func (*turnstile) Done(ctrl.Request)                                  {}
func (t *turnstile) GetWithPriority() (ctrl.Request, int, bool)       { return t.next, 0, false }

// bench is a running cache and a filter whose passes the benchmark starts itself.
type bench struct {
	mgr     ctrl.Manager
	direct  client.Client
	ns      string
	inner   turnstile
	queue   workqueue.TypedRateLimitingInterface[ctrl.Request]
	handler handler.EventHandler // for gadgets
	wrapped reconcile.Reconciler
	work    func(context.Context)
}

func newBench(b *testing.B, options ctrl.Options) *bench {
	b.Helper()
	var err error
	if server == nil {
		server, err = testenv.Start(testenv.Options{CRDPaths: []string{testapi.CRDs()}})
		must(err)
	}
	n := &bench{}
	n.direct, err = client.New(server.Config(), client.Options{Scheme: testapi.Scheme()})
	must(err)
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "micro-"}}
	must(n.direct.Create(b.Context(), ns))
	n.ns = ns.Name

	options.Scheme, options.Metrics = testapi.Scheme(), metrics.Options{BindAddress: "0"}
	options.Cache = cache.Options{DefaultFieldSelector: fields.OneTermEqualSelector("metadata.namespace", n.ns)}
	options.Logger = funcr.New(func(string, string) {}, funcr.Options{}) // a real logger, with debug off
	n.mgr, err = ctrl.NewManager(server.Config(), options)
	must(err)
	f := opsctrl.NewFilter(n.mgr, &testapi.Gadget{}).WithGateDeadline(time.Hour)
	n.handler = f.Handler(&testapi.Gadget{}, &handler.EnqueueRequestForObject{})
	f.Handler(&appsv1.Deployment{}, &handler.EnqueueRequestForObject{})
	n.wrapped = f.Reconciler(reconcile.Func(func(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
		n.work(ctx)
		return ctrl.Result{}, nil
	}))
	n.queue = f.Options(controller.Options{
		NewQueue: func(string, workqueue.TypedRateLimiter[ctrl.Request]) workqueue.TypedRateLimitingInterface[ctrl.Request] {
			return &n.inner
		},
	}).NewQueue("micro", nil)

	var running sync.WaitGroup
	running.Go(func() { must(n.mgr.Start(b.Context())) })
	b.Cleanup(running.Wait)
	n.mgr.GetCache().WaitForCacheSync(b.Context())
	for _, kind := range []client.Object{&testapi.Gadget{}, &appsv1.Deployment{}} {
		_, err := n.mgr.GetCache().GetInformer(b.Context(), kind)
		must(err)
	}
	return n
}

// pass runs work as a pass for the named key.
func (n *bench) pass(name string, work func(context.Context)) {
	n.inner.next, n.work = ctrl.Request{NamespacedName: client.ObjectKey{Namespace: n.ns, Name: name}}, work
	req, _ := n.queue.Get()
	defer n.queue.Done(req)
	_, _ = n.wrapped.Reconcile(context.Background(), req)
}

// cached waits until the cache has obj as it is stored, and reads it into obj.
func (n *bench) cached(obj client.Object) {
	key := client.ObjectKeyFromObject(obj)
	must(n.direct.Get(context.Background(), key, obj))
	for want := obj.GetResourceVersion(); n.mgr.GetCache().Get(context.Background(), key, obj) != nil || obj.GetResourceVersion() != want; {
		time.Sleep(100 * time.Microsecond)
	}
}

// sizes gives the number of list items in an object: a large one is about 100 KB of JSON.
var sizes = []struct {
	name  string
	items int
}{{"small", 3}, {"large", 500}}

func label(i int) string { return fmt.Sprintf("item-%04d-%s", i, strings.Repeat("x", 40)) }

// gadget has its weight half in spec and half in status.
func (n *bench) gadget(name string, items int) *testapi.Gadget {
	g := &testapi.Gadget{ObjectMeta: metav1.ObjectMeta{Namespace: n.ns, Name: name, Labels: map[string]string{"app": "a"}}}
	g.Spec = testapi.GadgetSpec{Value: "A", Enabled: true, Retries: 3, Style: "plain", Env: map[string]string{}}
	g.Status = testapi.GadgetStatus{Count: 1, Phase: "a"}
	for i := range items {
		g.Spec.Tags = append(g.Spec.Tags, label(i)+label(i))
		if i%4 == 0 {
			g.Status.Conditions = append(g.Status.Conditions, metav1.Condition{
				Type: fmt.Sprint("Check", i), Status: metav1.ConditionTrue, Reason: "Fine",
				Message: strings.Repeat(label(i), 5), LastTransitionTime: metav1.Unix(1e9, 0),
			})
		}
	}
	return g
}

func (n *bench) deployment(name string, items int) *appsv1.Deployment {
	labels := map[string]string{"app": "a"}
	container := corev1.Container{Name: "main", Image: "a:1"}
	for i := range items {
		container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("VAR", i), Value: strings.Repeat(label(i), 3)})
	}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: n.ns, Name: name, Labels: labels},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}}},
		},
	}
}

// store creates a gadget with its status, and returns it from the cache.
func (n *bench) store(g *testapi.Gadget) *testapi.Gadget {
	status := g.Status
	must(n.direct.Create(context.Background(), g))
	g.Status = status
	must(n.direct.Status().Update(context.Background(), g))
	n.cached(g)
	return g
}
