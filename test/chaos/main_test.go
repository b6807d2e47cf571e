// Package chaos runs one operator, written in each style that opsgen supports,
// with and without follow-ups, on a real API server under faults, and checks that
// it misses no change and leaks nothing.
package chaos

import (
	"flag"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testenv"
)

var (
	seed       = flag.Uint64("seed", 1, "seed of the faults and the foreign changes")
	styleNames = flag.String("styles", "", "comma-separated styles of operator (default all)")
	minChanges = flag.Int("changes", 0, "foreign changes to make at least, over all styles, in random rounds after the fixed ones")
	population = flag.Int("objects", 3, "objects for each style")
	burst      = flag.Int("burst", 1, "foreign changes to each object in each of a round's three waves")
	churn      = flag.Int("churn", 600, "objects, writes or events in each memory test")
)

var (
	env    *testenv.Env
	scheme = testapi.Scheme()
)

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	testenv.Main(m.Run, &env, testenv.Options{CRDPaths: []string{testapi.CRDs()}})
}

// patience bounds waits that end early unless the test fails.
const patience = 3 * time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// newNamespace also returns a client for it that no fault touches.
func newNamespace(t *testing.T) (string, client.Client) {
	c, err := client.New(env.Config(), client.Options{Scheme: scheme})
	must(t, err)
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "chaos-"}}
	must(t, c.Create(t.Context(), ns))
	return ns.Name, client.WithFieldOwner(c, "others")
}

// newManager returns a manager that never resyncs, since that would hide a lost event.
func newManager(cfg *rest.Config, scope cache.Options) (ctrl.Manager, error) {
	scope.SyncPeriod = new(time.Duration(0))
	return testenv.NewManager(cfg, ctrl.Options{Scheme: scheme, Cache: scope})
}

func inNamespace(name string) cache.Options {
	return cache.Options{DefaultNamespaces: map[string]cache.Config{name: {}}}
}

// run runs mgr until stop is called, or the test ends.
func run(t *testing.T, mgr ctrl.Manager) (stop func()) {
	end := testenv.Run(mgr)
	stop = func() {
		if err := end(); err != nil {
			t.Errorf("manager: %v", err)
		}
	}
	t.Cleanup(stop)
	mgr.GetCache().WaitForCacheSync(t.Context())
	return stop
}
