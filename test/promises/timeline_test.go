package promises

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/window"
)

// sideBySide runs every case at once, each in a world of its own. They mostly
// wait for timers, and t.Parallel would run only one for each core.
func sideBySide[C any](t *testing.T, cases map[string]C, test func(*world, C)) {
	t.Helper()
	t.Parallel()
	var running sync.WaitGroup
	for name, c := range cases {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(openWorld(t), c) }) })
	}
	running.Wait()
}

// timeline is a rig with default settings that keeps its log and the times of the gadget's passes.
type timeline struct {
	*rig
	log journal

	spansMu sync.Mutex
	spans   []passSpan
}

type passSpan struct{ began, ended time.Time }

// timelineSetup varies a timeline. Only reconcile is required.
type timelineSetup struct {
	reconcile func(context.Context, *rig, *gadget) error
	// results is what the gadget's first passes return.
	results []ctrl.Result
	tune    func(*opsctrl.Builder)
	// stock uses controller-runtime's builder.
	stock bool
}

func (w *world) startTimeline(s timelineSetup) *timeline {
	w.Helper()
	l := &timeline{}
	l.rig = w.start(setup{reconcile: s.reconcile, manager: l.log.at(0).manager, wire: func(r *rig, mgr ctrl.Manager) error {
		timed := l.timed(r, s.results)
		if s.stock {
			return ctrl.NewControllerManagedBy(mgr).For(&gadget{}).Owns(&corev1.ConfigMap{}).WatchesRawSource(r.trigger).Complete(timed)
		}
		b := standard(r, opsctrl.NewControllerManagedBy(mgr)).Named(w.ns).WithGateDeadline(10 * patience).WatchesRawSource(r.trigger)
		if s.tune != nil {
			s.tune(b)
		}
		return b.Complete(timed)
	}})
	return l
}

func (l *timeline) timed(r *rig, results []ctrl.Result) reconcile.Reconciler {
	return r.passes.Count(reconcile.Func(func(ctx context.Context, req ctrl.Request) (result ctrl.Result, _ error) {
		if req.NamespacedName != r.key {
			return result, nil
		}
		began := time.Now()
		err := r.reconcile(ctx, r.key)
		l.spansMu.Lock()
		defer l.spansMu.Unlock()
		if len(l.spans) < len(results) {
			result = results[len(l.spans)]
		}
		l.spans = append(l.spans, passSpan{began, time.Now()})
		return result, err
	}))
}

func (l *timeline) passSpans() []passSpan {
	l.spansMu.Lock()
	defer l.spansMu.Unlock()
	return slices.Clone(l.spans)
}

// gaps returns how long after the pass before it each later pass began.
func (l *timeline) gaps() (gaps []time.Duration) {
	spans := l.passSpans()
	for i := 1; i < len(spans); i++ {
		gaps = append(gaps, spans[i].began.Sub(spans[i-1].ended))
	}
	return gaps
}

// wantFollowUps checks how many follow-ups have found work, and how many have not.
func (l *timeline) wantFollowUps(working, idle int) {
	l.Helper()
	count := func(foundWork string) int { return l.metric("opsgen_follow_ups_total", l.ns, foundWork) }
	l.eventually("the follow-ups to be counted", func() bool { return count("true")+count("false") >= working+idle })
	equal(l.world, "follow-ups with work and without", []int{count("true"), count("false")}, []int{working, idle})
}

// wantNoFollowUp checks that none is still to come. Only waiting can show that a timer is not set.
func (l *timeline) wantNoFollowUp() {
	l.Helper()
	l.flush()
	time.Sleep(window.FollowUpDelay)
	l.wantPasses(0)
}
