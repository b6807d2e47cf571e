package testenv

import (
	"context"
	"sync"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// NewManager returns a manager with [ManagerOptions].
func NewManager(cfg *rest.Config, options manager.Options) (manager.Manager, error) {
	return manager.New(cfg, ManagerOptions(options))
}

// ManagerOptions lets a manager run beside others in one process: it serves no
// metrics, and its controllers' names need not be unique.
func ManagerOptions(options manager.Options) manager.Options {
	options.Metrics.BindAddress = "0"
	options.Controller.SkipNameValidation = new(true)
	return options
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
