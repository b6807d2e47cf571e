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
	// ChangedStatus says that the write changed the own object's status.
	ChangedStatus
	// AddedFinalizer says that the write added a finalizer to the own object.
	AddedFinalizer
)

// stall recognises the two idioms in which a pass returns early and counts on
// its own event: "default the spec and return", "add the finalizer and return".
type stall struct {
	asked, spec, finalizer bool
}

func (s *stall) note(w *Write) {
	has := func(e Effect) bool { return w.Effect&e != 0 }
	s.asked = s.asked || has(Wakes)
	s.spec = (s.spec || has(ChangedSpec)) && !has(ChangedStatus)
	// A status write does not count here, since it is often deferred.
	s.finalizer = (s.finalizer || has(AddedFinalizer)) && has(OnOwnObject)
}

func (s *stall) wake() bool { return s.asked || s.spec || s.finalizer }
