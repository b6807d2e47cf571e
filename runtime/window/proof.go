package window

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
