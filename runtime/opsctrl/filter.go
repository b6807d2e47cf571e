package opsctrl

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/internal/filter"
)

// DefaultGateDeadline is how long after a pass its key waits, at most, for the
// cache to hold the pass's writes.
const DefaultGateDeadline = 5 * time.Second

// Filter is the parts of a [Builder], for one controller that is built by other
// means. Echoes are dropped only where all three are in place: [Filter.Options],
// [Filter.Reconciler], and [Filter.Handler] or [Kind] for the watch. If one is
// missing, or one Filter serves two controllers, events go through.
type Filter struct {
	mgr      manager.Manager
	own      client.Object
	deadline time.Duration
	coalesce time.Duration
	onePass  bool
	audit    bool
	reports  []func(Finding)
	watches  filter.Watches
	logged   sync.Map // the places whose finding has been logged

	running             atomic.Pointer[filter.Filter]
	queues, reconcilers atomic.Int32
}

// NewFilter returns the filter for a controller that reconciles objects of
// own's kind. If requests name no one kind, own is nil.
func NewFilter(mgr manager.Manager, own client.Object) *Filter {
	return &Filter{mgr: mgr, own: own, deadline: DefaultGateDeadline}
}

// WithGateDeadline replaces [DefaultGateDeadline]. Call it before the manager starts.
func (f *Filter) WithGateDeadline(deadline time.Duration) *Filter {
	f.deadline = deadline
	return f
}

// OnePass turns follow-ups off, which gives exactly one reconcile for each change.
// It is a promise that each reconcile finishes its work, or passes write.Wake() to
// the write whose event it would have waited for. Call it before the manager starts.
func (f *Filter) OnePass() *Filter {
	f.onePass = true
	return f
}

// CoalesceStatus lets events that change only the status of other objects than the
// reconciled one start at most one reconcile of a key in each interval. The first
// is not delayed, and the last is never lost. Call it before the manager starts.
func (f *Filter) CoalesceStatus(interval time.Duration) *Filter {
	f.coalesce = interval
	return f
}

// Audit is for tests. It runs every follow-up at once, even under [Filter.OnePass],
// and gives each report every follow-up that finds work, from any goroutine. Call
// it before the manager starts.
func (f *Filter) Audit(report ...func(Finding)) *Filter {
	f.audit, f.reports = true, append(f.reports, report...)
	return f
}

// Options returns options whose queue has the gate. It wraps options.NewQueue if that is set.
func (f *Filter) Options(options controller.Options) controller.Options {
	settings := options
	settings.DefaultFromConfig(f.mgr.GetControllerOptions())
	options.NewQueue = func(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) requestQueue {
		inner := newQueue(settings, name, limiter)
		q := &queue{PriorityQueue: inner, owner: f, filter: filter.New(f.config(settings, name), inner)}
		f.queues.Add(1)
		f.running.Store(q.filter)
		return q
	}
	return options
}

func (f *Filter) config(options controller.Options, name string) filter.Config {
	config := filter.Config{Controller: name, Cluster: f.mgr, Watches: &f.watches, Deadline: f.deadline, CoalesceStatus: f.coalesce}
	config.FollowUps, config.Eager = !f.onePass || f.audit, f.audit
	if config.Log = options.Logger.WithValues("controller", name); options.LogConstructor != nil {
		config.Log = options.LogConstructor(nil)
	}
	if f.own != nil {
		// For an unknown kind, Own stays empty, which only wakes more.
		gvk, _ := apiutil.GVKForObject(f.own, f.mgr.GetScheme())
		config.Own = gvk.GroupKind()
	}
	config.Report = func(found filter.Finding) {
		finding := newFinding(found)
		if _, logged := f.logged.LoadOrStore(fmt.Sprint(finding.Loop, finding.Writes), true); !logged {
			finding.log(config.Log)
		}
		for _, report := range f.reports {
			report(finding)
		}
	}
	return config
}

// Reconciler returns r with each pass's writes recorded.
func (f *Filter) Reconciler(r reconcile.Reconciler) reconcile.Reconciler {
	f.reconcilers.Add(1)
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (result reconcile.Result, err error) {
		// With two controllers, one's write would be hidden from the other.
		if running := f.running.Load(); running != nil && f.queues.Load() == 1 && f.reconcilers.Load() == 1 {
			var pass *filter.Pass
			if ctx, pass = running.Begin(ctx, req); pass != nil {
				err = errPanicked // unless Reconcile returns
				defer func() { pass.End(result, err) }()
			}
		}
		return r.Reconcile(ctx, req)
	})
}

var errPanicked = errors.New("the reconciler panicked")
