// Package kubelet stands in for a cluster's nodes. It runs nothing, and only
// reports that pods have started.
package kubelet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Run makes each pod ready, or a Job's pod succeed, once startup has passed
// since it appeared. It returns when ctx ends or a write fails.
func Run(ctx context.Context, c kubernetes.Interface, startup time.Duration) error {
	starting, ctx := errgroup.WithContext(ctx)
	pods := informers.NewSharedInformerFactory(c, 0).Core().V1().Pods().Informer()
	_, err := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(obj any) {
		starting.Go(func() error { return start(ctx, c, obj.(*corev1.Pod), startup) })
	}})
	if err != nil {
		return err
	}
	pods.RunWithContext(ctx)
	if err := starting.Wait(); err != nil && !errors.Is(err, context.Canceled) {
		return fmt.Errorf("start a pod: %w", err)
	}
	return nil
}

func start(ctx context.Context, c kubernetes.Interface, pod *corev1.Pod, startup time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(startup):
	}
	patch := `{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`
	if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
		patch = `{"status":{"phase":"Succeeded"}}`
	}
	_, err := c.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
	return client.IgnoreNotFound(err)
}
