package micro

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

// canned answers every write at once with one object at a new version, so that
// only the client's work is timed.
type canned struct {
	body    []byte
	version int
}

const placeholder = "9000000000"

func (c *canned) set(g *testapi.Gadget) {
	g = g.DeepCopy()
	g.ResourceVersion = placeholder
	var err error
	c.body, err = json.Marshal(g)
	must(err)
}

func (c *canned) RoundTrip(req *http.Request) (*http.Response, error) {
	c.version++
	body := bytes.Replace(c.body, []byte(placeholder), strconv.AppendInt(nil, 9e9+int64(c.version), 10), 1)
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(bytes.NewReader(body)), Request: req}, nil
}

func newCannedBench(b *testing.B, items int) (*bench, *testapi.Gadget) {
	b.Helper()
	answers := &canned{}
	n := newBench(b, ctrl.Options{Client: client.Options{HTTPClient: &http.Client{Transport: answers}}})
	g := n.store(n.gadget("g", items))
	answers.set(g)
	return n, g
}

func toPhase(name string) func(*testapi.GadgetStatus) {
	return func(s *testapi.GadgetStatus) { s.Phase = name }
}

// BenchmarkEvent times an update for a key with no recent write, while other keys have one.
func BenchmarkEvent(b *testing.B) {
	for _, keys := range []int{0, 100, 100_000} {
		n, g := newCannedBench(b, 1)
		for i := range keys {
			n.pass(strconv.Itoa(i), func(ctx context.Context) { must(ops.Gadgets(n.mgr.GetClient()).Create(ctx, g.DeepCopy())) })
		}
		e := event.UpdateEvent{ObjectOld: g, ObjectNew: g.DeepCopy()}
		e.ObjectNew.SetResourceVersion("1")
		for _, goroutines := range []int{1, 16} {
			b.Run(fmt.Sprintf("keys=%d/goroutines=%d", keys, goroutines), func(b *testing.B) {
				const batch = 16_000
				deliver := func(h handler.EventHandler, q workqueue.TypedRateLimitingInterface[ctrl.Request]) func() {
					return func() {
						var senders sync.WaitGroup
						for range goroutines {
							senders.Go(func() {
								for range batch / goroutines {
									h.Update(context.Background(), e, q)
								}
							})
						}
						senders.Wait()
					}
				}
				stock, ours := deliver(&handler.EnqueueRequestForObject{}, &n.inner), deliver(n.handler, n.queue)
				plain, opsgen := compare(b, 1, nil, stock, ours)
				b.ReportMetric(plain/batch, "plain-ns")
				b.ReportMetric(opsgen/batch, "opsgen-ns")
				b.ReportMetric((opsgen-plain)/batch, "extra-ns")
				b.ReportMetric((testing.AllocsPerRun(3, ours)-testing.AllocsPerRun(3, stock))/batch, "extra-allocs")
			})
		}
	}
}

// BenchmarkPass times an empty pass: the gate, and the wrapper around Reconcile.
func BenchmarkPass(b *testing.B) {
	n := newBench(b, ctrl.Options{})
	b.ReportAllocs()
	for b.Loop() {
		n.pass("g", func(context.Context) {})
	}
}

func BenchmarkClientCPU(b *testing.B) {
	for _, size := range sizes {
		b.Run("PatchStatus unchanged/"+size.name, func(b *testing.B) {
			n, g := newCannedBench(b, size.items)
			n.pass("g", func(ctx context.Context) {
				compare(b, 20, nil, func() {
					before := g.DeepCopy()
					g.Status.Phase = "a"
					_, err := client.MergeFrom(before).Data(g)
					must(err)
				}, func() { must(ops.Gadgets(n.mgr.GetClient()).PatchStatus(ctx, g, toPhase("a"))) })
			})
		})
		for name, ours := range map[string]func(context.Context, client.Client, *testapi.Gadget) error{
			"PatchStatus changed": func(ctx context.Context, c client.Client, g *testapi.Gadget) error {
				return ops.Gadgets(c).PatchStatus(ctx, g, toPhase("b"))
			},
			"Commit": func(ctx context.Context, c client.Client, g *testapi.Gadget) error {
				tracked := ops.Gadgets(c).Track(g)
				g.Status.Phase = "b"
				return tracked.Commit(ctx)
			},
			"Filtered": func(ctx context.Context, c client.Client, g *testapi.Gadget) error {
				return mergeStatus(ctx, write.Filtered(c), g)
			},
		} {
			b.Run(name+"/"+size.name, func(b *testing.B) {
				n, g := newCannedBench(b, size.items)
				c, theirs := n.mgr.GetClient(), g.DeepCopy()
				n.pass("g", func(ctx context.Context) {
					compare(b, 20, nil, func() { must(mergeStatus(ctx, c, theirs)) }, func() { must(ours(ctx, c, g)) })
				})
			})
		}
	}
}

func mergeStatus(ctx context.Context, c client.Client, g *testapi.Gadget) error {
	before := g.DeepCopy()
	g.Status.Phase = "b"
	return c.Status().Patch(ctx, g, client.MergeFrom(before))
}

func heap() int64 {
	var stats runtime.MemStats
	for range 4 { // weakly held entries go in a cleanup, after a collection
		runtime.GC()
		time.Sleep(20 * time.Millisecond)
	}
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// BenchmarkMemory measures what stays for each key that has just made one write.
func BenchmarkMemory(b *testing.B) {
	for _, size := range sizes {
		for _, how := range []string{"PatchStatus", "ServerSideApply"} {
			b.Run(how+"/"+size.name, func(b *testing.B) {
				const keys = 4000
				answers := &canned{}
				n := newBench(b, ctrl.Options{Client: client.Options{HTTPClient: &http.Client{Transport: answers}}})
				stored, gadgets := n.store(n.gadget("g", size.items)), ops.Gadgets(n.mgr.GetClient())
				one := func(i int) {
					answer := stored.DeepCopy()
					if how == "ServerSideApply" {
						answer.Name = fmt.Sprint(n.ns, "-", i)
					}
					answers.set(answer)
					n.pass(fmt.Sprint("key-", i), func(ctx context.Context) {
						if how == "PatchStatus" {
							must(gadgets.PatchStatus(ctx, stored.DeepCopy(), toPhase("b")))
						} else {
							must(gadgets.ServerSideApply(ctx, n.gadget(answer.Name, size.items), "us"))
						}
					})
				}
				one(-1)
				before, written := heap(), 0
				for b.Loop() {
					for range keys {
						one(written)
						written++
					}
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(heap()-before)/float64(written), "bytes/object")
				runtime.KeepAlive(n)
			})
		}
	}
}
