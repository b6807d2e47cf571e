package window

import (
	"iter"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// Sections is a set of the parts of an object.
type Sections uint8

const (
	// Metadata leaves out resourceVersion, generation and managedFields.
	Metadata Sections = 1 << iota
	// Spec is every top-level field that is neither metadata nor status.
	Spec
	// Status is the top-level field of that name.
	Status

	// Whole is all of an object.
	Whole = Metadata | Spec | Status
)

// All yields each section of the set.
func (s Sections) All() iter.Seq[Sections] {
	return func(yield func(Sections) bool) {
		for section := Metadata; section <= Status; section <<= 1 {
			if s&section != 0 && !yield(section) {
				return
			}
		}
	}
}

// String joins the sections' names with plus signs.
func (s Sections) String() string {
	var names []string
	for i, name := range []string{"metadata", "spec", "status"} {
		if s&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, "+")
}

// Object names a Kubernetes object.
type Object struct {
	schema.GroupKind
	Namespace, Name string
}

// String names the object for logs and errors.
func (o Object) String() string { return o.Kind + " " + path.Join(o.Namespace, o.Name) }

// Verb says what a write did.
type Verb uint8

const (
	// Updated changed an object that existed, or may have existed.
	Updated Verb = iota
	// Created made the object.
	Created
	// Deleted removed the object or marked it for deletion.
	Deleted
	// Finalized removed the last finalizer, and with it the object.
	Finalized
	// MaybeCreated is an unanswered create by generateName. Repeating it could
	// make a second object, so the gate waits for the first to appear.
	MaybeCreated
)

// Write is the record of one write.
type Write struct {
	// Object is what was written. For MaybeCreated, Name is the generateName.
	Object Object
	UID    string
	// Base is the version that the write was locked on. It is the proof that
	// Result is ours: an unlocked write that changes nothing is answered with
	// someone else's version. Without it, an update explains no event.
	Base string
	// Result is the version that came back, or empty for a delete.
	Result string
	Verb   Verb
	// Intent is what the write was allowed to change.
	Intent Sections
	// Effect is what the write means for the key's own progress.
	Effect Effect
	// Followed says that a later pass has begun, which the gate has made see the write.
	Followed bool
}

// EventType is the sort of a watch event.
type EventType uint8

// The sorts of watch event. A resync is an Update whose versions are equal.
const (
	Add EventType = iota
	Update
	Delete
)

// Event is what the window needs to know of a watch event.
type Event struct {
	UID string
	// Old and New are the versions before and after. Only an Update has Old.
	Old, New string
	// Family is, for an Add, the object with its generateName as Name.
	Family Object
	Type   EventType
	// Changed is what differs between the two sides of an Update.
	Changed Sections
}

// explains reports whether the event shows this write and nothing else. It
// needs no order of versions: an event that a relist folded has another Old or New.
func (w *Write) explains(e Event) bool {
	if w.Result == "" || e.New != w.Result || e.UID != w.UID {
		return false
	}
	if e.Type == Add {
		return w.Verb == Created
	}
	return e.Type == Update && w.Verb == Updated &&
		w.Base != "" && e.Old == w.Base && e.Old != e.New &&
		e.Changed&^w.Intent == 0
}

// Cached is what a cache holds under a written object's name.
type Cached struct {
	// UID and Version are empty if the cache has no such object.
	UID, Version string
	// Deleting says that the object has a deletionTimestamp.
	Deleting bool
	// Progress is the version up to which the cache has stored every event of
	// the kind, or empty if unknown. Read it before the object.
	Progress string
}

// In reports whether a reader of the cache would see the write or something later.
func (w *Write) In(c Cached) bool {
	same := c.Version != "" && (w.UID == "" || c.UID == w.UID)
	switch w.Verb {
	case MaybeCreated:
		return false
	case Deleted:
		return !same || c.Deleting
	case Finalized:
		return !same
	}
	return AtLeast(c.Version, w.Result) || AtLeast(c.Progress, w.Result)
}

// AtLeast reports whether version is known to be no older than floor, a version
// of the same resource. Versions that are not numbers can only be equal.
func AtLeast(version, floor string) bool {
	if version == "" || version == floor {
		return version != ""
	}
	order, err := resourceversion.CompareResourceVersion(version, floor)
	return err == nil && order >= 0
}

// Request is what was known of a write when it was sent.
type Request struct {
	// Object is what is written. Its name is empty in a create by GenerateName.
	Object       Object
	GenerateName string
	// UID and Before identify the stored object as it was last seen, if it was.
	UID, Before string
	// Base is the resourceVersion that the request is locked on, if any.
	Base   string
	Verb   Verb
	Intent Sections
}

// Response is the outcome of a request that the server did not refuse.
type Response struct {
	// Lost says that no answer came, so the write may or may not be stored.
	Lost bool
	// Object, UID and Version are the answer's. A delete's has none.
	Object       Object
	UID, Version string
	// Finalized says that the object is being deleted and nothing holds it back.
	Finalized bool
	// OnlyOurApply says that the object shows no sign of any writer but this apply.
	OnlyOurApply bool
}

// Prove returns the record of what a response proves, or nil if the write changed
// nothing that the gate must wait for.
func Prove(req Request, res Response) *Write {
	switch {
	case res.Lost && req.Verb == Created && req.Object.Name == "":
		family := req.Object
		family.Name = req.GenerateName
		return &Write{Object: family, Verb: MaybeCreated}
	case res.Lost:
		return nil // its lock or its name stops it from being made twice
	case req.Verb == Deleted:
		return &Write{Object: req.Object, UID: req.UID, Verb: Deleted}
	}
	w := &Write{
		Object: res.Object, UID: res.UID, Verb: req.Verb, Intent: req.Intent,
		Base: req.Base, Result: res.Version,
	}
	seenBefore := req.Before != "" && req.UID == res.UID
	switch {
	case res.Finalized && req.Verb == Updated && (w.Base == "" || w.Result == w.Base):
		// Removing the last finalizer is answered with the old version.
		w.Verb, w.Result = Finalized, ""
	case w.Result == "", w.Result == w.Base, seenBefore && w.Result == req.Before:
		return nil
	case res.OnlyOurApply && !seenBefore:
		w.Verb = Created
	}
	return w
}
