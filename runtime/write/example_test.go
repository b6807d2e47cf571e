package write_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

// A generated client sends a write only if it changes something.
func Example() {
	ctx := context.Background()
	gadgets := ops.Gadgets(newFake().Build())
	g := &testapi.Gadget{ObjectMeta: named()}
	must(gadgets.Create(ctx, g))

	for range 2 {
		must(gadgets.PatchStatus(ctx, g, func(s *testapi.GadgetStatus) { s.Phase = "Ready" }))
		fmt.Println(g.Status.Phase, "at version", g.ResourceVersion)
	}
	// Output:
	// Ready at version 2
	// Ready at version 2
}

// Under OnePass, a reconciler that takes one step at a time asks for the next reconcile.
func ExampleWake() {
	ctx := context.Background()
	g := &testapi.Gadget{ObjectMeta: named()}
	gadgets := ops.Gadgets(newFake(g).Build())

	must(gadgets.PatchStatus(ctx, g, func(s *testapi.GadgetStatus) { s.Phase = "Provisioning" }, write.Wake()))
	fmt.Println(g.Status.Phase)
	// Output: Provisioning
}

// Helpers that take a client.Client need no change.
func ExampleFiltered() {
	ctx, c := context.Background(), newFake().Build() // in a controller, Reconcile's context and the manager's client

	cm := &corev1.ConfigMap{ObjectMeta: named()}
	result, err := controllerutil.CreateOrUpdate(ctx, write.Filtered(c), cm, func() error {
		cm.Data = map[string]string{"colour": "blue"}
		return nil
	})
	fmt.Println(result, err)
	// Output: created <nil>
}

// Edit the object in place, and commit once at the end.
func ExampleTracked_Commit() {
	ctx := context.Background()
	g := &testapi.Gadget{ObjectMeta: named()}
	gadgets := ops.Gadgets(newFake(g).Build())

	func() {
		tracked := gadgets.Track(g)
		defer func() { must(tracked.Commit(ctx)) }()

		controllerutil.AddFinalizer(g, "test.example/cleanup")
		g.Status.Phase = "Ready"
	}()

	stored, err := gadgets.Get(ctx, key)
	fmt.Println(stored.Finalizers, stored.Status.Phase, err)
	// Output: [test.example/cleanup] Ready <nil>
}

// The last applied spec tells what an earlier spec asked for.
func ExampleClient_RecordAppliedSpec() {
	ctx := context.Background()
	g := &testapi.Gadget{ObjectMeta: named(), Spec: testapi.GadgetSpec{Value: "old-bucket"}}
	gadgets := ops.Gadgets(newFake(g).Build())
	must(gadgets.RecordAppliedSpec(ctx, g))

	g.Spec.Value = "new-bucket"
	if last, err := gadgets.LastAppliedSpec(g); err == nil && last != nil && last.Value != g.Spec.Value {
		fmt.Println("clean up", last.Value)
	}
	// Output: clean up old-bucket
}
