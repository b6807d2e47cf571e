package micro

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	ctrl "sigs.k8s.io/controller-runtime"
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
	list       func() L
	sections   func(P) (*Spec, *Status)
	editSpec   func(*Spec)
	editStatus func(*Status)
}

// method is one generated method, and what does its job with the plain client.
type method struct {
	name        string
	prepare     func(context.Context) error
	plain, ours func(context.Context) error
}

var serial int32

func next() int32 { serial++; return serial }

func (s subject[P, L, Spec, Status]) methods(obj P) []method {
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
		must(err)
		o.GetObjectKind().SetGroupVersionKind(gvk)
		data, err := json.Marshal(o)
		must(err)
		return o, client.RawPatch(types.ApplyPatchType, data)
	}
	patchSpec := func(ctx context.Context) error { return c.Patch(ctx, obj, merge(spec)) }
	patchStatus := func(ctx context.Context) error { return c.Status().Patch(ctx, obj, merge(status)) }
	var doomed P
	create := func(ctx context.Context) error {
		doomed = s.fresh(fmt.Sprint("new-", next()))
		return c.Create(ctx, doomed)
	}
	type ctx = context.Context
	return []method{
		{"Get", nil, func(x ctx) error { return c.Get(x, key, obj) }, func(x ctx) error { _, err := s.typed.Get(x, key); return err }},
		{"List", nil, func(x ctx) error { return c.List(x, s.list()) }, func(x ctx) error { _, err := s.typed.List(x); return err }},
		{"Update", nil, func(x ctx) error { return c.Update(x, edited(obj, spec)) }, func(x ctx) error { return s.typed.Update(x, edited(obj, spec)) }},
		{"UpdateStatus", nil, func(x ctx) error { return c.Status().Update(x, edited(obj, status)) }, func(x ctx) error { return s.typed.UpdateStatus(x, edited(obj, status)) }},
		{"Patch", nil, patchSpec, func(x ctx) error { return s.typed.Patch(x, obj, spec) }},
		{"PatchSpec", nil, patchSpec, func(x ctx) error { return s.typed.PatchSpec(x, obj, s.editSpec) }},
		{"PatchStatus", nil, patchStatus, func(x ctx) error { return s.typed.PatchStatus(x, obj, s.editStatus) }},
		{"Commit", nil, patchStatus, func(x ctx) error { t := s.typed.Track(obj); status(obj); return t.Commit(x) }},
		{"Filtered", nil, patchStatus, func(x ctx) error { return write.Filtered(c).Status().Patch(x, obj, merge(status)) }},
		{"AddFinalizer", finalizers(), finalizers(finalizer), func(x ctx) error { return s.typed.AddFinalizer(x, obj, finalizer) }},
		{"RemoveFinalizer", finalizers(finalizer), finalizers(), func(x ctx) error { return s.typed.RemoveFinalizer(x, obj, finalizer) }},
		{"ServerSideApply", nil,
			func(x ctx) error {
				o, patch := applied(spec)
				return c.Patch(x, o, patch, owner, client.ForceOwnership)
			},
			func(x ctx) error { return s.typed.ServerSideApply(x, edited(s.fresh(key.Name), spec), owner) }},
		{"ServerSideApplyStatus", nil,
			func(x ctx) error {
				o, patch := applied(status)
				return c.Status().Patch(x, o, patch, owner, client.ForceOwnership)
			},
			func(x ctx) error { return s.typed.ServerSideApplyStatus(x, edited(s.fresh(key.Name), status), owner) }},
		{"Create", nil, create, func(x ctx) error { return s.typed.Create(x, s.fresh(fmt.Sprint("new-", next()))) }},
		{"Delete", create, func(x ctx) error { return c.Delete(x, doomed) }, func(x ctx) error { return s.typed.Delete(x, doomed) }},
	}
}

const owner = client.FieldOwner("us")

// run times each method in a pass of its own, with the cache up to date.
func (n *bench) run(b *testing.B, obj client.Object, methods []method) {
	b.Helper()
	for _, m := range methods {
		b.Run(m.name, func(b *testing.B) {
			batch := 1
			if m.name == "Get" || m.name == "List" {
				batch = 200
			}
			n.pass(strconv.Itoa(int(next())), func(ctx context.Context) {
				compare(b, batch, func() {
					if m.prepare != nil {
						must(m.prepare(ctx))
					}
					n.cached(obj)
				}, func() { must(m.plain(ctx)) }, func() { must(m.ours(ctx)) })
			})
		})
	}
}

// BenchmarkMethods times every generated method against the real server.
func BenchmarkMethods(b *testing.B) {
	for _, size := range sizes {
		b.Run("Gadget/"+size.name, func(b *testing.B) {
			n := newBench(b, ctrl.Options{})
			g, gadgets := n.store(n.gadget("g", size.items)), ops.Gadgets(n.mgr.GetClient())
			s := subject[*testapi.Gadget, *testapi.GadgetList, testapi.GadgetSpec, testapi.GadgetStatus]{
				bench: n, typed: gadgets,
				fresh:      func(name string) *testapi.Gadget { return n.gadget(name, size.items) },
				list:       func() *testapi.GadgetList { return &testapi.GadgetList{} },
				sections:   func(g *testapi.Gadget) (*testapi.GadgetSpec, *testapi.GadgetStatus) { return &g.Spec, &g.Status },
				editSpec:   func(s *testapi.GadgetSpec) { s.Port = next() },
				editStatus: func(s *testapi.GadgetStatus) { s.Count = next() },
			}
			n.run(b, g, append(s.methods(g), method{
				name: "RecordAppliedSpec",
				plain: func(ctx context.Context) error {
					before := g.DeepCopy()
					s.editSpec(&g.Spec)
					text, err := json.Marshal(g.Spec)
					must(err)
					g.Spec, g.Annotations = before.Spec, map[string]string{write.LastAppliedAnnotation: string(text)}
					return n.mgr.GetClient().Patch(ctx, g, client.MergeFrom(before))
				},
				ours: func(ctx context.Context) error { return gadgets.RecordAppliedSpec(ctx, g) },
			}))
		})
		b.Run("Deployment/"+size.name, func(b *testing.B) {
			n := newBench(b, ctrl.Options{})
			c, d := n.mgr.GetClient(), n.deployment("d", size.items)
			must(n.direct.Create(b.Context(), d))
			deployments := ops.Deployments(c)
			s := subject[*appsv1.Deployment, *appsv1.DeploymentList, appsv1.DeploymentSpec, appsv1.DeploymentStatus]{
				bench: n, typed: deployments,
				fresh: func(name string) *appsv1.Deployment { return n.deployment(name, size.items) },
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
			n.run(b, d, append(s.methods(d), method{
				name:  "Apply",
				plain: func(ctx context.Context) error { return c.Apply(ctx, config(), scaler, client.ForceOwnership) },
				ours:  func(ctx context.Context) error { return deployments.Apply(ctx, config(), scaler) },
			}, method{
				name:  "ApplyStatus",
				plain: func(ctx context.Context) error { return c.Status().Apply(ctx, config(), scaler, client.ForceOwnership) },
				ours:  func(ctx context.Context) error { return deployments.ApplyStatus(ctx, config(), scaler) },
			}))
		})
	}
}
