package cost

import (
	"context"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
)

// keysThatWrote runs a pass for each of so many keys, in which it creates a child.
func (n *bench) keysThatWrote(count int) (keys []ctrl.Request) {
	for i := range count {
		name := fmt.Sprint("key-", i)
		n.pass(name, func(ctx context.Context) error {
			return ops.ConfigMaps(n.mgr.GetClient()).Create(ctx, n.configMap(name))
		})
		keys = append(keys, n.request(name))
	}
	return keys
}

// BenchmarkGrowthInKeys times one event on a large object that maps to many keys, which have all just written.
func BenchmarkGrowthInKeys(b *testing.B) {
	for _, count := range counts {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			n := newBench(b, setup{canned: &canned{}})
			n.adopt(n.gadget("g", 500))
			keys, changed := n.keysThatWrote(count), n.parent.DeepCopy()
			changed.ResourceVersion, changed.Status.Phase = "9000000001", "b"
			stock := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request { return keys })
			deliver := func(h handler.EventHandler, q requestQueue) operation {
				return func(ctx context.Context) error {
					h.Update(ctx, event.UpdateEvent{ObjectOld: n.parent, ObjectNew: changed}, q)
					q.Len() // the queue buffers adds until it is asked
					return nil
				}
			}
			d := duel{plain: deliver(stock, &n.inner), ours: deliver(n.filter.Handler(&testapi.Gadget{}, stock), n.queue)}
			compare(b, func(ours bool) cost { return n.measure(b.Context(), 1, d.side(ours)) })
		})
	}
}

// BenchmarkSharedObject times the passes of 1,000 keys, each of which finds that it need not change one
// object. They do not own it, so opsgen asks the server, where the plain client believes the cache.
func BenchmarkSharedObject(b *testing.B) {
	n := newBench(b, setup{})
	n.adopt(n.gadget("g", 0))
	shared := []*corev1.ConfigMap{n.configMap("shared")}
	n.must(restock(n, shared)(b.Context()))
	d := n.createOrPatch("", shared, func() string { return "1" })
	compare(b, func(ours bool) cost {
		return n.measure(b.Context(), 1, func(ctx context.Context) error {
			for i := range 1000 {
				if ours {
					n.pass(fmt.Sprint("key-", i), d.ours)
				} else {
					n.must(d.plain(ctx))
				}
			}
			return nil
		})
	})
}
