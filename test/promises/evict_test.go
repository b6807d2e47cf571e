package promises

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

// createPod makes a ready pod on a node. With no kubelet, an eviction leaves it terminating.
func createPod(w *world) {
	pod := &corev1.Pod{ObjectMeta: w.controlled("pod"), Spec: w.deployment().Spec.Template.Spec}
	pod.Spec.NodeName = "node"
	w.must(w.other.Create(w.ctx, pod))
	w.must(w.other.Status().Patch(w.ctx, pod, merge(`{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`)))
}

func (w *world) wantTerminating(pod *corev1.Pod, want bool) {
	w.Helper()
	equal(w, "terminating", pod.DeletionTimestamp != nil, want)
}

func TestAnEvictionIsSeenAndGated(t *testing.T) {
	w := newWorld(t)
	createPod(w)
	r := w.startQuiet(owning(&corev1.Pod{}))
	p, pods, resume := r.begin(), ops.Pods(r.ours), r.wire.Pause("pods")
	w.must(pods.Evict(p.ctx, fetch(p.world(), pods, "pod")))
	equal(w, "subresource", w.wire.Requests().Writes()[0].Subresource, "eviction")
	w.wantWrites(201)
	w.wantTerminating(read(w, "pod", &corev1.Pod{}), true)
	w.wantTerminating(fetch(p.world(), pods, "pod"), true)
	p.end()
	next := r.parked()
	resume()
	w.wantTerminating(fetch(next().world(), pods, "pod"), true)
}

func TestABudgetsRefusalIsRecognisable(t *testing.T) {
	inAndOut(t, &corev1.Pod{}, func(w *world) {
		createPod(w)
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: w.named("b"), Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}}}
		w.must(w.other.Create(w.ctx, budget))
		budget.Status = policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, CurrentHealthy: 1, DesiredHealthy: 1, ExpectedPods: 1}
		w.must(w.other.Status().Update(w.ctx, budget))
	}, func(w *world) {
		pods := ops.Pods(w.ours)
		err := pods.Evict(w.ctx, fetch(w, pods, "pod"))
		if !apierrors.IsTooManyRequests(err) || !apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) {
			w.Errorf("got %v, want the budget's refusal", err)
		}
		w.wantWrites(429)
		w.wantTerminating(fetch(w, pods, "pod"), false)
	})
}

func TestEvictSparesThePod(t *testing.T) {
	inAndOut(t, &corev1.Pod{}, createPod, func(w *world) {
		pods := ops.Pods(w.ours)
		pod := fetch(w, pods, "pod")
		w.must(pods.Evict(w.ctx, pod.DeepCopy(), write.DryRun()))
		w.wantTerminating(read(w, "pod", &corev1.Pod{}), false)
		w.wantTerminating(fetch(w, pods, "pod"), false)

		w.must(w.other.Delete(w.ctx, pod, client.GracePeriodSeconds(0)))
		createPod(w)
		if err := pods.Evict(w.ctx, pod); !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			w.Errorf("evicting a pod that has a successor gave %v", err)
		}
		w.wantTerminating(read(w, "pod", &corev1.Pod{}), false)
	})
}
