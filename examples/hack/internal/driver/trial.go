package driver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
	"github.com/opsgen/opsgen/examples/hack/internal/peers"
	"github.com/opsgen/opsgen/runtime/opstest"
)

const (
	poll = 10 * time.Millisecond
	// quiet is how long an operator must do nothing, with no event due, to be at rest.
	quiet = 300 * time.Millisecond
	// grace is the further time that it gets before a change counts as missed.
	grace = time.Second
)

// A trial is one peer going through one scenario, in a namespace of its own.
type trial struct {
	*Server
	Scenario
	peer      peers.Peer
	namespace string
	wire      *opstest.Wire
	passes    opstest.Passes

	mu                  sync.Mutex
	lastWrite, lastPass time.Time
	foreign             map[string]string // the reason of each condition that others set
}

func (t *trial) run(ctx context.Context) (results []Result, err error) {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "trial-"}}
	if err := t.others.Create(ctx, ns); err != nil {
		return nil, err
	}
	t.namespace, t.foreign, t.wire = ns.Name, map[string]string{}, opstest.Tap(t.Config())
	stop, err := t.startOperator(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stop(), t.deleteChildren(ctx)) }()

	t.wire.Delay(t.Lag)
	for _, step := range t.Steps {
		counts, err := t.measure(ctx, step)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", step, err)
		}
		results = append(results, Result{t.peer, step, counts})
	}
	// The next peer finds the server as empty as this one did.
	if !slices.Contains(t.Steps, Delete) {
		t.Lag, t.Quirk = 0, ""
		t.wire.Delay(0)
		_, err = t.measure(ctx, Delete)
	}
	return results, err
}

func (t *trial) startOperator(ctx context.Context) (stop func() error, err error) {
	mgr, err := ctrl.NewManager(t.wire.Config(), ctrl.Options{
		Scheme:     t.others.Scheme(),
		Client:     t.peer.ClientOptions(),
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{t.namespace: {}}},
		Controller: config.Controller{SkipNameValidation: new(true), MaxConcurrentReconciles: t.Workers},
		Metrics:    metrics.Options{BindAddress: "0"},
	})
	if err != nil {
		return nil, err
	}
	r := t.peer.Reconciler(mgr.GetClient(), outside{t.Scenario, t.peer, mgr.GetClient()})
	err = t.peer.Register(mgr, t.passes.Count(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		defer t.stamp(&t.lastPass)
		return r.Reconcile(ctx, req)
	})))
	for _, kind := range append(childKinds(), &webv1.Website{}) { // known now, so that they can be waited for
		_, informerErr := mgr.GetCache().GetInformer(ctx, kind)
		err = errors.Join(err, informerErr)
	}
	if err != nil {
		return nil, err
	}
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch} {
		t.wire.Intercept(opstest.Request{Method: method}, func(_ opstest.Request, send func() int) error {
			send()
			t.stamp(&t.lastWrite)
			return nil
		})
	}

	ctx, cancel := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() {
		defer cancel()
		done <- mgr.Start(ctx)
	}()
	mgr.GetCache().WaitForCacheSync(ctx)
	time.Sleep(quiet) // the controller polls for synced caches before it starts its workers
	return func() error {
		cancel()
		return <-done
	}, nil
}

func (t *trial) stamp(field *time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	*field = time.Now()
}

func (t *trial) measure(ctx context.Context, step Step) (c Counts, err error) {
	runtime.GC()
	t.wire.Reset()
	t.passes.Reset()
	start := time.Now()
	if c.Changes, err = t.change(ctx, step); err != nil {
		return c, err
	}

	if t.Quirk == Heartbeat || t.Quirk == Failing {
		time.Sleep(Window)
		if t.Quirk == Failing || !t.atRest(start, quiet) {
			c.Restless = 1
		}
		t.count(&c, step, start)
		c.Missed, c.Duplicates, err = t.check(ctx, step)
		return c, err
	}
	changed := time.Now()
	// A server under load takes longer to deliver the last event.
	for _, patience := range []time.Duration{quiet + time.Duration(t.Objects)*quiet/1000, grace + t.Lag} {
		err = wait.PollUntilContextTimeout(ctx, poll, 10*time.Minute, true, func(context.Context) (bool, error) {
			return t.atRest(changed, patience), nil
		})
		if err != nil {
			return c, fmt.Errorf("wait for the operator to come to rest: %w", err)
		}
		if c.Missed, c.Duplicates, err = t.check(ctx, step); err != nil || c.Missed == 0 {
			break
		}
		changed = time.Now().Add(-t.Lag)
	}
	t.count(&c, step, start)
	return c, err
}

// atRest reports whether the event of every write has had time to arrive, and
// the operator has since been idle for the given time.
func (t *trial) atRest(changed time.Time, idle time.Duration) bool {
	running := t.passes.Running() // first, so that a pass that ends meanwhile is seen below
	t.mu.Lock()
	defer t.mu.Unlock()
	return running == 0 && time.Since(t.lastPass) > idle &&
		time.Since(changed) > t.Lag+idle && time.Since(t.lastWrite) > t.Lag+idle
}

func (t *trial) count(c *Counts, step Step, start time.Time) {
	requests := t.wire.Requests()
	c.Reconciles = t.passes.Total()
	c.Writes = len(requests.Writes())
	c.Conflicts = len(requests.Where(opstest.Request{Code: http.StatusConflict}))
	c.Reads = len(requests.Where(opstest.Request{Verb: "get"}))
	if step != Resync { // whose list is the informer's
		c.Reads += len(requests.Where(opstest.Request{Verb: "list"}))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	c.LastWrite, c.Converged = max(t.lastWrite.Sub(start), 0), max(t.lastPass.Sub(start), 0)
}

func childKinds() []client.Object {
	return []client.Object{&corev1.ConfigMap{}, &appsv1.Deployment{}, &corev1.Service{}}
}

// deleteChildren stands in for the garbage collector, which is not running.
func (t *trial) deleteChildren(ctx context.Context) error {
	for _, kind := range childKinds() {
		if err := t.others.DeleteAllOf(ctx, kind, client.InNamespace(t.namespace)); err != nil {
			return err
		}
	}
	return nil
}

// outside is the operator's Monitor, and behaves as the scenario asks.
type outside struct {
	Scenario
	peer   peers.Peer
	client client.Client
}

func (o outside) Register(ctx context.Context, site *webv1.Website) (time.Time, error) {
	time.Sleep(o.Work)
	switch o.Quirk {
	case Heartbeat:
		return time.Now(), nil
	case Failing:
		return time.Time{}, fmt.Errorf("request %d timed out", time.Now().UnixNano())
	case GeneratedChild:
		return site.CreationTimestamp.Time, o.peer.EnsureGenerated(ctx, o.client, site)
	}
	return site.CreationTimestamp.Time, nil
}

func (o outside) Deregister(context.Context, *webv1.Website) error { return nil }
