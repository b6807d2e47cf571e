package chaos

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/runtime/opsctrl"
)

// gateDeadline leaves room for lag and a relist on an overloaded machine.
const gateDeadline = 10 * time.Second

// A style is a way to write the operator and to wire it.
type style struct {
	name     string
	operator operator
	wire     func(ctrl.Manager, controller.Options, reconcile.Reconciler) error
	// oneStore selects the namespace by field, so that the gate can see how far
	// each informer has got. A cache for a list of namespaces does not tell.
	oneStore bool
	// fifo turns the priority queue off.
	fifo bool
}

var styles = []style{
	{name: "apply", operator: typed(kinds.byApply), wire: opsBuilder, oneStore: true},
	{name: "patch", operator: typed(kinds.byPatch), wire: opsBuilder},
	{name: "create-or-update", operator: helped(controllerutil.CreateOrUpdate), wire: opsBuilder, oneStore: true, fifo: true},
	{name: "create-or-patch", operator: helped(controllerutil.CreateOrPatch), wire: opsBuilder},
	{name: "track", operator: tracking, wire: opsBuilder, oneStore: true},
	{name: "stock-builder", operator: typed(kinds.byPatch), wire: stockBuilder, oneStore: true},
	{name: "controller-new", operator: typed(kinds.byApply), wire: controllerNew, fifo: true},
}

func chosenStyles(t *testing.T) []style {
	if *styleNames == "" {
		return styles
	}
	var known []string
	for _, s := range styles {
		known = append(known, s.name)
	}
	var chosen []style
	for name := range strings.SplitSeq(*styleNames, ",") {
		i := slices.Index(known, name)
		if i < 0 {
			t.Fatalf("-styles: there is no style %q; choose from %s", name, strings.Join(known, ","))
		}
		chosen = append(chosen, styles[i])
	}
	return chosen
}

func (s style) options() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: 4,
		UsePriorityQueue:        new(!s.fifo),
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](5*time.Millisecond, maxBackoff),
	}
}

const maxBackoff = 200 * time.Millisecond

func builderFor(mgr ctrl.Manager, options controller.Options) *opsctrl.Builder {
	return opsctrl.NewControllerManagedBy(mgr).WithOptions(options).WithGateDeadline(gateDeadline).
		For(&testapi.Gadget{}).Owns(&corev1.ConfigMap{}).Owns(&corev1.Secret{})
}

func opsBuilder(mgr ctrl.Manager, options controller.Options, r reconcile.Reconciler) error {
	return builderFor(mgr, options).Complete(r)
}

func toOwner(mgr ctrl.Manager) handler.EventHandler {
	return handler.EnqueueRequestForOwner(scheme, mgr.GetRESTMapper(), &testapi.Gadget{})
}

func stockBuilder(mgr ctrl.Manager, options controller.Options, r reconcile.Reconciler) error {
	gadget, configMap, secret := &testapi.Gadget{}, &corev1.ConfigMap{}, &corev1.Secret{}
	f := opsctrl.NewFilter(mgr, gadget).WithGateDeadline(gateDeadline)
	return ctrl.NewControllerManagedBy(mgr).Named("stock-builder").WithOptions(f.Options(options)).
		Watches(gadget, f.Handler(gadget, &handler.EnqueueRequestForObject{})).
		Watches(configMap, f.Handler(configMap, toOwner(mgr))).
		WatchesRawSource(opsctrl.Kind[client.Object](f, mgr.GetCache(), secret, toOwner(mgr))).
		Complete(f.Reconciler(r))
}

// controllerNew adds its ConfigMap watch from within the first pass.
func controllerNew(mgr ctrl.Manager, options controller.Options, r reconcile.Reconciler) (err error) {
	f := opsctrl.NewFilter(mgr, &testapi.Gadget{}).WithGateDeadline(gateDeadline)
	var c controller.Controller
	watch := func(obj client.Object, h handler.EventHandler) error {
		return c.Watch(opsctrl.Kind(f, mgr.GetCache(), obj, h))
	}
	watchLate := sync.OnceValue(func() error { return watch(&corev1.ConfigMap{}, toOwner(mgr)) })
	options.Reconciler = f.Reconciler(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		if err := watchLate(); err != nil {
			return reconcile.Result{}, err
		}
		return r.Reconcile(ctx, req)
	}))
	if c, err = controller.New("controller-new", mgr, f.Options(options)); err != nil {
		return err
	}
	if err := watch(&testapi.Gadget{}, &handler.EnqueueRequestForObject{}); err != nil {
		return err
	}
	return watch(&corev1.Secret{}, toOwner(mgr))
}
