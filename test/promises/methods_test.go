package promises

import (
	"encoding/json"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

// This file has one call of each method, for tests that go through them all.

// call is a method's arguments. A second call stores what the first did.
type call struct {
	*world
	c    write.Client[*appsv1.Deployment]
	d    *appsv1.Deployment
	opts []write.Option
}

func (w *world) call(d *appsv1.Deployment, opts ...write.Option) call {
	kind := write.Kind{StatusSubresource: true, BuiltIn: true, ReplicasPath: ".spec.replicas"}
	return call{w, write.NewClient[*appsv1.Deployment](w.ours, kind), d, opts}
}

func (a call) editSpec(d *appsv1.Deployment) { d.Spec.MinReadySeconds = 2 }

func (a call) editStatus(d *appsv1.Deployment) { d.Status.Replicas = 2 }

func (a call) fresh(edit func(*appsv1.Deployment)) *appsv1.Deployment {
	d := a.deployment()
	d.Name = a.d.Name
	edit(d)
	return d
}

// updates are the methods that change an existing object and take options.
var updates = map[string]func(call) error{
	"Update":       func(a call) error { a.editSpec(a.d); return a.c.Update(a.ctx, a.d, a.opts...) },
	"UpdateStatus": func(a call) error { a.editStatus(a.d); return a.c.UpdateStatus(a.ctx, a.d, a.opts...) },
	"Patch":        func(a call) error { return a.c.Patch(a.ctx, a.d, a.editSpec, a.opts...) },
	"PatchSpec":    func(a call) error { return a.c.PatchSpec(a.ctx, a.d, a.editSpec, a.opts...) },
	"PatchStatus":  func(a call) error { return a.c.PatchStatus(a.ctx, a.d, a.editStatus, a.opts...) },
	"Commit": func(a call) error {
		tracked := a.c.Track(a.d)
		a.editSpec(a.d)
		a.editStatus(a.d)
		return tracked.Commit(a.ctx, a.opts...)
	},
	"CreateOrPatch": func(a call) error {
		_, err := a.c.CreateOrPatch(a.ctx, a.fresh(a.editSpec), func(d *appsv1.Deployment) error { a.editSpec(d); return nil }, a.opts...)
		return err
	},
	"AddFinalizer":      func(a call) error { return a.c.AddFinalizer(a.ctx, a.d, "test.example/f", a.opts...) },
	"RemoveFinalizer":   func(a call) error { return a.c.RemoveFinalizer(a.ctx, a.d, "test.example/initial", a.opts...) },
	"RecordAppliedSpec": func(a call) error { return a.c.RecordAppliedSpec(a.ctx, a.d, a.opts...) },
	"Scale":             func(a call) error { return a.c.Scale(a.ctx, a.d, 2, a.opts...) },
	"ServerSideApply":   func(a call) error { return a.c.ServerSideApply(a.ctx, a.fresh(a.editSpec), owner, a.opts...) },
	"ServerSideApplyStatus": func(a call) error {
		return a.c.ServerSideApplyStatus(a.ctx, a.fresh(a.editStatus), owner, a.opts...)
	},
	"Apply": func(a call) error {
		config := appsv1ac.Deployment(a.d.Name, a.ns)
		a.must(json.Unmarshal([]byte(a.encode(a.fresh(a.editSpec))), config))
		return a.c.Apply(a.ctx, config, owner, a.opts...)
	},
	"ApplyStatus": func(a call) error {
		config := appsv1ac.Deployment(a.d.Name, a.ns).WithStatus(appsv1ac.DeploymentStatus().WithReplicas(2))
		return a.c.ApplyStatus(a.ctx, config, owner, a.opts...)
	},
}

// otherMethods are the rest of those that make requests.
var otherMethods = map[string]func(call) error{
	"Get": func(a call) error { _, err := a.c.Get(a.ctx, a.keyOf(a.d.Name)); return err },
	"List": func(a call) error {
		_, err := write.List[*appsv1.DeploymentList](a.ctx, a.c, client.InNamespace(a.ns))
		return err
	},
	"Create": func(a call) error {
		return a.c.Create(a.ctx, a.fresh(func(d *appsv1.Deployment) { d.Name += "-new" }), a.opts...)
	},
	"Delete": func(a call) error { return a.c.Delete(a.ctx, a.d) },
	"Prune":  func(a call) error { return a.c.Prune(a.ctx, a.stored(), nil, client.InNamespace(a.ns)) },
	"Evict": func(a call) error {
		return ops.Pods(a.ours).Evict(a.ctx, read(a.world, "pod", &corev1.Pod{}), a.opts...)
	},
}

func method(name string) func(call) error {
	if f, ok := updates[name]; ok {
		return f
	}
	return otherMethods[name]
}

// target creates a Deployment for one method to work on.
func (w *world) target(method string) *appsv1.Deployment {
	w.Helper()
	d := w.deployment()
	d.ObjectMeta = w.controlled(strings.ToLower(method))
	d.Finalizers = []string{"test.example/initial"}
	w.must(w.other.Create(w.ctx, d))
	return d
}
