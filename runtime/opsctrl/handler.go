package opsctrl

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/window"
)

// Handler returns h with echoes filtered, for a watch of obj's kind in the
// manager's cache. For a metadata-only watch, obj is a PartialObjectMetadata.
func (f *Filter) Handler(obj client.Object, h handler.EventHandler) handler.EventHandler {
	return wrap(f, f.mgr.GetCache(), obj, h)
}

// Kind is source.Kind with echoes filtered. It suits any cache, WatchesRawSource,
// and watches that are added once the controller runs.
func Kind[T client.Object](f *Filter, c cache.Cache, obj T, h handler.TypedEventHandler[T, reconcile.Request], predicates ...predicate.TypedPredicate[T]) source.SyncingSource {
	return source.Kind(c, obj, wrap(f, c, obj, h), predicates...)
}

func wrap[T client.Object](f *Filter, c cache.Cache, obj T, h handler.TypedEventHandler[T, reconcile.Request]) handler.TypedEventHandler[T, reconcile.Request] {
	gvk, err := apiutil.GVKForObject(obj, f.mgr.GetScheme())
	if err != nil || h == nil || c == nil {
		return h // the source reports it, unless its cache has another scheme
	}
	// A kind's source sends no generic event, so that is the way to ask a handler
	// without its taking the question for a change.
	maps := func(ctx context.Context, obj client.Object, req reconcile.Request) bool {
		q := &inquiry{req: req}
		h.Generic(ctx, event.TypedGenericEvent[T]{Object: obj.(T)}, fifo{q})
		return q.added.Load()
	}
	return &filtering[T]{TypedEventHandler: h, owner: f, watch: f.watches.Add(c, obj, gvk, maps)}
}

// filtering filters requests, not events: the user's handler always runs, so
// that other keys hear of a write.
type filtering[T client.Object] struct {
	handler.TypedEventHandler[T, reconcile.Request]
	owner *Filter
	watch *filter.Watch
}

func (h *filtering[T]) Create(ctx context.Context, e event.TypedCreateEvent[T], q requestQueue) {
	h.TypedEventHandler.Create(ctx, e, h.intercept(q, filter.Event{Watch: h.watch, Type: window.Add, New: e.Object}))
}

func (h *filtering[T]) Update(ctx context.Context, e event.TypedUpdateEvent[T], q requestQueue) {
	h.TypedEventHandler.Update(ctx, e, h.intercept(q, filter.Event{Watch: h.watch, Type: window.Update, Old: e.ObjectOld, New: e.ObjectNew}))
}

func (h *filtering[T]) Delete(ctx context.Context, e event.TypedDeleteEvent[T], q requestQueue) {
	deleted := filter.Event{Watch: h.watch, Type: window.Delete, New: e.Object}
	deleted.Forget()
	h.TypedEventHandler.Delete(ctx, e, h.intercept(q, deleted))
}

func (h *filtering[T]) intercept(q requestQueue, e filter.Event) requestQueue {
	if gated, ok := q.(*queue); ok && gated.owner == h.owner && h.watch.Accepts(e.New) {
		return &eventQueue{gated, e}
	}
	return q
}

// eventQueue is the queue as one event's handler sees it. It stays valid after
// the handler returns. Delayed adds are not judged.
type eventQueue struct {
	*queue
	event filter.Event
}

func (q *eventQueue) Add(req reconcile.Request) { q.AddWithOpts(priorityqueue.AddOpts{}, req) }

func (q *eventQueue) AddWithOpts(opts priorityqueue.AddOpts, reqs ...reconcile.Request) {
	if opts.After > 0 || opts.RateLimited {
		q.queue.AddWithOpts(opts, reqs...)
		return
	}
	for i := range reqs {
		q.filter.Offer(&q.event, opts, reqs[i:i+1:i+1])
	}
}
