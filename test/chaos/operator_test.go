package chaos

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/runtime/write"
)

// An operator makes one pass. None asks for a requeue, which would hide a lost
// event, and none removes a second Secret. Each returns after adding its
// finalizer, and counts on being woken.
type operator func(ctx context.Context, c client.Client, key client.ObjectKey) error

// kinds holds what generated clients bind.
type kinds struct{ gadgets, children write.Kind }

func kindsOf(c client.Client) kinds {
	return kinds{write.Kind{Client: c, StatusSubresource: true}, write.Kind{Client: c}}
}

// typed returns an operator on typed operations that leaves the writes which
// differ between styles to converge.
func typed(converge func(kinds, context.Context, *testapi.Gadget) error) operator {
	return func(ctx context.Context, c client.Client, key client.ObjectKey) error {
		k := kindsOf(c)
		g, err := write.Get[testapi.Gadget](ctx, k.gadgets, key)
		switch {
		case err != nil:
			return client.IgnoreNotFound(err)
		case g.DeletionTimestamp != nil:
			if err := k.deleteChildren(ctx, g); err != nil {
				return err
			}
			return write.RemoveFinalizer(ctx, k.gadgets, g, ownFinalizer)
		case !controllerutil.ContainsFinalizer(g, ownFinalizer):
			return write.AddFinalizer(ctx, k.gadgets, g, ownFinalizer)
		}
		if err := k.ensureSecret(ctx, g); err != nil {
			return err
		}
		return converge(k, ctx, g)
	}
}

func (k kinds) byApply(ctx context.Context, g *testapi.Gadget) error {
	const owner = "operator"
	cm := &corev1.ConfigMap{ObjectMeta: metaOf(g)}
	fillConfigMap(cm, g)
	if err := write.ServerSideApply(ctx, k.children, cm, owner); err != nil {
		return err
	}
	metadata := &testapi.Gadget{ObjectMeta: metaOf(g)}
	metadata.UID = g.UID
	status := metadata.DeepCopy()
	annotate(metadata, g)
	if err := write.ServerSideApply(ctx, k.gadgets, metadata, owner); err != nil {
		return err
	}
	statusFor(g, cm)(status)
	return write.ServerSideApplyStatus(ctx, k.gadgets, status, owner)
}

func (k kinds) byPatch(ctx context.Context, g *testapi.Gadget) error {
	cm, err := k.ensureConfigMap(ctx, g)
	if err != nil {
		return err
	}
	if err := write.Patch(ctx, k.gadgets, g, func(stored *testapi.Gadget) { annotate(stored, g) }); err != nil {
		return err
	}
	return write.PatchStatus(ctx, k.gadgets, g, statusFor(g, cm))
}

// tracking edits the Gadget in place and commits it in a defer.
func tracking(ctx context.Context, c client.Client, key client.ObjectKey) (err error) {
	k := kindsOf(c)
	g, err := write.Get[testapi.Gadget](ctx, k.gadgets, key)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	tracked := write.Track(k.gadgets, g)
	defer func() { err = errors.Join(err, tracked.Commit(ctx)) }()

	if g.DeletionTimestamp != nil {
		if err = k.deleteChildren(ctx, g); err == nil {
			controllerutil.RemoveFinalizer(g, ownFinalizer)
		}
		return err
	}
	if controllerutil.AddFinalizer(g, ownFinalizer) {
		return nil
	}
	if err := k.ensureSecret(ctx, g); err != nil {
		return err
	}
	cm, err := k.ensureConfigMap(ctx, g)
	if err != nil {
		return err
	}
	annotate(g, g)
	statusFor(g, cm)(g)
	return nil
}

func (k kinds) ensureConfigMap(ctx context.Context, g *testapi.Gadget) (*corev1.ConfigMap, error) {
	cm, err := write.Get[corev1.ConfigMap](ctx, k.children, client.ObjectKeyFromObject(g))
	if apierrors.IsNotFound(err) {
		cm = &corev1.ConfigMap{ObjectMeta: metaOf(g)}
		fillConfigMap(cm, g)
		return cm, write.Create(ctx, k.children, cm)
	} else if err != nil {
		return nil, err
	}
	return cm, write.Patch(ctx, k.children, cm, func(cm *corev1.ConfigMap) { fillConfigMap(cm, g) })
}

func (k kinds) ensureSecret(ctx context.Context, g *testapi.Gadget) error {
	secrets, err := write.List[corev1.SecretList](ctx, k.children, secretsOf(g)...)
	if err != nil || len(secrets.Items) > 0 {
		return err
	}
	return write.Create(ctx, k.children, newSecret(g))
}

func (k kinds) deleteChildren(ctx context.Context, g *testapi.Gadget) error {
	return deleteChildren(ctx, k.children.Client, g, func(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
		return write.Delete(ctx, k.children, obj, opts...)
	})
}

// deleteChildren stands in for the garbage collector, which the test server lacks.
func deleteChildren(ctx context.Context, c client.Reader, g *testapi.Gadget, del func(context.Context, client.Object, ...client.DeleteOption) error) error {
	var secrets corev1.SecretList
	err := c.List(ctx, &secrets, secretsOf(g)...)
	for _, secret := range secrets.Items {
		err = errors.Join(err, client.IgnoreNotFound(del(ctx, &secret)))
	}
	return errors.Join(err, client.IgnoreNotFound(del(ctx, &corev1.ConfigMap{ObjectMeta: metaOf(g)})))
}

type helper func(context.Context, client.Client, client.Object, controllerutil.MutateFn) (controllerutil.OperationResult, error)

// helped returns an operator that knows nothing of opsgen but write.Filtered.
func helped(ensure helper) operator {
	return func(ctx context.Context, c client.Client, key client.ObjectKey) error {
		c = write.Filtered(c)
		g := &testapi.Gadget{}
		switch err := c.Get(ctx, key, g); {
		case err != nil:
			return client.IgnoreNotFound(err)
		case g.DeletionTimestamp != nil:
			if err := deleteChildren(ctx, c, g, c.Delete); err != nil || !controllerutil.RemoveFinalizer(g, ownFinalizer) {
				return err
			}
			return client.IgnoreNotFound(c.Update(ctx, g))
		case controllerutil.AddFinalizer(g, ownFinalizer):
			return c.Update(ctx, g)
		}

		var secrets corev1.SecretList
		err := c.List(ctx, &secrets, secretsOf(g)...)
		if err == nil && len(secrets.Items) == 0 {
			err = c.Create(ctx, newSecret(g))
		}
		if err != nil {
			return err
		}
		cm := &corev1.ConfigMap{ObjectMeta: metaOf(g)}
		if _, err := ensure(ctx, c, cm, func() error { fillConfigMap(cm, g); return nil }); err != nil {
			return err
		}
		report, before := statusFor(g, cm), g.DeepCopy()
		if annotate(g, g); before.Annotations[tierKey] != g.Annotations[tierKey] {
			if err := c.Patch(ctx, g, client.MergeFrom(before)); err != nil {
				return err
			}
		}
		if g.UID != before.UID {
			return nil // the unlocked patch reached a successor, whose event is due
		}
		// Unlocked, this would overwrite other writers' conditions, with any client.
		report(g)
		return c.Status().Update(ctx, g)
	}
}
