package filter

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/window"
)

// Pass is one call of Reconcile.
type Pass struct {
	*Filter
	Seen Seen
	// FollowUp says that nothing but a follow-up asked for the pass, and foreign that someone else did.
	FollowUp, foreign bool

	req   reconcile.Request
	ended atomic.Bool // changes under the filter's lock, which guards the rest
	// updated says that the pass changed an object that was there, which is what a loop does.
	updated, deleted bool
	sites            []Site
	work             []window.Work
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
func (f *Filter) Begin(ctx context.Context, req reconcile.Request) (_ context.Context, p *Pass) {
	var why *causes
	f.with(req, func(k *key) {
		if k.phase != admitted {
			return
		}
		p, why = &Pass{Filter: f, req: req, FollowUp: k.followUp.queued && !k.foreign, foreign: k.foreign}, k.causes
		k.phase, k.causes, k.foreign = running, nil, false
		k.followUp.due, k.followUp.queued = time.Time{}, false
		k.window.BeginPass()
		k.followUp.decide.Begin()
		k.status.Begin(time.Now())
	})
	if why != nil {
		why.log(logf.FromContext(ctx).V(1))
	}
	// The reconciler may read its object with the plain client, which tells us nothing.
	own := window.Object{GroupKind: f.Own, Namespace: req.Namespace, Name: req.Name}
	if obj := f.Watches.Cached(own, nil); obj != nil && p != nil {
		p.Seen.Keep(own, Version{Object: obj})
	}
	return context.WithValue(ctx, passKey{}, p), p
}

// End ends the pass. From now on, writes with its context are plain writes.
func (p *Pass) End(result reconcile.Result, err error) {
	p.with(p.req, func(k *key) {
		p.ended.Store(true)
		wake := k.window.EndPass(time.Now().Add(p.Deadline), k.judged)
		k.conclude(p, result, err, wake)
		if wake {
			k.because("wake", nil)
			k.enqueue()
		}
		k.tick()
	})
	p.Seen.clear()
}

// Sending announces a write. If it returns true, Answered must follow.
func (p *Pass) Sending(name window.Object) (recorded bool) {
	p.Watches.Cached(name, nil) // so that the kind's watches follow their informers from here on
	p.with(p.req, func(k *key) {
		if recorded = !p.ended.Load(); recorded {
			k.window.Sending()
		}
	})
	return recorded
}

// Answered records what a write proves, which is nil if it failed or changed
// nothing. work is what it changed, if the pass is a follow-up.
func (p *Pass) Answered(write *window.Write, work []window.Work) {
	site := Here()
	p.with(p.req, func(k *key) {
		if p.ended.Load() {
			return
		}
		if k.window.Answered(write, k.judged); write == nil {
			return
		}
		k.sample(write.Result)
		p.work = append(p.work, work...)
		p.updated, p.deleted = p.updated || write.Verb == window.Updated, p.deleted || write.Result == ""
		switch {
		case slices.Contains(p.sites, site):
		case write.Effect&window.OnOwnObject != 0:
			p.sites = append(p.sites, site)
		default:
			p.sites = slices.Insert(p.sites, 0, site)
		}
	})
}

// Reconciles reports whether name may be the object being reconciled.
func (p *Pass) Reconciles(name window.Object) bool { return p.reconciles(p.req, name) }

// WokenBy reports whether any change to obj is sure to enqueue the pass's key.
func (p *Pass) WokenBy(name window.Object, obj client.Object) bool {
	owner := metav1.GetControllerOfNoCopy(obj)
	itself := name.Name == p.req.Name && name.Namespace == p.req.Namespace
	child := owner != nil && owner.Name == p.req.Name && (p.req.Namespace == "" || p.req.Namespace == name.Namespace) &&
		schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() == p.Own
	return slices.ContainsFunc(p.Watches.of(name.GroupKind), func(w *Watch) bool { return w.Role == For && itself || w.Role == Owns && child })
}

// ManagerWatch returns the watch that has a kind, as like's Go type, in the cache
// that c is likely to read, or nil. A client that shares the manager's mapper probably wraps its client.
func (p *Pass) ManagerWatch(c client.Client, kind schema.GroupKind, like client.Object) *Watch {
	for _, w := range p.Watches.of(kind) {
		if SameType(like, w.Prototype) && Identical(w.Cache, p.Cluster.GetCache()) && Identical(c.RESTMapper(), p.Cluster.GetRESTMapper()) {
			return w
		}
	}
	return nil
}
