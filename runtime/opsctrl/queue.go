package opsctrl

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/internal/filter"
)

type (
	requestQueue  = workqueue.TypedRateLimitingInterface[reconcile.Request]
	priorityQueue = priorityqueue.PriorityQueue[reconcile.Request]
)

// queue puts the gate in front of a controller's queue. Parking a key here holds
// no worker, and leaves its backoff alone, which a RequeueAfter would reset.
type queue struct {
	priorityqueue.PriorityQueue[reconcile.Request]
	owner  *Filter
	filter *filter.Filter
}

func (q *queue) GetWithPriority() (reconcile.Request, int, bool) {
	for {
		req, priority, shutdown := q.PriorityQueue.GetWithPriority()
		if shutdown {
			return req, priority, true
		}
		if priority, ok := q.filter.Admit(req, priority); ok {
			return req, priority, false
		}
		q.PriorityQueue.Done(req)
	}
}

func (q *queue) Get() (reconcile.Request, bool) {
	req, _, shutdown := q.GetWithPriority()
	return req, shutdown
}

func (q *queue) Done(req reconcile.Request) {
	q.filter.Done(req)
	q.PriorityQueue.Done(req)
}

func (q *queue) AddWithOpts(opts priorityqueue.AddOpts, reqs ...reconcile.Request) {
	for _, req := range reqs {
		q.filter.Note(opts, req)
	}
	q.PriorityQueue.AddWithOpts(opts, reqs...)
}

func (q *queue) Add(req reconcile.Request) { q.AddWithOpts(priorityqueue.AddOpts{}, req) }

func (q *queue) AddAfter(req reconcile.Request, after time.Duration) {
	q.AddWithOpts(priorityqueue.AddOpts{After: after}, req)
}

func (q *queue) AddRateLimited(req reconcile.Request) {
	q.AddWithOpts(priorityqueue.AddOpts{RateLimited: true}, req)
}

// newQueue returns the queue that controller-runtime would use with these options.
func newQueue(options controller.Options, name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) priorityQueue {
	var q requestQueue
	switch {
	case options.NewQueue != nil:
		q = options.NewQueue(name, limiter)
	case ptr.Deref(options.UsePriorityQueue, true):
		q = priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) {
			o.Log, o.RateLimiter = options.Logger.WithValues("controller", name), limiter
		})
	default:
		q = workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[reconcile.Request]{Name: name})
	}
	if prioritised, ok := q.(priorityQueue); ok {
		return prioritised
	}
	return fifo{q}
}

// fifo is a queue that ignores priorities.
type fifo struct{ requestQueue }

func (q fifo) GetWithPriority() (reconcile.Request, int, bool) {
	req, shutdown := q.Get()
	return req, 0, shutdown
}

func (q fifo) AddWithOpts(opts priorityqueue.AddOpts, reqs ...reconcile.Request) {
	for _, req := range reqs {
		switch {
		case opts.RateLimited:
			q.AddRateLimited(req)
		case opts.After > 0:
			q.AddAfter(req, opts.After)
		default: // AddAfter would count a retry
			q.Add(req)
		}
	}
}
