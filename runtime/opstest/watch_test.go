package opstest_test

import (
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientfeatures "k8s.io/client-go/features"
	featurestesting "k8s.io/client-go/features/testing"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/opstest"
)

// rig is a manager behind a Wire that reports each object its informers get.
type rig struct {
	*opstest.Wire
	t      *testing.T
	ns     string
	others client.Client
	seen   chan string
	stop   func()
}

func newRig(t *testing.T, contentType string) *rig {
	cfg := env.Config()
	cfg.ContentType = contentType
	r := &rig{Wire: opstest.Tap(cfg), t: t, ns: newNamespace(), others: newClient(env.Config()), seen: make(chan string, 1000)}
	report := func(obj any) {
		o := obj.(client.Object)
		r.seen <- o.GetName() + o.GetLabels()["step"]
	}
	r.stop = startManager(r.Config(), r.ns, func(mgr ctrl.Manager) error {
		for _, kind := range []client.Object{&corev1.ConfigMap{}, &corev1.Secret{}} {
			informer, err := mgr.GetCache().GetInformer(t.Context(), kind)
			check(err)
			_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: report, UpdateFunc: func(_, obj any) { report(obj) }})
			check(err)
		}
		return nil
	})
	t.Cleanup(r.stop)
	return r
}

// step takes the ConfigMap "a" through the given steps, creating it at step 0.
func (r *rig) step(steps ...int) {
	for _, n := range steps {
		cm := configMap(r.ns, "a")
		cm.Labels = map[string]string{"step": strconv.Itoa(n)}
		if n == 0 {
			check(r.others.Create(r.t.Context(), cm))
		} else {
			check(r.others.Update(r.t.Context(), cm))
		}
	}
}

func (r *rig) expect(events ...string) {
	r.t.Helper()
	for _, want := range events {
		select {
		case got := <-r.seen:
			if got != want {
				r.t.Fatalf("got event %s, want %s", got, want)
			}
		case <-time.After(patience):
			r.t.Fatalf("no event %s; requests: %v", want, r.Requests())
		}
	}
}

func TestWatchFaults(t *testing.T) {
	for _, watchList := range []bool{true, false} {
		t.Run("watchList="+strconv.FormatBool(watchList), func(t *testing.T) {
			featurestesting.SetFeatureDuringTest(t, clientfeatures.WatchListClient, watchList)
			for _, contentType := range []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf} {
				t.Run(contentType, func(t *testing.T) { testWatchFaults(newRig(t, contentType)) })
			}
		})
	}
}

func testWatchFaults(r *rig) {
	r.step(0)
	r.expect("a0")

	// A pause holds one resource and loses nothing.
	resume := r.Pause("configmaps")
	r.step(1, 2)
	check(r.others.Create(r.t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.ns, Name: "secret"}}))
	r.expect("secret")
	check(newClient(r.Config()).List(r.t.Context(), &corev1.ConfigMapList{}))
	resume()
	r.expect("a1", "a2")

	// After a cut, a new watch replays what the old one held.
	r.Reset()
	resume = r.Pause()
	r.step(3, 4)
	r.Cut("configmaps")
	resume()
	r.expect("a3", "a4")
	if got := r.Requests(); len(got) != 1 || got[0].Verb != "watch" || got[0].Resource != "configmaps" {
		r.t.Errorf("requests after a cut: %v, want one watch of configmaps", got)
	}

	// A relist folds.
	resume = r.Pause()
	r.step(5, 6)
	r.Relist("configmaps")
	resume()
	r.expect("a6")
	r.step(7)
	r.expect("a7")
}

func TestRelistReachesAnInformerBetweenWatches(t *testing.T) {
	r := newRig(t, "")
	r.step(0)
	r.expect("a0")
	between, proceed := make(chan struct{}), make(chan struct{})
	r.Once(opstest.Request{Verb: "watch", Resource: "configmaps"}, func(opstest.Request, func() int) error {
		close(between)
		<-proceed
		return nil
	})
	r.Cut("configmaps")
	<-between
	r.step(1, 2)
	r.Relist("configmaps")
	close(proceed)
	r.expect("a2")
	if !slices.ContainsFunc(r.Requests(), func(r opstest.Request) bool { return r.Code == http.StatusGone }) {
		t.Errorf("no watch was answered with 410: %v", r.Requests())
	}
}

func TestStoppingAPausedManagerLeavesNoGoroutine(t *testing.T) {
	newNamespace() // opens the connection, which outlives any manager
	before := goleak.IgnoreCurrent()
	r := newRig(t, "")
	r.step(0)
	r.expect("a0")
	r.Pause()
	r.step(1)
	r.stop()
	goleak.VerifyNone(t, before)
}
