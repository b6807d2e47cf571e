package opstest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/opstest"
)

// Three changes reach a controller as one event. Here and below, env.Config()
// is the config of a test server, such as envtest's.
func ExampleWire_Relist() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	others, cm := newClient(env.Config()), configMap(newNamespace(), "a")
	key := client.ObjectKeyFromObject(cm)

	wire := opstest.Tap(env.Config())
	var passes opstest.Passes
	stop := startManager(wire.Config(), cm.Namespace, func(mgr ctrl.Manager) error {
		show := func(_ context.Context, cm *corev1.ConfigMap) (ctrl.Result, error) {
			fmt.Println("reconciling", cm.Data)
			return ctrl.Result{}, nil
		}
		return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).
			Complete(passes.Count(reconcile.AsReconciler(mgr.GetClient(), objectFunc(show))))
	})
	defer stop()
	check(others.Create(ctx, cm))
	check(passes.Wait(ctx, key, 1))

	resume := wire.Pause("configmaps")
	for _, colour := range []string{"red", "amber", "green"} {
		cm.Data = map[string]string{"light": colour}
		check(others.Update(ctx, cm))
	}
	wire.Relist("configmaps")
	resume()
	check(passes.Wait(ctx, key, 2))
	// Output:
	// reconciling map[]
	// reconciling map[light:green]
}

// A write commits, but its response never arrives.
func ExampleWire_Once() {
	wire := opstest.Tap(env.Config())
	wire.Once(opstest.Request{Verb: "create", Resource: "configmaps"}, func(_ opstest.Request, send func() int) error {
		fmt.Println("the server answered", send())
		return opstest.ErrLost
	})

	c, cm := newClient(wire.Config()), configMap("default", "lost")
	fmt.Println("lost:", errors.Is(c.Create(context.Background(), cm), opstest.ErrLost))
	check(c.Delete(context.Background(), cm))
	for _, r := range wire.Requests().Writes() {
		fmt.Println(r)
	}
	// Output:
	// the server answered 201
	// lost: true
	// create configmaps default: 0
	// delete configmaps default/lost: 200
}

// A reconciler that takes one step a pass is caught. One that takes both is not.
func ExamplePasses_Settled() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for _, stepsAPass := range []int{1, 2} {
		cm := configMap(newNamespace(), "a")
		var passes opstest.Passes
		stop := startManager(env.Config(), cm.Namespace, func(mgr ctrl.Manager) error {
			advance := func(ctx context.Context, cm *corev1.ConfigMap) (ctrl.Result, error) {
				steps := min(len(cm.Labels["steps"])+stepsAPass, 2)
				cm.Labels = map[string]string{"steps": strings.Repeat("x", steps)}
				return ctrl.Result{}, ops.ConfigMaps(mgr.GetClient()).Update(ctx, cm)
			}
			return opsctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Audit(passes.Auditor()).
				Complete(passes.Count(reconcile.AsReconciler(mgr.GetClient(), objectFunc(advance))))
		})
		check(newClient(env.Config()).Create(ctx, cm))

		if err := passes.Settled(ctx, client.ObjectKeyFromObject(cm), 2*time.Second); err != nil {
			fmt.Println("relies on a write in this file:", strings.Contains(err.Error(), "example_test.go:"))
		} else {
			fmt.Println("settled")
		}
		stop()
	}
	// Output:
	// relies on a write in this file: true
	// settled
}

// The same check needs no server on the fake client.
func ExampleRunTwice() {
	cm := configMap("default", "a")
	c := fake.NewClientBuilder().WithObjects(cm).Build()
	next := map[string]string{"": "started", "started": "done", "done": "done"}
	advance := func(ctx context.Context, cm *corev1.ConfigMap) (ctrl.Result, error) {
		cm.Data = map[string]string{"phase": next[cm.Data["phase"]]}
		return ctrl.Result{}, ops.ConfigMaps(c).Update(ctx, cm)
	}
	r := reconcile.AsReconciler(c, objectFunc(advance))

	fmt.Println(opstest.RunTwice(context.Background(), c, r, client.ObjectKeyFromObject(cm)))
	// Output:
	// the second reconcile of default/a changed:
	// 	ConfigMap default/a: data.phase
}

type objectFunc func(context.Context, *corev1.ConfigMap) (ctrl.Result, error)

func (f objectFunc) Reconcile(ctx context.Context, cm *corev1.ConfigMap) (ctrl.Result, error) {
	return f(ctx, cm)
}
