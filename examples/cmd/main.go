// Command manager runs the Website operator against the current kubeconfig.
package main

import (
	"errors"
	"flag"
	"os"

	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
	"github.com/opsgen/opsgen/examples/internal/controller"
	"github.com/opsgen/opsgen/examples/internal/monitor"
)

func main() {
	debug := flag.Bool("debug", false, "log why each reconcile ran, and each dropped echo and skipped write")
	metricsAddr := flag.String("metrics-bind-address", "127.0.0.1:8080", `where to serve /metrics, opsgen_* among them; "0" for nowhere`)
	targets := flag.String("targets", "targets", "the `folder` in which to list sites for Prometheus")
	flag.Parse()

	// Development mode logs at V(1), which is all that opsgen needs.
	ctrl.SetLogger(zap.New(zap.UseDevMode(*debug)))
	if err := run(*metricsAddr, *targets); err != nil {
		ctrl.Log.Error(err, "The operator stopped")
		os.Exit(1)
	}
}

func run(metricsAddr, targets string) error {
	cfg, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	if err := errors.Join(webv1.AddToScheme(scheme.Scheme), os.MkdirAll(targets, 0o755)); err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(cfg, ctrl.Options{Metrics: metrics.Options{BindAddress: metricsAddr}})
	if err != nil {
		return err
	}
	r := &controller.WebsiteReconciler{Client: mgr.GetClient(), Monitor: monitor.Folder(targets)}
	if err := r.SetupWithManager(mgr); err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}
