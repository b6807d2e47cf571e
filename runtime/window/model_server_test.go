package window_test

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/opsgen/opsgen/runtime/window"
)

// The model's API server, which holds one object, and everyone else who writes to it.

var sections = [...]window.Sections{window.Metadata, window.Spec, window.Status}

// part is one section of the object. Values are bits, so that A, B, A is common.
type part struct {
	// ours is what the reconciler keeps in line, and beat a timestamp that it moves every time.
	ours, beat bool
	// theirs is anyone else's.
	theirs bool
}

// object is the object at one version. Without a uid it does not exist.
type object struct {
	uid, version uint8
	// generation moves with everything but status.
	generation uint8
	parts      [len(sections)]part
	// labelled is the webhook's mark, in metadata.
	labelled bool
}

func (o *object) part(s window.Sections) *part { return &o.parts[slices.Index(sections[:], s)] }

func (o object) exists() bool { return o.uid != 0 }

func (o object) changedFrom(old object) (changed window.Sections) {
	for i, s := range sections {
		if o.parts[i] != old.parts[i] {
			changed |= s
		}
	}
	if o.labelled != old.labelled {
		changed |= window.Metadata
	}
	return changed
}

// relativeTo returns o with what only ever flips or counts up measured from base.
func (o object) relativeTo(base object) object {
	o.generation -= base.generation
	for i, p := range base.parts {
		o.parts[i].beat, o.parts[i].theirs = o.parts[i].beat != p.beat, o.parts[i].theirs != p.theirs
	}
	return o
}

// ownPart returns what a pass looks at.
func (o object) ownPart() object { return o.relativeTo(o) }

func (o object) uidString() string { return strconv.Itoa(int(o.uid)) }

// version counts from 7, so that runs cross from one digit to two.
func (s *state) version(v uint8) string {
	if s.opaqueVersions {
		return "v" + strconv.Itoa(int(v))
	}
	return strconv.Itoa(int(v) + 7)
}

func (s *state) live() object { return s.history[len(s.history)-1] }

// result is what the reconciler has achieved, timestamps aside.
type result struct {
	exists bool
	// set is the sections that it writes and in which its field is set.
	set window.Sections
}

func (s *state) result() result {
	o := s.live()
	r := result{exists: o.exists()}
	for _, w := range s.writes {
		if o.part(w.section).ours {
			r.set |= w.section
		}
	}
	return r
}

// store makes o the next version, unless it changes nothing.
func (s *state) store(o object) object {
	old := s.live()
	changed := o.changedFrom(old)
	if changed == 0 && o.uid == old.uid {
		return old
	}
	o.version, o.generation = old.version+1, old.generation
	if changed != window.Status || o.uid != old.uid {
		o.generation++
	}
	s.history = append(slices.Clip(s.history), o)
	return o
}

// fresh returns an object with a uid that none has had.
func (s *state) fresh() object { return object{uid: s.live().version + 1} }

// foreign stores a change that the reconciler must get to see.
func (s *state) foreign(o object) { s.owed = s.store(o).version }

func foreignSteps(sc *scenario) []step {
	steps := []step{
		{name: "another input changes", cost: input, do: func(s *state) bool {
			s.want, s.asked = !s.want, true
			s.enqueue()
			return true
		}},
		{name: "someone deletes the object", cost: input, do: func(s *state) bool {
			existed := s.live().exists()
			s.foreign(object{})
			return existed
		}},
		{name: "someone creates the object", cost: input, do: func(s *state) bool {
			existed := s.live().exists()
			s.foreign(s.fresh())
			return !existed
		}},
	}
	for _, section := range sections {
		edit := func(cost cost, what string, change func(*part), store func(*state, object)) {
			steps = append(steps, step{name: fmt.Sprintf(what, section), cost: cost, do: func(s *state) bool {
				o := s.live()
				change(o.part(section))
				store(s, o)
				return o.exists()
			}})
		}
		theirs := func(p *part) { p.theirs = !p.theirs }
		if section == window.Status && !slices.ContainsFunc(sc.watches, func(w watch) bool { return w.seesStatus() }) {
			edit(fault, "someone changes %s, unwatched", theirs, func(s *state, o object) { s.store(o) })
			continue
		}
		edit(input, "someone changes %s", theirs, (*state).foreign)
		edit(input, "someone overwrites our field in %s", func(p *part) { p.ours = !p.ours }, (*state).foreign)
	}
	return steps
}
