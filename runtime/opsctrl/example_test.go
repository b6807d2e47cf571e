package opsctrl_test

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/internal/testenv"
	"github.com/opsgen/opsgen/runtime/opsctrl"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// A heartbeat in status would keep a stock controller running for ever. Here
// each pass is for someone else's change.
func Example() {
	ctrl.SetLogger(logr.Discard())
	server, err := testenv.Start(testenv.Options{CRDPaths: []string{testapi.CRDs()}})
	must(err)
	defer func() { must(server.Stop()) }()
	mgr, err := testenv.NewManager(server.Config(), ctrl.Options{Scheme: testapi.Scheme()})
	must(err)

	gadgets, passes := ops.Gadgets(mgr.GetClient()), make(chan string, 10)
	must(opsctrl.NewControllerManagedBy(mgr).
		For(&testapi.Gadget{}).
		OnePass().
		Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			g, err := gadgets.Get(ctx, req.NamespacedName)
			if err != nil {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			defer func() { passes <- g.Spec.Value }()
			return ctrl.Result{}, gadgets.PatchStatus(ctx, g, func(s *testapi.GadgetStatus) {
				s.Heartbeat, s.Count = &metav1.Time{Time: time.Now()}, s.Count+1
			})
		})))

	ctx, stop := context.Background(), testenv.Run(mgr)
	for _, value := range []string{"first", "second", "third"} {
		g := &testapi.Gadget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a"}, Spec: testapi.GadgetSpec{Value: value}}
		must(gadgets.ServerSideApply(ctx, g, "kubectl"))
		fmt.Println("reconciled", <-passes)
	}
	must(stop())
	// Output:
	// reconciled first
	// reconciled second
	// reconciled third
}

var (
	mgr        ctrl.Manager
	reconciler reconcile.Reconciler
)

// If the controller's tests give no finding, OnePass is safe on the paths that they take.
func ExampleBuilder_Audit() {
	must(opsctrl.NewControllerManagedBy(mgr).
		For(&testapi.Gadget{}).
		Audit(func(f opsctrl.Finding) { fmt.Println(f) }).
		Complete(reconciler))
}

// The stock builder hides the handlers of For and Owns, so use Watches.
func ExampleFilter_stockBuilder() {
	f := opsctrl.NewFilter(mgr, &testapi.Gadget{})
	must(ctrl.NewControllerManagedBy(mgr).
		Named("gadget").
		Watches(&testapi.Gadget{}, f.Handler(&testapi.Gadget{}, &handler.EnqueueRequestForObject{})).
		Watches(&corev1.ConfigMap{}, f.Owns(&corev1.ConfigMap{})).
		WithOptions(f.Options(controller.Options{})).
		Complete(f.Reconciler(reconciler)))
}

// Kind serves controller.New, raw sources, and watches that are added later.
func ExampleKind() {
	f := opsctrl.NewFilter(mgr, &testapi.Gadget{})
	c, err := controller.New("gadget", mgr, f.Options(controller.Options{Reconciler: f.Reconciler(reconciler)}))
	must(err)
	must(c.Watch(opsctrl.Kind(f, mgr.GetCache(), &testapi.Gadget{}, &handler.TypedEnqueueRequestForObject[*testapi.Gadget]{})))
}
