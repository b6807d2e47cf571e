package write

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// locate corrects the namespace in op.ref to the one that the client will use, so
// that the pass finds the object among its writes and in the cache.
func (op *operation) locate(ctx context.Context) {
	switch {
	case op.pass == nil:
	case op.clusterScoped():
		op.ref.Namespace = ""
	case op.ref.Namespace == "":
		// A namespaced client fills in its namespace. Without a name, no request is made.
		nameless := op.target()
		nameless.SetName("")
		_ = op.client.SubResource("").Get(ctx, nameless, nameless)
		op.ref.Namespace = nameless.GetNamespace()
	}
}

// namespacedKinds spares the mapper, which takes longer than a skipped write does.
var namespacedKinds sync.Map // schema.GroupKind to nothing

func (op *operation) clusterScoped() bool {
	if _, known := namespacedKinds.Load(op.ref.GroupKind); known {
		return false
	}
	namespaced, err := apiutil.IsGVKNamespaced(op.gvk, op.client.RESTMapper())
	if namespaced {
		namespacedKinds.Store(op.ref.GroupKind, struct{}{})
	}
	return err == nil && !namespaced
}
