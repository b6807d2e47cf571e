package promises

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/opstest"
	"github.com/opsgen/opsgen/runtime/write"
)

var beats atomic.Int64

func heartbeat(ctx context.Context, r *rig, g *gadget) error {
	return r.gadgets.PatchStatus(ctx, g, func(s *status) { s.Heartbeat = new(metav1.Unix(1e9+beats.Add(1), 0)) })
}

func TestHeartbeatGivesOnePass(t *testing.T) {
	r := newWorld(t).start(setup{reconcile: heartbeat})
	r.wantPasses(0)
	r.foreign(`{"spec":{"value":"B"}}`)
	r.wantPasses(1)
	equal(r.world, "live reads", len(r.wire.Requests().Where(opstest.Request{Verb: "get"})), 0)
	r.wantWrites(200, 200)
}

func TestPlainClientWakesAsEver(t *testing.T) {
	r := newWorld(t).startQuiet(setup{})
	p := r.begin()
	p.g.Status.Phase = "x"
	r.must(r.ours.Status().Update(p.ctx, p.g))
	p.end()
	r.wantPasses(1)
}

func TestNoTypedWriteWakesItsPass(t *testing.T) {
	writes := map[string]struct {
		verb string
		do   func(*rig, *pass) error
	}{
		"PatchStatus":  {"patch", func(r *rig, p *pass) error { return r.gadgets.PatchStatus(p.ctx, p.g, phase("x")) }},
		"UpdateStatus": {"update", func(r *rig, p *pass) error { p.g.Status.Phase = "x"; return r.gadgets.UpdateStatus(p.ctx, p.g) }},
		"ServerSideApplyStatus": {"patch", func(r *rig, p *pass) error {
			return r.gadgets.ServerSideApplyStatus(p.ctx, &gadget{ObjectMeta: r.named("k"), Status: status{Phase: "x"}}, owner)
		}},
		"Patch": {"patch", func(r *rig, p *pass) error {
			return r.gadgets.Patch(p.ctx, p.g, func(g *gadget) { g.Labels = map[string]string{"a": "b"} })
		}},
		"Update": {"update", func(r *rig, p *pass) error {
			p.g.Labels = map[string]string{"a": "b"}
			return r.gadgets.Update(p.ctx, p.g)
		}},
		"Create": {"create", func(r *rig, p *pass) error { return ops.ConfigMaps(r.ours).Create(p.ctx, r.child("c", p.g)) }},
		"ServerSideApply": {"patch", func(r *rig, p *pass) error {
			return ops.ConfigMaps(r.ours).ServerSideApply(p.ctx, r.child("c", p.g), owner)
		}},
		"RecordAppliedSpec": {"patch", func(r *rig, p *pass) error { return r.gadgets.RecordAppliedSpec(p.ctx, p.g) }},
	}
	for name, w := range writes {
		for _, o := range orders {
			t.Run(name+"/"+o.name, func(t *testing.T) {
				r := newWorld(t).startQuiet(setup{})
				p := r.begin()
				o.inFlight(p, w.verb, func() error { return w.do(r, p) }, nil)
				equal(r.world, "requests", len(r.wire.Requests()), 1)
				r.wantPasses(0)
			})
		}
	}
}

// limiter records the delay of each retry.
type limiter struct {
	workqueue.TypedRateLimiter[ctrl.Request]
	delays chan time.Duration
}

func (l limiter) When(req ctrl.Request) time.Duration {
	delay := l.TypedRateLimiter.When(req)
	l.delays <- delay
	return delay
}

func TestBackoffSurvivesHeartbeatsAndTheGate(t *testing.T) {
	w := newWorld(t)
	// The last gap is far longer than the lag, so only an echo could end it early.
	l := limiter{workqueue.NewTypedItemFastSlowRateLimiter[ctrl.Request](time.Millisecond, time.Hour, 3), make(chan time.Duration, 100)}
	w.wire.Delay(200 * time.Millisecond)
	r := w.start(setup{
		builder: func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
			return standard(r, b).WithOptions(controller.Options{RateLimiter: l})
		},
		reconcile: func(ctx context.Context, r *rig, g *gadget) error {
			return errors.Join(heartbeat(ctx, r, g), errors.New("failing"))
		},
	})
	r.wantPasses(3)
	equal(w, "gaps", []time.Duration{<-l.delays, <-l.delays, <-l.delays, <-l.delays},
		[]time.Duration{time.Millisecond, time.Millisecond, time.Millisecond, time.Hour})
	r.wantWrites(200, 200, 200, 200)
}

var foreignChanges = map[string]func(*world){
	"spec":       func(w *world) { w.foreign(`{"spec":{"value":"B"}}`) },
	"label":      func(w *world) { w.foreign(`{"metadata":{"labels":{"a":"b"}}}`) },
	"annotation": func(w *world) { w.foreign(`{"metadata":{"annotations":{"a":"b"}}}`) },
	"finalizer":  func(w *world) { w.foreign(`{"metadata":{"finalizers":["test.example/keep","test.example/b"]}}`) },
	"owner": func(w *world) {
		w.foreign(`{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"Secret","name":"s","uid":"1"}]}}`)
	},
	"deletion": func(w *world) { w.must(w.other.Delete(w.ctx, w.stored())) },
	"status":   func(w *world) { w.foreignStatus(`{"value":"theirs"}`) },
}

func TestForeignChangeDuringOwnStatusWrite(t *testing.T) {
	// Only an unlocked no-op reaches the server and is answered with the foreign version.
	noOp := func(r *rig, p *pass) error {
		return write.Filtered(r.ours).Status().Patch(p.ctx, p.g, merge(`{"status":{"phase":"old"}}`))
	}
	for name, change := range foreignChanges {
		for _, o := range orders {
			t.Run(name+"/"+o.name, func(t *testing.T) {
				w := newWorld(t)
				w.foreign(`{"metadata":{"finalizers":["test.example/keep"]}}`)
				w.foreignStatus(`{"count":0,"phase":"old"}`)
				r := w.startQuiet(setup{})
				p := r.begin()
				o.inFlight(p, "patch", func() error { return r.gadgets.PatchStatus(p.ctx, p.g, phase("x")) }, func() { change(w) })
				r.wantCaughtUp()
			})
			t.Run(name+"/no-op/"+o.name, func(t *testing.T) {
				w := newWorld(t)
				w.foreign(`{"metadata":{"finalizers":["test.example/keep"]}}`)
				w.foreignStatus(`{"count":0,"phase":"old"}`)
				r := w.startQuiet(setup{})
				p := r.begin()
				w.beforeWrite(func() { change(w) })
				o.inFlight(p, "patch", func() error { return noOp(r, p) }, nil)
				r.wantWrites(http.StatusConflict, http.StatusOK)
				r.wantCaughtUp()
			})
		}
	}
}

func TestForeignChangeDuringTypedNoOp(t *testing.T) {
	for _, name := range []string{"spec", "status"} {
		for _, how := range []string{"skipped patch", "sent apply"} {
			t.Run(name+"/"+how, func(t *testing.T) {
				w := newWorld(t)
				same := func() *gadget { return &gadget{ObjectMeta: w.named("k"), Status: status{Phase: "old"}} }
				w.must(w.other.Status().Patch(w.ctx, same(), client.RawPatch("application/apply-patch+yaml",
					[]byte(`{"apiVersion":"test.opsgen.example/v1","kind":"Gadget","metadata":{"name":"k"},"status":{"count":0,"phase":"old"}}`)), owner))
				r := w.startQuiet(setup{})
				p, resume := r.begin(), w.wire.Pause()
				foreignChanges[name](w)
				version := w.stored().ResourceVersion
				if how == "sent apply" {
					w.must(r.gadgets.ServerSideApplyStatus(p.ctx, same(), owner, write.AlwaysSend()))
					w.wantWrites(http.StatusConflict, http.StatusOK)
				} else {
					w.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("old")))
					w.wantWrites()
				}
				equal(w, "version after the no-op", w.stored().ResourceVersion, version)
				p.end()
				resume()
				r.wantCaughtUp()
			})
		}
	}
}

func TestSpecGoesThereAndBackInOnePass(t *testing.T) {
	observe := func(ctx context.Context, r *rig, g *gadget) error {
		return r.gadgets.PatchStatus(ctx, g, func(s *status) { s.ObservedGeneration = g.Generation })
	}
	r := newWorld(t).startQuiet(setup{reconcile: observe})
	p := r.begin()
	r.afterWrite("patch", func() {
		r.foreign(`{"spec":{"value":"B"}}`)
		r.foreign(`{"spec":{"value":"A"}}`)
	})
	r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("x")))
	p.end()
	r.await(1)
	r.settle()
	equal(r.world, "observedGeneration", r.stored().Status.ObservedGeneration, 3)
}

func TestTwoOwnWritesAndAForeignOne(t *testing.T) {
	for position := range 3 {
		for _, o := range orders {
			t.Run(fmt.Sprintf("after %d/%s", position, o.name), func(t *testing.T) {
				r := newWorld(t).startQuiet(setup{})
				p, resume := r.begin(), func() {}
				if o.late {
					resume = r.wire.Pause()
				}
				for i := range 3 {
					if i == position {
						foreignChanges["label"](r.world)
					}
					if i < 2 {
						r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase(fmt.Sprint(i))))
					}
				}
				if !o.late {
					r.flush()
				}
				p.end()
				resume()
				r.wantPasses(1)
				equal(r.world, "version seen", r.last().ResourceVersion, r.stored().ResourceVersion)
			})
		}
	}
}

func TestRelistFoldsAForeignChangeIntoOurs(t *testing.T) {
	for _, oursFirst := range []bool{true, false} {
		t.Run(fmt.Sprint("ours first: ", oursFirst), func(t *testing.T) {
			r := newWorld(t).startQuiet(setup{})
			p, resume := r.begin(), r.wire.Pause()
			if !oursFirst {
				r.foreignStatus(`{"count":0,"value":"theirs"}`)
			}
			r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("x")))
			if oursFirst {
				r.foreignStatus(`{"value":"theirs"}`)
			}
			p.end()
			r.wire.Relist("gadgets")
			resume()
			r.wantPasses(1)
			equal(r.world, "status seen", r.last().Status, status{Phase: "x", Value: "theirs"})
		})
	}
}

func TestDeleteDuringOurWrite(t *testing.T) {
	for _, o := range orders {
		t.Run(o.name, func(t *testing.T) {
			r := newWorld(t).startQuiet(setup{})
			p := r.begin()
			o.inFlight(p, "patch", func() error { return r.gadgets.PatchStatus(p.ctx, p.g, phase("x")) },
				func() { r.must(r.other.Delete(r.ctx, r.stored())) })
			// A late echo is delivered too if the cache has lost the object by the time that it is judged.
			r.await(1)
			if extra := r.settle(); extra > 1 || extra > 0 && !o.late {
				t.Errorf("got %d passes", 1+extra)
			}
			equal(r.world, "gadget seen", r.last(), nil)
		})
	}
}

func TestNothingOldIsWrittenToARecreatedObject(t *testing.T) {
	for name, do := range map[string]func(*rig, *pass) error{
		"PatchStatus":  func(r *rig, p *pass) error { return r.gadgets.PatchStatus(p.ctx, p.g, phase("old")) },
		"UpdateStatus": func(r *rig, p *pass) error { p.g.Status.Phase = "old"; return r.gadgets.UpdateStatus(p.ctx, p.g) },
		"PatchSpec":    func(r *rig, p *pass) error { return r.gadgets.PatchSpec(p.ctx, p.g, value("old")) },
		"Delete":       func(r *rig, p *pass) error { return r.gadgets.Delete(p.ctx, p.g) },
		"status apply by uid": func(r *rig, p *pass) error {
			g := &gadget{ObjectMeta: r.named("k"), Status: status{Phase: "old"}}
			g.UID = p.g.UID
			return r.gadgets.ServerSideApplyStatus(p.ctx, g, owner)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t).startQuiet(setup{})
			p, resume := r.begin(), r.wire.Pause()
			r.recreate()
			before := r.stored()
			r.wantConflict(do(r, p))
			p.end()
			resume()
			r.wantCaughtUp()
			equal(r.world, "the new gadget", r.stored(), before)
		})
	}
}

func TestWebhookStampOnASpecWriteIsNoForeignChange(t *testing.T) {
	w := newWorld(t)
	child := &gadget{ObjectMeta: w.child("child", w.stored()).ObjectMeta}
	child.Labels = hooked
	w.must(w.other.Create(w.ctx, child))
	r := w.startQuiet(withBuilder(func(r *rig, b *opsctrl.Builder) *opsctrl.Builder { return standard(r, b).Owns(&gadget{}) }))
	p := r.begin()
	r.must(r.gadgets.PatchSpec(p.ctx, child, value("stamp")))
	p.end()
	r.wantPasses(0)
	equal(w, "the stamp in our copy", child.Labels["stamped"], "yes")
}

func TestStatusWriteThatChangesAnotherSectionWakes(t *testing.T) {
	w := newWorld(t)
	d := w.deployment()
	d.OwnerReferences = w.child("", w.stored()).OwnerReferences
	w.must(w.other.Create(w.ctx, d))
	r := w.startQuiet(wirings["with built-ins"])
	p := r.begin()
	d.Annotations, d.Status.Replicas = map[string]string{"a": "b"}, 1
	r.must(write.Filtered(r.ours).Status().Update(p.ctx, d))
	p.end()
	r.wantPasses(1)
}

func TestLostResponse(t *testing.T) {
	w := newWorld(t)
	w.foreignStatus(`{"count":0,"phase":"old"}`)
	r := w.startQuiet(setup{})
	p, resume := r.begin(), r.wire.Pause()
	r.loseResponse("patch")
	if err := r.gadgets.PatchStatus(p.ctx, p.g, phase("lost")); !errors.Is(err, opstest.ErrLost) {
		t.Fatalf("got %v, want the transport's error", err)
	}
	p.end()
	// The cache still says "old", so this looks like a no-op.
	p = r.begin()
	r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("old")))
	equal(w, "phase", r.stored().Status.Phase, "old")
	r.wire.Reset()
	r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("old")))
	r.wantWrites()
	p.end()
	resume()
	r.wantPasses(1)
}

// mapNamed enqueues the keys for the object of one name.
func mapNamed(name string, keys ...client.ObjectKey) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) (reqs []ctrl.Request) {
		for _, key := range keys {
			if o.GetName() == name {
				reqs = append(reqs, ctrl.Request{NamespacedName: key})
			}
		}
		return reqs
	})
}

func TestOtherKeysAndControllersHearOurWrite(t *testing.T) {
	w := newWorld(t)
	j := client.ObjectKey{Namespace: w.ns, Name: "j"}
	var second opstest.Passes
	r := w.startQuiet(setup{builder: func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
		idle := second.Count(reconcileFunc(func(context.Context, client.ObjectKey) error { return nil }))
		w.must(opsctrl.NewControllerManagedBy(r.mgr).Named("second").For(&gadget{}).Complete(idle))
		return standard(r, b).Watches(&corev1.ConfigMap{}, mapNamed("shared", w.key, j))
	}})
	w.must(second.Wait(w.ctx, w.key, 1))
	p := r.begin()
	w.must(ops.ConfigMaps(r.ours).Create(p.ctx, &corev1.ConfigMap{ObjectMeta: w.named("shared")}))
	w.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("x")))
	p.end()
	w.must(r.passes.Wait(w.ctx, j, 1))
	w.must(second.Wait(w.ctx, w.key, 2))
	r.wantPasses(0)
}

func TestPanicReleasesHeldEvents(t *testing.T) {
	never := workqueue.NewTypedItemFastSlowRateLimiter[ctrl.Request](time.Hour, time.Hour, 0)
	r := newWorld(t).startQuiet(setup{builder: func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
		return standard(r, b).WithOptions(controller.Options{RateLimiter: never})
	}})
	p := r.begin()
	// The pass panics while a goroutine's write is in flight and an event is held.
	r.afterWrite("patch", func() {
		r.flush()
		p.endWith(func() error { panic("on purpose") })
	})
	r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("x")))
	r.wantPasses(1)

	r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("after the pass")))
	r.wantPasses(1)
}

func TestIdiomsThatNeedTheirOwnEvent(t *testing.T) {
	finalizer := func(r *rig, p *pass) error { return r.gadgets.AddFinalizer(p.ctx, p.g, "test.example/f") }
	ownStatus := func(r *rig, p *pass) error { return r.gadgets.PatchStatus(p.ctx, p.g, phase("x")) }
	ownSpec := func(r *rig, p *pass) error { return r.gadgets.PatchSpec(p.ctx, p.g, value("B")) }
	child := func(r *rig, p *pass) error { return ops.ConfigMaps(r.ours).Create(p.ctx, r.child("k", p.g)) }
	wake := func(r *rig, p *pass) error { return r.gadgets.PatchStatus(p.ctx, p.g, phase("x"), write.Wake()) }
	filteredFinalizer := func(r *rig, p *pass) error {
		p.g.Finalizers = []string{"test.example/f"}
		return write.Filtered(r.ours).Update(p.ctx, p.g)
	}
	filteredWake := func(r *rig, p *pass) error {
		return write.Filtered(r.ours).Status().Patch(p.ctx, p.g, merge(`{"status":{"count":1}}`), write.Wake())
	}
	type steps = []func(*rig, *pass) error
	for name, c := range map[string]struct {
		steps  steps
		passes int
	}{
		"finalizer":               {steps{finalizer}, 1},
		"finalizer, status":       {steps{finalizer, ownStatus}, 1},
		"finalizer, child":        {steps{finalizer, child, ownStatus}, 0},
		"child, finalizer":        {steps{child, finalizer}, 1},
		"spec":                    {steps{ownSpec}, 1},
		"status, spec":            {steps{ownStatus, ownSpec}, 1},
		"spec, status":            {steps{ownSpec, ownStatus}, 1},
		"Wake":                    {steps{wake}, 1},
		"Wake on a skipped write": {steps{ownStatus, wake}, 0},
		"Filtered finalizer":      {steps{filteredFinalizer}, 1},
		"Filtered Wake":           {steps{filteredWake}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t).startQuiet(setup{})
			p := r.begin()
			for _, step := range c.steps {
				r.must(step(r, p))
			}
			p.end()
			r.wantPasses(c.passes)
			if c.passes > 0 {
				equal(r.world, "version seen", r.last().ResourceVersion, r.stored().ResourceVersion)
			}
		})
	}
}
