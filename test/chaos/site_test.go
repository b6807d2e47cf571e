package chaos

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/fields"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/opstest"
)

// A site is one style of operator at work in a namespace of its own.
type site struct {
	style
	t         *testing.T
	namespace string
	others    client.Client
	subjects  map[string]*subject
	wire      *opstest.Wire
	passes    opstest.Passes
	cache     client.Reader
	stop      func()
	dice      *rand.Rand

	// lists counts the times that an informer has listed.
	lists atomic.Int64
	tally *tally
}

func newSite(t *testing.T, s style, objects int, tally *tally) *site {
	namespace, others := newNamespace(t)
	site := &site{style: s, t: t, namespace: namespace, others: others, subjects: map[string]*subject{}, dice: dice(s.name), tally: tally}
	for i := range objects {
		name := fmt.Sprint("g", i)
		site.subjects[name] = &subject{client: others, replicaSets: s.replicaSets, key: client.ObjectKey{Namespace: namespace, Name: name}, dice: dice(s.name, name), tally: tally}
		must(t, site.subjects[name].create(t.Context()))
	}
	cfg := env.Config()
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return listCounter{next, &site.lists} })
	site.wire = opstest.Tap(cfg)
	must(t, site.start())
	t.Cleanup(func() { site.stop() })
	return site
}

// restart starts a new manager, in the other mode if the operator can run in both.
func (s *site) restart() error {
	s.onePass = !s.onePass && !s.inSteps
	return s.start()
}

func (s *site) start() error {
	scope := inNamespace(s.namespace)
	if s.oneStore {
		scope = cache.Options{DefaultFieldSelector: fields.OneTermEqualSelector("metadata.namespace", s.namespace)}
	}
	mgr, err := newManager(s.wire.Config(), scope)
	if err != nil {
		return err
	}
	r := reconcile.Func(func(ctx context.Context, req reconcile.Request) (ctrl.Result, error) {
		return ctrl.Result{}, s.operator(ctx, mgr.GetClient(), req.NamespacedName)
	})
	if err := s.style.wire(s.style, mgr, s.passes.Count(r)); err != nil {
		return err
	}
	s.cache, s.stop = mgr.GetCache(), run(s.t, mgr)
	return nil
}

type listCounter struct {
	next  http.RoundTripper
	lists *atomic.Int64
}

func (c listCounter) RoundTrip(req *http.Request) (*http.Response, error) {
	if q := req.URL.Query(); q.Has("sendInitialEvents") || q.Has("resourceVersion") && !q.Has("watch") {
		c.lists.Add(1)
	}
	return c.next.RoundTrip(req)
}

// dice returns a generator that depends on the seed and the names alone.
func dice(names ...string) *rand.Rand {
	h := fnv.New64()
	fmt.Fprint(h, names)
	return rand.New(rand.NewPCG(*seed, h.Sum64()))
}

// tally counts what a run has done.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func newTally() *tally { return &tally{counts: map[string]int{}} }

func (t *tally) add(what string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[what] += n
}

func (t *tally) of(what string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[what]
}
