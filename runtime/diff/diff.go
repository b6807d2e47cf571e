// Package diff shows how two API objects differ, for logs, tests and previews of
// a write. It compares their JSON, and quantities by amount.
package diff

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	gocmp "github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
)

// Option changes what a diff shows.
type Option func(*options)

type options struct{ managedFields bool }

// ShowManagedFields includes managedFields, ordered by manager, operation and subresource.
func ShowManagedFields() Option { return func(o *options) { o.managedFields = true } }

// Objects returns a diff from a to b by JSON names, or "" if nothing meaningful
// differs. It leaves out resourceVersion, generation and managedFields. For a
// Secret it names the keys and annotations that changed, and shows no value of
// either. A nil object stands for one that does not exist.
//
// The text is for people; its format may change.
func Objects(a, b client.Object, opts ...Option) (string, error) {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	if !isNil(a) && !isNil(b) && reflect.TypeOf(a) == reflect.TypeOf(b) {
		b = fields.Clone(b)
		respell(reflect.ValueOf(a), reflect.ValueOf(b))
	}
	x, err := o.tree(a)
	if err != nil {
		return "", fmt.Errorf("diff: first object: %w", err)
	}
	y, err := o.tree(b)
	if err != nil {
		return "", fmt.Errorf("diff: second object: %w", err)
	}
	// A typed object has its TypeMeta or not, depending on how it was read.
	if x != nil && y != nil && (x["kind"] == nil || y["kind"] == nil) {
		for _, tree := range []fields.Tree{x, y} {
			delete(tree, "apiVersion")
			delete(tree, "kind")
		}
	}
	if isSecret(a) || isSecret(b) {
		redact(x, y)
	}
	return gocmp.Diff(x, y), nil
}

func isNil(obj client.Object) bool { return obj == nil || reflect.ValueOf(obj).IsNil() }

func (o options) tree(obj client.Object) (fields.Tree, error) {
	if isNil(obj) {
		return nil, nil
	}
	if o.managedFields {
		obj = obj.DeepCopyObject().(client.Object)
		obj.SetManagedFields(slices.SortedFunc(slices.Values(obj.GetManagedFields()), func(a, b metav1.ManagedFieldsEntry) int {
			return cmp.Or(cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.Operation, b.Operation),
				cmp.Compare(a.Subresource, b.Subresource), cmp.Compare(a.APIVersion, b.APIVersion))
		}))
	}
	tree, err := fields.EncodeSet(obj)
	if err != nil {
		return nil, err
	}
	metadata, _ := tree["metadata"].(fields.Tree)
	delete(metadata, "resourceVersion")
	delete(metadata, "generation")
	if !o.managedFields {
		delete(metadata, "managedFields")
	}
	if len(metadata) == 0 {
		delete(tree, "metadata")
	}
	return tree, nil
}
