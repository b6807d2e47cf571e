// Package filter runs one controller's windows: it gives each key's window a
// lock, a clock, the caches and the queue. Package opsctrl feeds it events and
// passes, and package record feeds it writes.
package filter

import (
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/window"
)

// Config is what is known of a controller before it starts.
type Config struct {
	// Controller is its name.
	Controller string
	Cluster    cluster.Cluster
	Watches    *Watches
	// Own is the reconciled kind. If it is empty, any kind may be.
	Own      schema.GroupKind
	Deadline time.Duration
	Log      logr.Logger
	// FollowUps turns follow-ups on, and Eager has them run at once. A follow-up that finds work sets it.
	FollowUps, Eager bool
	// Report hears of each follow-up that found work. It is called with no lock held.
	Report func(Finding)
	// CoalesceStatus is the least time between passes that status events start.
	CoalesceStatus time.Duration
}

// Filter is the state of one running controller.
type Filter struct {
	Config
	queue priorityqueue.PriorityQueue[reconcile.Request]

	// mu guards all below, and every key and pass. The queue has one lock too, so more would not help.
	mu sync.Mutex
	// keys holds only keys that are running, waiting or recently wrote.
	keys map[reconcile.Request]*key
	// parked counts the keys at the gate, and retrying says that they will soon be tried.
	parked   int
	retrying bool
	// late holds the kinds whose missed deadline has been logged.
	late sync.Map
}

// New returns the filter of a controller, in front of its queue.
func New(config Config, queue priorityqueue.PriorityQueue[reconcile.Request]) *Filter {
	f := &Filter{Config: config, queue: queue, keys: map[reconcile.Request]*key{}}
	config.Watches.filter.Store(f)
	return f
}

// with runs do on req's state, under the lock. State that says nothing is not kept.
func (f *Filter) with(req reconcile.Request, do func(*key)) {
	f.mu.Lock()
	k := f.keys[req]
	if k == nil {
		k = &key{filter: f, req: req, status: window.Coalescer{Interval: f.CoalesceStatus}}
		f.keys[req] = k
	}
	do(k)
	atRest := k.phase == idle && k.parkedAt.IsZero() && k.window.Empty() && !k.followUp.pending()
	findings := k.followUp.release(atRest)
	if atRest && !k.foreign && k.causes == nil && k.status.Next(time.Now()).IsZero() {
		if delete(f.keys, req); len(f.keys) == 0 {
			f.keys = map[reconcile.Request]*key{} // a map never shrinks
		}
	}
	f.mu.Unlock()
	for _, finding := range findings {
		f.Report(finding)
	}
}

// Offer enqueues req on account of an event, unless that is an echo of req's own write.
func (f *Filter) Offer(e *Event, opts priorityqueue.AddOpts, req reconcile.Request) {
	f.with(req, func(k *key) {
		if k.window.Empty() {
			k.judged(request{e, opts}, nil)
			return
		}
		k.window.Observe(e.facts(), request{e, opts}, k.judged)
		k.sample(e.New.GetResourceVersion())
		k.unparkIfClear()
	})
}

// Note records that req is being added by something other than a judged event.
func (f *Filter) Note(opts priorityqueue.AddOpts, req reconcile.Request) {
	f.with(req, func(k *key) {
		switch {
		case opts.RateLimited:
			k.because("retry", nil)
		case opts.After <= 0:
			k.foreign = true
			k.because("unfiltered source", nil)
		case k.tracing() && (k.causes.requeue.IsZero() || time.Until(k.causes.requeue) > opts.After):
			k.causes.requeue = time.Now().Add(opts.After)
		}
	})
}

// Admit is the gate. It reports whether req, just taken from the queue, may run,
// and the priority that its requeues inherit. If it may not, req is parked and
// returns to the queue when it may.
func (f *Filter) Admit(req reconcile.Request, priority int) (inherited int, ok bool) {
	f.with(req, func(k *key) {
		if ok = !k.blocked(); !ok {
			k.park(priority)
			return
		}
		if k.leaveGate(); !k.urgent || priority != urgentPriority {
			inherited = priority
		}
		k.phase, k.urgent = admitted, false
	})
	return inherited, ok
}

// Done says that the queue's worker has finished with an admitted req.
func (f *Filter) Done(req reconcile.Request) {
	f.with(req, func(k *key) {
		if k.phase == admitted {
			k.causes, k.foreign, k.followUp.queued = nil, false, false // no pass began
		}
		k.phase = idle
	})
}

// reconciles reports whether name may be the object that req stands for.
func (f *Filter) reconciles(req reconcile.Request, name window.Object) bool {
	return name.Name == req.Name && (name.Namespace == req.Namespace || name.Namespace == "") &&
		(f.Own == name.GroupKind || f.Own.Empty() && len(f.Watches.of(name.GroupKind)) > 0)
}
