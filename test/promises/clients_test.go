package promises

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/opstest"
	"github.com/opsgen/opsgen/runtime/write"
)

// startLossy runs a controller whose cache drops its deployment's annotations and
// its config map's data.
func startLossy(t *testing.T, uncached ...client.Object) (*rig, *pass) {
	t.Helper()
	w := newWorld(t)
	d := w.deployment()
	d.Annotations = map[string]string{"theirs": "x"}
	w.must(w.other.Create(w.ctx, d))
	w.must(w.other.Create(w.ctx, w.child("c", w.stored())))
	r := w.startQuiet(setup{builder: wirings["with built-ins"].builder, manager: func(o *ctrl.Options) {
		o.Client.Cache = &client.CacheOptions{DisableFor: uncached}
		o.Cache.DefaultTransform = func(in any) (any, error) {
			switch obj := in.(type) {
			case *corev1.ConfigMap:
				obj.Data = nil
			case *appsv1.Deployment:
				obj.Annotations = nil
			}
			return in, nil
		}
	}})
	return r, r.begin()
}

func TestWhatACacheDropsIsNotLost(t *testing.T) {
	for how, get := range map[string]func(*rig, *pass) *corev1.ConfigMap{
		"typed Get": func(r *rig, p *pass) *corev1.ConfigMap {
			cm, err := ops.ConfigMaps(r.ours).Get(p.ctx, client.ObjectKey{Namespace: r.ns, Name: "c"})
			r.must(err)
			return cm
		},
		"plain Get": func(r *rig, _ *pass) *corev1.ConfigMap { return read(r.world, "c", &corev1.ConfigMap{}) },
		"name only": func(r *rig, _ *pass) *corev1.ConfigMap { return &corev1.ConfigMap{ObjectMeta: r.named("c")} },
	} {
		t.Run(how+"/no-op, then Update", func(t *testing.T) {
			r, p := startLossy(t, &corev1.ConfigMap{})
			cm := get(r, p)
			r.must(ops.ConfigMaps(r.ours).Patch(p.ctx, cm, func(*corev1.ConfigMap) {}))
			cm.Labels = map[string]string{"a": "b"}
			r.must(ops.ConfigMaps(r.ours).Update(p.ctx, cm))
			equal(r.world, "data", read(r.world, "c", &corev1.ConfigMap{}).Data, map[string]string{"a": "1"})
		})
		t.Run(how+"/delete a key", func(t *testing.T) {
			r, p := startLossy(t, &corev1.ConfigMap{})
			r.must(ops.ConfigMaps(r.ours).Patch(p.ctx, get(r, p), func(cm *corev1.ConfigMap) { delete(cm.Data, "a") }))
			equal(r.world, "data", read(r.world, "c", &corev1.ConfigMap{}).Data, nil)
		})
	}
	t.Run("list edit from the cached copy", func(t *testing.T) {
		r, p := startLossy(t)
		d, err := ops.Deployments(r.ours).Get(p.ctx, client.ObjectKeyFromObject(r.deployment()))
		r.must(err)
		r.must(ops.Deployments(r.ours).Patch(p.ctx, d, func(d *appsv1.Deployment) {
			d.Annotations, d.Spec.Template.Spec.Containers[0].Image = map[string]string{"ours": "y"}, "a:2"
		}))
		equal(r.world, "annotations", read(r.world, "dep", &appsv1.Deployment{}).Annotations, map[string]string{"theirs": "x", "ours": "y"})
	})
	t.Run("UpdateStatus", func(t *testing.T) {
		r, p := startLossy(t)
		d := read(r.world, "dep", &appsv1.Deployment{})
		d.Status.Replicas = 1
		r.must(ops.Deployments(r.ours).UpdateStatus(p.ctx, d))
		equal(r.world, "annotations", read(r.world, "dep", &appsv1.Deployment{}).Annotations, map[string]string{"theirs": "x"})
	})
}

func TestZeroStatusIsSentOnceWithoutManagedFields(t *testing.T) {
	r := newWorld(t).startQuiet(wirings["no managedFields"])
	for range 3 {
		p := r.begin()
		r.must(r.gadgets.PatchStatus(p.ctx, p.g, func(s *status) { s.Count = 0 }))
		p.end()
	}
	r.wantWrites(200)
}

func TestNamespacedClient(t *testing.T) {
	r, _ := withChild(t)
	p, maps := r.begin(), ops.ConfigMaps(client.NewNamespacedClient(r.ours, r.ns))
	changed := r.child("c", p.g)
	changed.Namespace, changed.Data["a"] = "", "2"
	r.must(maps.ServerSideApply(p.ctx, changed, owner))
	p.end()
	r.wantPasses(0)
	equal(r.world, "requests", len(r.wire.Requests()), 1)

	p = r.begin()
	defer r.wire.Pause()()
	r.must(ops.ConfigMaps(r.ours).Create(p.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: r.ns}}))
	r.must(maps.Create(p.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "new"}}))
	r.must(maps.Delete(p.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "c"}}))
	_, err := maps.Get(p.ctx, client.ObjectKey{Name: "new"})
	r.must(err)
	if _, err := maps.Get(p.ctx, client.ObjectKey{Name: "c"}); !apierrors.IsNotFound(err) {
		t.Errorf("got %v for the deleted one", err)
	}
	list, err := maps.List(p.ctx)
	r.must(err)
	equal(r.world, "the sentinel and the new one", len(list.Items), 2)
}

func TestClusterScopedKindWithANamespaceInItsKey(t *testing.T) {
	r := newWorld(t).startQuiet(setup{
		manager: func(o *ctrl.Options) {
			o.Cache.ByObject = map[client.Object]cache.ByObject{&rbacv1.ClusterRole{}: {Field: fields.Everything()}}
		},
		builder: func(r *rig, b *opsctrl.Builder) *opsctrl.Builder { return standard(r, b).Owns(&rbacv1.ClusterRole{}) },
	})
	p, k, resume := r.begin(), write.NewClient[*rbacv1.ClusterRole](r.ours, write.Kind{BuiltIn: true}), r.wire.Pause()
	r.must(k.Create(p.ctx, &rbacv1.ClusterRole{ObjectMeta: r.named(r.ns)}))
	_, err := k.Get(p.ctx, client.ObjectKey{Namespace: r.ns, Name: r.ns})
	r.must(err)
	p.end()
	next := r.parked()
	resume()
	r.must(r.ours.Get(next().ctx, client.ObjectKey{Name: r.ns}, &rbacv1.ClusterRole{}))
}

func TestAWatchInASecondCacheStartsNoInformerInTheFirst(t *testing.T) {
	w := newWorld(t)
	w.must(w.other.Create(w.ctx, &corev1.Secret{ObjectMeta: w.named("s")}))
	r := w.startQuiet(withBuilder(func(r *rig, b *opsctrl.Builder) *opsctrl.Builder {
		second, err := cache.New(env.Config(), cache.Options{Scheme: scheme, DefaultNamespaces: map[string]cache.Config{r.ns: {}}})
		r.must(err)
		r.must(r.mgr.Add(second))
		return standard(r, b).WatchesRawSource(opsctrl.Kind(b.Filter(), second, &corev1.Secret{}, &handler.TypedEnqueueRequestForObject[*corev1.Secret]{}))
	}))
	p := r.begin()
	r.must(ops.Secrets(r.ours).ServerSideApply(p.ctx, &corev1.Secret{ObjectMeta: r.named("s"), StringData: map[string]string{"a": "b"}}, owner))
	equal(w, "reads", len(r.wire.Requests().Where(opstest.Request{Method: "GET"})), 0)
}

func TestDeleteByNameThenCreateUnderAMetadataWatch(t *testing.T) {
	w := newWorld(t)
	w.must(w.other.Create(w.ctx, w.child("c", w.stored())))
	r := w.startQuiet(wirings["children as metadata"])
	p := r.begin()
	r.must(ops.ConfigMaps(r.ours).Delete(p.ctx, &corev1.ConfigMap{ObjectMeta: r.named("c")}))
	r.must(ops.ConfigMaps(r.ours).Create(p.ctx, r.child("c", p.g)))
	r.flush()
	p.end()
	r.wantPasses(1)
}
