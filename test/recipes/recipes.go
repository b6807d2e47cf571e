// Package recipes holds the code that the README and the recipes page show. Its
// tests run each recipe on a real API server.
package recipes

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/write"
)

const (
	owner     = client.FieldOwner("gadget-controller")
	finalizer = "example.com/bucket"
)

// Cloud is a system outside the cluster. Both methods may be repeated.
type Cloud interface {
	EnsureBucket(ctx context.Context, name string) (url string, err error)
	DeleteBucket(ctx context.Context, name string) error
}

// GadgetReconciler reconciles Gadgets.
type GadgetReconciler struct {
	Client   client.Client
	Cloud    Cloud
	Recorder events.EventRecorder
}

// Reconcile is the README's.
func (r *GadgetReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	gadgets := ops.Gadgets(r.Client)
	g, err := gadgets.Get(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := ops.ConfigMaps(r.Client).ServerSideApply(ctx, settings(g), owner, write.ControlledBy(g)); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, gadgets.PatchStatus(ctx, g, func(s *v1.GadgetStatus) { s.Phase = "Ready" })
}

// SetupWithManager builds a controller that is tuned for the fewest reconciles.
func (r *GadgetReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return opsctrl.NewControllerManagedBy(mgr).
		For(&v1.Gadget{}).
		Owns(&corev1.ConfigMap{}).
		OnePass().
		CoalesceStatus(time.Second).
		Complete(r)
}

func settings(g *v1.Gadget) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: g.Namespace, Name: g.Name},
		Data:       map[string]string{"value": g.Spec.Value},
	}
}

func (r *GadgetReconciler) reportReady(ctx context.Context, g *v1.Gadget) error {
	return ops.Gadgets(r.Client).PatchStatus(ctx, g, func(s *v1.GadgetStatus) {
		s.ObservedGeneration = g.Generation
		meta.SetStatusCondition(&s.Conditions, metav1.Condition{
			Type: "Ready", Status: metav1.ConditionTrue, Reason: "Deployed", ObservedGeneration: g.Generation,
		})
	})
}

func (r *GadgetReconciler) advance(ctx context.Context, g *v1.Gadget) error {
	next := map[string]string{"": "Provisioning", "Provisioning": "Ready", "Ready": "Ready"}[g.Status.Phase]
	return ops.Gadgets(r.Client).PatchStatus(ctx, g, func(s *v1.GadgetStatus) { s.Phase = next }, write.Wake())
}

func (r *GadgetReconciler) editInPlace(ctx context.Context, g *v1.Gadget) (err error) {
	tracked := ops.Gadgets(r.Client).Track(g)
	defer func() { err = errors.Join(err, tracked.Commit(ctx)) }()

	metav1.SetMetaDataLabel(&g.ObjectMeta, "example.com/tier", "gold")
	g.Status.Phase = "Ready"
	return nil
}

func (r *GadgetReconciler) reconcileBucket(ctx context.Context, g *v1.Gadget) error {
	gadgets := ops.Gadgets(r.Client)
	if !g.DeletionTimestamp.IsZero() {
		if err := r.Cloud.DeleteBucket(ctx, string(g.UID)); err != nil {
			return err
		}
		return gadgets.RemoveFinalizer(ctx, g, finalizer)
	}
	if err := gadgets.AddFinalizer(ctx, g, finalizer); err != nil {
		return err
	}
	url, err := r.Cloud.EnsureBucket(ctx, string(g.UID))
	if err != nil {
		return err
	}
	return gadgets.PatchStatus(ctx, g, func(s *v1.GadgetStatus) { s.Value = url })
}

func (r *GadgetReconciler) reconcileParts(ctx context.Context, g *v1.Gadget) error {
	configMaps, labels := ops.ConfigMaps(r.Client), map[string]string{"example.com/part-of": g.Name}
	var keep []*corev1.ConfigMap
	for _, part := range g.Spec.Parts {
		cm := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: g.Namespace, Name: g.Name + "-" + part.Name, Labels: labels}}
		if err := configMaps.ServerSideApply(ctx, cm, owner, write.ControlledBy(g)); err != nil {
			return err
		}
		keep = append(keep, cm)
	}
	return configMaps.Prune(ctx, g, keep, client.MatchingLabels(labels))
}

func (r *GadgetReconciler) ensurePassword(ctx context.Context, g *v1.Gadget) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: g.Namespace, Name: g.Name}}
	_, err := ops.Secrets(r.Client).CreateOrPatch(ctx, secret, func(s *corev1.Secret) error {
		if len(s.Data["password"]) == 0 {
			s.Data = map[string][]byte{"password": []byte(rand.Text())}
		}
		return nil
	}, write.ControlledBy(g))
	return err
}

func (r *GadgetReconciler) drain(ctx context.Context, g *v1.Gadget, d *appsv1.Deployment, pod *corev1.Pod) (ctrl.Result, error) {
	var outcome write.Outcome
	if err := ops.Deployments(r.Client).Scale(ctx, d, 3, write.Report(&outcome)); err != nil {
		return ctrl.Result{}, err
	}
	if outcome == write.Changed {
		r.Recorder.Eventf(g, d, corev1.EventTypeNormal, "Scaled", "Scale", "Scaled to 3 replicas")
	}
	err := ops.Pods(r.Client).Evict(ctx, pod)
	if apierrors.IsTooManyRequests(err) { // a disruption budget says no, for now
		return ctrl.Result{RequeueAfter: 10 * time.Second}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

var noteKind = schema.GroupVersionKind{Group: "test.opsgen.example", Version: "v1", Kind: "Note"}

func (r *GadgetReconciler) applyNote(ctx context.Context, g *v1.Gadget) error {
	note := &unstructured.Unstructured{Object: map[string]any{
		"metadata": map[string]any{"namespace": g.Namespace, "name": g.Name},
		"spec":     map[string]any{"text": g.Spec.Value},
	}}
	return write.Unstructured(r.Client, noteKind).ServerSideApply(ctx, note, owner, write.ControlledBy(g))
}
