package testenv

import (
	"context"
	"errors"
	"runtime/pprof"
	"strings"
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
		if err := <-stopped; !errors.Is(err, context.DeadlineExceeded) || !queueIsStuck() {
			return err
		}
		return nil
	})
}

// queueIsStuck reports whether controller-runtime v0.24's priority queue has
// deadlocked, as it can when it is shut down just as it hands out an item. That
// happens with the stock builder too, and v0.25.3 has the fix.
func queueIsStuck() bool {
	var stacks strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1) // a Builder cannot fail
	return strings.Contains(stacks.String(), "handleReadyItems.func1.1")
}
