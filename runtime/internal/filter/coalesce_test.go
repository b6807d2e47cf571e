package filter_test

import (
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/window"
)

func TestTheStatusIntervalBeginsWithThePassHoweverLongTheKeyWasQueued(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const interval = time.Second
		queue := priorityqueue.New[reconcile.Request]("")
		defer queue.ShutDown()
		f := filter.New(filter.Config{Watches: &filter.Watches{}, CoalesceStatus: interval}, queue)
		req := reconcile.Request{NamespacedName: types.NamespacedName{Name: "parent"}}
		// runFor offers a child's status event, and runs the key once a worker is free.
		runFor := func(busy time.Duration) (began time.Time) {
			f.Offer(&filter.Event{
				Watch: &filter.Watch{}, Type: window.Update,
				Old: &corev1.Pod{}, New: &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodRunning}},
			}, priorityqueue.AddOpts{}, req)
			time.Sleep(busy)
			queue.Get()
			defer queue.Done(req)
			f.Admit(req, 0)
			defer f.Done(req)
			_, pass := f.Begin(t.Context(), req)
			defer pass.End(reconcile.Result{}, nil)
			return time.Now()
		}
		first := runFor(3 * interval)
		if gap := runFor(0).Sub(first); gap != interval {
			t.Errorf("status events started passes %v apart, want %v", gap, interval)
		}
	})
}
