package filter

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/window"
)

// A pass may write any number of objects, of any size. Copies beyond these bounds
// are dropped, which costs a read if they are needed after all.
const (
	maxBytes    = 4 << 20
	maxVersions = 8
)

// Seen is what one pass has read and written. It is safe for concurrent use.
type Seen struct {
	mu      sync.Mutex
	objects map[window.Object]History
	// own is the name of the reconciled object, whose copies are always kept.
	own window.Object
	// held lists the copies that take memory of their own, oldest first.
	held  []heldCopy
	bytes int
}

type heldCopy struct {
	name  window.Object
	bytes int
}

// History is what a pass knows of one object. Nothing in it may be changed.
type History struct {
	// Written is the last write, or nil.
	Written *Written
	// Latest is the newest copy that the server has sent, or nil.
	Latest *Version
	// Versions holds the copies that the caller's objects may have come from.
	Versions []Version
}

// Written is a write that the server has accepted.
type Written struct {
	window.Write
	Client client.Client
	// Labels tell whether a list should have the object, once its copy is dropped.
	Labels map[string]string
}

// Version is a copy of a stored object.
type Version struct {
	Object client.Object
	// Client fetched the copy. It is nil for the cache's own, which a transform may have cut down.
	Client client.Client
}

// Of returns the history of an object.
func (s *Seen) Of(name window.Object) History {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[name]
}

// Writes returns the last write to each object of a kind, in order of name.
func (s *Seen) Writes(kind schema.GroupKind) (writes []*Written) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, history := range s.objects {
		if name.GroupKind == kind && history.Written != nil {
			writes = append(writes, history.Written)
		}
	}
	slices.SortFunc(writes, func(a, b *Written) int {
		return cmp.Or(cmp.Compare(a.Object.Namespace, b.Object.Namespace), cmp.Compare(a.Object.Name, b.Object.Name))
	})
	return writes
}

// Keep notes a copy that the caller's object now comes from.
func (s *Seen) Keep(name window.Object, v Version) {
	s.update(name, v, func(*History) {})
}

// Fetched notes a copy that the server has just sent.
func (s *Seen) Fetched(name window.Object, v Version) {
	s.update(name, v, func(h *History) {
		// Concurrent requests may be answered in any order.
		if h.Latest == nil || h.Latest.Object.GetUID() != v.Object.GetUID() ||
			!window.AtLeast(h.Latest.Object.GetResourceVersion(), v.Object.GetResourceVersion()) {
			h.Latest = &v
		}
	})
}

// Wrote notes a write.
func (s *Seen) Wrote(w *Written) {
	s.update(w.Object, Version{}, func(h *History) {
		last := h.Written
		if last == nil || last.UID != w.UID || w.Result == "" || last.Result != "" && !window.AtLeast(last.Result, w.Result) {
			h.Written = w
		}
	})
}

func (s *Seen) update(name window.Object, v Version, change func(*History)) {
	var bytes int
	if v.Client != nil && name != s.own {
		bytes = sizeOf(v.Object)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	history := s.objects[name]
	change(&history)
	if v.Object != nil && !slices.ContainsFunc(history.Versions, func(old Version) bool { return old.Object == v.Object }) {
		history.Versions = append(slices.Clip(history.Versions), v)
	}
	if len(history.Versions) > maxVersions {
		// The first stays, since callers keep the copy that they began with.
		history.Versions = slices.Delete(history.Versions, 1, 2)
	}
	if s.objects == nil {
		s.objects = map[window.Object]History{}
	}
	s.objects[name] = history
	if bytes > 0 {
		s.hold(heldCopy{name, bytes})
	}
}

// hold accounts for a copy, and drops the oldest while there are too many bytes.
func (s *Seen) hold(c heldCopy) {
	s.held, s.bytes = append(s.held, c), s.bytes+c.bytes
	for s.bytes > maxBytes && len(s.held) > 1 {
		oldest := s.held[0]
		s.held, s.bytes = s.held[1:], s.bytes-oldest.bytes
		s.objects[oldest.name] = History{Written: s.objects[oldest.name].Written}
	}
}

func (s *Seen) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects, s.held, s.bytes = nil, nil, 0
}

func sizeOf(obj client.Object) int {
	if builtIn, ok := obj.(interface{ Size() int }); ok {
		return builtIn.Size()
	}
	data, _ := json.Marshal(obj) // it came from JSON
	return len(data)
}
