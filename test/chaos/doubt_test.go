package chaos

import (
	"context"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/opstest"
)

// A write commits unanswered, its retry changes nothing, and the next pass wants
// back what the frozen cache still shows. A predicate hides the event that would correct a skip.
func TestARetryThatChangesNothingLeavesTheCacheInDoubt(t *testing.T) {
	namespace, others := newNamespace(t)
	g := &testapi.Gadget{}
	g.Namespace, g.Name = namespace, "g"
	must(t, others.Create(t.Context(), g))
	g.Status.Phase = "old"
	must(t, others.Status().Update(t.Context(), g))

	wire := opstest.Tap(env.Config())
	mgr, err := newManager(wire.Config(), inNamespace(namespace))
	must(t, err)
	gadgets := kindsOf(mgr.GetClient()).gadgets
	phases, results, again := make(chan string), make(chan error), make(chan event.GenericEvent, 1)
	must(t, opsctrl.NewControllerManagedBy(mgr).For(g).WithEventFilter(predicate.GenerationChangedPredicate{}).
		WatchesRawSource(source.Channel(again, &handler.EnqueueRequestForObject{})).
		Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			phase := <-phases
			g, err := gadgets.Get(ctx, req.NamespacedName)
			if err == nil {
				err = gadgets.PatchStatus(ctx, g, func(g *testapi.Gadget) { g.Status.Phase = phase })
			}
			results <- err
			return reconcile.Result{}, nil
		})))
	defer run(t, mgr)()
	phases <- "old"
	must(t, <-results)
	pass := func(phase string) error {
		again <- event.GenericEvent{Object: g.DeepCopy()}
		phases <- phase
		return <-results
	}

	defer wire.Pause()()
	wire.Once(opstest.Request{Verb: "patch"}, func(_ opstest.Request, send func() int) error {
		send()
		return opstest.ErrLost
	})
	if pass("new") == nil {
		t.Fatal("the response was not lost")
	}
	must(t, pass("new"))
	must(t, pass("old"))
	must(t, others.Get(t.Context(), client.ObjectKeyFromObject(g), g))
	if g.Status.Phase != "old" {
		t.Errorf("the phase is %q: the last write was skipped", g.Status.Phase)
	}
}
