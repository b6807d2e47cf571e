package testenv

import (
	"context"
	"sync"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// NewManager returns a manager that can run beside others in one process: it
// serves no metrics, and its controllers' names need not be unique.
func NewManager(cfg *rest.Config, options manager.Options) (manager.Manager, error) {
	options.Metrics.BindAddress = "0"
	options.Controller.SkipNameValidation = new(true)
	return manager.New(cfg, options)
}

// Run starts mgr. stop ends it and returns its error, and may be called again.
func Run(mgr manager.Manager) (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(ctx) }()
	return sync.OnceValue(func() error {
		cancel()
		return <-stopped
	})
}
