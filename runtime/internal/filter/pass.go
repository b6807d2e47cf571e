package filter

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/window"
)

// Pass is one call of Reconcile. Its fields are guarded by its key's lock.
type Pass struct {
	key     *key
	causes  *causes
	written map[window.Object]Written
	changed bool
	ended   bool
}

// Written is a pass's latest write to an object.
type Written struct {
	Client client.Client
	UID    string
	// Version is empty after a delete.
	Version string
	// Object is the response, which must not be changed, or nil.
	Object client.Object
	// Mixed says that the pass wrote several objects of this name, perhaps in several clusters.
	Mixed bool
	// Gone says that the object has been deleted since. Object is then nil.
	Gone bool
}

type passKey struct{}

// From returns the pass that ctx belongs to, or nil if there is none or it has ended.
func From(ctx context.Context) *Pass {
	p, _ := ctx.Value(passKey{}).(*Pass)
	if p == nil {
		return nil
	}
	p.key.mu.Lock()
	defer p.key.mu.Unlock()
	if p.ended {
		return nil
	}
	return p
}

// Begin starts a pass and returns its context. It returns a nil pass unless the
// gate has just admitted req: only that makes it safe to drop the pass's echoes.
func (f *Filter) Begin(ctx context.Context, req reconcile.Request) (context.Context, *Pass) {
	var p *Pass
	if k := f.find(req); k != nil {
		if k.phase == admitted {
			p = &Pass{key: k, causes: k.trace}
			k.phase, k.trace = running, nil
		}
		k.unlock()
	}
	if p != nil && p.causes != nil {
		p.causes.close()
		p.causes.log(logf.FromContext(ctx).V(1))
	}
	return context.WithValue(ctx, passKey{}, p), p
}

// End ends the pass. From now on, writes with its context are plain writes.
func (p *Pass) End() {
	k, f := p.key, p.key.filter
	k.mu.Lock()
	if k.window.EndPass(time.Now().Add(f.config.Deadline), k.judged) {
		if f.tracing() {
			k.causes().because("wake", nil)
		}
		f.queue.Add(k.req)
	}
	// The pass may have acted on a foreign change whose event was still on its way.
	disturbed := k.trace != nil && k.trace.other
	c, changed := p.causes, p.changed
	p.ended, p.causes, p.written = true, nil, nil
	k.phase = ran
	k.tick()
	k.unlock()
	if c != nil && c.echo != nil && !c.other && changed && !disturbed {
		f.config.Audit(k.req, *c.echo)
	}
}

// Sending announces a write. If it returns true, Answered must follow.
func (p *Pass) Sending() bool {
	p.key.mu.Lock()
	defer p.key.mu.Unlock()
	if !p.ended {
		p.key.window.Sending()
	}
	return !p.ended
}

// Answered records a write, if there was one. certain is false if it was
// unlocked and may have changed nothing.
func (p *Pass) Answered(write *window.Write, written Written, certain bool) {
	p.key.mu.Lock()
	defer p.key.mu.Unlock()
	if p.ended {
		return
	}
	p.key.window.Answered(write, p.key.judged)
	if write != nil {
		p.key.sample(write.Result)
	}
	if write == nil || write.Verb == window.MaybeCreated {
		return
	}
	p.changed = p.changed || certain
	if last, ok := p.written[write.Object]; ok {
		// Concurrent writes may be answered in any order. After a delete, reads go to the server.
		if last.UID == written.UID && written.Version != "" && (last.Version == "" || window.AtLeast(last.Version, written.Version)) {
			return
		}
		written.Mixed = last.Mixed || last.UID != written.UID
	} else if p.written == nil {
		p.written = map[window.Object]Written{}
	}
	p.written[write.Object] = written
}

// Written returns the pass's latest write to an object.
func (p *Pass) Written(o window.Object) (Written, bool) {
	p.key.mu.Lock()
	defer p.key.mu.Unlock()
	written, ok := p.written[o]
	if ok && p.key.window.Gone(written.UID) {
		written.Object, written.Gone = nil, true
	}
	return written, ok
}

// Objects returns the objects of a kind that the pass has written, in order.
func (p *Pass) Objects(kind schema.GroupKind) []window.Object {
	p.key.mu.Lock()
	defer p.key.mu.Unlock()
	var objects []window.Object
	for o := range p.written {
		if o.GroupKind == kind {
			objects = append(objects, o)
		}
	}
	slices.SortFunc(objects, func(a, b window.Object) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return objects
}

// Cached returns the cache's own copy of an object, or nil if there is none.
// watched is false unless the controller watches the kind as like's Go type. A
// nil like stands for any type.
func (p *Pass) Cached(o window.Object, like client.Object) (obj client.Object, watched bool) {
	for w := range p.key.filter.config.Watches.of(o.GroupKind) {
		if like != nil && reflect.TypeOf(like) != reflect.TypeOf(w.prototype) {
			continue
		}
		found, ok := w.get(o)
		if found != nil {
			return found, true
		}
		watched = watched || ok
	}
	return nil, watched
}

// Own reports whether o may be the object being reconciled.
func (p *Pass) Own(o window.Object) bool {
	own := p.key.filter.config.Own
	return o.Name == p.key.req.Name && (o.Namespace == p.key.req.Namespace || o.Namespace == "") &&
		(own == o.GroupKind || own.Empty() && p.Config().Watches.include(o.GroupKind))
}

// Hears reports whether a change to obj, of a watched kind, would enqueue the pass's key.
func (p *Pass) Hears(ctx context.Context, o window.Object, obj client.Object) bool {
	own := p.Config().Own
	if controller := metav1.GetControllerOfNoCopy(obj); own == o.GroupKind && p.Own(o) ||
		controller != nil && controller.Kind == own.Kind && controller.Name == p.key.req.Name {
		return true
	}
	for w := range p.Config().Watches.of(o.GroupKind) {
		if cached, _ := w.get(o); cached != nil && w.maps(ctx, cached, p.key.req) {
			return true
		}
	}
	return false
}

// Config returns the controller's configuration.
func (p *Pass) Config() *Config { return &p.key.filter.config }

// Controller returns the controller's name.
func (p *Pass) Controller() string { return p.key.filter.name }

// OnlyLocal reports whether the kind is watched in the manager's cache alone.
func (p *Pass) OnlyLocal(kind schema.GroupKind) bool {
	local := reflect.ValueOf(p.Config().Cluster.GetCache())
	for w := range p.Config().Watches.of(kind) {
		if !local.Comparable() || !local.Equal(reflect.ValueOf(w.cache)) {
			return false
		}
	}
	return true
}
