package filter

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/window"
)

// Pass is one call of Reconcile.
type Pass struct {
	Seen Seen

	key   *key
	ended atomic.Bool // changes under the key's lock
	// followUp says that nothing but a follow-up asked for the pass, and foreign that someone else did.
	followUp, foreign bool

	// The rest is guarded by the key's lock. updated says that the pass changed an
	// object that was there, which is what a loop does.
	sites   []Site
	work    []window.Work
	updated bool
}

type passKey struct{}

// From returns the pass that ctx belongs to, or nil if there is none or it has ended.
func From(ctx context.Context) *Pass {
	if p, _ := ctx.Value(passKey{}).(*Pass); p != nil && !p.ended.Load() {
		return p
	}
	return nil
}

// Began reports whether ctx belongs to a pass, even one that has ended.
func Began(ctx context.Context) bool {
	p, _ := ctx.Value(passKey{}).(*Pass)
	return p != nil
}

// Begin starts a pass and returns its context. It returns a nil pass unless the
// gate has just admitted req: only that makes it safe to drop the pass's echoes.
func (f *Filter) Begin(ctx context.Context, req reconcile.Request) (context.Context, *Pass) {
	var p *Pass
	var why *causes
	if k := f.find(req); k != nil {
		if k.phase == admitted {
			why = k.trace
			p = k.begin()
		}
		k.unlock()
	}
	if why != nil {
		why.log(logf.FromContext(ctx).V(1))
	}
	if p != nil {
		// The reconciler may read its object with the plain client, which tells us nothing.
		p.Seen.own = window.Object{GroupKind: f.config.Own, Namespace: req.Namespace, Name: req.Name}
		if obj, _ := p.Cached(p.Seen.own, nil); obj != nil {
			p.Seen.Keep(p.Seen.own, Version{Object: obj})
		}
	}
	return context.WithValue(ctx, passKey{}, p), p
}

func (k *key) begin() *Pass {
	p := &Pass{key: k, followUp: k.followUp.queued && !k.foreign, foreign: k.foreign}
	k.phase, k.trace, k.foreign = running, nil, false
	k.followUp.due, k.followUp.queued = time.Time{}, false
	k.window.BeginPass()
	k.followUp.decide.Begin()
	k.status.Begin(time.Now())
	return p
}

// End ends the pass. From now on, writes with its context are plain writes.
func (p *Pass) End(result reconcile.Result, err error) {
	k := p.key
	k.mu.Lock()
	defer k.unlock()
	p.ended.Store(true)
	p.Seen.clear()
	k.phase = ran
	wake := k.window.EndPass(time.Now().Add(k.filter.config.Deadline), k.judged)
	k.conclude(p, result, err, wake)
	if wake {
		k.enqueue("wake")
	}
	k.tick()
}

// Sending announces a write. If it returns true, Answered must follow.
func (p *Pass) Sending() bool {
	p.key.mu.Lock()
	defer p.key.mu.Unlock()
	if p.ended.Load() {
		return false
	}
	p.key.window.Sending()
	return true
}

// Answered records what a write proves, which is nil if it failed or changed nothing.
func (p *Pass) Answered(write *window.Write) {
	p.key.mu.Lock()
	defer p.key.mu.Unlock()
	if p.ended.Load() {
		return
	}
	p.key.window.Answered(write, p.key.judged)
	if write != nil {
		p.key.sample(write.Result)
	}
}

// IsFollowUp reports whether the pass's work is to be noted.
func (p *Pass) IsFollowUp() bool { return p.followUp }

// Changed notes, for findings, where a write was made and what it did.
func (p *Pass) Changed(write *window.Write, work []window.Work) {
	if !p.Config().FollowUps {
		return
	}
	site := Here()
	p.key.mu.Lock()
	defer p.key.mu.Unlock()
	p.work, p.updated = append(p.work, work...), p.updated || write.Verb == window.Updated
	switch {
	case slices.Contains(p.sites, site):
	case write.Effect&window.OnOwnObject != 0:
		p.sites = append(p.sites, site)
	default:
		p.sites = slices.Insert(p.sites, 0, site)
	}
}

// Config returns the controller's configuration.
func (p *Pass) Config() *Config { return &p.key.filter.config }

// Controller returns the controller's name.
func (p *Pass) Controller() string { return p.key.filter.name }
