package chaos

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/opstest"
	"github.com/opsgen/opsgen/runtime/write"
)

// A stamper is a controller that applies an annotation to each ConfigMap.
type stamper struct {
	t         *testing.T
	namespace string
	others    client.Client
	wire      *opstest.Wire
	passes    opstest.Passes
	// The counts are of events that reached the controller, of passes that changed
	// their object, and of passes that found none.
	updates, stamped, missing atomic.Int64
}

// newStamper returns once the controller has handled one object from create to delete.
func newStamper(t *testing.T) *stamper {
	profile(t)
	s := &stamper{t: t, wire: opstest.Tap(env.Config())}
	s.namespace, s.others = newNamespace(t)
	mgr, err := newManager(s.wire.Config(), inNamespace(s.namespace))
	must(t, err)
	configMaps := kindsOf(mgr.GetClient()).configMaps
	counter := predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { s.updates.Add(1); return true }}
	must(t, opsctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).WithEventFilter(counter).
		WithOptions(style{}.options()).WithGateDeadline(time.Second).
		Complete(s.passes.Count(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{}, s.stamp(ctx, configMaps, req.NamespacedName)
		}))))
	t.Cleanup(run(t, mgr))
	s.create(1)
	s.delete(1)
	return s
}

func (s *stamper) stamp(ctx context.Context, configMaps write.Client[*corev1.ConfigMap], key client.ObjectKey) error {
	cm, err := configMaps.Get(ctx, key)
	if err != nil {
		s.missing.Add(1)
		return client.IgnoreNotFound(err)
	}
	stamp := &corev1.ConfigMap{ObjectMeta: metaOf(cm)}
	stamp.UID, stamp.Annotations = cm.UID, map[string]string{"stamp": cm.Data[valueKey]}
	var outcome write.Outcome
	if err = configMaps.ServerSideApply(ctx, stamp, "stamper", write.Report(&outcome)); outcome == write.Changed {
		s.stamped.Add(1)
	}
	return err
}

func (s *stamper) configMap(i int) *corev1.ConfigMap {
	return named(client.ObjectKey{Namespace: s.namespace, Name: fmt.Sprint("c", i)})
}

// each makes n requests, and waits until count has risen by as much.
func (s *stamper) each(n int, count *atomic.Int64, request func(ctx context.Context, i int) error) {
	s.t.Helper()
	want := count.Load() + int64(n)
	var requests errgroup.Group
	requests.SetLimit(4)
	for i := range n {
		requests.Go(func() error { return request(s.t.Context(), i) })
	}
	must(s.t, requests.Wait())
	eventually(s.t, "the controller catches up", func() bool { return count.Load() >= want })
	s.wire.Reset()
}

func (s *stamper) create(n int) {
	s.each(n, &s.stamped, func(ctx context.Context, i int) error { return s.others.Create(ctx, s.configMap(i)) })
}

func (s *stamper) delete(n int) {
	s.each(n, &s.missing, func(ctx context.Context, i int) error { return s.others.Delete(ctx, s.configMap(i)) })
	s.passes.Reset()
}

func (s *stamper) edit(ctx context.Context, i int, value string) error {
	return s.others.Patch(ctx, s.configMap(i), patchOf(types.MergePatchType, `{"data":{%q:%q}}`, valueKey, value))
}

func TestMemoryAfterObjectsComeAndGo(t *testing.T) {
	s := newStamper(t)
	start := measure()
	s.create(*churn)
	peak := measure()
	s.delete(*churn)
	returnsTo(t, start, peak)
}

func TestMemoryDuringAStorm(t *testing.T) {
	s := newStamper(t)
	s.create(1)
	start := measure()

	// Events are held for as long as the pass's write has no answer.
	sent, answer := make(chan struct{}), make(chan struct{})
	release := sync.OnceFunc(func() { close(answer) })
	defer release()
	s.wire.Once(opstest.Request{Verb: "patch"}, func(_ opstest.Request, send func() int) error {
		send()
		close(sent)
		<-answer
		return nil
	})
	must(t, s.edit(t.Context(), 0, "calm"))
	<-sent
	storm := func(name string) usage {
		s.each(*churn/2, &s.updates, func(ctx context.Context, i int) error { return s.edit(ctx, 0, fmt.Sprint(name, i)) })
		return measure()
	}
	half, full := storm("first"), storm("second")
	t.Logf("opsgen holds %d KiB after %d events, and %d KiB after %d", half.ours>>10, *churn/2, full.ours>>10, *churn)
	if full.ours > half.ours+slack/2 {
		t.Error("memory grows with the storm")
	}
	must(t, s.edit(t.Context(), 0, "last"))
	release()
	eventually(t, "the last change is stamped", func() bool {
		cm := s.configMap(0)
		must(t, s.others.Get(t.Context(), client.ObjectKeyFromObject(cm), cm))
		return cm.Annotations["stamp"] == "last"
	})
	returnsTo(t, start, full)
}
