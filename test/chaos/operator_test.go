package chaos

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/runtime/write"
)

// An operator makes one pass. None asks for a requeue, which would hide a lost
// event, and none removes a second Secret. Each returns after adding its
// finalizer, and counts on being woken.
type operator func(ctx context.Context, c client.Client, key client.ObjectKey) error

// kinds holds the clients that generated code wraps.
type kinds struct {
	gadgets     write.Client[*testapi.Gadget]
	configMaps  write.Client[*corev1.ConfigMap]
	secrets     write.Client[*corev1.Secret]
	replicaSets write.Client[*appsv1.ReplicaSet]
	// untypedConfigMaps stands for a kind that has no Go type.
	untypedConfigMaps write.UnstructuredClient
}

func kindsOf(c client.Client) kinds {
	return kinds{
		gadgets:           write.NewClient[*testapi.Gadget](c, write.Kind{StatusSubresource: true}),
		configMaps:        write.NewClient[*corev1.ConfigMap](c, write.Kind{BuiltIn: true}),
		secrets:           write.NewClient[*corev1.Secret](c, write.Kind{BuiltIn: true}),
		replicaSets:       write.NewClient[*appsv1.ReplicaSet](c, write.Kind{BuiltIn: true, StatusSubresource: true, ReplicasPath: ".spec.replicas"}),
		untypedConfigMaps: write.Unstructured(c, corev1.SchemeGroupVersion.WithKind("ConfigMap")),
	}
}

// typed returns an operator on typed operations that leaves the writes which
// differ between styles to converge.
func typed(converge func(kinds, context.Context, *testapi.Gadget) error) operator {
	return func(ctx context.Context, c client.Client, key client.ObjectKey) error {
		k := kindsOf(c)
		g, err := k.gadgets.Get(ctx, key)
		switch {
		case err != nil:
			return client.IgnoreNotFound(err)
		case g.DeletionTimestamp != nil:
			if err := k.deleteChildren(ctx, g); err != nil {
				return err
			}
			return k.gadgets.RemoveFinalizer(ctx, g, ownFinalizer)
		case !controllerutil.ContainsFinalizer(g, ownFinalizer):
			return k.gadgets.AddFinalizer(ctx, g, ownFinalizer)
		}
		if err := k.ensureSecret(ctx, g); err != nil {
			return err
		}
		return converge(k, ctx, g)
	}
}

func (k kinds) byApply(ctx context.Context, g *testapi.Gadget) error {
	const owner = "operator"
	cm := &corev1.ConfigMap{ObjectMeta: metaOf(g), Data: map[string]string{valueKey: g.Spec.Value}}
	if err := k.configMaps.ServerSideApply(ctx, cm, owner, write.ControlledBy(g)); err != nil {
		return err
	}
	metadata := &testapi.Gadget{ObjectMeta: metaOf(g)}
	metadata.UID = g.UID
	status := metadata.DeepCopy()
	annotate(metadata, g)
	if err := k.gadgets.ServerSideApply(ctx, metadata, owner); err != nil {
		return err
	}
	statusFor(g, cm)(status)
	return k.gadgets.ServerSideApplyStatus(ctx, status, owner)
}

func (k kinds) byPatch(ctx context.Context, g *testapi.Gadget) error {
	cm, err := k.ensureConfigMap(ctx, g)
	if err != nil {
		return err
	}
	return k.report(ctx, g, cm)
}

// byChildMethods leaves its children to CreateOrPatch, Scale and Prune.
func (k kinds) byChildMethods(ctx context.Context, g *testapi.Gadget) error {
	untyped := &unstructured.Unstructured{}
	untyped.SetNamespace(g.Namespace)
	untyped.SetName(g.Name)
	fill := func(u *unstructured.Unstructured) error {
		return unstructured.SetNestedField(u.Object, g.Spec.Value, "data", valueKey)
	}
	if _, err := k.untypedConfigMaps.CreateOrPatch(ctx, untyped, fill, write.ControlledBy(g)); err != nil {
		return err
	}
	data, _, err := unstructured.NestedStringMap(untyped.Object, "data")
	if err != nil {
		return err
	}
	rs := replicaSetOf(g)
	if _, err := k.replicaSets.CreateOrPatch(ctx, rs, fillReplicaSet, write.ControlledBy(g)); err != nil {
		return err
	}
	if err := k.replicaSets.Scale(ctx, rs, replicasFor(g)); err != nil {
		return err
	}
	if err := k.replicaSets.Prune(ctx, g, []*appsv1.ReplicaSet{rs}); err != nil {
		return err
	}
	// This edit is made in place, and the status patch must save it.
	g.Status.Count = rs.Status.Replicas
	return k.report(ctx, g, &corev1.ConfigMap{Data: data})
}

func (k kinds) report(ctx context.Context, g *testapi.Gadget, cm *corev1.ConfigMap) error {
	if err := k.gadgets.Patch(ctx, g, func(g *testapi.Gadget) { annotate(g, g) }); err != nil {
		return err
	}
	return k.gadgets.PatchStatus(ctx, g, statusFor(g, cm))
}

// bySteps returns after its first write that changes something, and never says Wake.
func (k kinds) bySteps(ctx context.Context, g *testapi.Gadget) error {
	var outcome write.Outcome
	done := func(err error) bool { return err != nil || outcome == write.Changed }

	cm := &corev1.ConfigMap{ObjectMeta: metaOf(g)}
	fill := func(cm *corev1.ConfigMap) error { fillConfigMap(cm, g); return nil }
	if _, err := k.configMaps.CreateOrPatch(ctx, cm, fill, write.Report(&outcome)); done(err) {
		return err
	}
	rs := replicaSetOf(g)
	if _, err := k.replicaSets.CreateOrPatch(ctx, rs, fillReplicaSet, write.ControlledBy(g), write.Report(&outcome)); done(err) {
		return err
	}
	if err := k.replicaSets.Scale(ctx, rs, replicasFor(g), write.Report(&outcome)); done(err) {
		return err
	}
	if err := k.gadgets.Patch(ctx, g, func(g *testapi.Gadget) { annotate(g, g) }, write.Report(&outcome)); done(err) {
		return err
	}
	count := func(g *testapi.Gadget) { g.Status.Count = rs.Status.Replicas }
	if err := k.gadgets.PatchStatus(ctx, g, count, write.Report(&outcome)); done(err) {
		return err
	}
	if err := k.replicaSets.Prune(ctx, g, []*appsv1.ReplicaSet{rs}); err != nil {
		return err
	}
	return k.gadgets.PatchStatus(ctx, g, statusFor(g, cm))
}

// tracking edits the Gadget in place and commits it in a defer.
func tracking(ctx context.Context, c client.Client, key client.ObjectKey) (err error) {
	k := kindsOf(c)
	g, err := k.gadgets.Get(ctx, key)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	tracked := k.gadgets.Track(g)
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
	cm, err := k.configMaps.Get(ctx, client.ObjectKeyFromObject(g))
	if apierrors.IsNotFound(err) {
		cm = &corev1.ConfigMap{ObjectMeta: metaOf(g)}
		fillConfigMap(cm, g)
		return cm, k.configMaps.Create(ctx, cm)
	} else if err != nil {
		return nil, err
	}
	return cm, k.configMaps.Patch(ctx, cm, func(cm *corev1.ConfigMap) { fillConfigMap(cm, g) })
}

func (k kinds) ensureSecret(ctx context.Context, g *testapi.Gadget) error {
	secrets, err := write.List[*corev1.SecretList](ctx, k.secrets, secretsOf(g)...)
	if err != nil || len(secrets.Items) > 0 {
		return err
	}
	return k.secrets.Create(ctx, newSecret(g))
}

// deleteChildren stands in for the garbage collector, which the test server lacks.
func (k kinds) deleteChildren(ctx context.Context, g *testapi.Gadget) error {
	return errors.Join(
		k.secrets.Prune(ctx, g, nil, secretsOf(g)...),
		client.IgnoreNotFound(k.configMaps.Delete(ctx, &corev1.ConfigMap{ObjectMeta: metaOf(g)})),
	)
}

func deleteChildren(ctx context.Context, c client.Client, g *testapi.Gadget) error {
	var secrets corev1.SecretList
	err := c.List(ctx, &secrets, secretsOf(g)...)
	for _, secret := range secrets.Items {
		err = errors.Join(err, client.IgnoreNotFound(c.Delete(ctx, &secret)))
	}
	return errors.Join(err, client.IgnoreNotFound(c.Delete(ctx, &corev1.ConfigMap{ObjectMeta: metaOf(g)})))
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
			if err := deleteChildren(ctx, c, g); err != nil || !controllerutil.RemoveFinalizer(g, ownFinalizer) {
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
