package promises

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/opstest"
	"github.com/opsgen/opsgen/runtime/window"
	"github.com/opsgen/opsgen/runtime/write"
)

// The reconcilers below work in steps: each counts on the event of its own
// write for the next step, and ends in the phase Done.

var stepAfter = map[string]string{"": "Started", "Started": "Running", "Running": "Done", "Done": "Done"}

const stepFinalizer = "test.example/f"

func stepByPhase(ctx context.Context, r *rig, g *gadget) error {
	return r.gadgets.PatchStatus(ctx, g, phase(stepAfter[g.Status.Phase]))
}

func stepByPhaseFiltered(ctx context.Context, r *rig, g *gadget) error {
	g.Status.Phase = stepAfter[g.Status.Phase]
	return write.Filtered(r.ours).Status().Update(ctx, g)
}

// stepByChild makes one child a pass, until there are as many as the spec's port says.
func stepByChild(create func(context.Context, *rig, *corev1.ConfigMap) error) func(context.Context, *rig, *gadget) error {
	return func(ctx context.Context, r *rig, g *gadget) error {
		var list corev1.ConfigMapList
		if err := r.ours.List(ctx, &list, client.HasLabels{"step"}); err != nil {
			return err
		}
		if len(list.Items) >= int(g.Spec.Port) {
			return r.gadgets.PatchStatus(ctx, g, func(s *status) { s.Phase, s.Count = "Done", g.Spec.Port })
		}
		cm := r.child(fmt.Sprint("c", len(list.Items)), g)
		cm.Labels = map[string]string{"step": "yes"}
		return create(ctx, r, cm)
	}
}

func stepCreate(ctx context.Context, r *rig, cm *corev1.ConfigMap) error {
	return ops.ConfigMaps(r.ours).Create(ctx, cm)
}

func stepCreateFiltered(ctx context.Context, r *rig, cm *corev1.ConfigMap) error {
	return write.Filtered(r.ours).Create(ctx, cm)
}

func stepCondition(g *gadget) {
	if n := len(g.Status.Conditions); n < 3 {
		g.Status.Conditions = append(g.Status.Conditions, condition(fmt.Sprint("Step", n)))
	} else {
		g.Status.Phase = "Done"
	}
}

func stepByCondition(ctx context.Context, r *rig, g *gadget) (err error) {
	tracked := r.gadgets.Track(g)
	defer func() { err = tracked.Commit(ctx) }()
	stepCondition(g)
	return nil
}

func stepByConditionFiltered(ctx context.Context, r *rig, g *gadget) (err error) {
	before := g.DeepCopy()
	defer func() { err = write.Filtered(r.ours).Status().Patch(ctx, g, client.MergeFrom(before)) }()
	g.Status.Count, g.Status.Detail.Total = 1, 1 // required, and a merge patch leaves out zeros
	stepCondition(g)
	return nil
}

// stepAfterPreparing returns early from the pass in which prepare has work, and defers its status write.
func stepAfterPreparing(prepare func(*gadget) bool) func(context.Context, *rig, *gadget) error {
	return func(ctx context.Context, r *rig, g *gadget) (err error) {
		reached := "Done"
		defer func() { err = errors.Join(err, r.gadgets.PatchStatus(ctx, g, phase(reached))) }()
		if prepare(g) {
			reached = "Preparing"
			return r.gadgets.Update(ctx, g)
		}
		return nil
	}
}

func stepDefault(g *gadget) bool {
	unset := g.Spec.Mode == ""
	g.Spec.Mode = "fast"
	return unset
}

func stepFinalize(g *gadget) bool { return controllerutil.AddFinalizer(g, stepFinalizer) }

// stepByGoroutine has a goroutine report through status. The pass ends once that is
// stored, and before the goroutine hears so unless answered is set.
func stepByGoroutine(answered bool) func(context.Context, *rig, *gadget) error {
	return func(ctx context.Context, r *rig, g *gadget) error {
		if g.Status.Phase != "" {
			return r.gadgets.PatchStatus(ctx, g, phase("Done"))
		}
		reported := make(chan error, 2)
		if !answered {
			r.afterWrite("patch", func() { reported <- nil; _ = r.passes.Wait(r.ctx, r.key, 2) })
		}
		go func() { reported <- r.gadgets.PatchStatus(ctx, g, phase("Reported")) }()
		return <-reported
	}
}

// stepBehindFinalizer goes on after adding its finalizer, whose wake then happens to start the second step.
func stepBehindFinalizer(ctx context.Context, r *rig, g *gadget) error {
	if err := r.gadgets.AddFinalizer(ctx, g, stepFinalizer); err != nil {
		return err
	}
	if g.Status.Phase == "" {
		return r.gadgets.PatchStatus(ctx, g, phase("Started"))
	}
	return r.gadgets.PatchStatus(ctx, g, phase("Done"))
}

func TestWhatFinishesOnTheStockBuilderFinishes(t *testing.T) {
	type stepper struct {
		reconcile func(context.Context, *rig, *gadget) error
		// given is a merge patch of the gadget before the start.
		given string
		// passes includes the last, which finds nothing to do.
		passes int
	}
	sideBySide(t, map[string]stepper{
		"phases":                      {stepByPhase, `{}`, 4},
		"phases through Filtered":     {stepByPhaseFiltered, `{}`, 4},
		"a child":                     {stepByChild(stepCreate), `{"spec":{"port":1}}`, 3},
		"children":                    {stepByChild(stepCreate), `{"spec":{"port":3}}`, 5},
		"children through Filtered":   {stepByChild(stepCreateFiltered), `{"spec":{"port":3}}`, 5},
		"conditions":                  {stepByCondition, `{}`, 5},
		"conditions through Filtered": {stepByConditionFiltered, `{}`, 5},
		"defaults":                    {stepAfterPreparing(stepDefault), `{}`, 3},
		"goroutine":                   {stepByGoroutine(true), `{}`, 3},
		"goroutine still writing":     {stepByGoroutine(false), `{}`, 3},
		"behind a finalizer":          {stepBehindFinalizer, `{}`, 3},
		"restored with its finalizer": {stepBehindFinalizer, `{"metadata":{"finalizers":["test.example/f"]}}`, 3},
	}, func(w *world, c stepper) {
		w.foreign(c.given)
		l := w.startTimeline(timelineSetup{reconcile: c.reconcile})
		l.wantPasses(c.passes - 1)
		equal(w, "phase", w.stored().Status.Phase, "Done")
		equal(w, "conflicts", len(w.wire.Requests().Where(opstest.Request{Code: 409})), 0)

		peer := openWorld(w.T)
		peer.foreign(c.given)
		stock := peer.startTimeline(timelineSetup{reconcile: c.reconcile, stock: true})
		peer.eventually("the stock builder to finish", func() bool { return peer.stored().Status.Phase == "Done" })
		stock.settle()
		ours, theirs := l.passes.Of(l.key), stock.passes.Of(stock.key)
		if ours > theirs {
			w.Errorf("%d passes, and only %d on the stock builder", ours, theirs)
		}
		w.Logf("%d passes, %d on the stock builder; gaps %v", ours, theirs, l.gaps())
	})
}

func TestOnePassStillWakesBeforeADeferredStatusWrite(t *testing.T) {
	for name, prepare := range map[string]func(*gadget) bool{"defaults": stepDefault, "finalizer": stepFinalize} {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t).start(setup{reconcile: stepAfterPreparing(prepare)})
			r.wantPasses(1)
			equal(r.world, "phase", r.stored().Status.Phase, "Done")
		})
	}
}

func TestStepsAreDelayedOnlyUntilAFollowUpHasFoundWork(t *testing.T) {
	w := newWorld(t)
	w.foreign(`{"spec":{"port":1}}`)
	l := w.startTimeline(timelineSetup{reconcile: stepByChild(stepCreate)})
	l.wantPasses(2)
	l.wantFollowUps(1, 1)

	w.foreign(`{"spec":{"port":21}}`)
	l.wantPasses(22)
	l.wantFollowUps(21, 2)
	equal(w, "children", w.stored().Status.Count, 21)
	var delayed []int
	for i, gap := range l.gaps() {
		if gap >= window.FollowUpDelay && i != 2 { // that one ends with the edit above
			delayed = append(delayed, i)
		}
	}
	equal(w, "follow-ups that were delayed", delayed, []int{0})
	spans := l.passSpans()
	t.Logf("twenty children took %v", spans[22].ended.Sub(spans[3].began))
}

func TestFollowUpsDoNotSpin(t *testing.T) {
	sideBySide(t, map[string]func(*world){
		"timestamp": func(w *world) {
			l := w.startTimeline(timelineSetup{reconcile: heartbeat})
			l.wantPasses(1)
			l.wantNoFollowUp()
			l.wantFollowUps(0, 1)
			equal(w, "findings", l.log.with("remedy"), []string{})
		},
		"counter": func(w *world) {
			l := w.startTimeline(timelineSetup{reconcile: func(ctx context.Context, r *rig, g *gadget) error {
				return r.gadgets.PatchStatus(ctx, g, func(s *status) { s.Count++ })
			}})
			end := l.passSpans()[0].began.Add(12 * time.Second)
			l.await(12)
			time.Sleep(time.Until(end))
			early := slices.DeleteFunc(l.passSpans(), func(s passSpan) bool { return s.began.After(end) })
			if len(early) > 15 {
				w.Errorf("%d passes in 12 s, want at most 15", len(early))
			}
			// A busy machine can only make a gap longer.
			if gaps := l.gaps(); gaps[9] < time.Second || gaps[10] < 2*time.Second || gaps[11] < 4*time.Second {
				w.Errorf("the gaps do not double: %v", gaps)
			}
			w.Logf("%d passes in 12 s; gaps %v", len(early), l.gaps())
		},
		"error": func(w *world) {
			backoff := limiter{workqueue.NewTypedItemFastSlowRateLimiter[ctrl.Request](time.Millisecond, time.Hour, 2), make(chan time.Duration, 100)}
			l := w.startTimeline(timelineSetup{
				tune: func(b *opsctrl.Builder) { b.WithOptions(controller.Options{RateLimiter: backoff}) },
				reconcile: func(ctx context.Context, r *rig, g *gadget) error {
					return errors.Join(r.gadgets.PatchStatus(ctx, g, func(s *status) { s.Count++ }), errors.New("failing"))
				},
			})
			l.wantPasses(2)
			l.wantNoFollowUp()
			equal(w, "failures that the rate limiter remembers", backoff.NumRequeues(ctrl.Request{NamespacedName: w.key}), 3)
		},
		"OnePass": func(w *world) {
			l := w.startTimeline(timelineSetup{reconcile: stepByPhase, tune: func(b *opsctrl.Builder) { b.OnePass() }})
			l.wantNoFollowUp()
			equal(w, "phase", w.stored().Status.Phase, "Started")
		},
	}, func(w *world, test func(*world)) { test(w) })
}

func TestFollowUpsAmongOtherPasses(t *testing.T) {
	finish := func(ctx context.Context, r *rig, g *gadget) error {
		return r.gadgets.PatchStatus(ctx, g, phase("Done"))
	}
	sideBySide(t, map[string]func(*world){
		"a later RequeueAfter is kept": func(w *world) {
			const after = 2 * window.FollowUpDelay
			l := w.startTimeline(timelineSetup{reconcile: finish, results: []ctrl.Result{{RequeueAfter: after}, {RequeueAfter: time.Hour}}})
			l.wantPasses(2)
			l.wantFollowUps(0, 1)
			if spans := l.passSpans(); spans[2].began.Sub(spans[0].ended) < after {
				w.Errorf("the requeue came early: gaps %v", l.gaps())
			}
		},
		"a sooner RequeueAfter takes its place": func(w *world) {
			l := w.startTimeline(timelineSetup{reconcile: finish, results: []ctrl.Result{{RequeueAfter: time.Millisecond}}})
			l.wantPasses(1)
			l.wantNoFollowUp()
			l.wantFollowUps(0, 0)
		},
		"it waits at the gate": func(w *world) {
			r := w.startQuiet(setup{followUps: true})
			p := r.begin()
			r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("first")))
			r.flush() // this echo is dropped, so a follow-up is owed
			resume := r.wire.Pause()
			r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("second")))
			p.end()
			time.Sleep(window.FollowUpDelay + time.Second)
			equal(w, "passes on the stale cache", r.passes.Of(r.key), r.counted)
			resume()
			r.wantPasses(1)
			equal(w, "the phase that the follow-up saw", r.last().Status.Phase, "second")
		},
	}, func(w *world, test func(*world)) { test(w) })
}
