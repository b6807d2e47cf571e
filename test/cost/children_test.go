package cost

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

// each returns the operation that runs do on every object, from so many goroutines.
func each[T any](objects []T, goroutines int, do func(context.Context, T) error) operation {
	return func(ctx context.Context) error {
		var running errgroup.Group
		for first := range goroutines {
			running.Go(func() error {
				for i := first; i < len(objects); i += goroutines {
					if err := do(ctx, objects[i]); err != nil {
						return err
					}
				}
				return nil
			})
		}
		return running.Wait()
	}
}

// restock creates the objects that are missing, and reads them all from a cache that is up to date.
func restock[T client.Object](n *bench, objects []T) operation {
	return func(ctx context.Context) error {
		// The cache has every earlier event once it has a new object.
		sync := func() {
			marker := objects[0].DeepCopyObject().(T)
			marker.SetOwnerReferences(nil)
			marker.SetName(fmt.Sprint("marker-", next()))
			marker.SetResourceVersion("")
			n.must(n.direct.Create(ctx, marker))
			n.cached(marker)
			n.must(n.direct.Delete(ctx, marker))
		}
		read := func(ctx context.Context, obj T) error {
			return n.mgr.GetCache().Get(ctx, client.ObjectKeyFromObject(obj), obj)
		}
		sync()
		n.must(each(objects, 8, func(ctx context.Context, obj T) error {
			if read(ctx, obj) == nil {
				return nil
			}
			obj.SetResourceVersion("")
			return n.direct.Create(ctx, obj)
		})(ctx))
		sync()
		return each(objects, 1, read)(ctx)
	}
}

// createOrPatch sets a value in each config map.
func (n *bench) createOrPatch(name string, maps []*corev1.ConfigMap, value func() string) duel {
	c := n.mgr.GetClient()
	named := func(cm *corev1.ConfigMap) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: cm.Namespace, Name: cm.Name}}
	}
	return duel{
		name: name,
		plain: each(maps, 1, func(ctx context.Context, cm *corev1.ConfigMap) error {
			cm = named(cm)
			_, err := controllerutil.CreateOrPatch(ctx, c, cm, func() error {
				cm.Data = map[string]string{"a": value()}
				return controllerutil.SetControllerReference(n.parent, cm, c.Scheme())
			})
			return err
		}),
		ours: each(maps, 1, func(ctx context.Context, cm *corev1.ConfigMap) error {
			_, err := ops.ConfigMaps(c).CreateOrPatch(ctx, named(cm), func(cm *corev1.ConfigMap) error {
				cm.Data = map[string]string{"a": value()}
				return nil
			}, write.ControlledBy(n.parent))
			return err
		}),
	}
}

// prune deletes the parent's other config maps.
func (n *bench) prune(name string, keep []*corev1.ConfigMap) duel {
	c := n.mgr.GetClient()
	return duel{
		name: name,
		plain: func(ctx context.Context) error {
			kept := map[string]bool{}
			for _, cm := range keep {
				kept[cm.Name] = true
			}
			var list corev1.ConfigMapList
			n.must(c.List(ctx, &list, client.InNamespace(n.ns)))
			for i := range list.Items {
				if cm := &list.Items[i]; metav1.IsControlledBy(cm, n.parent) && !kept[cm.Name] {
					n.must(c.Delete(ctx, cm, client.Preconditions{UID: &cm.UID}))
				}
			}
			return nil
		},
		ours: func(ctx context.Context) error { return ops.ConfigMaps(c).Prune(ctx, n.parent, keep) },
	}
}

func (d duel) after(prepare operation) duel {
	d.prepare = prepare
	return d
}

// BenchmarkChildren times one pass over all of a gadget's children.
func BenchmarkChildren(b *testing.B) {
	for _, count := range []int{10, 1000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			n := newBench(b, setup{})
			n.adopt(n.gadget("g", 0))
			c, maps := n.mgr.GetClient(), many(count, n.configMap)
			deployments := many(count, func(name string) *appsv1.Deployment { return n.deployment(name, 5) })
			pods := many(count, func(name string) *corev1.Pod {
				return &corev1.Pod{ObjectMeta: n.childMeta(name), Spec: *deployments[0].Spec.Template.Spec.DeepCopy()}
			})
			n.run(b, func() string { return n.parent.Name },
				n.createOrPatch("CreateOrPatch unchanged", maps, func() string { return "1" }).after(restock(n, maps)),
				n.createOrPatch("CreateOrPatch", maps, func() string { return fmt.Sprint("v", next()) }).after(restock(n, maps)),
				n.prune("Prune none", maps).after(restock(n, maps)),
				n.prune("Prune all", nil).after(restock(n, maps)),
				duel{
					name: "Scale", prepare: restock(n, deployments),
					plain: each(deployments, 1, func(ctx context.Context, d *appsv1.Deployment) error {
						patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, *d.Spec.Replicas+1))
						err := c.SubResource("scale").Patch(ctx, d, patch, client.WithSubResourceBody(&autoscalingv1.Scale{}))
						// Scale also refreshes the object, so that the next write does not conflict.
						return errors.Join(err, n.mgr.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(d), d))
					}),
					ours: each(deployments, 1, func(ctx context.Context, d *appsv1.Deployment) error {
						return ops.Deployments(c).Scale(ctx, d, *d.Spec.Replicas+1)
					}),
				},
				duel{
					name: "Evict", prepare: restock(n, pods),
					plain: each(pods, 1, func(ctx context.Context, pod *corev1.Pod) error {
						return c.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{})
					}),
					ours: each(pods, 1, func(ctx context.Context, pod *corev1.Pod) error { return ops.Pods(c).Evict(ctx, pod) }),
				},
			)
		})
	}
}
