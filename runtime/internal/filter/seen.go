package filter

import (
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/window"
)

// A pass may write any number of objects, of any size. Copies beyond these bounds
// are dropped, which costs a read if they are needed after all.
const (
	maxBytes    = 4 << 20
	maxVersions = 8
	// unmeasured is how many copies are kept whatever their size. Most passes
	// fetch no more, and measuring one can cost a fifth of its request.
	unmeasured = 3
)

// Seen is what one pass has read and written. It is safe for concurrent use.
type Seen struct {
	mu      sync.Mutex
	objects map[window.Object]History
	// held lists, oldest first, the objects whose copies take memory of their own.
	held  []window.Object
	bytes int
	// fetched counts the copies that came from the server.
	fetched atomic.Int32
}

// History is what a pass knows of one object. Nothing in it may be changed.
type History struct {
	// Written is the last write, or nil.
	Written *Written
	// Versions holds the copies that the caller's objects may have come from.
	Versions []Version

	bytes int
}

// Written is a write that the server has accepted.
type Written struct {
	window.Write
	Client client.Client
}

// Version is a copy of a stored object.
type Version struct {
	Object client.Object
	// Client fetched the copy. It is nil for the cache's own, which a transform may have cut down.
	Client client.Client
	// Partial says that some sections are newer than the resourceVersion. A caller
	// has been given such an object, and the server never held it.
	Partial bool
}

// Fetched reports whether the copy came from the server, and so hides nothing.
func (v Version) Fetched() bool { return v.Client != nil }

// Of returns the history of an object.
func (s *Seen) Of(name window.Object) History {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[name]
}

// Writes returns the last write to each object of a kind.
func (s *Seen) Writes(kind schema.GroupKind) (writes []*Written) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, history := range s.objects {
		if name.GroupKind == kind && history.Written != nil {
			writes = append(writes, history.Written)
		}
	}
	return writes
}

// Wrote notes a write.
func (s *Seen) Wrote(w *Written) {
	s.update(w.Object, func(h *History) {
		// Concurrent writes may be answered in any order.
		if last := h.Written; last == nil || last.UID != w.UID || w.Result == "" || last.Result != "" && !window.AtLeast(last.Result, w.Result) {
			h.Written = w
		}
	})
}

// Keep notes a copy of an object.
func (s *Seen) Keep(name window.Object, v Version) {
	if slices.ContainsFunc(s.Of(name).Versions, func(old Version) bool { return old.Object == v.Object }) {
		return
	}
	bytes := 0
	if v.Fetched() && s.fetched.Add(1) > unmeasured {
		bytes = size(v.Object)
	}
	s.update(name, func(h *History) {
		if h.Versions = append(slices.Clip(h.Versions), v); len(h.Versions) > maxVersions {
			// The first stays, since callers keep the copy that they began with.
			h.Versions, bytes = slices.Delete(h.Versions, 1, 2), 0
		}
		if h.bytes == 0 && bytes > 0 {
			s.held = append(s.held, name)
		}
		h.bytes, s.bytes = h.bytes+bytes, s.bytes+bytes
	})
}

func (s *Seen) update(name window.Object, change func(*History)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.objects == nil {
		s.objects = map[window.Object]History{}
	}
	history := s.objects[name]
	change(&history)
	s.objects[name] = history
	for ; s.bytes > maxBytes && len(s.held) > 1; s.held = s.held[1:] {
		oldest := s.objects[s.held[0]]
		s.objects[s.held[0]], s.bytes = History{Written: oldest.Written}, s.bytes-oldest.bytes
	}
}

func (s *Seen) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects, s.held, s.bytes = nil, nil, 0
}

// size estimates the memory that an object takes.
func size(obj client.Object) int {
	if builtIn, ok := obj.(interface{ Size() int }); ok {
		return builtIn.Size()
	}
	data, _ := json.Marshal(obj) // it came from JSON
	return len(data)
}
