package opstest_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testenv"
)

var env lazyServer

// lazyServer starts on first use, so that make test-unit can run the tests that need none.
type lazyServer struct {
	start   sync.Once
	running *testenv.Env
}

func (s *lazyServer) Config() *rest.Config {
	s.start.Do(func() {
		var err error
		s.running, err = testenv.Start(testenv.Options{})
		check(err)
	})
	return s.running.Config()
}

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	if m.Run(); env.running != nil {
		check(env.running.Stop())
	}
}

const patience = 30 * time.Second

// check panics so that the examples, which have no testing.T, can share it.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newClient(cfg *rest.Config) client.WithWatch {
	c, err := client.NewWithWatch(cfg, client.Options{})
	check(err)
	return c
}

func newNamespace() string {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "opstest-"}}
	check(newClient(env.Config()).Create(context.Background(), ns))
	return ns.Name
}

func configMap(namespace, name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

// startManager runs a manager for one namespace until stop is called.
func startManager(cfg *rest.Config, namespace string, setup func(ctrl.Manager) error) (stop func()) {
	mgr, err := testenv.NewManager(cfg, ctrl.Options{Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}}})
	check(err)
	check(setup(mgr))
	end := testenv.Run(mgr)
	mgr.GetCache().WaitForCacheSync(context.Background())
	return func() { check(end()) }
}
