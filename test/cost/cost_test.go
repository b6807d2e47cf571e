package cost

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/opsgen/opsgen/internal/testapi/ops"
)

func TestARestartSendsNoApply(t *testing.T) {
	n := newBench(t, setup{})
	n.adopt(n.gadget("g", 0))
	// The plain client stands for the earlier process: opsgen remembers nothing of its applies.
	d := n.deployment("d", 5)
	d.APIVersion, d.Kind = "apps/v1", "Deployment"
	data, err := json.Marshal(d)
	n.must(err)
	earlier := &unstructured.Unstructured{}
	n.must(yaml.Unmarshal(data, earlier))
	// opsgen would not have sent these zero structs.
	unstructured.RemoveNestedField(earlier.Object, "spec", "strategy")
	containers, _, _ := unstructured.NestedFieldNoCopy(earlier.Object, "spec", "template", "spec", "containers")
	delete(containers.([]any)[0].(map[string]any), "resources")
	n.must(n.direct.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(earlier), owner))
	n.cached(d)

	n.wire.Reset()
	n.pass("g", func(ctx context.Context) error {
		return ops.Deployments(n.mgr.GetClient()).ServerSideApply(ctx, n.deployment("d", 5), owner)
	})
	if requests := n.wire.Requests(); len(requests) > 0 {
		t.Errorf("got requests: %v", requests)
	}
}

func TestListsAfterCreatesThroughAnotherClientReadNothingLive(t *testing.T) {
	answers := &canned{}
	n := newBench(t, setup{canned: answers})
	n.adopt(n.gadget("g", 0))
	c := n.mgr.GetClient()
	n.pass("g", func(ctx context.Context) error {
		for _, cm := range many(1000, n.configMap) {
			n.must(ops.ConfigMaps(client.WithFieldOwner(c, "us")).Create(ctx, cm))
		}
		for range 20 {
			list, err := ops.ConfigMaps(c).List(ctx)
			if n.must(err); len(list.Items) != 1000 {
				t.Fatalf("listed %d children", len(list.Items))
			}
		}
		return nil
	})
	if reads := answers.reads.Load(); reads > 0 {
		t.Errorf("got %d live reads", reads)
	}
}

// countingCache counts reads, which is how the gate asks a cache that has DefaultNamespaces.
type countingCache struct {
	cache.Cache
	reads atomic.Int64
}

func (c *countingCache) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	c.reads.Add(1)
	return c.Cache.Get(ctx, key, obj, opts...)
}

func TestParkedKeysDoNotPoll(t *testing.T) {
	const keys = 10_000
	counting := &countingCache{}
	n := newBench(t, setup{canned: &canned{}, manager: func(o *ctrl.Options, namespace string) {
		o.Cache = cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}}
		o.NewCache = func(config *rest.Config, options cache.Options) (_ cache.Cache, err error) {
			counting.Cache, err = cache.New(config, options)
			return counting, err
		}
	}})
	n.adopt(n.gadget("g", 0))
	wrote := n.keysThatWrote(keys)
	before := counting.reads.Load()
	for _, key := range wrote {
		if n.tryPass(key.Name, func(context.Context) error { return nil }) {
			t.Fatalf("%s was not parked", key)
		}
	}
	parked, cpu := counting.reads.Load(), cpuTime()
	if parked-before < keys {
		t.Fatalf("the gate's reads are not counted: %d for %d keys", parked-before, keys)
	}
	time.Sleep(2 * time.Second)
	if reads := counting.reads.Load() - parked; reads > 0 {
		t.Errorf("the cache was read %d times with no event", reads)
	}
	t.Logf("%d parked keys took %v of CPU in 2 s", keys, cpuTime()-cpu)
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // pools let go in the second collection
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return int64(memory.HeapAlloc)
}

func TestAPassDoesNotHoldAllThatItWrote(t *testing.T) {
	n := newBench(t, setup{canned: &canned{}})
	n.adopt(n.gadget("g", 0))
	before := liveHeap()
	wantHeld := func(when string, limit int64) {
		held := liveHeap() - before
		if t.Logf("%d KiB held %s", held>>10, when); held > limit {
			t.Errorf("want at most %d KiB", limit>>10)
		}
	}
	n.pass("g", func(ctx context.Context) error {
		for i := range 200 {
			secret := &corev1.Secret{ObjectMeta: n.childMeta(fmt.Sprint("s", i)), Data: map[string][]byte{"a": make([]byte, 900_000)}}
			n.must(ops.Secrets(n.mgr.GetClient()).Create(ctx, secret))
		}
		wantHeld("in the pass", 8<<20)
		return nil
	})
	wantHeld("after it", 1<<20)
}
