package opstest

import (
	"context"
	"fmt"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/opsctrl"
)

// Passes counts calls of Reconcile for each key. The zero value is ready, and
// it is safe for concurrent use.
type Passes struct {
	mu      sync.Mutex
	ended   map[client.ObjectKey]int
	total   int
	running int
	changed chan struct{} // nil unless someone waits

	audited  bool
	findings []opsctrl.Finding
}

// Count returns r with its passes counted. A pass counts when it ends, even by
// an error or a panic.
func (p *Passes) Count(r reconcile.Reconciler) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		p.mu.Lock()
		p.running++
		p.notify()
		p.mu.Unlock()
		defer p.end(req.NamespacedName)
		return r.Reconcile(ctx, req)
	})
}

func (p *Passes) end(key client.ObjectKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended == nil {
		p.ended = map[client.ObjectKey]int{}
	}
	p.ended[key]++
	p.total++
	p.running--
	p.notify()
}

// next returns a channel that the next notify closes. Both need p.mu.
func (p *Passes) next() <-chan struct{} {
	if p.changed == nil {
		p.changed = make(chan struct{})
	}
	return p.changed
}

func (p *Passes) notify() {
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

// Of returns how many passes for key have ended.
func (p *Passes) Of(key client.ObjectKey) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ended[key]
}

// Total returns how many passes have ended, for all keys.
func (p *Passes) Total() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.total
}

// Running returns how many passes have begun and not ended.
func (p *Passes) Running() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.running
}

// Reset forgets the passes that have ended, and what an audit found in them.
func (p *Passes) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended, p.total, p.findings = nil, 0, nil
}

// Wait blocks until at least n passes for key have ended, or ctx does.
func (p *Passes) Wait(ctx context.Context, key client.ObjectKey, n int) error {
	for {
		p.mu.Lock()
		got, changed := p.ended[key], p.next()
		p.mu.Unlock()
		if got >= n {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("%s had %d of %d passes: %w", key, got, n, context.Cause(ctx))
		}
	}
}
