package opsctrl

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/window"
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
	audit    bool
	reports  []func(Finding)
	watches  filter.Watches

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

// Audit turns filtering off, and reports each pass that only an echo caused and
// that nevertheless changed something: with filtering on, it would not have run.
// Findings are logged as errors and given to each report, from the controller's
// workers. Call it before the manager starts.
func (f *Filter) Audit(report ...func(Finding)) *Filter {
	f.audit, f.reports = true, append(f.reports, report...)
	return f
}

// Finding is a pass that relied on the echo of a write.
type Finding struct {
	Request reconcile.Request
	// File and Line locate the write.
	File string
	Line int
}

// String says what happened and what to do.
func (f Finding) String() string {
	return fmt.Sprintf("%s:%d: the event of this write made %s reconcile again and change something; "+
		"pass write.Wake() to the write, or finish the work in one pass", f.File, f.Line, f.Request)
}

// Options returns options whose queue has the gate. It wraps options.NewQueue if that is set.
func (f *Filter) Options(options controller.Options) controller.Options {
	settings := options
	settings.DefaultFromConfig(f.mgr.GetControllerOptions())
	options.NewQueue = func(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) requestQueue {
		inner := newQueue(settings, name, limiter)
		q := &queue{PriorityQueue: inner, owner: f, filter: filter.New(f.config(settings, name), name, inner)}
		f.queues.Add(1)
		f.running.Store(q.filter)
		return q
	}
	return options
}

func (f *Filter) config(options controller.Options, name string) filter.Config {
	config := filter.Config{Cluster: f.mgr, Watches: &f.watches, Deadline: f.deadline}
	if config.Log = options.Logger.WithValues("controller", name); options.LogConstructor != nil {
		config.Log = options.LogConstructor(nil)
	}
	if f.own != nil {
		// For an unknown kind, Own stays empty, which only wakes more.
		gvk, _ := apiutil.GVKForObject(f.own, f.mgr.GetScheme())
		config.Own = gvk.GroupKind()
	}
	if f.audit {
		config.Audit = func(req reconcile.Request, site window.Site) {
			finding := Finding{Request: req, File: site.File, Line: site.Line}
			config.Log.Error(errors.New(finding.String()), "Reconciler relies on its own event")
			for _, report := range f.reports {
				report(finding)
			}
		}
	}
	return config
}

// Reconciler returns r with each pass's writes recorded.
func (f *Filter) Reconciler(r reconcile.Reconciler) reconcile.Reconciler {
	f.reconcilers.Add(1)
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		// With two controllers, one's write would be hidden from the other.
		if running := f.running.Load(); running != nil && f.queues.Load() == 1 && f.reconcilers.Load() == 1 {
			var pass *filter.Pass
			if ctx, pass = running.Begin(ctx, req); pass != nil {
				defer pass.End()
			}
		}
		return r.Reconcile(ctx, req)
	})
}
