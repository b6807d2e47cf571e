package chaos

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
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
	wire     func(style, ctrl.Manager, reconcile.Reconciler) error
	// onePass is the mode. A site changes it at each restart, unless the operator works
	// inSteps. Only OnePass is sure to show a lost event, which a follow-up may repair.
	onePass, inSteps bool
	// replicaSets says that the operator has such children, and coalesces their status.
	replicaSets bool
	// oneStore selects the namespace by field, so that each informer's store tells
	// how far it has got. In a cache for a list of namespaces, only events do.
	oneStore bool
	// fifo turns the priority queue off.
	fifo bool
}

var (
	patchStyle = style{name: "patch", operator: typed(kinds.byPatch), wire: opsBuilder, onePass: true}
	stepsStyle = style{name: "steps", operator: typed(kinds.bySteps), wire: opsBuilder, inSteps: true, replicaSets: true, oneStore: true}

	styles = []style{
		{name: "apply", operator: typed(kinds.byApply), wire: opsBuilder, oneStore: true},
		patchStyle,
		{name: "create-or-update", operator: helped(controllerutil.CreateOrUpdate), wire: opsBuilder, onePass: true, oneStore: true, fifo: true},
		{name: "create-or-patch", operator: helped(controllerutil.CreateOrPatch), wire: opsBuilder},
		{name: "track", operator: tracking, wire: opsBuilder, oneStore: true},
		{name: "stock-builder", operator: typed(kinds.byChildMethods), wire: stockBuilder, onePass: true, replicaSets: true, oneStore: true},
		{name: "controller-new", operator: typed(kinds.byApply), wire: controllerNew, onePass: true, fifo: true},
		stepsStyle,
	}
)

func (s style) mode() string {
	if s.onePass {
		return "OnePass"
	}
	return "default"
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

// statusInterval is no longer than a backoff, so that an event that was put off is not taken for rest.
const statusInterval = maxBackoff

func (s style) builder(mgr ctrl.Manager) *opsctrl.Builder {
	b := opsctrl.NewControllerManagedBy(mgr).WithOptions(s.options()).WithGateDeadline(gateDeadline).
		For(&testapi.Gadget{}).Owns(&corev1.ConfigMap{}).Owns(&corev1.Secret{})
	if s.onePass {
		b = b.OnePass()
	}
	if s.replicaSets {
		b = b.Owns(&appsv1.ReplicaSet{}).CoalesceStatus(statusInterval)
	}
	return b
}

func (s style) filter(mgr ctrl.Manager) *opsctrl.Filter {
	f := opsctrl.NewFilter(mgr, &testapi.Gadget{}).WithGateDeadline(gateDeadline)
	if s.onePass {
		f = f.OnePass()
	}
	return f
}

func opsBuilder(s style, mgr ctrl.Manager, r reconcile.Reconciler) error {
	return s.builder(mgr).Complete(r)
}

func toOwner(mgr ctrl.Manager) handler.EventHandler {
	return handler.EnqueueRequestForOwner(scheme, mgr.GetRESTMapper(), &testapi.Gadget{})
}

func stockBuilder(s style, mgr ctrl.Manager, r reconcile.Reconciler) error {
	gadget, configMap, secret, replicaSet := &testapi.Gadget{}, &corev1.ConfigMap{}, &corev1.Secret{}, &appsv1.ReplicaSet{}
	f := s.filter(mgr).CoalesceStatus(statusInterval)
	return ctrl.NewControllerManagedBy(mgr).Named("stock-builder").WithOptions(f.Options(s.options())).
		Watches(gadget, f.Handler(gadget, &handler.EnqueueRequestForObject{})).
		Watches(configMap, f.Handler(configMap, toOwner(mgr))).
		Watches(replicaSet, f.Owns(replicaSet)).
		WatchesRawSource(opsctrl.Kind[client.Object](f, mgr.GetCache(), secret, toOwner(mgr))).
		Complete(f.Reconciler(r))
}

// controllerNew adds its ConfigMap watch from within the first pass.
func controllerNew(s style, mgr ctrl.Manager, r reconcile.Reconciler) (err error) {
	f, options := s.filter(mgr), s.options()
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
