package operator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/opsgen/opsgen/runtime/opstest"
)

// With this variable set, the program is an operator that [Start] has started.
const asOperator = "OPSGEN_BENCH_OPERATOR"

// ServeIfAsked must come first in the main or TestMain of a program that calls
// [Start]. In a process that Start began it serves the parent, and exits when
// the parent hangs up, so that no operator outlives it.
func ServeIfAsked() {
	if os.Getenv(asOperator) == "" {
		return
	}
	exitOn(rpc.RegisterName(serviceName, &service{meter: meter{lastWriteTo: map[string]time.Time{}}}))
	rpc.ServeConn(pipes{os.Stdin, os.Stdout})
	os.Exit(0)
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "operator:", err)
		os.Exit(1)
	}
}

// pipes joins the two directions between the processes into one connection.
type pipes struct {
	io.Reader
	io.WriteCloser
}

const serviceName = "Operator"

// service is the far end of a [Process], whose methods describe its own.
type service struct {
	meter    meter
	wire     *opstest.Wire
	resource string
}

// none is the argument or reply of a call that has none.
type none = struct{}

func (s *service) Start(cfg Config, _ *none) error {
	log := logr.Discard() // conflicts and failures are expected, and counted
	if cfg.Debug {
		log = zap.New(zap.UseDevMode(true))
	}
	ctrl.SetLogger(log)
	klog.SetLogger(log)

	mgr, err := s.newManager(cfg)
	if err != nil {
		return err
	}
	w := cfg.App.watched()
	s.resource = w.resource
	if err := cfg.Peer.Register(mgr, w.kind, w.children, s.meter.reconciler(cfg.reconciler(mgr.GetClient()))); err != nil {
		return err
	}
	ctx := context.Background()
	for _, kind := range append(w.children, w.kind) { // known now, so that they can be waited for
		if _, err := mgr.GetCache().GetInformer(ctx, kind); err != nil {
			return err
		}
	}
	go func() { exitOn(mgr.Start(ctx)) }()

	syncing, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if !mgr.GetCache().WaitForCacheSync(syncing) {
		return errors.New("the caches did not fill in a minute")
	}
	return nil
}

func (s *service) newManager(cfg Config) (ctrl.Manager, error) {
	server, err := clientcmd.RESTConfigFromKubeConfig(cfg.Kubeconfig)
	if err != nil {
		return nil, err
	}
	server.QPS = -1
	s.wire = opstest.Tap(server)
	s.wire.Intercept(opstest.Request{}, s.meter.request)
	kinds, err := Scheme()
	if err != nil {
		return nil, err
	}
	return ctrl.NewManager(s.wire.Config(), ctrl.Options{
		Scheme:     kinds,
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{cfg.Namespace: {}}},
		Controller: config.Controller{MaxConcurrentReconciles: Workers},
		Metrics:    metrics.Options{BindAddress: "0"},
	})
}

func (s *service) Slow(d Delays, _ *none) error {
	s.wire.Delay(d.Lag)
	s.meter.locked(func() { s.meter.work = d.Work })
	return nil
}

// Resync forces a relist, which hands each unchanged object to the handlers
// just as a periodic resync does, but when the benchmark chooses.
func (s *service) Resync(none, *none) error {
	s.wire.Reset()
	s.wire.Relist(s.resource)
	return wait.PollUntilContextTimeout(context.Background(), 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return len(s.wire.Requests().Where(opstest.Request{Verb: "watch", Resource: s.resource})) > 0, nil
	})
}

func (s *service) Activity(_ none, reply *Activity) error {
	s.meter.locked(func() { *reply = s.meter.activity })
	return nil
}

func (s *service) TakeTally(_ none, reply *Tally) error {
	s.meter.locked(func() { *reply, s.meter.tally = s.meter.tally, Tally{} })
	return nil
}

func (s *service) LastWriteTo(name string, reply *time.Time) error {
	s.meter.locked(func() { *reply = s.meter.lastWriteTo[name] })
	return nil
}
