package write

import (
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/filtered"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
)

// RunGoGenerateIfUndefinedV2 is named by generated code, which so fails to
// compile with a runtime that it was not generated for.
const RunGoGenerateIfUndefinedV2 = true

// Client reads and writes the objects of one kind. T is a pointer to its Go type.
type Client[T client.Object] struct {
	client client.Client
	kind   Kind
	gvk    schema.GroupVersionKind // only if T is unstructured
}

// Kind is what the generator knows of a kind besides its Go type.
type Kind struct {
	// StatusSubresource says that the server writes status only through /status.
	// StatusAssumed says that no marker confirms it, so the CRD may differ.
	StatusSubresource, StatusAssumed bool
	// BuiltIn says that the API server is built from this same Go type.
	BuiltIn bool
	// ReplicasPath is the field that the scale subresource sets, such as ".spec.replicas".
	ReplicasPath string
}

// NewClient is for generated code.
func NewClient[T client.Object](c client.Client, kind Kind) Client[T] {
	return Client[T]{client: c, kind: kind}
}

// Filtered returns a client whose writes are recorded like typed writes, for code
// that takes a client.Client. That covers objects, status, scale and evictions.
// Callers get the results and errors that c would give: nothing is skipped or
// retried, except that an unlocked patch or apply is first tried locked, and is
// sent as given if that conflicts. Reads and all else go straight to c.
func Filtered(c client.Client) client.Client { return filtered.Client{Client: unwrap(c)} }

func unwrap(c client.Client) client.Client {
	if f, ok := c.(filtered.Client); ok {
		return f.Client
	}
	return c
}

// UnstructuredClient is a [Client] for a kind that has no Go type.
type UnstructuredClient struct {
	Client[*unstructured.Unstructured]
}

// Unstructured returns the client for a kind that has no Go type. Its objects
// need no apiVersion or kind of their own.
func Unstructured(c client.Client, gvk schema.GroupVersionKind) UnstructuredClient {
	return UnstructuredClient{Client[*unstructured.Unstructured]{c, Kind{StatusSubresource: true, StatusAssumed: true}, gvk}}
}

// List is the function [List].
func (c UnstructuredClient) List(ctx context.Context, opts ...client.ListOption) (*unstructured.UnstructuredList, error) {
	return List[*unstructured.UnstructuredList](ctx, c.Client, opts...)
}

// Get reads an object through the client. Within a reconcile, it shows that reconcile's writes.
func (c Client[T]) Get(ctx context.Context, key client.ObjectKey) (none T, err error) {
	obj := c.blank()
	if err := lookup.Get(ctx, unwrap(c.client), key, obj); err != nil {
		return none, err
	}
	return obj, nil
}

// List lists objects through c. Within a reconcile, it shows that reconcile's writes.
// It is a function because a method cannot take the list's type as a parameter.
func List[L client.ObjectList, T client.Object](ctx context.Context, c Client[T], opts ...client.ListOption) (none L, err error) {
	list := reflect.New(reflect.TypeFor[L]().Elem()).Interface().(L)
	list.GetObjectKind().SetGroupVersionKind(c.gvk)
	if err := lookup.List(ctx, unwrap(c.client), list, c.blank(), opts); err != nil {
		return none, err
	}
	return list, nil
}

func (c Client[T]) blank() T {
	obj := reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
	obj.GetObjectKind().SetGroupVersionKind(c.gvk)
	return obj
}
