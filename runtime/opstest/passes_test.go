package opstest_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/opstest"
)

func TestAPassCountsWhenItEndsEvenByPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var passes opstest.Passes
		key := client.ObjectKey{Name: "a"}
		r := passes.Count(reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
			time.Sleep(time.Minute)
			panic("in Reconcile")
		}))
		go func() {
			defer func() { _ = recover() }()
			_, _ = r.Reconcile(t.Context(), reconcile.Request{NamespacedName: key})
		}()
		expect := func(running, ended int) {
			t.Helper()
			if passes.Running() != running || passes.Of(key) != ended || passes.Total() != ended {
				t.Errorf("%d running, %d of %d ended; want %d and %d", passes.Running(), passes.Of(key), passes.Total(), running, ended)
			}
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := passes.Wait(ctx, key, 1); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Wait during the pass returned %v", err)
		}
		expect(1, 0)
		check(passes.Wait(t.Context(), key, 1))
		expect(0, 1)
		passes.Reset()
		expect(0, 0)
	})
}

func TestSettledCannotPassIdly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var passes opstest.Passes
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		key := client.ObjectKey{Name: "a"}
		if err := passes.Settled(ctx, key, time.Second); err == nil || !strings.Contains(err.Error(), "Audit(") {
			t.Errorf("without an audit: %v", err)
		}
		passes.Auditor()
		if err := passes.Settled(ctx, key, time.Second); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("without a pass: %v", err)
		}
	})
}
