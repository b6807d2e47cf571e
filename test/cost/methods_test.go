package cost

import (
	"context"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

// generated is the method table that every kind here shares.
type generated[P client.Object, L client.ObjectList, Spec, Status any] interface {
	Get(context.Context, client.ObjectKey) (P, error)
	List(context.Context, ...client.ListOption) (L, error)
	Create(context.Context, P, ...write.Option) error
	Delete(context.Context, P, ...client.DeleteOption) error
	Update(context.Context, P, ...write.Option) error
	UpdateStatus(context.Context, P, ...write.Option) error
	Patch(context.Context, P, func(P), ...write.Option) error
	PatchSpec(context.Context, P, func(*Spec), ...write.Option) error
	PatchStatus(context.Context, P, func(*Status), ...write.Option) error
	ServerSideApply(context.Context, P, client.FieldOwner, ...write.Option) error
	ServerSideApplyStatus(context.Context, P, client.FieldOwner, ...write.Option) error
	AddFinalizer(context.Context, P, string, ...write.Option) error
	RemoveFinalizer(context.Context, P, string, ...write.Option) error
	Track(P) *write.Tracked
}

// subject is a kind, and how to make a new change to each of its sections.
type subject[P client.Object, L client.ObjectList, Spec, Status any] struct {
	*bench
	typed      generated[P, L, Spec, Status]
	fresh      func(name string) P
	blank      func() P
	list       func() L
	sections   func(P) (*Spec, *Status)
	editSpec   func(*Spec)
	editStatus func(*Status)
}

func (s subject[P, L, Spec, Status]) methods(obj P) []duel {
	c, key := s.mgr.GetClient(), client.ObjectKeyFromObject(obj)
	const finalizer = "test.example/f"
	spec := func(o P) { spec, _ := s.sections(o); s.editSpec(spec) }
	status := func(o P) { _, status := s.sections(o); s.editStatus(status) }
	edited := func(o P, edit func(P)) P { edit(o); return o }
	merge := func(edit func(P)) client.Patch {
		before := obj.DeepCopyObject().(P)
		edit(obj)
		return client.MergeFrom(before)
	}
	finalizers := func(names ...string) func(context.Context) error {
		return func(ctx context.Context) error { return c.Patch(ctx, obj, merge(func(o P) { o.SetFinalizers(names) })) }
	}
	applied := func(edit func(P)) (P, client.Patch) {
		o := edited(s.fresh(key.Name), edit)
		gvk, err := c.GroupVersionKindFor(o)
		s.must(err)
		o.GetObjectKind().SetGroupVersionKind(gvk)
		data, err := json.Marshal(o)
		s.must(err)
		return o, client.RawPatch(types.ApplyPatchType, data)
	}
	patchSpec := func(ctx context.Context) error { return c.Patch(ctx, obj, merge(spec)) }
	patchStatus := func(ctx context.Context) error { return c.Status().Patch(ctx, obj, merge(status)) }
	var doomed P
	create := func(ctx context.Context) error {
		doomed = s.fresh(fmt.Sprint("new-", next()))
		return c.Create(ctx, doomed)
	}
	update := func(ctx context.Context) error { return c.Update(ctx, edited(obj, spec)) }
	apply := func(c client.Client) operation {
		return func(ctx context.Context) error {
			o, patch := applied(spec)
			return c.Patch(ctx, o, patch, owner, client.ForceOwnership)
		}
	}
	// unchanged is what a careful operator does to skip a write.
	unchanged := func(context.Context) error { _, err := merge(func(P) {}).Data(obj); return err }
	filtered := write.Filtered(c)
	type ctx = context.Context
	return []duel{
		{name: "Get", batch: 100, plain: func(x ctx) error { return c.Get(x, key, s.blank()) }, ours: func(x ctx) error { _, err := s.typed.Get(x, key); return err }},
		{name: "List", batch: 100, plain: func(x ctx) error { return c.List(x, s.list()) }, ours: func(x ctx) error { _, err := s.typed.List(x); return err }},
		{name: "Update", plain: update, ours: func(x ctx) error { return s.typed.Update(x, edited(obj, spec)) }},
		{name: "UpdateStatus", plain: func(x ctx) error { return c.Status().Update(x, edited(obj, status)) }, ours: func(x ctx) error { return s.typed.UpdateStatus(x, edited(obj, status)) }},
		{name: "Patch", plain: patchSpec, ours: func(x ctx) error { return s.typed.Patch(x, obj, spec) }},
		{name: "PatchSpec", plain: patchSpec, ours: func(x ctx) error { return s.typed.PatchSpec(x, obj, s.editSpec) }},
		{name: "PatchStatus", plain: patchStatus, ours: func(x ctx) error { return s.typed.PatchStatus(x, obj, s.editStatus) }},
		{name: "PatchStatus unchanged", batch: 20, plain: unchanged, ours: func(x ctx) error { return s.typed.PatchStatus(x, obj, func(*Status) {}) }},
		{name: "Commit", plain: patchStatus, ours: func(x ctx) error { t := s.typed.Track(obj); status(obj); return t.Commit(x) }},
		{name: "Commit unchanged", batch: 20, plain: unchanged, ours: func(x ctx) error { return s.typed.Track(obj).Commit(x) }},
		{name: "AddFinalizer", prepare: finalizers(), plain: finalizers(finalizer), ours: func(x ctx) error { return s.typed.AddFinalizer(x, obj, finalizer) }},
		{name: "RemoveFinalizer", prepare: finalizers(finalizer), plain: finalizers(), ours: func(x ctx) error { return s.typed.RemoveFinalizer(x, obj, finalizer) }},
		{name: "ServerSideApply", plain: apply(c), ours: func(x ctx) error { return s.typed.ServerSideApply(x, edited(s.fresh(key.Name), spec), owner) }},
		{name: "ServerSideApplyStatus",
			plain: func(x ctx) error {
				o, patch := applied(status)
				return c.Status().Patch(x, o, patch, owner, client.ForceOwnership)
			},
			ours: func(x ctx) error { return s.typed.ServerSideApplyStatus(x, edited(s.fresh(key.Name), status), owner) }},
		{name: "Filtered Update", plain: update, ours: func(x ctx) error { return filtered.Update(x, edited(obj, spec)) }},
		{name: "Filtered Patch", plain: patchStatus, ours: func(x ctx) error { return filtered.Status().Patch(x, obj, merge(status)) }},
		{name: "Filtered apply", plain: apply(c), ours: apply(filtered)},
		{name: "Create", plain: create, ours: func(x ctx) error { return s.typed.Create(x, s.fresh(fmt.Sprint("new-", next()))) }},
		{name: "Filtered Create", plain: create, ours: func(x ctx) error { return filtered.Create(x, s.fresh(fmt.Sprint("new-", next()))) }},
		{name: "Delete", prepare: create, plain: func(x ctx) error { return c.Delete(x, doomed) }, ours: func(x ctx) error { return s.typed.Delete(x, doomed) }},
		{name: "Filtered Delete", prepare: create, plain: func(x ctx) error { return c.Delete(x, doomed) }, ours: func(x ctx) error { return filtered.Delete(x, doomed) }},
	}
}

// BenchmarkMethods times every operation on the reconciled object, and on a child.
// The targets are a ratio of 1.2 for Get, and 1.5 for a write that changes something.
func BenchmarkMethods(b *testing.B) {
	for _, size := range sizes {
		b.Run("Gadget/"+size.name, func(b *testing.B) {
			n := newBench(b, setup{})
			n.adopt(n.gadget("g", size.items))
			g, gadgets := n.parent, ops.Gadgets(n.mgr.GetClient())
			s := subject[*testapi.Gadget, *testapi.GadgetList, testapi.GadgetSpec, testapi.GadgetStatus]{
				bench: n, typed: gadgets,
				fresh:      func(name string) *testapi.Gadget { return n.gadget(name, size.items) },
				blank:      func() *testapi.Gadget { return &testapi.Gadget{} },
				list:       func() *testapi.GadgetList { return &testapi.GadgetList{} },
				sections:   func(g *testapi.Gadget) (*testapi.GadgetSpec, *testapi.GadgetStatus) { return &g.Spec, &g.Status },
				editSpec:   func(s *testapi.GadgetSpec) { s.Port = next() },
				editStatus: func(s *testapi.GadgetStatus) { s.Count = next() },
			}
			n.runOn(b, g, append(s.methods(g), duel{
				name:    "RecordAppliedSpec",
				prepare: func(ctx context.Context) error { s.editSpec(&g.Spec); return n.direct.Update(ctx, g) },
				plain: func(ctx context.Context) error {
					before := g.DeepCopy()
					text, err := json.Marshal(g.Spec)
					s.must(err)
					g.Annotations = map[string]string{write.LastAppliedAnnotation: string(text)}
					return n.mgr.GetClient().Patch(ctx, g, client.MergeFrom(before))
				},
				ours: func(ctx context.Context) error { return gadgets.RecordAppliedSpec(ctx, g) },
			}))
		})
		b.Run("Deployment/"+size.name, func(b *testing.B) {
			n := newBench(b, setup{})
			n.adopt(n.gadget("g", 0))
			c, d := n.mgr.GetClient(), n.deployment("d", size.items)
			n.must(n.direct.Create(b.Context(), d))
			deployments := ops.Deployments(c)
			s := subject[*appsv1.Deployment, *appsv1.DeploymentList, appsv1.DeploymentSpec, appsv1.DeploymentStatus]{
				bench: n, typed: deployments,
				fresh: func(name string) *appsv1.Deployment { return n.deployment(name, size.items) },
				blank: func() *appsv1.Deployment { return &appsv1.Deployment{} },
				list:  func() *appsv1.DeploymentList { return &appsv1.DeploymentList{} },
				sections: func(d *appsv1.Deployment) (*appsv1.DeploymentSpec, *appsv1.DeploymentStatus) {
					return &d.Spec, &d.Status
				},
				editSpec:   func(s *appsv1.DeploymentSpec) { s.Replicas = new(next()) },
				editStatus: func(s *appsv1.DeploymentStatus) { s.Replicas = next() },
			}
			config := func() *appsv1ac.DeploymentApplyConfiguration {
				return appsv1ac.Deployment("d", n.ns).
					WithSpec(appsv1ac.DeploymentSpec().WithReplicas(next())).WithStatus(appsv1ac.DeploymentStatus().WithReplicas(next()))
			}
			const scaler = client.FieldOwner("scaler")
			n.runOn(b, d, append(s.methods(d), duel{
				name:  "Apply",
				plain: func(ctx context.Context) error { return c.Apply(ctx, config(), scaler, client.ForceOwnership) },
				ours:  func(ctx context.Context) error { return deployments.Apply(ctx, config(), scaler) },
			}, duel{
				name:  "ApplyStatus",
				plain: func(ctx context.Context) error { return c.Status().Apply(ctx, config(), scaler, client.ForceOwnership) },
				ours:  func(ctx context.Context) error { return deployments.ApplyStatus(ctx, config(), scaler) },
			}))
		})
	}
}
