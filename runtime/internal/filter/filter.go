// Package filter runs one controller's windows: it gives each key's window a
// lock, a clock, the caches and the queue. Package opsctrl feeds it events and
// passes, and package write feeds it writes.
package filter

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/internal/metrics"
	"github.com/opsgen/opsgen/runtime/window"
)

// Config is what is known of a controller before it starts.
type Config struct {
	Cluster cluster.Cluster
	Watches *Watches
	// Own is the reconciled kind. If it is empty, any kind may be.
	Own      schema.GroupKind
	Deadline time.Duration
	Log      logr.Logger
	// FollowUps turns follow-ups on, and Eager has them run at once from the start.
	FollowUps, Eager bool
	// Report hears of each follow-up that found work. first says that its place is new.
	Report func(finding Finding, first bool)
	// CoalesceStatus is the least time between passes that status events start.
	CoalesceStatus time.Duration
}

// Filter is the state of one running controller.
type Filter struct {
	config Config
	name   string
	queue  priorityqueue.PriorityQueue[reconcile.Request]
	debug  logr.Logger
	// keys holds only keys that are running, parked or recently wrote. Reading
	// it takes no lock, so events for other keys do not contend.
	keys sync.Map
	gate gate
	// logged holds the subjects of the messages that are logged only once.
	logged sync.Map
	// worksInSteps is set once a follow-up has found work.
	worksInSteps atomic.Bool

	enqueued, echoes, coalesced, missed prometheus.Counter
	waits                               prometheus.Observer
}

// New returns the filter of the named controller, in front of its queue.
func New(config Config, name string, queue priorityqueue.PriorityQueue[reconcile.Request]) *Filter {
	f := &Filter{
		config: config, name: name, queue: queue, debug: config.Log.V(1),
		enqueued:  metrics.Events.WithLabelValues(name, "enqueued"),
		echoes:    metrics.Events.WithLabelValues(name, "echo"),
		coalesced: metrics.Events.WithLabelValues(name, "coalesced"),
		missed:    metrics.MissedDeadlines.WithLabelValues(name),
		waits:     metrics.GateWaits.WithLabelValues(name),
	}
	f.worksInSteps.Store(config.Eager)
	config.Watches.gate.Store(&f.gate)
	return f
}

// reconciles reports whether name may be the object that req stands for.
func (f *Filter) reconciles(req reconcile.Request, name window.Object) bool {
	own := f.config.Own
	return name.Name == req.Name && (name.Namespace == req.Namespace || name.Namespace == "") &&
		(own == name.GroupKind || own.Empty() && f.config.Watches.include(name.GroupKind))
}

// find returns req's state, locked, or nil if it has none.
func (f *Filter) find(req reconcile.Request) *key {
	for {
		found, ok := f.keys.Load(req)
		if !ok {
			return nil
		}
		k := found.(*key)
		if k.mu.Lock(); !k.retired {
			return k
		}
		k.mu.Unlock()
	}
}

// open returns req's state, locked, making it if need be.
func (f *Filter) open(req reconcile.Request) *key {
	for {
		if k := f.find(req); k != nil {
			return k
		}
		k := &key{filter: f, req: req, status: window.Coalescer{Interval: f.config.CoalesceStatus}}
		k.mu.Lock()
		if _, lost := f.keys.LoadOrStore(req, k); !lost {
			return k
		}
	}
}

// Offer enqueues a request on account of an event, unless that is an echo of the
// request's own write. It comes as a slice of one, to spare the queue's allocation.
func (f *Filter) Offer(e *Event, opts priorityqueue.AddOpts, one []reconcile.Request) {
	req := one[0]
	k := f.find(req)
	if k == nil {
		if !f.debug.Enabled() && !f.coalesces(req, e) && !f.isUrgent(req, request{e, opts}) {
			f.enqueued.Inc()
			f.queue.AddWithOpts(opts, one...)
			return
		}
		k = f.open(req)
	}
	defer k.unlock()
	if k.window.Empty() {
		k.judged(request{e, opts}, nil)
		return
	}
	k.window.Observe(e.facts(), request{e, opts}, k.judged)
	k.sample(e.New.GetResourceVersion())
	k.unparkIfClear()
}

// coalesces reports whether an event may be put off: it changes only the status of another object.
func (f *Filter) coalesces(req reconcile.Request, e *Event) bool {
	return f.config.CoalesceStatus > 0 && e.Type == window.Update && !f.reconciles(req, e.name()) && e.sections() == window.Status
}

// urgentPriority is just above the default, and so overtakes no priority that a user has raised.
const urgentPriority = 1

// isUrgent reports whether a request is for an edit that a user is waiting on:
// the reconciled object is new, has a new spec, or is being deleted.
func (f *Filter) isUrgent(req reconcile.Request, r request) bool {
	e := r.event
	switch {
	case r.opts.Priority != nil || !f.reconciles(req, e.name()):
		return false
	case e.Type != window.Update, e.Old.GetDeletionTimestamp().IsZero() != e.New.GetDeletionTimestamp().IsZero():
		return true
	case e.New.GetGeneration() != 0:
		return e.New.GetGeneration() != e.Old.GetGeneration()
	}
	return e.sections()&window.Spec != 0
}

// Note records that req is being added by something other than a judged event.
func (f *Filter) Note(opts priorityqueue.AddOpts, req reconcile.Request) {
	k := f.open(req)
	defer k.unlock()
	k.foreign = k.foreign || !opts.RateLimited && opts.After <= 0
	if f.debug.Enabled() {
		k.causes().added(opts)
	}
}

// Admit is the gate. It reports whether req, just taken from the queue, may run,
// and the priority that its requeues inherit. If it may not, req is parked and
// returns to the queue when it may.
func (f *Filter) Admit(req reconcile.Request, priority int) (inherited int, ok bool) {
	k := f.open(req)
	defer k.unlock()
	if k.blocked() {
		k.park(priority)
		return 0, false
	}
	k.leaveGate()
	if k.urgent && priority == urgentPriority {
		priority = 0
	}
	k.phase, k.urgent = admitted, false
	return priority, true
}

// Done says that the queue's worker has finished with an admitted req.
func (f *Filter) Done(req reconcile.Request) {
	if k := f.find(req); k != nil {
		defer k.unlock()
		if k.phase == admitted {
			k.trace, k.followUp.queued = nil, false // no pass began
		}
		k.phase = idle
	}
}
