package promises

import (
	"context"
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/opsgen/opsgen/internal/testapi/oddapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/write"
)

func TestAnAssignedPodTemplateIsSentAtMostOnce(t *testing.T) {
	w := newWorld(t)
	d := w.deployment()
	d.ObjectMeta = w.controlled("dep")
	w.must(w.other.Create(w.ctx, d))
	r := w.startQuiet(owning(&appsv1.Deployment{}))
	assign := func(ctx context.Context) {
		d, err := ops.Deployments(r.ours).Get(ctx, r.keyOf("dep"))
		r.must(err)
		r.must(ops.Deployments(r.ours).PatchSpec(ctx, d, func(s *appsv1.DeploymentSpec) { s.Template = r.deployment().Spec.Template }))
	}
	r.reconciles(3, assign)
	r.wantAtMostOneWrite()

	// The Deployment's controller writes status all the time, which is no reason to try again.
	r.must(r.other.Status().Patch(r.ctx, d, merge(`{"status":{"replicas":1}}`)))
	r.wantPasses(1)
	r.reconciles(1, assign)
	r.wantWrites()

	r.must(r.other.Patch(r.ctx, d, merge(`{"spec":{"template":{"spec":{"hostname":"drift"}}}}`)))
	r.wantPasses(1)
	r.reconciles(1, assign)
	equal(w, "hostname after a drift", read(w, "dep", &appsv1.Deployment{}).Spec.Template.Spec.Hostname, "")
}

func TestStringDataIsSentAtMostOnce(t *testing.T) {
	for _, method := range []string{"Patch", "Update", "CreateOrPatch"} {
		t.Run(method, func(t *testing.T) {
			w := newWorld(t)
			w.must(w.other.Create(w.ctx, &corev1.Secret{ObjectMeta: w.controlled("s"), StringData: map[string]string{"a": "1"}}))
			r := w.startQuiet(owning(&corev1.Secret{}))
			secrets := ops.Secrets(r.ours)
			for _, text := range []string{"1", "2"} {
				set := func(s *corev1.Secret) { s.StringData = map[string]string{"a": text} }
				r.reconciles(3, func(ctx context.Context) {
					s, err := secrets.Get(ctx, r.keyOf("s"))
					r.must(err)
					switch method {
					case "Patch":
						err = secrets.Patch(ctx, s, set)
					case "Update":
						set(s)
						err = secrets.Update(ctx, s)
					default:
						_, err = secrets.CreateOrPatch(ctx, s, func(s *corev1.Secret) error { set(s); return nil })
					}
					r.must(err)
				})
				r.wantAtMostOneWrite()
				equal(w, "data", string(read(w, "s", &corev1.Secret{}).Data["a"]), text)
			}
		})
	}
}

func TestAZeroStatusThatTheSchemaRefusesIsSentAtMostOnce(t *testing.T) {
	w := newWorld(t)
	w.must(w.other.Create(w.ctx, w.object(`{"apiVersion":"odd.opsgen.example/v1","kind":"Meter","metadata":{"name":"m"}}`)))
	r := w.startQuiet(owning(&oddapi.Meter{}))
	meters := write.NewClient[*oddapi.Meter](r.ours, write.Kind{StatusSubresource: true})
	r.reconciles(3, func(ctx context.Context) {
		m, err := meters.Get(ctx, r.keyOf("m"))
		r.must(err)
		r.must(errors.Join(meters.PatchStatus(ctx, m, func(*oddapi.Meter) {}), meters.Track(m).Commit(ctx)))
	})
	r.wantAtMostOneWrite()
}

func TestMetadataThatTheServerChangesOnASpecWriteWakesNothing(t *testing.T) {
	t.Run("a DaemonSet's template generation", func(t *testing.T) {
		w := newWorld(t)
		like := w.deployment().Spec
		w.must(w.other.Create(w.ctx, &appsv1.DaemonSet{ObjectMeta: w.controlled("ds"), Spec: appsv1.DaemonSetSpec{Selector: like.Selector, Template: like.Template}}))
		r := w.startQuiet(owning(&appsv1.DaemonSet{}))
		p, sets := r.begin(), ops.DaemonSets(r.ours)
		ds := fetch(p.world(), sets, "ds")
		r.must(sets.PatchSpec(p.ctx, ds, func(s *appsv1.DaemonSetSpec) { s.Template.Spec.Containers[0].Image = "a:2" }))
		p.end()
		r.wantPasses(0)
		equal(w, "the annotation", ds.Annotations[appsv1.DeprecatedTemplateGeneration], "2")
	})
	t.Run("a webhook's stamp", func(t *testing.T) {
		w := newWorld(t)
		child := &pump{ObjectMeta: w.controlled("p")}
		child.Labels = hooked
		w.must(w.other.Create(w.ctx, child))
		r := w.startQuiet(owning(&pump{}))
		p := r.begin()
		r.must(pumps(r.ours).PatchSpec(p.ctx, fetch(p.world(), pumps(r.ours), "p"), func(p *pump) { p.Spec.Note = "n" }))
		p.end()
		r.wantPasses(0)
		if read(w, "p", &pump{}).Annotations["stamp"] == child.Annotations["stamp"] {
			w.Error("the webhook did not stamp the write")
		}
	})
}

// The controller reference suggests that a drift would wake us, but this watch maps it to no key.
func TestAChildThatIsNotUnderOwnsIsCheckedOnTheServer(t *testing.T) {
	for _, method := range []string{"ServerSideApply", "Patch", "CreateOrPatch"} {
		t.Run(method, func(t *testing.T) {
			r := newWorld(t).startQuiet(setup{builder: func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
				return standard(r, b).Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request { return nil }))
			}})
			secrets := ops.Secrets(r.ours)
			set := func(s *corev1.Secret) { s.Data = map[string][]byte{"a": []byte("1")} }
			apply := func(ctx context.Context) {
				s := &corev1.Secret{ObjectMeta: r.controlled("s")}
				set(s)
				r.must(secrets.ServerSideApply(ctx, s, owner))
			}
			r.reconciles(1, apply)
			s := &corev1.Secret{ObjectMeta: r.named("s")}
			r.awaitCache(s)
			w := r.begin().world()
			defer r.wire.Pause()()
			r.must(r.other.Patch(r.ctx, s.DeepCopy(), merge(`{"stringData":{"a":"drift"}}`)))

			switch method {
			case "ServerSideApply":
				apply(w.ctx)
			case "Patch":
				w.must(secrets.Patch(w.ctx, fetch(w, secrets, "s"), set))
			default:
				_, err := secrets.CreateOrPatch(w.ctx, s, func(s *corev1.Secret) error { set(s); return nil })
				w.must(err)
			}
			equal(w, "data", string(read(w, "s", &corev1.Secret{}).Data["a"]), "1")
		})
	}
}

func TestAnUncachedClientSeesWhatTheServerSays(t *testing.T) {
	for name, uncached := range map[string]func(*rig) client.Client{
		"a direct client":           func(r *rig) client.Client { return r.direct(r.wire.Config()) },
		"a kind that is not cached": func(r *rig) client.Client { return r.ours },
	} {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t).startQuiet(setup{manager: func(o *ctrl.Options) {
				o.Client.Cache = &client.CacheOptions{DisableFor: []client.Object{&corev1.ConfigMap{}}}
			}})
			w, maps := r.begin().world(), ops.ConfigMaps(uncached(r))
			defer r.wire.Pause()()
			cm := w.child("c", w.stored())
			cm.Labels = map[string]string{"ours": "yes"}
			w.must(maps.Create(w.ctx, cm))

			w.must(w.other.Patch(w.ctx, cm, merge(`{"data":{"a":"theirs"}}`)))
			equal(w, "after their edit", fetch(w, maps, "c").Data["a"], "theirs")

			w.must(w.other.Delete(w.ctx, cm))
			if _, err := maps.Get(w.ctx, w.keyOf("c")); !apierrors.IsNotFound(err) {
				w.Errorf("Get after their delete gave %v", err)
			}
			list, err := maps.List(w.ctx, client.InNamespace(w.ns), client.MatchingLabels(cm.Labels))
			w.must(err)
			equal(w, "listed after their delete", len(list.Items), 0)
		})
	}
}

func TestAReconcilerGivenInTheOptionsIsFiltered(t *testing.T) {
	r := newWorld(t).startQuiet(setup{wire: func(r *rig, mgr ctrl.Manager) error {
		b := opsctrl.NewControllerManagedBy(mgr).OnePass().WatchesRawSource(r.trigger)
		return standard(r, b).WithOptions(controller.Options{Reconciler: r}).Complete(nil)
	}})
	p := r.begin()
	r.must(r.gadgets.PatchStatus(p.ctx, p.g, phase("x")))
	p.end()
	r.wantPasses(0)
	r.wantWrites(200)
}
