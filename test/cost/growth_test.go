package cost

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
)

// Cost must grow as the plain client's does, so each ratio must stay level from the first count to the last.
var counts = []int{100, 1000, 10_000}

func BenchmarkGrowthInChildren(b *testing.B) {
	for _, count := range counts {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			n := newBench(b, setup{canned: &canned{}})
			n.adopt(n.gadget("g", 0))
			c, maps := n.mgr.GetClient(), many(count, n.configMap)
			typed := ops.ConfigMaps(c)
			plant(n, maps)
			n.run(b, func() string { return n.parent.Name },
				duel{
					name:  "List",
					plain: func(ctx context.Context) error { return c.List(ctx, &corev1.ConfigMapList{}) },
					ours:  func(ctx context.Context) error { _, err := typed.List(ctx); return err },
				},
				n.createOrPatch("CreateOrPatch unchanged", maps, func() string { return "1" }),
				n.prune("Prune none", maps),
			)
			// The cache never shows canned writes, so the gate would not let a key run twice.
			n.run(b, func() string { return fmt.Sprint("key-", next()) },
				duel{
					name: "Create",
					plain: each(maps, 1, func(ctx context.Context, cm *corev1.ConfigMap) error {
						return c.Create(ctx, n.configMap(cm.Name+"-new"))
					}),
					ours: each(maps, 1, func(ctx context.Context, cm *corev1.ConfigMap) error {
						return typed.Create(ctx, n.configMap(cm.Name+"-new"))
					}),
				},
				duel{
					name:  "Delete from 64 goroutines",
					plain: each(maps, 64, func(ctx context.Context, cm *corev1.ConfigMap) error { return c.Delete(ctx, cm) }),
					ours:  each(maps, 64, func(ctx context.Context, cm *corev1.ConfigMap) error { return typed.Delete(ctx, cm) }),
				},
				n.prune("Prune all", nil),
			)
		})
	}
}

func BenchmarkGrowthInItems(b *testing.B) {
	// Each of these fills a spec with items that all hold a number.
	fills := []struct {
		name string
		fill func(s *testapi.GadgetSpec, count int, number int32)
	}{
		{"map keys", func(s *testapi.GadgetSpec, count int, number int32) {
			s.Env = map[string]string{}
			for i := range count {
				s.Env[fmt.Sprint("k", i)] = fmt.Sprint(number)
			}
		}},
		{"keyed items", fillParts},
		{"items with no key", func(s *testapi.GadgetSpec, count int, number int32) {
			items := make([]struct{ Index, Number int32 }, count)
			for i := range items {
				items[i].Index, items[i].Number = int32(i), number
			}
			data, _ := json.Marshal(map[string]any{"items": items}) // numbers cannot fail
			s.Values = &runtime.RawExtension{Raw: data}
		}},
	}
	for _, count := range counts {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			n := newBench(b, setup{})
			c := n.mgr.GetClient()
			for _, f := range fills {
				g := n.gadget(fmt.Sprint("g", next()), 0)
				edit := func(s *testapi.GadgetSpec) { f.fill(s, count, next()) }
				edit(&g.Spec)
				n.adopt(g)
				n.runOn(b, g, []duel{{
					name: "PatchSpec of " + f.name,
					plain: func(ctx context.Context) error {
						before := g.DeepCopy()
						edit(&g.Spec)
						return c.Patch(ctx, g, client.MergeFrom(before))
					},
					ours: func(ctx context.Context) error { return ops.Gadgets(c).PatchSpec(ctx, g, edit) },
				}})
			}
			n.runApplies(b, count)
		})
	}
}

func fillParts(s *testapi.GadgetSpec, count int, number int32) {
	s.Parts = make([]testapi.Part, count)
	for i := range s.Parts {
		s.Parts[i] = testapi.Part{Name: fmt.Sprint("p", i), Size: number, Active: true}
	}
}

// runApplies compares with an apply of a fresh object, which is all that the plain client can do.
func (n *bench) runApplies(b *testing.B, count int) {
	b.Helper()
	c := n.mgr.GetClient()
	n.adopt(n.gadget("applied", 0))
	fresh := func() *testapi.Gadget {
		g := n.gadget("applied", 0)
		g.SetGroupVersionKind(testapi.GroupVersion.WithKind("Gadget"))
		fillParts(&g.Spec, count, 1)
		g.Spec.Port = next()
		return g
	}
	plain := func(ctx context.Context) error {
		g := fresh()
		data, err := json.Marshal(g)
		n.must(err)
		return c.Patch(ctx, g, client.RawPatch(types.ApplyPatchType, data), owner, client.ForceOwnership)
	}
	n.runOn(b, n.parent, []duel{
		{name: "apply", plain: plain, ours: func(ctx context.Context) error { return ops.Gadgets(c).ServerSideApply(ctx, fresh(), owner) }},
		{name: "apply of a fetched object", plain: plain, ours: func(ctx context.Context) error {
			n.parent.Spec.Port = next()
			return ops.Gadgets(c).ServerSideApply(ctx, n.parent, owner)
		}},
	})
}
