package chaos

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/opstest"
)

// A blindWriter is a controller that creates, in each key's first pass, a
// ConfigMap that its cache's selector leaves out. The key's next pass is parked
// until the deadline.
type blindWriter struct {
	t         *testing.T
	namespace string
	requests  chan event.GenericEvent
	passes    opstest.Passes
	stop      func()
}

func newBlindWriter(t *testing.T, deadline time.Duration) *blindWriter {
	profile(t)
	w := &blindWriter{t: t, requests: make(chan event.GenericEvent)}
	w.namespace, _ = newNamespace(t)
	scope := inNamespace(w.namespace)
	scope.DefaultLabelSelector = labels.SelectorFromSet(labels.Set{"cached": "true"})
	mgr, err := newManager(env.Config(), scope)
	must(t, err)
	must(t, opsctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).WithOptions(style{}.options()).WithGateDeadline(deadline).
		WatchesRawSource(source.Channel(w.requests, &handler.EnqueueRequestForObject{})).
		Complete(w.passes.Count(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			if w.passes.Of(req.NamespacedName) == 0 {
				child := named(client.ObjectKey{Namespace: req.Namespace, Name: req.Name + "-child"})
				if err := kindsOf(mgr.GetClient()).configMaps.Create(ctx, child); err != nil {
					t.Error(err)
				}
			}
			return reconcile.Result{}, nil
		}))))
	w.stop = run(t, mgr)
	t.Cleanup(w.stop)
	return w
}

func named(key client.ObjectKey) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
}

// ask enqueues n keys, and returns a function that waits for their passes.
func (w *blindWriter) ask(prefix string, n int) (wait func()) {
	want := w.passes.Total() + n
	for i := range n {
		w.requests <- event.GenericEvent{Object: named(client.ObjectKey{Namespace: w.namespace, Name: fmt.Sprint(prefix, i)})}
	}
	return func() { eventually(w.t, "the passes end", func() bool { return w.passes.Total() >= want }) }
}

func TestMemoryAfterWritesWhoseEventNeverComes(t *testing.T) {
	w := newBlindWriter(t, opsctrl.DefaultGateDeadline)
	w.ask("first", 1)()
	start := measure()
	w.ask("c", *churn)()
	peak := measure()
	// Half of the keys come back and wait. The rest are never heard of again.
	w.ask("c", *churn/2)()
	w.passes.Reset()
	returnsTo(t, start, peak)
}

// The check is the one that profile makes when the test ends.
func TestStoppingTheManagerLeavesNoGoroutine(t *testing.T) {
	const keys = 20
	w := newBlindWriter(t, time.Hour)
	w.ask("c", keys)()
	w.ask("c", keys)
	w.ask("behind", 1)()
	if w.stop(); w.passes.Total() != keys+1 {
		t.Errorf("%d passes, want %d: the keys were to be parked when the manager stopped", w.passes.Total(), keys+1)
	}
}
