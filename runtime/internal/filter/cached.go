package filter

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/window"
)

// This file holds what a pass may ask about its controller's watches.

// Cached returns the cache's own copy of an object, or nil if there is none.
// watched is false unless the controller watches the kind as like's Go type. A
// nil like stands for any type.
func (p *Pass) Cached(name window.Object, like client.Object) (obj client.Object, watched bool) {
	for w := range p.Config().Watches.of(name.GroupKind) {
		if like != nil && !sameType(like, w.Prototype) {
			continue
		}
		sight := w.look(name)
		if sight.object != nil {
			return sight.object, true
		}
		watched = watched || !sight.unsynced && !sight.outside
	}
	return nil, watched
}

// StillCached returns a function that tells, long after the pass, whether an object is in the cache.
func (p *Pass) StillCached(name window.Object, uid types.UID) func() bool {
	watches := p.Config().Watches
	return func() bool {
		for w := range watches.of(name.GroupKind) {
			if obj := w.look(name).object; obj != nil && obj.GetUID() == uid {
				return true
			}
		}
		return false
	}
}

// CaughtUp reports whether a read of like's Go type from the manager's cache is
// known to be no older than a write.
func (p *Pass) CaughtUp(write *Written, like client.Object) bool {
	cluster := p.Config().Cluster
	for w := range p.Config().Watches.of(write.Object.GroupKind) {
		if sameType(like, w.Prototype) && Identical(w.Cache, cluster.GetCache()) {
			return Identical(write.Client.RESTMapper(), cluster.GetRESTMapper()) && w.look(write.Object).shows(&write.Write)
		}
	}
	return false
}

// GaveUp reports a write that the pass waited for in vain.
func (p *Pass) GaveUp(write *Written) { p.key.filter.atDeadline(&write.Write) }

// OnlyLocal reports whether the kind is watched in the manager's cache alone.
func (p *Pass) OnlyLocal(kind schema.GroupKind) bool {
	for w := range p.Config().Watches.of(kind) {
		if !Identical(w.Cache, p.Config().Cluster.GetCache()) {
			return false
		}
	}
	return true
}

// Own reports whether name may be the object being reconciled.
func (p *Pass) Own(name window.Object) bool { return p.key.filter.reconciles(p.key.req, name) }

// WokenBy reports whether any change to obj is sure to enqueue the pass's key.
func (p *Pass) WokenBy(name window.Object, obj client.Object) bool {
	req, owner := p.key.req, metav1.GetControllerOfNoCopy(obj)
	itself := name.Name == req.Name && name.Namespace == req.Namespace
	child := owner != nil && owner.Name == req.Name && (req.Namespace == "" || req.Namespace == name.Namespace) &&
		schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() == p.Config().Own
	for w := range p.Config().Watches.of(name.GroupKind) {
		if w.Role == For && itself || w.Role == Owns && child {
			return true
		}
	}
	return false
}
