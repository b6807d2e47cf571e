package opstest_test

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opstest"
)

func TestRunTwice(t *testing.T) {
	const changed = "the second reconcile of ns/g changed:\n\t"
	ctx := t.Context()
	type run = func(client.Client, *testapi.Gadget) error
	nothing := func(client.Client, *testapi.Gadget) error { return nil }
	failing := func(client.Client, *testapi.Gadget) error { return errors.New("no luck") }
	status := func(edit func(*testapi.GadgetStatus)) run {
		return func(c client.Client, g *testapi.Gadget) error { return ops.Gadgets(c).PatchStatus(ctx, g, edit) }
	}
	beat := func(second int64) run {
		return status(func(s *testapi.GadgetStatus) { s.Heartbeat = new(metav1.Unix(second, 0)) })
	}
	create := func(c client.Client, _ *testapi.Gadget) error { return c.Create(ctx, configMap("ns", "c")) }
	for name, c := range map[string]struct {
		first, second run
		want          string
	}{
		"work in the first run":        {create, nothing, ""},
		"a write that changes nothing": {nothing, func(c client.Client, g *testapi.Gadget) error { return c.Update(ctx, g) }, ""},
		"a time moves":                 {beat(1e9), beat(2e9), ""},
		"a time is set":                {nothing, beat(1e9), changed + "Gadget ns/g: status.heartbeat"},
		"two fields": {nothing, status(func(s *testapi.GadgetStatus) { s.Phase, s.Count = "Done", 1 }),
			changed + "Gadget ns/g: status.count\n\tGadget ns/g: status.phase"},
		"a plain write": {nothing, func(c client.Client, g *testapi.Gadget) error { g.Finalizers = nil; return c.Update(ctx, g) },
			changed + "Gadget ns/g: metadata.finalizers"},
		"a create": {nothing, create, changed + "ConfigMap ns/c: created"},
		"a delete": {create, func(c client.Client, _ *testapi.Gadget) error {
			return c.DeleteAllOf(ctx, &corev1.ConfigMap{}, client.InNamespace("ns"))
		}, changed + "ConfigMap ns/c: deleted"},
		"a delete that a finalizer holds up": {nothing, func(c client.Client, g *testapi.Gadget) error { return c.Delete(ctx, g) },
			changed + "Gadget ns/g: deleted"},
		"a kind with no Go type": {nothing, func(c client.Client, _ *testapi.Gadget) error {
			return c.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "other.example/v1", "kind": "Thing", "metadata": map[string]any{"name": "t"},
			}})
		}, changed + "Thing t: created"},
		"the first run fails":  {failing, nothing, "the first reconcile of ns/g failed: no luck"},
		"the second run fails": {nothing, failing, "the second reconcile of ns/g failed: no luck"},
	} {
		t.Run(name, func(t *testing.T) {
			g := &testapi.Gadget{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "g", Finalizers: []string{"test.example/f"}}}
			stored := fake.NewClientBuilder().WithScheme(testapi.Scheme()).WithObjects(g).WithStatusSubresource(g).Build()
			runs := []run{c.first, c.second}
			r := reconcile.Func(func(_ context.Context, req reconcile.Request) (reconcile.Result, error) {
				next := runs[0]
				runs = runs[1:]
				check(stored.Get(ctx, req.NamespacedName, g))
				return reconcile.Result{}, next(stored, g)
			})
			var got string
			if err := opstest.RunTwice(ctx, stored, r, client.ObjectKeyFromObject(g)); err != nil {
				got = err.Error()
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
