package window

// Effect is a set of facts about a write that decide whether its key must run again.
type Effect uint8

const (
	// Wakes says that the caller asked for another pass.
	Wakes Effect = 1 << iota
	// OnOwnObject says that the write was to the object being reconciled.
	OnOwnObject
	// ChangedSpec says that the write changed the own object's spec.
	ChangedSpec
	// AddedFinalizer says that the write added a finalizer to the own object.
	AddedFinalizer
)

// stall recognises the two idioms in which a pass returns early and counts on
// its own event: "default the spec and return", "add the finalizer and return".
// A status write after either proves nothing, since it is often deferred.
type stall struct {
	asked, finalizer bool
}

func (s *stall) note(w *Write) {
	s.asked = s.asked || w.Effect&(Wakes|ChangedSpec) != 0
	// A pass that went on to write another object did not return early.
	s.finalizer = (s.finalizer || w.Effect&AddedFinalizer != 0) && w.Effect&OnOwnObject != 0
}

func (s *stall) wake() bool { return s.asked || s.finalizer }
