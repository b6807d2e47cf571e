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
	return wrap(f, f.mgr.GetCache(), obj, h, filter.Mapped)
}

// Owns returns the handler of the builder's Owns, with echoes filtered. Unlike
// with [Filter.Handler], writes to such children are skipped without a read. The
// filter must have been made for a kind.
func (f *Filter) Owns(obj client.Object) handler.EventHandler {
	return f.owns(obj, handler.OnlyControllerOwner())
}

func (f *Filter) owns(obj client.Object, opts ...handler.OwnerOption) handler.EventHandler {
	toOwner := handler.EnqueueRequestForOwner(f.mgr.GetScheme(), f.mgr.GetRESTMapper(), f.own, opts...)
	return wrap(f, f.mgr.GetCache(), obj, toOwner, filter.Owns)
}

// Kind is source.Kind with echoes filtered. It suits any cache, WatchesRawSource,
// and watches that are added once the controller runs.
func Kind[T client.Object](f *Filter, c cache.Cache, obj T, h handler.TypedEventHandler[T, reconcile.Request], predicates ...predicate.TypedPredicate[T]) source.SyncingSource {
	return source.Kind(c, obj, wrap(f, c, obj, h, filter.Mapped), predicates...)
}

func wrap[T client.Object](f *Filter, c cache.Cache, obj T, h handler.TypedEventHandler[T, reconcile.Request], role filter.Role) handler.TypedEventHandler[T, reconcile.Request] {
	gvk, err := apiutil.GVKForObject(obj, f.mgr.GetScheme())
	if err != nil || h == nil || c == nil {
		return h // the source reports it, unless its cache has another scheme
	}
	if _, itself := h.(*handler.TypedEnqueueRequestForObject[T]); itself {
		role = filter.For
	}
	watch := &filter.Watch{Cache: c, GVK: gvk, Prototype: obj, Role: role}
	f.watches.Add(watch)
	return &filtering[T]{TypedEventHandler: h, owner: f, watch: watch}
}

// filtering filters requests, not events: the user's handler always runs, so
// that other keys hear of a write.
type filtering[T client.Object] struct {
	handler.TypedEventHandler[T, reconcile.Request]
	owner *Filter
	watch *filter.Watch
}

func (h *filtering[T]) Create(ctx context.Context, e event.TypedCreateEvent[T], q requestQueue) {
	h.TypedEventHandler.Create(ctx, e, h.intercept(q, window.Add, nil, e.Object))
}

func (h *filtering[T]) Update(ctx context.Context, e event.TypedUpdateEvent[T], q requestQueue) {
	h.TypedEventHandler.Update(ctx, e, h.intercept(q, window.Update, e.ObjectOld, e.ObjectNew))
}

func (h *filtering[T]) Delete(ctx context.Context, e event.TypedDeleteEvent[T], q requestQueue) {
	h.TypedEventHandler.Delete(ctx, e, h.intercept(q, window.Delete, nil, e.Object))
}

func (h *filtering[T]) intercept(q requestQueue, typ window.EventType, old, now client.Object) requestQueue {
	if gated, ok := q.(*queue); ok && gated.owner == h.owner && h.watch.Accepts(now) {
		return &eventQueue{gated, filter.Event{Watch: h.watch, Type: typ, Old: old, New: now}}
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
	for _, req := range reqs {
		q.filter.Offer(&q.event, opts, req)
	}
}
