package promises

import (
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

var applies = []string{"ServerSideApply", "ServerSideApplyStatus", "Apply", "ApplyStatus"}

// eachUpdate runs test for each of updates, on a Deployment of its own.
func eachUpdate(t *testing.T, test func(w *world, name string, d *appsv1.Deployment)) {
	t.Helper()
	inAndOut(t, &appsv1.Deployment{}, func(w *world) {
		for name := range updates {
			w.target(name)
		}
	}, func(w *world) {
		for name := range updates {
			w.Run(name, func(t *testing.T) {
				w := *w
				w.T = t
				d := fetch(&w, ops.Deployments(w.ours), strings.ToLower(name))
				w.wire.Reset()
				test(&w, name, d)
			})
		}
	})
}

func TestReportAndAlwaysSend(t *testing.T) {
	eachUpdate(t, func(w *world, name string, d *appsv1.Deployment) {
		var outcome write.Outcome // shared, so that each call must overwrite it
		try := func(want write.Outcome, opts ...write.Option) {
			w.Helper()
			w.must(updates[name](w.call(d, append(opts, write.Report(&outcome))...)))
			equal(w, "outcome", outcome, want)
			equal(w, "whether a write was sent", len(w.wire.Requests().Writes()) > 0, want != write.Skipped)
			w.wire.Reset()
		}
		try(write.Changed)
		try(write.Skipped)
		try(write.Unchanged, write.AlwaysSend())
		try(write.Unchanged, write.AlwaysSend())
		try(write.Skipped)
	})
}

func TestReportOfACreateAndOfAWriteThatTheServerUndoes(t *testing.T) {
	inAndOut(t, &pump{}, nil, func(w *world) {
		var outcome write.Outcome
		p := &pump{ObjectMeta: w.controlled("p")}
		w.must(pumps(w.ours).Create(w.ctx, p, write.Report(&outcome)))
		equal(w, "outcome of Create", outcome, write.Changed)
		for _, want := range []write.Outcome{write.Unchanged, write.Skipped} {
			w.must(pumps(w.ours).PatchSpec(w.ctx, p, func(p *pump) { p.Spec.Workers = 0 }, write.Report(&outcome)))
			equal(w, "outcome of clearing a default", outcome, want)
		}
	})
}

func TestADryRunStoresNothingAndSkipsNothingLater(t *testing.T) {
	eachUpdate(t, func(w *world, name string, d *appsv1.Deployment) {
		version := func() string { return read(w, d.Name, &appsv1.Deployment{}).ResourceVersion }
		w.must(updates[name](w.call(d.DeepCopy(), write.DryRun())))
		equal(w, "version after the dry run", version(), d.ResourceVersion)
		w.must(updates[name](w.call(d.DeepCopy())))
		if version() == d.ResourceVersion {
			w.Error("the real write stored nothing")
		}
	})
}

func TestFieldOwnerNamesTheManager(t *testing.T) {
	eachUpdate(t, func(w *world, name string, d *appsv1.Deployment) {
		stored := d.Name
		if slices.Contains(applies, name) || name == "RemoveFinalizer" {
			// An apply has its owner and a removal owns nothing, so these rows try Create.
			name, stored = "Create", stored+"-new"
		}
		w.must(method(name)(w.call(d, write.FieldOwner("named"))))
		entries := read(w, stored, &appsv1.Deployment{}).ManagedFields
		if !slices.ContainsFunc(entries, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == "named" }) {
			w.Errorf("the managers are %v", entries)
		}
	})
}

func TestIntoGetsTheStoredObject(t *testing.T) {
	inAndOut(t, &appsv1.Deployment{}, createDeployment, func(w *world) {
		deployments := ops.Deployments(w.ours)
		config := appsv1ac.Deployment("dep", w.ns).WithSpec(appsv1ac.DeploymentSpec().WithReplicas(2)).WithStatus(appsv1ac.DeploymentStatus().WithReplicas(2))
		check := func(apply func(into write.Option) error) {
			w.Helper()
			into := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"left": "over"}}}
			w.must(apply(write.Into(into)))
			stored := read(w, "dep", &appsv1.Deployment{})
			into.TypeMeta = stored.TypeMeta
			equal(w, "the object", into, stored)
			// If this were the cache's own copy, the next check would show it.
			into.Spec.Template.Spec.Containers[0].Image = "scribbled"
		}
		for range 2 { // sent, then skipped
			check(func(into write.Option) error { return deployments.Apply(w.ctx, config, owner, into) })
			check(func(into write.Option) error { return deployments.ApplyStatus(w.ctx, config, owner, into) })
		}
		w.wantWrites(200, 200)
		if deployments.Apply(w.ctx, config, owner, write.Into(&corev1.Secret{})) == nil {
			w.Error("a Deployment went into a Secret")
		}
	})
}

func TestAnOptionThatAMethodCannotUseIsAnError(t *testing.T) {
	w := newWorld(t)
	createPod(w)
	d := w.target("dep")
	all := slices.AppendSeq([]string{"Create", "Evict"}, maps.Keys(updates))
	allBut := func(users ...string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(users, name) })
	}
	for option, c := range map[string]struct {
		value   write.Option
		refused []string
	}{
		"NoForce":      {write.NoForce(), allBut(applies...)},
		"TakeOver":     {write.TakeOver("other"), allBut(applies...)},
		"Into":         {write.Into(&appsv1.Deployment{}), allBut("Apply", "ApplyStatus")},
		"ControlledBy": {write.ControlledBy(w.stored()), allBut("Create", "CreateOrPatch", "ServerSideApply", "Apply")},
		"FieldOwner":   {write.FieldOwner("named"), append([]string{"Evict"}, applies...)},
		"NoRetry":      {write.NoRetry(), []string{"Create", "Evict"}},
	} {
		for _, name := range c.refused {
			err := method(name)(w.call(d.DeepCopy(), c.value))
			if err == nil || !strings.Contains(err.Error(), option) || !strings.Contains(err.Error(), name) {
				w.Errorf("%s with %s gave %v, want an error that names both", name, option, err)
			}
		}
	}
	w.wantWrites()
}

func TestNoMethodWakesItsPassUnlessAsked(t *testing.T) {
	w := newWorld(t)
	for name := range updates {
		w.target(name)
		w.target(name + "-wake")
	}
	r := w.startQuiet(owning(&appsv1.Deployment{}))
	for name, save := range updates {
		for suffix, opts := range map[string][]write.Option{"": nil, "-wake": {write.Wake()}} {
			p := r.begin()
			d := fetch(p.world(), ops.Deployments(r.ours), strings.ToLower(name)+suffix)
			w.must(save(p.world().call(d, opts...)))
			w.awaitCache(d)
			p.end()
			r.await(len(opts))
			equal(w, "further passes after "+name+suffix, r.settle(), 0)
		}
	}
}
