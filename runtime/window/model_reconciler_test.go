package window_test

import "github.com/opsgen/opsgen/runtime/window"

// The model's reconciler. It reads the cache once and then makes its writes,
// each in three steps: sent, served and answered. The real window.Prove records them.

// A write is one statement of the reconciler.
type write struct {
	section window.Sections
	lock    lock
	when    when
	// returns ends the pass early, apart from deferred writes, if the write is made.
	returns, deferred bool
	effect            window.Effect
}

type lock uint8

const (
	locked      lock = iota // a conflict fails the pass, as with Update
	relocked                // a conflict leads to a live read and another try, as with Patch
	lockedFirst             // a conflict leads to an unlocked try, as with an apply
	unlocked
)

type when uint8

const (
	ifDifferent when = iota // sets our field to the other input
	always                  // the same, but is sent even if it changes nothing
	heartbeat               // the same, and changes a timestamp
	ifUnset                 // sets our field, like a default or a finalizer
)

func (w write) value(want bool) bool { return want || w.when == ifUnset }

type phase uint8

const (
	idle phase = iota
	deciding
	sent
	served
)

type pass struct {
	phase phase
	// next is the write at hand, and verb what it amounts to.
	next uint8
	verb window.Verb
	// view is the object as the pass knows it, and response what the server is sending back.
	view, response object
	// want is the other input, as the pass read it.
	want bool

	unlocked, refused bool
	// wasCurrent says that the cache had caught up with the view when the write was sent.
	wasCurrent        bool
	returning, failed bool

	// followUp and asked say what caused the pass, and work is the sections in
	// which a follow-up changed more than a timestamp.
	followUp, asked bool
	work            window.Sections

	// These are for the checks. wantsAnother says that the pass must wake its key in either mode.
	stale, early, wantsAnother bool
}

var passSteps = []step{
	{name: "the pass sends its next write, or ends", do: (*state).decide},
	{name: "the server takes the write", do: (*state).serve},
	{name: "the response arrives", do: (*state).answer},
	{name: "the request or its response is lost", cost: fault, do: func(s *state) bool {
		if s.pass.phase < sent {
			return false
		}
		s.answered(window.Prove(s.request(), window.Response{Lost: true}))
		p := &s.pass
		s.inDoubt = p.view.uid
		*p = pass{phase: deciding, failed: true, followUp: p.followUp, asked: p.asked, work: p.work}
		return true
	}},
}

func (s *state) beginPass() {
	view := s.history[s.caches[0].at]
	s.passes++
	s.read = view.version
	s.pass = pass{phase: deciding, view: view, want: s.want, stale: view.version < s.wrote}
}

func (s *state) decide() bool {
	p := &s.pass
	if p.phase != deciding {
		return false
	}
	if !s.choose() {
		s.endPass()
		return true
	}
	p.phase = sent
	p.wasCurrent = s.inDoubt != 0 && s.caches[0].at >= p.view.version
	if !s.flaw.noHold {
		s.ownWindow().Sending()
	}
	return true
}

// choose moves to the next write that is called for, if any.
func (s *state) choose() bool {
	p := &s.pass
	switch wanted := s.wanted(p.want); {
	case p.failed:
		return false
	case !p.view.exists():
		first := s.passes == 1 && p.verb != window.Deleted
		p.verb = window.Created
		return s.role != own && (wanted || s.role == scratchChild && first)
	case !wanted:
		p.verb = window.Deleted
		return true
	}
	for p.verb = window.Updated; int(p.next) < len(s.writes); p.next++ {
		w := s.writes[p.next]
		needed := w.when == always || w.when == heartbeat || s.inDoubt == p.view.uid || p.view.part(w.section).ours != w.value(p.want)
		if needed && (!p.returning || w.deferred) {
			p.unlocked = p.unlocked || w.lock == unlocked
			return true
		}
	}
	return false
}

func (s *state) serve() bool {
	p, o := &s.pass, s.live()
	if p.phase != sent {
		return false
	}
	p.phase, p.response = served, o
	switch p.verb {
	case window.Created:
		if p.refused = o.exists(); !p.refused {
			p.response = s.store(s.fresh())
		}
	case window.Deleted:
		if p.refused = o.uid != p.view.uid; !p.refused {
			p.response = s.store(object{})
		}
	default:
		if p.refused = !o.exists() || !p.unlocked && o.version != p.view.version; !p.refused {
			p.response = s.update(o, s.writes[p.next])
		}
	}
	return true
}

func (s *state) update(o object, w write) object {
	part := o.part(w.section)
	part.ours = w.value(s.pass.want)
	part.beat = part.beat != (w.when == heartbeat)
	if w.section == s.webhook && !o.labelled {
		o.labelled = true
		s.foreign(o)
	}
	return s.store(o)
}

func (s *state) answer() bool {
	p := &s.pass
	switch {
	case p.phase != served:
		return false
	case p.refused:
		s.answered(nil)
		s.recover()
	default:
		s.accept()
	}
	p.response, p.refused, p.wasCurrent = object{}, false, false
	return true
}

func (s *state) accept() {
	p := &s.pass
	record := s.record()
	s.answered(record)
	if record != nil {
		s.wrote = p.response.version
	}
	// A write that changes nothing leaves the gate nothing to wait for.
	if record != nil || p.wasCurrent {
		s.inDoubt = 0
	}
	if record != nil {
		p.returning = p.returning || s.returns()
		p.wantsAnother = p.wantsAnother || record.Effect&^window.OnOwnObject != 0
		p.work |= s.work()
	}
	if p.verb == window.Updated {
		p.next++
	}
	p.view, p.unlocked = p.response, false
}

func (s *state) answered(record *window.Write) {
	if s.flaw.noHold {
		s.ownWindow().Sending()
	}
	s.ownWindow().Answered(s.flaw.write(record), s.verdict)
	s.sample()
	s.pass.phase = deciding
}

// recover handles a refusal.
func (s *state) recover() {
	p, live := &s.pass, s.live()
	switch {
	case p.verb != window.Updated || live.uid != p.view.uid || s.writes[p.next].lock == locked:
		p.failed = true
	case s.writes[p.next].lock == relocked:
		p.view = live
	default:
		p.unlocked = true
	}
}

// returns reports whether the write at hand ends the pass if it changes something.
func (s *state) returns() bool {
	if s.pass.verb != window.Updated {
		return s.inSteps
	}
	return s.writes[s.pass.next].returns
}

func (s *state) request() window.Request {
	p := &s.pass
	req := window.Request{Object: window.Object{Name: "object"}, Verb: p.verb, Intent: window.Metadata | window.Spec}
	if p.view.exists() {
		req.UID, req.Before = p.view.uidString(), s.version(p.view.version)
	}
	if p.verb == window.Updated && !p.unlocked {
		req.Base = req.Before
	}
	if p.verb == window.Updated && s.writes[p.next].section == window.Status {
		req.Intent = window.Status
	}
	return req
}

func (s *state) record() *window.Write {
	var res window.Response
	if o := s.pass.response; o.exists() {
		res.UID, res.Version = o.uidString(), s.version(o.version)
	}
	record := window.Prove(s.request(), res)
	if record != nil {
		record.Effect = s.effect()
	}
	return record
}

func (s *state) effect() (e window.Effect) {
	p := &s.pass
	// OnePass is a promise to say Wake wherever a reconciler counts on its event.
	if s.inSteps && s.onePass && s.returns() && !s.flaw.brokenPromise {
		e = window.Wakes
	}
	if p.verb != window.Updated {
		return e
	}
	w := s.writes[p.next]
	if e |= w.effect; s.role == own {
		e |= window.OnOwnObject
	}
	if s.role == own && w.section == window.Spec {
		e |= window.ChangedSpec
	}
	return e
}

// work returns where a follow-up's write changed more than a timestamp.
func (s *state) work() window.Sections {
	p := &s.pass
	switch {
	case !p.followUp:
		return 0
	case p.verb != window.Updated:
		return window.Whole
	}
	if section := s.writes[p.next].section; s.flaw.timestampsAreWork || p.view.part(section).ours != p.response.part(section).ours {
		return section
	}
	return 0
}
