package write

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/internal/metrics"
	"github.com/opsgen/opsgen/runtime/window"
)

// Kind is what a generated client knows besides its Go types.
type Kind struct {
	Client client.Client
	// StatusSubresource says that the server writes status only through /status.
	StatusSubresource bool
}

// Object is a pointer to a kind's Go type.
type Object[T any] interface {
	*T
	client.Object
}

// ObjectList is a pointer to a kind's list type.
type ObjectList[L any] interface {
	*L
	client.ObjectList
}

// intent is what a call means to write.
type intent struct {
	label    string // in logs and metrics
	sections window.Sections
	// status says that the write goes to the status subresource.
	status bool
}

var (
	toRead     = intent{}
	toCreate   = intent{label: "create"}
	toDelete   = intent{label: "delete"}
	toMetadata = intent{label: "metadata", sections: window.Metadata}
	toSpec     = intent{label: "spec", sections: window.Spec}
	toObject   = intent{label: "object", sections: window.Metadata | window.Spec}
	toStatus   = intent{label: "status", sections: window.Status, status: true}
)

// operation is one call on one object. It may make several requests.
type operation struct {
	options
	intent
	client client.Client
	pass   *filter.Pass // nil outside a live pass
	gvk    schema.GroupVersionKind
	ref    window.Object
	like   client.Object // the caller's object
	origin origin        // of the caller's object
	// justRead and vouched are stored objects that a write may be skipped on; see confirm.
	justRead, vouched client.Object
	// keepsWake says that a status write does not show that the pass has finished its work.
	keepsWake bool
	// applying says that the requests are applies, which may create the object.
	applying bool
	// replaced is set once another object is found under the caller's object's name.
	replaced bool
	// rehearsed is set once a request turns out to be a dry run.
	rehearsed bool
}

func begin(ctx context.Context, k Kind, obj client.Object, in intent, opts []Option) (*operation, error) {
	if f, ok := k.Client.(filtered); ok {
		k.Client = f.Client
	}
	gvk, err := k.Client.GroupVersionKindFor(obj)
	if err != nil {
		return nil, err
	}
	if in.sections&window.Spec != 0 && !k.StatusSubresource {
		in.sections |= window.Status
	}
	op := &operation{intent: in, client: k.Client, pass: filter.From(ctx), gvk: gvk, like: obj}
	if op.ref = op.refOf(obj); in != toRead {
		op.origin = originOf(obj)
		op.locate(ctx)
	}
	for _, opt := range opts {
		opt.apply(&op.options)
	}
	return op, nil
}

// beginWrite is begin for a typed write.
func beginWrite(ctx context.Context, k Kind, obj client.Object, in intent, opts []Option) (*operation, error) {
	op, err := begin(ctx, k, obj, in, opts)
	if err == nil {
		op.countOutside()
	}
	return op, err
}

func (op *operation) countOutside() {
	if op.pass == nil {
		metrics.WritesOutsidePass.WithLabelValues(op.ref.GroupKind.String()).Inc()
	}
}

func (op *operation) refOf(obj client.Object) window.Object {
	return window.Object{GroupKind: op.gvk.GroupKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

func (op *operation) key() client.ObjectKey {
	return client.ObjectKey{Namespace: op.ref.Namespace, Name: op.ref.Name}
}

// target returns an object with only a name, to address a request and take its response.
func (op *operation) target() client.Object {
	return op.address(filter.Blank(op.like))
}

func (op *operation) address(obj client.Object) client.Object {
	switch obj.(type) {
	case *unstructured.Unstructured, *metav1.PartialObjectMetadata:
		obj.GetObjectKind().SetGroupVersionKind(op.gvk)
	}
	obj.SetNamespace(op.ref.Namespace)
	obj.SetName(op.ref.Name)
	return obj
}

func (op *operation) count(outcome string) {
	var controller string
	if op.pass != nil {
		controller = op.pass.Controller()
	}
	metrics.Writes.WithLabelValues(controller, op.ref.GroupKind.String(), op.label, outcome).Inc()
}

func (op *operation) skipped(ctx context.Context) {
	op.count("skipped")
	if op.pass == nil {
		return
	}
	if log := logf.FromContext(ctx).V(1); log.Enabled() {
		log.Info("Skipped a write that would change nothing", "writeObject", filter.Describe(op.ref), "intent", op.label)
	}
}

// conflict returns a 409 that was found without a request.
func (op *operation) conflict(cause error) error {
	op.count("conflict")
	return apierrors.NewConflict(schema.GroupResource{Group: op.gvk.Group, Resource: op.gvk.Kind}, op.ref.Name, cause)
}

func (op *operation) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", filter.Describe(op.ref), fmt.Errorf(format, args...))
}

func clone[P client.Object](obj P) P { return obj.DeepCopyObject().(P) }

// assign sets *dst to *src, which it takes over, but keeps dst's TypeMeta.
func assign(dst, src client.Object) {
	src.GetObjectKind().SetGroupVersionKind(dst.GetObjectKind().GroupVersionKind())
	reflect.ValueOf(dst).Elem().Set(reflect.ValueOf(src).Elem())
}

func sameType(a, b client.Object) bool { return reflect.TypeOf(a) == reflect.TypeOf(b) }

// identical is == for interfaces whose values may not be comparable.
func identical[T comparable](a, b T) bool { return reflect.ValueOf(a).Comparable() && a == b }

// shallow returns a copy of obj that shares its maps, slices and pointers.
func shallow(obj client.Object) client.Object {
	c := filter.Blank(obj)
	reflect.ValueOf(c).Elem().Set(reflect.ValueOf(obj).Elem())
	return c
}

// with returns opts and the probe, without touching the caller's array.
func with[O any](opts []O, p *probe) []O { return append(slices.Clip(opts), any(p).(O)) }
