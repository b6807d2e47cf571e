// Package filter runs one controller's windows: it gives each key's window a
// lock, a clock, the caches and the queue. Package opsctrl feeds it events and
// passes, and package write feeds it writes.
package filter

import (
	"sync"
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
	// Audit, if set, turns filtering off and hears of each pass that needed an echo.
	Audit func(reconcile.Request, window.Site)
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

	enqueued, echoes, missed prometheus.Counter
	waits                    prometheus.Observer
}

// New returns the filter of the named controller, in front of its queue.
func New(config Config, name string, queue priorityqueue.PriorityQueue[reconcile.Request]) *Filter {
	return &Filter{
		config: config, name: name, queue: queue, debug: config.Log.V(1),
		enqueued: metrics.Events.WithLabelValues(name, "enqueued"),
		echoes:   metrics.Events.WithLabelValues(name, "echo"),
		missed:   metrics.MissedDeadlines.WithLabelValues(name),
		waits:    metrics.GateWaits.WithLabelValues(name),
	}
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
		k := &key{filter: f, req: req}
		k.mu.Lock()
		if _, lost := f.keys.LoadOrStore(req, k); !lost {
			return k
		}
	}
}

// tracing reports whether the causes of passes are wanted.
func (f *Filter) tracing() bool { return f.config.Audit != nil || f.debug.Enabled() }

// Offer enqueues a request on account of an event, unless that is an echo of the
// request's own write. It comes as a slice of one, to spare the queue's allocation.
func (f *Filter) Offer(e *Event, opts priorityqueue.AddOpts, one []reconcile.Request) {
	req := one[0]
	k := f.find(req)
	if k == nil {
		if !f.tracing() {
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

// Note records, for logs and audits, that req is being added by something other
// than a judged event.
func (f *Filter) Note(opts priorityqueue.AddOpts, req reconcile.Request) {
	if f.tracing() {
		k := f.open(req)
		defer k.unlock()
		k.causes().added(opts)
	}
}

// Admit is the gate. It reports whether req, just taken from the queue, may run.
// If not, req is parked and returns to the queue when it may.
func (f *Filter) Admit(req reconcile.Request, priority int) bool {
	k := f.open(req)
	defer k.unlock()
	if k.blocked() {
		k.park(priority)
		return false
	}
	k.leaveGate()
	k.phase = admitted
	return true
}

// Done says that the queue's worker has finished with an admitted req.
func (f *Filter) Done(req reconcile.Request) {
	if k := f.find(req); k != nil {
		defer k.unlock()
		if k.phase == admitted {
			k.trace = nil // no pass took the causes
		}
		k.phase = idle
	}
}
