package promises

import (
	"context"
	"errors"
	"testing"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/opsctrl"
)

type lineupQueue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// lineup is a controller with one worker. It shows a test each add to its queue and
// each pass, for gadgets other than the rig's own two.
type lineup struct {
	*rig
	priorityqueue.PriorityQueue[ctrl.Request]
	adds chan lineupAdd
	ran  chan string
}

type lineupAdd struct {
	Name     string
	Priority int
}

func lineupShows(name string) bool { return name != "k" && name != "sentinel" }

func (l *lineup) AddWithOpts(opts priorityqueue.AddOpts, reqs ...ctrl.Request) {
	l.PriorityQueue.AddWithOpts(opts, reqs...)
	if name := reqs[0].Name; lineupShows(name) {
		l.adds <- lineupAdd{name, ptr.Deref(opts.Priority, 0)}
	}
}

func (l *lineup) Add(req ctrl.Request) { l.AddWithOpts(priorityqueue.AddOpts{}, req) }

// startLineup runs a lineup in which each named gadget has had its first pass. work runs in their later ones.
func (w *world) startLineup(names []string, tune func(*opsctrl.Builder), work func(context.Context, *gadget) error) *lineup {
	w.Helper()
	l := &lineup{adds: make(chan lineupAdd, 100), ran: make(chan string, 100)}
	l.rig = w.startQuiet(setup{wire: func(r *rig, mgr ctrl.Manager) error {
		b := standard(r, opsctrl.NewControllerManagedBy(mgr)).WatchesRawSource(r.trigger).WithOptions(controller.Options{
			MaxConcurrentReconciles: 1,
			NewQueue: func(_ string, limiter workqueue.TypedRateLimiter[ctrl.Request]) lineupQueue {
				l.PriorityQueue = priorityqueue.New(w.ns, func(o *priorityqueue.Opts[ctrl.Request]) { o.RateLimiter = limiter })
				return l
			},
		})
		tune(b)
		return b.Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			if !lineupShows(req.Name) {
				return r.Reconcile(ctx, req)
			}
			g, err := r.gadgets.Get(ctx, req.NamespacedName)
			if l.ran <- req.Name; err != nil {
				return ctrl.Result{}, nil //nolint:nilerr // it has been deleted
			}
			return ctrl.Result{}, work(ctx, g)
		}))
	}})
	for _, name := range names {
		w.must(w.other.Create(w.ctx, &gadget{ObjectMeta: w.named(name)}))
		l.added()
		l.wantOrder(name)
	}
	return l
}

func lineupNext[T any](l *lineup, from <-chan T) (next T) {
	l.Helper()
	select {
	case next = <-from:
	case <-l.ctx.Done():
		l.Fatalf("gave up waiting for a %T", next)
	}
	return next
}

func (l *lineup) added() lineupAdd { return lineupNext(l, l.adds) }

// edit changes a gadget as someone else, and returns how that enqueued it.
func (l *lineup) edit(name, patch string) lineupAdd {
	l.must(l.other.Patch(l.ctx, &gadget{ObjectMeta: l.named(name)}, merge("%s", patch)))
	return l.added()
}

func (l *lineup) editStatus(name string) lineupAdd {
	l.must(l.other.Status().Patch(l.ctx, &gadget{ObjectMeta: l.named(name)}, merge(`{"status":{"count":1}}`)))
	return l.added()
}

func (l *lineup) wantOrder(names ...string) {
	l.Helper()
	var got []string
	for range names {
		got = append(got, lineupNext(l, l.ran))
	}
	equal(l.world, "order of passes", got, names)
}

func TestUsersEditsGoFirst(t *testing.T) {
	w := newWorld(t)
	names := []string{"status", "label", "follow-up", "spec", "deleted", "terminating"}
	// Audit only spares the wait for the follow-up.
	l := w.startLineup(names, func(b *opsctrl.Builder) { b.Audit() }, func(ctx context.Context, g *gadget) error {
		if g.Labels["write"] == "" {
			return nil
		}
		return w.gadgets.PatchStatus(ctx, g, phase("Done"))
	})
	l.edit("terminating", `{"metadata":{"finalizers":["test.example/f"]}}`)
	l.wantOrder("terminating")

	// The echo comes only once the worker is busy, so the follow-up has to queue.
	var resume func()
	w.beforeWrite(func() { resume = w.wire.Pause() })
	l.edit("follow-up", `{"metadata":{"labels":{"write":"yes"}}}`)
	l.wantOrder("follow-up")
	busy := l.begin()
	resume()
	equal(w, "the follow-up", l.added(), lineupAdd{"follow-up", 0})
	l.editStatus("status")
	l.edit("label", `{"metadata":{"labels":{"a":"b"}}}`)
	l.edit("spec", `{"spec":{"value":"B"}}`)
	for _, name := range []string{"deleted", "terminating"} {
		w.must(w.other.Delete(w.ctx, &gadget{ObjectMeta: w.named(name)}))
		l.added()
	}
	busy.end()
	l.wantOrder("spec", "deleted", "terminating", "follow-up", "status", "label")
}

func TestTheRetryOfAnEditDoesNotGoFirst(t *testing.T) {
	failed := false
	l := newWorld(t).startLineup([]string{"a"}, func(*opsctrl.Builder) {}, func(_ context.Context, g *gadget) error {
		if g.Spec.Value == "" || failed {
			return nil
		}
		failed = true
		return errors.New("failing")
	})
	equal(l.world, "the edit and its retry", []lineupAdd{l.edit("a", `{"spec":{"value":"B"}}`), l.added()}, []lineupAdd{{"a", 1}, {"a", 0}})
}

func TestAHandlersOwnPrioritiesAreKept(t *testing.T) {
	priorities := map[string]int{"high": 5, "low": -5}
	byName := handler.Funcs{UpdateFunc: func(_ context.Context, e event.UpdateEvent, q lineupQueue) {
		if priority, ok := priorities[e.ObjectNew.GetName()]; ok {
			req := ctrl.Request{}
			req.Namespace, req.Name = e.ObjectNew.GetNamespace(), e.ObjectNew.GetName()
			q.(priorityqueue.PriorityQueue[ctrl.Request]).AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, req)
		}
	}}
	l := newWorld(t).startLineup([]string{"spec", "high", "low"},
		func(b *opsctrl.Builder) { b.Watches(&gadget{}, byName) }, func(context.Context, *gadget) error { return nil })
	// For and the handler each enqueue the key, in either order.
	both := func(first lineupAdd) map[int]bool {
		return map[int]bool{first.Priority: true, l.added().Priority: true}
	}
	equal(l.world, "priorities of a spec edit", both(l.edit("low", `{"spec":{"value":"B"}}`)), map[int]bool{-5: true, 1: true})
	l.flush()
	busy := l.begin()
	for len(l.ran) > 0 {
		<-l.ran
	}
	l.edit("spec", `{"spec":{"value":"B"}}`)
	equal(l.world, "priorities of a status edit", both(l.editStatus("high")), map[int]bool{5: true, 0: true})
	busy.end()
	l.wantOrder("high", "spec")
}
