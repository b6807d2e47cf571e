package promises

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opstest"
	"github.com/opsgen/opsgen/runtime/write"
)

func createDeployment(w *world) {
	d := w.deployment()
	d.ObjectMeta = w.controlled("dep")
	w.must(w.other.Create(w.ctx, d))
}

func TestScaleRefreshesTheObject(t *testing.T) {
	inAndOut(t, &appsv1.Deployment{}, createDeployment, func(w *world) {
		deployments := ops.Deployments(w.ours)
		d := fetch(w, deployments, "dep")
		for _, replicas := range []int32{3, 3, 0, 0} {
			w.must(deployments.Scale(w.ctx, d, replicas))
			stored := read(w, "dep", &appsv1.Deployment{})
			equal(w, "replicas", *stored.Spec.Replicas, replicas)
			equal(w, "our copy", []any{d.Spec, d.ResourceVersion, d.Generation}, []any{stored.Spec, stored.ResourceVersion, stored.Generation})
		}
		equal(w, "patches of /scale", len(w.wire.Requests().Where(opstest.Request{Verb: "patch", Subresource: "scale"})), 2)
		w.wantWrites(200, 200)

		d.Spec.Paused = true
		w.must(deployments.Update(w.ctx, d))
		w.must(deployments.Scale(w.ctx, d, 1))
		w.must(deployments.PatchSpec(w.ctx, d, func(s *appsv1.DeploymentSpec) { s.Paused = false }, write.NoRetry()))
		w.wantWrites(200, 200, 200)
	})
}

func TestScaleOfACustomResourceKeepsUnsavedEdits(t *testing.T) {
	inAndOut(t, &pump{}, func(w *world) {
		p := &pump{ObjectMeta: w.controlled("p")}
		p.Spec.Size = new(int32(1))
		w.must(w.other.Create(w.ctx, p))
	}, func(w *world) {
		c := pumps(w.ours)
		p := fetch(w, c, "p")
		p.Spec.Note, p.Status.ID = "unsaved", "unsaved"
		w.must(c.Scale(w.ctx, p, 4))
		stored := read(w, "p", &pump{})
		equal(w, "stored", []any{*stored.Spec.Size, stored.Spec.Note}, []any{int32(4), ""})
		equal(w, "our copy", []any{*p.Spec.Size, p.Spec.Note, p.Status.ID}, []any{int32(4), "unsaved", "unsaved"})
		w.must(c.Update(w.ctx, p))
		w.wantWrites(200, 200)
	})
}

func TestScaleWakesNothingAndIsGated(t *testing.T) {
	for _, o := range orders {
		t.Run(o.name, func(t *testing.T) {
			w := newWorld(t)
			createDeployment(w)
			r := w.startQuiet(owning(&appsv1.Deployment{}))
			p, deployments := r.begin(), ops.Deployments(r.ours)
			d := fetch(p.world(), deployments, "dep")
			o.inFlight(p, "patch", func() error { return deployments.Scale(p.ctx, d, 3) }, nil)
			r.awaitCache(d)
			r.wantPasses(0)
			r.wantWrites(200)

			p, resume := r.begin(), r.wire.Pause("deployments")
			r.must(deployments.Scale(p.ctx, d, 3))
			r.wantRequests()
			r.must(deployments.Scale(p.ctx, d, 4))
			equal(w, "replicas in the same pass", *fetch(p.world(), deployments, "dep").Spec.Replicas, 4)
			p.end()
			next := r.parked()
			resume()
			equal(w, "replicas in the next", *fetch(next().world(), deployments, "dep").Spec.Replicas, 4)
		})
	}
}

func TestScaleHidesNoChangeOfAnothers(t *testing.T) {
	inAndOut(t, &appsv1.Deployment{}, createDeployment, func(w *world) {
		deployments := ops.Deployments(w.ours)
		d := fetch(w, deployments, "dep")
		w.beforeWrite(func() { w.must(w.other.Patch(w.ctx, w.deployment(), merge(`{"metadata":{"labels":{"theirs":"x"}}}`))) })
		w.must(deployments.Scale(w.ctx, d, 3))
		d.Spec.Paused = true
		w.mergedOrRefused(deployments.Update(w.ctx, d))
		stored := read(w, "dep", &appsv1.Deployment{})
		equal(w, "stored", []any{*stored.Spec.Replicas, stored.Labels["theirs"]}, []any{int32(3), "x"})
	})
}

func TestScaleSparesASuccessor(t *testing.T) {
	inAndOut(t, &appsv1.Deployment{}, createDeployment, func(w *world) {
		d := fetch(w, ops.Deployments(w.ours), "dep")
		w.beforeWrite(func() {
			w.must(w.other.Delete(w.ctx, w.deployment()))
			createDeployment(w)
		})
		if err := ops.Deployments(w.ours).Scale(w.ctx, d, 3); !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			w.Errorf("got %v", err)
		}
		equal(w, "the successor's replicas", *read(w, "dep", &appsv1.Deployment{}).Spec.Replicas, 1)
	})
}
