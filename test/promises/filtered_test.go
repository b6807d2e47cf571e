package promises

import (
	"context"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/opstest"
	"github.com/opsgen/opsgen/runtime/write"
)

// labelWrite puts the label a=b on a config map, and returns the version that the caller is left with.
type labelWrite func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) (string, error)

var configMapKind = corev1.SchemeGroupVersion.WithKind("ConfigMap")

func asUnstructured(cm *corev1.ConfigMap) client.Object {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(cm)
	u := &unstructured.Unstructured{Object: content}
	u.SetGroupVersionKind(configMapKind)
	return u
}

func unlockedWrites() map[string]labelWrite {
	writes := map[string]labelWrite{
		"apply configuration": func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) (string, error) {
			config := corev1ac.ConfigMap(cm.Name, cm.Namespace).WithLabels(map[string]string{"a": "b"})
			if err := c.Apply(ctx, config, owner); err != nil {
				return "", err
			}
			return *config.ResourceVersion, nil
		},
		"unstructured apply configuration": func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) (string, error) {
			u := asUnstructured(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: cm.Namespace, Name: cm.Name, Labels: map[string]string{"a": "b"}}})
			err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(u.(*unstructured.Unstructured)), owner)
			return u.GetResourceVersion(), err
		},
	}
	for form, convert := range map[string]func(*corev1.ConfigMap) client.Object{
		"typed":        func(cm *corev1.ConfigMap) client.Object { return cm },
		"unstructured": asUnstructured,
		"metadata": func(cm *corev1.ConfigMap) client.Object {
			return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: cm.ObjectMeta}
		},
	} {
		for typ, data := range map[types.PatchType]string{
			types.MergePatchType:          `{"metadata":{"labels":{"a":"b"}}}`,
			types.StrategicMergePatchType: `{"metadata":{"labels":{"a":"b"}}}`,
			types.JSONPatchType:           `[{"op":"add","path":"/metadata/labels","value":{"a":"b"}}]`,
			types.ApplyPatchType:          "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c\n  labels: {a: b}\n",
		} {
			writes[form+" "+string(typ)] = func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) (string, error) {
				obj := convert(cm)
				err := c.Patch(ctx, obj, client.RawPatch(typ, []byte(data)), owner)
				return obj.GetResourceVersion(), err
			}
		}
	}
	return writes
}

// withChild starts a controller whose gadget has a config map named c.
func withChild(t *testing.T) (*rig, *corev1.ConfigMap) {
	t.Helper()
	w := newWorld(t)
	cm := w.child("c", w.stored())
	w.must(w.other.Create(w.ctx, cm))
	return w.startQuiet(setup{}), cm
}

func TestFilteredUnlockedWrites(t *testing.T) {
	for name, do := range unlockedWrites() {
		for _, raced := range []bool{false, true} {
			t.Run(name+map[bool]string{true: "/raced"}[raced], func(t *testing.T) {
				r, cm := withChild(t)
				p, codes, passes := r.begin(), []int{200}, 0
				if raced {
					codes, passes = []int{409, 200}, 1
					r.beforeWrite(func() { r.must(r.other.Patch(r.ctx, cm.DeepCopy(), merge(`{"data":{"a":"theirs"}}`))) })
				}
				version, err := do(p.ctx, write.Filtered(r.ours), cm)
				r.must(err)
				r.flush()
				p.end()
				r.wantPasses(passes)
				r.wantWrites(codes...)
				stored := read(r.world, "c", &corev1.ConfigMap{})
				equal(r.world, "label and version", []string{stored.Labels["a"], version}, []string{"b", stored.ResourceVersion})
			})
		}
	}
}

func TestFilteredKeepsTheCallersLock(t *testing.T) {
	r, cm := withChild(t)
	p, c := r.begin(), write.Filtered(r.ours)
	stale := cm.DeepCopy()
	edited := func(from *corev1.ConfigMap, v string) *corev1.ConfigMap {
		to := from.DeepCopy()
		to.Data["a"] = v
		return to
	}
	lock := client.MergeFromWithOptimisticLock{}
	r.must(c.Patch(p.ctx, edited(cm, "2"), client.MergeFromWithOptions(cm, lock)))
	r.wantConflict(c.Patch(p.ctx, edited(stale, "3"), client.MergeFromWithOptions(stale, lock)))
	r.wantConflict(c.Update(p.ctx, edited(stale, "3")))
	r.wantConflict(c.Patch(p.ctx, stale, client.RawPatch(types.JSONPatchType,
		[]byte(`[{"op":"replace","path":"/metadata/resourceVersion","value":"`+stale.ResourceVersion+`"}]`))))
	if err := c.Patch(p.ctx, stale, client.RawPatch(types.MergePatchType, []byte(`{`))); !apierrors.IsBadRequest(err) {
		t.Errorf("got %v for a broken patch, want the server's BadRequest", err)
	}
	p.end()
	r.wantPasses(0)
	r.wantWrites(200, 409, 409, 409, 400)
}

func TestFilteredServesControllerutil(t *testing.T) {
	for name, helper := range map[string]func(context.Context, client.Client, client.Object, controllerutil.MutateFn) (controllerutil.OperationResult, error){
		"CreateOrUpdate": controllerutil.CreateOrUpdate, "CreateOrPatch": controllerutil.CreateOrPatch,
	} {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t).startQuiet(setup{})
			var results []controllerutil.OperationResult
			for _, data := range []string{"1", "2", "2"} {
				p, cm := r.begin(), &corev1.ConfigMap{ObjectMeta: r.named("c")}
				result, err := helper(p.ctx, write.Filtered(r.ours), cm, func() error {
					cm.Data = map[string]string{"a": data}
					return controllerutil.SetControllerReference(p.g, cm, scheme)
				})
				r.must(err)
				results = append(results, result)
				p.end()
			}
			r.wantPasses(0)
			equal(r.world, "results", results, []controllerutil.OperationResult{"created", "updated", "unchanged"})
		})
	}
}

func TestFilteredStatusAndNesting(t *testing.T) {
	r := newWorld(t).startQuiet(setup{})
	p, c := r.begin(), write.Filtered(client.WithFieldOwner(write.Filtered(r.ours), "wrapped"))
	p.g.Status.Phase = "1"
	r.must(c.Status().Update(p.ctx, p.g))
	r.must(c.SubResource("status").Patch(p.ctx, p.g, merge(`{"status":{"phase":"2"}}`)))
	r.must(ops.Gadgets(c).PatchStatus(p.ctx, p.g, phase("3")))
	p.end()
	r.wantPasses(0)
	r.wantWrites(200, 200, 200)
}

func TestFilteredPassesTheRestThrough(t *testing.T) {
	r, cm := withChild(t)
	c, stale := write.Filtered(r.ours), cm.DeepCopy()
	r.must(c.Patch(r.ctx, cm, merge(`{"data":{"a":"2"}}`)))
	r.wantPasses(1)
	r.must(c.Patch(r.ctx, stale, merge(`{"data":{"a":"3"}}`)))
	r.wantPasses(1)
	r.wantWrites(200, 200)

	d := r.deployment()
	r.must(r.other.Create(r.ctx, d))
	p := r.begin()
	d.ResourceVersion = "1"
	r.must(c.SubResource("scale").Patch(p.ctx, d, merge(`{"spec":{"replicas":2}}`), client.WithSubResourceBody(&autoscalingv1.Scale{})))
	equal(r.world, "requests", len(r.wire.Requests().Where(opstest.Request{Subresource: "scale"})), 1)
}

func TestFilteredNoOpDoesNotWake(t *testing.T) {
	// Secrets are not watched, and these objects have no version to lock on.
	for name, do := range map[string]func(*rig, *pass) error{
		"apply": func(r *rig, p *pass) error {
			return write.Filtered(r.ours).Apply(p.ctx, corev1ac.Secret("s", r.ns).WithLabels(map[string]string{"a": "b"}), owner, write.Wake())
		},
		"metadata patch": func(r *rig, p *pass) error {
			return write.Filtered(r.ours).Patch(p.ctx, r.partial("Secret", "s"), merge(`{"metadata":{"labels":{"a":"b"}}}`), write.Wake())
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t).startQuiet(setup{})
			r.must(r.other.Create(r.ctx, &corev1.Secret{ObjectMeta: r.named("s")}))
			for _, passes := range []int{1, 0} {
				p := r.begin()
				r.must(do(r, p))
				p.end()
				r.wantPasses(passes)
			}
		})
	}
}

func (w *world) partial(kind, name string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}, ObjectMeta: w.named(name)}
}

func TestFilteredWritesToAnOwnObjectWithoutGeneration(t *testing.T) {
	w := newWorld(t)
	w.must(w.other.Create(w.ctx, &corev1.ConfigMap{ObjectMeta: w.named("k")}))
	r := w.startQuiet(withBuilder(func(_ *rig, b *opsctrl.Builder) *opsctrl.Builder {
		return b.For(&corev1.ConfigMap{}).Watches(&gadget{}, &handler.EnqueueRequestForObject{})
	}))
	c := write.Filtered(r.ours)
	for passes, do := range []func(context.Context) error{
		func(ctx context.Context) error {
			w.must(c.Apply(ctx, corev1ac.ConfigMap("k", w.ns).WithLabels(map[string]string{"a": "b"}), owner))
			return c.Patch(ctx, w.partial("ConfigMap", "k"), merge(`{"metadata":{"annotations":{"a":"b"}}}`))
		},
		func(ctx context.Context) error {
			return c.Apply(ctx, corev1ac.ConfigMap("k", w.ns).WithData(map[string]string{"a": "b"}), owner)
		},
	} {
		p := r.begin()
		w.must(do(p.ctx))
		p.end()
		r.wantPasses(passes)
	}
}

func TestFilteredIsLikePlain(t *testing.T) {
	for name, patch := range map[string]client.Patch{
		"null metadata": merge(`{"metadata":null,"data":{"b":"2"}}`),
		"null version":  merge(`{"metadata":{"resourceVersion":null},"data":{"b":"2"}}`),
		"empty JSON":    client.RawPatch("application/json-patch+json", []byte(`[]`)),
		"failing test":  client.RawPatch("application/json-patch+json", []byte(`[{"op":"test","path":"/data/a","value":"9"}]`)),
		"replace":       client.RawPatch("application/strategic-merge-patch+json", []byte(`{"data":{"$patch":"replace","b":"2"}}`)),
		"YAML":          client.RawPatch("application/apply-patch+yaml", []byte("apiVersion: v1\nkind: ConfigMap\ndata:\n  b: '2'\n")),
		"flow YAML":     client.RawPatch("application/apply-patch+yaml", []byte("{apiVersion: v1, kind: ConfigMap, data: {b: x}}")),
		"bad YAML":      client.RawPatch("application/apply-patch+yaml", []byte("a: [")),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w = w.startQuiet(setup{}).begin().world()
			try := func(c client.Client, name string) []any {
				cm := w.child(name, w.stored())
				w.must(w.other.Create(w.ctx, cm))
				w.must(w.other.Patch(w.ctx, cm.DeepCopy(), merge(`{"data":{"c":"3"}}`)))
				err := c.Patch(w.ctx, cm, patch, owner)
				return []any{err == nil, cm.Data, read(w, name, &corev1.ConfigMap{}).Data}
			}
			equal(w, "result", try(write.Filtered(w.ours), "ours"), try(w.other, "plain"))
		})
	}
}
