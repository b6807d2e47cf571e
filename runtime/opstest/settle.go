package opstest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/opsctrl"
)

// Auditor returns the function to give to the builder's Audit, for [Passes.Settled].
func (p *Passes) Auditor() func(opsctrl.Finding) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.audited = true
	return func(f opsctrl.Finding) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.findings = append(p.findings, f)
		p.notify()
	}
}

// Settled asserts that the reconciler finishes its work on key in one pass, as
// OnePass requires. The controller must be built with p.Count and with
// Audit(p.Auditor()), under which a pass that writes gets a follow-up at once.
//
// Settled waits for a pass for key, and then until no pass has run for quiet,
// which must be longer than an event takes to arrive. If a follow-up finds work,
// the error names what it changed, and the file and line of each write before it.
func (p *Passes) Settled(ctx context.Context, key client.ObjectKey, quiet time.Duration) error {
	for {
		p.mu.Lock()
		verdict, atRest, changed := p.verdict(key), p.ended[key] > 0 && p.running == 0, p.next()
		p.mu.Unlock()
		if verdict != nil {
			return verdict
		}
		var rested <-chan time.Time
		if atRest {
			rested = time.After(quiet)
		}
		select {
		case <-rested:
			return nil
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("%s is not at rest after %d passes: %w", key, p.Of(key), context.Cause(ctx))
		}
	}
}

func (p *Passes) verdict(key client.ObjectKey) error {
	if !p.audited {
		return errors.New("opstest: nothing is audited; build the controller with Audit(passes.Auditor())")
	}
	for _, f := range p.findings {
		if f.Request.NamespacedName == key {
			return errors.New(f.String())
		}
	}
	return nil
}
