// Package lookup finds a copy of a stored object, and says how far it can be
// trusted. It also makes reads within a pass show that pass's writes.
package lookup

import (
	"context"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/window"
)

// Target is one object, as one client reaches it.
type Target struct {
	Client client.Client
	// Pass is nil outside a reconcile of an opsctrl controller.
	Pass *filter.Pass
	GVK  schema.GroupVersionKind
	Name window.Object

	like client.Object // for its Go type
}

// For returns the target that obj names.
func For(ctx context.Context, c client.Client, obj client.Object) (Target, error) {
	t, err := named(ctx, c, obj, client.ObjectKeyFromObject(obj))
	return t.located(ctx), err
}

func named(ctx context.Context, c client.Client, like client.Object, key client.ObjectKey) (Target, error) {
	gvk, err := c.GroupVersionKindFor(like)
	if err != nil {
		return Target{}, err
	}
	name := window.Object{GroupKind: gvk.GroupKind(), Namespace: key.Namespace, Name: key.Name}
	return Target{Client: c, Pass: filter.From(ctx), GVK: gvk, Name: name, like: like}, nil
}

// located corrects the namespace to the one that the client will use, so that
// the object is found among the pass's writes and in the cache.
func (t Target) located(ctx context.Context) Target {
	if t.Pass == nil {
		return t
	}
	switch namespaced, err := apiutil.IsGVKNamespaced(t.GVK, t.Client.RESTMapper()); {
	case err == nil && !namespaced:
		t.Name.Namespace = ""
	case t.Name.Namespace == "":
		// A namespaced client fills in its namespace. Without a name, no request is made.
		nameless := t.Stub()
		nameless.SetName("")
		_ = t.Client.SubResource("").Get(ctx, nameless, nameless)
		t.Name.Namespace = nameless.GetNamespace()
	}
	return t
}

// NameOf returns the name of another object of the target's kind.
func (t Target) NameOf(obj client.Object) window.Object {
	return window.Object{GroupKind: t.Name.GroupKind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// Stub returns an object with only a name, to address a request and take its response.
func (t Target) Stub() client.Object { return t.address(fields.Blank(t.like)) }

// UnstructuredStub is [Target.Stub] without the Go type.
func (t Target) UnstructuredStub() *unstructured.Unstructured {
	return t.address(&unstructured.Unstructured{}).(*unstructured.Unstructured)
}

func (t Target) address(obj client.Object) client.Object {
	switch obj.(type) {
	case *unstructured.Unstructured, *metav1.PartialObjectMetadata:
		obj.GetObjectKind().SetGroupVersionKind(t.GVK)
	}
	obj.SetNamespace(t.Name.Namespace)
	obj.SetName(t.Name.Name)
	return obj
}

// Errorf returns an error that begins with the object's name.
func (t Target) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", t.Name, fmt.Errorf(format, args...))
}

func (t Target) key() client.ObjectKey {
	return client.ObjectKey{Namespace: t.Name.Namespace, Name: t.Name.Name}
}

// sameType reports whether obj is of the target's Go type and API version.
func (t Target) sameType(obj client.Object) bool {
	u, loose := obj.(*unstructured.Unstructured)
	return filter.SameType(obj, t.like) && (!loose || u.GroupVersionKind() == t.GVK)
}

// Assign sets *dst to *src, whose memory it takes over, but keeps dst's TypeMeta as the plain client does.
func Assign(dst, src client.Object) {
	gvk := dst.GetObjectKind().GroupVersionKind()
	reflect.ValueOf(dst).Elem().Set(reflect.ValueOf(src).Elem())
	dst.GetObjectKind().SetGroupVersionKind(gvk)
}

// NoConsistency exempts a request from controller-runtime's read-your-writes
// client. options points to a client.GetOptions or the like. The field is
// experimental and older versions lack it, so it is set by name.
func NoConsistency[O any](options *O) *O {
	if field := reflect.ValueOf(options).Elem().FieldByName("DisableReadYourWritesConsistency"); field.Kind() == reflect.Bool {
		field.SetBool(true)
	}
	return options
}
