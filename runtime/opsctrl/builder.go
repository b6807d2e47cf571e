package opsctrl

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Builder builds a controller that its own typed writes do not wake. It has the
// methods, option values and defaults of controller-runtime's builder.
type Builder struct {
	// stock hides the handlers of its For and Owns, so it only gets Watches.
	stock   *builder.Builder
	filter  *Filter
	watches []watch
	name    string
	options controller.Options
	errs    []error
}

type watch struct {
	obj     client.Object
	handler handler.EventHandler
	options []builder.WatchesOption
	// owned is set for Owns, whose handler needs the kind given to For.
	owned, everyOwner bool
}

// NewControllerManagedBy returns a builder for a controller that mgr will run.
func NewControllerManagedBy(mgr manager.Manager) *Builder {
	return &Builder{stock: builder.ControllerManagedBy(mgr), filter: NewFilter(mgr, nil)}
}

// For sets the kind that is reconciled, and watches it.
func (b *Builder) For(obj client.Object, opts ...builder.ForOption) *Builder {
	if b.filter.own != nil {
		b.errs = append(b.errs, errors.New("opsctrl: For was called twice; watch further kinds with Owns or Watches"))
	}
	b.filter.own = obj
	return addWatch(b, watch{obj: obj, handler: &handler.EnqueueRequestForObject{}}, opts)
}

// Owns watches a kind, and reconciles each object's controlling owner, or with
// builder.MatchEveryOwner all its owners.
func (b *Builder) Owns(obj client.Object, opts ...builder.OwnsOption) *Builder {
	rest := slices.DeleteFunc(slices.Clone(opts), func(o builder.OwnsOption) bool { return o == builder.MatchEveryOwner })
	return addWatch(b, watch{obj: obj, owned: true, everyOwner: len(rest) < len(opts)}, rest)
}

// Watches watches a kind, and reconciles whatever h enqueues.
func (b *Builder) Watches(obj client.Object, h handler.EventHandler, opts ...builder.WatchesOption) *Builder {
	return addWatch(b, watch{obj: obj, handler: h}, opts)
}

// WatchesMetadata is [Builder.Watches] with only the kind's metadata cached.
func (b *Builder) WatchesMetadata(obj client.Object, h handler.EventHandler, opts ...builder.WatchesOption) *Builder {
	return b.Watches(obj, h, append(slices.Clip(opts), builder.OnlyMetadata)...)
}

func addWatch[O any](b *Builder, w watch, opts []O) *Builder {
	for _, opt := range opts {
		if option, ok := any(opt).(builder.WatchesOption); ok {
			w.options = append(w.options, option)
		} else {
			b.errs = append(b.errs, fmt.Errorf("opsctrl: option %T for %T is not one of package builder's; use Watches instead", opt, w.obj))
		}
	}
	b.watches = append(b.watches, w)
	return b
}

// WatchesRawSource adds a source. Its events are filtered only if it was made
// with [Kind] and this builder's [Builder.Filter].
func (b *Builder) WatchesRawSource(src source.Source) *Builder {
	b.stock.WatchesRawSource(src)
	return b
}

// WithEventFilter adds a predicate to every watch except raw sources.
func (b *Builder) WithEventFilter(p predicate.Predicate) *Builder {
	b.stock.WithEventFilter(p)
	return b
}

// WithOptions replaces the controller's options.
func (b *Builder) WithOptions(options controller.Options) *Builder {
	b.options = options
	return b
}

// WithLogConstructor replaces the options' LogConstructor.
func (b *Builder) WithLogConstructor(constructor func(*reconcile.Request) logr.Logger) *Builder {
	b.options.LogConstructor = constructor
	return b
}

// Named sets the controller's name, which is otherwise the lower-case kind given to For.
func (b *Builder) Named(name string) *Builder {
	b.name = name
	return b
}

// WithGateDeadline replaces [DefaultGateDeadline].
func (b *Builder) WithGateDeadline(deadline time.Duration) *Builder {
	if deadline <= 0 {
		b.errs = append(b.errs, fmt.Errorf("opsctrl: the gate deadline is %v; make it longer than the watches' lag", deadline))
	}
	b.filter.WithGateDeadline(deadline)
	return b
}

// OnePass turns follow-ups off; see [Filter.OnePass].
func (b *Builder) OnePass() *Builder {
	b.filter.OnePass()
	return b
}

// CoalesceStatus merges bursts of other objects' status events; see [Filter.CoalesceStatus].
func (b *Builder) CoalesceStatus(interval time.Duration) *Builder {
	if interval < 0 {
		b.errs = append(b.errs, fmt.Errorf("opsctrl: the interval of CoalesceStatus is %v; make it positive, or 0 for none", interval))
	}
	b.filter.CoalesceStatus(interval)
	return b
}

// Audit shows in tests whether [Builder.OnePass] is safe; see [Filter.Audit].
func (b *Builder) Audit(report ...func(Finding)) *Builder {
	b.filter.Audit(report...)
	return b
}

// Filter returns the controller's filter, for [Kind] and [Filter.Handler].
func (b *Builder) Filter() *Filter { return b.filter }

// Complete builds the controller and adds it to the manager.
func (b *Builder) Complete(r reconcile.Reconciler) error {
	_, err := b.Build(r)
	return err
}

// Build is [Builder.Complete] that also returns the controller.
func (b *Builder) Build(r reconcile.Reconciler) (controller.Controller, error) {
	if err := errors.Join(b.errs...); err != nil {
		return nil, err
	}
	if r == nil {
		r, b.options.Reconciler = b.options.Reconciler, nil
	}
	if r == nil || b.filter.mgr == nil {
		return b.stock.Build(r) // for its error
	}
	if own := b.filter.own; own != nil {
		gvk, err := apiutil.GVKForObject(own, b.filter.mgr.GetScheme())
		if err != nil {
			return nil, err
		}
		b.defaultFor(gvk)
	}
	for _, w := range b.watches {
		if err := b.register(w); err != nil {
			return nil, err
		}
	}
	return b.stock.Named(b.name).WithOptions(b.filter.Options(b.options)).Build(b.filter.Reconciler(r))
}

// defaultFor sets what the stock builder derives from its For.
func (b *Builder) defaultFor(gvk schema.GroupVersionKind) {
	if b.name == "" {
		b.name = strings.ToLower(gvk.Kind)
	}
	if b.options.MaxConcurrentReconciles == 0 {
		b.options.MaxConcurrentReconciles = b.filter.mgr.GetControllerOptions().GroupKindConcurrency[gvk.GroupKind().String()]
	}
	if b.options.LogConstructor == nil {
		log := b.filter.mgr.GetLogger().WithValues("controller", b.name, "controllerGroup", gvk.Group, "controllerKind", gvk.Kind)
		b.options.LogConstructor = func(req *reconcile.Request) logr.Logger {
			if req == nil {
				return log
			}
			return log.WithValues(gvk.Kind, klog.KRef(req.Namespace, req.Name), "namespace", req.Namespace, "name", req.Name)
		}
	}
}

func (b *Builder) register(w watch) error {
	mgr := b.filter.mgr
	if slices.Contains(w.options, builder.WatchesOption(builder.OnlyMetadata)) {
		gvk, err := apiutil.GVKForObject(w.obj, mgr.GetScheme())
		if err != nil {
			return fmt.Errorf("opsctrl: metadata-only watch of %T: %w", w.obj, err)
		}
		w.obj = &metav1.PartialObjectMetadata{}
		w.obj.GetObjectKind().SetGroupVersionKind(gvk)
	}
	switch {
	case w.owned && b.filter.own == nil:
		return errors.New("opsctrl: Owns needs For, to know the owner's kind")
	case w.everyOwner:
		w.handler = b.filter.owns(w.obj)
	case w.owned:
		w.handler = b.filter.Owns(w.obj)
	default:
		w.handler = b.filter.Handler(w.obj, w.handler)
	}
	b.stock.Watches(w.obj, w.handler, w.options...)
	return nil
}
